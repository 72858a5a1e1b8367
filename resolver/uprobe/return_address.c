#include "uprobe/return_address.h"

#include "base/map.h"
#include "object/user_cache.h"
#include "object/user_layout.h"
#include "object/user_versions.h"
#include "uprobe/go.h"

enum {
	MAX_FUNCTIONS = 512 /* followed from one; more count as unknown code */
};

struct callee {
	uint64_t address;
	bool is_tail_call;
};

/* What one function does by itself. */
struct conduct {
	const char *name;
	const char *hazard; /* to its callers too */
	bool reads_return_address;
	XR_VEC(struct callee) callees;
};

struct xr_conducts {
	struct xr_map by_address;
};

static const char *hazard_of(const struct xr_body *body, const struct xr_step *step)
{
	switch (step->instruction.transfer) {
	case XR_CALLS_INDIRECTLY:
		return "calls through a pointer";
	case XR_JUMPS_INDIRECTLY:
		return xr_is_switch(body, step) ? NULL : "jumps through a pointer";
	case XR_CALLS_KERNEL:
		return "makes a system call, in which a thread may be cancelled";
	default:
		return NULL;
	}
}

/* Position-independent code may learn its own address from a call to the next instruction. */
static bool is_real_call(const struct xr_body *body, const struct xr_step *step)
{
	return step->instruction.transfer == XR_CALLS &&
	       (!xr_ranges_hold(&body->flow.parts, step->target) ||
		(xr_range_holds(body->entries, step->target) && step->target <= step->address));
}

static void describe(struct xr_arena *arena, const struct xr_body *body, struct conduct *out)
{
	out->name = xr_strdup(arena, body->name);
	if (body->is_unclear)
		out->hazard = "holds code that cannot be followed";
	XR_EACH (step, &body->flow.steps) {
		if (out->hazard || (out->hazard = hazard_of(body, step)))
			return;
		out->reads_return_address |= xr_reads_return_address(body, step);
		if (is_real_call(body, step) || (step->leaves && xr_is_tail_call(body, step)))
			XR_PUSH(arena, &out->callees, { step->target, step->leaves });
	}
}

/* Its name is NULL if the files do not show the function. */
static const struct conduct *conduct_at(struct xr_object *object, uint64_t address)
{
	struct xr_user_cache *cache = xr_user_cache_of(object);

	if (!cache->conducts)
		cache->conducts = XR_NEW(object->arena, struct xr_conducts, 1);
	struct conduct *conduct = xr_map_find(&cache->conducts->by_address, &address, sizeof(address));

	if (conduct)
		return conduct;
	XR_SCRATCH(scratch);
	struct xr_body body;

	conduct = XR_NEW(object->arena, struct conduct, 1);
	if (xr_body_at(scratch, object, address, &body))
		describe(object->arena, &body, conduct);
	return *xr_map_slot(object->arena, &cache->conducts->by_address, &address, sizeof(address)) = conduct;
}

/* Goes through all that runs from `first` on, while the return address of `probed` is replaced. */
static const char *find_hazard(struct xr_arena *arena, const struct xr_body *probed, uint64_t first)
{
	XR_SCRATCH(scratch);
	XR_VEC(struct callee) pending = { 0 };
	struct xr_map seen = { 0 };

	XR_PUSH(scratch, &pending, { first, true });
	for (size_t i = 0; i < pending.count; i++) {
		struct callee at = pending.items[i];
		const struct conduct *conduct = conduct_at(probed->object, at.address);

		if (!conduct->name || i == MAX_FUNCTIONS)
			return "it calls code that these files do not show";
		const char *hazard =
			at.is_tail_call && conduct->reads_return_address ? "reads its return address" : conduct->hazard;

		if (hazard)
			return i ? xr_format(arena, "it leads to %s, which %s", conduct->name, hazard)
				 : xr_format(arena, "it %s", hazard);
		XR_EACH (callee, &conduct->callees) {
			/* Only a chain of tail calls inherits the return address. */
			struct callee next = { callee->address, at.is_tail_call && callee->is_tail_call };
			const uint64_t key[] = { next.address, next.is_tail_call };
			void **slot = xr_map_slot(scratch, &seen, key, sizeof(key));

			if (xr_range_holds(probed->entries, next.address))
				return "it is recursive, and the kernel drops returns that are more than 64 deep";
			if (!*slot)
				XR_PUSH(scratch, &pending, next);
			*slot = &seen;
		}
	}
	return NULL;
}

/* A C library, which exports it, only offers it. */
static bool uses_signal_stack(struct xr_object *object)
{
	return xr_user_imports(object, "sigaltstack") ||
	       (xr_symtab_find(object->symtab, "sigaltstack") &&
		!xr_map_get(&xr_dynamic_symbols_of(object)->by_name, "sigaltstack"));
}

bool xr_may_share_signal_stack(struct xr_object *object)
{
	return (object->elf && xr_is_shared_library(object->elf)) || xr_user_imports(object, "sigaction") ||
	       xr_symtab_find(object->symtab, "sigaltstack");
}

const char *xr_entry_return_hazard(struct xr_arena *arena, const struct xr_body *body)
{
	if (xr_flow_jumps_to(&body->flow, body->entries.end - 1))
		return "it loops back to its entry, so one call would count as several";
	/* The kernel drops the returns that lie below a handler's stack, and the program dies when it comes to one. */
	if (xr_user_imports(body->object, "sigaltstack") || xr_symtab_find(body->object->symtab, "sigaltstack"))
		return "its binary may handle a signal on another stack";
	return find_hazard(arena, body, body->entries.start);
}

bool xr_exit_takes_return_probe(const struct xr_body *body, const struct xr_step *step)
{
	XR_SCRATCH(scratch);

	if (!body->object->arch.abi->idioms->returns_as_entered || step->instruction.is_conditional ||
	    xr_is_go_code(body->object, step->address) || uses_signal_stack(body->object))
		return false;
	/* A return with a target is a jump to a shared epilogue, which has yet to reload the address. */
	if (step->instruction.transfer == XR_RETURNS)
		return !step->target;
	return step->leaves && !find_hazard(scratch, body, step->target);
}
