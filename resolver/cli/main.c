#include "cli/cli.h"

#include <stdlib.h>
#include <unistd.h>

static struct xr_list *read_specs(const struct request *request)
{
	struct xr_list *list;
	struct xr_error err;

	require(xr_list_new(&list, &err), &err);
	for (size_t i = 0; i < request->spec_count; i++)
		require((request->specs[i].is_file ? xr_list_read : xr_list_add)(list, request->specs[i].text, &err),
			&err);
	return list;
}

static enum xr_code run_on_fleet(const struct request *request, const struct xr_list *list, struct xr_result **out,
				 struct xr_error *err)
{
	const struct xr_target_opts **targets = allocate(request->target_count + 1, sizeof(void *));

	for (size_t i = 0; i < request->target_count; i++)
		targets[i] = &request->targets[i].opts;
	return (request->command == COMMAND_CHECK ? xr_check : xr_script)(targets, list, &request->opts, out, err);
}

static enum xr_code run_on_target(const struct request *request, struct xr_target *target, const struct xr_list *list,
				  struct xr_result **out, struct xr_error *err)
{
	const struct xr_opts *opts = &request->opts;
	const char *const *operands = request->operands.items;

	switch (request->command) {
	case COMMAND_LINT:
		return xr_lint(target, operands[0], opts, out, err);
	case COMMAND_FUNCS:
		return xr_funcs(target, opts, out, err);
	case COMMAND_EVENTS:
		return xr_events(target, opts, out, err);
	case COMMAND_LINES:
		return xr_lines(target, operands[0], opts, out, err);
	case COMMAND_VARS:
		return xr_vars(target, operands[0], opts, out, err);
	case COMMAND_WHERE:
		return xr_where(target, operands, opts, out, err);
	case COMMAND_INFO:
		return xr_info(target, opts, out, err);
	default:
		return xr_resolve(target, list, opts, out, err);
	}
}

static void adapt_to_terminal(struct request *request)
{
	const char *no_color = getenv("NO_COLOR");

	if (!request->output && isatty(STDOUT_FILENO))
		request->opts.flags |= XR_TERMINAL | (no_color && *no_color ? 0 : XR_COLOR);
	if (request->least_shown > XR_NOTE || !isatty(STDERR_FILENO))
		return;
	request->opts.progress = show_checked_targets;
	if (request->target_count == 1)
		request->targets[0].opts.progress = show_long_work;
}

static void deliver(const struct request *request, const struct xr_result *result)
{
	/* Half a list of definitions must never be deployed, but a report of failures is the point of a report. */
	enum xr_status worst_written = request->command == COMMAND_RESOLVE ? XR_PASSED : XR_FAILED;

	if (!request->output)
		write_standard_output(xr_result_text(result), xr_result_size(result));
	say_messages(request, result);
	if (xr_result_status(result) != XR_PASSED)
		explain_misplaced_words(request);
	if (!request->output)
		return;
	if (xr_result_status(result) <= worst_written)
		write_output_files(request, result, xr_result_text(result), xr_result_size(result));
	else if (request->least_shown <= XR_NOTE)
		say(XR_NOTE, "because of these errors, the file of -o was not written");
}

/* Returns the exit status. */
static int run_command(const struct request *request, struct xr_target *target, const struct xr_list *list)
{
	struct xr_result *result;
	struct xr_error err;

	if (request->command == COMMAND_DECODE)
		return decode_log(request, target, list);
	require(target ? run_on_target(request, target, list, &result, &err)
		       : run_on_fleet(request, list, &result, &err),
		&err);
	deliver(request, result);
	int status = (int)xr_result_status(result);

	xr_result_free(result);
	return status;
}

int main(int argc, char **argv)
{
	struct request request;
	struct xr_target *target = NULL;
	struct xr_error err;

	catch_signals();
	parse_options(argc, argv, &request);
	adapt_to_terminal(&request);
	struct xr_list *list = read_specs(&request);

	if (request.command != COMMAND_CHECK && request.target_count == 1)
		require(xr_target_open(&request.targets[0].opts, &target, &err), &err);
	int status = run_command(&request, target, list);

	erase_progress();
	xr_target_close(target);
	xr_list_free(list);
	return status;
}
