#include "fleet/script.h"

#include "deploy/output.h"
#include "deploy/script.h"
#include "probe/stray.h"

struct fleet {
	struct xr_run *run;
	const struct xr_list *list;
	struct xr_fleet_script *script;
	bool is_alone;
	xr_script_targets targets;
	struct xr_map by_checks; /* to a copy of the first target that has them */
};

static void fail(struct fleet *fleet, enum xr_status status)
{
	fleet->script->status = XR_MAX(fleet->script->status, status);
}

/* Why a device could not tell that this target's part is its own, or NULL. */
static const char *confusion(struct fleet *fleet, const struct xr_script_target *target)
{
	struct xr_arena *arena = fleet->run->arena;
	const char *checks = xr_format(arena, "%s%s", target->kernel_checks, target->binary_checks);
	const struct xr_script_target *twin = xr_map_get(&fleet->by_checks, checks);

	if (!*checks && !fleet->is_alone)
		return "a script could not tell this build from the others; add its ELF file with --with";
	if (twin && !xr_equal(twin->part, target->part))
		return xr_format(arena, "a script could not tell this build from %s, whose lines differ; give only one",
				 twin->label);
	if (!twin)
		xr_map_put(arena, &fleet->by_checks, checks, xr_memdup(arena, target, sizeof(*target)));
	return NULL;
}

static enum xr_code add_part(struct fleet *fleet, struct xr_run *run)
{
	const struct xr_output_format *format;
	xr_outcomes outcomes;

	XR_TRY(xr_choose_format(run, &format));
	XR_TRY(xr_resolve_list(run, fleet->list, &outcomes));
	XR_TRY(xr_refuse_stray_arguments(run, &outcomes));
	xr_explain_outcomes(run, &outcomes);

	struct xr_cargo cargo = xr_load_cargo(run, format, &outcomes);
	struct xr_script_target target;

	XR_TRY(xr_script_target_of(fleet->run->arena, run, &cargo, &target));
	const char *problem = confusion(fleet, &target);

	XR_EACH (outcome, &outcomes)
		if (outcome->failed)
			fail(fleet, XR_FAILED);
	if (problem) {
		xr_say(run->messages, XR_ERROR, "%s", problem);
		fail(fleet, XR_FAILED);
	} else {
		XR_PUSH(fleet->run->arena, &fleet->targets, target);
	}
	return XR_OK;
}

static void pass_on(struct fleet *fleet, const char *label, const struct xr_messages *messages)
{
	XR_EACH (message, &messages->list)
		xr_say(fleet->run->messages, message->level, "%s: %s", label, message->text);
}

static enum xr_code add_target(struct fleet *fleet, const struct xr_target_opts *opts)
{
	XR_SCRATCH(target_arena);
	XR_SCRATCH(work);
	struct xr_messages said = { .arena = work };
	struct xr_run run = *fleet->run;

	run.arena = work;
	run.messages = &said;
	XR_TRY(xr_target_load(target_arena, opts, &run.target, run.err));
	XR_TRY(add_part(fleet, &run));
	pass_on(fleet, opts->label, &run.target->messages);
	pass_on(fleet, opts->label, &said);
	XR_EACH (path, &run.target->inputs)
		XR_PUSH(fleet->run->arena, &fleet->script->inputs, xr_strdup(fleet->run->arena, *path));
	return XR_OK;
}

static enum xr_code check_request(struct xr_run *run, const xr_fleet_targets *targets)
{
	const struct xr_output_format *format;

	XR_TRY(xr_find_format(run, &format));
	if (format != &xr_format_sh)
		return xr_fail(run->err, XR_E_USAGE, NULL, "only --format sh takes several targets");
	XR_EACH (target, targets)
		if (!target->paths || !target->paths[0])
			return xr_fail(run->err, XR_E_USAGE, NULL, "a target needs at least one file");
	return targets->count ? XR_OK : xr_fail(run->err, XR_E_USAGE, NULL, "a script needs a target");
}

enum xr_code xr_script_fleet(struct xr_run *run, const xr_fleet_targets *targets, const struct xr_list *list,
			     struct xr_fleet_script *script)
{
	struct fleet fleet = { .run = run, .list = list, .script = script, .is_alone = targets->count == 1 };
	const struct xr_opts *opts = run->opts;

	XR_TRY(check_request(run, targets));
	for (size_t i = 0; i < targets->count; i++) {
		struct xr_target_opts target = targets->items[i];

		target.label = target.label ? target.label : target.paths[0];
		enum xr_code code = add_target(&fleet, &target);

		if (code == XR_E_MEMORY || (code != XR_OK && fleet.is_alone))
			return code;
		if (code != XR_OK) {
			xr_say(run->messages, XR_ERROR, "%s: %s%s%s", target.label, run->err->file,
			       *run->err->file ? ": " : "", run->err->message);
			fail(&fleet, XR_UNREADABLE);
		}
		if (opts->progress)
			opts->progress(opts->progress_context, i + 1, targets->count, target.label);
	}
	if (!list->entries.count)
		xr_say(run->messages, XR_WARNING, "the list holds no spec, so there is no definition");
	if (fleet.targets.count)
		xr_write_script(run, &fleet.targets, script->text);
	return XR_OK;
}
