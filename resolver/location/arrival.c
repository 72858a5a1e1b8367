/* Whether what the DWARF says of a parameter at its function's entry can be where the caller put it. */
#include "location/convention.h"
#include "location/frame.h"
#include "raw_dwarf/libdw_die.h"

enum {
	MOST_BYTES = 256 /* of the first block that are searched */
};

enum first_use {
	UNSEEN,
	READ,
	WRITTEN,
};

/* What the function does with a register before it makes a choice or a call. */
static enum first_use first_use_of(const struct xr_frame *frame, uint64_t reg)
{
	const struct xr_object *object = frame->object;
	const struct xr_symbol *function = xr_object_symbol_at(object, frame->address);

	if (!function)
		return UNSEEN;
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
				return READ;
			if (operation->reg == reg && operation->kind != XR_COMPARES)
				return WRITTEN;
		}
		if (operations.spoiled >> reg & 1 || (instruction.transfer && !instruction.inert))
			break;
		at += instruction.length;
	}
	return UNSEEN;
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

/* Those whose place at the entry is one of the registers, other than `except`, which may be NULL. */
static size_t count_parameters_in(const struct xr_frame *frame, uint64_t registers, const Dwarf_Die *except)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr base, start, end;
	Dwarf_Op *operations;
	Dwarf_Die child;
	size_t length, count = 0;

	XR_EACH_CHILD (child, &frame->function)
		count += xr_dw_tag(&child) == DW_TAG_formal_parameter && !(except && except->addr == child.addr) &&
			 dwarf_attr(&child, DW_AT_location, &attribute) &&
			 dwarf_getlocations(&attribute, 0, &base, &start, &end, &operations, &length) > 0 && length &&
			 (!except || start + xr_dwarf_bias(frame->dwarf) <= frame->address) &&
			 operations->atom >= DW_OP_reg0 && operations->atom <= DW_OP_reg31 &&
			 registers >> (operations->atom - DW_OP_reg0) & 1;
	return count;
}

bool xr_has_parameter_in(const struct xr_frame *frame, uint64_t registers)
{
	return count_parameters_in(frame, registers, NULL) > 0;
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
	       first_use_of(frame, word->number) == READ;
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
	       (xr_frame_is_by_gcc(frame) || first_use_of(frame, reg) != WRITTEN);
}

/* The register, or else the stack slot as a negative number; 0 for any other place. */
static int64_t slot_of(const struct xr_frame *frame, const struct xr_value_piece *piece)
{
	const struct xr_abi *abi = frame->object->arch.abi;
	const struct xr_word *word = &piece->word;

	if ((piece->kind != XR_PIECE_VALUE && piece->kind != XR_PIECE_MEMORY) || word->base != XR_WORD_REGISTER)
		return 0;
	if (word->number == abi->stack_pointer)
		return -1 - XR_MAX(word->read_count ? word->reads[0].offset : word->addend, 0) / abi->word_size;
	return piece->kind == XR_PIECE_VALUE && !word->read_count ? 1 + (int64_t)word->number : 0;
}

/* Whether it is in a register that is the first place of another parameter too. */
static bool shares_register(const struct xr_frame *frame, const struct xr_variable *variable,
			    const struct xr_value_piece *piece)
{
	const uint64_t reg = piece->word.number;

	return slot_of(frame, piece) > 0 && reg < 64 &&
	       count_parameters_in(frame, UINT64_C(1) << reg, &variable->die) > 0;
}

bool xr_is_assigned_at_entry(const struct xr_frame *frame, const struct xr_variable *variable,
			     const struct xr_value_piece *piece)
{
	const struct xr_calling_convention *convention = xr_convention_of(frame->object);
	const bool is_constant = piece->kind == XR_PIECE_VALUE && xr_word_is_constant(&piece->word);
	const bool is_external = xr_dw_has(&frame->function, DW_AT_external);
	const int64_t described = slot_of(frame, piece);

	/* All the callers of a static function may pass one constant. */
	if (is_constant)
		return is_external && !frame->is_clone && !xr_dw_has(&frame->function, DW_AT_calling_convention);
	if (frame->is_clone || xr_dw_has(&frame->function, DW_AT_calling_convention) ||
	    xr_frame_language(frame) == XR_LANGUAGE_OTHER || xr_frame_language(frame) == XR_LANGUAGE_RUST ||
	    (!is_external && !convention->argument_register_count))
		return shares_register(frame, variable, piece);
	const struct xr_prototype prototype =
		xr_type_prototype(frame->arena, xr_type_at_die(frame->object->arch, &frame->function));
	const xr_location passed = xr_parameter_location(frame->arena, convention, &prototype, variable->position);
	const int64_t expected = slot_of(frame, passed.items);

	if (!expected || (described > 0) != (expected > 0))
		return shares_register(frame, variable, piece);
	return described && described != expected;
}
