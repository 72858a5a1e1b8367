#include "report/report.h"

enum xr_code xr_find_check_writer(const char *format, xr_check_writer **out, struct xr_error *err)
{
	static const struct {
		const char *name;
		xr_check_writer *write;
	} formats[] = {
		{ "text", xr_write_check_text },     { "json", xr_write_check_json },
		{ "junit", xr_write_check_junit },   { "markdown", xr_write_check_markdown },
		{ "github", xr_write_check_github },
	};

	for (size_t i = 0; i < XR_COUNT(formats); i++)
		if (!format || xr_equal(format, formats[i].name)) {
			*out = formats[i].write;
			return XR_OK;
		}
	return xr_fail(err, XR_E_USAGE, NULL, "check has no format '%s'; use text, json, junit, markdown or github",
		       format);
}

bool xr_check_fails(const struct xr_check_report *report)
{
	XR_EACH (target, &report->targets)
		if (target->fails)
			return true;
	return false;
}

xr_check_rows xr_rows_of_check(const struct xr_check_report *report)
{
	xr_check_rows rows = { 0 };

	XR_EACH (target, &report->targets) {
		XR_EACH (spec, &target->specs)
			XR_EACH (finding, &spec->findings)
				XR_PUSH(report->arena, &rows, (struct xr_check_row){ target, spec->facts, finding });
		XR_EACH (finding, &target->findings)
			XR_PUSH(report->arena, &rows, (struct xr_check_row){ target, NULL, finding });
	}
	return rows;
}

const char *xr_spec_position(struct xr_arena *arena, const struct xr_spec_facts *spec)
{
	return xr_format(arena, "%s:%u", spec->list ? spec->list : "-", spec->line);
}

unsigned xr_finding_line(const struct xr_spec_facts *spec, const struct xr_finding *finding)
{
	return finding->line ? finding->line : spec->line;
}

const char *xr_finding_position(struct xr_arena *arena, const struct xr_spec_facts *spec,
				const struct xr_finding *finding)
{
	if (spec->tracer && !xr_finding_line(spec, finding))
		return spec->list;
	return xr_format(arena, "%s:%u", spec->list ? spec->list : "-", xr_finding_line(spec, finding));
}

const struct xr_assessment *xr_first_readable(const struct xr_check_report *report)
{
	XR_EACH (target, &report->targets)
		if (target->snapshot)
			return target;
	return NULL;
}

const char *xr_check_summary(const struct xr_check_report *report)
{
	const struct xr_assessment *readable = xr_first_readable(report);
	size_t counts[XR_STATUS_COUNT] = { 0 }, failures = 0, ok = 0, specs = readable ? readable->specs.count : 0;
	xr_check_rows rows = xr_rows_of_check(report);
	struct xr_text text = { .arena = report->arena };

	XR_EACH (row, &rows) {
		counts[row->finding->status]++;
		failures += row->finding->fails;
	}
	XR_EACH (target, &report->targets)
		for (size_t i = 0; i < target->specs.count; i++)
			ok += xr_matrix_cell(target, i).is_ok;
	xr_text_format(&text, "%s: %zu spec%s on %zu target%s, %zu failure%s (%zu ok", failures ? "failed" : "passed",
		       specs, xr_plural(specs), report->targets.count, xr_plural(report->targets.count), failures,
		       xr_plural(failures), ok);
	for (size_t status = 0; status < XR_STATUS_COUNT; status++)
		if (counts[status] && status != XR_STATUS_NOT_CHECKED)
			xr_text_format(&text, ", %zu %s", counts[status], xr_status_word((enum xr_check_status)status));
	xr_text_add(&text, ")");
	return xr_text_string(&text);
}

static void add_to_cell(struct xr_matrix_cell *cell, const xr_findings *findings)
{
	XR_EACH (finding, findings) {
		if (finding->status == XR_STATUS_NOT_CHECKED)
			continue;
		cell->has_more = !cell->is_ok;
		if (cell->is_ok || (finding->fails && !cell->fails))
			cell->word = xr_status_word(finding->status);
		cell->fails |= finding->fails;
		cell->is_ok = false;
	}
}

struct xr_matrix_cell xr_matrix_cell(const struct xr_assessment *target, size_t spec_index)
{
	const struct xr_spec_assessment *spec = target->snapshot ? &target->specs.items[spec_index] : NULL;
	struct xr_matrix_cell cell = { .word = "ok", .is_ok = true };

	if (spec)
		add_to_cell(&cell, &spec->findings);
	if (!spec || spec->facts->doubts.count)
		add_to_cell(&cell, &target->findings);
	return cell;
}
