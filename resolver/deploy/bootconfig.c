/* The `bootconfig` format, as kernel/trace/trace_boot.c reads it. */
#include "deploy/format.h"
#include "kernel/limits.h"

/* The kernel writes this, the event's name and each value into a line of its own making. */
#define LINE_HEAD "p:kprobes/"

enum {
	MAX_BOOT_LINE = 255,
	MAX_BOOT_EVENT_NAME = XR_MAX_EVENT_NAME - (sizeof(LINE_HEAD) - 1),
	MAX_BOOTCONFIG_SIZE = 32767 - 4, /* less its NUL and padding */
};

static const char *value_of(struct xr_arena *arena, const struct xr_site *site)
{
	return xr_format(arena, "%s%s%s", site->place, site->definition[0] == 'r' ? "%return" : "",
			 xr_definition_args(site));
}

/* `groups` maps each event that is already written to the group that it was meant for. */
static const char *site_problem(struct xr_arena *arena, const struct xr_map *groups, const struct xr_site *site)
{
	const char *value = value_of(arena, site), *group = xr_map_get(groups, site->event);
	size_t length = strlen(LINE_HEAD) + strlen(site->event) + strlen(value) + 2;

	if (group && !xr_equal(group, site->group))
		return xr_format(arena,
				 "bootconfig has one group, so this would clash with %s/%s; give it another event name",
				 group, site->event);
	if (xr_equal(site->event, "enable"))
		return "bootconfig reserves the name 'enable'; give it another event name";
	if (strlen(site->event) > MAX_BOOT_EVENT_NAME)
		return xr_format(arena, "bootconfig takes event names of up to %d characters; give it a shorter one",
				 MAX_BOOT_EVENT_NAME);
	if (length > MAX_BOOT_LINE)
		return xr_format(
			arena,
			"the line has %zu characters and bootconfig takes %d; fetch fewer values, or use --format sh",
			length, MAX_BOOT_LINE);
	if (strchr(value, '"') && strchr(value, '\''))
		return "a bootconfig value cannot hold both kinds of quote; use --format sh";
	for (const char *c = value; *c; c++)
		if (*c < ' ' || *c > '~')
			return "a bootconfig value must be printable ASCII; use --format sh";
	return NULL;
}

static void write_site(struct xr_run *run, struct xr_map *groups, const struct xr_site *site, struct xr_text *out)
{
	const char *value = value_of(run->arena, site);
	char quote = strchr(value, '"') ? '\'' : '"';
	bool is_first = !xr_map_get(groups, site->event);

	xr_text_format(out, "ftrace.event.kprobes.%s.probes %s %c%s%c\n", site->event, is_first ? "=" : "+=", quote,
		       value, quote);
	if (is_first)
		xr_text_format(out, "ftrace.event.kprobes.%s.enable\n", site->event);
	xr_map_put(run->arena, groups, site->event, (void *)site->group);
}

static const char *write_outcome(struct xr_run *run, struct xr_map *groups, const struct xr_outcome *outcome,
				 struct xr_text *out)
{
	xr_printed_sites sites = xr_printed_sites_of(run, outcome);
	struct xr_text keys = { .arena = run->arena };

	XR_EACH (site, &sites) {
		const char *problem = site_problem(run->arena, groups, *site);

		if (problem)
			return problem;
	}
	XR_EACH (site, &sites) {
		write_site(run, groups, *site, &keys);
		if ((run->opts->group || outcome->chosen->spec->group) && !xr_equal((*site)->group, "kprobes"))
			xr_say(run->messages, XR_NOTE, "bootconfig puts every event in the group kprobes, not %s",
			       (*site)->group);
	}
	if (out->chars.count + keys.chars.count > MAX_BOOTCONFIG_SIZE)
		return "the bootconfig would pass the kernel's limit of 32 KiB; shorten the list, or use --format sh";
	xr_text_add(out, xr_text_string(&keys));
	return NULL;
}

static bool lacks_boot_tracing(struct xr_target *target)
{
	const char *option = xr_target_config(target, "BOOTTIME_TRACING");

	if (option)
		return !xr_equal(option, "y");
	/* Both are init functions, so a table that lists one would list the other. */
	return target->main && xr_symtab_family(target->main->symtab, "init_kprobe_trace") &&
	       !xr_symtab_family(target->main->symtab, "trace_boot_init");
}

enum xr_code xr_write_bootconfig(struct xr_run *run, xr_outcomes *outcomes, struct xr_text *out)
{
	struct xr_map groups = { 0 };
	bool is_ignored = lacks_boot_tracing(run->target);

	if (is_ignored)
		xr_say(run->messages, xr_run_has(run, XR_STRICT) ? XR_ERROR : XR_WARNING,
		       "this kernel lacks CONFIG_BOOTTIME_TRACING and will ignore these keys; use --format cmdline or "
		       "sh");
	XR_EACH (outcome, outcomes) {
		const char *problem = write_outcome(run, &groups, outcome, out);

		if (problem)
			xr_fail_outcome(run, outcome, problem);
		if (is_ignored && xr_run_has(run, XR_STRICT))
			outcome->failed = true;
	}
	return XR_OK;
}
