/* One of the main job's formats. Each has a file of its own, and a row in output.c. */
#pragma once

#include "probe/resolve.h"

typedef XR_VEC(const struct xr_site *) xr_printed_sites;

/* What a format carries of a list. */
struct xr_cargo {
	const xr_outcomes *outcomes;
	xr_printed_sites sites; /* of the specs that it has admitted, in order */

	/* The format's own tally of those. */
	size_t bytes, nodes;
	struct xr_map groups; /* by event */
	struct xr_map keys;
};

#define XR_KIND(kind) (1U << (kind))
#define XR_ALL_KINDS (XR_KIND(XR_EVENT_KIND_COUNT) - 1)

struct xr_output_format {
	const char *name;
	enum xr_delivery delivery;
	unsigned kinds; /* XR_KIND of each that it can carry */
	bool carries_filters, carries_instance;
	bool yields_to_force; /* what it does not admit is a risk, and not beyond its syntax */
	/* Why this target would make nothing of such a site in this format, or NULL. It is said once. May be NULL. */
	const char *(*obstacle)(struct xr_run *run, const struct xr_site *site);
	/* Why it cannot carry one more spec's sites; else NULL, and they are in the tally. May be NULL itself. */
	const char *(*admit)(struct xr_run *run, struct xr_cargo *cargo, const xr_printed_sites *sites);
	/* It fails only if the target cannot be read. */
	enum xr_code (*write)(struct xr_run *run, const struct xr_cargo *cargo, struct xr_text *out);
};

/* The one file of tracefs that takes all of its lines. */
const char *xr_events_file_of(const struct xr_target *target, const struct xr_cargo *cargo);

extern const struct xr_output_format xr_format_json, xr_format_sh, xr_format_bootconfig, xr_format_cmdline;
