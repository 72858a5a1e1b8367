#include "flow/values.h"

#include "base/map.h"
#include "flow/targets.h"

enum {
	SMALLEST_ADDRESS = 512,
	BUDGET = 256, /* of operations that are followed for one value */
	MOST_EFFORT = 100 * 1000 * 1000,
};

/* A register, or else a word of the stack frame at an offset from one. */
struct place {
	unsigned reg;
	bool is_slot;
	int64_t offset;
};

/* The instructions that may be the last to have written a place. */
struct writers {
	const struct xr_step *nearest; /* NULL for the function's caller */
	size_t count;
	uint64_t identity;
};

struct xr_values xr_new_values(struct xr_arena *arena, struct xr_object *object, const struct xr_flow *flow)
{
	return (struct xr_values){ .arena = arena, .object = object, .flow = flow };
}

bool xr_values_are_exhausted(const struct xr_values *values)
{
	return values->effort > MOST_EFFORT;
}

/* A helper that fetches its return address is how 32-bit x86 code learns where it is. */
static void add_effect_of_call(const struct xr_values *values, const struct xr_step *call, struct xr_operations *out)
{
	const struct xr_abi *abi = values->object->arch.abi;
	const struct xr_function_code code = { .bytes = xr_object_bytes(values->object, call->target) };
	struct xr_operations first = { 0 };
	size_t length = abi->entry_cfa_offset == abi->word_size && code.bytes.size ? abi->decode(&code, 0).length : 0;

	if (length)
		abi->decode_operations(&code, 0, length, &first);
	const uint64_t next = call->address + call->instruction.length;
	const struct xr_sum return_address = { XR_NO_REGISTER, XR_NO_REGISTER, .offset = (int64_t)next };

	if (first.count && first.items->kind == XR_LOADS && first.items->sum.base == abi->stack_pointer &&
	    !first.items->sum.offset)
		*out = (struct xr_operations){
			{ { XR_ASSIGNS, first.items[first.count - 1].reg, .sum = return_address } }, .count = 1
		};
	else if (call->target != next)
		out->spoiled |= UINT64_C(1) << abi->result_register;
}

static void doubt_assignments(struct xr_operations *all)
{
	XR_EACH (operation, all)
		if (operation->kind == XR_ASSIGNS && operation->reg != XR_JUMP_TARGET)
			operation->sum.base = XR_UNTRACKED;
}

const struct xr_operations *xr_operations_of(struct xr_values *values, const struct xr_step *step)
{
	const struct xr_flow *flow = values->flow;

	if (!values->operations)
		values->operations = XR_NEW(values->arena, struct xr_operations *, flow->steps.count);
	struct xr_operations **known = &values->operations[step - flow->steps.items];

	if (*known)
		return *known;
	const struct xr_step *first =
		step > flow->steps.items && step[-1].address + step[-1].instruction.length == step->address ? step - 1
													    : step;
	const struct xr_function_code code = { xr_object_bytes(values->object, first->address), first->address,
					       values->object->arch.big_endian, .thumb = flow->thumb };

	struct xr_operations *all = *known = XR_NEW(values->arena, struct xr_operations, 1);

	values->object->arch.abi->decode_operations(&code, (size_t)(step->address - first->address),
						    step->instruction.length, all);
	if (flow->thumb && step->instruction.is_predicated)
		doubt_assignments(all);
	if (step->instruction.transfer == XR_CALLS || step->instruction.transfer == XR_CALLS_INDIRECTLY)
		add_effect_of_call(values, step, all);
	return all;
}

/* ---- Who wrote it ---- */

static bool writes(const struct xr_operation *operation, struct place place)
{
	if (!place.is_slot)
		return operation->reg == place.reg && (operation->kind == XR_ASSIGNS || operation->kind == XR_LOADS);
	return operation->kind == XR_STORES && operation->sum.base == place.reg &&
	       operation->sum.index == XR_NO_REGISTER && operation->sum.offset == place.offset;
}

/* The last one ahead of `end` that does; or NULL. */
static const struct xr_operation *writer_in(const struct xr_operations *all, const struct xr_operation *end,
					    struct place place)
{
	while (end > all->items)
		if (writes(--end, place))
			return end;
	return NULL;
}

static bool changes(struct xr_values *values, const struct xr_step *step, struct place place)
{
	const struct xr_operations *all = xr_operations_of(values, step);

	return writer_in(all, all->items + all->count, place) || (!place.is_slot && all->spoiled >> place.reg & 1);
}

bool xr_step_writes(struct xr_values *values, const struct xr_step *step, unsigned reg)
{
	return changes(values, step, (struct place){ .reg = reg });
}

static void add_writer(struct writers *writers, const struct xr_step *step)
{
	const uint64_t address = step ? step->address : 0;

	/* Less is known in a case, whose table may be the one that is sought. */
	if (!writers->count++ || (step && step->is_reached && writers->nearest && !writers->nearest->is_reached))
		writers->nearest = step;
	writers->identity += xr_hash(&address, sizeof(address));
}

/* The edge from a call to a label is false if the call never returns, so it is followed only for want of another. */
static struct writers find_writers(struct xr_values *values, const struct xr_step *from, struct place place,
				   bool trusts_calls)
{
	const struct xr_flow *flow = values->flow;
	struct writers writers = { 0 };
	size_t count = 0;

	if (!values->visits) {
		values->visits = XR_NEW(values->arena, uint32_t, flow->steps.count);
		values->pending = XR_NEW(values->arena, const struct xr_step *, flow->steps.count + 1);
	}
	values->visit++;
	values->pending[count++] = from;
	for (size_t i = 0; i < count; i++, values->effort++) {
		const struct xr_step *step = values->pending[i];

		if (step == flow->entry)
			add_writer(&writers, NULL);
		XR_EACH (previous, &step->previous) {
			uint32_t *visit = &values->visits[*previous - flow->steps.items];

			if (*visit == values->visit || (!trusts_calls && xr_may_end_before(*previous, step)))
				continue;
			*visit = values->visit;
			if (changes(values, *previous, place))
				add_writer(&writers, *previous);
			else
				values->pending[count++] = *previous;
		}
	}
	return writers.count || trusts_calls ? writers : find_writers(values, from, place, true);
}

/* ---- Arithmetic ---- */

static struct xr_held unknown_from(uint64_t first, uint64_t second, uint64_t third)
{
	const uint64_t words[] = { first, second, third };

	return (struct xr_held){ .unknown.source = xr_hash(words, sizeof(words)) | 1 };
}

static uint64_t identity_of(struct xr_held value)
{
	return unknown_from(value.unknown.source + (uint64_t)value.shift, value.unknown.addend, value.constant)
		.unknown.source;
}

struct xr_held xr_as_unshifted(struct xr_held value)
{
	return value.shift ? unknown_from(identity_of(value), 0, 0) : value;
}

static struct xr_held shifted(struct xr_held value, int shift)
{
	if (!shift || (value.is_relocated && !value.unknown.source))
		return value;
	if (value.shift && (shift > 0 || value.constant))
		value = xr_as_unshifted(value);
	if (value.unknown.source && !value.shift) {
		value.unknown.addend += value.constant;
		value.constant = 0;
	}
	if (value.shift + shift < 0 || value.shift + shift >= 64 || (shift < 0 && value.constant))
		return unknown_from(identity_of(value), (uint64_t)shift, 0);
	value.shift += value.unknown.source ? shift : 0;
	value.constant <<= XR_MAX(shift, 0);
	return value;
}

static struct xr_held added(struct xr_held a, struct xr_held b)
{
	if (a.unknown.source && b.unknown.source)
		return unknown_from(identity_of(a) + identity_of(b), 0, 0);
	struct xr_held sum = a.unknown.source ? a : b;

	sum.constant = a.is_relocated && b.is_relocated ? XR_MAX(a.constant, b.constant) : a.constant + b.constant;
	sum.is_relocated = a.is_relocated || b.is_relocated;
	return sum;
}

/* ---- Following operations ---- */

static struct xr_held follow(struct xr_values *values, const struct xr_step *step, const struct xr_operation *end,
			     struct place place);

static struct xr_held follow_register(struct xr_values *values, const struct xr_step *step,
				      const struct xr_operation *end, unsigned reg)
{
	return follow(values, step, end, (struct place){ .reg = reg });
}

/* On x86 a relocation may be for another operand: the one that is loaded first, or the constant that is stored. */
static bool may_be_relocated(const struct xr_operation *operation)
{
	return operation->sum.base != XR_TEMPORARY &&
	       !(operation->kind == XR_STORES && operation->reg == XR_UNTRACKED &&
		 operation->sum.base != XR_NO_REGISTER);
}

static struct xr_held sum_of(struct xr_values *values, const struct xr_step *step, const struct xr_operation *operation)
{
	const struct xr_sum *sum = &operation->sum;
	struct xr_held index = follow_register(values, step, operation, sum->index);
	struct xr_reference reference;

	index.entry.is_signed |= operation->kind == XR_ASSIGNS && operation->is_signed;
	struct xr_held value = added(follow_register(values, step, operation, sum->base), shifted(index, sum->shift));

	if (!value.is_relocated && may_be_relocated(operation) && xr_find_reference(values->object, step, &reference)) {
		/* The base may be the start of a table of contents, from which the field counts. */
		value.constant =
			reference.address + (reference.has_addend ? 0 : (uint64_t)sum->offset) -
			(sum->is_relative && reference.field ? reference.field - ((uint64_t)sum->offset - step->address)
							     : 0);
		value.is_relocated = true;
		return reference.import ? unknown_from((uintptr_t)reference.import, value.constant, 0) : value;
	}
	if (value.unknown.source && !value.shift && !value.entry.size && !sum->is_relative)
		value.unknown.addend += (uint64_t)sum->offset;
	else
		value.constant += (uint64_t)sum->offset;
	if (values->object->arch.abi->word_size == 4)
		value.constant = (uint32_t)value.constant;
	return value;
}

struct xr_bytes xr_constants_at(struct xr_values *values, uint64_t address, size_t size)
{
	const struct xr_object *object = values->object;
	struct xr_bytes bytes = xr_slice_head(xr_object_bytes(object, address), size);
	struct xr_error ignored;

	/* Looking through relocations is slow, and a linker leaves zeros where they are needed. */
	if (values->is_hasty || (object->kind != XR_OBJECT_MODULE &&
				 xr_uint_at(bytes, 0, XR_MIN(size, object->arch.abi->word_size), false)))
		return bytes;
	values->effort += object->elf ? object->elf->sections.count + size : 0;
	return xr_object_table(values->arena, object, address, bytes.size, &bytes, &ignored) == XR_OK
		       ? bytes
		       : (struct xr_bytes){ 0 };
}

/* Compilers keep addresses among the code, or in a table that nothing writes. */
static bool is_in_pool(const struct xr_object *object, uint64_t address)
{
	const struct xr_elf *layout = xr_object_layout(object);
	const struct xr_section *section = layout ? xr_elf_section_at(layout, address) : NULL;

	return section && (section->flags & SHF_EXECINSTR || xr_starts_with(section->name, ".got") ||
			   xr_equal(section->name, ".toc"));
}

static struct xr_held loaded_by(struct xr_values *values, const struct xr_step *step, const struct xr_operation *load)
{
	const struct xr_arch arch = values->object->arch;

	bool is_on_stack = load->sum.base == arch.abi->stack_pointer;

	if ((is_on_stack || (load->sum.base && load->sum.base == arch.abi->addressing.frame_pointer)) &&
	    load->sum.index == XR_NO_REGISTER && load->size == arch.abi->word_size) {
		struct xr_held saved =
			follow(values, step, load, (struct place){ load->sum.base, true, load->sum.offset });

		/* The frame pointer may serve as any other register. */
		if (is_on_stack || !saved.unknown.source)
			return saved;
	}
	struct xr_held address = sum_of(values, step, load), value = unknown_from(identity_of(address), 0, 1);

	if (!address.unknown.source && load->size == arch.abi->word_size &&
	    is_in_pool(values->object, address.constant))
		return (struct xr_held){ .constant = xr_uint_at(xr_constants_at(values, address.constant, load->size),
								0, load->size, arch.big_endian) };
	if (address.unknown.source && address.constant && load->size && load->size <= sizeof(uint64_t))
		value.entry = (struct xr_array_entry){ address.constant, (uint8_t)load->size, load->is_signed,
						       address.unknown };
	return value;
}

static struct xr_held result_of(struct xr_values *values, const struct xr_step *step,
				const struct xr_operation *operation)
{
	if (operation->kind == XR_STORES)
		return follow_register(values, step, operation, operation->reg);
	return operation->kind == XR_LOADS ? loaded_by(values, step, operation) : sum_of(values, step, operation);
}

static struct xr_held follow_writers(struct xr_values *values, const struct xr_step *step, struct place place)
{
	const struct xr_addressing *addressing = &values->object->arch.abi->addressing;
	const struct writers writers = find_writers(values, step, place, false);
	/* The word at offset 0 is not the register that points to it. */
	const struct xr_held unknown =
		unknown_from(writers.identity + place.is_slot, place.reg, (uint64_t)place.offset);

	if (!writers.nearest)
		return writers.count && place.reg && place.reg == addressing->entry_register
			       ? (struct xr_held){ .constant = values->flow->entry->address }
			       : unknown;
	const struct xr_operations *all = xr_operations_of(values, writers.nearest);
	const struct xr_operation *writer = writer_in(all, all->items + all->count, place);

	if (!writer || (writers.count > 1 && values->is_past_join))
		return unknown;
	/* A compiler may set up a table's address on each of several ways. Other values differ, as a counter's do. */
	values->is_past_join |= writers.count > 1;
	values->has_guessed |= writers.count > 1;
	struct xr_held value = result_of(values, writers.nearest, writer);
	bool is_address = !value.unknown.source && value.constant >= SMALLEST_ADDRESS &&
			  (value.is_relocated || (writers.count == 1 && !place.is_slot) ||
			   xr_object_bytes(values->object, value.constant).size);

	values->is_past_join &= writers.count == 1;
	/* gcc gives several computed gotos one jump, and they mostly read one table. */
	if (value.entry.size && writers.count > 1)
		value.unknown.source = unknown.unknown.source;
	if (value.entry.size)
		return value;
	/* A callee may have changed a number on the stack. */
	return is_address || (writers.count == 1 && (!place.is_slot || value.unknown.source)) ? value : unknown;
}

/* A function's descriptor has it in its second word. */
static uint64_t toc_of(struct xr_values *values)
{
	const struct xr_object *object = values->object;
	const struct xr_abi *abi = object->arch.abi;
	const struct xr_elf *layout = xr_object_layout(object);
	const char *name = abi->descriptor_section ? abi->descriptor_section : ".got";
	const struct xr_section *section =
		layout && object->kind != XR_OBJECT_MODULE ? xr_elf_section(layout, name) : NULL;
	uint64_t address;

	if (xr_object_address_of(object, ".TOC.", &address))
		return address;
	if (!section || !abi->descriptor_section)
		return section ? section->address + abi->addressing.toc_bias : 0;
	return xr_uint_at(xr_constants_at(values, section->address + abi->word_size, abi->word_size), 0, abi->word_size,
			  object->arch.big_endian);
}

/* The place as it is ahead of `end`, which points into the step's operations. */
static struct xr_held follow(struct xr_values *values, const struct xr_step *step, const struct xr_operation *end,
			     struct place place)
{
	const struct xr_addressing *addressing = &values->object->arch.abi->addressing;

	if (place.reg == XR_NO_REGISTER)
		return (struct xr_held){ 0 };
	if (place.reg >= XR_UNTRACKED || !values->budget)
		return unknown_from(step->address, place.reg, 2);
	if (place.reg && place.reg == addressing->toc_register)
		return (struct xr_held){ .constant = values->toc = values->toc ? values->toc : toc_of(values) };
	values->budget--;
	const struct xr_operation *writer = writer_in(xr_operations_of(values, step), end, place);

	return writer ? result_of(values, step, writer) : follow_writers(values, step, place);
}

struct xr_held xr_value_of_sum(struct xr_values *values, const struct xr_step *step,
			       const struct xr_operation *operation)
{
	values->budget = BUDGET;
	values->has_guessed = false;
	return sum_of(values, step, operation);
}

struct xr_held xr_value_before(struct xr_values *values, const struct xr_step *step,
			       const struct xr_operation *operation, unsigned reg)
{
	values->budget = BUDGET;
	values->has_guessed = false;
	return follow_register(values, step, operation ? operation : xr_operations_of(values, step)->items, reg);
}

struct xr_held xr_argument_of_call(struct xr_values *values, const struct xr_step *call, unsigned reg)
{
	return call->instruction.has_delay_slot && call + 1 < values->flow->steps.items + values->flow->steps.count &&
			       xr_step_writes(values, call + 1, reg)
		       ? xr_value_after(values, call + 1, reg)
		       : xr_value_before(values, call, NULL, reg);
}

/* A call's delay slot runs before the callee has changed any register. */
struct xr_held xr_value_stored(struct xr_values *values, const struct xr_step *step, const struct xr_operation *store)
{
	if (step > values->flow->steps.items && step[-1].instruction.has_delay_slot && xr_step_calls(step - 1))
		return xr_value_before(values, step - 1, NULL, store->reg);
	return xr_value_before(values, step, store, store->reg);
}

struct xr_held xr_value_in_slot(struct xr_values *values, const struct xr_step *step, unsigned reg, int64_t offset)
{
	values->budget = BUDGET;
	values->has_guessed = false;
	return follow(values, step, xr_operations_of(values, step)->items, (struct place){ reg, true, offset });
}

struct xr_held xr_value_after(struct xr_values *values, const struct xr_step *step, unsigned reg)
{
	const struct xr_operations *all = xr_operations_of(values, step);

	return xr_value_before(values, step, all->items + all->count, reg);
}
