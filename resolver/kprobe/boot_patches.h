/* Code that the kernel rewrites once, at boot, to suit the processor: alternatives and paravirtual calls. */
#pragma once

#include "kernel/tables.h"

struct xr_boot_patch {
	uint64_t address, replacement;
	uint8_t length;
	uint8_t replacement_length; /* 0 if the kernel works the new code out, or fills in nops */
};

typedef XR_VEC(struct xr_boot_patch) xr_boot_patches;

/* Those that overlap the range, by address. The object's tables must be loaded. */
xr_boot_patches xr_boot_patches_in(struct xr_arena *arena, struct xr_object *object, struct xr_range range);
