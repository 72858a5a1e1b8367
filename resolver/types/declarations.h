/* What units declare outside functions, and in which namespace or class. */
#pragma once

#include "base/map.h"
#include "types/type.h"

/* The namespaces and classes around an entry, as "a::b::"; "" for none. */
struct xr_path {
	const char *written; /* without anonymous and inline namespaces */
	const char *exact;
};

enum xr_unit_role {
	XR_UNIT_OWN,	/* the function's source: all of its names count */
	XR_UNIT_OTHER,	/* only its external variables count */
	XR_UNIT_PLACES, /* it only says where the variables of other units are */
};

/* A variable, type, enum or using-declaration. */
struct xr_declaration {
	Dwarf_Die die;
	struct xr_path path;
	bool is_foreign; /* from an XR_UNIT_OTHER */
};

struct xr_directive {
	const char *path; /* as written, of the namespace that holds `using namespace` */
	Dwarf_Die die;	  /* that, or an inline namespace */
};

/* Start with the first three set. */
struct xr_declarations {
	struct xr_arena *arena;
	const char *name; /* NULL for every variable */
	bool wants_types; /* in place of values */

	XR_VEC(struct xr_declaration) list;
	XR_VEC(struct xr_directive) directives;
	struct xr_map namespaces; /* an entry's address -> the struct xr_path inside it */
	struct xr_map places;	  /* a declaration's address -> the Dwarf_Die that has its location */
	struct xr_map units;
};

/* A unit that was gathered before is passed over. */
void xr_gather_declarations(struct xr_declarations *declarations, const Dwarf_Die *unit, enum xr_unit_role role);
/* The entry that says where this variable is, or else the declaration itself. */
Dwarf_Die xr_placed_entry(const struct xr_declarations *declarations, const Dwarf_Die *declaration);

/* Where it was first declared: through DW_AT_abstract_origin and DW_AT_specification. */
Dwarf_Die xr_first_declaration(const Dwarf_Die *die);
/* The entries around that declaration, outermost first and without the unit. Costs a walk through the unit. */
xr_dies xr_entries_around(struct xr_arena *arena, const Dwarf_Die *die);
struct xr_path xr_path_of(struct xr_arena *arena, const Dwarf_Die *die);
struct xr_path xr_path_inside(struct xr_arena *arena, struct xr_path outer, const Dwarf_Die *scope);
/* What a using-declaration or using-directive names. */
bool xr_follow_import(const Dwarf_Die *import, Dwarf_Die *out);
/* Whether the enum puts an enumerator of this name in the scope around it. */
bool xr_enum_declares(const Dwarf_Die *enumeration, const char *name);
bool xr_tag_is_class(int tag);
bool xr_tag_names_type(int tag);
bool xr_entry_has_place(const Dwarf_Die *die);
/* Its linkage name, or else its name. */
const char *xr_entry_symbol(const Dwarf_Die *die);
/* Of a variable whose location is one address, as the DWARF has it. */
bool xr_entry_address(const Dwarf_Die *variable, uint64_t *out);
