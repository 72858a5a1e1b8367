/* The values that probes recorded, read by the types of the list that made them. */
#pragma once

#include "decode/shift.h"
#include "list/list.h"

struct xr_event_value {
	const char *name;
	const char *recorded; /* as the trace has it */
	const char *meaning;  /* NULL if its type adds nothing */
	const char *stale_by; /* the value which shows that this one could not be read; or NULL */
};

struct xr_event_values {
	XR_VEC(struct xr_event_value) list;
};

struct xr_events {
	struct xr_map by_name;
};

enum xr_code xr_events_of_list(struct xr_run *run, const struct xr_list *list, struct xr_events *out);

/* One line of a trace. */
struct xr_event_record {
	const char *event, *fields;
	struct xr_shift shift;
	const struct xr_address_space *space;
};

enum xr_record_fit {
	XR_RECORD_FITS,
	XR_RECORD_UNLISTED,
	XR_RECORD_DIFFERS, /* the list has an event of this name, with other fields */
};

enum xr_code xr_read_record(struct xr_arena *arena, const struct xr_events *events,
			    const struct xr_event_record *record, struct xr_event_values *out, enum xr_record_fit *fit,
			    struct xr_error *err);
