#pragma once

#include "kernel/verdict.h"
#include "resolution/run.h"

/* Would a plain probe, a kprobe or a uprobe as the object needs, work exactly at `address`? */
enum xr_code xr_judge_probe(struct xr_run *run, struct xr_arena *arena, struct xr_object *object, uint64_t address,
			    struct xr_verdict *out);
