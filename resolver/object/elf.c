#include "object/elf.h"

#include "base/map.h"
#include "object/elf_overlap.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>

enum {
	/* Made-up addresses avoid 0, which DWARF gives to discarded code, and keep a section's end out of the next. */
	FIRST_SECTION_ADDRESS = 0x10000,
	SECTION_GAP = 0x100,
	MAX_HONOURED_ALIGNMENT = 0x10000,
};

bool xr_is_elf(struct xr_bytes bytes)
{
	return xr_bytes_start_with(bytes, ELFMAG, SELFMAG);
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static void end_elf(void *handle)
{
	elf_end(handle);
}

static enum xr_code damaged(const struct xr_elf *elf, const char *part, struct xr_error *err)
{
	return xr_fail(err, XR_E_FORMAT, elf->file.name, "damaged or truncated ELF file: cannot read %s: %s", part,
		       elf_errmsg(-1));
}

static enum xr_code require_inside(const struct xr_elf *elf, const char *part, uint64_t offset, uint64_t size,
				   struct xr_error *err)
{
	if (xr_slice(elf->file.bytes, offset, size).data)
		return XR_OK;
	return xr_fail(err, XR_E_FORMAT, elf->file.name,
		       "truncated ELF file: %s (%" PRIu64 " bytes at offset %" PRIu64
		       ") lies past its end at %zu; copy the file again",
		       part, size, offset, elf->file.bytes.size);
}

static enum xr_code read_header(struct xr_elf *elf, struct xr_error *err)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(elf->handle, &header))
		return damaged(elf, "its header", err);
	uint8_t word_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	bool big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;

	elf->type = header.e_type;
	elf->flags = header.e_flags;
	elf->entry = header.e_entry;
	if (elf->type != ET_EXEC && elf->type != ET_DYN && elf->type != ET_REL)
		return xr_fail(err, XR_E_FORMAT, elf->file.name,
			       "ELF type %u is not a kernel, module, program or library", elf->type);
	elf->arch.big_endian = big_endian;
	if (!elf->arch.abi && !xr_arch_from_elf(header.e_machine, word_size, big_endian, header.e_flags, &elf->arch))
		return xr_fail(err, XR_E_FORMAT, elf->file.name,
			       "unsupported architecture: ELF machine %u, %u-bit, %s-endian", header.e_machine,
			       word_size * 8U, big_endian ? "big" : "little");
	/* libelf takes a table that is cut short for an empty one. With extended numbering, row 0 has the count. */
	if (header.e_shoff)
		XR_TRY(require_inside(elf, "the section table", header.e_shoff,
				      XR_MAX(header.e_shnum, 1) * gelf_fsize(elf->handle, ELF_T_SHDR, 1, EV_CURRENT),
				      err));
	if (header.e_phnum && header.e_phnum != PN_XNUM)
		XR_TRY(require_inside(elf, "the segment table", header.e_phoff,
				      gelf_fsize(elf->handle, ELF_T_PHDR, header.e_phnum, EV_CURRENT), err));
	size_t count;

	if (elf_getshdrnum(elf->handle, &count) != 0 || (header.e_shoff && !count))
		return xr_fail(err, XR_E_FORMAT, elf->file.name, "truncated ELF file: its section table is incomplete");
	return XR_OK;
}

static enum xr_code read_sections(struct xr_arena *arena, struct xr_elf *elf, struct xr_error *err)
{
	size_t count, names_index;
	GElf_Shdr names_header;

	if (elf_getshdrnum(elf->handle, &count) != 0 || elf_getshdrstrndx(elf->handle, &names_index) != 0)
		return damaged(elf, "the section table", err);
	if (!count)
		return XR_OK;
	if (!gelf_getshdr(elf_getscn(elf->handle, names_index), &names_header))
		return damaged(elf, "the section names", err);
	struct xr_bytes names = xr_slice(elf->file.bytes, names_header.sh_offset, names_header.sh_size);

	while (names.size && names.data[names.size - 1]) /* or each name would be searched for its end */
		names.size--;
	XR_RESERVE(arena, &elf->sections, count);
	for (size_t i = 0; i < count; i++) {
		GElf_Shdr header;

		if (!gelf_getshdr(elf_getscn(elf->handle, i), &header))
			return damaged(elf, "the section table", err);
		const char *name = xr_string_at(names, header.sh_name);
		struct xr_section section = {
			.name = name ? name : "",
			.type = header.sh_type,
			.link = header.sh_link,
			.info = header.sh_info,
			.flags = header.sh_flags,
			.address = header.sh_addr,
			.offset = header.sh_offset,
			.size = i ? header.sh_size : 0,
			.align = header.sh_addralign,
		};

		if (section.type != SHT_NOBITS && section.type != SHT_NULL && section.size) {
			XR_TRY(require_inside(elf, *section.name ? section.name : "a section", section.offset,
					      section.size, err));
			section.bytes = xr_slice(elf->file.bytes, section.offset, section.size);
		}
		XR_PUSH(arena, &elf->sections, section);
	}
	return XR_OK;
}

static enum xr_code read_segments(struct xr_arena *arena, struct xr_elf *elf, struct xr_error *err)
{
	size_t count;

	if (elf_getphdrnum(elf->handle, &count) != 0)
		return damaged(elf, "the segment table", err);
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr header;

		if (!gelf_getphdr(elf->handle, (int)i, &header))
			return damaged(elf, "the segment table", err);
		/* A debug-only file keeps the segments of its binary, so only a file without sections is held to them.
		 */
		if (!elf->sections.count && header.p_type == PT_LOAD)
			XR_TRY(require_inside(elf, "a segment", header.p_offset, header.p_filesz, err));
		XR_PUSH(arena, &elf->segments,
			(struct xr_segment){ header.p_type, header.p_flags, header.p_vaddr, header.p_offset,
					     header.p_filesz });
	}
	return XR_OK;
}

/* Places `section` at or after `address`, and returns where the next may go. */
static uint64_t place_section(struct xr_section *section, uint64_t address)
{
	uint64_t align = XR_MIN(XR_MAX(section->align, (uint64_t)SECTION_GAP), (uint64_t)MAX_HONOURED_ALIGNMENT);

	section->address = (address + align - 1) / align * align;
	return section->address + XR_MIN(section->size, (uint64_t)UINT32_MAX) + SECTION_GAP;
}

static void lay_out(struct xr_elf *elf)
{
	uint64_t next = FIRST_SECTION_ADDRESS;

	XR_EACH (section, &elf->sections) {
		section->address = 0;
		if (section->flags & SHF_ALLOC)
			next = place_section(section, next);
	}
}

static int compare_section_addresses(const void *a, const void *b)
{
	const struct xr_section *left = *(const struct xr_section *const *)a;
	const struct xr_section *right = *(const struct xr_section *const *)b;

	return left->address != right->address ? XR_ORDER(left->address, right->address) : XR_ORDER(left, right);
}

static void index_loaded_sections(struct xr_arena *arena, struct xr_elf *elf)
{
	XR_EACH (section, &elf->sections) {
		bool per_thread = section->type == SHT_NOBITS && section->flags & SHF_TLS; /* overlaps what follows */

		if (section->flags & SHF_ALLOC && section->size && !per_thread)
			XR_PUSH(arena, &elf->loaded, section);
	}
	XR_SORT(&elf->loaded, compare_section_addresses);
}

static struct xr_bytes build_id_in(const struct xr_elf *elf, struct xr_bytes contents)
{
	struct xr_reader notes = { .bytes = contents, .big_endian = elf->arch.big_endian };
	struct xr_note note;

	while (xr_next_note(&notes, &note))
		if (note.type == NT_GNU_BUILD_ID && xr_equal(note.owner, "GNU"))
			return note.body;
	return (struct xr_bytes){ 0 };
}

static void find_build_id(struct xr_elf *elf)
{
	/* Some architectures link the kernel's .notes as plain data. */
	XR_EACH (section, &elf->sections)
		if (!elf->build_id.size && (section->type == SHT_NOTE || xr_equal(section->name, ".notes")))
			elf->build_id = build_id_in(elf, section->bytes);
	XR_EACH (segment, &elf->segments)
		if (!elf->build_id.size && !elf->sections.count && segment->type == PT_NOTE)
			elf->build_id =
				build_id_in(elf, xr_slice(elf->file.bytes, segment->offset, segment->file_size));
	if (elf->build_id.size)
		return;
	struct xr_dwarf_link link = xr_elf_dwarf_link(elf);

	if (link.name && !*link.name)
		elf->build_id = link.id;
}

enum xr_code xr_elf_open(struct xr_arena *arena, const struct xr_file *file, struct xr_elf **out, struct xr_error *err)
{
	return xr_elf_open_as(arena, file, NULL, out, err);
}

enum xr_code xr_elf_open_as(struct xr_arena *arena, const struct xr_file *file, const struct xr_abi *abi,
			    struct xr_elf **out, struct xr_error *err)
{
	static pthread_once_t started = PTHREAD_ONCE_INIT;
	XR_SCRATCH(scratch);
	struct xr_elf *elf = XR_NEW(arena, struct xr_elf, 1);

	pthread_once(&started, start_libelf);
	elf->file = *file;
	elf->arch.abi = abi;
	XR_TRY(require_inside(elf, "the header", 0, sizeof(Elf64_Ehdr), err));
	errno = 0;
	elf->handle = elf_memory((char *)file->bytes.data, file->bytes.size);
	if (!elf->handle && errno == ENOMEM)
		xr_out_of_memory();
	if (!elf->handle)
		return damaged(elf, "its header", err);
	xr_arena_defer(scratch, end_elf, elf->handle);
	XR_TRY(read_header(elf, err));
	XR_TRY(read_sections(arena, elf, err));
	XR_TRY(read_segments(arena, elf, err));
	elf->handle = NULL;
	XR_TRY(xr_elf_check_overlap(elf, err));
	if (elf->type == ET_REL)
		lay_out(elf);
	index_loaded_sections(arena, elf);
	find_build_id(elf);
	*out = elf;
	return XR_OK;
}

void xr_elf_adopt_layout(struct xr_arena *scratch, struct xr_elf *debug, const struct xr_elf *binary)
{
	/* Stripping renumbers sections, so they are paired by name, and namesakes in their order. */
	struct namesakes {
		xr_addresses addresses;
		size_t taken;
	};
	struct xr_map by_name = { 0 };
	uint64_t next = FIRST_SECTION_ADDRESS;

	if (debug->type != ET_REL || binary->type != ET_REL || debug == binary)
		return;
	XR_EACH (section, &binary->sections) {
		if (!(section->flags & SHF_ALLOC))
			continue;
		void **slot = xr_map_slot(scratch, &by_name, section->name, strlen(section->name));

		if (!*slot)
			*slot = XR_NEW(scratch, struct namesakes, 1);
		XR_PUSH(scratch, &((struct namesakes *)*slot)->addresses, section->address);
		next = XR_MAX(next, section->address + section->size + SECTION_GAP);
	}
	XR_EACH (section, &debug->sections) {
		if (!(section->flags & SHF_ALLOC))
			continue;
		struct namesakes *same = xr_map_get(&by_name, section->name);

		if (same && same->taken < same->addresses.count)
			section->address = same->addresses.items[same->taken++];
		else
			next = place_section(section, next);
	}
	XR_SORT(&debug->loaded, compare_section_addresses);
}

const struct xr_section *xr_elf_section(const struct xr_elf *elf, const char *name)
{
	XR_EACH (section, &elf->sections)
		if (xr_equal(section->name, name))
			return section;
	return NULL;
}

const struct xr_section *xr_elf_section_of_type(const struct xr_elf *elf, uint32_t type)
{
	XR_EACH (section, &elf->sections)
		if (section->type == type)
			return section;
	return NULL;
}

const struct xr_section *xr_elf_section_at(const struct xr_elf *elf, uint64_t address)
{
	size_t low = 0, high = elf->loaded.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (elf->loaded.items[middle]->address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	const struct xr_section *below = low ? elf->loaded.items[low - 1] : NULL;

	return below && address - below->address < below->size ? below : NULL;
}

bool xr_elf_has_code(const struct xr_elf *elf)
{
	/* Some modules hold data alone, so any loaded contents count, but for the notes that debug files keep. */
	bool has_data = false, has_code_section = false;

	XR_EACH (loaded, &elf->loaded) {
		const struct xr_section *section = *loaded;

		if (section->flags & SHF_EXECINSTR && section->type != SHT_NOTE && section->bytes.size)
			return true;
		has_code_section |= (section->flags & SHF_EXECINSTR) != 0;
		has_data |= section->type == SHT_PROGBITS;
	}
	return !elf->sections.count || (has_data && !has_code_section);
}

bool xr_elf_has_dwarf(const struct xr_elf *elf)
{
	XR_EACH (section, &elf->sections)
		if (section->bytes.size &&
		    (xr_equal(section->name, ".debug_info") || xr_equal(section->name, ".zdebug_info")))
			return true;
	return false;
}

const char *xr_elf_modinfo(const struct xr_elf *elf, const char *key)
{
	const struct xr_section *section = xr_elf_section(elf, ".modinfo");
	struct xr_reader rows = { .bytes = section ? section->bytes : (struct xr_bytes){ 0 } };

	while (xr_reader_has_more(&rows)) {
		const char *row = xr_read_string(&rows);

		if (xr_starts_with(row, key) && row[strlen(key)] == '=')
			return row + strlen(key) + 1;
	}
	return NULL;
}

static struct xr_bytes read_padded(struct xr_reader *notes, uint64_t size)
{
	struct xr_bytes field = xr_read_bytes(notes, size);

	notes->position = XR_MIN((notes->position + 3) / 4 * 4, (uint64_t)notes->bytes.size);
	return field;
}

bool xr_next_note(struct xr_reader *notes, struct xr_note *out)
{
	uint64_t owner_size = xr_read_uint(notes, 4);
	uint64_t body_size = xr_read_uint(notes, 4);

	out->type = (uint32_t)xr_read_uint(notes, 4);
	const char *owner = xr_string_at(read_padded(notes, owner_size), 0);

	out->owner = owner ? owner : "";
	out->body = read_padded(notes, body_size);
	return !notes->overrun;
}

struct xr_dwarf_link xr_elf_dwarf_link(const struct xr_elf *elf)
{
	const struct xr_section *gnu = xr_elf_section(elf, ".gnu_debugaltlink");
	const struct xr_section *section = gnu ? gnu : xr_elf_section(elf, ".debug_sup");
	struct xr_dwarf_link link = { 0 };

	if (!section)
		return link;
	struct xr_reader reader = { .bytes = section->bytes, .big_endian = elf->arch.big_endian };

	if (!gnu && (xr_read_uint(&reader, 2) != 5 || xr_read_uint(&reader, 1) > 1))
		return link;
	link.name = xr_read_string(&reader);
	link.id = gnu ? xr_slice_from(reader.bytes, reader.position) : xr_read_bytes(&reader, xr_read_uleb(&reader));
	return reader.overrun ? (struct xr_dwarf_link){ 0 } : link;
}
