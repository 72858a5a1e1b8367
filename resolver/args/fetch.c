/* Chooses the kernel's type for a value, and the exact bits to fetch. */
#include "args/foreign.h"
#include "args/scope.h"
#include "kernel/limits.h"
#include "types/meaning.h"
#include "types/members.h"
#include "uprobe/word_size.h"

#include <inttypes.h>

enum {
	MAX_SPREAD_MEMBERS = 16,
	MAX_SPREAD_DEPTH = 4,
	MAX_MEMBERS_SUGGESTED = 12,
};

struct fetcher {
	struct xr_arg_scope *scope;
	const struct xr_c_value *whole; /* what was asked for */
	const struct xr_store *store;
	xr_args args;
};

/* Some bits as the kernel stores them: `width` of them, `shift` above the low end of `container` bits of `word`. */
struct scalar {
	struct xr_word word;
	unsigned container, shift, width;
};

static bool is_plain_width(uint64_t bits)
{
	return bits == 8 || bits == 16 || bits == 32 || bits == 64;
}

static unsigned container_for(unsigned bits)
{
	unsigned container = 8;

	while (container < bits)
		container *= 2;
	return container;
}

static const char *add_arg(struct fetcher *fetcher, const char *name, const struct xr_word *word, unsigned bytes,
			   const char *type)
{
	struct xr_arg_scope *scope = fetcher->scope;
	const struct xr_c_value *whole = fetcher->whole;
	struct xr_arg arg = { .source = whole->text,
			      .name = name,
			      .type = type,
			      .c_type = whole->untyped ? NULL : xr_type_text(scope->arena, whole->type),
			      .is_swapped = !whole->untyped && xr_type_is_swapped(whole->type) };
	const char *why = xr_why_memory_is_stale(scope, word, bytes);

	why = why ? why : xr_write_fetch(scope, word, &arg);
	if (!why && !xr_run_has(scope->run, XR_FORCE))
		why = xr_why_word_size_matters(scope->arena, scope->run->target, arg.fetch, type);
	XR_EACH (step, &whole->members)
		XR_PUSH(scope->arena, &arg.members, *step);
	if (!why)
		XR_PUSH(scope->arena, &fetcher->args, arg);
	return why;
}

static const char *why_not_in_memory(const struct xr_value_piece *piece)
{
	if (piece->kind == XR_PIECE_MISSING)
		return piece->why;
	return piece->kind == XR_PIECE_MEMORY ? NULL : "is not in memory here";
}

/* Turns an address into the read that the kernel makes last. */
static const char *read_from(struct xr_value_piece *memory)
{
	return xr_word_read(&memory->word, memory->user) ? NULL : "is more memory reads away than the kernel allows";
}

/* Part of a word that was read from memory is better read on its own: a narrow one keeps its sign that way. */
static struct xr_slice as_memory(struct xr_arch arch, struct xr_slice value)
{
	struct xr_word word = value.piece.word;
	unsigned word_bits = arch.abi->word_size * 8U;
	unsigned width = word.width ? word.width : word_bits;
	unsigned first_bit = arch.big_endian ? word_bits - word.shift - width : word.shift;
	struct xr_read last = word.reads[--word.read_count];

	word.shift = word.width = 0;
	xr_word_add(&word, last.offset);
	xr_word_add(&word, first_bit / 8);
	return (struct xr_slice){ { .kind = XR_PIECE_MEMORY, .bits = width, .word = word, .user = last.user },
				  first_bit % 8 };
}

/* A bitfield is read through the unit that it was declared in, unless packing makes it straddle two. */
static const char *scalar_in_memory(struct xr_arch arch, struct xr_slice slice, unsigned bits_into_unit, unsigned unit,
				    struct scalar *out)
{
	unsigned first_bit = slice.first_bit;

	out->width = (unsigned)slice.piece.bits;
	out->container = container_for(first_bit + out->width);
	if (unit && bits_into_unit % 8 == first_bit && bits_into_unit + out->width <= unit) {
		xr_word_add(&slice.piece.word, -(int64_t)(bits_into_unit / 8));
		first_bit = bits_into_unit;
		out->container = unit;
	}
	if (out->container > 64)
		return "straddles more than 64 bits, which no one read covers";
	out->shift = arch.big_endian ? out->container - first_bit - out->width : first_bit;
	const char *why = read_from(&slice.piece);

	out->word = slice.piece.word;
	return why;
}

static const char *scalar_in_word(struct xr_arch arch, struct xr_value_piece piece, struct scalar *out)
{
	unsigned width = piece.word.width ? piece.word.width : (unsigned)piece.bits;

	/* Text that ends in a read gives the first bytes, and those are the low ones only in little-endian. */
	if (piece.word.base == XR_WORD_TEXT && piece.word.width && arch.big_endian && strchr("+-@", *piece.word.text))
		return "is in memory, and only the whole of it can be read";
	*out = (struct scalar){ piece.word, container_for(piece.word.shift + width), piece.word.shift, width };
	return NULL;
}

/* `unit` is the size in bits of a bitfield's declared type, or 0. */
static const char *find_scalar(struct xr_arch arch, const struct xr_c_value *value, uint64_t bits, unsigned unit,
			       struct scalar *out)
{
	struct xr_slice slice = xr_location_slice(&value->location, arch, value->bit_offset, bits);

	if (slice.piece.kind == XR_PIECE_MISSING)
		return slice.piece.why;
	if (slice.piece.kind == XR_PIECE_IMPLICIT_POINTER)
		return "points to something that has no address here; what it points to may be readable";
	if (bits > 64)
		return "is wider than 64 bits";
	if (slice.piece.kind == XR_PIECE_VALUE && slice.piece.word.read_count && !slice.piece.word.addend) {
		slice = as_memory(arch, slice);
		unit = 0;
	}
	if (slice.piece.kind == XR_PIECE_VALUE)
		return scalar_in_word(arch, slice.piece, out);
	return scalar_in_memory(arch, slice, unit ? (unsigned)(value->bit_offset % unit) : 0, unit, out);
}

static const char *integer_type(const struct fetcher *fetcher, bool is_signed, uint64_t bits)
{
	char format = fetcher->store->format;

	if (!format)
		format = is_signed ? 's' : 'x';
	if (format == 'x' && !xr_kernel_follows(fetcher->scope->run->target, XR_FEATURE_HEX_TYPES))
		format = 'u';
	return xr_format(fetcher->scope->arena, "%c%" PRIu64, format, bits);
}

/* The bits that the user's type says to store; 0 if it leaves that to the C type. */
static unsigned stored_bits(const struct fetcher *fetcher)
{
	return fetcher->store->word_sized ? fetcher->scope->arch.abi->word_size * 8U : fetcher->store->bits;
}

static const char *scalar_type(struct fetcher *fetcher, const struct xr_c_value *value, const struct scalar *scalar,
			       bool is_signed)
{
	struct xr_arg_scope *scope = fetcher->scope;
	const struct xr_store *store = fetcher->store;

	if (scalar->width != scalar->container)
		return xr_format(scope->arena, "b%u@%u/%u", scalar->width, scalar->shift, scalar->container);
	if (!store->format && stored_bits(fetcher) == scalar->width)
		return store->element;
	return value->untyped && !store->text ? NULL : integer_type(fetcher, is_signed, scalar->width);
}

static bool asks_for_bits(const struct fetcher *fetcher)
{
	const struct xr_store *store = fetcher->store;

	return (store->text && store->format != 's') || xr_run_has(fetcher->scope->run, XR_FORCE);
}

static const char *fetch_bits(struct fetcher *fetcher, const struct xr_c_value *value, uint64_t bits, bool is_signed,
			      const char *name)
{
	struct xr_arg_scope *scope = fetcher->scope;
	uint64_t declared = xr_type_size(value->type) * 8;
	/* A signed field of whole bytes is read as such, because only then does it keep its sign. */
	bool as_field = value->bit_size && is_plain_width(declared) && !(is_signed && is_plain_width(bits));
	struct scalar scalar = { 0 };
	const char *why = find_scalar(scope->arch, value, bits, as_field ? (unsigned)declared : 0, &scalar);

	if (why)
		return why;
	if (xr_word_is_constant(&scalar.word) && !is_plain_width(bits)) {
		scalar.width = scalar.container;
		scalar.word.number = is_signed ? (uint64_t)xr_sign_extend(scalar.word.number, (unsigned)bits) &
							 UINT64_MAX >> (64 - scalar.container)
					       : scalar.word.number;
	}
	/* Fewer bits than were asked for have zeros above them. */
	is_signed &= scalar.width >= bits;
	if (is_signed && scalar.width != scalar.container && !asks_for_bits(fetcher))
		return xr_format(scope->arena,
				 "is signed and has %u bits here, whose sign the kernel cannot extend, so -1 would be "
				 "recorded as %" PRIu64 "; add :u or :x to record the bits",
				 scalar.width, UINT64_MAX >> (64 - scalar.width));
	const char *type = scalar_type(fetcher, value, &scalar, is_signed);

	why = add_arg(fetcher, name, &scalar.word, scalar.container / 8, type);
	if (!why && stored_bits(fetcher) > bits && !value->bit_size)
		xr_arg_note(scope, XR_NOTE, "'%s' has only %" PRIu64 " bits, so it is recorded as %s, not %s",
			    value->text, bits, type, fetcher->store->element);
	return why;
}

/* `name` is NULL for $retval. */
static const char *part_name(struct fetcher *fetcher, const char *name, const char *part)
{
	int room = XR_MAX_ARG_NAME - 1 - (int)XR_MIN(strlen(part), XR_MAX_ARG_NAME / 2U);

	return xr_format(fetcher->scope->arena, "%.*s_%s", room, name ? name : "retval", part);
}

static const char *fetch_halves(struct fetcher *fetcher, const struct xr_c_value *value, uint64_t bits,
				const char *name)
{
	static const struct xr_store natural;
	struct fetcher halves = { fetcher->scope, fetcher->whole, &natural, { 0 } };

	for (int high = 0; high <= 1; high++) {
		struct xr_c_value half = *value;

		half.bit_offset += high != fetcher->scope->arch.big_endian ? bits / 2 : 0;
		const char *why =
			fetch_bits(&halves, &half, bits / 2, false, part_name(fetcher, name, high ? "hi" : "lo"));

		if (why)
			return why;
	}
	XR_EACH (half, &halves.args)
		XR_PUSH(fetcher->scope->arena, &fetcher->args, *half);
	xr_arg_note(fetcher->scope, XR_NOTE, "no one fetch can hold '%s', so its halves are recorded as %s and %s",
		    value->text, halves.args.items[0].name, halves.args.items[1].name);
	return NULL;
}

static const char *fetch_number(struct fetcher *fetcher, struct xr_c_value value, const char *name)
{
	struct xr_arch arch = fetcher->scope->arch;
	struct xr_type_info info = xr_type_resolve(value.type);
	uint64_t bits = value.bit_size ? value.bit_size : info.size * 8;

	/* A narrower type takes the low bits, as a cast would. */
	if (stored_bits(fetcher) && stored_bits(fetcher) < bits) {
		value.bit_offset += arch.big_endian ? bits - stored_bits(fetcher) : 0;
		bits = stored_bits(fetcher);
	}
	if (!bits)
		return "has no size";
	const char *why = fetch_bits(fetcher, &value, bits, info.is_signed, name);

	if (why && !value.bit_size && bits == arch.abi->word_size * 16ULL && !fetch_halves(fetcher, &value, bits, name))
		return NULL;
	return why;
}

static bool asks_for_ustring(const struct fetcher *fetcher)
{
	return fetcher->store->is_string && xr_equal(fetcher->store->element, "ustring");
}

static const char *string_type(struct fetcher *fetcher, const struct xr_c_value *value, struct xr_value_piece *memory)
{
	struct xr_arg_scope *scope = fetcher->scope;
	bool asked_user = asks_for_ustring(fetcher);

	if (scope->site->object->kind == XR_OBJECT_USER)
		return fetcher->store->element;
	if (!asked_user && !memory->user)
		return "string";
	/* Before ustring, a string could be in either place. xr_write_fetch knows where that is not so. */
	if (!xr_kernel_follows(fetcher->scope->run->target, XR_FEATURE_USER_ACCESS)) {
		memory->user = true;
		return "string";
	}
	if (!asked_user && !fetcher->store->count)
		xr_arg_note(scope, XR_NOTE, "'%s' points into user memory, so it is read as ustring", value->text);
	/* The type says it all for a string, but not for the pointers of an array. */
	memory->user &= fetcher->store->count != 0;
	return "ustring";
}

/* The memory that an array fills, or that a pointer leads to; other values are their own bytes. */
static const char *find_memory(struct fetcher *fetcher, struct xr_c_value value, struct xr_value_piece *out)
{
	struct xr_arg_scope *scope = fetcher->scope;

	if (value.untyped)
		value.type = xr_pointer_to(value.type);
	if (xr_type_resolve(value.type).kind == XR_TYPE_POINTER) {
		bool user = xr_type_resolve(value.type).points_to_user;
		const char *doubt = asks_for_ustring(fetcher) && !fetcher->store->count
					    ? NULL
					    : xr_why_space_is_unknown(scope, &value);

		if (doubt)
			return doubt;
		value.kernel = true; /* settled: dereferencing need not ask again */
		xr_builtin_type(scope->arch, "char", &value.type);
		value.type = xr_pointer_to(value.type);
		value.user |= user;
		xr_value_dereference(scope, &value, 0);
	}
	*out = xr_location_slice(&value.location, scope->arch, value.bit_offset, 0).piece;
	const char *own_name = xr_format(scope->arena, "needs '%s', which ", value.text);
	const char *why = why_not_in_memory(out);

	return why && xr_starts_with(why, own_name) ? why + strlen(own_name) : why;
}

static bool leads_to_characters(struct xr_type type)
{
	struct xr_type_info info = xr_type_resolve(type);
	struct xr_type_info element = xr_type_resolve(info.target);

	return (info.kind == XR_TYPE_POINTER || info.kind == XR_TYPE_ARRAY) &&
	       (element.kind == XR_TYPE_VOID || (element.kind == XR_TYPE_INTEGER && element.size == 1));
}

static bool can_hold_address(struct xr_type type)
{
	struct xr_type_info info = xr_type_resolve(type);

	return xr_kind_is_integral(info.kind) && info.size >= type.arch.abi->word_size;
}

static const char *fetch_string(struct fetcher *fetcher, const struct xr_c_value *value, const char *name)
{
	struct xr_arg_scope *scope = fetcher->scope;
	struct xr_value_piece memory;
	const char *why = xr_why_counted_text(scope, value);

	if (why)
		return why;
	if (!value->untyped && !leads_to_characters(value->type))
		return xr_format(scope->arena,
				 "has the type '%s', which is no string; if it is one, write (char *)%s%s:%s",
				 xr_type_text(scope->arena, value->type), can_hold_address(value->type) ? "" : "&",
				 value->text, fetcher->store->element);
	why = find_memory(fetcher, *value, &memory);
	if (why)
		return why;
	const char *type = string_type(fetcher, value, &memory);

	why = read_from(&memory);
	return why ? why : add_arg(fetcher, name, &memory.word, 1, type);
}

static const char *element_type(struct fetcher *fetcher, const struct xr_c_value *value, struct xr_value_piece *memory)
{
	struct xr_type_info info = xr_type_resolve(value->type);
	struct xr_type_info element = xr_type_resolve(info.target);

	if (fetcher->store->is_string)
		return value->untyped || leads_to_characters(info.target) ? string_type(fetcher, value, memory) : NULL;
	if (stored_bits(fetcher))
		return fetcher->store->format ? integer_type(fetcher, false, stored_bits(fetcher))
					      : fetcher->store->element;
	if (element.kind == XR_TYPE_ARRAY || !is_plain_width(element.size * 8))
		return NULL;
	return integer_type(fetcher, element.is_signed, element.size * 8);
}

static const char *fetch_array(struct fetcher *fetcher, const struct xr_c_value *value, const char *name)
{
	struct xr_arg_scope *scope = fetcher->scope;
	struct xr_type_info info = xr_type_resolve(value->type);
	uint64_t count = fetcher->store->count ? fetcher->store->count : info.count;
	struct xr_value_piece memory;
	struct xr_c_value element = { .text = "", .type = info.target, .user = value->user, .kernel = value->kernel };
	const char *why = find_memory(fetcher, *value, &memory);

	if (!why && fetcher->store->is_string && !asks_for_ustring(fetcher))
		why = xr_why_space_is_unknown(scope, &element);
	if (why)
		return why;
	const char *type = element_type(fetcher, value, &memory);

	/* Each element of an array of strings is a pointer. */
	if (fetcher->store->is_string && xr_type_resolve(info.target).kind == XR_TYPE_ARRAY)
		type = NULL;
	if (!type || !count || xr_arg_kernel_lacks(fetcher->scope, XR_FEATURE_ARRAYS))
		return xr_format(scope->arena,
				 "has the type '%s', which %s kernel cannot record as an array; name one element",
				 xr_type_text(scope->arena, value->type), type && count ? "this" : "the");
	/* The kernel has no +u for an array of numbers, so it has to tell user memory by the address. */
	if (memory.user && !fetcher->store->is_string && scope->site->object->kind != XR_OBJECT_USER) {
		if (scope->arch.abi->separate_user_memory)
			return "is in user memory, from which this kernel reads no array of numbers; name each element";
		memory.user = false;
	}
	if (count > XR_MAX_ARRAY_LENGTH) {
		count = XR_MAX_ARRAY_LENGTH;
		xr_arg_note(scope, XR_NOTE, "only the first %" PRIu64 " elements of '%s' are recorded", count,
			    value->text);
	}
	why = read_from(&memory);
	return why ? why
		   : add_arg(fetcher, name, &memory.word, (unsigned)(count * xr_type_size(info.target)),
			     xr_format(scope->arena, "%s[%" PRIu64 "]", type, count));
}

static const char *fetch(struct fetcher *fetcher, const struct xr_c_value *value, const char *name, int depth);

static const char *too_large(struct fetcher *fetcher)
{
	struct xr_arena *arena = fetcher->scope->arena;
	xr_fields members = xr_type_named_members(arena, fetcher->whole->type);
	xr_strings names = { 0 };

	XR_EACH (member, &members)
		XR_PUSH(arena, &names, member->name);
	return xr_format(arena, "is a whole '%s'; name one of its members: %s",
			 xr_type_text(arena, fetcher->whole->type), xr_join(arena, &names, MAX_MEMBERS_SUGGESTED));
}

/* A base's members go by their own names, unless one of those means another member in the class. */
static const char *name_of_part(struct fetcher *fetcher, struct xr_type owner, const struct xr_field *part,
				const char *name)
{
	struct xr_arg_scope *scope = fetcher->scope;
	const char *base = *part->name ? "" : xr_type_resolve(part->type).name;
	xr_fields inherited = *base ? xr_type_named_members(scope->arena, part->type) : (xr_fields){ 0 };
	struct xr_member meant;

	if (*part->name)
		return part_name(fetcher, name, part->name);
	for (size_t i = 0; i < inherited.count && i < MAX_SPREAD_MEMBERS; i++)
		if (xr_arg_check(scope, xr_find_member(&scope->types, owner, inherited.items[i].name, &meant,
						       scope->run->err)) &&
		    (meant.kind != XR_MEMBER_FIELD ||
		     meant.field.bit_offset != part->bit_offset + inherited.items[i].bit_offset))
			return part_name(fetcher, name, base);
	return name;
}

/* C++ gives it the size 1, but no byte of its own. */
static bool is_empty_class(struct xr_arena *arena, struct xr_type type, int depth)
{
	const struct xr_type_info info = xr_type_resolve(type);
	const xr_fields members =
		xr_kind_has_members(info.kind) && info.size == 1 ? xr_type_members(arena, type) : (xr_fields){ 0 };

	XR_EACH (member, &members)
		if (depth == MAX_SPREAD_DEPTH || !is_empty_class(arena, member->type, depth + 1))
			return false;
	return xr_kind_has_members(info.kind) && info.size == 1;
}

/* One argument for each member; of a union, for the first that fills it. */
static const char *spread_members(struct fetcher *fetcher, const struct xr_c_value *value, const char *name, int depth)
{
	struct xr_arena *arena = fetcher->scope->arena;
	struct xr_type_info info = xr_type_resolve(value->type);
	xr_fields members = xr_type_members(arena, value->type);

	if (!members.count)
		return "has no members to record";
	if (depth == MAX_SPREAD_DEPTH || members.count > MAX_SPREAD_MEMBERS)
		return too_large(fetcher);
	const char *why_unknown = xr_why_layout_is_unknown(fetcher->scope, value->type, false);
	bool is_reversed = xr_type_reverses_members(value->type);

	if (why_unknown)
		return why_unknown;
	XR_EACH (member, &members) {
		struct xr_c_value part = *value;
		uint64_t size = xr_type_size(member->type);

		if (!size || is_empty_class(arena, member->type, 0) ||
		    (info.kind == XR_TYPE_UNION && size < info.size && member + 1 < members.items + members.count))
			continue;
		part.text = *member->name ? xr_format(arena, "%s.%s", value->text, member->name) : value->text;
		xr_enter_field(&part, member, is_reversed);
		if (!xr_see_through_reference(fetcher->scope, &part, fetcher->store))
			return too_large(fetcher);
		const char *why = fetch(fetcher, &part, name_of_part(fetcher, value->type, member, name), depth + 1);

		if (why || fetcher->args.count > MAX_SPREAD_MEMBERS)
			return why ? why : too_large(fetcher);
		if (info.kind == XR_TYPE_UNION)
			break;
	}
	return fetcher->args.count ? NULL : "has no members to record";
}

/* Probes cannot swap bytes. They may record them as they lie, if `decode` can tell that from the type. */
static const char *why_reversed(const struct fetcher *fetcher, const struct xr_c_value *value)
{
	struct xr_type_info info = xr_type_resolve(value->type);

	for (int depth = 0; depth < XR_MAX_TYPE_DEPTH && info.kind == XR_TYPE_ARRAY; depth++)
		info = xr_type_resolve(info.target);
	if (xr_kind_has_members(info.kind))
		return NULL;
	if (value->bit_size)
		return value->is_reversed
			       ? "is a bitfield in the other byte order that spans bytes, which probes cannot "
				 "swap; record the bytes of its struct, as in (u8 *)p:x8[8]"
			       : NULL;
	if (info.size <= 1 || !(info.is_reversed || value->is_reversed))
		return NULL;
	if (!info.is_reversed)
		return xr_format(fetcher->scope->arena,
				 "is stored in the other byte order, which probes cannot swap; record its bytes with "
				 "(u8 *)&%s:x8[%" PRIu64 "]",
				 value->text, info.size);
	if (fetcher->store->format == 'x' && (!stored_bits(fetcher) || stored_bits(fetcher) == info.size * 8))
		return NULL;
	return "is stored in the other byte order, which probes cannot swap; add :x to record its bytes as they lie";
}

const char *xr_struct_named_by(const char *format)
{
	return !format ? NULL : xr_equal(format, "%pd") ? "dentry" : xr_equal(format, "%pD") ? "file" : NULL;
}

/* The kernel reads a name through %pd and %pD without a look at the type. */
const char *xr_why_no_name(struct xr_arena *arena, const char *format, struct xr_type type)
{
	const char *wanted = xr_struct_named_by(format);
	const struct xr_type_info info = xr_type_resolve(type);

	if (!wanted || (info.kind == XR_TYPE_POINTER && xr_equal(xr_type_resolve(info.target).name, wanted)))
		return NULL;
	return xr_format(arena,
			 "has the type '%s', but %s takes a 'struct %s *'; %%pd is for a dentry and %%pD for a file, "
			 "and a cast gives either",
			 xr_type_text(arena, type), format, wanted);
}

static const char *fetch(struct fetcher *fetcher, const struct xr_c_value *value, const char *name, int depth)
{
	struct xr_type_info info = xr_type_resolve(value->type);
	uint64_t bits = xr_type_size(value->type) * 8;
	const char *why = why_reversed(fetcher, value);

	if (!why && !value->untyped && fetcher->store->word_sized)
		why = xr_why_no_name(fetcher->scope->arena, fetcher->store->element, value->type);
	if (why)
		return why;
	if (fetcher->store->count)
		return fetch_array(fetcher, value, name);
	if (fetcher->store->is_string)
		return fetch_string(fetcher, value, name);
	if (xr_kind_is_integral(info.kind) || info.kind == XR_TYPE_FLOAT)
		return fetch_number(fetcher, *value, name);
	if (info.kind != XR_TYPE_ARRAY && !xr_kind_has_members(info.kind))
		return xr_format(fetcher->scope->arena, "has the type '%s', which has no value; cast the pointer to it",
				 xr_type_text(fetcher->scope->arena, value->type));
	if (stored_bits(fetcher))
		return bits && stored_bits(fetcher) > bits
			       ? "is smaller than the type that was asked for"
			       : fetch_bits(fetcher, value, stored_bits(fetcher), false, name);
	if (info.kind == XR_TYPE_ARRAY)
		return fetch_array(fetcher, value, name);
	if (is_plain_width(bits) && !xr_type_reverses_members(value->type) &&
	    !fetch_bits(fetcher, value, bits, false, name))
		return NULL;
	return spread_members(fetcher, value, name, depth);
}

bool xr_fetch_value(struct xr_arg_scope *scope, const struct xr_c_value *value, const struct xr_store *store,
		    const char *name, xr_args *out)
{
	struct fetcher fetcher = { scope, value, store, { 0 } };
	size_t notes_before = scope->notes.count;
	const char *why = fetch(&fetcher, value, name, 0);

	if (why) {
		scope->notes.count = notes_before;
		return scope->code == XR_OK && xr_arg_unavailable(scope, value->text, why);
	}
	XR_EACH (arg, &fetcher.args)
		XR_PUSH(scope->arena, out, *arg);
	return true;
}
