/* One recorded value, as a person would write it. */
#pragma once

#include "decode/events.h"
#include "resolution/site.h"
#include "types/meaning.h"

/* A number as the kernel prints one, in hex or with a sign, cut to `size` bytes. */
bool xr_parse_recorded(const char *text, uint64_t size, uint64_t *out);
/* The errno that a value of `size` bytes is the negative of, or 0. */
uint64_t xr_errno_in(uint64_t value, uint64_t size);
/* `*out` is NULL if the argument's type adds nothing to what was recorded. */
enum xr_code xr_value_text(struct xr_arena *arena, const struct xr_event_record *record, const struct xr_arg *arg,
			   const struct xr_meaning *meaning, const char *recorded, const char **out,
			   struct xr_error *err);
