#include "location/lookup.h"

#include "location/namespaces.h"
#include "raw_dwarf/libdw_die.h"
#include "types/members.h"

enum {
	MAX_SPELLINGS = 4
};

struct lookup {
	const struct xr_frame *frame;
	const struct xr_type_scope *types;
	const char *qualifier, *name;
	bool wants_type;
	enum xr_type_kind type_kind; /* XR_TYPE_TYPEDEF if there was no keyword */
	struct xr_name *out;
	struct xr_error *err;
};

static XR_PRINTF(2, 3) void refuse(const struct lookup *lookup, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	*lookup->out =
		(struct xr_name){ .kind = XR_NAME_REFUSED, .why = xr_vformat(lookup->frame->arena, format, args) };
	va_end(args);
}

static void refuse_constant(const struct lookup *lookup)
{
	refuse(lookup, "is a constant here, an enumerator or a template's parameter; for a global, write ::%s",
	       lookup->name);
}

static const char *spelling_of(const struct lookup *lookup, const struct xr_global *global)
{
	const char *path = global->path.written;

	return xr_format(lookup->frame->arena, "%s%s", *path ? path : "::", lookup->name);
}

static void take_type(const struct lookup *lookup, const Dwarf_Die *entry)
{
	struct xr_arch arch = lookup->frame->object->arch;
	bool is_parameter = xr_dw_tag(entry) == DW_TAG_template_type_parameter;

	*lookup->out = (struct xr_name){ .kind = XR_NAME_TYPE,
					 .type = (is_parameter ? xr_type_of_die : xr_type_at_die)(arch, entry) };
}

static void take_variable(const struct lookup *lookup, const Dwarf_Die *entry)
{
	*lookup->out =
		(struct xr_name){ .kind = XR_NAME_VARIABLE, .variable = xr_global_variable(lookup->frame, entry) };
}

/* For one that a class or a using-declaration names. Its place may be in another entry, or another unit. */
static enum xr_code take_declared(const struct lookup *lookup, const Dwarf_Die *entry)
{
	struct xr_declarations declarations = { .arena = lookup->frame->arena, .name = lookup->name };
	Dwarf_Die target = *entry;
	xr_globals globals;

	if (xr_dw_tag(entry) == DW_TAG_imported_declaration && !xr_follow_import(entry, &target))
		return XR_OK;
	if (lookup->wants_type) {
		take_type(lookup, &target);
		return XR_OK;
	}
	if (xr_dw_tag(&target) != DW_TAG_variable && xr_dw_tag(&target) != DW_TAG_member) {
		refuse_constant(lookup);
		return XR_OK;
	}
	XR_TRY(xr_gather_globals(lookup->frame, &declarations, &globals, lookup->err));
	const char *path = xr_path_of(lookup->frame->arena, &target).exact;

	target = xr_placed_entry(&declarations, &target);
	XR_EACH (global, &globals)
		if (!xr_entry_has_place(&target) && xr_entry_has_place(&global->die) &&
		    xr_equal(global->path.exact, path) &&
		    xr_dw_has(&global->die, DW_AT_external) == xr_dw_has(&target, DW_AT_external))
			target = global->die;
	take_variable(lookup, &target);
	/* Its bare name is the symbol of some other variable. */
	if (lookup->out->variable.is_extern && *path && !xr_dw_has(&target, DW_AT_linkage_name))
		refuse(lookup, "means %s%s, which the debug information gives no place", path, lookup->name);
	return XR_OK;
}

/* In C, tags and typedefs are names apart. */
static bool is_wanted_type(const struct lookup *lookup, const Dwarf_Die *entry)
{
	int tag = xr_dw_tag(entry);

	if (!xr_tag_names_type(tag))
		return false;
	if (lookup->type_kind == XR_TYPE_TYPEDEF)
		return tag == DW_TAG_typedef || !xr_frame_is_c(lookup->frame);
	return xr_type_describe(xr_type_at_die(lookup->frame->object->arch, entry)).kind == lookup->type_kind;
}

static bool is_static_local(const Dwarf_Die *variable)
{
	uint64_t address;

	return xr_entry_address(variable, &address) || xr_dw_has(variable, DW_AT_declaration);
}

static enum xr_code search_block(const struct lookup *lookup, const Dwarf_Die *block)
{
	Dwarf_Die child, entry;

	XR_EACH_CHILD (child, block) {
		entry = child;
		if (xr_dw_tag(&child) == DW_TAG_imported_declaration && !xr_follow_import(&child, &entry))
			continue;
		int tag = xr_dw_tag(&entry);

		if (!lookup->wants_type && tag == DW_TAG_enumeration_type && xr_enum_declares(&entry, lookup->name))
			return take_declared(lookup, &entry);
		if (!xr_equal(xr_dw_name(&entry), lookup->name))
			continue;
		if (lookup->wants_type ? is_wanted_type(lookup, &entry)
				       : tag == DW_TAG_template_value_parameter ||
						 (tag == DW_TAG_variable && entry.addr != child.addr))
			return take_declared(lookup, &entry);
		if (lookup->wants_type || (tag != DW_TAG_variable && tag != DW_TAG_formal_parameter))
			continue;
		if (is_static_local(&entry))
			take_variable(lookup, &entry);
		else
			refuse(lookup, "is a variable of the function around this one, and is not captured; probe that "
				       "function");
		break;
	}
	return XR_OK;
}

/* `*unknown` gets a class whose members the files lack. */
static enum xr_code search_class(const struct lookup *lookup, const Dwarf_Die *scope, const char **unknown)
{
	struct xr_type type = xr_type_at_die(lookup->frame->object->arch, scope);
	struct xr_member member;

	XR_TRY((lookup->wants_type ? xr_find_member_type : xr_find_member)(lookup->types, type, lookup->name, &member,
									   lookup->err));
	if (member.kind == XR_MEMBER_UNKNOWN)
		*unknown = xr_type_describe(member.owner).name;
	else if (member.kind == XR_MEMBER_STATIC || member.kind == XR_MEMBER_CONSTANT || member.kind == XR_MEMBER_TYPE)
		return take_declared(lookup, &member.die);
	else if (member.kind != XR_MEMBER_ABSENT && lookup->wants_type)
		refuse(lookup, "is a type of two bases of this class; qualify it");
	else if (member.kind != XR_MEMBER_ABSENT)
		*lookup->out = (struct xr_name){ .kind = XR_NAME_MEMBER, .type = type };
	return XR_OK;
}

static void name_other_scopes(const struct lookup *lookup, const xr_globals *globals)
{
	struct xr_arena *arena = lookup->frame->arena;
	xr_strings spellings = { 0 };

	XR_EACH (global, globals)
		if (*global->path.written && !strchr(global->path.written, '<'))
			XR_PUSH(arena, &spellings, spelling_of(lookup, global));
	xr_sort_unique(&spellings);
	if (spellings.count)
		lookup->out->why =
			xr_format(arena, "is not known to be in scope here; write %s%s",
				  spellings.count > 1 ? "one of " : "", xr_join(arena, &spellings, MAX_SPELLINGS));
}

static enum xr_code search_namespaces(const struct lookup *lookup, const xr_dies *around, const char *unknown_class)
{
	struct xr_declarations declarations = { .arena = lookup->frame->arena,
						.name = lookup->name,
						.wants_types = lookup->wants_type };
	xr_globals globals;

	XR_TRY(xr_gather_globals(lookup->frame, &declarations, &globals, lookup->err));
	struct xr_global_choice choice =
		xr_choose_global(lookup->frame, around, &declarations, &globals, lookup->qualifier);

	if (!choice.chosen) {
		name_other_scopes(lookup, &globals);
		return XR_OK;
	}
	const char *spelling = spelling_of(lookup, choice.chosen);

	if (unknown_class)
		refuse(lookup, "may be a member of '%s', which the files only declare; for the global, write %s",
		       unknown_class, spelling);
	else if (choice.rival && xr_equal(spelling, spelling_of(lookup, choice.rival)))
		refuse(lookup, "is the name of several variables here, which only their addresses tell apart; fetch "
			       "the address directly");
	else if (choice.rival)
		refuse(lookup, "may mean %s or %s here; write the one that is meant", spelling,
		       spelling_of(lookup, choice.rival));
	else if (xr_dw_tag(&choice.chosen->die) == DW_TAG_variable)
		take_variable(lookup, &choice.chosen->die);
	else
		XR_TRY(take_declared(lookup, &choice.chosen->die));
	if (lookup->out->variable.is_extern && xr_dw_tag(&choice.chosen->die) == DW_TAG_variable &&
	    *choice.chosen->path.written)
		XR_TRY(take_declared(lookup, &choice.chosen->die));
	lookup->out->is_foreign = choice.chosen->is_foreign;
	return XR_OK;
}

static enum xr_code search_outwards(struct lookup *lookup, const char *text)
{
	const struct xr_frame *frame = lookup->frame;
	enum xr_language language = xr_frame_language(frame);
	const char *colon = strrchr(text, ':'), *unknown_class = NULL;
	xr_dies around =
		language == XR_LANGUAGE_OTHER ? (xr_dies){ 0 } : xr_entries_around(frame->arena, &frame->scope);
	xr_dies blocks = lookup->wants_type && !colon ? xr_frame_blocks(frame) : (xr_dies){ 0 };

	*lookup->out = (struct xr_name){ 0 };
	lookup->name = colon ? colon + 1 : text;
	lookup->qualifier = xr_strndup(frame->arena, text, (size_t)(lookup->name - text));
	for (size_t i = blocks.count; i > 0 && !lookup->out->kind; i--)
		XR_TRY(search_block(lookup, &blocks.items[i - 1]));
	for (size_t i = around.count; i > 0 && !lookup->out->kind && !colon && language != XR_LANGUAGE_RUST; i--) {
		const Dwarf_Die *scope = &around.items[i - 1];
		Dwarf_Die source = xr_dw_source(scope);

		if (xr_tag_is_class(xr_dw_tag(scope))) {
			XR_TRY(search_class(lookup, scope, &unknown_class));
		} else if (xr_dw_tag(scope) != DW_TAG_namespace) {
			XR_TRY(search_block(lookup, scope));
			if (!lookup->out->kind && source.addr != scope->addr)
				XR_TRY(search_block(lookup, &source));
		}
	}
	if (lookup->out->kind || (lookup->wants_type && language != XR_LANGUAGE_CXX))
		return XR_OK;
	return search_namespaces(lookup, &around, unknown_class);
}

enum xr_code xr_look_up_value(const struct xr_frame *frame, const struct xr_type_scope *types, const char *name,
			      struct xr_name *out, struct xr_error *err)
{
	return search_outwards(&(struct lookup){ .frame = frame, .types = types, .out = out, .err = err }, name);
}

enum xr_code xr_look_up_placeholder(const struct xr_frame *frame, const struct xr_variable *placeholder,
				    struct xr_name *out, struct xr_error *err)
{
	*out = (struct xr_name){ 0 };
	return take_declared(&(struct lookup){ .frame = frame, .name = placeholder->name, .out = out, .err = err },
			     &placeholder->die);
}

enum xr_code xr_look_up_type(const struct xr_frame *frame, const struct xr_type_scope *types, enum xr_type_kind kind,
			     const char *name, struct xr_name *out, struct xr_error *err)
{
	struct lookup lookup = {
		.frame = frame, .types = types, .wants_type = true, .type_kind = kind, .out = out, .err = err
	};

	return search_outwards(&lookup, name);
}
