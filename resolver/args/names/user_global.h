/* Globals of user binaries in the kernel's fetch syntax, so that they are found at any load address. */
#pragma once

#include "object/object.h"

/* Of the bytes at `address`, from a probe at `probe`; NULL if the file that will run is not at hand. */
const char *xr_fetch_address(struct xr_arena *arena, const struct xr_object *object, uint64_t probe, bool is_return,
			     uint64_t address);
/* The same for a variable. A program may have its own copy of one that a library exports, and the GOT says where. */
const char *xr_fetch_variable(struct xr_arena *arena, struct xr_object *object, uint64_t probe, bool is_return,
			      uint64_t address);
/* Whether a library exports writable data there, and has no slot of the GOT that would lead to a program's copy. */
bool xr_may_have_unseen_copy(struct xr_object *object, uint64_t address);
