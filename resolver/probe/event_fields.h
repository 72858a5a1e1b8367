/* Arguments that are a static event's fields, and the e: line or static event that records them. */
#pragma once

#include "events/events.h"
#include "resolution/site.h"
#include "spec/choice.h"

/* An argument that is one of the event's fields, or is in the kernel's own syntax. */
struct xr_field_pick {
	const struct xr_request *request;
	const struct xr_record_field *field; /* NULL for the latter */
};

struct xr_event_plan {
	struct xr_run *run;
	struct xr_resolution *resolution;
	struct xr_static_event *event;
	XR_VEC(struct xr_field_pick) picks;
	const char *stranger;	/* the first argument that is no field, or NULL */
	bool is_bare_name;	/* that one has no members */
	xr_strings passed_over; /* alternatives with members, ahead of one that is a field */
};

/* Fails the resolution, and gives false, if an argument is malformed. */
bool xr_pick_fields(struct xr_event_plan *plan);
void xr_add_event_site(struct xr_event_plan *plan);
