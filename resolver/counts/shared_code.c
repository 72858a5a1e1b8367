#include "counts/shared_code.h"

#include "calls/folding.h"
#include "calls/stand_ins.h"
#include "calls/thunks.h"
#include "dwarf/calls.h"
#include "dwarf/folding/lost_twins.h"
#include "object/demangle.h"
#include "object/symbol_name.h"

enum {
	NAMES_SHOWN = 6
};

/* A system call's entry for 32-bit programs may have the same code, and is the same call. */
static bool are_one_syscall(const struct xr_site *site, const xr_strings *names)
{
	const char *call = strstr(names->items[0], "_sys_");

	if (!call || !(site->is_in_inlined_copy || (site->syscall && xr_starts_with(site->function, "sys_"))))
		return false;
	XR_EACH (name, names)
		if (!xr_ends_with(*name, call))
			return false;
	return true;
}

enum xr_code xr_explain_folding(struct xr_run *run, const struct xr_point *point, const struct xr_site *site,
				const struct xr_scope *function, const struct xr_gap **out)
{
	XR_SCRATCH(scratch);
	xr_strings names = { 0 };

	if (function && !xr_point_is_glob(point))
		XR_TRY(xr_find_folded(scratch, site->object, function, &names, run->err));
	if (names.count && !are_one_syscall(site, &names))
		*out = xr_new_gap(
			run, XR_STATUS_FOLDED,
			xr_format(run->arena,
				  "the compiler or linker folded %s into one function, so the probe counts the "
				  "calls of all; probe a caller, or build with -fno-ipa-icf and without --icf",
				  xr_join(scratch, &names, NAMES_SHOWN)));
	return XR_OK;
}

enum xr_code xr_doubt_lost_twin(struct xr_run *run, const struct xr_point *point, struct xr_site *site,
				const struct xr_scope *function)
{
	XR_SCRATCH(scratch);
	const char *twin = NULL;
	/* A twin keeps its symbol for as long as the function keeps its own. */
	const bool has_own_symbol =
		function && !function->parent && site->symbol && xr_symbol_role(site->symbol->name) != XR_ROLE_CLONE;

	if (function && !has_own_symbol && !site->miscount && !xr_point_is_glob(point) &&
	    !xr_run_has(run, XR_NO_INLINES))
		XR_TRY(xr_dwarf_find_lost_twin(site->object, function, &twin, run->err));
	const char *demangled = twin ? xr_demangle(scratch, twin, true) : NULL;

	if (twin)
		site->miscount =
			xr_new_gap(run, XR_STATUS_FOLDED,
				   xr_format(run->arena,
					     "gcc seems to have folded it with %s, so that the calls of both have "
					     "one name; probe a caller, or build with -fno-ipa-icf",
					     demangled ? demangled : twin));
	return XR_OK;
}

enum xr_code xr_explain_stand_in(struct xr_run *run, const struct xr_site *site, const struct xr_gap **out)
{
	const struct xr_symbol *kept;
	bool is_bypassed;

	XR_TRY(xr_is_bypassed_stand_in(site->object, site->symbol, &is_bypassed, &kept, run->err));
	if (is_bypassed)
		*out = xr_new_gap(
			run, XR_STATUS_FOLDED,
			xr_format(run->arena,
				  "gcc folded it with %s, and the calls in its own source file go there and give no "
				  "hit; probe a caller, or build with -fno-ipa-icf",
				  kept ? kept->name : "a function that has the same code"));
	return XR_OK;
}

/* A thunk's entry stands for the method's, unless that is a destructor, whose variants lead to each other. */
static enum xr_code weigh_thunks(struct xr_run *run, struct xr_resolution *resolution, size_t first,
				 const struct xr_scope *holder)
{
	XR_SCRATCH(scratch);
	const struct xr_point *point = &resolution->spec->point;
	const size_t end = resolution->sites.count;
	struct xr_object *object = resolution->sites.items[first].object;
	const struct xr_symbol *method = xr_scope_symbol(object, holder);
	xr_thunks thunks = { 0 };

	if (method && !xr_run_has(run, XR_NO_INLINES))
		XR_TRY(xr_find_copying_thunks(scratch, object, method, &thunks, run->err));
	for (size_t i = first; thunks.count && i < end; i++) {
		struct xr_site *site = &resolution->sites.items[i], twin = *site;

		if (point->kind != XR_POINT_ENTRY || site->is_in_inlined_copy || site->origin != method->address ||
		    xr_variant_of(method->name) != XR_VARIANT_UNIFIED) {
			site->miscount =
				xr_new_gap(run, XR_STATUS_MISSED_HITS,
					   xr_format(run->arena,
						     "gcc copied its code into the thunk %s, which has no DWARF; "
						     "probe that symbol too, or a caller",
						     thunks.items[0]->name));
			continue;
		}
		XR_EACH (thunk, &thunks) {
			twin.symbol = *thunk;
			twin.origin = (*thunk)->address;
			twin.scope = (struct xr_die_place){ 0 };
			XR_PUSH(run->arena, &resolution->sites, twin);
		}
	}
	return XR_OK;
}

/* The other function may have inlined another there, of the same effect. */
static enum xr_code doubt_folded_holder(struct xr_run *run, struct xr_resolution *resolution, size_t first,
					const struct xr_scope *holder)
{
	const struct xr_gap *folding = NULL;
	bool is_known = false;

	for (size_t i = first; i < resolution->sites.count; i++) {
		struct xr_site *site = &resolution->sites.items[i];

		if (!site->is_in_inlined_copy || site->miscount)
			continue;
		if (!is_known)
			XR_TRY(xr_explain_folding(run, &resolution->spec->point, site, holder, &folding));
		is_known = true;
		site->miscount = folding;
	}
	return XR_OK;
}

enum xr_code xr_doubt_copied_holder(struct xr_run *run, struct xr_resolution *resolution, size_t first,
				    const struct xr_scope *holder)
{
	const struct xr_point *point = &resolution->spec->point;
	/* Its own symbol has a site already, and a system call is that of native programs. */
	bool is_syscall = point->function && xr_starts_with(point->function, "sys_");
	const char *asked = point->kind == XR_POINT_ENTRY || is_syscall ? point->function : NULL;
	const struct xr_symbol *copy = NULL;
	const struct xr_gap *gap = NULL;

	if (holder && first < resolution->sites.count && !xr_point_is_glob(point))
		XR_TRY(xr_find_copy_of(resolution->sites.items[first].object, holder, asked, &copy, run->err));
	if (copy)
		gap = xr_new_gap(
			run, XR_STATUS_FOLDED,
			xr_format(run->arena,
				  "gcc folded a function that inlines it with %s, which has no DWARF to say whether "
				  "it calls it too; probe a caller, or build with -fno-ipa-icf",
				  copy->name));
	for (size_t i = first; copy && i < resolution->sites.count; i++) {
		struct xr_site *site = &resolution->sites.items[i];

		/* The copy may as well be a function that only calls the holder. */
		site->vanishing = XR_MAX(site->vanishing, XR_CALLS_MAY_VANISH);
		if (site->is_in_inlined_copy && !site->miscount)
			site->miscount = gap;
	}
	if (!holder || first == resolution->sites.count)
		return XR_OK;
	XR_TRY(doubt_folded_holder(run, resolution, first, holder));
	return weigh_thunks(run, resolution, first, holder);
}
