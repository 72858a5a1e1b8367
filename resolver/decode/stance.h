/* Which places of a trace are program counters, and which are return addresses. Few say so themselves. */
#pragma once

#include "decode/printed_place.h"
#include "decode/spot.h"

/* What the last few lines leave to the next. */
struct xr_trace_state {
	uint64_t counter_keys[2]; /* of the last program counter, as a number and as a symbol */
	enum xr_stance counter_stance;
	bool next_is_exact, status_word_is_past;
};

/* For each place of a log, in order. */
enum xr_stance xr_stance_of(struct xr_trace_state *state, const struct xr_target *target,
			    const struct xr_printed_place *place);
/* For each line, after its places. */
void xr_notice_exception(struct xr_trace_state *state, const char *line);
