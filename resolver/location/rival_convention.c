/* gcc does not record `ms_abi`. Such a function must give back two registers in which others get their arguments. */
#include "dwarf/cfi.h"
#include "location/convention.h"
#include "location/frame.h"

enum {
	MOST_BYTES = 4096 /* of code that are searched */
};

static bool is_among(uint64_t registers, uint64_t number)
{
	return number < 64 && registers >> number & 1;
}

static bool code_uses(const struct xr_object *object, const struct xr_symbol *function, uint64_t registers)
{
	const struct xr_function_code code = { xr_object_bytes(object, function->address), function->address,
					       object->arch.big_endian, .user = object->kind == XR_OBJECT_USER };
	const size_t end = (size_t)XR_MIN(function->size, XR_MIN(code.bytes.size, MOST_BYTES));

	for (size_t at = 0, length; at < end && (length = object->arch.abi->decode(&code, at).length); at += length) {
		struct xr_operations operations = { 0 };

		object->arch.abi->decode_operations(&code, at, length, &operations);
		if (operations.spoiled & registers)
			return true;
		XR_EACH (operation, &operations)
			if (is_among(registers, operation->reg) || is_among(registers, operation->sum.base) ||
			    is_among(registers, operation->sum.index))
				return true;
	}
	return false;
}

bool xr_frame_may_follow_rival(const struct xr_frame *frame)
{
	const uint64_t kept = xr_convention_of(frame->object)->rival.kept_registers;

	if (!kept || !xr_frame_is_by_gcc(frame))
		return false;
	const struct xr_symbol *function = xr_object_symbol_at(frame->object, frame->address);
	const xr_cfa_rows rows = xr_cfa_rows_at(frame->arena, frame->object, frame->dwarf, frame->address);

	XR_EACH (row, &rows)
		if (row->saved & kept)
			return true;
	return !xr_has_parameter_in(frame, kept) && !(function && code_uses(frame->object, function, kept));
}
