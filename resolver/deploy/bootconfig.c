/* The `bootconfig` format, as kernel/trace/trace_boot.c reads it. */
#include "deploy/format.h"
#include "kernel/limits.h"
#include "kprobe/parameter.h"

enum {
	MAX_BOOT_LINE = 255,
	FEW_NODES = 1024,		 /* newer kernels have more than the size allows */
	MAX_BOOTCONFIG_SIZE = 32767 - 4, /* less its NUL and padding */
};

/* The text, and the nodes that the kernel makes of it: one for each value, and for each new word of a key. */
struct config {
	struct xr_run *run;
	struct xr_text *text;
	const struct xr_map *earlier_keys;
	struct xr_map known_keys;
	xr_strings keys; /* with each of their beginnings */
	size_t values;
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

/* The group's name is what tells the kernel which kind of line to make. */
static const char *boot_group(const struct xr_definition *definition)
{
	const char *group = xr_event_rules_of(definition->place.kind)->default_group;

	return group ? group : definition->group;
}

static const char *boot_name(struct xr_arena *arena, const struct xr_definition *definition)
{
	return xr_format(arena, "%s.%s", boot_group(definition), definition->event);
}

/* `groups` maps the boot_name of each event that is already admitted to the group that it was meant for. */
static const char *line_problem(struct xr_arena *arena, const struct xr_map *groups,
				const struct xr_definition *definition)
{
	const char *value = xr_definition_body(arena, definition),
		   *group = xr_map_get(groups, boot_name(arena, definition));
	/* The kernel writes this, the event's name and each value into a line of its own making. */
	size_t head = strlen("p:/") + strlen(boot_group(definition));
	size_t length = head + strlen(definition->event) + strlen(value) + 2;

	if (group && !xr_equal(group, definition->group))
		return xr_format(arena,
				 "bootconfig has one group, so this would clash with %s/%s; give it another event name",
				 group, definition->event);
	if (xr_equal(definition->event, "enable"))
		return "bootconfig reserves the name 'enable'; give it another event name";
	if (strlen(definition->event) > XR_MAX_EVENT_NAME - head)
		return xr_format(arena, "bootconfig takes event names of up to %zu characters; give it a shorter one",
				 XR_MAX_EVENT_NAME - head);
	if (length > MAX_BOOT_LINE)
		return xr_format(
			arena,
			"the line has %zu characters and bootconfig takes %d; fetch fewer values, or use --format sh",
			length, MAX_BOOT_LINE);
	if (definition->maxactive)
		return "bootconfig cannot set a return probe's maxactive; use --format cmdline or sh";
	return value_problem(value);
}

static const char *problem_of(struct xr_run *run, const struct xr_map *groups, const struct xr_site *site)
{
	const struct xr_definition *definition = site->definition;
	enum xr_event_kind kind = definition->place.kind;
	const char *problem = kind == XR_EVENT_STATIC ? NULL : line_problem(run->arena, groups, definition);

	if (kind != XR_EVENT_KPROBE && kind != XR_EVENT_STATIC && !xr_delivery_takes_all_kinds(run->target))
		return xr_format(run->arena, "bootconfig holds %s from %s; use --format sh",
				 xr_event_rules_of(kind)->title,
				 xr_feature_requirement(run->arena, XR_FEATURE_BOOTCONFIG_ALL_KINDS));
	if (kind != XR_EVENT_KPROBE && site->object->kind == XR_OBJECT_MODULE)
		return xr_format(run->arena,
				 "bootconfig is read before module %s loads, and only a kprobe waits; use --format sh",
				 site->object->name);
	if (problem || !definition->filter)
		return problem;
	if (strlen(definition->filter) > MAX_BOOT_LINE)
		return xr_format(run->arena, "bootconfig takes filters of up to %d characters; use --format sh",
				 MAX_BOOT_LINE);
	return value_problem(definition->filter);
}

/* `value` may be NULL. A key that comes again adds to its values. */
static void write_key(struct config *config, const char *key, const char *value)
{
	struct xr_arena *arena = config->text->arena;
	bool is_new = false;

	for (size_t end = 0; !end || key[end];) {
		end += 1 + strcspn(key + end + 1, ".");
		const char *start = xr_strndup(arena, key, end);

		is_new = !xr_map_get(config->earlier_keys, start) && xr_set_add(arena, &config->known_keys, start);
		if (is_new)
			XR_PUSH(arena, &config->keys, start);
	}
	config->values += value != NULL;
	xr_text_format(config->text, "%s%s%s\n", key, !value ? "" : is_new ? " = " : " += ", value ? value : "");
}

static void write_keys(struct config *config, const struct xr_definition *definition)
{
	struct xr_arena *arena = config->text->arena;
	const char *instance = config->run->opts->instance;
	const char *event =
		xr_format(arena, "ftrace.%sevent.%s", instance ? xr_format(arena, "instance.%s.", instance) : "",
			  boot_name(arena, definition));
	bool is_first = !xr_map_get(&config->known_keys, event);

	if (definition->place.kind != XR_EVENT_STATIC)
		write_key(config, xr_format(arena, "%s.probes", event),
			  quoted(arena, xr_definition_body(arena, definition)));
	if (is_first && definition->filter)
		write_key(config, xr_format(arena, "%s.filter", event), quoted(arena, definition->filter));
	if (is_first)
		write_key(config, xr_format(arena, "%s.enable", event), NULL);
}

/* With the key that sets a parameter which makes the probes safe, if they need it and are the first. */
static struct config write_sites(struct xr_run *run, const struct xr_map *earlier_keys, const xr_printed_sites *sites,
				 struct xr_text *out)
{
	struct config config = { .run = run, .text = out, .earlier_keys = earlier_keys };

	if (sites->count && !earlier_keys->count && xr_lacks_parameter(run->target))
		write_key(&config, "kernel." XR_SAFE_PARAMETER, "0");
	XR_EACH (site, sites)
		write_keys(&config, (*site)->definition);
	return config;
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

static const char *obstacle(struct xr_run *run, const struct xr_site *site)
{
	(void)site;
	return lacks_boot_tracing(run->target) ? "this kernel lacks CONFIG_BOOTTIME_TRACING and would ignore these "
						 "keys; use --format cmdline or sh"
					       : NULL;
}

static const char *admit(struct xr_run *run, struct xr_cargo *cargo, const xr_printed_sites *sites)
{
	XR_SCRATCH(scratch);
	struct xr_text text = { .arena = scratch };

	XR_EACH (site, sites) {
		const char *problem = problem_of(run, &cargo->groups, *site);

		if (problem)
			return problem;
	}

	struct config config = write_sites(run, &cargo->keys, sites, &text);
	size_t nodes = cargo->nodes + config.keys.count + config.values;

	if (cargo->bytes + text.chars.count > MAX_BOOTCONFIG_SIZE)
		return "the bootconfig would pass the kernel's limit of 32 KiB; shorten the list, or use --format sh";
	if (nodes > FEW_NODES && !xr_kernel_follows(run->target, XR_FEATURE_LARGE_BOOTCONFIG))
		return xr_format(run->arena,
				 "the bootconfig would pass this kernel's limit of %d keys and values; shorten the "
				 "list, or use --format sh",
				 FEW_NODES);
	cargo->nodes = nodes;
	cargo->bytes += text.chars.count;
	XR_EACH (key, &config.keys)
		xr_set_add(run->arena, &cargo->keys, *key);
	XR_EACH (site, sites)
		xr_map_put(run->arena, &cargo->groups, boot_name(scratch, (*site)->definition),
			   (void *)(*site)->definition->group);
	return NULL;
}

static enum xr_code write_config(struct xr_run *run, const struct xr_cargo *cargo, struct xr_text *out)
{
	struct xr_text text = { .arena = run->arena };

	write_sites(run, &(struct xr_map){ 0 }, &cargo->sites, &text);
	xr_text_add(out, xr_text_string(&text));
	XR_EACH (site, &cargo->sites) {
		const struct xr_definition *definition = (*site)->definition;

		if (!xr_equal(definition->group, "probe") && !xr_equal(definition->group, boot_group(definition)))
			xr_say(run->messages, XR_NOTE, "bootconfig puts every such event in the group %s, not %s",
			       boot_group(definition), definition->group);
	}
	return XR_OK;
}

const struct xr_output_format xr_format_bootconfig = { .name = "bootconfig",
						       .delivery = XR_IN_BOOTCONFIG,
						       .kinds = XR_KIND(XR_EVENT_KPROBE) | XR_KIND(XR_EVENT_FPROBE) |
								XR_KIND(XR_EVENT_TRACEPOINT) |
								XR_KIND(XR_EVENT_EPROBE) | XR_KIND(XR_EVENT_STATIC),
						       .carries_instance = true,
						       .carries_filters = true,
						       .obstacle = obstacle,
						       .admit = admit,
						       .write = write_config };
