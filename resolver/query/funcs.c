#include "query/funcs.h"

#include "base/filter.h"
#include "copies/symbols.h"
#include "object/symbol_name.h"
#include "probe/family.h"
#include "user/sites.h"

struct listing {
	struct xr_run *run;
	const struct xr_filter *filter;
	xr_strings names;
	size_t refused;
	const char *word; /* the filter, if it is one plain name */
	bool is_word_in_a_name;
};

/* Judged as the main job would judge the plain name. */
static enum xr_code list_function(struct listing *listing, struct xr_object *object, const struct xr_symbol *symbol)
{
	struct xr_run *run = listing->run;
	const char *function = xr_source_name(run->arena, symbol->name);
	const char *name = object->kind == XR_OBJECT_USER ? xr_user_display_name(run->arena, function) : function;

	if (listing->word && !listing->is_word_in_a_name)
		listing->is_word_in_a_name = strstr(name, listing->word);
	if (!xr_filter_takes(listing->filter, name))
		return XR_OK;
	struct xr_site site = { .kind = XR_SITE_ENTRY,
				.object = object,
				.origin = symbol->address,
				.symbol = symbol,
				.function = function };

	XR_TRY(xr_family_of(run->target)->settle_site(run, &(struct xr_purpose){ 0 }, &site));
	if (site.verdict.judgement == XR_UNKNOWN && site.verdict.text)
		xr_say(run->messages, XR_NOTE, "%s", site.verdict.text);
	if (xr_verdict_refuses(&site.verdict) && !xr_run_has(run, XR_FORCE))
		listing->refused++;
	else
		XR_PUSH(run->arena, &listing->names,
			object->kind == XR_OBJECT_USER ? xr_user_name_as_typed(run->arena, name) : name);
	return XR_OK;
}

static enum xr_code list_object(struct listing *listing, struct xr_object *object)
{
	struct xr_entry_test entries = { .arena = listing->run->arena, .symtab = object->symtab };

	XR_EACH (symbol, &object->symtab->symbols)
		if (xr_symbol_is_entry(&entries, symbol) && !xr_is_linker_mark(symbol->name))
			XR_TRY(list_function(listing, object, symbol));
	if (object->kind != XR_OBJECT_USER)
		return XR_OK;
	xr_strings markers = xr_user_marker_names(listing->run->arena, object);

	XR_EACH (marker, &markers)
		if (xr_filter_takes(listing->filter, *marker) ||
		    xr_filter_takes(listing->filter, *marker + strlen("%")))
			XR_PUSH(listing->run->arena, &listing->names, *marker);
	return XR_OK;
}

static enum xr_code advise_on_word(const struct listing *listing, const char **out)
{
	struct xr_run *run = listing->run;
	const struct xr_function_inquiry inquiry = { .target = run->target, .wanted = listing->word };
	xr_likelies kindred;

	*out = "";
	if (!listing->word || listing->refused)
		return XR_OK;
	XR_TRY(xr_kindred_functions(run->arena, &inquiry, &kindred, run->err));
	xr_keep_likeliest(&kindred);
	if (listing->is_word_in_a_name && !(kindred.count && kindred.items->release))
		*out = xr_format(run->arena, "; a name must match whole, so try '*%s*'", listing->word);
	else
		*out = xr_likely_advice(run->arena, &kindred);
	return XR_OK;
}

enum xr_code xr_query_funcs(struct xr_run *run, struct xr_funcs_result *out)
{
	const char *filter = run->opts->filter, *advice;
	struct listing listing = { .run = run,
				   .word = filter && *filter && !strpbrk(filter, "*?[!&|() ") ? filter : NULL };
	xr_objects objects = { 0 };

	XR_TRY(xr_filter_parse(run->arena, filter, &listing.filter, run->err));
	XR_TRY(xr_target_objects(run->arena, run->target, "*", &objects, run->err));
	XR_EACH (object, &objects)
		XR_TRY(list_object(&listing, *object));
	xr_sort_unique(&listing.names);
	*out = (struct xr_funcs_result){ listing.names, listing.refused, !listing.names.count };
	if (listing.refused)
		xr_say(run->messages, listing.names.count ? XR_DETAIL : XR_NOTE,
		       "left out %zu function%s that cannot be probed; --force lists them too", listing.refused,
		       xr_plural(listing.refused));
	if (!out->failed)
		return XR_OK;
	XR_TRY(advise_on_word(&listing, &advice));
	xr_say(run->messages, XR_ERROR, "no function of %s that can be probed matches '%s'%s", run->target->opts.label,
	       filter ? filter : "*", advice);
	return XR_OK;
}
