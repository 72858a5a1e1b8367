#include "dwarf/twins.h"

#include "dwarf/state.h"
#include "object/symbol_name.h"
#include "raw_dwarf/mentions.h"

#include <dwarf.h>

static bool add_twin(struct xr_arena *scratch, const struct xr_dwarf *dwarf, const struct xr_unit_view *view,
		     struct xr_die *die, xr_twins *twins)
{
	struct xr_twin twin = { .was_inlined = xr_die_has(die, XR_AT_INLINE) };
	struct xr_scope scope = { 0 };
	xr_ranges ranges = { 0 };

	if (!xr_die_ranges(scratch, view, die, &ranges))
		return false;
	twin.was_linked = xr_die_entry(view, die, &ranges, &twin.entry);
	twin.entry = xr_dwarf_is_code(dwarf, twin.entry + dwarf->bias) ? twin.entry + dwarf->bias : 0;
	if (!xr_describe_function(view, die, &scope))
		return false;
	twin.name = scope.name;
	twin.linkage_name = scope.linkage_name;
	twin.declared = scope.declared;
	twin.is_foreign = scope.definition.unit != view->unit;
	if (twin.name)
		XR_PUSH(scratch, twins, twin);
	return true;
}

enum xr_code xr_cache_twins(struct xr_arena *arena, const struct xr_dwarf *dwarf, const struct xr_unit_view *view,
			    struct xr_unit_cache *cache, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_die_walk walk = { .view = view, .position = view->unit->root, .enters_namespaces = true };
	/* An assembler describes each alias as a function of its own. */
	bool is_assembly = xr_die_number(&view->root, XR_AT_LANGUAGE) == DW_LANG_Mips_Assembler;
	xr_twins twins = { 0 };
	struct xr_die die;

	while (!is_assembly && !walk.damaged && xr_next_top_die(&walk, DW_TAG_subprogram, &die))
		walk.damaged = !xr_die_number(&die, XR_AT_DECLARATION) && !add_twin(scratch, dwarf, view, &die, &twins);
	if (walk.damaged)
		return xr_fail_damaged_dwarf(err, view->unit->file, XR_DEBUG_INFO, walk.position);
	XR_KEEP(arena, &twins);
	cache->twins = xr_memdup(arena, &twins, sizeof(twins));
	return XR_OK;
}

enum xr_code xr_dwarf_twins_in(struct xr_dwarf *dwarf, const struct xr_unit *unit, xr_twins *out, struct xr_error *err)
{
	struct xr_unit_cache *cache = xr_unit_cache(dwarf, unit);
	const struct xr_unit_view *view;

	if (!cache->twins) {
		XR_TRY(xr_view_unit(dwarf->reader, unit, &view, err));
		XR_TRY(xr_cache_twins(dwarf->arena, dwarf, view, cache, err));
	}
	*out = cache->twins ? *cache->twins : (xr_twins){ 0 };
	return XR_OK;
}

enum xr_code xr_dwarf_units_mentioning(struct xr_arena *arena, struct xr_dwarf *dwarf, const xr_strings *names,
				       xr_units *out, struct xr_error *err)
{
	struct xr_mentions mentions;

	XR_TRY(xr_name_mentions(arena, dwarf->file, names, true, &mentions, err));
	XR_EACH (unit, &dwarf->units)
		if (xr_unit_may_mention(&mentions, *unit))
			XR_PUSH(arena, out, *unit);
	return XR_OK;
}

static const char *symbol_of(const struct xr_twin *twin)
{
	return twin->linkage_name ? twin->linkage_name : twin->name;
}

/* The symbols in the unit's code at which none of its functions begins. */
static enum xr_code list_undescribed(struct xr_arena *arena, const struct xr_object *object, const struct xr_unit *unit,
				     const xr_twins *twins, xr_stand_ins *out, struct xr_error *err)
{
	const xr_symbol_list *symbols = &object->symtab->symbols;
	const struct xr_unit_view *view;
	struct xr_map entries = { 0 };
	xr_ranges code = { 0 };
	uint64_t bias = object->dwarf->bias;

	XR_TRY(xr_view_unit(object->dwarf->reader, unit, &view, err));
	if (!xr_die_ranges(arena, view, &view->root, &code))
		return xr_fail_damaged_dwarf(err, unit->file, XR_DEBUG_INFO, unit->root);
	XR_EACH (twin, twins)
		*xr_map_slot(arena, &entries, &twin->entry, sizeof(twin->entry)) = twin;
	XR_EACH (range, &code)
		for (size_t i = xr_symtab_lower_bound(object->symtab, range->start + bias);
		     i < symbols->count && symbols->items[i].address < range->end + bias; i++) {
			const struct xr_symbol *symbol = &symbols->items[i];

			if (xr_symbol_is_code(symbol) && !symbol->label && xr_symbol_role(symbol->name) == XR_ROLE_WHOLE &&
			    !xr_map_find(&entries, &symbol->address, sizeof(symbol->address)))
				XR_PUSH(arena, out, symbol);
		}
	return XR_OK;
}

/* Assembly code in a C file has no DWARF either, but nor is it defined there. */
static enum xr_code find_stand_ins(const struct xr_object *object, const struct xr_unit *unit, xr_stand_ins *out,
				   struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_dwarf *dwarf = object->dwarf;
	xr_stand_ins undescribed = { 0 };
	xr_strings names = { 0 };
	xr_units homes = { 0 };
	struct xr_map defined = { 0 };
	bool has_foreign = false;
	xr_twins twins;

	XR_TRY(xr_dwarf_twins_in(dwarf, unit, &twins, err));
	if (twins.count)
		XR_TRY(list_undescribed(scratch, object, unit, &twins, &undescribed, err));
	if (!undescribed.count)
		return XR_OK;
	XR_EACH (twin, &twins)
		has_foreign |= twin->is_foreign;
	XR_EACH (symbol, &undescribed)
		XR_PUSH(scratch, &names, (*symbol)->name);
	XR_PUSH(scratch, &homes, unit);
	if (has_foreign)
		XR_TRY(xr_dwarf_units_mentioning(scratch, dwarf, &names, &homes, err));
	XR_EACH (home, &homes) {
		XR_TRY(xr_dwarf_twins_in(dwarf, *home, &twins, err));
		XR_EACH (twin, &twins)
			if (!twin->was_linked)
				xr_set_add(scratch, &defined, symbol_of(twin));
	}
	for (size_t i = 0; i < names.count; i++)
		if (xr_map_get(&defined, names.items[i]))
			XR_PUSH(dwarf->arena, out, undescribed.items[i]);
	return XR_OK;
}

enum xr_code xr_dwarf_stand_ins_near(const struct xr_object *object, uint64_t address, const struct xr_unit **unit,
				     xr_stand_ins *out, struct xr_error *err)
{
	*out = (xr_stand_ins){ 0 };
	XR_TRY(xr_dwarf_unit_at(object->dwarf, address, unit, err));
	if (!*unit)
		return XR_OK;
	struct xr_unit_cache *cache = xr_unit_cache(object->dwarf, *unit);

	if (!cache->stand_ins) {
		XR_TRY(find_stand_ins(object, *unit, out, err));
		cache->stand_ins = xr_memdup(object->dwarf->arena, out, sizeof(*out));
	}
	*out = *cache->stand_ins;
	return XR_OK;
}
