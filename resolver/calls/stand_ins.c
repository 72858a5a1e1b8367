#include "calls/stand_ins.h"

#include "dwarf/calls.h"
#include "dwarf/search.h"
#include "dwarf/twins.h"
#include "flow/values.h"
#include "location/frame.h"
#include "object/demangle.h"
#include "object/symbol_name.h"

enum {
	LONGEST_THUNK = 64, /* bytes, with room for ftrace and a landing pad */
	LOWEST_ADDRESS = 4096,
	LONGEST_EARLY_INLINE = 3, /* instructions, and so no more than a call of it takes */
};

static size_t count_calls(const struct xr_flow *flow, const struct xr_symbol *callee)
{
	size_t count = 0;

	XR_EACH (step, &flow->steps)
		count += step->target && xr_step_calls(step) && step->target - callee->address <= callee->local_entry;
	return count;
}

static bool only_passes_on(const struct xr_flow *flow, const struct xr_symbol *kept)
{
	XR_EACH (step, &flow->steps)
		if (xr_step_branches(step))
			return false;
	return count_calls(flow, kept) == 1;
}

static bool has_calls_of(const struct xr_flow *flow, const struct xr_flow *other)
{
	XR_SCRATCH(scratch);
	struct xr_map targets = { 0 };

	XR_EACH (step, &flow->steps)
		if (xr_step_calls(step))
			*xr_map_slot(scratch, &targets, &step->target, sizeof(step->target)) = step;
	XR_EACH (step, &other->steps)
		if (xr_step_calls(step) && !xr_map_find(&targets, &step->target, sizeof(step->target)))
			return false;
	return true;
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
	const uint8_t *first = xr_object_bytes(object, a->address).data,
		      *second = xr_object_bytes(object, b->address).data;

	for (size_t i = 0; i + 4 <= a->instruction.length; i++)
		if ((uint32_t)(xr_load_uint(first + i, 4, false) + a->address) ==
		    (uint32_t)(xr_load_uint(second + i, 4, false) + b->address))
			return true;
	return memcmp(first, second, a->instruction.length) == 0;
}

static bool is_copy(struct xr_values *copy, const struct xr_flow *original, unsigned local_entry)
{
	if (copy->flow->steps.count != original->steps.count)
		return false;
	for (size_t i = 0; i < original->steps.count; i++) {
		const struct xr_step *a = &copy->flow->steps.items[i], *b = &original->steps.items[i];

		if (a->instruction.length != b->instruction.length ||
		    a->instruction.transfer != b->instruction.transfer || (xr_step_calls(a) && a->target != b->target))
			return false;
		if (!a->instruction.transfer && a->address - copy->flow->entry->address >= local_entry &&
		    !spell_alike(copy->object, a, b) && !spells_address(copy, a))
			return false;
	}
	return true;
}

/* Only a copy of the function's beginning does that. */
static bool calls_part_of(struct xr_arena *arena, const struct xr_object *object, const struct xr_flow *flow,
			  const struct xr_symbol *kept)
{
	XR_EACH (step, &flow->steps) {
		const struct xr_symbol *callee =
			step->target && xr_step_calls(step) ? xr_object_symbol_at(object, step->target) : NULL;

		if (callee && xr_symbol_role(callee->name) == XR_ROLE_PART &&
		    xr_equal(xr_source_name(arena, callee->name), kept->name))
			return true;
	}
	return false;
}

static bool is_split(struct xr_arena *arena, const struct xr_object *object, const struct xr_symbol *function)
{
	return xr_symtab_find(object->symtab, xr_format(arena, "%s.part.0", function->name)) != NULL;
}

static enum xr_likeness compare(struct xr_object *object, const struct xr_symbol *stand_in,
				const struct xr_symbol *kept)
{
	XR_SCRATCH(scratch);
	bool is_near = 3 * XR_MAX(stand_in->size, kept->size) <= 4 * XR_MIN(stand_in->size, kept->size);

	/* gcc sends no call to a function that the linker may replace. */
	if ((kept->weak && !xr_is_mangled(kept->name)) ||
	    (!is_near && stand_in->size > LONGEST_THUNK && !is_split(scratch, object, kept)))
		return XR_UNLIKE;
	struct xr_flow copy = xr_flow_of(scratch, object, stand_in);
	struct xr_flow original = is_near ? xr_flow_of(scratch, object, kept) : (struct xr_flow){ 0 };
	struct xr_values values = xr_new_values(scratch, object, &copy);

	if (!copy.entry)
		return XR_UNLIKE;
	if (stand_in->size == kept->size && is_copy(&values, &original, stand_in->local_entry))
		return XR_COPIES;
	if (stand_in->size <= LONGEST_THUNK && only_passes_on(&copy, kept))
		return XR_JUMPS_TO;
	if (calls_part_of(scratch, object, &copy, kept))
		return XR_AKIN;
	return is_near && has_calls_of(&copy, &original) && has_calls_of(&original, &copy) ? XR_AKIN : XR_UNLIKE;
}

/* Then it only seems to jump to what that function calls, or to be akin to another. */
static bool copies_any(struct xr_object *object, const struct xr_compilation *compilation,
		       const struct xr_symbol *stand_in)
{
	XR_EACH (entry, &compilation->entries) {
		const struct xr_symbol *other = xr_object_symbol_at(object, *entry);

		if (other && other->size == stand_in->size && compare(object, stand_in, other) == XR_COPIES)
			return true;
	}
	return false;
}

/* gcc inlines the calls of such a function before it folds any, and so under their true names. */
static bool is_inlined_early(struct xr_object *object, const struct xr_symbol *kept, const struct xr_scope *function)
{
	XR_SCRATCH(scratch);
	const struct xr_flow flow = xr_flow_of(scratch, object, kept);
	struct xr_frame frame = { scratch, object, object->dwarf, .address = function->entry };
	size_t length = 0;

	XR_EACH (step, &flow.steps)
		length += !step->instruction.inert && step->instruction.transfer != XR_TRAPS;
	if (length > LONGEST_EARLY_INLINE || !flow.entry)
		return false;
	xr_frame_enter(&frame, function->die, XR_FRAME_OUTERMOST);
	const char *producer = xr_frame_producer(&frame);

	/* Link-time optimisation has another name. */
	return xr_starts_with(producer, "GNU C") && strstr(producer, " -O") && !strstr(producer, "early-inlining");
}

/* Whether a function calls `kept`, or is or holds another copy of it. If none does, no call was sent there. */
static enum xr_code is_called(struct xr_object *object, const struct xr_compilation *compilation,
			      const struct xr_symbol *kept, bool *out, struct xr_error *err)
{
	const struct xr_scope *function, *caller;

	/* A program that needs partitions is too large to search. */
	*out = compilation->is_partitioned;
	XR_TRY(xr_dwarf_scope_at(object->dwarf, kept->address, &function, err));
	if (!function)
		return XR_OK;
	function = xr_scope_outermost(function);
	bool counts_inlined = !is_inlined_early(object, kept, function);

	for (size_t i = 0; i < compilation->entries.count && !*out; i++) {
		XR_SCRATCH(scratch);

		XR_TRY(xr_dwarf_scope_at(object->dwarf, compilation->entries.items[i], &caller, err));
		if (!caller)
			continue;
		caller = xr_scope_outermost(caller);
		const struct xr_symbol *symbol = xr_scope_symbol(object, caller);
		struct xr_flow flow = symbol ? xr_flow_of(scratch, object, symbol) : (struct xr_flow){ 0 };
		xr_scopes members = xr_dwarf_scopes_within(object->dwarf, caller);

		*out = count_calls(&flow, kept) > 0;
		XR_EACH (member, &members)
			*out |= (*member)->kind != XR_SCOPE_BLOCK && (counts_inlined || !(*member)->parent) &&
				caller->entry != function->entry &&
				xr_same_die((*member)->definition, function->definition);
	}
	return XR_OK;
}

enum xr_code xr_find_stand_ins(struct xr_arena *arena, struct xr_object *object, const struct xr_scope *function,
			       xr_stand_ins *out, struct xr_error *err)
{
	const struct xr_symbol *kept = xr_scope_symbol(object, function);
	struct xr_compilation compilation = { 0 };

	*out = (xr_stand_ins){ 0 };
	if (kept)
		XR_TRY(xr_dwarf_compilation_at(object, function->entry, &compilation, err));
	XR_EACH (stand_in, &compilation.stand_ins) {
		enum xr_likeness likeness = compare(object, *stand_in, kept);

		if (likeness == XR_COPIES || (likeness && !copies_any(object, &compilation, *stand_in)))
			XR_PUSH(arena, out, (struct xr_stand_in){ *stand_in, likeness });
	}
	return XR_OK;
}

enum xr_code xr_name_stand_ins(struct xr_arena *arena, struct xr_object *object, const struct xr_scope *function,
			       xr_strings *names, struct xr_error *err)
{
	struct xr_compilation compilation;
	xr_stand_ins stand_ins;
	xr_strings copies = { 0 };
	bool has_callers = false;

	XR_TRY(xr_find_stand_ins(arena, object, function, &stand_ins, err));
	XR_EACH (stand_in, &stand_ins)
		XR_PUSH(arena, stand_in->likeness == XR_JUMPS_TO ? names : &copies, stand_in->symbol->name);
	if (!copies.count)
		return XR_OK;
	XR_TRY(xr_dwarf_compilation_at(object, function->entry, &compilation, err));
	XR_TRY(is_called(object, &compilation, xr_scope_symbol(object, function), &has_callers, err));
	for (size_t i = 0; has_callers && i < copies.count; i++)
		XR_PUSH(arena, names, copies.items[i]);
	return XR_OK;
}

enum xr_code xr_is_bypassed_stand_in(struct xr_object *object, const struct xr_symbol *symbol, bool *out,
				     const struct xr_symbol **kept, struct xr_error *err)
{
	struct xr_compilation compilation;

	*out = false;
	*kept = NULL;
	XR_TRY(xr_dwarf_compilation_at(object, symbol->address, &compilation, err));
	XR_EACH (stand_in, &compilation.stand_ins)
		*out |= (*stand_in)->address == symbol->address;
	if (!*out)
		return XR_OK;
	enum xr_likeness least = copies_any(object, &compilation, symbol) ? XR_COPIES : XR_AKIN;

	XR_EACH (entry, &compilation.entries) {
		const struct xr_symbol *other = xr_object_symbol_at(object, *entry);

		if (!other || compare(object, symbol, other) < least)
			continue;
		*kept = other;
		XR_TRY(is_called(object, &compilation, other, out, err));
		if (*out)
			break;
	}
	return XR_OK;
}
