#include "location/convention.h"

#include "raw_dwarf/libdw_die.h"

enum {
	MAX_PLAIN_DEPTH = 4,
	MAX_PLAIN_MEMBERS = 16,
};

const struct xr_calling_convention *xr_convention_of(const struct xr_object *object)
{
	return object->kind == XR_OBJECT_USER ? object->arch.abi->user_calls : object->arch.abi->kernel_calls;
}

size_t xr_argument_register_number(const struct xr_calling_convention *convention, uint64_t dwarf_number)
{
	for (size_t i = 0; i < convention->argument_register_count; i++)
		if (convention->argument_registers[i] == dwarf_number)
			return i + 1;
	return 0;
}

/* The tag of the reference to its own class that is the first parameter; or 0. */
static int own_class_taken(const struct xr_type_info *class, const Dwarf_Die *method)
{
	Dwarf_Die child;

	XR_EACH_CHILD (child, method) {
		if (xr_dw_tag(&child) != DW_TAG_formal_parameter || xr_dw_has(&child, DW_AT_artificial))
			continue;
		const struct xr_type_info first = xr_type_resolve(xr_type_of_die(class->self.arch, &child));

		return first.is_reference && xr_equal(xr_type_resolve(first.target).name, class->name)
			       ? xr_dw_tag(&first.self.die)
			       : 0;
	}
	return 0;
}

static bool is_constructor(const struct xr_type_info *class, const Dwarf_Die *method)
{
	const char *name = xr_dw_name(method);

	return strlen(name) == strcspn(class->name, "<") && xr_starts_with(class->name, name);
}

/* A destructor, or what may be a copy or move constructor, that the source defines or deletes. */
static bool is_own_special_member(const struct xr_type_info *class, const Dwarf_Die *method)
{
	const char *name = xr_dw_name(method);
	Dwarf_Word defaulted = 0;

	if (xr_dw_has(method, DW_AT_artificial) ||
	    (xr_dw_number(method, DW_AT_defaulted, &defaulted) && defaulted == DW_DEFAULTED_in_class))
		return false;
	return *name == '~' || (is_constructor(class, method) && own_class_taken(class, method));
}

/* Declaring a move assignment deletes the constructors that copy and move, unless they are declared too. */
static bool cannot_be_copied(const struct xr_type_info *class)
{
	bool has_assignment = false, has_constructor = false;
	Dwarf_Die child;

	XR_EACH_CHILD (child, &class->self.die) {
		const int reference = xr_dw_tag(&child) == DW_TAG_subprogram && !xr_dw_has(&child, DW_AT_artificial)
					      ? own_class_taken(class, &child)
					      : 0;

		has_assignment |=
			reference == DW_TAG_rvalue_reference_type && xr_equal(xr_dw_name(&child), "operator=");
		has_constructor |= reference && is_constructor(class, &child);
	}
	return has_assignment && !has_constructor;
}

/* Such a C++ class travels by its address, however small. Only clang says so outright. */
static bool is_passed_by_address(const struct xr_type_info *class)
{
	Dwarf_Word convention;
	Dwarf_Die child;

	if (!class->self.die.addr)
		return false;
	if (xr_dw_number(&class->self.die, DW_AT_calling_convention, &convention))
		return convention == DW_CC_pass_by_reference;
	XR_EACH_CHILD (child, &class->self.die)
		if (xr_dw_has(&child, DW_AT_virtuality) ||
		    (xr_dw_tag(&child) == DW_TAG_subprogram && is_own_special_member(class, &child)))
			return true;
	return cannot_be_copied(class);
}

/* Floating-point, vector and misaligned members send a struct to other registers, or to memory. */
static bool holds_aligned_integers(struct xr_arena *arena, struct xr_type type, uint64_t bit_offset, int depth)
{
	struct xr_type_info info = xr_type_resolve(type);

	if (xr_kind_is_integral(info.kind))
		return info.size && info.size <= 8 && bit_offset % (info.size * 8) == 0;
	if (depth == MAX_PLAIN_DEPTH)
		return false;
	if (info.kind == XR_TYPE_ARRAY)
		return !(info.self.die.addr && xr_dw_has(&info.self.die, DW_AT_GNU_vector)) &&
		       holds_aligned_integers(arena, info.target, bit_offset, depth + 1);
	if (is_passed_by_address(&info))
		return false;
	xr_fields members = xr_type_members(arena, type);

	/* An empty base takes no room. */
	if ((!members.count && !(depth && info.size == 1 && xr_kind_has_members(info.kind) && !bit_offset)) ||
	    members.count > MAX_PLAIN_MEMBERS)
		return false;
	XR_EACH (member, &members)
		if (!member->bit_size &&
		    !holds_aligned_integers(arena, member->type, bit_offset + member->bit_offset, depth + 1))
			return false;
	return true;
}

/* How many general registers a value of this type fills; 0 if it may travel in another way. */
static size_t words_of(struct xr_arena *arena, struct xr_type type, uint64_t largest_aggregate)
{
	struct xr_type_info info = xr_type_resolve(type);
	uint64_t word_size = type.arch.abi->word_size;

	if (!info.size || (info.size & (info.size - 1)) || info.size > 2 * word_size)
		return 0;
	if (xr_kind_has_members(info.kind)) {
		if (info.size > largest_aggregate || !holds_aligned_integers(arena, type, 0, 0))
			return 0;
		if (info.size < word_size && type.arch.big_endian && type.arch.abi->left_justifies_aggregates)
			return 0;
	} else if (!xr_kind_is_integral(info.kind) || info.size > 8) {
		return 0;
	}
	return info.size > word_size ? 2 : 1;
}

static xr_location pair_of(struct xr_arena *arena, struct xr_word first, struct xr_word second, uint64_t word_size)
{
	xr_location location = xr_location_of_value(arena, first, word_size);

	XR_PUSH(arena, &location,
		(struct xr_value_piece){ .kind = XR_PIECE_VALUE, .bits = word_size * 8, .word = second });
	return location;
}

static xr_location slot_location(struct xr_arena *arena, const struct xr_calling_convention *convention,
				 struct xr_type type, size_t slot, size_t words)
{
	const struct xr_abi *abi = type.arch.abi;
	const uint8_t *registers = convention->argument_registers;

	if (slot < convention->argument_register_count) {
		struct xr_word first = xr_register_word(registers[slot]);

		return words == 2 ? pair_of(arena, first, xr_register_word(registers[slot + 1]), abi->word_size)
				  : xr_location_of_value(arena, first, xr_type_size(type));
	}
	if (!convention->has_stack_arguments)
		return xr_location_missing(arena, "is passed on the stack, at a place that only DWARF could give");
	struct xr_word word = xr_register_word(abi->stack_pointer);

	word.addend = convention->stack_arguments_offset +
		      (int64_t)((slot - convention->argument_register_count) * abi->word_size);
	if (words == 2)
		return xr_location_in_memory(arena, word, false);
	/* As the low bits of the slot's word, a narrow value comes out right in either byte order. */
	xr_word_read(&word, false);
	return xr_location_of_value(arena, word, xr_type_size(type));
}

/* Where a pair goes that is short of registers, or misaligned, differs between ABIs in ways that no table has. */
static bool place_pair(const struct xr_calling_convention *convention, struct xr_type type, size_t *slot)
{
	size_t registers = convention->argument_register_count;

	if (convention->even_pairs && !xr_kind_has_members(xr_type_resolve(type).kind))
		*slot += *slot % 2;
	if (*slot + 1 == registers)
		return false;
	return *slot % 2 == 0 || type.arch.abi->word_size == 8 || !registers || convention->stack_only_variants ||
	       (*slot < registers && !convention->even_pairs);
}

xr_location xr_parameter_location(struct xr_arena *arena, const struct xr_calling_convention *convention,
				  const struct xr_prototype *prototype, size_t position)
{
	struct xr_type_info result = xr_type_resolve(prototype->result);
	size_t slot = 0;

	if (prototype->variadic && convention->stack_only_variants)
		return xr_location_missing(arena,
					   "belongs to a variadic function, and only DWARF could say where it is");
	if (result.kind != XR_TYPE_VOID &&
	    !(result.kind == XR_TYPE_FLOAT && result.size <= 8 && !strstr(result.name, "complex")) &&
	    !words_of(arena, prototype->result, convention->max_result_aggregate))
		return xr_location_missing(arena, "may be displaced by a hidden pointer to the function's result, and "
						  "only DWARF could say where it is");
	for (size_t i = 0; i < prototype->parameters.count; i++) {
		struct xr_type type = prototype->parameters.items[i].type;
		size_t words = words_of(arena, type, convention->max_register_aggregate);

		if (!words || (words == 2 && !place_pair(convention, type, &slot)))
			break;
		if (i == position)
			return slot_location(arena, convention, type, slot, words);
		slot += words;
	}
	return xr_location_missing(arena, "is, or follows, a parameter that does not travel as plain words, so only "
					  "DWARF could say where it is");
}

/* The integers that make it up, each at the start of a word of its own; SIZE_MAX if it has anything else. */
static size_t count_word_members(struct xr_arena *arena, struct xr_type type, uint64_t bit_offset, int depth)
{
	const struct xr_type_info info = xr_type_resolve(type);
	size_t count = 0;

	if (xr_kind_is_integral(info.kind) && bit_offset % (type.arch.abi->word_size * 8ULL) == 0)
		return 1;
	if (!xr_kind_has_members(info.kind) || depth == MAX_PLAIN_DEPTH)
		return SIZE_MAX;
	const xr_fields members = xr_type_members(arena, type);

	XR_EACH (member, &members) {
		const size_t more = count_word_members(arena, member->type, bit_offset + member->bit_offset, depth + 1);

		if (more == SIZE_MAX)
			return SIZE_MAX;
		count += more;
	}
	return count;
}

bool xr_is_returned_alike(struct xr_arena *arena, struct xr_type type)
{
	const struct xr_type_info info = xr_type_resolve(type);

	return !xr_kind_has_members(info.kind) ||
	       (count_word_members(arena, type, 0, 0) <= 2 &&
		(!type.arch.big_endian || info.size % type.arch.abi->word_size == 0));
}

xr_location xr_result_location(struct xr_arena *arena, const struct xr_calling_convention *convention,
			       struct xr_type type, struct xr_word first_word)
{
	const struct xr_abi *abi = type.arch.abi;

	switch (words_of(arena, type, convention->max_result_aggregate)) {
	case 1:
		return xr_location_of_value(arena, first_word, xr_type_size(type));
	case 2:
		return pair_of(arena, first_word, xr_register_word(abi->second_result_register), abi->word_size);
	default:
		return xr_location_missing(arena,
					   xr_format(arena, "is a `%s`, which is not returned in general registers",
						     xr_type_text(arena, type)));
	}
}
