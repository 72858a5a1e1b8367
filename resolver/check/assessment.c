#include "check/assessment.h"

#include "check/drift.h"
#include "check/needs.h"

enum {
	MAX_NAMED = 4
};

static void add(struct xr_arena *arena, xr_findings *findings, enum xr_check_status status, const char *detail)
{
	XR_PUSH(arena, findings, (struct xr_finding){ .status = status, .detail = detail });
}

static const char *with_renames(struct xr_arena *arena, const char *detail, const struct xr_spec_facts *spec)
{
	struct xr_text text = { .arena = arena };

	xr_text_add(&text, detail);
	XR_EACH (rename, &spec->renames) {
		xr_text_format(&text, "%s%s", rename == spec->renames.items ? "; it may now be " : " or ",
			       rename->name);
		if (rename->evidence)
			xr_text_format(&text, " (%s)", rename->evidence);
	}
	return xr_text_string(&text);
}

static bool has_status(const xr_findings *findings, enum xr_check_status status)
{
	XR_EACH (finding, findings)
		if (finding->status == status)
			return true;
	return false;
}

static bool is_gap(const struct xr_spec_facts *spec, enum xr_check_status status)
{
	XR_EACH (gap, &spec->gaps)
		if (gap->status == status)
			return spec->failure == XR_RESOLVED;
	return false;
}

static void add_failure(struct xr_arena *arena, const struct xr_spec_facts *spec, xr_findings *out)
{
	if (spec->failure != XR_RESOLVED) {
		add(arena, out, xr_failure_status(spec->failure, spec->only_inlined && spec->is_return), spec->why);
		return;
	}
	XR_EACH (gap, &spec->gaps)
		add(arena, out, gap->status, gap->text);
}

static void add_shape(struct xr_arena *arena, const struct xr_spec_facts *spec, xr_findings *out)
{
	const char *callers = xr_join(arena, &spec->inlined_in, MAX_NAMED);

	if (spec->only_inlined && !has_status(out, XR_STATUS_INLINED))
		add(arena, out, XR_STATUS_INLINED,
		    xr_format(arena, "only inlined copies remain%s%s", *callers ? ", in " : "", callers));
	if (!spec->only_inlined && spec->inlined_in.count && !has_status(out, XR_STATUS_PARTLY_INLINED))
		add(arena, out, XR_STATUS_PARTLY_INLINED, xr_format(arena, "also inlined in %s", callers));
	if (spec->clones.count)
		add(arena, out, XR_STATUS_CLONED,
		    xr_format(arena, "reached through %s", xr_join(arena, &spec->clones, MAX_NAMED)));
	if (spec->namesakes.count)
		add(arena, out, XR_STATUS_AMBIGUOUS,
		    xr_format(arena, "%zu functions have this name: %s", spec->namesakes.count,
			      xr_join(arena, &spec->namesakes, MAX_NAMED)));
}

static const char *shape_text(struct xr_arena *arena, const struct xr_spec_facts *spec)
{
	size_t callers = spec->inlined_in.count;
	const char *body = spec->clones.count ? "cloned" : "out of line";

	if (spec->only_inlined)
		return "only inlined";
	return callers ? xr_format(arena, "%s and inlined in %zu caller%s", body, callers, xr_plural(callers)) : body;
}

/* Puts the baseline beside the findings that the target has on its own. */
static void add_history(struct xr_arena *arena, const struct xr_spec_facts *old, const struct xr_spec_facts *new,
			xr_findings *findings)
{
	struct xr_change shape = { "code", shape_text(arena, old), shape_text(arena, new) };
	bool shape_is_due = old->functions.count && !xr_equal(shape.old, shape.new);

	XR_EACH (finding, findings) {
		enum xr_check_status status = finding->status;

		if (shape_is_due &&
		    (status == XR_STATUS_INLINED || status == XR_STATUS_PARTLY_INLINED || status == XR_STATUS_CLONED)) {
			XR_PUSH(arena, &finding->changes, shape);
			shape_is_due = false;
		}
		if (status == XR_STATUS_MISSING && new->function_is_missing && !old->functions.count)
			finding->detail = xr_format(arena, "%s; the baseline lacks it too", finding->detail);
		if (status == XR_STATUS_MISSING && new->function_is_missing && old->functions.count == 1 &&
		    old->functions.items->signature.known) {
			const struct xr_function_facts *function = old->functions.items;

			XR_PUSH(arena, &finding->changes,
				(struct xr_change){ function->name,
						    xr_signature_text(arena, &function->signature, function->name),
						    "gone" });
		}
	}
}

static bool has_types(const struct xr_spec_facts *spec)
{
	XR_EACH (function, &spec->functions)
		if (function->signature.known)
			return true;
	return false;
}

static bool have_one_abi(const struct xr_assessment *target)
{
	return target->baseline->arch && target->snapshot->arch &&
	       xr_equal(target->baseline->arch, target->snapshot->arch);
}

static bool are_one_build(const struct xr_assessment *target)
{
	return target->baseline->build_id && target->snapshot->build_id &&
	       xr_equal(target->baseline->build_id, target->snapshot->build_id);
}

static void compare(struct xr_arena *arena, struct xr_assessment *target, const struct xr_spec_facts *spec,
		    xr_findings *out)
{
	const struct xr_spec_facts *old = xr_snapshot_counterpart(target->baseline, spec);

	if (!old) {
		add(arena, out, XR_STATUS_NO_BASELINE,
		    "the saved report lacks this spec; save it again with this list");
		return;
	}
	/* Each alternative was written for its own function, so they are not held against each other. */
	if (!old->chosen || !xr_equal(old->chosen, spec->chosen))
		return;
	add_history(arena, old, spec, out);
	if (spec->need)
		xr_find_need_drift(arena, old, spec, out);
	else
		xr_find_drift(arena, old, spec, have_one_abi(target), out);
	if (spec->has_raw_offsets && !are_one_build(target))
		add(arena, out, XR_STATUS_UNVERIFIED,
		    "a raw offset is not compared with the baseline's; name the member");
	if (!spec->need && !spec->is_event && !old->is_event && old->functions.count && spec->functions.count &&
	    !(has_types(old) && has_types(spec)))
		target->uncompared++;
}

static int compare_findings(const void *a, const void *b)
{
	const struct xr_finding *first = a, *second = b;

	if (first->status != second->status)
		return XR_ORDER(first->status, second->status);
	return first->line != second->line ? XR_ORDER(first->line, second->line)
					   : strcmp(first->detail, second->detail);
}

static xr_findings own_findings(struct xr_arena *arena, const struct xr_spec_facts *facts)
{
	xr_findings findings = xr_need_findings(arena, facts);

	if (!facts->need) {
		add_failure(arena, facts, &findings);
		add_shape(arena, facts, &findings);
	}
	XR_EACH (finding, &findings)
		if (finding->status == XR_STATUS_MISSING || finding->status == XR_STATUS_INLINED)
			finding->detail = with_renames(arena, finding->detail, facts);
	return findings;
}

static bool fails(const struct xr_spec_facts *facts, const struct xr_finding *finding, const struct xr_policy *policy)
{
	if (finding->fails || is_gap(facts, finding->status))
		return xr_policy_fails_gap(policy, finding->status);
	return xr_policy_fails(policy, finding->status, facts->is_return, facts->fetches);
}

static void assess_spec(struct xr_arena *arena, struct xr_assessment *target, const struct xr_spec_facts *facts,
			const struct xr_policy *policy)
{
	struct xr_spec_assessment spec = { .facts = facts, .findings = own_findings(arena, facts) };

	if (target->baseline && facts->chosen)
		compare(arena, target, facts, &spec.findings);
	XR_SORT(&spec.findings, compare_findings);
	XR_EACH (finding, &spec.findings) {
		finding->fails = fails(facts, finding, policy);
		if (facts->excused && (finding->fails || finding->status == XR_STATUS_MISSING))
			xr_excuse(arena, finding, "optional");
		if (facts->is_fallback)
			finding->detail = xr_format(arena, "as %s: %s", facts->chosen, finding->detail);
		if (facts->tracer && !xr_equal(facts->tracer, facts->list))
			finding->detail = xr_format(arena, "in %s: %s", xr_base_name(facts->tracer), finding->detail);
	}
	XR_PUSH(arena, &target->specs, spec);
}

/* What worked in part on the baseline can still get worse. */
static void excuse_old_failures(struct xr_arena *arena, const struct xr_snapshot *baseline,
				struct xr_spec_assessment *spec)
{
	XR_SCRATCH(scratch);
	const struct xr_spec_facts *old = xr_snapshot_counterpart(baseline, spec->facts);

	if (!old)
		return;
	xr_findings earlier = own_findings(scratch, old);
	const struct xr_need *need = spec->facts->need ? &spec->facts->need->need : NULL;
	/* The tracer ran without such a hook, and now attaches it. */
	bool may_be_new = need && (need->takes_all || need->optional) && spec->facts->reach == XR_ATTACHES;

	XR_EACH (finding, &spec->findings) {
		bool had_it = has_status(&earlier, finding->status) || old->saved_statuses >> finding->status & 1;
		/* To a tracer, clones beside the symbol are not the same as clones in its place. */
		bool is_worse = spec->facts->need && !spec->facts->is_usable;

		if (finding->fails && (had_it || !may_be_new) && (!old->is_usable || (had_it && !is_worse)))
			xr_excuse(arena, finding, "not new");
	}
}

static void add_doubts(struct xr_arena *arena, struct xr_assessment *target, const struct xr_policy *policy)
{
	struct xr_text detail = { .arena = arena };
	xr_strings doubts = { 0 };
	size_t count = 0;

	XR_EACH (spec, &target->snapshot->specs) {
		count += spec->doubts.count != 0;
		XR_EACH (doubt, &spec->doubts)
			XR_PUSH(arena, &doubts, *doubt);
	}
	if (!count)
		return;
	xr_sort_unique(&doubts);
	xr_text_format(&detail, "%zu spec%s", count, xr_plural(count));
	for (size_t i = 0; i < XR_MIN(doubts.count, (size_t)MAX_NAMED); i++)
		xr_text_format(&detail, "%s %s", i ? ";" : ":", doubts.items[i]);
	add(arena, &target->findings, XR_STATUS_UNVERIFIED, xr_text_string(&detail));
	target->findings.items->fails = xr_policy_fails(policy, XR_STATUS_UNVERIFIED, false, false);
	target->fails |= target->findings.items->fails;
}

struct xr_assessment xr_assess(struct xr_arena *arena, const char *label, const struct xr_snapshot *snapshot,
			       const struct xr_snapshot *baseline, const struct xr_policy *policy, bool only_new)
{
	struct xr_assessment target = { .label = label, .snapshot = snapshot, .baseline = baseline };

	XR_EACH (facts, &snapshot->specs)
		assess_spec(arena, &target, facts, policy);
	xr_excuse_alternatives(arena, &target);
	XR_EACH (spec, &target.specs) {
		if (only_new && baseline)
			excuse_old_failures(arena, baseline, spec);
		XR_EACH (finding, &spec->findings)
			spec->fails |= finding->fails;
		target.fails |= spec->fails;
	}
	add_doubts(arena, &target, policy);
	if (snapshot->has_tracers)
		add(arena, &target.findings, XR_STATUS_NOT_CHECKED,
		    "what the verifier allows, targets that a loader sets at run time, and constants that scripts "
		    "take from headers");
	return target;
}

struct xr_assessment xr_assess_unreadable(struct xr_arena *arena, const char *label, const struct xr_error *error)
{
	struct xr_assessment target = { .label = label, .fails = true };
	const char *detail = xr_format(arena, "%s%s%s", error->file, *error->file ? ": " : "", error->message);

	XR_PUSH(arena, &target.findings,
		(struct xr_finding){
			.status = XR_STATUS_UNREADABLE, .fails = true, .detail = xr_escaped(arena, detail) });
	return target;
}
