#include "raw_dwarf/die.h"

#include "raw_dwarf/abbrevs.h"

enum {
	PREFETCH_DISTANCE = 2048,
	CACHE_LINE = 64,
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

/* ---- DIEs ---- */

static inline const struct xr_abbrev *find_abbrev(const struct xr_unit_view *view, uint64_t code)
{
	const struct xr_abbrev_table *table = view->abbrevs;

	return code - 1 < table->in_order.count ? &table->in_order.items[code - 1] : xr_parse_abbrevs_up_to(view, code);
}

static struct xr_reader unit_reader(const struct xr_unit *unit, uint64_t position)
{
	struct xr_reader reader = xr_section_reader(unit->file, XR_DEBUG_INFO, position);

	reader.bytes.size = (size_t)unit->end;
	return reader;
}

static void read_attributes(const struct xr_unit_view *view, const struct xr_abbrev *abbrev, struct xr_reader *reader,
			    struct xr_die *out)
{
	for (size_t i = 0; i < abbrev->spec_count; i++) {
		const struct xr_attribute_spec *spec = &view->abbrevs->specs.items[abbrev->first_spec + i];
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
static inline void read_origin(const struct xr_abbrev *abbrev, struct xr_reader *reader, struct xr_die *out)
{
	uint64_t end = reader->position + (uint64_t)abbrev->size;

	if (abbrev->origin_at != XR_NO_ORIGIN) {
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
static inline void skip_attributes(const struct xr_unit_view *view, const struct xr_abbrev *abbrev,
				   struct xr_reader *reader)
{
	const struct xr_attribute_spec *spec = &view->abbrevs->specs.items[abbrev->first_spec];

	for (const struct xr_attribute_spec *end = spec + abbrev->spec_count; spec < end; spec++) {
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
	static const struct xr_abbrev end_of_siblings;
	struct xr_reader reader = unit_reader(view->unit, offset);
	uint64_t code = xr_take_uleb(&reader);
	const struct xr_abbrev *abbrev = code ? find_abbrev(view, code) : &end_of_siblings;

	if (!abbrev)
		return false;
	out->offset = offset;
	read_attributes(view, abbrev, &reader, out);
	return !reader.overrun;
}

bool xr_read_root(struct xr_unit_view *view)
{
	struct xr_reader reader = unit_reader(view->unit, view->unit->root);
	struct xr_abbrev abbrev;

	view->root.offset = view->unit->root;
	if (!xr_reader_has_more(&reader))
		return true;
	/* A table that units share is worth keeping. */
	if (view->abbrevs->specs.count)
		return xr_read_die(view, view->unit->root, &view->root);
	if (!xr_parse_root_abbrev(view, &reader, &abbrev))
		return false;
	read_attributes(view, &abbrev, &reader, &view->root);
	return !reader.overrun;
}

uint64_t xr_die_attribute_position(const struct xr_unit_view *view, uint64_t offset, enum xr_attribute attribute)
{
	struct xr_reader reader = unit_reader(view->unit, offset);
	const struct xr_abbrev *abbrev = find_abbrev(view, xr_take_uleb(&reader));
	struct xr_value skipped;

	for (size_t i = 0; abbrev && i < abbrev->spec_count; i++) {
		const struct xr_attribute_spec *spec = &view->abbrevs->specs.items[abbrev->first_spec + i];

		if (spec->attribute == attribute)
			return reader.position;
		xr_read_value(&reader, view->unit, spec->form, &skipped);
	}
	return UINT64_MAX;
}

/* Where the DIE's next sibling begins, or 0 if it does not soundly say. */
static uint64_t sibling_of(const struct xr_unit *unit, const struct xr_die *die)
{
	if (!xr_die_has(die, XR_AT_SIBLING) || !xr_is_local_reference(die->values[XR_AT_SIBLING].form))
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
		const struct xr_abbrev *abbrev = find_abbrev(view, code);

		walk->position = offset;
		if (!abbrev) {
			reader.overrun = true;
			break;
		}
		prefetch(&reader, &walk->prefetched);
		if (abbrev->is_code && walk->wants_only_names && abbrev->origin_at != XR_MUST_BE_READ)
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
		const struct xr_abbrev *abbrev = code ? find_abbrev(view, code) : NULL;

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
