#include "probe/statement.h"

#include "debug/libdw_die.h"
#include "probe/source_file.h"

#include <dwarf.h>
#include <limits.h>

enum {
	MAX_BLOCK_DEPTH = 64
};

struct survey {
	struct xr_arena *arena;
	Dwarf_Die unit;
	const char *file;
	int first_line;
	struct xr_statement *statement;
};

static bool is_in_file(const struct survey *survey, Dwarf_Line *row)
{
	const char *file = dwarf_linesrc(row, NULL, NULL);

	return file && survey->file && xr_equal(xr_base_name(file), xr_base_name(survey->file));
}

static void add_landmark(struct survey *survey, const char *name, int line)
{
	if (name && line >= survey->first_line)
		XR_PUSH(survey->arena, &survey->statement->landmarks,
			(struct xr_landmark){ xr_escaped(survey->arena, name), (unsigned)(line - survey->first_line) });
}

static void add_call(struct survey *survey, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr after;
	Dwarf_Die callee;
	int line;

	if (!dwarf_attr(call, DW_AT_call_origin, &attribute) && !dwarf_attr(call, DW_AT_abstract_origin, &attribute))
		return;
	if (!dwarf_formref_die(&attribute, &callee))
		return;
	if (!dwarf_attr(call, DW_AT_call_return_pc, &attribute) && !dwarf_attr(call, DW_AT_low_pc, &attribute))
		return;
	Dwarf_Line *row = dwarf_formaddr(&attribute, &after) ? NULL : dwarf_getsrc_die(&survey->unit, after - 1);

	if (row && is_in_file(survey, row) && !dwarf_lineno(row, &line))
		add_landmark(survey, dwarf_diename(&callee), line);
}

/* Calls count whether or not they were inlined, as that is the compiler's choice. */
static void add_landmarks(struct survey *survey, Dwarf_Die *scope, unsigned depth)
{
	Dwarf_Die die;

	if (depth > MAX_BLOCK_DEPTH || dwarf_child(scope, &die))
		return;
	do {
		const char *name = dwarf_diename(&die);
		Dwarf_Attribute attribute;
		Dwarf_Word call_line;
		int tag = dwarf_tag(&die), line;

		if (tag == DW_TAG_lexical_block)
			add_landmarks(survey, &die, depth + 1);
		else if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
			add_call(survey, &die);
		else if (tag == DW_TAG_inlined_subroutine &&
			 !dwarf_formudata(dwarf_attr(&die, DW_AT_call_line, &attribute), &call_line))
			add_landmark(survey, name, (int)XR_MIN(call_line, (Dwarf_Word)INT_MAX));
		else if (tag == DW_TAG_variable && name && name[0] != '_' && !dwarf_decl_line(&die, &line))
			add_landmark(survey, name, line); /* not the temporaries of macros */
	} while (!dwarf_siblingof(&die, &die));
}

/* Only gcc marks where each statement starts; clang's columns follow the code that survived. */
static unsigned statement_column(struct survey *survey, unsigned line)
{
	Dwarf_Attribute attribute;
	const char *producer = dwarf_formstring(dwarf_attr(&survey->unit, DW_AT_producer, &attribute));
	Dwarf_Lines *rows;
	size_t count;
	int first = 0;

	/* The table is read for every producer, so that no later look-up takes a lack of memory for a miss. */
	if (!xr_dw_rows(&survey->unit, &rows, &count) || !producer || !xr_starts_with(producer, "GNU"))
		return 0;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(rows, i);
		int number, column;
		bool starts;

		if (dwarf_lineno(row, &number) || (unsigned)number != line || dwarf_linebeginstatement(row, &starts) ||
		    dwarf_linecol(row, &column))
			continue;
		if (starts && column > 0 && (!first || column < first) && is_in_file(survey, row))
			first = column;
	}
	return (unsigned)first;
}

/* Only from a folder that the user named: the one where it was built may hold a later build's sources by now. */
static enum xr_code add_text(struct xr_arena *arena, struct xr_sources *sources, const struct xr_site *site,
			     struct xr_statement *statement)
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
				   struct xr_statement **out)
{
	Dwarf_Die function = site->scope;
	struct survey survey = { .arena = arena, .file = site->file };
	const char *name = site->has_scope ? dwarf_diename(&function) : NULL;

	*out = NULL;
	if (!name || !dwarf_diecu(&function, &survey.unit, NULL, NULL) ||
	    dwarf_decl_line(&function, &survey.first_line) || site->line < (unsigned)survey.first_line)
		return XR_OK;
	*out = survey.statement = XR_NEW(arena, struct xr_statement, 1);
	survey.statement->function = xr_escaped(arena, name);
	survey.statement->offset = site->line - (unsigned)survey.first_line;
	survey.statement->column = statement_column(&survey, site->line);
	add_landmarks(&survey, &function, 0);
	xr_sort_landmarks(survey.statement);
	return add_text(arena, sources, site, survey.statement);
}

static int compare_landmarks(const void *a, const void *b)
{
	const struct xr_landmark *left = a, *right = b;
	int order = strcmp(left->name, right->name);

	return order ? order : XR_ORDER(left->offset, right->offset);
}

void xr_sort_landmarks(struct xr_statement *statement)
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
static const struct xr_landmark *find_landmarks(const struct xr_statement *statement, const char *name, size_t *count)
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

bool xr_statement_follow(const struct xr_statement *old, const struct xr_statement *new, unsigned *offset)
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

static bool has_landmark_here(const struct xr_statement *statement, const char *name)
{
	XR_EACH (landmark, &statement->landmarks)
		if (landmark->offset == statement->offset && (!name || xr_equal(landmark->name, name)))
			return true;
	return false;
}

bool xr_statement_differs(const struct xr_statement *old, const struct xr_statement *new)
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

const char *xr_statement_summary(struct xr_arena *arena, const struct xr_statement *statement)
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
