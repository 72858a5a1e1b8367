/* The sites that a symbol table alone can give. */
#pragma once

#include "resolution/site.h"

/* Remembers what xr_symbol_is_entry learns of each function. Start with its first two fields. */
struct xr_entry_test {
	struct xr_arena *arena;
	const struct xr_symtab *symtab;
	struct xr_map wholes;
};

/* The entries that one object's symbols give for a name or glob. */
xr_sites xr_symbol_entries(struct xr_run *run, struct xr_object *object, const char *function);
/* Adds none unless a symbol of the object holds the address. */
void xr_add_address_site(struct xr_run *run, struct xr_object *object, uint64_t written, xr_sites *out);
/* Whether calls to its source function arrive at this symbol first. */
bool xr_symbol_is_entry(struct xr_entry_test *test, const struct xr_symbol *symbol);
/* Fails the resolution as missing, with near names. `module` is where it was sought, or NULL. */
enum xr_code xr_fail_unknown_function(struct xr_run *run, const char *module, struct xr_resolution *resolution);
/* The same for a name that no spec holds. */
enum xr_code xr_fail_unknown_name(struct xr_run *run, const char *module, const char *name,
				  struct xr_resolution *resolution);

/* Why an object's symbols have no addresses, and what would work. */
const char *xr_why_no_addresses(struct xr_run *run, const struct xr_object *object);
