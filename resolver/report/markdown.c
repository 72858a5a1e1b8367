/* `check` as Markdown, for a merge request or a job's summary. */
#include "report/report.h"
#include "report/substitute.h"

static const char *prose(struct xr_arena *arena, const char *string)
{
	static const char *const escapes[128] = {
		['\\'] = "\\\\", ['`'] = "\\`", ['*'] = "\\*", ['_'] = "\\_",  ['['] = "\\[",  [']'] = "\\]",
		['|'] = "\\|",	 ['~'] = "\\~", ['$'] = "\\$", ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;",
	};

	return xr_substituted(arena, string, escapes);
}

/* A table is cut into cells before code spans are read, so `|` needs its backslash even inside one. */
static const char *code(struct xr_arena *arena, const char *string)
{
	static const char *const escapes[128] = { ['|'] = "\\|" };

	if (!*string || strpbrk(string, "`\\<"))
		return xr_format(arena, "<code>%s</code>", prose(arena, string));
	return xr_format(arena, "`%s`", xr_substituted(arena, string, escapes));
}

static void write_status(const char *word, bool fails, struct xr_text *out)
{
	xr_text_format(out, fails ? " **%s**" : " %s", word);
}

static void write_matrix(const struct xr_check_report *report, const struct xr_assessment *first, struct xr_text *out)
{
	xr_text_add(out, "\n| Spec |");
	XR_EACH (target, &report->targets)
		xr_text_format(out, " %s |", code(report->arena, target->label));
	xr_text_add(out, "\n|---|");
	for (size_t i = 0; i < report->targets.count; i++)
		xr_text_add(out, "---|");
	for (size_t row = 0; row < first->specs.count; row++) {
		xr_text_format(out, "\n| %s |", code(report->arena, first->specs.items[row].facts->text));
		XR_EACH (target, &report->targets) {
			struct xr_matrix_cell cell = xr_matrix_cell(target, row);

			write_status(cell.word, cell.fails, out);
			xr_text_add(out, cell.has_more ? "+ |" : " |");
		}
	}
	xr_text_add(out, "\n");
}

static void write_row(struct xr_arena *arena, const struct xr_check_row *row, struct xr_text *out)
{
	xr_text_add(out, "|");
	write_status(xr_status_word(row->finding->status), row->finding->fails, out);
	xr_text_format(out, " | %s | %s | %s | %s", code(arena, row->target->label),
		       row->spec ? code(arena, xr_finding_position(arena, row->spec, row->finding)) : "",
		       row->spec ? code(arena, row->spec->text) : "", prose(arena, row->finding->detail));
	XR_EACH (change, &row->finding->changes)
		xr_text_format(out, "<br>%s was %s<br>now %s", code(arena, change->what), code(arena, change->old),
			       code(arena, change->new));
	xr_text_add(out, " |\n");
}

void xr_write_check_markdown(const struct xr_check_report *report, struct xr_text *out)
{
	const struct xr_assessment *first = xr_first_readable(report);
	xr_check_rows rows = xr_rows_of_check(report);

	xr_text_format(out, "**xresolve check** %s\n", xr_check_summary(report));
	if (report->targets.count > 1 && first && first->specs.count)
		write_matrix(report, first, out);
	if (rows.count)
		xr_text_add(out, "\n| Status | Target | Line | Spec | Detail |\n|---|---|---|---|---|\n");
	XR_EACH (row, &rows)
		write_row(report->arena, row, out);
}
