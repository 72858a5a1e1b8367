#include "types/members.h"

#include "raw_dwarf/libdw_die.h"
#include "types/declarations.h"
#include "types/formats.h"

enum {
	/* Bases and anonymous members of a damaged file can nest without end. */
	MAX_EFFORT = 200000,
	EFFORT_OF_A_SEARCH = 2000,
};

struct search {
	const struct xr_type_scope *scope;
	const char *name;
	bool wants_type;
	const struct xr_type *base; /* sought in place of a name */
	Dwarf_Die only;		    /* the member that a using-declaration chose, or zeros */
	size_t effort;
	enum xr_code code;
	struct xr_error *err;
};

bool xr_is_same_class(struct xr_type a, struct xr_type b)
{
	struct xr_type_info ours = xr_type_resolve(a), theirs = xr_type_resolve(b);

	if (!xr_kind_has_members(ours.kind) || !ours.self.die.addr || !theirs.self.die.addr)
		return false;
	if (ours.self.die.addr == theirs.self.die.addr)
		return true;
	XR_SCRATCH(scratch);

	return *ours.name && xr_equal(ours.name, theirs.name) && xr_types_agree(a, b) &&
	       xr_equal(xr_path_of(scratch, &ours.self.die).exact, xr_path_of(scratch, &theirs.self.die).exact);
}

static bool complete(struct search *search, struct xr_type_info *info)
{
	struct xr_type_definition found;

	if (!info->incomplete)
		return true;
	search->effort += EFFORT_OF_A_SEARCH;
	if (search->code != XR_OK || xr_type_is_nested(info->self))
		return false;
	search->code = xr_find_type(search->scope, info->kind, info->name, &found, search->err);
	if (search->code != XR_OK || found.search != XR_TYPE_FOUND || !found.type.die.addr)
		return false;
	*info = xr_type_resolve(found.type);
	return true;
}

static enum xr_member_kind kind_of_entry(struct search *search, const Dwarf_Die *entry)
{
	int tag = xr_dw_tag(entry);

	if (search->base || (search->only.addr && search->only.addr != entry->addr))
		return XR_MEMBER_ABSENT;
	if (!search->wants_type && tag == DW_TAG_enumeration_type)
		return xr_enum_declares(entry, search->name) ? XR_MEMBER_CONSTANT : XR_MEMBER_ABSENT;
	if (!xr_equal(xr_dw_name(entry), search->name))
		return XR_MEMBER_ABSENT;
	if (search->wants_type)
		return xr_tag_names_type(tag) ? XR_MEMBER_TYPE : XR_MEMBER_ABSENT;
	if (tag == DW_TAG_member)
		return dwarf_hasattr((Dwarf_Die *)entry, DW_AT_declaration) ? XR_MEMBER_STATIC : XR_MEMBER_FIELD;
	if (tag == DW_TAG_variable)
		return XR_MEMBER_STATIC;
	return tag == DW_TAG_template_value_parameter ? XR_MEMBER_CONSTANT : XR_MEMBER_ABSENT;
}

static struct xr_member search_class(struct search *search, struct xr_type type, int depth);

/* In a base or an anonymous member. */
static struct xr_member search_part(struct search *search, struct xr_arch arch, Dwarf_Die *entry, int depth)
{
	struct xr_field part = { .type = xr_type_of_die(arch, entry) };
	struct xr_member found = search_class(search, part.type, depth + 1);

	if (found.kind == XR_MEMBER_FIELD && !xr_dwarf_place_member(entry, &part))
		found.kind = XR_MEMBER_VIRTUAL;
	found.field.bit_offset += part.bit_offset;
	return found;
}

static struct xr_member search_own(struct search *search, struct xr_type type, int depth)
{
	Dwarf_Die child;

	XR_EACH_CHILD (child, &type.die) {
		struct xr_member found = { .kind = kind_of_entry(search, &child), .owner = type, .die = child };

		search->effort++;
		if (found.kind == XR_MEMBER_FIELD) {
			found.field = (struct xr_field){ .name = xr_dw_name(&child),
							 .type = xr_type_of_die(type.arch, &child) };
			found.kind = xr_dwarf_place_member(&child, &found.field) ? XR_MEMBER_FIELD : XR_MEMBER_ABSENT;
		} else if (xr_dw_tag(&child) == DW_TAG_member && !search->base && !*xr_dw_name(&child)) {
			found = search_part(search, type.arch, &child, depth);
		}
		if (found.kind != XR_MEMBER_ABSENT)
			return found;
	}
	return (struct xr_member){ 0 };
}

/* If a base that is only declared had the name too, the source could not use it, so a known one stands. */
static void merge(struct xr_member *all, struct xr_member one)
{
	if (one.kind == XR_MEMBER_ABSENT || all->kind == XR_MEMBER_AMBIGUOUS)
		return;
	if (all->kind == XR_MEMBER_ABSENT || all->kind == XR_MEMBER_UNKNOWN || one.kind == XR_MEMBER_AMBIGUOUS) {
		*all = one;
	} else if (one.kind != XR_MEMBER_UNKNOWN &&
		   (one.die.addr != all->die.addr || one.kind == XR_MEMBER_FIELD || one.kind != all->kind)) {
		all->kind = XR_MEMBER_AMBIGUOUS;
		all->rival = one.owner;
	}
}

static struct xr_member search_bases(struct search *search, struct xr_type type, int depth)
{
	const Dwarf_Die only = search->only;
	struct xr_member all = { 0 };
	Dwarf_Die child, chosen;

	XR_EACH_CHILD (child, &type.die)
		if (!search->base && !search->only.addr && xr_dw_tag(&child) == DW_TAG_imported_declaration &&
		    xr_follow_import(&child, &chosen) && xr_dw_tag(&chosen) != DW_TAG_subprogram &&
		    xr_equal(xr_dw_name(&chosen), search->name))
			search->only = chosen;
	XR_EACH_CHILD (child, &type.die)
		if (xr_dw_tag(&child) == DW_TAG_inheritance)
			merge(&all, search_part(search, type.arch, &child, depth));
	search->only = only;
	return all;
}

static struct xr_member search_class(struct search *search, struct xr_type type, int depth)
{
	struct xr_type_info info = xr_type_resolve(type);
	const struct xr_member unknown = { .kind = XR_MEMBER_UNKNOWN, .owner = info.self };

	if (!xr_kind_has_members(info.kind))
		return (struct xr_member){ 0 };
	if (depth > XR_MAX_TYPE_DEPTH || ++search->effort > MAX_EFFORT)
		return unknown;
	if (search->base && xr_equal(info.name, xr_type_resolve(*search->base).name)) {
		search->effort += EFFORT_OF_A_SEARCH;
		if (xr_is_same_class(type, *search->base))
			return (struct xr_member){ .kind = XR_MEMBER_FIELD, .owner = info.self, .die = info.self.die };
	}
	bool is_complete = complete(search, &info);
	struct xr_member own = search_own(search, info.self, depth);

	if (own.kind != XR_MEMBER_ABSENT)
		return own;
	return is_complete ? search_bases(search, info.self, depth) : unknown;
}

static struct xr_member search_btf(struct xr_type type, const char *name)
{
	XR_SCRATCH(scratch);
	xr_fields members = xr_type_named_members(scratch, type);

	XR_EACH (member, &members)
		if (xr_equal(member->name, name))
			return (struct xr_member){ .kind = XR_MEMBER_FIELD, .field = *member, .owner = type };
	return (struct xr_member){ 0 };
}

enum xr_code xr_find_member(const struct xr_type_scope *scope, struct xr_type type, const char *name,
			    struct xr_member *out, struct xr_error *err)
{
	struct search search = { .scope = scope, .name = name, .err = err };

	*out = type.btf ? search_btf(type, name) : search_class(&search, type, 0);
	return search.code;
}

enum xr_code xr_find_member_type(const struct xr_type_scope *scope, struct xr_type type, const char *name,
				 struct xr_member *out, struct xr_error *err)
{
	struct search search = { .scope = scope, .name = name, .wants_type = true, .err = err };

	*out = search_class(&search, type, 0);
	return search.code;
}

enum xr_code xr_find_base(const struct xr_type_scope *scope, struct xr_type type, struct xr_type base,
			  struct xr_member *out, struct xr_error *err)
{
	struct search search = { .scope = scope, .name = "", .base = &base, .err = err };

	*out = type.btf ? (struct xr_member){ 0 } : search_class(&search, type, 0);
	return search.code;
}
