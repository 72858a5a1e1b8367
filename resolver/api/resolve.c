#include "api/command.h"
#include "deploy/output.h"

static enum xr_code resolve(struct xr_run *run, const void *input, struct xr_result *result)
{
	const struct xr_list *list = input;
	xr_outcomes outcomes;

	XR_TRY(xr_check_definition_format(run->opts->format, run->err));
	XR_TRY(xr_resolve_list(run, list, &outcomes));
	xr_explain_outcomes(run, &outcomes);
	if (!outcomes.count)
		xr_say(run->messages, XR_WARNING, "the list holds no spec, so there is no definition");
	XR_TRY(xr_report_definitions(run, &outcomes, &result->text));
	XR_EACH (outcome, &outcomes)
		if (outcome->failed)
			result->status = XR_FAILED;
	xr_result_add_inputs(result, &list->inputs);
	return XR_OK;
}

enum xr_code xr_resolve(struct xr_target *target, const struct xr_list *list, const struct xr_opts *opts,
			struct xr_result **out, struct xr_error *err)
{
	return xr_run_command(resolve, list, target, opts, out, err);
}
