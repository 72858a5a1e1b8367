#include "calls/folding.h"

#include "calls/stand_ins.h"
#include "dwarf/calls.h"
#include "dwarf/folding/twins.h"
#include "object/demangle.h"
#include "object/symbol_name.h"

struct search {
	struct xr_arena *arena;
	struct xr_object *object;
	const struct xr_scope *function;
	xr_strings symbols; /* at its entry */
	bool is_folded;
};

static const char *readable(struct xr_arena *arena, const char *name)
{
	const char *demangled = xr_demangle(arena, name, true);

	return demangled ? demangled : name;
}

/* As the DWARF has it where it gives no linkage name, but for template arguments. */
static const char *bare_name(struct xr_arena *arena, const char *symbol)
{
	const char *demangled = xr_demangle(arena, symbol, false);

	if (!demangled)
		return symbol;
	struct xr_qualified_name name = xr_split_name(arena, demangled);

	return xr_unqualified_name(arena, &name);
}

static bool is_named(const struct search *search, const struct xr_twin *twin, const char *symbol)
{
	if (twin->linkage_name || !xr_is_mangled(symbol))
		return xr_equal(twin->linkage_name ? twin->linkage_name : twin->name, symbol);
	const char *name = bare_name(search->arena, symbol);

	return xr_starts_with(twin->name, name) && strchr("<", twin->name[strlen(name)]);
}

/* The variants of a constructor have linkage names of their own, which read alike. */
static bool is_another(const struct search *search, const struct xr_twin *twin)
{
	const struct xr_scope *function = search->function;

	if (!xr_equal(twin->name, function->name) || twin->declared.line != function->declared.line)
		return true;
	return twin->linkage_name && function->linkage_name &&
	       !xr_equal(readable(search->arena, twin->linkage_name), readable(search->arena, function->linkage_name));
}

/* Other units hold namesakes, and inline versions from headers. Only the linker folds across them. */
static enum xr_code look_in(struct search *search, const struct xr_unit *unit, struct xr_error *err)
{
	bool is_home = unit == search->function->die.unit || unit == search->function->definition.unit;
	xr_twins twins;

	XR_TRY(xr_dwarf_twins_in(search->object->dwarf, unit, &twins, err));
	XR_EACH (twin, &twins) {
		if (twin->was_linked ? twin->entry && twin->entry != search->function->entry : !is_home)
			continue;
		XR_EACH (symbol, &search->symbols)
			search->is_folded |= is_named(search, twin, *symbol) && is_another(search, twin);
	}
	return XR_OK;
}

/* Nobody writes a member function as an alias, though gcc makes a destructor one of its base's. */
static size_t count_members(const struct search *search)
{
	xr_strings members = { 0 };

	XR_EACH (symbol, &search->symbols)
		if (xr_starts_with(*symbol, "_ZN") && !strchr(readable(search->arena, *symbol), '~'))
			XR_PUSH(search->arena, &members, readable(search->arena, *symbol));
	xr_sort_unique(&members);
	return members.count;
}

static enum xr_code look_among_aliases(struct search *search, struct xr_error *err)
{
	xr_strings names = { 0 }, distinct = { 0 };
	xr_units units = { 0 };

	XR_EACH (symbol, &search->symbols) {
		XR_PUSH(search->arena, &distinct, readable(search->arena, *symbol));
		XR_PUSH(search->arena, &names, *symbol);
	}
	xr_sort_unique(&distinct);
	if (distinct.count < 2)
		return XR_OK;
	search->is_folded |= count_members(search) > 1;
	XR_TRY(look_in(search, search->function->die.unit, err));
	/* Link-time optimisation leaves the definitions in units of their own. */
	if (search->function->definition.unit && search->function->definition.unit != search->function->die.unit)
		XR_TRY(look_in(search, search->function->definition.unit, err));
	/* A kernel's linker folds nothing. */
	if (!search->is_folded && search->object->kind == XR_OBJECT_USER)
		XR_TRY(xr_dwarf_units_mentioning(search->arena, search->object->dwarf, &names, &units, err));
	XR_EACH (unit, &units)
		if (!search->is_folded)
			XR_TRY(look_in(search, *unit, err));
	return XR_OK;
}

static void add_symbol(struct search *search, const struct xr_symbol *symbol)
{
	if (!xr_symbol_is_code(symbol) || symbol->label)
		return;
	const char *name = xr_source_name(search->arena, symbol->name);

	/* An alias gets no parts of its own. */
	XR_EACH (other, &search->symbols)
		search->is_folded |= xr_symbol_role(symbol->name) == XR_ROLE_PART &&
				     !xr_equal(readable(search->arena, name), readable(search->arena, *other));
	XR_PUSH(search->arena, &search->symbols, name);
}

enum xr_code xr_find_folded(struct xr_arena *arena, struct xr_object *object, const struct xr_scope *function,
			    xr_strings *out, struct xr_error *err)
{
	struct search search = { arena, object, function, .is_folded = false };
	const xr_symbol_list *symbols = &object->symtab->symbols;
	const uint64_t start = xr_start_of_function(object, function->entry);

	*out = (xr_strings){ 0 };
	if (!function->name)
		return XR_OK;
	for (size_t i = xr_symtab_lower_bound(object->symtab, start);
	     i < symbols->count && symbols->items[i].address == start; i++)
		add_symbol(&search, &symbols->items[i]);
	XR_TRY(look_among_aliases(&search, err));
	size_t aliases = search.symbols.count;

	XR_TRY(xr_name_stand_ins(arena, object, function, &search.symbols, err));
	if (search.is_folded || search.symbols.count > aliases)
		XR_EACH (symbol, &search.symbols)
			XR_PUSH(arena, out, readable(arena, *symbol));
	xr_sort_unique(out);
	return XR_OK;
}
