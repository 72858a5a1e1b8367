/* What a probe is for, as far as that decides where it lands. All zeros is a probe that only counts hits. */
#pragma once

#include "spec/spec.h"

struct xr_purpose {
	bool is_return;
	bool reads_variables; /* anything but the kernel's own syntax, which is passed through */
	bool reads_stack;     /* by the kernel's own syntax */
	bool is_offset;	      /* it was asked for as FUNC+`offset` */
	uint64_t offset;
};

struct xr_purpose xr_purpose_of(const struct xr_spec *spec);
