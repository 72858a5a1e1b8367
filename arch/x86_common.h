/* A short cut for x86_64: most instructions are of a few plain kinds, which Zydis takes far longer over. */
#pragma once

#include "arch/abi.h"

/* Its length is 0 if the bytes begin with any other. No kernel refuses one of these. */
struct xr_instruction xr_x86_64_decode_common(struct xr_bytes bytes);
/* Any instruction, through Zydis. The short cut must agree with it. */
struct xr_instruction xr_x86_64_decode_any(const struct xr_function_code *code, size_t offset);
