/* Which of an event's arrays of char hold text. Their types do not tell a name from a MAC address; its print format
 * does. */
#include "events/event_layout.h"

enum use {
	UNPRINTED,
	AS_BYTES,
	AS_TEXT,
};

/* The top-level expressions of a list in C. */
static xr_strings split_arguments(struct xr_arena *arena, const char *text)
{
	xr_strings arguments = { 0 };
	size_t depth = 0;
	bool quoted = false;

	for (const char *at = text;; at++) {
		if (!*at || (*at == ',' && !depth && !quoted)) {
			XR_PUSH(arena, &arguments, xr_strndup(arena, text, (size_t)(at - text)));
			text = at + 1;
		}
		if (!*at)
			return arguments;
		quoted ^= *at == '"';
		if (quoted)
			at += *at == '\\' && at[1];
		else if (strchr("({[", *at))
			depth++;
		else if (strchr(")}]", *at) && depth)
			depth--;
	}
}

/* For each argument that the format takes, `s` if it must end in a NUL, and else `-`. */
static const char *conversions(struct xr_arena *arena, const char *format)
{
	struct xr_text kinds = { .arena = arena };

	for (const char *at = strchr(format, '%'); at && at[1]; at = *at ? strchr(at + 1, '%') : NULL) {
		bool is_bounded = false;

		for (at++; *at && strchr("#0123456789-+ .*hlLzZt", *at); at++) {
			is_bounded |= *at == '.';
			xr_text_add(&kinds, *at == '*' ? "-" : "");
		}
		if (*at != '%')
			xr_text_add(&kinds, *at == 's' && !is_bounded ? "s" : "-");
	}
	return xr_text_string(&kinds);
}

static bool names_member(const char *argument, const char *member)
{
	for (const char *at = strstr(argument, member); at; at = strstr(at + 1, member))
		if (!xr_is_name_char(at[strlen(member)]))
			return true;
	return false;
}

static enum use use_of(struct xr_arena *arena, const char *name, const char *kinds, const xr_strings *arguments)
{
	const char *member = xr_format(arena, "REC->%s", name);
	const char *as_string = xr_format(arena, "_str(%s)", name), *as_array = xr_format(arena, "_array(%s)", name);
	enum use use = UNPRINTED;

	for (size_t i = 0; i < arguments->count; i++) {
		const char *argument = arguments->items[i];

		if (!names_member(argument, member) && !strstr(argument, as_string) && !strstr(argument, as_array))
			continue;
		if (kinds[i] == 's' && !strstr(argument, "__print_") && !strstr(argument, "(p,"))
			return AS_TEXT;
		use = AS_BYTES;
	}
	return use;
}

void xr_mark_raw_bytes(const char *print_format, xr_record_fields *fields)
{
	XR_SCRATCH(scratch);
	/* Quotes inside the format are not escaped, so it may seem to end early; then the counts differ. */
	const char *end = print_format ? strstr(print_format, "\", ") : NULL;
	const char *kinds =
		end ? conversions(scratch, xr_strndup(scratch, print_format, (size_t)(end - print_format))) : "";
	xr_strings arguments = end ? split_arguments(scratch, end + strlen("\", ")) : (xr_strings){ 0 };

	if (arguments.count != strlen(kinds))
		arguments.count = 0;
	XR_EACH (field, fields) {
		if (!xr_field_is_array(field) || !xr_field_is_string(field))
			continue;
		enum use use = use_of(scratch, field->name, kinds, &arguments);

		field->is_unterminated |= use == AS_BYTES || (use == UNPRINTED && strstr(field->type, "unsigned"));
	}
}
