#include "api/command.h"
#include "deploy/output.h"
#include "probe/stray.h"

static const struct xr_output_format typed_alone = { .kinds = XR_ALL_KINDS, .carries_filters = true };

static enum xr_code resolve(struct xr_run *run, const void *input, struct xr_result *result)
{
	const struct xr_list *list = input;
	const struct xr_output_format *format = &typed_alone;
	xr_outcomes outcomes;

	XR_TRY(xr_list_require_specs(list, run->messages, run->err));
	if (!xr_is_typed_alone(run->opts) || run->opts->instance) /* only some formats hold one */
		XR_TRY(xr_choose_format(run, &format));
	XR_TRY(xr_resolve_list(run, list, &outcomes));
	XR_TRY(xr_refuse_stray_arguments(run, &outcomes));
	xr_explain_outcomes(run, &outcomes);
	if (!outcomes.count)
		xr_say(run->messages, XR_WARNING, "the list holds no spec, so there is no definition");

	struct xr_cargo cargo = xr_load_cargo(run, format, &outcomes);

	if (format->write)
		XR_TRY(format->write(run, &cargo, &result->text));
	xr_keep_definitions(&result->typed, run, &cargo);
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
