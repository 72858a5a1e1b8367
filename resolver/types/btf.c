#include "types/btf.h"

enum {
	MAGIC = 0xeb9f,
	RECORD_SIZE = 12,
	LAYOUT_ROW_SIZE = 4,
	HEADER_WITH_LAYOUT = 32,
};

struct xr_btf {
	const struct xr_btf *base; /* has no base itself */
	uint32_t first_id, first_string;
	struct xr_bytes types, strings;
	struct xr_bytes layout; /* since Linux 7.3: the size of each kind, so that new ones can be stepped over */
	bool big_endian;
	XR_VEC(uint32_t) offsets; /* of each record */
	/* Chains of records with one name hash, in file order. A link is an index plus 1. */
	uint32_t *buckets, *next;
	size_t bucket_count;
};

static const struct {
	uint8_t fixed, per_item;
} trailing_bytes[XR_BTF_KIND_COUNT] = {
	[XR_BTF_INT] = { 4, 0 },      [XR_BTF_ARRAY] = { 12, 0 },   [XR_BTF_STRUCT] = { 0, 12 },
	[XR_BTF_UNION] = { 0, 12 },   [XR_BTF_ENUM] = { 0, 8 },	    [XR_BTF_PROTOTYPE] = { 0, 8 },
	[XR_BTF_VARIABLE] = { 4, 0 }, [XR_BTF_SECTION] = { 0, 12 }, [XR_BTF_DECLARATION_TAG] = { 4, 0 },
	[XR_BTF_ENUM64] = { 0, 12 },
};

static unsigned kind_of(uint32_t info)
{
	return info >> 24 & 0x7f;
}

static uint32_t item_count(uint32_t info)
{
	return info & 0xffffff;
}

/* Split BTF may leave the layout to its base. */
static struct xr_bytes layout_row(const struct xr_btf *btf, unsigned kind)
{
	struct xr_bytes row = xr_slice(btf->layout, (uint64_t)kind * LAYOUT_ROW_SIZE, LAYOUT_ROW_SIZE);

	return !row.data && btf->base ? layout_row(btf->base, kind) : row;
}

static uint64_t trailing_size(const struct xr_btf *btf, uint32_t info)
{
	unsigned kind = kind_of(info);

	if (kind < XR_BTF_KIND_COUNT)
		return trailing_bytes[kind].fixed + (uint64_t)trailing_bytes[kind].per_item * item_count(info);
	struct xr_bytes row = layout_row(btf, kind);

	return xr_uint_at(row, 0, 1, false) + xr_uint_at(row, 1, 1, false) * item_count(info);
}

static uint32_t word_at(const struct xr_btf *btf, size_t offset)
{
	return (uint32_t)xr_load_uint(btf->types.data + offset, 4, btf->big_endian);
}

const char *xr_btf_string(const struct xr_btf *btf, uint32_t offset)
{
	if (btf->base && offset < btf->first_string)
		btf = btf->base;
	/* read_header saw to it that the last string ends. */
	offset -= btf->first_string;
	return offset < btf->strings.size ? (const char *)btf->strings.data + offset : "";
}

struct xr_btf_record xr_btf_record(const struct xr_btf *btf, uint32_t id)
{
	if (btf->base && id < btf->first_id)
		btf = btf->base;
	if (id < btf->first_id || id - btf->first_id >= btf->offsets.count)
		return (struct xr_btf_record){ .name = "" };

	size_t offset = btf->offsets.items[id - btf->first_id];
	uint32_t info = word_at(btf, offset + 4);

	return (struct xr_btf_record){
		.kind = XR_MIN(kind_of(info), (unsigned)XR_BTF_KIND_COUNT),
		.name = xr_btf_string(btf, word_at(btf, offset)),
		.size_or_type = word_at(btf, offset + 8),
		.item_count = item_count(info),
		.flag = info >> 31,
		.items = { .bytes = xr_slice(btf->types, offset + RECORD_SIZE, trailing_size(btf, info)),
			   .big_endian = btf->big_endian },
	};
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
		const char *name = xr_btf_string(btf, word_at(btf, btf->offsets.items[link - 1]));

		if (*name) {
			uint32_t *bucket = &btf->buckets[bucket_of(btf, name)];

			btf->next[link - 1] = *bucket;
			*bucket = (uint32_t)link;
		}
	}
}

static enum xr_code index_records(struct xr_object *object, struct xr_btf *btf, struct xr_error *err)
{
	for (uint64_t offset = 0; offset < btf->types.size;) {
		uint32_t info = xr_slice(btf->types, offset, RECORD_SIZE).data ? word_at(btf, offset + 4) : 0;

		if (kind_of(info) >= XR_BTF_KIND_COUNT && !layout_row(btf, kind_of(info)).data)
			return xr_fail(err, XR_E_FORMAT, object->file_name, "its BTF has a type of unknown kind %u",
				       kind_of(info));
		if (kind_of(info) == XR_BTF_INVALID ||
		    !xr_slice(btf->types, offset, RECORD_SIZE + trailing_size(btf, info)).data)
			return xr_fail(err, XR_E_FORMAT, object->file_name, "its BTF is damaged at type %zu",
				       btf->first_id + btf->offsets.count);
		XR_PUSH(object->arena, &btf->offsets, (uint32_t)offset);
		offset += RECORD_SIZE + trailing_size(btf, info);
	}
	index_names(object->arena, btf);
	return XR_OK;
}

static enum xr_code read_header(struct xr_object *object, struct xr_bytes bytes, struct xr_btf **out,
				struct xr_error *err)
{
	struct xr_btf *btf = XR_NEW(object->arena, struct xr_btf, 1);
	struct xr_reader header = { .bytes = bytes, .big_endian = bytes.size && bytes.data[0] == MAGIC >> 8 };
	uint64_t magic = xr_read_uint(&header, 2);

	xr_read_bytes(&header, 2); /* version and flags */
	uint64_t header_size = xr_read_uint(&header, 4);
	struct xr_bytes body = xr_slice_from(bytes, header_size);
	uint64_t types_offset = xr_read_uint(&header, 4);

	btf->types = xr_slice(body, types_offset, xr_read_uint(&header, 4));
	uint64_t strings_offset = xr_read_uint(&header, 4);

	btf->strings = xr_slice(body, strings_offset, xr_read_uint(&header, 4));
	if (header_size >= HEADER_WITH_LAYOUT) {
		uint64_t layout_offset = xr_read_uint(&header, 4);

		btf->layout = xr_slice(body, layout_offset, xr_read_uint(&header, 4));
	}
	btf->big_endian = header.big_endian;
	btf->first_id = 1;
	if (magic != MAGIC || header.overrun || !btf->types.data || !btf->strings.data ||
	    (btf->strings.size && btf->strings.data[btf->strings.size - 1]))
		return xr_fail(err, XR_E_FORMAT, object->file_name, "its BTF is damaged or cut short");
	*out = btf;
	return XR_OK;
}

/* Whole BTF starts with the empty string, which split BTF leaves to its base. */
static bool is_split(const struct xr_btf *btf)
{
	return !btf->strings.size || btf->strings.data[0];
}

static enum xr_code open_whole(struct xr_object *object, struct xr_bytes bytes, struct xr_btf **out,
			       struct xr_error *err)
{
	struct xr_btf *btf;

	XR_TRY(read_header(object, bytes, &btf, err));
	if (is_split(btf))
		return xr_fail(err, XR_E_FORMAT, object->file_name,
			       "its BTF is a module's, which continues that of vmlinux; give the kernel's own");
	XR_TRY(index_records(object, btf, err));
	*out = btf;
	return XR_OK;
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
	if (is_split(btf)) {
		XR_TRY(find_base(target, module, &base, err));
		if (!base)
			return XR_OK;
		btf->base = base;
		btf->first_id = (uint32_t)base->offsets.count + 1;
		btf->first_string = (uint32_t)base->strings.size;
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
