#include "deploy/output.h"

#include "kernel/limits.h"
#include "probe/family.h"

enum {
	MAX_FILE_NAME = 255
};

static enum xr_code write_text(struct xr_run *run, const struct xr_cargo *cargo, struct xr_text *out)
{
	XR_EACH (site, &cargo->sites)
		xr_text_format(out, "%s\n", xr_definition_text(run->arena, (*site)->definition));

	const char *file = xr_events_file_of(run->target, cargo);

	if (!xr_equal(file, xr_event_rules_of(xr_family_of(run->target)->kind)->events_file))
		xr_say(run->messages, XR_NOTE, "append these lines to %s, which alone takes all their kinds", file);
	return XR_OK;
}

static const struct xr_output_format text = { .name = "text",
					      .kinds = XR_ALL_KINDS & ~XR_KIND(XR_EVENT_STATIC),
					      .write = write_text };

static const struct xr_output_format *const formats[] = {
	&text, &xr_format_json, &xr_format_sh, &xr_format_bootconfig, &xr_format_cmdline,
};

static const struct xr_output_format *find_format(const char *name)
{
	for (size_t i = 0; i < XR_COUNT(formats); i++)
		if (xr_equal(name, formats[i]->name))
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

/* An instance is a folder of tracefs, and at boot a word among others. */
static enum xr_code check_instance(struct xr_run *run, const struct xr_output_format *format)
{
	const char *name = run->opts->instance;

	if (!format->carries_instance)
		return xr_fail(run->err, XR_E_USAGE, NULL, "--format %s cannot hold an instance; use --format sh",
			       format->name);
	if (!*name || strlen(name) > MAX_FILE_NAME || strchr(name, '/') || xr_equal(name, ".") || xr_equal(name, ".."))
		return xr_fail(run->err, XR_E_USAGE, NULL,
			       "--instance takes a folder's name, of up to %d bytes and with no /, not '%s'",
			       MAX_FILE_NAME, name);
	for (const char *c = name; *c && xr_delivers_at_boot(format->delivery); c++)
		if ((!xr_is_name_char(*c) && *c != '-') || c - name == XR_MAX_EVENT_NAME)
			return xr_fail(run->err, XR_E_USAGE, NULL,
				       "in --format %s an instance's name has up to %d letters, digits, - and _; "
				       "rename '%s', or use --format sh",
				       format->name, XR_MAX_EVENT_NAME, name);
	return XR_OK;
}

enum xr_code xr_find_format(struct xr_run *run, const struct xr_output_format **out)
{
	*out = run->opts->format ? find_format(run->opts->format) : &text;
	if (!*out)
		return xr_fail(run->err, XR_E_USAGE, NULL, "definitions have no format '%s'; use %s", run->opts->format,
			       format_names(run->arena));
	return run->opts->instance ? check_instance(run, *out) : XR_OK;
}

enum xr_code xr_choose_format(struct xr_run *run, const struct xr_output_format **out)
{
	XR_TRY(xr_find_format(run, out));
	run->target->delivery = (*out)->delivery;
	if (xr_delivers_at_boot((*out)->delivery) && xr_target_is_user(run->target))
		return xr_fail(run->err, XR_E_USAGE, run->target->main->file_name,
			       "the kernel cannot define uprobes at boot; use --format sh in place of %s",
			       (*out)->name);
	return XR_OK;
}

const char *xr_events_file_of(const struct xr_target *target, const struct xr_cargo *cargo)
{
	enum xr_event_kind usual = xr_family_of(target)->kind;

	/* The other kinds of line share a file, which takes the usual ones too. */
	XR_EACH (site, &cargo->sites) {
		enum xr_event_kind kind = (*site)->definition->place.kind;

		if (kind != usual && kind != XR_EVENT_STATIC)
			return xr_event_rules_of(kind)->events_file;
	}
	return xr_event_rules_of(usual)->events_file;
}

static const char *beyond_syntax(struct xr_arena *arena, const struct xr_output_format *format,
				 const xr_printed_sites *sites)
{
	XR_EACH (site, sites) {
		const struct xr_definition *definition = (*site)->definition;

		if (!(format->kinds & XR_KIND(definition->place.kind)))
			return xr_format(arena, "--format %s cannot hold %s, which this needs here; use --format sh",
					 format->name, xr_event_rules_of(definition->place.kind)->title);
		if (definition->filter && !format->carries_filters)
			return xr_format(arena, "--format %s cannot hold a filter; use --format sh", format->name);
	}
	return NULL;
}

/* Only a boot shows all that runs before then. Init code has a verdict of its own. */
static void note_earlier_calls(struct xr_run *run, const struct xr_output_format *format, const struct xr_cargo *cargo)
{
	XR_EACH (site, &cargo->sites)
		if (xr_delivers_at_boot(format->delivery) && (*site)->object->kind == XR_OBJECT_KERNEL &&
		    (*site)->definition->place.kind != XR_EVENT_STATIC)
			xr_say(run->messages, XR_NOTE,
			       "the kernel defines these probes among its initcalls; earlier calls, such as those of "
			       "start_kernel, give no hit");
}

struct xr_cargo xr_load_cargo(struct xr_run *run, const struct xr_output_format *format, xr_outcomes *outcomes)
{
	struct xr_cargo cargo = { .outcomes = outcomes };
	xr_printed_sites sites = { 0 };

	XR_EACH (outcome, outcomes) {
		sites.count = 0;
		XR_EACH (site, &outcome->chosen->sites)
			if (site->definition)
				XR_PUSH(run->arena, &sites, site);

		const char *obstacle = format->obstacle && sites.count ? format->obstacle(run, sites.items[0]) : NULL;

		if (obstacle) {
			xr_say(run->messages, XR_ERROR, "%s", obstacle);
			outcome->failed = true;
			if (!xr_run_has(run, XR_FORCE))
				continue;
		}

		const char *problem = beyond_syntax(run->arena, format, &sites);
		bool is_forced = !problem && format->yields_to_force && xr_run_has(run, XR_FORCE);

		if (!problem && format->admit && sites.count)
			problem = format->admit(run, &cargo, &sites);
		if (problem) {
			xr_say(run->messages, XR_ERROR, "%s: %s", xr_entry_title(run->arena, outcome->entry), problem);
			outcome->failed = true;
		}
		if (!problem || is_forced)
			XR_EACH (site, &sites)
				XR_PUSH(run->arena, &cargo.sites, *site);
	}
	note_earlier_calls(run, format, &cargo);
	return cargo;
}
