#include "raw_dwarf/abbrevs.h"

#include "raw_dwarf/byte_search.h"

enum {
	MAX_ULEB_SIZE = 10,
	/* Compilers stay below 30. Attributes of no size would otherwise make reading quadratic. */
	MAX_ATTRIBUTES = 255,
};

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
		[DW_AT_producer] = XR_AT_PRODUCER,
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

static void classify(struct xr_abbrev *abbrev, bool ends_with_sibling)
{
	if (abbrev->size == XR_VARIABLE_SIZE || abbrev->present & (1U << XR_AT_NAME | 1U << XR_AT_LINKAGE_NAME))
		abbrev->origin_at = XR_MUST_BE_READ;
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
	if (form < XR_STANDARD_FORMS)
		return view->abbrevs->form_sizes[form];
	return xr_form_size(view->unit, form);
}

static bool parse_abbrev(const struct xr_unit_view *view, struct xr_reader *reader, struct xr_abbrev *out)
{
	struct xr_abbrev_table *table = view->abbrevs;
	bool ends_with_sibling = false;

	*out = (struct xr_abbrev){ .first_spec = (uint32_t)table->specs.count, .tag = (uint16_t)xr_take_uleb(reader) };
	out->has_children = xr_take_fixed(reader, 1);
	out->origin_at = XR_NO_ORIGIN;
	for (;;) {
		uint64_t name = xr_take_uleb(reader), form = xr_take_uleb(reader);
		struct xr_attribute_spec spec = { form == DW_FORM_flag_present, (uint16_t)form, attribute_of(name),
						  size_of_form(view, form) };

		if (!name && !form)
			break;
		if (out->spec_count++ == MAX_ATTRIBUTES)
			return false;
		if (form == DW_FORM_implicit_const)
			spec.constant = (uint64_t)xr_read_sleb(reader);
		out->present |= 1U << spec.attribute;
		if (spec.attribute == XR_AT_ORIGIN)
			out->origin_at = (int16_t)(form == DW_FORM_ref4 ? out->size : XR_MUST_BE_READ);
		ends_with_sibling = name == DW_AT_sibling && form == DW_FORM_ref4;
		if (out->size != XR_VARIABLE_SIZE)
			out->size = (int16_t)(spec.size == XR_VARIABLE_SIZE ? XR_VARIABLE_SIZE : out->size + spec.size);
		XR_PUSH(view->reader->cache, &table->specs, spec);
	}
	classify(out, ends_with_sibling);
	return !reader->overrun && out->tag;
}

const struct xr_abbrev *xr_parse_abbrevs_up_to(const struct xr_unit_view *view, uint64_t wanted)
{
	struct xr_arena *cache = view->reader->cache;
	struct xr_abbrev_table *table = view->abbrevs;
	const struct xr_abbrev *found = xr_map_find(&table->out_of_order, &wanted, sizeof(wanted));

	if (!table->in_order.count) {
		XR_RESERVE(cache, &table->in_order, 192);
		XR_RESERVE(cache, &table->specs, 1024);
	}
	while (!found) {
		uint64_t code = xr_take_uleb(&table->unread);
		struct xr_abbrev abbrev, *kept;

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
bool xr_parse_root_abbrev(const struct xr_unit_view *view, struct xr_reader *root, struct xr_abbrev *out)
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
