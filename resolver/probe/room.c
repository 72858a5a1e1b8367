#include "probe/room.h"

#include "kernel/sequence.h"

static size_t count_sites(const xr_outcomes *outcomes)
{
	size_t count = 0;

	XR_EACH (outcome, outcomes)
		count += outcome->chosen->sites.count;
	return count;
}

enum xr_code xr_check_room(struct xr_run *run, xr_outcomes *outcomes)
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
			XR_TRY(xr_sequence_add(sequence, site->definition, ++number, &verdict, run->err));
			if (xr_verdict_refuses(&site->verdict) || !verdict.reason || !xr_equal(verdict.reason, "limit"))
				continue;
			outcome->failed |= xr_run_has(run, XR_STRICT);
			xr_say(run->messages, xr_run_has(run, XR_STRICT) ? XR_ERROR : XR_WARNING,
			       "%s: the target cannot hold all these lines at once, and refuses line %u: %s",
			       xr_entry_title(scratch, outcome->entry), number, verdict.text);
			return XR_OK;
		}
	return XR_OK;
}
