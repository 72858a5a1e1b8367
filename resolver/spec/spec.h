/* perf probe's syntax: [[GROUP:]EVENT=]POINT [ARG ...] [if FILTER] */
#pragma once

#include "base/text.h"

enum xr_point_kind {
	XR_POINT_ENTRY,	  /* func, func%return */
	XR_POINT_OFFSET,  /* func+N */
	XR_POINT_ADDRESS, /* 0xADDR */
	XR_POINT_LINE,	  /* func:N, counted from the declaration; file:N */
	XR_POINT_PATTERN, /* func;PAT, file;PAT */
	XR_POINT_MARKER,  /* %sdt_PROVIDER:NAME */
};

enum xr_point_style {	/* what its prefix asks for */
	XR_STYLE_PLAIN, /* a kprobe or a uprobe; with a scope, a tracepoint too */
	XR_STYLE_KPROBE,
	XR_STYLE_FPROBE,
	XR_STYLE_TRACEPOINT, /* `function` is the event */
};

struct xr_point {
	enum xr_point_kind kind;
	enum xr_point_style style;
	const char *scope;    /* the MODULE or SYSTEM before a colon, or NULL */
	const char *function; /* a name or glob, with escapes removed; a marker's name; or NULL */
	const char *file;     /* what follows @, which for a user binary may be a version; or the file of file:N */
	const char *pattern;
	const char *provider; /* of a marker, without sdt_ */
	uint64_t number;      /* the offset, address or line */
	bool is_return;
	bool means_one_name; /* `function` is a glob only to find the spellings of one, as of a template */
	unsigned maxactive;  /* 0 unless given */
};

static inline bool xr_point_is_glob(const struct xr_point *point)
{
	return point->function && !point->means_one_name && xr_is_glob(point->function);
}

static inline bool xr_point_may_be_event(const struct xr_point *point)
{
	return point->scope && point->kind == XR_POINT_ENTRY && !point->file && !point->is_return &&
	       !xr_point_is_glob(point);
}

struct xr_spec {
	const char *text;
	const char *group, *event; /* NULL unless given */
	struct xr_point point;
	xr_strings args;     /* as typed */
	const char *filter;  /* what follows `if`, or NULL */
	bool may_be_missing; /* it is optional, or has a fallback */
};

/* NULL, or what is wrong with the text. */
const char *xr_spec_parse(struct xr_arena *arena, const char *text, struct xr_spec *out);
/* The point as it could be typed again, for messages. */
const char *xr_point_text(struct xr_arena *arena, const struct xr_point *point);
/* Where the point at the start of `text` ends. A pattern may hold spaces and `#`. */
const char *xr_spec_point_end(const char *text);
/* Whether this word, among the arguments, is `if`. */
bool xr_starts_filter(const char *word);
/* NULL, or why the kernel would not take this as a group's name. */
const char *xr_group_problem(struct xr_arena *arena, const char *group);
