/* Probe lists: specs from files and from the command line. */
#pragma once

#include "spec/spec.h"

struct xr_entry {
	const char *text; /* the line without its comment */
	const char *list; /* its file; NULL on the command line */
	unsigned line;	  /* in that file, or its place among the command line's specs */
	bool optional;
	const char *problem; /* why it cannot be parsed, or NULL */
	XR_VEC(struct xr_spec) alternatives;
};

struct xr_list {
	struct xr_arena *arena;
	XR_VEC(struct xr_entry) entries;
	xr_strings inputs;    /* the files on disk that it came from */
	unsigned loose_specs; /* how many came from no file */
};

/* One line of a plain list. `file` is NULL for a spec from the command line, which has no comments. */
struct xr_entry xr_entry_parse(struct xr_arena *arena, const char *text, const char *file, unsigned line);
/* Fails if the list is full. */
enum xr_code xr_list_append(struct xr_list *list, struct xr_entry entry, struct xr_error *err);
/* In any of the formats of list_format.h. */
enum xr_code xr_list_add_text(struct xr_list *list, struct xr_bytes bytes, const char *name, struct xr_error *err);
/* "FILE:LINE: TEXT", or the text alone, to begin a message. */
const char *xr_entry_title(struct xr_arena *arena, const struct xr_entry *entry);
