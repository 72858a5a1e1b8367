/* The `cmdline` format: a parameter for kprobes, with commas for spaces, and one for static events. */
#include "deploy/format.h"
#include "kprobe/parameter.h"

enum {
	LARGEST_USUAL_LIMIT = 4096,
	SMALLEST_USUAL_LIMIT = 1024,
	ROOM_FOR_OTHER_PARAMETERS = 256,
};

/* COMMAND_LINE_SIZE, from the buffer that has that size; 0 if the files do not show it. */
static size_t command_line_size(const struct xr_target *target)
{
	const struct xr_symtab *symtab = target->main ? target->main->symtab : NULL;
	const struct xr_symbol *buffer = symtab ? xr_symtab_find(symtab, "boot_command_line") : NULL;

	if (!buffer || !symtab->has_addresses)
		return 0;
	return buffer->size ? buffer->size
			    : (size_t)XR_MIN(xr_symtab_end(symtab, buffer) - buffer->address, LARGEST_USUAL_LIMIT);
}

static bool is_static(const struct xr_site *site)
{
	return site->definition->place.kind == XR_EVENT_STATIC;
}

static const char *too_old(struct xr_run *run, enum xr_feature feature, const char *what)
{
	if (xr_kernel_follows(run->target, feature))
		return NULL;
	return xr_format(run->arena, "this kernel would ignore %s, which takes %s; use --format sh", what,
			 xr_feature_requirement(run->arena, feature));
}

static const char *obstacle(struct xr_run *run, const struct xr_site *site)
{
	if (run->opts->instance)
		return too_old(run, XR_FEATURE_INSTANCE_PARAMETER, "the parameter for an instance");
	return is_static(site) ? NULL : too_old(run, XR_FEATURE_BOOT_PARAMETER, "the parameter");
}

/* That of the site's parameter. One that makes kprobes safe comes first, where cutting the line short cannot lose it.
 */
static const char *beginning(struct xr_run *run, const struct xr_site *site)
{
	if (!is_static(site))
		return xr_lacks_parameter(run->target) ? XR_SAFE_PARAMETER "=0 kprobe_event=" : "kprobe_event=";
	return run->opts->instance ? xr_format(run->arena, "trace_instance=%s,", run->opts->instance) : "trace_event=";
}

static const char *item_of(struct xr_arena *arena, const struct xr_site *site)
{
	if (!is_static(site))
		return xr_definition_spelled(arena, site->definition, ',');
	const char *event = xr_place_text(arena, site->place);

	return site->object->kind == XR_OBJECT_MODULE ? xr_format(arena, "%s:mod:%s", event, site->object->name)
						      : event;
}

static const char *problem_of(struct xr_run *run, const struct xr_site *site)
{
	const char *text = xr_definition_text(run->arena, site->definition);
	bool in_quotes = false;

	if (is_static(site) && strpbrk(text, " \",;"))
		return "the kernel's command line cannot hold this event's name; use --format sh";
	/* They need a flag on each task, which the kernel sets again for the first task only in the top buffer. */
	if (is_static(site) && run->opts->instance &&
	    (xr_equal(site->definition->group, "syscalls") || xr_equal(site->definition->group, "raw_syscalls")))
		return "an instance from the kernel's command line records no system call; leave out --instance, or "
		       "use --format sh";
	if (is_static(site))
		return site->object->kind == XR_OBJECT_MODULE
			       ? too_old(run, XR_FEATURE_AWAITS_MODULE_EVENTS, "a module's event on its command line")
			       : NULL;
	if (run->opts->instance)
		return "the kernel's command line puts only static events in an instance; use --format bootconfig or "
		       "sh";
	if (strpbrk(text, ",;"))
		return "on the kernel's command line a probe cannot hold a comma or semicolon; use --format sh";
	for (const char *c = text; *c; c++)
		in_quotes ^= *c == '"';
	if (in_quotes)
		return "an unpaired quote would swallow the rest of the kernel's command line; use --format sh";
	return NULL;
}

static const char *admit(struct xr_run *run, struct xr_cargo *cargo, const xr_printed_sites *sites)
{
	size_t size = command_line_size(run->target), limit = size ? size : LARGEST_USUAL_LIMIT;
	const char *others = run->target->opts.cmdline, *parameter = beginning(run, sites->items[0]);
	size_t bytes = cargo->bytes ? cargo->bytes : others ? strlen(others) + 1 : 0;

	/* A separator or a space comes before each item but the very first. */
	if (!xr_map_get(&cargo->keys, parameter))
		bytes += strlen(parameter) - !cargo->bytes;
	XR_EACH (site, sites) {
		const char *problem = problem_of(run, *site);

		if (problem)
			return problem;
		bytes += 1 + strlen(item_of(run->arena, *site));
	}
	if (bytes >= limit)
		return xr_format(run->arena,
				 "the kernel's command line would pass its limit of %zu bytes; shorten the list, or "
				 "use --format bootconfig or sh",
				 limit - 1);
	cargo->bytes = bytes;
	xr_set_add(run->arena, &cargo->keys, parameter);
	return NULL;
}

static void write_parameter(struct xr_run *run, const struct xr_cargo *cargo, bool of_static_events,
			    struct xr_text *out)
{
	size_t start = out->chars.count;

	XR_EACH (site, &cargo->sites) {
		if (is_static(*site) != of_static_events)
			continue;
		if (out->chars.count == start)
			xr_text_format(out, "%s%s", start ? " " : "", beginning(run, *site));
		else
			xr_text_add(out, of_static_events ? "," : ";");
		xr_text_add(out, item_of(run->arena, *site));
	}
}

static enum xr_code write_parameters(struct xr_run *run, const struct xr_cargo *cargo, struct xr_text *out)
{
	size_t size = command_line_size(run->target);

	write_parameter(run, cargo, false, out);
	write_parameter(run, cargo, true, out);
	/* A line that is cut short may still parse, with the wrong offset. */
	if (cargo->bytes + (run->target->opts.cmdline ? 0 : ROOM_FOR_OTHER_PARAMETERS) >
	    (size ? size : SMALLEST_USUAL_LIMIT))
		xr_say(run->messages, XR_WARNING,
		       "this parameter takes %zu bytes, and %s cuts its whole command line at %zu; make sure that the "
		       "rest fits, or give it with --cmdline",
		       out->chars.count, size ? "the kernel" : "on some architectures the kernel",
		       (size ? size : SMALLEST_USUAL_LIMIT) - 1);
	if (out->chars.count)
		xr_text_add(out, "\n");
	return XR_OK;
}

const struct xr_output_format xr_format_cmdline = { .name = "cmdline",
						    .delivery = XR_ON_COMMAND_LINE,
						    .kinds = XR_KIND(XR_EVENT_KPROBE) | XR_KIND(XR_EVENT_STATIC),
						    .carries_instance = true,
						    .obstacle = obstacle,
						    .admit = admit,
						    .write = write_parameters };
