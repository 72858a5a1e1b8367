#include "types/definitions.h"

#include "dwarf/search.h"
#include "dwarf/state.h"
#include "raw_dwarf/libdw_die.h"
#include "raw_dwarf/mentions.h"

struct finds {
	struct xr_die_place defined, declared;
};

struct search {
	unsigned tag;
	const char *name;
	struct xr_mentions mentions;
	xr_units units;
	struct finds *finds; /* one for each unit */
};

/* A variable that was declared earlier takes its name from that declaration. */
static bool has_name(const struct xr_unit_view *view, struct xr_die *die, const char *wanted)
{
	if (die->tag == DW_TAG_variable && !xr_die_has(die, XR_AT_NAME) && xr_die_has(die, XR_AT_ORIGIN) &&
	    !xr_follow_origin(&view, die))
		return false;
	const char *name = xr_die_string(view, die, XR_AT_NAME);

	return name && xr_equal(name, wanted);
}

static enum xr_code search_unit(void *context, size_t index, const struct xr_unit_worker *worker, struct xr_error *err)
{
	const struct search *search = context;
	const struct xr_unit *unit = search->units.items[index];
	struct finds *finds = &search->finds[index];
	struct xr_die_walk walk = { .position = unit->root };
	struct xr_die die;

	if (unit->file != search->mentions.file->common && !xr_unit_may_mention(&search->mentions, unit))
		return XR_OK;
	XR_TRY(xr_view_unit(worker->reader, unit, &walk.view, err));
	while (!finds->defined.unit && xr_next_top_die(&walk, search->tag, &die)) {
		struct xr_die_place *place =
			xr_die_number(&die, XR_AT_DECLARATION) ? &finds->declared : &finds->defined;
		uint64_t offset = die.offset;

		if (has_name(walk.view, &die, search->name))
			*place = (struct xr_die_place){ unit, offset };
	}
	return walk.damaged ? xr_fail_damaged_dwarf(err, unit->file, XR_DEBUG_INFO, walk.position) : XR_OK;
}

static enum xr_code search_units(struct xr_arena *arena, struct xr_dwarf *dwarf, struct search *search,
				 struct xr_error *err)
{
	const xr_strings names = { &search->name, 1, 1 };

	XR_TRY(xr_name_mentions(arena, dwarf->file, &names, true, &search->mentions, err));
	XR_EACH (unit, &dwarf->units)
		XR_PUSH(arena, &search->units, *unit);
	if (dwarf->file->common)
		XR_EACH (unit, &dwarf->file->common->units)
			XR_PUSH(arena, &search->units, unit);
	search->finds = XR_NEW(arena, struct finds, search->units.count);
	return xr_for_units(dwarf, &search->units, search_unit, search, err);
}

static void weigh(struct xr_type_definition *definition, struct xr_type type)
{
	if (definition->search == XR_TYPE_FOUND && !xr_types_agree(definition->type, type)) {
		definition->search = XR_TYPE_AMBIGUOUS;
		definition->rival = type;
	} else if (definition->search == XR_TYPE_ABSENT || xr_type_resolve(definition->type).incomplete) {
		definition->search = XR_TYPE_FOUND;
		definition->type = type;
	}
}

enum xr_code xr_dwarf_find_type(struct xr_dwarf *dwarf, struct xr_arch arch, int tag, const char *name,
				struct xr_type_definition *out, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const char *key = xr_format(scratch, "type %d %s", tag, name);
	const struct xr_type_definition *known = xr_map_get(&dwarf->definitions, key);
	struct search search = { .tag = (unsigned)tag, .name = name };
	Dwarf_Die die;

	*out = known ? *known : (struct xr_type_definition){ .search = XR_TYPE_ABSENT };
	if (known)
		return XR_OK;
	XR_TRY(search_units(scratch, dwarf, &search, err));
	for (size_t i = 0; i < search.units.count && out->search != XR_TYPE_AMBIGUOUS; i++)
		if (search.finds[i].defined.unit && xr_dwarf_die(dwarf, search.finds[i].defined, &die))
			weigh(out, xr_type_at_die(arch, &die));
	xr_map_put(dwarf->arena, &dwarf->definitions, key, xr_memdup(dwarf->arena, out, sizeof(*out)));
	return XR_OK;
}

xr_fields xr_unit_functions(const struct xr_type_scope *scope, const char *prefix)
{
	if (!scope->unit.addr)
		return (xr_fields){ 0 };
	XR_SCRATCH(scratch);
	struct xr_dwarf *dwarf = scope->object->dwarf;
	const char *key = xr_format(scratch, "functions %p %s", scope->unit.addr, prefix);
	xr_fields *functions = xr_map_get(&dwarf->definitions, key);
	Dwarf_Die child;

	if (functions)
		return *functions;
	functions = XR_NEW(dwarf->arena, xr_fields, 1);
	XR_EACH_CHILD (child, &scope->unit)
		if (xr_dw_tag(&child) == DW_TAG_subprogram && xr_starts_with(xr_dw_name(&child), prefix))
			XR_PUSH(dwarf->arena, functions,
				(struct xr_field){ .name = xr_dw_name(&child) + strlen(prefix),
						   .type = xr_type_at_die(scope->object->arch, &child) });
	xr_map_put(dwarf->arena, &dwarf->definitions, key, functions);
	return *functions;
}

/* Another file's static of the same name has no symbol if it was optimised out, but it still has an entry. */
static bool can_be_symbol(const Dwarf_Die *die, const struct xr_symbol *symbol)
{
	return xr_dw_has(die, DW_AT_external) || (!symbol->global && xr_dw_has(die, DW_AT_location));
}

static Dwarf_Die choose_variable(struct xr_dwarf *dwarf, const struct search *search, const struct xr_symbol *symbol)
{
	Dwarf_Die declared = { 0 };
	Dwarf_Die die;

	for (const struct finds *finds = search->finds; finds < search->finds + search->units.count; finds++) {
		if (finds->defined.unit && xr_dwarf_die(dwarf, finds->defined, &die) && can_be_symbol(&die, symbol))
			return die;
		if (!declared.addr && finds->declared.unit && xr_dwarf_die(dwarf, finds->declared, &die))
			declared = die;
	}
	return declared;
}

enum xr_code xr_dwarf_find_variable(struct xr_dwarf *dwarf, const struct xr_symbol *symbol, Dwarf_Die *out, bool *found,
				    struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const char *key = xr_format(scratch, "variable %s", symbol->name);
	const Dwarf_Die *known = xr_map_get(&dwarf->definitions, key);
	struct search search = { .tag = DW_TAG_variable, .name = symbol->name };

	if (known) {
		*out = *known;
	} else {
		XR_TRY(search_units(scratch, dwarf, &search, err));
		*out = choose_variable(dwarf, &search, symbol);
		xr_map_put(dwarf->arena, &dwarf->definitions, key, xr_memdup(dwarf->arena, out, sizeof(*out)));
	}
	*found = out->addr != NULL;
	return XR_OK;
}
