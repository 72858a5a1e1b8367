#include "deploy/format.h"

xr_printed_sites xr_printed_sites_of(struct xr_run *run, const struct xr_outcome *outcome)
{
	xr_printed_sites sites = { 0 };

	XR_EACH (site, &outcome->chosen->sites)
		if (site->definition)
			XR_PUSH(run->arena, &sites, site);
	return sites;
}

void xr_fail_outcome(struct xr_run *run, struct xr_outcome *outcome, const char *why)
{
	xr_say(run->messages, XR_ERROR, "%s: %s", xr_entry_title(run->arena, outcome->entry), why);
	outcome->failed = true;
}

const char *xr_definition_args(const struct xr_site *site)
{
	const char *place = strchr(site->definition, ' ') + 1;

	return place + strcspn(place, " ");
}

static enum xr_code write_text(struct xr_run *run, xr_outcomes *outcomes, struct xr_text *out)
{
	XR_EACH (outcome, outcomes) {
		xr_printed_sites sites = xr_printed_sites_of(run, outcome);

		XR_EACH (site, &sites)
			xr_text_format(out, "%s\n", (*site)->definition);
	}
	return XR_OK;
}

static const struct format {
	const char *name;
	xr_definition_writer *write;
	bool at_boot;
} formats[] = {
	{ "text", write_text, false },	       { "json", xr_write_definitions_json, false },
	{ "sh", xr_write_script, false },      { "bootconfig", xr_write_bootconfig, true },
	{ "cmdline", xr_write_cmdline, true },
};

static enum xr_code find_format(const char *name, const struct format **out, struct xr_error *err)
{
	for (*out = formats; *out < formats + XR_COUNT(formats); ++*out)
		if (!name || xr_equal(name, (*out)->name))
			return XR_OK;
	return xr_fail(err, XR_E_USAGE, NULL,
		       "definitions have no format '%s'; use text, json, sh, bootconfig or cmdline", name);
}

enum xr_code xr_check_definition_format(const char *format, struct xr_error *err)
{
	const struct format *found;

	return find_format(format, &found, err);
}

enum xr_code xr_report_definitions(struct xr_run *run, xr_outcomes *outcomes, struct xr_text *out)
{
	const struct format *format;

	XR_TRY(find_format(run->opts->format, &format, run->err));
	if (format->at_boot && xr_target_is_user(run->target))
		return xr_fail(run->err, XR_E_USAGE, run->target->main->file_name,
			       "the kernel cannot define uprobes at boot; use --format sh in place of %s",
			       format->name);
	return format->write(run, outcomes, out);
}
