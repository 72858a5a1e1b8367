#include "probe/resolve.h"

#include "args/args.h"
#include "object/symbol_name.h"
#include "probe/define.h"
#include "probe/family.h"
#include "probe/whole_list.h"
#include "sites/search.h"
#include "tracefs/definition.h"

#include <inttypes.h>

enum {
	DEFAULT_MAX_PROBES = 65536
};

bool xr_refusal_is_expected(const struct xr_resolution *resolution, const struct xr_site *site)
{
	return xr_point_is_glob(&resolution->spec->point) || site->verdict.reason == XR_REASON_NOT_TEXT;
}

static bool has_unexpected_refusal(const struct xr_resolution *resolution)
{
	XR_EACH (site, &resolution->sites)
		if (xr_verdict_refuses(&site->verdict) && !xr_refusal_is_expected(resolution, site))
			return true;
	return false;
}

/* The kernel takes func+N however large N is, but beyond its end that is no longer the function asked for. */
static void refuse_offset_past_end(struct xr_run *run, const struct xr_point *point, struct xr_site *site)
{
	if (point->kind != XR_POINT_OFFSET || !site->symbol || site->symbol->address == site->origin - point->number ||
	    xr_is_linker_mark(point->function))
		return;
	site->verdict = (struct xr_verdict){
		.judgement = XR_MAX(site->verdict.judgement, XR_UNSAFE),
		.reason = XR_REASON_PAST_END,
		.text = xr_format(
			run->arena, "offset %" PRIu64 " lies past the end of %s; to probe that place, ask for %s",
			point->number, site->function, xr_object_describe(run->arena, site->object, site->origin)),
	};
}

/* Sites that settle on one address are one probe: the kernel refuses an exact repeat. */
static enum xr_code settle_sites(struct xr_run *run, struct xr_resolution *resolution)
{
	XR_SCRATCH(scratch);
	struct xr_map seen = { 0 };
	size_t kept = 0;

	XR_EACH (site, &resolution->sites) {
		XR_TRY(xr_family_of(run->target)->settle_site(run, resolution->spec, site));
		refuse_offset_past_end(run, &resolution->spec->point, site);
		const uint64_t key[] = { (uintptr_t)site->object, site->address };
		void **slot = xr_map_slot(scratch, &seen, key, sizeof(key));

		if (!*slot || !site->object->symtab->has_addresses)
			resolution->sites.items[kept++] = *site;
		*slot = &seen;
	}
	resolution->sites.count = kept;
	return XR_OK;
}

static enum xr_code judge_line(struct xr_run *run, const struct xr_entry *entry, const struct xr_resolution *resolution,
			       struct xr_site *site)
{
	XR_SCRATCH(scratch);
	struct xr_verdict verdict;

	XR_TRY(xr_judge_line(scratch, run->target, xr_draft_line(run, scratch, entry, resolution, site), &verdict,
			     run->err));
	if (verdict.judgement > site->verdict.judgement)
		site->verdict = (struct xr_verdict){ .judgement = verdict.judgement,
						     .reason = verdict.reason,
						     .text = xr_strdup(run->arena, verdict.text) };
	return XR_OK;
}

static void fail_without_usable_site(struct xr_run *run, struct xr_resolution *resolution)
{
	const struct xr_site *unreadable = NULL;

	XR_EACH (site, &resolution->sites) {
		if (xr_site_is_usable(site))
			return;
		if (!unreadable && site->args_problem && !xr_verdict_refuses(&site->verdict))
			unreadable = site;
	}
	if (unreadable)
		xr_resolution_fail(run, resolution, XR_ARG_UNAVAILABLE, "%s", unreadable->args_problem);
	else
		xr_resolution_fail(run, resolution, XR_REFUSED, "%s", xr_describe_refusals(run, resolution));
}

/* The kernel gives each system call that it was built without a weak entry, which only returns ENOSYS. */
static void warn_of_absent_syscall(struct xr_run *run, struct xr_resolution *resolution)
{
	XR_EACH (site, &resolution->sites)
		if (site->syscall && site->symbol && site->symbol->weak && !xr_point_is_glob(&resolution->spec->point))
			xr_resolution_note(run, resolution, XR_WARNING,
					   "this kernel lacks the system call %s: %s is a stub that returns ENOSYS, "
					   "and other absent calls may share it",
					   site->syscall, site->symbol->name);
}

static enum xr_code resolve_spec(struct xr_run *run, const struct xr_entry *entry, struct xr_resolution *resolution)
{
	size_t most = run->opts->max_probes ? run->opts->max_probes : DEFAULT_MAX_PROBES;

	XR_TRY(xr_family_of(run->target)->find_sites(run, resolution));
	if (resolution->sites.count > most) {
		xr_resolution_fail(run, resolution, XR_INVALID,
				   "it has %zu sites, more than the limit of %zu; narrow it, or raise --max-probes",
				   resolution->sites.count, most);
		resolution->sites.count = 0;
	}
	if (resolution->failure != XR_RESOLVED)
		return XR_OK;
	XR_TRY(settle_sites(run, resolution));
	XR_TRY(xr_resolve_args(run, resolution));
	if (resolution->failure != XR_RESOLVED)
		return XR_OK;
	XR_EACH (site, &resolution->sites) {
		XR_TRY(xr_family_of(run->target)->place_site(run, site));
		if (xr_site_is_usable(site))
			XR_TRY(judge_line(run, entry, resolution, site));
	}
	warn_of_absent_syscall(run, resolution);
	fail_without_usable_site(run, resolution);
	return XR_OK;
}

static struct xr_resolution *choose(const struct xr_outcome *outcome)
{
	struct xr_resolution *chosen = outcome->tried.items;

	XR_EACH (resolution, &outcome->tried) {
		bool is_final = resolution->failure == XR_RESOLVED || resolution->failure == XR_INVALID;

		if (is_final || (chosen->failure == XR_MISSING && resolution->failure != XR_MISSING))
			chosen = resolution;
	}
	return chosen;
}

static enum xr_code resolve_entry(struct xr_run *run, struct xr_outcome *outcome)
{
	const struct xr_entry *entry = outcome->entry;

	if (entry->problem)
		XR_PUSH(run->arena, &outcome->tried,
			(struct xr_resolution){ .failure = XR_INVALID, .why = entry->problem });
	for (size_t i = 0; !entry->problem && i < entry->alternatives.count; i++) {
		struct xr_resolution resolution = { .spec = &entry->alternatives.items[i] };

		XR_TRY(resolve_spec(run, entry, &resolution));
		XR_PUSH(run->arena, &outcome->tried, resolution);
		if (resolution.failure == XR_RESOLVED || resolution.failure == XR_INVALID)
			break;
	}
	outcome->chosen = choose(outcome);
	return XR_OK;
}

const char *xr_strict_objection(const struct xr_resolution *resolution)
{
	if (resolution->crowding)
		return resolution->crowding;
	if (has_unexpected_refusal(resolution))
		return "some of its sites are refused";
	XR_EACH (site, &resolution->sites) {
		if (xr_site_is_usable(site) && xr_verdict_is_undecided(&site->verdict))
			return "these files cannot tell whether the target accepts it";
		if (site->args_problem && !xr_verdict_refuses(&site->verdict) &&
		    !xr_point_is_glob(&resolution->spec->point))
			return "a value cannot be read at some of its sites";
	}
	return NULL;
}

static enum xr_code expect_points(struct xr_run *run, const struct xr_list *list)
{
	xr_points points = { 0 };

	XR_EACH (entry, &list->entries)
		for (size_t i = 0; !entry->problem && i < entry->alternatives.count; i++)
			XR_PUSH(run->arena, &points, &entry->alternatives.items[i].point);
	return xr_expect_points(run, &points);
}

enum xr_code xr_resolve_list(struct xr_run *run, const struct xr_list *list, xr_outcomes *out)
{
	*out = (xr_outcomes){ 0 };
	XR_TRY(expect_points(run, list));
	XR_RESERVE(run->arena, out, list->entries.count);
	XR_EACH (entry, &list->entries) {
		struct xr_outcome outcome = { .entry = entry };

		XR_TRY(resolve_entry(run, &outcome));
		XR_PUSH(run->arena, out, outcome);
	}
	xr_define_sites(run, out);
	XR_TRY(xr_find_crowding(run, out));
	XR_EACH (outcome, out) {
		enum xr_failure failure = outcome->chosen->failure;

		outcome->excused = failure == XR_MISSING && outcome->entry->optional;
		outcome->failed = failure == XR_RESOLVED
					  ? xr_run_has(run, XR_STRICT) && xr_strict_objection(outcome->chosen)
					  : !outcome->excused;
	}
	return XR_OK;
}
