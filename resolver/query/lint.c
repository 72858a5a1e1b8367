/* `lint`: one row for each existing definition line. */
#include "api/command.h"
#include "input/text_file.h"
#include "probe/whole_list.h"
#include "tracefs/sequence.h"

/* For a person: the line, and a caret under the column. */
static void add_caret(struct xr_run *run, const char *line, unsigned column, struct xr_text *out)
{
	char *plain = xr_strdup(run->arena, line);
	size_t width = 0;

	for (char *at = plain; (at = strchr(at, '\t'));)
		*at = ' ';
	for (const char *at = xr_escaped(run->arena, xr_strndup(run->arena, plain, XR_MIN(column - 1, strlen(plain))));
	     *at; at++)
		width += (*at & 0xc0) != 0x80; /* characters of UTF-8, not bytes */
	xr_text_format(out, "    %s\n    %*s^\n", xr_escaped(run->arena, plain), (int)width, "");
}

static void add_row(struct xr_run *run, const struct xr_line *line, const char *text, const struct xr_verdict *verdict,
		    struct xr_text *out)
{
	xr_text_format(out, "%u %s %s", line->number, xr_judgement_word(verdict->judgement),
		       verdict->reason ? xr_reason_word(verdict->reason) : "-");
	if (verdict->column)
		xr_text_format(out, " column %zu:", line->indent + verdict->column);
	if (verdict->text)
		xr_text_format(out, " %s", xr_escaped(run->arena, verdict->text));
	xr_text_add(out, "\n");
	if (verdict->column && xr_run_has(run, XR_TERMINAL))
		add_caret(run, text, verdict->column, out);
}

static enum xr_code lint(struct xr_run *run, const void *path, struct xr_result *result)
{
	struct xr_sequence *sequence = xr_sequence_new(run->arena, run->target);
	struct xr_file file;
	struct xr_line line;
	size_t judged = 0;

	if (!path)
		return xr_fail(run->err, XR_E_USAGE, NULL, "lint needs a file of definitions");
	XR_TRY(xr_require_text_format(run, "lint"));
	XR_TRY(xr_file_load(run->arena, path, &file, run->err));
	XR_TRY(xr_require_text(file.bytes, file.name, "a file of definitions", run->err));
	if (file.path)
		xr_result_add_inputs(result, &(xr_strings){ &file.path, 1, 1 });
	for (struct xr_lines lines = xr_lines_of(file.bytes); xr_next_line(&lines, &line);) {
		const char *text = xr_strndup(run->arena, line.text, line.length);
		struct xr_verdict verdict;

		if (*text == '#')
			continue;
		XR_TRY(xr_sequence_add(sequence, text, line.number, &verdict, run->err));
		add_row(run, &line, text, &verdict, &result->text);
		if (xr_verdict_refuses(&verdict) || (xr_verdict_is_undecided(&verdict) && xr_run_has(run, XR_STRICT)))
			result->status = XR_FAILED;
		judged++;
	}
	if (judged)
		xr_warn_of_hazard(run);
	else
		xr_say(run->messages, XR_WARNING, "%s holds no definitions", file.name);
	return XR_OK;
}

enum xr_code xr_lint(struct xr_target *target, const char *definitions_path, const struct xr_opts *opts,
		     struct xr_result **out, struct xr_error *err)
{
	return xr_run_command(lint, definitions_path, target, opts, out, err);
}
