#include "object/symbol_map.h"

#include "base/map.h"
#include "input/text_file.h"
#include "object/symbol_name.h"

enum {
	SNIFFED_BYTES = 1 << 16, /* room for a terminal's banner and prompts ahead of the first row */
	TYPICAL_ROW_BYTES = 32,
	/* A shorter map is taken for an extract that somebody made, not for a whole one that was cut. */
	ROWS_OF_A_WHOLE_MAP = 200,
	NEARBY_BITS = 20, /* no kernel shares a megabyte with a module */
};

struct word {
	const char *text;
	size_t length;
};

struct row {
	uint64_t address;
	size_t digits;
	char type;
	struct word name, module;
};

static const uint64_t each_byte = 0x0101010101010101;

/* Looks at eight bytes at a time, since names are most of a map. */
static const char *word_end(const char *at, const char *end)
{
	for (; end - at >= 8; at += 8) {
		uint64_t bytes = xr_load_uint((const uint8_t *)at, 8, false);

		if ((bytes - each_byte * (' ' + 1)) & ~bytes & each_byte * 0x80)
			break;
	}
	while (at < end && (unsigned char)*at > ' ')
		at++;
	return at;
}

static struct word next_word(const char **cursor, const char *end)
{
	const char *start = *cursor;

	while (start < end && xr_is_space(*start))
		start++;
	*cursor = word_end(start, end);
	return (struct word){ start, (size_t)(*cursor - start) };
}

static bool word_is(struct word word, const char *text)
{
	return word.length == strlen(text) && memcmp(word.text, text, word.length) == 0;
}

/* Reads hex digits, and returns how many there were. */
static size_t read_address(const char *text, const char *end, uint64_t *address)
{
	/* One more than the digit's value, so that 0 means no digit. */
	static const uint8_t values[256] = {
		['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, ['a'] = 11, 12, 13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16,
	};
	const char *digit = text;
	uint64_t value = 0;

	for (; digit < end && values[(uint8_t)*digit]; digit++)
		value = value << 4 | (uint64_t)(values[(uint8_t)*digit] - 1);
	*address = value;
	return (size_t)(digit - text);
}

/* ADDRESS [SIZE] TYPE NAME [MODULE]. Anything else is a prompt, a title or a console message. */
static bool parse_row(const struct xr_line *line, struct row *row)
{
	static const char hidden[] = "(null)"; /* old kernels show it for the address */
	const char *cursor = line->text, *end = line->text + line->length;

	row->digits = read_address(cursor, end, &row->address);
	if (row->digits >= 8 && row->digits <= 16)
		cursor += row->digits;
	else if (row->digits || !word_is(next_word(&cursor, end), hidden))
		return false;
	if (cursor == end || !xr_is_space(*cursor))
		return false;
	struct word type = next_word(&cursor, end);
	uint64_t size;

	if (type.length >= 8 && read_address(type.text, end, &size) == type.length) /* as `nm -S` prints it */
		type = next_word(&cursor, end);
	row->name = next_word(&cursor, end);
	row->module = next_word(&cursor, end);
	if (type.length != 1 || !row->name.length)
		return false;
	row->type = *type.text;
	if (!row->module.length || row->module.text[0] != '[') {
		row->module.length = 0;
		return true;
	}
	/* A module's row that was cut short must not pass for one of vmlinux. */
	if (row->module.length <= 2 || row->module.text[row->module.length - 1] != ']')
		return false;
	row->module = (struct word){ row->module.text + 1, row->module.length - 2 };
	return true;
}

static bool is_placeholder(struct xr_bytes bytes)
{
	static const char note[] = "The real System.map is in";

	return bytes.size < 1024 && xr_bytes_find(bytes, note, strlen(note)).data;
}

bool xr_is_symbol_map(struct xr_bytes bytes)
{
	struct xr_lines lines = xr_lines_of(xr_slice_head(bytes, SNIFFED_BYTES));
	struct xr_line line;
	struct row row;

	while (xr_next_line(&lines, &line)) {
		if (memchr(line.text, 0, line.length))
			return false;
		if (parse_row(&line, &row))
			return true;
	}
	return false;
}

struct xr_symbol xr_symbol_of_row(const char *name, uint64_t address, char type)
{
	char lower = (char)(type | 0x20);
	struct xr_symbol symbol = {
		.name = name,
		.address = address,
		.kind = XR_SYMBOL_DATA,
		.global = type >= 'A' && type <= 'Z',
		.weak = lower == 'w' || lower == 'v',
	};

	if (lower == 't' || lower == 'w')
		symbol.kind = XR_SYMBOL_CODE;
	else if (lower == 'a' && !xr_is_linker_mark(name)) /* old linkers made _etext absolute */
		symbol.kind = XR_SYMBOL_ABSOLUTE;
	return symbol;
}

struct map_reader {
	struct xr_arena *arena;
	struct xr_symbol_map *map;
	struct xr_map module_numbers; /* name to a size_t */
	char *names;		      /* one block, since the names together are shorter than the file */
	size_t widest_address, code_rows, dot_rows;
	uint64_t address_bits;
};

static const char *keep_word(struct map_reader *reader, struct word word)
{
	const char *copy = memcpy(reader->names, word.text, word.length);

	reader->names += word.length + 1;
	return copy;
}

/* Rows of one module need not be together. */
static xr_symbol_list *module_rows(struct map_reader *reader, struct word name)
{
	void **number = xr_map_slot(reader->arena, &reader->module_numbers, name.text, name.length);

	if (!*number) {
		*number = xr_memdup(reader->arena, &reader->map->modules.count, sizeof(size_t));
		XR_PUSH(reader->arena, &reader->map->modules,
			(struct xr_map_module){ .name = keep_word(reader, name) });
	}
	return &reader->map->modules.items[*(size_t *)*number].symbols;
}

static bool is_generated_code(struct word module)
{
	return word_is(module, "bpf") || word_is(module, "__builtin__ftrace") || word_is(module, "__builtin__kprobes");
}

static void add_row(struct map_reader *reader, const struct row *row)
{
	const char *name = keep_word(reader, row->name);
	struct xr_symbol symbol = xr_symbol_of_row(name, row->address, row->type);

	reader->map->is_kallsyms |= row->module.length > 0;
	if (row->type == 'U' || row->type == 'N' || xr_kallsyms_omits(name) || is_generated_code(row->module))
		return;
	reader->widest_address = XR_MAX(reader->widest_address, row->digits);
	reader->address_bits |= row->address;
	reader->code_rows += xr_symbol_is_code(&symbol) && name[0] != '_'; /* which leaves the linker's marks out */
	reader->dot_rows += xr_symbol_is_code(&symbol) && name[0] == '.';
	xr_symbol_list *symbols = row->module.length ? module_rows(reader, row->module) : &reader->map->kernel;

	XR_PUSH(reader->arena, symbols, symbol);
}

/* The few names whose presence tells what kind of map this is, and whether it is whole. */
struct landmarks {
	bool text_start, text_end, end, kallsyms_code, kallsyms_data;
	size_t data_rows;
};

static struct landmarks find_landmarks(const xr_symbol_list *symbols)
{
	struct landmarks seen = { 0 };

	XR_EACH (symbol, symbols) {
		const char *name = symbol->name;

		seen.data_rows += symbol->kind == XR_SYMBOL_DATA && !symbol->global;
		if (name[0] == '_' && name[1] != '_') {
			seen.text_start |= xr_equal(name, "_stext");
			seen.text_end |= xr_equal(name, "_etext");
			seen.end |= xr_equal(name, "_end");
		} else if (name[name[0] == '.'] == 'k') {
			seen.kallsyms_code |= xr_equal(name + (name[0] == '.'), "kallsyms_lookup_name");
			seen.kallsyms_data |= xr_equal(name, "kallsyms_names");
		}
	}
	return seen;
}

static const char *sign_of_truncation(const struct xr_symbol_map *map, struct landmarks seen, struct xr_bytes bytes,
				      bool last_row_is_partial)
{
	bool ends_mid_line = !xr_is_space((char)bytes.data[bytes.size - 1]);
	bool is_long = map->kernel.count > ROWS_OF_A_WHOLE_MAP;

	if (ends_mid_line && last_row_is_partial)
		return "its last row is incomplete";
	if (seen.text_start && !seen.text_end && is_long)
		return "it has _stext but no _etext";
	if (ends_mid_line && !seen.end && seen.data_rows > ROWS_OF_A_WHOLE_MAP && !map->modules.count)
		return "it stops in mid-row, before _end";
	return NULL;
}

enum xr_code xr_symbol_map_read(struct xr_arena *arena, const struct xr_file *file, struct xr_symbol_map *out,
				struct xr_error *err)
{
	if (is_placeholder(file->bytes))
		return xr_fail(err, XR_E_FORMAT, file->name,
			       "this is the placeholder that Debian's image package has in place of System.map; "
			       "the real one is in the linux-image-*-dbg package, under /usr/lib/debug/boot");
	XR_TRY(xr_require_text(file->bytes, file->name, "a symbol map", err));
	struct map_reader reader = { .arena = arena, .map = out, .names = xr_alloc(arena, file->bytes.size + 1, 1) };
	struct xr_lines lines = xr_lines_of(file->bytes);
	bool last_row_is_partial = false, in_modules = false;
	uint64_t previous_address = 0;
	struct xr_line line;
	struct row row;

	*out = (struct xr_symbol_map){ .name = file->name };
	XR_RESERVE(arena, &out->kernel, file->bytes.size / TYPICAL_ROW_BYTES);
	while (xr_next_line(&lines, &line)) {
		bool is_row = parse_row(&line, &row);

		if (is_row)
			add_row(&reader, &row);
		/* A row that lies beside a module's but names no module has lost its end. */
		last_row_is_partial = is_row ? in_modules && !row.module.length &&
						       row.address >> NEARBY_BITS == previous_address >> NEARBY_BITS
					     : row.digits >= 8 || row.digits == line.length;
		in_modules = is_row && row.module.length;
		previous_address = row.address;
	}
	if (!out->kernel.count && !out->modules.count)
		return xr_fail(err, XR_E_FORMAT, file->name, "this symbol map lists no symbol that can be probed");
	struct landmarks seen = find_landmarks(&out->kernel);
	const char *truncation = sign_of_truncation(out, seen, file->bytes, last_row_is_partial);

	if (truncation)
		return xr_fail(err, XR_E_FORMAT, file->name, "truncated symbol map: %s; copy the file again",
			       truncation);
	out->hints.has_dot_symbols = reader.dot_rows * 4 > reader.code_rows; /* any kernel may have a stray one */
	/* A kernel hides its own symbol table, which System.map shows. */
	out->is_kallsyms |= !reader.address_bits || (seen.kallsyms_code && !seen.kallsyms_data);
	if (reader.address_bits || reader.widest_address > 8) /* some 64-bit kernels hide an address as 8 zeros */
		out->hints.word_size = reader.widest_address > 8 ? 8 : 4;
	return XR_OK;
}

/* A map types a weak function's descriptor W, just as it does the code. */
static void mark_weak_descriptors(struct xr_symtab *tab, const char *code_prefix)
{
	XR_SCRATCH(scratch);

	XR_EACH (symbol, &tab->symbols)
		if (symbol->weak && xr_symtab_find(tab, xr_format(scratch, "%s%s", code_prefix, symbol->name)))
			symbol->kind = XR_SYMBOL_DATA;
}

/* Arm's 2.6 kernels link their constants at the end of .text, after its marked parts, so that they are typed T. */
static void mark_constants_in_text(const xr_symbol_list *rows)
{
	size_t banner = 0, first;

	while (banner < rows->count &&
	       !(xr_symbol_is_code(&rows->items[banner]) && xr_equal(rows->items[banner].name, "linux_banner")))
		banner++;
	if (banner == rows->count)
		return;
	for (first = banner; first && !strstr(rows->items[first - 1].name, "_text_end");)
		first--;
	if (!first)
		return;
	for (size_t i = first; i < rows->count && xr_symbol_is_code(&rows->items[i]); i++) {
		if (xr_equal(rows->items[i].name, "_etext"))
			break;
		if (!xr_is_linker_mark(rows->items[i].name))
			rows->items[i].kind = XR_SYMBOL_DATA;
	}
}

struct xr_symtab *xr_symtab_of_rows(struct xr_arena *arena, struct xr_arch arch, xr_symbol_list rows, bool is_kallsyms)
{
	if (arch.abi->find_data)
		mark_constants_in_text(&rows);
	if (arch.abi->code_address)
		XR_EACH (symbol, &rows) {
			if (!xr_symbol_is_code(symbol))
				continue;
			struct xr_code_address code = arch.abi->code_address(symbol->address, 0);

			symbol->address = code.address;
			symbol->thumb = code.thumb;
		}
	struct xr_symtab *tab = xr_symtab_new(arena, rows, 1);

	tab->from_kallsyms = is_kallsyms;
	if (arch.abi->descriptor_section)
		mark_weak_descriptors(tab, arch.abi->code_prefix);
	return tab;
}
