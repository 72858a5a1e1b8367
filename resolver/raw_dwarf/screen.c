#include "raw_dwarf/screen.h"

#include "raw_dwarf/byte_search.h"
#include "raw_dwarf/file.h"

#include <dwarf.h>

enum {
	FEW = 16, /* up to so many strings are each searched for; more go through one table */
	FILTER_BITS = 20,
};

/* Strings that are sought with their NUL, and may be the tail of a longer one. */
struct endings {
	xr_sought_list all;
	struct xr_map by_text; /* to an xr_sought_list */
	uint8_t *filter;       /* a bit for the hash of each; NULL if they are few */
	size_t longest;
};

struct xr_screen {
	xr_sought_list all, globs;
	struct endings functions, files;
};

/* One file's findings. */
struct findings {
	struct xr_arena *arena;
	struct xr_map seen;
	xr_sought_list list;
};

static void note(struct findings *findings, struct xr_sought *sought)
{
	uintptr_t key = (uintptr_t)sought;
	void **slot = xr_map_slot(findings->arena, &findings->seen, &key, sizeof(key));

	if (!*slot)
		XR_PUSH(findings->arena, &findings->list, sought);
	*slot = sought;
}

static bool holds(struct xr_bytes bytes, const char *text, size_t size)
{
	struct xr_needle needle = { { (const uint8_t *)text, size }, size < 2 ? 0 : (size - 2) / 2 };
	const xr_needles one = { &needle, 1, 1 };

	return size < 2 || xr_search(bytes, 0, &one) != SIZE_MAX;
}

/* ---- Names ---- */

static const char *ending_of(const struct xr_sought *sought)
{
	return sought->is_file ? xr_base_name(sought->text) : sought->text;
}

/* From the last byte to the first, so that the hash of each tail of a string follows from the one before. */
static uint32_t extend_hash(uint32_t hash, uint8_t byte)
{
	return (hash + byte) * 0x9e3779b1U;
}

static void index_endings(struct xr_arena *arena, struct endings *endings)
{
	if (endings->all.count <= FEW)
		return;
	endings->filter = XR_NEW(arena, uint8_t, 1 << (FILTER_BITS - 3));
	XR_EACH (sought, &endings->all) {
		const char *text = ending_of(*sought);
		size_t length = strlen(text);
		void **slot = xr_map_slot(arena, &endings->by_text, text, length);
		uint32_t hash = 0;

		if (!*slot)
			*slot = XR_NEW(arena, xr_sought_list, 1);
		XR_PUSH(arena, (xr_sought_list *)*slot, *sought);
		endings->longest = XR_MAX(endings->longest, length);
		while (length)
			hash = extend_hash(hash, (uint8_t)text[--length]);
		hash >>= 32 - FILTER_BITS;
		endings->filter[hash / 8] |= (uint8_t)(1 << hash % 8);
	}
}

static void find_by_table(struct findings *findings, const struct endings *endings, struct xr_bytes bytes)
{
	uint32_t hash = 0;

	for (size_t at = bytes.size, end = at; at--;) {
		if (!bytes.data[at]) {
			end = at;
			hash = 0;
			continue;
		}
		hash = extend_hash(hash, bytes.data[at]);
		uint32_t bit = hash >> (32 - FILTER_BITS);

		if (!(endings->filter[bit / 8] >> bit % 8 & 1) || end - at > endings->longest)
			continue;
		const xr_sought_list *found = xr_map_find(&endings->by_text, bytes.data + at, end - at);

		if (found)
			XR_EACH (sought, found)
				note(findings, *sought);
	}
}

static void find_endings(struct findings *findings, const struct endings *endings, struct xr_bytes bytes)
{
	if (endings->filter) {
		find_by_table(findings, endings, bytes);
		return;
	}
	XR_EACH (sought, &endings->all)
		if (holds(bytes, ending_of(*sought), strlen(ending_of(*sought)) + 1))
			note(findings, *sought);
}

/* ---- Globs ---- */

/* Every match holds each run of plain text. What follows a bracket or a backslash is not looked into. */
static bool may_match(struct xr_bytes bytes, const char *glob)
{
	const char *longest = glob;
	size_t most = 0;

	for (size_t length; *glob && *glob != '[' && *glob != '\\'; glob += length + strspn(glob + length, "*?")) {
		length = strcspn(glob, "*?[\\");
		size_t size = length + !glob[length]; /* the last one ends the string */

		if (size > most) {
			longest = glob;
			most = size;
		}
	}
	return holds(bytes, longest, most);
}

static void find_functions(struct findings *findings, const struct xr_screen *screen, struct xr_bytes bytes)
{
	if (!bytes.size)
		return;
	find_endings(findings, &screen->functions, bytes);
	XR_EACH (glob, &screen->globs)
		if (may_match(bytes, (*glob)->text))
			note(findings, *glob);
}

/* ---- Where a file keeps its names ---- */

struct habits {
	bool in_place;	    /* some function's name is in .debug_info itself, as gcc puts short ones */
	bool in_line_str;   /* or among the strings of the line tables */
	bool in_other_file; /* split DWARF or dwz; or damage, which only reading it all can report */
};

static void note_attribute(struct habits *habits, uint64_t tag, uint64_t attribute, uint64_t form)
{
	habits->in_other_file |= attribute == DW_AT_dwo_name || attribute == DW_AT_GNU_dwo_name ||
				 form == DW_FORM_GNU_strp_alt || form == DW_FORM_strp_sup ||
				 form == DW_FORM_GNU_ref_alt || form == DW_FORM_ref_sup4 || form == DW_FORM_ref_sup8;
	if ((tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine) ||
	    (attribute != DW_AT_name && attribute != DW_AT_linkage_name && attribute != DW_AT_MIPS_linkage_name))
		return;
	habits->in_place |= form == DW_FORM_string || form == DW_FORM_indirect;
	habits->in_line_str |= form == DW_FORM_line_strp || form == DW_FORM_indirect;
}

/* Nearly all take one byte, and a distribution has millions. */
static inline uint64_t read_number(struct xr_reader *reader)
{
	if (reader->position < reader->bytes.size && reader->bytes.data[reader->position] < 0x80)
		return reader->bytes.data[reader->position++];
	return xr_read_uleb(reader);
}

static struct habits habits_of(struct xr_bytes abbreviations)
{
	struct xr_reader reader = { .bytes = abbreviations };
	struct habits habits = { 0 };

	while (xr_reader_has_more(&reader)) {
		if (!read_number(&reader)) /* the end of one unit's table */
			continue;
		uint64_t tag = read_number(&reader), attribute, form;

		xr_read_bytes(&reader, 1);
		do {
			attribute = read_number(&reader);
			form = read_number(&reader);
			if (form == DW_FORM_implicit_const)
				read_number(&reader);
			note_attribute(&habits, tag, attribute, form);
		} while ((attribute || form) && !reader.overrun);
	}
	habits.in_other_file |= reader.overrun || !abbreviations.size;
	return habits;
}

/* ---- All together ---- */

struct xr_screen *xr_screen_new(struct xr_arena *arena, const xr_sought_list *sought)
{
	struct xr_screen *screen = XR_NEW(arena, struct xr_screen, 1);

	XR_EACH (item, sought) {
		XR_PUSH(arena, &screen->all, *item);
		if ((*item)->is_file)
			XR_PUSH(arena, &screen->files.all, *item);
		else
			XR_PUSH(arena, xr_is_glob((*item)->text) ? &screen->globs : &screen->functions.all, *item);
	}
	index_endings(arena, &screen->functions);
	index_endings(arena, &screen->files);
	return screen;
}

enum xr_code xr_screen_file(struct xr_arena *arena, const struct xr_screen *screen, const struct xr_elf *debug,
			    xr_sought_list *out, struct xr_error *err)
{
	struct findings findings = { .arena = arena };
	bool has_files = screen->files.all.count, has_functions = screen->all.count > screen->files.all.count;
	struct xr_bytes bytes;

	XR_TRY(xr_unrelocated_section(arena, debug, XR_DEBUG_ABBREV, &bytes, err));
	struct habits habits = habits_of(bytes);
	const struct {
		enum xr_debug_section section;
		bool for_functions, for_files;
	} places[] = {
		{ XR_DEBUG_STR, has_functions, has_files },
		{ XR_DEBUG_LINE_STR, has_functions && habits.in_line_str, has_files },
		{ XR_DEBUG_INFO, has_functions && habits.in_place, false },
		{ XR_DEBUG_LINE, false, has_files },
	};

	*out = screen->all;
	if (habits.in_other_file)
		return XR_OK;
	for (size_t i = 0; i < XR_COUNT(places); i++) {
		if (places[i].for_functions || places[i].for_files)
			XR_TRY(xr_unrelocated_section(arena, debug, places[i].section, &bytes, err));
		if (places[i].for_functions)
			find_functions(&findings, screen, bytes);
		if (places[i].for_files)
			find_endings(&findings, &screen->files, bytes);
	}
	*out = findings.list;
	return XR_OK;
}
