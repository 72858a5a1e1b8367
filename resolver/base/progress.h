/* Tells a target's user how far long work has come. */
#pragma once

#include "xresolve.h"

#include <stdatomic.h>

/* `what` names the things that are counted, and what is done to them: "modules searched". Any thread may call. */
void xr_report_progress(const struct xr_target_opts *opts, size_t done, size_t total, const char *what);

/* For steps that end in any order. */
struct xr_progress {
	const struct xr_target_opts *opts;
	const char *what;
	size_t total;
	atomic_size_t done;
};

static inline void xr_progress_step(struct xr_progress *progress)
{
	xr_report_progress(progress->opts, atomic_fetch_add(&progress->done, 1) + 1, progress->total, progress->what);
}
