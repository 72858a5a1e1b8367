/* How static events lie in a binary, for the files that read them. */
#pragma once

#include "events/events.h"

/* Words of struct trace_event_call, after its list head. */
enum {
	XR_EVENT_CLASS_WORD = 2, /* the class begins with the group's name */
	XR_EVENT_NAME_WORD = 3,	 /* or a tracepoint, which begins with the name */
};

/* event_table.c: `*found` is false if the files do not hold it. A module's may be empty. */
enum xr_code xr_find_event_table(const struct xr_object *object, struct xr_range *out, bool *found,
				 struct xr_error *err);

/* event_struct.c: before Linux 5.6. `probe` is the class's function. `*found` is false without DWARF or BTF. */
enum xr_code xr_add_fields_of_struct(struct xr_target *target, struct xr_object *object, uint64_t probe,
				     const char *print_format, xr_record_fields *fields, bool *found,
				     struct xr_error *err);

/* event_text.c: sets is_unterminated. `print_format` may be NULL, here and above. */
void xr_mark_raw_bytes(const char *print_format, xr_record_fields *fields);

/* event_copies.c: adds the copies of user memory that follow a system call's parameters, which end `fields`. */
void xr_add_copied_fields(struct xr_arena *arena, const char *call, size_t parameters, xr_record_fields *fields);
