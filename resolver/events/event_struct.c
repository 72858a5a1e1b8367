/* An event's fields from the struct of its record, which is named for its class, as the class's probe is. */
#include "events/event_layout.h"
#include "object/symbol_name.h"
#include "types/meaning.h"

#define LOCATOR "__data_loc_"

/* They were renamed in Linux 4.2. */
static const struct {
	const char *probe, *record;
} prefixes[] = {
	{ "trace_event_raw_event_", "trace_event_raw_" },
	{ "ftrace_raw_event_", "ftrace_raw_" },
};

struct record {
	struct xr_arena *arena;
	const char *print_format; /* or NULL */
	bool has_signed_chars;
};

static bool prints_with(const struct record *record, const char *macro, const char *name)
{
	XR_SCRATCH(scratch);

	return record->print_format && strstr(record->print_format, xr_format(scratch, "%s(%s)", macro, name));
}

/* The struct has only where the data lies. How it is printed tells text from the rest, but not the rest apart. */
static void describe_dynamic_array(const struct record *record, struct xr_record_field *field)
{
	field->name += strlen(LOCATOR);
	if (prints_with(record, "__get_bitmask", field->name)) {
		field->type = "__data_loc unsigned long[]";
	} else if (prints_with(record, "__get_dynamic_array", field->name) &&
		   !prints_with(record, "__get_str", field->name)) {
		field->type = "__data_loc u8[]";
	} else {
		field->type = "__data_loc char[]";
		field->is_signed = record->has_signed_chars;
	}
}

/* Of an array, its elements. */
static bool is_signed(struct xr_type type)
{
	struct xr_type_info info = xr_type_resolve(type);

	return (info.kind == XR_TYPE_ARRAY ? xr_type_resolve(info.target) : info).is_signed;
}

static struct xr_record_field field_of(const struct record *record, const struct xr_field *member)
{
	struct xr_record_field field = { .type = xr_type_text(record->arena, member->type),
					 .name = xr_strdup(record->arena, member->name),
					 .offset = (unsigned)(member->bit_offset / 8),
					 .size = (unsigned)xr_type_size(member->type),
					 .is_signed = is_signed(member->type),
					 .is_swapped = xr_type_is_swapped(member->type) };

	if (xr_starts_with(field.name, LOCATOR))
		describe_dynamic_array(record, &field);
	return field;
}

static enum xr_code find_struct(struct xr_target *target, struct xr_object *object, uint64_t probe, const char *name,
				struct xr_type_definition *out, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_type_scope scope = { .target = target, .object = object };
	struct xr_dwarf *dwarf;

	XR_TRY(xr_dwarf_of(target, object, &dwarf, err));
	/* The probe's unit has it, which saves a search of all the others. */
	xr_dies scopes = dwarf ? xr_dwarf_scopes_at(scratch, dwarf, probe) : (xr_dies){ 0 };

	if (scopes.count)
		scope.unit = scopes.items[scopes.count - 1];
	return xr_find_type(&scope, XR_TYPE_STRUCT, name, out, err);
}

enum xr_code xr_add_fields_of_struct(struct xr_target *target, struct xr_object *object, uint64_t probe,
				     const char *print_format, xr_record_fields *fields, bool *found,
				     struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const struct xr_symbol *symbol = xr_symtab_containing(object->symtab, probe);
	const char *function = symbol ? xr_source_name(scratch, symbol->name) : "";
	struct xr_type_definition definition;
	size_t era = 0;

	*found = false;
	while (era < XR_COUNT(prefixes) && !xr_starts_with(function, prefixes[era].probe))
		era++;
	if (era == XR_COUNT(prefixes))
		return XR_OK;
	const char *class = function + strlen(prefixes[era].probe);

	XR_TRY(find_struct(target, object, probe, xr_format(scratch, "%s%s", prefixes[era].record, class), &definition,
			   err));
	if (definition.search != XR_TYPE_FOUND)
		return XR_OK;

	xr_fields members = xr_type_members(scratch, definition.type);

	XR_EACH (member, &members)
		if (!member->name)
			return XR_OK;
	/* The common fields come first. Last comes `char __data[]`, the place of the dynamic arrays. */
	*found = members.count >= 2 && xr_equal(members.items[members.count - 1].name, "__data");
	if (!*found)
		return XR_OK;

	struct record record = { target->arena, print_format, is_signed(members.items[members.count - 1].type) };

	for (size_t i = 1; i + 1 < members.count; i++)
		XR_PUSH(target->arena, fields, field_of(&record, &members.items[i]));
	return XR_OK;
}
