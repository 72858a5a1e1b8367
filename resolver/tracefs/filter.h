/* An event's filter, in the kernel's syntax: FIELD OP VALUE, joined by &&, ||, ! and brackets. */
#pragma once

#include "events/events.h"
#include "tracefs/parse.h"

struct xr_filtered {
	xr_record_fields fields;     /* without those that every event has */
	xr_record_fields unrecorded; /* of the event that an e: or t: line stands for */
	bool has_all_fields;
	bool has_user_pointers; /* and no others, as a system call's event does */
};

struct xr_filtered xr_recorded_by_static(const struct xr_static_event *event);
/* What the event of a parsed definition records. */
struct xr_filtered xr_recorded_by(struct xr_arena *arena, const struct xr_target *target,
				  const struct xr_parsed *parsed);
/*
 * The verdict's column counts from the start of `text`. `respelled` gets the filter with its numbers in their fields'
 * byte order; it is NULL for a filter that reaches the kernel as it is.
 */
enum xr_code xr_judge_filter(struct xr_arena *arena, struct xr_target *target, const char *text,
			     const struct xr_filtered *event, const char **respelled, struct xr_verdict *out,
			     struct xr_error *err);
