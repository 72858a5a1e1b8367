#include "flow/flow.h"

#include "base/search.h"
#include "flow/targets.h"
#include "object/embedded_data.h"
#include "object/symbol_name.h"

enum {
	MAX_PARTS = 4096,   /* clang can give each block a section */
	BYTES_PER_STEP = 3, /* few functions have shorter instructions on average */
	MOST_RESERVED = 1 << 16,
};

static struct xr_range extent_of(const struct xr_object *object, const struct xr_symbol *symbol)
{
	return (struct xr_range){ symbol->address, symbol->size ? symbol->address + symbol->size
								: xr_object_symbol_end(object, symbol) };
}

static void decode_part(struct xr_arena *arena, struct xr_object *object, struct xr_range part, bool thumb,
			struct xr_flow *flow)
{
	const struct xr_abi *abi = object->arch.abi;
	struct xr_function_code code = {
		.bytes = xr_slice_head(xr_object_bytes(object, part.start), part.end - part.start),
		.address = part.start,
		.big_endian = object->arch.big_endian,
		.thumb = thumb,
		.user = object->kind == XR_OBJECT_USER,
		.elf_flags = object->elf ? object->elf->flags : 0,
	};
	unsigned predicated = 0;

	if (code.bytes.size && !flow->steps.count)
		XR_RESERVE(arena, &flow->steps, XR_MIN(code.bytes.size / BYTES_PER_STEP + 2, (size_t)MOST_RESERVED));
	for (size_t offset = 0; offset < code.bytes.size;) {
		bool is_data = abi->find_data && xr_is_embedded_data(object, part.start, part.start + offset);
		struct xr_step step = { .address = part.start + offset, .instruction = abi->decode(&code, offset) };

		if (is_data || !step.instruction.length) {
			flow->has_undecoded |= !is_data && code.bytes.data[offset]; /* zeros are padding */
			offset += abi->instruction_align;
			continue;
		}
		step.instruction.is_conditional |= predicated && step.instruction.transfer;
		step.instruction.is_predicated |= predicated != 0;
		predicated = predicated ? predicated - 1 : step.instruction.predicates;
		if (step.instruction.transfer)
			xr_find_target(object, part, &step);
		step.finds_itself =
			step.instruction.transfer == XR_CALLS && step.target < part.end &&
			step.target == step.address + (step.instruction.length << step.instruction.has_delay_slot);
		XR_PUSH(arena, &flow->steps, step);
		offset += step.instruction.length;
	}
}

static void add_cold_part(struct xr_arena *arena, const struct xr_object *object, const struct xr_symbol *symbol,
			  xr_ranges *parts)
{
	/* gcc may leave one empty, at the address of the next function. */
	if (symbol && xr_symbol_role(symbol->name) == XR_ROLE_COLD &&
	    (symbol->size || xr_object_symbol_at(object, symbol->address) == symbol) && parts->count < MAX_PARTS &&
	    !xr_ranges_hold(parts, symbol->address))
		XR_PUSH(arena, parts, extent_of(object, symbol));
}

static int compare_steps(const void *left, const void *right)
{
	const struct xr_step *a = left, *b = right;

	return XR_ORDER(a->address, b->address);
}

static bool is_in_order(const struct xr_flow *flow)
{
	for (size_t i = 1; i < flow->parts.count; i++)
		if (flow->parts.items[i].start < flow->parts.items[i - 1].end)
			return false;
	return true;
}

struct xr_step *xr_flow_step_at(const struct xr_flow *flow, uint64_t address)
{
	size_t index = XR_LOWER_BOUND(&flow->steps, address, address);

	return index < flow->steps.count && flow->steps.items[index].address == address ? &flow->steps.items[index]
											: NULL;
}

static struct xr_step *following(const struct xr_flow *flow, struct xr_step *step)
{
	bool is_last = step == &flow->steps.items[flow->steps.count - 1];

	if (is_last || step[1].address != step->address + step->instruction.length)
		return NULL;
	/* A linker may drop the jump from one part to the next. A part that ends with a call does not go on. */
	if (step->instruction.inert || (step->instruction.transfer && !step->instruction.is_conditional))
		XR_EACH (part, &flow->parts)
			if (part->start == step[1].address)
				return NULL;
	return step + 1;
}

static void join(struct xr_arena *arena, struct xr_step *from, struct xr_step *to)
{
	if (!from || !to)
		return;
	XR_EACH (known, &from->next)
		if (*known == to)
			return;
	XR_PUSH(arena, &from->next, to);
	XR_PUSH(arena, &to->previous, from);
}

static bool may_go_on(const struct xr_instruction *instruction, bool is_user)
{
	switch (instruction->transfer) {
	case XR_JUMPS:
	case XR_JUMPS_INDIRECTLY:
	case XR_RETURNS:
		return instruction->is_conditional;
	case XR_TRAPS:
		return instruction->is_conditional || !is_user;
	default:
		return true;
	}
}

/* Nearly all have one edge in, and at most two out. Those with more find room of their own. */
static void make_room_for_edges(struct xr_arena *arena, struct xr_flow *flow)
{
	struct xr_step **room = XR_NEW(arena, struct xr_step *, 3 * flow->steps.count);

	XR_EACH (step, &flow->steps) {
		step->previous.items = room;
		step->previous.capacity = 1;
		step->next.items = room + 1;
		step->next.capacity = 2;
		room += 3;
	}
}

static void add_edges(struct xr_arena *arena, struct xr_flow *flow, bool is_user)
{
	const struct xr_step *slot = NULL;

	make_room_for_edges(arena, flow);
	XR_EACH (step, &flow->steps) {
		const struct xr_instruction *instruction = &step->instruction;
		struct xr_step *last = instruction->has_delay_slot ? following(flow, step) : step;

		/* A slot goes on by itself only for a jump that lands on it: see below. */
		if (step == slot || !last)
			continue;
		if (last != step) {
			join(arena, step, last);
			slot = last;
		}
		if (may_go_on(instruction, is_user))
			join(arena, instruction->annuls_delay_slot ? step : last, following(flow, last));
		flow->has_indirect_jump |= instruction->transfer == XR_JUMPS_INDIRECTLY;
		if (instruction->transfer != XR_JUMPS)
			continue;
		struct xr_step *target = step->import ? NULL : xr_flow_step_at(flow, step->target);

		step->leaves = step->import || !xr_ranges_hold(&flow->parts, step->target);
		flow->has_undecoded |= !target && !step->leaves;
		join(arena, last, target);
		if (target && target != flow->steps.items && target[-1].instruction.has_delay_slot)
			join(arena, target, following(flow, target));
	}
}

static void mark_reached(struct xr_arena *arena, struct xr_flow *flow)
{
	xr_step_list pending = { 0 };

	if (flow->entry) {
		flow->entry->is_reached = true;
		XR_PUSH(arena, &pending, flow->entry);
	}
	while (pending.count) {
		const struct xr_step *step = pending.items[--pending.count];

		XR_EACH (next, &step->next) {
			if (!(*next)->is_reached)
				XR_PUSH(arena, &pending, *next);
			(*next)->is_reached = true;
		}
	}
	XR_EACH (step, &flow->steps)
		flow->has_unreached |=
			!step->is_reached && !step->instruction.inert && step->instruction.transfer != XR_TRAPS;
}

struct xr_flow xr_flow_in(struct xr_arena *arena, struct xr_object *object, xr_ranges parts, bool thumb)
{
	struct xr_flow flow = { .thumb = thumb };

	XR_EACH (part, &parts)
		XR_PUSH(arena, &flow.parts, *part);
	for (size_t i = 0, seen = 0; i < flow.parts.count; i++) {
		decode_part(arena, object, flow.parts.items[i], thumb, &flow);
		for (; seen < flow.steps.count; seen++) {
			const struct xr_step *step = &flow.steps.items[seen];

			if (step->instruction.transfer == XR_JUMPS && !step->import &&
			    !xr_ranges_hold(&flow.parts, step->target))
				add_cold_part(arena, object, xr_object_symbol_at(object, step->target), &flow.parts);
		}
	}
	if (!is_in_order(&flow))
		XR_SORT(&flow.steps, compare_steps);
	flow.entry = xr_flow_step_at(&flow, parts.items[0].start);
	add_edges(arena, &flow, object->kind == XR_OBJECT_USER);
	mark_reached(arena, &flow);
	return flow;
}

struct xr_flow xr_flow_of(struct xr_arena *arena, struct xr_object *object, const struct xr_symbol *function)
{
	const char *witness = object->arch.abi->kprobes.thumb_witness;
	const char *stem = xr_format(arena, "%s.", function->name);
	xr_ranges parts = { 0 };

	XR_PUSH(arena, &parts, extent_of(object, function));
	/* Only a jump table may lead there. Among namesakes, jumps alone tell whose part it is. */
	if (xr_symtab_is_unique(object->symtab, function->name))
		for (const struct xr_symbol *kin =
			     xr_symtab_family(object->symtab, xr_source_name(arena, function->name));
		     kin; kin = xr_symtab_family_next(object->symtab, kin))
			if (xr_starts_with(kin->name, stem) && xr_is_cold_suffix(kin->name + strlen(function->name)))
				add_cold_part(arena, object, kin, &parts);
	return xr_flow_in(arena, object, parts,
			  function->thumb || (witness && xr_symtab_find(object->symtab, witness)));
}

bool xr_flow_jumps_to(const struct xr_flow *flow, uint64_t address)
{
	XR_EACH (step, &flow->steps)
		if (step->instruction.transfer == XR_JUMPS && !step->import && step->target == address)
			return true;
	return false;
}

size_t xr_flow_count_calls(const struct xr_flow *flow, const struct xr_symbol *callee)
{
	size_t count = 0;

	XR_EACH (step, &flow->steps)
		count += xr_step_calls_function(step, callee);
	return count;
}

bool xr_flow_runs_once(const struct xr_flow *flow, uint64_t address)
{
	const struct xr_step *wanted = xr_flow_step_at(flow, address);

	if (!wanted || !flow->entry || !xr_range_holds(flow->parts.items[0], address))
		return false;
	XR_EACH (step, &flow->steps) {
		enum xr_transfer transfer = step->instruction.transfer;

		if (step >= flow->entry && step < wanted &&
		    (transfer == XR_JUMPS || transfer == XR_JUMPS_INDIRECTLY || transfer == XR_RETURNS))
			return false;
		if (transfer == XR_JUMPS && !step->import && step->target >= flow->entry->address &&
		    step->target <= address)
			return false;
	}
	return true;
}
