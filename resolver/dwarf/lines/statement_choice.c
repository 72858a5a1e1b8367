/*
 * A line table has several rows for most lines, and probing them all would count one pass over the line several
 * times. This chooses, in each copy of a function, the rows at which a pass begins.
 *
 * gcc marks where each statement begins, so a line's first statement is the one in the lowest column, and a second
 * mark for it is a copy that the optimiser made. Other tables start a row wherever the line changes, so only the
 * first can be trusted.
 */
#include "dwarf/calls.h"
#include "dwarf/lines/source.h"
#include "dwarf/lines/statements.h"
#include "dwarf/options.h"
#include "dwarf/state.h"
#include "object/demangle.h"
#include "raw_dwarf/language.h"
#include "raw_dwarf/line_table.h"

/* A function or inlined copy. */
struct function {
	const struct xr_scope *scope;
	struct function *caller;
	struct function *head;	 /* itself, or the copy whose call it continues */
	struct function *holder; /* the out-of-line one */
	size_t member_count;	 /* of a holder: it and the copies in it, which follow it */
	const char *path;	 /* that declares it, if that file is wanted */
	bool is_wrapper;	 /* one macro defined it and a function that it calls, which has the body */
	uint32_t last_line, run;
};

/* A place where a line's code may begin. */
struct mark {
	uint64_t address;
	const char *path;
	uint32_t line, column;
	const struct function *function; /* or NULL */
	size_t owner, order;		 /* the number of the function's head, and of the mark */
	uint32_t run;			 /* shared by marks with none of another line between them */
	bool is_call;			 /* an inlined call made on this line, and not a row */
	bool is_cold;
};

struct function_range {
	struct xr_range range;
	struct function *function;
};

struct file_list {
	struct xr_line_table table;
	const char **paths; /* by number; NULL for those that are not wanted */
};

struct choice {
	struct xr_arena *arena, *scratch;
	const struct xr_object *object;
	struct xr_dwarf *dwarf;
	struct xr_die_reader *reader;
	const char *wanted;
	struct xr_error *err;
	struct xr_map file_lists, paths;

	XR_VEC(struct function) functions;
	struct xr_begun_calls begun;
	XR_VEC(struct function_range) ranges;
	xr_line_rows rows;
	XR_VEC(struct mark) marks;
	bool is_c, is_cxx, is_go, has_declarations, declares_columns, marks_statements, is_sparse;
	const char *producer; /* or NULL */
	uint32_t run_count;
	xr_statements *out;
};

/* ---- Files. Equal paths are equal pointers. ---- */

static const char *wanted_path(struct choice *choice, const struct xr_line_table *table, size_t file)
{
	const char *name = table->files.items[file].name;

	if (!name || !xr_ends_with(name, xr_base_name(choice->wanted)))
		return NULL;
	const char *path = xr_line_file_path(choice->scratch, table, file);

	if (!xr_dwarf_path_matches(choice->dwarf, path, choice->wanted))
		return NULL;
	if (!xr_map_get(&choice->paths, path))
		xr_map_put(choice->scratch, &choice->paths, path, xr_strdup(choice->arena, path));
	return xr_map_get(&choice->paths, path);
}

static enum xr_code files_of(struct choice *choice, const struct xr_unit *unit, const struct file_list **out)
{
	uintptr_t key = (uintptr_t)unit;
	const struct xr_unit_view *view;

	*out = xr_map_find(&choice->file_lists, &key, sizeof(key));
	if (*out)
		return XR_OK;
	struct file_list *list = XR_NEW(choice->scratch, struct file_list, 1);

	XR_TRY(xr_view_unit(choice->reader, unit, &view, choice->err));
	XR_TRY(xr_read_line_table(choice->scratch, view, &list->table, choice->err));
	list->paths = XR_NEW(choice->scratch, const char *, list->table.files.count);
	for (size_t i = 0; i < list->table.files.count; i++)
		list->paths[i] = wanted_path(choice, &list->table, i);
	*xr_map_slot(choice->scratch, &choice->file_lists, &key, sizeof(key)) = list;
	*out = list;
	return XR_OK;
}

static const char *path_in(const struct file_list *list, uint32_t file)
{
	return file < list->table.files.count ? list->paths[file] : NULL;
}

static enum xr_code path_of(struct choice *choice, struct xr_coordinates place, const char **out)
{
	const struct file_list *list;

	*out = NULL;
	if (place.unit) {
		XR_TRY(files_of(choice, place.unit, &list));
		*out = path_in(list, place.file);
	}
	return XR_OK;
}

/* ---- Functions ---- */

/* A recursion has its caller's declaration too, as has another instance of a template. Those are called from a body. */
static bool is_wrapped(const struct function *function)
{
	const struct function *caller = function->caller;
	const struct xr_scope *scope = function->scope;

	return caller && function->path && function->path == caller->path &&
	       scope->declared.line == caller->scope->declared.line && scope->called.line <= scope->declared.line &&
	       !xr_same_die(scope->definition, caller->scope->definition);
}

/* clang gives a thunk the line of its method, and a coroutine's helpers that of the coroutine. */
static bool borrows_declaration(const struct function *function)
{
	const char *name = function->scope->linkage_name;

	return name && (xr_thunk_encoding(name) || xr_is_coroutine_part(name));
}

static enum xr_code add_function(struct choice *choice, const struct xr_scope *scope, struct xr_map *by_scope)
{
	struct function *function = &choice->functions.items[choice->functions.count++];
	uintptr_t key = (uintptr_t)scope, caller_key = (uintptr_t)xr_scope_function(scope->parent);
	struct function *caller = xr_map_find(by_scope, &caller_key, sizeof(caller_key));

	*xr_map_slot(choice->scratch, by_scope, &key, sizeof(key)) = function;
	*function = (struct function){ .scope = scope, .caller = caller };
	function->head = caller && xr_scope_continues_call(scope) ? caller->head : function;
	function->holder = caller ? caller->holder : function;
	function->holder->member_count = (size_t)(function - function->holder) + 1;
	choice->has_declarations |= scope->declared.line != 0;
	choice->declares_columns |= scope->declared.column != 0;
	XR_TRY(path_of(choice, scope->declared, &function->path));
	if (is_wrapped(function))
		caller->is_wrapper = true;
	if (!caller)
		XR_EACH (range, &scope->ranges)
			if (range->start < range->end)
				XR_PUSH(choice->scratch, &choice->ranges, (struct function_range){ *range, function });
	return XR_OK;
}

static enum xr_code read_functions(struct choice *choice, const struct xr_unit *unit)
{
	const struct xr_unit_view *view;
	struct xr_map by_scope = { 0 };
	xr_scopes scopes = { 0 };

	XR_TRY(xr_view_unit(choice->reader, unit, &view, choice->err));
	choice->is_c = view->is_c;
	choice->producer = xr_die_string(view, &view->root, XR_AT_PRODUCER);
	choice->is_cxx = xr_language_is_cxx(xr_die_number(&view->root, XR_AT_LANGUAGE));
	choice->is_go = xr_die_number(&view->root, XR_AT_LANGUAGE) == DW_LANG_Go;
	XR_TRY(xr_read_scopes(choice->scratch, choice->dwarf, view, NULL, &scopes, choice->err));
	XR_RESERVE(choice->scratch, &choice->functions, scopes.count);
	XR_EACH (scope, &scopes)
		if ((*scope)->kind != XR_SCOPE_BLOCK)
			XR_TRY(add_function(choice, *scope, &by_scope));
	XR_SORT(&choice->ranges, xr_compare_ranges);
	choice->begun = xr_find_begun_calls(choice->scratch, choice->object, &scopes);
	return XR_OK;
}

/* A mark takes no room, so it may lie at the end of its copy's code, or even further away. */
static uint64_t distance_to(const struct function *function, uint64_t address)
{
	uint64_t entry = function->scope->entry, nearest = address >= entry ? address - entry : UINT64_MAX;

	XR_EACH (range, &function->scope->ranges) {
		if (xr_range_holds(*range, address))
			return 0;
		nearest =
			XR_MIN(nearest, address >= range->end ? address - range->end + 1 : range->start - address + 1);
	}
	return nearest;
}

/*
 * The copy whose line this is. C functions do not nest, so it is one of the last function declared above the
 * line. Where marks lie in their copy's code, or functions may nest, that code decides first.
 */
static struct function *owner_of(const struct choice *choice, struct function *holder, const struct mark *mark)
{
	bool goes_by_source = choice->is_c && choice->marks_statements;
	struct function *best = NULL;
	uint64_t best_distance = 0;

	for (struct function *function = holder; function < holder + holder->member_count; function++) {
		uint32_t line = function->scope->declared.line;

		if (function->path != mark->path || line > mark->line || function->is_wrapper ||
		    function->holder != holder || (best && goes_by_source && line < best->scope->declared.line))
			continue;
		uint64_t distance = distance_to(function, mark->address);
		int by_line = best ? XR_ORDER(line, best->scope->declared.line) : 1;
		int by_code = best ? XR_ORDER(best_distance, distance) : 1;

		if ((goes_by_source ? 2 * by_line + by_code : 2 * by_code + by_line) >= 0) {
			best = function;
			best_distance = distance;
		}
	}
	return best;
}

/* ---- Marks ---- */

static void add_mark(struct choice *choice, struct mark mark, const struct function *function)
{
	if (function) {
		const struct xr_scope *holder = function->holder->scope;

		/* That line stands for the entry, and a borrowed rest runs for another function's lines. */
		if ((mark.path == function->path && mark.line == function->scope->declared.line) ||
		    xr_scope_is_borrowed_rest(function->scope))
			return;
		mark.function = function;
		mark.owner = (size_t)(function->head - choice->functions.items) + 1;
		XR_EACH (range, &holder->ranges)
			if (xr_range_holds(*range, mark.address))
				mark.is_cold = !xr_range_holds(*range, holder->entry);
	}
	mark.order = choice->marks.count;
	XR_PUSH(choice->scratch, &choice->marks, mark);
}

static bool follows_opening(const struct choice *choice, const struct function *holder, const struct xr_line_row *row)
{
	for (const struct xr_line_row *earlier = row;
	     earlier-- > choice->rows.items && earlier->address == row->address && !earlier->ends_sequence;)
		if (earlier->file == row->file && earlier->line >= holder->scope->declared.line)
			return row->line < holder->scope->declared.line;
	return false;
}

/* Marks that the previous function left after its last instruction have the next one's address. */
static bool is_left_over(const struct choice *choice, const struct function *holder, const struct xr_line_row *row,
			 const char *path)
{
	const struct xr_line_row *end = choice->rows.items + choice->rows.count;
	uint32_t first_line = holder->scope->declared.line;

	if (row->address + choice->dwarf->bias != holder->scope->entry || !first_line)
		return false;
	/* A function's own rows begin with one of its file. */
	bool is_foreign = path != holder->path && choice->marks_statements;

	for (const struct xr_line_row *earlier = row; is_foreign && earlier-- > choice->rows.items &&
						      earlier->address == row->address && !earlier->ends_sequence;)
		is_foreign = earlier->file == row->file;
	if (is_foreign)
		return row + 1 < end && row[1].address == row->address;
	for (const struct xr_line_row *later = row + 1; later < end && later->address == row->address; later++)
		if (later->is_statement && later->file == row->file && later->line >= first_line &&
		    !follows_opening(choice, holder, row) && (later->line < row->line || row->line < first_line))
			return true;
	return false;
}

static void add_row(struct choice *choice, const struct xr_line_row *row, const char *path)
{
	struct mark mark = { row->address + choice->dwarf->bias, path, row->line, row->column, .function = NULL };
	const struct function_range *range = XR_FIND_RANGE(&choice->ranges, mark.address);

	if (!range) {
		/* Assembly describes only some of its code, but elsewhere this is past a function's end. */
		if (!choice->has_declarations)
			add_mark(choice, mark, NULL);
		return;
	}
	struct function *holder = range->function, *owner = owner_of(choice, holder, &mark);

	if (!owner && mark.address == range->range.start && holder->scope->declared.line)
		return;
	if (is_left_over(choice, holder, row, path))
		return;
	owner = owner ? owner : holder;
	if (owner->head->last_line != mark.line || mark.address == range->range.start)
		owner->head->run = ++choice->run_count;
	owner->head->last_line = mark.line;
	mark.run = owner->head->run;
	add_mark(choice, mark, owner);
}

/*
 * gcc gives the mark a row of its own, ahead of the row of the instruction at that address. An empty `asm` leaves
 * such rows in clang's table too, but clang gives no declaration a column.
 */
static bool has_statement_marks(const struct choice *choice)
{
	const xr_line_rows *rows = &choice->rows;

	for (size_t i = 1; i < rows->count; i++) {
		const struct xr_line_row *row = &rows->items[i];

		if (row[-1].is_statement && !row->is_statement && row[-1].address == row->address &&
		    !row[-1].ends_sequence && !row->ends_sequence && row[-1].line == row->line)
			return choice->declares_columns || !row[-1].column;
	}
	return false;
}

/* Its options say more than its rows: a small unit may show no marks, and one without marks has rows like them. */
static bool has_gcc_without_marks(const struct choice *choice)
{
	const char *producer = choice->producer;

	if (!producer || !xr_starts_with(producer, "GNU "))
		return false;
	return strstr(producer, "-gno-statement-frontiers") || strstr(producer, " -fselective-scheduling") ||
	       (!choice->marks_statements &&
		(strstr(producer, " -g1") || !strstr(producer, " -g") || !xr_options_optimise(producer)));
}

static bool is_sparse(const struct choice *choice)
{
	bool has_columns = false;

	XR_EACH (row, &choice->rows)
		has_columns |= row->column != 0;
	return (choice->is_c || choice->is_cxx) &&
	       (!has_columns || !choice->has_declarations || has_gcc_without_marks(choice));
}

static void mark_rows(struct choice *choice, const struct file_list *files)
{
	const struct xr_line_row *end = choice->rows.items + choice->rows.count;

	for (const struct xr_line_row *first = choice->rows.items, *last = first; first < end; first = ++last) {
		while (last + 1 < end && !last->ends_sequence)
			last++;
		if (!xr_dwarf_is_code(choice->dwarf, first->address + choice->dwarf->bias))
			continue;
		for (const struct xr_line_row *row = first; row < last; row++)
			if (row->is_statement && row->line && row->address < last->address && path_in(files, row->file))
				add_row(choice, row, path_in(files, row->file));
	}
}

static bool begins_call(const struct choice *choice, const struct function *function)
{
	return !function->caller || (xr_ranges_hold(&function->holder->scope->ranges, function->scope->entry) &&
				     xr_copy_begins_call(&choice->begun, function->scope));
}

/* A line that only calls an inlined function may have no row at all. */
static enum xr_code mark_calls(struct choice *choice)
{
	XR_EACH (function, &choice->functions) {
		const struct xr_coordinates *called = &function->scope->called;
		struct mark mark = { function->scope->entry, NULL, called->line, called->column, .is_call = true };

		if (!function->caller || !called->line || !begins_call(choice, function))
			continue;
		XR_TRY(path_of(choice, *called, &mark.path));
		if (mark.path)
			add_mark(choice, mark, function->caller);
	}
	return XR_OK;
}

/* ---- Choosing ---- */

static void add_statement(struct choice *choice, const struct mark *mark, bool is_declaration)
{
	struct xr_statement statement = { mark->address, mark->path, mark->line, mark->column,
					  .is_declaration = is_declaration };
	const struct function *function = mark->function;

	if (function && mark->line == function->scope->declared.line && borrows_declaration(function))
		return;
	statement.is_marked = choice->marks_statements;
	statement.is_sparse = choice->is_sparse;
	if (function) {
		statement.is_inlined = function->head->caller != NULL;
		statement.is_at_entry =
			!statement.is_inlined && (is_declaration || mark->address == function->holder->scope->entry);
		statement.is_wrapped = is_declaration && is_wrapped(function) && !borrows_declaration(function->caller);
		statement.function = function->scope->name;
		statement.declared_line = function->scope->declared.line;
		statement.scope = function->scope->die;
		statement.call = function->head->scope->die;
	}
	XR_PUSH(choice->arena, choice->out, statement);
}

static int compare_lines(const struct mark *first, const struct mark *second)
{
	if (first->owner != second->owner)
		return XR_ORDER(first->owner, second->owner);
	if (first->line != second->line)
		return XR_ORDER(first->line, second->line);
	return first->path == second->path ? 0 : strcmp(first->path, second->path);
}

static int compare_marks(const void *a, const void *b)
{
	const struct mark *first = a, *second = b;
	int by_line = compare_lines(first, second);

	if (by_line)
		return by_line;
	if (first->is_cold != second->is_cold)
		return XR_ORDER(first->is_cold, second->is_cold);
	if (first->address != second->address)
		return XR_ORDER(first->address, second->address);
	return XR_ORDER(first->order, second->order);
}

/* Rows go before calls, and then the lowest column wins. */
static int compare_rank(const struct mark *first, const struct mark *second)
{
	if (first->is_call != second->is_call)
		return XR_ORDER(first->is_call, second->is_call);
	return XR_ORDER(first->column, second->column);
}

/*
 * All the statements of a macro have one column, and its unlikely branches lie elsewhere. So a later run of marks
 * counts as a copy of the first only if it has as many.
 */
static void choose_marked(struct choice *choice, const struct mark *marks, const struct mark *end)
{
	const struct mark *leader = marks;
	size_t first_length = 0;

	for (const struct mark *mark = marks; mark < end; mark++)
		leader = compare_rank(mark, leader) < 0 ? mark : leader;
	if (leader->is_call) {
		add_statement(choice, leader, false);
		return;
	}
	for (const struct mark *start = leader, *next = start; start < end; start = next) {
		size_t length = 0;

		for (; next < end && (compare_rank(next, leader) || next->run == start->run); next++)
			length += !compare_rank(next, leader);
		first_length = first_length ? first_length : length;
		if (length == first_length)
			add_statement(choice, start, false);
	}
}

static void choose(struct choice *choice)
{
	const struct mark *end = choice->marks.items + choice->marks.count;

	XR_SORT(&choice->marks, compare_marks);
	for (const struct mark *first = choice->marks.items, *next = first; first < end; first = next) {
		while (next < end && !compare_lines(first, next))
			next++;
		if (choice->marks_statements)
			choose_marked(choice, first, next);
		else
			add_statement(choice, first, false);
	}
}

static void add_declarations(struct choice *choice)
{
	XR_EACH (function, &choice->functions) {
		const struct xr_scope *scope = function->scope;
		struct mark entry = { scope->entry, function->path, scope->declared.line, .function = function };

		if (!entry.path || !entry.line || !begins_call(choice, function))
			continue;
		const struct xr_symbol *symbol = function->caller ? NULL : xr_scope_symbol(choice->object, scope);

		if (symbol)
			entry.address = symbol->address;
		add_statement(choice, &entry, true);
	}
}

enum xr_code xr_choose_statements(struct xr_arena *arena, const struct xr_object *object, struct xr_die_reader *reader,
				  const struct xr_unit *unit, const char *wanted, xr_statements *out,
				  struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct choice choice = { arena, scratch, object, object->dwarf, reader, wanted, err, .out = out };
	const struct file_list *files;

	XR_TRY(files_of(&choice, unit, &files));
	if (!choice.paths.count)
		return XR_OK;
	XR_RESERVE(scratch, &choice.marks, 1);
	XR_TRY(xr_read_line_rows(scratch, &files->table, &choice.rows, err));
	XR_TRY(read_functions(&choice, unit));
	choice.marks_statements = has_statement_marks(&choice);
	choice.is_sparse = is_sparse(&choice);
	mark_rows(&choice, files);
	XR_TRY(mark_calls(&choice));
	const size_t first = out->count;

	add_declarations(&choice);
	choose(&choice);
	if (choice.is_go)
		xr_drop_closures_of_statements(out, first);
	return XR_OK;
}
