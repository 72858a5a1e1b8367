#include "listing/json.h"
#include "listing/listing.h"

#include <inttypes.h>

enum {
	TAB_WIDTH = 8
};

static void write_row(const struct xr_listed_line *line, struct xr_text *out)
{
	XR_SCRATCH(scratch);
	struct xr_text expanded = { .arena = scratch };

	for (const char *at = line->text; at && *at; at++) {
		if (*at != '\t')
			xr_text_append(&expanded, at, 1);
		else
			xr_text_format(&expanded, "%*s", (int)(TAB_WIDTH - expanded.chars.count % TAB_WIDTH), "");
	}
	if (line->can_be_probed)
		xr_text_format(out, "%7" PRIu64, line->number);
	if (expanded.chars.count)
		xr_text_format(out, "%*s%s", line->can_be_probed ? 2 : 9, "",
			       xr_escaped(scratch, xr_text_string(&expanded)));
	xr_text_add(out, "\n");
}

void xr_write_lines_text(const struct xr_lines_result *lines, struct xr_text *out)
{
	XR_SCRATCH(scratch);

	XR_EACH (block, &lines->blocks) {
		const char *name =
			block->function ? xr_format(scratch, "%s@%s", block->function, block->file) : block->file;

		xr_text_format(out, "%s<%s:%" PRIu64 ">\n", block == lines->blocks.items ? "" : "\n",
			       xr_escaped(scratch, name), block->first);
		XR_EACH (line, &block->lines)
			write_row(line, out);
	}
}

static void fill_block(struct xr_arena *arena, const void *item, json_t *object)
{
	const struct xr_line_block *block = item;

	xr_json_set(object, "function", xr_json_text(arena, block->function));
	xr_json_set(object, "file", xr_json_text(arena, block->file));
	json_t *lines = xr_json_set(object, "lines", json_array());

	XR_EACH (line, &block->lines) {
		json_t *added = xr_json_append(lines, json_object());

		xr_json_set(added, "number", json_integer((json_int_t)line->number));
		xr_json_set(added, "line", json_integer((json_int_t)block->base + (json_int_t)line->number));
		xr_json_set(added, "probeable", json_boolean(line->can_be_probed));
		xr_json_set(added, "text", xr_json_line(arena, line->text));
	}
}

void xr_write_lines_json(const struct xr_lines_result *lines, const struct xr_messages *messages, struct xr_text *out)
{
	XR_SCRATCH(arena);
	struct xr_json_listing listing = xr_json_listing_new(arena, "xresolve-lines", lines->failed, messages, out);

	xr_json_set_texts(arena, listing.head, "suggestions", &lines->suggestions);
	XR_JSON_LIST(&listing, "blocks", &lines->blocks, fill_block);
}
