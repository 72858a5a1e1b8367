/* Where a value in a script comes from, and what reading it needs of a kernel. */
#pragma once

#include "bpftrace/script.h"

enum {
	XR_MAX_MEMBER_PATH = 32
};

struct xr_script_value {
	enum {
		XR_FROM_UNKNOWN,
		XR_FROM_FOREIGN, /* of a user program, or else already named as not checked */
		XR_FROM_ARGS,
		XR_FROM_READ,  /* `read` at `probe`, and then `path` */
		XR_FROM_TYPED, /* a `type`, and then `path` */
	} origin;
	struct xr_script_probe *probe;
	struct xr_need_read read;
	const char *type;
	const struct xr_path_step *path; /* the last step */
	const char *variable;		 /* if it is just that, and so can be assigned to */
	bool is_derived;		 /* by *, & or an index, which a path says nothing of */
	bool is_guarded;		 /* it comes from a branch that may not be compiled */
};

struct xr_path_step {
	const char *member;
	const struct xr_path_step *before;
	size_t length;
};

struct xr_expansion {
	const struct xr_script_macro *macro;
	const struct xr_expansion *outer;
};

struct xr_script_walk {
	struct xr_script *script;
	struct xr_arena *arena;
	struct xr_script_probe *probe;
	const struct xr_script_token *at;
	struct xr_map *variables, maps;
	bool is_rehearsal; /* a map may be read above the probe that fills it */
	bool is_guarded;   /* by a test that bpftrace makes as it compiles */
	const struct xr_expansion *expansions;
	size_t depth, steps;
	xr_needs bare_types; /* needed for themselves, unless a member's row says so */
	struct xr_map read_types;
};

/* Names `text` as not checked. */
struct xr_script_value xr_give_up(struct xr_script_walk *walk, const char *text, const char *why);
struct xr_script_value xr_typed_value(struct xr_script_walk *walk, const char *type);
struct xr_script_value xr_member_value(struct xr_script_walk *walk, struct xr_script_value value, const char *member);

void xr_add_read(struct xr_script_walk *walk, const struct xr_script_value *value, const char *c_type);
/* Says what an argument or result itself is taken for. */
void xr_add_typed_read(struct xr_script_walk *walk, const struct xr_script_value *value, const char *c_type);
void xr_add_member(struct xr_script_walk *walk, const struct xr_script_value *value);
void xr_add_name(struct xr_script_walk *walk, enum xr_need_kind kind, const char *text, const char *name,
		 unsigned line);
