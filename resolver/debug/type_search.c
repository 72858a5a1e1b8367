#include "debug/libdw_die.h"
#include "debug/type.h"

static const struct {
	int tags[2];
	enum xr_btf_kind btf_kinds[2];
} spellings[] = {
	[XR_TYPE_STRUCT] = { { DW_TAG_structure_type, DW_TAG_class_type }, { XR_BTF_STRUCT } },
	[XR_TYPE_UNION] = { { DW_TAG_union_type }, { XR_BTF_UNION } },
	[XR_TYPE_ENUM] = { { DW_TAG_enumeration_type }, { XR_BTF_ENUM, XR_BTF_ENUM64 } },
	[XR_TYPE_TYPEDEF] = { { DW_TAG_typedef }, { XR_BTF_TYPEDEF } },
};

struct query {
	enum xr_type_kind kind;
	const char *name;
	struct xr_type type;
	enum xr_type_search search;
};

static void found(struct query *query, struct xr_type type)
{
	query->type = type;
	query->search = XR_TYPE_FOUND;
}

static void search_unit(struct query *query, struct xr_arch arch, const Dwarf_Die *unit)
{
	const int *tags = spellings[query->kind].tags;
	Dwarf_Die child;

	XR_EACH_CHILD(child, unit)
	{
		int tag = xr_dw_tag(&child);

		if ((tag == tags[0] || tag == tags[1]) && !dwarf_hasattr(&child, DW_AT_declaration) &&
		    xr_equal(xr_dw_name(&child), query->name)) {
			found(query, xr_type_at_die(arch, &child));
			return;
		}
	}
}

/* Deduplication can leave several copies of one struct, which differ only in what their pointers lead to. */
static bool same_layout(struct xr_type a, struct xr_type b)
{
	XR_SCRATCH(scratch);
	xr_fields ours = xr_type_named_members(scratch, a);
	xr_fields theirs = xr_type_named_members(scratch, b);

	if (xr_type_size(a) != xr_type_size(b) || ours.count != theirs.count)
		return false;
	for (size_t i = 0; i < ours.count; i++)
		if (ours.items[i].bit_offset != theirs.items[i].bit_offset ||
		    !xr_equal(ours.items[i].name, theirs.items[i].name))
			return false;
	return true;
}

static void search_btf(struct query *query, struct xr_arch arch, const struct xr_btf *btf, enum xr_btf_kind kind)
{
	for (uint32_t id = 0; (id = xr_btf_find(btf, kind, query->name, id));) {
		struct xr_type type = { .arch = arch, .btf = btf, .id = id };

		if (query->search == XR_TYPE_ABSENT)
			found(query, type);
		else if (!same_layout(query->type, type))
			query->search = XR_TYPE_AMBIGUOUS;
	}
}

static enum xr_code search_object(struct query *query, struct xr_target *target, struct xr_object *object,
				  struct xr_error *err)
{
	struct xr_dwarf *dwarf;
	struct xr_btf *btf = NULL;

	XR_TRY(xr_dwarf_of(target, object, &dwarf, err));
	if (!dwarf)
		XR_TRY(xr_btf_of(target, object, &btf, err));
	for (size_t i = 0; i < 2 && query->search == XR_TYPE_ABSENT; i++) {
		int tag = spellings[query->kind].tags[i];
		enum xr_btf_kind btf_kind = spellings[query->kind].btf_kinds[i];
		Dwarf_Die die;
		bool exists = false;

		if (dwarf && tag)
			XR_TRY(xr_dwarf_find_definition(dwarf, tag, query->name, &die, &exists, err));
		if (exists)
			found(query, xr_type_at_die(object->arch, &die));
		if (btf && btf_kind)
			search_btf(query, object->arch, btf, btf_kind);
	}
	return XR_OK;
}

enum xr_code xr_find_type(const struct xr_type_scope *scope, enum xr_type_kind kind, const char *name,
			  struct xr_type *out, enum xr_type_search *search, struct xr_error *err)
{
	struct query query = { .kind = kind, .name = name };
	struct xr_object *kernel = scope->target->main;

	if (scope->unit.addr)
		search_unit(&query, scope->object->arch, &scope->unit);
	if (query.search == XR_TYPE_ABSENT)
		XR_TRY(search_object(&query, scope->target, scope->object, err));
	if (query.search == XR_TYPE_ABSENT && kernel && kernel != scope->object)
		XR_TRY(search_object(&query, scope->target, kernel, err));
	*out = query.type;
	*search = query.search;
	return XR_OK;
}
