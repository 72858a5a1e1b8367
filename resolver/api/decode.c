#include "api/command.h"
#include "api/options.h"
#include "listing/listing.h"

struct xr_decoder {
	struct xr_arena *arena;
	struct xr_opts opts;
	struct xr_run run;
	struct xr_messages messages;
	size_t messages_given;
	const struct xr_list *list;
	struct xr_log_decoder *log;
	enum xr_style style;
	bool is_closed; /* by the end of the log, or by an error, after which its lines are in no order */
};

struct opening {
	struct xr_decoder decoder, *opened;
	struct xr_arena *arena;
};

static enum xr_code open_decoder(void *context, struct xr_error *err)
{
	struct opening *opening = context;
	struct xr_arena *arena = opening->arena = xr_arena_new();
	struct xr_decoder *decoder = xr_memdup(arena, &opening->decoder, sizeof(*decoder));

	decoder->arena = decoder->messages.arena = arena;
	decoder->run = (struct xr_run){ .arena = arena,
					.target = decoder->run.target,
					.opts = &decoder->opts,
					.messages = &decoder->messages,
					.err = err };
	XR_TRY(xr_choose_style(&decoder->run, "decode", &decoder->style));
	if (decoder->list)
		XR_TRY(xr_list_require_specs(decoder->list, &decoder->messages, err));
	XR_TRY(xr_log_decoder_new(&decoder->run, decoder->list, &decoder->log));
	opening->opened = decoder;
	return XR_OK;
}

enum xr_code xr_decoder_new(struct xr_target *target, const struct xr_list *list, const struct xr_opts *opts,
			    struct xr_decoder **out, struct xr_error *err)
{
	struct opening opening = { .decoder = { .run.target = target, .list = list } };

	*out = NULL;
	XR_TRY(xr_accept_options(&opening.decoder.opts, opts, err));
	XR_TRY(xr_require_sound(target, err));
	enum xr_code code = xr_note_outcome(target, xr_guard(open_decoder, &opening, err));

	if (code != XR_OK)
		xr_arena_free(opening.arena);
	*out = opening.opened;
	return code;
}

void xr_decoder_free(struct xr_decoder *decoder)
{
	if (decoder)
		xr_arena_free(decoder->arena);
}

struct step {
	struct xr_decoder *decoder;
	struct xr_bytes bytes;
	bool is_last;
	struct xr_result *result;
};

static void write_lines(void *context, const xr_log_lines *lines)
{
	const struct step *step = context;

	if (step->decoder->style == XR_AS_JSON)
		xr_write_log_json(lines, &step->result->text);
	else if (step->decoder->style == XR_AS_TEXT)
		xr_write_log_text(lines, xr_run_has(&step->decoder->run, XR_TERMINAL), &step->result->text);
	xr_keep_log_lines(&step->result->typed, lines);
}

static enum xr_code take_step(struct xr_run *run, const void *input, struct xr_result *result)
{
	struct step step = *(const struct step *)input;
	struct xr_decoder *decoder = step.decoder;
	const struct xr_line_sink sink = { write_lines, &step };

	if (decoder->is_closed)
		return xr_fail(run->err, XR_E_USAGE, NULL, "this decoder has ended or failed; make a new one");
	XR_TRY(xr_require_sound(decoder->run.target, run->err));
	decoder->is_closed = true;
	decoder->run.err = run->err;
	step.result = result;
	result->typed.arena = xr_run_has(&decoder->run, XR_TYPED) ? result->arena : NULL;
	if (step.is_last)
		XR_TRY(xr_decode_last_line(decoder->log, &sink));
	else
		XR_TRY(step.bytes.size ? xr_decode_bytes(decoder->log, step.bytes, &sink)
				       : xr_decode_held_lines(decoder->log, &sink));
	xr_say_all(&decoder->messages, &decoder->run.target->messages);
	for (; decoder->messages_given < decoder->messages.list.count; decoder->messages_given++) {
		const struct xr_message *message = &decoder->messages.list.items[decoder->messages_given];

		xr_say(run->messages, message->level, "%s", message->text);
	}
	if (step.is_last)
		xr_result_add_inputs(result, &decoder->run.target->inputs);
	if (step.is_last && decoder->list)
		xr_result_add_inputs(result, &decoder->list->inputs);
	result->status = xr_decoding_failed(decoder->log) ? XR_FAILED : XR_PASSED;
	decoder->is_closed = step.is_last;
	return XR_OK;
}

/* The target's messages and inputs are not to join every result, so the step is not run on it. */
static enum xr_code run_step(const struct step *step, struct xr_result **out, struct xr_error *err)
{
	return xr_note_outcome(step->decoder->run.target, xr_run_command(take_step, step, NULL, NULL, out, err));
}

enum xr_code xr_decode(struct xr_decoder *decoder, const void *bytes, size_t size, struct xr_result **out,
		       struct xr_error *err)
{
	return run_step(&(struct step){ .decoder = decoder, .bytes = { bytes, size } }, out, err);
}

enum xr_code xr_decode_end(struct xr_decoder *decoder, struct xr_result **out, struct xr_error *err)
{
	return run_step(&(struct step){ .decoder = decoder, .is_last = true }, out, err);
}
