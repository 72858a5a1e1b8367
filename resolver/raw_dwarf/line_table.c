#include "raw_dwarf/line_table.h"

#include <dwarf.h>

enum {
	MAX_ENTRY_FIELDS = 255
};

/* ---- Paths ---- */

const char *xr_clean_path(struct xr_arena *arena, const char *folder, const char *path)
{
	char *joined = folder && *folder && *path != '/' ? xr_format(arena, "%s/%s", folder, path)
							 : xr_strndup(arena, path, strlen(path));
	char *root = joined + (*joined == '/'), *floor = root, *out = root;

	for (const char *part = root; *part;) {
		size_t length = strcspn(part, "/"), step = length + (part[length] == '/');
		bool is_up = length == 2 && part[0] == '.' && part[1] == '.';

		if (is_up && out > floor) {
			for (out--; out > floor && out[-1] != '/';)
				out--;
		} else if (length > 1 || (length == 1 && *part != '.')) {
			memmove(out, part, step);
			out += step;
			floor = is_up ? out : floor;
		}
		part += step;
	}
	*out = '\0';
	return joined;
}

const char *xr_line_file_path(struct xr_arena *arena, const struct xr_line_table *table, uint64_t file)
{
	if (file >= table->files.count || !table->files.items[file].name)
		return NULL;
	const struct xr_line_file *entry = &table->files.items[file];
	const char *folder = entry->folder < table->folders.count ? table->folders.items[entry->folder] : NULL;

	/* Folder 0 is where the compiler ran, and the others may be relative to it. */
	if (entry->folder && folder)
		folder = xr_clean_path(arena, table->folders.items[0], folder);
	return xr_clean_path(arena, folder, entry->name);
}

/* ---- The header ---- */

struct header {
	struct xr_reader reader; /* ends where the program begins */
	struct xr_unit sizes;	 /* a table has its own version and size of offsets */
};

static bool read_fixed_fields(const struct xr_unit *unit, uint64_t offset, struct header *header,
			      struct xr_line_table *table)
{
	struct xr_reader *reader = &header->reader;

	*reader = xr_section_reader(xr_unit_linked_file(unit), XR_DEBUG_LINE, offset);
	header->sizes = *unit;
	header->sizes.offset_size = xr_read_initial_length(reader);
	uint64_t version = xr_read_uint(reader, 2);

	header->sizes.version = (uint8_t)version;
	if (version >= 5)
		xr_read_bytes(reader, 2); /* the sizes of an address and a segment */
	uint64_t length = xr_read_uint(reader, header->sizes.offset_size);

	table->program = *reader;
	if (!xr_read_bytes(&table->program, length).data || version < 2 || version > 5)
		return false;
	reader->bytes.size = (size_t)table->program.position;
	table->instruction_size = (uint8_t)xr_read_uint(reader, 1);
	if (version >= 4)
		xr_read_bytes(reader, 1); /* operations in an instruction, for VLIW */
	table->default_is_statement = xr_read_uint(reader, 1);
	table->line_base = (int8_t)xr_read_uint(reader, 1);
	table->line_range = (uint8_t)xr_read_uint(reader, 1);
	table->opcode_base = (uint8_t)xr_read_uint(reader, 1);
	table->operand_counts = xr_read_bytes(reader, (uint64_t)table->opcode_base - 1);
	return !reader->overrun && table->line_range;
}

static void read_old_lists(struct xr_arena *arena, struct xr_reader *reader, struct xr_line_table *table)
{
	const char *name;

	XR_PUSH(arena, &table->folders, table->comp_dir);
	while (*(name = xr_read_string(reader)))
		XR_PUSH(arena, &table->folders, name);
	XR_PUSH(arena, &table->files, (struct xr_line_file){ 0 });
	while (*(name = xr_read_string(reader))) {
		XR_PUSH(arena, &table->files, (struct xr_line_file){ name, xr_read_uleb(reader) });
		xr_read_uleb(reader); /* the time and the size */
		xr_read_uleb(reader);
	}
}

struct entry_format {
	struct {
		uint64_t content;
		unsigned form;
	} fields[MAX_ENTRY_FIELDS];
	size_t count;
};

static void read_format(struct xr_reader *reader, struct entry_format *format)
{
	format->count = (size_t)xr_read_uint(reader, 1);
	for (size_t i = 0; i < format->count; i++) {
		format->fields[i].content = xr_read_uleb(reader);
		format->fields[i].form = (unsigned)xr_read_uleb(reader);
	}
}

static struct xr_line_file read_entry(const struct xr_unit_view *view, struct header *header,
				      const struct entry_format *format)
{
	struct xr_line_file entry = { 0 };
	uint64_t start = header->reader.position;
	struct xr_value value;

	for (size_t i = 0; i < format->count; i++) {
		if (!xr_read_value(&header->reader, &header->sizes, format->fields[i].form, &value))
			break;
		if (format->fields[i].content == DW_LNCT_path)
			entry.name = xr_value_string(view, header->reader.bytes, value);
		else if (format->fields[i].content == DW_LNCT_directory_index)
			entry.folder = value.number;
	}
	/* Entries of no size could be listed without end. */
	header->reader.overrun |= header->reader.position == start;
	return entry;
}

static void read_lists(struct xr_arena *arena, const struct xr_unit_view *view, struct header *header,
		       struct xr_line_table *table)
{
	struct xr_reader *reader = &header->reader;
	struct entry_format format;

	read_format(reader, &format);
	for (uint64_t left = xr_read_uleb(reader); left && !reader->overrun; left--)
		XR_PUSH(arena, &table->folders, read_entry(view, header, &format).name);
	read_format(reader, &format);
	uint64_t count = xr_read_uleb(reader);

	XR_RESERVE(arena, &table->files, (size_t)XR_MIN(count, reader->bytes.size - reader->position));
	for (; count && !reader->overrun; count--)
		XR_PUSH(arena, &table->files, read_entry(view, header, &format));
}

bool xr_line_header_bytes(const struct xr_unit *unit, uint64_t offset, struct xr_bytes *out)
{
	struct xr_line_table table;
	struct entry_format format;
	struct header header;

	*out = (struct xr_bytes){ 0 };
	if (!read_fixed_fields(unit, offset, &header, &table))
		return false;
	*out = xr_slice_from(header.reader.bytes, header.reader.position);
	if (header.sizes.version < 5)
		return true;
	/* Compilers write folders and files in the same form, so the first list speaks for both. */
	read_format(&header.reader, &format);
	return format.count && (format.fields[0].form == DW_FORM_line_strp || format.fields[0].form == DW_FORM_string);
}

enum xr_code xr_read_line_table(struct xr_arena *arena, const struct xr_unit_view *view, struct xr_line_table *out,
				struct xr_error *err)
{
	struct header header;

	*out = (struct xr_line_table){ .file = xr_unit_linked_file(view->unit), .comp_dir = view->comp_dir };
	if (!view->has_lines)
		return XR_OK;
	if (!read_fixed_fields(view->unit, view->lines_offset, &header, out))
		return xr_fail_damaged_dwarf(err, out->file, XR_DEBUG_LINE, view->lines_offset);
	if (header.sizes.version < 5)
		read_old_lists(arena, &header.reader, out);
	else
		read_lists(arena, view, &header, out);
	return header.reader.overrun ? xr_fail_damaged_dwarf(err, out->file, XR_DEBUG_LINE, view->lines_offset) : XR_OK;
}

/* ---- The program ---- */

/* These return true if the opcode adds a row. */
static bool run_extended(struct xr_reader *reader, struct xr_line_row *row)
{
	struct xr_bytes operation = xr_read_bytes(reader, xr_take_uleb(reader));

	if (!operation.size)
		return false;
	if (operation.data[0] == DW_LNE_set_address && operation.size > 1 && operation.size <= 9)
		row->address = xr_load_uint(operation.data + 1, operation.size - 1, reader->big_endian);
	row->ends_sequence = operation.data[0] == DW_LNE_end_sequence;
	return row->ends_sequence;
}

static bool run_standard(const struct xr_line_table *table, struct xr_reader *reader, struct xr_line_row *row,
			 unsigned opcode)
{
	switch (opcode) {
	case DW_LNS_copy:
		return true;
	case DW_LNS_advance_pc:
		row->address += xr_take_uleb(reader) * table->instruction_size;
		break;
	case DW_LNS_advance_line:
		row->line += (uint32_t)xr_take_sleb(reader);
		break;
	case DW_LNS_set_file:
		row->file = (uint32_t)xr_take_uleb(reader);
		break;
	case DW_LNS_set_column:
		row->column = (uint32_t)xr_take_uleb(reader);
		break;
	case DW_LNS_negate_stmt:
		row->is_statement = !row->is_statement;
		break;
	case DW_LNS_set_prologue_end:
		row->ends_prologue = true;
		break;
	case DW_LNS_const_add_pc:
		row->address += (uint64_t)((255U - table->opcode_base) / table->line_range) * table->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += xr_read_uint(reader, 2);
		break;
	default:
		for (unsigned left = table->operand_counts.data[opcode - 1]; left && !reader->overrun; left--)
			xr_take_uleb(reader);
	}
	return false;
}

static bool run_opcode(const struct xr_line_table *table, struct xr_reader *reader, struct xr_line_row *row)
{
	unsigned opcode = reader->bytes.data[reader->position++];

	if (opcode < table->opcode_base)
		return opcode ? run_standard(table, reader, row, opcode) : run_extended(reader, row);
	opcode -= table->opcode_base;
	row->address += (uint64_t)(opcode / table->line_range) * table->instruction_size;
	row->line += (uint32_t)(table->line_base + (int)(opcode % table->line_range));
	return true;
}

struct xr_line_cursor xr_line_start(const struct xr_line_table *table)
{
	return (struct xr_line_cursor){ .position = table->program.position, .row.ends_sequence = true };
}

size_t xr_next_line_rows(const struct xr_line_table *table, struct xr_line_cursor *cursor, struct xr_line_row *out,
			 size_t most)
{
	const struct xr_line_row first = { .file = 1, .line = 1, .is_statement = table->default_is_statement };
	struct xr_reader reader = xr_section_reader(table->file, XR_DEBUG_LINE, cursor->position);
	struct xr_line_row row = cursor->row.ends_sequence ? first : cursor->row;
	size_t count = 0;

	reader.bytes.size = table->program.bytes.size;
	row.ends_prologue = false;
	while (xr_reader_has_more(&reader)) {
		if (!run_opcode(table, &reader, &row))
			continue;
		out[count++] = row;
		if (count == most || row.ends_sequence)
			break;
		row.ends_prologue = false;
	}
	*cursor = (struct xr_line_cursor){ reader.position, row };
	return reader.overrun ? XR_LINES_DAMAGED : count;
}

enum xr_code xr_read_line_rows(struct xr_arena *arena, const struct xr_line_table *table, xr_line_rows *out,
			       struct xr_error *err)
{
	struct xr_line_cursor cursor = xr_line_start(table);

	XR_RESERVE(arena, out, (table->program.bytes.size - (size_t)table->program.position) / 4 + 1);
	for (size_t count = 1; count; out->count += count) {
		XR_RESERVE(arena, out, 1);
		count = xr_next_line_rows(table, &cursor, out->items + out->count, out->capacity - out->count);
		if (count == XR_LINES_DAMAGED)
			return xr_fail_damaged_dwarf(err, table->file, XR_DEBUG_LINE, cursor.position);
	}
	return XR_OK;
}
