/* tracepoint:SYSTEM:EVENT becomes what this kernel has for its arguments: an e: line, a t: line or the static event. */
#pragma once

#include "events/events.h"
#include "resolution/site.h"

/* Gives the one site, settled and placed. */
enum xr_code xr_find_tracepoint(struct xr_run *run, struct xr_resolution *resolution);
enum xr_code xr_resolve_tracepoint_args(struct xr_run *run, struct xr_resolution *resolution);
/* That of an XR_SITE_EVENT, with its fields. */
enum xr_code xr_event_of_site(struct xr_run *run, const struct xr_site *site, struct xr_static_event **out);
/* A t: line probes the tracepoint's stub, whose parameters are the tracepoint's. Adds nothing if there is none. */
enum xr_code xr_add_stub_site(struct xr_run *run, const struct xr_static_event *event, xr_sites *out);
