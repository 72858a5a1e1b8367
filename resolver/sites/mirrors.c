#include "sites/mirrors.h"

#include "calls/stand_ins.h"
#include "dwarf/calls.h"
#include "dwarf/search.h"
#include "object/symbol_name.h"

static const struct xr_gap *explain(struct xr_run *run, const struct xr_symbol *stand_in, const struct xr_symbol *kept)
{
	const struct xr_gap gap = {
		XR_STATUS_MISSED_HITS,
		xr_format(run->arena,
			  "it is inlined into %s, and gcc made %s another build of that code, without DWARF; probe a "
			  "caller, or build with -fno-ipa-icf",
			  kept->name, stand_in->name),
	};

	return xr_memdup(run->arena, &gap, sizeof(gap));
}

/* The function may be the folded one itself, whose symbol has a site already. */
static bool is_counted_at_entry(const struct xr_resolution *resolution, const struct xr_site *site,
				const struct xr_symbol *stand_in)
{
	XR_SCRATCH(scratch);
	const struct xr_scope *copy = xr_scope_of_die(site->object->dwarf, site->scope);

	return resolution->spec->point.kind == XR_POINT_ENTRY && copy && copy->name &&
	       xr_equal(copy->linkage_name ? copy->linkage_name : copy->name, xr_source_name(scratch, stand_in->name));
}

enum xr_code xr_mirror_sites(struct xr_run *run, struct xr_resolution *resolution, size_t first,
			     const struct xr_scope *holder)
{
	XR_SCRATCH(scratch);
	xr_sites *sites = &resolution->sites;
	const size_t end = sites->count;
	xr_stand_ins stand_ins = { 0 };

	if (holder && first < end)
		XR_TRY(xr_find_stand_ins(scratch, sites->items[first].object, holder, &stand_ins, run->err));
	XR_EACH (stand_in, &stand_ins)
		for (size_t i = first; i < end && stand_in->likeness != XR_JUMPS_TO; i++) {
			/* The copy may as well be a function that only calls this one. */
			sites->items[i].vanishing = XR_MAX(sites->items[i].vanishing, XR_CALLS_MAY_VANISH);
			struct xr_site site = sites->items[i];

			if (!site.is_in_inlined_copy || is_counted_at_entry(resolution, &site, stand_in->symbol))
				continue;
			site.original = xr_scope_symbol(site.object, holder);
			if (stand_in->likeness == XR_COPIES &&
			    site.origin - site.original->address < site.original->size) {
				site.origin += stand_in->symbol->address - site.original->address;
				site.symbol = stand_in->symbol;
				XR_PUSH(run->arena, sites, site);
			} else if (!site.miscount) {
				sites->items[i].miscount = explain(run, stand_in->symbol, site.original);
			}
		}
	return XR_OK;
}

const struct xr_site *xr_described_site(struct xr_arena *arena, const struct xr_site *site)
{
	if (!site->original)
		return site;
	struct xr_site *described = xr_memdup(arena, site, sizeof(*site));
	uint64_t shift = site->original->address - site->symbol->address;

	described->origin += shift;
	described->address += shift;
	described->symbol = site->original;
	described->original = NULL;
	return described;
}
