/* Text as people save it: any line ending, with or without a byte-order mark. */
#pragma once

#include "base/text.h"

/* A line without its ending and without the white space around it. It is not NUL-terminated. */
struct xr_line {
	const char *text;
	size_t length;
	size_t indent; /* bytes of white space that were cut from its start */
	unsigned number;
};

struct xr_lines {
	struct xr_bytes rest;
	unsigned number;
	const uint8_t *newline; /* the next one, remembered so that a file of bare CRs is still read once */
};

struct xr_lines xr_lines_of(struct xr_bytes bytes);
/* Skips blank lines. False at the end. */
bool xr_next_line(struct xr_lines *lines, struct xr_line *out);

/* Refuses UTF-16 and binary data, naming the cause. `what` is "a probe list" or the like. */
enum xr_code xr_require_text(struct xr_bytes bytes, const char *name, const char *what, struct xr_error *err);
