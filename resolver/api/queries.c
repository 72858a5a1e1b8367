/* The commands that look something up: each computes its result, then has it written. */
#include "api/command.h"
#include "kernel/parameter.h"
#include "listing/listing.h"

static enum xr_code require_text_format(const struct xr_run *run, const char *command)
{
	if (run->opts->format && !xr_equal(run->opts->format, "text"))
		return xr_fail(run->err, XR_E_USAGE, NULL, "%s has no format '%s'; it prints text", command,
			       run->opts->format);
	return XR_OK;
}

/* The places that are listed are right, but the main job would refuse them all as things stand. */
static void warn_of_missing_parameter(struct xr_run *run)
{
	struct xr_verdict verdict = xr_judge_parameters(run->target);

	if (verdict.text)
		xr_say(run->messages, XR_WARNING, "%s", verdict.text);
}

static enum xr_code run_funcs(struct xr_run *run, const void *input, struct xr_result *result)
{
	struct xr_funcs_result funcs;

	(void)input;
	XR_TRY(require_text_format(run, "funcs"));
	XR_TRY(xr_query_funcs(run, &funcs));
	warn_of_missing_parameter(run);
	xr_write_funcs_text(&funcs, &result->text);
	result->status = funcs.failed ? XR_FAILED : XR_PASSED;
	return XR_OK;
}

enum xr_code xr_funcs(struct xr_target *target, const struct xr_opts *opts, struct xr_result **out,
		      struct xr_error *err)
{
	return xr_run_command(run_funcs, NULL, target, opts, out, err);
}

static enum xr_code run_events(struct xr_run *run, const void *input, struct xr_result *result)
{
	struct xr_events_result events;

	(void)input;
	XR_TRY(require_text_format(run, "events"));
	XR_TRY(xr_query_events(run, &events));
	xr_write_events_text(&events, &result->text);
	result->status = events.failed ? XR_FAILED : XR_PASSED;
	return XR_OK;
}

enum xr_code xr_events(struct xr_target *target, const struct xr_opts *opts, struct xr_result **out,
		       struct xr_error *err)
{
	return xr_run_command(run_events, NULL, target, opts, out, err);
}

static enum xr_code run_lines(struct xr_run *run, const void *range, struct xr_result *result)
{
	struct xr_lines_result lines;

	XR_TRY(require_text_format(run, "lines"));
	XR_TRY(xr_query_lines(run, range, &lines));
	warn_of_missing_parameter(run);
	xr_write_lines_text(&lines, &result->text);
	result->status = lines.failed ? XR_FAILED : XR_PASSED;
	return XR_OK;
}

enum xr_code xr_lines(struct xr_target *target, const char *range, const struct xr_opts *opts, struct xr_result **out,
		      struct xr_error *err)
{
	return xr_run_command(run_lines, range, target, opts, out, err);
}

static enum xr_code run_vars(struct xr_run *run, const void *point, struct xr_result *result)
{
	struct xr_vars_result vars;

	XR_TRY(require_text_format(run, "vars"));
	XR_TRY(xr_query_vars(run, point, &vars));
	xr_write_vars_text(&vars, xr_run_has(run, XR_RANGES), &result->text);
	result->status = vars.failed ? XR_FAILED : XR_PASSED;
	return XR_OK;
}

enum xr_code xr_vars(struct xr_target *target, const char *point, const struct xr_opts *opts, struct xr_result **out,
		     struct xr_error *err)
{
	return xr_run_command(run_vars, point, target, opts, out, err);
}

static enum xr_code run_where(struct xr_run *run, const void *places, struct xr_result *result)
{
	struct xr_where_result where;

	XR_TRY(require_text_format(run, "where"));
	XR_TRY(xr_query_where(run, places, &where));
	xr_write_where_text(&where, &result->text);
	result->status = where.failed ? XR_FAILED : XR_PASSED;
	return XR_OK;
}

enum xr_code xr_where(struct xr_target *target, const char *const *places, const struct xr_opts *opts,
		      struct xr_result **out, struct xr_error *err)
{
	return xr_run_command(run_where, places, target, opts, out, err);
}

static enum xr_code run_lint(struct xr_run *run, const void *definitions_path, struct xr_result *result)
{
	struct xr_lint_result lint;

	XR_TRY(require_text_format(run, "lint"));
	XR_TRY(xr_query_lint(run, definitions_path, &lint));
	xr_write_lint_text(&lint, xr_run_has(run, XR_TERMINAL), &result->text);
	xr_result_add_inputs(result, &lint.inputs);
	result->status = lint.failed ? XR_FAILED : XR_PASSED;
	return XR_OK;
}

enum xr_code xr_lint(struct xr_target *target, const char *definitions_path, const struct xr_opts *opts,
		     struct xr_result **out, struct xr_error *err)
{
	return xr_run_command(run_lint, definitions_path, target, opts, out, err);
}

static enum xr_code run_info(struct xr_run *run, const void *input, struct xr_result *result)
{
	const char *format = run->opts->format ? run->opts->format : "text";
	struct xr_info_result info;

	(void)input;
	if (!xr_equal(format, "text") && !xr_equal(format, "json"))
		return xr_fail(run->err, XR_E_USAGE, NULL, "info has no format '%s'; use text or json", format);
	XR_TRY(xr_query_info(run, &info));
	(xr_equal(format, "json") ? xr_write_info_json : xr_write_info_text)(&info, &result->text);
	return XR_OK;
}

enum xr_code xr_info(struct xr_target *target, const struct xr_opts *opts, struct xr_result **out, struct xr_error *err)
{
	return xr_run_command(run_info, NULL, target, opts, out, err);
}
