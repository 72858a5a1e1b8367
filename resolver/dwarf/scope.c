#include "dwarf/scope.h"

#include "dwarf/state.h"
#include "object/symbol_name.h"

#include <dwarf.h>

enum {
	MAX_NESTING = 1024,
	VERDICT_SLOTS = 1024,
};

/* A DIE that the walk is inside. Most never matter, so a scope is made only when one does. */
struct frame {
	uint64_t offset;
	size_t depth;
	bool is_read;
	const struct xr_scope *scope; /* NULL if it was discarded */
};

struct search {
	struct xr_arena *arena, *scratch;
	const struct xr_dwarf *dwarf;
	const struct xr_unit_view *view;
	const struct xr_scope_filter *filter;
	struct frame *frames;
	size_t frame_count;
	xr_ranges ranges; /* of the DIE at hand */
	uint64_t ranges_left;
	/* The filter's answers by origin, as a unit has many copies of few functions. */
	struct verdict {
		uint64_t origin;
		uint16_t form;
		bool wanted;
	} * verdicts;
};

static void take_coordinates(const struct xr_unit_view *view, const struct xr_die *die, enum xr_attribute file,
			     struct xr_coordinates *out)
{
	if (!out->unit && xr_die_has(die, file)) {
		out->unit = view->unit;
		out->file = (uint32_t)xr_die_number(die, file);
	}
	if (!out->line)
		out->line = (uint32_t)xr_die_number(die, file + 1);
	if (!out->column)
		out->column = (uint32_t)xr_die_number(die, file + 2);
}

/* A copy says little itself: the rest is in its abstract origin, and in the declaration behind that. */
bool xr_describe_function(const struct xr_unit_view *view, struct xr_die *die, struct xr_scope *scope)
{
	take_coordinates(view, die, XR_AT_CALL_FILE, &scope->called);
	for (size_t step = 0; step < XR_MAX_ORIGIN_STEPS; step++) {
		if (!scope->name)
			scope->name = xr_die_string(view, die, XR_AT_NAME);
		if (!scope->linkage_name)
			scope->linkage_name = xr_die_string(view, die, XR_AT_LINKAGE_NAME);
		take_coordinates(view, die, XR_AT_DECL_FILE, &scope->declared);
		scope->definition = (struct xr_die_place){ view->unit, die->offset };
		if (!xr_die_has(die, XR_AT_ORIGIN))
			return true;
		if (!xr_follow_origin(&view, die))
			return false;
	}
	return false;
}

static enum xr_scope_kind kind_of(const struct xr_die *die)
{
	if (die->tag == DW_TAG_subprogram)
		return XR_SCOPE_FUNCTION;
	return die->tag == DW_TAG_inlined_subroutine ? XR_SCOPE_INLINED : XR_SCOPE_BLOCK;
}

static bool is_cold(const struct xr_dwarf *dwarf, uint64_t address)
{
	const struct xr_symbol *symbol = xr_object_symbol_at(dwarf->object, address);

	return symbol && xr_symbol_role(symbol->name) == XR_ROLE_COLD;
}

/* DWARF has a function's entry at its first range. Where clang 19 splits one into sections, it lists that last. */
static uint64_t entry_of_function(const struct xr_dwarf *dwarf, const struct xr_scope *function)
{
	const uint64_t last = function->ranges.count > 1 ? function->ranges.items[function->ranges.count - 1].start : 0;

	return last && is_cold(dwarf, function->entry) && !is_cold(dwarf, last) ? last : function->entry;
}

static bool read_frame(struct search *search, struct frame *frame, const struct xr_scope *parent)
{
	struct xr_die die;

	frame->is_read = true;
	if (!xr_read_die(search->view, frame->offset, &die))
		return false;
	struct xr_scope scope = { .kind = kind_of(&die), .die = { search->view->unit, die.offset } };
	bool is_function = scope.kind == XR_SCOPE_FUNCTION;

	if (!is_function && !parent)
		return true;
	search->ranges.count = 0;
	if (!xr_die_ranges(search->scratch, search->view, &die, &search->ranges) ||
	    search->ranges.count > search->ranges_left)
		return false;
	scope.ranges = search->ranges;
	search->ranges_left -= scope.ranges.count;
	/* An entry of 0 lies in no function, which is how a copy without code is told later. */
	if (xr_die_entry(search->view, &die, &scope.ranges, &scope.entry))
		scope.entry += search->dwarf->bias;
	if (is_function && !xr_dwarf_is_code(search->dwarf, scope.entry))
		return true;
	XR_EACH (range, &scope.ranges)
		*range = (struct xr_range){ range->start + search->dwarf->bias, range->end + search->dwarf->bias };
	scope.entry = is_function ? entry_of_function(search->dwarf, &scope) : scope.entry;
	scope.has_marked_entry = xr_die_has(&die, XR_AT_ENTRY_PC);
	scope.parent = is_function ? NULL : parent;
	if (scope.kind != XR_SCOPE_BLOCK && !xr_describe_function(search->view, &die, &scope))
		return false;
	XR_KEEP(search->arena, &scope.ranges);
	frame->scope = xr_memdup(search->arena, &scope, sizeof(scope));
	return true;
}

static bool read_frames(struct search *search)
{
	size_t first = search->frame_count;

	while (first && !search->frames[first - 1].is_read)
		first--;
	for (size_t i = first; i < search->frame_count; i++)
		if (!read_frame(search, &search->frames[i], i ? search->frames[i - 1].scope : NULL))
			return false;
	return true;
}

/* Spoils `die`. A damaged origin is reported only if the scope is read. */
static bool is_wanted(struct search *search, struct xr_die *die)
{
	struct verdict unshared = { 0 }, *verdict = &unshared;
	struct xr_scope scope = { 0 };

	if (kind_of(die) == XR_SCOPE_BLOCK)
		return false;
	if (xr_die_has(die, XR_AT_ORIGIN) && !xr_die_has(die, XR_AT_NAME) && !xr_die_has(die, XR_AT_LINKAGE_NAME)) {
		struct xr_value origin = die->values[XR_AT_ORIGIN];

		verdict = &search->verdicts[origin.number % VERDICT_SLOTS];
		if (verdict->origin == origin.number && verdict->form == origin.form)
			return verdict->wanted;
		*verdict = (struct verdict){ origin.number, (uint16_t)origin.form, false };
	}
	verdict->wanted = !xr_describe_function(search->view, die, &scope) ||
			  search->filter->wants(search->filter->context, scope.name, scope.linkage_name);
	return verdict->wanted;
}

/* From the unit's root, all of it; from a function, only that. */
static enum xr_code read_scopes(struct xr_arena *arena, const struct xr_dwarf *dwarf, const struct xr_unit_view *view,
				uint64_t start, const struct xr_scope_filter *filter, xr_scopes *out,
				struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct frame frames[MAX_NESTING];
	struct search search = { arena, scratch, dwarf, view, filter, frames, .frame_count = 0 };
	struct xr_die_walk walk = { .view = view, .position = start, .wants_only_names = true };
	struct xr_die die;
	size_t depth, shallowest;

	search.verdicts = filter ? XR_NEW(scratch, struct verdict, VERDICT_SLOTS) : NULL;
	search.ranges_left = xr_most_ranges(view->unit);
	while (xr_next_code_die(&walk, &die, &depth, &shallowest)) {
		uint64_t offset = die.offset;

		if (start != view->root.offset && offset != start && !shallowest)
			break;
		while (search.frame_count && search.frames[search.frame_count - 1].depth >= shallowest)
			search.frame_count--;
		if (search.frame_count == MAX_NESTING)
			return xr_fail(err, XR_E_LIMIT, view->unit->file->elf->file.name,
				       "its DWARF nests scopes more than %d deep", MAX_NESTING);
		struct frame *frame = &search.frames[search.frame_count++];

		*frame = (struct frame){ .offset = offset, .depth = depth };
		if (filter && !is_wanted(&search, &die))
			continue;
		if (!read_frames(&search))
			return xr_fail_damaged_dwarf(err, view->unit->file, XR_DEBUG_INFO, offset);
		if (frame->scope)
			XR_PUSH(arena, out, frame->scope);
	}
	return walk.damaged ? xr_fail_damaged_dwarf(err, view->unit->file, XR_DEBUG_INFO, walk.position) : XR_OK;
}

enum xr_code xr_read_scopes(struct xr_arena *arena, const struct xr_dwarf *dwarf, const struct xr_unit_view *view,
			    const struct xr_scope_filter *filter, xr_scopes *out, struct xr_error *err)
{
	return read_scopes(arena, dwarf, view, view->root.offset, filter, out, err);
}

enum xr_code xr_read_function_scopes(struct xr_arena *arena, const struct xr_dwarf *dwarf,
				     const struct xr_unit_view *view, uint64_t function, xr_scopes *out,
				     struct xr_error *err)
{
	return read_scopes(arena, dwarf, view, function, NULL, out, err);
}

const struct xr_scope *xr_scope_outermost(const struct xr_scope *scope)
{
	while (scope->parent)
		scope = scope->parent;
	return scope;
}

const struct xr_scope *xr_scope_function(const struct xr_scope *scope)
{
	while (scope && scope->kind == XR_SCOPE_BLOCK)
		scope = scope->parent;
	return scope;
}

/* gcc says that the rest is called from the function's own declaration. Recursion has a real place. */
/* The variants of a destructor have one definition. */
static bool is_other_variant(const struct xr_scope *a, const struct xr_scope *b)
{
	return a->linkage_name && b->linkage_name && !xr_equal(a->linkage_name, b->linkage_name);
}

bool xr_scope_continues_call(const struct xr_scope *scope)
{
	const struct xr_scope *caller = xr_scope_function(scope->parent);

	return caller && xr_same_die(caller->definition, scope->definition) &&
	       scope->called.line == scope->declared.line && scope->called.column == scope->declared.column &&
	       !is_other_variant(scope, caller);
}

/* A rest is called from its own declaration. So are the functions that one macro defines, but by each other. */
bool xr_scope_is_borrowed_rest(const struct xr_scope *scope)
{
	const struct xr_scope *caller = xr_scope_function(scope->parent);
	const struct xr_coordinates called = scope->called, declared = scope->declared;

	return caller && caller->declared.line != declared.line && declared.column && called.line == declared.line &&
	       called.column == declared.column && (called.unit != declared.unit || called.file == declared.file);
}
