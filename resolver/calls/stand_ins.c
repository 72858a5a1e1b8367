#include "calls/stand_ins.h"

#include "dwarf/calls.h"
#include "dwarf/folding/twins.h"
#include "dwarf/search.h"
#include "flow/far_calls.h"
#include "flow/values.h"
#include "location/frame.h"
#include "object/demangle.h"
#include "object/symbol_name.h"

enum {
	LONGEST_THUNK = 64, /* bytes, with room for ftrace and a landing pad */
	LOWEST_ADDRESS = 4096,
	MOST_COMPARED = 32,	  /* stand-ins that look like a function; the next is taken for its copy */
	LONGEST_EARLY_INLINE = 3, /* instructions, and so no more than a call of it takes */
};

/* What a stand-in's code is to a function's. */
enum likeness {
	UNLIKE,
	AKIN, /* gcc compiles a copy anew: it is of about that size and has its calls, or calls its part */
	JUMPS_TO,
	COPIES,
};

static bool only_passes_on(const struct xr_flow *flow, const struct xr_symbol *kept)
{
	XR_EACH (step, &flow->steps)
		if (xr_step_branches(step))
			return false;
	return xr_flow_count_calls(flow, kept) == 1;
}

/* What is asked of a function for each of many others. */
struct outline {
	uint64_t callees; /* a hash of the set of them */
	bool is_compared, copies_any;
};

static struct outline *outline_of(struct xr_object *object, const struct xr_symbol *function)
{
	void **slot = xr_map_slot(object->arena, &object->call_outlines, &function->address, sizeof(function->address));

	if (*slot)
		return *slot;
	XR_SCRATCH(scratch);
	const struct xr_flow flow = xr_flow_with_callees(scratch, object, function);
	struct outline outline = { 0 };
	struct xr_map seen = { 0 };

	XR_EACH (step, &flow.steps) {
		if (!xr_step_calls(step))
			continue;
		void **callee = xr_map_slot(scratch, &seen, &step->target, sizeof(step->target));

		outline.callees += *callee ? 0 : xr_hash(&step->target, sizeof(step->target));
		*callee = step;
	}
	return *slot = xr_memdup(object->arena, &outline, sizeof(outline));
}

static bool are_near(struct xr_object *object, const struct xr_symbol *a, const struct xr_symbol *b)
{
	return 3 * XR_MAX(a->size, b->size) <= 4 * XR_MIN(a->size, b->size) &&
	       outline_of(object, a)->callees == outline_of(object, b)->callees;
}

/* One that makes its bytes depend on where it lies; or 0. */
static uint64_t address_in(struct xr_values *values, const struct xr_step *step)
{
	XR_EACH (operation, xr_operations_of(values, step)) {
		struct xr_held value = xr_value_of_sum(values, step, operation);

		if (!value.unknown.source && value.constant + LOWEST_ADDRESS >= 2 * (uint64_t)LOWEST_ADDRESS)
			return value.constant;
	}
	return 0;
}

/* The same bytes, but for an operand that is relative to the instruction. */
static bool spell_alike(struct xr_values *copy, const struct xr_step *a, struct xr_values *original,
			const struct xr_step *b)
{
	const uint8_t *first = xr_object_bytes(copy->object, a->address).data,
		      *second = xr_object_bytes(copy->object, b->address).data;
	const size_t length = a->instruction.length;

	if (memcmp(first, second, length) == 0)
		return true;
	/* As x86 has them. */
	for (size_t i = 0; i + 4 <= length; i++)
		if ((uint32_t)(xr_load_uint(first + i, 4, false) + a->address) ==
		    (uint32_t)(xr_load_uint(second + i, 4, false) + b->address))
			return memcmp(first, second, i) == 0 &&
			       memcmp(first + i + 4, second + i + 4, length - i - 4) == 0;
	const uint64_t address = a->instruction.transfer ? 0 : address_in(copy, a);

	return address && address == address_in(original, b);
}

static bool is_copy(struct xr_values *copy, struct xr_values *original, unsigned local_entry)
{
	if (copy->flow->steps.count != original->flow->steps.count)
		return false;
	for (size_t i = 0; i < original->flow->steps.count; i++) {
		const struct xr_step *a = &copy->flow->steps.items[i], *b = &original->flow->steps.items[i];
		/* A branch has its condition in its bytes, but one to a cold part or a thunk another distance too. */
		bool goes_far = a->target && a->target - a->address != b->target - b->address;

		if (a->instruction.length != b->instruction.length ||
		    a->instruction.transfer != b->instruction.transfer || (xr_step_calls(a) && a->target != b->target))
			return false;
		if (!goes_far && a->address - copy->flow->entry->address >= local_entry &&
		    !spell_alike(copy, a, original, b))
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

static enum likeness compare(struct xr_object *object, const struct xr_symbol *stand_in, const struct xr_symbol *kept)
{
	XR_SCRATCH(scratch);
	bool is_near = are_near(object, stand_in, kept);

	if (!is_near && stand_in->size > LONGEST_THUNK && !is_split(scratch, object, kept))
		return UNLIKE;
	struct xr_flow copy = xr_flow_with_callees(scratch, object, stand_in);
	struct xr_flow original = is_near ? xr_flow_with_callees(scratch, object, kept) : (struct xr_flow){ 0 };
	struct xr_values values = xr_new_values(scratch, object, &copy),
			 kept_values = xr_new_values(scratch, object, &original);

	if (!copy.entry)
		return UNLIKE;
	if (stand_in->size == kept->size && is_copy(&values, &kept_values, stand_in->local_entry))
		return COPIES;
	if (stand_in->size <= LONGEST_THUNK && only_passes_on(&copy, kept))
		return JUMPS_TO;
	return is_near || calls_part_of(scratch, object, &copy, kept) ? AKIN : UNLIKE;
}

/* gcc moves no call to or from a function that the linker may replace. */
static bool is_final(const struct xr_symbol *function)
{
	return !function->weak || xr_is_mangled(function->name);
}

/* Then it only seems to jump to what that function calls, or to be akin to another. */
static bool copies_any(struct xr_object *object, const struct xr_compilation *compilation,
		       const struct xr_symbol *stand_in)
{
	struct outline *outline = outline_of(object, stand_in);

	for (size_t i = 0; i < compilation->entries.count && !outline->is_compared && !outline->copies_any; i++) {
		const struct xr_symbol *other = xr_object_symbol_at(object, compilation->entries.items[i]);

		outline->copies_any =
			other && other->size == stand_in->size && compare(object, stand_in, other) == COPIES;
	}
	outline->is_compared = true;
	return outline->copies_any;
}

static enum likeness likeness_in(struct xr_object *object, const struct xr_compilation *compilation,
				 const struct xr_symbol *stand_in, const struct xr_symbol *kept)
{
	enum likeness likeness = compare(object, stand_in, kept);

	return likeness == COPIES || (likeness && !copies_any(object, compilation, stand_in)) ? likeness : UNLIKE;
}

/* gcc inlines the calls of such a function before it folds any, and so under their true names. */
static bool is_inlined_early(struct xr_object *object, const struct xr_symbol *kept, const struct xr_scope *function)
{
	XR_SCRATCH(scratch);
	const struct xr_flow flow = xr_flow_with_callees(scratch, object, kept);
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

/* Whether an instruction does more than move a value, or the stack. */
static bool computes(const struct xr_abi *abi, const struct xr_operations *operations)
{
	if (operations->spoiled >> abi->stack_pointer & 1)
		return false;
	XR_EACH (operation, operations) {
		const struct xr_sum *sum = &operation->sum;

		if (operation->kind == XR_ASSIGNS && sum->base != abi->stack_pointer &&
		    (sum->index != XR_NO_REGISTER || (sum->base != XR_NO_REGISTER && sum->offset)))
			return true;
	}
	return operations->spoiled && !operations->count;
}

/* No constant argument makes one call of such a function cheaper to inline than another. */
static bool costs_every_call_alike(struct xr_object *object, const struct xr_symbol *function)
{
	XR_SCRATCH(scratch);
	struct xr_flow flow = xr_flow_with_callees(scratch, object, function);
	struct xr_values values = xr_new_values(scratch, object, &flow);

	XR_EACH (step, &flow.steps)
		if (xr_step_branches(step) || (!step->instruction.transfer && !step->instruction.inert &&
					       computes(object->arch.abi, xr_operations_of(&values, step))))
			return false;
	return flow.entry != NULL;
}

/* What a compilation does with a function, besides holding its code. */
struct uses {
	bool is_called;
	bool is_inlined;	     /* perhaps after folding */
	struct xr_map inlined_names; /* of the inlined calls that do not wrap it, if every call of it costs alike */
};

static void add_inlined_calls(struct xr_arena *arena, struct uses *uses, const xr_scopes *members,
			      const struct xr_scope *function)
{
	const struct xr_scope *last_holder = NULL;

	/* Inner ones first. */
	for (size_t i = members->count; i-- > 0;) {
		const struct xr_scope *member = members->items[i];
		const char *name = member->linkage_name ? member->linkage_name : member->name;

		if (member->kind != XR_SCOPE_INLINED)
			continue;
		if (xr_same_die(member->definition, function->definition))
			last_holder = xr_scope_function(member->parent);
		else if (name && member != last_holder)
			xr_set_add(arena, &uses->inlined_names, name);
	}
}

static enum xr_code find_uses(struct xr_arena *arena, struct xr_object *object,
			      const struct xr_compilation *compilation, const struct xr_symbol *kept, struct uses *out,
			      struct xr_error *err)
{
	const struct xr_scope *function, *caller;

	/* A program that needs partitions is too large to search. */
	*out = (struct uses){ .is_called = compilation->is_partitioned };
	XR_TRY(xr_function_starting_at(object, kept->address, &function, err));
	if (!function)
		return XR_OK;
	const bool counts_inlined = !is_inlined_early(object, kept, function),
		   costs_alike = costs_every_call_alike(object, kept);

	for (size_t i = 0; i < compilation->entries.count && !out->is_called; i++) {
		XR_SCRATCH(scratch);

		XR_TRY(xr_dwarf_scope_at(object->dwarf, compilation->entries.items[i], &caller, err));
		if (!caller)
			continue;
		caller = xr_scope_outermost(caller);
		const struct xr_symbol *symbol = xr_scope_symbol(object, caller);
		struct xr_flow flow = symbol ? xr_flow_with_callees(scratch, object, symbol) : (struct xr_flow){ 0 };
		xr_scopes members = xr_dwarf_scopes_within(object->dwarf, caller);

		out->is_called = xr_flow_count_calls(&flow, kept) > 0;
		XR_EACH (member, &members) {
			const bool is_copy = (*member)->kind != XR_SCOPE_BLOCK && caller->entry != function->entry &&
					     xr_same_die((*member)->definition, function->definition);

			out->is_called |= is_copy && !(*member)->parent;
			out->is_inlined |= is_copy && counts_inlined;
		}
		if (costs_alike)
			add_inlined_calls(arena, out, &members, function);
	}
	return XR_OK;
}

/* A copy that is inlined under its own name shows that gcc inlined such calls before it folded any. */
static enum xr_code may_take_calls(struct xr_object *object, const struct xr_compilation *compilation,
				   const struct xr_symbol *kept, bool *out, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct uses uses;

	XR_TRY(find_uses(scratch, object, compilation, kept, &uses, err));
	XR_EACH (stand_in, &compilation->stand_ins)
		if (uses.is_inlined && xr_map_get(&uses.inlined_names, (*stand_in)->name) &&
		    likeness_in(object, compilation, *stand_in, kept) != UNLIKE)
			uses.is_inlined = false;
	*out = uses.is_called || uses.is_inlined;
	return XR_OK;
}

enum xr_code xr_name_stand_ins(struct xr_arena *arena, struct xr_object *object, const struct xr_scope *function,
			       xr_strings *names, struct xr_error *err)
{
	const struct xr_symbol *kept = xr_scope_symbol(object, function);
	struct xr_compilation compilation = { 0 };
	xr_strings copies = { 0 };
	bool has_callers = false;

	if (kept && is_final(kept))
		XR_TRY(xr_dwarf_compilation_at(object, function->entry, &compilation, err));
	XR_EACH (stand_in, &compilation.stand_ins) {
		enum likeness likeness = likeness_in(object, &compilation, *stand_in, kept);

		if (likeness)
			XR_PUSH(arena, likeness == JUMPS_TO ? names : &copies, (*stand_in)->name);
	}
	if (copies.count)
		XR_TRY(may_take_calls(object, &compilation, kept, &has_callers, err));
	for (size_t i = 0; has_callers && i < copies.count; i++)
		XR_PUSH(arena, names, copies.items[i]);
	return XR_OK;
}

static bool is_named(const struct xr_symbol *function, const char *name)
{
	return xr_starts_with(name, "sys_") ? xr_ends_with(function->name, name) : xr_equal(function->name, name);
}

enum xr_code xr_find_copy_of(struct xr_object *object, const struct xr_scope *function, const char *except,
			     const struct xr_symbol **out, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const struct xr_symbol *kept = xr_scope_symbol(object, function);
	struct xr_compilation compilation = { 0 };

	*out = NULL;
	if (kept)
		XR_TRY(xr_dwarf_compilation_at(object, function->entry, &compilation, err));
	bool has_part = compilation.stand_ins.count && is_split(scratch, object, kept);

	for (size_t i = 0, compared = 0; i < compilation.stand_ins.count && !*out; i++) {
		const struct xr_symbol *stand_in = compilation.stand_ins.items[i];
		bool is_near = are_near(object, stand_in, kept);

		if ((!is_near && !has_part) || (except && is_named(stand_in, except)))
			continue;
		compared += is_near;
		enum likeness likeness =
			compared > MOST_COMPARED ? AKIN : likeness_in(object, &compilation, stand_in, kept);

		*out = likeness == COPIES || likeness == AKIN ? stand_in : NULL;
	}
	return XR_OK;
}

enum xr_code xr_is_bypassed_stand_in(struct xr_object *object, const struct xr_symbol *symbol, bool *out,
				     const struct xr_symbol **kept, struct xr_error *err)
{
	struct xr_compilation compilation;

	*out = false;
	*kept = NULL;
	if (!is_final(symbol))
		return XR_OK;
	XR_TRY(xr_dwarf_compilation_at(object, symbol->address, &compilation, err));
	XR_EACH (stand_in, &compilation.stand_ins)
		*out |= (*stand_in)->address == symbol->address;
	if (!*out)
		return XR_OK;
	enum likeness least = copies_any(object, &compilation, symbol) ? COPIES : AKIN;

	XR_EACH (entry, &compilation.entries) {
		const struct xr_symbol *other = xr_object_symbol_at(object, *entry);

		if (!other || !is_final(other) || compare(object, symbol, other) < least)
			continue;
		*kept = other;
		XR_TRY(may_take_calls(object, &compilation, other, out, err));
		if (*out)
			break;
	}
	return XR_OK;
}
