/* The labels of a function's source. Its many copies share the answer. */
#include "dwarf/search.h"
#include "dwarf/state.h"

#include <dwarf.h>

/* The DIE that the function's copies were made from, and not the declaration that may stand behind that. */
static bool read_source_die(const struct xr_unit_view **view, uint64_t offset, struct xr_die *out)
{
	const struct xr_unit_view *next_view = *view;

	if (!xr_read_die(*view, offset, out))
		return false;
	struct xr_die next = *out;

	for (size_t step = 0; step < XR_MAX_ORIGIN_STEPS && xr_die_has(&next, XR_AT_ORIGIN); step++) {
		if (!xr_follow_origin(&next_view, &next) || xr_die_number(&next, XR_AT_DECLARATION))
			break;
		*view = next_view;
		*out = next;
	}
	return true;
}

static void read_labels(struct xr_dwarf *dwarf, struct xr_die_place function, xr_line_numbers *out)
{
	const struct xr_unit_view *view;
	struct xr_error ignored;
	struct xr_die die;

	if (xr_view_unit(dwarf->reader, function.unit, &view, &ignored) != XR_OK ||
	    !read_source_die(&view, function.offset, &die))
		return;
	/* Down to `own_depth` the walk is in the function's own blocks, and not in a type or an inlined call. */
	for (size_t depth = die.has_children, own_depth = 1; depth && xr_read_die(view, die.end, &die);) {
		if (depth == own_depth && die.tag == DW_TAG_label && xr_die_has(&die, XR_AT_DECL_LINE))
			XR_PUSH(dwarf->arena, out, (uint32_t)xr_die_number(&die, XR_AT_DECL_LINE));
		own_depth += depth == own_depth && die.tag == DW_TAG_lexical_block && die.has_children;
		depth = die.tag ? depth + die.has_children : depth - 1;
		own_depth = XR_MIN(own_depth, depth);
	}
}

xr_line_numbers xr_dwarf_labels(struct xr_arena *arena, struct xr_dwarf *dwarf, const struct xr_scope *function)
{
	const struct xr_die_place key = function->definition.unit ? function->definition : function->die;
	void **slot =
		xr_map_slot(dwarf->arena, &xr_unit_cache(dwarf, key.unit)->labels, &key.offset, sizeof(key.offset));

	if (!*slot) {
		*slot = XR_NEW(dwarf->arena, xr_line_numbers, 1);
		read_labels(dwarf, function->die, *slot);
	}
	xr_line_numbers labels = *(const xr_line_numbers *)*slot;

	XR_KEEP(arena, &labels);
	return labels;
}
