/* The one parser of definitions. It takes the text apart as the target's kernel would, and so judges it. */
#pragma once

#include "kernel/verdict.h"
#include "tracefs/definition.h"

struct xr_token {
	const char *text;
	unsigned column; /* from 1 */
};

typedef XR_VEC(struct xr_token) xr_tokens;

/* What the kernel makes of a field. */
struct xr_stored_field {
	const char *name;
	const char *body; /* the fetch and type, as it lists them */
	const char *type;
	unsigned size;	/* of one value */
	unsigned count; /* of an array; else 0 */
	bool is_string;
	bool is_swapped; /* by the type that BTF gives it */
	unsigned column;
};

enum xr_effect {
	XR_DOES_NOTHING, /* a blank, a comment, or a kind of event that is not judged */
	XR_DEFINES,
	XR_REMOVES, /* only the group and the event are set, and either may be NULL, for any */
};

struct xr_parsed {
	enum xr_effect effect;
	struct xr_definition definition;
	xr_tokens tokens;
	xr_tokens arguments; /* with $argN and $arg* as the kernel rewrites them */
	XR_VEC(struct xr_stored_field) stored;
	const char *identity;	  /* the same for two places if the kernel takes them for one */
	const char *listed_place; /* as the kernel lists it */
	bool finds_tracepoint;	  /* so it attaches at once, and does not wait for a module */
	uint64_t stepped_address; /* of a kprobe in vmlinux that is not on an ftrace site; else 0 */
};

/* One definition on its own: grammar, limits, names and place. */
enum xr_code xr_judge_definition(struct xr_arena *arena, struct xr_target *target, const char *text,
				 struct xr_verdict *out, struct xr_error *err);
/*
 * xr_judge_definition, which also gives what it parsed. That is whole unless the verdict is XR_REJECT.
 * A search for near names reads every symbol, so each counts `searches_left` down; NULL allows none.
 */
enum xr_code xr_parse_definition(struct xr_arena *arena, struct xr_target *target, const char *text,
				 size_t *searches_left, struct xr_parsed *parsed, struct xr_verdict *out,
				 struct xr_error *err);

/* How many characters a field's fetch and type may have together. */
size_t xr_longest_fetch(struct xr_target *target);
/* Whether a field takes more steps than the kernel allows. */
bool xr_fetch_is_too_deep(struct xr_target *target, const char *fetch, const char *type);
