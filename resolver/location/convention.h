/* Where the ABI puts parameters and results. Whatever is not certain is missing, with the reason. */
#pragma once

#include "location/location.h"

const struct xr_calling_convention *xr_convention_of(const struct xr_object *object);
/* At the function's entry. */
xr_location xr_parameter_location(struct xr_arena *arena, const struct xr_calling_convention *convention,
				  const struct xr_prototype *prototype, size_t position);
/* At its return. `first_word` is how the first result register is fetched. */
xr_location xr_result_location(struct xr_arena *arena, const struct xr_calling_convention *convention,
			       struct xr_type type, struct xr_word first_word);
/* Which argument register this is, from 1; 0 if it is none. */
size_t xr_argument_register_number(const struct xr_calling_convention *convention, uint64_t dwarf_number);
/* Whether a result's members would lie in the same registers if each got one of its own, as rustc may have it. */
bool xr_is_returned_alike(struct xr_arena *arena, struct xr_type type);
