#include "types/declarations.h"

#include "raw_dwarf/libdw_die.h"

enum {
	MAX_HOPS = 16,
	MAX_NESTING = 64,
	MAX_PATH = 4096,
};

bool xr_tag_is_class(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool xr_tag_names_type(int tag)
{
	return xr_tag_is_class(tag) || tag == DW_TAG_enumeration_type || tag == DW_TAG_typedef ||
	       tag == DW_TAG_template_type_parameter;
}

bool xr_entry_has_place(const Dwarf_Die *die)
{
	return xr_dw_has(die, DW_AT_location) || xr_dw_has(die, DW_AT_const_value);
}

const char *xr_entry_symbol(const Dwarf_Die *die)
{
	const char *symbol = xr_dw_string(die, DW_AT_linkage_name);

	symbol = *symbol ? symbol : xr_dw_string(die, DW_AT_MIPS_linkage_name);
	return *symbol ? symbol : xr_dw_name(die);
}

bool xr_entry_address(const Dwarf_Die *variable, uint64_t *out)
{
	Dwarf_Attribute location, operand;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr_integrate((Dwarf_Die *)variable, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &ops, &count) != 0 || count != 1)
		return false;
	*out = ops->number;
	return ops->atom == DW_OP_addr ||
	       ((ops->atom == DW_OP_addrx || ops->atom == DW_OP_GNU_addr_index) &&
		dwarf_getlocation_attr(&location, ops, &operand) == 0 && dwarf_formaddr(&operand, out) == 0);
}

static bool follow(Dwarf_Die *die, unsigned reference)
{
	Dwarf_Attribute attribute;
	Dwarf_Die target;

	if (!dwarf_hasattr(die, reference) || !dwarf_formref_die(dwarf_attr(die, reference, &attribute), &target))
		return false;
	*die = target;
	return true;
}

Dwarf_Die xr_first_declaration(const Dwarf_Die *die)
{
	Dwarf_Die first = *die;

	for (int hops = 0; hops < MAX_HOPS; hops++)
		if (!follow(&first, DW_AT_abstract_origin) && !follow(&first, DW_AT_specification))
			break;
	return first;
}

bool xr_follow_import(const Dwarf_Die *import, Dwarf_Die *out)
{
	*out = *import;
	for (int hops = 0; hops < MAX_HOPS && follow(out, DW_AT_import); hops++)
		if (xr_dw_tag(out) != DW_TAG_imported_declaration)
			return true;
	return false;
}

bool xr_enum_declares(const Dwarf_Die *enumeration, const char *name)
{
	Dwarf_Die whole = *enumeration, child;

	follow(&whole, DW_AT_signature);
	if (dwarf_hasattr(&whole, DW_AT_enum_class))
		return false;
	XR_EACH_CHILD (child, &whole)
		if (xr_equal(xr_dw_name(&child), name))
			return true;
	return false;
}

/* The child of `scope` that is, or holds, the entry. Children lie in order. */
static bool step_towards(Dwarf_Die *scope, const Dwarf_Die *entry)
{
	const Dwarf_Die parent = *scope;
	Dwarf_Die child;

	XR_EACH_CHILD (child, &parent) {
		if (child.addr > entry->addr)
			break;
		*scope = child;
	}
	return scope->addr != parent.addr;
}

xr_dies xr_entries_around(struct xr_arena *arena, const Dwarf_Die *die)
{
	Dwarf_Die entry = *die, scope;
	xr_dies inner_first = { 0 }, around = { 0 };

	/* A definition may stand outside the scope that declared it, and so may the definition around that. */
	for (int hops = 0; hops < MAX_HOPS; hops++) {
		xr_dies chain = { 0 };
		bool is_outside = false;

		entry = xr_first_declaration(&entry);
		if (!dwarf_diecu(&entry, &scope, NULL, NULL))
			break;
		while (chain.count < MAX_NESTING && step_towards(&scope, &entry) && scope.addr != entry.addr)
			XR_PUSH(arena, &chain, scope);
		while (chain.count && !is_outside) {
			entry = chain.items[--chain.count];
			XR_PUSH(arena, &inner_first, entry);
			is_outside = xr_dw_tag(&entry) != DW_TAG_lexical_block &&
				     xr_first_declaration(&entry).addr != entry.addr;
		}
		if (!is_outside)
			break;
	}
	while (inner_first.count)
		XR_PUSH(arena, &around, inner_first.items[--inner_first.count]);
	return around;
}

struct xr_path xr_path_inside(struct xr_arena *arena, struct xr_path outer, const Dwarf_Die *scope)
{
	Dwarf_Die named = *scope;

	follow(&named, DW_AT_signature);
	const char *name = xr_dw_name(&named);
	bool is_transparent =
		xr_dw_tag(scope) == DW_TAG_namespace && (!*name || dwarf_hasattr(&named, DW_AT_export_symbols));

	if (strlen(outer.exact) > MAX_PATH)
		return outer;
	return (struct xr_path){
		is_transparent ? outer.written : xr_format(arena, "%s%.*s::", outer.written, MAX_PATH, name),
		xr_format(arena, "%s%.*s::", outer.exact, MAX_PATH, *name ? name : "(anonymous)"),
	};
}

struct xr_path xr_path_of(struct xr_arena *arena, const Dwarf_Die *die)
{
	xr_dies around = xr_entries_around(arena, die);
	struct xr_path path = { "", "" };

	XR_EACH (scope, &around)
		path = xr_path_inside(arena, path, scope);
	return path;
}

/* Few classes hold anything that is sought, so a path is spelled only when it is needed. */
struct level {
	struct level *outer;
	Dwarf_Die scope;
	struct xr_path path;
	int depth;
};

struct walk {
	struct xr_declarations *out;
	enum xr_unit_role role;
	bool is_c;
};

static struct xr_path path_at(struct xr_arena *arena, struct level *level)
{
	if (!level->path.exact)
		level->path = xr_path_inside(arena, path_at(arena, level->outer), &level->scope);
	return level->path;
}

static void remember(struct xr_arena *arena, struct xr_map *map, const Dwarf_Die *key, const void *value, size_t size)
{
	void *kept = xr_memdup(arena, value, size);

	*xr_map_slot(arena, map, &key->addr, sizeof(key->addr)) = kept;
}

static bool is_sought(const struct walk *walk, const Dwarf_Die *die)
{
	const char *name = xr_dw_name(die);

	return walk->out->name ? xr_equal(name, walk->out->name) : *name != '\0';
}

static void add(const struct walk *walk, struct level *level, const Dwarf_Die *die)
{
	XR_PUSH(walk->out->arena, &walk->out->list,
		{ *die, path_at(walk->out->arena, level), walk->role == XR_UNIT_OTHER });
}

static void take_variable(const struct walk *walk, struct level *level, const Dwarf_Die *die)
{
	if (walk->out->wants_types || !is_sought(walk, die))
		return;
	Dwarf_Die first = xr_first_declaration(die);

	if (first.addr != die->addr) {
		if (dwarf_hasattr((Dwarf_Die *)die, DW_AT_location) ||
		    !xr_map_find(&walk->out->places, &first.addr, sizeof(first.addr)))
			remember(walk->out->arena, &walk->out->places, &first, die, sizeof(*die));
	} else if (walk->role == XR_UNIT_OWN || (walk->role == XR_UNIT_OTHER && xr_dw_has(die, DW_AT_external))) {
		add(walk, level, die);
	}
}

static bool declares_name(const struct walk *walk, const Dwarf_Die *die, int tag)
{
	Dwarf_Die entry = *die;

	if (tag == DW_TAG_imported_declaration && !xr_follow_import(die, &entry))
		return false;
	tag = xr_dw_tag(&entry);
	if (walk->out->wants_types) {
		follow(&entry, DW_AT_signature);
		return xr_tag_names_type(tag) && is_sought(walk, &entry);
	}
	if (tag == DW_TAG_enumeration_type)
		return entry.addr == die->addr && xr_enum_declares(die, walk->out->name);
	return (tag == DW_TAG_variable || tag == DW_TAG_enumerator) && is_sought(walk, &entry);
}

static void walk_unit(const struct walk *walk, const Dwarf_Die *unit, int depth);

static void walk_scope(const struct walk *walk, struct level *level)
{
	struct xr_declarations *out = walk->out;
	Dwarf_Die child;

	XR_EACH_CHILD (child, &level->scope) {
		int tag = xr_dw_tag(&child);
		struct level inner = { .outer = level, .scope = child, .depth = level->depth + 1 };

		if (tag == DW_TAG_variable || (tag == DW_TAG_member && dwarf_hasattr(&child, DW_AT_declaration)))
			take_variable(walk, level, &child);
		else if (tag == DW_TAG_imported_unit && follow(&inner.scope, DW_AT_import))
			walk_unit(walk, &inner.scope, inner.depth);
		else if (walk->is_c)
			continue;
		else if (walk->role == XR_UNIT_OWN && tag == DW_TAG_imported_module)
			XR_PUSH(out->arena, &out->directives, { path_at(out->arena, level).written, child });
		else if (walk->role == XR_UNIT_OWN && out->name && declares_name(walk, &child, tag))
			add(walk, level, &child);
		if (tag == DW_TAG_namespace) {
			struct xr_path path = path_at(out->arena, &inner);

			remember(out->arena, &out->namespaces, &child, &path, sizeof(path));
			/* dwz does not mark its copy of an inline namespace, which thus needs a directive. */
			if (*xr_dw_name(&child) && dwarf_hasattr(&child, DW_AT_export_symbols))
				XR_PUSH(out->arena, &out->directives, { path.written, child });
		}
		if ((tag == DW_TAG_namespace || xr_tag_is_class(tag)) && inner.depth < MAX_NESTING)
			walk_scope(walk, &inner);
	}
}

static void walk_unit(const struct walk *walk, const Dwarf_Die *unit, int depth)
{
	struct level top = { .scope = *unit, .path = { "", "" }, .depth = depth };

	if (depth >= MAX_NESTING || xr_map_find(&walk->out->units, &unit->addr, sizeof(unit->addr)))
		return;
	remember(walk->out->arena, &walk->out->units, unit, unit, sizeof(*unit));
	walk_scope(walk, &top);
}

void xr_gather_declarations(struct xr_declarations *declarations, const Dwarf_Die *unit, enum xr_unit_role role)
{
	walk_unit(&(struct walk){ declarations, role, xr_dw_is_c(unit) }, unit, 0);
}

Dwarf_Die xr_placed_entry(const struct xr_declarations *declarations, const Dwarf_Die *declaration)
{
	const Dwarf_Die *placed = xr_map_find(&declarations->places, &declaration->addr, sizeof(declaration->addr));

	return placed ? *placed : *declaration;
}
