/* C++ and Rust names: reading the mangled ones, and matching the ones that people type. */
#pragma once

#include "base/text.h"

bool xr_is_mangled(const char *name);

/*
 * `ns::f<int>`, or with `parameters` `ns::f<int>(char const*) const`. No return type, ABI tag or hash.
 * NULL if it is not mangled.
 */
const char *xr_demangle(struct xr_arena *arena, const char *name, bool parameters);

/* Of a constructor or destructor. One may call those before it. */
enum xr_variant {
	XR_VARIANT_UNIFIED, /* or the name is neither */
	XR_VARIANT_BASE,
	XR_VARIANT_COMPLETE,
	XR_VARIANT_DELETING,
};

enum xr_variant xr_variant_of(const char *mangled);

/* Whether it is the symbol of the code that resumes or destroys a coroutine. */
bool xr_is_coroutine_part(const char *name);
/* The mangled name of the method that a thunk stands for, without its `_Z`; NULL for any other name. */
const char *xr_thunk_encoding(const char *name);

/* A demangled or typed name in pieces, without white space or ABI tags. */
struct xr_qualified_name {
	xr_strings parts;	/* `ns`, `f<int>` */
	const char *parameters; /* from the parenthesis on; NULL if there is none */
	bool is_absolute;	/* it began with `::` */
};

struct xr_qualified_name xr_split_name(struct xr_arena *arena, const char *text);
/* The last part without its template arguments. */
const char *xr_unqualified_name(struct xr_arena *arena, const struct xr_qualified_name *name);

enum xr_name_fit {
	XR_FIT_NONE,
	XR_FIT_TAIL_BUT_QUALIFIERS,
	XR_FIT_TAIL,	       /* `wanted` leaves out the outer scopes */
	XR_FIT_BUT_QUALIFIERS, /* `f()` for `f() const`, which yields to a plain `f()` */
	XR_FIT_WHOLE,
};

/* `wanted` may leave out template arguments, and parameters or the qualifiers that follow them. */
enum xr_name_fit xr_fit_of_name(const struct xr_qualified_name *wanted, const char *text);
