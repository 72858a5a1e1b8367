#include "calls/stand_ins.h"

#include "dwarf/calls.h"
#include "dwarf/search.h"
#include "dwarf/twins.h"
#include "flow/values.h"
#include "object/demangle.h"

enum {
	LONGEST_THUNK = 64, /* bytes, with room for ftrace and a landing pad */
	LOWEST_ADDRESS = 4096,
};

static bool calls(const struct xr_flow *flow, const struct xr_symbol *callee)
{
	XR_EACH (step, &flow->steps)
		if (step->target && xr_step_calls(step) && step->target - callee->address <= callee->local_entry)
			return true;
	return false;
}

static bool passes_calls_on(struct xr_object *object, const struct xr_symbol *stand_in, const struct xr_symbol *kept)
{
	if (!stand_in->size || stand_in->size > LONGEST_THUNK)
		return false;
	XR_SCRATCH(scratch);
	struct xr_flow flow = xr_flow_of(scratch, object, stand_in);

	return calls(&flow, kept);
}

/* Its bytes may then depend on where it lies. */
static bool spells_address(struct xr_values *values, const struct xr_step *step)
{
	XR_EACH (operation, xr_operations_of(values, step)) {
		struct xr_held value = xr_value_of_sum(values, step, operation);

		if (!value.unknown.source && value.constant + LOWEST_ADDRESS >= 2 * (uint64_t)LOWEST_ADDRESS)
			return true;
	}
	return false;
}

/* The same bytes, but for an operand that is relative to the instruction, as x86 has them. */
static bool spell_alike(struct xr_object *object, const struct xr_step *a, const struct xr_step *b)
{
	const uint8_t *first = xr_object_bytes(object, a->address).data, *second = xr_object_bytes(object, b->address).data;

	for (size_t i = 0; i + 4 <= a->instruction.length; i++)
		if ((uint32_t)(xr_load_uint(first + i, 4, false) + a->address) == (uint32_t)(xr_load_uint(second + i, 4, false) + b->address))
			return true;
	return memcmp(first, second, a->instruction.length) == 0;
}

static bool is_copy(struct xr_object *object, const struct xr_symbol *stand_in, const struct xr_symbol *kept)
{
	if (stand_in->size != kept->size)
		return false;
	XR_SCRATCH(scratch);
	struct xr_flow copy = xr_flow_of(scratch, object, stand_in), original = xr_flow_of(scratch, object, kept);
	struct xr_values values = xr_new_values(scratch, object, &copy);

	if (!copy.entry || copy.steps.count != original.steps.count)
		return false;
	for (size_t i = 0; i < copy.steps.count; i++) {
		const struct xr_step *a = &copy.steps.items[i], *b = &original.steps.items[i];

		if (a->instruction.length != b->instruction.length || a->instruction.transfer != b->instruction.transfer ||
		    (xr_step_calls(a) && a->target != b->target))
			return false;
		if (!a->instruction.transfer && a->address - stand_in->address >= stand_in->local_entry &&
		    !spell_alike(object, a, b) && !spells_address(&values, a))
			return false;
	}
	return true;
}

/* The functions of one unit. */
struct neighbours {
	struct xr_object *object;
	xr_stand_ins stand_ins;
	xr_twins twins;
};

static enum xr_code find_neighbours(struct xr_object *object, uint64_t address, struct neighbours *out,
				    struct xr_error *err)
{
	const struct xr_unit *unit;

	*out = (struct neighbours){ .object = object };
	XR_TRY(xr_dwarf_stand_ins_near(object, address, &unit, &out->stand_ins, err));
	return out->stand_ins.count ? xr_dwarf_twins_in(object->dwarf, unit, &out->twins, err) : XR_OK;
}

/* gcc sends no call to a function that the linker may replace. */
static const struct xr_symbol *candidate(const struct neighbours *near, const struct xr_twin *twin)
{
	const struct xr_symbol *symbol = twin->entry ? xr_object_symbol_at(near->object, twin->entry) : NULL;

	return symbol && (!symbol->weak || xr_is_mangled(symbol->name)) ? symbol : NULL;
}

/* A copy of a short function may look like a jump to what that calls. */
static bool is_jump(const struct neighbours *near, const struct xr_symbol *stand_in)
{
	XR_EACH (twin, &near->twins)
		if (candidate(near, twin) && is_copy(near->object, stand_in, candidate(near, twin)))
			return false;
	return true;
}

/* Whether one of them calls `kept`, or holds a copy of it. If none does, no call was sent there. */
static enum xr_code is_called(const struct neighbours *near, const struct xr_symbol *kept, bool *out,
			      struct xr_error *err)
{
	struct xr_dwarf *dwarf = near->object->dwarf;
	const struct xr_scope *function, *caller;

	*out = false;
	XR_TRY(xr_dwarf_scope_at(dwarf, kept->address, &function, err));
	for (size_t i = 0; function && i < near->twins.count && !*out; i++) {
		XR_SCRATCH(scratch);

		XR_TRY(xr_dwarf_scope_at(dwarf, near->twins.items[i].entry, &caller, err));
		if (!caller)
			continue;
		function = xr_scope_outermost(function);
		caller = xr_scope_outermost(caller);
		const struct xr_symbol *symbol = xr_scope_symbol(near->object, caller);
		struct xr_flow flow = symbol ? xr_flow_of(scratch, near->object, symbol) : (struct xr_flow){ 0 };
		xr_scopes members = xr_dwarf_scopes_within(dwarf, caller);

		*out = calls(&flow, kept);
		XR_EACH (member, &members)
			*out |= (*member)->kind == XR_SCOPE_INLINED && caller->entry != function->entry &&
				xr_same_die((*member)->definition, function->definition);
	}
	return XR_OK;
}

enum xr_code xr_name_stand_ins(struct xr_arena *arena, struct xr_object *object, const struct xr_scope *function,
			       xr_strings *names, struct xr_error *err)
{
	const struct xr_symbol *kept = xr_scope_symbol(object, function);
	struct neighbours near = { 0 };

	if (kept)
		XR_TRY(find_neighbours(object, function->entry, &near, err));
	XR_EACH (stand_in, &near.stand_ins) {
		bool is_shared;

		if (is_copy(object, *stand_in, kept))
			XR_TRY(is_called(&near, kept, &is_shared, err));
		else
			is_shared = passes_calls_on(object, *stand_in, kept) && is_jump(&near, *stand_in);
		if (is_shared)
			XR_PUSH(arena, names, (*stand_in)->name);
	}
	return XR_OK;
}

enum xr_code xr_is_bypassed_stand_in(struct xr_object *object, const struct xr_symbol *symbol, bool *out,
				     const struct xr_symbol **kept, struct xr_error *err)
{
	struct neighbours near;

	*out = false;
	*kept = NULL;
	XR_TRY(find_neighbours(object, symbol->address, &near, err));
	XR_EACH (stand_in, &near.stand_ins)
		*out |= (*stand_in)->address == symbol->address;
	if (!*out)
		return XR_OK;
	bool jumps = is_jump(&near, symbol);

	XR_EACH (twin, &near.twins) {
		const struct xr_symbol *other = candidate(&near, twin);

		if (!other || !(jumps ? passes_calls_on(object, symbol, other) : is_copy(object, symbol, other)))
			continue;
		*kept = other;
		XR_TRY(is_called(&near, other, out, err));
		if (*out)
			break;
	}
	return XR_OK;
}
