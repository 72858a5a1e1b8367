/* From a file to its needs: for each program its hook, and then what it accesses and which externs it uses. */
#include "bpf/arithmetic.h"
#include "bpf/bpf.h"
#include "bpf/fit.h"
#include "bpf/hooks.h"
#include "bpf/judge.h"

enum {
	MAX_OBJECTS = 1024,
	MAX_NEEDS = 100000,
	/* Programs share subprograms, and every hook is held against the loader's names, so the work has a bound. */
	MAX_WORK = 1 << 26,
	COST_OF_A_NAME = 8,
	MAX_SETUP = 12, /* instructions before a call */
};

typedef XR_VEC(struct xr_bpf_object *) object_list;

struct collector {
	struct xr_arena *arena, *scratch;
	const struct xr_file *file;
	xr_needs *out;
	struct xr_bpf_loader loader;
	bool is_for_go; /* cilium/ebpf loads it */
	size_t budget;
	bool *is_surveyed; /* for each function of the present object */
};

/* One program's accesses and externs. */
struct survey {
	struct collector *collector;
	const struct xr_bpf_object *object;
	uint32_t program;
	const struct xr_need *hook; /* NULL for a function that no program calls */
	struct xr_arena *scratch;
	XR_VEC(uint32_t) functions; /* it and those that it calls */
	struct xr_map seen, subjects;
};

static void place(struct xr_need *need, const struct xr_bpf_instruction *instruction)
{
	need->source = instruction->file;
	need->line = instruction->line;
}

static void add_need(struct collector *collector, struct xr_need need)
{
	XR_PUSH(collector->arena, collector->out, need);
	if (collector->out->count > MAX_NEEDS)
		collector->budget = 0;
}

/* ---- Accesses and externs ---- */

/* A row in the program's branch. It is made when `text` first comes up, and holds every point that has it. */
static void add_point(struct survey *survey, struct xr_need need, uint32_t point, uint32_t at)
{
	struct xr_arena *arena = survey->collector->arena;
	struct xr_bpf_subject *subject = xr_map_get(&survey->subjects, need.text);

	if (!subject) {
		subject = XR_NEW(arena, struct xr_bpf_subject, 1);
		*subject = (struct xr_bpf_subject){ .object = survey->object, .program = survey->program };
		xr_map_put(survey->scratch, &survey->subjects, need.text, subject);
		need.text =
			xr_format(arena, "%s in %s", need.text, survey->object->functions.items[survey->program].name);
		need.judge = xr_bpf_judge_points;
		need.details = subject;
		place(&need, &survey->object->code.items[at]);
		add_need(survey->collector, need);
	}
	if (!subject->points.count || subject->points.items[subject->points.count - 1] != point)
		XR_PUSH(arena, &subject->points, point);
}

static struct xr_need in_branch(const struct survey *survey, const char *text)
{
	return (struct xr_need){ .kind = XR_NEED_OWN,
				 .text = text,
				 .optional = survey->hook->optional,
				 .choice = survey->hook->choice,
				 .branch = survey->hook->branch };
}

/* clang leaves the sum for a member's address on the line before, so the call that copies from it tells. */
static uint32_t place_of_access(const struct xr_bpf_object *object, const struct xr_bpf_access *access)
{
	const struct xr_bpf_instruction *code = object->code.items;
	uint32_t at = access->instruction, end = (uint32_t)XR_MIN(object->code.count, at + (size_t)MAX_SETUP);

	if (access->kind != XR_BPF_FIELD_OFFSET || xr_bpf_class_of(&code[at]) < XR_BPF_COMPUTE32)
		return at;
	while (at < end && xr_bpf_class_of(&code[at]) != XR_BPF_JUMP && xr_bpf_class_of(&code[at]) != XR_BPF_JUMP32)
		at++;
	return at < end && code[at].code == XR_BPF_CALL ? at : access->instruction;
}

static void add_access(struct survey *survey, uint32_t at)
{
	uint32_t point = survey->object->code.items[at].access - 1;
	const struct xr_bpf_access *access = &survey->object->accesses.items[point];

	if (survey->hook && access->kind != XR_BPF_TYPE_LOCAL_ID)
		add_point(survey, in_branch(survey, access->text), point, place_of_access(survey->object, access));
}

/* libbpf resolves every strong extern, whichever programs it loads. */
static void add_extern(struct survey *survey, uint32_t index, uint32_t at)
{
	static const char *const nouns[] = { [XR_BPF_KCONFIG] = "kconfig",
					     [XR_BPF_KSYM] = "ksym",
					     [XR_BPF_KFUNC] = "kfunc",
					     [XR_BPF_UNDEFINED] = "extern" };
	const struct xr_bpf_variable *variable = &survey->object->variables.items[index];

	if (variable->kind == XR_BPF_CONSTANT || (variable->is_weak && !survey->hook))
		return;
	const char *text = xr_format(survey->scratch, "%s %s", nouns[variable->kind], variable->name);
	struct xr_need need =
		variable->is_weak ? in_branch(survey, text) : (struct xr_need){ .kind = XR_NEED_OWN, .text = text };

	if (variable->kind == XR_BPF_UNDEFINED) {
		need.kind = XR_NEED_UNREAD;
		need.name = "another object must define this; check the one that they are linked into";
	}
	add_point(survey, need, xr_bpf_variable_point(survey->object, index), at);
}

static void add_function(struct survey *survey, uint32_t function)
{
	void **slot = xr_map_slot(survey->scratch, &survey->seen, &function, sizeof(function));

	if (!*slot)
		XR_PUSH(survey->scratch, &survey->functions, function);
	*slot = survey;
	survey->collector->is_surveyed[function] = true;
}

static void survey_program(struct collector *collector, const struct xr_bpf_object *object, uint32_t program,
			   const struct xr_need *hook)
{
	XR_SCRATCH(scratch);
	struct survey survey = {
		.collector = collector, .object = object, .program = program, .hook = hook, .scratch = scratch
	};

	XR_VEC(uint32_t) tests = { 0 }; /* last, so that a row points at the access and not at a test of it */

	add_function(&survey, program);
	for (size_t i = 0; i < survey.functions.count; i++) {
		const struct xr_bpf_function *function = &object->functions.items[survey.functions.items[i]];

		for (uint32_t at = function->start; at < function->end && xr_bpf_spend(&collector->budget, 1); at++) {
			const struct xr_bpf_instruction *instruction = &object->code.items[at];
			uint32_t access = instruction->access;

			if (access || instruction->link)
				xr_bpf_spend(&collector->budget, COST_OF_A_NAME);
			if (access && xr_bpf_is_test(&object->accesses.items[access - 1]))
				XR_PUSH(scratch, &tests, at);
			else if (access)
				add_access(&survey, at);
			if (instruction->link == XR_BPF_TO_FUNCTION)
				add_function(&survey, instruction->linked);
			else if (instruction->link == XR_BPF_TO_VARIABLE)
				add_extern(&survey, instruction->linked, at);
		}
	}
	XR_EACH (at, &tests)
		add_access(&survey, *at);
}

/* ---- Hooks ---- */

static bool may_ask_loader(struct collector *collector, const char *function)
{
	return xr_bpf_spend(&collector->budget,
			    collector->loader.names.count * (strlen(function) / COST_OF_A_NAME + 1));
}

/* `text` is NULL for a program that has no hook to check. */
static struct xr_need hook_of(struct collector *collector, const struct xr_bpf_object *object, uint32_t program)
{
	struct xr_arena *arena = collector->arena;
	const struct xr_bpf_function *function = &object->functions.items[program];
	struct xr_bpf_subject subject = { .object = object, .program = program };
	struct xr_need hook = { .details = xr_memdup(arena, &subject, sizeof(subject)) };
	const char *section = function->section;

	/* A program without a target is often named after the one that its loader gives it. */
	if (!strchr(section, '/') && may_ask_loader(collector, function->name) &&
	    xr_bpf_loader_respells(&collector->loader, function->name))
		section = xr_format(arena, "%s/%s", section, function->name);
	if (xr_bpf_hook_of(arena, section, &hook))
		hook.text = strchr(section, '/') ? section : xr_format(arena, "%s in %s", section, function->name);
	if (hook.kind <= XR_NEED_BTF_TRACEPOINT)
		hook.find_reads = xr_bpf_find_reads;
	place(&hook, &object->code.items[function->start]);
	return hook;
}

/* The program's accesses stay outside this choice, since it makes them wherever it is attached. */
static void add_with_stand_ins(struct collector *collector, const char *owner, struct xr_need hook)
{
	struct xr_arena *arena = collector->arena;
	xr_strings names = { 0 };

	if (!hook.choice && !hook.offset && (hook.kind == XR_NEED_KPROBE || hook.kind == XR_NEED_FENTRY) &&
	    may_ask_loader(collector, hook.name))
		names = xr_bpf_stand_ins(collector->scratch, &collector->loader, hook.name);
	/* cilium/ebpf tries the system call of that name next, and libbpf does not. */
	bool may_be_call = collector->is_for_go && !hook.choice && hook.kind == XR_NEED_KPROBE && !hook.offset &&
			   xr_starts_with(hook.name, "sys_");

	if (names.count || may_be_call) {
		hook.choice = xr_format(arena, "%s stand-ins %s", owner, hook.name);
		hook.branch = hook.name;
	}
	add_need(collector, hook);
	XR_EACH (name, &names) {
		struct xr_need other = hook;

		other.name = other.branch = *name;
		other.text = xr_format(arena, "%s as %s", hook.text, *name);
		add_need(collector, other);
	}
	if (may_be_call) {
		hook.kind = XR_NEED_SYSCALL;
		hook.name += strlen("sys_");
		hook.branch = xr_format(arena, "the system call %s", hook.name);
		hook.text = xr_format(arena, "%s as a system call", hook.text);
		add_need(collector, hook);
	}
}

/* One row stands for all the programs whose targets are left to the loader. */
static void add_open_hooks(struct collector *collector, const xr_needs *hooks)
{
	struct xr_need need = { 0 };
	xr_strings names = { 0 };

	XR_EACH (hook, hooks) {
		if (!hook->text || hook->name != xr_bpf_set_at_run_time)
			continue;
		if (!names.count)
			need = *hook;
		XR_PUSH(collector->scratch, &names, hook->text);
	}
	if (names.count > 1) {
		need.text = xr_format(collector->arena, "%s and %zu more", need.text, names.count - 1);
		need.name = xr_format(collector->arena, "the loader sets the targets of these at run time: %s",
				      xr_join(collector->scratch, &names, names.count));
	}
	if (names.count)
		add_need(collector, need);
}

static void add_object(struct collector *collector, const struct xr_bpf_object *object, const char *owner)
{
	xr_needs hooks = { 0 };

	collector->is_surveyed = XR_NEW(collector->scratch, bool, object->functions.count);
	XR_EACH (function, &object->functions)
		if (function->section)
			XR_PUSH(collector->scratch, &hooks,
				hook_of(collector, object, (uint32_t)(function - object->functions.items)));
	xr_bpf_open_named_pairs(&hooks);
	xr_bpf_pair_twins(collector->arena, owner, &hooks);
	add_open_hooks(collector, &hooks);
	XR_EACH (hook, &hooks) {
		if (hook->text && hook->name != xr_bpf_set_at_run_time && collector->budget)
			add_with_stand_ins(collector, owner, *hook);
		survey_program(collector, object, ((const struct xr_bpf_subject *)hook->details)->program, hook);
	}
	for (uint32_t i = 0; i < object->functions.count; i++)
		if (!collector->is_surveyed[i])
			survey_program(collector, object, i, NULL);
}

/* ---- The file ---- */

static void note_own_names(struct collector *collector, const struct xr_bpf_object *object)
{
	XR_EACH (function, &object->functions) {
		xr_bpf_note_own_name(collector->scratch, &collector->loader, function->name);
		if (function->section)
			xr_bpf_note_own_name(collector->scratch, &collector->loader, xr_base_name(function->section));
	}
}

static enum xr_code open_objects(struct collector *collector, object_list *out, struct xr_error *err)
{
	struct xr_bytes rest = collector->file->bytes;

	for (;;) {
		struct xr_file part = { .name = collector->file->name, .bytes = xr_bpf_find_object(rest) };
		struct xr_bpf_object *object;
		size_t size;

		xr_bpf_read_loader(collector->scratch, &collector->loader,
				   xr_slice_head(rest, rest.size - part.bytes.size));
		if (!part.bytes.size)
			return XR_OK;
		if (out->count == MAX_OBJECTS)
			return xr_fail(err, XR_E_LIMIT, part.name, "a program holds at most %d BPF objects",
				       MAX_OBJECTS);
		XR_TRY(xr_bpf_open(collector->arena, &part, &object, &size, err));
		XR_PUSH(collector->scratch, out, object);
		note_own_names(collector, object);
		rest = xr_slice_from(part.bytes, size);
	}
}

/* bpf2go names its objects so, and a Go program lists its modules. */
static bool is_for_go(const struct xr_file *file)
{
	static const char module[] = "\ndep\tgithub.com/cilium/ebpf\t";

	return xr_ends_with(file->name, "_bpfel.o") || xr_ends_with(file->name, "_bpfeb.o") ||
	       xr_bytes_find(file->bytes, module, strlen(module)).size;
}

static enum xr_code read_file(struct xr_arena *arena, const struct xr_file *file, xr_needs *out, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct collector collector = { .arena = arena,
				       .scratch = scratch,
				       .file = file,
				       .out = out,
				       .is_for_go = is_for_go(file),
				       .budget = MAX_WORK };
	object_list objects = { 0 };

	XR_TRY(open_objects(&collector, &objects, err));
	for (size_t i = 0; i < objects.count; i++)
		add_object(&collector, objects.items[i], xr_format(scratch, "%zu", i));
	if (!collector.budget)
		return xr_fail(err, XR_E_LIMIT, file->name,
			       "its BPF programs are too many or too large: they may make %d rows", MAX_NEEDS);
	return XR_OK;
}

static bool recognises(struct xr_bytes bytes)
{
	return xr_is_elf(bytes) && xr_bpf_find_object(bytes).size;
}

const struct xr_tracer_format xr_bpf_objects = { .noun = "a BPF object", .recognises = recognises, .read = read_file };
