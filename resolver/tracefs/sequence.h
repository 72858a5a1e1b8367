/* Lines written one after another, starting from no probes: each may append to, clash with or remove others. */
#pragma once

#include "kernel/verdict.h"

struct xr_sequence;

struct xr_sequence *xr_sequence_new(struct xr_arena *arena, struct xr_target *target);
/* Judges the next line, and unless the kernel would refuse it, remembers it as line `number`. */
enum xr_code xr_sequence_add(struct xr_sequence *sequence, const char *text, unsigned number, struct xr_verdict *out,
			     struct xr_error *err);
