#include "counts/codeless_matches.h"

#include "dwarf/lines/source.h"

/* The text of a function, as far as its code shows it. */
struct function {
	const struct xr_code_line *any;
	unsigned last_line;
};

static size_t indentation_of(const char *text)
{
	return strspn(text, " \t");
}

static bool begins_with_word(const char *text, const char *word)
{
	return xr_starts_with(text, word) && !xr_is_name_char(text[strlen(word)]);
}

/* Not a comment, a directive, a label or a bare declaration. */
static bool does_something(const char *text)
{
	text += indentation_of(text);
	if (!xr_is_name_char(*text) && *text != '(' && !(*text == '*' && xr_is_name_char(text[1])))
		return false;
	return strpbrk(text, "=(") || strstr(text, "++") || strstr(text, "--") || begins_with_word(text, "return") ||
	       begins_with_word(text, "goto") || begins_with_word(text, "break") || begins_with_word(text, "continue");
}

static bool leaves_statement_open(const char *text)
{
	size_t length = strlen(text);

	while (length && xr_is_space(text[length - 1]))
		length--;
	return length && strchr(",(=&|+-*?<", text[length - 1]);
}

/* 0 if there is none. The text ends with the first line past its code that is no deeper than its declaration. */
static unsigned find_codeless_match(const struct function *function, const struct xr_source_text *text,
				    const struct xr_map *with_code, const char *pattern)
{
	XR_SCRATCH(scratch);
	const struct xr_statement *statement = function->any->statement;
	const char *declaration = xr_source_line(text, statement->declared_line), *source;

	for (unsigned line = statement->declared_line + 1; declaration && (source = xr_source_line(text, line));
	     line++) {
		const size_t depth = indentation_of(source);

		if (line > function->last_line && source[depth] && source[depth] != '#' &&
		    depth <= indentation_of(declaration))
			break;
		if (does_something(source) && !leaves_statement_open(xr_source_line(text, line - 1)) &&
		    xr_line_matches(pattern, source) &&
		    !xr_map_get(with_code, xr_format(scratch, "%s:%u", statement->path, line)))
			return line;
	}
	return 0;
}

enum xr_code xr_doubt_codeless_matches(struct xr_sources *sources, struct xr_resolution *resolution,
				       const xr_code_lines *lines)
{
	struct xr_arena *arena = sources->arena;
	const struct xr_point *point = &resolution->spec->point;
	XR_VEC(struct function *) functions = { 0 };
	struct xr_map by_declaration = { 0 }, with_code = { 0 };

	XR_EACH (line, lines) {
		const struct xr_statement *statement = line->statement;
		const char *key = xr_format(arena, "%s:%u", statement->path, statement->declared_line);
		struct function *function = xr_map_get(&by_declaration, key);

		xr_set_add(arena, &with_code, xr_format(arena, "%s:%u", statement->path, statement->line));
		if (!function && statement->declared_line) {
			function = xr_memdup(arena, &(struct function){ line, 0 }, sizeof(*function));
			xr_map_put(arena, &by_declaration, key, function);
			XR_PUSH(arena, &functions, function);
		}
		if (function)
			function->last_line = XR_MAX(function->last_line, statement->line);
	}
	XR_EACH (function, &functions) {
		const struct xr_statement *statement = (*function)->any->statement;
		const char *file = xr_dwarf_short_path((*function)->any->dwarf, statement->path);
		const struct xr_source_text *text;

		XR_TRY(xr_source_text_of(sources, statement->path, file, &text));
		const unsigned line = find_codeless_match(*function, text, &with_code, point->pattern);
		const struct xr_gap *gap = line ? xr_new_gap(sources->run, XR_STATUS_MISSED_HITS,
							     xr_format(sources->run->arena,
								       "%s:%u matches too, and has no code of its own; "
								       "make the pattern narrower",
								       file, line))
						: NULL;

		/* A caller may yet choose among the functions of one name, and keep only the sites of one. */
		for (size_t i = 0; gap && i < resolution->sites.count; i++) {
			struct xr_site *site = &resolution->sites.items[i];

			if (!site->miscount && (!point->function ||
						(xr_equal(site->file, file) && site->line >= statement->declared_line &&
						 site->line <= (*function)->last_line)))
				site->miscount = gap;
		}
		if (gap && !point->function)
			break;
	}
	return XR_OK;
}
