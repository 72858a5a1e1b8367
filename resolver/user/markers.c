#include "base/suggest.h"
#include "object/user_markers.h"
#include "uprobe/verdict.h"
#include "user/search.h"

enum {
	MARKERS_SHOWN = 5
};

xr_strings xr_user_marker_names(struct xr_arena *arena, struct xr_object *object)
{
	xr_strings names = { 0 };

	XR_EACH (marker, &xr_markers_of(object)->list)
		XR_PUSH(arena, &names, xr_format(arena, "%%sdt_%s:%s", marker->provider, marker->name));
	xr_sort_unique(&names);
	return names;
}

static void fail_unknown_marker(struct xr_run *run, struct xr_object *object, struct xr_resolution *resolution)
{
	const struct xr_point *point = &resolution->spec->point;
	struct xr_suggester near = { .wanted = xr_format(run->arena, "%%sdt_%s:%s", point->provider, point->function) };
	xr_strings names = xr_user_marker_names(run->arena, object);

	XR_EACH (name, &names)
		xr_suggest_offer(&near, *name);
	resolution->suggestions = xr_suggestions(run->arena, &near);
	if (!names.count)
		xr_resolution_fail(run, resolution, XR_MISSING, "%s has no SDT markers", object->file_name);
	else if (resolution->suggestions.count)
		xr_resolution_fail(run, resolution, XR_MISSING, "no marker '%s' in %s; near names: %s", near.wanted,
				   object->file_name, xr_join(run->arena, &resolution->suggestions, MARKERS_SHOWN));
	else
		xr_resolution_fail(run, resolution, XR_MISSING, "no marker '%s' in %s, which has %s", near.wanted,
				   object->file_name, xr_join(run->arena, &names, MARKERS_SHOWN));
}

/* Each marker is an instruction of its own, until the linker folds two functions. */
static void doubt_shared_markers(struct xr_run *run, struct xr_object *object, xr_sites *sites)
{
	XR_SCRATCH(scratch);
	struct xr_map by_address = { 0 };

	XR_EACH (site, sites)
		*xr_map_slot(scratch, &by_address, &site->origin, sizeof(site->origin)) = site;
	XR_EACH (marker, &xr_markers_of(object)->list) {
		struct xr_site *site = xr_map_find(&by_address, &marker->address, sizeof(marker->address));

		if (site && !(xr_equal(site->provider, marker->provider) && xr_equal(site->function, marker->name)))
			site->miscount = xr_new_gap(run, XR_STATUS_FOLDED,
						    xr_format(run->arena,
							      "the linker folded its code with that of %%sdt_%s:%s, so "
							      "the probe counts both; link without --icf",
							      marker->provider, marker->name));
	}
}

void xr_find_marker_sites(struct xr_run *run, struct xr_object *object, struct xr_resolution *resolution)
{
	const struct xr_point *point = &resolution->spec->point;

	if (xr_ends_with(point->function, "%return")) {
		xr_resolution_fail(run, resolution, XR_INVALID,
				   "a marker is not a function, so it has no return to probe");
		return;
	}
	XR_EACH (marker, &xr_markers_of(object)->list)
		if (xr_glob_matches(point->provider, marker->provider) &&
		    xr_glob_matches(point->function, marker->name))
			XR_PUSH(run->arena, &resolution->sites,
				(struct xr_site){ .kind = XR_SITE_MARKER,
						  .object = object,
						  .origin = marker->address,
						  .symbol = xr_user_function_at(object, marker->address),
						  .function = marker->name,
						  .provider = marker->provider,
						  .marker_args = marker->args,
						  .semaphore = marker->semaphore });
	if (!resolution->sites.count)
		fail_unknown_marker(run, object, resolution);
	doubt_shared_markers(run, object, &resolution->sites);
}
