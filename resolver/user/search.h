/* Shared by the searches in user binaries, which are made of ordinary searches under other names. */
#pragma once

#include "sites/search.h"
#include "user/sites.h"

struct xr_user_search {
	struct xr_run *run;
	struct xr_object *object;
	struct xr_resolution *resolution;
	const struct xr_resolution *failed; /* the first part that found nothing */
};

/* The ordinary search for `point`, into a resolution of its own. */
enum xr_code xr_search_part(struct xr_user_search *user, const struct xr_point *point, struct xr_resolution **out);
/* Drops the sites of other functions that the search took for this one, unless they are all that it found. */
void xr_drop_namesakes(struct xr_user_search *user, struct xr_resolution *part,
		       bool (*is_other)(struct xr_user_search *user, const struct xr_site *site, const void *context),
		       const void *context);
/* Takes over a part's sites and facts. `function` names the sites, unless it is NULL. */
void xr_merge_part(struct xr_user_search *user, const struct xr_resolution *part, const char *function);
/* Orders the merged sites and drops repeats. With none, the resolution fails as its first part did. */
enum xr_code xr_finish_merging(struct xr_user_search *user);

/* names.c: the search in a binary with C++ or Rust names. */
bool xr_has_mangled_names(struct xr_object *object);
enum xr_code xr_find_qualified(struct xr_user_search *user);
/* go_names.c: finds nothing unless the name is that of a generic or wrapped function, or looks like a glob. */
enum xr_code xr_find_go_function(struct xr_user_search *user, bool *found);
/* markers.c */
void xr_find_marker_sites(struct xr_run *run, struct xr_object *object, struct xr_resolution *resolution);
