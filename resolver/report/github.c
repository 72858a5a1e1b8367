/* `check` as GitHub's workflow commands, which annotate the lines of the list. */
#include "report/report.h"
#include "report/substitute.h"

enum {
	MAX_SHOWN = 10 /* of each level, for a step; GitHub drops the rest unseen */
};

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
			  status == XR_STATUS_CLONED || status == XR_STATUS_NOT_CHECKED || row->finding->is_excused;

	return row->finding->fails ? "error" : is_routine ? "notice" : "warning";
}

static void write_row(struct xr_arena *arena, const struct xr_check_row *row, struct xr_text *out)
{
	const struct xr_spec_facts *spec = row->spec;

	xr_text_format(out, "::%s ", level_of(row));
	if (spec && spec->list)
		xr_text_format(out, "file=%s,", property(arena, spec->list));
	if (spec && spec->list && xr_finding_line(spec, row->finding))
		xr_text_format(out, "line=%u,", xr_finding_line(spec, row->finding));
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

/* For the log alone. The runner takes `##[` anywhere in a line for a command. */
static void write_unshown(struct xr_arena *arena, const struct xr_check_row *row, struct xr_text *out)
{
	char *line = xr_format(arena, "%s on %s: %s: %s: %s", xr_status_word(row->finding->status), row->target->label,
			       row->spec ? xr_finding_position(arena, row->spec, row->finding) : "-",
			       row->spec ? row->spec->text : "-", xr_finding_text(arena, row->finding));

	for (char *at = line; (at = strstr(at, "##["));)
		at[1] = ' ';
	xr_text_format(out, "%s\n", line);
}

/* Statuses are in order of gravity. The one row that says what was not checked must not be crowded out. */
static xr_check_rows gravest_first(struct xr_arena *arena, const xr_check_rows *rows, const char *level)
{
	xr_check_rows ranked = { 0 };

	for (size_t rank = 0; rank < XR_STATUS_COUNT; rank++)
		XR_EACH (row, rows) {
			enum xr_check_status status = row->finding->status;

			if ((status == XR_STATUS_NOT_CHECKED ? 0 : status) == rank && xr_equal(level_of(row), level))
				XR_PUSH(arena, &ranked, *row);
		}
	return ranked;
}

void xr_write_check_github(const struct xr_check_report *report, struct xr_text *out)
{
	static const char *const levels[] = { "error", "warning", "notice" };
	xr_check_rows rows = xr_rows_of_check(report);

	for (size_t i = 0; i < XR_COUNT(levels); i++) {
		xr_check_rows ranked = gravest_first(report->arena, &rows, levels[i]);
		size_t shown = ranked.count > MAX_SHOWN ? MAX_SHOWN - 1 : ranked.count;

		for (size_t at = 0; at < ranked.count; at++) {
			if (at == shown)
				xr_text_format(out, "::%s title=xresolve check::%zu more %ss are in the log\n",
					       levels[i], ranked.count - shown, levels[i]);
			(at < shown ? write_row : write_unshown)(report->arena, &ranked.items[at], out);
		}
	}
	xr_text_format(out, "xresolve check %s\n", xr_check_summary(report));
}
