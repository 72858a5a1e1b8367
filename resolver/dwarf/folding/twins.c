#include "dwarf/folding/twins.h"

#include "dwarf/calls.h"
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
	twin.definition = scope.definition;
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

/* Adds the unit's functions, and as stand-ins the symbols in its code at which none of those begins. */
static enum xr_code add_unit(struct xr_arena *arena, const struct xr_object *object, const struct xr_unit *unit,
			     struct xr_compilation *out, struct xr_error *err)
{
	const xr_symbol_list *symbols = &object->symtab->symbols;
	const struct xr_unit_view *view;
	struct xr_map entries = { 0 };
	xr_ranges code = { 0 };
	uint64_t bias = object->dwarf->bias;
	xr_twins twins;

	XR_TRY(xr_dwarf_twins_in(object->dwarf, unit, &twins, err));
	XR_TRY(xr_view_unit(object->dwarf->reader, unit->skeleton ? unit->skeleton : unit, &view, err));
	if (!xr_die_ranges(arena, view, &view->root, &code))
		return xr_fail_damaged_dwarf(err, view->unit->file, XR_DEBUG_INFO, view->unit->root);
	XR_EACH (twin, &twins)
		if (twin->entry) {
			const uint64_t start = xr_start_of_function(object, twin->entry);

			*xr_map_slot(arena, &entries, &start, sizeof(start)) = twin;
			XR_PUSH(arena, &out->entries, twin->entry);
		}
	XR_EACH (range, &code)
		for (size_t i = xr_symtab_lower_bound(object->symtab, range->start + bias);
		     i < symbols->count && symbols->items[i].address < range->end + bias; i++) {
			const struct xr_symbol *symbol = &symbols->items[i];

			if (xr_symbol_is_code(symbol) && !symbol->label &&
			    xr_symbol_role(symbol->name) == XR_ROLE_WHOLE &&
			    !xr_map_find(&entries, &symbol->address, sizeof(symbol->address)))
				XR_PUSH(arena, &out->stand_ins, symbol);
		}
	return XR_OK;
}

/* `sum.avx2` is the function `sum`, as compiled for one of its target_clones. */
static const char *without_target(struct xr_arena *arena, const char *name)
{
	const char *dot = strchr(name + (*name == '.'), '.');

	return dot && !xr_equal(dot, ".resolver") ? xr_strndup(arena, name, (size_t)(dot - name)) : name;
}

/* Assembly code has no DWARF either, but nor is it defined in one of `homes`. */
static enum xr_code keep_defined(struct xr_dwarf *dwarf, const xr_units *homes, struct xr_compilation *compilation,
				 struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_map defined = { 0 };
	size_t kept = 0;
	xr_twins twins;

	XR_EACH (home, homes) {
		XR_TRY(xr_dwarf_twins_in(dwarf, *home, &twins, err));
		XR_EACH (twin, &twins)
			if (!twin->was_linked)
				xr_set_add(scratch, &defined, symbol_of(twin));
	}
	XR_EACH (symbol, &compilation->stand_ins)
		if (xr_map_get(&defined, (*symbol)->name) ||
		    xr_map_get(&defined, without_target(scratch, (*symbol)->name)))
			compilation->stand_ins.items[kept++] = *symbol;
	compilation->stand_ins.count = kept;
	compilation->entries.count = kept ? compilation->entries.count : 0;
	return XR_OK;
}

static bool is_partition(struct xr_dwarf *dwarf, const struct xr_unit *unit)
{
	const struct xr_unit_view *view;
	struct xr_error ignored;

	return xr_view_unit(dwarf->reader, unit, &view, &ignored) == XR_OK && view->name &&
	       xr_equal(view->name, "<artificial>");
}

static enum xr_code cache_compilation(const struct xr_object *object, const struct xr_unit *unit, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_dwarf *dwarf = object->dwarf;
	struct xr_compilation found = { 0 };
	bool is_linked_whole = is_partition(dwarf, unit);
	xr_units members = { 0 }, homes = { 0 };
	xr_strings names = { 0 };

	XR_PUSH(scratch, &members, unit);
	for (size_t i = 0; is_linked_whole && i < dwarf->units.count; i++)
		if (dwarf->units.items[i] != unit && is_partition(dwarf, dwarf->units.items[i]))
			XR_PUSH(scratch, &members, dwarf->units.items[i]);
	XR_EACH (member, &members)
		XR_TRY(add_unit(scratch, object, *member, &found, err));
	XR_EACH (symbol, &found.stand_ins)
		XR_PUSH(scratch, &names, (*symbol)->name);
	if (is_linked_whole && names.count)
		XR_TRY(xr_dwarf_units_mentioning(scratch, dwarf, &names, &homes, err));
	else if (names.count)
		homes = members;
	XR_TRY(keep_defined(dwarf, &homes, &found, err));
	found.is_partitioned = members.count > 1;
	XR_KEEP(dwarf->arena, &found.stand_ins);
	XR_KEEP(dwarf->arena, &found.entries);
	const struct xr_compilation *kept = xr_memdup(dwarf->arena, &found, sizeof(found));

	XR_EACH (member, &members)
		xr_unit_cache(dwarf, *member)->compilation = kept;
	return XR_OK;
}

enum xr_code xr_dwarf_compilation_at(const struct xr_object *object, uint64_t address, struct xr_compilation *out,
				     struct xr_error *err)
{
	const struct xr_unit *unit;

	*out = (struct xr_compilation){ 0 };
	XR_TRY(xr_dwarf_unit_at(object->dwarf, address, &unit, err));
	if (!unit)
		return XR_OK;
	if (!xr_unit_cache(object->dwarf, unit)->compilation)
		XR_TRY(cache_compilation(object, unit, err));
	*out = *xr_unit_cache(object->dwarf, unit)->compilation;
	return XR_OK;
}
