/* Hooks on tracepoints: by their event, whose record is read, or raw, with the tracepoint's own parameters. */
#include "attach/trial.h"
#include "kernel/kallsyms.h"

enum {
	NAMES_SHOWN = 3
};

typedef XR_VEC(struct xr_static_event *) event_list;

static const char unseen_events[] =
	"these files do not show the kernel's events; add System.map or vmlinux with --with";

static enum xr_code match_events(struct xr_trial *trial, const char *group, event_list *out, bool *is_whole)
{
	struct xr_target *target = trial->run->target;
	const char *name = trial->need->name;
	xr_objects objects = { 0 };

	XR_TRY(xr_target_objects(trial->arena, target, xr_format(trial->arena, "__traceiter_%s", name), &objects,
				 trial->run->err));
	*is_whole = true;
	XR_EACH (object, &objects) {
		struct xr_static_events *events;

		XR_TRY(xr_events_of(target, *object, &events, trial->run->err));
		*is_whole &= !events->unreadable;
		XR_EACH (event, &events->list)
			if (xr_glob_matches(group, event->group) && xr_glob_matches(name, event->name))
				XR_PUSH(trial->arena, out, event);
	}
	return XR_OK;
}

static enum xr_code explain_absence(struct xr_trial *trial, const char *group)
{
	const char *name = trial->need->name;
	struct xr_suggester near = { .wanted = name };
	struct xr_static_events *events;
	xr_strings names = { 0 };

	XR_TRY(xr_events_of(trial->run->target, trial->object, &events, trial->run->err));
	XR_EACH (event, &events->list)
		if (xr_equal(event->name, name))
			XR_PUSH(trial->arena, &names, xr_format(trial->arena, "%s:%s", event->group, name));
		else if (xr_equal(event->group, group))
			xr_suggest_offer(&near, event->name);
	if (!names.count)
		names = xr_suggestions(trial->arena, &near);
	xr_trial_stop(trial, XR_STATUS_MISSING, "there is no event %s:%s%s%s%s", group, name, xr_unless_in_module,
		      names.count ? "; near names: " : "", xr_join(trial->arena, &names, NAMES_SHOWN));
	return XR_OK;
}

/* A boot image without CONFIG_KALLSYMS_ALL hides its events, but BTF has their tracepoints, and most records. */
static enum xr_code try_by_btf(struct xr_trial *trial)
{
	const struct xr_need *need = trial->need;
	struct xr_btf *btf;
	uint32_t id;

	XR_TRY(xr_trial_find_btf(trial, XR_BTF_TYPEDEF, "btf_trace_sched_switch", &btf, &id));
	if (!id)
		return XR_OK;
	XR_TRY(xr_trial_find_btf(trial, XR_BTF_TYPEDEF, xr_format(trial->arena, "btf_trace_%s", need->name), &btf,
				 &id));
	if (!id) {
		xr_trial_stop(trial, XR_STATUS_MISSING, "there is no tracepoint %s%s", need->name, xr_unless_in_module);
		return XR_OK;
	}
	XR_TRY(xr_trial_find_btf(trial, XR_BTF_STRUCT, xr_format(trial->arena, "trace_event_raw_%s", need->name), &btf,
				 &id));
	xr_fields members =
		xr_type_members(trial->arena, (struct xr_type){ .arch = trial->object->arch, .btf = btf, .id = id });

	XR_EACH (read, &need->reads) {
		bool is_there = !id || read->kind != XR_READ_NAME || xr_starts_with(read->name, "common_");

		XR_EACH (member, &members)
			is_there = is_there || xr_equal(member->name, read->name) ||
				   xr_ends_with(member->name, xr_format(trial->arena, "_loc_%s", read->name));
		trial->line = read->line ? read->line : need->line;
		if (!is_there)
			xr_trial_fail(trial, XR_STATUS_MISSING, "%s has no field %s", need->name, read->name);
	}
	return XR_OK;
}

enum xr_code xr_try_tracepoint(struct xr_trial *trial)
{
	const struct xr_need *need = trial->need;
	const char *group = need->scope ? need->scope : "*";
	event_list events = { 0 };
	bool is_whole;

	if (xr_equal(group, "ftrace")) {
		xr_trial_stop(trial, XR_STATUS_REFUSED,
			      "the records of ftrace itself are no tracepoints, and take no program");
		return XR_OK;
	}
	if (xr_is_glob(group) || xr_is_glob(need->name)) {
		XR_TRY(match_events(trial, group, &events, &is_whole));
	} else {
		struct xr_static_event *event;
		enum xr_answer answer;

		XR_TRY(xr_find_event(trial->run->target, group, need->name, &event, &answer, trial->run->err));
		is_whole = answer != XR_CANNOT_TELL;
		if (event)
			XR_PUSH(trial->arena, &events, event);
		else if (!is_whole && !xr_equal(group, "syscalls"))
			XR_TRY(try_by_btf(trial));
	}
	if (!events.count && is_whole)
		return explain_absence(trial, group);
	if (!is_whole && !trial->out->flaws.count)
		xr_trial_doubt(trial, unseen_events);
	/* The first event that lacks a field speaks for the rest. */
	for (size_t i = 0; i < events.count && !trial->out->flaws.count; i++) {
		trial->object = events.items[i]->object;
		trial->out->values.count = 0;
		XR_TRY(xr_try_fields(trial, events.items[i]));
	}
	if (events.count > 1)
		trial->out->hook = NULL;
	return XR_OK;
}

/* The functions around a tracepoint name its parameters, and the typedef does not. The first is the probe's data. */
static enum xr_code try_raw_reads(struct xr_trial *trial, const struct xr_btf *btf, uint32_t typedef_id)
{
	static const char *const stems[] = { "__traceiter_", "__probestub_" };
	struct xr_arch arch = trial->object->arch;
	struct xr_type function =
		xr_type_resolve((struct xr_type){ .arch = arch, .btf = btf, .id = typedef_id }).target;

	for (size_t i = 0; i < XR_COUNT(stems); i++) {
		struct xr_type named;

		if (xr_btf_function(arch, btf, xr_format(trial->arena, "%s%s", stems[i], trial->need->name), &named))
			function = named;
	}
	struct xr_prototype prototype = xr_type_prototype(trial->arena, function);

	if (prototype.parameters.count) {
		prototype.parameters.items++;
		prototype.parameters.count--;
	}
	prototype.result = (struct xr_type){ .arch = arch };
	trial->out->hook = trial->need->name;
	return xr_try_parameters(trial, &prototype);
}

static enum xr_code try_raw_name(struct xr_trial *trial)
{
	static const char *const stems[] = { "__traceiter_", "__tracepoint_" };
	const struct xr_need *need = trial->need;
	struct xr_name_match match = { 0 };
	struct xr_btf *btf;
	uint32_t id;

	if (need->kind == XR_NEED_BTF_TRACEPOINT && !xr_trial_requires_btf(trial))
		return XR_OK;
	for (size_t i = 0; i < XR_COUNT(stems) && !match.symbol; i++)
		XR_TRY(xr_kallsyms_find(trial->arena, trial->run->target,
					xr_format(trial->arena, "%s%s", stems[i], need->name), &match,
					trial->run->err));
	if (match.symbol)
		trial->object = match.object;
	XR_TRY(xr_trial_find_btf(trial, XR_BTF_TYPEDEF, xr_format(trial->arena, "btf_trace_%s", need->name), &btf,
				 &id));
	if (id)
		return try_raw_reads(trial, btf, id);
	if (!match.symbol && !match.unlisted)
		xr_trial_stop(trial, XR_STATUS_MISSING, "there is no tracepoint %s%s", need->name, xr_unless_in_module);
	else if (need->kind == XR_NEED_BTF_TRACEPOINT)
		xr_trial_stop(trial, XR_STATUS_MISSING,
			      "the BTF of %s does not have the tracepoint %s; raw_tp may serve", trial->object->name,
			      need->name);
	else if (need->reads.count)
		xr_trial_lacks_types(trial);
	return XR_OK;
}

/* Each tracepoint has a function of this stem since Linux 5.10. As with events, the first flaw speaks for the rest. */
static enum xr_code try_raw_glob(struct xr_trial *trial)
{
	static const char stem[] = "__traceiter_";
	const struct xr_need *need = trial->need;
	const char *pattern = xr_format(trial->arena, "%s%s", stem, need->name);
	xr_objects objects = { 0 };
	size_t count = 0;

	if (!xr_symtab_find(trial->object->symtab, "__traceiter_sched_switch")) {
		xr_trial_report(trial, XR_STATUS_UNVERIFIED, "these files do not list the raw tracepoints for a glob");
		return XR_OK;
	}
	XR_TRY(xr_target_objects(trial->arena, trial->run->target, pattern, &objects, trial->run->err));
	XR_EACH (object, &objects)
		XR_EACH (symbol, &(*object)->symtab->symbols) {
			struct xr_need one = *need;

			if (trial->out->flaws.count || strchr(symbol->name, '.') ||
			    !xr_glob_matches(pattern, symbol->name))
				continue;
			one.name = symbol->name + strlen(stem);
			trial->need = &one;
			trial->out->values.count = 0;
			enum xr_code code = try_raw_name(trial);

			trial->need = need;
			XR_TRY(code);
			count++;
		}
	if (!count)
		xr_trial_stop(trial, XR_STATUS_MISSING, "no tracepoint matches %s%s", need->name, xr_unless_in_module);
	if (count > 1)
		trial->out->hook = NULL;
	return XR_OK;
}

enum xr_code xr_try_raw_tracepoint(struct xr_trial *trial)
{
	return xr_is_glob(trial->need->name) ? try_raw_glob(trial) : try_raw_name(trial);
}
