#include "probe/whole_list.h"

#include "tracefs/return_hooks.h"
#include "tracefs/slots.h"

static bool is_exclusive(struct xr_run *run, const struct xr_site *site)
{
	return site->place->kind == XR_EVENT_STATIC ||
	       (site->place->kind == XR_EVENT_TRACEPOINT &&
		xr_kernel_has(run->target, XR_FEATURE_SHARED_TRACEPOINTS) == XR_NO);
}

void xr_refuse_shared_tracepoints(struct xr_run *run, xr_outcomes *outcomes)
{
	XR_SCRATCH(scratch);
	struct xr_map owners = { 0 };

	XR_EACH (outcome, outcomes) {
		struct xr_resolution *chosen = outcome->chosen;
		struct xr_site *site = chosen->sites.items;

		if (chosen->failure != XR_RESOLVED || chosen->sites.count != 1 || !xr_site_is_usable(site) ||
		    !is_exclusive(run, site))
			continue;
		const char *place = xr_place_text(scratch, site->place);
		const struct xr_outcome *owner = xr_map_get(&owners, place);

		if (!owner) {
			xr_map_put(scratch, &owners, place, outcome);
			continue;
		}
		site->verdict = xr_verdict_of(
			run->arena, XR_REJECT, XR_REASON_DUPLICATE,
			"this kernel can record %s that way only once, and %s asks for it too; make them one spec",
			place, xr_entry_title(scratch, owner->entry));
		xr_resolution_fail(run, chosen, XR_REFUSED, "%s", site->verdict.text);
	}
}

static bool waits_for_return(const struct xr_site *site)
{
	return xr_site_is_usable(site) && site->symbol;
}

/* Fails the whole spec, even a glob, as its other sites could be had with the other kind of probe. */
static void take_return_hooks(struct xr_run *run, struct xr_arena *arena, struct xr_map *owners,
			      struct xr_outcome *outcome)
{
	struct xr_resolution *chosen = outcome->chosen;

	XR_EACH (site, &chosen->sites) {
		const struct xr_outcome *owner =
			waits_for_return(site)
				? xr_map_get(owners, xr_rival_hook_key(arena, site->symbol->name, site->place->kind))
				: NULL;

		if (!owner)
			continue;
		const struct xr_verdict verdict =
			xr_refuse_return_hook(run->arena, site->symbol->name, xr_entry_title(arena, owner->entry));

		XR_EACH (each, &chosen->sites)
			each->verdict = xr_site_is_usable(each) ? verdict : each->verdict;
		xr_resolution_fail(run, chosen, XR_REFUSED, "%s", verdict.text);
		return;
	}
	XR_EACH (site, &chosen->sites)
		if (waits_for_return(site))
			xr_map_put(arena, owners, xr_return_hook_key(arena, site->symbol->name, site->place->kind),
				   outcome);
}

void xr_refuse_clashing_returns(struct xr_run *run, xr_outcomes *outcomes)
{
	XR_SCRATCH(scratch);
	struct xr_map owners = { 0 };

	XR_EACH (outcome, outcomes)
		if (outcome->chosen->failure == XR_RESOLVED && outcome->chosen->spec->point.is_return &&
		    xr_return_hooks_clash(run->target))
			take_return_hooks(run, scratch, &owners, outcome);
}

static size_t count_sites(const xr_outcomes *outcomes)
{
	size_t count = 0;

	XR_EACH (outcome, outcomes)
		count += outcome->chosen->sites.count;
	return count;
}

static void take_slots(struct xr_run *run, struct xr_slots *slots, const struct xr_outcome *outcome)
{
	struct xr_resolution *chosen = outcome->chosen;
	size_t usable = 0, refused = 0;
	const char *why = NULL;

	XR_EACH (site, &chosen->sites) {
		if (!xr_site_is_usable(site) || site->place->kind != XR_EVENT_KPROBE)
			continue;
		usable++;
		struct xr_verdict room = xr_slots_take(slots, site->stepped_address);

		if (!xr_verdict_refuses(&room))
			continue;
		site->verdict = room;
		why = refused++ ? why : room.text;
	}
	if (!refused)
		return;

	const char *text = xr_format(run->arena,
				     "the target cannot hold all these lines at once, so %zu of its %zu are left out: "
				     "%s; shorten the list, or use --no-inlines",
				     refused, usable, why);

	/* A glob too, as these sites could be had in a shorter list. */
	if (refused < usable)
		xr_resolution_add_gap(run, chosen, (struct xr_gap){ XR_STATUS_PARTLY_REFUSED, text });
	else
		xr_resolution_fail(run, chosen, XR_REFUSED, "%s", text);
}

void xr_refuse_excess_sites(struct xr_run *run, xr_outcomes *outcomes)
{
	struct xr_slots slots = xr_slots_of(run->arena, run->target);

	if (count_sites(outcomes) > slots.capacity)
		XR_EACH (outcome, outcomes)
			if (outcome->chosen->failure == XR_RESOLVED)
				take_slots(run, &slots, outcome);
}
