/* Would a uprobe here work? The kernel takes nearly any offset, and finds out only when it arms the probe. */
#pragma once

#include "kernel/verdict.h"
#include "uprobe/body.h"

/* A uprobe that lands exactly on `address`. */
struct xr_verdict xr_judge_user_address(struct xr_arena *arena, struct xr_object *object, uint64_t address,
					bool is_return);
/* A plain one on an instruction that is known to be one, even where no symbol says so. */
struct xr_verdict xr_judge_user_step(struct xr_arena *arena, const struct xr_body *body, const struct xr_step *step);

/* PATH:OFFSET(SEMAPHORE), parsed. */
struct xr_uprobe_place {
	const char *path;
	uint64_t offset;
	uint64_t semaphore; /* 0 for none */
	bool is_return;
};

/* For any target: XR_UNKNOWN if the path names a file that the target does not hold. Sets no column. */
struct xr_verdict xr_judge_uprobe_place(struct xr_arena *arena, struct xr_target *target,
					const struct xr_uprobe_place *place);

/* The function that holds `address`, by its size: in a stripped file the nearest symbol is often another's. */
const struct xr_symbol *xr_user_function_at(const struct xr_object *object, uint64_t address);
/* The code from `address` on, to be decoded by the rules of uprobes. */
struct xr_function_code xr_user_code_at(const struct xr_object *object, uint64_t address);
/* What to say of a debug file that came without its binary. */
const char *xr_binary_is_needed(struct xr_arena *arena, const struct xr_object *object);
