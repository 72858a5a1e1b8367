/* Where an .rpm keeps its files. */
#pragma once

#include "input/stream.h"

struct xr_rpm {
	struct xr_bytes header;	 /* the main one, which lists the files */
	struct xr_bytes payload; /* a cpio, maybe compressed; empty if the file is cut short */
};

bool xr_is_rpm(struct xr_bytes bytes);
struct xr_rpm xr_rpm_parts(struct xr_bytes bytes);
/*
 * In format 6, an entry of the payload has only the number of its file in the header. This gives such a payload the
 * usual entries, and leaves `*payload` alone if it has those.
 */
enum xr_code xr_rpm_name_entries(struct xr_bytes header, struct xr_stream **payload, struct xr_error *err);
