/* Where the kinds of probe differ. The target and the point choose the family, and the pipeline is the same for all. */
#pragma once

#include "resolution/site.h"
#include "spec/purpose.h"

struct xr_family {
	enum xr_event_kind kind;
	bool names_event; /* its point is a static event, and not code */
	/* Fills in the sites of resolution->spec, and the facts about them, or fails it. */
	enum xr_code (*find_sites)(struct xr_run *run, struct xr_resolution *resolution);
	/* Chooses site->address (a local entry, past an ftrace site, past a prologue) and judges it. NULL for an event.
	 */
	enum xr_code (*settle_site)(struct xr_run *run, const struct xr_purpose *purpose, struct xr_site *site);
	/* Moves the settled sites of a %return to where the function leaves, if need be. NULL: they never move. */
	void (*probe_exits)(struct xr_run *run, struct xr_resolution *resolution);
	enum xr_code (*resolve_args)(struct xr_run *run, struct xr_resolution *resolution);
	/* Sets site->place, or refuses the site if nothing can name it. NULL: it has one by then. */
	enum xr_code (*place_site)(struct xr_run *run, struct xr_site *site);
	/* Only that of xr_family_of is asked. */
	const char *(*default_group)(struct xr_run *run, const struct xr_site *site);
};

/* That of a plain point. */
const struct xr_family *xr_family_of(const struct xr_target *target);
/* That of resolution->spec, or fails it. */
enum xr_code xr_choose_family(struct xr_run *run, struct xr_resolution *resolution, const struct xr_family **out);
