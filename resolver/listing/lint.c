#include "listing/json.h"
#include "listing/listing.h"

static void add_caret(struct xr_arena *arena, const char *line, unsigned column, struct xr_text *out)
{
	char *plain = xr_strdup(arena, line);
	size_t width = 0;

	for (char *at = plain; (at = strchr(at, '\t'));)
		*at = ' ';
	for (const char *at = xr_escaped(arena, xr_strndup(arena, plain, XR_MIN(column - 1, strlen(plain)))); *at; at++)
		width += (*at & 0xc0) != 0x80; /* characters of UTF-8, not bytes */
	xr_text_format(out, "    %s\n    %*s^\n", xr_escaped(arena, plain), (int)width, "");
}

void xr_write_lint_text(const struct xr_lint_result *lint, bool with_carets, struct xr_text *out)
{
	XR_SCRATCH(scratch);

	XR_EACH (line, &lint->lines) {
		const struct xr_verdict *verdict = &line->verdict;

		xr_text_format(out, "%u %s %s", line->number, xr_judgement_word(verdict->judgement),
			       verdict->reason ? xr_reason_word(verdict->reason) : "-");
		if (verdict->column)
			xr_text_format(out, " column %zu:", xr_column_in_file(line));
		if (verdict->text)
			xr_text_format(out, " %s", xr_escaped(scratch, verdict->text));
		xr_text_add(out, "\n");
		if (verdict->column && with_carets)
			add_caret(scratch, line->text, verdict->column, out);
	}
}

static void fill_line(struct xr_arena *arena, const void *item, json_t *object)
{
	const struct xr_linted_line *line = item;
	const struct xr_verdict *verdict = &line->verdict;

	xr_json_set(object, "line", json_integer(line->number));
	xr_json_set(object, "text", xr_json_line(arena, line->text));
	xr_json_set(object, "failed", json_boolean(line->failed));
	xr_json_set(object, "verdict", json_string(xr_judgement_word(verdict->judgement)));
	xr_json_set(object, "reason", xr_json_text(arena, xr_reason_word(verdict->reason)));
	xr_json_set(object, "detail", xr_json_text(arena, verdict->text));
	xr_json_set(object, "column",
		    verdict->column ? json_integer((json_int_t)xr_column_in_file(line)) : json_null());
}

void xr_write_lint_json(const struct xr_lint_result *lint, const struct xr_messages *messages, struct xr_text *out)
{
	XR_SCRATCH(arena);
	struct xr_json_listing listing = xr_json_listing_new(arena, "xresolve-lint", lint->failed, messages, out);

	XR_JSON_LIST(&listing, "lines", &lint->lines, fill_line);
}
