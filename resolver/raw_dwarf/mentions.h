/*
 * Tells which units cannot mention a name, without decoding them. A unit holds a name either in place or as
 * an offset into a string section, and a search for those bytes is many times faster than reading its DIEs.
 * It may say yes wrongly, but never no.
 */
#pragma once

#include "raw_dwarf/byte_search.h"
#include "raw_dwarf/die.h"

struct xr_mentions {
	const struct xr_dwarf_file *file;
	bool everywhere; /* there is too much to look for */
	xr_needles needles;
	bool *by_unit; /* those that may mention it without holding a needle */
};

/* For DIEs with one of these names or globs. With `through_origins`, also for DIEs that take it from another unit. */
enum xr_code xr_name_mentions(struct xr_arena *arena, const struct xr_dwarf_file *file, const xr_strings *names,
			      bool through_origins, struct xr_mentions *out, struct xr_error *err);
bool xr_unit_may_mention(const struct xr_mentions *mentions, const struct xr_unit *unit);

/* For line table headers that list a file with this base name, in whatever folder. */
struct xr_mentions xr_file_mentions(struct xr_arena *arena, const struct xr_dwarf_file *file, const char *base_name);
bool xr_bytes_may_mention(const struct xr_mentions *mentions, struct xr_bytes bytes);
