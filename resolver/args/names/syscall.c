/*
 * The parameters of a system call. SYSCALL_DEFINE gives their names and types to __do_sys_NAME, which is inlined
 * into an entry that takes either plain longs or one pointer to the saved registers.
 */
#include "args/scope.h"
#include "kernel/syscall_types.h"
#include "location/convention.h"
#include "object/symbol_name.h"

enum {
	MAX_PARAMETERS = 6
};

static xr_fields bodies_in_unit(const struct xr_arg_scope *scope)
{
	return xr_unit_functions(&scope->types, "__do_sys_");
}

static bool parameters_from_dwarf(struct xr_arg_scope *scope, xr_fields *out)
{
	xr_fields bodies = bodies_in_unit(scope);

	XR_EACH (body, &bodies) {
		if (xr_equal(body->name, scope->site->syscall)) {
			*out = xr_type_prototype(scope->arena, body->type).parameters;
			return true;
		}
	}
	return false;
}

/* A reader of `count` words at `address`, which overruns at once if the files lack them. */
static struct xr_reader words_at(struct xr_arg_scope *scope, uint64_t address, uint64_t count)
{
	struct xr_reader reader = { .big_endian = scope->arch.big_endian };

	xr_arg_check(scope, xr_object_table(scope->arena, scope->site->object, address,
					    count * scope->arch.abi->word_size, &reader.bytes, scope->run->err));
	return reader;
}

static const char *next_string(struct xr_arg_scope *scope, struct xr_reader *pointers)
{
	return xr_string_at(xr_object_bytes(scope->site->object, xr_read_uint(pointers, scope->arch.abi->word_size)),
			    0);
}

static struct xr_type type_from_text(struct xr_arg_scope *scope, const char *text)
{
	struct xr_type_name name;
	struct xr_type type;

	if (xr_type_name_parse(scope->arena, text, strlen(text), &name) && xr_resolve_type_name(scope, &name, &type))
		return type;
	scope->failure = XR_RESOLVED;
	xr_builtin_type(scope->arch, strchr(text, '*') ? "void" : xr_plain_syscall_type(text), &type);
	return strchr(text, '*') ? xr_pointer_to(type) : type;
}

/* Where struct syscall_metadata has the members that are read, in bits and in memory order. */
struct metadata_layout {
	struct xr_field count, types, names;
};

/* Without types, the count is taken for an int. */
static struct metadata_layout layout_of_metadata(struct xr_arg_scope *scope)
{
	uint64_t word = scope->arch.abi->word_size * 8ULL;
	struct metadata_layout layout = { { .bit_offset = word + 32, .bit_size = 32 },
					  { .bit_offset = word + 64 },
					  { .bit_offset = 2 * word + 64 } };
	struct xr_type_definition found = { 0 };

	xr_arg_check(scope, xr_find_type(&scope->types, XR_TYPE_STRUCT, "syscall_metadata", &found, scope->run->err));
	xr_fields members =
		found.search == XR_TYPE_FOUND ? xr_type_members(scope->arena, found.type) : (xr_fields){ 0 };

	XR_EACH (member, &members) {
		if (xr_equal(member->name, "nb_args"))
			layout.count = *member;
		else if (xr_equal(member->name, "types"))
			layout.types = *member;
		else if (xr_equal(member->name, "args"))
			layout.names = *member;
	}
	if (!layout.count.bit_size)
		layout.count.bit_size = (unsigned)XR_MIN(xr_type_size(layout.count.type), 4U) * 8;
	return layout;
}

static uint64_t member_at(struct xr_arg_scope *scope, uint64_t address, uint64_t bit_offset, unsigned bits)
{
	struct xr_reader reader = words_at(scope, address + bit_offset / 8, 1);
	unsigned width = scope->arch.abi->word_size * 8U, first = bit_offset % 8;
	uint64_t word = xr_read_uint(&reader, width / 8);

	if (!bits || first + bits > width)
		return UINT64_MAX;
	return word >> (reader.big_endian ? width - first - bits : first) & UINT64_MAX >> (64 - bits);
}

/* BTF has no inlined functions, but the syscall tracer's struct syscall_metadata spells the parameters out. */
static bool parameters_from_metadata(struct xr_arg_scope *scope, xr_fields *out)
{
	unsigned word_bits = scope->arch.abi->word_size * 8U;
	uint64_t address;

	if (!xr_object_address_of(scope->site->object,
				  xr_format(scope->arena, "__syscall_meta__%s", scope->site->syscall), &address))
		return false;
	struct metadata_layout layout = layout_of_metadata(scope);
	struct xr_reader first_member = words_at(scope, address, 1);
	const char *name = next_string(scope, &first_member);
	uint64_t count = member_at(scope, address, layout.count.bit_offset, layout.count.bit_size);

	/* After 6.12 it has the first 7 bits of that int, and the file has zeros in the rest. */
	if (count > MAX_PARAMETERS && !layout.count.name)
		count = member_at(scope, address, layout.count.bit_offset, 7);
	if (!name || !xr_ends_with(name, scope->site->syscall) || count > MAX_PARAMETERS)
		return false;
	struct xr_reader types = words_at(scope, member_at(scope, address, layout.types.bit_offset, word_bits), count);
	struct xr_reader names = words_at(scope, member_at(scope, address, layout.names.bit_offset, word_bits), count);

	for (uint64_t i = 0; i < count; i++) {
		const char *type = next_string(scope, &types);

		name = next_string(scope, &names);
		if (!type || !name || !xr_is_identifier(name))
			return false;
		XR_PUSH(scope->arena, out, (struct xr_field){ .name = name, .type = type_from_text(scope, type) });
	}
	return true;
}

static bool has_symbol(const struct xr_arg_scope *scope, const char *name)
{
	return xr_symtab_family(scope->site->object->symtab, name) != NULL;
}

static bool takes_saved_registers(struct xr_arg_scope *scope)
{
	const struct xr_abi *abi = scope->arch.abi;
	const xr_fields *parameters = &scope->prototype.parameters;
	const char *witness = abi->syscalls->saved_registers_witness;

	if (!abi->syscall_argument_offsets)
		return false;
	/* A call without parameters may declare none in either style. */
	if (scope->has_prototype && parameters->count)
		return parameters->count == 1 &&
		       xr_equal(xr_type_resolve(xr_type_resolve(parameters->items->type).target).name, "pt_regs");
	if (witness && !has_symbol(scope, witness))
		return false;
	if (!xr_starts_with(xr_source_name(scope->arena, scope->site->symbol->name), "sys_"))
		return true;
	/* An entry that takes longs has a second name. */
	return witness && !has_symbol(scope, "__se_sys_read");
}

/* These leave the registers of another program or context where their arguments were saved. */
static bool replaces_registers(const char *call)
{
	return xr_starts_with(call, "execve") || xr_equal(call, "swapcontext") || xr_ends_with(call, "sigreturn");
}

static xr_location saved_register(struct xr_arg_scope *scope, const struct xr_prototype *prototype, size_t position)
{
	const struct xr_abi *abi = scope->arch.abi;
	const struct xr_field *parameters = prototype->parameters.items;
	struct xr_word word = xr_register_word(abi->kernel_calls->argument_registers[0]);

	if (scope->is_return && replaces_registers(scope->site->syscall))
		return xr_location_missing(scope->arena,
					   "is overwritten when this call succeeds; record it in a probe on the entry");
	for (size_t i = 0; i <= position; i++)
		if (i == MAX_PARAMETERS || xr_type_size(parameters[i].type) > abi->word_size)
			return xr_location_missing(scope->arena, "does not have one saved register to itself");
	word.addend = abi->syscall_argument_offsets[position];
	xr_word_read(&word, false);
	return xr_location_of_value(scope->arena, word, xr_type_size(parameters[position].type));
}

/* `model` says what the bindings have in common. */
static struct xr_prototype bind_parameters(struct xr_arg_scope *scope, xr_fields parameters, bool are_saved,
					   struct xr_binding model)
{
	const struct xr_abi *abi = scope->arch.abi;
	/* System calls are asmlinkage. */
	const struct xr_calling_convention *convention =
		abi->kernel_calls->stack_only_variants ? abi->user_calls : abi->kernel_calls;
	struct xr_prototype prototype = { .parameters = parameters };

	xr_builtin_type(scope->arch, "long", &prototype.result);
	model.is_parameter = model.user = true;
	for (size_t i = 0; i < parameters.count; i++) {
		model.name = parameters.items[i].name;
		model.type = parameters.items[i].type;
		model.location = are_saved ? saved_register(scope, &prototype, i)
					   : xr_parameter_location(scope->arena, convention, &prototype, i);
		XR_PUSH(scope->arena, &scope->bindings, model);
	}
	return prototype;
}

/* A call without parameters is its own entry, and takes the saved registers itself. */
static bool is_placeholder(const xr_fields *parameters)
{
	return parameters->count == 1 && xr_equal(parameters->items->name, "__unused");
}

enum xr_code xr_bind_syscall(struct xr_arg_scope *scope)
{
	bool are_saved = takes_saved_registers(scope);
	xr_fields words = { 0 }, parameters = { 0 };
	struct xr_field word = { 0 };

	xr_builtin_type(scope->arch, "unsigned long", &word.type);
	for (int number = 1; number <= MAX_PARAMETERS; number++) {
		word.name = xr_format(scope->arena, "$arg%d", number);
		XR_PUSH(scope->arena, &words, word);
	}
	bind_parameters(scope, words, are_saved, (struct xr_binding){ .untyped = true });
	if (!parameters_from_dwarf(scope, &parameters) && !parameters_from_metadata(scope, &parameters) &&
	    !is_placeholder(&scope->prototype.parameters))
		return scope->code;
	if (is_placeholder(&parameters))
		parameters.count = 0;
	XR_EACH (binding, &scope->bindings)
		binding->is_listed = false;
	scope->has_prototype = true;
	scope->prototype = bind_parameters(scope, parameters, are_saved, (struct xr_binding){ .is_listed = true });
	return scope->code;
}

bool xr_is_named_like_user_pointer(const struct xr_arg_scope *scope, const char *name)
{
	xr_fields bodies = bodies_in_unit(scope);

	XR_EACH (body, &bodies) {
		xr_fields parameters = xr_type_prototype(scope->arena, body->type).parameters;

		XR_EACH (parameter, &parameters)
			if (xr_equal(parameter->name, name) && xr_type_resolve(parameter->type).kind == XR_TYPE_POINTER)
				return true;
	}
	return false;
}
