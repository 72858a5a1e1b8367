/* An out-of-line function as the analyses of this folder see it: its instructions, their rows, and sets of them. */
#pragma once

#include "dwarf/lines/source.h"
#include "flow/values.h"

/* Each instruction has a bit for each set. Most are scratch for whoever fills them. */
enum xr_set {
	XR_OWN = 1 << 0, /* the code of the copies under study */
	XR_FROM = 1 << 1,
	XR_STOP = 1 << 2,
	XR_AHEAD = 1 << 3,
	XR_BEHIND = 1 << 4,
	XR_LOOP = 1 << 5,
	XR_CHOSEN = 1 << 6,
	XR_CALLERS = 1 << 7, /* branches that the copies under study do not make */
	XR_ROOTS = 1 << 8,
	XR_EXITS = 1 << 9,
};

enum {
	XR_LONGEST_BLOCK = 256 /* instructions that are searched for a copy's code */
};

enum xr_direction {
	XR_FORWARDS,
	XR_BACKWARDS,
};

typedef XR_VEC(const struct xr_step *) xr_steps;

struct xr_function_body {
	struct xr_arena *arena;
	struct xr_object *object;
	struct xr_dwarf *dwarf;	      /* NULL if there is none, and then so is `scope` */
	const struct xr_scope *scope; /* NULL if the DWARF does not describe it */
	struct xr_flow flow;
	struct xr_values values;
	bool may_lack_cases; /* it has a table, and code that nothing leads to */
	bool lacks_cases;    /* of a table that could not be read, so that ways through it are unknown */
	enum {
		XR_UNASKED,
		XR_OPTIMISED,
		XR_UNOPTIMISED
	} build;
	xr_source_rows rows;	      /* by address */
	struct xr_accesses *accesses; /* see frame_slots.c */
	uint16_t *sets;
	const struct xr_step **pending;
	uint64_t effort; /* instructions visited so far */
};

/* `symbol` or `scope` may be NULL, but not both. Its flow has no entry if the files lack the code. */
enum xr_code xr_read_body(struct xr_arena *arena, struct xr_object *object, const struct xr_symbol *symbol,
			  const struct xr_scope *scope, struct xr_function_body *out, struct xr_error *err);
/* The analyses walk the function anew for each copy in it, and give up before that takes seconds. */
bool xr_body_is_exhausted(const struct xr_function_body *body);
/* Then each statement has its own code, in its own place. */
bool xr_body_is_unoptimised(struct xr_function_body *body);

static inline bool xr_is_in(const struct xr_function_body *body, const struct xr_step *step, unsigned sets)
{
	return (body->sets[step - body->flow.steps.items] & sets) != 0;
}

static inline void xr_put_in(struct xr_function_body *body, const struct xr_step *step, unsigned sets)
{
	body->sets[step - body->flow.steps.items] |= (uint16_t)sets;
}

/* The address whose row and scopes are the instruction's. */
static inline uint64_t xr_home_of(const struct xr_step *step)
{
	return (step->home ? step->home : step)->address;
}

void xr_empty(struct xr_function_body *body, unsigned sets);
/* Makes these the only members of the set. */
void xr_fill(struct xr_function_body *body, enum xr_set set, const xr_steps *steps);
void xr_fill_with(struct xr_function_body *body, enum xr_set set, const struct xr_step *step);
/* Adds to XR_STOP what may be a BUG(), whose edge is then false. */
void xr_stop_at_traps(struct xr_function_body *body);
/* Those that the body holds, which may include the body itself. */
xr_scopes xr_copies_of(const struct xr_function_body *body, const struct xr_scope *function);
/* Whether it is inlined into itself. The marks of an inner call then lie among the outer one's, and their order tells
 * nothing. */
bool xr_holds_itself(const struct xr_function_body *body, const struct xr_scope *function);
/* Fills XR_OWN and XR_CALLERS. */
void xr_own_code_of(struct xr_function_body *body, const xr_scopes *copies);
/* Fills `to` with what lies one edge or more from `from`. A path ends with the first member of `stop` that it meets. */
void xr_spread(struct xr_function_body *body, unsigned from, enum xr_direction direction, unsigned stop,
	       enum xr_set to);
/* The same, without the edges that may be false: see xr_may_end_before. */
void xr_spread_surely(struct xr_function_body *body, unsigned from, enum xr_direction direction, unsigned stop,
		      enum xr_set to);
/* Fills XR_LOOP with the cycles through `head` that meet no member of `stop`; false if there is none. */
bool xr_find_loop(struct xr_function_body *body, const struct xr_step *head, unsigned stop);

/* The instruction just above, if control passes from it without a jump; or NULL. */
const struct xr_step *xr_step_falling_into(const struct xr_step *step);
static inline bool xr_follows_only_from_above(const struct xr_step *step)
{
	return step->previous.count == 1 && *step->previous.items + 1 == step;
}

/* Code that nothing leads to, other than padding. */
static inline bool xr_is_orphan(const struct xr_function_body *body, const struct xr_step *step)
{
	return step != body->flow.entry && !step->previous.count && !step->instruction.inert &&
	       step->instruction.transfer != XR_TRAPS;
}

/* The instruction that runs exactly when this one does, just after or before it; or NULL. */
const struct xr_step *xr_step_beside(const struct xr_function_body *body, const struct xr_step *step,
				     enum xr_direction side);
/* Whether it is in one of the sets, or comes to a member with no branch or call on the way. */
bool xr_leads_to(const struct xr_function_body *body, const struct xr_step *step, unsigned sets);
/* Whether the entry leads straight to it, so that no loop holds it. That spares most functions any search. */
bool xr_runs_before_any_label(const struct xr_function_body *body, const struct xr_step *step);
/* The label that the step comes to through nothing but padding, of which it is a part; or NULL. */
const struct xr_step *xr_label_behind_padding(const struct xr_function_body *body, const struct xr_step *step);
/* The first instruction that leads here with no branch or label between, though there may be calls and jumps. */
const struct xr_step *xr_start_of_run(const struct xr_step *step);
/* The first and the last instruction that run exactly when this one does. */
const struct xr_step *xr_start_of_block(const struct xr_function_body *body, const struct xr_step *step);
const struct xr_step *xr_end_of_block(const struct xr_function_body *body, const struct xr_step *step);

/* The innermost function or inlined copy that holds it. */
const struct xr_scope *xr_copy_at(struct xr_function_body *body, const struct xr_step *step);
/* A place of the function `inner`, as `function` has it: that of the call, if it is a callee's. Line 0 if it is
 * outside. */
struct xr_coordinates xr_place_in(const struct xr_scope *function, const struct xr_scope *inner,
				  struct xr_coordinates place);

/* Whether a call begins on the line above the place, in its column, as the statement before it would. */
static inline bool xr_is_call_just_above(struct xr_coordinates call, uint32_t line, uint32_t column)
{
	return call.line && call.line + 1 == line && call.column == column;
}

/* The rows at one address, in the table's order. */
xr_source_rows xr_rows_at(const struct xr_function_body *body, uint64_t address);
/* Its line is 0 if the instruction belongs to none. */
struct xr_coordinates xr_place_of_step(const struct xr_function_body *body, const struct xr_step *step);
/* The same, as `function` has it: see xr_place_in(). */
struct xr_coordinates xr_place_of_step_in(struct xr_function_body *body, const struct xr_step *step,
					  const struct xr_scope *function);
bool xr_same_file(const struct xr_function_body *body, struct xr_coordinates a, struct xr_coordinates b);
bool xr_same_line(const struct xr_function_body *body, struct xr_coordinates a, struct xr_coordinates b);
bool xr_same_place(const struct xr_function_body *body, struct xr_coordinates a, struct xr_coordinates b);
/* Whether a line belongs to a function that `copy` was inlined into, and not to the copy's own. */
bool xr_is_callers_line(const struct xr_function_body *body, const struct xr_scope *copy, struct xr_coordinates place);
/* Whether the rows of its text say where each statement begins, as gcc's mostly do, or only that a line changes. */
bool xr_marks_statements_of(const struct xr_function_body *body, const struct xr_scope *copy);
/* Whether its function has a label on this line or above. */
bool xr_has_label_by(const struct xr_function_body *body, const struct xr_scope *copy, uint32_t line);
/* The line of the next function below the copy's that has code in the body, or UINT32_MAX. */
uint32_t xr_next_declaration(const struct xr_function_body *body, const struct xr_scope *copy);
/* Whether a line can be in the text of the copy's function. */
bool xr_is_own_line(const struct xr_function_body *body, const struct xr_scope *copy, struct xr_coordinates place);
/* Where they do: the one on the lowest line. Its line is 0 if there is none. */
struct xr_coordinates xr_first_statement(const struct xr_function_body *body, const struct xr_scope *copy);
