#include "uprobe/body.h"

#include "object/demangle.h"
#include "object/symbol_name.h"
#include "uprobe/go.h"
#include "uprobe/verdict.h"

#include <inttypes.h>

enum {
	MAX_UNNAMED_PARTS = 4, /* each costs another pass over the function */
	LOCAL_ENTRY = 8,       /* the usual one, for code with no symbol */
};

static bool is_stub(const struct xr_object *object, uint64_t address)
{
	const struct xr_section *section = xr_elf_section_at(object->elf, address);

	return !section || !(section->flags & SHF_EXECINSTR) || strstr(section->name, "plt") ||
	       xr_ends_with(section->name, ".stubs");
}

static struct xr_range extent_of(const xr_cfa_rows *rows)
{
	return rows->count ? (struct xr_range){ rows->items[0].start, rows->items[rows->count - 1].end }
			   : (struct xr_range){ 0 };
}

static struct xr_frame_address frame_at(const xr_cfa_rows *rows, uint64_t address)
{
	const struct xr_cfa_row *row = XR_FIND_RANGE(rows, address);

	return row ? (struct xr_frame_address){ row->known, row->reg, row->offset } : (struct xr_frame_address){ 0 };
}

static bool has_frame(const struct xr_abi *abi, struct xr_frame_address frame)
{
	return frame.known && (frame.reg != abi->stack_pointer || frame.offset != abi->entry_cfa_offset);
}

/* In a stripped file a .cold part has no name. No call could enter it with a frame, or in its middle. */
static struct xr_range find_unnamed_part(struct xr_arena *arena, const struct xr_body *body)
{
	const struct xr_abi *abi = body->object->arch.abi;

	XR_EACH (step, &body->flow.steps) {
		if (!step->leaves || is_stub(body->object, step->target) ||
		    xr_user_function_at(body->object, step->target))
			continue;
		xr_cfa_rows rows = xr_eh_rows_at(arena, body->object, step->target);
		struct xr_range extent = extent_of(&rows);

		if (rows.count && (has_frame(abi, frame_at(&rows, step->target)) ||
				   step->target - extent.start > (abi->has_local_entries ? LOCAL_ENTRY : 0)))
			return extent;
	}
	return (struct xr_range){ 0 };
}

/* Compiled code may end in anything after a call that never returns, but not in a test. */
static bool runs_on(const struct xr_flow *flow)
{
	const struct xr_step *last = flow->entry;

	XR_EACH (step, &flow->steps)
		if (step->is_reached && !step->instruction.inert && xr_range_holds(flow->parts.items[0], step->address))
			last = step;
	return last->instruction.is_conditional && last->leaves;
}

static const char *name_of(struct xr_arena *arena, const struct xr_symbol *symbol, uint64_t address)
{
	if (!symbol)
		return xr_format(arena, "0x%" PRIx64, address);
	const char *name = xr_demangle(arena, symbol->name + (*symbol->name == '.'), false);

	return name ? name : symbol->name;
}

bool xr_body_at(struct xr_arena *arena, struct xr_object *object, uint64_t address, struct xr_body *out)
{
	if (!object->elf || is_stub(object, address))
		return false;
	const struct xr_symbol *symbol = xr_user_function_at(object, address);
	xr_cfa_rows rows = symbol ? (xr_cfa_rows){ 0 } : xr_eh_rows_at(arena, object, address);
	struct xr_range extent = extent_of(&rows);

	if (!symbol && !rows.count)
		return false;
	*out = (struct xr_body){ .object = object, .symbol = symbol };
	out->flow = symbol ? xr_flow_of(arena, object, symbol)
			   : xr_flow_in(arena, object, (xr_ranges){ &extent, 1, 1 }, false);
	if (!out->flow.entry)
		return false;
	uint64_t start = out->flow.entry->address;

	out->name = name_of(arena, symbol, start);
	out->entries = (struct xr_range){ start, start + 1 +
							 (symbol				? symbol->local_entry
							  : object->arch.abi->has_local_entries ? LOCAL_ENTRY
												: 0) };
	for (int i = 0; i < MAX_UNNAMED_PARTS && (extent = find_unnamed_part(arena, out)).end; i++) {
		XR_PUSH(arena, &out->flow.parts, extent);
		out->flow = xr_flow_in(arena, object, out->flow.parts, symbol && symbol->thumb);
	}
	XR_EACH (part, &out->flow.parts) {
		rows = xr_eh_rows_at(arena, object, part->start);
		XR_EACH (row, &rows)
			XR_PUSH(arena, &out->frames, *row);
	}
	XR_SORT(&out->frames, xr_compare_ranges);
	out->is_unclear = out->flow.has_undecoded || runs_on(&out->flow);
	return true;
}

const char *xr_body_describe(struct xr_arena *arena, const struct xr_body *body, uint64_t address)
{
	if (!body->symbol || !xr_range_holds(body->flow.parts.items[0], address))
		return xr_format(arena, "0x%" PRIx64, address);
	return xr_format(arena, "%s+%" PRIu64, body->name, address - body->symbol->address);
}

static struct xr_function_code code_from(const struct xr_body *body, uint64_t address)
{
	struct xr_function_code code = xr_user_code_at(body->object, address);

	code.thumb = body->symbol && body->symbol->thumb;
	return code;
}

/* No tail call leaves a frame behind. Some compilers do not describe epilogues, and then the frame seems to stay. */
static bool keeps_frame(const struct xr_body *body, uint64_t address)
{
	const struct xr_abi *abi = body->object->arch.abi;

	if (!has_frame(abi, frame_at(&body->frames, address)))
		return false;
	for (size_t i = 1; i < body->frames.count; i++) {
		const struct xr_cfa_row *row = &body->frames.items[i];

		if (row->known && row[-1].end == row->start &&
		    xr_range_holds(body->flow.parts.items[0], row[-1].start) &&
		    !has_frame(abi, frame_at(&body->frames, row->start)))
			return true;
	}
	return false;
}

static bool is_stored(const struct xr_elf *elf, uint64_t address)
{
	static const char *const names[] = { ".rodata", ".data.rel.ro", ".rela.dyn" };
	uint8_t word[sizeof(address)];

	xr_store_uint(word, elf->arch.abi->word_size, elf->arch.big_endian, address);
	for (size_t i = 0; i < XR_COUNT(names); i++) {
		const struct xr_section *section = xr_elf_section(elf, names[i]);

		if (section && xr_bytes_find(section->bytes, word, elf->arch.abi->word_size).data)
			return true;
	}
	return false;
}

/* If a table holds the address of code that nothing else leads to, the function's one indirect jump goes there. */
static bool alone_reaches_stored_label(const struct xr_body *body, const struct xr_step *jump)
{
	const struct xr_step *label = NULL;

	XR_EACH (step, &body->flow.steps) {
		if (step != jump && step->instruction.transfer == XR_JUMPS_INDIRECTLY)
			return false;
		if (!label && step > jump && !step->is_reached && !step->instruction.inert &&
		    step->instruction.transfer != XR_TRAPS)
			label = step;
	}
	return label && is_stored(body->object->elf, label->address);
}

static bool looks_like_switch(const struct xr_body *body, const struct xr_step *jump)
{
	const struct xr_arch arch = body->object->arch;
	struct xr_instruction_trail trail = { .count = 1 };
	const struct xr_step *first = jump;
	uint64_t table = 0;

	for (; trail.count < XR_COUNT(trail.offsets) && first > body->flow.steps.items &&
	       first[-1].address + first[-1].instruction.length == first->address &&
	       (!first[-1].instruction.transfer || first[-1].instruction.is_conditional);
	     trail.count++)
		first--;
	for (size_t i = 0; i < trail.count; i++)
		trail.offsets[i] = (size_t)((jump - i)->address - first->address);
	struct xr_function_code code = code_from(body, first->address);

	if (!arch.abi->idioms->is_switch || !arch.abi->idioms->is_switch(&code, &trail, &table))
		return false;
	uint64_t target = xr_uint_at(xr_object_bytes(body->object, table), 0, arch.abi->word_size, arch.big_endian);

	return !table || (xr_ranges_hold(&body->flow.parts, target) && !xr_range_holds(body->entries, target));
}

bool xr_is_switch(const struct xr_body *body, const struct xr_step *jump)
{
	return looks_like_switch(body, jump) || xr_is_compiled_go(body->object, body->symbol) ||
	       keeps_frame(body, jump->address) || alone_reaches_stored_label(body, jump);
}

bool xr_is_tail_call(const struct xr_body *body, const struct xr_step *step)
{
	if (step->instruction.transfer == XR_JUMPS_INDIRECTLY)
		return !xr_is_switch(body, step);
	/* A case that cannot happen may lead to the function's very end. */
	return step->leaves && !(step->target == body->flow.parts.items[0].end &&
				 !xr_user_function_at(body->object, step->target) && step->instruction.is_conditional);
}

bool xr_reads_return_address(const struct xr_body *body, const struct xr_step *step)
{
	struct xr_function_code code = code_from(body, step->address);

	return !step->instruction.transfer && !step->instruction.inert &&
	       body->object->arch.abi->idioms->reads_return_address(&code, 0, frame_at(&body->frames, step->address));
}

bool xr_may_switch_to_return(const struct xr_body *body)
{
	XR_EACH (step, &body->flow.steps)
		if (step->instruction.transfer == XR_JUMPS_INDIRECTLY &&
		    !has_frame(body->object->arch.abi, frame_at(&body->frames, step->address)))
			return true;
	return false;
}

bool xr_spares_result(const struct xr_body *body, const struct xr_step *step)
{
	const struct xr_idioms *idioms = body->object->arch.abi->idioms;
	struct xr_function_code code = code_from(body, step->address);

	return step->instruction.inert || (idioms->only_restores && idioms->only_restores(&code, 0));
}
