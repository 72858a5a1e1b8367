#include "bpf/machine.h"

#include "bpf/arithmetic.h"

enum {
	MODE = 0xe0, /* of a load or store */
	PLAIN = 0x60,
	SIGN_EXTENDING = 0x80,
	WHOLE_SLOT = 8,
	PROBE_READ = 4, /* the helpers that copy from an address */
	PROBE_READ_KERNEL = 113,
};

static const struct xr_bpf_value unknown;

static struct xr_bpf_value number(uint64_t value)
{
	return (struct xr_bpf_value){ .kind = XR_BPF_NUMBER, .number = value };
}

static const struct xr_bpf_instruction *instruction_at(const struct xr_bpf_machine *machine, uint32_t at)
{
	return &machine->fit->object->code.items[at];
}

bool xr_bpf_join(struct xr_bpf_value *into, struct xr_bpf_value value)
{
	struct xr_bpf_value before = *into;

	if (memcmp(into, &value, sizeof(value)) == 0)
		return false;
	if (into->kind == XR_BPF_NUMBER && value.kind == XR_BPF_NUMBER && into->number == value.number &&
	    into->part == value.part)
		into->point = 0;
	else
		*into = (struct xr_bpf_value){ .arguments = into->arguments | value.arguments };
	return memcmp(into, &before, sizeof(before)) != 0;
}

/* ---- The trail ---- */

static bool is_new(struct xr_bpf_machine *machine, char what, uint64_t a, uint64_t b)
{
	const uint64_t key[] = { (uint64_t)what, a, b };
	void **slot = xr_map_slot(machine->arena, &machine->noted, key, sizeof(key));
	bool was_new = !*slot;

	*slot = machine;
	return was_new;
}

void xr_bpf_use(struct xr_bpf_machine *machine, struct xr_bpf_value value)
{
	for (unsigned i = 0; value.arguments >> i; i++)
		if (value.arguments >> i & 1)
			machine->trail->uses[i] = machine->first_loads[i];
}

/* The access to a member that gave this number, or NULL. */
static const struct xr_bpf_access *member_access(const struct xr_bpf_machine *machine, struct xr_bpf_value value)
{
	const struct xr_bpf_object *object = machine->fit->object;
	const struct xr_bpf_access *access =
		value.point && value.point <= object->accesses.count ? &object->accesses.items[value.point - 1] : NULL;

	return access && access->kind == XR_BPF_FIELD_OFFSET ? access : NULL;
}

/* A program may cast the pointer to the kernel's new type, and then reads rightly. */
static void note_following(struct xr_bpf_machine *machine, struct xr_bpf_value pointer,
			   const struct xr_bpf_access *next)
{
	const struct xr_btf *btf = machine->fit->object->btf;
	const struct xr_bpf_access *access = member_access(machine, pointer);

	if (machine->fit->outcomes[pointer.point - 1].effect != XR_BPF_IF_FOLLOWED)
		return;
	struct xr_bpf_type declared =
		xr_bpf_inner_type(xr_bpf_type_of(btf, access->steps.items[access->steps.count - 1].type));

	if (xr_bpf_same_name(declared.record.name, xr_bpf_type_of(btf, next->type).record.name))
		machine->trail->reached[pointer.point - 1] = true;
}

/* Returns what is known of the sum, if `base` is no pointer that the walk follows. */
static struct xr_bpf_value note_offset(struct xr_bpf_machine *machine, struct xr_bpf_value base,
				       struct xr_bpf_value offset, uint32_t at)
{
	const struct xr_bpf_access *access = offset.kind <= XR_BPF_NUMBER ? member_access(machine, offset) : NULL;

	if (base.kind == XR_BPF_ARGUMENT && offset.kind == XR_BPF_NUMBER && !offset.point)
		machine->trail->has_fixed_offsets[base.number] = true;
	if (!access)
		return base.kind == XR_BPF_AT_MEMBER && offset.kind == XR_BPF_NUMBER && !offset.number ? base : unknown;
	if (base.kind == XR_BPF_ARGUMENT && is_new(machine, 'c', base.number, offset.point))
		XR_PUSH(machine->arena, &machine->trail->casts,
			(struct xr_bpf_cast){ (uint32_t)base.number, offset.point - 1, at });
	if (base.kind == XR_BPF_MEMBER)
		note_following(machine, base, access);
	return (struct xr_bpf_value){ .kind = XR_BPF_AT_MEMBER, .point = offset.point };
}

/* ---- Values that libbpf patches in ---- */

/* `compiled` is what the instruction holds in the place that a relocation would patch. */
static struct xr_bpf_value patched(const struct xr_bpf_machine *machine, uint32_t at, uint64_t compiled)
{
	uint32_t point = instruction_at(machine, at)->access;

	if (!point)
		return number(compiled);
	const struct xr_bpf_outcome *outcome = &machine->fit->outcomes[point - 1];

	return (struct xr_bpf_value){ .kind = outcome->has_value ? XR_BPF_NUMBER : XR_BPF_UNKNOWN,
				      .point = point,
				      .number = outcome->has_value ? outcome->value : 0 };
}

struct xr_bpf_value xr_bpf_operand(const struct xr_bpf_machine *machine, const struct xr_bpf_state *state, uint32_t at)
{
	const struct xr_bpf_instruction *instruction = instruction_at(machine, at);

	return xr_bpf_has_source(instruction) ? state->registers[instruction->source]
					      : patched(machine, at, (uint64_t)(int64_t)instruction->immediate);
}

static struct xr_bpf_value read_switch(struct xr_bpf_machine *machine, struct xr_bpf_switch one)
{
	const struct xr_bpf_switch *flipped = machine->terms->flipped;

	if (is_new(machine, 's', one.variable, one.offset))
		XR_PUSH(machine->arena, &machine->trail->switches, one);
	if (machine->terms->leaves_switches_open)
		return unknown;
	if (!flipped || flipped->variable != one.variable || flipped->offset != one.offset)
		return number(one.value);
	/* Of a version, the other case is a late one. */
	bool is_version = xr_equal(machine->fit->object->variables.items[one.variable].name, "LINUX_KERNEL_VERSION");

	return number(is_version ? INT32_MAX : !one.value);
}

static struct xr_bpf_value address_of(struct xr_bpf_machine *machine, const struct xr_bpf_instruction *instruction)
{
	const struct xr_bpf_object *object = machine->fit->object;
	enum xr_bpf_variable_kind kind = object->variables.items[instruction->linked].kind;
	uint32_t point = xr_bpf_variable_point(object, instruction->linked);
	const struct xr_bpf_outcome *outcome = &machine->fit->outcomes[point];

	if (kind == XR_BPF_CONSTANT || kind == XR_BPF_KCONFIG)
		return (struct xr_bpf_value){ .kind = XR_BPF_IN_VARIABLE,
					      .point = point + 1,
					      .number = (uint32_t)instruction->immediate };
	struct xr_bpf_value exists =
		outcome->has_value ? number(outcome->value)
				   : read_switch(machine, (struct xr_bpf_switch){ .variable = instruction->linked });

	/* Any address will do that is neither 0 nor another symbol's. */
	exists.number *= UINT64_MAX << 32 | (uint64_t)(point + 1) << 8;
	exists.point = point + 1;
	return exists;
}

static struct xr_bpf_value load_wide(struct xr_bpf_machine *machine, uint32_t at)
{
	const struct xr_bpf_instruction *instruction = instruction_at(machine, at);

	if (instruction->link == XR_BPF_TO_VARIABLE)
		return address_of(machine, instruction);
	if (instruction->link || instruction->source)
		return unknown;
	return patched(machine, at,
		       (uint64_t)(uint32_t)instruction[1].immediate << 32 | (uint32_t)instruction->immediate);
}

/* ---- Memory ---- */

static unsigned size_of(const struct xr_bpf_instruction *instruction)
{
	if (instruction->code & 0x10)
		return instruction->code & 0x08 ? 8 : 1;
	return instruction->code & 0x08 ? 2 : 4;
}

static uint64_t low_bytes(uint64_t value, uint64_t size)
{
	return size < 8 ? value & ((UINT64_C(1) << size * 8) - 1) : value;
}

static uint8_t part_of(uint64_t address, uint64_t size)
{
	return (uint8_t)(address % 8 << 4 | size);
}

static struct xr_bpf_value read_context(struct xr_bpf_machine *machine, struct xr_bpf_value address, uint64_t size,
					uint32_t at)
{
	const struct xr_bpf_walk_terms *terms = machine->terms;
	uint64_t offset = address.number;

	if (is_new(machine, 'l', offset, (uint64_t)at << 16 | size))
		XR_PUSH(machine->arena, &machine->trail->loads,
			(struct xr_bpf_load){ offset, size, at, address.point });
	for (unsigned i = 0; i < terms->argument_count; i++) {
		if (offset - terms->arguments[i] >= machine->fit->trial->target->arch.abi->word_size)
			continue;
		if (!machine->first_loads[i])
			machine->first_loads[i] = at + 1;
		return (struct xr_bpf_value){ .kind = XR_BPF_ARGUMENT, .arguments = (uint16_t)(1U << i), .number = i };
	}
	return unknown;
}

static struct xr_bpf_value read_variable(struct xr_bpf_machine *machine, struct xr_bpf_value address, unsigned size)
{
	const struct xr_bpf_object *object = machine->fit->object;
	const struct xr_bpf_outcome *outcome = &machine->fit->outcomes[address.point - 1];
	struct xr_bpf_switch one = { (uint32_t)(address.point - 1 - object->accesses.count), (uint32_t)address.number,
				     0 };
	const struct xr_bpf_variable *variable = &object->variables.items[one.variable];

	if (outcome->has_value && !address.number)
		return number(low_bytes(outcome->value, size));
	one.value = xr_uint_at(variable->value, address.number, size, object->big_endian);
	return read_switch(machine, one);
}

/* A narrower copy gets a number's low bytes only where those come first. */
static struct xr_bpf_value read_member(struct xr_bpf_machine *machine, struct xr_bpf_value address, uint64_t size)
{
	const struct xr_bpf_outcome *outcome = &machine->fit->outcomes[address.point - 1];

	if (outcome->effect == XR_BPF_IF_COPIED &&
	    (machine->fit->object->big_endian ? size != outcome->size : size > outcome->size))
		machine->trail->reached[address.point - 1] = true;
	return (struct xr_bpf_value){ .kind = XR_BPF_MEMBER, .point = address.point };
}

static struct xr_bpf_value read_slot(const struct xr_bpf_state *state, uint64_t address, unsigned size)
{
	if (address >= XR_BPF_STACK_SIZE)
		return unknown;
	struct xr_bpf_value value = state->slots[address / 8];

	if (value.part != part_of(address, size))
		return (struct xr_bpf_value){ .arguments = value.arguments };
	value.part = 0;
	return value;
}

/* What lies there may change unseen. An argument among it may still be read later. */
static void forget_exposed(struct xr_bpf_state *state)
{
	for (uint64_t slot = state->exposed; slot < XR_BPF_SLOTS; slot++)
		state->slots[slot] = (struct xr_bpf_value){ .arguments = state->slots[slot].arguments };
}

static void write_slot(struct xr_bpf_machine *machine, struct xr_bpf_state *state, uint64_t address, uint64_t size,
		       struct xr_bpf_value value)
{
	if (size != WHOLE_SLOT) {
		xr_bpf_use(machine, value);
		value = value.kind == XR_BPF_NUMBER ? number(low_bytes(value.number, size)) : unknown;
	}
	value.part = value.kind ? part_of(address, size) : 0;
	if (address < XR_BPF_STACK_SIZE)
		state->slots[address / 8] = value;
}

static bool is_pointer(struct xr_bpf_value value)
{
	return value.kind >= XR_BPF_IN_CONTEXT;
}

static struct xr_bpf_value moved(struct xr_bpf_value pointer, struct xr_bpf_value offset)
{
	pointer.number += offset.number;
	if (pointer.kind == XR_BPF_IN_CONTEXT && offset.point)
		pointer.point = offset.point;
	return pointer;
}

static struct xr_bpf_value address_in(struct xr_bpf_machine *machine, struct xr_bpf_value base, uint32_t at)
{
	struct xr_bpf_value offset = patched(machine, at, (uint64_t)(int64_t)instruction_at(machine, at)->offset);
	struct xr_bpf_value sum = note_offset(machine, base, offset, at);

	xr_bpf_use(machine, base);
	if (base.kind == XR_BPF_NUMBER && base.point > machine->fit->object->accesses.count)
		machine->trail->reached[base.point - 1] = true;
	if (!is_pointer(base))
		return sum;
	return offset.kind == XR_BPF_NUMBER ? moved(base, offset) : unknown;
}

static struct xr_bpf_value load(struct xr_bpf_machine *machine, const struct xr_bpf_state *state, uint32_t at)
{
	const struct xr_bpf_instruction *instruction = instruction_at(machine, at);
	struct xr_bpf_value address = address_in(machine, state->registers[instruction->source], at), value = unknown;
	unsigned size = size_of(instruction);

	if (address.kind == XR_BPF_IN_CONTEXT)
		value = read_context(machine, address, size, at);
	else if (address.kind == XR_BPF_IN_STACK)
		value = read_slot(state, address.number, size);
	else if (address.kind == XR_BPF_IN_VARIABLE)
		value = read_variable(machine, address, size);
	else if (address.kind == XR_BPF_AT_MEMBER) /* libbpf resizes a load that it relocates */
		value = read_member(machine, address,
				    instruction->access ? machine->fit->outcomes[address.point - 1].size : size);
	if (value.kind == XR_BPF_NUMBER && (instruction->code & MODE) == SIGN_EXTENDING)
		value.number = (uint64_t)xr_sign_extend(value.number, size * 8);
	return value;
}

static void store(struct xr_bpf_machine *machine, struct xr_bpf_state *state, uint32_t at)
{
	const struct xr_bpf_instruction *instruction = instruction_at(machine, at);
	struct xr_bpf_value address = address_in(machine, state->registers[instruction->destination], at);
	struct xr_bpf_value value = xr_bpf_class_of(instruction) == XR_BPF_STORE
					    ? state->registers[instruction->source]
					    : number((uint64_t)(int64_t)instruction->immediate);

	if ((instruction->code & MODE) != PLAIN) {
		/* An atomic operation, which fetches into one of these if its lowest bit is set. */
		xr_bpf_use(machine, value);
		value = unknown;
		if (instruction->immediate & 1)
			state->registers[instruction->immediate == 0xf1 ? 0 : instruction->source] = unknown;
	}
	if (address.kind == XR_BPF_IN_STACK) {
		write_slot(machine, state, address.number, size_of(instruction), value);
	} else {
		xr_bpf_use(machine, value);
		forget_exposed(state);
	}
}

/* ---- Arithmetic ---- */

static struct xr_bpf_value add(struct xr_bpf_machine *machine, struct xr_bpf_state *state, struct xr_bpf_value base,
			       struct xr_bpf_value offset, uint32_t at)
{
	if (!is_pointer(base))
		return note_offset(machine, base, offset, at);
	bool is_known = offset.kind == XR_BPF_NUMBER;

	if (is_known)
		base = moved(base, offset);
	/* An index counts up from its array, unless the array's own offset is yet to be added. */
	if (base.kind == XR_BPF_IN_STACK)
		state->exposed = XR_MIN(state->exposed, base.number < XR_BPF_STACK_SIZE ? base.number / 8 : 0);
	return is_known ? base : unknown;
}

static struct xr_bpf_value compute(struct xr_bpf_machine *machine, struct xr_bpf_state *state, uint32_t at)
{
	const struct xr_bpf_instruction *instruction = instruction_at(machine, at);
	struct xr_bpf_value a = state->registers[instruction->destination], b = xr_bpf_operand(machine, state, at);
	unsigned operation = instruction->code >> 4;
	bool is_wide = xr_bpf_class_of(instruction) == XR_BPF_COMPUTE;
	uint64_t result;

	if (operation == XR_BPF_MOVE && !instruction->offset && (is_wide || !b.kind || b.kind == XR_BPF_ARGUMENT))
		return b;
	if (operation == XR_BPF_MOVE)
		a = b;
	if (operation > XR_BPF_SHIFT_SIGNED) /* a byte swap has no second operand */
		b = unknown;
	xr_bpf_use(machine, a);
	xr_bpf_use(machine, b);
	if (a.kind == XR_BPF_NUMBER && b.kind == XR_BPF_NUMBER) {
		if (!xr_bpf_compute(instruction, a.number, b.number, &result))
			return unknown;
		return (struct xr_bpf_value){ .kind = XR_BPF_NUMBER,
					      .point = operation == XR_BPF_MOVE ? b.point : 0,
					      .number = result };
	}
	if (operation == XR_BPF_AND &&
	    ((a.kind == XR_BPF_NUMBER && !a.number) || (b.kind == XR_BPF_NUMBER && !b.number)))
		return number(0);
	if (operation != XR_BPF_ADD || !is_wide)
		return unknown;
	bool is_base_second = a.kind == XR_BPF_NUMBER || (b.kind >= XR_BPF_ARGUMENT && !is_pointer(a));

	return is_base_second ? add(machine, state, b, a, at) : add(machine, state, a, b, at);
}

void xr_bpf_execute(struct xr_bpf_machine *machine, struct xr_bpf_state *state, uint32_t at)
{
	const struct xr_bpf_instruction *instruction = instruction_at(machine, at);
	struct xr_bpf_value *destination = &state->registers[instruction->destination];

	switch (xr_bpf_class_of(instruction)) {
	case XR_BPF_LOAD_IMMEDIATE:
		if (instruction->code == XR_BPF_LOAD_WIDE)
			*destination = load_wide(machine, at);
		else
			state->registers[0] = unknown; /* from a packet */
		break;
	case XR_BPF_LOAD:
		*destination = load(machine, state, at);
		break;
	case XR_BPF_STORE_IMMEDIATE:
	case XR_BPF_STORE:
		store(machine, state, at);
		break;
	default:
		*destination = compute(machine, state, at);
	}
}

/* ---- Calls ---- */

/* The common helpers that take fewer than five, since a register may merely still hold an argument. */
static unsigned parameter_count(const struct xr_bpf_instruction *call)
{
	static const uint8_t counts[][2] = {
		{ 1, 2 },   { 2, 4 },  { 3, 2 },   /* a map's lookup, update and delete */
		{ 5, 0 },   { 8, 0 },		   /* the time and the processor */
		{ 14, 0 },  { 15, 0 }, { 16, 2 },  /* the current task's numbers and name */
		{ 35, 0 },  { 80, 0 }, { 158, 0 }, /* the task itself, and its cgroup */
		{ 131, 3 },			   /* room in a ring buffer */
	};

	for (size_t i = 0; i < XR_COUNT(counts) && !call->link; i++)
		if (call->immediate == counts[i][0])
			return counts[i][1];
	return XR_BPF_PARAMETERS;
}

static void pass_to_kernel(struct xr_bpf_machine *machine, const struct xr_bpf_state *state, unsigned count)
{
	for (unsigned i = 1; i <= count; i++) {
		struct xr_bpf_value value = state->registers[i];

		xr_bpf_use(machine, value);
		if (value.kind == XR_BPF_IN_STACK && value.number < XR_BPF_STACK_SIZE)
			for (uint64_t slot = value.number / 8; slot < XR_BPF_SLOTS; slot++)
				xr_bpf_use(machine, state->slots[slot]);
	}
}

void xr_bpf_finish_call(struct xr_bpf_machine *machine, struct xr_bpf_state *state, uint32_t at,
			struct xr_bpf_value result)
{
	const struct xr_bpf_instruction *call = instruction_at(machine, at);
	struct xr_bpf_value to = state->registers[1], size = state->registers[2], from = state->registers[3];
	bool copies = !call->link && (call->immediate == PROBE_READ || call->immediate == PROBE_READ_KERNEL);
	struct xr_bpf_value copied = unknown;

	if (copies && from.kind == XR_BPF_IN_CONTEXT && size.kind == XR_BPF_NUMBER && size.number <= UINT16_MAX)
		copied = read_context(machine, from, size.number, at);
	else if (copies && from.kind == XR_BPF_AT_MEMBER && size.kind == XR_BPF_NUMBER)
		copied = read_member(machine, from, size.number);
	if (copies)
		xr_bpf_use(machine, from);
	else if (call->link != XR_BPF_TO_FUNCTION)
		pass_to_kernel(machine, state, parameter_count(call));
	forget_exposed(state);
	if (copies && to.kind == XR_BPF_IN_STACK)
		write_slot(machine, state, to.number, size.number == WHOLE_SLOT ? WHOLE_SLOT : 1, copied);
	else
		xr_bpf_use(machine, copied);
	memset(state->registers, 0, (XR_BPF_PARAMETERS + 1) * sizeof(*state->registers));
	state->registers[0] = result;
}
