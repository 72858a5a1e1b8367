#include "target/target.h"

#include "api/options.h"

struct opening {
	struct xr_target_opts opts;
	struct xr_arena *arena;
	struct xr_target *target;
};

static enum xr_code load(void *context, struct xr_error *err)
{
	struct opening *opening = context;

	opening->arena = xr_arena_new();
	return xr_target_load(opening->arena, &opening->opts, &opening->target, err);
}

enum xr_code xr_target_open(const struct xr_target_opts *opts, struct xr_target **out, struct xr_error *err)
{
	struct opening opening = { 0 };

	*out = NULL;
	XR_TRY(xr_accept_target_options(&opening.opts, opts, err));
	enum xr_code code = xr_guard(load, &opening, err);

	if (code == XR_OK)
		*out = opening.target;
	else
		xr_arena_free(opening.arena);
	return code;
}

void xr_target_close(struct xr_target *target)
{
	if (target)
		xr_arena_free(target->arena);
}
