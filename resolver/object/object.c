#include "object/object.h"

#include "object/packed_kernel.h"
#include "object/relocate.h"

#include <inttypes.h>

const struct xr_elf *xr_object_layout(const struct xr_object *object)
{
	return object->elf ? object->elf : object->debug;
}

enum xr_code xr_object_unpack_debug(struct xr_object *object, struct xr_error *err)
{
	struct xr_file file;

	if (object->debug && object->debug->file.packed_part)
		return xr_unpack_part(object->debug->file.packed_part, err);
	if (!object->packed_debug || (object->debug && xr_elf_has_dwarf(object->debug)))
		return XR_OK;
	XR_SCRATCH(scratch);
	XR_TRY(xr_member_load(object->arena, object->packed_debug, &file, err));
	XR_TRY(xr_elf_open(object->arena, &file, &object->debug, err));
	if (object->elf && object->elf->type == ET_REL)
		xr_elf_adopt_layout(scratch, object->debug, object->elf);
	return XR_OK;
}

bool xr_object_has_code(const struct xr_object *object)
{
	return object->elf || object->regions.count;
}

struct xr_bytes xr_object_bytes(const struct xr_object *object, uint64_t address)
{
	if (object->elf) {
		const struct xr_section *section = xr_elf_section_at(object->elf, address);

		return section ? xr_slice_from(section->bytes, address - section->address) : (struct xr_bytes){ 0 };
	}
	XR_EACH (region, &object->regions)
		if (address >= region->address && address - region->address < region->bytes.size)
			return xr_slice_from(region->bytes, address - region->address);
	return (struct xr_bytes){ 0 };
}

enum xr_code xr_object_table(struct xr_arena *arena, const struct xr_object *object, uint64_t address, uint64_t size,
			     struct xr_bytes *out, struct xr_error *err)
{
	if (object->elf)
		return xr_relocated_bytes(arena, object->elf, address, size, out, err);
	*out = xr_slice(xr_object_bytes(object, address), 0, size);
	return XR_OK;
}

bool xr_object_address_of(const struct xr_object *object, const char *name, uint64_t *out)
{
	const struct xr_symbol *symbol = xr_symtab_find(object->symtab, name);

	if (!symbol || !object->symtab->has_addresses)
		return false;
	*out = symbol->address;
	return true;
}

bool xr_object_range(const struct xr_object *object, const char *start, const char *end, struct xr_range *out)
{
	struct xr_range range;

	if (!xr_object_address_of(object, start, &range.start) || !xr_object_address_of(object, end, &range.end) ||
	    range.end < range.start)
		return false;
	*out = range;
	return true;
}

static const struct xr_section *section_at(const struct xr_object *object, uint64_t address)
{
	const struct xr_elf *layout = xr_object_layout(object);

	return layout ? xr_elf_section_at(layout, address) : NULL;
}

const struct xr_symbol *xr_object_symbol_at(const struct xr_object *object, uint64_t address)
{
	const struct xr_symbol *symbol = xr_symtab_containing(object->symtab, address);

	if (!symbol || !xr_object_layout(object))
		return symbol;
	const struct xr_section *section = section_at(object, address);

	return section && symbol->address >= section->address ? symbol : NULL;
}

uint64_t xr_object_symbol_end(const struct xr_object *object, const struct xr_symbol *symbol)
{
	const struct xr_section *section = section_at(object, symbol->address);
	uint64_t end = xr_symtab_end(object->symtab, symbol);

	return section ? XR_MIN(end, section->address + section->size) : end;
}

const char *xr_object_describe(struct xr_arena *arena, const struct xr_object *object, uint64_t address)
{
	const char *module = object->kind == XR_OBJECT_MODULE ? xr_format(arena, "%s:", object->name) : "";
	const struct xr_symbol *symbol = xr_object_symbol_at(object, address);
	const struct xr_section *section = section_at(object, address);

	if (symbol)
		return xr_format(arena, "%s%s+%" PRIu64, module, symbol->name, address - symbol->address);
	/* A module's addresses are made up, and would mean nothing to the reader. */
	if (section && object->kind == XR_OBJECT_MODULE)
		return xr_format(arena, "%s%s+%" PRIu64, module, section->name, address - section->address);
	return xr_format(arena, "%s0x%" PRIx64, module, address);
}
