/* The findings about a tracer's needs, which differ from a spec's in what fails. */
#pragma once

#include "check/assessment.h"

/* With `fails` set for those that would stop or mislead the tracer, whatever the options say. */
xr_findings xr_need_findings(struct xr_arena *arena, const struct xr_spec_facts *facts);
/* Adds, in the same way, what has changed under the need's reads. */
void xr_find_need_drift(struct xr_arena *arena, const struct xr_spec_facts *old, const struct xr_spec_facts *new,
			xr_findings *out);
/* Lifts the failures of alternatives that a working one stands in for. */
void xr_excuse_alternatives(struct xr_arena *arena, struct xr_assessment *target);
