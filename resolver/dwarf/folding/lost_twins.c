#include "dwarf/folding/lost_twins.h"

#include "dwarf/lines/source.h"
#include "dwarf/search.h"
#include "dwarf/state.h"
#include "object/demangle.h"
#include "raw_dwarf/libdw_die.h"

#include <dwarf.h>

enum {
	MOST_COMPARED = 4096 /* functions of one file; any further one is taken for alike */
};

/* Those of a unit's functions that have no code and no symbol. */
struct xr_codeless {
	xr_twins twins;
	/* The unit was written before link-time optimisation, so its DIEs do not say which were compiled. */
	bool is_early;
};

struct xr_lost_twins {
	struct xr_map by_name; /* xr_twins that have no code, of all units */
	struct xr_map answers; /* by definition, and by declaration; "" for none */
	size_t indexed;	       /* of dwarf->searched */
};

static bool has_symbol(const struct xr_object *object, const struct xr_twin *twin)
{
	return xr_symtab_family(object->symtab, twin->linkage_name ? twin->linkage_name : twin->name) != NULL;
}

static enum xr_code codeless_in(struct xr_object *object, const struct xr_unit *unit, const struct xr_codeless **out,
				struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_dwarf *dwarf = object->dwarf;
	struct xr_codeless found = { 0 };
	struct xr_map compiled = { 0 };
	xr_twins twins;

	if ((*out = xr_unit_cache(dwarf, unit)->codeless))
		return XR_OK;
	XR_TRY(xr_dwarf_twins_in(dwarf, unit, &twins, err));
	/* The variants of a constructor have one definition. */
	XR_EACH (twin, &twins)
		if ((twin->was_inlined || twin->was_linked) && twin->linkage_name)
			*xr_map_slot(scratch, &compiled, &twin->definition.offset, sizeof(uint64_t)) = twin;
	found.is_early = true;
	XR_EACH (twin, &twins) {
		found.is_early &= !twin->was_linked;
		/* clang gives a declaration no column, and folds nothing. */
		if (!twin->was_inlined && !twin->was_linked && twin->declared.column &&
		    !xr_map_find(&compiled, &twin->definition.offset, sizeof(uint64_t)) && !has_symbol(object, twin))
			XR_PUSH(dwarf->arena, &found.twins, *twin);
	}
	*out = xr_unit_cache(dwarf, unit)->codeless = xr_memdup(dwarf->arena, &found, sizeof(found));
	return XR_OK;
}

/* ---- Whether two functions could be folded ---- */

/* gcc takes all pointers for alike, and numbers of one size and sign. */
static uint64_t kind_of_type(const Dwarf_Die *holder)
{
	Dwarf_Attribute attribute;
	Dwarf_Word size = 0, encoding = DW_ATE_unsigned;
	Dwarf_Die type;

	if (!dwarf_formref_die(dwarf_attr_integrate((Dwarf_Die *)holder, DW_AT_type, &attribute), &type) ||
	    dwarf_peel_type(&type, &type))
		return 0;
	if (xr_dw_tag(&type) == DW_TAG_pointer_type || xr_dw_tag(&type) == DW_TAG_reference_type ||
	    xr_dw_tag(&type) == DW_TAG_rvalue_reference_type)
		return 1;
	xr_dw_number(&type, DW_AT_byte_size, &size);
	xr_dw_number(&type, DW_AT_encoding, &encoding);
	return size << 8 | encoding << 1;
}

/* A hash of the kinds of its result, its parameters and the variables of its outermost block. */
static uint64_t signature_of(struct xr_dwarf *dwarf, struct xr_die_place definition, bool takes_variables)
{
	Dwarf_Die function, child;

	if (!xr_dwarf_die(dwarf, definition, &function))
		return 0;
	uint64_t words[2] = { 0, kind_of_type(&function) };

	XR_EACH_CHILD (child, &function)
		if (xr_dw_tag(&child) == DW_TAG_formal_parameter || takes_variables) {
			words[0] = xr_hash(words, sizeof(words)) + (unsigned)xr_dw_tag(&child);
			words[1] = kind_of_type(&child);
		}
	return xr_hash(words, sizeof(words));
}

static bool is_external(struct xr_dwarf *dwarf, struct xr_die_place definition)
{
	Dwarf_Die function;

	return xr_dwarf_die(dwarf, definition, &function) && xr_dw_has(&function, DW_AT_external);
}

/* Only those of one file are compared. Like signatures in the rest of a unit are too common to be evidence. */
static xr_twins like_twins(struct xr_arena *arena, struct xr_dwarf *dwarf, const xr_twins *twins,
			   struct xr_die_place definition, struct xr_coordinates declared, bool is_early)
{
	xr_twins found = { 0 };
	size_t compared = 0;

	XR_EACH (twin, twins)
		if (twin->declared.unit == declared.unit && twin->declared.file == declared.file &&
		    !xr_same_die(twin->definition, definition) &&
		    (++compared > MOST_COMPARED ||
		     signature_of(dwarf, twin->definition, is_early) == signature_of(dwarf, definition, is_early)))
			XR_PUSH(arena, &found, *twin);
	return found;
}

static enum xr_code has_copy(struct xr_dwarf *dwarf, const struct xr_twin *twin, bool *out, struct xr_error *err)
{
	xr_scopes copies;

	*out = false;
	XR_TRY(xr_dwarf_find_functions(dwarf, twin->name, &copies, err));
	/* An external one has a definition in each unit, and the copies name any. */
	XR_EACH (copy, &copies)
		*out |= twin->linkage_name && (*copy)->linkage_name
				? xr_equal(twin->linkage_name, (*copy)->linkage_name)
				: xr_same_die((*copy)->definition, twin->definition);
	return XR_OK;
}

/* Whether some unit has code for both. gcc would have folded them there too. */
static enum xr_code are_kept_apart(struct xr_dwarf *dwarf, const char *name, const struct xr_twin *twin, uint32_t line,
				   bool *out, struct xr_error *err)
{
	const struct xr_unit *last = NULL;
	xr_scopes copies;
	xr_twins twins;

	*out = false;
	XR_TRY(xr_dwarf_find_functions(dwarf, twin->name, &copies, err));
	XR_EACH (copy, &copies) {
		if (*out || (*copy)->definition.unit == last || (*copy)->declared.line != twin->declared.line ||
		    twin->declared.line == line)
			continue;
		XR_TRY(xr_dwarf_twins_in(dwarf, last = (*copy)->definition.unit, &twins, err));
		XR_EACH (other, &twins)
			*out |= (other->was_inlined || other->was_linked) && other->declared.line == line &&
				xr_equal(other->name, name);
	}
	return XR_OK;
}

static bool are_of_one_class(const char *first, const char *second)
{
	XR_SCRATCH(scratch);
	const char *a = first ? xr_demangle(scratch, first, false) : NULL,
		   *b = second ? xr_demangle(scratch, second, false) : NULL;
	const char *end = a ? strrchr(a, ':') : NULL;

	return end && b && strrchr(b, ':') == b + (end - a) && memcmp(a, b, (size_t)(end - a)) == 0;
}

/* Whether a class that has a method of this name is seen to call another class's, as where one was copied from it. */
static enum xr_code stands_in_for(struct xr_dwarf *dwarf, const struct xr_scope *function, const struct xr_twin *twin,
				  bool *out, struct xr_error *err)
{
	xr_scopes copies;

	*out = false;
	if (!xr_equal(twin->name, function->name) || are_of_one_class(twin->linkage_name, function->linkage_name))
		return XR_OK;
	XR_TRY(xr_dwarf_find_functions(dwarf, function->name, &copies, err));
	XR_EACH (copy, &copies)
		*out = *out || ((*copy)->parent && xr_same_die((*copy)->definition, function->definition) &&
				are_of_one_class(xr_scope_function((*copy)->parent)->linkage_name, twin->linkage_name));
	return XR_OK;
}

/* ---- The two ways in which a count goes wrong ---- */

/* Its calls would give hits. */
static enum xr_code find_absorbed(struct xr_object *object, const struct xr_scope *function, const char **out,
				  struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_dwarf *dwarf = object->dwarf;
	const struct xr_codeless *codeless;

	XR_TRY(codeless_in(object, function->definition.unit, &codeless, err));
	const xr_twins alike = like_twins(scratch, dwarf, &codeless->twins, function->definition, function->declared,
					  codeless->is_early);

	XR_EACH (twin, &alike)
		xr_dwarf_expect_function(object, twin->name);
	XR_EACH (twin, &alike) {
		bool is_kept = false, is_called = true;

		/* Link-time optimisation also drops all that nothing calls, as many methods and external functions. */
		if (codeless->is_early && twin->declared.line != function->declared.line &&
		    (!xr_dwarf_unit_is_c(dwarf, twin->definition.unit) || is_external(dwarf, twin->definition)))
			XR_TRY(stands_in_for(dwarf, function, twin, &is_called, err));
		if (!is_called)
			continue;
		if (codeless->is_early)
			XR_TRY(has_copy(dwarf, twin, &is_kept, err));
		else
			XR_TRY(are_kept_apart(dwarf, function->name, twin, function->declared.line, &is_kept, err));
		if (!is_kept) {
			*out = twin->linkage_name ? twin->linkage_name : twin->name;
			break;
		}
	}
	return XR_OK;
}

/* A unit that has no copy of a function was still searched for its name. */
static enum xr_code index_searched_units(struct xr_object *object, struct xr_lost_twins *known, struct xr_error *err)
{
	struct xr_dwarf *dwarf = object->dwarf;
	const struct xr_codeless *codeless;

	for (; known->indexed < dwarf->searched.count; known->indexed++) {
		const struct xr_unit *unit = dwarf->searched.items[known->indexed];

		XR_TRY(codeless_in(object, unit, &codeless, err));
		for (size_t i = 0; !codeless->is_early && i < codeless->twins.count; i++) {
			const char *name = codeless->twins.items[i].name;
			void **slot = xr_map_slot(dwarf->arena, &known->by_name, name, strlen(name));

			*slot = *slot ? *slot : XR_NEW(dwarf->arena, xr_twins, 1);
			XR_PUSH(dwarf->arena, (xr_twins *)*slot, codeless->twins.items[i]);
		}
	}
	return XR_OK;
}

/* A header's function may have gone into another in some unit, whose calls of it then give no hit. */
static enum xr_code find_absorber(struct xr_object *object, const struct xr_scope *function, const char **out,
				  struct xr_error *err)
{
	struct xr_dwarf *dwarf = object->dwarf;

	XR_TRY(index_searched_units(object, dwarf->lost_twins, err));
	const xr_twins *absent = xr_map_get(&dwarf->lost_twins->by_name, function->name);

	for (size_t i = 0; absent && i < absent->count && !*out; i++) {
		XR_SCRATCH(scratch);
		const struct xr_twin *lost = &absent->items[i];
		xr_twins all;

		if (lost->declared.line != function->declared.line ||
		    lost->declared.column != function->declared.column ||
		    (lost->linkage_name && function->linkage_name &&
		     !xr_equal(lost->linkage_name, function->linkage_name)))
			continue;
		XR_TRY(xr_dwarf_twins_in(dwarf, lost->definition.unit, &all, err));
		const xr_twins alike = like_twins(scratch, dwarf, &all, lost->definition, lost->declared, false);

		XR_EACH (twin, &alike) {
			bool is_apart = !twin->was_inlined && !twin->was_linked;

			if (!is_apart && !*out)
				XR_TRY(are_kept_apart(dwarf, twin->name, lost, twin->declared.line, &is_apart, err));
			if (!is_apart && !*out)
				*out = twin->linkage_name ? twin->linkage_name : twin->name;
		}
	}
	return XR_OK;
}

typedef enum xr_code finder(struct xr_object *object, const struct xr_scope *function, const char **out,
			    struct xr_error *err);

static enum xr_code remembered(struct xr_object *object, const struct xr_scope *function, finder *find,
			       struct xr_bytes key, const char **out, struct xr_error *err)
{
	struct xr_dwarf *dwarf = object->dwarf;
	const char *answer = xr_map_find(&dwarf->lost_twins->answers, key.data, key.size);

	if (!answer) {
		XR_TRY(find(object, function, &answer, err));
		answer = answer ? answer : "";
		*xr_map_slot(dwarf->arena, &dwarf->lost_twins->answers, key.data, key.size) = (void *)answer;
	}
	*out = *answer ? answer : NULL;
	return XR_OK;
}

enum xr_code xr_dwarf_find_lost_twin(struct xr_object *object, const struct xr_scope *function, const char **out,
				     struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_dwarf *dwarf = object->dwarf;
	const uint64_t definition[] = { (uintptr_t)function->definition.unit, function->definition.offset };
	const struct xr_codeless *codeless;

	*out = NULL;
	if (!function->name || !function->definition.unit || !function->declared.column)
		return XR_OK;
	XR_TRY(codeless_in(object, function->definition.unit, &codeless, err));
	/* Link-time optimisation clones freely, and drops so much that a function without code tells little. */
	if (codeless->is_early && !function->parent)
		return XR_OK;
	if (!dwarf->lost_twins)
		dwarf->lost_twins = XR_NEW(dwarf->arena, struct xr_lost_twins, 1);
	XR_TRY(remembered(object, function, find_absorbed,
			  (struct xr_bytes){ (const uint8_t *)definition, sizeof(definition) }, out, err));
	/* Only a function that is inlined can be a header's, which several units have. */
	if (*out || !function->parent)
		return XR_OK;
	const char *declaration =
		xr_format(scratch, "%s:%u", function->linkage_name ? function->linkage_name : function->name,
			  function->declared.line);

	return remembered(object, function, find_absorber,
			  (struct xr_bytes){ (const uint8_t *)declaration, strlen(declaration) }, out, err);
}
