/* The instructions of a copy that an optimiser neither hoists nor sinks at will: stores, calls and branches. */
#pragma once

#include "body/body.h"

enum xr_effect_kind {
	XR_EFFECT_STORE,
	XR_EFFECT_CALL,
	XR_EFFECT_BRANCH,
};

struct xr_effect {
	const struct xr_step *step;
	enum xr_effect_kind kind;
	uint32_t operation;
	bool is_multiple;	      /* a store of several values */
	uint64_t destination;	      /* as its operands spell it; 0 for a branch */
	struct xr_coordinates place;  /* which has a line */
	const struct xr_scope *scope; /* the innermost function there */
};

typedef XR_VEC(struct xr_effect) xr_effects;

/* NULL if it writes no memory. */
const struct xr_operation *xr_store_of(struct xr_function_body *body, const struct xr_step *step);
const struct xr_operation *xr_store_outside_frame(struct xr_function_body *body, const struct xr_step *step);
bool xr_step_is_vector(const struct xr_function_body *body, const struct xr_step *step);
/* Known only on Arm and arm64. */
bool xr_step_compares(const struct xr_function_body *body, const struct xr_step *step);
/* The first comparison, if the step is a branch on several; or NULL. */
const struct xr_step *xr_first_of_joined_tests(const struct xr_function_body *body, const struct xr_step *branch);
/* Those in XR_OWN, by address. */
xr_effects xr_own_effects(struct xr_function_body *body);
/* Whether the copy has any. */
bool xr_has_effect(struct xr_function_body *body, const struct xr_scope *copy);

struct xr_deeds {
	bool has_effect;
	bool branches, calls, stores; /* to the frame too */
};

struct xr_deeds xr_deeds_of(struct xr_function_body *body, const struct xr_scope *copy);
/* Whether they can be copies of one instruction. */
bool xr_effects_match(const struct xr_effect *a, const struct xr_effect *b);
/*
 * Whether a user function stores nothing, and has a result or calls no other binary on a way that returns. Its calls
 * may be merged.
 */
bool xr_may_be_pure(struct xr_function_body *body);
