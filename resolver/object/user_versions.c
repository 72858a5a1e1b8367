#include "object/user_versions.h"

#include "object/user_cache.h"

enum {
	VERSION_HIDDEN = 0x8000, /* in a row of .gnu.version; the other bits are the version's number */
	MAX_VERSION_NAME = 1024, /* every symbol of that version has a copy */
};

static struct xr_reader reader_of(const struct xr_elf *elf, const struct xr_section *section)
{
	return (struct xr_reader){ .bytes = section ? section->bytes : (struct xr_bytes){ 0 },
				   .big_endian = elf->arch.big_endian };
}

/* The names in .gnu.version_d, by number. Its records are the same in both ELF classes. */
static const char **read_version_names(struct xr_arena *arena, const struct xr_elf *elf)
{
	const char **names = XR_NEW(arena, const char *, VERSION_HIDDEN);
	const struct xr_section *section = xr_elf_section_of_type(elf, SHT_GNU_verdef);
	struct xr_reader reader = reader_of(elf, section);

	if (!section || section->link >= elf->sections.count)
		return names;
	for (uint64_t start = 0, next = 1; next && !reader.overrun; start += next) {
		reader.position = start + offsetof(Elf64_Verdef, vd_flags);
		uint64_t flags = xr_read_uint(&reader, 2);
		uint64_t number = xr_read_uint(&reader, 2);

		reader.position = start + offsetof(Elf64_Verdef, vd_aux);
		uint64_t first_name = xr_read_uint(&reader, 4);

		next = xr_read_uint(&reader, 4);
		reader.position = start + first_name;
		struct xr_bytes name =
			xr_slice_from(elf->sections.items[section->link].bytes, xr_read_uint(&reader, 4));

		if (!reader.overrun && !(flags & VER_FLG_BASE) && number < VERSION_HIDDEN)
			names[number] = xr_string_at(xr_slice_head(name, MAX_VERSION_NAME), 0);
	}
	return names;
}

static void read_symbols(struct xr_arena *arena, const struct xr_elf *elf, struct xr_dynamic_symbols *out)
{
	XR_SCRATCH(scratch);
	const char **names = read_version_names(scratch, elf);
	struct xr_elf_symbols rows = xr_elf_symbols(elf, xr_elf_section_of_type(elf, SHT_DYNSYM));
	struct xr_reader numbers = reader_of(elf, xr_elf_section_of_type(elf, SHT_GNU_versym));

	XR_RESERVE(arena, &out->list, rows.count);
	for (size_t i = 0; i < rows.count; i++) {
		uint64_t number = xr_read_uint(&numbers, 2);
		struct xr_dynamic_symbol symbol = { .version = names[number % VERSION_HIDDEN] };

		if (!xr_elf_symbol(&rows, i, &symbol.row) || !*symbol.row.name)
			continue;
		symbol.hidden = symbol.version && (number & VERSION_HIDDEN);
		XR_PUSH(arena, &out->list, symbol);
		if (symbol.version)
			xr_set_add(arena, &out->versions, symbol.version);
	}
}

const struct xr_dynamic_symbols *xr_dynamic_symbols_of(struct xr_object *object)
{
	struct xr_user_cache *cache = xr_user_cache_of(object);

	if (cache->dynamic_symbols)
		return cache->dynamic_symbols;
	struct xr_dynamic_symbols *symbols = XR_NEW(object->arena, struct xr_dynamic_symbols, 1);

	if (object->elf)
		read_symbols(object->arena, object->elf, symbols);
	for (size_t i = symbols->list.count; i--;) {
		struct xr_dynamic_symbol *symbol = &symbols->list.items[i];

		symbol->next = xr_map_get(&symbols->by_name, symbol->row.name);
		xr_map_put(object->arena, &symbols->by_name, symbol->row.name, symbol);
	}
	return cache->dynamic_symbols = symbols;
}

bool xr_user_imports(struct xr_object *object, const char *name)
{
	const struct xr_dynamic_symbol *symbol =
		object->kind == XR_OBJECT_USER ? xr_map_get(&xr_dynamic_symbols_of(object)->by_name, name) : NULL;

	return symbol && !symbol->row.section && !symbol->row.absolute;
}

const char *xr_versioned_name(struct xr_arena *arena, const struct xr_dynamic_symbol *symbol)
{
	return symbol->hidden ? xr_format(arena, "%s@%s", symbol->row.name, symbol->version) : symbol->row.name;
}
