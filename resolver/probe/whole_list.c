#include "probe/whole_list.h"

#include "tracefs/sequence.h"

static size_t count_sites(const xr_outcomes *outcomes)
{
	size_t count = 0;

	XR_EACH (outcome, outcomes)
		count += outcome->chosen->sites.count;
	return count;
}

enum xr_code xr_find_crowding(struct xr_run *run, xr_outcomes *outcomes)
{
	size_t slots = run->target->arch.abi->kprobes.slot_count;

	if (!slots || count_sites(outcomes) <= slots)
		return XR_OK;
	XR_SCRATCH(scratch);
	struct xr_sequence *sequence = xr_sequence_new(scratch, run->target);
	unsigned number = 0;

	XR_EACH (outcome, outcomes)
		XR_EACH (site, &outcome->chosen->sites) {
			struct xr_verdict verdict;

			if (!site->definition)
				continue;
			XR_TRY(xr_sequence_add(sequence, xr_definition_text(scratch, site->definition), ++number,
					       &verdict, run->err));
			if (xr_verdict_refuses(&site->verdict) || verdict.reason != XR_REASON_LIMIT)
				continue;
			const char *text = xr_format(
				run->arena, "the target cannot hold all these lines at once, and refuses line %u: %s",
				number, verdict.text);

			xr_resolution_add_gap(run, outcome->chosen, (struct xr_gap){ XR_STATUS_PARTLY_REFUSED, text });
			return XR_OK;
		}
	return XR_OK;
}

void xr_warn_of_hazard(struct xr_run *run)
{
	const struct xr_abi *abi = run->target->arch.abi;

	if (abi->kprobes.hazard && !xr_target_is_user(run->target))
		xr_say(run->messages, XR_WARNING, "%s", abi->kprobes.hazard);
}
