/* Uprobes that the kernel arms without complaint, but that break the program or miss what was meant. */
#pragma once

#include "kernel/verdict.h"

/* A probe at the entry of `function`: ifuncs, and functions whose return address must stay. */
struct xr_verdict xr_judge_entry_hazards(struct xr_arena *arena, struct xr_object *object,
					 const struct xr_symbol *function, bool is_return);
/* A return probe at `entry`, by what runs until the function returns. */
struct xr_verdict xr_judge_return_by_code(struct xr_arena *arena, struct xr_object *object, uint64_t entry);
/* A semaphore at this file offset, whose page another segment may map too. */
struct xr_verdict xr_judge_semaphore_page(const struct xr_elf *elf, uint64_t semaphore);
