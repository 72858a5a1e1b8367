/*
 * A kernel takes one probe of an event at an address. Yet two lines that a pattern matches may begin together, and so
 * may two overloads, if one calls the other.
 */
#pragma once

#include "resolution/site.h"

/* The sites must be in order. Drops those that were found twice, and moves the others apart, or else doubts them. */
enum xr_code xr_separate_sites(struct xr_run *run, struct xr_resolution *resolution);
