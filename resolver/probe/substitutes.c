#include "probe/substitutes.h"

#include "dwarf/search.h"
#include "events/events.h"
#include "flow/flow.h"
#include "object/symbol_name.h"
#include "sites/search.h"

enum {
	SITES_READ = 4, /* copies of one function fire the same ones */
	NAMES_SHOWN = 5,
};

/* What fires tracepoint NAME is called one of these and NAME: an inline function, a static call or an iterator. */
static const char *const inline_stems[] = { "trace_", "__do_trace_", NULL };
static const char *const call_stems[] = { "__SCT__tp_func_", "__traceiter_", NULL };

static void add_name(struct xr_arena *arena, const char *function, const char *const *stems, xr_strings *names)
{
	for (; function && *stems; stems++)
		if (xr_starts_with(function, *stems))
			XR_PUSH(arena, names, function + strlen(*stems));
}

static bool lies_in(const struct xr_scope *scope, struct xr_die_place outer)
{
	while (scope && !xr_same_die(scope->die, outer))
		scope = scope->parent;
	return scope;
}

static enum xr_code add_inlined(struct xr_run *run, struct xr_arena *arena, const struct xr_site *site,
				xr_strings *names)
{
	const struct xr_scope *at;
	struct xr_dwarf *dwarf;

	XR_TRY(xr_dwarf_of(run->target, site->object, &dwarf, run->err));
	XR_TRY(xr_dwarf_scope_at(dwarf, site->origin, &at, run->err));
	xr_scopes scopes = at ? xr_dwarf_scopes_within(dwarf, xr_scope_outermost(at)) : (xr_scopes){ 0 };

	XR_EACH (scope, &scopes)
		if (lies_in(*scope, site->scope))
			add_name(arena, xr_strdup(arena, (*scope)->name), inline_stems, names);
	return XR_OK;
}

static void add_called(struct xr_arena *arena, const struct xr_site *site, xr_strings *names)
{
	struct xr_flow flow = xr_flow_of(arena, site->object, site->symbol);

	XR_EACH (step, &flow.steps) {
		const struct xr_symbol *callee =
			step->target ? xr_symtab_containing(site->object->symtab, step->target) : NULL;

		add_name(arena, callee ? xr_source_name(arena, callee->name) : step->import, call_stems, names);
	}
}

/* The return of a function that is inlined everywhere has no sites, but its entry has. */
static enum xr_code find_copies(struct xr_run *run, const struct xr_resolution *resolution, xr_sites *out)
{
	struct xr_spec entry = *resolution->spec;
	struct xr_resolution found = { .spec = &entry };

	entry.point.is_return = false;
	if (resolution->only_inlined && !resolution->sites.count)
		XR_TRY(xr_search_sites(run, &found));
	*out = resolution->sites.count ? resolution->sites : found.sites;
	return XR_OK;
}

enum xr_code xr_suggest_tracepoints(struct xr_run *run, struct xr_resolution *resolution)
{
	XR_SCRATCH(scratch);
	const char *function = resolution->spec->point.function;
	xr_strings names = { 0 }, specs = { 0 };
	struct xr_map seen = { 0 };
	xr_sites sites;

	if (!function || xr_is_glob(function) || !xr_vmlinux(run->target))
		return XR_OK;
	XR_PUSH(scratch, &names,
		function + (xr_starts_with(function, "trace_") ? strlen("trace_") : strspn(function, "_")));
	XR_TRY(find_copies(run, resolution, &sites));
	for (size_t i = 0; i < XR_MIN(sites.count, (size_t)SITES_READ); i++) {
		const struct xr_site *site = &sites.items[i];

		/* No line at all works in what has been freed. */
		if (site->verdict.reason == XR_REASON_NOT_TEXT)
			continue;
		if (site->scope.unit)
			XR_TRY(add_inlined(run, scratch, site, &names));
		else if (site->kind == XR_SITE_ENTRY && site->symbol && site->object->symtab->has_addresses)
			add_called(scratch, site, &names);
	}
	XR_EACH (name, &names) {
		struct xr_static_event *event = NULL;
		enum xr_answer answer;

		if (xr_set_add(scratch, &seen, *name))
			XR_TRY(xr_find_event(run->target, NULL, *name, &event, &answer, run->err));
		if (event && event->has_tracepoint)
			XR_PUSH(scratch, &specs, xr_format(scratch, "tracepoint:%s:%s", event->group, event->name));
	}
	if (!specs.count)
		return XR_OK;

	const char *advice = xr_format(scratch, "; %s may serve instead", xr_join(scratch, &specs, NAMES_SHOWN));

	resolution->why = xr_format(run->arena, "%s%s", resolution->why, advice);
	if (resolution->absence)
		resolution->absence = xr_format(run->arena, "%s%s", resolution->absence, advice);
	return XR_OK;
}
