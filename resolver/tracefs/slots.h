/* Some kernels step the probed instructions of vmlinux in one page, and refuse a probe once its slots are taken. */
#pragma once

#include "kernel/verdict.h"

struct xr_slots {
	struct xr_arena *arena;
	size_t capacity; /* SIZE_MAX if there is no limit */
	size_t used;
	struct xr_map users; /* how many probes each address has */
};

struct xr_slots xr_slots_of(struct xr_arena *arena, struct xr_target *target);
/* `address` is a parsed definition's stepped_address, so 0 needs no slot. Takes none if it rejects. */
struct xr_verdict xr_slots_take(struct xr_slots *slots, uint64_t address);
void xr_slots_release(struct xr_slots *slots, uint64_t address);
