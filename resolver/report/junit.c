/* `check` as JUnit XML: a suite for each target and a case for each spec. It holds no times, so runs compare equal.
 * Jenkins's xUnit schema allows no file or line on a case, so those begin its text. */
#include "report/report.h"
#include "report/substitute.h"

struct tally {
	size_t tests, failures, errors, skipped;
};

/* The characters that XML forbids are already escaped. */
static const char *xml(struct xr_arena *arena, const char *string)
{
	static const char *const entities[128] = { ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;" };

	return xr_substituted(arena, string, entities);
}

static void write_findings(struct xr_arena *arena, const struct xr_spec_facts *spec, const xr_findings *findings,
			   struct xr_text *out)
{
	XR_EACH (finding, findings) {
		if (spec && spec->list)
			xr_text_format(out, "%s: ", xml(arena, xr_finding_position(arena, spec, finding)));
		xr_text_format(out, "%s: %s\n", xr_status_word(finding->status),
			       xml(arena, xr_finding_text(arena, finding)));
	}
}

/* Tracers share hooks, and readers of JUnit tell cases apart by name. */
static const char *case_name(struct xr_arena *arena, const struct xr_spec_facts *spec)
{
	if (!spec)
		return "(the whole target)";
	return spec->tracer ? xr_format(arena, "%s: %s", spec->tracer, spec->text) : spec->text;
}

/* `spec` is NULL for the case that stands for the whole target. */
static void write_case(const struct xr_assessment *target, const struct xr_spec_facts *spec,
		       const xr_findings *findings, struct tally *tally, struct xr_text *out)
{
	struct xr_arena *arena = out->arena;
	const struct xr_finding *failure = NULL;
	bool is_excused = false;

	XR_EACH (finding, findings) {
		if (finding->fails && !failure)
			failure = finding;
		is_excused |= finding->is_excused;
	}
	tally->tests++;
	xr_text_format(out, "    <testcase classname=\"%s\" name=\"%s\">", xml(arena, target->label),
		       xml(arena, case_name(arena, spec)));
	if (failure) {
		const char *element = target->snapshot ? "failure" : "error";

		++*(target->snapshot ? &tally->failures : &tally->errors);
		xr_text_format(out, "<%s type=\"%s\" message=\"%s\">", element, xr_status_word(failure->status),
			       xml(arena, failure->detail));
		write_findings(arena, spec, findings, out);
		xr_text_format(out, "</%s>", element);
	} else if (is_excused) {
		tally->skipped++;
		xr_text_format(out, "<skipped message=\"%s\">", xml(arena, findings->items->detail));
		write_findings(arena, spec, findings, out);
		xr_text_add(out, "</skipped>");
	} else if (findings->count) {
		xr_text_add(out, "<system-out>");
		write_findings(arena, spec, findings, out);
		xr_text_add(out, "</system-out>");
	} else if (spec && spec->is_fallback) {
		xr_text_format(out, "<system-out>ok: as %s</system-out>", xml(arena, spec->chosen));
	}
	xr_text_add(out, "</testcase>\n");
}

static const char *counts(struct xr_arena *arena, const struct tally *tally)
{
	return xr_format(arena, "tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"", tally->tests, tally->failures,
			 tally->errors);
}

void xr_write_check_junit(const struct xr_check_report *report, struct xr_text *out)
{
	struct xr_text suites = { .arena = report->arena };
	struct tally total = { 0 };

	XR_EACH (target, &report->targets) {
		XR_SCRATCH(scratch);
		struct xr_text cases = { .arena = scratch };
		struct tally tally = { 0 };

		XR_EACH (spec, &target->specs)
			write_case(target, spec->facts, &spec->findings, &tally, &cases);
		if (target->findings.count)
			write_case(target, NULL, &target->findings, &tally, &cases);
		xr_text_format(&suites, "  <testsuite name=\"%s\" %s skipped=\"%zu\">\n%s  </testsuite>\n",
			       xml(scratch, target->label), counts(scratch, &tally), tally.skipped,
			       xr_text_string(&cases));
		total.tests += tally.tests;
		total.failures += tally.failures;
		total.errors += tally.errors;
	}
	xr_text_format(out,
		       "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"xresolve check\" "
		       "%s>\n%s</testsuites>\n",
		       counts(report->arena, &total), xr_text_string(&suites));
}
