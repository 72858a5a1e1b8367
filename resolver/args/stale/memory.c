/* Memory that need not be as the source has it at a line, since the compiler moves and drops stores. */
#include "args/stale/surroundings.h"

const char *xr_why_slot_is_stale(enum xr_slot_state state)
{
	if (state == XR_SLOT_UNWRITTEN)
		return "has a place on the stack that some way to this line leaves unset; probe a line that follows "
		       "its assignment";
	return state == XR_SLOT_LEFT ? "is on the stack, where the code does not read it again, so a change need not "
				       "have been stored; "
				       "probe the line that first uses it, or a variable that is made from it"
				     : NULL;
}

static struct xr_fetched first_fetched(struct xr_function_body *body, struct xr_moment moment,
				       const struct xr_word *word, unsigned bytes)
{
	const struct xr_fetched read = xr_first_read_of(body->object->arch.abi, word, bytes);

	if (word->base == XR_WORD_ADDRESS)
		return read;
	return xr_seen_from_stack(body, moment, xr_value_before(&body->values, moment.step, NULL, read.base), read);
}

/* A pointer to a local may itself be kept in the frame, while the code writes the local in place. */
static struct xr_fetched last_fetched(struct xr_function_body *body, struct xr_moment moment,
				      const struct xr_word *word, struct xr_fetched first, unsigned bytes)
{
	const struct xr_fetched last = { XR_UNTRACKED, (uint64_t)word->reads[word->read_count - 1].offset,
					 .size = bytes };

	if (word->read_count == 1)
		return first;
	if (word->read_count > 2 || first.base != body->object->arch.abi->stack_pointer)
		return last;
	return xr_seen_from_stack(
		body, moment, xr_value_in_slot(&body->values, moment.step, (unsigned)word->number, word->reads->offset),
		last);
}

const char *xr_why_memory_is_stale(struct xr_arg_scope *scope, const struct xr_word *word, unsigned bytes)
{
	bool is_global = word->base == XR_WORD_ADDRESS && word->object == scope->site->object;
	struct xr_surroundings *around = scope->surroundings;
	struct xr_moment moment;

	if (!word->read_count || (word->base != XR_WORD_REGISTER && !is_global))
		return NULL;
	if (!xr_find_moment(scope, &moment))
		return xr_why_member_is_unstored(scope, word, bytes);
	if (xr_body_is_unoptimised(&around->body))
		return NULL;
	const bool is_direct = word->read_count == 1;
	const struct xr_fetched first = first_fetched(&around->body, moment, word, bytes),
				last = last_fetched(&around->body, moment, word, first, bytes);
	const struct xr_step *store = xr_find_moved_store(&around->body, &around->stores, moment, first);

	if (!store && !is_direct)
		store = xr_find_moved_store(&around->body, &around->stores, moment, last);
	const struct xr_step *next =
		store ? NULL : xr_find_store_soon_after(&around->body, &around->stores, moment, last);
	const uint32_t line = next ? xr_line_that_may_lack_store(&around->body, moment, next) : 0;

	if (line)
		return xr_format(scope->arena,
				 "is in memory that is stored to soon after; line %u has no store, and may have left "
				 "its own to that one; probe a line before it, or after the store",
				 line);
	const enum xr_slot_state state = !store && !is_global && is_direct
						 ? xr_state_of_slot(&around->body, moment, first, false)
						 : XR_SLOT_IN_USE;

	if (state != XR_SLOT_IN_USE)
		return xr_why_slot_is_stale(state);
	if (!store && xr_body_is_exhausted(&around->body))
		return "is in memory, and this function is too large to search for stores that were moved";
	return store ? xr_format(scope->arena,
				 "is in memory, and the compiler moved a store to it across this place, to %s; probe a "
				 "line before or after those that write it",
				 xr_object_describe(scope->arena, scope->site->object, store->address))
		     : NULL;
}
