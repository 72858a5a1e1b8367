/* The lists of code addresses that the kernel keeps, and consults before it takes a probe. */
#pragma once

#include "base/range.h"
#include "target/target.h"

enum xr_table_kind {
	XR_TABLE_FTRACE, /* as recorded: see xr_ftrace_site_in */
	XR_TABLE_BLACKLIST,
	XR_TABLE_JUMP_LABELS,
	XR_TABLE_STATIC_CALLS,
	XR_TABLE_BUGS,
	XR_TABLE_EXCEPTIONS,
	XR_TABLE_CFI_TRAPS,
	XR_TABLE_COUNT,
};

struct xr_table {
	xr_addresses addresses;
	bool unreadable; /* it exists, or may, but the files do not hold it in a known shape */
	bool sorted;
	unsigned scans;
};

struct xr_banned_range {
	struct xr_range range;
	const char *name; /* of its first symbol, or its section */
};

/* A table's bytes, whose entries each begin with a code address. */
struct xr_table_contents {
	const struct xr_object *object;
	uint64_t address;
	struct xr_bytes bytes;
	size_t entry_size;
	bool relative;	   /* that address is a self-relative s32, not a pointer */
	size_t lengths_at; /* in an alternative: the old code's length and the new one's, a byte each; else 0 */
};

/* The address in the field that starts `offset` bytes into the table. */
uint64_t xr_table_address_at(const struct xr_table_contents *contents, size_t offset);

/* For an object with section headers. Empty if the table has no known shape. */
enum xr_code xr_read_table(struct xr_arena *arena, const struct xr_object *object, enum xr_table_kind kind,
			   struct xr_table_contents *out, struct xr_error *err);
enum xr_code xr_read_alternatives(struct xr_arena *arena, const struct xr_object *object, struct xr_table_contents *out,
				  struct xr_error *err);

struct xr_kernel_tables {
	struct xr_table_contents alternatives, paravirt_calls; /* see boot_patches.h */
	struct xr_boot_patch_index *boot_patches;
	struct xr_static_events *events; /* see events.h */
	struct xr_table of[XR_TABLE_COUNT];
	struct xr_table initcalls;	 /* in the order in which they run */
	const char *unexpected;		 /* the section of a table that has no shape that is known, or NULL */
	struct xr_range text, init_text; /* of vmlinux; empty if its symbols do not say */
	XR_VEC(struct xr_banned_range) banned;
	bool lacks_a_bound; /* of a banned range: the kernel's build can drop a symbol from kallsyms */
	/* From a function's start to an instruction in it, as far as it was last decoded. Sites come in order. */
	struct xr_range decoded;
};

/* Loads object->tables, once. */
enum xr_code xr_load_kernel_tables(struct xr_target *target, struct xr_object *object, struct xr_error *err);
/* Adds the initcalls to the tables of vmlinux. */
enum xr_code xr_load_initcalls(struct xr_target *target, struct xr_error *err);
/* The lowest address in the table that is at least `from`, or UINT64_MAX. */
uint64_t xr_table_next(struct xr_table *table, uint64_t from);

static inline bool xr_table_has(const struct xr_object *object, enum xr_table_kind kind, uint64_t address)
{
	return xr_table_next(&object->tables->of[kind], address) == address;
}

/* An ftrace record, or the start of the function that it lies just before and stands for. */
uint64_t xr_skip_record_lead(const struct xr_object *object, uint64_t record);
