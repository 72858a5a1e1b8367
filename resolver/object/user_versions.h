/* The dynamic symbols of a user binary, with their versions. */
#pragma once

#include "base/map.h"
#include "object/object.h"

struct xr_dynamic_symbol {
	struct xr_elf_symbol row;
	const char *version;		/* NULL if it has none, or is imported */
	bool hidden;			/* not the default version: only programs linked long ago use it */
	struct xr_dynamic_symbol *next; /* of the same name */
};

struct xr_dynamic_symbols {
	XR_VEC(struct xr_dynamic_symbol) list;
	struct xr_map by_name;	/* the first of each name */
	struct xr_map versions; /* the set that the binary defines */
};

/* Read once. Empty if the object has no .dynsym. */
const struct xr_dynamic_symbols *xr_dynamic_symbols_of(struct xr_object *object);
/* Whether the object is a user binary that leaves this name to a library. */
bool xr_user_imports(struct xr_object *object, const char *name);
/* Its name in the object's symbol table. */
const char *xr_versioned_name(struct xr_arena *arena, const struct xr_dynamic_symbol *symbol);
