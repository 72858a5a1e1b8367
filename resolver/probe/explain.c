/* What people are told about each spec. */
#include "kernel/features.h"
#include "probe/resolve.h"

enum {
	SITES_SHOWN = 3
};

static const char *site_title(struct xr_arena *arena, const struct xr_site *site)
{
	if (site->kind == XR_SITE_EVENT)
		return site->function;
	if (site->symbol && !site->object->symtab->has_addresses)
		return site->symbol->name;
	return xr_object_describe(arena, site->object, site->origin);
}

static const char *reason_of(const struct xr_site *site)
{
	return site->verdict.reason ? xr_reason_word(site->verdict.reason) : "refused";
}

static const char *refusal_text(struct xr_arena *arena, const struct xr_site *site)
{
	return xr_format(arena, "%s (%s): %s", site->verdict.judgement == XR_UNSAFE ? "unsafe" : "refused",
			 reason_of(site), site->verdict.text ? site->verdict.text : "the target would not take it");
}

/* "3 notrace, 1 blacklisted" */
static const char *count_reasons(struct xr_arena *arena, const struct xr_resolution *resolution, bool expected_only)
{
	struct xr_text text = { .arena = arena };
	xr_strings given = { 0 }, reasons = { 0 };

	XR_EACH (site, &resolution->sites)
		if (xr_verdict_refuses(&site->verdict) &&
		    (!expected_only || xr_refusal_is_expected(resolution, site))) {
			XR_PUSH(arena, &given, reason_of(site));
			XR_PUSH(arena, &reasons, reason_of(site));
		}
	xr_sort_unique(&reasons);
	XR_EACH (reason, &reasons) {
		size_t count = 0;

		XR_EACH (other, &given)
			count += xr_equal(*other, *reason);
		xr_text_format(&text, "%s%zu %s", text.chars.count ? ", " : "", count, *reason);
	}
	return xr_text_string(&text);
}

const char *xr_describe_refusals(struct xr_run *run, const struct xr_resolution *resolution)
{
	const struct xr_site *first = resolution->sites.items;

	if (!resolution->sites.count)
		return "it has no site";
	if (resolution->sites.count == 1)
		return refusal_text(run->arena, first);
	return xr_format(run->arena, "all %zu sites are refused (%s); %s is %s", resolution->sites.count,
			 count_reasons(run->arena, resolution, false), site_title(run->arena, first),
			 refusal_text(run->arena, first));
}

/* Each site that gets no line is named with its reason, but past a few only with -v. */
static void explain_dropped_sites(struct xr_run *run, const struct xr_resolution *resolution, const char *title)
{
	XR_SCRATCH(scratch);
	const char *fate = xr_run_has(run, XR_FORCE) ? "printed by force" : "left out";
	bool failed = resolution->failure != XR_RESOLVED;
	xr_strings expected = { 0 };
	size_t unexpected = 0;

	XR_EACH (site, &resolution->sites) {
		bool refused = xr_verdict_refuses(&site->verdict);

		if (!refused && !site->args_problem)
			continue;
		const char *where = site_title(scratch, site);
		enum xr_level level = XR_DETAIL;

		if (refused && xr_refusal_is_expected(resolution, site))
			XR_PUSH(scratch, &expected, where);
		else if (++unexpected <= SITES_SHOWN && !failed)
			level = XR_WARNING;
		xr_say(run->messages, level, "%s: %s is %s: %s", title, where, refused ? fate : "left out",
		       refused ? refusal_text(scratch, site) : site->args_problem);
	}
	if (failed)
		return;
	if (unexpected > SITES_SHOWN)
		xr_say(run->messages, XR_WARNING, "%s: in all, %zu of its %zu sites cannot be used; -v lists them",
		       title, unexpected, resolution->sites.count);
	if (expected.count)
		xr_say(run->messages, XR_NOTE, "%s: %s %zu site%s that cannot be probed (%s): %s", title, fate,
		       expected.count, xr_plural(expected.count), count_reasons(scratch, resolution, true),
		       xr_join(scratch, &expected, SITES_SHOWN));
}

static void explain_printed_sites(struct xr_run *run, const struct xr_resolution *resolution, const char *title,
				  bool with_doubts)
{
	size_t cautions = 0;

	XR_EACH (site, &resolution->sites) {
		if (!xr_site_is_usable(site) || !site->verdict.text)
			continue;
		/* What the files cannot decide is said once for the target, so it has no title. */
		if (site->verdict.judgement == XR_UNKNOWN && with_doubts)
			xr_say(run->messages, XR_NOTE, "%s", site->verdict.text);
		if (site->verdict.judgement != XR_UNKNOWN)
			xr_say(run->messages, ++cautions <= SITES_SHOWN ? XR_WARNING : XR_DETAIL, "%s: %s", title,
			       site->verdict.text);
	}
}

static void explain_alternatives(struct xr_run *run, const struct xr_outcome *outcome, const char *title)
{
	bool worked = outcome->chosen->failure == XR_RESOLVED;

	if (worked && outcome->entry->alternatives.count > 1)
		xr_say(run->messages, XR_NOTE, "%s: using %s", title, outcome->chosen->spec->text);
	XR_EACH (resolution, &outcome->tried)
		if (resolution != outcome->chosen)
			xr_say(run->messages, outcome->failed && !worked ? XR_ERROR : XR_DETAIL, "%s: %s: %s", title,
			       resolution->spec->text,
			       resolution->why ? resolution->why : resolution->gaps.items->text);
}

static void explain_gaps(struct xr_run *run, const struct xr_resolution *resolution, const char *title)
{
	XR_EACH (gap, &resolution->gaps) {
		const char *word = xr_status_word(gap->status);

		if (xr_policy_fails_gap(&run->policy, gap->status))
			xr_say(run->messages, XR_ERROR, "%s: %s; --allow %s accepts that", title, gap->text, word);
		else
			xr_say(run->messages, XR_NOTE, "%s: %s, as allowed: %s", title, word, gap->text);
	}
}

static void explain_outcome(struct xr_run *run, const struct xr_outcome *outcome)
{
	XR_SCRATCH(scratch);
	const struct xr_resolution *chosen = outcome->chosen;
	const char *title = xr_entry_title(scratch, outcome->entry);
	enum xr_level level = outcome->failed ? XR_ERROR : XR_WARNING;

	if (outcome->excused)
		xr_say(run->messages, XR_NOTE, "%s: optional, and left out: %s", title, chosen->why);
	else if (chosen->failure != XR_RESOLVED && outcome->tried.count > 1)
		xr_say(run->messages, level, "%s: %s: %s", title, chosen->spec->text, chosen->why);
	else if (chosen->failure != XR_RESOLVED)
		xr_say(run->messages, level, "%s: %s", title, chosen->why);
	else if (xr_fails_as_undecided(run, chosen))
		xr_say(run->messages, XR_ERROR,
		       "%s: fails under --strict: these files cannot tell whether the target accepts it", title);
	if (chosen->failure == XR_RESOLVED)
		explain_gaps(run, chosen, title);
	explain_alternatives(run, outcome, title);
	XR_EACH (note, &chosen->notes)
		xr_say(run->messages, note->level, "%s: %s", title, note->text);
	if (chosen->failure == XR_RESOLVED)
		explain_printed_sites(run, chosen, title, true);
	if (chosen->failure == XR_RESOLVED || chosen->sites.count > 1)
		explain_dropped_sites(run, chosen, title);
}

void xr_explain_release(struct xr_run *run)
{
	const char *note = xr_unproved_release_note(run->arena, run->target);

	if (note)
		xr_say(run->messages, XR_NOTE, "%s", note);
}

void xr_explain_outcomes(struct xr_run *run, const xr_outcomes *outcomes)
{
	XR_EACH (outcome, outcomes)
		explain_outcome(run, outcome);
	xr_explain_release(run);
}

void xr_explain_risks(struct xr_run *run, const xr_outcomes *outcomes)
{
	XR_EACH (outcome, outcomes) {
		if (outcome->chosen->failure != XR_RESOLVED)
			continue;
		XR_SCRATCH(scratch);
		const char *title = xr_entry_title(scratch, outcome->entry);

		XR_EACH (note, &outcome->chosen->notes)
			if (note->level >= XR_WARNING)
				xr_say(run->messages, note->level, "%s: %s", title, note->text);
		explain_printed_sites(run, outcome->chosen, title, false);
	}
	xr_explain_release(run);
}
