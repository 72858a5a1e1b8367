/*
 * Every convention gives parameters places of their own, in their order. A compiler that describes what a first
 * statement assigns, as in `a = b` or a swap, breaks that.
 */
#include "location/convention.h"
#include "location/frame.h"
#include "raw_dwarf/libdw_die.h"

/* A register or a part of the caller's stack. */
struct seat {
	bool is_on_stack;
	int64_t place; /* the register's DWARF number, or the offset in bytes */
	int bit;       /* in the register, rising in memory order */
	size_t rank;   /* of a register among the convention's, from 1; 0 if that is not known */
	size_t owner;  /* the parameter's position */
};

typedef XR_VEC(struct seat) seats;

static const struct xr_calling_convention *usual_convention(const struct xr_frame *frame)
{
	const struct xr_calling_convention *of_go = frame->object->arch.abi->go_calls;

	return of_go && xr_frame_is_by_go(frame) ? of_go : xr_convention_of(frame->object);
}

/* An attribute may choose the same registers in another order. */
static bool may_follow_another(const struct xr_frame *frame)
{
	return xr_convention_of(frame->object)->stack_only_variants ||
	       (xr_dw_has(&frame->function, DW_AT_calling_convention) && !xr_frame_is_marked_changed(frame)) ||
	       xr_frame_may_follow_rival(frame);
}

static void add_seats(const struct xr_frame *frame, const struct xr_calling_convention *convention,
		      const struct xr_variable *parameter, seats *out)
{
	const struct xr_arch arch = frame->object->arch;
	const xr_location location = xr_described_location(frame, parameter);

	XR_EACH (piece, &location) {
		const struct xr_word *word = &piece->word;
		int64_t offset;

		if (xr_find_stack_offset(arch.abi, piece, &offset))
			XR_PUSH(frame->arena, out, { true, offset, .owner = parameter->position });
		else if (xr_register_of_piece(piece) != UINT64_MAX)
			XR_PUSH(frame->arena, out,
				{ false, (int64_t)word->number, arch.big_endian ? -word->shift : word->shift,
				  xr_argument_register_number(convention, word->number), parameter->position });
	}
}

static bool are_in_order(const struct xr_frame *frame, const struct seat *earlier, const struct seat *later)
{
	if (earlier->is_on_stack != later->is_on_stack)
		return true;
	if (earlier->is_on_stack)
		return earlier->place < later->place;
	if (earlier->place == later->place)
		return earlier->owner == later->owner && earlier->bit < later->bit;
	return !earlier->rank || !later->rank || earlier->rank < later->rank || may_follow_another(frame);
}

bool xr_is_out_of_order(const struct xr_frame *frame, const struct xr_variable *parameter)
{
	const struct xr_calling_convention *convention = usual_convention(frame);
	const xr_variables variables = xr_frame_variables(frame);
	seats all = { 0 };

	XR_EACH (variable, &variables)
		if (variable->is_parameter)
			add_seats(frame, convention, variable, &all);
	XR_EACH (own, &all)
		for (size_t i = 0; own->owner == parameter->position && i < all.count; i++) {
			const struct seat *other = &all.items[i];

			if (other != own && !are_in_order(frame, XR_MIN(own, other), XR_MAX(own, other)))
				return true;
		}
	return false;
}
