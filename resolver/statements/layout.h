/*
 * The blocks of a function's text, as far as gcc's marks show them. The source is not at hand, but a statement's
 * column tells its depth, and so which statements can run just before it.
 */
#pragma once

#include "body/body.h"
#include "dwarf/search.h"

/* A line with a mark. */
struct xr_text_line {
	uint64_t line;
	uint32_t column; /* of its first statement */
	/* The statement that each way here passes last, at this depth or above; NULL if the text does not show it. */
	const struct xr_text_line *guard;
	bool is_nested;	    /* it is in the guard's block, and does not just follow the guard */
	uint64_t last_line; /* of the statements that are nested in it, or else its own */
};

typedef XR_VEC(const struct xr_text_line *) xr_text_lines;

struct xr_layout {
	struct xr_function_body *body;
	const struct xr_scope *copy;	   /* one of them */
	XR_VEC(struct xr_text_line) lines; /* by line; the first declares the function */
	xr_text_lines *marks;		   /* for each instruction, in the table's order */
	const struct xr_text_line **tests; /* for each instruction that is a branch on one of the lines */
	xr_line_numbers labels;
	uint32_t outermost; /* the column of the outermost block */
	uint32_t indent;    /* of a block from its head, in columns */
	bool is_split;	    /* the body holds a later part of the function that was inlined again */
	uint32_t *visits, visit;
};

/* For the function of `copy`, in all its copies in the body. It gets the line `wanted` even without a mark. */
struct xr_layout xr_read_layout(struct xr_function_body *body, const struct xr_scope *copy,
				struct xr_coordinates wanted);
const struct xr_text_line *xr_layout_line(const struct xr_layout *layout, uint32_t line);
bool xr_has_branch(const struct xr_layout *layout, const struct xr_text_line *line);
/* That of the step, or of the inlined call that holds it; 0 if it is outside the function. */
uint32_t xr_line_of_code(const struct xr_layout *layout, const struct xr_step *step);
bool xr_step_has_line(const struct xr_layout *layout, const struct xr_step *step, const struct xr_text_line *line);

static inline xr_text_lines *xr_marks_on(const struct xr_layout *layout, const struct xr_step *step)
{
	return &layout->marks[step - layout->body->flow.steps.items];
}

/* The line of a branch; NULL for any other instruction. */
static inline const struct xr_text_line *xr_test_at(const struct xr_layout *layout, const struct xr_step *step)
{
	return layout->tests[step - layout->body->flow.steps.items];
}

/*
 * The lines whose marks can be the last that have run, once `step` has; line 0 stands for none. A branch on the line
 * `test` counts as its mark.
 */
xr_text_lines xr_lines_up_to(struct xr_layout *layout, const struct xr_step *step, const struct xr_text_line *test);
/* The same for what comes just before `mark`, which is one of the step's. */
xr_text_lines xr_lines_before(struct xr_layout *layout, const struct xr_step *step, const struct xr_text_line **mark);
/* Whether the source lets `line` begin when `previous` was the last to do so. */
bool xr_may_follow(const struct xr_text_line *line, const struct xr_text_line *previous);
/* Whether a label lies below the first line, and not below the second. */
bool xr_has_label_in(const struct xr_layout *layout, const struct xr_text_line *above, const struct xr_text_line *line);
/* Then `previous` cannot fall into the line, as the last statement of a `case` may. The line must have a guard. */
bool xr_has_statement_between(const struct xr_text_line *previous, const struct xr_text_line *line);
/* Whether it begins where the next test of an `if` in that column would. */
bool xr_is_else_if(const struct xr_text_line *line, uint32_t if_column);
/* Whether each way to the line, which may be NULL, passes `guard`. */
bool xr_is_guarded_by(const struct xr_text_line *line, const struct xr_text_line *guard);
/* The test or loop whose block holds the line; or NULL. */
const struct xr_text_line *xr_head_of_block(const struct xr_text_line *line);
