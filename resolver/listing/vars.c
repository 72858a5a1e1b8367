/* As perf prints them. */
#include "listing/json.h"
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

static void add_variable(struct xr_arena *arena, const struct xr_listed_variable *variable, json_t *variables)
{
	json_t *object = xr_json_append(variables, json_object());

	xr_json_set(object, "name", xr_json_text(arena, variable->name));
	xr_json_set(object, "type", xr_json_text(arena, variable->type));
	xr_json_set(object, "global", json_boolean(variable->is_global));
	xr_json_set(object, "readable", json_boolean(variable->is_readable));
	json_t *ranges = xr_json_set(object, "ranges", json_array());

	XR_EACH (span, &variable->spans) {
		json_t *range = xr_json_append(ranges, json_object());

		xr_json_set(range, "symbol", xr_json_text(arena, span->symbol));
		xr_json_set(range, "start", json_integer((json_int_t)span->start));
		xr_json_set(range, "end", json_integer((json_int_t)span->end));
	}
}

static void fill_site(struct xr_arena *arena, const void *item, json_t *object)
{
	const struct xr_variable_site *site = item;

	xr_json_set(object, "place", xr_json_text(arena, site->place));
	json_t *variables = xr_json_set(object, "variables", json_array());

	XR_EACH (variable, &site->variables)
		add_variable(arena, variable, variables);
}

void xr_write_vars_json(const struct xr_vars_result *vars, const struct xr_messages *messages, struct xr_text *out)
{
	XR_SCRATCH(arena);
	struct xr_json_listing listing = xr_json_listing_new(arena, "xresolve-vars", vars->failed, messages, out);

	xr_json_set(listing.head, "point", xr_json_text(arena, vars->point));
	xr_json_set_texts(arena, listing.head, "suggestions", &vars->suggestions);
	XR_JSON_LIST(&listing, "sites", &vars->sites, fill_site);
}
