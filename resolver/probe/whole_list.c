#include "probe/whole_list.h"

#include "probe/define.h"
#include "tracefs/parse.h"
#include "tracefs/slots.h"

static size_t count_sites(const xr_outcomes *outcomes)
{
	size_t count = 0;

	XR_EACH (outcome, outcomes)
		count += outcome->chosen->sites.count;
	return count;
}

static enum xr_code take_slot(struct xr_run *run, struct xr_slots *slots, const struct xr_outcome *outcome,
			      struct xr_site *site)
{
	XR_SCRATCH(scratch);
	const struct xr_definition *draft = xr_draft_definition(run, scratch, outcome->entry, outcome->chosen, site);
	struct xr_verdict verdict;
	struct xr_parsed parsed;

	XR_TRY(xr_parse_definition(scratch, run->target, xr_definition_text(scratch, draft), NULL, &parsed, &verdict,
				   run->err));
	verdict = xr_slots_take(slots, parsed.stepped_address);
	if (xr_verdict_refuses(&verdict))
		site->verdict = verdict;
	return XR_OK;
}

static enum xr_code take_slots(struct xr_run *run, struct xr_slots *slots, const struct xr_outcome *outcome)
{
	struct xr_resolution *chosen = outcome->chosen;
	size_t usable = 0, refused = 0;
	const char *why = NULL;

	XR_EACH (site, &chosen->sites) {
		if (!xr_site_is_usable(site))
			continue;
		usable++;
		XR_TRY(take_slot(run, slots, outcome, site));
		if (!xr_site_is_usable(site) && !refused++)
			why = site->verdict.text;
	}
	if (!refused)
		return XR_OK;

	const char *text = xr_format(run->arena,
				     "the target cannot hold all these lines at once, so %zu of its %zu are left out: "
				     "%s; shorten the list, or use --no-inlines",
				     refused, usable, why);

	/* A glob too, as these sites could be had in a shorter list. */
	if (refused < usable)
		xr_resolution_add_gap(run, chosen, (struct xr_gap){ XR_STATUS_PARTLY_REFUSED, text });
	else
		xr_resolution_fail(run, chosen, XR_REFUSED, "%s", text);
	return XR_OK;
}

enum xr_code xr_refuse_excess_sites(struct xr_run *run, xr_outcomes *outcomes)
{
	struct xr_slots slots = xr_slots_of(run->arena, run->target);

	if (count_sites(outcomes) > slots.capacity)
		XR_EACH (outcome, outcomes)
			if (outcome->chosen->failure == XR_RESOLVED)
				XR_TRY(take_slots(run, &slots, outcome));
	return XR_OK;
}
