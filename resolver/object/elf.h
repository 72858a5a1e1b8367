/*
 * An ELF file's headers, in host order.
 *
 * In a relocatable file every section starts at 0. Opening one gives each loaded section a made-up
 * address of its own, with gaps between them, so that one uint64_t stands for a section and an offset
 * in ET_EXEC, ET_DYN and ET_REL alike, and relocated DWARF tells the sections apart.
 */
#pragma once

#include "arch/abi.h"
#include "input/file.h"

#include <gelf.h>

struct xr_section {
	const char *name;
	uint32_t type, link, info;
	uint64_t flags, address, offset, size, align;
	struct xr_bytes bytes; /* as in the file; none for SHT_NOBITS */
};

struct xr_segment {
	uint32_t type, flags;
	uint64_t address, offset, file_size;
};

struct xr_elf {
	struct xr_file file;
	Elf *handle; /* only while it is being opened, as libelf holds 300 bytes for each section */
	struct xr_arch arch;
	uint16_t type;
	uint32_t flags;
	uint64_t entry;
	XR_VEC(struct xr_section) sections;	  /* by section number */
	XR_VEC(const struct xr_section *) loaded; /* those that take up memory, by address */
	XR_VEC(struct xr_segment) segments;
	struct xr_bytes build_id;
};

/* Of the file's own structures. */
static inline size_t xr_elf_word_size(const struct xr_elf *elf)
{
	return elf->file.bytes.data[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

bool xr_is_elf(struct xr_bytes bytes);
/* Refuses a truncated file and an unknown architecture. */
enum xr_code xr_elf_open(struct xr_arena *arena, const struct xr_file *file, struct xr_elf **out, struct xr_error *err);
/* The same for a machine that is no target, as BPF is. The caller has seen that the header fits `abi`. */
enum xr_code xr_elf_open_as(struct xr_arena *arena, const struct xr_file *file, const struct xr_abi *abi,
			    struct xr_elf **out, struct xr_error *err);
/* Gives a relocatable debug file the section addresses of the binary that it describes. */
void xr_elf_adopt_layout(struct xr_arena *scratch, struct xr_elf *debug, const struct xr_elf *binary);

const struct xr_section *xr_elf_section(const struct xr_elf *elf, const char *name);
const struct xr_section *xr_elf_section_of_type(const struct xr_elf *elf, uint32_t type);
/* The loaded section that holds `address`. */
const struct xr_section *xr_elf_section_at(const struct xr_elf *elf, uint64_t address);
/* False for a debug-only file, whose code sections have no contents. */
bool xr_elf_has_code(const struct xr_elf *elf);
bool xr_elf_has_dwarf(const struct xr_elf *elf);
/* The value of `key=` in a module's .modinfo, or NULL. */
const char *xr_elf_modinfo(const struct xr_elf *elf, const char *key);

/* The common file that dwz moved part of the DWARF to. In that file itself, DWARF 5 gives an empty name. */
struct xr_dwarf_link {
	const char *name; /* NULL if there is none */
	struct xr_bytes id;
};

struct xr_dwarf_link xr_elf_dwarf_link(const struct xr_elf *elf);

struct xr_note {
	const char *owner;
	uint32_t type;
	struct xr_bytes body;
};

/* Steps through the contents of a note section. */
bool xr_next_note(struct xr_reader *notes, struct xr_note *out);

/* One row of .symtab or .dynsym. */
struct xr_elf_symbol {
	const char *name;
	uint64_t value; /* includes the section's made-up address in a relocatable file */
	uint64_t size;
	const struct xr_section *section; /* NULL if undefined or absolute */
	bool absolute;
	uint8_t type, binding, other;
};

struct xr_elf_symbols {
	const struct xr_elf *elf;
	struct xr_bytes rows, names, section_numbers;
	size_t count;
};

/* `table` may be NULL, which gives no symbols. */
struct xr_elf_symbols xr_elf_symbols(const struct xr_elf *elf, const struct xr_section *table);
/* False if `index` is past the end, or the row is damaged. */
bool xr_elf_symbol(const struct xr_elf_symbols *symbols, size_t index, struct xr_elf_symbol *out);
