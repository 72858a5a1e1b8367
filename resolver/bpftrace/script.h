/* A script's parts. script.c finds them, body.c follows the values in each body, and needs.c says what they need. */
#pragma once

#include "bpftrace/scanner.h"
#include "tracer/need.h"

struct xr_attach_point {
	const char *text;
	unsigned line;
};

/* A function has no points. */
struct xr_script_probe {
	XR_VEC(struct xr_attach_point) points;
	xr_tokens body;	   /* with the predicate */
	bool reads_kernel; /* arguments and results are the kernel's */
	bool reads_user;
	bool overrides;
	const char *context; /* the type of an iterator's `ctx` */
	XR_VEC(struct xr_need_read) reads;
	struct xr_map has_read;
};

/* Macros of one name differ in their parameters. */
struct xr_script_macro {
	xr_tokens tokens; /* from the parameters on */
	struct xr_script_macro *namesake;
};

struct xr_script {
	struct xr_scanner scanner;
	XR_VEC(struct xr_script_probe) probes;
	struct xr_map macros; /* struct xr_script_macro */
	struct xr_map own_types;
	struct xr_map own_words;    /* all that its definitions hold, so their enumerators too */
	const char *missing_probes; /* that setting, or NULL */
	bool is_recent;		    /* it has syntax of 0.24 or later */

	struct xr_arena *arena; /* of the needs; the scanner's is for all else */
	xr_needs needs;
	struct xr_map has_need;
};

/* script.c. With `first_only` it stops at the first block that only bpftrace has, and says whether there is one. */
bool xr_parse_script(struct xr_script *script, bool first_only);
/* body.c */
void xr_follow_bodies(struct xr_script *script);

/* needs.c */
/* Unless it has one of this text. The strings are in script->arena. */
void xr_script_need(struct xr_script *script, struct xr_need need);
void xr_script_cannot_read(struct xr_script *script, const char *text, unsigned line, const char *why);

enum xr_provider_class {
	XR_PROVIDER_UNKNOWN,
	XR_PROVIDER_KERNEL,
	XR_PROVIDER_USER,
	XR_PROVIDER_OTHER,
};

/* Of the provider that an attach point begins with. */
enum xr_provider_class xr_provider_class_of(const char *point);
/* What an iterator iterates over, as "task"; NULL for any other point. */
const char *xr_iterated_by(struct xr_arena *arena, const char *point);
