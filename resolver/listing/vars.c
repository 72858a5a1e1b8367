/* As perf prints them. */
#include "listing/listing.h"

#include <inttypes.h>

/* @<func+[0-72,96-114]>, and another such group for a part that lies elsewhere. */
static void write_spans(struct xr_arena *arena, const struct xr_listed_variable *variable, struct xr_text *out)
{
	XR_EACH (span, &variable->spans) {
		bool is_first = span == variable->spans.items;

		if (!is_first && span->symbol_address == span[-1].symbol_address)
			xr_text_add(out, ",");
		else
			xr_text_format(out, "%s@<%s+[", is_first ? "\t" : "]> ", xr_escaped(arena, span->symbol));
		xr_text_format(out, "%" PRIu64 "-%" PRIu64, span->start, span->end);
	}
	if (variable->spans.count)
		xr_text_add(out, "]>");
}

static const char *tag_of(const struct xr_listed_variable *variable)
{
	if (!variable->is_readable)
		return "[INV]\t";
	return variable->is_global ? "[EXT]\t" : "[VAL]\t";
}

void xr_write_vars_text(const struct xr_vars_result *vars, bool with_ranges, struct xr_text *out)
{
	XR_SCRATCH(scratch);

	if (vars->sites.count)
		xr_text_format(out, "Available variables at %s\n", xr_escaped(scratch, vars->point));
	XR_EACH (site, &vars->sites) {
		xr_text_format(out, "\t@<%s>\n", xr_escaped(scratch, site->place));
		XR_EACH (variable, &site->variables) {
			xr_text_format(out, "\t\t%s%s\t%s", with_ranges ? tag_of(variable) : "",
				       xr_escaped(scratch, variable->type), xr_escaped(scratch, variable->name));
			write_spans(scratch, variable, out);
			xr_text_add(out, "\n");
		}
		if (!site->variables.count)
			xr_text_add(out, "\t\t(No matched variables)\n");
	}
}
