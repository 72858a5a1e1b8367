/* Jumps that only the kernel's tables show: those that it patches in or out, and those that follow a fault. */
#pragma once

#include "base/range.h"
#include "object/object.h"

enum xr_hidden_jump_kind {
	XR_BY_STATIC_KEY,
	XR_BY_FAULT,
	XR_BY_ALTERNATIVE, /* `to` is the code that replaces what is at `from`, or 0 if that is left empty */
};

struct xr_hidden_jump {
	uint64_t from, to;
	enum xr_hidden_jump_kind kind;
};

typedef XR_VEC(struct xr_hidden_jump) xr_hidden_jumps;

/* Those that start in `code`, by address. It needs no target, so threads may call it for objects of their own. */
enum xr_code xr_hidden_jumps_in(struct xr_object *object, struct xr_range code, xr_hidden_jumps *out,
				struct xr_error *err);
