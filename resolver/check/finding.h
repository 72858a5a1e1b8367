/* The statuses of `check`, and which of them fail. */
#pragma once

#include "base/text.h"

/* In the order in which a spec's rows are listed. */
enum xr_check_status {
	XR_STATUS_UNREADABLE,
	XR_STATUS_INVALID,
	XR_STATUS_MISSING,
	XR_STATUS_REFUSED,
	XR_STATUS_ARG_UNAVAILABLE,
	XR_STATUS_SIGNATURE_CHANGED,
	XR_STATUS_TYPE_CHANGED,
	XR_STATUS_FIELD_MOVED,
	XR_STATUS_LINE_CHANGED,
	XR_STATUS_PARTLY_REFUSED,
	XR_STATUS_INLINED,
	XR_STATUS_PARTLY_INLINED,
	XR_STATUS_CLONED,
	XR_STATUS_AMBIGUOUS,
	XR_STATUS_NO_BASELINE,
	XR_STATUS_UNVERIFIED,
	XR_STATUS_COUNT,
};

const char *xr_status_word(enum xr_check_status status);

/* One thing, in the baseline and in the target. */
struct xr_change {
	const char *what, *old, *new;
};

struct xr_finding {
	enum xr_check_status status;
	bool fails;
	const char *detail;
	XR_VEC(struct xr_change) changes;
};

typedef XR_VEC(struct xr_finding) xr_findings;

/* The detail and the changes, on one line. */
const char *xr_finding_text(struct xr_arena *arena, const struct xr_finding *finding);

struct xr_policy {
	bool strict;
	bool fail_on[XR_STATUS_COUNT], allow[XR_STATUS_COUNT];
};

enum xr_code xr_policy_parse(const struct xr_opts *opts, struct xr_policy *out, struct xr_error *err);
/* `is_return` and `fetches` describe the spec. */
bool xr_policy_fails(const struct xr_policy *policy, enum xr_check_status status, bool is_return, bool fetches);
