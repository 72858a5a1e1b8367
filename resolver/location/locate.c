/*
 * Chooses the location that is true at one address. Compilers describe the body of a function well and its first
 * instructions badly, so an entry has rules of its own.
 */
#include "dwarf/lines/prologue.h"
#include "location/convention.h"
#include "location/frame.h"
#include "raw_dwarf/libdw_die.h"

#define OPTIMISED_OUT "is optimised out here"

enum {
	MAX_INERT_RUN = 32, /* bytes */
	MAX_DELAY_DISTANCE = 4096,
};

struct list_walk {
	struct xr_expression expression;
	uint64_t bias;
	ptrdiff_t offset; /* negative after an entry that libdw cannot decode */
	Dwarf_Addr base;
	struct xr_range span;
};

static bool start_walk(const struct xr_frame *frame, const Dwarf_Die *die, struct list_walk *walk)
{
	*walk = (struct list_walk){ .bias = xr_dwarf_bias(frame->dwarf) };
	return xr_dw_location(die, DW_AT_location, &walk->expression.attribute) != NULL;
}

static bool is_everywhere(const struct xr_range *span)
{
	return span->start == 0 && span->end == UINT64_MAX;
}

static bool next_entry(struct list_walk *walk)
{
	struct xr_expression *expression = &walk->expression;

	walk->offset = dwarf_getlocations(&expression->attribute, walk->offset, &walk->base, &walk->span.start,
					  &walk->span.end, &expression->ops, &expression->count);
	if (walk->offset > 0 && !is_everywhere(&walk->span)) {
		walk->span.start += walk->bias;
		walk->span.end += walk->bias;
	}
	return walk->offset > 0;
}

/* Of length 0 if the files do not have it. */
static struct xr_instruction instruction_at(const struct xr_object *object, uint64_t address)
{
	const struct xr_symbol *symbol = xr_object_symbol_at(object, address);

	if (!symbol)
		return (struct xr_instruction){ 0 };
	struct xr_function_code code = { .bytes = xr_object_bytes(object, symbol->address),
					 .big_endian = object->arch.big_endian,
					 .thumb = symbol->thumb,
					 .user = object->kind == XR_OBJECT_USER };

	if (address - symbol->address >= code.bytes.size)
		return (struct xr_instruction){ 0 };
	return object->arch.abi->decode(&code, (size_t)(address - symbol->address));
}

bool xr_is_inert_run(const struct xr_object *object, uint64_t from, uint64_t to)
{
	while (from < to && to - from <= MAX_INERT_RUN) {
		struct xr_instruction instruction = instruction_at(object, from);

		if (!instruction.inert || !instruction.length)
			return false;
		from += instruction.length;
	}
	return from == to;
}

/*
 * When an instruction is moved down into a delay slot, the range that it opens starts too early: at the branch
 * with gcc, and at the instruction's old place with clang.
 */
static bool may_await_delay_slot(const struct xr_frame *frame, const struct xr_range *span)
{
	const struct xr_object *object = frame->object;

	if (!object->arch.abi->has_delay_slots || frame->at_entry || is_everywhere(span))
		return false;
	if (xr_frame_is_by_gcc(frame))
		return span->start == frame->address && instruction_at(object, frame->address).has_delay_slot;
	const struct xr_symbol *symbol = xr_object_symbol_at(object, span->start);

	if (symbol && symbol->address == span->start)
		return false;
	for (uint64_t at = span->start; at < frame->address; at += object->arch.abi->instruction_align)
		if (at - span->start > MAX_DELAY_DISTANCE || instruction_at(object, at).has_delay_slot)
			return false;
	return true;
}

static bool entry_applies(const struct xr_frame *frame, const struct xr_variable *variable, const struct xr_range *span)
{
	if (xr_range_holds(*span, frame->address))
		return true;
	if (!variable->is_parameter)
		return false;
	/* gcc gives an empty range to a value that the first statement uses up without an instruction of its own. */
	if (span->start == frame->address)
		return frame->at_entry || frame->at_inlined_entry;
	uint64_t entry;

	/* clang starts its ranges after the room that it leaves for ftrace. If gcc does, a loop begins there. */
	return frame->at_entry && span->start > frame->address &&
	       (!xr_frame_is_by_gcc(frame) || (xr_frame_entry(frame, &entry) && entry == span->start)) &&
	       xr_is_inert_run(frame->object, frame->address, span->start);
}

static bool uses_register(const struct xr_value_piece *piece)
{
	return (piece->kind == XR_PIECE_VALUE || piece->kind == XR_PIECE_MEMORY) &&
	       piece->word.base == XR_WORD_REGISTER;
}

/* A location that is given for the whole function, or by clang, may hold only once the prologue has run. */
static bool holds_at_entry(const struct xr_frame *frame, const struct xr_value_piece *piece,
			   const struct list_walk *walk)
{
	const struct xr_abi *abi = frame->object->arch.abi;
	const struct xr_word *word = &piece->word;

	const struct xr_calling_convention *convention = xr_convention_of(frame->object);

	if (word->number != abi->stack_pointer)
		return !is_everywhere(&walk->span) || xr_may_arrive_in(frame, word->number);
	int64_t offset = word->read_count ? word->reads[0].offset : word->addend;
	/* A frame base that is not set up yet has been refused already. gcc goes by the stack pointer in a realigned
	 * frame. */
	const bool is_off_frame_base = walk->expression.count && walk->expression.ops->atom == DW_OP_fbreg;
	const bool tracks_prologue = xr_frame_is_by_gcc(frame) ? is_off_frame_base || !is_everywhere(&walk->span)
							       : is_off_frame_base && walk->expression.count == 1;

	/* The rival has a slot for each word that arrives in a register, which the prologue fills. */
	const bool is_rivals_slot =
		offset < convention->rival.stack_arguments_offset && piece->bits <= abi->word_size * 8U;

	return tracks_prologue && offset >= convention->stack_arguments_offset &&
	       !(is_rivals_slot && xr_frame_may_follow_rival(frame));
}

uint64_t xr_frame_prologue_end(const struct xr_frame *frame)
{
	Dwarf_Die function = frame->function;
	Dwarf_Addr entry;
	uint64_t end = 0;

	/* Only a function in one piece has its prologue below all the rest. */
	if (dwarf_lowpc(&function, &entry) == 0)
		xr_prologue_end(frame->dwarf, &function, entry + xr_dwarf_bias(frame->dwarf), &end);
	return end;
}

/* gcc follows the prologue, so a parameter whose one location holds at the entry is in place all along. */
static bool stays_where_it_arrives(const struct xr_frame *frame, const struct xr_variable *variable,
				   const struct list_walk *walk)
{
	struct xr_frame entry = *frame;

	if (!variable->is_parameter || !xr_frame_is_by_gcc(frame) || dwarf_lowpc(&entry.function, &entry.address) != 0)
		return false;
	entry.address += walk->bias;
	entry.at_entry = true;
	uint64_t size = xr_type_size(xr_type_of_die(frame->object->arch, &variable->die));
	xr_location location = xr_evaluate_location(&entry, &walk->expression, size);

	XR_EACH (piece, &location)
		if (!uses_register(piece) || !holds_at_entry(&entry, piece, walk))
			return false;
	return true;
}

/* Only where a call pushes its return address does gcc use one. */
static bool is_off_scratch_register(const struct xr_frame *frame, const struct list_walk *walk)
{
	const struct xr_abi *abi = frame->object->arch.abi;
	const int atom = walk->expression.count ? walk->expression.ops->atom : 0, reg = atom - DW_OP_breg0;

	return abi->entry_cfa_offset == abi->word_size && atom >= DW_OP_breg0 && atom <= DW_OP_breg31 &&
	       reg != abi->stack_pointer && reg != abi->addressing.frame_pointer;
}

static const char *why_premature(const struct xr_frame *frame, const struct xr_variable *variable,
				 const struct xr_value_piece *piece, const struct list_walk *walk)
{
	bool listed = !is_everywhere(&walk->span);

	if (!uses_register(piece))
		return NULL;
	if (frame->at_entry && !variable->is_parameter && !listed)
		return "has no value yet at the function's entry";
	if (frame->at_entry && !holds_at_entry(frame, piece, walk))
		return "has not reached the place that the debug information gives for it";
	/* gcc does not follow the hidden pointer by which a struct is passed. */
	if (!frame->at_entry && !listed && variable->is_parameter && piece->kind == XR_PIECE_MEMORY &&
	    xr_argument_register_number(xr_convention_of(frame->object), piece->word.number))
		return "came by a hidden pointer, which after the entry is perhaps no longer held in its register";
	/* Nor the register that reaches the arguments past a realigned frame. */
	if (!frame->at_entry && !listed && variable->is_parameter && piece->kind == XR_PIECE_MEMORY &&
	    xr_frame_is_by_gcc(frame) && is_off_scratch_register(frame, walk))
		return "lies above a realigned frame, by a register that may since have changed; probe the caller";
	if (may_await_delay_slot(frame, &walk->span))
		return "may not be in its place until the delay slot of the next branch has run";
	if (frame->at_any_byte && !frame->at_entry && !listed && frame->address < xr_frame_prologue_end(frame) &&
	    !stays_where_it_arrives(frame, variable, walk))
		return "may not be in its place yet, inside the function's prologue";
	if (frame->at_inlined_entry && variable->is_parameter && !listed && piece->kind == XR_PIECE_MEMORY)
		return "may not be stored yet where the inlined copy begins";
	return NULL;
}

/* On a big-endian target it matters which end of a word a narrower value is at. */
static const char *why_misplaced(const struct xr_frame *frame, const struct xr_type_info *type,
				 const struct xr_value_piece *piece, const struct list_walk *walk)
{
	struct xr_arch arch = frame->object->arch;
	uint64_t size = piece->bits == UINT64_MAX ? type->size : piece->bits / 8;

	if (!arch.big_endian || !uses_register(piece) || !size || size >= arch.abi->word_size)
		return NULL;
	if (piece->kind == XR_PIECE_VALUE && !piece->word.read_count) {
		bool is_whole_struct = xr_kind_has_members(type->kind) && size == type->size;

		return is_whole_struct && (arch.abi->left_justifies_aggregates || (size & (size - 1)))
			       ? "is a struct narrower than its register, and DWARF does not say which end it is at"
			       : NULL;
	}
	/* clang gives the start of the slot, whether it spilled the whole register or only the value. */
	return !is_everywhere(&walk->span) && !xr_frame_is_by_gcc(frame)
		       ? "is narrower than the stack slot that it was spilled to, and clang does not say which end it "
			 "is at"
		       : NULL;
}

static bool is_untracked(const struct xr_frame *frame, const struct xr_type_info *type,
			 const struct xr_value_piece *piece, const struct list_walk *walk)
{
	const bool is_in_memory = piece->kind == XR_PIECE_MEMORY, is_listed = !is_everywhere(&walk->span);
	/* What cannot be in a register has a place of its own, as has what the caller put on the stack. */
	const bool is_housed =
		is_in_memory && !is_listed && (frame->at_entry || type->size > frame->object->arch.abi->word_size);
	const enum xr_tracking tracking =
		uses_register(piece) && !is_housed ? xr_frame_tracking(frame) : XR_TRACKS_ASSIGNMENTS;

	switch (tracking) {
	case XR_TRACKS_ASSIGNMENTS:
	case XR_TRACKING_PRESUMED:
		return false;
	case XR_TRACKING_UNRECORDED:
		return !is_in_memory;
	case XR_TRACKS_REGISTERS:
		return !frame->at_entry && (is_listed || !is_in_memory);
	default:
		return true;
	}
}

/* Before DWARF 4 nothing says that an expression gives the value and not its address, and clang writes both. */
static bool may_be_value(const struct xr_frame *frame, const struct xr_type_info *type,
			 const struct xr_value_piece *piece, const struct list_walk *walk)
{
	const struct xr_abi *abi = frame->object->arch.abi;
	Dwarf_Half version;

	if (piece->kind != XR_PIECE_MEMORY || piece->word.base == XR_WORD_ADDRESS || !frame->function.addr ||
	    dwarf_cu_info(frame->function.cu, &version, NULL, NULL, NULL, NULL, NULL, NULL) != 0 || version >= 4 ||
	    !xr_frame_is_by_clang(frame) || (walk->expression.count == 1 && walk->expression.ops->atom == DW_OP_fbreg))
		return false;
	return !uses_register(piece) || type->kind == XR_TYPE_POINTER || walk->expression.count > 1 ||
	       (piece->word.number != abi->stack_pointer && piece->word.number != abi->addressing.frame_pointer);
}

/* At the entry, where gcc's word on a parameter is not of the caller's doing. Mends the place of a hidden pointer. */
static const char *why_not_arrived(const struct xr_frame *frame, const struct xr_variable *variable,
				   const struct xr_type_info *type, struct xr_value_piece *piece,
				   const struct list_walk *walk)
{
	if (!frame->at_entry || !variable->is_parameter || !uses_register(piece) || !xr_frame_is_by_gcc(frame))
		return NULL;
	if (xr_is_promoted_float(frame, type))
		return "arrives as a double, since its function has no prototype; probe a line of the function";
	if (is_everywhere(&walk->span) && piece->kind == XR_PIECE_MEMORY &&
	    piece->word.number != frame->object->arch.abi->stack_pointer)
		return xr_find_hidden_pointer(frame, variable, &piece->word)
			       ? NULL
			       : "comes by a hidden pointer, and nothing shows in which register; probe the caller";
	if (!frame->view.is_known && !frame->is_clone && frame->scope.addr == frame->function.addr &&
	    xr_is_computed_at_entry(frame, type, piece))
		return "has a place only for what the function makes of it";
	return NULL;
}

static bool has_surplus_pieces(const xr_location *location, uint64_t size)
{
	uint64_t bits = 0;

	XR_EACH (piece, location)
		bits += piece->bits;
	return location->count > 1 && bits > size * 8;
}

static xr_location evaluate(const struct xr_frame *frame, const struct xr_variable *variable,
			    const struct list_walk *walk)
{
	struct xr_type_info type = xr_type_resolve(xr_type_of_die(frame->object->arch, &variable->die));
	xr_location location = xr_evaluate_location(frame, &walk->expression, xr_type_size(type.self));

	/* clang puts the halves in memory order or low half first, as the pass that split the value had them. */
	if (frame->object->arch.big_endian && xr_kind_is_integral(type.kind) && location.items->bits < type.size * 8 &&
	    !xr_frame_is_by_gcc(frame))
		return xr_location_missing(frame->arena,
					   "is split in two, and clang does not say which end each half is");
	if (xr_frame_is_by_go(frame) && has_surplus_pieces(&location, xr_type_size(type.self)))
		return xr_location_missing(frame->arena, "has more pieces in the DWARF than its type has, so some are "
							 "false; fetch its registers directly");
	XR_EACH (piece, &location) {
		const char *why = why_not_arrived(frame, variable, &type, piece, walk);

		if (!why)
			why = why_premature(frame, variable, piece, walk);
		if (!why)
			why = why_misplaced(frame, &type, piece, walk);
		if (!why && may_be_value(frame, &type, piece, walk))
			why = "may be the address that its DWARF gives, or lie there; build with -gdwarf-4 or later";
		piece->is_untracked = is_untracked(frame, &type, piece, walk);
		/* The calling convention may take its place. */
		if (!why && piece->is_untracked && frame->at_entry)
			why = "has only its place in the function's body, since gcc did not track variables; build "
			      "without -fno-var-tracking";
		if (why)
			*piece = (struct xr_value_piece){ .kind = XR_PIECE_MISSING, .bits = piece->bits, .why = why };
	}
	return location;
}

static xr_location constant_location(const struct xr_frame *frame, const Dwarf_Die *die)
{
	uint64_t size = xr_type_size(xr_type_of_die(frame->object->arch, die));
	struct xr_word constant = { .base = XR_WORD_CONSTANT };
	Dwarf_Attribute attribute;
	Dwarf_Block block;

	if (!dwarf_attr_integrate((Dwarf_Die *)die, DW_AT_const_value, &attribute))
		return xr_location_missing(frame->arena, "is optimised out");
	if (dwarf_formblock(&attribute, &block) != 0) {
		const char *string = dwarf_formstring(&attribute);

		if (!string && dwarf_formudata(&attribute, &constant.number) == 0)
			return xr_location_of_value(frame->arena, constant, size);
		block = (Dwarf_Block){ .length = string ? strlen(string) + 1 : 0, .data = (unsigned char *)string };
	}
	return xr_location_of_piece(frame->arena,
				    (struct xr_value_piece){ .kind = XR_PIECE_BYTES,
							     .bits = block.length * 8,
							     .bytes = { block.data, (size_t)block.length } });
}

/* gcc puts a list's bounds ahead of the padding that aligns a label, though their views are those behind it. */
static uint64_t past_padding(const struct xr_frame *frame, uint64_t bound)
{
	return bound >= frame->view.rowless_from && bound < frame->address &&
			       xr_is_inert_run(frame->object, bound, frame->address)
		       ? frame->address
		       : bound;
}

/* The address alone gives the value after the last statement that begins there. False if there are no views. */
static bool locate_by_view(const struct xr_frame *frame, const struct xr_variable *variable, struct list_walk walk,
			   xr_location *out)
{
	/* An inlined call may get its arguments just behind its marks. */
	const struct xr_range wanted = { frame->view.first, frame->at_inlined_entry && variable->is_parameter
								    ? frame->view.last + 2
								    : frame->view.first + 1 };
	bool begins_here = false;
	struct xr_reader views;

	if (!frame->view.is_known || !xr_open_views(&variable->die, &views))
		return false;
	while (next_entry(&walk)) {
		const struct xr_range span = { past_padding(frame, walk.span.start),
					       past_padding(frame, walk.span.end) };

		if (xr_entry_holds_at(&views, span, frame->address, wanted)) {
			*out = evaluate(frame, variable, &walk);
			out->items->ends_here = span.end == frame->address;
			return true;
		}
		begins_here |= xr_range_holds(walk.span, frame->address);
	}
	if (walk.offset < 0 || (variable->is_parameter && frame->at_entry))
		return false;
	*out = xr_location_missing(frame->arena, begins_here ? "has no value before this statement; probe a later line"
							     : OPTIMISED_OUT);
	return true;
}

/* Without views, a constant that begins at the address may come from this line, or a later one with no code. */
static bool may_be_assigned_later(const struct xr_frame *frame, const struct list_walk *walk,
				  const xr_location *location)
{
	return frame->view.is_followed && !frame->at_inlined_entry && walk->span.start == frame->address &&
	       location->items->kind == XR_PIECE_VALUE && xr_word_is_constant(&location->items->word);
}

xr_location xr_described_location(const struct xr_frame *frame, const struct xr_variable *variable)
{
	xr_location location = xr_location_missing(frame->arena, OPTIMISED_OUT);
	struct list_walk walk;

	if (!start_walk(frame, &variable->die, &walk))
		return constant_location(frame, &variable->die);
	if (locate_by_view(frame, variable, walk, &location))
		return location;
	while (next_entry(&walk)) {
		if (!entry_applies(frame, variable, &walk.span))
			continue;
		location = evaluate(frame, variable, &walk);
		if (may_be_assigned_later(frame, &walk, &location))
			return xr_location_missing(frame->arena,
						   "gets a constant at this line's address, and the DWARF does not say "
						   "from which statement; probe a later line");
		if (!xr_location_why_missing(&location))
			return location;
	}
	/* This way libdw steps over the entry that it could not decode. */
	if (walk.offset < 0 && dwarf_getlocation_addr(&walk.expression.attribute, frame->address - walk.bias,
						      &walk.expression.ops, &walk.expression.count, 1) == 1) {
		walk.span = (struct xr_range){ frame->address, frame->address + 1 };
		return evaluate(frame, variable, &walk);
	}
	return location;
}

static struct xr_frame frame_of_owner(const struct xr_frame *frame, const struct xr_variable *variable)
{
	struct xr_frame own = *frame;

	if (variable->owner.addr)
		own.scope = variable->owner;
	return own;
}

static xr_location locate(const struct xr_frame *frame, const struct xr_variable *variable)
{
	return (frame->at_entry || frame->past_stack_check) && variable->is_parameter &&
			       frame->scope.addr == frame->function.addr
		       ? xr_locate_passed(frame, variable)
		       : xr_described_location(frame, variable);
}

xr_location xr_locate(const struct xr_frame *frame, const struct xr_variable *variable)
{
	struct xr_frame own = frame_of_owner(frame, variable);

	return locate(&own, variable);
}

xr_location xr_locate_target(const struct xr_frame *frame, const struct xr_value_piece *pointer)
{
	return locate(frame, &(struct xr_variable){ .name = "", .die = pointer->target });
}

bool xr_variable_has_one_constant(const struct xr_variable *variable)
{
	return xr_dw_has(&variable->die, DW_AT_const_value);
}

xr_span_values xr_variable_values(const struct xr_frame *frame, const struct xr_variable *variable)
{
	xr_span_values values = { 0 };
	struct list_walk walk;

	if (!start_walk(frame, &variable->die, &walk))
		return values;
	while (next_entry(&walk) && !is_everywhere(&walk.span)) {
		xr_location location =
			xr_evaluate_location(frame, &walk.expression, frame->object->arch.abi->word_size);
		const struct xr_word *word = &location.items->word;

		XR_PUSH(frame->arena, &values,
			{ walk.span,
			  location.count == 1 && location.items->kind == XR_PIECE_VALUE && xr_word_is_constant(word),
			  word->number + (uint64_t)word->addend, xr_register_of_piece(location.items) });
	}
	return values;
}

xr_ranges xr_variable_spans(const struct xr_frame *frame, const struct xr_variable *variable)
{
	xr_ranges spans = { 0 };
	bool everywhere = xr_variable_has_one_constant(variable);
	struct list_walk walk;

	if (start_walk(frame, &variable->die, &walk)) {
		while (next_entry(&walk) && !(everywhere = is_everywhere(&walk.span)))
			if (walk.span.start < walk.span.end)
				XR_PUSH(frame->arena, &spans, walk.span);
	}
	Dwarf_Die scope = frame_of_owner(frame, variable).scope;
	Dwarf_Addr base;
	struct xr_range span;

	for (ptrdiff_t at = 0; everywhere && (at = dwarf_ranges(&scope, at, &base, &span.start, &span.end)) > 0;)
		XR_PUSH(frame->arena, &spans, (struct xr_range){ span.start + walk.bias, span.end + walk.bias });
	return spans;
}
