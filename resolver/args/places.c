/* Where else a variable can be read: the same steps, tried at other addresses. */
#include "args/scope.h"
#include "dwarf/cfi.h"
#include "sites/judge.h"

enum {
	MAX_PLACES_TRIED = 24,
	/* A range may start inside a call instruction, or at one that cannot be probed. */
	MAX_BYTES_INTO_SPAN = 16,
};

static struct xr_arg_scope moved_to(const struct xr_arg_scope *scope, struct xr_arena *arena, uint64_t address)
{
	const struct xr_symbol *symbol = xr_object_symbol_at(scope->site->object, address);
	struct xr_arg_scope moved = *scope;
	uint64_t entry;

	moved.arena = moved.frame.arena = arena;
	moved.notes.items = NULL;
	moved.notes.count = moved.notes.capacity = 0;
	if (address == scope->frame.address)
		return moved;
	if (!xr_frame_entry(&moved.frame, &entry))
		entry = scope->site->symbol ? scope->site->symbol->address : 0;
	moved.progress = XR_AT_UNKNOWN_LINE;
	moved.blocks = NULL;
	moved.frame.address = address;
	moved.frame.at_entry = address >= entry && address - entry <= (symbol ? symbol->local_entry : 0U);
	moved.frame.at_line = moved.frame.at_inlined_entry = moved.frame.view.is_known = false;
	moved.frame.at_any_byte = true;
	return moved;
}

bool xr_value_is_readable(const struct xr_arg_scope *scope, const struct xr_c_value *value)
{
	static const struct xr_store natural, bits = { .text = "x", .element = "x", .format = 'x' };
	XR_SCRATCH(scratch);
	struct xr_arg_scope trial = moved_to(scope, scratch, scope->frame.address);
	struct xr_type_info info = xr_type_resolve(value->type);
	struct xr_c_value start = *value;
	xr_args args = { 0 };

	if (xr_fetch_value(&trial, value, xr_kind_is_integral(info.kind) ? &bits : &natural, "", &args))
		return true;
	/* An aggregate that is too large to record whole still has parts to name. */
	xr_builtin_type(scope->arch, "char", &start.type);
	return (info.kind == XR_TYPE_ARRAY || xr_kind_has_members(info.kind)) &&
	       xr_fetch_value(&trial, &start, &natural, "", &args);
}

static void cut_span(struct xr_arena *arena, struct xr_range *rest, uint64_t at, xr_ranges *out)
{
	if (rest->start < at && at < rest->end) {
		XR_PUSH(arena, out, (struct xr_range){ rest->start, at });
		rest->start = at;
	}
}

/* A range that starts at the entry may hold for only part of its length, so it is cut wherever the frame changes. */
static xr_ranges candidate_spans(const struct xr_arg_scope *scope, const struct xr_binding *binding)
{
	struct xr_frame frame = scope->frame;
	xr_ranges whole = xr_variable_spans(&frame, binding->variable);
	xr_ranges spans = { 0 };

	XR_EACH (span, &whole) {
		if (moved_to(scope, scope->arena, span->start).frame.at_entry) {
			xr_cfa_rows rows = xr_cfa_rows_at(scope->arena, frame.object, frame.dwarf, span->start);
			uint64_t body = xr_frame_prologue_end(&frame);

			XR_EACH (row, &rows) {
				if (body < row->end)
					cut_span(scope->arena, span, body, &spans);
				cut_span(scope->arena, span, row->end, &spans);
			}
			cut_span(scope->arena, span, body, &spans);
		}
		XR_PUSH(scope->arena, &spans, *span);
	}
	XR_SORT(&spans, xr_compare_ranges);
	return spans;
}

xr_ranges xr_readable_spans(const struct xr_arg_scope *scope, const struct xr_binding *binding)
{
	xr_ranges spans = binding->variable ? candidate_spans(scope, binding) : (xr_ranges){ 0 };
	xr_ranges readable = { 0 };

	XR_EACH (span, &spans) {
		XR_SCRATCH(scratch);
		struct xr_arg_scope there = moved_to(scope, scratch, span->start);
		struct xr_c_value value = xr_binding_value(&there, binding);
		struct xr_range *last = readable.count ? &readable.items[readable.count - 1] : NULL;

		if (!xr_value_is_readable(&there, &value))
			continue;
		if (last && last->end >= span->start)
			last->end = XR_MAX(last->end, span->end);
		else
			XR_PUSH(scope->arena, &readable, *span);
	}
	return readable;
}

static bool works_at(const struct xr_arg_scope *scope, const struct xr_request *request, uint64_t address)
{
	XR_SCRATCH(scratch);
	struct xr_arg_scope there = moved_to(scope, scratch, address);
	struct xr_c_value value;
	xr_args args = { 0 };

	return xr_evaluate_request(&there, request, &value) &&
	       xr_fetch_value(&there, &value, &request->store, "", &args);
}

static bool first_probe_in(struct xr_arg_scope *scope, const struct xr_range *span, uint64_t *out)
{
	for (*out = span->start; *out < span->end && *out - span->start < MAX_BYTES_INTO_SPAN; ++*out) {
		struct xr_verdict verdict;

		if (*out % scope->arch.abi->instruction_align)
			continue;
		enum xr_code code = xr_judge_probe(scope->run, scope->arena, scope->site->object, *out, &verdict);

		if (code != XR_OK)
			return false;
		if (!xr_verdict_refuses(&verdict))
			return true;
	}
	return false;
}

static uint64_t distance(const struct xr_range *span, uint64_t address)
{
	return span->start > address ? span->start - address : address - span->start;
}

const char *xr_nearest_place_hint(struct xr_arg_scope *scope, const struct xr_request *request)
{
	const struct xr_binding *binding = xr_find_binding(scope, request->root);

	if (!xr_binding_hides_globals(scope, binding) || !binding->variable || scope->is_return ||
	    xr_why_name_is_in_doubt(scope, binding))
		return "";
	xr_ranges spans = candidate_spans(scope, binding);

	if (binding->variable->line && !xr_variable_values(&scope->frame, binding->variable).count)
		spans = xr_code_past_declaration(scope, binding->variable, &spans);

	for (size_t tried = 0; tried < MAX_PLACES_TRIED && spans.count; tried++) {
		struct xr_range *nearest = spans.items;
		uint64_t address;

		XR_EACH (span, &spans)
			if (distance(span, scope->frame.address) < distance(nearest, scope->frame.address))
				nearest = span;
		/* A uprobe that is asked for at this entry moves here again. */
		const bool leads_here = scope->site->kind == XR_SITE_ENTRY && nearest->start == scope->site->origin &&
					scope->site->object->kind == XR_OBJECT_USER && !scope->frame.at_entry;

		if (!leads_here && works_at(scope, request, nearest->start) &&
		    first_probe_in(scope, nearest, &address) && works_at(scope, request, address))
			return xr_format(scope->arena, "; the nearest place where it can be read is %s",
					 xr_object_describe(scope->arena, scope->site->object, address));
		*nearest = spans.items[--spans.count];
	}
	return "";
}
