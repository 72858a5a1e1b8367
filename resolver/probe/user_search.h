/* Shared by the searches in user binaries, which are made of ordinary searches under other names. */
#pragma once

#include "probe/user_sites.h"

struct xr_user_search {
	struct xr_run *run;
	struct xr_object *object;
	struct xr_resolution *resolution;
	xr_site_search *search;
	const struct xr_resolution *failed; /* the first part that found nothing */
};

/* The ordinary search for `point`, into a resolution of its own. */
enum xr_code xr_search_part(struct xr_user_search *user, const struct xr_point *point, struct xr_resolution **out);
/* Takes over a part's sites and facts. `function` names the sites, unless it is NULL. */
void xr_merge_part(struct xr_user_search *user, const struct xr_resolution *part, const char *function);
/* Orders the merged sites and drops repeats. With none, the resolution fails as its first part did. */
void xr_finish_merging(struct xr_user_search *user);

/* user_names.c: whether the spec's function may be a C++ or Rust name, and the search for one. */
bool xr_may_be_qualified(struct xr_user_search *user);
enum xr_code xr_find_qualified(struct xr_user_search *user);
/* user_marker_sites.c */
void xr_find_marker_sites(struct xr_run *run, struct xr_object *object, struct xr_resolution *resolution);
