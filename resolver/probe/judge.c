#include "probe/judge.h"

#include "probe/define.h"
#include "tracefs/filter.h"

#include <stdlib.h>

static enum xr_code fields_of_static_event(struct xr_run *run, const struct xr_place *place, struct xr_filtered *out)
{
	struct xr_static_event *event;
	enum xr_answer answer;

	XR_TRY(xr_find_event(run->target, place->system, place->name, &event, &answer, run->err));
	*out = xr_recorded_by_static(event);
	return XR_OK;
}

/* Of a char[N]; else 0. */
static unsigned array_length(const char *c_type)
{
	const char *bound = c_type ? strstr(c_type, "char[") : NULL;

	return bound ? (unsigned)strtoul(bound + strlen("char["), NULL, 10) : 0;
}

/* A definition says only how a value is stored, but its byte order and room decide what a filter means. */
static void add_c_facts(const struct xr_site *site, struct xr_filtered *recorded)
{
	XR_EACH (arg, &site->args) {
		XR_EACH (field, &recorded->fields) {
			if (!arg->name || !xr_equal(arg->name, field->name))
				continue;
			field->is_swapped = arg->is_swapped;
			field->length = array_length(arg->c_type);
		}
	}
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
		XR_TRY(fields_of_static_event(run, &draft->place, &recorded));
	} else {
		XR_TRY(xr_parse_definition(scratch, run->target, xr_definition_text(scratch, draft), NULL, &parsed,
					   &verdict, run->err));
		recorded = xr_recorded_by(scratch, run->target, &parsed);
		if (draft->filter)
			add_c_facts(site, &recorded);
		/* Its `comm` or `cpu` must not mean another thing where the spec becomes the static event. */
		if (draft->filter && draft->place.kind == XR_EVENT_EPROBE) {
			struct xr_filtered source;

			XR_TRY(fields_of_static_event(run, &draft->place, &source));
			recorded.unrecorded = source.fields;
		}
	}
	if (draft->filter && verdict.judgement != XR_REJECT) {
		XR_TRY(xr_judge_filter(scratch, run->target, draft->filter, &recorded, &of_filter, run->err));
		if (xr_verdict_refuses(&of_filter))
			of_filter.text = xr_format(scratch, "in the filter, %s", of_filter.text);
		xr_verdict_merge(&verdict, of_filter);
	}
	if (verdict.judgement > site->verdict.judgement || (of_filter.text && !site->verdict.text))
		site->verdict = (struct xr_verdict){ .judgement = verdict.judgement,
						     .reason = verdict.reason,
						     .text = xr_strdup(run->arena, verdict.text) };
	return XR_OK;
}
