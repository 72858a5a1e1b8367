#include "dwarf/cfi.h"

#include "base/range.h"
#include "raw_dwarf/file.h"

#include <dwarf.h>

enum {
	MAX_REMEMBERED = 16,
	PRIMARY_MASK = 0xc0,
	FORMAT_MASK = 0x0f,
	RELATION_MASK = 0x70,
};

struct frame_range {
	struct xr_range code; /* first, so that it is found as one */
	uint64_t position;
};

struct frame_table {
	struct xr_arch arch;
	struct xr_bytes bytes;
	bool is_eh;
	uint64_t address; /* of .eh_frame, whose pointers are relative to their own place */
	uint64_t bias;
	bool indexed;
	XR_VEC(struct frame_range) ranges;
};

struct xr_frames {
	struct frame_table debug, eh;
};

/* A CIE or an FDE. */
struct entry {
	struct xr_reader body; /* ends where the entry ends; positions count from the section's start */
	bool is_cie;
	uint64_t cie_position;
};

struct cie {
	uint64_t position;
	bool valid;
	uint64_t code_align;
	int64_t data_align;
	bool has_augmentation_data;
	unsigned pointer_encoding;
	struct xr_reader instructions;
};

static bool read_entry(const struct frame_table *table, uint64_t position, struct entry *out)
{
	struct xr_reader reader = { .bytes = table->bytes, .big_endian = table->arch.big_endian, .position = position };
	size_t offset_size = xr_read_initial_length(&reader), id_size = table->is_eh ? 4 : offset_size;

	if (reader.overrun)
		return false;
	uint64_t id_position = reader.position;
	uint64_t id = xr_read_uint(&reader, id_size);

	/* An empty entry is padding, and is passed over like a CIE. */
	out->is_cie = reader.overrun || id == (table->is_eh ? 0 : id_size == 8 ? UINT64_MAX : UINT32_MAX);
	out->cie_position = table->is_eh ? id_position - id : id;
	out->body = reader;
	return true;
}

static uint64_t read_pointer(const struct frame_table *table, struct xr_reader *reader, unsigned encoding)
{
	static const uint8_t sizes[] = { [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8 };
	uint64_t place = (encoding & RELATION_MASK) == DW_EH_PE_pcrel ? table->address + reader->position : 0;
	unsigned format = encoding & FORMAT_MASK & ~(unsigned)DW_EH_PE_signed;
	uint64_t value;

	if (format == DW_EH_PE_uleb128) {
		value = encoding & DW_EH_PE_signed ? (uint64_t)xr_read_sleb(reader) : xr_read_uleb(reader);
	} else {
		unsigned size = format < XR_COUNT(sizes) && sizes[format] ? sizes[format] : table->arch.abi->word_size;

		value = xr_read_uint(reader, size);
		if (encoding & DW_EH_PE_signed)
			value = (uint64_t)xr_sign_extend(value, size * 8);
	}
	return table->arch.abi->word_size == 4 ? (uint32_t)(place + value) : place + value;
}

static void read_augmentation(const struct frame_table *table, const char *letters, struct xr_reader data,
			      struct cie *cie)
{
	for (; *letters && !data.overrun; letters++) {
		if (*letters == 'R')
			cie->pointer_encoding = (unsigned)xr_read_uint(&data, 1);
		else if (*letters == 'P')
			read_pointer(table, &data, (unsigned)xr_read_uint(&data, 1));
		else if (*letters == 'L')
			xr_read_uint(&data, 1);
	}
}

static struct cie read_cie(const struct frame_table *table, uint64_t position)
{
	struct cie cie = { .position = position };
	struct entry entry;

	if (!read_entry(table, position, &entry) || !entry.is_cie)
		return cie;
	struct xr_reader *body = &entry.body;
	uint64_t version = xr_read_uint(body, 1);
	const char *augmentation = xr_read_string(body);

	if (version >= 4)
		xr_read_bytes(body, 2); /* the sizes of an address and of a segment */
	cie.code_align = xr_read_uleb(body);
	cie.data_align = xr_read_sleb(body);
	if (version == 1) /* the return address's register */
		xr_read_uint(body, 1);
	else
		xr_read_uleb(body);
	cie.has_augmentation_data = *augmentation == 'z';
	if (cie.has_augmentation_data) {
		uint64_t size = xr_read_uleb(body);

		read_augmentation(table, augmentation + 1, *body, &cie);
		xr_read_bytes(body, size);
	}
	cie.instructions = *body;
	cie.valid = !body->overrun && (!*augmentation || cie.has_augmentation_data);
	return cie;
}

static struct xr_range read_range(const struct frame_table *table, const struct cie *cie, struct xr_reader *fde)
{
	struct xr_range range = { .start = read_pointer(table, fde, cie->pointer_encoding) + table->bias };

	range.end = range.start + read_pointer(table, fde, cie->pointer_encoding & FORMAT_MASK);
	if (cie->has_augmentation_data)
		xr_read_bytes(fde, xr_read_uleb(fde));
	return range;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct frame_range *a = left;
	const struct frame_range *b = right;

	return a->code.start != b->code.start ? XR_ORDER(a->code.start, b->code.start)
					      : XR_ORDER(a->position, b->position);
}

static void index_table(struct xr_arena *arena, struct frame_table *table)
{
	struct cie cie = { .position = UINT64_MAX };
	struct entry entry;

	for (uint64_t position = 0; read_entry(table, position, &entry); position = entry.body.bytes.size) {
		if (entry.is_cie)
			continue;
		if (cie.position != entry.cie_position)
			cie = read_cie(table, entry.cie_position);
		struct xr_range range = read_range(table, &cie, &entry.body);

		if (cie.valid && !entry.body.overrun && range.end > range.start)
			XR_PUSH(arena, &table->ranges, (struct frame_range){ range, position });
	}
	XR_SORT(&table->ranges, compare_ranges);
	table->indexed = true;
}

struct machine {
	struct xr_arena *arena;
	const struct cie *cie;
	struct xr_cfa_row row, remembered[MAX_REMEMBERED];
	size_t depth;
	xr_cfa_rows rows;
};

static void advance(struct machine *machine, uint64_t bytes)
{
	struct xr_cfa_row *row = &machine->row;
	struct xr_cfa_row *last = machine->rows.count ? &machine->rows.items[machine->rows.count - 1] : NULL;

	row->end = row->start + bytes;
	if (last && last->known == row->known && last->reg == row->reg && last->offset == row->offset) {
		last->end = row->end;
		last->saved |= row->saved;
	} else if (bytes) {
		XR_PUSH(machine->arena, &machine->rows, *row);
	}
	row->start = row->end;
}

static int64_t read_factored(const struct machine *machine, struct xr_reader *code)
{
	return (int64_t)((uint64_t)xr_read_sleb(code) * (uint64_t)machine->cie->data_align);
}

/* Rules for other registers are of no interest. False for an unknown one, whose length is unknown too. */
static bool skip_rule(struct xr_reader *code, unsigned op)
{
	switch (op) {
	case DW_CFA_nop:
	case DW_CFA_GNU_window_save:
		return true;
	case DW_CFA_restore_extended:
	case DW_CFA_undefined:
	case DW_CFA_same_value:
	case DW_CFA_GNU_args_size:
		xr_read_uleb(code);
		return true;
	case DW_CFA_offset_extended:
	case DW_CFA_register:
	case DW_CFA_val_offset:
	case DW_CFA_GNU_negative_offset_extended:
		xr_read_uleb(code);
		xr_read_uleb(code);
		return true;
	case DW_CFA_offset_extended_sf:
	case DW_CFA_val_offset_sf:
		xr_read_uleb(code);
		xr_read_sleb(code);
		return true;
	case DW_CFA_val_expression:
		xr_read_uleb(code);
		xr_read_bytes(code, xr_read_uleb(code));
		return true;
	default:
		return false;
	}
}

static void save(struct xr_cfa_row *row, uint64_t reg)
{
	row->saved |= reg < 64 ? UINT64_C(1) << reg : 0;
}

static bool restore_state(struct machine *machine)
{
	uint64_t start = machine->row.start;

	if (!machine->depth)
		return false;
	machine->row = machine->remembered[--machine->depth];
	machine->row.start = start;
	return true;
}

static bool execute(struct machine *machine, struct xr_reader *code, unsigned op)
{
	struct xr_cfa_row *row = &machine->row;

	switch (op & PRIMARY_MASK ? op & PRIMARY_MASK : op) {
	case DW_CFA_advance_loc:
		advance(machine, (op - DW_CFA_advance_loc) * machine->cie->code_align);
		return true;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		advance(machine, xr_read_uint(code, 1U << (op - DW_CFA_advance_loc1)) * machine->cie->code_align);
		return true;
	case DW_CFA_offset:
		save(row, op - DW_CFA_offset);
		xr_read_uleb(code);
		return true;
	case DW_CFA_expression:
		save(row, xr_read_uleb(code));
		xr_read_bytes(code, xr_read_uleb(code));
		return true;
	case DW_CFA_restore:
		return true;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
		row->known = true;
		row->reg = xr_read_uleb(code);
		if (op != DW_CFA_def_cfa_register)
			row->offset = op == DW_CFA_def_cfa ? (int64_t)xr_read_uleb(code) : read_factored(machine, code);
		return true;
	case DW_CFA_def_cfa_offset:
		row->offset = (int64_t)xr_read_uleb(code);
		return true;
	case DW_CFA_def_cfa_offset_sf:
		row->offset = read_factored(machine, code);
		return true;
	case DW_CFA_def_cfa_expression:
		row->known = false;
		xr_read_bytes(code, xr_read_uleb(code));
		return true;
	case DW_CFA_remember_state:
		if (machine->depth == MAX_REMEMBERED)
			return false;
		machine->remembered[machine->depth++] = *row;
		return true;
	case DW_CFA_restore_state:
		return restore_state(machine);
	default:
		return skip_rule(code, op);
	}
}

static bool execute_all(struct machine *machine, struct xr_reader code)
{
	while (xr_reader_has_more(&code))
		if (!execute(machine, &code, (unsigned)xr_read_uint(&code, 1)))
			return false;
	return !code.overrun;
}

static xr_cfa_rows rows_of(struct xr_arena *arena, const struct frame_table *table, uint64_t position)
{
	struct entry fde;

	if (!read_entry(table, position, &fde))
		return (xr_cfa_rows){ 0 };
	struct cie cie = read_cie(table, fde.cie_position);
	struct xr_range range = read_range(table, &cie, &fde.body);
	struct machine machine = { .arena = arena, .cie = &cie, .row.start = range.start };

	if (execute_all(&machine, cie.instructions) && execute_all(&machine, fde.body) && machine.row.start < range.end)
		advance(&machine, range.end - machine.row.start);
	return machine.rows;
}

static struct xr_frames *frames_of(struct xr_object *object)
{
	if (object->frames)
		return object->frames;
	struct xr_frames *frames = XR_NEW(object->arena, struct xr_frames, 1);
	const struct xr_section *eh = object->elf ? xr_elf_section(object->elf, ".eh_frame") : NULL;
	struct xr_error ignored; /* a module's .eh_frame that cannot be relocated is as good as none */

	if (eh) {
		struct frame_table *table = &frames->eh;

		*table = (struct frame_table){ .arch = object->arch, .is_eh = true, .address = eh->address };
		if (object->kind != XR_OBJECT_MODULE)
			table->bytes = eh->bytes;
		else if (xr_object_table(object->arena, object, eh->address, eh->size, &table->bytes, &ignored) !=
			 XR_OK)
			table->bytes = (struct xr_bytes){ 0 };
	}
	return object->frames = frames;
}

static xr_cfa_rows rows_at(struct xr_arena *arena, struct xr_object *object, struct frame_table *table,
			   uint64_t address)
{
	if (table->bytes.size && !table->indexed)
		index_table(object->arena, table);
	const struct frame_range *range = XR_FIND_RANGE(&table->ranges, address);

	return range ? rows_of(arena, table, range->position) : (xr_cfa_rows){ 0 };
}

xr_cfa_rows xr_eh_rows_at(struct xr_arena *arena, struct xr_object *object, uint64_t address)
{
	return rows_at(arena, object, &frames_of(object)->eh, address);
}

xr_cfa_rows xr_cfa_rows_at(struct xr_arena *arena, struct xr_object *object, struct xr_dwarf *dwarf, uint64_t address)
{
	struct frame_table *table = &frames_of(object)->debug;

	if (!table->arch.abi)
		*table = (struct frame_table){ .arch = object->arch, .bias = xr_dwarf_bias(dwarf) };
	table->bytes = xr_dwarf_section(dwarf, ".debug_frame");
	xr_cfa_rows rows = rows_at(arena, object, table, address);

	return rows.count ? rows : xr_eh_rows_at(arena, object, address);
}
