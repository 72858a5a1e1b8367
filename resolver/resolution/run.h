#pragma once

#include "resolution/status.h"
#include "target/target.h"

/* One command on one target. */
struct xr_run {
	struct xr_arena *arena; /* lives as long as the command */
	struct xr_target *target;
	const struct xr_opts *opts; /* has the current size */
	struct xr_policy policy;    /* from `opts` */
	struct xr_messages *messages;
	struct xr_error *err;
	size_t unknown_functions; /* how many names were found in no symbol table */
	struct xr_map neighbours; /* see place.c */
};

static inline bool xr_run_has(const struct xr_run *run, enum xr_flag flag)
{
	return (run->opts->flags & flag) != 0;
}
