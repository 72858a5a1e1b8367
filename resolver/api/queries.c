/* The commands that look something up: each computes its result, then has it written. */
#include "api/command.h"
#include "kprobe/parameter.h"
#include "listing/listing.h"

/* The places that are listed are right, but the main job would refuse them all as things stand. */
static void warn_of_missing_parameter(struct xr_run *run)
{
	struct xr_verdict verdict = xr_judge_parameters(run->target);

	if (verdict.text)
		xr_say(run->messages, XR_WARNING, "%s", verdict.text);
}

/* Those that the result will have. */
static const struct xr_messages *all_messages(const struct xr_run *run)
{
	struct xr_messages *all = XR_NEW(run->arena, struct xr_messages, 1);

	all->arena = run->arena;
	xr_say_all(all, &run->target->messages);
	xr_say_all(all, run->messages);
	return all;
}

static enum xr_code run_funcs(struct xr_run *run, const void *input, struct xr_result *result)
{
	struct xr_funcs_result funcs;
	enum xr_style style;

	(void)input;
	XR_TRY(xr_choose_style(run, "funcs", &style));
	XR_TRY(xr_query_funcs(run, &funcs));
	warn_of_missing_parameter(run);
	if (style == XR_AS_JSON)
		xr_write_funcs_json(&funcs, all_messages(run), &result->text);
	else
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
	enum xr_style style;

	(void)input;
	XR_TRY(xr_choose_style(run, "events", &style));
	XR_TRY(xr_query_events(run, &events));
	if (style == XR_AS_TEXT)
		xr_write_events_text(&events, &result->text);
	else if (style == XR_AS_JSON)
		xr_write_events_json(&events, all_messages(run), &result->text);
	xr_keep_events(&result->typed, &events);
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
	enum xr_style style;

	XR_TRY(xr_choose_style(run, "lines", &style));
	XR_TRY(xr_query_lines(run, range, &lines));
	warn_of_missing_parameter(run);
	if (style == XR_AS_JSON)
		xr_write_lines_json(&lines, all_messages(run), &result->text);
	else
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
	enum xr_style style;

	XR_TRY(xr_choose_style(run, "vars", &style));
	XR_TRY(xr_query_vars(run, point, &vars));
	if (style == XR_AS_JSON)
		xr_write_vars_json(&vars, all_messages(run), &result->text);
	else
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
	enum xr_style style;

	XR_TRY(xr_choose_style(run, "where", &style));
	XR_TRY(xr_query_where(run, places, &where));
	if (style == XR_AS_TEXT)
		xr_write_where_text(&where, &result->text);
	else if (style == XR_AS_JSON)
		xr_write_where_json(&where, all_messages(run), &result->text);
	xr_keep_places(&result->typed, &where);
	result->status = where.failed ? XR_FAILED : XR_PASSED;
	return XR_OK;
}

enum xr_code xr_where(struct xr_target *target, const char *const *places, const struct xr_opts *opts,
		      struct xr_result **out, struct xr_error *err)
{
	return xr_run_command(run_where, places, target, opts, out, err);
}

static enum xr_code lint_file(struct xr_run *run, const struct xr_file *file, struct xr_result *result)
{
	struct xr_lint_result lint;
	enum xr_style style;

	XR_TRY(xr_choose_style(run, "lint", &style));
	XR_TRY(xr_query_lint(run, file, &lint));
	if (style == XR_AS_TEXT)
		xr_write_lint_text(&lint, xr_run_has(run, XR_TERMINAL), &result->text);
	else if (style == XR_AS_JSON)
		xr_write_lint_json(&lint, all_messages(run), &result->text);
	xr_keep_lints(&result->typed, &lint);
	result->status = lint.failed ? XR_FAILED : XR_PASSED;
	return XR_OK;
}

static enum xr_code run_lint(struct xr_run *run, const void *path, struct xr_result *result)
{
	struct xr_file file;

	if (!path)
		return xr_fail(run->err, XR_E_USAGE, NULL, "lint needs a file of definitions");
	XR_TRY(xr_file_load(run->arena, path, &file, run->err));
	if (file.path)
		XR_PUSH(result->arena, &result->inputs, xr_strdup(result->arena, file.path));
	return lint_file(run, &file, result);
}

enum xr_code xr_lint(struct xr_target *target, const char *definitions_path, const struct xr_opts *opts,
		     struct xr_result **out, struct xr_error *err)
{
	return xr_run_command(run_lint, definitions_path, target, opts, out, err);
}

static enum xr_code run_lint_memory(struct xr_run *run, const void *input, struct xr_result *result)
{
	const struct xr_file *given = input;
	struct xr_file file;

	XR_TRY(xr_file_copy(run->arena, given->bytes, given->name, &file, run->err));
	return lint_file(run, &file, result);
}

enum xr_code xr_lint_memory(struct xr_target *target, const void *bytes, size_t size, const char *name,
			    const struct xr_opts *opts, struct xr_result **out, struct xr_error *err)
{
	return xr_run_command(run_lint_memory, &(struct xr_file){ .name = name, .bytes = { bytes, size } }, target,
			      opts, out, err);
}

static enum xr_code run_info(struct xr_run *run, const void *input, struct xr_result *result)
{
	struct xr_info_result info;
	enum xr_style style;

	(void)input;
	XR_TRY(xr_choose_style(run, "info", &style));
	XR_TRY(xr_query_info(run, &info));
	(style == XR_AS_JSON ? xr_write_info_json : xr_write_info_text)(&info, &result->text);
	return XR_OK;
}

enum xr_code xr_info(struct xr_target *target, const struct xr_opts *opts, struct xr_result **out, struct xr_error *err)
{
	return xr_run_command(run_info, NULL, target, opts, out, err);
}
