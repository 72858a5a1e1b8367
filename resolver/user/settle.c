#include "user/settle.h"

#include "dwarf/lines/prologue.h"
#include "flow/flow.h"
#include "uprobe/go.h"
#include "uprobe/stepping.h"
#include "uprobe/verdict.h"

#include <inttypes.h>

/* False if a loop leads back to `address`, or a branch comes first, as in optimised code that does not say it is. */
static bool is_reached_once(struct xr_object *object, const struct xr_symbol *function, uint64_t address)
{
	XR_SCRATCH(scratch);
	struct xr_flow flow = xr_flow_of(scratch, object, function);

	return xr_flow_runs_once(&flow, address);
}

/*
 * Unoptimised code gives each parameter one location, a stack slot, which is right only after the prologue.
 * A probe that cannot move there stays at the entry, where the calling convention places the parameters.
 */
static enum xr_code skip_prologue(struct xr_run *run, const struct xr_symbol *function, struct xr_site *site)
{
	struct xr_dwarf *dwarf;
	struct xr_verdict verdict;
	uint64_t body;

	XR_TRY(xr_dwarf_of(run->target, site->object, &dwarf, run->err));
	if (!dwarf || !xr_unoptimised_body(dwarf, site->address, &body) ||
	    !is_reached_once(site->object, function, body))
		return XR_OK;
	verdict = xr_judge_user_address(run->arena, site->object, body, false);
	if (!xr_verdict_refuses(&verdict) && !xr_judge_stepping(site->object, body).text) {
		site->address = body;
		site->verdict = verdict;
	}
	return XR_OK;
}

enum xr_code xr_settle_user_site(struct xr_run *run, const struct xr_purpose *purpose, struct xr_site *site)
{
	const struct xr_symbol *function = xr_user_function_at(site->object, site->origin);
	bool may_move = function && site->kind != XR_SITE_OFFSET && site->kind != XR_SITE_MARKER;
	bool at_entry = may_move && site->origin - function->address <= function->local_entry;

	site->address = at_entry ? function->address + function->local_entry : site->origin;
	if (!function && purpose->is_offset) {
		site->verdict = (struct xr_verdict){
			.judgement = XR_UNSAFE,
			.reason = XR_REASON_PAST_END,
			.text = xr_format(run->arena, "offset %" PRIu64 " lies past the end of %s", purpose->offset,
					  site->function),
		};
		return XR_OK;
	}
	if (at_entry && !purpose->is_return)
		xr_go_checked_entry(site->object, function, &site->address);
	site->verdict = xr_judge_user_address(run->arena, site->object, site->address, purpose->is_return);
	if (!at_entry || site->kind == XR_SITE_INLINED || purpose->is_return || xr_verdict_refuses(&site->verdict) ||
	    !purpose->reads_variables)
		return XR_OK;
	return skip_prologue(run, function, site);
}
