/* The text of the target's source files, where they can be found. */
#pragma once

#include "resolution/run.h"

struct xr_source_text {
	const char *found_at; /* NULL if it was not found */
	xr_strings lines;     /* line 1 comes first; without their endings */
};

/* Start with `struct xr_sources sources = { run, arena };`. Each file is read once. */
struct xr_sources {
	struct xr_run *run;
	struct xr_arena *arena;
	struct xr_map by_path;
};

/*
 * `path` is the DWARF's, and `short_path` what xr_dwarf_short_path makes of it. It is sought below the source folder
 * if one was given, else where it was compiled.
 */
enum xr_code xr_source_text_of(struct xr_sources *sources, const char *path, const char *short_path,
			       const struct xr_source_text **out);
/* NULL past the end. */
const char *xr_source_line(const struct xr_source_text *text, uint64_t number);
/* Whether the text defines this function near that line but not on it, and so is not what was compiled. */
bool xr_source_has_moved(const struct xr_source_text *text, const char *function, unsigned line);
/* Whether the whole line matches the glob, white space aside. */
bool xr_line_matches(const char *pattern, const char *line);
