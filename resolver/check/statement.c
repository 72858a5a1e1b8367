#include "check/statement.h"

#include "check/source_file.h"
#include "dwarf/lines/source.h"
#include "dwarf/outline.h"

#include <limits.h>

static enum xr_code find_column(const struct xr_site *site, unsigned *first, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_source_line source;
	xr_source_rows rows = { 0 };

	XR_TRY(xr_dwarf_rows_in(scratch, site->object->dwarf, site->origin, (struct xr_range){ 0, UINT64_MAX }, &rows,
				err));
	XR_EACH (row, &rows) {
		if (row->place.line != site->line || !row->is_statement || !row->place.column ||
		    (*first && row->place.column >= *first))
			continue;
		XR_TRY(xr_dwarf_source_of(site->object->dwarf, row->place, &source, err));
		if (source.path && site->file && xr_equal(xr_base_name(source.path), xr_base_name(site->file)))
			*first = row->place.column;
	}
	return XR_OK;
}

/* Only from a folder that the user named: the one where it was built may hold a later build's sources by now. */
static enum xr_code add_text(struct xr_arena *arena, struct xr_sources *sources, const struct xr_site *site,
			     struct xr_statement_facts *statement)
{
	const struct xr_source_text *source;

	if (!sources->run->opts->source_dir || !site->file)
		return XR_OK;
	XR_TRY(xr_source_text_of(sources, site->file, site->file, &source));
	const char *line = xr_source_line(source, site->line);

	statement->text = line ? xr_escaped(arena, xr_single_spaced(sources->arena, line)) : NULL;
	return XR_OK;
}

enum xr_code xr_describe_statement(struct xr_arena *arena, struct xr_sources *sources, const struct xr_site *site,
				   struct xr_statement_facts **out)
{
	XR_SCRATCH(scratch);
	struct xr_outline outline;

	*out = NULL;
	XR_TRY(xr_outline_of(scratch, site->object->dwarf, site->scope, site->file, &outline, sources->run->err));
	if (!outline.function || site->line < outline.first_line)
		return XR_OK;
	struct xr_statement_facts *statement = *out = XR_NEW(arena, struct xr_statement_facts, 1);

	statement->function = xr_escaped(arena, outline.function);
	statement->offset = site->line - outline.first_line;
	if (outline.marks_statements)
		XR_TRY(find_column(site, &statement->column, sources->run->err));
	XR_EACH (item, &outline.items)
		if (item->line >= outline.first_line && item->line <= INT_MAX)
			XR_PUSH(arena, &statement->landmarks,
				(struct xr_landmark){ xr_escaped(arena, item->name),
						      (unsigned)item->line - outline.first_line });
	xr_sort_landmarks(statement);
	return add_text(arena, sources, site, statement);
}

static int compare_landmarks(const void *a, const void *b)
{
	const struct xr_landmark *left = a, *right = b;
	int order = strcmp(left->name, right->name);

	return order ? order : XR_ORDER(left->offset, right->offset);
}

void xr_sort_landmarks(struct xr_statement_facts *statement)
{
	struct xr_landmark *items = statement->landmarks.items;
	size_t kept = 0;

	XR_SORT(&statement->landmarks, compare_landmarks);
	for (size_t i = 0; i < statement->landmarks.count; i++)
		if (!kept || compare_landmarks(&items[kept - 1], &items[i]))
			items[kept++] = items[i];
	statement->landmarks.count = kept;
}

/* The first landmark of this name, or NULL, and how many there are. */
static const struct xr_landmark *find_landmarks(const struct xr_statement_facts *statement, const char *name,
						size_t *count)
{
	const struct xr_landmark *items = statement->landmarks.items;
	size_t bounds[2];

	for (int side = 0; side < 2; side++) {
		size_t low = 0, high = statement->landmarks.count;

		while (low < high) {
			size_t middle = low + (high - low) / 2;

			if (strcmp(items[middle].name, name) < side)
				low = middle + 1;
			else
				high = middle;
		}
		bounds[side] = low;
	}
	*count = bounds[1] - bounds[0];
	return *count ? &items[bounds[0]] : NULL;
}

/* A landmark that occurs once in each build, and so ties an old line to a new one. */
struct tie {
	bool found;
	unsigned old, new;
};

bool xr_statement_follow(const struct xr_statement_facts *old, const struct xr_statement_facts *new, unsigned *offset)
{
	struct tie above = { 0 }, below = { 0 };

	if (!xr_equal(old->function, new->function))
		return false;
	XR_EACH (landmark, &old->landmarks) {
		size_t old_count, new_count;
		const struct xr_landmark *match = find_landmarks(new, landmark->name, &new_count);

		find_landmarks(old, landmark->name, &old_count);
		if (old_count != 1 || new_count != 1)
			continue;
		struct tie tie = { true, landmark->offset, match->offset };

		if (tie.old <= old->offset && (!above.found || tie.old > above.old))
			above = tie;
		if (tie.old >= old->offset && (!below.found || tie.old < below.old))
			below = tie;
	}
	/* Between two ties that moved together, the lines are taken to have moved with them. */
	if (!above.found || !below.found || below.new - above.new != below.old - above.old)
		return false;
	*offset = above.new + (old->offset - above.old);
	return true;
}

static bool has_landmark_here(const struct xr_statement_facts *statement, const char *name)
{
	XR_EACH (landmark, &statement->landmarks)
		if (landmark->offset == statement->offset && (!name || xr_equal(landmark->name, name)))
			return true;
	return false;
}

bool xr_statement_differs(const struct xr_statement_facts *old, const struct xr_statement_facts *new)
{
	unsigned offset;

	if (!xr_equal(old->function, new->function))
		return true;
	if (old->text && new->text)
		return !xr_equal(old->text, new->text);
	if (xr_statement_follow(old, new, &offset) && offset != new->offset)
		return true;
	XR_EACH (landmark, &old->landmarks)
		if (landmark->offset == old->offset && has_landmark_here(new, landmark->name))
			return false;
	if (has_landmark_here(old, NULL) && has_landmark_here(new, NULL))
		return true;
	return old->column && new->column && old->column != new->column;
}

const char *xr_statement_summary(struct xr_arena *arena, const struct xr_statement_facts *statement)
{
	xr_strings names = { 0 };

	if (statement->text)
		return statement->text;
	XR_EACH (landmark, &statement->landmarks)
		if (landmark->offset == statement->offset)
			XR_PUSH(arena, &names, landmark->name);
	if (names.count)
		return xr_format(arena, "a statement of %s with %s", statement->function, xr_join(arena, &names, 3));
	if (statement->column)
		return xr_format(arena, "a statement of %s at column %u", statement->function, statement->column);
	return xr_format(arena, "a statement of %s", statement->function);
}
