#include "decode/decoder.h"

#include <inttypes.h>

enum {
	/* Lines are made in a batch's arena, which goes when the next batch is full. So a line waits that long at most.
	 */
	BATCH_LINES = 8192,
	BATCH_BYTES = 1 << 20,
	MIN_FALSE_FRAMES = 5, /* a true trace has a few program counters among its return addresses */
};

/* The frames of one call trace that were printed as numbers. */
struct tally {
	uint64_t trace;
	size_t after_calls, elsewhere;
	bool is_false;
};

struct xr_log_decoder {
	struct xr_run *run;
	struct xr_log log;
	bool has_list;
	struct xr_events events;
	struct xr_call_memo calls;
	struct xr_spot callee; /* the last frame that was found */
	struct tally tally;

	struct xr_arena *batch, *older_batch;
	uint64_t first_of_batch; /* a line's number */
	size_t batch_lines, batch_bytes;

	uint8_t *unended; /* the start of a line */
	size_t unended_size;
	bool is_in_long_line;

	bool has_found, has_missed, has_unknown_function;
};

/* ---- Places ---- */

static enum xr_code find_number(struct xr_log_decoder *decoder, const struct xr_log_line *line,
				struct xr_log_place *place)
{
	struct xr_log *log = &decoder->log;

	place->problem = XR_PLACE_NOT_CODE;
	if (!line->shift.is_known) {
		if (xr_may_be_kernel_address(&log->space, place->printed.number))
			place->problem = XR_PLACE_UNKNOWN_SHIFT;
		return XR_OK;
	}
	XR_TRY(xr_spot_of_running(&log->space, line->shift, place->printed.number, &place->spot, log->run->err));
	if (place->spot.object && xr_symbol_is_code(place->spot.symbol))
		place->problem = xr_log_disowns(log, place->spot.object) ? XR_PLACE_OTHER_BUILD : XR_PLACE_FOUND;
	return XR_OK;
}

static void explain(struct xr_log_decoder *decoder, const struct xr_log_line *line, const struct xr_log_place *place)
{
	const struct xr_printed_place *printed = &place->printed;
	struct xr_log *log = &decoder->log;

	/* Without a size it may be any text that has a plus sign. */
	if (place->problem == XR_PLACE_NOT_CODE ||
	    (printed->symbol && !printed->size && place->problem != XR_PLACE_AMBIGUOUS))
		return;
	decoder->has_missed = true;
	switch (place->problem) {
	case XR_PLACE_UNKNOWN_SYMBOL:
		decoder->has_unknown_function = true;
		xr_log_say(log, XR_WARNING, "no function '%s' in %s", printed->symbol,
			   printed->module ? printed->module : log->run->target->opts.label);
		break;
	case XR_PLACE_UNKNOWN_MODULE:
		xr_log_say(log, XR_WARNING, "%s%s was not given; add %s with --with",
			   printed->module ? "the module " : "", printed->module ? printed->module : "the kernel",
			   printed->module ? "its .ko" : "vmlinux");
		break;
	case XR_PLACE_UNKNOWN_SHIFT:
		xr_log_say(log, XR_WARNING, "%s",
			   xr_target_is_user(log->run->target)
				   ? "addresses are left alone, since the log does not show where the binary was "
				     "loaded; give that with --kaslr-offset"
				   : "addresses are left alone, since the log does not show how far KASLR moved the "
				     "kernel; give that boot's "
				     "kallsyms with --with, or --kaslr-offset (0 if it is off)");
		break;
	case XR_PLACE_AMBIGUOUS:
		xr_log_say(log, XR_WARNING, "several functions could be %s; `xresolve where` lists them",
			   printed->text);
		break;
	case XR_PLACE_DAMAGED:
		xr_log_say(log, XR_WARNING, "line %" PRIu64 ": %s is cut short or garbled", line->number,
			   printed->text);
		break;
	default:
		break;
	}
}

static void aim(struct xr_log_decoder *decoder, struct xr_log_place *place)
{
	const struct xr_printed_place *printed = &place->printed;
	/* bpftrace and perf print a stack's frames without sizes. */
	enum xr_stance stance = printed->symbol && printed->role == XR_PLACE_UNSAID ? XR_PAST_CALL : place->stance;

	place->meant = xr_instruction_meant(&decoder->calls, place->spot, stance,
					    printed->is_unreliable ? &(struct xr_spot){ 0 } : &decoder->callee);
	place->is_return = place->meant.address < xr_without_thumb_bit(place->spot).address;
	if (!printed->is_unreliable && printed->role != XR_PLACE_LINK)
		decoder->callee = place->meant;
}

/* Under another boot's offset, or in another build, an address still lands in some function, but seldom after a call.
 */
static void weigh(struct xr_log_decoder *decoder, const struct xr_log_line *line, const struct xr_log_place *place)
{
	struct tally *tally = &decoder->tally;

	if (!line->trace || place->printed.symbol || place->printed.role != XR_PLACE_FRAME ||
	    place->stance != XR_PAST_CALL || place->printed.is_unreliable ||
	    place->spot.object->arch.abi->traces_show_calls)
		return;
	if (tally->trace != line->trace)
		*tally = (struct tally){ .trace = line->trace };
	++*(place->is_return ? &tally->after_calls : &tally->elsewhere);
	if (tally->is_false || tally->elsewhere < MIN_FALSE_FRAMES || tally->elsewhere <= 2 * tally->after_calls)
		return;
	tally->is_false = decoder->log.failed = true;
	xr_log_say(&decoder->log, XR_ERROR,
		   "the addresses of the trace at line %" PRIu64
		   " follow no calls in %s; it is of another build, or its KASLR offset is not 0x%" PRIx64,
		   line->trace, decoder->run->target->opts.label, line->shift.bytes);
}

/* ---- Lines ---- */

static enum xr_code read_values(struct xr_log_decoder *decoder, struct xr_arena *arena, struct xr_log_line *line)
{
	const struct xr_event_record record = { line->event, line->fields, line->shift, &decoder->log.space };
	struct xr_event_values *values = XR_NEW(arena, struct xr_event_values, 1);
	enum xr_record_fit fit;

	XR_TRY(xr_read_record(arena, &decoder->events, &record, values, &fit, decoder->run->err));
	decoder->has_found |= fit == XR_RECORD_FITS;
	decoder->has_missed |= fit == XR_RECORD_DIFFERS;
	if (fit == XR_RECORD_FITS)
		line->values = values;
	else if (fit == XR_RECORD_DIFFERS)
		xr_log_say(&decoder->log, XR_WARNING,
			   "the fields of the event %s are not those of one spec of the list, so they are left alone",
			   line->event);
	else if (*line->fields)
		xr_log_say(&decoder->log, XR_NOTE, "the list has no event %s", line->event);
	return XR_OK;
}

static enum xr_code find_places(struct xr_log_decoder *decoder, struct xr_log_line *line)
{
	XR_EACH (place, &line->places) {
		if (line->is_foreign)
			place->problem = XR_PLACE_OTHER_BUILD;
		else if (!place->printed.symbol)
			XR_TRY(find_number(decoder, line, place));
		if (place->problem)
			continue;
		aim(decoder, place);
		weigh(decoder, line, place);
	}
	return XR_OK;
}

/* An oops's registers come ahead of its trace, so all that still wait lose the addresses that have this shift. */
static void withdraw_numbers(struct xr_log_line *const *lines, size_t count)
{
	for (size_t i = 0; i < count; i++)
		XR_EACH (place, &lines[i]->places)
			if (!place->printed.symbol && !place->problem &&
			    lines[i]->shift.bytes == lines[count - 1]->shift.bytes)
				place->problem = XR_PLACE_OTHER_BUILD;
}

static enum xr_code finish_line(struct xr_log_decoder *decoder, struct xr_arena *arena, struct xr_log_line *line,
				xr_frame_requests *requests)
{
	XR_EACH (place, &line->places) {
		decoder->has_found |= !place->problem;
		if (place->problem)
			explain(decoder, line, place);
		else if (xr_symbol_is_code(place->meant.symbol))
			XR_PUSH(arena, requests,
				{ place->meant.object, place->meant.symbol, place->meant.address, &place->frames });
	}
	if (line->has_frame_without_offset) {
		decoder->has_missed = true;
		xr_log_say(&decoder->log, XR_WARNING,
			   "a stack trace has no offsets, and so gets no lines; write 1 to options/sym-offset in "
			   "tracefs and read it again");
	}
	bool is_foreign =
		line->is_foreign || (line->places.count && line->places.items->problem == XR_PLACE_OTHER_BUILD);

	return line->event && decoder->has_list && !is_foreign ? read_values(decoder, arena, line) : XR_OK;
}

/* Lines numbered below `overdue` wait no longer. */
static enum xr_code release(struct xr_log_decoder *decoder, uint64_t overdue, const struct xr_line_sink *sink)
{
	XR_SCRATCH(scratch);
	struct xr_log *log = &decoder->log;
	xr_frame_requests requests = { 0 };
	xr_log_lines lines = { 0 };
	size_t withdrawn = 0;

	while (log->first && (log->first->number <= overdue || !xr_log_is_waiting(log))) {
		struct xr_log_line *line = xr_log_take(log);

		XR_TRY(find_places(decoder, line));
		XR_PUSH(scratch, &lines, line);
		if (decoder->tally.is_false && decoder->tally.trace == line->trace) {
			withdraw_numbers(lines.items + withdrawn, lines.count - withdrawn);
			withdrawn = lines.count;
		}
	}
	XR_EACH (line, &lines)
		XR_TRY(finish_line(decoder, scratch, *line, &requests));
	XR_TRY(xr_find_source_frames(decoder->run, scratch, &requests));
	sink->take(sink->context, &lines);
	return XR_OK;
}

/* ---- Bytes ---- */

static void free_batches(void *context)
{
	struct xr_log_decoder *decoder = context;

	xr_arena_free(decoder->batch);
	xr_arena_free(decoder->older_batch);
}

static enum xr_code start_batch(struct xr_log_decoder *decoder, const struct xr_line_sink *sink)
{
	XR_TRY(release(decoder, decoder->first_of_batch, sink));
	struct xr_arena *batch = xr_arena_new();

	xr_arena_free(decoder->older_batch);
	decoder->older_batch = decoder->batch;
	decoder->batch = batch;
	decoder->first_of_batch = decoder->log.line_count;
	decoder->batch_lines = decoder->batch_bytes = 0;
	return XR_OK;
}

static enum xr_code add_line(struct xr_log_decoder *decoder, struct xr_bytes bytes, bool is_whole,
			     const struct xr_line_sink *sink)
{
	if (is_whole && !decoder->is_in_long_line) {
		XR_TRY(xr_log_add(&decoder->log, decoder->batch, bytes, XR_SCAN_LOG));
	} else {
		xr_log_add_piece(&decoder->log, decoder->batch, bytes, !decoder->is_in_long_line);
		decoder->has_missed = true;
		xr_log_say(&decoder->log, XR_WARNING, "line %" PRIu64 " is longer than %d bytes, and is copied unread",
			   decoder->log.line_count, XR_MAX_LOG_LINE);
	}
	decoder->is_in_long_line = !is_whole;
	decoder->unended_size = 0;
	decoder->batch_bytes += bytes.size;
	return ++decoder->batch_lines < BATCH_LINES && decoder->batch_bytes < BATCH_BYTES ? XR_OK
											  : start_batch(decoder, sink);
}

enum xr_code xr_decode_bytes(struct xr_log_decoder *decoder, struct xr_bytes bytes, const struct xr_line_sink *sink)
{
	while (bytes.size) {
		/* The room is one more than the limit, for the newline. */
		size_t most = XR_MIN(bytes.size, XR_MAX_LOG_LINE + 1 - decoder->unended_size);
		const uint8_t *newline = memchr(bytes.data, '\n', most);
		struct xr_bytes line = { bytes.data, newline ? (size_t)(newline + 1 - bytes.data) : most };

		bytes = xr_slice_from(bytes, line.size);
		if (decoder->unended_size || !newline) {
			memcpy(decoder->unended + decoder->unended_size, line.data, line.size);
			decoder->unended_size += line.size;
			line = (struct xr_bytes){ decoder->unended, decoder->unended_size };
		}
		if (newline || line.size > XR_MAX_LOG_LINE)
			XR_TRY(add_line(decoder, line, newline != NULL, sink));
	}
	return release(decoder, 0, sink);
}

enum xr_code xr_decode_held_lines(struct xr_log_decoder *decoder, const struct xr_line_sink *sink)
{
	return release(decoder, UINT64_MAX, sink);
}

enum xr_code xr_decode_last_line(struct xr_log_decoder *decoder, const struct xr_line_sink *sink)
{
	struct xr_log *log = &decoder->log;

	if (decoder->unended_size)
		XR_TRY(add_line(decoder, (struct xr_bytes){ decoder->unended, decoder->unended_size }, true, sink));
	XR_TRY(xr_decode_held_lines(decoder, sink));
	if (decoder->has_found || log->failed)
		return XR_OK;
	log->failed = decoder->has_unknown_function;
	if (log->failed)
		xr_log_say(log, XR_ERROR, "%s has none of the log's functions, so it is of another kernel",
			   log->run->target->opts.label);
	else if (!decoder->has_missed)
		xr_log_say(log, XR_WARNING,
			   "the log has no frame or event of this target; it must be plain text, not compressed or "
			   "UTF-16");
	return XR_OK;
}

bool xr_decoding_failed(const struct xr_log_decoder *decoder)
{
	return decoder->log.failed || (decoder->has_missed && xr_run_has(decoder->run, XR_STRICT));
}

enum xr_code xr_log_decoder_new(struct xr_run *run, const struct xr_list *list, struct xr_log_decoder **out)
{
	struct xr_log_decoder *decoder = *out = XR_NEW(run->arena, struct xr_log_decoder, 1);

	decoder->run = run;
	decoder->calls.arena = run->arena;
	decoder->unended = xr_alloc(run->arena, XR_MAX_LOG_LINE + 1, 1);
	decoder->has_list = list && list->entries.count;
	xr_arena_defer(run->arena, free_batches, decoder);
	decoder->batch = xr_arena_new();
	if (decoder->has_list)
		XR_TRY(xr_events_of_list(run, list, &decoder->events));
	return xr_log_open(run, &decoder->log);
}
