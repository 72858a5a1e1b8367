/* What can be amiss with a spec, and which of those fail. `check` and the main job share them. */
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
	XR_STATUS_ADDRESS_CHANGED,
	XR_STATUS_PARTLY_REFUSED,
	XR_STATUS_MISSED_HITS,
	XR_STATUS_EXTRA_HITS,
	XR_STATUS_FOLDED,
	XR_STATUS_UNRECORDED,
	XR_STATUS_INLINED,
	XR_STATUS_PARTLY_INLINED,
	XR_STATUS_CLONED,
	XR_STATUS_AMBIGUOUS,
	XR_STATUS_NO_BASELINE,
	XR_STATUS_UNVERIFIED,
	XR_STATUS_NOT_CHECKED,
	XR_STATUS_COUNT,
};

const char *xr_status_word(enum xr_check_status status);

struct xr_policy {
	bool strict;
	bool fail_on[XR_STATUS_COUNT], allow[XR_STATUS_COUNT];
};

enum xr_code xr_policy_parse(const struct xr_opts *opts, struct xr_policy *out, struct xr_error *err);
/* `is_return` and `fetches` describe the spec. */
bool xr_policy_fails(const struct xr_policy *policy, enum xr_check_status status, bool is_return, bool fetches);
/* For a status that a gap has: see struct xr_gap. */
static inline bool xr_policy_fails_gap(const struct xr_policy *policy, enum xr_check_status status)
{
	return !policy->allow[status];
}
