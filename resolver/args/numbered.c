/* f: and t: lines have no registers, and reach a parameter by its number. */
#include "args/scope.h"
#include "location/convention.h"

xr_location xr_location_by_number(struct xr_arg_scope *scope, xr_location location)
{
	const struct xr_place *place = scope->site->place;
	xr_location numbered = { 0 };

	if (!place || xr_event_rules_of(place->kind)->has_registers)
		return location;
	XR_EACH (piece, &location) {
		XR_PUSH(scope->arena, &numbered, *piece);
		struct xr_word *word = &numbered.items[numbered.count - 1].word;

		if (word->base != XR_WORD_REGISTER || (piece->kind != XR_PIECE_VALUE && piece->kind != XR_PIECE_MEMORY))
			continue;
		uint64_t number = xr_argument_register_number(xr_convention_of(scope->site->object), word->number);
		/* A t: line does not count the private data that the stub takes first. */
		uint64_t hidden = place->kind == XR_EVENT_TRACEPOINT;

		if (number <= hidden)
			return xr_location_missing(scope->arena,
						   "is not passed in a register, so only a kprobe can read it");
		word->base = XR_WORD_ARGUMENT;
		word->number = number - hidden;
	}
	return numbered;
}
