/* The rows behind features.h. Nothing outside this folder includes it. */
#pragma once

#include "kernel/features.h"

#define XR_RELEASE(major, minor) ((unsigned)(major) << 8 | (unsigned)(minor))

/* The evidence for a feature, in the order in which it is trusted. */
struct xr_evidence {
	const char *readme;		 /* tracefs's README holds this if and only if the kernel has the feature */
	const char *witness;		 /* a function that comes with it */
	const char *retired;		 /* a symbol that went when it came */
	const char *callers[2], *callee; /* a call that comes with it, from the first of these that was not inlined */
	const char *message;		 /* a string that comes with it, for when the witness was inlined */
	const char *option;		 /* its CONFIG_ name */
	unsigned since;
	bool decisive;	 /* the witness cannot be inlined, so its absence counts too */
	bool one_way;	 /* the README's phrase or the message proves it, but their absence proves nothing */
	bool optional;	 /* a later release may still lack it */
	bool by_release; /* little or nothing shows it, so an earlier release is taken to lack it */
};

extern const struct xr_evidence xr_evidence[XR_FEATURE_COUNT];

/* As XR_RELEASE gives it; 0 if the release is unknown. */
unsigned xr_version_of(const struct xr_target *target);
