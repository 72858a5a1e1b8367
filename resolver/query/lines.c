#include "query/lines.h"

#include "copies/code_lines.h"
#include "copies/source_text.h"
#include "dwarf/lines/source.h"
#include "dwarf/module_search.h"
#include "probe/family.h"

enum {
	MAX_LINES_TO_BRACE = 40,
};

struct listing {
	struct xr_run *run;
	struct xr_lines_result *out;
	struct xr_sources sources;
	struct xr_spec spec;  /* the function as it was typed, or the file */
	uint64_t first, last; /* as they are printed: for a function, counted from its declaration */
	size_t probed_count;
	const char *refusal; /* of the first line that has code but cannot be probed */
};

/* ---- FUNC[@FILE] or FILE, then [:FIRST[+COUNT|-LAST]] ---- */

static bool parse_numbers(struct listing *listing, char *text)
{
	char *sign = text + strcspn(text, "+-");
	char kind = *sign;
	uint64_t second;

	*sign = '\0';
	if (!xr_parse_uint(text, 10, &listing->first) || listing->first > INT32_MAX)
		return false;
	if (!kind)
		return true;
	if (!xr_parse_uint(sign + 1, 10, &second) || second > INT32_MAX || (kind == '+' && !second))
		return false;
	listing->last = kind == '+' ? listing->first + second - 1 : second;
	return listing->last >= listing->first;
}

/* Clones and Go's functions have dots in their names too. */
static bool names_file(const struct xr_target *target, const char *word)
{
	if (strchr(word, '@') || !strpbrk(word + (*word == '.'), "./"))
		return false;
	return !xr_is_digit(word[strlen(word) - 1]) && !(target->main && xr_symtab_find(target->main->symtab, word));
}

static enum xr_code parse_range(struct listing *listing, const char *range)
{
	struct xr_run *run = listing->run;
	char *head = xr_strndup(run->arena, range, strlen(range)), *colon = strrchr(head, ':');
	struct xr_point *point = &listing->spec.point;
	const char *problem = NULL;

	listing->last = UINT32_MAX;
	if (colon && (colon == head || colon[-1] != ':')) {
		*colon = '\0';
		if (!parse_numbers(listing, colon + 1))
			problem = "lines are written FIRST, FIRST-LAST or FIRST+COUNT";
	}
	if (*head && names_file(run->target, head))
		point->file = head;
	else if (!problem)
		problem = xr_spec_parse(run->arena, head, &listing->spec);
	if (!problem && (point->kind != XR_POINT_ENTRY || point->is_return || listing->spec.args.count))
		problem = "give a function, FUNCTION@FILE or a file";
	return problem ? xr_fail(run->err, XR_E_USAGE, NULL, "lines cannot list '%s': %s", range, problem) : XR_OK;
}

/* ---- Listing ---- */

/* The DWARF does not say where a function ends: take the next brace that is indented like its declaration. */
static uint64_t closing_line(const struct xr_source_text *text, unsigned declared, unsigned last_with_code)
{
	const char *declaration = xr_source_line(text, declared), *line;

	if (!declaration || last_with_code == declared)
		return last_with_code;
	size_t indent = strspn(declaration, " \t");

	for (uint64_t number = last_with_code;
	     number < (uint64_t)last_with_code + MAX_LINES_TO_BRACE && (line = xr_source_line(text, number)); number++)
		if (strspn(line, " \t") == indent && line[indent] == '}')
			return number;
	return last_with_code;
}

static enum xr_code judge(struct listing *listing, const struct xr_code_line *line, bool *can_be_probed)
{
	struct xr_site site;

	if (*can_be_probed || !xr_code_line_site(listing->run, line, &site))
		return XR_OK;
	XR_TRY(xr_family_of(listing->run->target)->settle_site(listing->run, &(struct xr_purpose){ 0 }, &site));
	*can_be_probed = !xr_verdict_refuses(&site.verdict) || xr_run_has(listing->run, XR_FORCE);
	if (!*can_be_probed && !listing->refusal)
		listing->refusal = site.verdict.text;
	return XR_OK;
}

static void warn_of_other_version(struct listing *listing, const struct xr_code_line *line,
				  const struct xr_code_line *end, const struct xr_source_text *text)
{
	const char *difference = NULL;

	for (; line < end && !difference; line++)
		difference = xr_why_source_differs(listing->run->arena, line, text);
	if (difference)
		xr_say(listing->run->messages, XR_WARNING, "%s; the numbers are right, but not the text", difference);
}

/* The lines from `line` to `end` are those of one function or file, in order. */
static enum xr_code add_block(struct listing *listing, const struct xr_code_line *line, const struct xr_code_line *end)
{
	const char *short_path = xr_dwarf_short_path(line->dwarf, line->statement->path);
	const struct xr_source_text *text;
	const unsigned base = line->base, last_with_code = end[-1].statement->line;

	XR_TRY(xr_source_text_of(&listing->sources, line->statement->path, short_path, &text));
	uint64_t last = base ? closing_line(text, base, last_with_code) : XR_MAX(text->lines.count, last_with_code);
	uint64_t number = XR_MAX(listing->first, base ? 0U : 1U);

	if (!text->found_at)
		xr_say(listing->run->messages, XR_NOTE, "the text of %s was not found; give the source tree with -s",
		       short_path);
	warn_of_other_version(listing, line, end, text);
	struct xr_line_block block = { .function = line->function, .file = short_path, .base = base, .first = number };

	for (last = XR_MIN(last - base, listing->last); number <= last; number++) {
		const char *source = xr_source_line(text, base + number);
		bool can_be_probed = false;

		for (; line < end && xr_code_line_number(line) <= number; line++)
			if (xr_code_line_number(line) == number)
				XR_TRY(judge(listing, line, &can_be_probed));
		listing->probed_count += can_be_probed;
		if (source || can_be_probed)
			XR_PUSH(listing->run->arena, &block.lines, { number, can_be_probed, source });
		if (!source && line < end)
			number = xr_code_line_number(line) - 1;
	}
	XR_PUSH(listing->run->arena, &listing->out->blocks, block);
	return XR_OK;
}

static int compare_blocks(const struct xr_code_line *first, const struct xr_code_line *second)
{
	int by_path = strcmp(first->statement->path, second->statement->path);

	return by_path ? by_path : XR_ORDER(first->base, second->base);
}

static int compare_lines(const void *a, const void *b)
{
	const struct xr_code_line *first = a, *second = b;
	int by_block = compare_blocks(first, second);

	if (by_block || first->statement->line != second->statement->line)
		return by_block ? by_block : XR_ORDER(first->statement->line, second->statement->line);
	if (first->statement->address != second->statement->address)
		return XR_ORDER(first->statement->address, second->statement->address);
	/* Modules' addresses overlap. */
	return strcmp(first->object->name, second->object->name);
}

/* ---- The command ---- */

/* A user binary's function may be named in ways that only the full search knows: demangled, or with a version. */
static enum xr_code find_lines_by_symbol(struct listing *listing, xr_code_lines *out)
{
	struct xr_resolution entries = { .spec = &listing->spec };

	XR_TRY(xr_family_of(listing->run->target)->find_sites(listing->run, &entries));
	XR_EACH (site, &entries.sites) {
		size_t before = out->count;

		if (site->kind != XR_SITE_ENTRY || !site->symbol)
			continue;
		XR_TRY(xr_add_symbol_lines(listing->run, site->object, site->symbol, out));
		for (size_t i = before; i < out->count; i++)
			out->items[i].function = listing->spec.point.function;
	}
	return XR_OK;
}

enum xr_code xr_query_lines(struct xr_run *run, const char *range, struct xr_lines_result *out)
{
	struct listing listing = { run, out, .sources = { .run = run, .arena = run->arena } };
	struct xr_resolution resolution = { .spec = &listing.spec };
	xr_objects objects = { 0 };
	xr_code_lines lines = { 0 };

	*out = (struct xr_lines_result){ 0 };
	XR_TRY(parse_range(&listing, range));
	XR_TRY(xr_objects_to_search(run->arena, run->target, listing.spec.point.function, listing.spec.point.file,
				    &objects, run->err));
	XR_TRY(xr_find_code_lines(run, run->arena, &resolution, &objects, &lines));
	if (!lines.count && listing.spec.point.function && xr_target_is_user(run->target))
		XR_TRY(find_lines_by_symbol(&listing, &lines));
	XR_SORT(&lines, compare_lines);
	for (size_t first = 0, next = 0; first < lines.count; first = next) {
		while (next < lines.count && !compare_blocks(&lines.items[first], &lines.items[next]))
			next++;
		XR_TRY(add_block(&listing, &lines.items[first], &lines.items[next]));
	}
	if (!lines.count)
		xr_say(run->messages, XR_ERROR, "%s: %s", range, resolution.why);
	else if (!listing.probed_count)
		xr_say(run->messages, XR_ERROR, "%s: no line can be probed: %s", range,
		       listing.refusal ? listing.refusal : "none has code");
	else if (listing.refusal)
		xr_say(run->messages, XR_NOTE, "%s: some lines have code but no number, such as one where %s", range,
		       listing.refusal);
	out->suggestions = resolution.suggestions;
	out->failed = !listing.probed_count;
	return XR_OK;
}
