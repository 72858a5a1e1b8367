#include "base/map.h"
#include "location/frame.h"
#include "raw_dwarf/libdw_die.h"
#include "types/declarations.h"

enum {
	MAX_BLOCK_DEPTH = 256
};

/* The variables of one scope, which several entries may describe. */
struct collector {
	struct xr_arena *arena;
	xr_variables *variables;
	struct xr_map places;  /* name -> size_t index */
	struct xr_map entries; /* the address of one in the source -> size_t index */
	size_t parameter_count;
	bool keeps_twins;
	bool is_copy; /* the source's entries came first */
};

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
	const Dwarf_Die source = xr_dw_source(die);
	const size_t *place = xr_map_find(&collector->entries, &source.addr, sizeof(source.addr));

	/* clang gives one name to each of a parameter pack, and lists the statics of all blocks at the top. */
	if (!place &&
	    (collector->is_copy || !collector->keeps_twins || dwarf_hasattr((Dwarf_Die *)die, DW_AT_declaration)))
		place = xr_map_get(&collector->places, variable.name);
	if (place) {
		if (xr_entry_has_place(die))
			collector->variables->items[*place].die = *die;
		return;
	}
	collector->parameter_count += variable.is_parameter;
	if (!*variable.name)
		return;
	size_t *index = xr_memdup(collector->arena, &collector->variables->count, sizeof(size_t));

	xr_map_put(collector->arena, &collector->places, variable.name, index);
	*xr_map_slot(collector->arena, &collector->entries, &source.addr, sizeof(source.addr)) = index;
	XR_PUSH(collector->arena, collector->variables, variable);
}

static void collect_placeholder(struct collector *collector, const Dwarf_Die *die, const Dwarf_Die *named)
{
	if (*xr_dw_name(named))
		XR_PUSH(collector->arena, collector->variables,
			{ .name = xr_dw_name(named), .die = *die, .is_placeholder = true });
}

static void collect_children(struct collector *collector, const Dwarf_Die *scope)
{
	Dwarf_Die child, named;

	XR_EACH_CHILD (child, scope) {
		int tag = xr_dw_tag(&child);

		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			collect(collector, &child);
		else if (tag == DW_TAG_template_value_parameter)
			collect_placeholder(collector, &child, &child);
		else if (tag == DW_TAG_imported_declaration && xr_follow_import(&child, &named) &&
			 (xr_dw_tag(&named) == DW_TAG_variable || xr_dw_tag(&named) == DW_TAG_enumerator))
			collect_placeholder(collector, &child, &named);
		else if (tag == DW_TAG_enumeration_type && !dwarf_hasattr(&child, DW_AT_enum_class))
			XR_EACH_CHILD (named, &child)
				collect_placeholder(collector, &child, &named);
	}
}

/* The source's entry has the order, the statics and what was optimised out. The concrete one has the places. */
static void collect_scope(const struct xr_frame *frame, const Dwarf_Die *scope, xr_variables *out)
{
	enum xr_language language = xr_frame_language(frame);
	struct collector collector = { .arena = frame->arena,
				       .variables = out,
				       .keeps_twins = language == XR_LANGUAGE_C || language == XR_LANGUAGE_CXX };
	Dwarf_Die source = xr_dw_source(scope);

	collect_children(&collector, &source);
	collector.is_copy = true;
	if (source.addr != scope->addr)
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

xr_dies xr_frame_blocks(const struct xr_frame *frame)
{
	xr_dies blocks = { 0 };
	Dwarf_Die scope = frame->scope;
	int depth = 0;

	do {
		Dwarf_Die source = xr_dw_source(&scope);

		if (source.addr != scope.addr)
			XR_PUSH(frame->arena, &blocks, source);
		XR_PUSH(frame->arena, &blocks, scope);
	} while (++depth < MAX_BLOCK_DEPTH && enter_block(&scope, frame->address - xr_dwarf_bias(frame->dwarf)));
	return blocks;
}

unsigned xr_declaring_line(const struct xr_frame *frame, const Dwarf_Die *local)
{
	Dwarf_Word file, function_file, line;

	/* What the compiler adds, such as a capture, is there all along. */
	if (xr_dw_tag(local) == DW_TAG_formal_parameter || xr_dw_has(local, DW_AT_artificial) ||
	    !xr_dw_number(local, DW_AT_decl_line, &line))
		return 0;
	/* Go has no macros or includes, and so gives a local no file. */
	if (!xr_dw_number(local, DW_AT_decl_file, &file))
		return xr_frame_is_by_go(frame) ? (unsigned)line : 0;
	/* gcc gives a using-declaration the last line of the function, and a lambda no file. */
	if (xr_dw_tag(local) == DW_TAG_imported_declaration && xr_frame_is_by_gcc(frame))
		return 0;
	return !xr_dw_number(&frame->scope, DW_AT_decl_file, &function_file) || file == function_file ? (unsigned)line
												      : 0;
}

static xr_variables finish(const struct xr_frame *frame, xr_variables variables)
{
	enum xr_language language = xr_frame_language(frame);

	XR_EACH (variable, &variables) {
		Dwarf_Die *die = &variable->die;

		variable->type = xr_type_of_die(frame->object->arch, die);
		variable->owner = frame->scope;
		variable->is_extern =
			xr_dw_has(die, DW_AT_declaration) && !xr_entry_has_place(die) && xr_dw_has(die, DW_AT_external);
		variable->symbol = variable->is_extern ? xr_entry_symbol(die) : NULL;
		variable->is_capture = language == XR_LANGUAGE_CXX && !variable->is_parameter &&
				       !xr_starts_with(variable->name, "__") && xr_dw_has(die, DW_AT_artificial);
		/* In other languages a block begins at its variable. */
		if (language == XR_LANGUAGE_C || language == XR_LANGUAGE_CXX || xr_frame_is_by_go(frame))
			variable->line = xr_declaring_line(frame, die);
	}
	return variables;
}

xr_variables xr_frame_names(const struct xr_frame *frame)
{
	xr_variables variables = { 0 };
	Dwarf_Die scope = frame->scope;
	int depth = 0;

	do {
		size_t first = variables.count;

		collect_scope(frame, &scope, &variables);
		for (; first < variables.count; first++) {
			variables.items[first].is_in_block = depth > 0;
			variables.items[first].block = scope;
		}
	} while (++depth < MAX_BLOCK_DEPTH && enter_block(&scope, frame->address - xr_dwarf_bias(frame->dwarf)));
	return finish(frame, variables);
}

xr_variables xr_frame_variables(const struct xr_frame *frame)
{
	xr_variables names = xr_frame_names(frame);
	size_t kept = 0;

	XR_EACH (name, &names)
		if (!name->is_placeholder)
			names.items[kept++] = *name;
	names.count = kept;
	return names;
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

bool xr_are_one_variable(const struct xr_variable *a, const struct xr_variable *b)
{
	return xr_dw_source(&a->die).addr == xr_dw_source(&b->die).addr;
}

bool xr_block_is_unrecorded(const struct xr_frame *frame, const struct xr_variable *variable)
{
	uint64_t address;

	return variable->line && !variable->is_in_block && !xr_frame_is_by_gcc(frame) &&
	       xr_entry_address(&variable->die, &address);
}
