/* Probe lists: specs from files and from the command line. */
#pragma once

#include "base/messages.h"
#include "spec/spec.h"
#include "tracer/need.h"

struct xr_entry {
	const char *text; /* the line without its comment */
	const char *list; /* its file; NULL on the command line */
	unsigned line;	  /* in that file, or its place among the command line's specs */
	bool optional;
	const char *problem; /* why it cannot be parsed, or NULL */
	XR_VEC(struct xr_spec) alternatives;
};

/* Only `check` looks at these. */
struct xr_listed_need {
	struct xr_need need;
	const char *file; /* that was read; NULL on the command line */
	size_t after;	  /* how many entries come before it */
	bool is_plain;	  /* it is a line of a plain list */
};

struct xr_list {
	struct xr_arena *arena;
	XR_VEC(struct xr_entry) entries;
	XR_VEC(struct xr_listed_need) needs;
	const char *tracer_file, *tracer_noun; /* the first file of another tracer, or NULL */
	xr_strings remarks;		       /* about files that gave nothing */
	xr_strings inputs;		       /* the files on disk that it came from */
	unsigned loose_specs;		       /* how many came from no file */
};

/* One line of a plain list. `file` is NULL for a spec from the command line, which has no comments. */
struct xr_entry xr_entry_parse(struct xr_arena *arena, const char *text, const char *file, unsigned line);
enum xr_code xr_list_has_room(const struct xr_list *list, size_t more, const char *file, struct xr_error *err);
/* Fails if the list is full. */
enum xr_code xr_list_append(struct xr_list *list, struct xr_entry entry, struct xr_error *err);
/* In any of the formats of list_format.h. */
enum xr_code xr_list_add_text(struct xr_list *list, struct xr_bytes bytes, const char *name, struct xr_error *err);
/* A list or another tracer's file. The list may take over all that `arena`, which holds the file, has. */
enum xr_code xr_list_add_file(struct xr_list *list, struct xr_arena *arena, const struct xr_file *file,
			      struct xr_error *err);
/* A list, another tracer's file, or a folder of those. */
enum xr_code xr_list_add_path(struct xr_list *list, const char *path, struct xr_error *err);
/* For commands that make probes: refuses another tracer's file, and says what they leave out. */
enum xr_code xr_list_require_specs(const struct xr_list *list, struct xr_messages *messages, struct xr_error *err);
/* "FILE:LINE: TEXT", or the text alone, to begin a message. */
const char *xr_entry_title(struct xr_arena *arena, const struct xr_entry *entry);
