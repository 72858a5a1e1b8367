#include "spec/list_format.h"

#include "input/text_file.h"

enum {
	MAX_ENTRIES = 1000000
};

/* The first that recognises a text reads it, and else the last. */
static const struct xr_list_format *const formats[] = { &xr_list_of_specs };

enum xr_code xr_list_append(struct xr_list *list, struct xr_entry entry, struct xr_error *err)
{
	if (list->entries.count >= MAX_ENTRIES)
		return xr_fail(err, XR_E_LIMIT, entry.list, "a probe list holds at most %d specs", MAX_ENTRIES);
	XR_PUSH(list->arena, &list->entries, entry);
	return XR_OK;
}

enum xr_code xr_list_add_text(struct xr_list *list, struct xr_bytes bytes, const char *name, struct xr_error *err)
{
	size_t i = 0;

	XR_TRY(xr_require_text(bytes, name, "a probe list", err));
	while (i + 1 < XR_COUNT(formats) && !formats[i]->recognises(bytes))
		i++;
	return formats[i]->read(list, bytes, xr_strdup(list->arena, name), err);
}

const char *xr_entry_title(struct xr_arena *arena, const struct xr_entry *entry)
{
	return entry->list ? xr_format(arena, "%s:%u: %s", entry->list, entry->line, entry->text) : entry->text;
}
