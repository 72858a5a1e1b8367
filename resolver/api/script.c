#include "fleet/script.h"

#include "api/command.h"
#include "api/options.h"

struct arguments {
	const struct xr_target_opts *const *targets;
	const struct xr_list *list;
};

static enum xr_code script(struct xr_run *run, const void *input, struct xr_result *result)
{
	const struct arguments *arguments = input;
	struct xr_fleet_script written = { .text = &result->text };
	struct xr_opts opts = *run->opts;
	struct xr_run with_format = *run;
	xr_fleet_targets targets = { 0 };

	XR_TRY(xr_list_require_specs(arguments->list, run->messages, run->err));
	opts.format = opts.format ? opts.format : "sh";
	with_format.opts = &opts;
	for (const struct xr_target_opts *const *target = arguments->targets; target && *target; target++) {
		XR_PUSH(run->arena, &targets, { 0 });
		XR_TRY(xr_accept_target_options(&targets.items[targets.count - 1], *target, run->err));
	}
	XR_TRY(xr_script_fleet(&with_format, &targets, arguments->list, &written));
	result->status = written.status;
	xr_result_add_inputs(result, &written.inputs);
	xr_result_add_inputs(result, &arguments->list->inputs);
	return XR_OK;
}

enum xr_code xr_script(const struct xr_target_opts *const *targets, const struct xr_list *list,
		       const struct xr_opts *opts, struct xr_result **out, struct xr_error *err)
{
	return xr_run_command(script, &(struct arguments){ targets, list }, NULL, opts, out, err);
}
