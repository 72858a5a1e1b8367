#include "counts/line_counting.h"

#include "body/lookalikes.h"
#include "calls/calls.h"
#include "calls/variants.h"
#include "copies/copies.h"
#include "counts/declared_lines.h"
#include "counts/shared_code.h"
#include "dwarf/calls.h"
#include "dwarf/search.h"
#include "object/demangle.h"
#include "object/symbol_name.h"
#include "passes/passes.h"

struct holder {
	struct xr_run *run;
	struct xr_resolution *resolution;
	struct xr_function_body body;
	struct xr_map scopes;		/* by the offset of their DIEs */
	const xr_line_site_list *parts; /* the spec's sites in the parts that gcc split off */
};

static enum xr_code open_holder(struct xr_arena *arena, struct holder *holder, struct xr_object *object,
				const struct xr_scope *scope)
{
	XR_TRY(xr_read_body(arena, object, xr_scope_symbol(object, scope), scope, &holder->body, holder->run->err));
	xr_scopes members = xr_dwarf_scopes_within(holder->body.dwarf, scope);

	XR_EACH (member, &members)
		*xr_map_slot(arena, &holder->scopes, &(*member)->die.offset, sizeof((*member)->die.offset)) =
			(void *)*member;
	return XR_OK;
}

/* NULL if the line is not in the text of a function that the body is known to hold, as an included file's is not. */
static const struct xr_scope *copy_of(const struct holder *holder, const struct xr_statement *statement)
{
	const struct xr_scope *copy =
		xr_map_find(&holder->scopes, &statement->scope.offset, sizeof(statement->scope.offset));
	struct xr_source_line declared;
	struct xr_error ignored;

	if (!copy || !holder->body.flow.entry || !xr_same_die(copy->die, statement->scope) ||
	    xr_dwarf_source_of(holder->body.dwarf, copy->declared, &declared, &ignored) != XR_OK)
		return NULL;
	return declared.path && xr_equal(declared.path, statement->path) && declared.line <= statement->line ? copy
													     : NULL;
}

static const struct {
	enum xr_check_status status;
	const char *text;
} doubts[] = {
	[XR_DOUBT_JOIN] = { XR_STATUS_EXTRA_HITS, "begins on an instruction that other paths run too" },
	[XR_DOUBT_REPEAT] = { XR_STATUS_EXTRA_HITS, "begins on an instruction that one pass may run again" },
	[XR_DOUBT_SHARED] = { XR_STATUS_MISSED_HITS, "begins twice on one instruction" },
	[XR_DOUBT_RECURSION] = { XR_STATUS_MISSED_HITS,
				 "is where a call of itself jumps back, so the places of its variables are in doubt" },
	[XR_DOUBT_UNMARKED] = { XR_STATUS_MISSED_HITS,
				"was repeated, moved or merged, and the DWARF does not mark where each pass begins" },
	[XR_DOUBT_WAY_ROUND] = { XR_STATUS_MISSED_HITS, "has a way round it that goes on as a pass would" },
	[XR_DOUBT_NO_CODE] = { XR_STATUS_MISSED_HITS, "has no code in this copy of its function, but may be passed" },
	[XR_DOUBT_FOREIGN] = { XR_STATUS_MISSED_HITS, "lies outside the text of the function that has its code, so its "
						      "passes cannot be followed" },
	[XR_DOUBT_LOOKALIKE] = { XR_STATUS_MISSED_HITS, "is marked for one of several functions with the same text" },
	[XR_DOUBT_SPARSE] = { XR_STATUS_MISSED_HITS,
			      "may have been repeated or merged, and its DWARF lacks the columns, "
			      "statement marks or functions that would show it" },
	[XR_DOUBT_INLINED_GO] = { XR_STATUS_MISSED_HITS,
				  "is in a function that Go inlined, and whose copies may lack it" },
	[XR_DOUBT_OPTIMISED_GO] = { XR_STATUS_MISSED_HITS, "may have been moved by Go's optimiser" },
	[XR_DOUBT_BYPASSED] = { XR_STATUS_MISSED_HITS,
				"begins on an instruction that a branch has a copy of, and skips" },
	[XR_DOUBT_PREDICATED] = { XR_STATUS_MISSED_HITS,
				  "begins among instructions that run only if a condition holds" },
	[XR_DOUBT_UNREAD_TABLE] = { XR_STATUS_MISSED_HITS,
				    "is in a function that jumps to places that its code does not show" },
	[XR_DOUBT_TOO_LARGE] = { XR_STATUS_MISSED_HITS, "is in a function that is too large to follow" },
};

static const char *const remedies[XR_DOUBT_COUNT] = {
	[XR_DOUBT_FOREIGN] = "probe a function that it calls",
	[XR_DOUBT_SPARSE] = "probe a function, or build with a plain -g, by gcc 8 or later or by clang",
	[XR_DOUBT_INLINED_GO] = "probe the function itself, or build with -gcflags='-N -l'",
	[XR_DOUBT_OPTIMISED_GO] = "probe a line that begins with a call or a store, or build with -gcflags='-N -l'",
};

static const struct xr_gap *explain(const struct holder *holder, const struct xr_tally *tally, unsigned line)
{
	struct xr_arena *arena = holder->run->arena;
	const char *remedy = remedies[tally->doubt] ? remedies[tally->doubt] : "probe another line";

	if (!tally->doubt || xr_run_has(holder->run, XR_NO_INLINES))
		return NULL;
	return xr_new_gap(holder->run, doubts[tally->doubt].status,
			  xr_format(arena, "at %s, line %u %s; %s",
				    xr_object_describe(arena, holder->body.object, tally->doubted), line,
				    doubts[tally->doubt].text,
				    tally->blames_values
					    ? "without arguments, the probe goes where it counts each pass once"
					    : remedy));
}

static struct xr_line_study study_of(const struct xr_scope *copy, const struct xr_statement *statement)
{
	return (struct xr_line_study){
		copy, { statement->path, statement->line }, statement->column, .is_marked = statement->is_marked
	};
}

static void add_post(struct holder *holder, const struct xr_line_site *first, struct xr_post post,
		     const struct xr_gap *miscount)
{
	const struct xr_statement *statement = first->line->statement;
	struct xr_site site = first->site;

	if (post.address != site.origin) {
		site.origin = post.address;
		site.symbol = xr_object_symbol_at(site.object, site.origin);
		site.kind = site.symbol && site.symbol->address == site.origin && !post.copy->parent ? XR_SITE_ENTRY
												     : XR_SITE_LINE;
	}
	site.miscount = site.miscount ? site.miscount : miscount;
	site.vanishing = xr_vanishing_of(&holder->body, post.copy);
	site.is_in_inlined_copy = post.copy->parent != NULL;
	xr_describe_site(first->line->dwarf, &site, post.copy->die,
			 (struct xr_source_line){ statement->path, statement->line });
	XR_PUSH(holder->run->arena, &holder->resolution->sites, site);
}

/* The calls that share a merged copy have probes of their own too. */
static void doubt_merged_copies(const struct xr_function_body *body, struct xr_tally *tally)
{
	XR_EACH (post, &tally->posts)
		if (!tally->doubt && tally->posts.count > 1 && xr_is_merged_copy(body, post->copy)) {
			tally->doubt = XR_DOUBT_JOIN;
			tally->doubted = post->address;
		}
}

static bool calls_part_with(const struct holder *holder, const struct xr_step *step, unsigned line)
{
	if (!xr_step_calls(step) || step->leaves)
		return false;
	XR_EACH (part, holder->parts)
		if (part->site.object == holder->body.object && part->site.line == line &&
		    step->target - part->site.symbol->address <= part->site.symbol->local_entry &&
		    !xr_same_die(part->holder->die, holder->body.scope->die))
			return true;
	return false;
}

/* gcc leaves a function's last statements both in the part that it splits off, and behind the call of that. */
static void doubt_shared_ending(struct holder *holder, struct xr_tally *tally, unsigned line)
{
	struct xr_function_body *body = &holder->body;

	if (tally->doubt || !holder->parts->count)
		return;
	xr_empty(body, XR_FROM | XR_STOP);
	XR_EACH (step, &body->flow.steps)
		xr_put_in(body, step,
			  calls_part_with(holder, step, line) ? XR_FROM
			  : xr_step_branches(step)	      ? XR_STOP
							      : 0);
	xr_spread(body, XR_FROM, XR_FORWARDS, XR_STOP, XR_AHEAD);
	XR_EACH (post, &tally->posts)
		if (xr_is_in(body, xr_flow_step_at(&body->flow, post->address), XR_AHEAD)) {
			tally->doubt = XR_DOUBT_REPEAT;
			tally->doubted = post->address;
		}
}

/* Another instance of its template, in the same body, may pass over the line and have none of it. */
static void weigh_lookalikes(struct holder *holder, const xr_line_site_list *held, const struct xr_line_study *study,
			     struct xr_tally *tally)
{
	struct xr_function_body *body = &holder->body;
	const struct xr_point *point = &holder->resolution->spec->point;
	const xr_scopes lookalikes = xr_lookalikes_of(body, study->function);
	struct xr_map seen = { 0 };

	for (size_t i = 0; lookalikes.count && i < held->count; i++) {
		const struct xr_statement *statement = held->items[i].line->statement;
		const struct xr_scope *copy = statement->line == study->source.line ? copy_of(holder, statement) : NULL;

		if (copy)
			*xr_map_slot(body->arena, &seen, &copy->definition.offset, sizeof(uint64_t)) = holder;
	}
	XR_EACH (other, &lookalikes) {
		void **slot = xr_map_slot(body->arena, &seen, &(*other)->definition.offset, sizeof(uint64_t));
		const bool is_meant =
			!point->function || ((*other)->name && xr_glob_matches(point->function, (*other)->name));

		if (*slot || tally->doubt || !is_meant)
			continue;
		*slot = holder;
		const struct xr_line_study absent = { *other, study->source, study->column,
						      .is_marked = study->is_marked };
		const struct xr_tally theirs = xr_tally_line(body, &absent, XR_MAY_MOVE);

		tally->doubt = theirs.doubt;
		tally->doubted = theirs.doubted;
	}
}

static bool is_too_sparse(struct holder *holder, const struct xr_statement *statement)
{
	return statement->is_sparse && !xr_body_is_unoptimised(&holder->body);
}

/* Studies the line of `first`, in all the copies that the function holds. */
static void add_line(struct holder *holder, xr_line_site_list *held, struct xr_line_site *first,
		     const struct xr_scope *function)
{
	struct xr_function_body *body = &holder->body;
	struct xr_line_study study = study_of(function, first->line->statement);

	body->effort += held->count + body->rows.count;
	XR_EACH (one, held) {
		const struct xr_statement *statement = one->line->statement;
		const struct xr_scope *copy = statement->line == study.source.line ? copy_of(holder, statement) : NULL;

		if (!copy || !xr_same_die(copy->definition, function->definition) ||
		    !xr_flow_step_at(&body->flow, one->site.origin))
			continue;
		one->is_studied = true;
		XR_PUSH(body->arena, &study.posts, (struct xr_post){ one->site.origin, copy });
	}
	struct xr_tally tally =
		xr_tally_line(body, &study, holder->resolution->spec->args.count ? XR_KEEPS_VALUES : XR_MAY_MOVE);

	if (is_too_sparse(holder, first->line->statement))
		tally = (struct xr_tally){ tally.posts, XR_DOUBT_SPARSE, .doubted = first->site.origin };
	doubt_merged_copies(body, &tally);
	weigh_lookalikes(holder, held, &study, &tally);
	doubt_shared_ending(holder, &tally, study.source.line);
	const struct xr_gap *miscount = explain(holder, &tally, study.source.line);

	first->site.blind_spot = tally.doubt ? XR_NO_BLIND_SPOT : tally.blind_spot;
	/* A destructor's outer variant has its braces too. */
	XR_EACH (post, &tally.posts)
		if (!xr_only_wraps(body, post->copy, post->copy->parent ? NULL : first->site.symbol,
				   holder->resolution->spec->text))
			add_post(holder, first, *post, miscount);
}

/* The rules need the text round the line to be its function's. */
static void add_unstudied(struct holder *holder, const struct xr_line_site *one)
{
	const struct xr_statement *statement = one->line->statement;
	struct xr_site site = one->site;
	struct xr_tally tally = { .doubted = site.origin };

	if (is_too_sparse(holder, statement))
		tally.doubt = XR_DOUBT_SPARSE;
	else if (holder->body.flow.entry && statement->function && !copy_of(holder, statement) &&
		 !xr_body_is_unoptimised(&holder->body))
		tally.doubt = XR_DOUBT_FOREIGN;
	else if (xr_body_is_exhausted(&holder->body))
		tally.doubt = XR_DOUBT_TOO_LARGE;
	site.miscount = site.miscount ? site.miscount : explain(holder, &tally, site.line);
	XR_PUSH(holder->run->arena, &holder->resolution->sites, site);
}

/* Go marks few of the lines of an inlined copy, and gives those of another package's function to the caller. */
static enum xr_code doubt_inlined_go(struct holder *holder, struct xr_line_site *one)
{
	const struct xr_statement *statement = one->line->statement;
	const struct xr_scope *at;
	xr_scopes copies;

	if (one->site.miscount || !statement->function || !xr_dwarf_unit_is_go(one->line->dwarf, statement->scope.unit))
		return XR_OK;
	XR_TRY(xr_dwarf_scope_at(one->line->dwarf, one->site.origin, &at, holder->run->err));
	XR_TRY(xr_dwarf_find_functions(one->line->dwarf, statement->function, &copies, holder->run->err));
	bool is_inlined = at && !copy_of(holder, statement) && xr_scope_function(at)->parent;

	XR_EACH (copy, &copies)
		is_inlined |= (*copy)->parent != NULL;
	if (is_inlined)
		one->site.miscount =
			explain(holder, &(struct xr_tally){ .doubt = XR_DOUBT_INLINED_GO, .doubted = one->site.origin },
				statement->line);
	return XR_OK;
}

static enum xr_code add_passes(struct xr_run *run, struct xr_resolution *resolution, xr_line_site_list *held,
			       const xr_line_site_list *parts)
{
	XR_SCRATCH(scratch);
	struct holder holder = { run, resolution, { .object = held->items->site.object }, .parts = parts };
	const struct xr_scope *scope = held->items->holder;
	const struct xr_gap *folding = NULL;
	const size_t first_site = resolution->sites.count;

	if (scope) {
		XR_TRY(open_holder(scratch, &holder, held->items->site.object, scope));
		XR_TRY(xr_explain_folding(run, &resolution->spec->point, &held->items->site, scope, &folding));
	}
	XR_EACH (one, held) {
		const struct xr_scope *copy = one->is_studied ? NULL : copy_of(&holder, one->line->statement);

		one->site.miscount = one->line->statement->is_inlined ? NULL : folding;
		XR_TRY(xr_doubt_lost_twin(run, &resolution->spec->point, &one->site, copy));
		XR_TRY(doubt_inlined_go(&holder, one));
		if (copy && xr_flow_step_at(&holder.body.flow, one->site.origin) && !xr_body_is_exhausted(&holder.body))
			add_line(&holder, held, one, copy);
		else if (!one->is_studied)
			add_unstudied(&holder, one);
	}
	return xr_doubt_copied_holder(run, resolution, first_site, scope);
}

/* ---- Copies that lack the line ---- */

/* The names may differ, as those of a template's instances do. */
static bool is_copy_for(const struct xr_statement *entry, const struct xr_statement *statement)
{
	return entry->is_declaration && entry->line == statement->declared_line && entry->line < statement->line &&
	       xr_equal(entry->path, statement->path);
}

static bool has_holder(const struct xr_map *set, const struct xr_object *object, const struct xr_scope *holder)
{
	const uint64_t key[] = { (uintptr_t)object, holder->entry };

	return xr_map_find(set, key, sizeof(key)) != NULL;
}

static void add_holder(struct xr_arena *arena, struct xr_map *set, const struct xr_object *object,
		       const struct xr_scope *holder)
{
	const uint64_t key[] = { (uintptr_t)object, holder->entry };

	*xr_map_slot(arena, set, key, sizeof(key)) = set;
}

/* Sets `*gap` if the function that holds the copy `entry` may pass over the line. Those in `seen` are left out. */
static enum xr_code study_absence(struct xr_run *run, const struct xr_code_line *entry,
				  const struct xr_statement *statement, struct xr_arena *arena, struct xr_map *seen,
				  const struct xr_gap **gap)
{
	XR_SCRATCH(scratch);
	struct holder holder = { .run = run };
	const struct xr_scope *scope;

	xr_dwarf_turn_to(run->target, entry->object);
	XR_TRY(xr_function_starting_at(entry->object, entry->statement->address, &scope, run->err));
	if (!scope || scope->die.unit != entry->statement->scope.unit || has_holder(seen, entry->object, scope))
		return XR_OK;
	add_holder(arena, seen, entry->object, scope);
	XR_TRY(open_holder(scratch, &holder, entry->object, scope));
	struct xr_line_study study = study_of(copy_of(&holder, entry->statement), statement);

	study.is_marked = entry->statement->is_marked;
	if (study.function) {
		struct xr_tally tally = xr_tally_line(&holder.body, &study, XR_MAY_MOVE);

		*gap = explain(&holder, &tally, statement->line);
	}
	return XR_OK;
}

static enum xr_code study_absences(struct xr_run *run, const xr_code_lines *all, const xr_line_site_list *sites,
				   const struct xr_statement *statement, const struct xr_gap **gap)
{
	XR_SCRATCH(scratch);
	struct xr_map seen = { 0 };

	XR_EACH (one, sites)
		if (one->holder && one->line->statement->line == statement->line)
			add_holder(scratch, &seen, one->site.object, one->holder);
	XR_EACH (line, all)
		if (!*gap && is_copy_for(line->statement, statement))
			XR_TRY(study_absence(run, line, statement, scratch, &seen, gap));
	return XR_OK;
}

/* A line may be dead in a copy, or its code may have been merged with another's. */
static enum xr_code report_absences(struct xr_run *run, struct xr_resolution *resolution, const xr_code_lines *all,
				    const xr_line_site_list *sites)
{
	XR_SCRATCH(scratch);
	struct xr_map lines = { 0 };

	if (xr_run_has(run, XR_NO_INLINES) || xr_point_is_glob(&resolution->spec->point))
		return XR_OK;
	XR_EACH (one, sites) {
		const struct xr_statement *statement = one->line->statement;
		const struct xr_gap *gap = NULL;

		if (statement->is_declaration ||
		    !xr_set_add(scratch, &lines, xr_format(scratch, "%s:%u", statement->path, statement->line)))
			continue;
		XR_TRY(study_absences(run, all, sites, statement, &gap));
		XR_EACH (site, &resolution->sites)
			if (!site->miscount && site->line == statement->line)
				site->miscount = gap;
	}
	return XR_OK;
}

/* ---- By the function that holds them ---- */

static bool go_together(const struct xr_line_site *a, const struct xr_line_site *b)
{
	if (a->site.object != b->site.object || xr_stands_for_calls(a) != xr_stands_for_calls(b))
		return false;
	return xr_same_scope(a->holder, b->holder);
}

static bool is_from_holders_unit(const struct xr_line_site *one)
{
	return !one->holder || one->line->statement->scope.unit == one->holder->die.unit;
}

/* Each unit that compiled an inline function describes the one copy that the linker kept. */
static void drop_sites_of_other_units(xr_line_site_list *sites)
{
	XR_SCRATCH(scratch);
	struct xr_map described = { 0 };
	size_t kept = 0;

	XR_EACH (one, sites)
		if (one->holder && is_from_holders_unit(one))
			add_holder(scratch, &described, one->site.object, one->holder);
	XR_EACH (one, sites)
		if (is_from_holders_unit(one) || !has_holder(&described, one->site.object, one->holder))
			sites->items[kept++] = *one;
	sites->count = kept;
}

/* clang's have no text, and repeat the line of what they wait for. */
static bool is_in_coroutines_helper(const struct xr_line_site *one)
{
	return one->holder && !one->holder->declared.line && one->holder->linkage_name &&
	       !one->line->statement->function && xr_is_coroutine_part(one->holder->linkage_name);
}

enum xr_code xr_add_line_sites(struct xr_run *run, struct xr_resolution *resolution, const xr_code_lines *lines,
			       const xr_code_lines *others)
{
	XR_SCRATCH(scratch);
	xr_line_site_list all = { 0 }, parts = { 0 };
	const char *replaced = NULL;

	XR_EACH (line, lines) {
		struct xr_line_site one = { .line = line };

		if (!xr_code_line_site(run, line, &one.site))
			continue;
		xr_dwarf_turn_to(run->target, line->object);
		XR_TRY(xr_function_starting_at(line->object, one.site.origin, &one.holder, run->err));
		if (one.holder && xr_is_replaced_function(line->object, one.holder))
			replaced = one.holder->name;
		else if (!is_in_coroutines_helper(&one))
			XR_PUSH(scratch, &all, one);
	}
	if (replaced && !all.count)
		xr_resolution_fail(run, resolution, XR_MISSING,
				   "its code is in a weak function that another replaced, and never runs; probe %s",
				   replaced);
	drop_sites_of_other_units(&all);
	XR_EACH (one, &all)
		if (one->holder && one->site.symbol && xr_symbol_role(one->site.symbol->name) == XR_ROLE_PART)
			XR_PUSH(scratch, &parts, *one);
	for (size_t first = 0, next = 0; first < all.count; first = next) {
		while (next < all.count && go_together(&all.items[first], &all.items[next]))
			next++;
		xr_line_site_list held = { .items = all.items + first, .count = next - first };

		xr_dwarf_turn_to(run->target, held.items->site.object);
		XR_TRY(xr_stands_for_calls(held.items) ? xr_add_declared_calls(run, resolution, &held)
						       : add_passes(run, resolution, &held, &parts));
	}
	return report_absences(run, resolution, others, &all);
}
