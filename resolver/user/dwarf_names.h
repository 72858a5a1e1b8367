#pragma once

#include "object/demangle.h"
#include "user/search.h"

/* NULL if the DWARF does not describe its function, or gives an inlined copy none. */
const char *xr_linkage_name_of_site(struct xr_arena *arena, const struct xr_site *site);
/* Qualified. It has no parameters if there is no linkage name. May be NULL. */
const char *xr_name_of_site(struct xr_arena *arena, const struct xr_site *site, bool parameters);
/* The sites that fit best, if that is no worse than `*best`. They are found as for an entry, even for %return. */
enum xr_code xr_find_in_dwarf(struct xr_user_search *user, const struct xr_qualified_name *wanted, xr_sites *out,
			      enum xr_name_fit *best);
/* Adds them to those that the symbols gave. */
void xr_merge_dwarf_sites(struct xr_user_search *user, const xr_sites *sites);
