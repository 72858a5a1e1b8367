/* `decode`: a log goes in as bytes, and comes out as lines with their frames and values, in bounded memory. */
#pragma once

#include "decode/events.h"
#include "decode/log.h"

enum {
	XR_MAX_LOG_LINE = 65536 /* a longer one passes through in pieces, unread */
};

typedef XR_VEC(struct xr_log_line *) xr_log_lines;

/* Is given the lines in order, a batch at a time. They last until it returns. */
struct xr_line_sink {
	void (*take)(void *context, const xr_log_lines *lines);
	void *context;
};

struct xr_log_decoder;

/* `list` made the probes whose events the log has; it may be NULL. `run` must last as long as the decoder. */
enum xr_code xr_log_decoder_new(struct xr_run *run, const struct xr_list *list, struct xr_log_decoder **out);
/* Lines whose addresses wait for a shift are held back, with all after them. */
enum xr_code xr_decode_bytes(struct xr_log_decoder *decoder, struct xr_bytes bytes, const struct xr_line_sink *sink);
enum xr_code xr_decode_held_lines(struct xr_log_decoder *decoder, const struct xr_line_sink *sink);
enum xr_code xr_decode_last_line(struct xr_log_decoder *decoder, const struct xr_line_sink *sink);
bool xr_decoding_failed(const struct xr_log_decoder *decoder);
