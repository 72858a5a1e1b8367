#include "deploy/output.h"

static void write_text(struct xr_run *run, const struct xr_cargo *cargo, struct xr_text *out)
{
	XR_EACH (site, &cargo->sites)
		xr_text_format(out, "%s\n", xr_definition_text(run->arena, (*site)->definition));
}

static const struct xr_output_format text = { .name = "text", .write = write_text };

static const struct xr_output_format *const formats[] = {
	&text, &xr_format_json, &xr_format_sh, &xr_format_bootconfig, &xr_format_cmdline,
};

static const struct xr_output_format *find_format(const char *name)
{
	for (size_t i = 0; i < XR_COUNT(formats); i++)
		if (!name || xr_equal(name, formats[i]->name))
			return formats[i];
	return NULL;
}

static const char *format_names(struct xr_arena *arena)
{
	struct xr_text names = { .arena = arena };

	for (size_t i = 0; i < XR_COUNT(formats); i++)
		xr_text_format(&names, "%s%s", !i ? "" : i + 1 < XR_COUNT(formats) ? ", " : " or ", formats[i]->name);
	return xr_text_string(&names);
}

enum xr_code xr_choose_format(struct xr_run *run, const struct xr_output_format **out)
{
	*out = find_format(run->opts->format);
	if (!*out)
		return xr_fail(run->err, XR_E_USAGE, NULL, "definitions have no format '%s'; use %s", run->opts->format,
			       format_names(run->arena));
	run->target->delivery = (*out)->delivery;
	if (xr_delivers_at_boot((*out)->delivery) && xr_target_is_user(run->target))
		return xr_fail(run->err, XR_E_USAGE, run->target->main->file_name,
			       "the kernel cannot define uprobes at boot; use --format sh in place of %s",
			       (*out)->name);
	return XR_OK;
}

struct xr_cargo xr_load_cargo(struct xr_run *run, const struct xr_output_format *format, xr_outcomes *outcomes)
{
	struct xr_cargo cargo = { .outcomes = outcomes };
	xr_printed_sites sites = { 0 };
	const char *obstacle = format->obstacle ? format->obstacle(run) : NULL;

	if (obstacle)
		xr_say(run->messages, XR_ERROR, "%s", obstacle);
	XR_EACH (outcome, outcomes) {
		outcome->failed |= obstacle != NULL;
		if (obstacle && !xr_run_has(run, XR_FORCE))
			continue;
		sites.count = 0;
		XR_EACH (site, &outcome->chosen->sites)
			if (site->definition)
				XR_PUSH(run->arena, &sites, site);

		const char *problem = format->admit && sites.count ? format->admit(run, &cargo, &sites) : NULL;

		if (problem) {
			xr_say(run->messages, XR_ERROR, "%s: %s", xr_entry_title(run->arena, outcome->entry), problem);
			outcome->failed = true;
		}
		if (!problem || (format->yields_to_force && xr_run_has(run, XR_FORCE)))
			XR_EACH (site, &sites)
				XR_PUSH(run->arena, &cargo.sites, *site);
	}
	return cargo;
}
