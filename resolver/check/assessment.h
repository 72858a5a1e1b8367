/* A snapshot and its baseline, judged: what every report of `check` shows. */
#pragma once

#include "check/finding.h"
#include "check/snapshot.h"

struct xr_spec_assessment {
	const struct xr_spec_facts *facts;
	xr_findings findings; /* none for `ok` */
	bool fails;
};

struct xr_assessment {
	const char *label;
	const struct xr_snapshot *snapshot; /* NULL if the target is unreadable */
	const struct xr_snapshot *baseline; /* NULL if there is none */
	XR_VEC(struct xr_spec_assessment) specs;
	xr_findings findings; /* about the whole target: `unverified`, `not-checked` or `unreadable` */
	size_t uncompared;    /* specs that have types on one side at most */
	bool fails;
};

typedef XR_VEC(struct xr_assessment) xr_assessments;

/* `baseline` may be NULL. With `only_new`, what failed there too does not fail. */
struct xr_assessment xr_assess(struct xr_arena *arena, const char *label, const struct xr_snapshot *snapshot,
			       const struct xr_snapshot *baseline, const struct xr_policy *policy, bool only_new);
struct xr_assessment xr_assess_unreadable(struct xr_arena *arena, const char *label, const struct xr_error *error);
