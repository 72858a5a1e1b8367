/* Sites whose code the compiler shares with another function, or copied into one that has no DWARF. */
#pragma once

#include "resolution/site.h"

/* Sets `*out` if another function shares the code of the out-of-line `function`, which holds the site. */
enum xr_code xr_explain_folding(struct xr_run *run, const struct xr_point *point, const struct xr_site *site,
				const struct xr_scope *function, const struct xr_gap **out);
/* Doubts a site of `function`, which may be NULL, if gcc seems to have folded that with one which left no symbol. */
enum xr_code xr_doubt_lost_twin(struct xr_run *run, const struct xr_point *point, struct xr_site *site,
				const struct xr_scope *function);
/* Doubts the sites from index `first` on, which are in `holder`, if gcc gave a folded function or a thunk a copy of its
 * code. A thunk's entry is added instead, where that will do. */
enum xr_code xr_doubt_copied_holder(struct xr_run *run, struct xr_resolution *resolution, size_t first,
				    const struct xr_scope *holder);
/* Sets `*out` if the site's symbol is all that is left of a folded function, and some calls go past it. */
enum xr_code xr_explain_stand_in(struct xr_run *run, const struct xr_site *site, const struct xr_gap **out);
