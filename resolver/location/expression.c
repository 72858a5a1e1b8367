/* Runs a DWARF location expression on symbolic words. What has no form that a probe can fetch becomes missing. */
#include "location/frame.h"
#include "raw_dwarf/libdw_die.h"

#define COMPUTED "would have to be computed here, and probes cannot do arithmetic"
#define OPTIMISED_OUT "is optimised out here"
#define DAMAGED "has a damaged location"

enum {
	STACK_SIZE = 8,
	MAX_PIECES = 1024,
};

struct machine {
	const struct xr_frame *frame;
	struct xr_arch arch;
	Dwarf_Attribute attribute;
	struct xr_word stack[STACK_SIZE];
	size_t depth;
	struct xr_value_piece piece; /* XR_PIECE_MEMORY until an operation says otherwise */
};

/* Each operation returns NULL, or why the piece is missing. */
static const char *push(struct machine *machine, struct xr_word word)
{
	if (machine->depth == STACK_SIZE)
		return COMPUTED;
	machine->stack[machine->depth++] = word;
	return NULL;
}

static const char *push_constant(struct machine *machine, uint64_t number)
{
	return push(machine, (struct xr_word){ .base = XR_WORD_CONSTANT, .number = number });
}

static const char *push_offset(struct machine *machine, struct xr_word word, uint64_t offset)
{
	xr_word_add(&word, (int64_t)offset);
	return push(machine, word);
}

static const char *push_register_value(struct machine *machine, uint64_t reg)
{
	machine->piece.kind = XR_PIECE_VALUE;
	return push(machine, xr_register_word(reg));
}

static const char *push_address(struct machine *machine, uint64_t address)
{
	/* Linkers leave 0 for what they discarded. */
	if (!address && machine->frame->object->kind == XR_OBJECT_USER)
		return OPTIMISED_OUT;
	return push(machine, (struct xr_word){ .base = XR_WORD_ADDRESS,
					       .object = machine->frame->object,
					       .number = address + xr_dwarf_bias(machine->frame->dwarf) });
}

static const char *push_indexed_address(struct machine *machine, const Dwarf_Op *op)
{
	Dwarf_Attribute indexed;
	Dwarf_Addr address;

	if (dwarf_getlocation_attr(&machine->attribute, op, &indexed) != 0 || dwarf_formaddr(&indexed, &address) != 0)
		return DAMAGED;
	return push_address(machine, address);
}

static const char *push_entry_value(struct machine *machine, const Dwarf_Op *op)
{
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t count;

	if (!machine->frame->at_entry)
		return "is no longer held anywhere here";
	if (dwarf_getlocation_attr(&machine->attribute, op, &inner) != 0 ||
	    dwarf_getlocation(&inner, &ops, &count) != 0)
		return DAMAGED;
	if (count != 1 || ops->atom < DW_OP_reg0 || ops->atom > DW_OP_reg31)
		return COMPUTED;
	return push(machine, xr_register_word(ops->atom - (unsigned)DW_OP_reg0));
}

static const char *push_frame_address(struct machine *machine, const Dwarf_Op *op)
{
	struct xr_word word;
	const char *why = (op->atom == DW_OP_fbreg ? xr_frame_base : xr_frame_cfa)(machine->frame, &word);

	return why ? why : push_offset(machine, word, op->atom == DW_OP_fbreg ? op->number : 0);
}

static const char *dereference(struct machine *machine, struct xr_word *top, uint64_t size)
{
	uint64_t word_size = machine->arch.abi->word_size;

	if (size > word_size || !xr_word_read(top, false))
		return COMPUTED;
	return xr_word_take_bits(top, machine->arch, machine->arch.big_endian ? (word_size - size) * 8 : 0, size * 8)
		       ? NULL
		       : COMPUTED;
}

/* Only widening with zeros can be expressed. */
static const char *convert(struct machine *machine, struct xr_word *top, const Dwarf_Op *op)
{
	Dwarf_Die die;

	if (!op->number)
		return NULL;
	if (dwarf_getlocation_die(&machine->attribute, op, &die) != 0)
		return DAMAGED;
	struct xr_type_info type = xr_type_describe(xr_type_at_die(machine->arch, &die));

	machine->piece.was_one_bit |= type.name && xr_equal(type.name, "DW_ATE_unsigned_1");
	if (type.kind != XR_TYPE_INTEGER || (type.is_signed && type.size != machine->arch.abi->word_size))
		return COMPUTED;
	return xr_word_take_bits(top, machine->arch, 0, type.size * 8) ? NULL : COMPUTED;
}

static const char *unary(struct machine *machine, const Dwarf_Op *op)
{
	if (!machine->depth)
		return DAMAGED;
	struct xr_word *top = &machine->stack[machine->depth - 1];

	switch (op->atom) {
	case DW_OP_dup:
		return push(machine, *top);
	case DW_OP_drop:
		machine->depth--;
		return NULL;
	case DW_OP_plus_uconst:
		return xr_word_add(top, (int64_t)op->number) ? NULL : COMPUTED;
	case DW_OP_deref:
		return dereference(machine, top, machine->arch.abi->word_size);
	case DW_OP_deref_size:
		return dereference(machine, top, op->number);
	case DW_OP_neg:
	case DW_OP_not:
		top->number = op->atom == DW_OP_neg ? -top->number : ~top->number;
		return xr_word_is_constant(top) ? NULL : COMPUTED;
	default:
		return convert(machine, top, op);
	}
}

static bool apply_constant(struct xr_arch arch, unsigned atom, struct xr_word *word, uint64_t constant)
{
	unsigned word_bits = arch.abi->word_size * 8U;

	switch (atom) {
	case DW_OP_plus:
		return xr_word_add(word, (int64_t)constant);
	case DW_OP_minus:
		return xr_word_add(word, (int64_t)-constant);
	case DW_OP_and: /* with a mask of low bits */
		return (constant & (constant + 1)) == 0 &&
		       xr_word_take_bits(word, arch, 0, (unsigned)__builtin_popcountll(constant));
	case DW_OP_shr:
		return constant < word_bits && xr_word_take_bits(word, arch, constant, word_bits - constant);
	default: /* gcc writes some large constants with DW_OP_shl */
		if (!xr_word_is_constant(word) || constant >= word_bits)
			return false;
		word->number <<= constant;
		return true;
	}
}

static const char *binary(struct machine *machine, unsigned atom)
{
	if (machine->depth < 2)
		return DAMAGED;
	struct xr_word *left = &machine->stack[machine->depth - 2];
	struct xr_word right = machine->stack[--machine->depth];

	if ((atom == DW_OP_plus || atom == DW_OP_and) && xr_word_is_constant(left)) {
		struct xr_word constant = *left;

		*left = right;
		right = constant;
	}
	return xr_word_is_constant(&right) && apply_constant(machine->arch, atom, left, right.number) ? NULL : COMPUTED;
}

static const char *implicit_value(struct machine *machine, const Dwarf_Op *op)
{
	Dwarf_Block block;

	if (dwarf_getlocation_implicit_value(&machine->attribute, op, &block) != 0)
		return DAMAGED;
	machine->piece.kind = XR_PIECE_BYTES;
	machine->piece.bytes = (struct xr_bytes){ block.data, (size_t)block.length };
	return NULL;
}

static const char *implicit_pointer(struct machine *machine, const Dwarf_Op *op)
{
	if (dwarf_getlocation_die(&machine->attribute, op, &machine->piece.target) != 0)
		return DAMAGED;
	machine->piece.kind = XR_PIECE_IMPLICIT_POINTER;
	machine->piece.word.addend = (int64_t)op->number2;
	return NULL;
}

static const char *execute(struct machine *machine, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push_constant(machine, op->atom - (unsigned)DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push_constant(machine, op->number);
	case DW_OP_reg0 ... DW_OP_reg31:
		return push_register_value(machine, op->atom - (unsigned)DW_OP_reg0);
	case DW_OP_regx:
		return push_register_value(machine, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_offset(machine, xr_register_word(op->atom - (unsigned)DW_OP_breg0), op->number);
	case DW_OP_bregx:
		return push_offset(machine, xr_register_word(op->number), op->number2);
	case DW_OP_fbreg:
	case DW_OP_call_frame_cfa:
		return push_frame_address(machine, op);
	case DW_OP_addr:
		return push_address(machine, op->number);
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		return push_indexed_address(machine, op);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return push_entry_value(machine, op);
	case DW_OP_dup:
	case DW_OP_drop:
	case DW_OP_plus_uconst:
	case DW_OP_deref:
	case DW_OP_deref_size:
	case DW_OP_neg:
	case DW_OP_not:
	case DW_OP_convert:
	case DW_OP_GNU_convert:
		return unary(machine, op);
	case DW_OP_plus:
	case DW_OP_minus:
	case DW_OP_and:
	case DW_OP_shr:
	case DW_OP_shl:
		return binary(machine, op->atom);
	case DW_OP_stack_value:
		machine->piece.kind = XR_PIECE_VALUE;
		return NULL;
	case DW_OP_implicit_value:
		return implicit_value(machine, op);
	case DW_OP_implicit_pointer:
	case DW_OP_GNU_implicit_pointer:
		return implicit_pointer(machine, op);
	case DW_OP_nop:
		return NULL;
	case DW_OP_GNU_parameter_ref:
		return "is not passed to this copy of the function";
	case DW_OP_GNU_uninit:
		return "has no value yet here";
	case DW_OP_constx:
	case DW_OP_GNU_const_index:
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		return "is thread-local, which probes cannot reach";
	default:
		return COMPUTED;
	}
}

static struct xr_value_piece evaluate_piece(const struct xr_frame *frame, const struct xr_expression *expression,
					    size_t first, size_t end)
{
	struct machine machine = { .frame = frame,
				   .arch = frame->object->arch,
				   .attribute = expression->attribute,
				   .piece.kind = XR_PIECE_MEMORY };
	const char *why = first == end ? OPTIMISED_OUT : NULL;

	for (size_t i = first; i < end && !why; i++)
		why = execute(&machine, &expression->ops[i]);
	if (!why && (machine.piece.kind == XR_PIECE_MEMORY || machine.piece.kind == XR_PIECE_VALUE)) {
		if (machine.depth)
			machine.piece.word = machine.stack[machine.depth - 1];
		else
			why = DAMAGED;
	}
	return why ? (struct xr_value_piece){ .kind = XR_PIECE_MISSING, .why = why } : machine.piece;
}

static void size_piece(struct xr_value_piece *piece, struct xr_arch arch, const Dwarf_Op *op)
{
	piece->bits = op->atom == DW_OP_piece ? op->number * 8 : op->number;
	if (op->atom == DW_OP_bit_piece && op->number2 && piece->kind != XR_PIECE_MISSING &&
	    (piece->kind != XR_PIECE_VALUE || !xr_word_take_bits(&piece->word, arch, op->number2, op->number)))
		*piece = (struct xr_value_piece){ .kind = XR_PIECE_MISSING, .bits = piece->bits, .why = COMPUTED };
}

xr_location xr_evaluate_location(const struct xr_frame *frame, const struct xr_expression *expression, uint64_t size)
{
	xr_location pieces = { 0 };
	size_t first = 0;

	for (size_t i = 0; i < expression->count && pieces.count < MAX_PIECES; i++) {
		const Dwarf_Op *op = &expression->ops[i];

		if (op->atom == DW_OP_piece || op->atom == DW_OP_bit_piece) {
			struct xr_value_piece piece = evaluate_piece(frame, expression, first, i);

			size_piece(&piece, frame->object->arch, op);
			XR_PUSH(frame->arena, &pieces, piece);
			first = i + 1;
		}
	}
	if (pieces.count)
		return pieces;
	struct xr_value_piece whole = evaluate_piece(frame, expression, 0, expression->count);

	whole.bits = whole.kind == XR_PIECE_MEMORY || whole.kind == XR_PIECE_MISSING ? UINT64_MAX : size * 8;
	return xr_location_of_piece(frame->arena, whole);
}
