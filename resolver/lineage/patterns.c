#include "lineage/likely.h"

enum position {
	AT_START,
	AT_END,
	ANYWHERE,
};

/* Each works in both directions. */
static const struct pattern {
	enum position position;
	char one[20], other[20];
} patterns[] = {
	{ AT_END, "", "_noprof" }, /* allocation profiling turned each allocator into a macro */
	{ AT_START, "", "__" },
	{ AT_START, "", "_" },
	{ AT_START, "", "do_" },
	{ AT_START, "", "sys_" },
	{ AT_START, "sys_", "ksys_" },
	{ AT_START, "sys_", "SyS_" },
	{ AT_START, "dev_", "netif_" },
	{ AT_END, "", "_reason" },
	{ AT_END, "", "_locked" },
	{ AT_END, "_actor", "_iter" },
	{ ANYWHERE, "page", "folio" },
	{ ANYWHERE, "huge_page", "hugetlb_folio" },
	{ ANYWHERE, "pagevec", "folio_batch" },
	/* Methods, which each file system and protocol names after itself. */
	{ AT_END, "_readpage", "_read_folio" },
	{ AT_END, "_readpages", "_readahead" },
	{ AT_END, "_writepage", "_writepages" },
	{ AT_END, "_releasepage", "_release_folio" },
	{ AT_END, "_invalidatepage", "_invalidate_folio" },
	{ AT_END, "_migratepage", "_migrate_folio" },
	{ AT_END, "_freepage", "_free_folio" },
	{ AT_END, "_set_page_dirty", "_dirty_folio" },
	{ AT_END, "_read", "_read_iter" },
	{ AT_END, "_write", "_write_iter" },
	{ AT_END, "_aio_read", "_read_iter" },
	{ AT_END, "_aio_write", "_write_iter" },
	{ AT_END, "_mmap", "_mmap_prepare" },
	{ AT_END, "_mount", "_get_tree" },
	{ AT_END, "_remount", "_reconfigure" },
	{ AT_END, "_make_request", "_submit_bio" },
	{ AT_END, "_sendpage", "_sendmsg" },
};

/* NULL if `from` is not in that position. */
static const char *rewritten(struct xr_arena *arena, const char *name, enum position position, const char *from,
			     const char *to)
{
	const char *found = NULL;

	if (position == AT_START && xr_starts_with(name, from))
		found = name;
	else if (position == AT_END && xr_ends_with(name, from))
		found = name + strlen(name) - strlen(from);
	else if (position == ANYWHERE)
		found = strstr(name, from);
	return found ? xr_format(arena, "%.*s%s%s", (int)(found - name), name, to, found + strlen(from)) : NULL;
}

xr_strings xr_name_variants(struct xr_arena *arena, const char *name)
{
	xr_strings variants = { 0 };

	for (const struct pattern *pattern = patterns; pattern < patterns + XR_COUNT(patterns); pattern++) {
		const char *back = rewritten(arena, name, pattern->position, pattern->other, pattern->one);
		const char *forth = rewritten(arena, name, pattern->position, pattern->one, pattern->other);

		if (back && *back)
			XR_PUSH(arena, &variants, back);
		if (forth)
			XR_PUSH(arena, &variants, forth);
	}
	/* Each architecture wraps a system call under a name of its own, such as __arm64_sys_read. */
	const char *unwrapped = xr_starts_with(name, "__") ? strchr(name + strlen("__"), '_') : NULL;

	if (unwrapped && xr_starts_with(unwrapped, "_sys_"))
		XR_PUSH(arena, &variants, unwrapped + 1);
	/* Functions of folios put the noun first: lock_page became folio_lock. */
	if (xr_ends_with(name, "_page"))
		XR_PUSH(arena, &variants, xr_format(arena, "folio_%.*s", (int)(strlen(name) - strlen("_page")), name));
	if (xr_starts_with(name, "folio_"))
		XR_PUSH(arena, &variants, xr_format(arena, "%s_page", name + strlen("folio_")));
	return variants;
}
