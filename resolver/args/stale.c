/* Values that the DWARF places at a line, though the code round it shows that they need not be there. */
#include "args/scope.h"
#include "body/moved_stores.h"
#include "calls/entries.h"
#include "dwarf/calls.h"
#include "dwarf/search.h"

static const char left_its_slot[] =
	"is on the stack, where the code does not read it again, so a change need not have been stored; "
	"probe the line that first uses it, or a variable that is made from it";

struct xr_surroundings {
	struct xr_arena *arena; /* of the body */
	const struct xr_object *object;
	struct xr_die_place holder;
	struct xr_function_body body;
	xr_known_stores stores;
};

struct xr_surroundings *xr_new_surroundings(struct xr_arena *arena)
{
	struct xr_surroundings *around = XR_NEW(arena, struct xr_surroundings, 1);

	around->arena = xr_arena_child(arena);
	return around;
}

/* False at a function's entry, before which nothing can have moved, and if the files lack the code. */
static bool find_moment(struct xr_arg_scope *scope, struct xr_moment *out)
{
	const struct xr_site *site = scope->site;
	struct xr_surroundings *around = scope->surroundings;

	if (!around || !site->scope.unit || scope->is_return || site->kind == XR_SITE_OFFSET ||
	    site->kind == XR_SITE_MARKER || xr_run_has(scope->run, XR_FORCE))
		return false;
	const struct xr_scope *copy = xr_scope_of_die(site->object->dwarf, site->scope);
	/* A function's first lines may begin at its entry. */
	bool is_line = copy && site->line > copy->declared.line;

	if (!copy || !(is_line || copy->parent))
		return false;
	const struct xr_scope *holder = xr_scope_outermost(copy);

	if (around->object != site->object || !xr_same_die(around->holder, holder->die)) {
		xr_arena_clear(around->arena);
		around->object = NULL;
		if (!xr_arg_check(scope,
				  xr_read_body(around->arena, site->object, xr_scope_symbol(site->object, holder),
					       holder, &around->body, scope->run->err)))
			return false;
		around->object = site->object;
		around->holder = holder->die;
		around->stores = xr_list_stores(&around->body);
	}
	*out = (struct xr_moment){ xr_flow_step_at(&around->body.flow, site->address), copy, is_line ? site->line : 0 };
	return out->step != NULL;
}

const char *xr_why_memory_is_stale(struct xr_arg_scope *scope, const struct xr_word *word, unsigned bytes)
{
	bool is_global = word->base == XR_WORD_ADDRESS && word->object == scope->site->object;
	struct xr_surroundings *around = scope->surroundings;
	struct xr_moment moment;

	if (!word->read_count || (word->base != XR_WORD_REGISTER && !is_global) || !find_moment(scope, &moment))
		return NULL;
	const struct xr_read *last = &word->reads[word->read_count - 1];
	const struct xr_fetched first = { is_global ? XR_NO_REGISTER : (unsigned)word->number,
					  (is_global ? word->number : 0) + (uint64_t)word->reads->offset,
					  .size = last == word->reads ? bytes : scope->arch.abi->word_size };
	const struct xr_fetched final = { XR_UNTRACKED, (uint64_t)last->offset, .size = bytes };
	const struct xr_step *store = xr_find_moved_store(&around->body, &around->stores, moment, first);

	if (!store && last != word->reads)
		store = xr_find_moved_store(&around->body, &around->stores, moment, final);
	uint32_t line = store ? 0
			      : xr_line_that_may_lack_store(&around->body, &around->stores, moment,
							    last == word->reads ? first : final);

	if (line)
		return xr_format(scope->arena,
				 "is in memory that is stored to soon after; line %u has no store, and may have left "
				 "its own to that one; probe a line before it, or after the store",
				 line);
	if (!store && !is_global && last == word->reads && xr_has_left_its_slot(&around->body, moment, first))
		return left_its_slot;
	if (!store && xr_body_is_exhausted(&around->body))
		return "is in memory, and this function is too large to search for stores that were moved";
	return store ? xr_format(scope->arena,
				 "is in memory, and the compiler moved a store to it across this place, to %s; probe a "
				 "line before or after those that write it",
				 xr_object_describe(scope->arena, scope->site->object, store->address))
		     : NULL;
}

static bool begins_in_loop(const struct xr_function_body *body, const struct xr_span_value *value)
{
	const struct xr_step *step = xr_flow_step_at(&body->flow, value->code.start);

	return step && xr_is_in(body, step, XR_LOOP);
}

/* If no pass needs the value of the last, gcc lets the one from ahead of the loop run on into it. */
static bool is_left_from_before_loop(struct xr_function_body *body, struct xr_moment moment,
				     const xr_span_values *values, uint64_t constant)
{
	bool changes = false;

	if (values->count < 2 || !xr_find_loop(body, moment.step, 0))
		return false;
	XR_EACH (value, values) {
		if (!begins_in_loop(body, value))
			continue;
		if (value->is_constant && value->constant == constant)
			return false;
		changes = true;
	}
	return changes;
}

/* Where a call of itself has become a jump, gcc goes on giving the parameters the places of the outermost call's. */
static bool is_left_from_first_call(struct xr_function_body *body, struct xr_moment moment)
{
	return moment.line && !xr_runs_before_any_label(body, moment.step) &&
	       xr_marks_statements_of(body, moment.copy) &&
	       xr_follow_marked_recursion(&(struct xr_study){ .body = body }, moment.copy);
}

/* The DWARF may give a local its place on the stack throughout, or behind a label to which only some ways have it
 * there. */
static const char *why_slot_is_stale(struct xr_function_body *body, struct xr_moment moment,
				     const struct xr_value_piece *piece, uint64_t size)
{
	const struct xr_fetched slot = { (unsigned)piece->word.number, (uint64_t)piece->word.addend, (unsigned)size,
					 .is_whole = true };

	if (piece->kind != XR_PIECE_MEMORY || piece->word.base != XR_WORD_REGISTER || piece->word.read_count || !size ||
	    size > body->object->arch.abi->word_size)
		return NULL;
	if (xr_is_unwritten_on_a_way(body, moment, slot))
		return "has a place on the stack that some way to this line leaves unset; probe a line that follows "
		       "its assignment";
	return xr_has_left_its_slot(body, moment, slot) ? left_its_slot : NULL;
}

static const struct xr_span_value *value_at(const xr_span_values *values, uint64_t address)
{
	XR_EACH (value, values)
		if (xr_range_holds(value->code, address))
			return value;
	return NULL;
}

static bool follows_another(const xr_span_values *values, const struct xr_span_value *value)
{
	return value != values->items && value[-1].code.end == value->code.start;
}

/* The test that closes the loop, if `value` begins in the loop's last block, and the value before it is kept. */
static const struct xr_step *test_after_step(struct xr_function_body *body, const struct xr_span_value *value)
{
	const struct xr_step *start = xr_flow_step_at(&body->flow, value->code.start);
	const struct xr_step *test = start ? xr_end_of_block(body, start) : NULL;

	if (!test || !xr_follows_only_from_above(start) || !xr_step_branches(test) || value[-1].reg == value->reg ||
	    value[-1].reg >= XR_UNTRACKED || xr_body_is_exhausted(body))
		return NULL;
	const struct xr_held old = xr_value_before(&body->values, start - 1, NULL, value->reg),
			     kept = xr_value_after(&body->values, test, value[-1].reg);

	return old.unknown.source == kept.unknown.source && xr_value_offset(old) == xr_value_offset(kept) &&
			       xr_find_loop(body, test, 0)
		       ? test
		       : NULL;
}

/*
 * clang may keep a copy of a loop's variable for the way out, and compute the next pass's value ahead of the test.
 * The DWARF then follows that value out of the loop.
 */
static bool is_from_pass_never_made(struct xr_function_body *body, struct xr_moment moment,
				    const xr_span_values *values)
{
	const struct xr_span_value *own = value_at(values, moment.step->address);

	if (!own || own->reg >= XR_UNTRACKED || moment.copy->declared.column)
		return false;
	XR_EACH (value, values) {
		const struct xr_step *test =
			value->reg == own->reg && follows_another(values, value) ? test_after_step(body, value) : NULL;
		const uint64_t next_pass = test ? xr_value_after(&body->values, test, own->reg).unknown.source : 0;

		if (test && xr_end_of_block(body, moment.step) != test &&
		    (value == own ||
		     next_pass == xr_value_before(&body->values, moment.step, NULL, own->reg).unknown.source))
			return true;
	}
	return false;
}

/* gcc puts the start of a label's places ahead of the padding that aligns it, where a last statement may lie. */
static bool is_meant_for_next_label(const struct xr_function_body *body, struct xr_moment moment,
				    const xr_span_values *values)
{
	const struct xr_span_value *value = value_at(values, moment.step->address);

	return value && value->code.start == moment.step->address && !follows_another(values, value) &&
	       xr_label_behind_padding(body, moment.step);
}

static bool changes_register(struct xr_function_body *body, const struct xr_step *step, unsigned reg)
{
	const struct xr_operations *all = xr_operations_of(&body->values, step);

	XR_EACH (operation, all)
		if (operation->kind == XR_ASSIGNS && operation->reg == reg && operation->sum.base == reg)
			return true;
	return all->spoiled >> reg & 1;
}

static bool line_branches(struct xr_function_body *body, struct xr_coordinates place)
{
	body->effort += body->flow.steps.count;
	XR_EACH (step, &body->flow.steps)
		if (xr_step_branches(step) && xr_same_line(body, xr_place_of_step(body, step), place))
			return true;
	return false;
}

/* Without marks, the change that an earlier line makes may still be to come. One whose line branches is a loop's step.
 */
static bool awaits_earlier_line(struct xr_function_body *body, struct xr_moment moment, const xr_span_values *values)
{
	const struct xr_span_value *value = value_at(values, moment.step->address);

	if (!value || value->reg >= XR_UNTRACKED)
		return false;
	for (const struct xr_step *step = moment.step; step && xr_range_holds(value->code, step->address);
	     step = xr_step_beside(body, step, XR_FORWARDS)) {
		const struct xr_coordinates place = xr_place_of_step(body, step);

		if (place.line && place.line < moment.line && changes_register(body, step, (unsigned)value->reg) &&
		    xr_copy_at(body, step) == moment.copy && !line_branches(body, place))
			return !xr_marks_statements_of(body, moment.copy);
	}
	return false;
}

static const char *why_list_misleads(struct xr_arg_scope *scope, struct xr_moment moment,
				     const struct xr_variable *variable, const struct xr_value_piece *piece)
{
	struct xr_function_body *body = &scope->surroundings->body;
	const xr_span_values values = xr_variable_values(&scope->frame, variable);

	if (is_from_pass_never_made(body, moment, &values))
		return "may have the value here of a further pass of the loop above; probe a line in the loop";
	if (awaits_earlier_line(body, moment, &values))
		return "is changed by an earlier line, whose code the compiler put behind this place; probe a later "
		       "line";
	if (!scope->frame.view.is_known)
		return NULL;
	if ((piece->ends_here && xr_step_is_join(moment.step)) || is_meant_for_next_label(body, moment, &values))
		return "has a place here on only one of the ways to this line; probe another line";
	if (piece->kind == XR_PIECE_VALUE && xr_word_is_constant(&piece->word) &&
	    is_left_from_before_loop(body, moment, &values, piece->word.number + (uint64_t)piece->word.addend))
		return "changes in this loop, and the DWARF has only its value from ahead of the loop here; probe a "
		       "later line";
	return NULL;
}

/* Where clang has lost all of a variable's values but one constant, it gives that to the whole function. */
static bool may_be_lone_survivor(const struct xr_variable *variable, struct xr_moment moment)
{
	const struct xr_type_info type = xr_type_describe(variable->type);

	return !moment.copy->declared.column && !variable->is_parameter && variable->owner.addr &&
	       xr_variable_has_one_constant(variable) &&
	       !(type.kind == XR_TYPE_QUALIFIER && type.name && xr_equal(type.name, "const"));
}

const char *xr_why_place_is_stale(struct xr_arg_scope *scope, const struct xr_variable *variable, struct xr_type type,
				  const xr_location *location)
{
	struct xr_moment moment;

	if (xr_location_why_missing(location) || !find_moment(scope, &moment))
		return NULL;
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
	const char *why =
		location->count == 1 ? why_slot_is_stale(body, moment, location->items, xr_type_size(type)) : NULL;

	return why ? why : why_list_misleads(scope, moment, variable, location->items);
}
