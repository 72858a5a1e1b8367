#include "bpf/judge.h"
#include "bpf/walk.h"

enum {
	/* Walks of one program: with the switches open, as they were compiled, and with each flipped. */
	OPEN,
	AS_COMPILED,
	FIRST_FLIP,
};

const char xr_bpf_too_intricate[] = "the program's branches are too many to follow, or it jumps through a table";

struct question {
	struct xr_bpf_fit *fit;
	uint32_t program, point;
};

static const struct xr_bpf_trail *trail_of(const struct question *question, uint32_t which)
{
	struct xr_bpf_fit *fit = question->fit;
	struct xr_arena *arena = fit->trial->arena;
	const uint32_t key[] = { question->program, which };
	struct xr_bpf_trail *trail = xr_map_find(&fit->trails, key, sizeof(key));
	struct xr_bpf_walk_terms terms = { .leaves_switches_open = which == OPEN };

	if (trail)
		return trail;
	if (which >= FIRST_FLIP)
		terms.flipped = &trail_of(question, AS_COMPILED)->switches.items[which - FIRST_FLIP];
	trail = xr_bpf_walk(arena, fit, question->program, &terms);
	*xr_map_slot(arena, &fit->trails, key, sizeof(key)) = trail;
	return trail;
}

/* Whether `trail` makes some other access in place of those that `usual` makes. */
static bool takes_another_way(const struct question *question, const struct xr_bpf_trail *trail,
			      const struct xr_bpf_trail *usual)
{
	struct xr_bpf_fit *fit = question->fit;

	for (size_t i = 0; i < fit->object->accesses.count && fit->budget > 1; i++, fit->budget--)
		if (trail->reached[i] && !usual->reached[i] && fit->outcomes[i].verdict.answer == XR_NEED_MET)
			return true;
	return false;
}

/*
 * A switch that changes whether the point runs, or NULL. Turning on one that only leaves work out, as a filter does,
 * is a user's choice and no way round a kernel's lack.
 */
static const struct xr_bpf_variable *deciding_switch(const struct question *question)
{
	const struct xr_bpf_trail *usual = trail_of(question, AS_COMPILED);
	bool is_reached = usual->reached[question->point];

	for (uint32_t i = 0; i < usual->switches.count; i++) {
		const struct xr_bpf_switch *one = &usual->switches.items[i];
		const struct xr_bpf_variable *variable = &question->fit->object->variables.items[one->variable];
		const struct xr_bpf_trail *trail = trail_of(question, FIRST_FLIP + i);

		if (trail->gave_up)
			break;
		if (trail->reached[question->point] != is_reached &&
		    (!is_reached || one->value || variable->kind != XR_BPF_CONSTANT ||
		     takes_another_way(question, trail, usual)))
			return variable;
	}
	return NULL;
}

static struct xr_need_verdict undecided(const struct question *question, const char *how)
{
	const struct xr_bpf_fit *fit = question->fit;

	return (struct xr_need_verdict){ .answer = XR_NEED_UNDECIDED,
					 .why = xr_format(fit->trial->arena, "%s; %s",
							  fit->outcomes[question->point].verdict.why, how) };
}

static struct xr_need_verdict judge_point(const struct question *question)
{
	const struct xr_bpf_outcome *outcome = &question->fit->outcomes[question->point];

	if (outcome->verdict.answer == XR_NEED_MET || outcome->effect == XR_BPF_AT_ONCE)
		return outcome->verdict;
	const struct xr_bpf_trail *open = trail_of(question, OPEN);

	if (!open->gave_up && !open->reached[question->point])
		return (struct xr_need_verdict){ .answer = XR_NEED_MET };
	const struct xr_bpf_trail *usual = trail_of(question, AS_COMPILED);

	if (usual->gave_up)
		return undecided(question, xr_bpf_too_intricate);
	const struct xr_bpf_variable *variable = deciding_switch(question);

	if (variable)
		return undecided(question, xr_format(question->fit->trial->arena,
						     "whether that matters depends on %s, which %s", variable->name,
						     variable->kind == XR_BPF_CONSTANT ? "the loader sets"
										       : "these files do not give"));
	return usual->reached[question->point]
		       ? outcome->verdict
		       : undecided(question, "that matters only with some of the loader's settings");
}

enum xr_code xr_bpf_judge_points(const struct xr_need *need, const struct xr_need_trial *trial,
				 struct xr_need_verdict *out)
{
	const struct xr_bpf_subject *subject = need->details;
	struct question question = { .program = subject->program };

	XR_TRY(xr_bpf_fit_of(subject->object, trial, &question.fit));
	XR_EACH (point, &subject->points) {
		question.point = *point;
		struct xr_need_verdict verdict = judge_point(&question);

		if (!question.fit->budget)
			verdict = (struct xr_need_verdict){ .answer = XR_NEED_UNDECIDED, .why = xr_bpf_too_intricate };
		if (verdict.answer != XR_NEED_MET)
			*out = verdict;
		if (verdict.answer != XR_NEED_MET && verdict.answer != XR_NEED_UNDECIDED)
			break;
	}
	return XR_OK;
}
