/* The writers of the commands that look something up. Each command has a file of its own. */
#pragma once

#include "decode/decoder.h"
#include "query/events.h"
#include "query/funcs.h"
#include "query/info.h"
#include "query/lines.h"
#include "query/lint.h"
#include "query/vars.h"
#include "query/where.h"

void xr_write_events_text(const struct xr_events_result *events, struct xr_text *out);
void xr_write_funcs_text(const struct xr_funcs_result *funcs, struct xr_text *out);
void xr_write_info_text(const struct xr_info_result *info, struct xr_text *out);
void xr_write_info_json(const struct xr_info_result *info, struct xr_text *out);
void xr_write_lines_text(const struct xr_lines_result *lines, struct xr_text *out);
/* `with_carets` is for a person: each faulty line, and a caret under the column. */
void xr_write_lint_text(const struct xr_lint_result *lint, bool with_carets, struct xr_text *out);
/* For a terminal, control characters are escaped; otherwise the log's own bytes are kept as they are. */
void xr_write_log_text(const xr_log_lines *lines, bool is_for_terminal, struct xr_text *out);
/* One object a line. */
void xr_write_log_json(const xr_log_lines *lines, struct xr_text *out);
void xr_write_vars_text(const struct xr_vars_result *vars, bool with_ranges, struct xr_text *out);
void xr_write_where_text(const struct xr_where_result *where, struct xr_text *out);

/* `messages` are the command's so far. */
void xr_write_events_json(const struct xr_events_result *events, const struct xr_messages *messages,
			  struct xr_text *out);
void xr_write_funcs_json(const struct xr_funcs_result *funcs, const struct xr_messages *messages, struct xr_text *out);
void xr_write_lines_json(const struct xr_lines_result *lines, const struct xr_messages *messages, struct xr_text *out);
void xr_write_lint_json(const struct xr_lint_result *lint, const struct xr_messages *messages, struct xr_text *out);
void xr_write_vars_json(const struct xr_vars_result *vars, const struct xr_messages *messages, struct xr_text *out);
void xr_write_where_json(const struct xr_where_result *where, const struct xr_messages *messages, struct xr_text *out);

/* With the bound of an array as a number, if the kernel records it. */
const char *xr_field_type_text(struct xr_arena *arena, const struct xr_record_field *field);
/* `FUNCTION at FILE:LINE`, with nothing around it. */
void xr_write_frame(const struct xr_source_frame *frame, struct xr_text *out);
