#include "flow/far_calls.h"

enum {
	FURTHEST_LOAD = 16 /* instructions ahead of the call */
};

void xr_resolve_far_calls(struct xr_arena *arena, struct xr_object *object, struct xr_flow *flow)
{
	struct xr_values values = xr_new_values(arena, object, flow);

	if (object->kind != XR_OBJECT_USER)
		return;
	values.is_hasty = true;
	XR_EACH (step, &flow->steps) {
		const bool jumps = step->instruction.transfer == XR_JUMPS_INDIRECTLY;

		if ((!jumps && step->instruction.transfer != XR_CALLS_INDIRECTLY) || xr_values_are_exhausted(&values))
			continue;
		const struct xr_held callee = xr_value_after(&values, step, XR_JUMP_TARGET);

		if (callee.unknown.source || !callee.constant || values.has_guessed ||
		    xr_ranges_hold(&flow->parts, callee.constant) || !xr_object_bytes(object, callee.constant).size)
			continue;
		step->instruction.transfer = jumps ? XR_JUMPS : XR_CALLS;
		step->target = callee.constant;
		step->leaves = jumps;
	}
}

struct xr_flow xr_flow_with_callees(struct xr_arena *arena, struct xr_object *object, const struct xr_symbol *function)
{
	struct xr_flow flow = xr_flow_of(arena, object, function);

	xr_resolve_far_calls(arena, object, &flow);
	return flow;
}

static bool lies_in_offset_table(const struct xr_object *object, struct xr_held address)
{
	const struct xr_section *section =
		object->elf && !address.unknown.source ? xr_elf_section_at(object->elf, address.constant) : NULL;

	return section && xr_starts_with(section->name, ".got");
}

bool xr_calls_through_offset_table(struct xr_values *values, const struct xr_step *call)
{
	unsigned reg = XR_JUMP_TARGET;
	const struct xr_step *step = call;

	for (size_t i = 0; i < FURTHEST_LOAD && step; i++) {
		const struct xr_operations *all = xr_operations_of(values, step);

		for (const struct xr_operation *operation = all->items + all->count; operation-- > all->items;) {
			if (operation->reg != reg || (operation->kind != XR_LOADS && operation->kind != XR_ASSIGNS))
				continue;
			if (operation->kind == XR_LOADS)
				return lies_in_offset_table(values->object, xr_value_of_sum(values, step, operation));
			reg = operation->sum.base;
		}
		step = step->previous.count == 1 ? *step->previous.items : NULL;
	}
	return false;
}
