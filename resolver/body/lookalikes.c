#include "body/lookalikes.h"

#include "dwarf/search.h"
#include "object/demangle.h"

uint64_t xr_distance_to(const struct xr_scope *copy, uint64_t address)
{
	uint64_t nearest = UINT64_MAX;

	if (copy->entry == address)
		return 0;
	XR_EACH (range, &copy->ranges) {
		if (range->start == address || xr_range_holds(*range, address))
			return 1;
		nearest = XR_MIN(nearest, 2 + (address < range->start ? range->start - address : address - range->end));
	}
	return nearest;
}

uint64_t xr_least_distance(struct xr_function_body *body, const xr_scopes *copies, uint64_t address)
{
	uint64_t least = UINT64_MAX;

	XR_EACH (copy, copies) {
		least = XR_MIN(least, xr_distance_to(*copy, address));
		body->effort += (*copy)->ranges.count + 1;
	}
	return least;
}

/* Its own entry tells nothing: the function that holds them holds every address. */
static uint64_t least_inlined_distance(struct xr_function_body *body, const xr_scopes *copies, uint64_t address)
{
	xr_scopes inlined = { 0 };
	uint64_t least = UINT64_MAX;

	XR_EACH (copy, copies)
		if ((*copy)->parent)
			XR_PUSH(body->arena, &inlined, *copy);
		else
			least = 2;
	const uint64_t nearest = xr_least_distance(body, &inlined, address);

	return XR_MIN(least, nearest);
}

int xr_compare_nearness(struct xr_function_body *body, const xr_scopes *a, const xr_scopes *b, uint64_t address)
{
	const uint64_t first = least_inlined_distance(body, a, address),
		       second = least_inlined_distance(body, b, address);

	/* Away from the code of both, the distance is no evidence. */
	return first > 2 && second > 2 ? 0 : XR_ORDER(first, second);
}

/* One macro may define a function and the wrappers round it, as SYSCALL_DEFINE does. Only the innermost has a text. */
static bool is_called_where_declared(const struct xr_scope *copy)
{
	return copy->parent && copy->called.line == copy->declared.line &&
	       (!copy->declared.column || copy->called.column == copy->declared.column);
}

xr_scopes xr_lookalikes_of(struct xr_function_body *body, const struct xr_scope *function)
{
	const xr_scopes members = xr_dwarf_scopes_within(body->dwarf, body->scope);
	xr_scopes found = { 0 };

	body->effort += members.count;
	XR_EACH (member, &members) {
		if ((*member)->kind == XR_SCOPE_BLOCK || !xr_same_place(body, (*member)->declared, function->declared))
			continue;
		if (is_called_where_declared(*member) &&
		    !xr_same_die((*member)->definition, xr_scope_function((*member)->parent)->definition))
			return (xr_scopes){ 0 };
		/* clang gives a thunk the line of its method. */
		if (!xr_same_die((*member)->definition, function->definition) &&
		    !((*member)->linkage_name && xr_thunk_encoding((*member)->linkage_name)))
			XR_PUSH(body->arena, &found, *member);
	}
	return found;
}
