/* An argument of a spec that may differ between builds: [?][NAME=]EXPR[|EXPR...] */
#pragma once

#include "spec/argument.h"

struct xr_choice {
	bool optional;
	/* The first that exists is taken. Several all have one name, and the last one's type unless they give theirs.
	 */
	XR_VEC(struct xr_request) requests;
};

/* NULL, or what is wrong with the text. */
const char *xr_choice_parse(struct xr_arena *arena, const char *text, struct xr_choice *out);
