#include "dwarf/twins.h"

#include "dwarf/state.h"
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
	if (twin.name)
		XR_PUSH(scratch, twins, twin);
	return true;
}

static const char *symbol_of(const struct xr_twin *twin)
{
	return twin->linkage_name ? twin->linkage_name : twin->name;
}

static void find_linked_namesakes(struct xr_arena *scratch, const xr_twins *twins)
{
	struct xr_map linked = { 0 };
	bool is_asked = false;

	XR_EACH (twin, twins)
		is_asked |= !twin->was_linked && !twin->was_inlined;
	if (!is_asked)
		return;
	XR_EACH (twin, twins)
		if (twin->was_linked)
			xr_set_add(scratch, &linked, symbol_of(twin));
	XR_EACH (twin, twins)
		twin->has_linked_namesake =
			!twin->was_linked && !twin->was_inlined && xr_map_get(&linked, symbol_of(twin));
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
	find_linked_namesakes(scratch, &twins);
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

enum xr_code xr_dwarf_omits_code(struct xr_dwarf *dwarf, uint64_t address, const char *symbol, bool *out,
				 struct xr_error *err)
{
	const struct xr_unit *unit;
	xr_twins twins = { 0 };

	*out = false;
	XR_TRY(xr_dwarf_unit_at(dwarf, address, &unit, err));
	if (unit)
		XR_TRY(xr_dwarf_twins_in(dwarf, unit, &twins, err));
	XR_EACH (twin, &twins)
		*out |= !twin->was_linked && xr_equal(symbol_of(twin), symbol);
	return XR_OK;
}
