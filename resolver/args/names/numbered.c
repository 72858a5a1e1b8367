/* f: and t: lines have no registers, and a return probe has lost them. Both reach a parameter by its number. */
#include "args/scope.h"
#include "location/convention.h"

/* The N of the $argN that has the `bytes` at this offset from the entry's stack pointer as its low ones; or 0. */
static uint64_t slot_number(const struct xr_arg_scope *scope, int64_t offset, uint64_t bytes)
{
	const struct xr_calling_convention *convention = xr_convention_of(scope->site->object);
	int64_t word = scope->arch.abi->word_size;

	if (!scope->arch.abi->kprobes.numbers_stack_arguments || bytes > (uint64_t)word ||
	    offset < convention->stack_arguments_offset)
		return 0;
	offset -= convention->stack_arguments_offset + (scope->arch.big_endian ? word - (int64_t)bytes : 0);
	return offset % word ? 0 : convention->argument_register_count + (uint64_t)(offset / word) + 1;
}

static uint64_t take_stack_slot(const struct xr_arg_scope *scope, struct xr_value_piece *piece, uint64_t bytes)
{
	struct xr_word *word = &piece->word;
	uint64_t number = 0;

	if (word->read_count) {
		number = slot_number(scope, word->reads[0].offset, scope->arch.abi->word_size);
		memmove(word->reads, word->reads + 1, --word->read_count * sizeof(*word->reads));
	} else if (piece->kind == XR_PIECE_MEMORY) {
		number = slot_number(scope, word->addend, bytes);
		piece->kind = XR_PIECE_VALUE;
		piece->bits = bytes * 8;
		word->addend = 0;
	}
	return number;
}

bool xr_number_argument(const struct xr_arg_scope *scope, struct xr_value_piece *piece, uint64_t bytes)
{
	const struct xr_place *place = scope->site->place;
	struct xr_word *word = &piece->word;
	uint64_t number = word->number == scope->arch.abi->stack_pointer
				  ? take_stack_slot(scope, piece, bytes)
				  : xr_argument_register_number(xr_convention_of(scope->site->object), word->number);
	/* A t: line does not count the private data that the stub takes first. */
	uint64_t hidden = place && place->kind == XR_EVENT_TRACEPOINT;

	word->base = XR_WORD_ARGUMENT;
	word->number = number - hidden;
	return number > hidden;
}

xr_location xr_location_by_number(struct xr_arg_scope *scope, xr_location location)
{
	const struct xr_place *place = scope->site->place;
	xr_location numbered = { 0 };

	if (!place || xr_event_rules_of(place->kind)->has_registers)
		return location;
	XR_EACH (original, &location) {
		XR_PUSH(scope->arena, &numbered, *original);
		struct xr_value_piece *piece = &numbered.items[numbered.count - 1];

		if (piece->word.base != XR_WORD_REGISTER ||
		    (piece->kind != XR_PIECE_VALUE && piece->kind != XR_PIECE_MEMORY))
			continue;
		if (piece->word.number == scope->arch.abi->stack_pointer) {
			piece->word.base = XR_WORD_TEXT;
			piece->word.text = "$stack";
		} else if (!xr_number_argument(scope, piece, 0)) {
			return xr_location_missing(scope->arena,
						   "is not where a parameter is passed, so only a kprobe can read it");
		}
	}
	return numbered;
}
