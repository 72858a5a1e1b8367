#include "bpf/types.h"

uint32_t xr_bpf_item_word(const struct xr_btf_record *record, uint32_t item, unsigned word)
{
	uint64_t stride = record->item_count ? record->items.bytes.size / record->item_count : 0;

	return (uint32_t)xr_uint_at(record->items.bytes, item * stride + word * UINT64_C(4), 4,
				    record->items.big_endian);
}

struct xr_bpf_type xr_bpf_type_of(const struct xr_btf *btf, uint32_t id)
{
	for (unsigned depth = 0; depth < XR_BPF_MAX_DEPTH; depth++) {
		struct xr_btf_record record = xr_btf_record(btf, id);

		if ((record.kind < XR_BTF_TYPEDEF || record.kind > XR_BTF_RESTRICT) && record.kind != XR_BTF_TYPE_TAG)
			return (struct xr_bpf_type){ btf, id, record };
		id = record.size_or_type;
	}
	return (struct xr_bpf_type){ btf, 0, xr_btf_record(btf, 0) };
}

struct xr_bpf_type xr_bpf_inner_type(struct xr_bpf_type type)
{
	return xr_bpf_type_of(type.btf, type.record.kind == XR_BTF_ARRAY ? xr_bpf_item_word(&type.record, 0, 0)
									 : type.record.size_or_type);
}

uint32_t xr_bpf_array_length(struct xr_bpf_type array)
{
	return xr_bpf_item_word(&array.record, 0, 2);
}

uint64_t xr_bpf_size_of(struct xr_bpf_type type, unsigned pointer_size)
{
	uint64_t count = 1;

	for (unsigned depth = 0; depth < XR_BPF_MAX_DEPTH && type.record.kind == XR_BTF_ARRAY; depth++) {
		count *= xr_bpf_array_length(type);
		type = xr_bpf_inner_type(type);
	}
	return count * (type.record.kind == XR_BTF_POINTER ? pointer_size : type.record.size_or_type);
}

bool xr_bpf_is_signed(struct xr_bpf_type type)
{
	if (xr_bpf_is_enum(type))
		return type.record.flag;
	return type.record.kind == XR_BTF_INT && xr_bpf_item_word(&type.record, 0, 0) >> 24 & 1;
}

struct xr_bpf_member xr_bpf_member_at(struct xr_bpf_type owner, uint32_t index)
{
	uint32_t place = xr_bpf_item_word(&owner.record, index, 2);

	return (struct xr_bpf_member){
		.name = xr_btf_string(owner.btf, xr_bpf_item_word(&owner.record, index, 0)),
		.type = xr_bpf_type_of(owner.btf, xr_bpf_item_word(&owner.record, index, 1)),
		.bit_offset = owner.record.flag ? place & 0xffffff : place,
		.bit_size = owner.record.flag ? place >> 24 : 0,
	};
}

const char *xr_bpf_enumerator_name(struct xr_bpf_type type, uint32_t index)
{
	return xr_btf_string(type.btf, xr_bpf_item_word(&type.record, index, 0));
}

const char *xr_bpf_type_name(struct xr_arena *arena, const struct xr_btf_record *record)
{
	static const char *const keywords[XR_BTF_KIND_COUNT + 1] = { [XR_BTF_STRUCT] = "struct ",
								     [XR_BTF_UNION] = "union ",
								     [XR_BTF_ENUM] = "enum ",
								     [XR_BTF_ENUM64] = "enum " };

	return xr_format(arena, "%s%.*s", keywords[record->kind] ? keywords[record->kind] : "", XR_BPF_MAX_NAME,
			 *record->name ? record->name : "{...}");
}

/* ---- Flavours ---- */

/* A flavour begins at the last run of just three underscores that has something on both sides. */
static size_t length_without_flavour(const char *name)
{
	size_t length = strnlen(name, XR_BPF_MAX_NAME);

	for (size_t end = length; end >= strlen("a___b"); end--) {
		const char *part = name + end - strlen("a___b");

		if (part[0] != '_' && xr_starts_with(part + 1, "___") && part[4] != '_')
			return (size_t)(part + 1 - name);
	}
	return length;
}

const char *xr_bpf_without_flavour(struct xr_arena *arena, const char *name)
{
	return xr_strndup(arena, name, length_without_flavour(name));
}

bool xr_bpf_same_name(const char *a, const char *b)
{
	if (*a != *b)
		return false;
	size_t length = length_without_flavour(a);

	return length == length_without_flavour(b) && memcmp(a, b, length) == 0;
}

/* ---- Likeness ---- */

static bool same_kind(struct xr_bpf_type a, struct xr_bpf_type b)
{
	return a.record.kind == b.record.kind || (xr_bpf_is_enum(a) && xr_bpf_is_enum(b));
}

bool xr_bpf_members_are_alike(struct xr_bpf_type local, struct xr_bpf_type kernel)
{
	for (unsigned depth = 0; depth < XR_BPF_MAX_DEPTH; depth++) {
		if (xr_bpf_has_members(local) && xr_bpf_has_members(kernel))
			return true;
		if (!same_kind(local, kernel))
			return false;
		if (xr_bpf_is_enum(local) || local.record.kind == XR_BTF_FORWARD)
			return !*local.record.name || !*kernel.record.name ||
			       xr_bpf_same_name(local.record.name, kernel.record.name);
		if (local.record.kind != XR_BTF_ARRAY)
			return local.record.kind == XR_BTF_INT || local.record.kind == XR_BTF_POINTER ||
			       local.record.kind == XR_BTF_FLOAT;
		local = xr_bpf_inner_type(local);
		kernel = xr_bpf_inner_type(kernel);
	}
	return false;
}

static struct xr_bpf_type parameter_at(struct xr_bpf_type prototype, uint32_t index)
{
	return xr_bpf_type_of(prototype.btf, xr_bpf_item_word(&prototype.record, index, 1));
}

static bool are_alike(struct xr_bpf_type local, struct xr_bpf_type kernel, unsigned depth, size_t *budget)
{
	enum xr_btf_kind kind = local.record.kind;

	if (depth > XR_BPF_MAX_DEPTH || !xr_bpf_spend(budget, 1) || !same_kind(local, kernel))
		return false;
	if (kind != XR_BTF_POINTER && kind != XR_BTF_ARRAY && kind != XR_BTF_PROTOTYPE)
		return kind <= XR_BTF_FORWARD || kind == XR_BTF_ENUM64;
	if (local.record.item_count != kernel.record.item_count)
		return false;
	for (uint32_t i = 0; i < local.record.item_count; i++)
		if (!are_alike(parameter_at(local, i), parameter_at(kernel, i), depth + 1, budget))
			return false;
	return are_alike(xr_bpf_inner_type(local), xr_bpf_inner_type(kernel), depth + 1, budget);
}

bool xr_bpf_types_are_alike(struct xr_bpf_type local, struct xr_bpf_type kernel, size_t *budget)
{
	return are_alike(local, kernel, 0, budget);
}

struct comparison {
	bool is_behind_pointer;
	unsigned depth;
	size_t *budget;
};

static bool matches(struct xr_bpf_type local, struct xr_bpf_type kernel, struct comparison how);

static bool has_item_like(struct xr_bpf_type local, uint32_t index, struct xr_bpf_type kernel, struct comparison how)
{
	const char *name = xr_bpf_enumerator_name(local, index); /* a member begins with its name too */

	for (uint32_t i = 0; i < kernel.record.item_count && xr_bpf_spend(how.budget, 1); i++)
		if (xr_bpf_same_name(name, xr_bpf_enumerator_name(kernel, i)) &&
		    (xr_bpf_is_enum(local) ||
		     matches(xr_bpf_member_at(local, index).type, xr_bpf_member_at(kernel, i).type, how)))
			return true;
	return false;
}

static bool has_every_item(struct xr_bpf_type local, struct xr_bpf_type kernel, struct comparison how)
{
	for (uint32_t i = 0; i < local.record.item_count; i++)
		if (!has_item_like(local, i, kernel, how))
			return false;
	return local.record.item_count <= kernel.record.item_count;
}

/* What a declaration declares. */
static enum xr_btf_kind declared_kind(struct xr_bpf_type type)
{
	if (type.record.kind != XR_BTF_FORWARD)
		return type.record.kind;
	return type.record.flag ? XR_BTF_UNION : XR_BTF_STRUCT;
}

static bool matches(struct xr_bpf_type local, struct xr_bpf_type kernel, struct comparison how)
{
	if (how.depth++ > XR_BPF_MAX_DEPTH || !xr_bpf_spend(how.budget, 1) ||
	    !xr_bpf_same_name(local.record.name, kernel.record.name))
		return false;
	if (how.is_behind_pointer && (xr_bpf_has_members(local) || local.record.kind == XR_BTF_FORWARD))
		return declared_kind(local) == declared_kind(kernel);
	if (!same_kind(local, kernel))
		return false;
	switch (local.record.kind) {
	case XR_BTF_INVALID:
	case XR_BTF_FORWARD:
		return declared_kind(local) == declared_kind(kernel);
	case XR_BTF_INT:
		return local.record.size_or_type == kernel.record.size_or_type &&
		       xr_bpf_is_signed(local) == xr_bpf_is_signed(kernel);
	case XR_BTF_ENUM:
	case XR_BTF_ENUM64:
		return local.record.size_or_type == kernel.record.size_or_type && has_every_item(local, kernel, how);
	case XR_BTF_STRUCT:
	case XR_BTF_UNION:
		return has_every_item(local, kernel, how);
	case XR_BTF_POINTER:
		how.is_behind_pointer = true;
		break;
	case XR_BTF_ARRAY:
		if (xr_bpf_array_length(local) != xr_bpf_array_length(kernel))
			return false;
		break;
	case XR_BTF_PROTOTYPE:
		for (uint32_t i = 0; i < local.record.item_count; i++)
			if (!matches(parameter_at(local, i), parameter_at(kernel, i), how))
				return false;
		if (local.record.item_count != kernel.record.item_count)
			return false;
		break;
	default:
		return false;
	}
	return matches(xr_bpf_inner_type(local), xr_bpf_inner_type(kernel), how);
}

bool xr_bpf_types_match(struct xr_bpf_type local, struct xr_bpf_type kernel, size_t *budget)
{
	return matches(local, kernel, (struct comparison){ .budget = budget });
}
