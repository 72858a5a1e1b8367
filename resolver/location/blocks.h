/*
 * Which blocks a line is in. The DWARF gives a block its instructions and not its lines, and the instruction at which
 * an optimised line begins may belong to another block than the line does.
 */
#pragma once

#include "location/frame.h"

struct xr_line_blocks;

/* After link-time optimisation the two count their files in different tables, and any may be the same. */
static inline bool xr_is_in_file_of_function(const struct xr_scope *function, struct xr_coordinates place)
{
	return place.unit != function->declared.unit || place.file == function->declared.file;
}

/* For a frame of C or C++ at which this line of `function`, the frame's scope, begins. */
struct xr_line_blocks *xr_study_line_blocks(const struct xr_frame *frame, const struct xr_scope *function,
					    unsigned line);
/* The line, past `after`, that declares a variable of this name in a block which may still be open; or 0. */
unsigned xr_open_namesake_line(struct xr_line_blocks *blocks, const char *name, unsigned after);
/* Whether the line may lie past the end of this variable's block. */
bool xr_block_may_have_ended(struct xr_line_blocks *blocks, const struct xr_variable *variable);
