#include "decode/frames.h"

#include "dwarf/calls.h"
#include "dwarf/search.h"
#include "dwarf/source.h"
#include "user/sites.h"

enum {
	MAX_ENTRY_PADDING = 16
};

static const char *name_of(struct xr_arena *arena, const struct xr_scope *function)
{
	const char *linked = function->linkage_name, *shown = linked ? xr_user_display_name(arena, linked) : NULL;

	/* Only a mangled name says more than the plain one. */
	return shown && (!function->name || !xr_equal(shown, linked)) ? shown : function->name;
}

/* The padding for ftrace may lie ahead of the DWARF's entry, and the line table gives it to the function before. */
static enum xr_code describe_padding(struct xr_run *run, struct xr_object *object, const struct xr_symbol *symbol,
				     uint64_t address, const struct xr_scope **scope, struct xr_source_line *source)
{
	uint64_t behind = XR_MIN(symbol->address + MAX_ENTRY_PADDING, xr_object_symbol_end(object, symbol) - 1);
	const struct xr_scope *function;

	XR_TRY(xr_dwarf_scope_at(object->dwarf, behind, &function, run->err));
	function = function ? xr_scope_outermost(function) : NULL;
	if (!function || address >= function->entry || function->entry > behind || !xr_scope_symbol(object, function))
		return XR_OK;
	*scope = function;
	return xr_dwarf_source_of(object->dwarf, function->declared, source, run->err);
}

static struct xr_source_frame frame_of(struct xr_dwarf *dwarf, const char *function, struct xr_source_line source,
				       bool is_inlined)
{
	return (struct xr_source_frame){ function, source.path ? xr_dwarf_short_path(dwarf, source.path) : NULL,
					 source.line, is_inlined };
}

enum xr_code xr_source_frames_at(struct xr_run *run, struct xr_arena *arena, struct xr_object *object,
				 const struct xr_symbol *symbol, uint64_t address, xr_source_frames *out)
{
	const struct xr_scope *scope;
	struct xr_source_line source;
	struct xr_dwarf *dwarf;

	*out = (xr_source_frames){ 0 };
	XR_TRY(xr_dwarf_of(run->target, object, &dwarf, run->err));
	if (!dwarf) {
		xr_say(run->messages, XR_DETAIL, "%s has no DWARF, so it shows no lines", object->file_name);
		return XR_OK;
	}
	XR_TRY(xr_dwarf_scope_at(dwarf, address, &scope, run->err));
	XR_TRY(xr_dwarf_line_at(dwarf, address, &source, run->err));
	if (!scope)
		XR_TRY(describe_padding(run, object, symbol, address, &scope, &source));
	if (!scope && source.path)
		XR_PUSH(arena, out, frame_of(dwarf, symbol->name, source, false));
	for (scope = xr_scope_function(scope); scope; scope = xr_scope_function(scope->parent)) {
		XR_PUSH(arena, out, frame_of(dwarf, name_of(arena, scope), source, scope->kind == XR_SCOPE_INLINED));
		XR_TRY(xr_dwarf_source_of(dwarf, scope->called, &source, run->err));
	}
	return XR_OK;
}
