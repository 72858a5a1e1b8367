/* Where kprobes and uprobes differ. The target chooses the family, and the pipeline is the same for both. */
#pragma once

#include "sites/site.h"
#include "spec/purpose.h"

struct xr_family {
	enum xr_event_kind kind;
	/* Fills in the sites of resolution->spec, and the facts about them, or fails it. */
	enum xr_code (*find_sites)(struct xr_run *run, struct xr_resolution *resolution);
	/* Chooses site->address (a local entry, past an ftrace site, past a prologue) and judges it. */
	enum xr_code (*settle_site)(struct xr_run *run, const struct xr_purpose *purpose, struct xr_site *site);
	/* Moves the settled sites of a %return to where the function leaves, if need be. NULL: they never move. */
	void (*probe_exits)(struct xr_run *run, struct xr_resolution *resolution);
	/* Sets site->place, or refuses the site if nothing can name it. */
	enum xr_code (*place_site)(struct xr_run *run, struct xr_site *site);
	const char *(*default_group)(struct xr_run *run, const struct xr_site *site);
};

const struct xr_family *xr_family_of(const struct xr_target *target);
