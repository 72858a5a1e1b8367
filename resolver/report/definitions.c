#include "report/definition_formats.h"

typedef enum xr_code format_writer(struct xr_run *run, xr_outcomes *outcomes, struct xr_text *out);

xr_printed_lines xr_printed_lines_of(struct xr_run *run, xr_outcomes *outcomes)
{
	xr_printed_lines lines = { 0 };

	XR_EACH (outcome, outcomes)
		XR_EACH (site, &outcome->chosen->sites)
			if (xr_site_is_printed(run, outcome, site))
				XR_PUSH(run->arena, &lines, (struct xr_printed){ outcome, site });
	return lines;
}

static enum xr_code write_text(struct xr_run *run, xr_outcomes *outcomes, struct xr_text *out)
{
	xr_printed_lines lines = xr_printed_lines_of(run, outcomes);

	XR_EACH (line, &lines)
		xr_text_format(out, "%s\n", line->site->definition);
	return XR_OK;
}

static format_writer *find_writer(const char *format)
{
	return !format || xr_equal(format, "text") ? write_text : NULL;
}

enum xr_code xr_check_definition_format(const char *format, struct xr_error *err)
{
	return find_writer(format) ? XR_OK : xr_fail(err, XR_E_USAGE, NULL, "unknown format '%s'; use text", format);
}

enum xr_code xr_report_definitions(struct xr_run *run, xr_outcomes *outcomes, struct xr_text *out)
{
	XR_TRY(xr_check_definition_format(run->opts->format, run->err));
	return find_writer(run->opts->format)(run, outcomes, out);
}
