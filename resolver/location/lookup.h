/* What a name means beyond the function's own variables, by the rules of its language. */
#pragma once

#include "location/frame.h"

enum xr_name_kind {
	XR_NAME_ABSENT,
	XR_NAME_VARIABLE,
	XR_NAME_MEMBER, /* a field of the class `type`, so it needs `this` */
	XR_NAME_TYPE,
	XR_NAME_REFUSED,
};

struct xr_name {
	enum xr_name_kind kind;
	struct xr_variable variable;
	struct xr_type type;
	bool is_foreign; /* the function's source file does not mention it */
	const char *why; /* follows the name; for one that is absent, NULL unless another scope has it */
};

/* `name` may be qualified, as `a::b` or `::b`. */
enum xr_code xr_look_up_value(const struct xr_frame *frame, const struct xr_type_scope *types, const char *name,
			      struct xr_name *out, struct xr_error *err);
/* The same where a using-declaration or a constant of the function has taken the name. */
enum xr_code xr_look_up_placeholder(const struct xr_frame *frame, const struct xr_variable *placeholder,
				    struct xr_name *out, struct xr_error *err);
/* A type at the top of a C file is absent, as are those of other files: xr_find_type has both. */
enum xr_code xr_look_up_type(const struct xr_frame *frame, const struct xr_type_scope *types, enum xr_type_kind kind,
			     const char *name, struct xr_name *out, struct xr_error *err);
