/* One argument of a spec, as typed: [NAME=]EXPR[:TYPE][@user|@kernel] */
#pragma once

#include "types/type.h"

enum xr_arg_form {
	XR_ARG_RAW, /* already in the kernel's syntax */
	XR_ARG_EXPRESSION,
	XR_ARG_PARAMS,
	XR_ARG_VARS,
};

/* "const struct file *" */
struct xr_type_name {
	enum xr_type_kind kind; /* XR_TYPE_TYPEDEF if there is no keyword */
	const char *name;
	unsigned pointers;
	bool user;
};

enum xr_step_kind {
	XR_STEP_DOT,
	XR_STEP_ARROW,
	XR_STEP_INDEX,
	XR_STEP_STAR,
	XR_STEP_ADDRESS,
	XR_STEP_CAST,
};

struct xr_path_step {
	enum xr_step_kind kind;
	const char *operand; /* the text that it applies to, for messages */
	const char *member;
	int64_t index;
	struct xr_type_name type;
};

/* What follows the colon. All zeros leaves everything to the C type. */
struct xr_store {
	const char *text;
	const char *element; /* `text` without its array length */
	char format;	     /* 's', 'u' or 'x'; 0 for other types */
	unsigned bits;	     /* 0 if the type does not say */
	bool word_sized;
	bool is_string;
	unsigned count; /* 0 unless it is an array */
};

struct xr_request {
	enum xr_arg_form form;
	const char *name; /* NULL unless given */
	const char *expression;
	const char *root; /* a variable, $retval, or a raw fetch under a cast */
	XR_VEC(struct xr_path_step) steps;
	struct xr_store store;
	bool user, kernel; /* where its pointers point */
};

/* NULL, or what is wrong with the text. */
const char *xr_request_parse(struct xr_arena *arena, const char *text, struct xr_request *out);
/* Fills in the rest from `text`. NULL, or what is wrong with that. */
const char *xr_store_parse(struct xr_arena *arena, struct xr_store *store);
/* perf's name for it, which may be too long or taken; NULL if the kernel is to number it. */
const char *xr_request_name(struct xr_arena *arena, const struct xr_request *request);
bool xr_type_name_parse(struct xr_arena *arena, const char *text, size_t length, struct xr_type_name *out);
