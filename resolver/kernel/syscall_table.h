/* Which function each system call enters, by the kernel's own table if the files have it. */
#pragma once

#include "object/object.h"

#define XR_SYSCALL_STEM "sys_"

struct xr_syscall {
	const char *name;     /* as user space knows it; NULL for a call that is newer than our list */
	const char *function; /* its entry's source name, as "__x64_sys_newstat"; NULL if the kernel lacks it */
	const struct xr_symbol *entry; /* of `function` */
	const struct xr_symbol
		*stub;		 /* for a call that the kernel lacks, a function of its own that says so; or NULL */
	bool is_behind_assembly; /* the table has code that only leads to `entry` */
};

typedef XR_VEC(struct xr_syscall) xr_syscalls;

struct xr_syscall_table {
	xr_syscalls calls; /* by number */
	bool was_read;	   /* else the entries are those that mainline gives the calls */
};

/* Loads it once. */
const struct xr_syscall_table *xr_syscall_table_of(struct xr_object *kernel);
/* Those in another ABI's table, whose symbol may be NULL or missing. They have no names. */
xr_syscalls xr_syscalls_in(struct xr_arena *arena, const struct xr_object *kernel, const char *table_symbol);
/* The call that "sys_stat" names, or NULL. */
const struct xr_syscall *xr_syscall_named(struct xr_object *object, const char *spelling);
/* The function that has this name in the source, as "sys_newstat", behind the ABI's prefix; or NULL. */
const struct xr_symbol *xr_syscall_function(const struct xr_object *kernel, const char *name);
/* "newstat" for __x64_sys_newstat, or NULL. */
const char *xr_syscall_stem_of(const struct xr_object *object, const char *function);
/* Whether a switch dispatches the calls, and has the entry's code inside it, so that the symbol is never reached. */
bool xr_dispatcher_inlines(const struct xr_object *kernel, const struct xr_symbol *entry);
