/* `check` as GitHub's workflow commands, which annotate the lines of the list. */
#include "report/report.h"
#include "report/substitute.h"

static const char *message(struct xr_arena *arena, const char *string)
{
	static const char *const escapes[128] = { ['%'] = "%25" };

	return xr_substituted(arena, string, escapes);
}

static const char *property(struct xr_arena *arena, const char *string)
{
	static const char *const escapes[128] = { ['%'] = "%25", [':'] = "%3A", [','] = "%2C" };

	return xr_substituted(arena, string, escapes);
}

static const char *level_of(const struct xr_check_row *row)
{
	enum xr_check_status status = row->finding->status;
	bool is_routine = status == XR_STATUS_INLINED || status == XR_STATUS_PARTLY_INLINED ||
			  status == XR_STATUS_CLONED || (row->spec && row->spec->excused);

	return row->finding->fails ? "error" : is_routine ? "notice" : "warning";
}

static void write_row(struct xr_arena *arena, const struct xr_check_row *row, struct xr_text *out)
{
	const struct xr_spec_facts *spec = row->spec;

	xr_text_format(out, "::%s ", level_of(row));
	if (spec && spec->list)
		xr_text_format(out, "file=%s,line=%u,", property(arena, spec->list), spec->line);
	xr_text_format(out, "title=%s on %s::", xr_status_word(row->finding->status),
		       property(arena, row->target->label));
	if (spec)
		xr_text_format(out, "%s: ", message(arena, spec->text));
	xr_text_add(out, message(arena, row->finding->detail));
	XR_EACH (change, &row->finding->changes)
		xr_text_format(out, "%%0A%s%%0A  was %s%%0A  now %s", message(arena, change->what),
			       message(arena, change->old), message(arena, change->new));
	xr_text_add(out, "\n");
}

void xr_write_check_github(const struct xr_check_report *report, struct xr_text *out)
{
	xr_check_rows rows = xr_rows_of_check(report);

	XR_EACH (row, &rows)
		write_row(report->arena, row, out);
	xr_text_format(out, "xresolve check %s\n", xr_check_summary(report));
}
