/* The kernel's init code, which only a probe that is defined at boot can see. */
#pragma once

#include "kprobe/function.h"

/* For a function in vmlinux's init text, by target->delivery. */
struct xr_verdict xr_judge_init_text(const struct xr_function *function);
