#include "api/command.h"
#include "deploy/output.h"

static enum xr_code resolve(struct xr_run *run, const void *input, struct xr_result *result)
{
	const struct xr_list *list = input;
	const struct xr_output_format *format;
	xr_outcomes outcomes;

	XR_TRY(xr_list_require_specs(list, run->messages, run->err));
	XR_TRY(xr_choose_format(run, &format));
	XR_TRY(xr_resolve_list(run, list, &outcomes));
	xr_explain_outcomes(run, &outcomes);
	if (!outcomes.count)
		xr_say(run->messages, XR_WARNING, "the list holds no spec, so there is no definition");

	struct xr_cargo cargo = xr_load_cargo(run, format, &outcomes);

	format->write(run, &cargo, &result->text);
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
