#include "args/stale/surroundings.h"

#include "dwarf/calls.h"
#include "dwarf/search.h"

struct xr_surroundings *xr_new_surroundings(struct xr_arena *arena)
{
	struct xr_surroundings *around = XR_NEW(arena, struct xr_surroundings, 1);

	around->arena = xr_arena_child(arena);
	return around;
}

bool xr_read_surroundings(struct xr_arg_scope *scope, const struct xr_scope *copy, uint32_t line, struct xr_moment *out)
{
	const struct xr_site *site = scope->site;
	struct xr_surroundings *around = scope->surroundings;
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
	*out = (struct xr_moment){ xr_flow_step_at(&around->body.flow, site->address), copy, line };
	return out->step != NULL;
}

const struct xr_scope *xr_copy_at_site(const struct xr_arg_scope *scope)
{
	const struct xr_site *site = scope->site;

	if (!scope->surroundings || !site->scope.unit || scope->is_return || site->kind == XR_SITE_OFFSET ||
	    site->kind == XR_SITE_MARKER || xr_run_has(scope->run, XR_FORCE))
		return NULL;
	return xr_scope_of_die(site->object->dwarf, site->scope);
}

bool xr_find_moment(struct xr_arg_scope *scope, struct xr_moment *out)
{
	const struct xr_scope *copy = xr_copy_at_site(scope);
	/* A function's first lines may begin at its entry. */
	const bool is_line = copy && scope->site->line > copy->declared.line;

	return copy && (is_line || copy->parent) &&
	       xr_read_surroundings(scope, copy, is_line ? scope->site->line : 0, out);
}

struct xr_fetched xr_first_read_of(const struct xr_abi *abi, const struct xr_word *word, unsigned bytes)
{
	const bool is_global = word->base == XR_WORD_ADDRESS;

	return (struct xr_fetched){ is_global ? XR_NO_REGISTER : (unsigned)word->number,
				    (is_global ? word->number : 0) + (uint64_t)word->reads->offset,
				    .size = word->read_count == 1 ? bytes : abi->word_size };
}

struct xr_fetched xr_seen_from_stack(struct xr_function_body *body, struct xr_moment moment, struct xr_held pointer,
				     struct xr_fetched read)
{
	const unsigned stack_pointer = body->object->arch.abi->stack_pointer;
	const struct xr_held top = xr_value_before(&body->values, moment.step, NULL, stack_pointer);

	if (pointer.unknown.source == top.unknown.source && !pointer.shift && !top.shift) {
		read.base = stack_pointer;
		read.offset += xr_value_offset(pointer) - xr_value_offset(top);
	}
	return read;
}
