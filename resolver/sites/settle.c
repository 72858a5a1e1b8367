#include "sites/settle.h"

#include "flow/flow.h"

static enum xr_code settle_at_entry(struct xr_run *run, const struct xr_purpose *purpose, struct xr_site *site)
{
	struct xr_function_entry entry;

	XR_TRY(xr_judge_entry(run->arena, run->target, site->object, site->symbol, purpose->is_return, &entry,
			      run->err));
	site->address = entry.address;
	site->needs_own_name = entry.needs_own_name;
	site->verdict = entry.verdict;
	if (entry.past_push && !purpose->reads_stack) {
		site->address = entry.past_push;
		site->is_past_push = true;
		site->verdict = (struct xr_verdict){ 0 };
	}
	return XR_OK;
}

/*
 * A line or an inlined copy moves only over code that every call runs once and that changes none of the
 * program's values: a global entry, or an ftrace site at the start. Anywhere else the next instruction may be
 * reached by other paths, or not at all.
 */
static enum xr_code move_to_entry(struct xr_run *run, const struct xr_purpose *purpose, struct xr_site *site)
{
	const uint64_t second_word = 4;
	bool at_start = site->symbol && (site->origin == site->symbol->address ||
					 (site->origin == site->symbol->address + second_word &&
					  site->verdict.reason == XR_REASON_FTRACE_SITE));
	struct xr_site moved = *site;

	if (!site->symbol || !(at_start || site->verdict.reason == XR_REASON_GLOBAL_ENTRY))
		return XR_OK;
	XR_TRY(settle_at_entry(run, purpose, &moved));
	XR_SCRATCH(scratch);
	struct xr_flow flow = xr_flow_of(scratch, site->object, site->symbol);

	if (!xr_verdict_refuses(&moved.verdict) &&
	    (moved.address == site->origin || !xr_flow_jumps_to(&flow, moved.address)))
		*site = moved;
	return XR_OK;
}

enum xr_code xr_settle_kernel_site(struct xr_run *run, const struct xr_purpose *purpose, struct xr_site *site)
{
	bool is_return = purpose->is_return;

	if (site->kind == XR_SITE_ENTRY && site->symbol && site->origin == site->symbol->address)
		return settle_at_entry(run, purpose, site);
	site->address = site->origin;
	XR_TRY(xr_judge_address(run->arena, run->target, site->object, site->address, is_return, &site->verdict,
				run->err));
	if (site->kind != XR_SITE_OFFSET && !is_return && xr_verdict_refuses(&site->verdict))
		return move_to_entry(run, purpose, site);
	return XR_OK;
}
