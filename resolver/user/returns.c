#include "user/returns.h"

#include "object/demangle.h"
#include "spec/argument.h"
#include "uprobe/go.h"
#include "uprobe/return_address.h"
#include "uprobe/stepping.h"
#include "uprobe/verdict.h"
#include "user/callers.h"

enum {
	MAX_TAIL_CALLEES = 8
};

/* What the spec's arguments ask of a site. */
struct needs {
	bool values;
	bool program_counter; /* to find a global by, which a return probe has lost */
};

struct exit {
	uint64_t address;
	struct xr_verdict verdict;
};

/* Probes on the exits of one function. */
struct plan {
	struct xr_run *run;
	struct needs needs;
	bool uses_return_probes; /* which sit on the exits, so that nothing sees what they replace */
	XR_VEC(struct exit) exits;
	const char *missed, *extra; /* the first cause of each */
	size_t callees;
};

static struct needs needs_of(const struct xr_spec *spec, const struct xr_object *object)
{
	XR_SCRATCH(scratch);
	struct needs needs = { .values = spec->args.count > 0 };
	struct xr_request request;

	XR_EACH (arg, &spec->args)
		if (!xr_request_parse(scratch, *arg, &request))
			needs.program_counter |= request.form == XR_ARG_VARS ||
						 (request.form == XR_ARG_EXPRESSION && xr_is_name_char(*request.root));
	needs.program_counter &= object->elf && object->elf->type != ET_EXEC && object->arch.abi->program_counter;
	return needs;
}

static bool is_exit(const struct xr_body *body, const struct xr_step *step)
{
	return step->instruction.transfer == XR_RETURNS || xr_is_tail_call(body, step);
}

/* Whether the function has yet to finish its work when a probe on this return fires. */
static bool awaits_delay_slot(const struct plan *plan, const struct xr_body *body, const struct xr_step *step)
{
	return plan->needs.values && step->instruction.has_delay_slot &&
	       !(step->next.count && xr_spares_result(body, step->next.items[0]));
}

static bool fits_plain_probes(const struct plan *plan, const struct xr_body *body)
{
	XR_EACH (step, &body->flow.steps)
		if (is_exit(body, step) &&
		    (step->instruction.transfer != XR_RETURNS || awaits_delay_slot(plan, body, step)))
			return false;
	return true;
}

static bool fits_return_probes(const struct xr_body *body)
{
	XR_EACH (step, &body->flow.steps)
		if (is_exit(body, step) && !xr_exit_takes_return_probe(body, step))
			return false;
	return true;
}

static void miss(struct plan *plan, const struct xr_body *body, const struct xr_step *step, const char *why)
{
	struct xr_arena *arena = plan->run->arena;

	if (!plan->missed)
		plan->missed = xr_format(arena, "%s is %s", xr_body_describe(arena, body, step->address), why);
}

/* The instruction that always and alone runs before a return, if a probe there records the same. */
static const struct xr_step *stand_in_for(const struct plan *plan, const struct xr_body *body,
					  const struct xr_step *step)
{
	const struct xr_step *before = step->previous.count == 1 ? step->previous.items[0] : NULL;

	if (!before || before->instruction.transfer || plan->uses_return_probes || before->instruction.is_predicated ||
	    step->instruction.is_predicated)
		return NULL;
	bool restores = !before->instruction.inert && xr_spares_result(body, before);

	if (body->flow.has_indirect_jump)
		return restores && !xr_may_switch_to_return(body) ? before : NULL;
	return restores || before->instruction.inert || !plan->needs.values ? before : NULL;
}

static void add_exit(struct plan *plan, const struct xr_body *body, const struct xr_step *step)
{
	struct xr_arena *arena = plan->run->arena;
	struct exit exit = { step->address, xr_judge_user_step(arena, body, step) };
	bool is_doubtful = exit.verdict.text || body->object->arch.abi->idioms->shuns_branches;
	const struct xr_step *before = is_doubtful ? stand_in_for(plan, body, step) : NULL;

	if (before && !xr_judge_user_step(arena, body, before).text)
		exit = (struct exit){ .address = before->address };
	XR_PUSH(arena, &plan->exits, exit);
}

static void add_return(struct plan *plan, const struct xr_body *body, const struct xr_step *step)
{
	if (step->instruction.is_conditional && !step->instruction.is_predicated)
		miss(plan, body, step, "a conditional return, where a probe would also fire when the function goes on");
	else if (awaits_delay_slot(plan, body, step))
		miss(plan, body, step, "a return whose delay slot changes values after the probe has fired");
	else if (step->is_reached || !body->flow.has_undecoded) /* else it may be data */
		add_exit(plan, body, step);
}

static void add_exits(struct plan *plan, const struct xr_body *body);

/* The callee's returns are the function's, unless others call it too. That is better than no probe at all. */
static void follow_tail_call(struct plan *plan, const struct xr_body *body, const struct xr_step *step,
			     bool has_returns)
{
	XR_SCRATCH(scratch);
	struct xr_arena *arena = plan->run->arena;
	struct xr_body callee;

	if (!step->leaves) {
		miss(plan, body, step, "a jump through a pointer, which may be a tail call");
		return;
	}
	if (!xr_body_at(scratch, body->object, step->target, &callee)) {
		miss(plan, body, step, "a tail call to code that these files do not show");
		return;
	}
	bool is_own = xr_is_only_called_from(&callee, body);

	if ((!is_own && has_returns) || plan->callees++ >= MAX_TAIL_CALLEES) {
		miss(plan, body, step,
		     xr_format(scratch, "a tail call to %s, which returns for others too", callee.name));
		return;
	}
	if (!is_own && !plan->extra)
		plan->extra = xr_format(arena,
					"%s ends in a tail call, so the probes are on the returns of %s, and fire for "
					"its other callers too",
					body->name, callee.name);
	add_exits(plan, &callee);
}

static void add_exits(struct plan *plan, const struct xr_body *body)
{
	bool has_returns = false;

	if (body->is_unclear)
		miss(plan, body, body->flow.entry, "the start of code that cannot all be followed");
	XR_EACH (step, &body->flow.steps)
		has_returns |= step->instruction.transfer == XR_RETURNS;
	XR_EACH (step, &body->flow.steps) {
		if (!is_exit(body, step))
			continue;
		if (plan->uses_return_probes)
			add_exit(plan, body, step);
		else if (step->instruction.transfer == XR_RETURNS)
			add_return(plan, body, step);
		else
			follow_tail_call(plan, body, step, has_returns);
	}
}

static void make_plan(struct plan *plan, const struct xr_site *site)
{
	XR_SCRATCH(scratch);
	struct xr_body body;

	if (!xr_body_at(scratch, site->object, site->address, &body))
		return;
	plan->uses_return_probes = !plan->needs.program_counter && !body.is_unclear &&
				   !fits_plain_probes(plan, &body) && fits_return_probes(&body);
	add_exits(plan, &body);
}

static bool is_flawless(const struct plan *plan)
{
	XR_EACH (exit, &plan->exits)
		if (exit->verdict.text)
			return false;
	return plan->exits.count && !plan->missed && !plan->extra && !plan->uses_return_probes;
}

/* The entry is a called one, and only a return probe there is in doubt. */
static bool must_leave_entry(const struct xr_site *site)
{
	enum xr_reason reason = site->verdict.reason;
	const struct xr_symbol *function = xr_user_function_at(site->object, site->address);

	return reason == XR_REASON_RETURN_ADDRESS || reason == XR_REASON_GO_RETURN ||
	       (reason == XR_REASON_BAD_INSTRUCTION && function &&
		site->address == function->address + function->local_entry);
}

static bool begins_with_loop(const struct xr_site *site)
{
	return site->miscount && site->miscount->status == XR_STATUS_EXTRA_HITS;
}

/* C++ and Rust may unwind from a fault or a signal, even in a function that calls nothing. */
static bool prefers_exits(const struct xr_site *site, struct needs needs)
{
	return must_leave_entry(site) || needs.program_counter || begins_with_loop(site) ||
	       xr_judge_stepping(site->object, site->address).text ||
	       (site->symbol && xr_is_mangled(site->symbol->name + (*site->symbol->name == '.')));
}

static void explain_no_exit(const struct plan *plan, struct xr_site *site)
{
	site->verdict.text =
		xr_format(plan->run->arena,
			  "%s; nor can its returns be probed, as %s; probe its entry, or the line after a call of it",
			  site->verdict.text, plan->missed ? plan->missed : "it has none");
}

static void apply(const struct plan *plan, struct xr_resolution *resolution, const struct xr_site *site, xr_sites *out)
{
	XR_EACH (exit, &plan->exits) {
		struct xr_site moved = *site;

		moved.entry = site->address;
		moved.address = exit->address;
		moved.verdict = exit->verdict;
		moved.miscount = begins_with_loop(site) ? NULL : site->miscount;
		moved.exit = plan->uses_return_probes ? XR_EXIT_RETURN_PROBE : XR_EXIT_PLAIN_PROBE;
		XR_PUSH(plan->run->arena, out, moved);
	}
	if (plan->missed)
		xr_resolution_gap(plan->run, resolution, XR_STATUS_MISSED_HITS,
				  "this misses some returns: %s; the line after a call sees them all", plan->missed);
	if (plan->extra)
		xr_resolution_gap(plan->run, resolution, XR_STATUS_EXTRA_HITS, "%s", plan->extra);
}

static int by_address(const void *left, const void *right)
{
	const struct xr_site *a = left, *b = right;

	return a->address != b->address ? XR_ORDER(a->address, b->address) : XR_ORDER(a->origin, b->origin);
}

/* Two tail calls may lead to one return. */
static void drop_repeats(xr_sites *sites)
{
	size_t kept = 0;

	XR_SORT(sites, by_address);
	XR_EACH (site, sites)
		if (!kept || sites->items[kept - 1].address != site->address ||
		    sites->items[kept - 1].origin != site->origin)
			sites->items[kept++] = *site;
	sites->count = kept;
}

/* Not where that would split an event in two kinds. A signal stack is rarer than an emulator that cannot step a return.
 */
static bool avoids_signal_stack(struct xr_run *run, const struct xr_resolution *resolution, struct needs needs)
{
	struct xr_object *object = run->target->main;

	if (!xr_may_share_signal_stack(object) || object->arch.abi->idioms->shuns_branches)
		return false;
	XR_EACH (site, &resolution->sites) {
		struct plan plan = { .run = run, .needs = needs };

		if (xr_point_is_glob(&resolution->spec->point) || site->verdict.judgement != XR_ACCEPT)
			continue;
		make_plan(&plan, site);
		if (!is_flawless(&plan))
			return false;
	}
	return true;
}

static void note_signal_stacks(struct xr_run *run, const struct xr_resolution *resolution)
{
	XR_EACH (site, &resolution->sites)
		if (site->exit != XR_EXIT_PLAIN_PROBE && !xr_verdict_refuses(&site->verdict) &&
		    xr_may_share_signal_stack(site->object)) {
			xr_say(run->messages, XR_NOTE,
			       "an r: line here can kill a program that "
			       "uses sigaltstack, if a signal handler hits it while another return is pending");
			return;
		}
}

void xr_probe_user_exits(struct xr_run *run, struct xr_resolution *resolution)
{
	struct needs needs = needs_of(resolution->spec, run->target->main);
	bool some_prefer = avoids_signal_stack(run, resolution, needs);
	xr_sites sites = { 0 };

	/* The sites of one event must be probes of one kind. */
	XR_EACH (site, &resolution->sites)
		some_prefer |= !xr_point_is_glob(&resolution->spec->point) && prefers_exits(site, needs);
	XR_EACH (site, &resolution->sites) {
		struct plan plan = { .run = run, .needs = needs };
		bool must = must_leave_entry(site);

		if (must || (site->verdict.judgement == XR_ACCEPT && (some_prefer || prefers_exits(site, needs))))
			make_plan(&plan, site);
		if (must ? plan.exits.count > 0 : is_flawless(&plan)) {
			apply(&plan, resolution, site, &sites);
			continue;
		}
		if (must)
			explain_no_exit(&plan, site);
		XR_PUSH(run->arena, &sites, *site);
	}
	drop_repeats(&sites);
	resolution->sites = sites;
	note_signal_stacks(run, resolution);
}

/* ---- Arguments ---- */

static bool names_register(const char *fetch, const char *name)
{
	for (const char *at = fetch; name && (at = strchr(at, '%')); at++)
		if (xr_starts_with(at + 1, name) && !xr_is_name_char(at[1 + strlen(name)]))
			return true;
	return false;
}

void xr_adapt_exit_args(struct xr_run *run, struct xr_site *site)
{
	const struct xr_abi *abi = site->object->arch.abi;

	XR_EACH (arg, &site->args) {
		const char *result = strstr(arg->fetch, "$retval");

		if (strstr(arg->source, "$stack") || names_register(arg->source, abi->registers[abi->stack_pointer]) ||
		    names_register(arg->source, abi->program_counter))
			site->args_problem =
				xr_format(run->arena,
					  "%s would be read before the return and not after it, since this function's "
					  "return address must stay as it is; probe the line after a call",
					  arg->source);
		if (result && xr_is_go_code(site->object, site->address) &&
		    !xr_go_uses_registers(site->object, site->symbol))
			site->args_problem = "this Go function returns its results on the stack, so $retval does not "
					     "hold them; probe the line after a call";
		if (result && site->exit == XR_EXIT_PLAIN_PROBE)
			arg->fetch = xr_format(run->arena, "%.*s%%%s%s", (int)(result - arg->fetch), arg->fetch,
					       abi->registers[abi->result_register], result + strlen("$retval"));
	}
}
