#include "dwarf/cfi.h"
#include "location/frame.h"
#include "raw_dwarf/libdw_die.h"

#define NOT_SET_UP "lives in a stack frame that is not set up here"

static const struct xr_cfa_row *row_at(const xr_cfa_rows *rows, uint64_t address)
{
	XR_EACH (row, rows)
		if (row->start <= address && address < row->end)
			return row;
	return NULL;
}

const char *xr_frame_cfa(const struct xr_frame *frame, struct xr_word *out)
{
	const struct xr_abi *abi = frame->object->arch.abi;

	if (frame->at_entry) {
		*out = xr_register_word(abi->stack_pointer);
		out->addend = abi->entry_cfa_offset;
		return NULL;
	}
	xr_cfa_rows rows = xr_cfa_rows_at(frame->arena, frame->object, frame->dwarf, frame->address);
	const struct xr_cfa_row *row = row_at(&rows, frame->address);

	if (!row)
		return "lives on the stack, and the files have no call frame information for this code";
	if (!row->known)
		return "lives in a realigned stack frame, whose address would have to be computed";
	*out = xr_register_word(row->reg);
	out->addend = row->offset;
	return NULL;
}

/*
 * clang names a register as the frame base, which is true only between the prologue and the epilogue. A frame
 * pointer holds it while the CFA is based on it. The stack pointer does during the longest row that has a frame.
 */
static bool register_holds_base(const struct xr_frame *frame, uint64_t reg)
{
	const struct xr_abi *abi = frame->object->arch.abi;
	xr_cfa_rows rows = xr_cfa_rows_at(frame->arena, frame->object, frame->dwarf, frame->address);
	const struct xr_cfa_row *here = row_at(&rows, frame->address);
	const struct xr_cfa_row *body = NULL;

	XR_EACH (row, &rows) {
		bool has_frame = !row->known || row->reg != abi->stack_pointer || row->offset != abi->entry_cfa_offset;

		if (has_frame && (!body || row->end - row->start > body->end - body->start))
			body = row;
	}
	if (!here || !body)
		return true;
	if (reg != abi->stack_pointer && here->known && here->reg == reg)
		return true;
	return here->known == body->known && here->reg == body->reg && here->offset == body->offset;
}

static bool register_of(const Dwarf_Op *op, struct xr_word *out)
{
	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31) {
		*out = xr_register_word(op->atom - (unsigned)DW_OP_reg0);
	} else if (op->atom == DW_OP_regx) {
		*out = xr_register_word(op->number);
	} else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
		*out = xr_register_word(op->atom - (unsigned)DW_OP_breg0);
		out->addend = (int64_t)op->number;
	} else {
		return false;
	}
	return true;
}

/* The CFA, or in newer clang the CFA plus a constant. */
static bool is_relative_to_cfa(const Dwarf_Op *ops, size_t count, int64_t *offset)
{
	bool adds = count == 3 && ops[1].atom == DW_OP_consts && ops[2].atom == DW_OP_plus;

	*offset = adds ? (int64_t)ops[1].number : 0;
	return ops->atom == DW_OP_call_frame_cfa && (count == 1 || adds);
}

const char *xr_frame_base(const struct xr_frame *frame, struct xr_word *out)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;
	int64_t offset;

	if (!xr_dw_location(&frame->function, DW_AT_frame_base, &attribute) ||
	    dwarf_getlocation_addr(&attribute, frame->address - xr_dwarf_bias(frame->dwarf), &ops, &count, 1) != 1 ||
	    !count)
		return "lives on the stack, and the debug information gives no frame base here";
	if (is_relative_to_cfa(ops, count, &offset)) {
		const char *why = xr_frame_cfa(frame, out);

		if (!why)
			xr_word_add(out, offset);
		return why;
	}
	if (count != 1 || !register_of(ops, out))
		return "lives in a stack frame whose address would have to be computed";
	/* A list follows the prologue step by step. */
	if (dwarf_getlocation(&attribute, &ops, &count) != 0)
		return NULL;
	return !frame->at_entry && register_holds_base(frame, out->number) ? NULL : NOT_SET_UP;
}
