#include "target/user_symtab.h"

#include "input/decompress.h"
#include "object/elf_symtab.h"
#include "object/go_symbols.h"
#include "object/symbol_name.h"
#include "object/user_layout.h"
#include "object/user_versions.h"
#include "target/debug_file.h"

#define MINI_DEBUG_INFO ".gnu_debugdata"

static const struct xr_section *symtab_of(const struct xr_elf *elf)
{
	return elf ? xr_elf_section_of_type(elf, SHT_SYMTAB) : NULL;
}

struct collector {
	struct xr_object *object;
	struct xr_symbol_converter converter;
	xr_symbol_list symbols;
};

static void add_row(struct collector *collector, const struct xr_elf_symbol *row)
{
	struct xr_symbol symbol;

	/* Mapping symbols and the assembler's own labels. */
	if (row->type == STT_NOTYPE && xr_kallsyms_omits(row->name))
		return;
	if (row->section && xr_convert_symbol(&collector->converter, row, &symbol))
		XR_PUSH(collector->object->arena, &collector->symbols, symbol);
	if (xr_convert_descriptor(&collector->converter, row, &symbol))
		XR_PUSH(collector->object->arena, &collector->symbols, symbol);
}

static void add_dynamic_symbols(struct collector *collector)
{
	XR_EACH (symbol, &xr_dynamic_symbols_of(collector->object)->list) {
		struct xr_elf_symbol row = symbol->row;

		row.name = xr_versioned_name(collector->object->arena, symbol);
		add_row(collector, &row);
	}
}

static void add_symtab(struct collector *collector, const struct xr_elf *elf)
{
	const struct xr_object *object = collector->object;
	struct xr_elf_symbols rows = xr_elf_symbols(elf, symtab_of(elf));
	uint64_t bias = object->elf ? xr_prelink_bias(object->elf, elf) : 0;
	struct xr_elf_symbol row;

	for (size_t i = 0; i < rows.count; i++) {
		if (!xr_elf_symbol(&rows, i, &row))
			continue;
		const char *default_version = strstr(row.name, "@@");

		if (default_version)
			row.name = xr_strndup(object->arena, row.name, (size_t)(default_version - row.name));
		row.value += bias;
		add_row(collector, &row);
	}
}

/* An ELF file, compressed, with the function symbols that .dynsym lacks. */
static enum xr_code add_mini_debug_info(struct collector *collector, struct xr_error *err)
{
	const struct xr_object *object = collector->object;
	const struct xr_section *section = xr_elf_section(object->elf, MINI_DEBUG_INFO);
	struct xr_elf *elf;

	if (!section)
		return XR_OK;
	struct xr_file file = { .name = xr_format(object->arena, "%s(%s)", object->file_name, MINI_DEBUG_INFO) };

	XR_TRY(xr_decompress(object->arena, file.name, section->bytes, 1, &file.bytes, err));
	XR_TRY(xr_elf_open(object->arena, &file, &elf, err));
	if (!xr_arch_equal(elf->arch, object->arch))
		return xr_fail(err, XR_E_MISMATCH, file.name, "it is for %s, but the binary is for %s",
			       xr_arch_name(elf->arch), xr_arch_name(object->arch));
	add_symtab(collector, elf);
	return XR_OK;
}

static int by_address_and_name(const void *left, const void *right)
{
	const struct xr_symbol *a = left, *b = right;

	if (a->address != b->address)
		return XR_ORDER(a->address, b->address);
	int order = strcmp(a->name, b->name);

	return order ? order : XR_ORDER(b->global, a->global);
}

/* The tables overlap. */
static void drop_repeats(xr_symbol_list *symbols)
{
	size_t kept = 0;

	XR_SORT(symbols, by_address_and_name);
	XR_EACH (symbol, symbols) {
		const struct xr_symbol *last = kept ? &symbols->items[kept - 1] : NULL;

		if (!last || last->address != symbol->address || !xr_equal(last->name, symbol->name))
			symbols->items[kept++] = *symbol;
	}
	symbols->count = kept;
}

enum xr_code xr_load_user_symbols(struct xr_target *target, struct xr_object *object, struct xr_error *err)
{
	struct collector collector = { .object = object };

	XR_TRY(xr_find_debug_file(target, object, err));
	if (object->elf && object->debug)
		xr_borrow_sections(object->arena, object->elf, object->debug);
	XR_TRY(xr_symbol_converter_for(object->arena, xr_object_layout(object), &collector.converter, err));
	add_dynamic_symbols(&collector);
	if (symtab_of(object->elf))
		add_symtab(&collector, object->elf);
	if (object->debug != object->elf && symtab_of(object->debug))
		add_symtab(&collector, object->debug);
	else if (object->elf && !symtab_of(object->elf))
		XR_TRY(add_mini_debug_info(&collector, err));
	if (object->elf && xr_user_is_stripped(object))
		XR_TRY(xr_add_go_symbols(object->arena, object->elf, &collector.symbols, err));
	drop_repeats(&collector.symbols);

	struct xr_symtab *symtab = xr_symtab_new(object->arena, collector.symbols, 1);

	symtab->from_elf = true;
	symtab->has_addresses = true; /* even if all are 0: only kallsyms hides them */
	object->symtab = symtab;
	return XR_OK;
}

bool xr_user_is_stripped(const struct xr_object *object)
{
	return !symtab_of(object->elf) && !symtab_of(object->debug) &&
	       !(object->elf && xr_elf_section(object->elf, MINI_DEBUG_INFO));
}
