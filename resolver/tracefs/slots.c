#include "tracefs/slots.h"

#include "kernel/features.h"

struct xr_slots xr_slots_of(struct xr_arena *arena, struct xr_target *target)
{
	size_t count = target->arch.abi->kprobes.slot_count;
	bool is_limited = count && !xr_kernel_follows(target, XR_FEATURE_SLOTS_ON_DEMAND);

	return (struct xr_slots){ .arena = arena, .capacity = is_limited ? count : SIZE_MAX };
}

static size_t *users_of(struct xr_slots *slots, uint64_t address)
{
	void **users = xr_map_slot(slots->arena, &slots->users, &address, sizeof(address));

	if (!*users)
		*users = XR_NEW(slots->arena, size_t, 1);
	return *users;
}

struct xr_verdict xr_slots_take(struct xr_slots *slots, uint64_t address)
{
	if (!address)
		return (struct xr_verdict){ 0 };

	size_t *users = users_of(slots, address);

	if (!*users && slots->used == slots->capacity)
		return xr_verdict_of(slots->arena, XR_REJECT, XR_REASON_LIMIT,
				     "earlier lines use all of the kernel's %zu slots for probes in vmlinux; only a "
				     "function's ftrace site needs none",
				     slots->capacity);
	slots->used += !(*users)++;
	return (struct xr_verdict){ 0 };
}

void xr_slots_release(struct xr_slots *slots, uint64_t address)
{
	if (address)
		slots->used -= !--*users_of(slots, address);
}
