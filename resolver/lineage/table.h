/*
 * What kernel functions and members were called before and after. The tables only ever suggest.
 * tests/kernels/test_lineage.py holds their rows to the kernels that the tests boot.
 */
#pragma once

enum xr_succession {
	XR_RENAMED,
	XR_WRAPPED, /* the old function stayed on for a while, to call the new one */
	XR_MERGED,  /* the new function was there already, and took over the work */
};

/* Arrays and not pointers, so that a run which misses nothing has nothing to relocate. */
typedef char xr_lineage_name[48];
/* "5.10", or "by 6.1" where only the kernels on both sides of the change are known. */
typedef char xr_lineage_release[8];

struct xr_lineage {
	xr_lineage_name old, new;
	xr_lineage_release release;
	enum xr_succession succession;
};

struct xr_member_lineage {
	xr_lineage_name owner;	  /* a struct's tag */
	xr_lineage_name old, new; /* paths from it, as in C */
	xr_lineage_release release;
};

/* Each ends with an empty row. Of rows that share a name, the likeliest comes first. */
extern const struct xr_lineage xr_core_lineages[], xr_memory_lineages[], xr_io_lineages[], xr_network_lineages[];
extern const struct xr_member_lineage xr_member_lineages[];
