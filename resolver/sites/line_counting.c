#include "sites/line_counting.h"

#include "calls/passes.h"
#include "dwarf/calls.h"
#include "dwarf/search.h"
#include "sites/counting.h"

struct line_site {
	const struct xr_code_line *line;
	struct xr_site site;
	const struct xr_scope *holder; /* the out-of-line function; NULL if the DWARF describes none */
	const struct xr_step *step;
	xr_steps restored; /* more places of the line */
	bool is_studied, is_double;
};

typedef XR_VEC(struct line_site) line_sites;

/* ---- A line that declares a function stands for its calls ---- */

static bool stands_for_calls(const struct line_site *held)
{
	return held->holder && held->line->statement->is_declaration && held->site.kind != XR_SITE_LINE;
}

static enum xr_code add_calls(struct xr_run *run, struct xr_resolution *resolution, const line_sites *held)
{
	XR_SCRATCH(scratch);
	struct xr_copies copies = { .dwarf = held->items->line->dwarf };
	xr_scopes members = xr_dwarf_scopes_within(copies.dwarf, held->items->holder);
	xr_chosen_copies chosen = { 0 };
	struct xr_map by_die = { 0 };

	XR_EACH (one, held) {
		const struct xr_statement *statement = one->line->statement;
		const struct xr_copy copy = { statement->is_inlined ? XR_COPY_INLINED : XR_COPY_WHOLE, one->site,
					      .declared = { statement->path, statement->line } };

		*xr_map_slot(scratch, &by_die, &statement->scope.offset, sizeof(statement->scope.offset)) =
			xr_memdup(scratch, &copy, sizeof(copy));
	}
	XR_EACH (member, &members) {
		struct xr_copy *copy = xr_map_find(&by_die, &(*member)->die.offset, sizeof((*member)->die.offset));

		if (copy) {
			copy->scope = *member;
			XR_PUSH(scratch, &chosen, copy);
		} else if ((*member)->parent && (*member)->kind != XR_SCOPE_BLOCK) {
			XR_PUSH(scratch, &copies.rests, *member);
		}
	}
	if (chosen.count == held->count)
		return xr_add_counting_sites(run, resolution, &copies, &chosen);
	XR_EACH (one, held)
		XR_PUSH(run->arena, &resolution->sites, one->site);
	return XR_OK;
}

/* ---- Other lines ---- */

static bool is_same_line(const struct line_site *a, const struct line_site *b)
{
	return a->line->statement->line == b->line->statement->line &&
	       a->line->statement->path == b->line->statement->path;
}

/* Adds a site for each way out of a loop where gcc lost the line's mark. False if one can take none. */
static bool restore_marks(struct xr_function_body *body, struct line_site *first, xr_steps *posts)
{
	const struct xr_statement *statement = first->line->statement;
	xr_steps exits =
		xr_unmarked_loop_exits(body, (struct xr_source_line){ statement->path, statement->line }, posts);

	XR_EACH (exit, &exits) {
		if (!xr_is_apart_from(body, *exit, posts))
			return false;
		XR_PUSH(body->arena, posts, *exit);
		XR_PUSH(body->arena, &first->restored, *exit);
	}
	return true;
}

/* gcc marks repeats, and keeps the line on code that it runs ahead of need, so its detours are no evidence. */
static bool sees_every_pass(struct xr_function_body *body, struct line_site *first, xr_steps *posts)
{
	const struct xr_statement *statement = first->line->statement;

	if (!statement->is_marked)
		return !xr_line_has_detour(body, (struct xr_source_line){ statement->path, statement->line }, posts);
	return statement->is_inlined || restore_marks(body, first, posts);
}

/* Studies the line of `first`, in all the copies that the function holds. */
static void study_line(struct xr_run *run, struct xr_function_body *body, line_sites *held, struct line_site *first)
{
	xr_steps posts = { 0 };

	body->effort += held->count + body->rows.count;
	XR_EACH (one, held)
		if (is_same_line(one, first) && one->step)
			XR_PUSH(body->arena, &posts, one->step);
	xr_fill(body, XR_CHOSEN, &posts);
	XR_EACH (one, held)
		if (is_same_line(one, first)) {
			one->is_studied = true;
			one->is_double = one->step && xr_only_leads_to_chosen(body, one->step);
		}
	if (sees_every_pass(body, first, &posts) || xr_run_has(run, XR_NO_INLINES))
		return;
	struct xr_gap *gap = XR_NEW(run->arena, struct xr_gap, 1);

	gap->status = XR_STATUS_MISSED_HITS;
	gap->text = xr_format(run->arena,
			      "some passes over line %u go round %s, and the DWARF does not mark where they begin; "
			      "probe another line",
			      first->line->statement->line,
			      xr_object_describe(run->arena, body->object, first->site.origin));
	XR_EACH (one, held)
		if (is_same_line(one, first))
			one->site.miscount = gap;
}

static void add_sites(struct xr_run *run, struct xr_resolution *resolution, const struct line_site *one)
{
	struct xr_site site = one->site;

	if (!one->is_double)
		XR_PUSH(run->arena, &resolution->sites, site);
	XR_EACH (step, &one->restored) {
		site.kind = XR_SITE_LINE;
		site.origin = (*step)->address;
		site.symbol = xr_object_symbol_at(site.object, site.origin);
		XR_PUSH(run->arena, &resolution->sites, site);
	}
}

static enum xr_code add_passes(struct xr_run *run, struct xr_resolution *resolution, line_sites *held)
{
	XR_SCRATCH(scratch);
	struct xr_object *object = held->items->site.object;
	const struct xr_scope *holder = held->items->holder;
	struct xr_function_body body = { 0 };
	const struct xr_gap *folding = NULL;

	if (holder) {
		XR_TRY(xr_read_body(scratch, object, xr_scope_symbol(object, holder), holder, &body, run->err));
		XR_TRY(xr_explain_folding(run, &resolution->spec->point, &held->items->site, holder, &folding));
	}
	XR_EACH (one, held)
		one->step = body.flow.entry ? xr_flow_step_at(&body.flow, one->site.origin) : NULL;
	XR_EACH (one, held) {
		if (one->step && !one->is_studied && !xr_body_is_exhausted(&body))
			study_line(run, &body, held, one);
		if (folding && !one->line->statement->is_inlined)
			one->site.miscount = folding;
		add_sites(run, resolution, one);
	}
	return XR_OK;
}

/* ---- By the function that holds them ---- */

static bool go_together(const struct line_site *a, const struct line_site *b)
{
	if (a->site.object != b->site.object || stands_for_calls(a) != stands_for_calls(b))
		return false;
	return a->holder && b->holder ? xr_same_die(a->holder->die, b->holder->die) : a->holder == b->holder;
}

enum xr_code xr_add_line_sites(struct xr_run *run, struct xr_resolution *resolution, const xr_code_lines *lines)
{
	XR_SCRATCH(scratch);
	line_sites all = { 0 };

	XR_EACH (line, lines) {
		struct line_site one = { .line = line };

		if (!xr_code_line_site(run, line, &one.site))
			continue;
		xr_dwarf_turn_to(run->target, line->object);
		XR_TRY(xr_dwarf_scope_at(line->dwarf, one.site.origin, &one.holder, run->err));
		one.holder = one.holder ? xr_scope_outermost(one.holder) : NULL;
		XR_PUSH(scratch, &all, one);
	}
	for (size_t first = 0, next = 0; first < all.count; first = next) {
		while (next < all.count && go_together(&all.items[first], &all.items[next]))
			next++;
		line_sites held = { .items = all.items + first, .count = next - first };

		xr_dwarf_turn_to(run->target, held.items->site.object);
		XR_TRY(stands_for_calls(held.items) ? add_calls(run, resolution, &held)
						    : add_passes(run, resolution, &held));
	}
	return XR_OK;
}
