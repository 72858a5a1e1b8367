#include "raw_dwarf/die.h"

#include "raw_dwarf/byte_search.h"
#include "raw_dwarf/language.h"

#include <dwarf.h>

enum {
	/* Few enough that their memory is reused, and stays in the processor's cache. */
	MAX_REMEMBERED_TABLES = 4,
	MAX_REMEMBERED_UNITS = 256,
	PREFETCH_DISTANCE = 2048,
	CACHE_LINE = 64,
	MAX_ULEB_SIZE = 10,
	STANDARD_FORMS = DW_FORM_addrx4 + 1,
	/* Compilers stay below 30. Attributes of no size would otherwise make reading quadratic. */
	MAX_ATTRIBUTES = 255,
	NO_ORIGIN = -1,
	MUST_BE_READ = -2,
};

struct attribute_spec {
	uint64_t constant; /* of DW_FORM_implicit_const */
	uint16_t form;
	uint8_t attribute; /* enum xr_attribute */
	int8_t size;
};

struct abbrev {
	uint32_t first_spec, present;
	uint16_t tag;
	int16_t size; /* of all its attributes, or XR_VARIABLE_SIZE */
	/* If its size is fixed and it has no name: where among its attributes the origin lies, or NO_ORIGIN. */
	int16_t origin_at;
	uint8_t spec_count;
	bool has_children;
	bool is_code;
	bool is_skippable; /* in C no code lies below it, and its last four bytes say where its sibling is */
};

/* Parsed only as far as the codes that were asked for. */
struct xr_abbrev_table {
	struct xr_reader unread;
	XR_VEC(struct abbrev) in_order; /* compilers number them from 1 */
	struct xr_map out_of_order;
	XR_VEC(struct attribute_spec) specs;
	int8_t form_sizes[STANDARD_FORMS];
};

struct xr_die_reader {
	struct xr_arena *cache;
	struct xr_map views, tables;
};

/* ---- Strings ---- */

static const char *indexed_string(const struct xr_unit_view *view, uint64_t index)
{
	const struct xr_unit *unit = view->unit;
	struct xr_reader offsets =
		xr_section_reader(unit->file, XR_DEBUG_STR_OFFSETS, view->str_offsets_base + index * unit->offset_size);
	uint64_t offset = xr_take_fixed(&offsets, unit->offset_size);

	return offsets.overrun ? NULL : xr_string_at(unit->file->sections[XR_DEBUG_STR], offset);
}

const char *xr_value_string(const struct xr_unit_view *view, struct xr_bytes section, struct xr_value value)
{
	const struct xr_dwarf_file *file = view->unit->file;

	switch (value.form) {
	case DW_FORM_string:
		return xr_string_at(section, value.number);
	case DW_FORM_strp:
		return xr_string_at(file->sections[XR_DEBUG_STR], value.number);
	case DW_FORM_line_strp:
		return xr_string_at(xr_unit_linked_file(view->unit)->sections[XR_DEBUG_LINE_STR], value.number);
	case DW_FORM_GNU_strp_alt:
		return file->common ? xr_string_at(file->common->sections[XR_DEBUG_STR], value.number) : NULL;
	case DW_FORM_strx:
	case DW_FORM_strx1:
	case DW_FORM_strx2:
	case DW_FORM_strx3:
	case DW_FORM_strx4:
	case DW_FORM_GNU_str_index:
		return indexed_string(view, value.number);
	default:
		return NULL;
	}
}

const char *xr_die_string(const struct xr_unit_view *view, const struct xr_die *die, enum xr_attribute attribute)
{
	if (!xr_die_has(die, attribute))
		return NULL;
	return xr_value_string(view, view->unit->file->sections[XR_DEBUG_INFO], die->values[attribute]);
}

/* ---- Abbreviations ---- */

static uint8_t attribute_of(uint64_t name)
{
	static const uint8_t standard[] = {
		[DW_AT_name] = XR_AT_NAME,
		[DW_AT_linkage_name] = XR_AT_LINKAGE_NAME,
		[DW_AT_abstract_origin] = XR_AT_ORIGIN,
		[DW_AT_specification] = XR_AT_ORIGIN,
		[DW_AT_sibling] = XR_AT_SIBLING,
		[DW_AT_declaration] = XR_AT_DECLARATION,
		[DW_AT_inline] = XR_AT_INLINE,
		[DW_AT_low_pc] = XR_AT_LOW_PC,
		[DW_AT_high_pc] = XR_AT_HIGH_PC,
		[DW_AT_entry_pc] = XR_AT_ENTRY_PC,
		[DW_AT_ranges] = XR_AT_RANGES,
		[DW_AT_decl_file] = XR_AT_DECL_FILE,
		[DW_AT_decl_line] = XR_AT_DECL_LINE,
		[DW_AT_decl_column] = XR_AT_DECL_COLUMN,
		[DW_AT_call_file] = XR_AT_CALL_FILE,
		[DW_AT_call_line] = XR_AT_CALL_LINE,
		[DW_AT_call_column] = XR_AT_CALL_COLUMN,
		[DW_AT_language] = XR_AT_LANGUAGE,
		[DW_AT_comp_dir] = XR_AT_COMP_DIR,
		[DW_AT_stmt_list] = XR_AT_STMT_LIST,
		[DW_AT_str_offsets_base] = XR_AT_STR_OFFSETS_BASE,
		[DW_AT_addr_base] = XR_AT_ADDR_BASE,
		[DW_AT_rnglists_base] = XR_AT_RNGLISTS_BASE,
		[DW_AT_dwo_name] = XR_AT_DWO_NAME,
	};

	switch (name) {
	case DW_AT_MIPS_linkage_name:
		return XR_AT_LINKAGE_NAME;
	case DW_AT_GNU_addr_base:
		return XR_AT_ADDR_BASE;
	case DW_AT_GNU_ranges_base:
		return XR_AT_SPLIT_RANGES_BASE;
	case DW_AT_GNU_dwo_name:
		return XR_AT_DWO_NAME;
	case DW_AT_GNU_dwo_id:
		return XR_AT_DWO_ID;
	default:
		return name < XR_COUNT(standard) ? standard[name] : XR_AT_OTHER;
	}
}

static void classify(struct abbrev *abbrev, bool ends_with_sibling)
{
	if (abbrev->size == XR_VARIABLE_SIZE || abbrev->present & (1U << XR_AT_NAME | 1U << XR_AT_LINKAGE_NAME))
		abbrev->origin_at = MUST_BE_READ;
	switch (abbrev->tag) {
	case DW_TAG_subprogram:
	case DW_TAG_inlined_subroutine:
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
		abbrev->is_code = abbrev->present & (1U << XR_AT_LOW_PC | 1U << XR_AT_RANGES | 1U << XR_AT_ENTRY_PC);
		abbrev->is_skippable =
			ends_with_sibling && !abbrev->is_code && (abbrev->present & 1U << XR_AT_DECLARATION);
		break;
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_array_type:
	case DW_TAG_subroutine_type:
	case DW_TAG_call_site:
	case DW_TAG_GNU_call_site:
		abbrev->is_skippable = ends_with_sibling;
		break;
	default:
		break;
	}
}

/* Looking it up spares a branch that cannot be predicted. */
static int8_t size_of_form(const struct xr_unit_view *view, uint64_t form)
{
	if (form < STANDARD_FORMS)
		return view->abbrevs->form_sizes[form];
	return xr_form_size(view->unit, form);
}

static bool parse_abbrev(const struct xr_unit_view *view, struct xr_reader *reader, struct abbrev *out)
{
	struct xr_abbrev_table *table = view->abbrevs;
	bool ends_with_sibling = false;

	*out = (struct abbrev){ .first_spec = (uint32_t)table->specs.count, .tag = (uint16_t)xr_take_uleb(reader) };
	out->has_children = xr_take_fixed(reader, 1);
	out->origin_at = NO_ORIGIN;
	for (;;) {
		uint64_t name = xr_take_uleb(reader), form = xr_take_uleb(reader);
		struct attribute_spec spec = { form == DW_FORM_flag_present, (uint16_t)form, attribute_of(name),
					       size_of_form(view, form) };

		if (!name && !form)
			break;
		if (out->spec_count++ == MAX_ATTRIBUTES)
			return false;
		if (form == DW_FORM_implicit_const)
			spec.constant = (uint64_t)xr_read_sleb(reader);
		out->present |= 1U << spec.attribute;
		if (spec.attribute == XR_AT_ORIGIN)
			out->origin_at = (int16_t)(form == DW_FORM_ref4 ? out->size : MUST_BE_READ);
		ends_with_sibling = name == DW_AT_sibling && form == DW_FORM_ref4;
		if (out->size != XR_VARIABLE_SIZE)
			out->size = (int16_t)(spec.size == XR_VARIABLE_SIZE ? XR_VARIABLE_SIZE : out->size + spec.size);
		XR_PUSH(view->reader->cache, &table->specs, spec);
	}
	classify(out, ends_with_sibling);
	return !reader->overrun && out->tag;
}

static const struct abbrev *parse_up_to(const struct xr_unit_view *view, uint64_t wanted)
{
	struct xr_arena *cache = view->reader->cache;
	struct xr_abbrev_table *table = view->abbrevs;
	const struct abbrev *found = xr_map_find(&table->out_of_order, &wanted, sizeof(wanted));

	if (!table->in_order.count) {
		XR_RESERVE(cache, &table->in_order, 192);
		XR_RESERVE(cache, &table->specs, 1024);
	}
	while (!found) {
		uint64_t code = xr_take_uleb(&table->unread);
		struct abbrev abbrev, *kept;

		if (!code || !parse_abbrev(view, &table->unread, &abbrev)) {
			table->unread.position = table->unread.bytes.size;
			return NULL;
		}
		if (code == table->in_order.count + 1) {
			XR_PUSH(cache, &table->in_order, abbrev);
			kept = &table->in_order.items[code - 1];
		} else {
			kept = xr_memdup(cache, &abbrev, sizeof(abbrev));
			*xr_map_slot(cache, &table->out_of_order, &code, sizeof(code)) = kept;
		}
		found = code == wanted ? kept : NULL;
	}
	return found;
}

/*
 * Many units are opened only for their root, whose abbreviation gcc puts among the last. Two zeros and then
 * anything else can only be the end of one abbreviation and the code of the next, so a search skips the others.
 */
static bool parse_only(const struct xr_unit_view *view, struct xr_reader *root, struct abbrev *out)
{
	struct xr_reader reader = xr_section_reader(view->unit->file, XR_DEBUG_ABBREV, view->unit->abbrev_offset);
	uint64_t code = xr_take_uleb(root);
	uint8_t start[2 + MAX_ULEB_SIZE] = { 0 };
	struct xr_needle needle = { { start, 2 }, 1 };

	if (xr_take_uleb(&reader) == code)
		return parse_abbrev(view, &reader, out);
	for (uint64_t rest = code; rest; rest >>= 7)
		start[needle.bytes.size++] = (uint8_t)((rest & 0x7f) | (rest > 0x7f ? 0x80 : 0));
	size_t found =
		code ? xr_search(reader.bytes, (size_t)reader.position, &(xr_needles){ &needle, 1, 1 }) : SIZE_MAX;

	if (found == SIZE_MAX)
		return false;
	reader.position = found - needle.anchor + needle.bytes.size;
	return parse_abbrev(view, &reader, out);
}

static inline const struct abbrev *find_abbrev(const struct xr_unit_view *view, uint64_t code)
{
	const struct xr_abbrev_table *table = view->abbrevs;

	return code - 1 < table->in_order.count ? &table->in_order.items[code - 1] : parse_up_to(view, code);
}

/* ---- DIEs ---- */

static struct xr_reader unit_reader(const struct xr_unit *unit, uint64_t position)
{
	struct xr_reader reader = xr_section_reader(unit->file, XR_DEBUG_INFO, position);

	reader.bytes.size = (size_t)unit->end;
	return reader;
}

static void read_attributes(const struct xr_unit_view *view, const struct abbrev *abbrev, struct xr_reader *reader,
			    struct xr_die *out)
{
	for (size_t i = 0; i < abbrev->spec_count; i++) {
		const struct attribute_spec *spec = &view->abbrevs->specs.items[abbrev->first_spec + i];
		struct xr_value *value = &out->values[spec->attribute];

		if (spec->size == XR_VARIABLE_SIZE)
			xr_read_value(reader, view->unit, spec->form, value);
		else if (spec->attribute == XR_AT_OTHER)
			reader->position += (uint64_t)spec->size;
		else
			*value = (struct xr_value){ spec->size ? xr_take_fixed(reader, (size_t)spec->size)
							       : spec->constant,
						    spec->form };
	}
	reader->overrun |= reader->position > reader->bytes.size;
	out->end = reader->position;
	out->tag = abbrev->tag;
	out->has_children = abbrev->has_children;
	out->present = abbrev->present;
}

/* Nearly all blocks and inlined copies have a fixed size, so their other attributes need not be gone through. */
static inline void read_origin(const struct abbrev *abbrev, struct xr_reader *reader, struct xr_die *out)
{
	uint64_t end = reader->position + (uint64_t)abbrev->size;

	if (abbrev->origin_at != NO_ORIGIN) {
		reader->position += (uint64_t)abbrev->origin_at;
		out->values[XR_AT_ORIGIN] = (struct xr_value){ xr_take_fixed(reader, 4), DW_FORM_ref4 };
	}
	out->end = reader->position = end;
	reader->overrun |= end > reader->bytes.size;
	out->tag = abbrev->tag;
	out->has_children = abbrev->has_children;
	out->present = abbrev->present & 1U << XR_AT_ORIGIN;
}

/* Most DIEs of no fixed size are variables, with an expression. */
static inline void skip_attributes(const struct xr_unit_view *view, const struct abbrev *abbrev,
				   struct xr_reader *reader)
{
	const struct attribute_spec *spec = &view->abbrevs->specs.items[abbrev->first_spec];

	for (const struct attribute_spec *end = spec + abbrev->spec_count; spec < end; spec++) {
		if (spec->size != XR_VARIABLE_SIZE)
			reader->position += (uint64_t)spec->size;
		else if (spec->form == DW_FORM_exprloc)
			xr_read_bytes(reader, xr_take_uleb(reader));
		else
			xr_read_value(reader, view->unit, spec->form, &(struct xr_value){ 0 });
	}
	reader->overrun |= reader->position > reader->bytes.size;
}

bool xr_read_die(const struct xr_unit_view *view, uint64_t offset, struct xr_die *out)
{
	static const struct abbrev end_of_siblings;
	struct xr_reader reader = unit_reader(view->unit, offset);
	uint64_t code = xr_take_uleb(&reader);
	const struct abbrev *abbrev = code ? find_abbrev(view, code) : &end_of_siblings;

	if (!abbrev)
		return false;
	out->offset = offset;
	read_attributes(view, abbrev, &reader, out);
	return !reader.overrun;
}

static bool read_root(struct xr_unit_view *view)
{
	struct xr_reader reader = unit_reader(view->unit, view->unit->root);
	struct abbrev abbrev;

	view->root.offset = view->unit->root;
	if (!xr_reader_has_more(&reader))
		return true;
	/* A table that units share is worth keeping. */
	if (view->abbrevs->specs.count)
		return xr_read_die(view, view->unit->root, &view->root);
	if (!parse_only(view, &reader, &abbrev))
		return false;
	read_attributes(view, &abbrev, &reader, &view->root);
	return !reader.overrun;
}

uint64_t xr_die_attribute_position(const struct xr_unit_view *view, uint64_t offset, enum xr_attribute attribute)
{
	struct xr_reader reader = unit_reader(view->unit, offset);
	const struct abbrev *abbrev = find_abbrev(view, xr_take_uleb(&reader));
	struct xr_value skipped;

	for (size_t i = 0; abbrev && i < abbrev->spec_count; i++) {
		const struct attribute_spec *spec = &view->abbrevs->specs.items[abbrev->first_spec + i];

		if (spec->attribute == attribute)
			return reader.position;
		xr_read_value(&reader, view->unit, spec->form, &skipped);
	}
	return UINT64_MAX;
}

static bool is_local_reference(unsigned form)
{
	return form >= DW_FORM_ref1 && form <= DW_FORM_ref_udata;
}

/* Where the DIE's next sibling begins, or 0 if it does not soundly say. */
static uint64_t sibling_of(const struct xr_unit *unit, const struct xr_die *die)
{
	if (!xr_die_has(die, XR_AT_SIBLING) || !is_local_reference(die->values[XR_AT_SIBLING].form))
		return 0;
	uint64_t sibling = unit->offset + die->values[XR_AT_SIBLING].number;

	return sibling >= die->end && sibling <= unit->end ? sibling : 0;
}

/* Jumps over types defeat the processor's own prefetching. */
static inline void prefetch(const struct xr_reader *reader, uint64_t *done)
{
	uint64_t end = XR_MIN(reader->position + PREFETCH_DISTANCE, reader->bytes.size);

	for (*done = XR_MAX(*done, reader->position); *done < end; *done += CACHE_LINE)
		__builtin_prefetch(reader->bytes.data + *done);
}

/* After a skippable DIE. False, without moving, if its sibling is not sound. */
static inline bool jump_to_sibling(struct xr_reader *reader, const struct xr_unit *unit)
{
	uint64_t end = reader->position;

	reader->position -= 4;
	uint64_t sibling = unit->offset + xr_take_fixed(reader, 4);
	bool is_sound = sibling >= end && sibling <= unit->end;

	reader->position = is_sound ? sibling : end;
	return is_sound;
}

bool xr_next_code_die(struct xr_die_walk *walk, struct xr_die *out, size_t *depth_out, size_t *shallowest_passed)
{
	const struct xr_unit_view *view = walk->view;
	struct xr_reader reader = unit_reader(view->unit, walk->position);
	size_t depth = walk->depth, shallowest = depth;

	while (xr_reader_has_more(&reader)) {
		uint64_t offset = reader.position, code = xr_take_uleb(&reader);

		if (!code) {
			depth -= depth > 0;
			shallowest = XR_MIN(shallowest, depth);
			continue;
		}
		const struct abbrev *abbrev = find_abbrev(view, code);

		walk->position = offset;
		if (!abbrev) {
			reader.overrun = true;
			break;
		}
		prefetch(&reader, &walk->prefetched);
		if (abbrev->is_code && walk->wants_only_names && abbrev->origin_at != MUST_BE_READ)
			read_origin(abbrev, &reader, out);
		else if (abbrev->is_code)
			read_attributes(view, abbrev, &reader, out);
		else if (abbrev->size != XR_VARIABLE_SIZE)
			reader.position += (uint64_t)abbrev->size;
		else
			skip_attributes(view, abbrev, &reader);
		if (abbrev->is_code && !reader.overrun) {
			out->offset = offset;
			*depth_out = depth;
			*shallowest_passed = shallowest;
			walk->position = reader.position;
			walk->depth = depth + abbrev->has_children;
			return true;
		}
		if (!abbrev->is_skippable || !view->is_c || !jump_to_sibling(&reader, view->unit))
			depth += abbrev->has_children;
	}
	walk->damaged = reader.overrun || reader.position != view->unit->end;
	return false;
}

/* Passes the DIEs that need not be read: those of a fixed size with another tag, but not the root or a namespace. */
static void skip_other_dies(struct xr_die_walk *walk, unsigned tag)
{
	const struct xr_unit_view *view = walk->view;
	struct xr_reader reader = unit_reader(view->unit, walk->position);

	while (walk->depth) {
		uint64_t code = xr_take_uleb(&reader);
		const struct abbrev *abbrev = code ? find_abbrev(view, code) : NULL;

		if (!abbrev || abbrev->tag == tag || abbrev->tag == DW_TAG_namespace ||
		    abbrev->size == XR_VARIABLE_SIZE || (abbrev->has_children && !abbrev->is_skippable))
			return;
		reader.position += (uint64_t)abbrev->size;
		if (!xr_reader_has_more(&reader) || (abbrev->has_children && !jump_to_sibling(&reader, view->unit)) ||
		    !xr_reader_has_more(&reader))
			return;
		walk->position = reader.position;
		prefetch(&reader, &walk->prefetched);
	}
}

bool xr_next_top_die(struct xr_die_walk *walk, unsigned tag, struct xr_die *out)
{
	while (walk->position < walk->view->unit->end) {
		skip_other_dies(walk, tag);
		size_t depth = walk->depth;

		if (!xr_read_die(walk->view, walk->position, out)) {
			walk->damaged = true;
			return false;
		}
		bool enters = !depth || (walk->enters_namespaces && out->tag == DW_TAG_namespace);
		uint64_t sibling = enters ? 0 : sibling_of(walk->view->unit, out);

		walk->position = sibling ? sibling : out->end;
		if (!out->tag)
			walk->depth -= depth > 0;
		else if (!sibling)
			walk->depth += out->has_children;
		if ((depth == 1 || walk->enters_namespaces) && out->tag == tag)
			return true;
	}
	return false;
}

/* ---- Units ---- */

void xr_die_reader_forget(struct xr_die_reader *reader)
{
	xr_arena_free(reader->cache);
	*reader = (struct xr_die_reader){ 0 };
}

static void release_reader(void *reader)
{
	xr_die_reader_forget(reader);
}

struct xr_die_reader *xr_die_reader_new(struct xr_arena *arena)
{
	struct xr_die_reader *reader = XR_NEW(arena, struct xr_die_reader, 1);

	xr_arena_defer(arena, release_reader, reader);
	return reader;
}

static struct xr_abbrev_table *table_of(struct xr_die_reader *reader, const struct xr_unit *unit)
{
	/* The sizes of forms are worked into the table, so units that differ in them cannot share it. */
	const uint64_t key[] = { (uintptr_t)unit->file, unit->abbrev_offset,
				 (uint64_t)(unit->version << 16 | unit->offset_size << 8 | unit->address_size) };
	void **slot = xr_map_slot(reader->cache, &reader->tables, key, sizeof(key));

	if (!*slot) {
		struct xr_abbrev_table *table = XR_NEW(reader->cache, struct xr_abbrev_table, 1);

		table->unread = xr_section_reader(unit->file, XR_DEBUG_ABBREV, unit->abbrev_offset);
		for (size_t form = 0; form < STANDARD_FORMS; form++)
			table->form_sizes[form] = xr_form_size(unit, form);
		*slot = table;
	}
	return *slot;
}

static void describe_unit(struct xr_unit_view *view, const struct xr_unit_view *skeleton)
{
	const struct xr_unit_view *linked = skeleton ? skeleton : view;
	const struct xr_die *root = &view->root;
	uint64_t length_size = view->unit->offset_size == 8 ? 12 : 4;

	view->str_offsets_base = xr_die_number(root, XR_AT_STR_OFFSETS_BASE);
	view->rnglists_base = xr_die_number(root, XR_AT_RNGLISTS_BASE);
	/* A .dwo file has one table of each kind, so its unit names none: they follow their headers. */
	if (view->unit->type == DW_UT_split_compile) {
		view->str_offsets_base = length_size + 4;
		view->rnglists_base = length_size + 8;
	}
	view->split_ranges_base = skeleton ? xr_die_number(&skeleton->root, XR_AT_SPLIT_RANGES_BASE) : 0;
	view->addr_base = xr_die_number(&linked->root, XR_AT_ADDR_BASE);
	view->has_lines = xr_die_has(&linked->root, XR_AT_STMT_LIST);
	view->lines_offset = xr_die_number(&linked->root, XR_AT_STMT_LIST);
	view->comp_dir = xr_die_string(linked, &linked->root, XR_AT_COMP_DIR);
	view->name = xr_die_string(view, root, XR_AT_NAME);
	view->is_c = xr_language_is_c(xr_die_number(root, XR_AT_LANGUAGE));
	if (xr_die_has(&linked->root, XR_AT_LOW_PC))
		view->base_address = linked->root.values[XR_AT_LOW_PC];
}

static const struct xr_unit_view *view_with(struct xr_die_reader *reader, const struct xr_unit *unit,
					    const struct xr_unit_view *skeleton)
{
	uintptr_t key = (uintptr_t)unit;
	struct xr_unit_view *view = xr_map_find(&reader->views, &key, sizeof(key));

	xr_restore_unit(unit);
	if (view)
		return view;
	view = XR_NEW(reader->cache, struct xr_unit_view, 1);
	*view = (struct xr_unit_view){ .unit = unit, .reader = reader, .abbrevs = table_of(reader, unit) };
	if (!read_root(view))
		return NULL;
	describe_unit(view, skeleton);
	*xr_map_slot(reader->cache, &reader->views, &key, sizeof(key)) = view;
	return view;
}

static const struct xr_unit_view *view_of(struct xr_die_reader *reader, const struct xr_unit *unit)
{
	return view_with(reader, unit, unit->skeleton ? view_with(reader, unit->skeleton, NULL) : NULL);
}

enum xr_code xr_view_unit(struct xr_die_reader *reader, const struct xr_unit *unit, const struct xr_unit_view **out,
			  struct xr_error *err)
{
	uintptr_t key = (uintptr_t)unit;
	bool is_full = reader->tables.count >= MAX_REMEMBERED_TABLES || reader->views.count >= MAX_REMEMBERED_UNITS;

	if (is_full && !xr_map_find(&reader->views, &key, sizeof(key)))
		xr_die_reader_forget(reader);
	if (!reader->cache)
		reader->cache = xr_arena_new();
	*out = view_of(reader, unit);
	return *out ? XR_OK : xr_fail_damaged_dwarf(err, unit->file, XR_DEBUG_INFO, unit->root);
}

bool xr_follow_origin(const struct xr_unit_view **view, struct xr_die *die)
{
	const struct xr_unit *unit = (*view)->unit;
	struct xr_value origin = die->values[XR_AT_ORIGIN];

	if (is_local_reference(origin.form))
		return xr_read_die(*view, unit->offset + origin.number, die);
	const struct xr_dwarf_file *file = origin.form == DW_FORM_ref_addr ? unit->file : unit->file->common;
	const struct xr_unit *other = file ? xr_unit_holding(file, origin.number) : NULL;
	const struct xr_unit_view *other_view = other ? view_of((*view)->reader, other) : NULL;

	if (!other_view)
		return false;
	*view = other_view;
	return xr_read_die(other_view, origin.number, die);
}
