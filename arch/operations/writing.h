/* What the decoders of this folder write their findings with. */
#pragma once

#include "arch/encoding.h"

static inline int64_t xr_signed_field(uint32_t word, unsigned high, unsigned low)
{
	return xr_sign_extend(xr_field(word, high, low), high - low + 1);
}

static inline struct xr_sum xr_plus(unsigned base, int64_t offset)
{
	return (struct xr_sum){ (uint8_t)base, XR_NO_REGISTER, .offset = offset };
}

static inline struct xr_sum xr_indexed(unsigned base, unsigned index, unsigned shift)
{
	return (struct xr_sum){ (uint8_t)base, (uint8_t)index, .shift = (int8_t)shift };
}

static inline struct xr_sum xr_shifted(unsigned reg, unsigned shift)
{
	return xr_indexed(XR_NO_REGISTER, reg, shift);
}

static inline struct xr_sum xr_number(int64_t value)
{
	return xr_plus(XR_NO_REGISTER, value);
}

static inline struct xr_sum xr_relative(uint64_t address, int64_t distance)
{
	return (struct xr_sum){ XR_NO_REGISTER, XR_NO_REGISTER, 0, true, (int64_t)(address + (uint64_t)distance) };
}

static inline struct xr_operation *xr_operate(struct xr_operations *out, enum xr_operation_kind kind, unsigned reg,
					      struct xr_sum sum, unsigned size)
{
	out->items[out->count] = (struct xr_operation){ kind, (uint8_t)reg, sum, .size = (uint16_t)size };
	return &out->items[out->count++];
}

static inline struct xr_operation *xr_assigns(struct xr_operations *out, unsigned reg, struct xr_sum sum)
{
	return xr_operate(out, XR_ASSIGNS, reg, sum, 0);
}

static inline void xr_loads(struct xr_operations *out, unsigned reg, struct xr_sum sum, unsigned size, bool is_signed)
{
	xr_operate(out, XR_LOADS, reg, sum, size)->is_signed = is_signed;
}

static inline struct xr_operation *xr_stores(struct xr_operations *out, unsigned reg, struct xr_sum sum, unsigned size)
{
	return xr_operate(out, XR_STORES, reg, sum, size);
}

static inline void xr_compares(struct xr_operations *out, unsigned reg, struct xr_sum sum)
{
	xr_operate(out, XR_COMPARES, reg, sum, 0);
}

static inline void xr_spoils(struct xr_operations *out, unsigned reg)
{
	out->spoiled |= UINT64_C(1) << reg;
}

/* For the ABIs in which register 0 reads as zero. */
static inline unsigned xr_unless_zero(unsigned reg)
{
	return reg ? reg : XR_NO_REGISTER;
}
