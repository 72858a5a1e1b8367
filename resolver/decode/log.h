/*
 * A log's lines, each read in the light of the others: which boot it is from, how far that was shifted, and whether it
 * is of the target's build. Some of that comes late, as `Kernel Offset:` does, so lines wait in a queue.
 */
#pragma once

#include "decode/frames.h"
#include "decode/shift.h"
#include "decode/stance.h"

enum xr_place_problem {
	XR_PLACE_FOUND,
	XR_PLACE_NOT_CODE, /* a number that is no address of the target's code */
	XR_PLACE_UNKNOWN_SYMBOL,
	XR_PLACE_UNKNOWN_MODULE,
	XR_PLACE_UNKNOWN_SHIFT,
	XR_PLACE_AMBIGUOUS,
	XR_PLACE_DAMAGED,
	XR_PLACE_OTHER_BUILD,
};

struct xr_log_place {
	struct xr_printed_place printed;
	enum xr_stance stance;
	enum xr_place_problem problem;
	struct xr_spot spot; /* a number has none until its line is decoded */

	/* From decoding. */
	struct xr_spot meant;
	bool is_return;
	xr_source_frames frames;
};

struct xr_log_line {
	struct xr_log_line *next;
	uint64_t number;
	uint64_t trace;	       /* the number of the last line that headed a call trace, or 0 */
	struct xr_bytes bytes; /* as they came, with the line's ending */
	bool is_piece;	       /* of a line that is too long to read */
	XR_VEC(struct xr_log_place) places;
	const char *event, *fields; /* as in struct xr_printed_line */
	bool has_frame_without_offset;
	bool has_numbers;
	bool is_typed;
	bool is_foreign;
	bool shows_shift;
	bool has_own_shift; /* later lines can tell no more */
	struct xr_shift shift;
	const struct xr_event_values *values; /* from decoding; or NULL */
};

/* What the lines of the current boot have shown. */
struct xr_boot {
	struct xr_shift shift;
	bool has_ended; /* with the panic that gave `shift`, so what follows may be of another boot */
	bool is_foreign;
	bool is_foreign_by_name;
	xr_objects foreign_modules;
	bool prints_sizes;
	bool shows_program; /* its registers or its stack */
	uint64_t seconds;
	uint64_t trace; /* as in a line */
};

struct xr_log {
	struct xr_run *run;
	struct xr_address_space space;
	struct xr_boot boot;
	struct xr_trace_state trace;
	struct xr_log_line *first, *last;
	struct xr_log_line *first_of_boot, *first_unshifted; /* among those in the queue */
	uint64_t line_count;
	bool has_shown_shift;
	bool failed; /* some of it is of another build */
};

enum xr_code xr_log_open(struct xr_run *run, struct xr_log *out);
/* Queues a line, made in `arena`. */
enum xr_code xr_log_add(struct xr_log *log, struct xr_arena *arena, struct xr_bytes bytes, enum xr_scan_mode mode);
/* Queues a part of a line without reading it. */
void xr_log_add_piece(struct xr_log *log, struct xr_arena *arena, struct xr_bytes bytes, bool is_first);
/* Whether a later line may yet show the shift of the first in the queue. */
bool xr_log_is_waiting(struct xr_log *log);
/* Takes the first line off the queue, with the best shift that is known by now. NULL if it is empty. */
struct xr_log_line *xr_log_take(struct xr_log *log);
/* Whether the current boot has another build of this module. */
bool xr_log_disowns(const struct xr_log *log, const struct xr_object *object);
/* A message, unless too many were given. */
XR_PRINTF(3, 4) void xr_log_say(struct xr_log *log, enum xr_level level, const char *format, ...);
