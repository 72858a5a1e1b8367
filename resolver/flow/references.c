#include "flow/references.h"

#include "flow/values.h"
#include "object/user_cache.h"

/* From the cheapest search of a function's code to the dearest. */
enum depth {
	UNSEARCHED,
	CALLS,
	ADDRESSES,
};

/* By the index of the first symbol at each address. */
struct xr_references {
	bool *is_referred_to;
	uint8_t *depths;
	enum depth least; /* to which every function was searched */
};

enum {
	LOW_WORD = 4 /* bytes of an address that are compared */
};

static size_t index_of(const struct xr_object *object, const struct xr_symbol *symbol)
{
	return xr_symtab_lower_bound(object->symtab, symbol->address);
}

/* `from` may be NULL. */
static void add_reference(struct xr_object *object, const struct xr_symbol *from, uint64_t address)
{
	const struct xr_symbol *to = xr_symtab_containing(object->symtab, address);

	if (to && address - to->address <= (uint64_t)to->local_entry + to->thumb &&
	    !(from && from->address == to->address))
		object->user->references->is_referred_to[index_of(object, to)] = true;
}

/* `near` gives the upper half of each address. */
static void search_words(struct xr_object *object, struct xr_bytes bytes, size_t stride, uint64_t near)
{
	for (size_t offset = 0; offset + LOW_WORD <= bytes.size; offset += stride)
		add_reference(object, NULL,
			      near >> 32 << 32 | xr_uint_at(bytes, offset, LOW_WORD, object->arch.big_endian));
}

/* That takes in the dynamic symbols and relocations. The unwinder's tables name every function. */
static void search_data(struct xr_object *object)
{
	add_reference(object, NULL, object->elf->entry);
	XR_EACH (section, &object->elf->sections)
		if ((section->flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC &&
		    !xr_starts_with(section->name, ".eh_frame"))
			search_words(object, section->bytes, LOW_WORD, section->address);
}

static struct xr_references *references_of(struct xr_object *object)
{
	struct xr_user_cache *cache = xr_user_cache_of(object);
	const size_t count = object->symtab->symbols.count;

	if (!cache->references) {
		const struct xr_references none = { XR_NEW(object->arena, bool, count),
						    XR_NEW(object->arena, uint8_t, count), UNSEARCHED };

		cache->references = xr_memdup(object->arena, &none, sizeof(none));
		search_data(object);
	}
	return cache->references;
}

static void search_code(struct xr_object *object, const struct xr_symbol *function, enum depth depth)
{
	XR_SCRATCH(scratch);
	const struct xr_flow flow = xr_flow_of(scratch, object, function);
	struct xr_values values = xr_new_values(scratch, object, &flow);

	XR_EACH (step, &flow.steps)
		if (step->target)
			add_reference(object, function, step->target);
	if (depth == CALLS)
		return;
	values.is_hasty = true;
	XR_EACH (part, &flow.parts)
		search_words(object, xr_slice_head(xr_object_bytes(object, part->start), part->end - part->start), 1,
			     part->start);
	XR_EACH (step, &flow.steps)
		XR_EACH (operation, xr_operations_of(&values, step)) {
			const struct xr_held value = xr_values_are_exhausted(&values) || operation->kind != XR_ASSIGNS
							     ? (struct xr_held){ 0 }
							     : xr_value_of_sum(&values, step, operation);

			if (!value.unknown.source)
				add_reference(object, function, value.constant);
		}
}

static void search_symbol(struct xr_object *object, size_t index, enum depth depth)
{
	const xr_symbol_list *symbols = &object->symtab->symbols;

	if (index >= symbols->count || !xr_symbol_is_code(&symbols->items[index]) ||
	    object->user->references->depths[index] >= depth)
		return;
	object->user->references->depths[index] = depth;
	search_code(object, &symbols->items[index], depth);
}

bool xr_is_referred_to(struct xr_object *object, const struct xr_symbol *function)
{
	const size_t count = object->symtab->symbols.count, index = index_of(object, function);

	if (!object->elf)
		return true;
	struct xr_references *known = references_of(object);

	/* Most functions are called from nearby. */
	for (; known->least < ADDRESSES; known->least++)
		for (size_t distance = 0; distance < count; distance++) {
			if (known->is_referred_to[index])
				return true;
			search_symbol(object, index + distance, known->least + 1);
			search_symbol(object, index - distance, known->least + 1);
		}
	return known->is_referred_to[index];
}
