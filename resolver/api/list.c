#include "list/list.h"

struct addition {
	struct xr_list *list;
	const char *text;
	struct xr_bytes bytes;
	struct xr_arena *arena;
};

static enum xr_code make_list(void *context, struct xr_error *err)
{
	struct addition *addition = context;

	(void)err;
	addition->arena = xr_arena_new();
	addition->list = XR_NEW(addition->arena, struct xr_list, 1);
	addition->list->arena = addition->arena;
	return XR_OK;
}

enum xr_code xr_list_new(struct xr_list **out, struct xr_error *err)
{
	struct addition addition = { 0 };
	enum xr_code code = xr_guard(make_list, &addition, err);

	if (code != XR_OK)
		xr_arena_free(addition.arena);
	*out = addition.list;
	return code;
}

static enum xr_code add_spec(void *context, struct xr_error *err)
{
	struct addition *addition = context;
	struct xr_list *list = addition->list;

	return xr_list_append(list, xr_entry_parse(list->arena, addition->text, NULL, ++list->loose_specs), err);
}

enum xr_code xr_list_add(struct xr_list *list, const char *spec, struct xr_error *err)
{
	return xr_guard(add_spec, &(struct addition){ .list = list, .text = spec }, err);
}

static enum xr_code add_file(void *context, struct xr_error *err)
{
	struct addition *addition = context;

	return xr_list_add_path(addition->list, addition->text, err);
}

enum xr_code xr_list_read(struct xr_list *list, const char *path, struct xr_error *err)
{
	return xr_guard(add_file, &(struct addition){ .list = list, .text = path }, err);
}

static enum xr_code add_bytes(void *context, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct addition *addition = context;
	struct xr_file file;

	XR_TRY(xr_file_copy(scratch, addition->bytes, addition->text, &file, err));
	return xr_list_add_file(addition->list, scratch, &file, err);
}

enum xr_code xr_list_read_memory(struct xr_list *list, const void *bytes, size_t size, const char *name,
				 struct xr_error *err)
{
	return xr_guard(add_bytes, &(struct addition){ .list = list, .text = name, .bytes = { bytes, size } }, err);
}

void xr_list_free(struct xr_list *list)
{
	if (list)
		xr_arena_free(list->arena);
}
