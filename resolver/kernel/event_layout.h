/* The fields that no table of an event's class holds. Each function adds to `fields`. */
#pragma once

#include "kernel/events.h"

/* event_struct.c: before Linux 5.6. `probe` is the class's function. `*found` is false without DWARF or BTF. */
enum xr_code xr_add_fields_of_struct(struct xr_target *target, struct xr_object *object, uint64_t probe,
				     xr_record_fields *fields, bool *found, struct xr_error *err);

/* event_copies.c: the copies of user memory that follow a system call's parameters, which end `fields`. */
void xr_add_copied_fields(struct xr_arena *arena, const char *call, size_t parameters, xr_record_fields *fields);
