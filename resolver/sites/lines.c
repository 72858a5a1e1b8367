/* func:N, file:N and ;PATTERN. */
#include "copies/source_text.h"
#include "counts/codeless_matches.h"
#include "counts/cut_calls.h"
#include "counts/line_counting.h"
#include "dwarf/lines/source.h"
#include "sites/searches.h"

#include <inttypes.h>

enum {
	FILES_SHOWN = 6
};

struct search {
	struct xr_run *run;
	struct xr_arena *scratch;
	struct xr_resolution *resolution;
	const struct xr_point *point;
	xr_code_lines lines, chosen;
	bool has_inlined; /* a line that was asked for has code in an inlined copy */
};

static void choose(struct search *search, const struct xr_code_line *line)
{
	search->has_inlined |= line->statement->is_inlined;
	XR_PUSH(search->scratch, &search->chosen, *line);
}

static const char *subject(const struct search *search)
{
	return search->point->function ? search->point->function : search->point->file;
}

/* ---- By number ---- */

static void suggest_line(const struct search *search, uint64_t number)
{
	struct xr_point near = *search->point;

	near.number = number;
	XR_PUSH(search->run->arena, &search->resolution->suggestions, xr_point_text(search->run->arena, &near));
}

/* For FUNC:N where N is the line's number in the file. */
static const char *advice_for_absolute_line(const struct search *search)
{
	XR_EACH (line, &search->lines)
		if (line->base && line->statement->line == search->point->number)
			return xr_format(
				search->scratch,
				"; a function's lines count from its declaration, so that line of its file is %s:%u",
				subject(search), xr_code_line_number(line));
	return "";
}

static void fail_empty_line(const struct search *search)
{
	const xr_strings *near = &search->resolution->suggestions;
	uint64_t wanted = search->point->number, before = 0, after = UINT64_MAX;
	bool has_before = false;

	XR_EACH (line, &search->lines) {
		uint64_t number = xr_code_line_number(line);

		if (number > wanted)
			after = XR_MIN(after, number);
		if (number < wanted) {
			before = XR_MAX(before, number);
			has_before = true;
		}
	}
	if (has_before)
		suggest_line(search, before);
	if (after != UINT64_MAX)
		suggest_line(search, after);
	xr_resolution_fail(search->run, search->resolution, XR_MISSING, "line %" PRIu64 " of %s has no code%s%s%s",
			   wanted, subject(search), near->count ? "; the nearest with code: " : "",
			   xr_join(search->scratch, near, near->count), advice_for_absolute_line(search));
}

/* ---- By pattern ---- */

static enum xr_code add_matching(struct search *search, struct xr_sources *sources, xr_strings *missing)
{
	XR_EACH (line, &search->lines) {
		const char *short_path = xr_dwarf_short_path(line->dwarf, line->statement->path);
		const struct xr_source_text *text;

		XR_TRY(xr_source_text_of(sources, line->statement->path, short_path, &text));
		const char *source = xr_source_line(text, line->statement->line);
		const char *difference = xr_why_source_differs(search->scratch, line, text);

		if (difference) {
			search->chosen.count = 0;
			xr_resolution_fail(search->run, search->resolution, XR_INVALID,
					   "%s; give its own source with -s", difference);
			break;
		}
		if (!text->found_at)
			XR_PUSH(search->scratch, missing, short_path);
		else if (source && xr_line_matches(search->point->pattern, source))
			choose(search, line);
	}
	xr_sort_unique(missing);
	return XR_OK;
}

/* A partial answer would pass for a whole one, so every file must be there. */
static void fail_without_source(const struct search *search, const xr_strings *missing)
{
	const char *folder = search->run->opts->source_dir;

	search->resolution->sites.count = 0;
	xr_resolution_fail(search->run, search->resolution, XR_INVALID,
			   "a pattern needs the text of %s, which was not found%s%s; give the top of the source tree "
			   "with -s",
			   xr_join(search->scratch, missing, FILES_SHOWN), folder ? " below " : "",
			   folder ? folder : "");
}

/* ---- Both ---- */

static void explain_nothing(const struct search *search)
{
	if (search->has_inlined && xr_run_has(search->run, XR_NO_INLINES))
		xr_resolution_fail(search->run, search->resolution, XR_REFUSED,
				   "its code is only in inlined copies, and --no-inlines skips those");
	else if (search->point->kind == XR_POINT_LINE)
		fail_empty_line(search);
	else
		xr_resolution_fail(search->run, search->resolution, XR_MISSING,
				   "no line of %s that has code matches '%s'; a pattern must match the whole line, "
				   "so put * at its ends",
				   subject(search), search->point->pattern);
}

static void list_namesakes(const struct search *search)
{
	struct xr_resolution *resolution = search->resolution;
	xr_strings files = { 0 };

	if (xr_point_is_glob(search->point))
		return;
	XR_EACH (site, &resolution->sites)
		XR_PUSH(search->run->arena, &files, site->file);
	xr_sort_unique(&files);
	if (files.count < 2)
		return;
	resolution->namesakes = files;
	xr_resolution_note(search->run, resolution, XR_NOTE, "%zu different %s have this name (%s); %s picks one",
			   files.count, search->point->function ? "functions" : "files",
			   xr_join(search->scratch, &files, FILES_SHOWN),
			   search->point->function ? "NAME@FILE" : "a longer path");
}

enum xr_code xr_line_sites(struct xr_run *run, struct xr_resolution *resolution, const xr_objects *objects)
{
	XR_SCRATCH(scratch);
	struct search search = { run, scratch, resolution, &resolution->spec->point, .has_inlined = false };
	struct xr_sources sources = { .run = run, .arena = scratch };
	xr_strings missing = { 0 };

	XR_TRY(xr_find_code_lines(run, scratch, resolution, objects, &search.lines));
	if (!search.lines.count)
		return XR_OK;
	if (search.point->kind == XR_POINT_PATTERN)
		XR_TRY(add_matching(&search, &sources, &missing));
	else
		XR_EACH (line, &search.lines)
			if (xr_code_line_number(line) == search.point->number)
				choose(&search, line);
	XR_TRY(xr_add_line_sites(run, resolution, &search.chosen, &search.lines));
	if (search.point->kind == XR_POINT_PATTERN && !xr_point_is_glob(search.point) &&
	    !xr_run_has(run, XR_NO_INLINES))
		XR_TRY(xr_doubt_codeless_matches(&sources, resolution, &search.lines));
	if (!xr_point_is_glob(search.point) && !xr_run_has(run, XR_NO_INLINES))
		XR_TRY(xr_doubt_lines_of_cut_calls(run, resolution));
	if (missing.count)
		fail_without_source(&search, &missing);
	else if (resolution->sites.count)
		list_namesakes(&search);
	else if (resolution->failure == XR_RESOLVED)
		explain_nothing(&search);
	return XR_OK;
}
