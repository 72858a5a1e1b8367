/* C types, the same whether DWARF or BTF describes them. A type is a small value that points into the file. */
#pragma once

#include "dwarf/dwarf.h"
#include "types/btf.h"

enum xr_type_kind {
	XR_TYPE_UNKNOWN, /* damaged, or nothing that C has */
	XR_TYPE_VOID,
	XR_TYPE_INTEGER,
	XR_TYPE_FLOAT,
	XR_TYPE_ENUM,
	XR_TYPE_POINTER,
	XR_TYPE_ARRAY,
	XR_TYPE_STRUCT,
	XR_TYPE_UNION,
	XR_TYPE_FUNCTION,
	XR_TYPE_TYPEDEF,
	XR_TYPE_QUALIFIER, /* named "const" or "volatile"; others have no name */
};

enum {
	XR_MAX_TYPE_DEPTH = 32 /* ends the walk through a damaged file's cycles */
};

/* With none of `btf`, `die` and `builtin` set, it is void. */
struct xr_type {
	struct xr_arch arch;
	const struct xr_btf *btf;
	uint32_t id;
	Dwarf_Die die;
	const struct xr_builtin_type *builtin;
	uint8_t dimension; /* one DWARF entry stands for every dimension of an array */
	uint8_t pointers;  /* levels that a cast or & has put on top */
};

struct xr_type_info {
	struct xr_type self;
	enum xr_type_kind kind;
	const char *name; /* "" if it has none */
	uint64_t size;	  /* not for arrays, typedefs and qualifiers: see xr_type_size */
	uint64_t count;	  /* an array's elements; 0 if it has no bound */
	bool is_signed;
	bool is_reference;
	bool is_reversed;      /* its DWARF gives it the other byte order than the target's */
	bool incomplete;       /* declared only: see xr_find_type */
	bool points_to_user;   /* __user, which only clang records */
	bool points_per_cpu;   /* __percpu, likewise */
	struct xr_type target; /* what it points to, holds, returns or stands for */
};

/* A member or a parameter. */
struct xr_field {
	const char *name; /* "" if it has none */
	struct xr_type type;
	uint64_t bit_offset; /* in memory order: on a big-endian target, bit 0 is the first byte's highest */
	unsigned bit_size;   /* 0 unless it is a bitfield */
};

typedef XR_VEC(struct xr_field) xr_fields;

struct xr_prototype {
	struct xr_type result;
	xr_fields parameters;
	bool variadic;
};

/* The type that an entry has: its DW_AT_type. */
struct xr_type xr_type_of_die(struct xr_arch arch, const Dwarf_Die *die);
/* The type that an entry is. A subprogram is a function type. */
struct xr_type xr_type_at_die(struct xr_arch arch, const Dwarf_Die *die);
/* A function or variable from BTF alone. False if there is none of that name. */
bool xr_btf_function(struct xr_arch arch, const struct xr_btf *btf, const char *name, struct xr_type *out);
bool xr_btf_variable(struct xr_arch arch, const struct xr_btf *btf, const char *name, struct xr_type *out);
/* "void", C's integer types in any spelling, and u8 to s64. */
bool xr_builtin_type(struct xr_arch arch, const char *name, struct xr_type *out);
struct xr_type xr_pointer_to(struct xr_type type);

struct xr_type_info xr_type_describe(struct xr_type type);
/* The same, looking through typedefs and qualifiers. */
struct xr_type_info xr_type_resolve(struct xr_type type);
/* 0 if it has none. */
uint64_t xr_type_size(struct xr_type type);
struct xr_prototype xr_type_prototype(struct xr_arena *arena, struct xr_type function);
/* A struct's or union's own members. C++ base classes count as anonymous ones. */
xr_fields xr_type_members(struct xr_arena *arena, struct xr_type type);
/* Every member that C can name, those of anonymous members included. */
xr_fields xr_type_named_members(struct xr_arena *arena, struct xr_type type);
/* Whether the struct keeps its numbers in the other byte order. gcc marks only some of them, and no enum or pointer. */
bool xr_type_reverses_members(struct xr_type type);
/*
 * Whether its DWARF may give the source's order of members, and not the code's; with `counts_size`, also whether it may
 * hold such a type. `producer` is that of the code at hand, since a type's own unit may name none.
 */
bool xr_type_may_be_shuffled(struct xr_type type, bool counts_size, const char *producer);
/* Whether two types of one name would be read alike. One that is only declared agrees with any. */
bool xr_types_agree(struct xr_type a, struct xr_type b);
/* "const char *", "int (*)(void *)": one spelling for gcc, clang and BTF. */
const char *xr_type_text(struct xr_arena *arena, struct xr_type type);

static inline bool xr_kind_has_members(enum xr_type_kind kind)
{
	return kind == XR_TYPE_STRUCT || kind == XR_TYPE_UNION;
}

/* What travels in general registers. */
static inline bool xr_kind_is_integral(enum xr_type_kind kind)
{
	return kind == XR_TYPE_INTEGER || kind == XR_TYPE_ENUM || kind == XR_TYPE_POINTER;
}

/* Where names of types are looked up: the unit, then its object, then vmlinux for a module. */
struct xr_type_scope {
	struct xr_target *target;
	struct xr_object *object;
	Dwarf_Die unit; /* zeros if there is none */
};

enum xr_type_search {
	XR_TYPE_ABSENT,
	XR_TYPE_FOUND,
	XR_TYPE_AMBIGUOUS,
};

struct xr_type_definition {
	enum xr_type_search search;
	struct xr_type type, rival; /* the first, and one that differs from it */
};

/* The definition of a struct, union, enum or typedef. */
enum xr_code xr_find_type(const struct xr_type_scope *scope, enum xr_type_kind kind, const char *name,
			  struct xr_type_definition *out, struct xr_error *err);
/* The source file whose DWARF has this type, for messages. */
const char *xr_type_unit_name(struct xr_type type);
/* In C++, one that is declared in a class or a namespace is not the one of that name outside. */
bool xr_type_is_nested(struct xr_type type);
/* The functions of the scope's unit whose names begin so, inlined ones too, with the rest of their names. */
xr_fields xr_unit_functions(const struct xr_type_scope *scope, const char *prefix);

struct xr_global_type {
	bool found;
	bool is_private; /* to its source file */
	const char *unit_name;
	struct xr_type type;
};

/* Of the variable that this symbol names, whichever unit defines it. */
enum xr_code xr_find_global_type(struct xr_target *target, struct xr_object *object, const struct xr_symbol *symbol,
				 struct xr_global_type *out, struct xr_error *err);
