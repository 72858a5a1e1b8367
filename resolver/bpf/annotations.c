/* .BTF.ext: for each section of code, rows that give an instruction its line or its CO-RE relocation. */
#include "bpf/object.h"
#include "bpf/types.h"

enum {
	ROW_SIZE = 16, /* in both tables; a newer compiler may add to it */
	LINES_IN_HEADER = 16,
	ACCESSES_IN_HEADER = 24,
	COLUMN_BITS = 10,
	MAX_STEPS = 64, /* libbpf's limit */
	MAX_PATH = 4096,
	MAX_ACCESSES = 1 << 18,
};

struct annotator {
	struct xr_arena *arena;
	struct xr_bpf_object *object;
	const struct xr_map *sections;
	struct xr_error *err;
};

/* `row` stands after the instruction's offset. */
typedef enum xr_code row_reader(const struct annotator *annotator, uint32_t at, struct xr_reader *row);

static enum xr_code damaged(const struct annotator *annotator, const char *part)
{
	return xr_fail(annotator->err, XR_E_FORMAT, annotator->object->file_name, "damaged BPF object: its .BTF.ext %s",
		       part);
}

static enum xr_code read_line(const struct annotator *annotator, uint32_t at, struct xr_reader *row)
{
	struct xr_bpf_instruction *instruction = &annotator->object->code.items[at];
	const char *file = xr_btf_string(annotator->object->btf, (uint32_t)xr_read_uint(row, 4));

	if (strnlen(file, MAX_PATH) == MAX_PATH)
		return damaged(annotator, "has a file name that does not end");
	xr_read_uint(row, 4); /* the line's text */
	instruction->line = *file ? (uint32_t)xr_read_uint(row, 4) >> COLUMN_BITS : 0;
	instruction->file = xr_starts_with(file, "./") ? file + 2 : file;
	return XR_OK;
}

/* ---- CO-RE relocations ---- */

/* The next number of "0:1:2". */
static bool take_index(const char **path, uint32_t *out)
{
	size_t digits = 0;

	for (*out = 0; digits < 9 && xr_is_digit((*path)[digits]); digits++)
		*out = *out * 10 + (uint32_t)((*path)[digits] - '0');
	*path += digits;
	if (**path != ':')
		return digits && !**path;
	return digits && *++*path;
}

/* Anonymous members make no step, since the kernel need not nest its own in the same way. */
static bool take_step(struct xr_arena *arena, struct xr_bpf_access *access, struct xr_bpf_type *type, uint32_t index)
{
	struct xr_bpf_step step = { .index = index };

	if (type->record.kind == XR_BTF_ARRAY) {
		*type = xr_bpf_inner_type(*type);
	} else if (xr_bpf_has_members(*type) && index < type->record.item_count) {
		struct xr_bpf_member member = xr_bpf_member_at(*type, index);

		step.name = member.name;
		step.bit_offset = member.bit_offset;
		step.bit_size = member.bit_size;
		*type = member.type;
	} else {
		return false;
	}
	step.type = type->id;
	if (!step.name || *step.name)
		XR_PUSH(arena, &access->steps, step);
	return true;
}

static bool read_steps(struct xr_arena *arena, const struct xr_btf *btf, const char *path, struct xr_bpf_access *access)
{
	struct xr_bpf_type type = xr_bpf_type_of(btf, access->type);
	uint32_t index;

	if (!take_index(&path, &index))
		return false;
	if (xr_bpf_is_enumerator_access(access)) {
		XR_PUSH(arena, &access->steps, (struct xr_bpf_step){ .name = xr_bpf_enumerator_name(type, index) });
		return xr_bpf_is_enum(type) && index < type.record.item_count && !*path;
	}
	if (!xr_bpf_is_field_access(access))
		return !index && !*path;
	access->element = index;
	for (unsigned count = 1; *path; count++)
		if (count == MAX_STEPS || !take_index(&path, &index) || !take_step(arena, access, &type, index))
			return false;
	return true;
}

/* NULL if it is longer than any that a compiler writes. */
static const char *text_of(struct xr_arena *arena, const struct xr_btf_record *root, const struct xr_bpf_access *access)
{
	struct xr_text text = { .arena = arena };

	xr_text_add(&text, xr_bpf_type_name(arena, root));
	XR_EACH (step, &access->steps) {
		if (text.chars.count > XR_BPF_MAX_NAME || (step->name && xr_bpf_is_too_long(step->name)))
			return NULL;
		if (step->name)
			xr_text_format(&text, ".%s", step->name);
		else
			xr_text_format(&text, "[%u]", step->index);
	}
	return xr_text_string(&text);
}

static enum xr_code read_access(const struct annotator *annotator, uint32_t at, struct xr_reader *row)
{
	struct xr_bpf_object *object = annotator->object;
	struct xr_bpf_access access = { .instruction = at, .type = (uint32_t)xr_read_uint(row, 4) };
	const char *path = xr_btf_string(object->btf, (uint32_t)xr_read_uint(row, 4));
	uint64_t kind = xr_read_uint(row, 4);
	struct xr_btf_record root = xr_btf_record(object->btf, access.type);

	access.kind = XR_MIN(kind, (uint64_t)XR_BPF_UNKNOWN_ACCESS);
	if (access.kind == XR_BPF_UNKNOWN_ACCESS || read_steps(annotator->arena, object->btf, path, &access))
		access.text = text_of(annotator->arena, &root, &access);
	if (!access.text || root.kind == XR_BTF_INVALID || object->code.items[at].access)
		return damaged(annotator, "has a CO-RE relocation that does not fit the object's own types");
	if (object->accesses.count == MAX_ACCESSES)
		return xr_fail(annotator->err, XR_E_LIMIT, object->file_name,
			       "a BPF object holds at most %d CO-RE relocations", MAX_ACCESSES);
	XR_PUSH(annotator->arena, &object->accesses, access);
	object->code.items[at].access = (uint32_t)object->accesses.count;
	return XR_OK;
}

/* ---- The tables ---- */

static enum xr_code read_table(const struct annotator *annotator, struct xr_bytes whole, size_t place_in_header,
			       row_reader *read_row)
{
	bool big_endian = annotator->object->big_endian;
	uint64_t header_size = xr_uint_at(whole, 4, 4, big_endian);
	struct xr_bytes header = xr_slice(whole, 0, header_size);
	uint64_t size = xr_uint_at(header, place_in_header + 4, 4, big_endian);
	struct xr_reader table = {
		.bytes = xr_slice(whole, header_size + xr_uint_at(header, place_in_header, 4, big_endian), size),
		.big_endian = big_endian,
	};

	if (header.size >= ACCESSES_IN_HEADER && !size)
		return XR_OK;
	uint64_t row_size = xr_read_uint(&table, 4);

	while (row_size >= ROW_SIZE && xr_reader_has_more(&table)) {
		const char *name = xr_btf_string(annotator->object->btf, (uint32_t)xr_read_uint(&table, 4));
		const struct xr_bpf_code_section *code =
			xr_bpf_is_too_long(name) ? NULL : xr_map_get(annotator->sections, name);

		for (uint64_t count = xr_read_uint(&table, 4); count && !table.overrun; count--) {
			struct xr_reader row = { .bytes = xr_read_bytes(&table, row_size), .big_endian = big_endian };
			uint64_t index = xr_read_uint(&row, 4) / XR_BPF_INSTRUCTION_SIZE;

			if (!code || index >= code->count)
				return damaged(annotator, "names an instruction that it does not have");
			if (!table.overrun)
				XR_TRY(read_row(annotator, code->start + (uint32_t)index, &row));
		}
	}
	return row_size < ROW_SIZE || table.overrun ? damaged(annotator, "is cut short") : XR_OK;
}

/* A line lasts until the next. The instructions before a function's first take that one. */
static void spread_lines(struct xr_bpf_instruction *code, const struct xr_bpf_function *function)
{
	uint32_t last = function->start;

	while (last + 1 < function->end && !code[last].line)
		last++;
	for (uint32_t at = function->start; at < function->end; at++) {
		if (code[at].line)
			last = at;
		code[at].line = code[last].line;
		code[at].file = code[last].line ? code[last].file : NULL;
	}
}

static void mark_shifted(struct xr_bpf_object *object)
{
	XR_SCRATCH(scratch);
	struct xr_map shifted = { 0 };

	XR_EACH (access, &object->accesses)
		if (access->kind == XR_BPF_FIELD_LEFT_SHIFT)
			xr_set_add(scratch, &shifted, access->text);
	XR_EACH (access, &object->accesses)
		access->is_shifted = xr_map_get(&shifted, access->text);
}

enum xr_code xr_bpf_annotate(struct xr_arena *arena, struct xr_bpf_object *object, struct xr_bytes annotations,
			     const struct xr_map *sections, struct xr_error *err)
{
	struct annotator annotator = { arena, object, sections, err };

	if (!xr_is_btf(annotations))
		return damaged(&annotator, "has no header");
	XR_TRY(read_table(&annotator, annotations, LINES_IN_HEADER, read_line));
	XR_TRY(read_table(&annotator, annotations, ACCESSES_IN_HEADER, read_access));
	mark_shifted(object);
	XR_EACH (function, &object->functions)
		spread_lines(object->code.items, function);
	return XR_OK;
}
