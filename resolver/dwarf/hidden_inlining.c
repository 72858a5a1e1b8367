#include "dwarf/hidden_inlining.h"

#include "dwarf/lines/source.h"
#include "dwarf/search.h"
#include "dwarf/state.h"
#include "raw_dwarf/libdw_die.h"

enum {
	TELLING_FUNCTIONS = 20,	      /* with parameters, which a build with -g1 lacks */
	TINY_FUNCTION = 32,	      /* bytes, which clang inlines unless it is told not to */
	FUNCTIONS_PER_TINY_CALL = 16, /* it leaves a few, on unlikely paths */
	MOST_UNITS = 32,
	MOST_DEPTH = 16,
};

struct census {
	size_t functions, tiny_calls;
	bool has_inlined_variable;
};

static bool calls_tiny_function(Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr low, high;
	Dwarf_Die callee;

	return (dwarf_attr(call, DW_AT_call_origin, &attribute) ||
		dwarf_attr(call, DW_AT_abstract_origin, &attribute)) &&
	       dwarf_formref_die(&attribute, &callee) && dwarf_lowpc(&callee, &low) == 0 &&
	       dwarf_highpc(&callee, &high) == 0 && high - low <= TINY_FUNCTION;
}

/* The option leaves some copies that have a loop, but none of their variables. */
static bool shows_inlining(const struct census *census)
{
	return census->has_inlined_variable ||
	       census->tiny_calls * FUNCTIONS_PER_TINY_CALL > XR_MAX(census->functions, TELLING_FUNCTIONS);
}

static void count_below(struct census *census, const Dwarf_Die *scope, int depth)
{
	const bool is_copy = xr_dw_tag(scope) == DW_TAG_inlined_subroutine;
	bool has_variable = false;
	Dwarf_Die child;

	XR_EACH_CHILD (child, scope) {
		const int tag = xr_dw_tag(&child);

		if (census->has_inlined_variable)
			return;
		if (tag == DW_TAG_formal_parameter || tag == DW_TAG_variable)
			has_variable = true;
		else if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
			census->tiny_calls += calls_tiny_function(&child);
		else if (depth < MOST_DEPTH &&
			 (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_namespace || tag == DW_TAG_lexical_block ||
			  (tag == DW_TAG_subprogram && xr_dw_describes_calls(&child))))
			count_below(census, &child, depth + 1);
	}
	census->has_inlined_variable |= is_copy && has_variable;
	census->functions += xr_dw_tag(scope) == DW_TAG_subprogram && has_variable;
}

static void count_unit(struct census *census, const Dwarf_Die *unit)
{
	if (strstr(xr_dw_string(unit, DW_AT_producer), "clang"))
		count_below(census, unit, 0);
}

/* A small unit may have nothing to inline, so others speak for it. */
static struct census take_census(struct xr_dwarf *dwarf, const Dwarf_Die *unit)
{
	struct census census = { 0 };
	Dwarf_Die root, split;
	Dwarf_CU *other = NULL;
	uint8_t type;

	count_unit(&census, unit);
	if (!census.functions)
		return census;
	for (int units = 0; census.functions < TELLING_FUNCTIONS && !shows_inlining(&census) && units < MOST_UNITS &&
			    dwarf_get_units(xr_dwarf_handle(dwarf), other, &other, NULL, &type, &root, &split) == 0;
	     units++) {
		const Dwarf_Die *content = type == DW_UT_skeleton && split.addr ? &split : &root;

		if (content->addr != unit->addr)
			count_unit(&census, content);
	}
	return census;
}

enum xr_inlining xr_dwarf_inlining(struct xr_dwarf *dwarf, struct xr_die_place scope)
{
	struct xr_unit_cache *cache = xr_unit_cache(dwarf, scope.unit);
	Dwarf_Die die, unit;

	if (cache->has_census || dwarf->shows_all_inlining)
		return cache->inlining;
	cache->has_census = true;
	if (xr_dwarf_unit_is_by_gcc(dwarf, scope.unit) || !xr_dwarf_die(dwarf, scope, &die) ||
	    !dwarf_diecu(&die, &unit, NULL, NULL))
		return XR_INLINING_SHOWN;
	const struct census census = take_census(dwarf, &unit);

	/* The units of a kernel or module have the same options. */
	dwarf->shows_all_inlining = dwarf->object->kind != XR_OBJECT_USER && shows_inlining(&census);
	if (census.functions && !shows_inlining(&census))
		cache->inlining = census.functions < TELLING_FUNCTIONS ? XR_INLINING_UNSEEN : XR_INLINING_HIDDEN;
	return cache->inlining;
}
