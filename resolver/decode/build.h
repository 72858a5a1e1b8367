/* What a log's lines say of the build that printed them. */
#pragma once

#include "resolution/run.h"

enum xr_build_sign {
	XR_NO_SIGN,
	XR_SAME_BUILD,
	XR_OTHER_BUILD,
};

struct xr_build_evidence {
	enum xr_build_sign sign;
	bool is_banner;	 /* which a kernel prints as it boots */
	const char *why; /* of XR_OTHER_BUILD */
};

/* From the banner, or from the line with a report's taints, which has the release and may have the build id. */
struct xr_build_evidence xr_build_shown_by(struct xr_arena *arena, struct xr_target *target, const char *line);
/* Whether a printed build id, which the kernel pads with zeros, cannot be the object's. */
bool xr_build_id_differs(const struct xr_object *object, const char *printed);
