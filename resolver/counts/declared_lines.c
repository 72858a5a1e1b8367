#include "counts/declared_lines.h"

#include "counts/counting.h"
#include "counts/shared_code.h"
#include "dwarf/search.h"

static void add_unstudied(struct xr_run *run, struct xr_resolution *resolution, struct xr_site site)
{
	if (!xr_run_has(run, XR_NO_INLINES))
		site.miscount =
			xr_new_gap(run, XR_STATUS_MISSED_HITS,
				   xr_format(run->arena,
					     "at %s, the DWARF puts this function in another's code, so its calls "
					     "cannot be followed; probe it by its name",
					     xr_object_describe(run->arena, site.object, site.origin)));
	XR_PUSH(run->arena, &resolution->sites, site);
}

enum xr_code xr_add_declared_calls(struct xr_run *run, struct xr_resolution *resolution, const xr_line_site_list *held)
{
	XR_SCRATCH(scratch);
	struct xr_copies copies = { .dwarf = held->items->line->dwarf };
	const xr_scopes members = xr_dwarf_scopes_within(copies.dwarf, held->items->holder);
	xr_chosen_copies chosen = { 0 };
	struct xr_map by_die = { 0 };

	XR_EACH (one, held) {
		const struct xr_statement *statement = one->line->statement;
		const struct xr_copy copy = { statement->is_inlined ? XR_COPY_INLINED : XR_COPY_WHOLE, one->site,
					      .declared = { statement->path, statement->line } };

		*xr_map_slot(scratch, &by_die, &statement->scope.offset, sizeof(statement->scope.offset)) =
			xr_memdup(scratch, &copy, sizeof(copy));
	}
	XR_EACH (member, &members) {
		struct xr_copy *copy = xr_map_find(&by_die, &(*member)->die.offset, sizeof((*member)->die.offset));

		if (copy) {
			copy->scope = *member;
			XR_TRY(xr_doubt_lost_twin(run, &resolution->spec->point, &copy->site, *member));
			XR_PUSH(scratch, &chosen, copy);
		} else if ((*member)->parent && (*member)->kind != XR_SCOPE_BLOCK) {
			XR_PUSH(scratch, &copies.rests, *member);
		}
	}
	XR_TRY(xr_add_counting_sites(run, resolution, &copies, &chosen));
	XR_EACH (one, held) {
		const uint64_t offset = one->line->statement->scope.offset;
		const struct xr_copy *copy = xr_map_find(&by_die, &offset, sizeof(offset));

		if (!copy->scope)
			add_unstudied(run, resolution, one->site);
	}
	return XR_OK;
}
