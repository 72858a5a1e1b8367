#include "args/neighbours.h"

#include "object/symbol_name.h"

enum {
	REACH = 128 << 10
};

xr_neighbours xr_neighbours_of(struct xr_arena *arena, const struct xr_object *object, const struct xr_symbol *function)
{
	const xr_symbol_list *symbols = &object->symtab->symbols;
	const uint64_t entry = function->address;
	const size_t middle = xr_symtab_lower_bound(object->symtab, entry);
	bool in_reach[2] = { true, true };
	xr_neighbours found = { 0 };

	for (size_t turn = 0; in_reach[0] || in_reach[1]; turn++) {
		const bool below = turn % 2;
		const size_t index = below ? middle - 1 - turn / 2 : middle + turn / 2;
		const struct xr_symbol *symbol = index < symbols->count ? &symbols->items[index] : NULL;

		in_reach[below] = symbol && (below ? entry - symbol->address : symbol->address - entry) < REACH;
		if (in_reach[below] && xr_symbol_is_code(symbol) && xr_symbol_role(symbol->name) <= XR_ROLE_PART &&
		    symbol == xr_symtab_containing(object->symtab, symbol->address))
			XR_PUSH(arena, &found, symbol);
	}
	return found;
}
