/* Copies of a command's data as the structs of xresolve.h. They share nothing with the target or the list. */
#pragma once

#include "deploy/format.h"
#include "listing/listing.h"
#include "report/report.h"

struct xr_typed {
	struct xr_arena *arena; /* the result's; NULL without XR_TYPED, and then nothing is kept */
	XR_VEC(const struct xr_spec_info *) specs;
	XR_VEC(const struct xr_definition_info *) definitions;
	XR_VEC(const struct xr_lint_info *) lints;
	XR_VEC(const struct xr_finding_info *) findings;
	XR_VEC(const struct xr_place_info *) places;
	XR_VEC(const struct xr_log_line_info *) log_lines;
	XR_VEC(const struct xr_event_info *) events;
};

/* A new struct of that type, with its size and these fields. */
#define XR_INFO(arena, type, ...) ((type *)xr_memdup(arena, &(type){ .size = sizeof(type), __VA_ARGS__ }, sizeof(type)))
/* Room for a pointer for each item of `vec`, and the NULL that ends them. */
#define XR_POINTERS(arena, vec) xr_alloc(arena, (vec)->count + 1, sizeof(void *))

const char *const *xr_copy_strings(struct xr_arena *arena, const xr_strings *strings);

/* typed_probes.c */
void xr_keep_definitions(struct xr_typed *typed, const struct xr_run *run, const struct xr_cargo *cargo);
void xr_keep_lints(struct xr_typed *typed, const struct xr_lint_result *lint);
void xr_keep_findings(struct xr_typed *typed, const struct xr_check_report *report);

/* typed_traces.c */
void xr_keep_places(struct xr_typed *typed, const struct xr_where_result *where);
void xr_keep_log_lines(struct xr_typed *typed, const xr_log_lines *lines);
void xr_keep_events(struct xr_typed *typed, const struct xr_events_result *events);
