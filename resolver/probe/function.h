/* A kernel's function as the point names it: in one module, or for an fprobe. */
#pragma once

#include "resolution/site.h"
#include "spec/purpose.h"

/* The module that a point's scope names, or NULL. */
enum xr_code xr_module_in_scope(struct xr_run *run, const struct xr_point *point, struct xr_object **out);
/* xr_search_sites, keeping to the point's scope. */
/* The point for it: MODULE:FUNC, or FUNC. */
const char *xr_function_in(struct xr_arena *arena, const struct xr_object *object, const char *function);
enum xr_code xr_find_kernel_sites(struct xr_run *run, struct xr_resolution *resolution);
/* Places the site too, since that decides how its arguments are written. */
enum xr_code xr_settle_fprobe_site(struct xr_run *run, const struct xr_purpose *purpose, struct xr_site *site);
