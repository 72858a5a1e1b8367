#include "fleet/check.h"

#include "api/command.h"
#include "api/options.h"
#include "report/report.h"

struct arguments {
	const struct xr_target_opts *const *targets;
	const struct xr_list *list;
};

static enum xr_code check(struct xr_run *run, const void *input, struct xr_result *result)
{
	const struct arguments *arguments = input;
	struct xr_check_request request = { .list = arguments->list };
	struct xr_check_result checked;
	xr_check_writer *write_report;

	XR_TRY(xr_find_check_writer(run->opts->format, &write_report, run->err));
	request.is_saved_for_later = write_report == xr_write_check_json;
	for (const struct xr_target_opts *const *target = arguments->targets; target && *target; target++) {
		struct xr_target_opts opts;

		XR_TRY(xr_accept_target_options(&opts, *target, run->err));
		XR_PUSH(run->arena, &request.targets, opts);
	}
	XR_TRY(xr_check_fleet(run, &request, &checked));
	const struct xr_check_report report = { .arena = run->arena,
						.targets = checked.targets,
						.terminal = xr_run_has(run, XR_TERMINAL),
						.color = xr_run_has(run, XR_COLOR) };

	if (!xr_is_typed_alone(run->opts))
		write_report(&report, &result->text);
	xr_keep_findings(&result->typed, &report);
	result->status = checked.status;
	xr_result_add_inputs(result, &checked.inputs);
	xr_result_add_inputs(result, &request.list->inputs);
	return XR_OK;
}

enum xr_code xr_check(const struct xr_target_opts *const *targets, const struct xr_list *list,
		      const struct xr_opts *opts, struct xr_result **out, struct xr_error *err)
{
	return xr_run_command(check, &(struct arguments){ targets, list }, NULL, opts, out, err);
}
