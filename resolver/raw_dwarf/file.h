/* The debug sections of one ELF file, inflated and relocated, and the units in them. */
#pragma once

#include "object/elf.h"

#include <elfutils/libdw.h>

enum xr_debug_section {
	XR_DEBUG_INFO, /* first, so that the longest job starts first */
	XR_DEBUG_ABBREV,
	XR_DEBUG_ADDR,
	XR_DEBUG_ARANGES,
	XR_DEBUG_FRAME,
	XR_DEBUG_LINE,
	XR_DEBUG_LINE_STR,
	XR_DEBUG_LOC,
	XR_DEBUG_LOCLISTS,
	XR_DEBUG_RANGES,
	XR_DEBUG_RNGLISTS,
	XR_DEBUG_STR,
	XR_DEBUG_STR_OFFSETS,
	XR_DEBUG_TYPES,
	XR_DEBUG_SECTION_COUNT,
};

extern const char *const xr_debug_section_names[XR_DEBUG_SECTION_COUNT];

/* A unit's header. Offsets count from the start of .debug_info. Threads share these, so they never change. */
struct xr_unit {
	const struct xr_dwarf_file *file;
	const struct xr_unit *skeleton; /* for a unit in a .dwo file, its other half */
	uint64_t offset, root, end;
	uint64_t abbrev_offset;
	uint64_t split_id; /* DWARF 5 has it in the header */
	uint8_t version, type, offset_size, address_size;
};

typedef XR_VEC(const struct xr_unit *) xr_units;

struct xr_dwarf_file {
	const struct xr_elf *elf;
	bool big_endian;
	bool is_packaged; /* it is one unit's share of a .dwp file */
	struct xr_bytes sections[XR_DEBUG_SECTION_COUNT];
	XR_VEC(struct xr_unit) units;
	const struct xr_dwarf_file *common; /* what dwz moved out of it, or NULL */
	struct xr_drafts *drafts;	    /* or NULL */
	Dwarf *handle;			    /* see xr_dwarf_file_begin */
};

enum xr_code xr_dwarf_file_load(struct xr_arena *arena, const struct xr_elf *elf, size_t jobs,
				struct xr_dwarf_file **out, struct xr_error *err);
/* supplement.c: for a file that refers to its common file through .debug_sup. */
enum xr_code xr_respell_supplement_forms(struct xr_arena *arena, struct xr_dwarf_file *file, struct xr_error *err);
/* libdw_file.c: sets file->handle to libdw's view of the sections as they are now. */
enum xr_code xr_dwarf_file_begin(struct xr_arena *arena, struct xr_dwarf_file *file, struct xr_error *err);
/* For the file that a Dwarf_Die came from, which may be a .dwo. */
struct xr_bytes xr_section_of_handle(Dwarf *handle, enum xr_debug_section wanted);
struct xr_bytes xr_dwarf_file_section(const struct xr_dwarf_file *file, const char *name);
/* One section, inflated, without the work of loading the file. Empty if there is none. */
enum xr_code xr_unrelocated_section(struct xr_arena *arena, const struct xr_elf *elf, enum xr_debug_section which,
				    struct xr_bytes *out, struct xr_error *err);
/* The unit that holds this offset in .debug_info, or NULL. */
const struct xr_unit *xr_unit_holding(const struct xr_dwarf_file *file, uint64_t offset);

/* ---- drafts.c ---- */

/* Room in which to relocate a module's section, with its contents; NULL if it must be copied instead. */
uint8_t *xr_add_draft(struct xr_arena *arena, struct xr_dwarf_file *file, enum xr_debug_section which,
		      const struct xr_section *section);
/* Gives their memory back. Names stay valid, but all else must be restored before it is read again. */
void xr_discard_drafts(struct xr_arena *arena, struct xr_dwarf_file *file);
/* At most what that would give back. */
size_t xr_drafts_size(const struct xr_dwarf_file *file);
/* These do nothing to what is in place, and only then may threads call them at once. */
void xr_restore_section(const struct xr_dwarf_file *file, enum xr_debug_section which);
void xr_restore_unit(const struct xr_unit *unit);
/* All but .debug_info. */
void xr_restore_tables(const struct xr_dwarf_file *file, bool for_libdw);

/* A unit of .debug_info is restored by xr_view_unit. */
static inline struct xr_reader xr_section_reader(const struct xr_dwarf_file *file, enum xr_debug_section section,
						 uint64_t position)
{
	if (section != XR_DEBUG_INFO && file->drafts)
		xr_restore_section(file, section);
	return (struct xr_reader){ file->sections[section], file->big_endian, false, position };
}

/* Reads the length that begins a unit or table, and cuts the reader off at its end. Returns the size of an offset. */
uint8_t xr_read_initial_length(struct xr_reader *reader);
enum xr_code xr_fail_damaged_dwarf(struct xr_error *err, const struct xr_dwarf_file *file,
				   enum xr_debug_section section, uint64_t offset);
