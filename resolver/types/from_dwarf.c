#include "raw_dwarf/libdw_die.h"
#include "types/formats.h"

enum {
	TAG_LLVM_ANNOTATION = 0x6000
};

struct xr_type xr_type_at_die(struct xr_arch arch, const Dwarf_Die *die)
{
	struct xr_type type = { .arch = arch, .die = *die };
	Dwarf_Attribute signature;

	/* -fdebug-types-section leaves a stub that points at the real type. */
	if (dwarf_hasattr(&type.die, DW_AT_signature) && dwarf_attr(&type.die, DW_AT_signature, &signature) &&
	    !dwarf_formref_die(&signature, &type.die))
		type.die = *die;
	return type;
}

struct xr_type xr_type_of_die(struct xr_arch arch, const Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die type;

	if (!dwarf_attr_integrate((Dwarf_Die *)die, DW_AT_type, &attribute))
		return (struct xr_type){ .arch = arch };
	/* A broken reference must not pass for void. The unit is an entry that describes as unknown. */
	if (!dwarf_formref_die(&attribute, &type) && !dwarf_diecu((Dwarf_Die *)die, &type, NULL, NULL))
		return (struct xr_type){ .arch = arch };
	return xr_type_at_die(arch, &type);
}

static bool has_signed_encoding(const Dwarf_Die *die)
{
	Dwarf_Word encoding;

	return xr_dw_number(die, DW_AT_encoding, &encoding) &&
	       (encoding == DW_ATE_signed || encoding == DW_ATE_signed_char);
}

static bool is_reversed(struct xr_type type)
{
	Dwarf_Word order;

	return dwarf_hasattr(&type.die, DW_AT_endianity) && xr_dw_number(&type.die, DW_AT_endianity, &order) &&
	       order == (type.arch.big_endian ? DW_END_little : DW_END_big);
}

static void describe_base(struct xr_type_info *info)
{
	Dwarf_Word encoding = 0;

	xr_dw_number(&info->self.die, DW_AT_encoding, &encoding);
	bool is_float =
		encoding == DW_ATE_float || encoding == DW_ATE_complex_float || encoding == DW_ATE_decimal_float;

	/* A compiler's own is that of `_Complex int`. */
	info->kind = is_float ? XR_TYPE_FLOAT : encoding >= DW_ATE_lo_user ? XR_TYPE_UNKNOWN : XR_TYPE_INTEGER;
	info->is_signed = has_signed_encoding(&info->self.die);
	info->is_reversed = is_reversed(info->self);
}

static void describe_enum(struct xr_type_info *info)
{
	Dwarf_Die underlying;

	info->kind = XR_TYPE_ENUM;
	info->is_reversed = is_reversed(info->self);
	info->is_signed = has_signed_encoding(&info->self.die) ||
			  (info->target.die.addr && dwarf_peel_type(&info->target.die, &underlying) == 0 &&
			   has_signed_encoding(&underlying));
}

static void describe_pointer(struct xr_type_info *info)
{
	Dwarf_Die child;

	info->kind = XR_TYPE_POINTER;
	info->is_reference = xr_dw_tag(&info->self.die) != DW_TAG_pointer_type;
	info->size = info->self.arch.abi->word_size;
	XR_EACH_CHILD (child, &info->self.die)
		if (xr_dw_tag(&child) == TAG_LLVM_ANNOTATION) {
			info->points_to_user |= xr_equal(xr_dw_string(&child, DW_AT_const_value), "user");
			info->points_per_cpu |= xr_equal(xr_dw_string(&child, DW_AT_const_value), "percpu");
		}
}

static uint64_t subrange_count(const Dwarf_Die *subrange, unsigned word_size)
{
	Dwarf_Word bound;

	if (xr_dw_number(subrange, DW_AT_count, &bound))
		return bound;
	if (!xr_dw_number(subrange, DW_AT_upper_bound, &bound))
		return 0;
	/* Older compilers give a zero-length array the bound -1, as an unsigned word. */
	return word_size == 4 ? (uint32_t)(bound + 1) : bound + 1;
}

/* Fortran's and Ada's may start at any index, go by columns, be packed, or lie behind a descriptor. */
static bool is_unlike_c_array(Dwarf_Die *array)
{
	Dwarf_Die unit;
	Dwarf_Sword first;

	return dwarf_diecu(array, &unit, NULL, NULL) && dwarf_default_lower_bound(dwarf_srclang(&unit), &first) == 0 &&
	       first;
}

static void describe_array(struct xr_type_info *info)
{
	unsigned dimension = 0;
	Dwarf_Die child;

	if (is_unlike_c_array(&info->self.die))
		return;
	info->kind = XR_TYPE_ARRAY;
	XR_EACH_CHILD (child, &info->self.die) {
		if (xr_dw_tag(&child) != DW_TAG_subrange_type)
			continue;
		if (dimension > info->self.dimension) {
			info->target = info->self;
			info->target.dimension++;
			return;
		}
		if (dimension++ == info->self.dimension)
			info->count = subrange_count(&child, info->self.arch.abi->word_size);
	}
}

static void describe_qualifier(struct xr_type_info *info, const char *name)
{
	info->kind = XR_TYPE_QUALIFIER;
	info->name = name;
}

void xr_dwarf_describe_type(struct xr_type_info *info)
{
	Dwarf_Die *die = &info->self.die;
	int tag = xr_dw_tag(die);
	bool is_anonymous = tag == DW_TAG_pointer_type || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type;
	Dwarf_Word size = 0;

	/* Asking for an attribute that is not there takes libdw three passes. */
	if (!is_anonymous && tag != DW_TAG_typedef)
		xr_dw_number(die, DW_AT_byte_size, &size);
	info->size = size;
	info->name = !is_anonymous || dwarf_hasattr(die, DW_AT_name) ? xr_dw_name(die) : "";
	info->target = tag == DW_TAG_base_type || tag == DW_TAG_structure_type
			       ? (struct xr_type){ .arch = info->self.arch }
			       : xr_type_of_die(info->self.arch, die);
	switch (tag) {
	case DW_TAG_base_type:
		describe_base(info);
		break;
	case DW_TAG_enumeration_type:
		describe_enum(info);
		break;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		describe_pointer(info);
		break;
	case DW_TAG_array_type:
		describe_array(info);
		break;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		info->kind = xr_dw_tag(die) == DW_TAG_union_type ? XR_TYPE_UNION : XR_TYPE_STRUCT;
		info->incomplete = dwarf_hasattr(die, DW_AT_declaration);
		break;
	case DW_TAG_subroutine_type:
	case DW_TAG_subprogram:
	case DW_TAG_inlined_subroutine:
		info->kind = XR_TYPE_FUNCTION;
		break;
	case DW_TAG_typedef:
		info->kind = XR_TYPE_TYPEDEF;
		break;
	case DW_TAG_const_type:
		describe_qualifier(info, "const");
		break;
	case DW_TAG_volatile_type:
		describe_qualifier(info, "volatile");
		break;
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		describe_qualifier(info, "");
		break;
	default:
		break;
	}
}

/* False for a virtual base class, whose place only the running program knows. */
static bool member_byte_offset(Dwarf_Die *member, uint64_t *out)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	*out = 0;
	if (!dwarf_attr(member, DW_AT_data_member_location, &attribute))
		return true;
	if (dwarf_formudata(&attribute, out) == 0)
		return true;
	if (dwarf_getlocation(&attribute, &ops, &count) != 0 || count != 1 || ops[0].atom != DW_OP_plus_uconst)
		return false;
	*out = ops[0].number;
	return true;
}

bool xr_dwarf_place_member(Dwarf_Die *member, struct xr_field *field)
{
	Dwarf_Word bits = 0;
	Dwarf_Word from_top;
	Dwarf_Word container;
	uint64_t byte_offset;

	xr_dw_number(member, DW_AT_bit_size, &bits);
	field->bit_size = (unsigned)bits;
	if (xr_dw_number(member, DW_AT_data_bit_offset, &field->bit_offset))
		return true;
	if (!member_byte_offset(member, &byte_offset))
		return false;
	field->bit_offset = byte_offset * 8;
	if (!xr_dw_number(member, DW_AT_bit_offset, &from_top))
		return true;
	/* The older form counts from the container's most significant bit, and is negative in a packed struct. */
	if (!xr_dw_number(member, DW_AT_byte_size, &container))
		container = xr_type_size(field->type);
	field->bit_offset += field->type.arch.big_endian ? from_top : container * 8 - from_top - bits;
	return true;
}

xr_fields xr_dwarf_members(struct xr_arena *arena, struct xr_type type)
{
	xr_fields members = { 0 };
	Dwarf_Die child;

	XR_EACH_CHILD (child, &type.die) {
		int tag = xr_dw_tag(&child);

		/* A declaration is a static member of a class. */
		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || dwarf_hasattr(&child, DW_AT_declaration))
			continue;
		struct xr_field member = { .name = xr_dw_name(&child), .type = xr_type_of_die(type.arch, &child) };

		if (xr_dwarf_place_member(&child, &member))
			XR_PUSH(arena, &members, member);
	}
	return members;
}

void xr_dwarf_parameters(struct xr_arena *arena, struct xr_type function, struct xr_prototype *out)
{
	Dwarf_Die source = xr_dw_source(&function.die);
	Dwarf_Die child;

	XR_EACH_CHILD (child, &source) {
		int tag = xr_dw_tag(&child);

		if (tag == DW_TAG_formal_parameter)
			XR_PUSH(arena, &out->parameters,
				(struct xr_field){ .name = xr_dw_name(&child),
						   .type = xr_type_of_die(function.arch, &child) });
		/* The expanded arguments of a C++ template are not listed one by one, so they count as `...`. */
		if (tag == DW_TAG_unspecified_parameters || tag == DW_TAG_GNU_formal_parameter_pack)
			out->variadic = true;
	}
}
