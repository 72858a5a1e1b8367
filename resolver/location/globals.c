#include "location/globals.h"

#include "raw_dwarf/libdw_die.h"
#include "types/definitions.h"

static Dwarf_Die unit_of(const Dwarf_Die *die)
{
	Dwarf_Die copy = *die, unit = { 0 };

	dwarf_diecu(&copy, &unit, NULL, NULL);
	return unit;
}

static bool is_same_file(const Dwarf_Die *a, const Dwarf_Die *b)
{
	return xr_equal(xr_dw_name(a), xr_dw_name(b)) &&
	       xr_equal(xr_dw_string(a, DW_AT_comp_dir), xr_dw_string(b, DW_AT_comp_dir));
}

static bool has_placed_variable(const struct xr_declarations *declarations)
{
	XR_EACH (declaration, &declarations->list) {
		Dwarf_Die placed = xr_placed_entry(declarations, &declaration->die);

		if (xr_entry_has_place(&placed))
			return true;
	}
	return false;
}

static void gather_own(const struct xr_frame *frame, struct xr_declarations *declarations)
{
	Dwarf_Die source = xr_frame_source_unit(frame), code = unit_of(&frame->scope);

	if (!source.addr || !code.addr)
		return;
	xr_gather_declarations(declarations, &source, XR_UNIT_OWN);
	xr_gather_declarations(declarations, &code, XR_UNIT_PLACES);
}

static bool was_moved(const struct xr_frame *frame)
{
	Dwarf_Die source = xr_frame_source_unit(frame);

	return source.addr && source.addr != unit_of(&frame->scope).addr;
}

/* clang's thin link-time optimisation gives an imported function a unit with its file's name and none of its variables.
 */
static bool may_be_stub(const struct xr_frame *frame, const struct xr_declarations *declarations)
{
	return was_moved(frame) && !xr_frame_is_by_gcc(frame) && !declarations->list.count;
}

/* gcc's link-time optimisation places a variable in any partition, and rustc cuts a crate into units as it pleases. */
static enum xr_code gather_elsewhere(const struct xr_frame *frame, struct xr_declarations *declarations,
				     struct xr_error *err)
{
	Dwarf_Die source = xr_frame_source_unit(frame);
	enum xr_language language = xr_frame_language(frame);
	bool by_gcc = xr_frame_is_by_gcc(frame);
	bool is_stub = may_be_stub(frame, declarations);
	bool has_namespaces = language == XR_LANGUAGE_CXX || language == XR_LANGUAGE_RUST;
	xr_dies units;

	if (!has_namespaces && (!was_moved(frame) || has_placed_variable(declarations)))
		return XR_OK;
	XR_TRY(xr_dwarf_units_defining(frame->dwarf, declarations->name, &units, err));
	XR_EACH (unit, &units) {
		if (language == XR_LANGUAGE_RUST ? dwarf_srclang(unit) == DW_LANG_Rust
						 : is_stub && is_same_file(unit, &source))
			xr_gather_declarations(declarations, unit, XR_UNIT_OWN);
		else if (has_namespaces || by_gcc)
			xr_gather_declarations(declarations, unit, XR_UNIT_OTHER);
	}
	return XR_OK;
}

/* Two places in one unit are two variables, as those of a template are. So are two that are not external. */
static bool are_distinct(const struct xr_global *a, const Dwarf_Die *b)
{
	return xr_dw_has(&a->die, DW_AT_location) && xr_dw_has(b, DW_AT_location) &&
	       (a->die.cu == b->cu || !xr_dw_has(b, DW_AT_external));
}

static void add_global(const struct xr_declarations *declarations, const struct xr_declaration *declaration,
		       struct xr_map *seen, xr_globals *out)
{
	struct xr_arena *arena = declarations->arena;
	Dwarf_Die die = xr_placed_entry(declarations, &declaration->die);
	const char *key = xr_format(arena, "%s%.4096s %d %d", declaration->path.exact, xr_dw_name(&die),
				    xr_dw_tag(&die) == DW_TAG_imported_declaration, xr_dw_has(&die, DW_AT_external));
	const size_t *index = xr_map_get(seen, key);
	struct xr_global *known = index ? &out->items[*index] : NULL;

	if (!known || are_distinct(known, &die)) {
		xr_map_put(arena, seen, key, xr_memdup(arena, &out->count, sizeof(out->count)));
		XR_PUSH(arena, out, { die, declaration->die, declaration->path, declaration->is_foreign });
	} else if (!xr_entry_has_place(&known->die) &&
		   (xr_entry_has_place(&die) || dwarf_hasattr(&known->die, DW_AT_declaration))) {
		known->die = die;
	}
}

static xr_globals merged(const struct xr_declarations *declarations)
{
	struct xr_map seen = { 0 };
	xr_globals globals = { 0 };

	XR_EACH (declaration, &declarations->list)
		add_global(declarations, declaration, &seen, &globals);
	return globals;
}

enum xr_code xr_gather_globals(const struct xr_frame *frame, struct xr_declarations *declarations, xr_globals *out,
			       struct xr_error *err)
{
	gather_own(frame, declarations);
	if (!declarations->wants_types)
		XR_TRY(gather_elsewhere(frame, declarations, err));
	*out = merged(declarations);
	return XR_OK;
}

struct xr_variable xr_global_variable(const struct xr_frame *frame, const Dwarf_Die *die)
{
	return (struct xr_variable){ .name = xr_dw_name(die),
				     .symbol = xr_entry_symbol(die),
				     .type = xr_type_of_die(frame->object->arch, die),
				     .die = *die,
				     .is_extern = !xr_entry_has_place(die) && xr_dw_has(die, DW_AT_external) };
}

static void gather_units_like(const struct xr_frame *frame, struct xr_declarations *declarations, Dwarf_Die model,
			      enum xr_unit_role role)
{
	Dwarf_CU *each = NULL;
	Dwarf_Die unit;

	while (dwarf_get_units(xr_dwarf_handle(frame->dwarf), each, &each, NULL, NULL, &unit, NULL) == 0)
		if (unit.addr && is_same_file(&unit, &model))
			xr_gather_declarations(declarations, &unit, role);
}

/* The names that a member of the function's classes, or a variable of some namespace, may take from a global. */
static struct xr_map contested_names(const struct xr_frame *frame, const xr_globals *globals)
{
	xr_dies around = xr_frame_language(frame) == XR_LANGUAGE_CXX ? xr_entries_around(frame->arena, &frame->scope)
								     : (xr_dies){ 0 };
	struct xr_map names = { 0 };

	XR_EACH (scope, &around) {
		xr_fields members = xr_type_named_members(frame->arena, xr_type_at_die(frame->object->arch, scope));

		XR_EACH (member, &members)
			xr_set_add(frame->arena, &names, member->name);
	}
	XR_EACH (global, globals)
		if (*global->path.written)
			xr_set_add(frame->arena, &names, xr_dw_name(&global->die));
	return names;
}

xr_variables xr_frame_globals(const struct xr_frame *frame)
{
	struct xr_declarations declarations = { .arena = frame->arena };
	xr_variables variables = { 0 };

	if (!xr_frame_is_described(frame))
		return variables;
	gather_own(frame, &declarations);
	if (may_be_stub(frame, &declarations))
		gather_units_like(frame, &declarations, xr_frame_source_unit(frame), XR_UNIT_OWN);
	else if (was_moved(frame) && xr_frame_is_by_gcc(frame))
		gather_units_like(frame, &declarations, unit_of(&frame->scope), XR_UNIT_PLACES);
	xr_globals globals = merged(&declarations);
	struct xr_map contested = contested_names(frame, &globals);

	XR_EACH (global, &globals) {
		struct xr_variable variable = xr_global_variable(frame, &global->die);
		const char *path = global->path.written;

		/* An argument cannot spell a template's arguments. */
		if (strchr(path, '<'))
			continue;
		if (*path || xr_map_get(&contested, variable.name))
			variable.name = xr_format(frame->arena, "%s%.4096s", *path ? path : "::", variable.name);
		XR_PUSH(frame->arena, &variables, variable);
	}
	return variables;
}
