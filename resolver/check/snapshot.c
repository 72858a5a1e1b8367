#include "check/snapshot.h"

#include "args/enumerators.h"
#include "check/renames.h"
#include "check/source_file.h"
#include "dwarf/outline.h"
#include "lineage/likely.h"
#include "object/symbol_name.h"

struct camera {
	struct xr_arena *arena; /* the snapshot's */
	struct xr_run *run;
	struct xr_snapshot_needs needs;
	struct xr_snapshot *snapshot;
	struct xr_map files_seen;
	struct xr_sources sources;
	struct xr_rename_finder renames;
	struct xr_need_judge judge;
};

static const char *keep(const struct camera *camera, const char *string)
{
	return string ? xr_escaped(camera->arena, string) : NULL;
}

static xr_strings keep_all(const struct camera *camera, const xr_strings *strings)
{
	xr_strings kept = { 0 };

	XR_EACH (string, strings)
		XR_PUSH(camera->arena, &kept, keep(camera, *string));
	return kept;
}

static xr_missing_members keep_members(const struct camera *camera, const xr_missing_members *members)
{
	xr_missing_members kept = { 0 };

	XR_EACH (member, members)
		XR_PUSH(camera->arena, &kept,
			(struct xr_missing_member){ keep(camera, member->owner), keep(camera, member->name),
						    keep_all(camera, &member->suggestions) });
	return kept;
}

static xr_renames keep_successors(const struct camera *camera, const struct xr_resolution *resolution)
{
	xr_renames kept = { 0 };

	XR_EACH (likely, &resolution->successors)
		XR_PUSH(camera->arena, &kept,
			(struct xr_rename){ keep(camera, likely->name), xr_likely_evidence(camera->arena, likely) });
	return kept;
}

/* So that a list that is only spaced anew still matches its saved report. */
static const char *keep_spec(const struct camera *camera, const char *text)
{
	return keep(camera, xr_single_spaced(camera->run->arena, text));
}

static struct xr_signature keep_signature(struct camera *camera, const struct xr_signature *found)
{
	struct xr_signature kept = { .known = found->known,
				     .return_type = keep(camera, found->return_type),
				     .variadic = found->variadic };

	XR_EACH (parameter, &found->parameters)
		XR_PUSH(camera->arena, &kept.parameters,
			(struct xr_parameter){ keep(camera, parameter->name), keep(camera, parameter->c_type) });
	return kept;
}

static enum xr_code add_signature(struct camera *camera, const struct xr_site *site, struct xr_signature *out)
{
	struct xr_signature found = { 0 };

	XR_TRY(xr_site_signature(camera->run, site, &found));
	*out = keep_signature(camera, &found);
	return XR_OK;
}

/* An unoptimised user function is probed behind its prologue. */
static bool is_at_plain_entry(const struct xr_resolution *resolution, const struct xr_site *site)
{
	return resolution->spec->point.kind == XR_POINT_ENTRY && site->kind == XR_SITE_ENTRY && site->symbol &&
	       xr_symbol_role(site->symbol->name) == XR_ROLE_WHOLE &&
	       (site->object->kind != XR_OBJECT_USER || site->exit ||
		site->address - site->origin <= site->symbol->local_entry);
}

/* Only at an entry does the source decide where a value is. A global's place changes with every build. */
static void add_values(struct camera *camera, const struct xr_arg *args, size_t count, bool is_at_entry,
		       struct xr_function_facts *function)
{
	for (size_t i = 0; i < count; i++) {
		const struct xr_arg *arg = &args[i];

		if (!arg->c_type)
			continue;
		struct xr_value_facts value = { .expression = keep(camera, arg->source),
						.c_type = keep(camera, arg->c_type) };

		if (is_at_entry && arg->type && !strchr(arg->fetch, '@'))
			value.fetch = xr_format(camera->arena, "%s:%s", arg->fetch, arg->type);
		XR_EACH (step, &arg->members)
			XR_PUSH(camera->arena, &value.members,
				(struct xr_member_step){ keep(camera, step->owner), keep(camera, step->name),
							 keep(camera, step->c_type), step->bit_offset });
		XR_PUSH(camera->arena, &function->values, value);
	}
}

/* A filter's test of an enum counts as a value, whose type is what the test means in enumerators. */
static enum xr_code add_enumerators(struct camera *camera, const struct xr_site *site,
				    struct xr_function_facts *function)
{
	xr_enum_tests tests;

	XR_TRY(xr_find_enum_tests(camera->run, site, &tests));
	XR_EACH (each, &tests)
		XR_PUSH(camera->arena, &function->values,
			(struct xr_value_facts){ .expression = keep(camera, each->test),
						 .c_type = keep(camera, each->sense) });
	return XR_OK;
}

static void add_file(struct camera *camera, const struct xr_site *site)
{
	/* A unit keeps only those of a header's functions that it uses, so their absence would prove nothing. */
	if (!site->scope.unit || !site->file || xr_ends_with(site->file, ".h") ||
	    !xr_set_add(camera->run->arena, &camera->files_seen, site->file))
		return;
	xr_strings names = xr_functions_beside(camera->run->arena, site->object->dwarf, site->scope);

	XR_PUSH(camera->arena, &camera->snapshot->files,
		(struct xr_file_facts){ keep(camera, site->file), keep_all(camera, &names) });
}

/* One for each function in the source, however many copies it has. */
static enum xr_code add_functions(struct camera *camera, const struct xr_resolution *resolution,
				  struct xr_spec_facts *spec)
{
	XR_SCRATCH(scratch);
	XR_VEC(struct xr_function_facts *) functions = { 0 };
	struct xr_map known = { 0 };

	XR_EACH (site, &resolution->sites) {
		xr_dwarf_turn_to(camera->run->target, site->object);
		const char *name = site->function ? site->function : site->symbol ? site->symbol->name : NULL;

		if (!name)
			continue;
		const char *key = xr_format(scratch, "%s %s", name, site->file ? xr_path_tail(site->file) : "");
		struct xr_function_facts *function = xr_map_get(&known, key);

		if (!function) {
			function = XR_NEW(scratch, struct xr_function_facts, 1);
			function->name = keep(camera, name);
			function->module =
				site->object->kind == XR_OBJECT_MODULE ? keep(camera, site->object->name) : NULL;
			function->file = keep(camera, site->file);
			XR_TRY(add_signature(camera, site, &function->signature));
			xr_map_put(scratch, &known, key, function);
			XR_PUSH(scratch, &functions, function);
			add_file(camera, site);
		}
		if (!function->values.count && !site->args_problem) {
			add_values(camera, site->args.items, site->args.count, is_at_plain_entry(resolution, site),
				   function);
			XR_TRY(add_enumerators(camera, site, function));
		}
		if (!spec->statement && resolution->spec->point.kind == XR_POINT_LINE)
			XR_TRY(xr_describe_statement(camera->arena, &camera->sources, site, &spec->statement));
	}
	XR_EACH (function, &functions)
		XR_PUSH(camera->arena, &spec->functions, **function);
	return XR_OK;
}

static bool has_offset(const char *fetch)
{
	for (const char *at = fetch; at && (at = strchr(at, '(')); at++)
		if (at - fetch >= 2 && xr_is_name_char(at[-1]) && !(at[-1] == '0' && strchr("+-u", at[-2])))
			return true;
	return false;
}

static void add_verdicts(struct camera *camera, const struct xr_outcome *outcome, struct xr_spec_facts *spec)
{
	xr_strings doubts = { 0 };

	spec->site_count = outcome->chosen->sites.count;
	XR_EACH (site, &outcome->chosen->sites) {
		spec->is_address = outcome->chosen->spec->point.kind == XR_POINT_ADDRESS;
		XR_EACH (arg, &site->args)
			spec->has_raw_offsets |= !arg->c_type && has_offset(arg->source);
		spec->is_event = site->kind == XR_SITE_EVENT;
		spec->records_every_field = spec->is_event && site->args.count && !outcome->chosen->spec->args.count;
		spec->refused_count += xr_site_loss(outcome->chosen, site) != NULL;
		if (!site->definition)
			continue;
		XR_PUSH(camera->arena, &spec->definitions,
			keep(camera, xr_definition_text(camera->run->arena, site->definition)));
		if (xr_verdict_is_undecided(&site->verdict))
			XR_PUSH(camera->run->arena, &doubts,
				site->verdict.text ? site->verdict.text : "these files cannot tell");
	}
	XR_EACH (gap, &outcome->chosen->gaps)
		XR_PUSH(camera->arena, &spec->gaps, (struct xr_gap){ gap->status, keep(camera, gap->text) });
	xr_sort_unique(&doubts);
	spec->doubts = keep_all(camera, &doubts);
}

static enum xr_code add_renames(struct camera *camera, const struct xr_resolution *resolution,
				struct xr_spec_facts *spec)
{
	const struct xr_spec_facts *old =
		camera->needs.baseline ? xr_snapshot_counterpart(camera->needs.baseline, spec) : NULL;
	bool has_history = old && old->functions.count && old->chosen && xr_equal(old->chosen, spec->chosen);
	xr_renames found = { 0 };

	XR_TRY(xr_find_renames(&camera->renames, resolution, has_history ? old->functions.items : NULL, &found));
	XR_EACH (rename, &found)
		XR_PUSH(camera->arena, &spec->renames,
			(struct xr_rename){ keep(camera, rename->name), keep(camera, rename->evidence) });
	return XR_OK;
}

static enum xr_code add_outcome(struct camera *camera, const struct xr_outcome *outcome)
{
	const struct xr_entry *entry = outcome->entry;
	const struct xr_resolution *chosen = outcome->chosen;
	struct xr_spec_facts spec = {
		.text = keep_spec(camera, entry->text + (entry->optional && entry->text[0] == '?')),
		.list = keep(camera, entry->list),
		.line = entry->line,
		.optional = entry->optional,
		.excused = outcome->excused,
		.is_usable = chosen->failure == XR_RESOLVED,
		.failure = chosen->failure,
		.why = keep(camera, chosen->absence ? chosen->absence : chosen->why),
		.function_is_missing = chosen->absence != NULL,
		.renames = keep_successors(camera, chosen),
		.missing_members = keep_members(camera, &chosen->missing_members),
		.only_inlined = chosen->only_inlined,
		.inlined_in = keep_all(camera, &chosen->inlined_in),
		.clones = keep_all(camera, &chosen->clones),
		.namesakes = keep_all(camera, &chosen->namesakes),
	};

	if (chosen->spec) {
		spec.chosen = keep_spec(camera, chosen->spec->text);
		spec.is_fallback = chosen != outcome->tried.items;
		spec.is_return = chosen->spec->point.is_return;
		add_verdicts(camera, outcome, &spec);
		spec.fetches = chosen->spec->args.count || spec.records_every_field;
		if (camera->needs.history)
			XR_TRY(add_functions(camera, chosen, &spec));
		if (spec.function_is_missing && camera->needs.advice)
			XR_TRY(add_renames(camera, chosen, &spec));
	}
	XR_PUSH(camera->arena, &camera->snapshot->specs, spec);
	return XR_OK;
}

static void add_hook(struct camera *camera, const struct xr_attachment *attachment, struct xr_spec_facts *spec)
{
	const struct xr_object *object = attachment->object;
	struct xr_function_facts function = {
		.name = keep(camera, attachment->hook),
		.module = object && object->kind == XR_OBJECT_MODULE ? keep(camera, object->name) : NULL,
		.signature = keep_signature(camera, &attachment->signature),
	};

	add_values(camera, attachment->values.items, attachment->values.count, false, &function);
	XR_PUSH(camera->arena, &spec->functions, function);
}

/* The need with what it reads on this target. Only where each read lies outlives the target. */
static const struct xr_listed_need *keep_reads(struct camera *camera, const struct xr_listed_need *listed,
					       const struct xr_need *found)
{
	struct xr_listed_need *kept = xr_memdup(camera->arena, listed, sizeof(*listed));

	XR_EACH (read, &found->reads)
		XR_PUSH(camera->arena, &kept->need.reads,
			(struct xr_need_read){ .kind = read->kind, .position = read->position, .line = read->line });
	return kept;
}

static enum xr_code add_need(struct camera *camera, const struct xr_listed_need *listed)
{
	const struct xr_need *need = &listed->need;
	struct xr_attachment attachment;

	XR_TRY(xr_judge_need(&camera->judge, need, &attachment));
	const struct xr_resolution *search = &attachment.search;
	struct xr_spec_facts spec = {
		.text = keep_spec(camera, need->text),
		.list = keep(camera, need->source ? need->source : listed->file),
		.tracer = listed->is_plain ? NULL : keep(camera, listed->file),
		.line = need->line,
		.optional = need->optional,
		.excused = need->optional && attachment.reach == XR_FINDS_NOTHING,
		.is_usable = true,
		.need = need->find_reads ? keep_reads(camera, listed, attachment.need) : listed,
		.reach = attachment.reach,
		.function_is_missing = search->absence != NULL,
		.renames = keep_successors(camera, search),
		.missing_members = keep_members(camera, &search->missing_members),
		.doubts = keep_all(camera, &attachment.doubts),
		.only_inlined = search->only_inlined,
		.inlined_in = keep_all(camera, &search->inlined_in),
		.clones = keep_all(camera, &search->clones),
	};

	spec.chosen = spec.text;
	XR_EACH (flaw, &attachment.flaws) {
		flaw->detail = keep(camera, flaw->detail);
		spec.is_usable &= !flaw->is_fatal;
		XR_PUSH(camera->arena, &spec.flaws, *flaw);
	}
	if (attachment.hook && camera->needs.history)
		add_hook(camera, &attachment, &spec);
	if (spec.function_is_missing && camera->needs.advice && !need->optional)
		XR_TRY(add_renames(camera, search, &spec));
	XR_PUSH(camera->arena, &camera->snapshot->specs, spec);
	return XR_OK;
}

static enum xr_code expect_needs(struct xr_run *run, const struct xr_list *list)
{
	xr_points points = { 0 };

	XR_EACH (listed, &list->needs)
		xr_expect_need(run->arena, &listed->need, &points);
	return points.count ? xr_expect_points(run, &points) : XR_OK;
}

static enum xr_code expect_renames(struct xr_run *run, const xr_outcomes *outcomes)
{
	XR_EACH (outcome, outcomes)
		if (outcome->chosen->absence && outcome->chosen->spec)
			XR_TRY(xr_expect_kindred(run->target, outcome->chosen->spec->point.function, run->err));
	return XR_OK;
}

enum xr_code xr_take_snapshot(struct xr_arena *arena, struct xr_run *run, const struct xr_list *list,
			      struct xr_snapshot_needs needs, struct xr_snapshot *out)
{
	struct camera camera = {
		.arena = arena,
		.run = run,
		.needs = needs,
		.snapshot = out,
		.sources = { .run = run, .arena = run->arena },
		.judge = { .run = run },
		.renames = { .run = run, .baseline = needs.baseline },
	};
	const struct xr_object *main = run->target->main;
	xr_outcomes outcomes = { 0 };

	*out = (struct xr_snapshot){
		.arch = keep(&camera, xr_arch_name(run->target->arch)),
		.release = keep(&camera, run->target->release),
		.build_id = main && main->build_id.size ? xr_hex(arena, main->build_id) : NULL,
		.has_tracers = list->tracer_file != NULL,
	};
	XR_TRY(expect_needs(run, list));
	XR_TRY(xr_resolve_list(run, list, &outcomes));
	if (needs.advice) {
		xr_explain_risks(run, &outcomes);
		XR_TRY(expect_renames(run, &outcomes));
	}
	for (size_t i = 0, next_need = 0; i <= outcomes.count; i++) {
		while (next_need < list->needs.count && list->needs.items[next_need].after == i)
			XR_TRY(add_need(&camera, &list->needs.items[next_need++]));
		if (i < outcomes.count)
			XR_TRY(add_outcome(&camera, &outcomes.items[i]));
	}
	xr_snapshot_index(arena, out);
	return XR_OK;
}

/* Files repeat one another's hooks, and their own, with other reads. Neither lines nor folders are stable. */
static const char *key_of(struct xr_arena *arena, struct xr_map *counts, const struct xr_spec_facts *spec)
{
	const char *stem = xr_format(arena, "%s\n%s", spec->text, xr_base_name(spec->tracer));
	size_t *count = xr_map_get(counts, stem);

	if (!count) {
		count = XR_NEW(arena, size_t, 1);
		xr_map_put(arena, counts, stem, count);
	}
	return xr_format(arena, "%s\n%zu", stem, ++*count);
}

void xr_snapshot_index(struct xr_arena *arena, struct xr_snapshot *snapshot)
{
	struct xr_map counts = { 0 };

	XR_EACH (spec, &snapshot->specs) {
		if (spec->tracer) {
			spec->key = key_of(arena, &counts, spec);
			xr_map_put(arena, &snapshot->spec_by_text, spec->key, spec);
		}
		xr_map_put(arena, &snapshot->spec_by_text, spec->text, spec);
		if (spec->chosen)
			xr_map_put(arena, &snapshot->spec_by_chosen, spec->chosen, spec);
	}
	XR_EACH (file, &snapshot->files)
		xr_map_put(arena, &snapshot->file_by_path, file->path, file);
}

const struct xr_spec_facts *xr_snapshot_counterpart(const struct xr_snapshot *snapshot,
						    const struct xr_spec_facts *spec)
{
	const struct xr_spec_facts *found = spec->key ? xr_map_get(&snapshot->spec_by_text, spec->key) : NULL;

	found = found ? found : xr_map_get(&snapshot->spec_by_text, spec->text);
	return found || !spec->chosen ? found : xr_map_get(&snapshot->spec_by_chosen, spec->chosen);
}
