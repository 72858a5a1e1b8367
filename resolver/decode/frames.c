#include "decode/frames.h"

#include "dwarf/calls.h"
#include "dwarf/lines/address_index.h"
#include "dwarf/lines/source.h"
#include "dwarf/search.h"
#include "user/sites.h"

enum {
	MAX_ENTRY_PADDING = 16
};

static const char *name_of(struct xr_arena *arena, const struct xr_code_owner *function)
{
	const char *linked = function->linkage_name, *shown = linked ? xr_user_display_name(arena, linked) : NULL;

	/* Only a mangled name says more than the plain one. */
	return shown && (!function->name || !xr_equal(shown, linked)) ? shown : function->name;
}

static enum xr_code add_frame(struct xr_run *run, struct xr_arena *arena, const struct xr_frame_request *request,
			      struct xr_source_frame frame, struct xr_coordinates place)
{
	struct xr_dwarf *dwarf = request->object->dwarf;
	struct xr_source_line source = { 0 };

	/* Line 0 is code that belongs to no line. */
	if (place.line)
		XR_TRY(xr_dwarf_source_of(dwarf, place, &source, run->err));
	frame.file = xr_dwarf_short_path(dwarf, source.path);
	frame.line = source.line;
	XR_PUSH(arena, request->out, frame);
	return XR_OK;
}

/* The padding for ftrace may lie ahead of the DWARF's entry, and the line table gives it to the function before. */
static enum xr_code function_behind_padding(struct xr_run *run, const struct xr_frame_request *request,
					    const struct xr_scope **out)
{
	struct xr_object *object = request->object;
	uint64_t behind =
		XR_MIN(request->symbol->address + MAX_ENTRY_PADDING, xr_object_symbol_end(object, request->symbol) - 1);
	const struct xr_scope *function = NULL;

	*out = NULL;
	if (request->address < behind)
		XR_TRY(xr_dwarf_scope_at(object->dwarf, behind, &function, run->err));
	function = function ? xr_scope_outermost(function) : NULL;
	if (function && request->address < function->entry && function->entry <= behind &&
	    xr_scope_symbol(object, function))
		*out = function;
	return XR_OK;
}

static enum xr_code find_frames(struct xr_run *run, struct xr_arena *arena, const struct xr_frame_request *request)
{
	struct xr_code_position position;
	const struct xr_scope *padded = NULL;

	XR_TRY(xr_dwarf_position_at(request->object->dwarf, request->address, &position, run->err));
	struct xr_coordinates place = position.place;

	if (!position.owner)
		XR_TRY(function_behind_padding(run, request, &padded));
	if (padded) {
		const char *name = name_of(
			arena, &(struct xr_code_owner){ .name = padded->name, .linkage_name = padded->linkage_name });

		return add_frame(run, arena, request, (struct xr_source_frame){ .function = name }, padded->declared);
	}
	if (!position.owner && place.line)
		return add_frame(run, arena, request, (struct xr_source_frame){ .function = request->symbol->name },
				 place);
	size_t depth = 0;

	for (const struct xr_code_owner *owner = position.owner; owner; owner = owner->caller)
		depth++;
	XR_RESERVE(arena, request->out, depth);
	for (const struct xr_code_owner *owner = position.owner; owner; owner = owner->caller) {
		XR_TRY(add_frame(
			run, arena, request,
			(struct xr_source_frame){ .function = name_of(arena, owner), .is_inlined = owner->caller },
			place));
		place.file = owner->call_file;
		place.line = owner->call_line;
	}
	return XR_OK;
}

static int by_object_and_address(const void *a, const void *b)
{
	const struct xr_frame_request *first = a, *second = b;

	if (first->object != second->object)
		return strcmp(first->object->name, second->object->name);
	return XR_ORDER(first->address, second->address);
}

/* Those from `first` to `end` are for one object. */
static enum xr_code serve(struct xr_run *run, struct xr_arena *arena, const struct xr_frame_request *first,
			  const struct xr_frame_request *end)
{
	XR_SCRATCH(scratch);
	xr_addresses addresses = { 0 };
	struct xr_dwarf *dwarf;

	XR_TRY(xr_dwarf_of(run->target, first->object, &dwarf, run->err));
	if (!dwarf) {
		xr_say(run->messages, XR_NOTE, "%s has no DWARF, so it shows no lines", first->object->file_name);
		return XR_OK;
	}
	XR_RESERVE(scratch, &addresses, (size_t)(end - first));
	for (const struct xr_frame_request *request = first; request < end; request++)
		XR_PUSH(scratch, &addresses, request->address);
	XR_TRY(xr_dwarf_expect_addresses(dwarf, &addresses, run->err));
	for (const struct xr_frame_request *request = first; request < end; request++) {
		if (request > first && request[-1].address == request->address && request[-1].symbol == request->symbol)
			*request->out = *request[-1].out;
		else
			XR_TRY(find_frames(run, arena, request));
	}
	return XR_OK;
}

enum xr_code xr_find_source_frames(struct xr_run *run, struct xr_arena *arena, xr_frame_requests *requests)
{
	/* Neighbours share their DWARF, which is then still in the processor's cache. */
	XR_SORT(requests, by_object_and_address);
	for (size_t first = 0, end = 0; first < requests->count; first = end) {
		while (end < requests->count && requests->items[end].object == requests->items[first].object)
			end++;
		XR_TRY(serve(run, arena, &requests->items[first], &requests->items[end]));
	}
	return XR_OK;
}
