/* A whole list through every stage: what the main job prints and `check` judges. */
#pragma once

#include "sites/site.h"
#include "spec/list.h"

struct xr_outcome {
	const struct xr_entry *entry;
	/* One for each alternative that was tried, in order. A malformed entry has one, with no spec. */
	XR_VEC(struct xr_resolution) tried;
	/* The one that worked; if none did, the first that is not missing, else the first. */
	struct xr_resolution *chosen;
	bool excused; /* missing, but optional */
	bool failed;  /* makes the main job exit with 1 */
};

typedef XR_VEC(struct xr_outcome) xr_outcomes;

/* One outcome for each entry. Says nothing about them: see xr_explain_outcomes. */
enum xr_code xr_resolve_list(struct xr_run *run, const struct xr_list *list, xr_outcomes *out);
/* Adds the failures, refused sites and notes to run->messages. */
void xr_explain_outcomes(struct xr_run *run, const xr_outcomes *outcomes);
/* Adds only the warnings about lines that work, for which `check` has no status. */
void xr_explain_risks(struct xr_run *run, const xr_outcomes *outcomes);
/* The refused sites of a glob, and those in init text, do not count against a spec. */
bool xr_refusal_is_expected(const struct xr_resolution *resolution, const struct xr_site *site);
/* Why --strict fails a spec that resolved, or NULL. */
const char *xr_strict_objection(const struct xr_resolution *resolution);
/* Why a spec's sites are refused: the one verdict, or a count for each reason and an example. */
const char *xr_describe_refusals(struct xr_run *run, const struct xr_resolution *resolution);
