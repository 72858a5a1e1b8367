/* One way to write a probe list. Each has a file of its own, and a row in list.c. */
#pragma once

#include "list/list.h"

struct xr_list_format {
	/* By the content, as a list may come from a pipe. NULL for the last, which takes any text. */
	bool (*recognises)(struct xr_bytes text);
	/* Gives xr_list_append an entry for each probe, with `problem` set if it is malformed. `name` outlives them. */
	enum xr_code (*read)(struct xr_list *list, struct xr_bytes text, const char *name, struct xr_error *err);
};

extern const struct xr_list_format xr_list_of_specs;

const struct xr_list_format *xr_list_format_of(struct xr_bytes bytes);
