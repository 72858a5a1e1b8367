/* A definition line, taken apart as the kernel's parser would. */
#pragma once

#include "kernel/verdict.h"

struct xr_token {
	const char *text;
	unsigned column; /* from 1 */
};

typedef XR_VEC(struct xr_token) xr_tokens;

enum xr_definition_kind {
	XR_DEFINES_NOTHING, /* a blank line, a comment, or a kind of event that is not judged */
	XR_DEFINES_KPROBE,
	XR_DEFINES_UPROBE,
	XR_DEFINES_FPROBE,
	XR_DEFINES_TRACEPOINT,
	XR_DEFINES_REMOVAL,
};

struct xr_event_field {
	const char *name;
	const char *body; /* the fetch and type, as written */
	const char *type; /* the one that is stored */
	unsigned count;	  /* of an array; else 0 */
	unsigned column;
};

struct xr_definition {
	enum xr_definition_kind kind;
	bool is_return;
	bool finds_tracepoint; /* so it attaches at once, and does not wait for a module */
	xr_tokens tokens;
	const char *group, *event; /* a removal's may be NULL, for any */
	const char *place;	   /* as the kernel lists it, without a semaphore */
	uint64_t semaphore;
	uint64_t stepped_address; /* of a kprobe in vmlinux that is not on an ftrace site; else 0 */
	XR_VEC(struct xr_event_field) fields;
};

/* One definition line on its own: grammar, limits, names and place. */
enum xr_code xr_judge_line(struct xr_arena *arena, struct xr_target *target, const char *line, struct xr_verdict *out,
			   struct xr_error *err);
/*
 * xr_judge_line, which also gives what it parsed. `definition` is whole unless the verdict is XR_REJECT.
 * A search for near names reads every symbol, so each counts `searches_left` down; NULL allows none.
 */
enum xr_code xr_judge_definition(struct xr_arena *arena, struct xr_target *target, const char *line,
				 size_t *searches_left, struct xr_definition *definition, struct xr_verdict *out,
				 struct xr_error *err);
