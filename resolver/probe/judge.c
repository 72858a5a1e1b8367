#include "probe/judge.h"

#include "probe/define.h"
#include "probe/role.h"
#include "tracefs/filter.h"
#include "tracefs/filter_terms.h"

#include <stdlib.h>

static enum xr_code fields_of_static_event(struct xr_run *run, const struct xr_point *point, struct xr_filtered *out)
{
	struct xr_static_event *event;
	enum xr_answer answer;

	XR_TRY(xr_find_event(run->target, point->scope, point->function, &event, &answer, run->err));
	*out = xr_recorded_by_static(event);
	return XR_OK;
}

/* Of a char[N]; else 0. */
static unsigned array_length(const char *c_type)
{
	const char *bound = c_type ? strstr(c_type, "char[") : NULL;

	return bound ? (unsigned)strtoul(bound + strlen("char["), NULL, 10) : 0;
}

static bool is_file_name(const struct xr_arg *arg)
{
	const struct xr_member_step *steps = arg->members.items;
	const size_t count = arg->members.count;

	return (arg->type && xr_starts_with(arg->type, "%p")) ||
	       (count >= 2 && xr_equal(steps[count - 2].name, "d_name") && xr_equal(steps[count - 1].name, "name"));
}

/* A definition says only how a value is stored, but its byte order and room decide what a filter means. */
static void add_c_facts(struct xr_arena *arena, const struct xr_site *site, struct xr_filtered *recorded)
{
	XR_EACH (arg, &site->args) {
		const char *name = xr_recorded_name(arena, site, arg);

		XR_EACH (field, &recorded->fields) {
			if (!xr_equal(name, field->name))
				continue;
			field->is_file_name = is_file_name(arg);
			field->is_swapped |= arg->is_swapped;
			field->length = array_length(arg->c_type);
		}
	}
}

/* What to do about a name of the filter that the site could record, but does not under that name; or NULL. */
static enum xr_code advise_on_name(struct xr_run *run, struct xr_arena *arena, const struct xr_spec *spec,
				   const struct xr_site *site, const char *name, const char **out)
{
	const char *role, *recorded_as = NULL;

	*out = NULL;
	XR_EACH (arg, &site->args) {
		if (arg->name && xr_equal(arg->name, name))
			return XR_OK;
		if (arg->source && xr_equal(arg->source, name))
			recorded_as = arg->name;
	}
	if (!xr_filter_tests(spec->filter, name))
		return XR_OK;
	XR_TRY(xr_role_of_name(run, &spec->point, site, name, &role));
	if (recorded_as)
		*out = xr_format(arena, "%s is recorded as %s, so test that", name, recorded_as);
	else if (role)
		*out = xr_format(arena, "%s is %s that is not recorded; add it to the arguments, ahead of the if", name,
				 role);
	return XR_OK;
}

/* The kernel refuses an unknown name, but takes these two for the running task's though a parameter was meant. */
static enum xr_code judge_unrecorded_names(struct xr_run *run, struct xr_arena *arena, const struct xr_spec *spec,
					   const struct xr_site *site, struct xr_verdict *verdict)
{
	static const char *const of_task[][2] = { { "cpu", "CPU" }, { "comm", "COMM" } };
	const char *advice = NULL;

	/* Of a glob they can only mean the same for every match; an event's fields are judged with its filter. */
	for (size_t i = 0; i < XR_COUNT(of_task) && site->kind != XR_SITE_EVENT && !xr_point_is_glob(&spec->point);
	     i++) {
		XR_TRY(advise_on_name(run, arena, spec, site, of_task[i][0], &advice));
		if (advice) {
			xr_verdict_merge(verdict,
					 xr_verdict_of(arena, XR_UNSAFE, XR_REASON_NOT_FOUND,
						       "%s; for the running task's, write %s", advice, of_task[i][1]));
			return XR_OK;
		}
	}
	if (verdict->reason != XR_REASON_NOT_FOUND || !verdict->column || site->place->kind == XR_EVENT_STATIC)
		return XR_OK;
	const char *start = spec->filter + verdict->column - 1;
	const char *name = xr_strndup(arena, start, xr_name_length(start));

	if (xr_equal(name, of_task[0][0]) || xr_equal(name, of_task[1][0]))
		return XR_OK;
	XR_TRY(advise_on_name(run, arena, spec, site, name, &advice));
	if (advice)
		verdict->text = advice;
	return XR_OK;
}

enum xr_code xr_judge_site_text(struct xr_run *run, const struct xr_entry *entry,
				const struct xr_resolution *resolution, struct xr_site *site)
{
	XR_SCRATCH(scratch);
	const struct xr_definition *draft = xr_draft_definition(run, scratch, entry, resolution, site);
	struct xr_verdict verdict = { 0 }, of_filter = { 0 };
	struct xr_filtered recorded;
	struct xr_parsed parsed;

	if (draft->place.kind == XR_EVENT_STATIC) {
		XR_TRY(fields_of_static_event(run, &resolution->spec->point, &recorded));
	} else {
		XR_TRY(xr_parse_definition(scratch, run->target, xr_definition_text(scratch, draft), NULL, &parsed,
					   &verdict, run->err));
		site->stepped_address = parsed.stepped_address;
		recorded = xr_recorded_by(scratch, run->target, &parsed);
		if (draft->filter)
			add_c_facts(scratch, site, &recorded);
		/* Its `comm` or `cpu` must not mean another thing where the spec becomes the static event. */
		if (draft->filter &&
		    (draft->place.kind == XR_EVENT_EPROBE || draft->place.kind == XR_EVENT_TRACEPOINT)) {
			struct xr_filtered source;

			XR_TRY(fields_of_static_event(run, &resolution->spec->point, &source));
			recorded.unrecorded = source.fields;
		}
	}
	if (draft->filter && verdict.judgement != XR_REJECT) {
		const char *respelled;

		XR_TRY(xr_judge_filter(scratch, run->target, draft->filter, &recorded, &respelled, &of_filter,
				       run->err));
		if (!xr_equal(respelled, draft->filter))
			site->filter = xr_strdup(run->arena, respelled);
		XR_TRY(judge_unrecorded_names(run, scratch, resolution->spec, site, &of_filter));
		if (xr_verdict_refuses(&of_filter))
			of_filter.text = xr_format(scratch, "in the filter, %s", of_filter.text);
		xr_verdict_merge(&verdict, of_filter);
	}
	if (verdict.judgement > site->verdict.judgement || (verdict.text && !site->verdict.text))
		site->verdict = (struct xr_verdict){ .judgement = verdict.judgement,
						     .reason = verdict.reason,
						     .text = xr_strdup(run->arena, verdict.text) };
	return XR_OK;
}
