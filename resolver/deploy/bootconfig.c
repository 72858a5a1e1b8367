/* The `bootconfig` format, as kernel/trace/trace_boot.c reads it. */
#include "deploy/format.h"
#include "kernel/limits.h"
#include "kernel/parameter.h"

/* The kernel writes this, the event's name and each value into a line of its own making. */
#define LINE_HEAD "p:kprobes/"

enum {
	MAX_BOOT_LINE = 255,
	MAX_BOOT_EVENT_NAME = XR_MAX_EVENT_NAME - (sizeof(LINE_HEAD) - 1),
	FEW_NODES = 1024,    /* newer kernels have more than the size allows */
	SHARED_NODES = 3,    /* ftrace, event, kprobes */
	PARAMETER_NODES = 4, /* three parts of its key, and the value */
	EVENT_NODES = 3,     /* its name, probes, enable; each value is one more */
	FILTER_NODES = 2,
	MAX_BOOTCONFIG_SIZE = 32767 - 4, /* less its NUL and padding */
};

static const char *value_problem(const char *value)
{
	if (strchr(value, '"') && strchr(value, '\''))
		return "a bootconfig value cannot hold both kinds of quote; use --format sh";
	for (const char *c = value; *c; c++)
		if (*c < ' ' || *c > '~')
			return "a bootconfig value must be printable ASCII; use --format sh";
	return NULL;
}

static const char *quoted(struct xr_arena *arena, const char *value)
{
	char quote = strchr(value, '"') ? '\'' : '"';

	return xr_format(arena, "%c%s%c", quote, value, quote);
}

/* `groups` maps each event that is already admitted to the group that it was meant for. */
static const char *problem_of(struct xr_arena *arena, const struct xr_map *groups,
			      const struct xr_definition *definition)
{
	const char *value = xr_definition_body(arena, definition), *group = xr_map_get(groups, definition->event);
	size_t length = strlen(LINE_HEAD) + strlen(definition->event) + strlen(value) + 2;

	if (group && !xr_equal(group, definition->group))
		return xr_format(arena,
				 "bootconfig has one group, so this would clash with %s/%s; give it another event name",
				 group, definition->event);
	if (xr_equal(definition->event, "enable"))
		return "bootconfig reserves the name 'enable'; give it another event name";
	if (strlen(definition->event) > MAX_BOOT_EVENT_NAME)
		return xr_format(arena, "bootconfig takes event names of up to %d characters; give it a shorter one",
				 MAX_BOOT_EVENT_NAME);
	if (length > MAX_BOOT_LINE)
		return xr_format(
			arena,
			"the line has %zu characters and bootconfig takes %d; fetch fewer values, or use --format sh",
			length, MAX_BOOT_LINE);
	if (definition->maxactive)
		return "bootconfig cannot set a return probe's maxactive; use --format cmdline or sh";
	if (definition->filter && strlen(definition->filter) > MAX_BOOT_LINE)
		return xr_format(arena, "bootconfig takes filters of up to %d characters; use --format sh",
				 MAX_BOOT_LINE);
	return value_problem(value) ? value_problem(value)
				    : value_problem(definition->filter ? definition->filter : "");
}

/* `written` is the set of events that have their first key. */
static void write_keys(struct xr_arena *arena, struct xr_map *written, const struct xr_definition *definition,
		       struct xr_text *out)
{
	bool is_first = xr_set_add(arena, written, definition->event);

	xr_text_format(out, "ftrace.event.kprobes.%s.probes %s %s\n", definition->event,
		       is_first ? "=" : "+=", quoted(arena, xr_definition_body(arena, definition)));
	if (is_first && definition->filter)
		xr_text_format(out, "ftrace.event.kprobes.%s.filter = %s\n", definition->event,
			       quoted(arena, definition->filter));
	if (is_first)
		xr_text_format(out, "ftrace.event.kprobes.%s.enable\n", definition->event);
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

static const char *obstacle(struct xr_run *run)
{
	return lacks_boot_tracing(run->target) ? "this kernel lacks CONFIG_BOOTTIME_TRACING and would ignore these "
						 "keys; use --format cmdline or sh"
					       : NULL;
}

/* The key that sets a parameter which makes the probes safe; NULL if none is needed. */
static const char *parameter_key(struct xr_run *run)
{
	return xr_lacks_parameter(run->target) ? "kernel." XR_SAFE_PARAMETER " = 0\n" : NULL;
}

static const char *admit(struct xr_run *run, struct xr_cargo *cargo, const xr_printed_sites *sites)
{
	XR_SCRATCH(scratch);
	struct xr_text keys = { .arena = scratch };
	struct xr_map written = { 0 };
	const char *parameter = cargo->bytes ? NULL : parameter_key(run);

	if (parameter)
		xr_text_add(&keys, parameter);
	XR_EACH (site, sites) {
		const char *problem = problem_of(run->arena, &cargo->groups, (*site)->definition);

		if (problem)
			return problem;
		write_keys(scratch, &written, (*site)->definition, &keys);
	}
	if (cargo->bytes + keys.chars.count > MAX_BOOTCONFIG_SIZE)
		return "the bootconfig would pass the kernel's limit of 32 KiB; shorten the list, or use --format sh";

	size_t nodes = cargo->nodes + sites->count +
		       written.count * (EVENT_NODES + (sites->items[0]->definition->filter ? FILTER_NODES : 0)) +
		       (parameter ? PARAMETER_NODES : 0);

	if (SHARED_NODES + nodes > FEW_NODES && !xr_kernel_follows(run->target, XR_FEATURE_LARGE_BOOTCONFIG))
		return xr_format(run->arena,
				 "the bootconfig would pass this kernel's limit of %d keys and values; shorten the "
				 "list, or use --format sh",
				 FEW_NODES);
	cargo->nodes = nodes;
	cargo->bytes += keys.chars.count;
	XR_EACH (site, sites)
		xr_map_put(run->arena, &cargo->groups, (*site)->definition->event, (void *)(*site)->definition->group);
	return NULL;
}

static void write_config(struct xr_run *run, const struct xr_cargo *cargo, struct xr_text *out)
{
	struct xr_map written = { 0 };

	if (cargo->sites.count && parameter_key(run))
		xr_text_add(out, parameter_key(run));
	XR_EACH (site, &cargo->sites) {
		const struct xr_definition *definition = (*site)->definition;

		write_keys(run->arena, &written, definition, out);
		if (!xr_equal(definition->group, "probe") && !xr_equal(definition->group, "kprobes"))
			xr_say(run->messages, XR_NOTE, "bootconfig puts every event in the group kprobes, not %s",
			       definition->group);
	}
}

const struct xr_output_format xr_format_bootconfig = { .name = "bootconfig",
						       .delivery = XR_IN_BOOTCONFIG,
						       .kinds = XR_KIND(XR_EVENT_KPROBE),
						       .carries_filters = true,
						       .obstacle = obstacle,
						       .admit = admit,
						       .write = write_config };
