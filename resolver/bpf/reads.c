/* What a program reads at its hook. That depends on the kernel, since programs test it to know where to look. */
#include "bpf/judge.h"
#include "bpf/walk.h"
#include "types/type.h"

enum {
	SYSCALL_ARGUMENTS = 6,
	MAX_READS = 1024,
	MAX_FIELDS = 256,
};

typedef XR_VEC(struct xr_bpf_member) members;

struct finder {
	struct xr_need *need;
	struct xr_bpf_fit *fit;
	struct xr_arena *arena;
	struct xr_bpf_walk_terms terms;
	const struct xr_bpf_trail *trail;
	struct xr_map added;
};

static bool gets_registers(const struct xr_need *need)
{
	return need->kind == XR_NEED_KPROBE || need->kind == XR_NEED_KPROBE_MULTI || need->kind == XR_NEED_SYSCALL;
}

/* ---- Where the arguments lie ---- */

/* A register is a member of its own name, or else an element of the first array, by its DWARF number. */
static bool find_register(const struct xr_abi *abi, const xr_fields *members, unsigned number, uint64_t *out)
{
	XR_EACH (member, members)
		if (xr_equal(member->name, abi->registers[number])) {
			*out = member->bit_offset / 8;
			return true;
		}
	XR_EACH (member, members) {
		struct xr_type_info array = xr_type_resolve(member->type);

		if (array.kind == XR_TYPE_ARRAY && array.count >= XR_BPF_MAX_ARGUMENTS) {
			*out = member->bit_offset / 8 + number * xr_type_size(array.target);
			return true;
		}
	}
	return false;
}

/* Leaves none if the files do not describe struct pt_regs. At a return, the one argument is the result. */
static enum xr_code place_registers(struct finder *finder)
{
	struct xr_target *target = finder->fit->trial->target;
	const struct xr_abi *abi = target->arch.abi;
	const struct xr_btf *btf = finder->fit->kernel;
	struct xr_type_definition saved = { .type = { .arch = target->arch, .btf = btf } };
	bool is_return = finder->need->is_return;
	const uint8_t *numbers = is_return ? &abi->result_register : abi->kernel_calls->argument_registers;
	size_t count = is_return ? 1 : abi->kernel_calls->argument_register_count;

	if (btf)
		saved.type.id = xr_btf_find(btf, XR_BTF_STRUCT, "pt_regs", 0);
	else
		XR_TRY(xr_find_type(&(struct xr_type_scope){ .target = target, .object = target->main }, XR_TYPE_STRUCT,
				    "pt_regs", &saved, finder->fit->trial->err));
	if (!saved.type.id && saved.search == XR_TYPE_ABSENT)
		return XR_OK;
	XR_SCRATCH(scratch);
	xr_fields members = xr_type_named_members(scratch, saved.type);

	for (size_t i = 0; i < count && find_register(abi, &members, numbers[i], &finder->terms.arguments[i]); i++)
		finder->terms.argument_count++;
	return XR_OK;
}

static void place_words(struct xr_bpf_walk_terms *terms)
{
	for (; terms->argument_count < XR_BPF_MAX_ARGUMENTS; terms->argument_count++)
		terms->arguments[terms->argument_count] = terms->argument_count * XR_BPF_WORD;
}

/* ---- From a trail to reads ---- */

static void add_read(struct finder *finder, struct xr_need_read read, uint32_t at)
{
	const struct xr_bpf_instruction *instruction = &finder->fit->object->code.items[at];
	const char *source = finder->need->source;

	if (source && instruction->file && xr_equal(source, instruction->file))
		read.line = instruction->line;
	if (gets_registers(finder->need) && finder->need->is_return)
		read.kind = XR_READ_RESULT;
	if (xr_set_add(finder->arena, &finder->added,
		       xr_format(finder->arena, "%ju %ju %s", (uintmax_t)read.position, (uintmax_t)read.size,
				 read.c_type ? read.c_type : "")))
		XR_PUSH(finder->arena, &finder->need->reads, read);
}

/* The struct that the program takes an argument to point to; NULL if it is none, or has a typedef's name alone. */
static const char *cast_text(const struct finder *finder, const struct xr_bpf_cast *cast)
{
	const struct xr_bpf_object *object = finder->fit->object;
	struct xr_bpf_type type = xr_bpf_type_of(object->btf, object->accesses.items[cast->access].type);

	if (!xr_bpf_has_members(type) || !*type.record.name)
		return NULL;
	type.record.name = xr_bpf_without_flavour(finder->arena, type.record.name);
	return xr_format(finder->arena, "%s *", xr_bpf_type_name(finder->arena, &type.record));
}

static struct xr_need_read uncast_read(const struct xr_bpf_trail *trail, uint64_t position)
{
	return (struct xr_need_read){ .position = position,
				      .has_fixed_offsets =
					      position < XR_BPF_MAX_ARGUMENTS && trail->has_fixed_offsets[position] };
}

/* The kernel refuses a load past a trampoline's or a raw tracepoint's arguments, but any register may be loaded. */
static void add_arguments(struct finder *finder)
{
	const struct xr_bpf_trail *trail = finder->trail;
	bool is_cast[XR_BPF_MAX_ARGUMENTS] = { 0 };

	XR_EACH (cast, &trail->casts) {
		is_cast[cast->argument] = true;
		add_read(finder, (struct xr_need_read){ .position = cast->argument, .c_type = cast_text(finder, cast) },
			 cast->instruction);
	}
	if (gets_registers(finder->need)) {
		for (size_t i = 0; i < finder->terms.argument_count; i++)
			if (trail->uses[i] && !is_cast[i])
				add_read(finder, uncast_read(trail, i), trail->uses[i] - 1);
		return;
	}
	XR_EACH (load, &trail->loads) {
		uint64_t position = load->offset / XR_BPF_WORD;

		if (position >= XR_BPF_MAX_ARGUMENTS || !is_cast[position])
			add_read(finder, uncast_read(trail, position), load->instruction);
	}
}

/* A wrapper's one argument points to the registers that the call came in with. */
static void add_syscall_arguments(struct finder *finder)
{
	const uint16_t *offsets = finder->fit->trial->target->arch.abi->syscall_argument_offsets;

	XR_EACH (cast, &finder->trail->casts) {
		const struct xr_bpf_outcome *outcome = &finder->fit->outcomes[cast->access];

		for (size_t i = 0; i < SYSCALL_ARGUMENTS && !cast->argument && outcome->has_value; i++)
			if (outcome->value == offsets[i])
				add_read(finder, (struct xr_need_read){ .position = i }, cast->instruction);
	}
}

/* The members of the struct that the program declares for its context. */
static members declared_members(const struct finder *finder)
{
	const struct xr_bpf_subject *subject = finder->need->details;
	const struct xr_btf *btf = subject->object->btf;
	const char *program = subject->object->functions.items[subject->program].name;
	members found = { 0 };

	if (!btf)
		return found;
	uint32_t function = xr_btf_find(btf, XR_BTF_FUNCTION, program, 0);
	struct xr_btf_record prototype = xr_btf_record(btf, xr_btf_record(btf, function).size_or_type);
	struct xr_bpf_type context = xr_bpf_inner_type(xr_bpf_type_of(btf, xr_bpf_item_word(&prototype, 0, 1)));

	for (uint32_t i = 0; context.record.kind == XR_BTF_STRUCT && i < XR_MIN(context.record.item_count, MAX_FIELDS);
	     i++) {
		struct xr_bpf_member member = xr_bpf_member_at(context, i);

		if (!xr_bpf_is_too_long(member.name))
			XR_PUSH(finder->arena, &found, member);
	}
	return found;
}

/* A record's struct has a prefix on each field that locates a string or an array. */
static const char *field_name(const char *member)
{
	static const char *const prefixes[] = { "__data_loc_", "__rel_loc_" };

	for (size_t i = 0; member && i < XR_COUNT(prefixes); i++)
		if (xr_starts_with(member, prefixes[i]))
			return member + strlen(prefixes[i]);
	return member;
}

/* Says which field the program means by the bytes, where it names one. */
static struct xr_need_read bytes_read(const struct finder *finder, const struct xr_bpf_load *load,
				      const members *declared)
{
	const struct xr_bpf_object *object = finder->fit->object;
	struct xr_need_read read = { .kind = XR_READ_BYTES, .position = load->offset, .size = load->size };
	uint32_t point = load->access - 1;

	if (point < object->accesses.count && object->accesses.items[point].steps.count) {
		read.is_relocated = true;
		read.name = field_name(object->accesses.items[point].steps.items->name);
		read.start = finder->fit->outcomes[point].start;
		return read;
	}
	XR_EACH (member, declared)
		if (load->offset - member->bit_offset / 8 < xr_bpf_size_of(member->type, XR_BPF_WORD)) {
			read.name = field_name(member->name);
			read.start = member->bit_offset / 8;
		}
	return read;
}

static void add_bytes(struct finder *finder)
{
	members declared = declared_members(finder);
	xr_strings names = { 0 };

	XR_EACH (member, &declared)
		XR_PUSH(finder->arena, &names, field_name(member->name));
	XR_EACH (load, &finder->trail->loads) {
		struct xr_need_read read = bytes_read(finder, load, &declared);

		read.all_names = names;
		if (!read.name || !xr_equal(read.name, "__data")) /* what follows the fields */
			add_read(finder, read, load->instruction);
	}
}

/* Why the trail does not show what is read on this kernel, or NULL. */
static const char *doubt_about(const struct finder *finder)
{
	const struct xr_bpf_trail *trail = finder->trail;

	if (trail->gave_up || trail->loads.count + trail->casts.count > MAX_READS)
		return xr_bpf_too_intricate;
	if (!trail->loads.count)
		return NULL;
	if (gets_registers(finder->need) && !finder->terms.argument_count)
		return "these files have no types for what is read; add BTF or DWARF with --with";
	XR_EACH (one, &trail->switches) {
		const struct xr_bpf_variable *variable = &finder->fit->object->variables.items[one->variable];

		if (variable->kind != XR_BPF_CONSTANT)
			return xr_format(finder->arena, "what is read may depend on %s, which these files do not give",
					 variable->name);
	}
	return NULL;
}

enum xr_code xr_bpf_find_reads(struct xr_need *need, const struct xr_need_trial *trial, struct xr_need_verdict *out)
{
	const struct xr_bpf_subject *subject = need->details;
	struct finder finder = { .need = need, .arena = trial->arena };

	XR_TRY(xr_bpf_fit_of(subject->object, trial, &finder.fit));
	if (gets_registers(need))
		XR_TRY(place_registers(&finder));
	else if (need->kind != XR_NEED_TRACEPOINT)
		place_words(&finder.terms);
	XR_SCRATCH(scratch);

	finder.trail = xr_bpf_walk(scratch, finder.fit, subject->program, &finder.terms);
	need->changes_result |= finder.trail->overrides;
	if ((out->why = doubt_about(&finder)))
		out->answer = XR_NEED_UNDECIDED;
	else if (need->kind == XR_NEED_TRACEPOINT)
		add_bytes(&finder);
	else if (need->kind == XR_NEED_SYSCALL && !need->is_return && xr_bpf_has_syscall_wrappers(trial->target))
		add_syscall_arguments(&finder);
	else
		add_arguments(&finder);
	/* Builds for both orders often lie side by side, so the other one is no failure. */
	if (subject->object->big_endian != trial->target->arch.big_endian)
		*out = (struct xr_need_verdict){
			.answer = XR_NEED_UNDECIDED,
			.why = "a BPF object has the other byte order, so this kernel needs another build of it"
		};
	return XR_OK;
}
