#include "types/formats.h"

enum {
	INT_IS_SIGNED = 1 << 24
};

static struct xr_type sibling(struct xr_type type, uint64_t id)
{
	return (struct xr_type){ .arch = type.arch, .btf = id ? type.btf : NULL, .id = (uint32_t)id };
}

static bool type_of_named(struct xr_arch arch, const struct xr_btf *btf, enum xr_btf_kind kind, const char *name,
			  struct xr_type *out)
{
	uint32_t id = xr_btf_find(btf, kind, name, 0);

	if (id)
		*out = sibling((struct xr_type){ .arch = arch, .btf = btf }, xr_btf_record(btf, id).size_or_type);
	return id != 0;
}

bool xr_btf_function(struct xr_arch arch, const struct xr_btf *btf, const char *name, struct xr_type *out)
{
	return type_of_named(arch, btf, XR_BTF_FUNCTION, name, out);
}

bool xr_btf_variable(struct xr_arch arch, const struct xr_btf *btf, const char *name, struct xr_type *out)
{
	return type_of_named(arch, btf, XR_BTF_VARIABLE, name, out);
}

static bool has_tag(const struct xr_btf *btf, uint32_t id, const char *tag)
{
	for (int depth = 0; depth < XR_MAX_TYPE_DEPTH; depth++) {
		struct xr_btf_record record = xr_btf_record(btf, id);

		if (record.kind != XR_BTF_TYPE_TAG)
			return false;
		if (xr_equal(record.name, tag))
			return true;
		id = record.size_or_type;
	}
	return false;
}

static const struct {
	enum xr_type_kind kind;
	bool refers;	  /* size_or_type is a type */
	const char *name; /* in place of the record's */
} kinds[XR_BTF_KIND_COUNT + 1] = {
	[XR_BTF_INT] = { XR_TYPE_INTEGER, false, NULL },
	[XR_BTF_POINTER] = { XR_TYPE_POINTER, true, NULL },
	[XR_BTF_ARRAY] = { XR_TYPE_ARRAY, false, NULL },
	[XR_BTF_STRUCT] = { XR_TYPE_STRUCT, false, NULL },
	[XR_BTF_UNION] = { XR_TYPE_UNION, false, NULL },
	[XR_BTF_ENUM] = { XR_TYPE_ENUM, false, NULL },
	[XR_BTF_ENUM64] = { XR_TYPE_ENUM, false, NULL },
	[XR_BTF_FLOAT] = { XR_TYPE_FLOAT, false, NULL },
	[XR_BTF_TYPEDEF] = { XR_TYPE_TYPEDEF, true, NULL },
	[XR_BTF_VOLATILE] = { XR_TYPE_QUALIFIER, true, "volatile" },
	[XR_BTF_CONST] = { XR_TYPE_QUALIFIER, true, "const" },
	[XR_BTF_RESTRICT] = { XR_TYPE_QUALIFIER, true, "" },
	[XR_BTF_TYPE_TAG] = { XR_TYPE_QUALIFIER, true, "" },
	[XR_BTF_PROTOTYPE] = { XR_TYPE_FUNCTION, true, NULL },
};

void xr_btf_describe_type(struct xr_type_info *info)
{
	struct xr_btf_record record = xr_btf_record(info->self.btf, info->self.id);

	info->kind = kinds[record.kind].kind;
	info->name = kinds[record.kind].name ? kinds[record.kind].name : record.name;
	if (kinds[record.kind].refers)
		info->target = sibling(info->self, record.size_or_type);
	else
		info->size = record.size_or_type;

	switch (record.kind) {
	case XR_BTF_INT:
		/* pahole before 1.25 marks no character type as signed. */
		info->is_signed =
			xr_read_uint(&record.items, 4) & INT_IS_SIGNED || xr_equal(record.name, "signed char");
		break;
	case XR_BTF_ENUM:
	case XR_BTF_ENUM64:
		info->is_signed = record.flag;
		break;
	case XR_BTF_POINTER:
		info->size = info->self.arch.abi->word_size;
		info->points_to_user = has_tag(info->self.btf, record.size_or_type, "user");
		info->points_per_cpu = has_tag(info->self.btf, record.size_or_type, "percpu");
		break;
	case XR_BTF_ARRAY:
		info->target = sibling(info->self, xr_read_uint(&record.items, 4));
		xr_read_bytes(&record.items, 4); /* the index's type */
		info->count = xr_read_uint(&record.items, 4);
		break;
	case XR_BTF_STRUCT:
	case XR_BTF_UNION:
		/* A module's own base keeps the sizes of vmlinux's structs, and drops their members. */
		info->incomplete = *record.name && info->size && !record.item_count;
		break;
	case XR_BTF_FORWARD:
		info->kind = record.flag ? XR_TYPE_UNION : XR_TYPE_STRUCT;
		info->incomplete = true;
		break;
	default:
		break;
	}
}

/* Before structs had their flag, a bitfield's width and place were in its integer type. */
static void apply_integer_bits(struct xr_field *member)
{
	struct xr_type_info info = xr_type_resolve(member->type);

	if (info.kind != XR_TYPE_INTEGER)
		return;
	struct xr_btf_record record = xr_btf_record(info.self.btf, info.self.id);
	uint64_t encoding = xr_read_uint(&record.items, 4);

	member->bit_offset += encoding >> 16 & 0xff;
	if ((encoding & 0xff) != info.size * 8)
		member->bit_size = encoding & 0xff;
}

static struct xr_field read_field(struct xr_type owner, struct xr_reader *items)
{
	const char *name = xr_btf_string(owner.btf, (uint32_t)xr_read_uint(items, 4));

	return (struct xr_field){ .name = name, .type = sibling(owner, xr_read_uint(items, 4)) };
}

xr_fields xr_btf_members(struct xr_arena *arena, struct xr_type type)
{
	struct xr_btf_record record = xr_btf_record(type.btf, type.id);
	xr_fields members = { 0 };

	while (xr_reader_has_more(&record.items)) {
		struct xr_field member = read_field(type, &record.items);

		member.bit_offset = xr_read_uint(&record.items, 4);
		if (record.flag) {
			member.bit_size = (unsigned)(member.bit_offset >> 24);
			member.bit_offset &= 0xffffff;
		} else {
			apply_integer_bits(&member);
		}
		XR_PUSH(arena, &members, member);
	}
	return members;
}

void xr_btf_parameters(struct xr_arena *arena, struct xr_type function, struct xr_prototype *out)
{
	struct xr_btf_record record = xr_btf_record(function.btf, function.id);

	while (xr_reader_has_more(&record.items)) {
		struct xr_field parameter = read_field(function, &record.items);

		if (parameter.type.id)
			XR_PUSH(arena, &out->parameters, parameter);
		else
			out->variadic = true;
	}
}
