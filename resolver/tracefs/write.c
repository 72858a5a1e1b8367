/* The one writer of definitions. */
#include "tracefs/definition.h"

static void write_body(struct xr_text *out, const struct xr_definition *definition, bool with_suffix, char separator)
{
	xr_event_rules_of(definition->place.kind)->write_place(out, &definition->place);
	if (with_suffix)
		xr_text_add(out, "%return");
	XR_EACH (field, &definition->fields)
		xr_text_format(out, "%c%s%s%s%s%s", separator, field->name ? field->name : "", field->name ? "=" : "",
			       field->fetch, field->type ? ":" : "", field->type ? field->type : "");
	if (definition->source_filter)
		xr_text_format(out, "%cif%c%s", separator, separator, definition->source_filter);
}

const char *xr_place_text(struct xr_arena *arena, const struct xr_place *place)
{
	struct xr_text text = { .arena = arena };

	xr_event_rules_of(place->kind)->write_place(&text, place);
	return xr_text_string(&text);
}

const char *xr_definition_spelled(struct xr_arena *arena, const struct xr_definition *definition, char separator)
{
	const struct xr_event_rules *rules = xr_event_rules_of(definition->place.kind);
	/* Old kernels have the letter, and not the suffix. */
	bool by_letter = definition->is_return && rules->return_letter;
	struct xr_text text = { .arena = arena };

	if (!rules->letter)
		return xr_place_text(arena, &definition->place);
	xr_text_append(&text, by_letter ? &rules->return_letter : &rules->letter, 1);
	if (definition->maxactive)
		xr_text_format(&text, "%u", definition->maxactive);
	xr_text_format(&text, ":%s/%s%c", definition->group, definition->event, separator);
	write_body(&text, definition, definition->is_return && !by_letter, separator);
	return xr_text_string(&text);
}

const char *xr_definition_body(struct xr_arena *arena, const struct xr_definition *definition)
{
	struct xr_text text = { .arena = arena };

	write_body(&text, definition, definition->is_return, ' ');
	return xr_text_string(&text);
}
