#include "types/btf.h"

struct xr_btf {
	const struct xr_btf *base; /* has no base itself */
	uint32_t first_id, first_string;
	struct xr_btf_file file;
	XR_VEC(uint32_t) offsets; /* of each record */
	/* Chains of records with one name hash, in file order. A link is an index plus 1. */
	uint32_t *buckets, *next;
	size_t bucket_count;
};

const char *xr_btf_string(const struct xr_btf *btf, uint32_t offset)
{
	if (btf->base && offset < btf->first_string)
		btf = btf->base;
	offset -= btf->first_string;
	return offset < btf->file.strings.size ? (const char *)btf->file.strings.data + offset : "";
}

struct xr_btf_record xr_btf_record(const struct xr_btf *btf, uint32_t id)
{
	if (btf->base && id < btf->first_id)
		btf = btf->base;
	if (id < btf->first_id || id - btf->first_id >= btf->offsets.count)
		return (struct xr_btf_record){ .name = "" };

	struct xr_btf_row row;

	xr_btf_row_at(&btf->file, btf->offsets.items[id - btf->first_id], &row);
	return (struct xr_btf_record){
		.kind = XR_MIN(row.kind, (unsigned)XR_BTF_KIND_COUNT),
		.name = xr_btf_string(btf, row.name),
		.size_or_type = row.size_or_type,
		.item_count = row.item_count,
		.flag = row.flag,
		.items = { .bytes = row.items, .big_endian = btf->file.big_endian },
	};
}

uint32_t xr_btf_first_id(const struct xr_btf *btf)
{
	return btf->first_id;
}

static size_t bucket_of(const struct xr_btf *btf, const char *name)
{
	return xr_hash(name, strlen(name)) % btf->bucket_count;
}

uint32_t xr_btf_find(const struct xr_btf *btf, enum xr_btf_kind kind, const char *name, uint32_t after)
{
	uint32_t link = after ? btf->next[after - btf->first_id] : btf->buckets[bucket_of(btf, name)];

	for (; link; link = btf->next[link - 1]) {
		struct xr_btf_record record = xr_btf_record(btf, btf->first_id + link - 1);

		if (record.kind == kind && xr_equal(record.name, name))
			return btf->first_id + link - 1;
	}
	return 0;
}

static void index_names(struct xr_arena *arena, struct xr_btf *btf)
{
	btf->bucket_count = btf->offsets.count / 4 + 1;
	btf->buckets = XR_NEW(arena, uint32_t, btf->bucket_count);
	btf->next = XR_NEW(arena, uint32_t, btf->offsets.count);
	for (size_t link = btf->offsets.count; link > 0; link--) {
		const char *name =
			xr_btf_string(btf, (uint32_t)xr_uint_at(btf->file.types, btf->offsets.items[link - 1], 4,
								btf->file.big_endian));

		if (*name) {
			uint32_t *bucket = &btf->buckets[bucket_of(btf, name)];

			btf->next[link - 1] = *bucket;
			*bucket = (uint32_t)link;
		}
	}
}

static enum xr_code index_records(struct xr_object *object, struct xr_btf *btf, struct xr_error *err)
{
	struct xr_btf_row row;

	for (size_t offset = 0; offset < btf->file.types.size; offset = row.end) {
		if (!xr_btf_row_at(&btf->file, offset, &row))
			return xr_fail_btf_row(&row, btf->first_id + btf->offsets.count, object->file_name, err);
		XR_PUSH(object->arena, &btf->offsets, (uint32_t)offset);
	}
	index_names(object->arena, btf);
	return XR_OK;
}

static enum xr_code read_header(struct xr_object *object, struct xr_bytes bytes, struct xr_btf **out,
				struct xr_error *err)
{
	*out = XR_NEW(object->arena, struct xr_btf, 1);
	(*out)->first_id = 1;
	return xr_btf_file_open(bytes, object->file_name, &(*out)->file, err);
}

static enum xr_code open_whole(struct xr_object *object, struct xr_bytes bytes, struct xr_btf **out,
			       struct xr_error *err)
{
	struct xr_btf *btf;

	XR_TRY(read_header(object, bytes, &btf, err));
	if (xr_is_split_btf(bytes))
		return xr_fail(err, XR_E_FORMAT, object->file_name,
			       "its BTF is a module's, which continues that of vmlinux; give the kernel's own");
	XR_TRY(index_records(object, btf, err));
	*out = btf;
	return XR_OK;
}

enum xr_code xr_btf_open(struct xr_arena *arena, struct xr_bytes bytes, const char *name, struct xr_btf **out,
			 struct xr_error *err)
{
	return open_whole(&(struct xr_object){ .arena = arena, .file_name = name }, bytes, out, err);
}

static enum xr_code open_once(struct xr_object *object, struct xr_error *err)
{
	return object->btf_types || !object->btf.size ? XR_OK
						      : open_whole(object, object->btf, &object->btf_types, err);
}

/* A module built outside the kernel's tree brings a small base of its own. */
static enum xr_code find_base(struct xr_target *target, struct xr_object *module, struct xr_btf **out,
			      struct xr_error *err)
{
	const struct xr_elf *elf = xr_object_layout(module);
	const struct xr_section *own = elf ? xr_elf_section(elf, ".BTF.base") : NULL;

	*out = NULL;
	if (own && own->bytes.size)
		return open_whole(module, own->bytes, out, err);
	if (target->main) {
		XR_TRY(open_once(target->main, err));
		*out = target->main->btf_types;
	}
	return XR_OK;
}

static enum xr_code open_module(struct xr_target *target, struct xr_object *module, struct xr_error *err)
{
	struct xr_btf *btf;
	struct xr_btf *base;

	XR_TRY(read_header(module, module->btf, &btf, err));
	if (xr_is_split_btf(module->btf)) {
		XR_TRY(find_base(target, module, &base, err));
		if (!base)
			return XR_OK;
		btf->base = base;
		btf->first_id = (uint32_t)base->offsets.count + 1;
		btf->first_string = (uint32_t)base->file.strings.size;
		xr_btf_inherit_layout(&btf->file, &base->file);
	}
	XR_TRY(index_records(module, btf, err));
	module->btf_types = btf;
	return XR_OK;
}

enum xr_code xr_btf_of(struct xr_target *target, struct xr_object *object, struct xr_btf **out, struct xr_error *err)
{
	if (object->kind != XR_OBJECT_MODULE)
		XR_TRY(open_once(object, err));
	else if (!object->btf_types && object->btf.size)
		XR_TRY(open_module(target, object, err));
	*out = object->btf_types;
	return XR_OK;
}

enum xr_code xr_btf_of_module(struct xr_target *target, const char *name, struct xr_object **module,
			      struct xr_btf **out, struct xr_error *err)
{
	*out = NULL;
	XR_TRY(xr_target_module(target, name, module, err));
	return *module ? xr_btf_of(target, *module, out, err) : XR_OK;
}
