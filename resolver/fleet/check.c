#include "fleet/check.h"

#include "base/parallel.h"
#include "list/list_needs.h"
#include "report/report.h"
#include "report/saved_report.h"

#include <pthread.h>
#include <sys/stat.h>

/* A target, or a baseline. One thread at a time works on it, in its own arena. */
struct subject {
	struct xr_arena *arena;
	struct xr_target_opts opts; /* `label` is set */
	struct xr_snapshot snapshot;
	xr_saved_targets saved; /* in place of `snapshot`, for a saved report */
	bool is_saved;
	struct xr_messages messages;
	xr_strings inputs;
	struct xr_error *error; /* NULL if it was read */

	struct subject *baseline;
	const struct xr_snapshot *old; /* the part of `baseline` that stands for this target */
};

struct check {
	struct xr_run *run;
	const struct xr_list *list;
	XR_VEC(struct subject *) targets, baselines;
	size_t workers, done;
	bool is_saved_for_later;
	pthread_mutex_t progress_lock;
};

static struct subject *new_subject(struct xr_arena *parent, const struct xr_target_opts *opts)
{
	struct subject *subject = XR_NEW(parent, struct subject, 1);

	subject->arena = subject->messages.arena = xr_arena_child(parent);
	subject->opts = *opts;
	return subject;
}

static bool is_pipe(const char *path)
{
	struct stat status;

	return xr_equal(path, "-") || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
}

/* Targets that name the same baseline, to be read in the same way, share it. A pipe can be read only once. */
static struct subject *baseline_of(struct check *check, struct xr_map *known, const struct xr_target_opts *target)
{
	struct xr_arena *arena = check->run->arena;
	const char *parts[] = { target->arch, target->module, target->sysroot, target->target_path };
	const char *key = target->baseline;

	for (size_t i = 0; i < XR_COUNT(parts) && !is_pipe(target->baseline); i++)
		key = xr_format(arena, "%s\n%s", key, parts[i] ? parts[i] : "");
	struct subject *baseline = xr_map_get(known, key);

	if (baseline)
		return baseline;
	const char *paths[] = { target->baseline, NULL };

	baseline = new_subject(arena, target);
	baseline->opts.paths = xr_memdup(arena, paths, sizeof(paths));
	baseline->opts.label = target->baseline;
	baseline->opts.baseline = NULL;
	xr_map_put(arena, known, key, baseline);
	XR_PUSH(arena, &check->baselines, baseline);
	return baseline;
}

static enum xr_code add_targets(struct check *check, const struct xr_check_request *request)
{
	struct xr_run *run = check->run;
	struct xr_map labels = { 0 }, baselines = { 0 };

	XR_EACH (given, &request->targets) {
		struct xr_target_opts opts = *given;

		if (!opts.paths || !opts.paths[0])
			return xr_fail(run->err, XR_E_USAGE, NULL, "a target needs at least one file");
		opts.label = opts.label ? opts.label : opts.paths[0];
		if (!xr_set_add(run->arena, &labels, opts.label))
			return xr_fail(run->err, XR_E_USAGE, NULL,
				       "two targets are called '%s'; name them with --target LABEL=PATH", opts.label);
		if (!opts.baseline && xr_run_has(run, XR_ONLY_NEW))
			return xr_fail(run->err, XR_E_USAGE, NULL, "--only-new needs a --baseline, and '%s' has none",
				       opts.label);
		struct subject *target = new_subject(run->arena, &opts);

		target->baseline = opts.baseline ? baseline_of(check, &baselines, &opts) : NULL;
		XR_PUSH(run->arena, &check->targets, target);
	}
	return check->targets.count ? XR_OK : xr_fail(run->err, XR_E_USAGE, NULL, "check needs a target");
}

/* `peers` subjects are being read, which share the cores. */
static enum xr_code photograph(struct check *check, struct subject *subject, const struct xr_opts *opts, size_t peers,
			       struct xr_snapshot_needs needs, struct xr_error *err)
{
	XR_SCRATCH(target_arena);
	XR_SCRATCH(work);
	struct xr_run run = {
		.arena = work, .opts = opts, .policy = check->run->policy, .messages = &subject->messages, .err = err
	};

	subject->opts.jobs = XR_MAX(check->workers / peers, (size_t)1);
	XR_TRY(xr_target_load(target_arena, &subject->opts, &run.target, err));
	XR_TRY(xr_take_snapshot(subject->arena, &run, check->list, needs, &subject->snapshot));
	xr_say_all(&subject->messages, &run.target->messages);
	XR_EACH (path, &run.target->inputs)
		XR_PUSH(subject->arena, &subject->inputs, xr_strdup(subject->arena, *path));
	return XR_OK;
}

static enum xr_code read_report(struct subject *baseline, const struct xr_file *file, struct xr_error *err)
{
	baseline->is_saved = true;
	if (file->path)
		XR_PUSH(baseline->arena, &baseline->inputs, xr_strdup(baseline->arena, file->path));
	return xr_read_saved_report(baseline->arena, file, &baseline->saved, err);
}

static enum xr_code read_baseline(struct check *check, struct subject *baseline, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const char *path = baseline->opts.paths[0];
	struct xr_opts opts = *check->run->opts;
	struct xr_error ignored;
	struct xr_file file;

	/* A pipe can be read only once, so it cannot be tried as both kinds. */
	if (is_pipe(path)) {
		XR_TRY(xr_file_load(scratch, path, &file, err));
		return read_report(baseline, &file, err);
	}
	opts.source_dir = NULL; /* those are the new build's sources */
	enum xr_code code = photograph(check, baseline, &opts, check->baselines.count,
				       (struct xr_snapshot_needs){ .history = true }, err);

	if (code != XR_OK && xr_file_load(scratch, path, &file, &ignored) == XR_OK && xr_looks_like_json(file.bytes))
		return read_report(baseline, &file, err);
	return code;
}

/* A report of one target stands for it under any label, as its kernel would. */
static const struct xr_snapshot *old_snapshot(struct subject *target)
{
	const struct subject *baseline = target->baseline;
	const char *label = xr_escaped(target->arena, target->opts.label);
	xr_strings labels = { 0 };

	if (!baseline->is_saved)
		return &baseline->snapshot;
	XR_EACH (saved, &baseline->saved) {
		if (baseline->saved.count == 1 || xr_equal(saved->label, label))
			return &saved->snapshot;
		XR_PUSH(target->arena, &labels, saved->label);
	}
	xr_say(&target->messages, XR_WARNING,
	       "%s has no target of this label, only: %s; name this one with --target LABEL=PATH", baseline->opts.label,
	       xr_join(target->arena, &labels, 8));
	return XR_NEW(target->arena, struct xr_snapshot, 1);
}

static enum xr_code read_target(struct check *check, struct subject *target, struct xr_error *err)
{
	if (target->baseline && target->baseline->error) {
		const struct xr_error *cause = target->baseline->error;

		return xr_fail(err, cause->code, cause->file, "as a baseline: %s", cause->message);
	}
	target->old = target->baseline ? old_snapshot(target) : NULL;
	struct xr_snapshot_needs needs = { target->old || check->is_saved_for_later, true, target->old };

	return photograph(check, target, check->run->opts, check->targets.count, needs, err);
}

/* A subject that cannot be read is a result, which does not stop the others. */
static enum xr_code finish(struct check *check, struct subject *subject, enum xr_code code, const struct xr_error *err)
{
	const struct xr_opts *opts = check->run->opts;

	if (code != XR_OK)
		subject->error = xr_memdup(subject->arena, err, sizeof(*err));
	if (opts->progress) {
		pthread_mutex_lock(&check->progress_lock);
		opts->progress(opts->progress_context, ++check->done, check->baselines.count + check->targets.count,
			       subject->opts.label);
		pthread_mutex_unlock(&check->progress_lock);
	}
	return XR_OK;
}

static enum xr_code baseline_task(void *context, size_t index, size_t worker, struct xr_error *err)
{
	struct check *check = context;

	(void)worker;
	return finish(check, check->baselines.items[index], read_baseline(check, check->baselines.items[index], err),
		      err);
}

static enum xr_code target_task(void *context, size_t index, size_t worker, struct xr_error *err)
{
	struct check *check = context;

	(void)worker;
	return finish(check, check->targets.items[index], read_target(check, check->targets.items[index], err), err);
}

static void pass_on(struct xr_run *run, const struct subject *subject, const char *prefix,
		    struct xr_check_result *result)
{
	XR_EACH (message, &subject->messages.list)
		xr_say(run->messages, message->level, "%s%s", prefix, message->text);
	XR_EACH (path, &subject->inputs)
		XR_PUSH(run->arena, &result->inputs, *path);
}

static void remark_on(struct xr_run *run, const struct xr_assessment *target, const char *prefix)
{
	const char *arch = target->snapshot ? target->snapshot->arch : NULL;
	const char *old_arch = target->baseline ? target->baseline->arch : NULL;

	if (arch && old_arch && !xr_equal(arch, old_arch))
		xr_say(run->messages, XR_WARNING,
		       "%sthe baseline is for %s and the target for %s, so types and offsets may differ for that "
		       "reason "
		       "alone; give each --target its own --baseline",
		       prefix, old_arch, arch);
	XR_EACH (spec, &target->specs)
		if (spec->facts->failure == XR_RESOLVED && !xr_equal(spec->facts->text, spec->facts->chosen))
			xr_say(run->messages, XR_NOTE, "%s%s: %s: using %s", prefix,
			       xr_spec_position(run->arena, spec->facts), spec->facts->text, spec->facts->chosen);
	if (target->uncompared)
		xr_say(run->messages, XR_NOTE,
		       "%ssignatures were not compared for %zu spec%s: both sides need DWARF or BTF for the function",
		       prefix, target->uncompared, xr_plural(target->uncompared));
}

static void assess(struct check *check, struct xr_check_result *result)
{
	struct xr_run *run = check->run;

	XR_EACH (baseline, &check->baselines)
		pass_on(run, *baseline, "baseline: ", result);
	XR_EACH (item, &check->targets) {
		const struct subject *subject = *item;
		const char *label = xr_escaped(run->arena, subject->opts.label);
		const char *prefix = check->targets.count > 1 ? xr_format(run->arena, "%s: ", label) : "";
		struct xr_assessment target = subject->error
						      ? xr_assess_unreadable(run->arena, label, subject->error)
						      : xr_assess(run->arena, label, &subject->snapshot, subject->old,
								  &run->policy, xr_run_has(run, XR_ONLY_NEW));

		pass_on(run, subject, prefix, result);
		remark_on(run, &target, prefix);
		if (subject->error) {
			xr_say(run->messages, XR_ERROR, "%s", target.findings.items->detail);
			result->status = XR_UNREADABLE;
		} else if (target.fails && result->status == XR_PASSED) {
			result->status = XR_FAILED;
		}
		XR_PUSH(run->arena, &result->targets, target);
	}
}

enum xr_code xr_check_fleet(struct xr_run *run, const struct xr_check_request *request, struct xr_check_result *out)
{
	struct check check = { .run = run,
			       .list = xr_run_has(run, XR_BY_SYMBOL) ? xr_list_by_symbol(run->arena, request->list)
								     : request->list,
			       .workers = xr_worker_count(run->opts->jobs),
			       .is_saved_for_later = request->is_saved_for_later,
			       .progress_lock = PTHREAD_MUTEX_INITIALIZER };

	*out = (struct xr_check_result){ 0 };
	XR_TRY(add_targets(&check, request));
	XR_TRY(xr_parallel(check.workers, check.baselines.count, baseline_task, &check, run->err));
	XR_TRY(xr_parallel(check.workers, check.targets.count, target_task, &check, run->err));
	if (check.targets.count == 1 && check.targets.items[0]->error) {
		*run->err = *check.targets.items[0]->error;
		return run->err->code;
	}
	XR_EACH (remark, &request->list->remarks)
		xr_say(run->messages, XR_WARNING, "%s", *remark);
	if (!request->list->entries.count && !request->list->needs.count && !request->list->tracer_file)
		xr_say(run->messages, XR_WARNING, "the list holds no spec, so nothing was checked");
	assess(&check, out);
	return XR_OK;
}
