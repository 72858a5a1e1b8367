/* `events`: the static events of a kernel and its modules. */
#pragma once

#include "events/events.h"
#include "resolution/run.h"

struct xr_listed_event {
	const char *name; /* SYSTEM:EVENT */
	const char *group, *event;
	const char *module;	 /* or NULL */
	xr_record_fields fields; /* with the common ones; none unless XR_FIELDS asks */
	bool has_all_fields;
};

struct xr_events_result {
	XR_VEC(struct xr_listed_event) events; /* by name */
	bool failed;
};

enum xr_code xr_query_events(struct xr_run *run, struct xr_events_result *out);
