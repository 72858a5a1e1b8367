#include "raw_dwarf/mentions.h"

#include <dwarf.h>

enum {
	/* Past these, false candidates cost more than decoding every unit. A glob's strings lie close together. */
	MAX_NAMES = 12,
	MAX_NEEDLES = 160,
	/* A module repeats a string for each unit that has it, so with more than this most units are wanted anyway. */
	MAX_NEEDLES_IN_MODULE = 16,
	FEW_NEEDLES = 24,
	SHORTEST_GLOB_PREFIX = 4,
};

/* ---- Needles ---- */

static void add_needle(struct xr_arena *arena, struct xr_mentions *mentions, struct xr_needle needle)
{
	if (mentions->needles.count == (mentions->file->elf->type == ET_REL ? MAX_NEEDLES_IN_MODULE : MAX_NEEDLES))
		mentions->everywhere = true;
	else
		XR_PUSH(arena, &mentions->needles, needle);
}

/* The low four bytes serve for 64-bit DWARF too. The lowest two vary the most. */
static void add_offset(struct xr_arena *arena, struct xr_mentions *mentions, uint64_t offset)
{
	uint8_t *bytes = xr_alloc(arena, 4, 1);
	bool big_endian = mentions->file->big_endian;

	xr_store_uint(bytes, 4, big_endian, offset);
	add_needle(arena, mentions, (struct xr_needle){ { bytes, 4 }, big_endian ? 2 : 0 });
}

/* With its NUL. The anchor avoids the start, where names share prefixes. */
static struct xr_needle needle_of(const char *string)
{
	size_t length = strlen(string);

	return (struct xr_needle){ { (const uint8_t *)string, length + 1 }, (length - 1) / 2 };
}

/*
 * Linkers let a string be the tail of a longer one, so every occurrence counts. With `as_path`, so does every
 * string that ends with it.
 */
static void add_offsets_in(struct xr_arena *arena, struct xr_mentions *mentions, struct xr_bytes strings,
			   struct xr_needle needle, bool as_path)
{
	xr_needles one = { &needle, 1, 1 };

	for (size_t at = 0; !mentions->everywhere && (at = xr_search(strings, at, &one)) != SIZE_MAX; at++) {
		size_t start = at - needle.anchor;

		add_offset(arena, mentions, start);
		if (!as_path || !start || strings.data[start - 1] != '/')
			continue;
		while (!mentions->everywhere && start && strings.data[start - 1])
			add_offset(arena, mentions, --start);
	}
}

/* The text that every match of a glob starts with. */
static struct xr_needle needle_of_glob(const char *glob)
{
	size_t length = strcspn(glob, "*?[\\");

	return (struct xr_needle){ { (const uint8_t *)glob, length }, length < 2 ? 0 : length - 2 };
}

static void add_matches_in(struct xr_arena *arena, struct xr_mentions *mentions, struct xr_bytes strings,
			   const char *glob)
{
	struct xr_needle needle = needle_of_glob(glob);
	xr_needles one = { &needle, 1, 1 };

	for (size_t at = 0; !mentions->everywhere && (at = xr_search(strings, at, &one)) != SIZE_MAX; at++) {
		const char *string = xr_string_at(strings, at - needle.anchor);

		if (string && xr_glob_matches(glob, string))
			add_offset(arena, mentions, at - needle.anchor);
	}
}

static void add_matches_of(struct xr_arena *arena, struct xr_mentions *mentions, struct xr_bytes strings,
			   const char *name)
{
	if (xr_is_glob(name))
		add_matches_in(arena, mentions, strings, name);
	else
		add_offsets_in(arena, mentions, strings, needle_of(name), false);
}

static void add_string(struct xr_arena *arena, struct xr_mentions *mentions, const char *string)
{
	const struct xr_dwarf_file *file = mentions->file;

	struct xr_needle needle = xr_is_glob(string) ? needle_of_glob(string) : needle_of(string);

	if (needle.bytes.size < (xr_is_glob(string) ? SHORTEST_GLOB_PREFIX : 2)) {
		mentions->everywhere = true;
		return;
	}
	add_needle(arena, mentions, needle);
	add_matches_of(arena, mentions, file->sections[XR_DEBUG_STR], string);
	add_matches_of(arena, mentions, file->sections[XR_DEBUG_LINE_STR], string);
	if (file->common)
		add_matches_of(arena, mentions, file->common->sections[XR_DEBUG_STR], string);
}

static int compare_anchors(const void *a, const void *b)
{
	const struct xr_needle *left = a, *right = b;

	return memcmp(left->bytes.data + left->anchor, right->bytes.data + right->anchor, 2);
}

/* Many offsets differ too much in their lowest byte for the search's tables, but share the two above it. */
static void anchor_on_middle_bytes(xr_needles *needles)
{
	XR_EACH (needle, needles)
		if (needle->bytes.size == 4)
			needle->anchor = 1;
	XR_SORT(needles, compare_anchors);
}

/* ---- Units that mention a name through one of their tables ---- */

struct table_user {
	uint64_t table; /* where it begins in its section */
	size_t unit;
};

typedef XR_VEC(struct table_user) table_users;

static int compare_users(const void *a, const void *b)
{
	return XR_ORDER(((const struct table_user *)a)->table, ((const struct table_user *)b)->table);
}

/* In abbreviations, what follows two zeros is the next one's code and tag, which may look like an attribute. */
static bool holds_needle(struct xr_bytes table, enum xr_debug_section section, const xr_needles *needles)
{
	for (size_t at = 0; (at = xr_search(table, at, needles)) != SIZE_MAX; at++)
		if (section != XR_DEBUG_ABBREV || at < 2 || table.data[at - 1] || table.data[at - 2])
			return true;
	return false;
}

/* A table reaches to the start of the next one. */
static void mark_users(struct xr_mentions *mentions, table_users *users, enum xr_debug_section section,
		       const xr_needles *needles)
{
	struct xr_bytes bytes = xr_section_reader(mentions->file, section, 0).bytes;

	XR_SORT(users, compare_users);
	for (size_t first = 0, next = 0; first < users->count; first = next) {
		uint64_t start = users->items[first].table;

		while (next < users->count && users->items[next].table == start)
			next++;
		uint64_t end = next < users->count ? XR_MIN(users->items[next].table, bytes.size) : bytes.size;

		if (!holds_needle(xr_slice(bytes, start, end - start), section, needles))
			continue;
		for (size_t i = first; i < next; i++)
			mentions->by_unit[users->items[i].unit] = true;
	}
}

/* clang's DIEs hold an index into the unit's table of string offsets. */
static enum xr_code mark_indexed_mentions(struct xr_mentions *mentions, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_die_reader *reader = xr_die_reader_new(scratch);
	table_users users = { 0 };

	for (size_t i = 0; i < mentions->file->units.count; i++) {
		const struct xr_unit_view *view;

		XR_TRY(xr_view_unit(reader, &mentions->file->units.items[i], &view, err));
		XR_PUSH(scratch, &users, (struct table_user){ view->str_offsets_base, i });
	}
	mark_users(mentions, &users, XR_DEBUG_STR_OFFSETS, &mentions->needles);
	return XR_OK;
}

/* After LTO or dwz, a copy's origin may be in another unit. The abbreviations show which units do that. */
static void mark_foreign_origins(struct xr_mentions *mentions)
{
	XR_SCRATCH(scratch);
	static const uint8_t attributes[] = { DW_AT_abstract_origin, DW_AT_specification };
	static const struct {
		uint8_t size, uleb[2];
	} forms[] = {
		{ 1, { DW_FORM_ref_addr } },
		{ 1, { DW_FORM_indirect } },
		{ 2, { (DW_FORM_GNU_ref_alt & 0x7f) | 0x80, DW_FORM_GNU_ref_alt >> 7 } },
	};
	xr_needles needles = { 0 };
	table_users users = { 0 };

	for (size_t i = 0; i < XR_COUNT(attributes); i++) {
		for (size_t j = 0; j < XR_COUNT(forms); j++) {
			const uint8_t spec[] = { attributes[i], forms[j].uleb[0], forms[j].uleb[1] };
			struct xr_bytes bytes = { xr_memdup(scratch, spec, sizeof(spec)), 1U + forms[j].size };

			XR_PUSH(scratch, &needles, (struct xr_needle){ bytes, 0 });
		}
	}
	for (size_t i = 0; i < mentions->file->units.count; i++)
		XR_PUSH(scratch, &users, (struct table_user){ mentions->file->units.items[i].abbrev_offset, i });
	mark_users(mentions, &users, XR_DEBUG_ABBREV, &needles);
}

enum xr_code xr_name_mentions(struct xr_arena *arena, const struct xr_dwarf_file *file, const xr_strings *names,
			      bool through_origins, struct xr_mentions *out, struct xr_error *err)
{
	*out = (struct xr_mentions){ .file = file, .everywhere = names->count > MAX_NAMES };
	XR_EACH (name, names)
		if (!out->everywhere)
			add_string(arena, out, *name);
	if (out->everywhere)
		return XR_OK;
	if (out->needles.count > FEW_NEEDLES)
		anchor_on_middle_bytes(&out->needles);
	out->by_unit = XR_NEW(arena, bool, file->units.count);
	if (through_origins)
		mark_foreign_origins(out);
	return file->sections[XR_DEBUG_STR_OFFSETS].size ? mark_indexed_mentions(out, err) : XR_OK;
}

bool xr_bytes_may_mention(const struct xr_mentions *mentions, struct xr_bytes bytes)
{
	return mentions->everywhere || xr_search(bytes, 0, &mentions->needles) != SIZE_MAX;
}

bool xr_unit_may_mention(const struct xr_mentions *mentions, const struct xr_unit *unit)
{
	const struct xr_dwarf_file *file = mentions->file;

	if (mentions->everywhere || unit->file != file || mentions->by_unit[unit - file->units.items])
		return true;
	xr_restore_unit(unit);
	return xr_bytes_may_mention(mentions,
				    xr_slice(file->sections[XR_DEBUG_INFO], unit->root, unit->end - unit->root));
}

struct xr_mentions xr_file_mentions(struct xr_arena *arena, const struct xr_dwarf_file *file, const char *base_name)
{
	struct xr_mentions mentions = { .file = file, .everywhere = !*base_name };

	if (*base_name) {
		add_needle(arena, &mentions, needle_of(base_name));
		add_offsets_in(arena, &mentions, file->sections[XR_DEBUG_LINE_STR], needle_of(base_name), true);
	}
	return mentions;
}
