#include "counts/miscounts.h"

#include "dwarf/hidden_inlining.h"
#include "dwarf/lines/source.h"
#include "flow/references.h"

enum {
	MANY_COPIES = 3 /* a C function with fewer loses calls in this way less often, and gets only the note */
};

/* The compiler may work out every call of a simple function in its own file, and still keep the symbol for others. */
static bool has_no_calls_left(const struct xr_resolution *resolution)
{
	XR_EACH (site, &resolution->sites)
		if (site->is_in_inlined_copy || site->object->kind != XR_OBJECT_USER || !site->symbol)
			return false;
	XR_EACH (site, &resolution->sites)
		if (xr_is_referred_to(site->object, site->symbol))
			return false;
	return true;
}

static void report_vanishing(struct xr_run *run, struct xr_resolution *resolution, bool misses_hits)
{
	const struct xr_site *worst = NULL;
	size_t copies = 0;

	XR_EACH (site, &resolution->sites) {
		copies += site->is_in_inlined_copy;
		if (site->vanishing > (worst ? worst->vanishing : XR_CALLS_STAY))
			worst = site;
	}
	if (!worst || xr_run_has(run, XR_NO_INLINES) || xr_point_is_glob(&resolution->spec->point))
		return;
	enum xr_vanishing failing =
		copies < resolution->sites.count ? XR_CALLS_VANISH_IF_MANY : XR_CALLS_VANISH_IF_ALL_INLINED;

	if (!misses_hits &&
	    (worst->vanishing == XR_CALLS_WERE_INLINED ||
	     (worst->vanishing == XR_CALLS_WERE_INLINED_IF_NO_COPY && !copies && !resolution->inlined_in.count)))
		xr_resolution_gap(run, resolution, XR_STATUS_MISSED_HITS,
				  "gcc also inlined it, and such calls, with no store, call or branch, may leave "
				  "nothing; probe a caller, or give "
				  "--no-inlines if only the symbol is meant");
	else if (!misses_hits && worst->vanishing == XR_CALLS_WERE_OUTLINED)
		xr_resolution_gap(run, resolution, XR_STATUS_MISSED_HITS,
				  "clang moved repeated code to OUTLINED_FUNCTION_N, where an inlined call without a "
				  "branch leaves no trace; probe a caller, or build with -mno-outline");
	else if (!misses_hits && worst->vanishing >= (copies < MANY_COPIES ? XR_CALLS_VANISH : failing))
		xr_resolution_gap(run, resolution, XR_STATUS_MISSED_HITS,
				  "at %s, the inlined call has no store or call, and the compiler drops and "
				  "merges such calls without a trace; probe a caller",
				  xr_object_describe(run->arena, worst->object, worst->origin));
	else if (!misses_hits && has_no_calls_left(resolution))
		xr_resolution_gap(
			run, resolution, XR_STATUS_MISSED_HITS,
			"nothing in %s calls %s or takes its address, so it gives no hit: any calls were inlined "
			"or worked out in advance, and left no trace; probe a caller, or build with -O0",
			worst->object->name, worst->function);
	else
		xr_resolution_note(run, resolution, XR_NOTE,
				   "the compiler may have dropped or merged some calls of this function, or worked "
				   "them out in advance; those leave no trace, and give no hit%s",
				   copies ? ", while like code that it merged with an inlined call gives one" : "");
}

static const char *describe_blind_spot(struct xr_arena *arena, const struct xr_site *site)
{
	switch (site->blind_spot) {
	case XR_MERGED_FUNCTION:
		return "rustc merges functions that have the same code, and leaves no trace of the one that goes; its "
		       "calls would give hits here";
	case XR_HIDDEN_LOOP:
		return xr_format(arena,
				 "the DWARF marks no statements here, and line %u has no code; if it heads a loop, "
				 "one hit stands for all the passes",
				 site->line - 1);
	case XR_DECIDED_TEST:
		return xr_format(arena,
				 "if the compiler decided the test on line %u in advance on some path, "
				 "that path gives no hit; the files cannot tell it from one that leaves earlier",
				 site->line);
	case XR_LIKE_STATEMENT:
		return xr_format(arena,
				 "if the compiler merged a like statement with line %u, that gives hits too; the files "
				 "cannot tell its path from one of the line's own",
				 site->line);
	default:
		return "the optimiser may have left a line's code out on some path, which gives no hit, or shared it "
		       "with "
		       "another line; no file shows either, and a build with -O0 has neither";
	}
}

static void report_blind_spots(struct xr_run *run, struct xr_resolution *resolution)
{
	XR_SCRATCH(scratch);
	struct xr_map said = { 0 };
	enum xr_blind_spot least = XR_TRACELESS_CHANGE;

	/* The vaguest note adds nothing to another. */
	XR_EACH (site, &resolution->sites)
		if (site->blind_spot > XR_TRACELESS_CHANGE || site->miscount)
			least = XR_MERGED_FUNCTION;
	XR_EACH (site, &resolution->sites)
		if (site->blind_spot >= least && xr_set_add(scratch, &said, describe_blind_spot(scratch, site)))
			xr_resolution_note(run, resolution, XR_NOTE, "%s", describe_blind_spot(scratch, site));
}

static bool mentions(struct xr_bytes note, const char *option)
{
	return note.size && memmem(note.data, note.size, option, strlen(option));
}

/*
 * BOLT moves code, but loses gcc's marks and some of its inlined calls, and leaves the entries of others behind. Nor
 * does it describe its own inlining and choice of registers. Its note has its command line.
 */
static bool was_rewritten(const struct xr_site *site)
{
	const struct xr_elf *elf = site->object->elf ? site->object->elf : site->object->debug;
	const struct xr_section *note =
		site->object->kind == XR_OBJECT_USER && elf ? xr_elf_section(elf, ".note.bolt_info") : NULL;

	if (!note)
		return false;
	return mentions(note->bytes, "-inline-") || mentions(note->bytes, "-reg-reassign") ||
	       xr_dwarf_unit_is_by_gcc(site->object->dwarf, site->scope.unit);
}

static const char *why_build_misleads(struct xr_arena *arena, const struct xr_site *site)
{
	if (was_rewritten(site))
		return xr_format(arena,
				 "BOLT rewrote %s, and has not kept the places of its inlined "
				 "calls and lines; probe a function's symbol with --no-inlines, or "
				 "build with clang and leave BOLT's inlining and -reg-reassign off",
				 site->object->name);
	if (xr_dwarf_inlining(site->object->dwarf, site->scope) == XR_INLINING_HIDDEN)
		return "clang optimised this code and describes no inlined call in full, so some may be missed; probe "
		       "a function's symbol with --no-inlines, or build without -gno-inline-line-tables";
	return NULL;
}

static void doubt_misleading_build(struct xr_run *run, struct xr_resolution *resolution)
{
	bool is_unseen = false;

	XR_EACH (site, &resolution->sites) {
		if (site->kind >= XR_SITE_OFFSET || !site->scope.unit ||
		    (site->kind == XR_SITE_ENTRY && xr_run_has(run, XR_NO_INLINES)))
			continue;
		const char *reason = why_build_misleads(run->arena, site);

		if (reason) {
			site->miscount = xr_new_gap(run, XR_STATUS_MISSED_HITS, reason);
			return;
		}
		is_unseen |= xr_dwarf_inlining(site->object->dwarf, site->scope) == XR_INLINING_UNSEEN;
	}
	if (is_unseen)
		xr_resolution_note(run, resolution, XR_NOTE,
				   "clang describes no inlined call in this small binary; if it was built with "
				   "-gno-inline-line-tables, such calls give no hit");
}

void xr_report_miscounts(struct xr_run *run, struct xr_resolution *resolution)
{
	bool is_reported[XR_STATUS_COUNT] = { false };

	doubt_misleading_build(run, resolution);
	XR_EACH (site, &resolution->sites) {
		if (!site->miscount || !xr_site_is_usable(site) || is_reported[site->miscount->status])
			continue;
		is_reported[site->miscount->status] = true;
		xr_resolution_gap(run, resolution, site->miscount->status, "%s", site->miscount->text);
	}
	report_blind_spots(run, resolution);
	report_vanishing(run, resolution, is_reported[XR_STATUS_MISSED_HITS]);
}
