/* Variables that the DWARF places at a line, though the code round it shows that they need not be there. */
#include "args/stale/lists.h"
#include "args/stale/surroundings.h"
#include "calls/entries.h"
#include "dwarf/options.h"

/* Where a call of itself has become a jump, gcc goes on giving the parameters the places of the outermost call's. */
static bool is_left_from_first_call(struct xr_function_body *body, struct xr_moment moment)
{
	return moment.line && !xr_runs_before_any_label(body, moment.step) &&
	       xr_marks_statements_of(body, moment.copy) &&
	       xr_follow_marked_recursion(&(struct xr_study){ .body = body }, moment.copy);
}

/* The DWARF may put a local on the stack throughout, or behind a label to which only some ways have it there. */
static const char *why_slot_is_stale(struct xr_function_body *body, struct xr_moment moment,
				     const struct xr_listed_place *place, uint64_t size)
{
	const struct xr_value_piece *piece = place->piece;
	const struct xr_fetched slot = { (unsigned)piece->word.number, (uint64_t)piece->word.addend, (unsigned)size,
					 .is_whole = true };

	if (piece->kind != XR_PIECE_MEMORY || piece->word.base != XR_WORD_REGISTER || piece->word.read_count || !size ||
	    size > body->object->arch.abi->word_size)
		return NULL;
	return xr_why_slot_is_stale(xr_state_of_slot(body, moment, slot, place->is_local && !place->values.count));
}

/* gcc places a variable in the memory that it was copied from, even where it then drops the store that put it there. */
static bool is_in_memory_of_another(struct xr_surroundings *around, struct xr_moment moment,
				    const struct xr_listed_place *place, uint64_t size)
{
	const struct xr_word *word = &place->piece->word;
	const struct xr_fetched read = { (unsigned)word->number, (uint64_t)word->addend, .size = (unsigned)size };

	if (place->piece->kind != XR_PIECE_MEMORY || word->base != XR_WORD_REGISTER || word->read_count ||
	    !place->has_views || !place->values.count || size > around->body.object->arch.abi->word_size)
		return false;
	const struct xr_held pointer = xr_value_before(&around->body.values, moment.step, NULL, read.base);

	return xr_seen_from_stack(&around->body, moment, pointer, read).base !=
		       around->body.object->arch.abi->stack_pointer &&
	       xr_find_store_soon_after(&around->body, &around->stores, moment, read);
}

/* Where clang has lost all of a variable's values but one constant, it gives that to the whole function. */
static bool may_be_lone_survivor(const struct xr_variable *variable, struct xr_moment moment)
{
	const struct xr_type_info type = xr_type_describe(variable->type);

	return !moment.copy->declared.column && !variable->is_parameter && variable->owner.addr &&
	       xr_variable_has_one_constant(variable) &&
	       !(type.kind == XR_TYPE_QUALIFIER && type.name && xr_equal(type.name, "const"));
}

/* Where a kernel has clang zero its stack, the DWARF may give a local that zero after it has been assigned. */
static bool may_be_automatic_zero(const struct xr_arg_scope *scope, const struct xr_variable *variable,
				  const xr_location *location)
{
	XR_EACH (piece, location)
		if (piece->kind == XR_PIECE_VALUE && xr_word_is_constant(&piece->word) &&
		    !(piece->word.number + (uint64_t)piece->word.addend))
			return !variable->is_parameter && variable->owner.addr &&
			       scope->site->object->kind != XR_OBJECT_USER && xr_frame_is_by_clang(&scope->frame);
	return false;
}

/*
 * A uprobe on unoptimised code goes where the prologue is said to end. The call of a profiler may come first, or the
 * stores of the parameters that a nested function shares.
 */
static bool is_stored_behind_prologue(struct xr_arg_scope *scope, const struct xr_variable *variable,
				      const struct xr_value_piece *piece)
{
	const struct xr_word *word = &piece->word;
	struct xr_moment moment;

	if (!variable->is_parameter || scope->site->kind != XR_SITE_ENTRY ||
	    scope->site->object->kind != XR_OBJECT_USER || scope->frame.at_entry || piece->kind != XR_PIECE_MEMORY ||
	    word->base != XR_WORD_REGISTER)
		return false;
	const struct xr_scope *copy = xr_copy_at_site(scope);
	const struct xr_fetched slot = { (unsigned)word->number,
					 (uint64_t)(word->read_count ? word->reads->offset : word->addend), .size = 1 };

	return copy && xr_read_surroundings(scope, copy, 0, &moment) &&
	       xr_is_first_stored_later(&scope->surroundings->body, &scope->surroundings->stores, moment, slot);
}

/* Go describes a variable's older value on, where a new one needs no instruction or has moved to the heap. */
static const char *why_go_misleads(struct xr_arg_scope *scope, const struct xr_variable *variable,
				   const xr_location *location)
{
	const struct xr_frame *frame = &scope->frame;

	bool uses_register = false;

	XR_EACH (piece, location)
		uses_register |= piece->kind != XR_PIECE_MISSING && piece->word.base == XR_WORD_REGISTER;
	if (!uses_register || !xr_frame_is_by_go(frame))
		return NULL;
	if (variable->is_result && (scope->is_return || scope->progress != XR_AT_LINE))
		return "is a result, which only the function's own lines can read; probe one of those";
	if (frame->at_entry || frame->past_stack_check)
		return NULL;
	if (xr_frame_has_inner_variable(frame, xr_format(scope->arena, "&%s", variable->name)))
		return "has moved to the heap, and the DWARF gives its old place; probe a line where it is in scope, "
		       "in a build with -gcflags='-N -l'";
	return xr_options_keep_go_plain(xr_frame_producer(frame))
		       ? NULL
		       : "may be an older value, since Go's optimiser does not follow assignments; record a parameter "
			 "at the function's entry, or build with -gcflags='-N -l'";
}

/* clang gives a loop's counter there a slot that it does not use, and a shared variable the place of its address. */
static bool is_in_openmp_region(const struct xr_arg_scope *scope, const xr_location *location)
{
	const struct xr_symbol *symbol = scope->site->symbol;

	return symbol && strstr(symbol->name, ".omp_outlined") && location->items->word.base == XR_WORD_REGISTER;
}

static bool is_untracked(const xr_location *location)
{
	XR_EACH (piece, location)
		if (piece->is_untracked)
			return true;
	return false;
}

/* A convention would show that at an entry, but neither an inlined call nor a dropped parameter has one. */
static bool may_be_assigned_unseen(const struct xr_arg_scope *scope, const struct xr_variable *variable,
				   const xr_location *location)
{
	const struct xr_frame *frame = &scope->frame;

	return variable->is_parameter && !xr_location_why_missing(location) &&
	       (frame->at_inlined_entry || (frame->at_entry && xr_has_constant_piece(location))) &&
	       xr_frame_is_by_clang(frame);
}

static bool may_be_untracked_unseen(const struct xr_arg_scope *scope, const xr_location *location)
{
	return !scope->frame.at_entry && !xr_location_why_missing(location) &&
	       location->items->word.base == XR_WORD_REGISTER &&
	       xr_frame_tracking(&scope->frame) == XR_TRACKING_PRESUMED;
}

const char *xr_why_place_is_stale(struct xr_arg_scope *scope, const struct xr_variable *variable, struct xr_type type,
				  const xr_location *location)
{
	struct xr_moment moment;

	if (xr_run_has(scope->run, XR_FORCE))
		return NULL;
	if (may_be_assigned_unseen(scope, variable, location))
		xr_arg_note(scope, XR_NOTE,
			    "if the function begins by assigning to a parameter, and needs no instruction for that, "
			    "clang describes only the new value; no file shows it");
	if (may_be_untracked_unseen(scope, location))
		xr_arg_note(scope, XR_NOTE,
			    "if a pragma stopped gcc from tracking assignments here, a variable may show an older "
			    "value; the function is too small to show that");
	if (is_in_openmp_region(scope, location))
		return "is in a region that clang outlined for OpenMP, whose DWARF has false places; record it outside "
		       "the region, or in a function that this calls";
	if (is_stored_behind_prologue(scope, variable, location->items))
		return "is not stored yet where the prologue is said to end; probe the function's first line";
	if (xr_is_left_out_by_callers(scope, variable, location))
		return "is not seen to be read by the function, so clang's callers need not pass it; record it in a "
		       "caller";
	if (is_untracked(location))
		return "may not be where the DWARF says, since nothing shows that gcc tracked assignments; record a "
		       "parameter at the function's entry, or build without -fno-var-tracking and "
		       "-fno-var-tracking-assignments";
	const char *why = why_go_misleads(scope, variable, location);

	why = why ? why : xr_why_spill_is_misplaced(scope, variable, type, location);
	why = why ? why : xr_why_spill_is_misread(scope, variable, type, location);
	if (why || xr_location_why_missing(location) || !xr_find_moment(scope, &moment))
		return why;
	struct xr_function_body *body = &scope->surroundings->body;

	if (variable->is_parameter && is_left_from_first_call(body, moment))
		return "is a parameter of a function whose calls of itself became a loop, and the DWARF may have only "
		       "the outermost call's; record a local";
	if (!variable->is_parameter && location->items->was_one_bit)
		return "is the result of a test, which clang may have turned round without saying so; record what it "
		       "tests";
	if (may_be_lone_survivor(variable, moment))
		return "has one constant throughout in the DWARF, as clang also writes where it has lost the other "
		       "values; "
		       "declare it const if it never changes";
	if (may_be_automatic_zero(scope, variable, location))
		return "is a constant 0 in the DWARF, as clang also writes for an assigned local where the kernel "
		       "zeroes its stack; record what it was assigned from";
	const struct xr_listed_place place = { location->items, xr_variable_values(&scope->frame, variable),
					       !variable->is_parameter, scope->frame.view.is_known };

	why = location->count == 1 ? why_slot_is_stale(body, moment, &place, xr_type_size(type)) : NULL;

	if (!why && is_in_memory_of_another(scope->surroundings, moment, &place, xr_type_size(type)))
		return "is placed in memory that is stored to soon after, so an earlier store may have been dropped; "
		       "probe a line before it";
	XR_EACH (piece, location)
		if (!why && xr_is_spill_overwritten(body, moment, type, piece, &place.values))
			return "is in a stack slot that clang may have given to another value; probe an earlier line";
	why = why ? why : xr_why_slot_misleads(body, moment, &place, location);
	why = why ? why : xr_why_list_misleads(body, moment, &place);
	why = why ? why : xr_why_register_misleads(scope, moment, variable, location, &place.values);
	return !why && xr_body_is_exhausted(body)
		       ? "is in a function that is too large to check its place against the code"
		       : why;
}

const char *xr_why_target_is_stale(struct xr_arg_scope *scope, const struct xr_value_piece *implicit_pointer,
				   const xr_location *location)
{
	const struct xr_variable target = { .name = "", .die = implicit_pointer->target };
	struct xr_moment moment;

	if (xr_location_why_missing(location) || !xr_find_moment(scope, &moment))
		return NULL;
	/* A change to it needs no store, so the copy's first instruction may come after one. */
	if (!moment.line && !xr_marks_statements_of(&scope->surroundings->body, moment.copy))
		return "is kept out of memory, and no mark shows whether the call has changed it by its first "
		       "instruction; probe the caller";
	return xr_why_place_is_stale(scope, &target, xr_type_of_die(scope->arch, &target.die), location);
}
