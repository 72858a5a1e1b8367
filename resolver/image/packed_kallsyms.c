/*
 * The table has no header. Its parts follow each other, each aligned to a word:
 *
 *   up to 6.3:  addresses, count, names, markers, [order], tokens, token index
 *   from 6.4:   count, names, markers, tokens, token index, addresses, order
 *
 * A name is a length and that many token numbers, and spells the type letter first. A marker is the offset of every
 * 256th name. Addresses are whole words, or 32-bit offsets followed by their base. Before 4.20 the count and the
 * markers are words too. The search starts from the tokens, in which the ten digits always stand for themselves.
 */
#include "image/packed_kallsyms.h"

#include "object/symbol_map.h"

enum {
	TOKENS = 256,
	NAMES_PER_MARKER = 256,
	MAX_NAME = 512,
	MAX_MARKER_STEP = NAMES_PER_MARKER * MAX_NAME,
	MAX_ORDER_SIZE = 16 << 20, /* for four million symbols */
	MAX_ATTEMPTS = 32, /* at each step, so that a file full of look-alikes costs no more than a few passes */
};

static uint64_t number_at(const struct xr_packed_kallsyms *table, uint64_t offset, size_t width)
{
	return xr_uint_at(table->bytes, offset, width, table->big_endian);
}

static uint64_t align_up(uint64_t value, size_t alignment)
{
	return value + -value % alignment;
}

/* ---- Finding the parts ---- */

/* Where the token at `offset` ends, or 0. */
static size_t token_end(const struct xr_packed_kallsyms *table, size_t offset)
{
	struct xr_bytes rest = xr_slice_from(table->bytes, offset);
	const char *token = xr_string_at(xr_slice_head(rest, MAX_NAME), 0);

	return token ? offset + strlen(token) + 1 : 0;
}

static bool index_fits_tokens(struct xr_packed_kallsyms *table, size_t digits_at)
{
	uint64_t digits_offset = number_at(table, table->token_index_at + 2 * (size_t)'0', 2);

	if (digits_offset > digits_at || !xr_slice(table->bytes, table->token_index_at, 2 * (size_t)TOKENS).data)
		return false;
	size_t at = table->tokens_at = digits_at - (size_t)digits_offset;

	for (size_t i = 0; i < TOKENS; i++)
		if (number_at(table, table->token_index_at + 2 * i, 2) != at - table->tokens_at ||
		    !(at = token_end(table, at)))
			return false;
	return true;
}

static bool find_tokens(struct xr_packed_kallsyms *table, size_t digits_at)
{
	size_t end = digits_at;

	for (size_t i = '0'; i < TOKENS; i++)
		if (!(end = token_end(table, end)))
			return false;
	for (unsigned variant = 0; variant < 4; variant++) {
		table->big_endian = variant & 1;
		table->token_index_at = (size_t)align_up(end, variant & 2 ? 8 : 4);
		if (index_fits_tokens(table, digits_at))
			return true;
	}
	return false;
}

static struct xr_bytes read_name(struct xr_reader *names)
{
	uint64_t length = xr_read_uint(names, 1);

	if (length & 0x80)
		length = (length & 0x7f) | xr_read_uint(names, 1) << 7;
	return xr_read_bytes(names, length);
}

struct markers {
	size_t at, width, count;
};

static uint64_t marker(const struct xr_packed_kallsyms *table, const struct markers *markers, size_t number)
{
	return number_at(table, markers->at + number * markers->width, markers->width);
}

static bool names_fit_markers(const struct xr_packed_kallsyms *table, const struct markers *markers)
{
	struct xr_reader names = { .bytes = xr_slice(table->bytes, table->names_at, markers->at - table->names_at) };

	for (size_t i = 0; i < table->count; i++) {
		if (i % NAMES_PER_MARKER == 0 && names.position != marker(table, markers, i / NAMES_PER_MARKER))
			return false;
		if (!read_name(&names).size)
			return false;
	}
	return names.bytes.size - names.position < 8;
}

/* The count lies just ahead of the names, which end at the markers. */
static bool find_names(struct xr_packed_kallsyms *table, const struct markers *markers)
{
	uint64_t known_size = marker(table, markers, markers->count - 1);
	unsigned attempts = 0;

	for (uint64_t back = align_up(known_size, 4) + 8;
	     back <= markers->at && back < known_size + MAX_MARKER_STEP && attempts < MAX_ATTEMPTS; back += 4) {
		table->count_at = markers->at - (size_t)back;
		table->count = (size_t)number_at(table, table->count_at, 4);
		if (table->count / NAMES_PER_MARKER + (table->count % NAMES_PER_MARKER != 0) != markers->count)
			continue;
		attempts++;
		table->names_at = table->count_at + (number_at(table, table->count_at + 4, 1) ? 4 : 8);
		if (names_fit_markers(table, markers))
			return true;
	}
	return false;
}

static size_t count_markers(const struct xr_packed_kallsyms *table, const struct markers *markers)
{
	size_t count = 1;

	for (; markers->at + (count + 1) * markers->width <= table->tokens_at; count++) {
		uint64_t step = marker(table, markers, count) - marker(table, markers, count - 1);

		if (step < 2 * (uint64_t)NAMES_PER_MARKER || step > MAX_MARKER_STEP)
			break;
	}
	return count;
}

/* Between the markers and the tokens lies nothing, or three or four bytes for each name. */
static bool leaves_right_gap(const struct xr_packed_kallsyms *table, const struct markers *markers)
{
	uint64_t gap = table->tokens_at - (markers->at + markers->count * markers->width);
	uint64_t names = (uint64_t)markers->count * NAMES_PER_MARKER;

	return gap < 8 || (gap >= 3 * (names - NAMES_PER_MARKER) && gap <= 4 * names + 16);
}

static bool find_markers(struct xr_packed_kallsyms *table)
{
	unsigned attempts = 0;

	for (size_t back = 8; back <= table->tokens_at && back < MAX_ORDER_SIZE && attempts < MAX_ATTEMPTS; back += 4) {
		for (size_t width = 4; width <= 8; width += 4) {
			struct markers markers = { table->tokens_at - back, width, 0 };

			if (marker(table, &markers, 0) != 0)
				continue;
			size_t most = count_markers(table, &markers);

			/* What follows the markers may pass for one or two more. */
			for (markers.count = most; markers.count >= 2 && markers.count + 2 >= most; markers.count--) {
				if (!leaves_right_gap(table, &markers))
					continue;
				if (find_names(table, &markers))
					return true;
				attempts++;
			}
		}
	}
	return false;
}

bool xr_packed_kallsyms_find(struct xr_bytes bytes, struct xr_packed_kallsyms *out)
{
	static const char digits[] = { '0', 0, '1', 0, '2', 0, '3', 0, '4', 0, '5', 0, '6', 0, '7', 0, '8', 0, '9', 0 };
	struct xr_bytes rest = bytes;

	for (unsigned i = 0; i < MAX_ATTEMPTS && (rest = xr_bytes_find(rest, digits, sizeof(digits))).data; i++) {
		*out = (struct xr_packed_kallsyms){ .bytes = bytes };
		if (find_tokens(out, (size_t)(rest.data - bytes.data)) && find_markers(out))
			return true;
		rest = xr_slice_from(rest, 1);
	}
	return false;
}

/* ---- Reading them ---- */

static bool read_names(struct xr_arena *arena, const struct xr_packed_kallsyms *table, xr_symbol_list *out)
{
	struct xr_reader names = { .bytes = table->bytes, .position = table->names_at };
	/* Real names are under three times their packed size. */
	uint64_t budget = 16 * (uint64_t)(table->tokens_at - table->names_at);
	const char *tokens[TOKENS];

	for (size_t i = 0; i < TOKENS; i++)
		tokens[i] = xr_string_at(table->bytes,
					 table->tokens_at + number_at(table, table->token_index_at + 2 * i, 2));
	XR_RESERVE(arena, out, table->count);
	for (size_t i = 0; i < table->count; i++) {
		struct xr_bytes packed = read_name(&names);
		char text[MAX_NAME + 1];
		size_t length = 0;

		for (size_t k = 0; k < packed.size; k++)
			for (const char *token = tokens[packed.data[k]]; token && *token; token++) {
				if (length == sizeof(text) || *token <= ' ' || *token > '~')
					return false;
				text[length++] = *token;
			}
		if (length < 2 || length > budget)
			return false;
		budget -= length;
		XR_PUSH(arena, out, xr_symbol_of_row(xr_strndup(arena, text + 1, length - 1), 0, text[0]));
	}
	return true;
}

struct address_layout {
	size_t word_size;
	bool comes_last, is_relative;
};

/* The order lists each symbol's number once, in three big-endian bytes. */
static bool is_order_at(const struct xr_packed_kallsyms *table, uint64_t offset)
{
	struct xr_reader order = { .bytes = table->bytes, .big_endian = true, .position = offset };
	uint64_t sum = 0;

	for (size_t i = 0; i < table->count; i++)
		sum += xr_read_uint(&order, 3);
	return !order.overrun && sum == (uint64_t)table->count * (table->count - 1) / 2;
}

/* Empty if the layout does not fit. Offsets are followed by their base. */
static struct xr_bytes address_part(const struct xr_packed_kallsyms *table, struct address_layout layout)
{
	size_t word = layout.word_size;
	uint64_t size =
		layout.is_relative ? align_up(4 * (uint64_t)table->count, word) + word : (uint64_t)table->count * word;

	if (!layout.comes_last)
		return xr_slice(table->bytes, (uint64_t)table->count_at / word * word - size, size);
	uint64_t start = align_up(table->token_index_at + 2 * (uint64_t)TOKENS, word);

	return is_order_at(table, start + size) ? xr_slice(table->bytes, start, size) : (struct xr_bytes){ 0 };
}

static bool read_addresses(const struct xr_packed_kallsyms *table, struct address_layout layout, uint64_t *addresses)
{
	struct xr_bytes part = address_part(table, layout);
	size_t word = layout.word_size, width = layout.is_relative ? 4 : word;

	if (!part.data)
		return false;
	uint64_t base = layout.is_relative ? xr_load_uint(part.data + part.size - word, word, table->big_endian) : 0;
	/* x86_64 keeps per-CPU addresses as they are, and counts all others down from -1. */
	bool counts_down = layout.is_relative && word == 8 &&
			   xr_load_uint(part.data + 4 * (table->count - 1), 4, table->big_endian) >> 31;
	bool meets_base = !layout.is_relative;

	for (size_t i = 0; i < table->count; i++) {
		uint64_t value = xr_load_uint(part.data + i * width, width, table->big_endian);

		if (counts_down)
			addresses[i] = value >> 31 ? base + (UINT32_MAX - value) : value;
		else
			addresses[i] = base + value;
		meets_base |= addresses[i] == base;
		if ((i && addresses[i] < addresses[i - 1]) || (word == 4 && addresses[i] > UINT32_MAX))
			return false;
	}
	return meets_base;
}

static size_t index_of(const xr_symbol_list *symbols, const char *name)
{
	size_t index = 0;

	while (index < symbols->count && !xr_equal(symbols->items[index].name, name))
		index++;
	return index;
}

static bool read_for_word_size(const struct xr_packed_kallsyms *table, size_t word_size, size_t text_start,
			       uint64_t *addresses)
{
	/* Offsets first: read as whole words, they would be sorted too. */
	for (unsigned variant = 0; variant < 4; variant++) {
		struct address_layout layout = { word_size, variant & 1, variant < 2 };

		if (!read_addresses(table, layout, addresses))
			continue;
		/* Slots that await relocation are sorted too, being all zero, and so are narrow ones read in pairs. */
		uint64_t span = addresses[table->count - 1] - addresses[text_start];

		if (span && span <= UINT32_MAX)
			return true;
	}
	return false;
}

bool xr_packed_kallsyms_read(struct xr_arena *arena, const struct xr_packed_kallsyms *table,
			     struct xr_arch_hints *hints, xr_symbol_list *out)
{
	XR_SCRATCH(scratch);
	uint64_t *addresses = XR_NEW(scratch, uint64_t, table->count);
	xr_symbol_list symbols = { 0 };
	uint8_t found = 0;

	if (!read_names(arena, table, &symbols))
		return false;
	size_t text_start = index_of(&symbols, "_stext");

	for (uint8_t word_size = 4; word_size <= 8 && text_start < symbols.count; word_size += 4) {
		if ((hints->word_size && hints->word_size != word_size) ||
		    !read_for_word_size(table, word_size, text_start, addresses))
			continue;
		if (found)
			return false;
		found = word_size;
		for (size_t i = 0; i < symbols.count; i++)
			symbols.items[i].address = addresses[i];
	}
	if (!found)
		return false;
	hints->word_size = found;
	XR_EACH (symbol, &symbols)
		hints->has_dot_symbols |= xr_symbol_is_code(symbol) && xr_equal(symbol->name, ".start_kernel");
	*out = symbols;
	return true;
}
