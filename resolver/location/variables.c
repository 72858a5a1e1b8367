#include "base/map.h"
#include "location/frame.h"
#include "raw_dwarf/libdw_die.h"

enum {
	MAX_BLOCK_DEPTH = 256
};

/* The variables of one scope, which several entries may describe. */
struct collector {
	struct xr_arena *arena;
	xr_variables *variables;
	struct xr_map places; /* name -> size_t index */
	size_t parameter_count;
};

static bool has_place(const Dwarf_Die *die)
{
	return xr_dw_has(die, DW_AT_location) || xr_dw_has(die, DW_AT_const_value);
}

static bool is_result(const Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	bool flag;

	return !dwarf_formflag(dwarf_attr_integrate((Dwarf_Die *)die, DW_AT_variable_parameter, &attribute), &flag) &&
	       flag;
}

static void collect(struct collector *collector, const Dwarf_Die *die)
{
	struct xr_variable variable = { .name = xr_dw_name(die),
					.die = *die,
					.is_parameter = xr_dw_tag(die) == DW_TAG_formal_parameter && !is_result(die),
					.is_result = is_result(die),
					.position = collector->parameter_count };
	const size_t *place = xr_map_get(&collector->places, variable.name);

	if (place) {
		if (has_place(die))
			collector->variables->items[*place].die = *die;
		return;
	}
	collector->parameter_count += variable.is_parameter;
	if (!*variable.name)
		return;
	xr_map_put(collector->arena, &collector->places, variable.name,
		   xr_memdup(collector->arena, &collector->variables->count, sizeof(size_t)));
	XR_PUSH(collector->arena, collector->variables, variable);
}

static void collect_children(struct collector *collector, const Dwarf_Die *scope)
{
	Dwarf_Die child;

	XR_EACH_CHILD (child, scope)
		if (xr_dw_tag(&child) == DW_TAG_variable || xr_dw_tag(&child) == DW_TAG_formal_parameter)
			collect(collector, &child);
}

/* The source's entry has the order, the statics and what was optimised out. The concrete one has the places. */
static void collect_scope(struct xr_arena *arena, const Dwarf_Die *scope, const Dwarf_Die *source, xr_variables *out)
{
	struct collector collector = { .arena = arena, .variables = out };

	if (source->addr != scope->addr)
		collect_children(&collector, source);
	collect_children(&collector, scope);
}

static bool enter_block(Dwarf_Die *scope, uint64_t pc)
{
	Dwarf_Die child;

	XR_EACH_CHILD (child, scope) {
		if (xr_dw_tag(&child) == DW_TAG_lexical_block && dwarf_haspc(&child, pc) > 0) {
			*scope = child;
			return true;
		}
	}
	return false;
}

static xr_variables finish(const struct xr_frame *frame, xr_variables variables, bool are_global)
{
	XR_EACH (variable, &variables) {
		Dwarf_Die *die = &variable->die;

		variable->type = xr_type_of_die(frame->object->arch, die);
		variable->owner = are_global ? (Dwarf_Die){ 0 } : frame->scope;
		variable->is_extern = (are_global || dwarf_hasattr(die, DW_AT_declaration)) &&
				      !xr_dw_has(die, DW_AT_location) && xr_dw_has(die, DW_AT_external);
	}
	return variables;
}

xr_variables xr_frame_variables(const struct xr_frame *frame)
{
	xr_variables variables = { 0 };
	Dwarf_Die scope = frame->scope;
	int depth = 0;

	do {
		Dwarf_Die source = xr_dw_source(&scope);
		size_t first = variables.count;

		collect_scope(frame->arena, &scope, &source, &variables);
		for (; first < variables.count; first++)
			variables.items[first].is_in_block = depth > 0;
	} while (++depth < MAX_BLOCK_DEPTH && enter_block(&scope, frame->address - xr_dwarf_bias(frame->dwarf)));
	return finish(frame, variables, false);
}

static bool declares(const Dwarf_Die *scope, const char *name, int depth)
{
	Dwarf_Die child;

	XR_EACH_CHILD (child, scope) {
		int tag = xr_dw_tag(&child);

		if (tag == DW_TAG_variable && !xr_dw_has(&child, DW_AT_declaration) &&
		    xr_equal(xr_dw_name(&child), name))
			return true;
		if (tag == DW_TAG_lexical_block && depth < MAX_BLOCK_DEPTH && declares(&child, name, depth + 1))
			return true;
	}
	return false;
}

bool xr_frame_has_inner_variable(const struct xr_frame *frame, const char *name)
{
	Dwarf_Die source = xr_dw_source(&frame->scope);

	return declares(&source, name, 0) || declares(&frame->scope, name, 0);
}

xr_variables xr_frame_globals(const struct xr_frame *frame)
{
	xr_variables variables = { 0 };
	Dwarf_Die scope = frame->scope;

	if (!scope.addr)
		return variables;
	Dwarf_Die source = xr_dw_source(&scope);
	Dwarf_Die unit;
	Dwarf_Die source_unit;

	/* After link-time optimisation the code is in one unit and its source in another. */
	if (dwarf_diecu(&scope, &unit, NULL, NULL) && dwarf_diecu(&source, &source_unit, NULL, NULL))
		collect_scope(frame->arena, &unit, &source_unit, &variables);
	return finish(frame, variables, true);
}

bool xr_frame_is_c(const struct xr_frame *frame)
{
	if (!frame->scope.addr)
		return false;
	Dwarf_Die source = xr_dw_source(&frame->scope), unit;

	return dwarf_diecu(&source, &unit, NULL, NULL) && xr_dw_is_c(&unit);
}

const struct xr_variable *xr_find_variable(const xr_variables *variables, const char *name)
{
	for (size_t i = variables->count; i > 0; i--)
		if (xr_equal(variables->items[i - 1].name, name))
			return &variables->items[i - 1];
	return NULL;
}
