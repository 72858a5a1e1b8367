#include "probe/stray.h"

#include "args/scope.h"
#include "kernel/events.h"
#include "spec/choice.h"

/* What `name` is to the spec, or NULL. What a spec records must exist at each of its sites, so one speaks for all. */
static enum xr_code role_of(struct xr_run *run, const struct xr_resolution *owner, const char *name, const char **out)
{
	XR_SCRATCH(scratch);
	const struct xr_site *site = owner->sites.items;
	const struct xr_point *point = &owner->spec->point;
	struct xr_arg_scope scope;

	*out = NULL;
	if (site->kind == XR_SITE_EVENT) {
		struct xr_static_event *event;
		enum xr_answer answer;

		XR_TRY(xr_find_event(run->target, site->place->system, site->place->name, &event, &answer, run->err));
		if (event)
			XR_TRY(xr_load_event_fields(run->target, event, run->err));
		*out = event && xr_record_field_named(&event->fields, name) ? "a field" : NULL;
		return XR_OK;
	}
	XR_TRY(xr_arg_scope_open(scratch, run, site, point->is_return, &scope));
	const struct xr_binding *binding = xr_find_binding(&scope, name);

	if (binding && binding->is_listed && (binding->is_parameter || point->kind == XR_POINT_LINE))
		*out = binding->is_parameter ? "a parameter" : "a variable";
	return XR_OK;
}

/* Why this word belongs to the spec before it, or NULL. */
static enum xr_code explain(struct xr_run *run, const struct xr_resolution *owner, const struct xr_outcome *word,
			    const char **out)
{
	const char *text = word->entry->text, *role = NULL;
	struct xr_choice choice;

	*out = NULL;
	/* A shell takes the > of an unquoted -> for a redirection. */
	if (xr_ends_with(text, "-"))
		text = xr_format(run->arena, "%.*s", (int)strlen(text) - 1, text);
	if (xr_choice_parse(run->arena, text, &choice))
		return XR_OK;
	const char *root = choice.requests.items->root;

	if (root && xr_is_name_char(*root))
		XR_TRY(role_of(run, owner, root, &role));
	else if (word->chosen->failure != XR_RESOLVED && *choice.requests.items->expression == '$')
		*out = "this is an argument";
	if (role)
		*out = xr_format(run->arena, "%s is %s of %s", root, role,
				 owner->sites.items->function ? owner->sites.items->function : owner->spec->text);
	return XR_OK;
}

static void refuse(struct xr_run *run, struct xr_outcome *word, const char *why, const char *whole)
{
	struct xr_resolution refusal = { .spec = word->chosen->spec };
	bool is_function = word->chosen->sites.count;

	xr_resolution_fail(run, &refusal, XR_INVALID, "%s; to record it, quote the spec as one word: '%s'%s", why,
			   whole, is_function ? "; to probe the function of this name, put it first" : "");
	word->tried.count = 1;
	word->chosen = word->tried.items;
	*word->chosen = refusal;
	word->excused = false;
	word->failed = !run->policy.allow[XR_STATUS_INVALID];
}

enum xr_code xr_refuse_stray_arguments(struct xr_run *run, xr_outcomes *outcomes)
{
	const struct xr_resolution *owner = NULL;
	struct xr_text whole = { 0 };
	const char *filter = "";

	if (!xr_run_has(run, XR_SHELL_WORDS))
		return XR_OK;
	XR_EACH (outcome, outcomes) {
		const char *text = outcome->entry->text, *why = NULL;

		if (owner && !outcome->entry->list)
			XR_TRY(explain(run, owner, outcome, &why));
		if (why) {
			xr_text_format(&whole, " %s%s", text, xr_ends_with(text, "-") ? ">MEMBER" : "");
			refuse(run, outcome, why, xr_format(run->arena, "%s%s", xr_text_string(&whole), filter));
		} else if (!outcome->entry->list && outcome->chosen->sites.count) {
			owner = outcome->chosen;
			whole = (struct xr_text){ .arena = run->arena };
			filter = strstr(text, " if ") ? strstr(text, " if ") : "";
			xr_text_format(&whole, "%.*s", (int)(strlen(text) - strlen(filter)), text);
		} else {
			owner = NULL;
		}
	}
	return XR_OK;
}
