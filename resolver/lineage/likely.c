#include "lineage/likely.h"

enum {
	MOST_KEPT = 4,
	LARGEST_GAP_TO_BEST = 15,
};

static int compare_likelies(const void *a, const void *b)
{
	const struct xr_likely *left = a, *right = b;

	return left->score != right->score ? XR_ORDER(right->score, left->score) : strcmp(left->name, right->name);
}

void xr_sort_likelies(xr_likelies *likelies)
{
	XR_SORT(likelies, compare_likelies);
}

void xr_keep_likeliest(xr_likelies *likelies)
{
	likelies->count = XR_MIN(likelies->count, (size_t)MOST_KEPT);
	while (likelies->count &&
	       likelies->items[likelies->count - 1].score < likelies->items[0].score - LARGEST_GAP_TO_BEST)
		likelies->count--;
}

xr_strings xr_likely_names(struct xr_arena *arena, const xr_likelies *likelies)
{
	xr_strings names = { 0 };

	XR_EACH (likely, likelies)
		XR_PUSH(arena, &names, xr_strdup(arena, likely->name));
	return names;
}

const char *xr_release_after(struct xr_arena *arena, const struct xr_likely *from, const char *release)
{
	/* The release that counts is the one in which the newest name of the chain came. */
	if (from->is_older && from->release)
		return xr_format(arena, "by%s", strchr(from->release, ' '));
	return xr_starts_with(release, "by ") ? xr_format(arena, "by Linux %s", release + strlen("by "))
					      : xr_format(arena, "in Linux %s", release);
}

const char *xr_likely_evidence(struct xr_arena *arena, const struct xr_likely *likely)
{
	if (!likely->release)
		return likely->is_inlined ? "inlined" : NULL;
	return xr_format(arena, "%s %s%s", likely->is_older ? "which it replaced" : "its successor", likely->release,
			 likely->is_inlined ? ", inlined" : "");
}

const char *xr_likely_advice(struct xr_arena *arena, const xr_likelies *likelies)
{
	struct xr_text text = { .arena = arena };
	const struct xr_likely *rest = likelies->items;

	if (!likelies->count)
		return "";
	if (rest->release) {
		const char *verb = rest->is_merger ? "gave way to" : "became";

		xr_text_format(&text, "; %s it %s %s, which this kernel has%s", rest->release,
			       rest->is_older ? "replaced" : verb, rest->name, rest->is_inlined ? " inlined" : "");
		rest++;
	}
	for (const struct xr_likely *likely = rest; likely < likelies->items + likelies->count; likely++) {
		const char *opening = rest == likelies->items ? "; near names: " : "; see also ";

		xr_text_format(&text, "%s%s%s", likely == rest ? opening : ", ", likely->name,
			       likely->is_inlined ? " (inlined)" : "");
	}
	return xr_text_string(&text);
}
