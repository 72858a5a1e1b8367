/* Where gcc sees that a function never reads a member, it drops the stores by which a caller sets that. */
#include "args/neighbours.h"
#include "args/stale/stack_arguments.h"
#include "args/stale/surroundings.h"
#include "body/effects.h"
#include "dwarf/calls.h"
#include "location/convention.h"

enum {
	MOST_DEPTH = 2 /* of calls that are followed */
};

/* The bytes in question, as they come to a function. */
struct arrival {
	struct xr_fetched read; /* its base is the register of the pointer, if that has one */
	bool is_on_stack;
	int64_t slot;
};

/* The same, as its code sees them. */
struct member {
	struct xr_held pointer; /* its source is 0 for a global */
	uint64_t offset;
	unsigned size;
};

static bool may_use(struct xr_arg_scope *scope, struct xr_function_body *body, struct arrival place, int depth);

static bool is_from(struct xr_held value, const struct member *member)
{
	return value.unknown.source == member->pointer.unknown.source;
}

/* Where the ABI has no registers, gcc gives a static function a kernel's. */
static const struct xr_calling_convention *widest_convention(const struct xr_object *object)
{
	const struct xr_calling_convention *convention = xr_convention_of(object);

	return convention->argument_register_count ? convention : object->arch.abi->kernel_calls;
}

/* gcc knows what a function reads only if it compiled the two together. */
static bool may_be_compiled_along(const struct xr_arg_scope *scope, uint64_t function)
{
	return xr_may_start_in_unit_of(scope->site->object, function, scope->surroundings->body.scope);
}

static bool read_function(struct xr_arg_scope *scope, struct xr_arena *arena, uint64_t address,
			  struct xr_function_body *out)
{
	struct xr_object *object = scope->site->object;
	const struct xr_scope *function = NULL;

	return xr_arg_check(scope, xr_function_starting_at(object, address, &function, scope->run->err)) && function &&
	       function->die.unit == scope->site->scope.unit &&
	       xr_arg_check(scope, xr_read_body(arena, object, xr_scope_symbol(object, function), function, out,
						scope->run->err)) &&
	       out->flow.entry;
}

static bool callee_may_use(struct xr_arg_scope *scope, const struct xr_step *call, struct arrival place, int depth)
{
	XR_SCRATCH(scratch);
	struct xr_function_body callee;

	return depth == MOST_DEPTH || !call->target || !may_be_compiled_along(scope, call->target) ||
	       !read_function(scope, scratch, call->target, &callee) || may_use(scope, &callee, place, depth + 1);
}

static struct xr_fetched behind(unsigned reg, struct xr_held pointer, const struct member *member)
{
	return (struct xr_fetched){ reg, member->offset - xr_value_offset(pointer), .size = member->size };
}

static bool hands_on(struct xr_arg_scope *scope, struct xr_function_body *body, const struct xr_step *call,
		     const struct member *member, int depth)
{
	const struct xr_calling_convention *convention = widest_convention(body->object);

	if (!member->pointer.unknown.source)
		return callee_may_use(scope, call,
				      (struct arrival){ .read = behind(XR_NO_REGISTER, member->pointer, member) },
				      depth);
	if (convention != xr_convention_of(body->object) &&
	    (!call->target || !may_be_compiled_along(scope, call->target)))
		return false;
	for (size_t i = 0; i < convention->argument_register_count; i++) {
		const unsigned reg = convention->argument_registers[i];
		const struct xr_held value = xr_argument_of_call(&body->values, call, reg);

		if (is_from(value, member) &&
		    callee_may_use(scope, call, (struct arrival){ .read = behind(reg, value, member) }, depth))
			return true;
	}
	return false;
}

/* Any call may take the word until it is popped. */
static bool hands_on_by_push(struct xr_arg_scope *scope, struct xr_function_body *body, const struct xr_step *push,
			     const struct member *member, int depth)
{
	const struct xr_step *step = push;
	struct xr_held value;

	if (!member->pointer.unknown.source || !xr_find_pushed_value(body, push, &value) || !is_from(value, member))
		return false;
	struct arrival place = { behind(XR_UNTRACKED, value, member), .is_on_stack = true };

	for (size_t i = 0; i < XR_LONGEST_BLOCK && step->next.count == 1; i++) {
		step = *step->next.items;
		if (!xr_find_slot_of_push(body, push, step, &place.slot))
			break;
		if (place.slot < 0)
			return false;
		if (xr_step_calls(step) && callee_may_use(scope, step, place, depth))
			break;
	}
	return true;
}

static bool may_touch(struct xr_function_body *body, const struct xr_step *step, const struct xr_operation *operation,
		      const struct member *member)
{
	const unsigned base = operation->sum.base;
	const bool is_global = !member->pointer.unknown.source;

	if (!is_global && operation->kind == XR_STORES && operation->reg < 64 &&
	    is_from(xr_value_stored(&body->values, step, operation), member))
		return true;
	if (operation->kind != XR_LOADS && operation->kind != XR_STORES)
		return false;
	const struct xr_held address = xr_value_of_sum(&body->values, step, operation);
	const uint64_t offset = xr_value_offset(address);

	if (!is_from(address, member))
		return !is_global && base < 64 &&
		       is_from(xr_value_before(&body->values, step, operation, base), member);
	return !operation->size || offset - member->offset < member->size || member->offset - offset < operation->size;
}

static bool may_use_through(struct xr_arg_scope *scope, struct xr_function_body *body, struct xr_held pointer,
			    struct xr_fetched read, int depth)
{
	const struct member member = { pointer, read.offset, read.size };

	XR_EACH (step, &body->flow.steps) {
		if (xr_body_is_exhausted(body) || hands_on_by_push(scope, body, step, &member, depth) ||
		    (xr_step_calls(step) && !step->instruction.inert && hands_on(scope, body, step, &member, depth)))
			return true;
		XR_EACH (operation, xr_operations_of(&body->values, step))
			if (may_touch(body, step, operation, &member))
				return true;
	}
	return false;
}

static bool may_use_from_stack(struct xr_arg_scope *scope, struct xr_function_body *body, struct arrival place,
			       int depth)
{
	XR_SCRATCH(scratch);
	xr_loaded_values pointers = { 0 };

	if (!xr_find_loads_of_slot(scratch, body, place.slot, &pointers))
		return true;
	XR_EACH (pointer, &pointers) {
		struct xr_fetched read = place.read;

		read.offset += xr_value_offset(*pointer);
		if (!pointer->unknown.source || may_use_through(scope, body, *pointer, read, depth))
			return true;
	}
	/* A tail call may hand it on where it lies. */
	XR_EACH (step, &body->flow.steps)
		if (xr_step_is_tail_call(step) && callee_may_use(scope, step, place, depth))
			return true;
	return false;
}

/* Whether the function is seen to use the bytes, or to let other code do so. */
static bool may_use(struct xr_arg_scope *scope, struct xr_function_body *body, struct arrival place, int depth)
{
	if (place.is_on_stack)
		return may_use_from_stack(scope, body, place, depth);
	return may_use_through(scope, body, xr_value_before(&body->values, body->flow.entry, NULL, place.read.base),
			       place.read, depth);
}

static bool calls(struct xr_object *object, const struct xr_symbol *caller, const struct xr_symbol *callee)
{
	XR_SCRATCH(scratch);
	const struct xr_flow flow = xr_flow_of(scratch, object, caller);

	return xr_flow_count_calls(&flow, callee) > 0;
}

/* Such a pointer cannot lead into the function's own frame. */
static bool is_argument(struct xr_function_body *body, uint64_t source)
{
	const struct xr_calling_convention *convention = widest_convention(body->object);

	for (size_t i = 0; i < convention->argument_register_count; i++)
		if (xr_value_before(&body->values, body->flow.entry, NULL, convention->argument_registers[i])
			    .unknown.source == source)
			return true;
	return false;
}

/* As a loop that fills an array does. */
static bool stores_through_pointer(struct xr_function_body *body, struct xr_moment moment)
{
	const struct xr_held stack =
		xr_value_before(&body->values, moment.step, NULL, body->object->arch.abi->stack_pointer);

	XR_EACH (step, &body->flow.steps) {
		const struct xr_operation *store = step < moment.step ? xr_store_of(body, step) : NULL;
		const uint64_t source = store ? xr_value_of_sum(&body->values, step, store).unknown.source : 0;

		if (source && source != stack.unknown.source && !is_argument(body, source))
			return true;
	}
	return false;
}

/* The rules on the frame do not see that this takes its address. `call` may have the word for itself. */
static bool pushes_frame_for_another(struct xr_function_body *body, const struct xr_step *call)
{
	bool is_pushed = false;

	XR_EACH (step, &body->flow.steps) {
		const struct xr_operations *all = xr_operations_of(&body->values, step);

		is_pushed |= all->pushes && all->pushed == body->object->arch.abi->stack_pointer;
		if (is_pushed && step != call && xr_step_calls(step))
			return true;
	}
	return false;
}

static bool find_pointer(struct xr_function_body *caller, const struct xr_step *call, struct arrival member,
			 struct xr_held *out)
{
	if (member.is_on_stack)
		return !call->leaves && xr_find_stack_argument(caller, call, member.slot, out);
	*out = xr_argument_of_call(&caller->values, call, member.read.base);
	return true;
}

static bool leaves_unset(struct xr_function_body *caller, const struct xr_symbol *callee, struct arrival member)
{
	struct xr_held pointer;

	XR_EACH (step, &caller->flow.steps) {
		if (!xr_step_calls_function(step, callee) || !find_pointer(caller, step, member, &pointer))
			continue;
		/* A delay slot may hold the store. */
		const struct xr_moment moment = { step->instruction.has_delay_slot && xr_fork_of(step)->next.count &&
								  xr_store_of(caller, xr_fork_of(step))
							  ? *xr_fork_of(step)->next.items
							  : step,
						  caller->scope, 0 };
		const struct xr_fetched slot = xr_seen_from_stack(caller, moment, pointer, member.read);

		if (slot.base != member.read.base && !stores_through_pointer(caller, moment) &&
		    !pushes_frame_for_another(caller, step) &&
		    xr_state_of_slot(caller, moment, slot, false) == XR_SLOT_UNWRITTEN)
			return true;
	}
	return false;
}

/* The first bytes that the fetch reads of a global, or behind an argument. */
static bool find_arrival(const struct xr_arg_scope *scope, const struct xr_word *word, unsigned bytes,
			 struct arrival *out)
{
	const struct xr_abi *abi = scope->arch.abi;

	*out = (struct arrival){ .read = xr_first_read_of(abi, word, bytes) };
	if (word->base == XR_WORD_ADDRESS)
		return true;
	if (word->number != abi->stack_pointer)
		return !word->reads->user &&
		       xr_argument_register_number(widest_convention(scope->site->object), word->number);
	if (word->read_count == 1 || word->reads[1].user || !scope->frame.at_entry)
		return false;
	*out = (struct arrival){ { XR_UNTRACKED, (uint64_t)word->reads[1].offset,
				   .size = word->read_count == 2 ? bytes : abi->word_size },
				 .is_on_stack = true,
				 .slot = word->reads->offset };
	return true;
}

const char *xr_why_member_is_unstored(struct xr_arg_scope *scope, const struct xr_word *word, unsigned bytes)
{
	const struct xr_site *site = scope->site;
	const struct xr_scope *function = site->kind == XR_SITE_ENTRY ? xr_copy_at_site(scope) : NULL;
	struct arrival member;
	struct xr_moment moment;
	bool is_called = false;

	if (!function || !site->symbol || !find_arrival(scope, word, bytes, &member) ||
	    !xr_frame_is_by_gcc(&scope->frame) || !xr_read_surroundings(scope, function, 0, &moment) ||
	    xr_body_is_unoptimised(&scope->surroundings->body) || may_use(scope, &scope->surroundings->body, member, 0))
		return NULL;
	const xr_neighbours callers = xr_neighbours_of(scope->arena, site->object, site->symbol);

	XR_EACH (caller, &callers) {
		XR_SCRATCH(scratch);
		struct xr_function_body body;

		if (!may_be_compiled_along(scope, (*caller)->address) || !calls(site->object, *caller, site->symbol) ||
		    !read_function(scope, scratch, (*caller)->address, &body))
			continue;
		is_called = true;
		/* No frame shows whether a global was stored. */
		if (member.read.base == XR_NO_REGISTER)
			break;
		if (leaves_unset(&body, site->symbol, member))
			return xr_format(
				scope->arena,
				"is not used by this function, and %s does not store it before the call; record "
				"what the caller would put there",
				(*caller)->name);
	}
	if (is_called)
		xr_arg_note(scope, XR_NOTE,
			    "the function does not read all the memory that is recorded, so gcc may have dropped a "
			    "caller's store to it, which leaves no trace");
	return NULL;
}
