#include "probe/define.h"

#include "events/events.h"
#include "kernel/limits.h"
#include "probe/family.h"

#include <inttypes.h>

struct namer {
	struct xr_run *run;
	struct xr_arena *scratch;
	struct xr_map taken;	    /* GROUP/EVENT */
	struct xr_map last_numbers; /* GROUP/STEM to the last size_t that was appended to it */
	bool can_share;
	enum xr_code code;
};

/* An fprobe on the graph tracer follows any number of calls at once, and takes no count. */
static unsigned maxactive_of(struct xr_run *run, const struct xr_spec *spec, const struct xr_site *site)
{
	bool is_unlimited = spec->point.maxactive && site->place->kind == XR_EVENT_FPROBE &&
			    xr_kernel_follows(run->target, XR_FEATURE_FPROBE_ON_GRAPH);

	return is_unlimited ? 0 : spec->point.maxactive;
}

static const struct xr_definition *define(struct xr_run *run, struct xr_arena *arena, const struct xr_spec *spec,
					  const struct xr_site *site, const char *group, const char *event)
{
	struct xr_definition definition = { .place = *site->place,
					    .is_return = spec->point.is_return && site->exit != XR_EXIT_PLAIN_PROBE,
					    .maxactive = maxactive_of(run, spec, site),
					    .group = group,
					    .event = event,
					    .filter = site->filter ? site->filter : spec->filter };

	if (site->place->kind == XR_EVENT_STATIC) {
		definition.group = site->place->system;
		definition.event = site->place->name;
	}
	XR_EACH (arg, &site->args)
		XR_PUSH(arena, &definition.fields, (struct xr_event_field){ arg->name, arg->fetch, arg->type });
	return xr_memdup(arena, &definition, sizeof(definition));
}

/* As perf does: no leading dot, and nothing from the next dot or @ on. Other punctuation becomes _. */
static const char *identifier_from(struct xr_arena *arena, const char *function)
{
	struct xr_text name = { .arena = arena };
	bool gap = false;

	for (const char *at = function + (*function == '.'); *at && *at != '.' && *at != '@'; at++) {
		if (!xr_is_name_char(*at)) {
			gap = name.chars.count > 0;
			continue;
		}
		if (gap || (!name.chars.count && xr_is_digit(*at)))
			xr_text_add(&name, "_");
		xr_text_append(&name, at, 1);
		gap = false;
	}
	return name.chars.count ? xr_text_string(&name) : "event";
}

static const char *fitted(struct xr_arena *arena, const char *stem, const char *suffix)
{
	return xr_format(arena, "%.*s%s", (int)(XR_MAX_EVENT_NAME - strlen(suffix)), stem, suffix);
}

/* The event's name before __return or a number is added. `spec` is the entry's first alternative. */
static const char *stem_of(struct xr_arena *arena, const struct xr_spec *spec, const struct xr_site *site)
{
	const struct xr_point *point = &spec->point;

	if (spec->event)
		return spec->event;
	bool as_typed = point->function && !xr_is_glob(point->function) && site->object->kind != XR_OBJECT_USER;
	const char *found = site->function ? site->function : site->symbol ? site->symbol->name : "";
	const char *stem = identifier_from(arena, as_typed ? point->function : found);

	if (point->kind == XR_POINT_LINE && point->function)
		return fitted(arena, stem, xr_format(arena, "_L%" PRIu64, point->number));
	return stem;
}

static const char *group_of(struct xr_run *run, const struct xr_entry *entry, const struct xr_resolution *resolution,
			    const struct xr_site *site)
{
	const char *const given[] = { entry->alternatives.items[0].group, resolution->spec->group, run->opts->group };

	for (size_t i = 0; i < XR_COUNT(given); i++)
		if (given[i])
			return given[i];
	return site ? xr_family_of(run->target)->default_group(run, site) : "probe";
}

const struct xr_definition *xr_draft_definition(struct xr_run *run, struct xr_arena *arena,
						const struct xr_entry *entry, const struct xr_resolution *resolution,
						const struct xr_site *site)
{
	return define(run, arena, resolution->spec, site, group_of(run, entry, resolution, site),
		      fitted(arena, stem_of(arena, &entry->alternatives.items[0], site), "__return"));
}

static const char *first_choice(struct xr_arena *arena, const struct xr_outcome *outcome, const char *stem)
{
	return fitted(arena, stem, outcome->chosen->spec->point.is_return ? "__return" : "");
}

static const char *full_name(struct namer *namer, const char *group, const char *event)
{
	return xr_format(namer->scratch, "%s/%s", group, event);
}

static enum xr_answer is_builtin(struct namer *namer, const char *group, const char *event)
{
	enum xr_answer answer = XR_NO;

	if (namer->code == XR_OK)
		namer->code = xr_kernel_has_event(namer->run->target, group, event, &answer, namer->run->err);
	return answer;
}

/* An explicit name is claimed before any other is chosen, whether or not its spec works on this target. */
static void claim_explicit_name(struct namer *namer, struct xr_outcome *outcome)
{
	struct xr_resolution *chosen = outcome->chosen;

	if (!chosen->spec || !outcome->entry->alternatives.items[0].event)
		return;
	const char *group =
		group_of(namer->run, outcome->entry, chosen, chosen->sites.count ? chosen->sites.items : NULL);
	const char *event = first_choice(namer->scratch, outcome, outcome->entry->alternatives.items[0].event);
	const char *name = full_name(namer, group, event);
	const struct xr_outcome *owner = xr_map_get(&namer->taken, name);
	enum xr_answer builtin = is_builtin(namer, group, event);

	if (builtin == XR_CANNOT_TELL)
		xr_resolution_note(namer->run, chosen, XR_NOTE,
				   "the kernel has an event %s of its own, and refuses this line if that is in the "
				   "group %s; vmlinux would tell",
				   event, group);
	if (!owner && builtin != XR_YES) {
		xr_map_put(namer->scratch, &namer->taken, name, outcome);
		return;
	}
	chosen->failure = XR_RESOLVED;
	chosen->absence = NULL;
	chosen->sites.count = 0;
	if (owner)
		xr_resolution_fail(namer->run, chosen, XR_INVALID,
				   "the event name %s is already asked for by %s; give it another", name,
				   xr_entry_title(namer->scratch, owner->entry));
	else
		xr_resolution_fail(namer->run, chosen, XR_INVALID,
				   "the kernel has an event %s of its own; choose another name or group", name);
}

static const char *unused_name(struct namer *namer, struct xr_outcome *outcome, const char *group, const char *stem)
{
	struct xr_arena *arena = namer->run->arena;
	const char *event = first_choice(arena, outcome, stem);
	const void *owner = xr_map_get(&namer->taken, full_name(namer, group, event));

	/* A claim names the outcome; a name in use names the namer. */
	while (owner ? owner != outcome : is_builtin(namer, group, event) == XR_YES) {
		const char *key = full_name(namer, group, fitted(namer->scratch, stem, ""));
		void **number = xr_map_slot(namer->scratch, &namer->last_numbers, key, strlen(key));

		if (!*number)
			*number = XR_NEW(namer->scratch, size_t, 1);
		event = fitted(arena, stem, xr_format(namer->scratch, "_%zu", ++*(size_t *)*number));
		owner = xr_map_get(&namer->taken, full_name(namer, group, event));
	}
	xr_map_put(namer->scratch, &namer->taken, full_name(namer, group, event), namer);
	return event;
}

/* The kernel lets sites share an event only if they are of one kind, with the same arguments' names and types. */
static const char *layout_key(struct xr_arena *arena, const char *group, const char *stem, const struct xr_site *site)
{
	struct xr_text key = { .arena = arena };

	xr_text_format(&key, "%s/%s %d", group, stem, site->exit == XR_EXIT_PLAIN_PROBE);
	XR_EACH (arg, &site->args)
		xr_text_format(&key, " %s:%s", arg->name ? arg->name : "", arg->type ? arg->type : "");
	return xr_text_string(&key);
}

static bool is_printed(const struct xr_run *run, const struct xr_outcome *outcome, const struct xr_site *site)
{
	enum xr_failure failure = outcome->chosen->failure;

	if (failure == XR_RESOLVED && xr_site_is_usable(site))
		return true;
	return xr_run_has(run, XR_FORCE) && (failure == XR_RESOLVED || failure == XR_REFUSED) && site->place &&
	       !site->args_problem;
}

static void define_outcome(struct namer *namer, struct xr_outcome *outcome, struct xr_map *events, bool refused_ones)
{
	XR_EACH (site, &outcome->chosen->sites) {
		if (!is_printed(namer->run, outcome, site) || xr_verdict_refuses(&site->verdict) != refused_ones)
			continue;
		const struct xr_spec *first = &outcome->entry->alternatives.items[0];
		const char *stem = stem_of(namer->scratch, first, site);
		const char *group = group_of(namer->run, outcome->entry, outcome->chosen, site);
		/* Two of a glob's functions may have one stem, as all of a Go package have. */
		const bool is_match = !first->event && xr_point_is_glob(&first->point) && site->function;
		const char *key = layout_key(namer->scratch, group, is_match ? site->function : stem, site);
		const char *event = namer->can_share ? xr_map_get(events, key) : NULL;

		if (!event) {
			event = unused_name(namer, outcome, group, stem);
			xr_map_put(namer->scratch, events, key, (void *)event);
		}
		site->definition = define(namer->run, namer->run->arena, outcome->chosen->spec, site, group, event);
	}
}

static bool has_several_sites(const xr_outcomes *outcomes)
{
	XR_EACH (outcome, outcomes)
		if (outcome->chosen->sites.count > 1)
			return true;
	return false;
}

enum xr_code xr_define_sites(struct xr_run *run, xr_outcomes *outcomes)
{
	XR_SCRATCH(scratch);
	struct namer namer = { .run = run, .scratch = scratch };
	struct xr_map *events = XR_NEW(scratch, struct xr_map, outcomes->count);

	namer.can_share = has_several_sites(outcomes) && xr_kernel_has(run->target, XR_FEATURE_SHARED_EVENTS) != XR_NO;
	XR_EACH (outcome, outcomes)
		claim_explicit_name(&namer, outcome);
	/* Forced lines are named last, so that --force renames no other. */
	for (int refused_ones = 0; refused_ones <= 1; refused_ones++)
		for (size_t i = 0; i < outcomes->count; i++)
			define_outcome(&namer, &outcomes->items[i], &events[i], refused_ones);
	return namer.code;
}
