#include "bpf/object.h"

#include "bpf/types.h"

#include <stdlib.h>

enum {
	BPF_MACHINE = 247,
	MAX_INSTRUCTIONS = 1 << 22,
	LOCAL_CALL = 1, /* as a call's source register */
};

static const struct xr_abi bpf_abi = { .name = "bpf", .machine = BPF_MACHINE, .word_size = 8 };

struct reader {
	struct xr_arena *arena;
	struct xr_bpf_object *object;
	struct xr_elf *elf;
	struct xr_elf_symbols symbols;
	struct xr_bpf_code_section *code_sections; /* by section number */
	struct xr_map code_by_name;
	size_t constant_count; /* they come first among the variables, by address */
	uint32_t *externs;     /* for each symbol, its variable's index plus 1 */
	struct xr_error *err;
};

static bool is_object_header(struct xr_bytes bytes)
{
	if (!xr_is_elf(bytes))
		return false;
	bool big_endian = xr_uint_at(bytes, EI_DATA, 1, false) == ELFDATA2MSB;

	return xr_uint_at(bytes, EI_CLASS, 1, false) == ELFCLASS64 &&
	       xr_uint_at(bytes, offsetof(Elf64_Ehdr, e_type), 2, big_endian) == ET_REL &&
	       xr_uint_at(bytes, offsetof(Elf64_Ehdr, e_machine), 2, big_endian) == BPF_MACHINE;
}

struct xr_bytes xr_bpf_find_object(struct xr_bytes bytes)
{
	/* The first byte is rare, and the search for one byte is several times faster. */
	while ((bytes = xr_bytes_find(bytes, ELFMAG, 1)).size && !is_object_header(bytes))
		bytes = xr_slice_from(bytes, 1);
	return bytes;
}

static enum xr_code damaged(const struct reader *reader, const char *part)
{
	return xr_fail(reader->err, XR_E_FORMAT, reader->object->file_name, "damaged BPF object: %s", part);
}

/* ---- Instructions ---- */

static bool is_code(const struct xr_section *section)
{
	return section && section->type == SHT_PROGBITS && section->flags & SHF_EXECINSTR && section->bytes.size;
}

static struct xr_bpf_instruction decode(const uint8_t *row, bool big_endian)
{
	return (struct xr_bpf_instruction){
		.code = row[0],
		.destination = big_endian ? row[1] >> 4 : row[1] & 0xf,
		.source = big_endian ? row[1] & 0xf : row[1] >> 4,
		.offset = (int16_t)xr_load_uint(row + 2, 2, big_endian),
		.immediate = (int32_t)xr_load_uint(row + 4, 4, big_endian),
	};
}

static enum xr_code read_code(struct reader *reader)
{
	struct xr_bpf_object *object = reader->object;

	reader->code_sections = XR_NEW(reader->arena, struct xr_bpf_code_section, reader->elf->sections.count);
	XR_EACH (section, &reader->elf->sections) {
		struct xr_bpf_code_section *code = &reader->code_sections[section - reader->elf->sections.items];
		size_t count = section->bytes.size / XR_BPF_INSTRUCTION_SIZE;

		if (xr_bpf_is_too_long(section->name))
			return damaged(reader, "a section's name does not end");
		if (!is_code(section))
			continue;
		if (section->bytes.size % XR_BPF_INSTRUCTION_SIZE)
			return damaged(reader, "a section ends inside an instruction");
		if (object->code.count + count > MAX_INSTRUCTIONS)
			return xr_fail(reader->err, XR_E_LIMIT, object->file_name,
				       "a BPF object holds at most %d instructions", MAX_INSTRUCTIONS);
		*code = (struct xr_bpf_code_section){ (uint32_t)object->code.count, (uint32_t)count };
		xr_map_put(reader->arena, &reader->code_by_name, section->name, code);
		XR_RESERVE(reader->arena, &object->code, count);
		for (size_t i = 0; i < count; i++)
			object->code.items[object->code.count++] =
				decode(section->bytes.data + i * XR_BPF_INSTRUCTION_SIZE, object->big_endian);
	}
	return XR_OK;
}

bool xr_bpf_jump_target(const struct xr_bpf_object *object, uint32_t at, int64_t *out)
{
	enum {
		JUMP = 5,
		JUMP32 = 6,
		EXIT = 0x95
	};
	const struct xr_bpf_instruction *instruction = &object->code.items[at];
	unsigned class = instruction->code & 7;

	*out = (int64_t)at + 1 + (instruction->code == JUMP32 ? instruction->immediate : instruction->offset);
	return (class == JUMP || class == JUMP32) && instruction->code != XR_BPF_CALL && instruction->code != EXIT;
}

/* ---- Symbols ---- */

/* The instruction at this address of a code section; false if none begins there. */
static bool instruction_at(const struct reader *reader, const struct xr_section *section, uint64_t address,
			   uint32_t *out)
{
	if (!is_code(section))
		return false;
	const struct xr_bpf_code_section *code = &reader->code_sections[section - reader->elf->sections.items];
	uint64_t offset = address - section->address;

	*out = (uint32_t)(code->start + offset / XR_BPF_INSTRUCTION_SIZE);
	return offset % XR_BPF_INSTRUCTION_SIZE == 0 && offset < section->bytes.size;
}

static enum xr_code add_function(struct reader *reader, const struct xr_elf_symbol *symbol)
{
	struct xr_bpf_function function = {
		.name = symbol->name,
		.section = xr_equal(symbol->section->name, ".text") ? NULL : symbol->section->name,
		.is_global = symbol->binding != STB_LOCAL && GELF_ST_VISIBILITY(symbol->other) == STV_DEFAULT,
	};

	if (symbol->size < XR_BPF_INSTRUCTION_SIZE ||
	    !instruction_at(reader, symbol->section, symbol->value, &function.start) ||
	    !instruction_at(reader, symbol->section, symbol->value + symbol->size - XR_BPF_INSTRUCTION_SIZE,
			    &function.end) ||
	    function.end++ < function.start)
		return damaged(reader, "a function lies outside its section");
	XR_PUSH(reader->arena, &reader->object->functions, function);
	return XR_OK;
}

static void add_constant(struct reader *reader, const struct xr_elf_symbol *symbol)
{
	struct xr_bytes value =
		xr_slice(symbol->section->bytes, symbol->value - symbol->section->address, symbol->size);

	if (value.size)
		XR_PUSH(reader->arena, &reader->object->variables,
			(struct xr_bpf_variable){ .name = symbol->name, .value = value, .address = symbol->value });
}

static int compare_functions(const void *a, const void *b)
{
	return XR_ORDER(((const struct xr_bpf_function *)a)->start, ((const struct xr_bpf_function *)b)->start);
}

static int compare_constants(const void *a, const void *b)
{
	return XR_ORDER(((const struct xr_bpf_variable *)a)->address, ((const struct xr_bpf_variable *)b)->address);
}

/* The BTF says which section each extern was declared in. */
static void add_externs(struct reader *reader, struct xr_map *by_name, const char *section,
			enum xr_bpf_variable_kind kind)
{
	const struct xr_btf *btf = reader->object->btf;
	struct xr_btf_record list = xr_btf_record(btf, xr_btf_find(btf, XR_BTF_SECTION, section, 0));

	for (uint32_t i = 0; i < list.item_count; i++) {
		struct xr_btf_record declaration = xr_btf_record(btf, xr_bpf_item_word(&list, i, 0));
		struct xr_bpf_variable *variable =
			xr_bpf_is_too_long(declaration.name) ? NULL : xr_map_get(by_name, declaration.name);

		if (!variable)
			continue;
		variable->kind = declaration.kind == XR_BTF_FUNCTION ? XR_BPF_KFUNC : kind;
		variable->type = declaration.size_or_type;
	}
}

static void read_externs(struct reader *reader)
{
	struct xr_bpf_object *object = reader->object;
	struct xr_elf_symbol symbol;
	struct xr_map by_name = { 0 };

	reader->externs = XR_NEW(reader->arena, uint32_t, reader->symbols.count);
	for (size_t i = 1; xr_elf_symbol(&reader->symbols, i, &symbol); i++) {
		if (symbol.section || symbol.absolute || !*symbol.name)
			continue;
		XR_PUSH(reader->arena, &object->variables,
			(struct xr_bpf_variable){
				.kind = XR_BPF_UNDEFINED, .name = symbol.name, .is_weak = symbol.binding == STB_WEAK });
		reader->externs[i] = (uint32_t)object->variables.count;
	}
	for (size_t i = reader->constant_count; i < object->variables.count; i++)
		xr_map_put(reader->arena, &by_name, object->variables.items[i].name, &object->variables.items[i]);
	if (!object->btf)
		return;
	add_externs(reader, &by_name, ".kconfig", XR_BPF_KCONFIG);
	add_externs(reader, &by_name, ".ksyms", XR_BPF_KSYM);
}

static enum xr_code read_symbols(struct reader *reader)
{
	struct xr_bpf_object *object = reader->object;
	struct xr_elf_symbol symbol;

	reader->symbols = xr_elf_symbols(reader->elf, xr_elf_section_of_type(reader->elf, SHT_SYMTAB));
	if (!reader->symbols.count)
		return xr_fail(reader->err, XR_E_FORMAT, object->file_name,
			       "this BPF object has no symbol table, which libbpf needs too; strip it with -g alone");
	for (size_t i = 1; i < reader->symbols.count; i++) {
		if (!xr_elf_symbol(&reader->symbols, i, &symbol) || xr_bpf_is_too_long(symbol.name))
			return damaged(reader, "a symbol cannot be read");
		if (symbol.type == STT_FUNC && is_code(symbol.section))
			XR_TRY(add_function(reader, &symbol));
		else if (symbol.type == STT_OBJECT && symbol.section && xr_starts_with(symbol.section->name, ".rodata"))
			add_constant(reader, &symbol);
	}
	XR_SORT(&object->functions, compare_functions);
	for (size_t i = 1; i < object->functions.count; i++)
		if (object->functions.items[i].start < object->functions.items[i - 1].end)
			return damaged(reader, "two functions overlap");
	if (object->code.count && !object->functions.count)
		return damaged(reader, "its code has no function symbols");
	XR_SORT(&object->variables, compare_constants);
	reader->constant_count = object->variables.count;
	read_externs(reader);
	return XR_OK;
}

/* ---- What instructions refer to ---- */

static enum xr_code link_function(struct reader *reader, struct xr_bpf_instruction *instruction, int64_t start)
{
	const struct xr_bpf_object *object = reader->object;
	struct xr_bpf_function wanted = { .start = (uint32_t)start };
	const struct xr_bpf_function *function =
		bsearch(&wanted, object->functions.items, object->functions.count, sizeof(wanted), compare_functions);

	if (!function || wanted.start != start)
		return damaged(reader, "a call leads to no function");
	instruction->link = XR_BPF_TO_FUNCTION;
	instruction->linked = (uint32_t)(function - object->functions.items);
	return XR_OK;
}

static int compare_with_constant(const void *address, const void *constant)
{
	const struct xr_bpf_variable *variable = constant;
	uint64_t wanted = *(const uint64_t *)address;

	return wanted < variable->address ? -1 : wanted - variable->address >= variable->value.size;
}

static void link_data(const struct reader *reader, struct xr_bpf_instruction *instruction, uint64_t address)
{
	const struct xr_bpf_variable *constants = reader->object->variables.items;
	const struct xr_bpf_variable *constant = constants ? bsearch(&address, constants, reader->constant_count,
								     sizeof(*constant), compare_with_constant)
							   : NULL;

	instruction->link = constant ? XR_BPF_TO_VARIABLE : XR_BPF_TO_DATA;
	if (constant) {
		instruction->linked = (uint32_t)(constant - constants);
		instruction->immediate = (int32_t)(address - constant->address);
	}
}

static enum xr_code link_symbol(struct reader *reader, struct xr_bpf_instruction *instruction, size_t index)
{
	int64_t addend = instruction->immediate;
	struct xr_elf_symbol symbol;
	uint32_t start;

	if (!xr_elf_symbol(&reader->symbols, index, &symbol))
		return damaged(reader, "a relocation has no symbol");
	if (instruction->code == XR_BPF_CALL)
		addend = (addend + 1) * XR_BPF_INSTRUCTION_SIZE;
	if (reader->externs[index]) {
		instruction->link = XR_BPF_TO_VARIABLE;
		instruction->linked = reader->externs[index] - 1;
		reader->object->variables.items[instruction->linked].has_address_taken |=
			instruction->code != XR_BPF_CALL;
	} else if (instruction_at(reader, symbol.section, symbol.value + (uint64_t)addend, &start)) {
		return link_function(reader, instruction, start);
	} else if (instruction->code == XR_BPF_CALL) {
		return damaged(reader, "a call leads to no function");
	} else {
		link_data(reader, instruction, symbol.value + (uint64_t)addend);
	}
	return XR_OK;
}

static enum xr_code apply_relocations(struct reader *reader, const struct xr_section *table)
{
	const struct xr_section *section =
		table->info < reader->elf->sections.count ? &reader->elf->sections.items[table->info] : NULL;
	struct xr_reader rows = { .bytes = table->bytes, .big_endian = reader->object->big_endian };

	while (is_code(section) && xr_reader_has_more(&rows)) {
		uint64_t offset = xr_read_uint(&rows, 8), info = xr_read_uint(&rows, 8);
		uint32_t at;

		if (rows.overrun || !instruction_at(reader, section, section->address + offset, &at))
			return damaged(reader, "a relocation lies outside its section");
		XR_TRY(link_symbol(reader, &reader->object->code.items[at], ELF64_R_SYM(info)));
	}
	return XR_OK;
}

static enum xr_code link_within(struct reader *reader, const struct xr_bpf_function *function)
{
	struct xr_bpf_instruction *code = reader->object->code.items;

	for (uint32_t at = function->start; at < function->end; at++) {
		int64_t target;

		if (code[at].code == XR_BPF_LOAD_WIDE && ++at == function->end)
			return damaged(reader, "a function ends inside an instruction");
		if (code[at].code == XR_BPF_CALL && code[at].source == LOCAL_CALL && !code[at].link)
			XR_TRY(link_function(reader, &code[at], (int64_t)at + 1 + code[at].immediate));
		if (!xr_bpf_jump_target(reader->object, at, &target))
			continue;
		if (target < function->start || target >= function->end)
			return damaged(reader, "a jump leaves its function");
		code[target].is_jumped_to = true;
	}
	return XR_OK;
}

/* ---- The whole ---- */

static size_t extent_of(const struct xr_elf *elf)
{
	uint64_t end = xr_uint_at(elf->file.bytes, offsetof(Elf64_Ehdr, e_shoff), 8, elf->arch.big_endian) +
		       elf->sections.count * sizeof(Elf64_Shdr);

	XR_EACH (section, &elf->sections)
		if (section->bytes.size)
			end = XR_MAX(end, section->offset + section->bytes.size);
	return (size_t)XR_MIN(XR_MAX(end, sizeof(Elf64_Ehdr)), elf->file.bytes.size);
}

enum xr_code xr_bpf_open(struct xr_arena *arena, const struct xr_file *file, struct xr_bpf_object **out, size_t *size,
			 struct xr_error *err)
{
	struct xr_bpf_object *object = XR_NEW(arena, struct xr_bpf_object, 1);
	struct reader reader = { .arena = arena, .object = object, .err = err };

	XR_TRY(xr_elf_open_as(arena, file, &bpf_abi, &reader.elf, err));
	const struct xr_section *types = xr_elf_section(reader.elf, ".BTF");
	const struct xr_section *annotations = xr_elf_section(reader.elf, ".BTF.ext");

	object->file_name = file->name;
	object->big_endian = reader.elf->arch.big_endian;
	if (types)
		XR_TRY(xr_btf_open(arena, types->bytes, file->name, &object->btf, err));
	XR_TRY(read_code(&reader));
	XR_TRY(read_symbols(&reader));
	XR_EACH (section, &reader.elf->sections)
		if (section->type == SHT_REL)
			XR_TRY(apply_relocations(&reader, section));
	XR_EACH (function, &object->functions)
		XR_TRY(link_within(&reader, function));
	if (annotations && !types)
		return damaged(&reader, "it has .BTF.ext, but no .BTF");
	if (annotations)
		XR_TRY(xr_bpf_annotate(arena, object, annotations->bytes, &reader.code_by_name, err));
	*out = object;
	*size = extent_of(reader.elf);
	return XR_OK;
}
