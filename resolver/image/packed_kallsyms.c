/*
 * The table has no header. Its parts follow each other, padded with zeros:
 *
 *   up to 6.3:  addresses, count, names, markers, [order], tokens, token index
 *   from 6.4:   count, names, markers, tokens, token index, addresses, order
 *
 * A name is a length and that many token numbers, and spells the type letter first. A marker is the offset of every
 * 256th name. Before 4.20 the count and the markers are words. Addresses are whole words, or 32-bit offsets followed by
 * their base, or from 7.0 distances from their own slots.
 *
 * Parts are aligned to a word, or from 7.0 to 4 bytes. Older kernels ask for that with `.align 4` or `.align 8`, which
 * most assemblers read as 16 or 256.
 *
 * The search starts from the tokens, in which common letters always stand for themselves. OpenWrt has no tokens and
 * spells its names out, so there it starts from a name.
 */
#include "image/packed_kallsyms.h"

#include "object/symbol_map.h"

enum {
	TOKENS = 256,
	NAMES_PER_MARKER = 256,
	MAX_NAME = 512,
	MAX_MARKER_STEP = NAMES_PER_MARKER * MAX_NAME,
	MAX_ALIGNMENT = 256,
	MAX_HEAD_SIZE = 4 << 20, /* from the base, which may be a symbol that was left out, to the first one listed */
	MAX_TEXT_DISTANCE = 512 << 20, /* from the start of the text to the table */
	MAX_ORDER_SIZE = 16 << 20,     /* for four million symbols */
	MAX_ALPHABETS = 4096,	       /* each character set that is built in has one */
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

static bool is_padding(const struct xr_packed_kallsyms *table, uint64_t start, uint64_t end)
{
	if (end - start >= MAX_ALIGNMENT)
		return false;
	while (start < end && !number_at(table, start, 1))
		start++;
	return start == end;
}

/* ---- Finding the parts ---- */

static const size_t alignments[] = { 4, 8, 16, MAX_ALIGNMENT };

/* Where the token at `offset` ends, or 0. */
static size_t token_end(const struct xr_packed_kallsyms *table, size_t offset)
{
	struct xr_bytes rest = xr_slice_from(table->bytes, offset);
	const char *token = xr_string_at(xr_slice_head(rest, MAX_NAME), 0);

	return token ? offset + strlen(token) + 1 : 0;
}

static bool index_fits_tokens(struct xr_packed_kallsyms *table, size_t letters_at)
{
	uint64_t letters_offset = number_at(table, table->token_index_at + 2 * (size_t)'a', 2);

	if (letters_offset > letters_at || !xr_slice(table->bytes, table->token_index_at, 2 * (size_t)TOKENS).data)
		return false;
	size_t at = table->tokens_at = letters_at - (size_t)letters_offset;

	for (size_t i = 0; i < TOKENS; i++)
		if (number_at(table, table->token_index_at + 2 * i, 2) != at - table->tokens_at ||
		    !(at = token_end(table, at)))
			return false;
	return true;
}

static bool find_tokens(struct xr_packed_kallsyms *table, size_t letters_at)
{
	size_t end = letters_at;

	for (size_t i = 'a'; i < TOKENS; i++)
		if (!(end = token_end(table, end)))
			return false;
	for (unsigned variant = 0; variant < 2 * XR_COUNT(alignments); variant++) {
		table->big_endian = variant & 1;
		table->token_index_at = (size_t)align_up(end, alignments[variant / 2]);
		table->end = table->token_index_at + 2 * (size_t)TOKENS;
		if (index_fits_tokens(table, letters_at))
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
	return is_padding(table, table->names_at + names.position, markers->at);
}

/* Only the count's padding lies between them, which so shows the alignment of every part. */
static void find_names_after_count(struct xr_packed_kallsyms *table)
{
	size_t gap = 4;

	while (gap < MAX_ALIGNMENT && !number_at(table, table->count_at + gap, 1))
		gap += 4;
	table->names_at = table->count_at + gap;
	for (table->alignment = 4; table->alignment < gap;)
		table->alignment *= 2;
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
		find_names_after_count(table);
		if (names_fit_markers(table, markers))
			return true;
	}
	return false;
}

static size_t count_markers(const struct xr_packed_kallsyms *table, const struct markers *markers, size_t limit)
{
	size_t count = 1;

	for (; markers->at + (count + 1) * markers->width <= limit; count++) {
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

	return gap < MAX_ALIGNMENT || (gap >= 3 * (names - NAMES_PER_MARKER) && gap <= 4 * names + 16);
}

static bool find_markers(struct xr_packed_kallsyms *table)
{
	unsigned attempts = 0;

	for (size_t back = 8; back <= table->tokens_at && back < MAX_ORDER_SIZE && attempts < MAX_ATTEMPTS; back += 4) {
		for (size_t width = 4; width <= 8; width += 4) {
			struct markers markers = { table->tokens_at - back, width, 0 };

			if (marker(table, &markers, 0) != 0)
				continue;
			size_t most = count_markers(table, &markers, table->tokens_at);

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

/* The names end at a length of zero, since padding or the first marker follows. */
static bool find_by_plain_name(struct xr_packed_kallsyms *table, size_t name_at)
{
	struct xr_reader names = { .bytes = table->bytes, .position = name_at };
	size_t end = name_at;

	for (struct xr_bytes name; (name = read_name(&names)).size && !memchr(name.data, 0, name.size);)
		end = (size_t)names.position;
	for (unsigned variant = 0; variant < 4 * XR_COUNT(alignments); variant++) {
		struct markers markers = { (size_t)align_up(end, alignments[variant / 4]), variant & 2 ? 8 : 4, 0 };

		table->big_endian = variant & 1;
		if (marker(table, &markers, 0) != 0)
			continue;
		size_t most = count_markers(table, &markers, table->bytes.size);

		for (markers.count = most; markers.count >= 2 && markers.count + 2 >= most; markers.count--) {
			table->end = markers.at + markers.count * markers.width;
			if (find_names(table, &markers))
				return true;
		}
	}
	return false;
}

bool xr_packed_kallsyms_find(struct xr_bytes bytes, struct xr_packed_kallsyms *out)
{
	static const char letters[] = "a\0b\0c\0d\0e\0f\0g\0h\0i", plain_name[] = "\7T_stext";
	struct xr_bytes rest = bytes;
	unsigned attempts = 0;

	for (unsigned i = 0; i < MAX_ALPHABETS && attempts < MAX_ATTEMPTS; i++, rest = xr_slice_from(rest, 1)) {
		*out = (struct xr_packed_kallsyms){ .bytes = bytes };
		if (!(rest = xr_bytes_find(rest, letters, sizeof(letters))).data)
			break;
		if (!find_tokens(out, (size_t)(rest.data - bytes.data)))
			continue;
		if (find_markers(out))
			return true;
		attempts++;
	}
	*out = (struct xr_packed_kallsyms){ .bytes = bytes };
	rest = xr_bytes_find(bytes, plain_name, strlen(plain_name));
	return rest.data && find_by_plain_name(out, (size_t)(rest.data - bytes.data));
}

/* ---- Reading them ---- */

bool xr_packed_kallsyms_names(struct xr_arena *arena, const struct xr_packed_kallsyms *table, xr_symbol_list *out)
{
	struct xr_reader names = { .bytes = table->bytes, .position = table->names_at };
	/* Real names are under three times their packed size. */
	uint64_t budget = 16 * (uint64_t)(table->end - table->names_at);
	const char *tokens[TOKENS];
	char letters[TOKENS][2] = { 0 };

	for (size_t i = 0; i < TOKENS; i++) {
		uint64_t offset = number_at(table, table->token_index_at + 2 * i, 2);

		letters[i][0] = (char)i;
		tokens[i] = table->tokens_at ? xr_string_at(table->bytes, table->tokens_at + offset) : letters[i];
	}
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

enum addressing {
	FROM_BASE,
	ABSOLUTE,
	FROM_SLOT,
};

struct address_layout {
	enum addressing addressing;
	bool comes_last;
	size_t word_size;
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

static size_t slot_size(struct address_layout layout)
{
	return layout.addressing == ABSOLUTE ? layout.word_size : 4;
}

/* Empty if the layout does not fit. */
static struct xr_bytes find_slots(const struct xr_packed_kallsyms *table, struct address_layout layout, uint64_t *base)
{
	size_t alignment = layout.addressing == FROM_SLOT ? 4 : XR_MAX(table->alignment, layout.word_size);
	uint64_t slots_size = (uint64_t)table->count * slot_size(layout), padded_size = align_up(slots_size, alignment);
	uint64_t size = padded_size + (layout.addressing == FROM_BASE ? alignment : 0);
	/* The count is the second half of a big-endian word. */
	uint64_t start = layout.comes_last ? align_up(table->end, alignment) : table->names_at - alignment - size;

	if (!is_padding(table, start + slots_size, start + padded_size) ||
	    (layout.comes_last && !is_order_at(table, start + size)))
		return (struct xr_bytes){ 0 };
	*base = layout.addressing == FROM_BASE	 ? number_at(table, start + padded_size, layout.word_size)
		: layout.addressing == FROM_SLOT ? table->address + start
						 : 0;
	return xr_slice(table->bytes, start, slots_size);
}

static bool read_addresses(const struct xr_packed_kallsyms *table, struct address_layout layout, uint64_t *addresses)
{
	uint64_t base = 0;
	struct xr_bytes slots = find_slots(table, layout, &base);
	size_t word = layout.word_size, width = slot_size(layout);

	if (!slots.data)
		return false;
	/* x86_64 kept per-CPU addresses as they are, and counted all others down from -1. */
	bool counts_down = layout.addressing == FROM_BASE && word == 8 &&
			   xr_load_uint(slots.data + slots.size - 4, 4, table->big_endian) >> 31;
	bool nears_base = layout.addressing != FROM_BASE;

	for (size_t i = 0; i < table->count; i++) {
		uint64_t value = xr_load_uint(slots.data + i * width, width, table->big_endian);

		if (layout.addressing == FROM_SLOT)
			addresses[i] = base + i * width + (uint64_t)xr_sign_extend(value, 32);
		else if (counts_down)
			addresses[i] = value >> 31 ? base + (UINT32_MAX - value) : value;
		else
			addresses[i] = base + value;
		nears_base |= addresses[i] - base < MAX_HEAD_SIZE;
		if ((i && addresses[i] < addresses[i - 1]) || (word == 4 && addresses[i] > UINT32_MAX))
			return false;
	}
	return nears_base;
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
	/* Offsets first: read as whole words, they may be sorted too. */
	static const struct address_layout layouts[] = {
		{ FROM_BASE, false, 0 }, { FROM_BASE, true, 0 }, { ABSOLUTE, false, 0 },
		{ FROM_SLOT, true, 0 },	 { ABSOLUTE, true, 0 },
	};

	for (size_t i = 0; i < XR_COUNT(layouts); i++) {
		struct address_layout layout = { layouts[i].addressing, layouts[i].comes_last, word_size };

		if (!read_addresses(table, layout, addresses))
			continue;
		/* Whole words are sorted as distances too, but then put the text far from the table. */
		if (layout.addressing == FROM_SLOT &&
		    (!table->has_address || table->address + table->end - addresses[text_start] > MAX_TEXT_DISTANCE))
			continue;
		/* Slots that await relocation are sorted too, being all zero, and so are narrow ones read in pairs. */
		uint64_t span = addresses[table->count - 1] - addresses[text_start];

		if (span && span <= UINT32_MAX)
			return true;
	}
	return false;
}

bool xr_packed_kallsyms_addresses(const struct xr_packed_kallsyms *table, struct xr_arch_hints *hints,
				  xr_symbol_list *symbols)
{
	XR_SCRATCH(scratch);
	uint64_t *addresses = XR_NEW(scratch, uint64_t, table->count);
	size_t text_start = index_of(symbols, "_stext");
	uint8_t found = 0;

	if (symbols->count != table->count || text_start == symbols->count)
		return false;
	for (uint8_t word_size = 4; word_size <= 8; word_size += 4) {
		if ((hints->word_size && hints->word_size != word_size) ||
		    !read_for_word_size(table, word_size, text_start, addresses))
			continue;
		if (found)
			return false;
		found = word_size;
		for (size_t i = 0; i < symbols->count; i++)
			symbols->items[i].address = addresses[i];
	}
	if (!found)
		return false;
	hints->word_size = found;
	XR_EACH (symbol, symbols)
		hints->has_dot_symbols |= xr_symbol_is_code(symbol) && xr_equal(symbol->name, ".start_kernel");
	return true;
}
