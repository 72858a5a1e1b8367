/* The compiler drops a call that has nothing left to do, and makes one of several that give the same. Neither shows. */
#pragma once

struct xr_function_body;
struct xr_scope;

/* What one copy says of the other calls of its function, from the least risk to the greatest. */
enum xr_vanishing {
	XR_CALLS_STAY,
	XR_CALLS_MAY_VANISH,
	/* These two are out of line and have no effects, and gcc says that it also inlined them: C, and C++. */
	XR_CALLS_WERE_INLINED_IF_NO_COPY,
	XR_CALLS_WERE_INLINED,
	/* These three are inlined, and have no store or call; in a kernel, no branch either. */
	XR_CALLS_VANISH_IF_ALL_INLINED,
	XR_CALLS_VANISH_IF_MANY, /* it is clang's, or a macro makes the call in several blocks */
	XR_CALLS_VANISH,	 /* it is C++, whose accessors are called all over, or gcc has lost its mark */
	XR_CALLS_WERE_OUTLINED,	 /* it has no branch, and clang has moved repeated code to functions of its own */
};

enum xr_vanishing xr_vanishing_of(struct xr_function_body *body, const struct xr_scope *copy);
