/* Applies relocations by the ABI's table: REL and RELA, to a copy of the bytes. */
#pragma once

#include "base/range.h"
#include "object/elf.h"

struct xr_relocation {
	uint64_t position; /* r_offset */
	uint32_t symbol, type;
	bool has_addend; /* otherwise the field holds it */
	uint64_t addend; /* sign-extended */
};

/* A row of a REL or RELA section; false past its end. */
bool xr_relocation_at(const struct xr_elf *elf, const struct xr_section *table, size_t index,
		      struct xr_relocation *out);
/* Whether a relocation of any type starts at `address`. */
bool xr_is_relocated(const struct xr_elf *elf, uint64_t address);

/* Whether xr_relocate_section has anything to do. */
bool xr_needs_relocating(const struct xr_elf *elf, const struct xr_section *section);
/*
 * Relocates `contents`, the (decompressed) bytes of one section of a relocatable file, in place. Does nothing
 * to other files, whose .rela sections are already applied. Undefined symbols count as 0.
 */
enum xr_code xr_relocate_section(const struct xr_elf *elf, const struct xr_section *section, uint8_t *contents,
				 size_t size, struct xr_error *err);
/* The section's one table, if its records are in order and none refers to the section itself; else NULL. */
const struct xr_section *xr_table_for_parts(const struct xr_elf *elf, const struct xr_section *section);
/* As xr_relocate_section, but only the records of such a table that lie in `part`. */
enum xr_code xr_relocate_part(const struct xr_elf *elf, const struct xr_section *table, uint8_t *contents, size_t size,
			      struct xr_range part, struct xr_error *err);
/*
 * For a table of a module's uncompressed debug section, of which `contents` is a copy: applies the records that do
 * not depend on where sections are loaded, and copies the others to `rest`. Returns their size.
 */
size_t xr_apply_offsets(const struct xr_elf *elf, const struct xr_section *table, uint8_t *contents, uint8_t *rest);

/*
 * The bytes at `address` as they would be once loaded at the link address: with a module's relocations,
 * or a linked file's dynamic ones, applied. Empty if the file does not hold the whole range.
 */
enum xr_code xr_relocated_bytes(struct xr_arena *arena, const struct xr_elf *elf, uint64_t address, uint64_t size,
				struct xr_bytes *out, struct xr_error *err);
