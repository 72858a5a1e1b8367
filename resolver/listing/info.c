#include "base/json.h"
#include "listing/listing.h"

enum {
	MODULES_LISTED = 16
};

static void write_row(struct xr_arena *arena, struct xr_text *out, const char *key, const char *value)
{
	xr_text_format(out, "%-13s %s\n", xr_format(arena, "%s:", key), xr_escaped(arena, value));
}

void xr_write_info_text(const struct xr_info_result *info, struct xr_text *out)
{
	XR_SCRATCH(arena);
	const xr_strings *modules = &info->modules;

	XR_EACH (fact, &info->facts)
		if (fact->value)
			write_row(arena, out, fact->key, fact->value);
	if (modules->count)
		write_row(arena, out, "modules",
			  xr_format(arena, "%zu (%s)", modules->count, xr_join(arena, modules, MODULES_LISTED)));
	XR_EACH (lack, &info->lacks)
		write_row(arena, out, "missing", xr_format(arena, "%s: %s", lack->key, lack->remedy));
}

void xr_write_info_json(const struct xr_info_result *info, struct xr_text *out)
{
	XR_SCRATCH(arena);
	json_t *document = xr_json_document(arena, "xresolve-info", 1);

	XR_EACH (fact, &info->facts)
		xr_json_set(document, fact->key,
			    fact->number ? json_integer((json_int_t)fact->number) : xr_json_text(arena, fact->value));
	xr_json_set_texts(arena, document, "modules", &info->modules);
	json_t *missing = xr_json_set(document, "missing", json_object());

	XR_EACH (lack, &info->lacks)
		xr_json_set(missing, lack->key, xr_json_text(arena, lack->remedy));
	xr_json_write(out, document);
}
