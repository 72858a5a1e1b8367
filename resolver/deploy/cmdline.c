/* The `cmdline` format: one kprobe_event= parameter, with commas for spaces and semicolons between lines. */
#include "deploy/format.h"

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

static const char *write_outcome(struct xr_run *run, const struct xr_outcome *outcome, size_t limit,
				 struct xr_text *out)
{
	xr_printed_sites sites = xr_printed_sites_of(run, outcome);
	struct xr_text lines = { .arena = run->arena };

	XR_EACH (site, &sites) {
		char *line = xr_strdup(run->arena, (*site)->definition);
		bool in_quotes = false;

		for (char *c = line; *c; c++) {
			if (*c == ',' || *c == ';')
				return "on the kernel's command line a probe cannot hold a comma or semicolon; use "
				       "--format sh";
			in_quotes ^= *c == '"';
			if (*c == ' ')
				*c = ',';
		}
		if (in_quotes)
			return "an unpaired quote would swallow the rest of the kernel's command line; use --format sh";
		xr_text_format(&lines, "%s%s", out->chars.count || lines.chars.count ? ";" : "kprobe_event=", line);
	}
	if (out->chars.count + lines.chars.count >= limit)
		return xr_format(run->arena,
				 "the kernel's command line would pass its limit of %zu bytes; shorten the list, or "
				 "use --format "
				 "bootconfig or sh",
				 limit - 1);
	xr_text_add(out, xr_text_string(&lines));
	return NULL;
}

enum xr_code xr_write_cmdline(struct xr_run *run, xr_outcomes *outcomes, struct xr_text *out)
{
	size_t size = command_line_size(run->target);

	XR_EACH (outcome, outcomes) {
		const char *problem = write_outcome(run, outcome, size ? size : LARGEST_USUAL_LIMIT, out);

		if (problem)
			xr_fail_outcome(run, outcome, problem);
	}
	/* A line that is cut short may still parse, with the wrong offset. */
	if (out->chars.count + ROOM_FOR_OTHER_PARAMETERS > (size ? size : SMALLEST_USUAL_LIMIT))
		xr_say(run->messages, XR_WARNING,
		       "this parameter takes %zu bytes, and %s cuts its whole command line at %zu; make sure that the "
		       "rest fits",
		       out->chars.count, size ? "the kernel" : "on some architectures the kernel",
		       (size ? size : SMALLEST_USUAL_LIMIT) - 1);
	if (out->chars.count)
		xr_text_add(out, "\n");
	return XR_OK;
}
