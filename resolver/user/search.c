#include "user/search.h"

enum xr_code xr_search_part(struct xr_user_search *user, const struct xr_point *point, struct xr_resolution **out)
{
	struct xr_spec *spec = xr_memdup(user->run->arena, user->resolution->spec, sizeof(*spec));

	spec->point = *point;
	*out = XR_NEW(user->run->arena, struct xr_resolution, 1);
	(*out)->spec = spec;
	return xr_search_namesakes(user->run, *out, &(xr_objects){ &user->object, 1, 1 });
}

void xr_drop_namesakes(struct xr_user_search *user, struct xr_resolution *part,
		       bool (*is_other)(struct xr_user_search *user, const struct xr_site *site, const void *context),
		       const void *context)
{
	size_t kept = 0;

	XR_EACH (site, &part->sites)
		if (!is_other(user, site, context))
			part->sites.items[kept++] = *site;
	if (kept == part->sites.count || !kept)
		return;
	part->sites.count = kept;
	/* What the search had to say was about those too. */
	part->namesakes.count = part->inlined_in.count = part->notes.count = 0;
}

static void add_words(struct xr_arena *arena, xr_strings *words, const xr_strings *more)
{
	XR_EACH (word, more)
		XR_PUSH(arena, words, xr_user_display_name(arena, *word));
}

void xr_merge_part(struct xr_user_search *user, const struct xr_resolution *part, const char *function)
{
	struct xr_arena *arena = user->run->arena;
	struct xr_resolution *whole = user->resolution;

	if (part->failure != XR_RESOLVED) {
		if (!user->failed || (user->failed->failure == XR_MISSING && part->failure != XR_MISSING))
			user->failed = part;
		whole->only_inlined |= part->only_inlined;
		return;
	}
	XR_EACH (site, &part->sites) {
		XR_PUSH(arena, &whole->sites, *site);
		if (function)
			whole->sites.items[whole->sites.count - 1].function = function;
	}
	XR_EACH (note, &part->notes)
		XR_PUSH(arena, &whole->notes, *note);
	XR_EACH (gap, &part->gaps)
		xr_resolution_gap(user->run, whole, gap->status, "%s", gap->text);
	XR_EACH (clone, &part->clones)
		XR_PUSH(arena, &whole->clones, *clone);
	add_words(arena, &whole->inlined_in, &part->inlined_in);
	add_words(arena, &whole->namesakes, &part->namesakes);
}

/* Compares pointers into one array, so that of two equal sites the one that was merged first is kept. */
static int by_origin(const void *left, const void *right)
{
	const struct xr_site *a = *(const struct xr_site *const *)left, *b = *(const struct xr_site *const *)right;

	if (a->origin != b->origin)
		return XR_ORDER(a->origin, b->origin);
	if (a->kind != b->kind)
		return XR_ORDER(a->kind, b->kind);
	int by_name = strcmp(a->function ? a->function : "", b->function ? b->function : "");

	return by_name ? by_name : XR_ORDER(a, b);
}

enum xr_code xr_finish_merging(struct xr_user_search *user)
{
	XR_SCRATCH(scratch);
	struct xr_resolution *whole = user->resolution;
	XR_VEC(const struct xr_site *) order = { 0 };
	xr_sites sorted = { 0 };

	if (!whole->sites.count) {
		if (user->failed) {
			xr_resolution_fail(user->run, whole, user->failed->failure, "%s", user->failed->why);
			whole->absence = user->failed->absence;
			whole->suggestions = user->failed->suggestions;
		}
		return XR_OK;
	}
	whole->only_inlined = true;
	XR_EACH (site, &whole->sites) {
		whole->only_inlined &= site->kind == XR_SITE_INLINED;
		XR_PUSH(scratch, &order, site);
	}
	XR_SORT(&order, by_origin);
	XR_EACH (site, &order)
		XR_PUSH(user->run->arena, &sorted, **site);
	whole->sites = sorted;
	xr_sort_unique(&whole->inlined_in);
	xr_sort_unique(&whole->clones);
	return xr_finish_search(user->run, whole, &(xr_objects){ &user->object, 1, 1 });
}
