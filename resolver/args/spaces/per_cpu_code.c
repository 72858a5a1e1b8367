/* gcc does not record __percpu, but code shows it: such a member gets the allocator's result, or goes to its free. */
#include "args/spaces/per_cpu_code.h"

#include "dwarf/lines/source.h"
#include "flow/values.h"
#include "location/convention.h"

#include <inttypes.h>

static const char allocators[] = "__alloc_percpu __alloc_percpu_gfp __devm_alloc_percpu pcpu_alloc_noprof";
static const char releaser[] = "free_percpu";

struct findings {
	struct xr_map keys;    /* a set */
	struct xr_map globals; /* a set of the addresses of pointers */
	bool has_untraced;
};

struct search {
	struct xr_object *object;
	struct findings *found;
	struct xr_values values;
};

static bool handles_per_cpu_memory(const char *function)
{
	return xr_equal(function, releaser) || xr_is_word_of(function, allocators);
}

/* Each unit describes a struct anew. One without a tag is known by its size. */
static const char *key_of(struct xr_arena *arena, struct xr_type structure, const char *member)
{
	return xr_format(arena, "%s %" PRIu64 " %s", xr_type_resolve(structure).name, xr_type_size(structure), member);
}

/* ---- From an access to a member ---- */

static bool holds_pointers(struct xr_type type)
{
	const struct xr_type_info info = xr_type_resolve(type);

	return (info.kind == XR_TYPE_ARRAY ? xr_type_resolve(info.target) : info).kind == XR_TYPE_POINTER;
}

/* A union's members are left out, as nothing tells which is meant. */
static bool add_member_at(struct search *search, struct xr_type type, uint64_t offset, int depth)
{
	const struct xr_type_info info = xr_type_resolve(type);

	if (info.kind != XR_TYPE_STRUCT || depth == XR_MAX_TYPE_DEPTH)
		return false;
	const xr_fields members = xr_type_members(search->values.arena, type);

	XR_EACH (member, &members) {
		const uint64_t within = offset - member->bit_offset / 8;

		if (within >= xr_type_size(member->type))
			continue;
		if (!holds_pointers(member->type))
			return add_member_at(search, member->type, within, depth + 1);
		xr_set_add(search->object->arena, &search->found->keys,
			   key_of(search->values.arena, type, member->name));
		return true;
	}
	return false;
}

static bool add_member_behind_variables(struct search *search, const struct xr_frame *frame, struct xr_sum address)
{
	const xr_variables variables = xr_frame_variables(frame);
	bool is_found = false;

	XR_EACH (variable, &variables) {
		const struct xr_type_info type = xr_type_resolve(variable->type);

		if (type.kind != XR_TYPE_POINTER)
			continue;
		const xr_location location = xr_described_location(frame, variable);

		if (xr_register_of_piece(location.items) == address.base)
			is_found |= add_member_at(search, type.target,
						  (uint64_t)(address.offset - location.items->word.addend), 0);
	}
	return is_found;
}

static bool add_member(struct search *search, const struct xr_step *step, const struct xr_operation *access)
{
	const struct xr_held address = xr_value_of_sum(&search->values, step, access);

	if (!address.unknown.source) {
		*xr_map_slot(search->object->arena, &search->found->globals, &address.constant, sizeof(uint64_t)) =
			search->found;
		return true;
	}
	struct xr_frame frame = { search->values.arena, search->object, search->object->dwarf, .address = step->address,
				  .at_any_byte = true };
	const xr_frames callers = xr_frame_enter(&frame, (struct xr_die_place){ 0 }, XR_FRAME_INNERMOST);

	if (!xr_frame_is_described(&frame) || access->sum.index != XR_NO_REGISTER)
		return false;
	bool is_found = add_member_behind_variables(search, &frame, access->sum);

	XR_EACH (caller, &callers)
		is_found |= add_member_behind_variables(search, caller, access->sum);
	return is_found;
}

/* ---- From a call to an access ---- */

/* Its source is 0 if other ways come to the next instruction too. */
static struct xr_held result_of_call(struct xr_values *values, const struct xr_step *call)
{
	const struct xr_step *last = xr_fork_of(call), *next = last->next.count == 1 ? *last->next.items : NULL;

	return next && !xr_step_is_join(next)
		       ? xr_value_before(values, next, NULL, values->object->arch.abi->result_register)
		       : (struct xr_held){ 0 };
}

static bool add_holders(struct search *search, struct xr_held pointer)
{
	struct xr_values *values = &search->values;
	bool is_found = false;

	XR_EACH (step, &values->flow->steps)
		XR_EACH (access, xr_operations_of(values, step)) {
			if ((access->kind != XR_LOADS && access->kind != XR_STORES) || access->reg >= XR_UNTRACKED ||
			    access->size != search->object->arch.abi->word_size || xr_values_are_exhausted(values))
				continue;
			const struct xr_held held = access->kind == XR_LOADS
							    ? xr_value_before(values, step, access + 1, access->reg)
							    : xr_value_stored(values, step, access);

			if (held.unknown.source == pointer.unknown.source && !values->has_guessed && !held.shift &&
			    xr_value_offset(held) == xr_value_offset(pointer))
				is_found |= add_member(search, step, access);
		}
	return is_found;
}

static void search_function(struct xr_object *object, const struct xr_symbol *function, struct findings *found)
{
	XR_SCRATCH(scratch);
	const struct xr_flow flow = xr_flow_of(scratch, object, function);
	const struct xr_calling_convention *convention = xr_convention_of(object);
	struct search search = { object, found, xr_new_values(scratch, object, &flow) };

	XR_EACH (step, &flow.steps) {
		const struct xr_symbol *callee =
			step->target && xr_step_calls(step) ? xr_object_symbol_at(object, step->target) : NULL;
		const char *name = callee ? callee->name : xr_step_calls(step) ? step->import : NULL;

		if (!name || !handles_per_cpu_memory(name + (*name == '.')))
			continue;
		const bool releases = xr_ends_with(name, releaser);
		const struct xr_held pointer =
			releases ? xr_argument_of_call(&search.values, step, *convention->argument_registers)
				 : result_of_call(&search.values, step);

		if (!pointer.unknown.source || search.values.has_guessed || !add_holders(&search, pointer))
			found->has_untraced |= !releases;
	}
}

/* ---- Which code is read ---- */

static void search_module(struct xr_object *module, struct findings *found)
{
	const struct xr_elf_symbols symbols =
		xr_elf_symbols(module->elf, xr_elf_section_of_type(module->elf, SHT_SYMTAB));
	struct xr_elf_symbol import;
	bool imports_any = false;

	for (size_t i = 1; !imports_any && xr_elf_symbol(&symbols, i, &import); i++)
		imports_any = !import.section && handles_per_cpu_memory(import.name);
	if (!imports_any)
		return;
	XR_EACH (symbol, &module->symtab->symbols)
		if (xr_symbol_is_code(symbol) && symbol == xr_symtab_containing(module->symtab, symbol->address))
			search_function(module, symbol, found);
}

static void search_unit(struct xr_arg_scope *scope, const struct xr_unit *unit, struct findings *found)
{
	XR_SCRATCH(scratch);
	struct xr_object *vmlinux = scope->site->object;
	const xr_fields declared = xr_unit_functions(&scope->types, "");
	bool declares_any = false;

	XR_EACH (function, &declared)
		declares_any = declares_any || handles_per_cpu_memory(function->name);
	if (!declares_any)
		return;
	const xr_ranges code = xr_dwarf_code_of_unit(scratch, vmlinux->dwarf, unit);
	const xr_symbol_list *symbols = &vmlinux->symtab->symbols;

	XR_EACH (range, &code)
		for (size_t i = xr_symtab_lower_bound(vmlinux->symtab, range->start);
		     i < symbols->count && symbols->items[i].address < range->end; i++)
			if (xr_symbol_is_code(&symbols->items[i]) && !symbols->items[i].label)
				search_function(vmlinux, &symbols->items[i], found);
}

static const struct findings *members_near(struct xr_arg_scope *scope)
{
	static const struct findings none;
	struct xr_object *object = scope->site->object;
	const bool is_module = object->kind == XR_OBJECT_MODULE;
	const struct xr_unit *unit = is_module ? NULL : scope->site->scope.unit;

	if (object->kind == XR_OBJECT_USER || !object->elf || !xr_frame_is_described(&scope->frame) ||
	    !xr_frame_is_by_gcc(&scope->frame) || (!is_module && !unit))
		return &none;
	struct findings *found = xr_map_find(&object->per_cpu_members, &unit, sizeof(void *));

	if (found)
		return found;
	found = XR_NEW(object->arena, struct findings, 1);
	if (is_module)
		search_module(object, found);
	else
		search_unit(scope, unit, found);
	*xr_map_slot(object->arena, &object->per_cpu_members, &unit, sizeof(void *)) = found;
	return found;
}

bool xr_code_shows_per_cpu_member(struct xr_arg_scope *scope, struct xr_type structure, const struct xr_field *member)
{
	const struct xr_map *keys = holds_pointers(member->type) ? &members_near(scope)->keys : NULL;

	return keys && keys->count && xr_map_get(keys, key_of(scope->arena, structure, member->name));
}

bool xr_code_shows_per_cpu_global(struct xr_arg_scope *scope, const struct xr_value_piece *pointer)
{
	const uint64_t address = pointer->word.number + (uint64_t)pointer->word.addend;

	return pointer->kind == XR_PIECE_MEMORY && pointer->word.base == XR_WORD_ADDRESS && !pointer->word.read_count &&
	       pointer->word.object == scope->site->object &&
	       xr_map_find(&members_near(scope)->globals, &address, sizeof(address));
}

bool xr_code_hides_per_cpu_pointer(struct xr_arg_scope *scope)
{
	return members_near(scope)->has_untraced;
}
