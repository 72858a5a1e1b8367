/* What every public command shares: checked options, a guard, and a result to fill in. */
#pragma once

#include "api/typed.h"

struct xr_result {
	struct xr_arena *arena;
	enum xr_status status;
	struct xr_text text;
	struct xr_messages messages;
	xr_strings inputs;
	struct xr_typed typed;
};

enum xr_style {
	XR_AS_TEXT,
	XR_AS_JSON,
	XR_AS_TYPED_ALONE,
};

/* `input` is whatever the public function passed on. What it says in run->messages joins the result. */
typedef enum xr_code xr_command(struct xr_run *run, const void *input, struct xr_result *result);

/* `target` is NULL for a command that opens its own; otherwise its notes and inputs join the result. */
enum xr_code xr_run_command(xr_command *command, const void *input, struct xr_target *target,
			    const struct xr_opts *opts, struct xr_result **out, struct xr_error *err);
/* Running out of memory may leave what a target has loaded half made. `target` may be NULL. */
enum xr_code xr_require_sound(const struct xr_target *target, struct xr_error *err);
enum xr_code xr_note_outcome(struct xr_target *target, enum xr_code code);
/* Whether the caller wants typed results and no text. */
bool xr_is_typed_alone(const struct xr_opts *opts);
/* For a command that writes text or JSON. */
enum xr_code xr_choose_style(const struct xr_run *run, const char *command, enum xr_style *out);
/* Copies the paths. */
void xr_result_add_inputs(struct xr_result *result, const xr_strings *paths);
