/* The `cmdline` format: one kprobe_event= parameter, with commas for spaces and semicolons between lines. */
#include "deploy/format.h"
#include "kernel/parameter.h"

#define PARAMETER "kprobe_event="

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

static const char *obstacle(struct xr_run *run)
{
	if (xr_kernel_follows(run->target, XR_FEATURE_BOOT_PARAMETER))
		return NULL;
	return xr_format(run->arena, "this kernel would ignore the parameter, which takes %s; use --format sh",
			 xr_feature_requirement(run->arena, XR_FEATURE_BOOT_PARAMETER));
}

/* A parameter that makes the probes safe comes first, where cutting the line short cannot lose it. */
static const char *beginning(struct xr_run *run)
{
	return xr_lacks_parameter(run->target) ? XR_SAFE_PARAMETER "=0 " PARAMETER : PARAMETER;
}

static const char *admit(struct xr_run *run, struct xr_cargo *cargo, const xr_printed_sites *sites)
{
	size_t size = command_line_size(run->target), limit = size ? size : LARGEST_USUAL_LIMIT;
	const char *others = run->target->opts.cmdline;
	/* The first has no semicolon. */
	size_t bytes = cargo->bytes ? cargo->bytes : (others ? strlen(others) + 1 : 0) + strlen(beginning(run)) - 1;

	XR_EACH (site, sites) {
		const char *text = xr_definition_text(run->arena, (*site)->definition);
		bool in_quotes = false;

		if (strpbrk(text, ",;"))
			return "on the kernel's command line a probe cannot hold a comma or semicolon; use --format sh";
		for (const char *c = text; *c; c++)
			in_quotes ^= *c == '"';
		if (in_quotes)
			return "an unpaired quote would swallow the rest of the kernel's command line; use --format sh";
		bytes += 1 + strlen(text);
	}
	if (bytes >= limit)
		return xr_format(run->arena,
				 "the kernel's command line would pass its limit of %zu bytes; shorten the list, or "
				 "use --format bootconfig or sh",
				 limit - 1);
	cargo->bytes = bytes;
	return NULL;
}

static void write_parameter(struct xr_run *run, const struct xr_cargo *cargo, struct xr_text *out)
{
	size_t size = command_line_size(run->target);

	XR_EACH (site, &cargo->sites)
		xr_text_format(out, "%s%s", site == cargo->sites.items ? beginning(run) : ";",
			       xr_definition_spelled(run->arena, (*site)->definition, ','));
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
}

const struct xr_output_format xr_format_cmdline = { .name = "cmdline",
						    .delivery = XR_ON_COMMAND_LINE,
						    .kinds = XR_KIND(XR_EVENT_KPROBE),
						    .obstacle = obstacle,
						    .admit = admit,
						    .write = write_parameter };
