#include "list/list_format.h"

#include "input/text_file.h"
#include "list/list_needs.h"

enum {
	MAX_ENTRIES = 1000000
};

/* The first that recognises a text reads it, and else the last. */
static const struct xr_list_format *const formats[] = { &xr_list_of_specs };

enum xr_code xr_list_has_room(const struct xr_list *list, size_t more, const char *file, struct xr_error *err)
{
	if (list->entries.count + list->needs.count + more > MAX_ENTRIES)
		return xr_fail(err, XR_E_LIMIT, file, "a probe list holds at most %d specs", MAX_ENTRIES);
	return XR_OK;
}

enum xr_code xr_list_append(struct xr_list *list, struct xr_entry entry, struct xr_error *err)
{
	XR_TRY(xr_list_has_room(list, 1, entry.list, err));
	if (xr_entry_names_member(&entry))
		xr_list_add_entry_needs(list, &entry);
	else
		XR_PUSH(list->arena, &list->entries, entry);
	return XR_OK;
}

enum xr_code xr_list_require_specs(const struct xr_list *list, struct xr_messages *messages, struct xr_error *err)
{
	if (list->tracer_file)
		return xr_fail(err, XR_E_USAGE, list->tracer_file, "this is %s, which is for `xresolve check -f`",
			       list->tracer_noun);
	XR_EACH (remark, &list->remarks)
		xr_say(messages, XR_WARNING, "%s", *remark);
	if (list->needs.count)
		xr_say(messages, XR_NOTE, "a line that names a member makes no probe; `xresolve check` judges it");
	return XR_OK;
}

const struct xr_list_format *xr_list_format_of(struct xr_bytes bytes)
{
	size_t i = 0;

	while (i + 1 < XR_COUNT(formats) && !formats[i]->recognises(bytes))
		i++;
	return formats[i];
}

enum xr_code xr_list_add_text(struct xr_list *list, struct xr_bytes bytes, const char *name, struct xr_error *err)
{
	XR_TRY(xr_require_text(bytes, name, "a probe list", err));
	return xr_list_format_of(bytes)->read(list, bytes, xr_strdup(list->arena, name), err);
}

const char *xr_entry_title(struct xr_arena *arena, const struct xr_entry *entry)
{
	return entry->list ? xr_format(arena, "%s:%u: %s", entry->list, entry->line, entry->text) : entry->text;
}
