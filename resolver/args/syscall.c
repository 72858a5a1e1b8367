/*
 * The parameters of a system call. SYSCALL_DEFINE gives their names and types to __do_sys_NAME, which is inlined
 * into an entry that takes either plain longs or one pointer to the saved registers.
 */
#include "args/scope.h"
#include "location/convention.h"
#include "object/symbol_name.h"

enum {
	MAX_PARAMETERS = 6
};

static xr_fields bodies_in_unit(const struct xr_arg_scope *scope)
{
	return xr_unit_functions(scope->arena, &scope->types, "__do_sys_");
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

/* Every parameter arrives as a whole word, so that stands in for a type that these files do not have. */
static struct xr_type type_from_text(struct xr_arg_scope *scope, const char *text)
{
	struct xr_type_name name;
	struct xr_type type;

	if (xr_type_name_parse(scope->arena, text, strlen(text), &name) && xr_resolve_type_name(scope, &name, &type))
		return type;
	scope->failure = XR_RESOLVED;
	xr_builtin_type(scope->arch, strchr(text, '*') ? "void" : "unsigned long", &type);
	return strchr(text, '*') ? xr_pointer_to(type) : type;
}

/* BTF has no inlined functions, but the syscall tracer's struct syscall_metadata spells the parameters out. */
static bool parameters_from_metadata(struct xr_arg_scope *scope, xr_fields *out)
{
	size_t word_size = scope->arch.abi->word_size;
	uint64_t address;

	if (!xr_object_address_of(scope->site->object,
				  xr_format(scope->arena, "__syscall_meta__%s", scope->site->syscall), &address))
		return false;
	struct xr_reader metadata = words_at(scope, address, 3 + 8 / word_size);
	const char *name = next_string(scope, &metadata);

	xr_read_bytes(&metadata, 4); /* its number */
	uint64_t count = xr_read_uint(&metadata, 4);

	if (!name || !xr_ends_with(name, scope->site->syscall) || count > MAX_PARAMETERS)
		return false;
	struct xr_reader types = words_at(scope, xr_read_uint(&metadata, word_size), count);
	struct xr_reader names = words_at(scope, xr_read_uint(&metadata, word_size), count);

	for (uint64_t i = 0; i < count; i++) {
		const char *type = next_string(scope, &types);

		name = next_string(scope, &names);
		if (!type || !name || !xr_is_identifier(name))
			return false;
		XR_PUSH(scope->arena, out, (struct xr_field){ .name = name, .type = type_from_text(scope, type) });
	}
	return true;
}

enum entry_style {
	UNKNOWN_STYLE,
	TAKES_LONGS,
	TAKES_REGISTERS,
};

static enum entry_style style_of_entry(struct xr_arg_scope *scope)
{
	const xr_fields *parameters = &scope->prototype.parameters;

	if (!scope->arch.abi->syscall_argument_offsets)
		return TAKES_LONGS;
	if (scope->has_prototype)
		return parameters->count == 1 &&
				       xr_equal(xr_type_resolve(xr_type_resolve(parameters->items->type).target).name,
						"pt_regs")
			       ? TAKES_REGISTERS
			       : TAKES_LONGS;
	if (!xr_starts_with(xr_source_name(scope->arena, scope->site->symbol->name), "sys_"))
		return TAKES_REGISTERS;
	const char *wrapped = xr_target_config(scope->run->target, "ARCH_HAS_SYSCALL_WRAPPER");

	if (!wrapped)
		return UNKNOWN_STYLE;
	return xr_equal(wrapped, "y") ? TAKES_REGISTERS : TAKES_LONGS;
}

static xr_location saved_register(struct xr_arg_scope *scope, size_t position)
{
	const struct xr_abi *abi = scope->arch.abi;
	const struct xr_field *parameters = scope->prototype.parameters.items;
	struct xr_word word = xr_register_word(abi->kernel_calls->argument_registers[0]);

	for (size_t i = 0; i <= position; i++)
		if (i == MAX_PARAMETERS || xr_type_size(parameters[i].type) > abi->word_size)
			return xr_location_missing(scope->arena, "does not have one saved register to itself");
	word.addend = abi->syscall_argument_offsets[position];
	xr_word_read(&word, false);
	return xr_location_of_value(scope->arena, word, xr_type_size(parameters[position].type));
}

enum xr_code xr_bind_syscall(struct xr_arg_scope *scope)
{
	const struct xr_abi *abi = scope->arch.abi;
	/* System calls are asmlinkage. */
	const struct xr_calling_convention *convention =
		abi->kernel_calls->stack_only_variants ? abi->user_calls : abi->kernel_calls;
	enum entry_style style = style_of_entry(scope);
	xr_fields parameters = { 0 };

	if (style == UNKNOWN_STYLE ||
	    (!parameters_from_dwarf(scope, &parameters) && !parameters_from_metadata(scope, &parameters)))
		return scope->code;
	/* A call without parameters is its own entry, and takes the saved registers itself. */
	if (parameters.count == 1 && xr_equal(parameters.items->name, "__unused"))
		parameters.count = 0;
	XR_EACH (binding, &scope->bindings)
		binding->is_listed = false;
	scope->has_prototype = true;
	scope->prototype = (struct xr_prototype){ .parameters = parameters };
	xr_builtin_type(scope->arch, "long", &scope->prototype.result);
	for (size_t i = 0; i < parameters.count; i++)
		XR_PUSH(scope->arena, &scope->bindings,
			(struct xr_binding){
				.name = parameters.items[i].name,
				.type = parameters.items[i].type,
				.is_parameter = true,
				.is_listed = true,
				.user = true,
				.location = style == TAKES_REGISTERS ? saved_register(scope, i)
								     : xr_parameter_location(scope->arena, convention,
											     &scope->prototype, i),
			});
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
