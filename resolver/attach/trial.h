/* What the files of this folder share while they judge one need. */
#pragma once

#include "attach/attach.h"
#include "events/events.h"
#include "types/type.h"

struct xr_trial {
	struct xr_need_judge *judge;
	struct xr_run *run;
	struct xr_arena *arena; /* the run's */
	const struct xr_need *need;
	struct xr_attachment *out;
	struct xr_object *object; /* that has the hook, or else vmlinux */
	unsigned line;		  /* of what is being judged */
};

/* attach.c */
XR_PRINTF(3, 4) void xr_trial_fail(struct xr_trial *trial, enum xr_check_status status, const char *format, ...);
XR_PRINTF(3, 4) void xr_trial_report(struct xr_trial *trial, enum xr_check_status status, const char *format, ...);
/* Fails it at the hook. */
XR_PRINTF(3, 4) void xr_trial_stop(struct xr_trial *trial, enum xr_check_status status, const char *format, ...);
void xr_trial_doubt(struct xr_trial *trial, const char *doubt);
void xr_trial_lacks_types(struct xr_trial *trial);
/* ", unless in a module that was not given" */
extern const char xr_unless_in_module[];
extern const char xr_sleep_unchecked[];
/* The record of this kind and name in the BTF of trial->object. `*btf` is NULL if there is no BTF, and `*id` 0. */
enum xr_code xr_trial_find_btf(struct xr_trial *trial, enum xr_btf_kind kind, const char *name, struct xr_btf **btf,
			       uint32_t *id);
/* False, with a failure or a doubt, unless vmlinux has BTF. */
bool xr_trial_requires_btf(struct xr_trial *trial);

/* functions.c */
enum xr_code xr_try_function(struct xr_trial *trial);
enum xr_code xr_try_symbol(struct xr_trial *trial);

/* trampolines.c */
void xr_try_trampoline(struct xr_trial *trial, const char *name, struct xr_type function);

/* permits.c */
void xr_try_permits(struct xr_trial *trial, const char *name);

/* tracepoints.c */
enum xr_code xr_try_tracepoint(struct xr_trial *trial);
enum xr_code xr_try_raw_tracepoint(struct xr_trial *trial);

/* reads.c */
enum xr_code xr_try_parameters(struct xr_trial *trial, const struct xr_prototype *prototype);
enum xr_code xr_try_fields(struct xr_trial *trial, struct xr_static_event *event);

/* enumerators.c */
enum xr_code xr_try_enumerator(struct xr_trial *trial);

/* members.c */
enum xr_code xr_try_member(struct xr_trial *trial);
/* Reads `path` from a value that messages call `subject`. */
enum xr_code xr_try_path(struct xr_trial *trial, const char *subject, struct xr_type type, const xr_strings *path);
/* The type that C spells so, in vmlinux or a module. Of several definitions, one that has `member` if any does. */
enum xr_code xr_trial_find_type(struct xr_trial *trial, const char *text, const char *member, struct xr_type *out,
				bool *found);
