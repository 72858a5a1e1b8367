#include "raw_dwarf/libdw_die.h"
#include "types/declarations.h"
#include "types/definitions.h"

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
	struct xr_type_definition answer;
};

static void found(struct query *query, struct xr_type type)
{
	query->answer.type = type;
	query->answer.search = XR_TYPE_FOUND;
}

static void search_unit(struct query *query, struct xr_arch arch, const Dwarf_Die *unit)
{
	const int *tags = spellings[query->kind].tags;
	Dwarf_Die child;

	XR_EACH_CHILD (child, unit) {
		int tag = xr_dw_tag(&child);

		if ((tag == tags[0] || tag == tags[1]) && !dwarf_hasattr(&child, DW_AT_declaration) &&
		    xr_equal(xr_dw_name(&child), query->name)) {
			found(query, xr_type_at_die(arch, &child));
			return;
		}
	}
}

/* Deduplication can leave several copies of one struct. */
static void search_btf(struct query *query, struct xr_arch arch, const struct xr_btf *btf, enum xr_btf_kind kind)
{
	for (uint32_t id = 0; (id = xr_btf_find(btf, kind, query->name, id));) {
		struct xr_type type = { .arch = arch, .btf = btf, .id = id };

		if (query->answer.search == XR_TYPE_ABSENT)
			found(query, type);
		else if (!xr_types_agree(query->answer.type, type))
			query->answer = (struct xr_type_definition){ XR_TYPE_AMBIGUOUS, query->answer.type, type };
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
	for (size_t i = 0; i < 2 && query->answer.search == XR_TYPE_ABSENT; i++) {
		int tag = spellings[query->kind].tags[i];
		enum xr_btf_kind btf_kind = spellings[query->kind].btf_kinds[i];

		if (dwarf && tag)
			XR_TRY(xr_dwarf_find_type(dwarf, object->arch, tag, query->name, &query->answer, err));
		if (btf && btf_kind)
			search_btf(query, object->arch, btf, btf_kind);
	}
	return XR_OK;
}

enum xr_code xr_find_type(const struct xr_type_scope *scope, enum xr_type_kind kind, const char *name,
			  struct xr_type_definition *out, struct xr_error *err)
{
	struct query query = { .kind = kind, .name = name };
	struct xr_object *kernel = scope->target->main;

	if (scope->unit.addr)
		search_unit(&query, scope->object->arch, &scope->unit);
	if (query.answer.search == XR_TYPE_ABSENT)
		XR_TRY(search_object(&query, scope->target, scope->object, err));
	if (query.answer.search == XR_TYPE_ABSENT && kernel && kernel != scope->object)
		XR_TRY(search_object(&query, scope->target, kernel, err));
	*out = query.answer;
	return XR_OK;
}

const char *xr_type_unit_name(struct xr_type type)
{
	Dwarf_Die unit;

	return dwarf_diecu(&type.die, &unit, NULL, NULL) && *xr_dw_name(&unit) ? xr_dw_name(&unit) : "an unnamed file";
}

bool xr_type_is_nested(struct xr_type type)
{
	Dwarf_Die unit;

	if (!type.die.addr || !dwarf_diecu(&type.die, &unit, NULL, NULL) || xr_dw_is_c(&unit))
		return false;
	XR_SCRATCH(scratch);

	return xr_entries_around(scratch, &type.die).count > 0;
}

enum xr_code xr_find_global_type(struct xr_target *target, struct xr_object *object, const struct xr_symbol *symbol,
				 struct xr_global_type *out, struct xr_error *err)
{
	struct xr_dwarf *dwarf;
	struct xr_btf *btf;
	Dwarf_Die die;

	*out = (struct xr_global_type){ .is_private = !symbol->global, .unit_name = "another file" };
	XR_TRY(xr_dwarf_of(target, object, &dwarf, err));
	if (!dwarf) {
		XR_TRY(xr_btf_of(target, object, &btf, err));
		out->found = btf && xr_btf_variable(object->arch, btf, symbol->name, &out->type);
		return XR_OK;
	}
	XR_TRY(xr_dwarf_find_variable(dwarf, symbol, &die, &out->found, err));
	if (out->found) {
		out->type = xr_type_of_die(object->arch, &die);
		out->unit_name = xr_type_unit_name(xr_type_at_die(object->arch, &die));
		/* Linking makes a hidden symbol local, as link-time optimisation does most others. */
		out->is_private &= !xr_dw_has(&die, DW_AT_external);
	}
	return XR_OK;
}
