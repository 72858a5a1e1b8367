/* `check` as text: laid out for a terminal, or as rows of tab-separated fields with `#` before all else. */
#include "report/report.h"

enum {
	STATUS_WIDTH = sizeof("signature-changed") - 1,
	MAX_HEADING_WIDTH = 20,
	MAX_SPEC_WIDTH = 48,
};

#define RED "\033[1;31m"
#define YELLOW "\033[33m"
#define GREEN "\033[32m"
#define BOLD "\033[1m"
#define PLAIN "\033[0m"

static void paint(const struct xr_check_report *report, struct xr_text *out, const char *color, const char *text)
{
	xr_text_format(out, "%s%s%s", report->color ? color : "", text, report->color ? PLAIN : "");
}

static bool starts_character(char c)
{
	return ((unsigned char)c & 0xc0) != 0x80;
}

static size_t width_of(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += starts_character(*text);
	return width;
}

static void pad(struct xr_text *out, const char *written, size_t width)
{
	xr_text_format(out, "%*s", (int)(width - XR_MIN(width, width_of(written)) + 2), "");
}

static const char *shortened(struct xr_arena *arena, const char *text)
{
	size_t length = MAX_SPEC_WIDTH - strlen("...");

	if (width_of(text) <= MAX_SPEC_WIDTH)
		return text;
	while (!starts_character(text[length]))
		length--;
	return xr_format(arena, "%.*s...", (int)length, text);
}

static const char *cell_text(struct xr_arena *arena, struct xr_matrix_cell cell)
{
	return cell.fails || cell.has_more
		       ? xr_format(arena, "%s%s%s", cell.word, cell.has_more ? "+" : "", cell.fails ? "!" : "")
		       : cell.word;
}

struct column {
	const char *heading;
	size_t width;
};

/* Labels are often long paths; those get a number, and a line above the matrix. */
static struct column *lay_out_columns(const struct xr_check_report *report, size_t spec_count, const char *margin,
				      struct xr_text *out)
{
	struct column *columns = XR_NEW(report->arena, struct column, report->targets.count);

	for (size_t i = 0; i < report->targets.count; i++) {
		const struct xr_assessment *target = &report->targets.items[i];

		columns[i].heading = target->label;
		if (width_of(target->label) > MAX_HEADING_WIDTH) {
			columns[i].heading = xr_format(report->arena, "[%zu]", i + 1);
			xr_text_format(out, "%s%s %s\n", margin, columns[i].heading, target->label);
		}
		columns[i].width = width_of(columns[i].heading);
		for (size_t row = 0; row < spec_count; row++) {
			size_t width = strlen(cell_text(report->arena, xr_matrix_cell(target, row)));

			columns[i].width = XR_MAX(columns[i].width, width);
		}
	}
	return columns;
}

static void write_matrix(const struct xr_check_report *report, const char *margin, struct xr_text *out)
{
	const struct xr_assessment *first = xr_first_readable(report);
	size_t spec_width = strlen("spec");

	if (report->targets.count < 2 || !first || !first->specs.count)
		return;
	struct column *columns = lay_out_columns(report, first->specs.count, margin, out);

	XR_EACH (spec, &first->specs)
		spec_width = XR_MIN(XR_MAX(spec_width, width_of(spec->facts->text)), (size_t)MAX_SPEC_WIDTH);
	xr_text_add(out, margin);
	paint(report, out, BOLD, "spec");
	for (size_t i = 0; i < report->targets.count; i++) {
		pad(out, i ? columns[i - 1].heading : "spec", i ? columns[i - 1].width : spec_width);
		paint(report, out, BOLD, columns[i].heading);
	}
	for (size_t row = 0; row < first->specs.count; row++) {
		const char *text = shortened(report->arena, first->specs.items[row].facts->text);

		xr_text_format(out, "\n%s%s", margin, text);
		for (size_t i = 0; i < report->targets.count; i++) {
			struct xr_matrix_cell cell = xr_matrix_cell(&report->targets.items[i], row);

			pad(out, text, i ? columns[i - 1].width : spec_width);
			text = cell_text(report->arena, cell);
			paint(report, out, cell.fails ? RED : cell.is_ok ? GREEN : YELLOW, text);
		}
	}
	xr_text_add(out, report->terminal ? "\n\n" : "\n");
}

static void write_finding(const struct xr_check_report *report, const struct xr_finding *finding, struct xr_text *out)
{
	const char *word = xr_format(report->arena, "%s%s", xr_status_word(finding->status), finding->fails ? "!" : "");
	int indent = 4 + STATUS_WIDTH + 1 + 2;

	xr_text_add(out, "    ");
	paint(report, out, finding->fails ? RED : YELLOW, word);
	pad(out, word, STATUS_WIDTH + 1);
	xr_text_format(out, "%s\n", finding->detail);
	XR_EACH (change, &finding->changes)
		xr_text_format(out, "%*s%s\n%*s  was  %s\n%*s  now  %s\n", indent, "", change->what, indent, "",
			       change->old, indent, "", change->new);
}

static void write_for_terminal(const struct xr_check_report *report, const xr_check_rows *rows, struct xr_text *out)
{
	XR_EACH (row, rows) {
		bool starts_target = row == rows->items || row[-1].target != row->target;

		if (starts_target) {
			xr_text_add(out, row == rows->items ? "" : "\n");
			paint(report, out, BOLD, row->target->label);
			xr_text_add(out, "\n");
		}
		if (!row->spec)
			xr_text_add(out, "  the whole target\n");
		else if (starts_target || row[-1].spec != row->spec ||
			 xr_finding_line(row->spec, row[-1].finding) != xr_finding_line(row->spec, row->finding))
			xr_text_format(out, "  %s: %s\n", xr_finding_position(report->arena, row->spec, row->finding),
				       row->spec->text);
		write_finding(report, row->finding, out);
	}
	xr_text_add(out, rows->count ? "\n" : "");
}

static void write_for_scripts(const struct xr_check_report *report, const xr_check_rows *rows, struct xr_text *out)
{
	XR_EACH (row, rows)
		xr_text_format(out, "%s\t%s\t%s\t%s\t%s\n", xr_status_word(row->finding->status), row->target->label,
			       row->spec ? xr_finding_position(report->arena, row->spec, row->finding) : "-",
			       row->spec ? row->spec->text : "-", xr_finding_text(report->arena, row->finding));
}

void xr_write_check_text(const struct xr_check_report *report, struct xr_text *out)
{
	xr_check_rows rows = xr_rows_of_check(report);
	const char *margin = report->terminal ? "" : "# ";

	if (report->terminal)
		write_for_terminal(report, &rows, out);
	else
		write_for_scripts(report, &rows, out);
	write_matrix(report, margin, out);
	xr_text_add(out, margin);
	paint(report, out, xr_check_fails(report) ? RED : GREEN, xr_check_summary(report));
	xr_text_add(out, "\n");
}
