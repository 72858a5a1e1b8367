/* What a name means in a struct or class. A class's own names hide those of its bases. */
#pragma once

#include "types/type.h"

enum xr_member_kind {
	XR_MEMBER_ABSENT,
	XR_MEMBER_FIELD,
	XR_MEMBER_STATIC,
	XR_MEMBER_CONSTANT, /* an enumerator, or a template's parameter */
	XR_MEMBER_TYPE,
	XR_MEMBER_VIRTUAL,   /* a field of a virtual base, whose place only the running program knows */
	XR_MEMBER_AMBIGUOUS, /* `owner` and `rival` both have it */
	XR_MEMBER_UNKNOWN,   /* the files lack the members of `owner` */
};

struct xr_member {
	enum xr_member_kind kind;
	struct xr_field field;
	struct xr_type owner, rival; /* the struct, anonymous member or base that declares it */
	Dwarf_Die die;
};

/* Of those that have a value. Bases that are only declared are sought in `scope`. */
enum xr_code xr_find_member(const struct xr_type_scope *scope, struct xr_type type, const char *name,
			    struct xr_member *out, struct xr_error *err);
enum xr_code xr_find_member_type(const struct xr_type_scope *scope, struct xr_type type, const char *name,
				 struct xr_member *out, struct xr_error *err);
/* Where `base` lies in `type`, as a field. */
enum xr_code xr_find_base(const struct xr_type_scope *scope, struct xr_type type, struct xr_type base,
			  struct xr_member *out, struct xr_error *err);
/* Whether they are one class, which several units may describe. */
bool xr_is_same_class(struct xr_type a, struct xr_type b);
