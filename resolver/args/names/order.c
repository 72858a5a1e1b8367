/* Whether a local is in scope at the line of a site. The DWARF gives it to the instructions of its whole block. */
#include "args/scope.h"
#include "dwarf/lines/source.h"
#include "dwarf/search.h"

enum {
	MAX_ROWS = 1 << 16
};

static bool is_in_file_of(struct xr_dwarf *dwarf, const struct xr_site *site, const struct xr_scope *function)
{
	struct xr_source_line declared;
	struct xr_error ignored;

	return site->file && xr_dwarf_source_of(dwarf, function->declared, &declared, &ignored) == XR_OK &&
	       declared.path && xr_ends_with(declared.path, site->file);
}

static enum xr_progress_in_source progress_in(const struct xr_arg_scope *scope, const struct xr_scope *function)
{
	const struct xr_site *site = scope->site;
	bool is_start = site->kind == XR_SITE_ENTRY || site->kind == XR_SITE_INLINED;

	if (scope->is_return)
		return XR_AT_UNKNOWN_LINE;
	if (!function || site->line < function->declared.line || !is_in_file_of(scope->frame.dwarf, site, function))
		return is_start ? XR_AT_FUNCTION_START : XR_AT_UNKNOWN_LINE;
	if (site->kind == XR_SITE_OFFSET || site->kind == XR_SITE_MARKER)
		return XR_WITHIN_LINE;
	return site->line > function->declared.line ? XR_AT_LINE : XR_AT_FUNCTION_START;
}

void xr_find_progress(struct xr_arg_scope *scope)
{
	const struct xr_site *site = scope->site;
	const struct xr_scope *function = site->scope.unit ? xr_scope_of_die(scope->frame.dwarf, site->scope) : NULL;
	enum xr_language language = xr_frame_language(&scope->frame);

	scope->progress = progress_in(scope, function);
	scope->begins_line = XR_CANNOT_TELL;
	if (scope->progress == XR_AT_LINE && (language == XR_LANGUAGE_C || language == XR_LANGUAGE_CXX))
		scope->blocks = xr_study_line_blocks(&scope->frame, function, site->line);
}

static const char *block_doubt(struct xr_arg_scope *scope, unsigned line)
{
	return xr_format(scope->arena,
			 "may mean the variable that line %u declares or one further out, and the optimised code here "
			 "does not show which; probe a line that has instructions of its own",
			 line);
}

const char *xr_why_block_may_hide(struct xr_arg_scope *scope, const char *name, const struct xr_variable *meant)
{
	/* One of a block whose line is unknown may be the innermost. */
	if (!scope->blocks || xr_run_has(scope->run, XR_FORCE) || (meant && meant->is_in_block && !meant->line))
		return NULL;
	unsigned line = xr_open_namesake_line(scope->blocks, name, meant ? meant->line : 0);

	return line ? block_doubt(scope, line) : NULL;
}

const char *xr_why_block_may_be_over(struct xr_arg_scope *scope, const struct xr_variable *local)
{
	bool may_be_outside = scope->progress != XR_AT_LINE || scope->site->line > local->line;

	if (may_be_outside && xr_block_is_unrecorded(&scope->frame, local))
		return xr_format(
			scope->arena,
			"may mean the static that line %u declares or a variable further out, and clang does "
			"not record the static's block; write ::%s for a global, or give --force for the static",
			local->line, local->name);
	return scope->blocks && xr_block_may_have_ended(scope->blocks, local) ? block_doubt(scope, local->line) : NULL;
}

/* In Go a name is not in scope in its own declaration, and a line is always probed where it begins. */
static unsigned first_line_not_run(const struct xr_arg_scope *scope)
{
	return scope->site->line + !xr_frame_is_by_go(&scope->frame);
}

static bool is_declared_later(const struct xr_arg_scope *scope, const struct xr_binding *binding)
{
	unsigned line = binding && binding->variable ? binding->variable->line : 0;

	return line && (scope->progress == XR_AT_FUNCTION_START ||
			(scope->progress == XR_AT_LINE && line >= first_line_not_run(scope)));
}

bool xr_binding_hides_globals(const struct xr_arg_scope *scope, const struct xr_binding *binding)
{
	return binding && !(scope->progress == XR_AT_LINE && is_declared_later(scope, binding));
}

/* `#line` may give a declaration a higher number than what follows it. Its code then comes first, or ends no text. */
bool xr_may_be_declared_earlier(struct xr_arg_scope *scope, const struct xr_variable *local)
{
	XR_SCRATCH(scratch);
	const struct xr_site *site = scope->site;
	const struct xr_scope *function = xr_scope_of_die(scope->frame.dwarf, site->scope);
	xr_source_rows rows = { 0 };
	struct xr_error ignored;
	uint32_t last_line = 0;

	/* An inlined copy has no row for its closing brace. */
	if (!function || function->parent || xr_run_has(scope->run, XR_FORCE))
		return false;
	XR_EACH (range, &function->ranges)
		if (rows.count < MAX_ROWS)
			xr_dwarf_rows_in(scratch, scope->frame.dwarf, range->start, *range, &rows, &ignored);
	XR_EACH (row, &rows) {
		if (!xr_is_in_file_of_function(function, row->place))
			continue;
		if (row->is_statement && row->place.line == local->line && row->code.start < site->origin)
			return true;
		last_line = XR_MAX(last_line, row->place.line);
	}
	return last_line < local->line;
}

void xr_give_name(struct xr_arg_scope *scope, struct xr_binding *binding)
{
	struct xr_binding *holder = xr_map_get(&scope->binding_by_name, binding->name);
	const struct xr_variable *ours = binding->variable, *theirs = holder ? holder->variable : NULL;

	if (ours && theirs && xr_are_one_variable(ours, theirs)) {
		binding->hides_local = holder->hides_local;
	} else if (holder) {
		bool are_twins = ours && theirs && ours->block.addr == theirs->block.addr && !ours->is_placeholder &&
				 !theirs->is_placeholder &&
				 is_declared_later(scope, binding) == is_declared_later(scope, holder);

		if (is_declared_later(scope, binding)) {
			holder->has_twin |= are_twins && scope->progress != XR_AT_LINE;
			return;
		}
		binding->has_twin = are_twins;
		binding->hides_local = !is_declared_later(scope, holder);
	}
	xr_map_put(scope->arena, &scope->binding_by_name, binding->name, binding);
}

/* A loop's header declares its counter in its first statement, and is probed at its test. */
static bool begins_its_line(struct xr_arg_scope *scope)
{
	XR_SCRATCH(scratch);
	const struct xr_site *site = scope->site;
	const struct xr_scope *function = xr_scope_of_die(scope->frame.dwarf, site->scope);
	xr_source_rows rows = { 0 };
	struct xr_error ignored;

	if (function->entry < site->origin)
		xr_dwarf_rows_in(scratch, scope->frame.dwarf, site->origin,
				 (struct xr_range){ function->entry, site->origin }, &rows, &ignored);
	XR_EACH (row, &rows)
		if (row->is_statement && row->place.line == site->line &&
		    xr_is_in_file_of_function(function, row->place))
			return false;
	return true;
}

static bool is_static(const xr_location *location)
{
	return location->items->kind == XR_PIECE_MEMORY && location->items->word.base == XR_WORD_ADDRESS;
}

/* It is the variable's from the function's first instruction, whatever it holds. */
static bool is_stack_slot(const struct xr_arg_scope *scope, const struct xr_variable *variable,
			  const xr_location *location)
{
	const struct xr_value_piece *piece = location->items;

	return piece->kind == XR_PIECE_MEMORY && piece->word.base == XR_WORD_REGISTER && !piece->word.read_count &&
	       !xr_variable_values(&scope->frame, variable).count;
}

static bool lacks_value(struct xr_arg_scope *scope, const struct xr_variable *variable, const xr_location *location)
{
	unsigned line = scope->site->line;

	switch (scope->progress) {
	case XR_AT_FUNCTION_START:
		return is_stack_slot(scope, variable, location);
	case XR_WITHIN_LINE:
		return variable->line > line && is_stack_slot(scope, variable, location);
	case XR_AT_LINE:
		if (variable->line == line && scope->begins_line == XR_CANNOT_TELL)
			scope->begins_line = begins_its_line(scope) ? XR_YES : XR_NO;
		return variable->line >= first_line_not_run(scope) ||
		       (variable->line == line && scope->begins_line == XR_YES);
	default:
		return false;
	}
}

const char *xr_why_undeclared(struct xr_arg_scope *scope, const struct xr_variable *variable,
			      const xr_location *location)
{
	if (!variable->line || variable->owner.addr != scope->frame.scope.addr || xr_location_why_missing(location) ||
	    is_static(location) || !lacks_value(scope, variable, location))
		return NULL;
	return xr_format(scope->arena, "has no value before line %u, which declares it; probe a later line",
			 variable->line);
}

xr_ranges xr_code_past_declaration(const struct xr_arg_scope *scope, const struct xr_variable *local,
				   const xr_ranges *spans)
{
	const struct xr_site *site = scope->site;
	const struct xr_scope *function = site->scope.unit ? xr_scope_of_die(scope->frame.dwarf, site->scope) : NULL;
	xr_source_rows rows = { 0 };
	xr_ranges code = { 0 };
	struct xr_error ignored;

	if (!function || local->owner.addr != scope->frame.scope.addr)
		return *spans;
	XR_EACH (span, spans)
		if (rows.count < MAX_ROWS)
			xr_dwarf_rows_in(scope->arena, scope->frame.dwarf, span->start, *span, &rows, &ignored);
	XR_EACH (row, &rows)
		if (row->code.start < row->code.end && row->place.line > local->line &&
		    xr_is_in_file_of_function(function, row->place))
			XR_PUSH(scope->arena, &code, row->code);
	return code;
}
