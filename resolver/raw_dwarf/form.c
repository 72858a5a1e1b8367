#include "raw_dwarf/form.h"

#include <dwarf.h>

int8_t xr_form_size(const struct xr_unit *unit, uint64_t form)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_flag:
	case DW_FORM_ref1:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sig8:
	case DW_FORM_ref_sup8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_addr:
		return (int8_t)unit->address_size;
	case DW_FORM_ref_addr:
		return (int8_t)(unit->version == 2 ? unit->address_size : unit->offset_size);
	case DW_FORM_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_line_strp:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return (int8_t)unit->offset_size;
	default:
		return XR_VARIABLE_SIZE;
	}
}

static uint64_t read_variable(struct xr_reader *reader, unsigned form)
{
	uint64_t start = reader->position;

	switch (form) {
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		return xr_take_uleb(reader);
	case DW_FORM_sdata:
		return (uint64_t)xr_read_sleb(reader);
	case DW_FORM_string:
		xr_read_string(reader);
		return start;
	case DW_FORM_block:
	case DW_FORM_exprloc:
		xr_read_bytes(reader, xr_take_uleb(reader));
		return start;
	case DW_FORM_block1:
	case DW_FORM_block2:
	case DW_FORM_block4:
		xr_read_bytes(reader, xr_take_fixed(reader, form == DW_FORM_block1   ? 1
							    : form == DW_FORM_block2 ? 2
										     : 4));
		return start;
	default:
		reader->overrun = true;
		return 0;
	}
}

bool xr_read_value(struct xr_reader *reader, const struct xr_unit *unit, unsigned form, struct xr_value *out)
{
	if (form == DW_FORM_indirect)
		form = (unsigned)xr_take_uleb(reader);
	int8_t size = xr_form_size(unit, form);

	out->form = (uint16_t)form;
	out->number = size == XR_VARIABLE_SIZE ? read_variable(reader, form) : xr_take_fixed(reader, (size_t)size);
	return !reader->overrun;
}
