#include "raw_dwarf/file.h"

#include "base/parallel.h"
#include "object/relocate.h"

#include <dwarf.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <zstd.h>

enum {
	COMPRESS_ZLIB = 1,
	COMPRESS_ZSTD = 2,
	/* Real DWARF shrinks less than tenfold. This is deflate's own limit; zstd's is far higher. */
	MAX_INFLATION = 1032,
	LONGEST_UNIT_HEADER = 40,
	SMALL_SECTION = 1 << 20,
	MANY_UNITS_SIZE = 32 << 20,
};

const char *const xr_debug_section_names[XR_DEBUG_SECTION_COUNT] = {
	[XR_DEBUG_INFO] = ".debug_info",
	[XR_DEBUG_ABBREV] = ".debug_abbrev",
	[XR_DEBUG_ADDR] = ".debug_addr",
	[XR_DEBUG_ARANGES] = ".debug_aranges",
	[XR_DEBUG_FRAME] = ".debug_frame",
	[XR_DEBUG_LINE] = ".debug_line",
	[XR_DEBUG_LINE_STR] = ".debug_line_str",
	[XR_DEBUG_LOC] = ".debug_loc",
	[XR_DEBUG_LOCLISTS] = ".debug_loclists",
	[XR_DEBUG_RANGES] = ".debug_ranges",
	[XR_DEBUG_RNGLISTS] = ".debug_rnglists",
	[XR_DEBUG_STR] = ".debug_str",
	[XR_DEBUG_STR_OFFSETS] = ".debug_str_offsets",
	[XR_DEBUG_TYPES] = ".debug_types",
};

enum xr_code xr_fail_damaged_dwarf(struct xr_error *err, const struct xr_dwarf_file *file,
				   enum xr_debug_section section, uint64_t offset)
{
	return xr_fail(err, XR_E_FORMAT, file->elf->file.name, "its DWARF is damaged at offset 0x%" PRIx64 " of %s",
		       offset, xr_debug_section_names[section]);
}

/* ---- Sections ---- */

/* A section that cannot be used where it lies in the file. */
struct copy {
	const struct xr_section *section;
	uint64_t compression;
	struct xr_bytes stored;
	uint8_t *contents;
	size_t size;
	bool is_draft; /* so it has the contents already */
};

struct copies {
	const struct xr_elf *elf;
	XR_VEC(struct copy) list;
};

/* Old linkers name a compressed section .zdebug_*, and a split unit's sections end in .dwo. */
static bool is_named(const char *name, const char *plain)
{
	if (name[0] != '.')
		return false;
	const char *stem = name + (name[1] == 'z' ? 2 : 1), *wanted = plain + 1;

	return xr_starts_with(stem, wanted) && (!stem[strlen(wanted)] || xr_equal(stem + strlen(wanted), ".dwo"));
}

static const struct xr_section *find_section(const struct xr_elf *elf, const char *plain)
{
	const struct xr_section *found = NULL;

	/* Type units may have sections of the same name, in groups or ahead of the real one. */
	XR_EACH (section, &elf->sections)
		if (section->bytes.size && !(section->flags & SHF_GROUP) && is_named(section->name, plain) &&
		    (!found || xr_equal(section->name, found->name)))
			found = section;
	return found;
}

static enum xr_code plan_copy(const struct xr_elf *elf, const struct xr_section *section, struct copy *out,
			      struct xr_error *err)
{
	struct xr_reader header = { section->bytes, elf->arch.big_endian, false, 0 };
	size_t word = xr_elf_word_size(elf);
	uint64_t size = section->bytes.size;

	*out = (struct copy){ .section = section };
	if (section->flags & SHF_COMPRESSED) {
		out->compression = xr_read_uint(&header, 4);
		header.position = word;
		size = xr_read_uint(&header, word);
		xr_read_bytes(&header, word);
		if (out->compression != COMPRESS_ZLIB && out->compression != COMPRESS_ZSTD)
			return xr_fail(err, XR_E_FORMAT, elf->file.name, "%s is compressed by neither zlib nor zstd",
				       section->name);
	} else if (xr_starts_with(section->name, ".z") && xr_bytes_start_with(section->bytes, "ZLIB", 4)) {
		header = (struct xr_reader){ section->bytes, true, false, 4 };
		out->compression = COMPRESS_ZLIB;
		size = xr_read_uint(&header, 8);
	}
	out->stored = xr_slice_from(section->bytes, header.position);
	if (header.overrun || size > SIZE_MAX / 2 || (size > SMALL_SECTION && size / MAX_INFLATION > out->stored.size))
		return xr_fail(err, XR_E_FORMAT, elf->file.name, "the compression header of %s is damaged",
			       section->name);
	out->size = (size_t)size;
	return XR_OK;
}

static bool inflate_zlib(const struct copy *copy)
{
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();

	if (!inflater)
		xr_out_of_memory();
	enum libdeflate_result result = libdeflate_zlib_decompress(inflater, copy->stored.data, copy->stored.size,
								   copy->contents, copy->size, NULL);

	libdeflate_free_decompressor(inflater);
	return result == LIBDEFLATE_SUCCESS;
}

static bool fill(const struct copy *copy)
{
	if (copy->compression == COMPRESS_ZLIB)
		return inflate_zlib(copy);
	if (copy->compression == COMPRESS_ZSTD)
		return ZSTD_decompress(copy->contents, copy->size, copy->stored.data, copy->stored.size) == copy->size;
	if (!copy->is_draft)
		memcpy(copy->contents, copy->stored.data, copy->size);
	return true;
}

static enum xr_code fill_or_fail(const struct xr_elf *elf, const struct copy *copy, struct xr_error *err)
{
	if (fill(copy))
		return XR_OK;
	return xr_fail(err, XR_E_FORMAT, elf->file.name, "the compressed data of %s is damaged", copy->section->name);
}

enum xr_code xr_unrelocated_section(struct xr_arena *arena, const struct xr_elf *elf, enum xr_debug_section which,
				    struct xr_bytes *out, struct xr_error *err)
{
	const struct xr_section *section = find_section(elf, xr_debug_section_names[which]);
	struct copy copy = { 0 };

	if (section)
		XR_TRY(plan_copy(elf, section, &copy, err));
	*out = copy.stored;
	if (!copy.compression)
		return XR_OK;
	copy.contents = xr_alloc(arena, copy.size, 1);
	*out = (struct xr_bytes){ copy.contents, copy.size };
	return fill_or_fail(elf, &copy, err);
}

static enum xr_code make_copy(void *context, size_t index, size_t worker, struct xr_error *err)
{
	const struct copies *copies = context;
	const struct copy *copy = &copies->list.items[index];

	(void)worker;
	XR_TRY(fill_or_fail(copies->elf, copy, err));
	return xr_relocate_section(copies->elf, copy->section, copy->contents, copy->size, err);
}

/* libdw 0.188 reads a string up to its NUL, even past the end of its section. So a copy gets one more byte. */
static bool has_nul_behind(const struct xr_elf *elf, const struct xr_section *section)
{
	struct xr_bytes rest = xr_slice_from(elf->file.bytes, section->offset + section->size - 1);

	return rest.data && memchr(rest.data, 0, elf->type == ET_REL ? 1 : rest.size);
}

static enum xr_code load_sections(struct xr_arena *arena, struct xr_dwarf_file *file, size_t jobs, struct xr_error *err)
{
	struct copies copies = { .elf = file->elf };

	for (size_t i = 0; i < XR_DEBUG_SECTION_COUNT; i++) {
		const struct xr_section *section = find_section(file->elf, xr_debug_section_names[i]);
		struct copy copy;

		if (!section)
			continue;
		XR_TRY(plan_copy(file->elf, section, &copy, err));
		file->sections[i] = section->bytes;
		if (!copy.compression && !xr_needs_relocating(file->elf, section) && has_nul_behind(file->elf, section))
			continue;
		copy.contents = copy.compression ? NULL : xr_add_draft(arena, file, i, section);
		copy.is_draft = copy.contents;
		if (!copy.is_draft)
			copy.contents = xr_alloc(arena, copy.size + 1, 1);
		file->sections[i] = (struct xr_bytes){ copy.contents, copy.size };
		XR_PUSH(arena, &copies.list, copy);
	}
	if (file->sections[XR_DEBUG_INFO].size < SMALL_SECTION)
		jobs = 1;
	return xr_parallel(jobs, copies.list.count, make_copy, &copies, err);
}

struct xr_bytes xr_dwarf_file_section(const struct xr_dwarf_file *file, const char *name)
{
	for (size_t i = 0; i < XR_DEBUG_SECTION_COUNT; i++)
		if (xr_equal(xr_debug_section_names[i], name))
			return xr_section_reader(file, i, 0).bytes;
	return (struct xr_bytes){ 0 };
}

/* ---- Units ---- */

uint8_t xr_read_initial_length(struct xr_reader *reader)
{
	uint64_t length = xr_read_uint(reader, 4);
	uint8_t offset_size = length == UINT32_MAX ? 8 : 4;

	if (offset_size == 8)
		length = xr_read_uint(reader, 8);
	if (!reader->overrun && xr_slice(reader->bytes, reader->position, length).data)
		reader->bytes.size = (size_t)(reader->position + length);
	else
		reader->overrun = true;
	return offset_size;
}

static bool read_unit_header(const struct xr_dwarf_file *file, uint64_t offset, struct xr_unit *unit)
{
	struct xr_bytes rest = xr_slice_from(file->sections[XR_DEBUG_INFO], offset);
	uint8_t header[LONGEST_UNIT_HEADER] = { 0 };
	/* It has the size of the rest, so that the unit's length is checked, but reads no further than a header. */
	struct xr_reader reader = { { header, rest.size }, file->big_endian, false, 0 };

	xr_file_peek(&file->elf->file, xr_slice(rest, 0, XR_MIN(rest.size, sizeof(header))), header);
	*unit = (struct xr_unit){ .file = file, .offset = offset, .type = DW_UT_compile };
	unit->offset_size = xr_read_initial_length(&reader);
	uint64_t version = xr_read_uint(&reader, 2);

	if (version >= 5) {
		unit->type = (uint8_t)xr_read_uint(&reader, 1);
		unit->address_size = (uint8_t)xr_read_uint(&reader, 1);
	}
	unit->abbrev_offset = xr_read_uint(&reader, unit->offset_size);
	if (version < 5)
		unit->address_size = (uint8_t)xr_read_uint(&reader, 1);
	if (unit->type == DW_UT_skeleton || unit->type == DW_UT_split_compile)
		unit->split_id = xr_read_uint(&reader, 8);
	if (unit->type == DW_UT_type || unit->type == DW_UT_split_type)
		xr_read_bytes(&reader, 8U + unit->offset_size);
	unit->version = (uint8_t)version;
	unit->root = offset + reader.position;
	unit->end = offset + reader.bytes.size;
	return !reader.overrun && version >= 2 && version <= 5 && (unit->address_size == 4 || unit->address_size == 8);
}

/* Units that follow each other. Each header costs a system call, and only it says where the next one is. */
struct unit_run {
	struct xr_arena *arena;
	const struct xr_dwarf_file *file;
	uint64_t offset, end;
	XR_VEC(struct xr_unit) units;
};

static enum xr_code read_run(void *runs, size_t index, size_t worker, struct xr_error *err)
{
	struct unit_run *run = (struct unit_run *)runs + index;
	struct xr_unit unit;

	(void)worker, (void)err;
	for (; run->offset < run->end && read_unit_header(run->file, run->offset, &unit); run->offset = unit.end)
		XR_PUSH(run->arena, &run->units, unit);
	return XR_OK;
}

/* Where a unit near the middle begins, if .debug_aranges is to be believed; or 0. */
static uint64_t guess_middle_unit(const struct xr_dwarf_file *file)
{
	struct xr_reader set = xr_section_reader(file, XR_DEBUG_ARANGES, 0);
	size_t size = set.bytes.size, offset_size = xr_read_initial_length(&set);

	while (!set.overrun && set.bytes.size < size / 2) {
		set = xr_section_reader(file, XR_DEBUG_ARANGES, set.bytes.size);
		offset_size = xr_read_initial_length(&set);
	}
	xr_read_bytes(&set, 2);
	return xr_read_uint(&set, offset_size);
}

static enum xr_code list_units(struct xr_arena *arena, struct xr_dwarf_file *file, size_t jobs, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	uint64_t size = file->sections[XR_DEBUG_INFO].size;
	uint64_t middle = size >= MANY_UNITS_SIZE ? guess_middle_unit(file) : 0;
	struct unit_run runs[] = { { scratch, file, 0, XR_MIN(middle, size), { 0 } },
				   { xr_arena_child(scratch), file, middle, size, { 0 } } };

	XR_TRY(xr_parallel(middle ? jobs : 1, XR_COUNT(runs), read_run, runs, err));
	if (runs[0].offset != middle) {
		runs[1] = (struct unit_run){ scratch, file, runs[0].offset, size, { 0 } };
		XR_TRY(read_run(runs, 1, 0, err));
	}
	if (runs[1].offset < size)
		return xr_fail_damaged_dwarf(err, file, XR_DEBUG_INFO, runs[1].offset);
	XR_RESERVE(arena, &file->units, runs[0].units.count + runs[1].units.count);
	for (size_t i = 0; i < XR_COUNT(runs); i++)
		XR_EACH (unit, &runs[i].units)
			XR_PUSH(arena, &file->units, *unit);
	return XR_OK;
}

enum xr_code xr_dwarf_file_load(struct xr_arena *arena, const struct xr_elf *elf, size_t jobs,
				struct xr_dwarf_file **out, struct xr_error *err)
{
	struct xr_dwarf_file *file = XR_NEW(arena, struct xr_dwarf_file, 1);

	file->elf = elf;
	file->big_endian = elf->arch.big_endian;
	XR_TRY(load_sections(arena, file, jobs, err));
	XR_TRY(list_units(arena, file, jobs, err));
	*out = file;
	return XR_OK;
}

const struct xr_unit *xr_unit_holding(const struct xr_dwarf_file *file, uint64_t offset)
{
	size_t low = 0, high = file->units.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (file->units.items[middle].end <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < file->units.count ? &file->units.items[low] : NULL;
}
