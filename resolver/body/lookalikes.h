/*
 * The instances of a template have one text, as do the functions of a header that is included twice. So their marks
 * are alike, and only the code round a mark tells whose it is.
 */
#pragma once

#include "body/body.h"

/* The copies, in the body, of other functions that are declared at the place of this one. */
xr_scopes xr_lookalikes_of(struct xr_function_body *body, const struct xr_scope *function);
/* 0 for its entry, 1 for a range that holds or is the address, and more the further its code lies. */
uint64_t xr_distance_to(const struct xr_scope *copy, uint64_t address);
uint64_t xr_least_distance(struct xr_function_body *body, const xr_scopes *copies, uint64_t address);
/* Negative if a mark at the address belongs to one of `a`, positive for `b`, and 0 if that does not show. */
int xr_compare_nearness(struct xr_function_body *body, const xr_scopes *a, const xr_scopes *b, uint64_t address);
