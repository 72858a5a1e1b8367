/*
 * The stages, in their order. An error code means that the target cannot be read; a spec that does
 * not work is a value, in its resolution.
 */
#pragma once

#include "sites/site.h"

typedef XR_VEC(const struct xr_point *) xr_points;

/* Remembers what xr_symbol_is_entry learns of each function. Start with its first two fields. */
struct xr_entry_test {
	struct xr_arena *arena;
	const struct xr_symtab *symtab;
	struct xr_map wholes;
};

/* search.c: announces a list's points, so that one pass over the DWARF serves them all. */
enum xr_code xr_expect_points(struct xr_run *run, const xr_points *points);
/* search.c: fills in the sites of resolution->spec, and the facts about them, or fails it. */
enum xr_code xr_find_sites(struct xr_run *run, struct xr_resolution *resolution);

/* symbols.c: the entries that one object's symbols give for a name or glob. */
xr_sites xr_symbol_entries(struct xr_run *run, struct xr_object *object, const char *function);
/* symbols.c: adds none unless a symbol of the object holds the address. */
void xr_add_address_site(struct xr_run *run, struct xr_object *object, uint64_t written, xr_sites *out);
/* symbols.c: whether calls to its source function arrive at this symbol first. */
bool xr_symbol_is_entry(struct xr_entry_test *test, const struct xr_symbol *symbol);
/* symbols.c: fails the resolution as missing, with near names. `module` is where it was sought, or NULL. */
enum xr_code xr_fail_unknown_function(struct xr_run *run, const char *module, struct xr_resolution *resolution);

/* settle.c: chooses site->address (a local entry, past an ftrace site, past a prologue) and judges it. */
enum xr_code xr_settle_site(struct xr_run *run, const struct xr_spec *spec, struct xr_site *site);

/*
 * args.c: fills in `args` or `args_problem` of every settled site, refused ones too if XR_FORCE is set. Fails the
 * resolution if a name exists at no site (XR_MISSING) or an argument is malformed (XR_INVALID).
 */
enum xr_code xr_resolve_args(struct xr_run *run, struct xr_resolution *resolution);

/* place.c: sets site->place, or refuses the site if nothing can name it. */
enum xr_code xr_place_site(struct xr_run *run, struct xr_site *site);
/* place.c: whether a symbol's or module's name can stand in a definition, whose grammar has no quoting. */
bool xr_can_be_spelled(const char *name);
/* place.c: why an object's symbols have no addresses, and what would work. */
const char *xr_why_no_addresses(struct xr_run *run, const struct xr_object *object);
/* user/place.c: the same for a user binary: PATH:OFFSET, with the semaphore. */
enum xr_code xr_place_user_site(struct xr_run *run, struct xr_site *site);
/* user/place.c: the default group of a user binary's site. */
const char *xr_user_group(struct xr_run *run, const struct xr_site *site);
