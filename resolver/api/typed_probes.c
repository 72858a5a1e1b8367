/* Specs and their definitions, and what `lint` and `check` say of them. */
#include "api/typed.h"
#include "probe/family.h"

/* ---- Definitions ---- */

struct keeper {
	struct xr_typed *typed;
	const struct xr_run *run;
	const xr_printed_sites *printed; /* in the order of the specs and their sites */
	size_t printed_count;		 /* of those that were passed */
};

static const struct xr_arg_info *const *copy_args(struct xr_arena *arena, const struct xr_site *site)
{
	const struct xr_arg_info **args = XR_POINTERS(arena, &site->args);

	XR_EACH (arg, &site->args)
		args[arg - site->args.items] =
			XR_INFO(arena, struct xr_arg_info, .name = xr_strdup(arena, arg->name),
				.expression = xr_strdup(arena, arg->source), .fetch = xr_strdup(arena, arg->fetch),
				.type = xr_strdup(arena, arg->type), .c_type = xr_strdup(arena, arg->c_type));
	return args;
}

static void set_place(struct xr_arena *arena, const struct xr_place *place, struct xr_definition_info *info)
{
	info->kind = place->kind;
	info->place = xr_place_text(arena, place);
	info->module = xr_strdup(arena, place->module);
	info->system = xr_strdup(arena, place->system);
	info->name = xr_strdup(arena, place->name);
	info->offset = place->offset;
	info->semaphore = place->semaphore;
}

static void set_definition(struct xr_arena *arena, const struct xr_definition *definition,
			   struct xr_definition_info *info)
{
	info->text = xr_definition_text(arena, definition);
	info->events_file = xr_event_rules_of(definition->place.kind)->events_file;
	info->group = xr_strdup(arena, definition->group);
	info->event = xr_strdup(arena, definition->event);
	info->filter = xr_strdup(arena, definition->filter);
	info->is_return = definition->is_return;
}

static const struct xr_definition_info *keep_site(struct keeper *keeper, const struct xr_spec_info *spec,
						  const struct xr_site *site)
{
	struct xr_arena *arena = keeper->typed->arena;
	struct xr_definition_info *info =
		XR_INFO(arena, struct xr_definition_info, .spec = spec, .kind = xr_family_of(keeper->run->target)->kind,
			.symbol = site->symbol ? xr_strdup(arena, site->symbol->name) : NULL,
			.file = xr_strdup(arena, site->file), .line = site->file ? site->line : 0,
			.is_inlined = site->kind == XR_SITE_INLINED, .verdict = site->verdict.judgement,
			.reason = xr_reason_word(site->verdict.reason), .detail = xr_strdup(arena, site->verdict.text),
			.args = copy_args(arena, site), .args_problem = xr_strdup(arena, site->args_problem));

	if (site->place)
		set_place(arena, site->place, info);
	if (keeper->printed_count < keeper->printed->count && keeper->printed->items[keeper->printed_count] == site) {
		keeper->printed_count++;
		set_definition(arena, site->definition, info);
		XR_PUSH(arena, &keeper->typed->definitions, info);
	}
	return info;
}

static const struct xr_gap_info *const *copy_gaps(struct xr_arena *arena, const xr_gaps *gaps)
{
	const struct xr_gap_info **copies = XR_POINTERS(arena, gaps);

	XR_EACH (gap, gaps)
		copies[gap - gaps->items] = XR_INFO(arena, struct xr_gap_info, .status = xr_status_word(gap->status),
						    .detail = xr_strdup(arena, gap->text));
	return copies;
}

static const char *const *copy_notes(struct xr_arena *arena, const struct xr_resolution *resolution)
{
	const char **notes = XR_POINTERS(arena, &resolution->notes);

	XR_EACH (note, &resolution->notes)
		notes[note - resolution->notes.items] = xr_strdup(arena, note->text);
	return notes;
}

static const struct xr_member_info *const *copy_members(struct xr_arena *arena, const xr_missing_members *members)
{
	const struct xr_member_info **copies = XR_POINTERS(arena, members);

	XR_EACH (member, members)
		copies[member - members->items] =
			XR_INFO(arena, struct xr_member_info, .owner = xr_strdup(arena, member->owner),
				.name = xr_strdup(arena, member->name),
				.suggestions = xr_copy_strings(arena, &member->suggestions));
	return copies;
}

static void keep_outcome(struct keeper *keeper, const struct xr_outcome *outcome)
{
	struct xr_arena *arena = keeper->typed->arena;
	const struct xr_entry *entry = outcome->entry;
	const struct xr_resolution *chosen = outcome->chosen;
	const struct xr_definition_info **sites = XR_POINTERS(arena, &chosen->sites);
	const struct xr_spec_info *spec = XR_INFO(
		arena, struct xr_spec_info, .text = xr_strdup(arena, entry->text),
		.list = xr_strdup(arena, entry->list), .line = entry->line, .is_optional = entry->optional,
		.failed = outcome->failed, .chosen = chosen->spec ? xr_strdup(arena, chosen->spec->text) : NULL,
		.status = chosen->failure ? xr_status_word(xr_failure_status(chosen->failure, false)) : "ok",
		.detail = xr_strdup(arena, chosen->why), .suggestions = xr_copy_strings(arena, &chosen->suggestions),
		.notes = copy_notes(arena, chosen), .gaps = copy_gaps(arena, &chosen->gaps), .sites = sites,
		.missing_members = copy_members(arena, &chosen->missing_members));

	XR_EACH (site, &chosen->sites)
		*sites++ = keep_site(keeper, spec, site);
	XR_PUSH(arena, &keeper->typed->specs, spec);
}

void xr_keep_definitions(struct xr_typed *typed, const struct xr_run *run, const struct xr_cargo *cargo)
{
	struct keeper keeper = { .typed = typed, .run = run, .printed = &cargo->sites };

	if (typed->arena)
		XR_EACH (outcome, cargo->outcomes)
			keep_outcome(&keeper, outcome);
}

/* ---- Lint ---- */

void xr_keep_lints(struct xr_typed *typed, const struct xr_lint_result *lint)
{
	struct xr_arena *arena = typed->arena;

	if (!arena)
		return;
	XR_EACH (line, &lint->lines)
		XR_PUSH(arena, &typed->lints,
			XR_INFO(arena, struct xr_lint_info, .text = xr_strdup(arena, line->text), .line = line->number,
				.column = xr_column_in_file(line), .failed = line->failed,
				.verdict = line->verdict.judgement, .reason = xr_reason_word(line->verdict.reason),
				.detail = xr_strdup(arena, line->verdict.text)));
}

/* ---- Check ---- */

static const struct xr_change_info *const *copy_changes(struct xr_arena *arena, const struct xr_finding *finding)
{
	const struct xr_change_info **changes = XR_POINTERS(arena, &finding->changes);

	XR_EACH (change, &finding->changes)
		changes[change - finding->changes.items] =
			XR_INFO(arena, struct xr_change_info, .what = xr_strdup(arena, change->what),
				.before = xr_strdup(arena, change->old), .after = xr_strdup(arena, change->new));
	return changes;
}

static void keep_finding(struct xr_typed *typed, const struct xr_check_row *row)
{
	static const struct xr_spec_facts whole_target;
	struct xr_arena *arena = typed->arena;
	const struct xr_spec_facts *spec = row->spec ? row->spec : &whole_target;
	const char **suggestions = XR_POINTERS(arena, &spec->renames);

	XR_EACH (rename, &spec->renames)
		suggestions[rename - spec->renames.items] = xr_strdup(arena, rename->name);
	XR_PUSH(arena, &typed->findings,
		XR_INFO(arena, struct xr_finding_info, .target = xr_strdup(arena, row->target->label),
			.spec = xr_strdup(arena, spec->text), .list = xr_strdup(arena, spec->list),
			.tracer = xr_strdup(arena, spec->tracer), .line = xr_finding_line(spec, row->finding),
			.failed = row->finding->fails, .status = xr_status_word(row->finding->status),
			.detail = xr_strdup(arena, row->finding->detail), .changes = copy_changes(arena, row->finding),
			.suggestions = suggestions, .missing_members = copy_members(arena, &spec->missing_members)));
}

void xr_keep_findings(struct xr_typed *typed, const struct xr_check_report *report)
{
	if (!typed->arena)
		return;
	xr_check_rows rows = xr_rows_of_check(report);

	XR_EACH (row, &rows)
		keep_finding(typed, row);
}
