#include "api/command.h"

#include "api/options.h"
#include "spec/spec.h"

struct call {
	xr_command *command;
	const void *input;
	struct xr_target *target;
	struct xr_opts opts;
	struct xr_arena *work, *kept;
	struct xr_result *result;
};

static enum xr_code check_group(struct xr_arena *arena, const char *group, struct xr_error *err)
{
	const char *problem = group ? xr_group_problem(arena, group) : NULL;

	return problem ? xr_fail(err, XR_E_USAGE, NULL, "%s", problem) : XR_OK;
}

static enum xr_code make_call(void *context, struct xr_error *err)
{
	struct call *call = context;

	call->work = xr_arena_new();
	call->kept = xr_arena_new();
	struct xr_result *result = call->result = XR_NEW(call->kept, struct xr_result, 1);
	struct xr_messages said = { .arena = call->work };
	struct xr_run run = {
		.arena = call->work, .target = call->target, .opts = &call->opts, .messages = &said, .err = err
	};

	result->arena = result->text.arena = result->messages.arena = call->kept;
	result->typed.arena = xr_run_has(&run, XR_TYPED) ? call->kept : NULL;
	XR_TRY(check_group(call->work, call->opts.group, err));
	XR_TRY(xr_policy_parse(&call->opts, &run.policy, err));
	XR_TRY(call->command(&run, call->input, result));
	/* Afterwards, since a command makes its target load more files. */
	if (call->target) {
		xr_say_all(&result->messages, &call->target->messages);
		xr_result_add_inputs(result, &call->target->inputs);
	}
	xr_say_all(&result->messages, &said);
	xr_sort_unique(&result->inputs);
	return XR_OK;
}

enum xr_code xr_require_sound(const struct xr_target *target, struct xr_error *err)
{
	if (target && target->ran_out_of_memory)
		return xr_fail(err, XR_E_MEMORY, NULL,
			       "this target ran out of memory in an earlier call; close it and open it again");
	return XR_OK;
}

enum xr_code xr_note_outcome(struct xr_target *target, enum xr_code code)
{
	if (target && code == XR_E_MEMORY)
		target->ran_out_of_memory = true;
	return code;
}

enum xr_code xr_run_command(xr_command *command, const void *input, struct xr_target *target,
			    const struct xr_opts *opts, struct xr_result **out, struct xr_error *err)
{
	struct call call = { .command = command, .input = input, .target = target };

	*out = NULL;
	XR_TRY(xr_accept_options(&call.opts, opts, err));
	XR_TRY(xr_require_sound(target, err));
	enum xr_code code = xr_note_outcome(target, xr_guard(make_call, &call, err));

	if (target)
		target->delivery = XR_AS_LINES;
	xr_arena_free(call.work);
	if (code == XR_OK)
		*out = call.result;
	else
		xr_arena_free(call.kept);
	return code;
}

bool xr_is_typed_alone(const struct xr_opts *opts)
{
	return (opts->flags & XR_TYPED) && !opts->format;
}

enum xr_code xr_choose_style(const struct xr_run *run, const char *command, enum xr_style *out)
{
	const char *format = run->opts->format ? run->opts->format : "text";

	*out = xr_is_typed_alone(run->opts) ? XR_AS_TYPED_ALONE : xr_equal(format, "json") ? XR_AS_JSON : XR_AS_TEXT;
	if (*out == XR_AS_TEXT && !xr_equal(format, "text"))
		return xr_fail(run->err, XR_E_USAGE, NULL, "%s has no format '%s'; use text or json", command, format);
	return XR_OK;
}

void xr_result_add_inputs(struct xr_result *result, const xr_strings *paths)
{
	XR_EACH (path, paths)
		XR_PUSH(result->arena, &result->inputs, xr_strdup(result->arena, *path));
}

enum xr_status xr_result_status(const struct xr_result *result)
{
	return result->status;
}

const char *xr_result_text(const struct xr_result *result)
{
	return xr_text_string(&result->text);
}

size_t xr_result_size(const struct xr_result *result)
{
	return result->text.chars.count;
}

const char *xr_result_message(const struct xr_result *result, size_t index, enum xr_level *level)
{
	if (index >= result->messages.list.count)
		return NULL;
	if (level)
		*level = result->messages.list.items[index].level;
	return result->messages.list.items[index].text;
}

const char *xr_result_input(const struct xr_result *result, size_t index)
{
	return index < result->inputs.count ? result->inputs.items[index] : NULL;
}

void xr_result_free(struct xr_result *result)
{
	if (result)
		xr_arena_free(result->arena);
}
