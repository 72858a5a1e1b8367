/* The checks that look at one instruction: its boundaries, its kind, and whether the kernel patches it. */
#pragma once

#include "kprobe/function.h"

/* The function must have its code. A refusal names the nearest offsets that pass. */
struct xr_verdict xr_judge_instruction(const struct xr_function *function, uint64_t address);
