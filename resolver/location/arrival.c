/* Whether what the DWARF says of a parameter at its function's entry can be where the caller put it. */
#include "location/convention.h"
#include "location/frame.h"
#include "raw_dwarf/libdw_die.h"

enum {
	MOST_BYTES = 256 /* of the first block that are searched */
};

enum xr_first_use xr_first_use_of(const struct xr_frame *frame, uint64_t reg)
{
	const struct xr_object *object = frame->object;
	const struct xr_symbol *function = xr_object_symbol_at(object, frame->address);

	if (!function)
		return XR_USE_UNSEEN;
	const struct xr_function_code code = { xr_object_bytes(object, function->address), function->address,
					       object->arch.big_endian, .thumb = function->thumb,
					       .user = object->kind == XR_OBJECT_USER };

	for (size_t at = 0; at < XR_MIN(code.bytes.size, MOST_BYTES);) {
		const struct xr_instruction instruction = object->arch.abi->decode(&code, at);
		struct xr_operations operations = { 0 };

		if (!instruction.length)
			break;
		object->arch.abi->decode_operations(&code, at, instruction.length, &operations);
		XR_EACH (operation, &operations) {
			if (operation->sum.base == reg || (operation->kind == XR_STORES && operation->reg == reg))
				return XR_READ_FIRST;
			if (operation->reg == reg && operation->kind != XR_COMPARES)
				return XR_WRITTEN_FIRST;
		}
		if (operations.spoiled >> reg & 1 || (instruction.transfer && !instruction.inert))
			break;
		at += instruction.length;
	}
	return XR_USE_UNSEEN;
}

static bool is_behind_register(const struct xr_frame *frame, const Dwarf_Die *parameter)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;

	return dwarf_getlocation(dwarf_attr((Dwarf_Die *)parameter, DW_AT_location, &attribute), &operations, &count) ==
		       0 &&
	       count == 1 && !operations->number && operations->atom >= DW_OP_breg0 &&
	       operations->atom <= DW_OP_breg31 &&
	       operations->atom - DW_OP_breg0 != frame->object->arch.abi->stack_pointer;
}

/* By the convention, with a pointer in place of each struct that has come by one. */
static xr_location hidden_pointer_of(const struct xr_frame *frame, const struct xr_variable *variable)
{
	struct xr_prototype prototype =
		xr_type_prototype(frame->arena, xr_type_at_die(frame->object->arch, &frame->function));
	const xr_variables variables = xr_frame_variables(frame);

	XR_EACH (other, &variables)
		if (other->is_parameter && other->position < prototype.parameters.count &&
		    is_behind_register(frame, &other->die))
			prototype.parameters.items[other->position].type = xr_pointer_to(other->type);
	return xr_parameter_location(frame->arena, xr_convention_of(frame->object), &prototype, variable->position);
}

bool xr_has_parameter_in(const struct xr_frame *frame, uint64_t registers)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr base, start, end;
	Dwarf_Op *operations;
	Dwarf_Die child;
	size_t length;

	XR_EACH_CHILD (child, &frame->function)
		if (xr_dw_tag(&child) == DW_TAG_formal_parameter && dwarf_attr(&child, DW_AT_location, &attribute) &&
		    dwarf_getlocations(&attribute, 0, &base, &start, &end, &operations, &length) > 0 && length &&
		    operations->atom >= DW_OP_reg0 && operations->atom <= DW_OP_reg31 &&
		    registers >> (operations->atom - DW_OP_reg0) & 1)
			return true;
	return false;
}

static bool follows_convention(const struct xr_frame *frame)
{
	const struct xr_calling_convention *convention = xr_convention_of(frame->object);

	return !frame->is_clone && frame->scope.addr == frame->function.addr &&
	       xr_frame_language(frame) != XR_LANGUAGE_OTHER && convention->argument_register_count &&
	       !convention->stack_only_variants && !xr_frame_may_follow_rival(frame);
}

bool xr_find_hidden_pointer(const struct xr_frame *frame, const struct xr_variable *variable, struct xr_word *word)
{
	if (follows_convention(frame) && is_behind_register(frame, &variable->die)) {
		const xr_location pointer = hidden_pointer_of(frame, variable);

		if (pointer.items->kind == XR_PIECE_VALUE) {
			*word = pointer.items->word;
			return true;
		}
	}
	return word->number < 64 && !xr_has_parameter_in(frame, UINT64_C(1) << word->number) &&
	       xr_first_use_of(frame, word->number) == XR_READ_FIRST;
}

bool xr_is_computed_at_entry(const struct xr_frame *frame, const struct xr_type_info *type,
			     const struct xr_value_piece *piece)
{
	const struct xr_word *word = &piece->word;

	if (word->number == frame->object->arch.abi->stack_pointer || !xr_kind_is_integral(type->kind) ||
	    type->size > frame->object->arch.abi->word_size)
		return false;
	return piece->kind == XR_PIECE_MEMORY || word->read_count || word->addend;
}

bool xr_is_promoted_float(const struct xr_frame *frame, const struct xr_type_info *type)
{
	return type->kind == XR_TYPE_FLOAT && type->size == sizeof(float) &&
	       xr_frame_language(frame) == XR_LANGUAGE_C && !xr_dw_has(&frame->function, DW_AT_prototyped);
}

bool xr_may_arrive_in(const struct xr_frame *frame, uint64_t reg)
{
	const struct xr_calling_convention *convention = xr_convention_of(frame->object);

	if (xr_argument_register_number(convention, reg))
		return true;
	/* Where the ABI has no registers, an attribute or a static function may have a kernel's. */
	return xr_argument_register_number(frame->object->arch.abi->kernel_calls, reg) &&
	       (xr_frame_is_by_gcc(frame) || xr_first_use_of(frame, reg) != XR_WRITTEN_FIRST);
}

/* The register, or else the stack slot as a negative number; 0 for any other place. */
static int64_t slot_of(const struct xr_frame *frame, const struct xr_value_piece *piece)
{
	const struct xr_abi *abi = frame->object->arch.abi;
	const uint64_t reg = xr_register_of_piece(piece);
	int64_t offset;

	if (xr_find_stack_offset(abi, piece, &offset))
		return -1 - XR_MAX(offset, 0) / abi->word_size;
	return reg == UINT64_MAX ? 0 : 1 + (int64_t)reg;
}

/* By the convention, where the function follows it; else missing. */
static xr_location expected_location(const struct xr_frame *frame, const struct xr_variable *variable)
{
	const struct xr_calling_convention *convention = xr_convention_of(frame->object);
	const enum xr_language language = xr_frame_language(frame);

	if (frame->is_clone || xr_dw_has(&frame->function, DW_AT_calling_convention) || !xr_frame_is_by_clang(frame) ||
	    (language != XR_LANGUAGE_C && language != XR_LANGUAGE_CXX) ||
	    (!xr_dw_has(&frame->function, DW_AT_external) && !convention->argument_register_count))
		return xr_location_missing(frame->arena, "");
	const struct xr_prototype prototype =
		xr_type_prototype(frame->arena, xr_type_at_die(frame->object->arch, &frame->function));

	return xr_parameter_location(frame->arena, convention, &prototype, variable->position);
}

enum agreement {
	AGREES,
	DIFFERS,
	INCOMPARABLE, /* one is in a register and the other on the stack, or has no place */
};

static enum agreement compare_places(const struct xr_frame *frame, const xr_location *described,
				     const xr_location *expected)
{
	enum agreement answer = AGREES;
	uint64_t offset = 0;

	XR_EACH (piece, described) {
		const struct xr_value_piece part =
			xr_location_slice(expected, frame->object->arch, offset, XR_MIN(piece->bits, 8)).piece;
		const int64_t is = slot_of(frame, piece), wanted = slot_of(frame, &part);

		if (is && (!wanted || (is > 0) != (wanted > 0)))
			answer = INCOMPARABLE;
		else if (is && is != wanted)
			return DIFFERS;
		offset += piece->bits;
	}
	return answer;
}

static bool is_constant(const struct xr_value_piece *piece)
{
	return piece->kind == XR_PIECE_BYTES || (piece->kind == XR_PIECE_VALUE && xr_word_is_constant(&piece->word));
}

bool xr_has_constant_piece(const xr_location *location)
{
	XR_EACH (piece, location)
		if (is_constant(piece))
			return true;
	return false;
}

static bool has_computed_piece(const struct xr_frame *frame, const struct xr_type_info *type,
			       const xr_location *location)
{
	XR_EACH (piece, location) {
		const struct xr_word *word = &piece->word;

		if ((piece->kind != XR_PIECE_VALUE && piece->kind != XR_PIECE_MEMORY) || word->base != XR_WORD_REGISTER)
			continue;
		if (location->count == 1 ? xr_is_computed_at_entry(frame, type, piece)
					 : piece->kind == XR_PIECE_VALUE && word->addend)
			return true;
	}
	return false;
}

bool xr_is_assigned_at_entry(const struct xr_frame *frame, const struct xr_variable *variable,
			     const struct xr_type_info *type, const xr_location *location)
{
	const bool keeps_prototype = !frame->is_clone && !xr_frame_is_marked_changed(frame);

	/* gcc's views tell the values of the first statements from the caller's, except in a clone. */
	if (frame->view.is_known && !frame->is_clone)
		return false;
	/* All the callers of a static function may pass one constant. */
	if (keeps_prototype && ((xr_has_constant_piece(location) && xr_dw_has(&frame->function, DW_AT_external)) ||
				has_computed_piece(frame, type, location)))
		return true;
	const xr_location expected = expected_location(frame, variable);
	const enum agreement agreement = compare_places(frame, location, &expected);

	return agreement == DIFFERS || (agreement != AGREES && xr_is_out_of_order(frame, variable));
}
