#include "probe/stray.h"

#include "probe/role.h"
#include "spec/choice.h"

/* The copies of a function have the same parameters, so one speaks for all. A glob has many functions. */
static enum xr_code find_holder(struct xr_run *run, const struct xr_resolution *owner, const char *name,
				const char **out)
{
	XR_SCRATCH(scratch);
	struct xr_map asked = { 0 };

	XR_EACH (site, &owner->sites) {
		const char *function = site->function ? site->function : owner->spec->text, *role = NULL;

		if (xr_set_add(scratch, &asked, function))
			XR_TRY(xr_role_of_name(run, &owner->spec->point, site, name, &role));
		if (role) {
			*out = xr_format(run->arena, "%s is %s of %s", name, role, function);
			break;
		}
	}
	return XR_OK;
}

/* Why this word belongs to the spec before it, or NULL. */
static enum xr_code explain(struct xr_run *run, const struct xr_resolution *owner, const struct xr_outcome *word,
			    const char **out)
{
	const char *text = word->entry->text;
	struct xr_choice choice;

	*out = NULL;
	/* A shell takes the > of an unquoted -> for a redirection. */
	if (xr_ends_with(text, "-"))
		text = xr_format(run->arena, "%.*s", (int)strlen(text) - 1, text);
	if (xr_choice_parse(run->arena, text, &choice))
		return XR_OK;
	const char *root = choice.requests.items->root;

	if (root && xr_is_name_char(*root))
		return find_holder(run, owner, root, out);
	if (word->chosen->failure != XR_RESOLVED && *choice.requests.items->expression == '$')
		*out = "this is an argument";
	return XR_OK;
}

static void refuse(struct xr_run *run, struct xr_outcome *word, const char *why)
{
	struct xr_resolution refusal = { .spec = word->chosen->spec };
	bool is_function = word->chosen->sites.count;

	xr_resolution_fail(run, &refusal, XR_INVALID, "%s%s", why,
			   is_function ? "; to probe the function of this name, put it first" : "");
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
	bool is_in_filter = false;

	if (!xr_run_has(run, XR_SHELL_WORDS))
		return XR_OK;
	XR_EACH (outcome, outcomes) {
		const char *text = outcome->entry->text, *why = NULL;

		if (outcome->entry->list) {
			owner = NULL;
			continue;
		}
		is_in_filter = owner && (is_in_filter || xr_starts_filter(text));
		if (is_in_filter) {
			refuse(run, outcome,
			       xr_format(run->arena,
					 "this is part of a filter; quote the spec as one word: '%s if ...'",
					 xr_text_string(&whole)));
			continue;
		}
		/* A word that is no function leaves the owner as it was, since it may be a global or a slip. */
		if (owner)
			XR_TRY(explain(run, owner, outcome, &why));
		if (why) {
			xr_text_format(&whole, " %s%s", text, xr_ends_with(text, "-") ? ">MEMBER" : "");
			refuse(run, outcome,
			       xr_format(run->arena, "%s; to record it, quote the spec as one word: '%s%s'", why,
					 xr_text_string(&whole), filter));
		} else if (outcome->chosen->sites.count) {
			owner = outcome->chosen;
			whole = (struct xr_text){ .arena = run->arena };
			filter = strstr(text, " if ") ? strstr(text, " if ") : "";
			xr_text_format(&whole, "%.*s", (int)(strlen(text) - strlen(filter)), text);
		}
	}
	return XR_OK;
}
