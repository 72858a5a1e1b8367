/* Go wraps what `defer` and `go` call in a closure of that line. A line that begins a closure means its statement. */
#include "dwarf/lines/statements.h"

/* How deep a Go function lies in others: `f.func1.2`, `f.deferwrap1` and `f-range1` are parts of the text of `f`. */
static unsigned closure_depth(const char *name)
{
	static const char *const stems[] = { ".func", ".deferwrap", ".gowrap", "-range", "." };
	unsigned depth = 0;

	for (const char *at = name; at && *at; at++)
		for (size_t i = 0; i < XR_COUNT(stems); i++)
			depth += xr_starts_with(at, stems[i]) && xr_is_digit(at[strlen(stems[i])]);
	return depth;
}

/* The bodies of nested loops over functions all have one depth. */
static unsigned rank_of(const struct xr_statement *statement)
{
	return 1 + 2 * closure_depth(statement->function) + statement->is_declaration;
}

void xr_drop_closures_of_statements(xr_statements *all, size_t first)
{
	XR_SCRATCH(scratch);
	struct xr_map lowest = { 0 };
	unsigned **ranks = XR_NEW(scratch, unsigned *, all->count - first);
	size_t kept = first;

	for (size_t i = first; i < all->count; i++) {
		const uint64_t key[] = { (uintptr_t)all->items[i].path, all->items[i].line };
		void **slot = xr_map_slot(scratch, &lowest, key, sizeof(key));
		unsigned *rank = ranks[i - first] = *slot = *slot ? *slot : XR_NEW(scratch, unsigned, 1);

		*rank = *rank ? XR_MIN(*rank, rank_of(&all->items[i])) : rank_of(&all->items[i]);
	}
	for (size_t i = first; i < all->count; i++)
		if (rank_of(&all->items[i]) == *ranks[i - first] || !closure_depth(all->items[i].function))
			all->items[kept++] = all->items[i];
	all->count = kept;
}
