#include "tracefs/filter_terms.h"

/* From the start of a filter or of a field's name, to the next such name, or to the end. */
static const char *next_field(const char *at, bool is_start)
{
	for (; !is_start && *at && !xr_starts_with(at, "&&") && !xr_starts_with(at, "||"); at++)
		if ((*at == '"' || *at == '\'') && strchr(at + 1, *at))
			at = strchr(at + 1, *at);
	return at + strspn(at, "&|(! \t");
}

static const char *take(struct xr_arena *arena, const char **at, size_t length)
{
	const char *word = xr_strndup(arena, *at, length);

	*at += length + strspn(*at + length, " \t");
	return word;
}

xr_filter_terms xr_terms_of_filter(struct xr_arena *arena, const char *text)
{
	xr_filter_terms terms = { 0 };

	for (const char *start = next_field(text, true); *start; start = next_field(start, false)) {
		struct xr_filter_term term = { .start = (size_t)(start - text) };
		const char *at = start;

		term.field = take(arena, &at, xr_name_length(at));
		term.op = take(arena, &at, strspn(at, "=!<>&~"));
		const size_t sign = *at == '-';

		if (xr_is_digit(at[sign]))
			term.number = take(arena, &at, sign + xr_name_length(at + sign));
		XR_PUSH(arena, &terms, term);
	}
	return terms;
}

bool xr_filter_tests(const char *text, const char *field)
{
	XR_SCRATCH(scratch);
	const xr_filter_terms terms = xr_terms_of_filter(scratch, text);

	XR_EACH (term, &terms)
		if (xr_equal(term->field, field))
			return true;
	return false;
}

const char *xr_filter_renamed(struct xr_arena *arena, const char *text, const struct xr_map *names)
{
	XR_SCRATCH(scratch);
	const xr_filter_terms terms = xr_terms_of_filter(scratch, text);
	struct xr_text renamed = { .arena = arena };
	size_t copied = 0;

	XR_EACH (term, &terms) {
		const char *name = xr_map_get(names, term->field);

		if (name) {
			xr_text_format(&renamed, "%.*s%s", (int)(term->start - copied), text + copied, name);
			copied = term->start + strlen(term->field);
		}
	}
	xr_text_add(&renamed, text + copied);
	return xr_text_string(&renamed);
}
