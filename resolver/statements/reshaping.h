/* Optimisations after which gcc's marks are in a true order, and yet are not one for each pass. */
#pragma once

#include "posts/tally.h"
#include "statements/layout.h"

bool xr_heads_loop(struct xr_layout *layout, const struct xr_text_line *head);
/* It branches on its first word, and has no further mark, as a loop's test has. A macro has only one column. */
bool xr_is_if(const struct xr_layout *layout, const struct xr_text_line *line);
/* One pass of a loop's code does the work of several. */
bool xr_is_vectorised(struct xr_layout *layout, const struct xr_text_line *line);
/* The source has a loop round the line, and the code has none round `step`. */
bool xr_is_unrolled(struct xr_layout *layout, const struct xr_text_line *line, const struct xr_step *step);
/* The test that guards the line is computed, but no branch follows: it selects a value. */
bool xr_is_selected(const struct xr_layout *layout, const struct xr_text_line *line);
/* Whether the mark of a loop round the line follows the line's own, at `step`. */
bool xr_goes_on_to_next_pass(const struct xr_layout *layout, const struct xr_text_line *line,
			     const struct xr_step *step);
/* Whether a loop round the line was unrolled or emptied, and has fewer marks of it than passes. */
bool xr_has_lost_passes(struct xr_layout *layout, const struct xr_text_line *line, const struct xr_scope *function,
			const xr_posts *posts);
