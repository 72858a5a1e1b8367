#include "types/definitions.h"

#include "dwarf/search.h"
#include "dwarf/state.h"
#include "raw_dwarf/libdw_die.h"
#include "raw_dwarf/mentions.h"
#include "types/declarations.h"

enum {
	MAX_NAMESAKES_IN_UNIT = 256
};

struct finds {
	XR_VEC(struct xr_die_place) defined;
	struct xr_die_place declared;
};

struct search {
	unsigned tag;
	const char *name;
	bool enters_namespaces;
	size_t most; /* definitions in one unit */
	struct xr_mentions mentions;
	xr_units units;
	struct finds *finds; /* one for each unit */
};

/* A variable that was declared earlier takes its name from that declaration. */
static bool has_name(const struct xr_unit_view *view, struct xr_die *die, const char *wanted)
{
	bool is_variable = die->tag == DW_TAG_variable;

	for (int step = 0; is_variable && !xr_die_has(die, XR_AT_NAME) && xr_die_has(die, XR_AT_ORIGIN); step++)
		if (step == XR_MAX_ORIGIN_STEPS || !xr_follow_origin(&view, die))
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
	walk.enters_namespaces = search->enters_namespaces && !walk.view->is_c;
	while (finds->defined.count < search->most && xr_next_top_die(&walk, search->tag, &die)) {
		const struct xr_die_place place = { unit, die.offset };
		bool is_declaration = xr_die_number(&die, XR_AT_DECLARATION);
		/* The walk meets locals too, which have no linkage name. */
		bool is_local = walk.enters_namespaces && walk.depth > 1 && !xr_die_has(&die, XR_AT_LINKAGE_NAME);

		if (is_local || !has_name(walk.view, &die, search->name))
			continue;
		if (is_declaration)
			finds->declared = place;
		else
			XR_PUSH(worker->arena, &finds->defined, place);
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
	struct search search = { .tag = (unsigned)tag, .name = name, .most = 1 };
	Dwarf_Die die;

	*out = known ? *known : (struct xr_type_definition){ .search = XR_TYPE_ABSENT };
	if (known)
		return XR_OK;
	XR_TRY(search_units(scratch, dwarf, &search, err));
	for (size_t i = 0; i < search.units.count && out->search != XR_TYPE_AMBIGUOUS; i++)
		if (search.finds[i].defined.count && xr_dwarf_die(dwarf, *search.finds[i].defined.items, &die))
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

enum xr_code xr_dwarf_units_defining(struct xr_dwarf *dwarf, const char *name, xr_dies *out, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const char *key = xr_format(scratch, "units %s", name);
	const xr_dies *known = xr_map_get(&dwarf->definitions, key);
	struct search search = { .tag = DW_TAG_variable, .name = name, .enters_namespaces = true, .most = 1 };
	Dwarf_Die die, unit;

	*out = known ? *known : (xr_dies){ 0 };
	if (known)
		return XR_OK;
	XR_TRY(search_units(scratch, dwarf, &search, err));
	for (const struct finds *finds = search.finds; finds < search.finds + search.units.count; finds++)
		if (finds->defined.count && xr_dwarf_die(dwarf, *finds->defined.items, &die) &&
		    dwarf_diecu(&die, &unit, NULL, NULL))
			XR_PUSH(dwarf->arena, out, unit);
	xr_map_put(dwarf->arena, &dwarf->definitions, key, xr_memdup(dwarf->arena, out, sizeof(*out)));
	return XR_OK;
}

/* Another file's static of the same name has no symbol if it was optimised out, but it still has an entry. */
static bool can_be_symbol(const Dwarf_Die *die, const struct xr_symbol *symbol)
{
	return xr_dw_has(die, DW_AT_external) || (!symbol->global && xr_dw_has(die, DW_AT_location));
}

/* That of a namespace or a class has another symbol than its name. */
static bool is_mangled(const Dwarf_Die *die)
{
	return xr_dw_has(die, DW_AT_external) && xr_starts_with(xr_dw_string(die, DW_AT_linkage_name), "_Z");
}

static Dwarf_Die choose_variable(struct xr_dwarf *dwarf, const struct search *search, const struct xr_symbol *symbol)
{
	Dwarf_Die defined = { 0 }, declared = { 0 };
	Dwarf_Die die;
	uint64_t address;

	for (const struct finds *finds = search->finds; finds < search->finds + search->units.count; finds++) {
		XR_EACH (place, &finds->defined) {
			if (!xr_dwarf_die(dwarf, *place, &die))
				continue;
			if (xr_entry_address(&die, &address) && address + dwarf->bias == symbol->address)
				return die;
			if (!defined.addr && can_be_symbol(&die, symbol) && !is_mangled(&die))
				defined = die;
		}
		if (!declared.addr && finds->declared.unit && xr_dwarf_die(dwarf, finds->declared, &die))
			declared = die;
	}
	return defined.addr ? defined : declared;
}

enum xr_code xr_dwarf_find_variable(struct xr_dwarf *dwarf, const struct xr_symbol *symbol, Dwarf_Die *out, bool *found,
				    struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const char *key = xr_format(scratch, "variable %s", symbol->name);
	const Dwarf_Die *known = xr_map_get(&dwarf->definitions, key);
	struct search search = { .tag = DW_TAG_variable, .name = symbol->name, .most = MAX_NAMESAKES_IN_UNIT };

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
