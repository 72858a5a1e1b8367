#include "query/events.h"

#include "base/filter.h"

struct listing {
	struct xr_run *run;
	const struct xr_filter *filter;
	struct xr_events_result *result;
	struct xr_map listed;
	bool lacks_tracers_fields;
	xr_strings unreadable, incomplete;
};

static enum xr_code list_event(struct listing *listing, struct xr_static_event *event)
{
	struct xr_run *run = listing->run;
	struct xr_listed_event listed = { .name = xr_format(run->arena, "%s:%s", event->group, event->name),
					  .group = event->group,
					  .event = event->name,
					  .module = event->object->kind == XR_OBJECT_MODULE ? event->object->name
											    : NULL };

	if (!xr_filter_takes(listing->filter, listed.name) || !xr_set_add(run->arena, &listing->listed, listed.name))
		return XR_OK;
	if (xr_run_has(run, XR_FIELDS)) {
		XR_TRY(xr_load_event_fields(run->target, event, run->err));
		for (size_t i = 0; i < XR_COUNT(xr_common_fields); i++)
			XR_PUSH(run->arena, &listed.fields, xr_common_fields[i]);
		XR_EACH (field, &event->fields)
			XR_PUSH(run->arena, &listed.fields, *field);
		listed.has_all_fields = event->has_all_fields;
		if (!event->has_all_fields && xr_equal(event->group, "ftrace"))
			listing->lacks_tracers_fields = true;
		else if (!event->has_all_fields)
			XR_PUSH(run->arena, &listing->incomplete, listed.name);
	}
	XR_PUSH(run->arena, &listing->result->events, listed);
	return XR_OK;
}

static int compare_events(const void *a, const void *b)
{
	return strcmp(((const struct xr_listed_event *)a)->name, ((const struct xr_listed_event *)b)->name);
}

static void explain(const struct listing *listing)
{
	struct xr_run *run = listing->run;
	const char *glob = run->opts->filter ? run->opts->filter : "*:*";

	if (listing->unreadable.count)
		xr_say(run->messages, XR_ERROR,
		       "the table of events is not whole in %s; give the whole vmlinux, boot image or module",
		       xr_join(run->arena, &listing->unreadable, 3));
	else if (!listing->result->events.count)
		xr_say(run->messages, XR_ERROR, "no event of %s matches '%s'%s", run->target->opts.label, glob,
		       strchr(glob, ':') ? "" : "; names are SYSTEM:EVENT, so try SYSTEM:* or *:EVENT");
	if (listing->lacks_tracers_fields)
		xr_say(run->messages, XR_NOTE,
		       "only code defines the fields of the group ftrace here, so they are not listed; no spec can use "
		       "that group");
	if (listing->incomplete.count)
		xr_say(run->messages, XR_ERROR,
		       "these files do not show all the fields of %s; vmlinux may, and before Linux 5.6 its DWARF or "
		       "BTF",
		       xr_join(run->arena, &listing->incomplete, 3));
}

enum xr_code xr_query_events(struct xr_run *run, struct xr_events_result *out)
{
	struct listing listing = { .run = run, .result = out };
	xr_objects objects = { 0 };

	*out = (struct xr_events_result){ 0 };
	if (xr_target_is_user(run->target))
		return xr_fail(run->err, XR_E_USAGE, run->target->main->file_name,
			       "only kernels have events; funcs lists a user binary's markers");
	XR_TRY(xr_filter_parse(run->arena, run->opts->filter, &listing.filter, run->err));
	XR_TRY(xr_target_objects(run->arena, run->target, "*", &objects, run->err));
	XR_EACH (object, &objects) {
		struct xr_static_events *events;

		XR_TRY(xr_events_of(run->target, *object, &events, run->err));
		if (events->unreadable)
			XR_PUSH(run->arena, &listing.unreadable, (*object)->file_name);
		XR_EACH (event, &events->list)
			XR_TRY(list_event(&listing, event));
	}
	XR_SORT(&out->events, compare_events);
	out->failed = !out->events.count || listing.unreadable.count || listing.incomplete.count;
	explain(&listing);
	return XR_OK;
}
