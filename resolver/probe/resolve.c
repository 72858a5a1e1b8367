#include "probe/resolve.h"
#include "flow/flow.h"

#include "base/progress.h"
#include "counts/miscounts.h"
#include "object/symbol_name.h"
#include "probe/define.h"
#include "probe/family.h"
#include "probe/judge.h"
#include "probe/substitutes.h"
#include "probe/unrecorded.h"
#include "probe/whole_list.h"
#include "sites/search.h"
#include "sites/syscalls.h"

#include <inttypes.h>

enum {
	DEFAULT_MAX_PROBES = 65536,
	MANY_SITES = 1000,
};

bool xr_refusal_is_expected(const struct xr_resolution *resolution, const struct xr_site *site)
{
	return (xr_point_is_glob(&resolution->spec->point) && site->verdict.reason != XR_REASON_LIMIT) ||
	       site->verdict.reason == XR_REASON_NOT_TEXT;
}

const char *xr_site_loss(const struct xr_resolution *resolution, const struct xr_site *site)
{
	if (xr_refusal_is_expected(resolution, site))
		return NULL;
	return xr_verdict_refuses(&site->verdict) ? site->verdict.text : site->args_problem;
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

static void report_site(const struct xr_run *run, const struct xr_resolution *resolution, const struct xr_site *site,
			const char *what)
{
	if (resolution->sites.count >= MANY_SITES)
		xr_report_progress(&run->target->opts, (size_t)(site - resolution->sites.items),
				   resolution->sites.count, what);
}

/* Sites that settle on one address are one probe: the kernel refuses an exact repeat. */
static enum xr_code settle_sites(struct xr_run *run, const struct xr_family *family, struct xr_resolution *resolution)
{
	XR_SCRATCH(scratch);
	const struct xr_purpose purpose = xr_purpose_of(resolution->spec);
	struct xr_map seen = { 0 };
	size_t kept = 0;

	XR_EACH (site, &resolution->sites) {
		report_site(run, resolution, site, "sites judged");
		XR_TRY(family->settle_site(run, &purpose, site));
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

static void count_lost_sites(struct xr_run *run, struct xr_resolution *resolution)
{
	const struct xr_site *first = NULL;
	size_t count = 0;

	XR_EACH (site, &resolution->sites)
		if (xr_site_loss(resolution, site) && !count++)
			first = site;
	if (!first)
		return;
	const char *place = xr_object_describe(run->arena, first->object, first->address);
	const char *why = xr_site_loss(resolution, first);

	xr_resolution_gap(run, resolution, XR_STATUS_PARTLY_REFUSED, "%zu of %zu sites cannot be used; %s", count,
			  resolution->sites.count,
			  xr_starts_with(why, place) ? why : xr_format(run->arena, "%s: %s", place, why));
}

static void note_maxactive(struct xr_run *run, const struct xr_resolution *resolution)
{
	const struct xr_point *point = &resolution->spec->point;

	XR_EACH (site, &resolution->sites) {
		if (!point->is_return || point->maxactive || !xr_site_is_usable(site))
			continue;
		const bool is_kprobe = site->place->kind == XR_EVENT_KPROBE;

		if (is_kprobe || (site->place->kind == XR_EVENT_FPROBE &&
				  !xr_kernel_follows(run->target, XR_FEATURE_FPROBE_ON_GRAPH)))
			xr_say(run->messages, XR_NOTE,
			       "a return %s for each CPU, and misses any more; for a function that sleeps, write "
			       "%%return(N)",
			       is_kprobe ? "probe follows 10 calls at once, or two"
					 : "fprobe follows two calls at once");
	}
}

/* Lines and inlined calls have moved off such instructions, and an exit is meant to fire only when it is taken. */
static void report_conditions(struct xr_run *run, struct xr_resolution *resolution)
{
	XR_EACH (site, &resolution->sites) {
		const bool is_chosen = site->kind == XR_SITE_OFFSET;

		if (!site->symbol || !site->object->arch.abi->has_predicates || site->exit ||
		    (!is_chosen && (site->kind != XR_SITE_ENTRY || site->object->kind != XR_OBJECT_USER)))
			continue;
		XR_SCRATCH(scratch);
		const struct xr_flow flow = xr_flow_of(scratch, site->object, site->symbol);
		const struct xr_step *step = xr_flow_step_at(&flow, site->address);

		if (!step || !step->instruction.is_predicated)
			continue;
		const char *text = xr_format(scratch, "%s has a condition, and the probe fires only when that holds",
					     xr_object_describe(scratch, site->object, site->address));

		if (is_chosen)
			xr_resolution_note(run, resolution, XR_NOTE, "%s", text);
		else
			xr_resolution_gap(run, resolution, XR_STATUS_MISSED_HITS, "%s; probe a caller", text);
	}
}

static void limit_sites(struct xr_run *run, struct xr_resolution *resolution)
{
	size_t most = run->opts->max_probes ? run->opts->max_probes : DEFAULT_MAX_PROBES;

	if (resolution->sites.count > most) {
		xr_resolution_fail(run, resolution, XR_INVALID,
				   "it has %zu sites, more than the limit of %zu; narrow it, or raise --max-probes",
				   resolution->sites.count, most);
		resolution->sites.count = 0;
	}
}

static enum xr_code resolve_spec(struct xr_run *run, const struct xr_entry *entry, struct xr_resolution *resolution)
{
	const struct xr_family *family;

	XR_TRY(xr_choose_family(run, resolution, &family));
	if (resolution->failure != XR_RESOLVED || (!family->names_event && !xr_vet_syscall(run, resolution)))
		return XR_OK;
	XR_TRY(family->find_sites(run, resolution));
	limit_sites(run, resolution);
	if (resolution->failure != XR_RESOLVED)
		return XR_OK;
	if (!family->names_event)
		XR_TRY(settle_sites(run, family, resolution));
	if (resolution->spec->point.is_return && family->probe_exits) {
		family->probe_exits(run, resolution);
		limit_sites(run, resolution);
	}
	XR_TRY(family->resolve_args(run, resolution));
	if (resolution->failure != XR_RESOLVED)
		return XR_OK;
	XR_EACH (site, &resolution->sites) {
		report_site(run, resolution, site, "lines checked");
		if (family->place_site)
			XR_TRY(family->place_site(run, site));
		if (xr_site_is_usable(site))
			XR_TRY(xr_judge_site_text(run, entry, resolution, site));
	}
	fail_without_usable_site(run, resolution);
	if (resolution->failure != XR_RESOLVED)
		return XR_OK;
	count_lost_sites(run, resolution);
	xr_report_unrecorded(run, resolution);
	report_conditions(run, resolution);
	note_maxactive(run, resolution);
	/* An event counts for itself, whatever became of the function that describes its parameters. */
	if (!family->names_event)
		xr_report_miscounts(run, resolution);
	return XR_OK;
}

static bool has_failing_gap(const struct xr_run *run, const struct xr_resolution *resolution)
{
	XR_EACH (gap, &resolution->gaps)
		if (xr_policy_fails_gap(&run->policy, gap->status))
			return true;
	return false;
}

enum merit { /* of an alternative */
	ABSENT,
	UNUSABLE,
	INCOMPLETE,
	FINAL, /* it works, or is the user's mistake, which a later alternative must not hide */
};

static enum merit merit_of(const struct xr_run *run, const struct xr_resolution *resolution)
{
	if (resolution->failure == XR_RESOLVED)
		return has_failing_gap(run, resolution) ? INCOMPLETE : FINAL;
	if (resolution->failure == XR_INVALID)
		return FINAL;
	return resolution->failure == XR_MISSING ? ABSENT : UNUSABLE;
}

static struct xr_resolution *choose(const struct xr_run *run, const struct xr_outcome *outcome)
{
	struct xr_resolution *chosen = outcome->tried.items;

	XR_EACH (resolution, &outcome->tried)
		if (merit_of(run, resolution) > merit_of(run, chosen))
			chosen = resolution;
	return chosen;
}

/* MODULE:FUNC looks the same until it has sites. */
static bool is_event(const struct xr_resolution *resolution)
{
	const struct xr_site *site = resolution->sites.count ? resolution->sites.items : NULL;

	return resolution->spec->point.scope &&
	       (!site || site->kind == XR_SITE_EVENT || (site->place && site->place->kind == XR_EVENT_TRACEPOINT));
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
		if (!is_event(&resolution) &&
		    (resolution.failure == XR_REFUSED || (resolution.failure == XR_MISSING && !resolution.sites.count)))
			XR_TRY(xr_suggest_tracepoints(run, &resolution));
		XR_PUSH(run->arena, &outcome->tried, resolution);
		if (merit_of(run, &resolution) == FINAL)
			break;
	}
	outcome->chosen = choose(run, outcome);
	return XR_OK;
}

enum xr_check_status xr_failure_status(enum xr_failure failure, bool is_inlined_return)
{
	static const enum xr_check_status statuses[] = {
		[XR_MISSING] = XR_STATUS_MISSING,
		[XR_REFUSED] = XR_STATUS_REFUSED,
		[XR_ARG_UNAVAILABLE] = XR_STATUS_ARG_UNAVAILABLE,
		[XR_INVALID] = XR_STATUS_INVALID,
	};

	return failure == XR_REFUSED && is_inlined_return ? XR_STATUS_INLINED : statuses[failure];
}

bool xr_fails_as_undecided(const struct xr_run *run, const struct xr_resolution *resolution)
{
	if (!xr_policy_fails(&run->policy, XR_STATUS_UNVERIFIED, false, false))
		return false;
	XR_EACH (site, &resolution->sites)
		if (xr_site_is_usable(site) && xr_verdict_is_undecided(&site->verdict))
			return true;
	return false;
}

static bool fails(const struct xr_run *run, const struct xr_resolution *resolution)
{
	bool is_inlined_return = resolution->only_inlined && resolution->spec->point.is_return;

	if (resolution->failure == XR_RESOLVED)
		return has_failing_gap(run, resolution) || xr_fails_as_undecided(run, resolution);
	return !run->policy.allow[xr_failure_status(resolution->failure, is_inlined_return)];
}

static enum xr_code expect_points(struct xr_run *run, const struct xr_list *list)
{
	xr_points points = { 0 };

	XR_EACH (entry, &list->entries)
		for (size_t i = 0; !entry->problem && i < entry->alternatives.count; i++)
			XR_PUSH(run->arena, &points, &entry->alternatives.items[i].point);
	return xr_expect_points(run, &points);
}

struct turn {
	const char *module; /* the first with a symbol for it, or "" */
	uint64_t address;   /* of that symbol, or else of one in the main object; or 0 */
	struct xr_outcome *outcome;
};

static int by_place(const void *a, const void *b)
{
	const struct turn *first = a, *second = b;
	int by_name = strcmp(first->module, second->module);

	if (by_name)
		return by_name;
	return first->address != second->address ? XR_ORDER(first->address, second->address)
						 : XR_ORDER(first->outcome, second->outcome);
}

static enum xr_code find_turn(struct xr_run *run, struct xr_outcome *outcome, struct turn *out)
{
	XR_SCRATCH(scratch);
	const struct xr_entry *entry = outcome->entry;
	const char *function =
		entry->problem || !entry->alternatives.count ? NULL : entry->alternatives.items[0].point.function;
	xr_objects objects = { 0 };

	*out = (struct turn){ "", 0, outcome };
	if (function && !xr_is_glob(function))
		XR_TRY(xr_target_objects(scratch, run->target, function, &objects, run->err));
	for (size_t i = 0; i < objects.count && !*out->module; i++) {
		const struct xr_symbol *symbol = xr_symtab_family(objects.items[i]->symtab, function);

		out->module = objects.items[i]->kind == XR_OBJECT_MODULE ? objects.items[i]->name : "";
		out->address = symbol ? symbol->address : 0;
	}
	return XR_OK;
}

/* Neighbours are taken together: they share a unit, and a module's DWARF is given back when work moves on. */
static enum xr_code resolve_entries(struct xr_run *run, xr_outcomes *outcomes)
{
	XR_SCRATCH(scratch);
	struct turn *turns = XR_NEW(scratch, struct turn, outcomes->count);

	for (size_t i = 0; i < outcomes->count; i++)
		XR_TRY(find_turn(run, &outcomes->items[i], &turns[i]));
	xr_sort(turns, outcomes->count, sizeof(*turns), by_place);
	for (size_t i = 0; i < outcomes->count; i++) {
		xr_report_progress(&run->target->opts, i, outcomes->count, "specs resolved");
		XR_TRY(resolve_entry(run, turns[i].outcome));
	}
	return XR_OK;
}

enum xr_code xr_resolve_list(struct xr_run *run, const struct xr_list *list, xr_outcomes *out)
{
	*out = (xr_outcomes){ 0 };
	XR_TRY(expect_points(run, list));
	XR_RESERVE(run->arena, out, list->entries.count);
	XR_EACH (entry, &list->entries)
		XR_PUSH(run->arena, out, { .entry = entry });
	XR_TRY(resolve_entries(run, out));
	xr_refuse_shared_tracepoints(run, out);
	xr_refuse_clashing_returns(run, out);
	xr_refuse_excess_sites(run, out);
	XR_TRY(xr_define_sites(run, out));
	XR_EACH (outcome, out) {
		outcome->excused = outcome->chosen->failure == XR_MISSING && outcome->entry->optional;
		outcome->failed = !outcome->excused && fails(run, outcome->chosen);
	}
	return XR_OK;
}
