/* A whole list through every stage: what the main job prints and `check` judges. */
#pragma once

#include "list/list.h"
#include "resolution/site.h"

struct xr_outcome {
	const struct xr_entry *entry;
	/* One for each alternative that was tried, in order. A malformed entry has one, with no spec. */
	XR_VEC(struct xr_resolution) tried;
	/* The first that worked in full, else in part, else the first that is not missing, else the first. */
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
/* Both of those say it too: that the kernel is newer than any that was proved. */
void xr_explain_release(struct xr_run *run);
/* Sites in init text do not count against a spec, nor those of a glob that no line could probe. */
bool xr_refusal_is_expected(const struct xr_resolution *resolution, const struct xr_site *site);
/* Why a site that the spec needs gets no line, or NULL. */
const char *xr_site_loss(const struct xr_resolution *resolution, const struct xr_site *site);
/* Whether --strict fails a spec that resolved. */
bool xr_fails_as_undecided(const struct xr_run *run, const struct xr_resolution *resolution);
/* A return probe on a function that is inlined everywhere is refused for a cause that has a status of its own. */
enum xr_check_status xr_failure_status(enum xr_failure failure, bool is_inlined_return);
/* Why a spec's sites are refused: the one verdict, or a count for each reason and an example. */
const char *xr_describe_refusals(struct xr_run *run, const struct xr_resolution *resolution);
