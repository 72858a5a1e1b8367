#include "user/branches.h"

#include "arch/idioms.h"
#include "uprobe/stepping.h"
#include "uprobe/verdict.h"

enum {
	MOST_PLACES = 8, /* for one branch */
	MOST_DEPTH = 4,
};

struct move {
	struct xr_arena *arena;
	const struct xr_body *body;
	const struct xr_map *taken; /* the addresses of the spec's sites */
	bool has_args;
	size_t count;
	uint64_t places[MOST_PLACES];
};

static bool is_unsteppable(const struct xr_object *object, uint64_t address)
{
	return xr_judge_stepping(object, address).text != NULL;
}

static bool take(struct move *move, const struct xr_step *step)
{
	if (move->count == MOST_PLACES || xr_map_find(move->taken, &step->address, sizeof(step->address)) ||
	    is_unsteppable(move->body->object, step->address) || xr_judge_user_step(move->arena, move->body, step).text)
		return false;
	move->places[move->count++] = step->address;
	return true;
}

/* Padding leads to a label, but never runs. */
static bool is_padding(const struct xr_step *step)
{
	return step->instruction.inert && !step->is_reached;
}

static bool follows_only(const struct xr_step *step, const struct xr_step *branch)
{
	XR_EACH (previous, &step->previous)
		if (*previous != branch && !is_padding(*previous))
			return false;
	return true;
}

static bool move_ahead(struct move *move, const struct xr_step *branch, unsigned depth)
{
	const struct xr_object *object = move->body->object;
	struct xr_function_code code = xr_user_code_at(object, branch->address);

	if (branch->instruction.transfer != XR_JUMPS || branch->leaves || depth == MOST_DEPTH ||
	    (move->has_args && object->arch.abi->idioms->branch_counts(&code)))
		return false;
	XR_EACH (next, &branch->next)
		if (*next == move->body->flow.entry || !follows_only(*next, branch) ||
		    !(take(move, *next) || move_ahead(move, *next, depth + 1)))
			return false;
	return branch->next.count > 0;
}

static bool move_back(struct move *move, const struct xr_step *step, unsigned depth)
{
	size_t count = move->count;

	if (move->has_args || step == move->body->flow.entry || depth == MOST_DEPTH)
		return false;
	XR_EACH (previous, &step->previous) {
		const struct xr_instruction *instruction = &(*previous)->instruction;

		if (is_padding(*previous))
			continue;
		if (instruction->is_conditional || (instruction->transfer && instruction->transfer != XR_JUMPS) ||
		    !(take(move, *previous) || move_back(move, *previous, depth + 1)))
			return false;
	}
	return move->count > count;
}

static bool may_move(const struct xr_resolution *resolution, const struct xr_site *site)
{
	return site->kind != XR_SITE_OFFSET &&
	       (!resolution->spec->point.is_return || site->exit == XR_EXIT_PLAIN_PROBE);
}

static void add_places(struct xr_run *run, const struct xr_resolution *resolution, const struct xr_site *site,
		       struct xr_map *taken, xr_sites *out)
{
	XR_SCRATCH(scratch);
	struct xr_body body;
	struct move move = { scratch, &body, taken, .has_args = site->args.count > 0 };
	/* A jump table may lead anywhere. */
	const struct xr_step *branch = may_move(resolution, site) &&
						       xr_body_at(scratch, site->object, site->address, &body) &&
						       !body.flow.has_indirect_jump && !body.flow.has_undecoded
					       ? xr_flow_step_at(&body.flow, site->address)
					       : NULL;
	struct xr_site moved = *site;

	if (branch && !move_back(&move, branch, 0)) {
		move.count = 0;
		move.count = move_ahead(&move, branch, 0) ? move.count : 0;
	}
	for (size_t i = 0; i < move.count; i++) {
		moved.address = move.places[i];
		*xr_map_slot(run->arena, taken, &moved.address, sizeof(moved.address)) = taken;
		XR_PUSH(run->arena, out, moved);
	}
	if (move.count)
		return;
	xr_verdict_merge(&moved.verdict, xr_judge_stepping(site->object, site->address));
	XR_PUSH(run->arena, out, moved);
}

void xr_step_off_branches(struct xr_run *run, struct xr_resolution *resolution)
{
	struct xr_map taken = { 0 };
	xr_sites sites = { 0 };

	if (!run->target->main->arch.abi->idioms->shuns_branches)
		return;
	XR_EACH (site, &resolution->sites)
		*xr_map_slot(run->arena, &taken, &site->address, sizeof(site->address)) = &taken;
	XR_EACH (site, &resolution->sites) {
		if (!xr_verdict_refuses(&site->verdict) && is_unsteppable(site->object, site->address))
			add_places(run, resolution, site, &taken, &sites);
		else
			XR_PUSH(run->arena, &sites, *site);
	}
	resolution->sites = sites;
}
