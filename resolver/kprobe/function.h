/* The symbol that holds an address: the kernel applies every check to that one, whatever the line named. */
#pragma once

#include "kernel/tables.h"
#include "kernel/verdict.h"

struct xr_function {
	struct xr_arena *arena; /* for messages */
	struct xr_target *target;
	struct xr_object *object; /* with its tables loaded */
	const struct xr_kprobe_rules *rules;
	const struct xr_symbol *symbol;
	struct xr_range extent;
	struct xr_bytes code; /* to the end of the section; none if the files lack it */
	unsigned older;	      /* enum xr_older_rule */
	bool thumb;
	bool has_ftrace_site;
	uint64_t ftrace_site;
};

/* False if no symbol holds `address`. The object's tables must be loaded. */
bool xr_function_at(struct xr_arena *arena, struct xr_target *target, struct xr_object *object, uint64_t address,
		    struct xr_function *out);
/* The first ftrace site that overlaps the range. */
bool xr_ftrace_site_in(const struct xr_function *function, struct xr_range range, uint64_t *out);
/* The one address of a site that the kernel knows it by. */
uint64_t xr_ftrace_location(const struct xr_function *function, uint64_t site);
/* The bytes that local callers skip; false if the files cannot show them. */
bool xr_function_local_entry(const struct xr_function *function, uint8_t *out);
/* The size of the landing pad at its start, which the kernel steps over by itself. */
uint8_t xr_function_landing_pad(const struct xr_function *function);
/* Whether the kernel takes this for the entry, as return probes and $argN need. True if only the code could say. */
bool xr_function_may_be_entry(const struct xr_function *function, uint64_t address);
/* Where the kernel puts a probe that is written as SYM+0. */
uint64_t xr_function_named_entry(const struct xr_function *function);
/* Whether it may put that probe in the next function instead, and the verdict on such a probe. */
bool xr_function_name_strays(const struct xr_function *function);
struct xr_verdict xr_verdict_name_strays(const struct xr_function *function);
