#include "counts/shared_addresses.h"

#include "posts/study.h"

struct latecomer {
	struct xr_site site;
	size_t owner; /* of its address, among the sites that are kept */
};

typedef XR_VEC(struct latecomer) latecomers;

static bool share_address(const struct xr_site *a, const struct xr_site *b)
{
	return a->object == b->object && a->origin == b->origin && a->object->symtab->has_addresses;
}

/* The instances of a template have one line. `first` is the first site at its address. */
static bool was_found_before(const struct xr_site *first, const struct xr_site *site)
{
	for (; first < site; first++)
		if (site->line == first->line && (!site->is_in_inlined_copy || xr_same_die(site->scope, first->scope) ||
						  xr_equal(site->function, first->function)))
			return true;
	return false;
}

static const struct xr_gap *explain(struct xr_run *run, const struct xr_site *owner, const struct xr_site *site,
				    bool blames_values)
{
	return xr_new_gap(run, XR_STATUS_MISSED_HITS,
			  xr_format(run->arena, "at %s, lines %u and %u begin on one instruction, and give one hit; %s",
				    xr_object_describe(run->arena, site->object, site->origin), owner->line, site->line,
				    blames_values ? "without arguments, each gets an instruction of its own"
						  : "probe each by its file and line"));
}

/* All lie in one symbol, whose other sites are those of `kept` from `first` on. */
static enum xr_code move_aside(struct xr_run *run, const struct xr_spec *spec, const latecomers *waiting,
			       xr_sites *kept, size_t first)
{
	XR_SCRATCH(scratch);
	const struct xr_site *any = &waiting->items->site;
	struct xr_function_body body = { .arena = scratch };
	struct xr_study study = { .body = &body, .freedom = spec->args.count ? XR_KEEPS_VALUES : XR_MAY_MOVE };

	if (any->symbol)
		XR_TRY(xr_read_body(scratch, any->object, any->symbol, NULL, &body, run->err));
	for (size_t i = first; i < kept->count; i++)
		if (xr_flow_step_at(&body.flow, kept->items[i].origin))
			xr_add_post(&study, xr_flow_step_at(&body.flow, kept->items[i].origin), NULL);
	XR_EACH (one, waiting) {
		const struct xr_step *step = xr_flow_step_at(&body.flow, one->site.origin);
		const size_t count = study.tally.posts.count;
		struct xr_site *owner = &kept->items[one->owner];

		if (step && !xr_body_is_exhausted(&body))
			xr_add_post(&study, step, NULL);
		if (study.tally.posts.count == count) {
			if (!owner->miscount && !xr_run_has(run, XR_NO_INLINES))
				owner->miscount = explain(run, owner, &one->site, study.tally.blames_values);
			continue;
		}
		one->site.origin = study.tally.posts.items[count].address;
		one->site.kind = one->site.kind == XR_SITE_ENTRY ? XR_SITE_LINE : one->site.kind;
		XR_PUSH(run->arena, kept, one->site);
	}
	return XR_OK;
}

static int by_origin(const void *a, const void *b)
{
	return XR_ORDER(((const struct xr_site *)a)->origin, ((const struct xr_site *)b)->origin);
}

static enum xr_code separate_in_symbol(struct xr_run *run, const struct xr_spec *spec, const xr_sites *sites,
				       xr_sites *kept)
{
	XR_SCRATCH(scratch);
	const size_t first = kept->count;
	const struct xr_site *owner = NULL;
	const bool counts_each = !spec->point.is_return && !xr_point_is_glob(&spec->point);
	latecomers waiting = { 0 };

	XR_EACH (site, sites)
		if (!owner || !share_address(owner, site))
			XR_PUSH(run->arena, kept, *(owner = site));
		else if (counts_each && !was_found_before(owner, site))
			XR_PUSH(scratch, &waiting, (struct latecomer){ *site, kept->count - 1 });
	if (!waiting.count)
		return XR_OK;
	XR_TRY(move_aside(run, spec, &waiting, kept, first));
	xr_sort(kept->items + first, kept->count - first, sizeof(*kept->items), by_origin);
	return XR_OK;
}

static bool go_together(const struct xr_site *a, const struct xr_site *b)
{
	return share_address(a, b) || (a->symbol && a->symbol == b->symbol);
}

enum xr_code xr_separate_sites(struct xr_run *run, struct xr_resolution *resolution)
{
	const xr_sites *all = &resolution->sites;
	xr_sites kept = { 0 };

	for (size_t first = 0, next = 1; first < all->count; first = next++) {
		while (next < all->count && go_together(&all->items[next - 1], &all->items[next]))
			next++;
		const xr_sites some = { .items = all->items + first, .count = next - first };

		XR_TRY(separate_in_symbol(run, resolution->spec, &some, &kept));
	}
	resolution->sites = kept;
	return XR_OK;
}
