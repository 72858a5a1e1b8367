/* The static trace events of vmlinux and its modules, and their fields. */
#pragma once

#include "kernel/features.h"

/* As the event's format file has it. */
struct xr_record_field {
	const char *type, *name;
	unsigned offset, size;
	bool is_signed;
	unsigned length;      /* of an array, where the kernel records it; else 0 */
	bool is_swapped;      /* its bytes are not in the target's order */
	bool is_unterminated; /* typed as text, but no NUL need end it */
	bool is_symbol;	      /* text of the form NAME+OFFSET/SIZE */
	bool is_file_name;    /* text that is one part of a path */
	bool is_shown_in_decimal;
	bool has_lost_sign;  /* a system call's signed number, as an unsigned word */
	bool is_displaced;   /* a system call's, at or behind one that takes two words; the event gives each one */
	bool is_widened_int; /* such an int, so that the word's upper half means nothing */
};

typedef XR_VEC(struct xr_record_field) xr_record_fields;

struct xr_static_event {
	const char *group, *name;
	struct xr_object *object;
	uint64_t address;    /* of its struct trace_event_call */
	uint64_t class;	     /* the address of its struct trace_event_class */
	bool has_tracepoint; /* of the same name; those of system calls have none */
	const char *call;    /* for a system call's event, its name in user space, or "" if unknown; else NULL */
	bool misses_own_abi; /* the kernel ties it to that call's number in another ABI */

	/* Set by xr_load_event_fields. Without the common ones. */
	bool has_loaded_fields;
	bool has_all_fields;
	xr_record_fields fields;
};

struct xr_static_events {
	bool unreadable;
	XR_VEC(struct xr_static_event) list;
	struct xr_map by_name; /* GROUP/EVENT, and /EVENT for the first of any group */
};

/* Reads an object's table, once. */
enum xr_code xr_events_of(struct xr_target *target, struct xr_object *object, struct xr_static_events **out,
			  struct xr_error *err);
/*
 * In vmlinux, or in a module that was given; a NULL `group` stands for any. If there is none, `*answer` says whether
 * the files could have shown it.
 */
enum xr_code xr_find_event(struct xr_target *target, const char *group, const char *name, struct xr_static_event **out,
			   enum xr_answer *answer, struct xr_error *err);
/* For a name that a probe is to get. XR_CANNOT_TELL only if the symbols show such an event, but not its group. */
enum xr_code xr_kernel_has_event(struct xr_target *target, const char *group, const char *name, enum xr_answer *out,
				 struct xr_error *err);

/* event_fields.c */
/* struct trace_entry, which begins every record. */
extern const struct xr_record_field xr_common_fields[4];
enum xr_code xr_load_event_fields(struct xr_target *target, struct xr_static_event *event, struct xr_error *err);
const struct xr_record_field *xr_record_field_named(const xr_record_fields *fields, const char *name);
/* The kernel goes by the words of the type. */
bool xr_field_is_string_pointer(const struct xr_record_field *field);
bool xr_field_is_string(const struct xr_record_field *field);
bool xr_field_is_array(const struct xr_record_field *field);
/* Where a fixed array's bound begins in its type, or NULL. The brackets of a __data_loc are none. */
const char *xr_field_bound(const struct xr_record_field *field);
