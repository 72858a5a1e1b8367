#include "query/lint.h"

#include "input/text_file.h"
#include "probe/resolve.h"
#include "tracefs/sequence.h"

enum xr_code xr_query_lint(struct xr_run *run, const struct xr_file *file, struct xr_lint_result *out)
{
	struct xr_sequence *sequence = xr_sequence_new(run->arena, run->target);
	struct xr_line line;

	*out = (struct xr_lint_result){ 0 };
	XR_TRY(xr_require_text(file->bytes, file->name, "a file of definitions", run->err));
	for (struct xr_lines lines = xr_lines_of(file->bytes); xr_next_line(&lines, &line);) {
		const char *text = xr_strndup(run->arena, line.text, line.length);
		struct xr_verdict verdict;

		if (*text == '#')
			continue;
		XR_TRY(xr_sequence_add(sequence, text, line.number, &verdict, run->err));
		bool failed = xr_verdict_refuses(&verdict) ||
			      (xr_verdict_is_undecided(&verdict) && xr_run_has(run, XR_STRICT));

		XR_PUSH(run->arena, &out->lines, { line.number, line.indent, text, verdict, failed });
		out->failed |= failed;
	}
	if (out->lines.count)
		xr_explain_release(run);
	else
		xr_say(run->messages, XR_WARNING, "%s holds no definitions", file->name);
	return XR_OK;
}
