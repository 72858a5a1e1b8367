#include "dwarf/options.h"
#include "raw_dwarf/libdw_die.h"
#include "types/formats.h"

enum {
	WORD_SIZED = 0,
	MAX_PARAMETERS = 128,	      /* as many as one probe can record */
	MAX_MEMBERS_VISITED = 100000, /* anonymous members of a damaged file can nest without end */
};

struct xr_builtin_type {
	const char *name;
	const char *spellings[3];
	uint8_t size;
	bool is_signed;
};

static const struct xr_builtin_type builtins[] = {
	{ "char", { NULL }, 1, false },
	{ "signed char", { NULL }, 1, true },
	{ "unsigned char", { NULL }, 1, false },
	{ "short", { "short int", "signed short" }, 2, true },
	{ "unsigned short", { "short unsigned int", "unsigned short int" }, 2, false },
	{ "int", { "signed", "signed int" }, 4, true },
	{ "unsigned int", { "unsigned" }, 4, false },
	{ "long", { "long int", "signed long" }, WORD_SIZED, true },
	{ "unsigned long", { "long unsigned int", "unsigned long int" }, WORD_SIZED, false },
	{ "long long", { "long long int", "signed long long" }, 8, true },
	{ "unsigned long long", { "long long unsigned int", "unsigned long long int" }, 8, false },
	{ "unsigned __int128", { "__int128 unsigned" }, 16, false },
	{ "_Bool", { NULL }, 1, false },
	{ "u8", { NULL }, 1, false },
	{ "u16", { NULL }, 2, false },
	{ "u32", { NULL }, 4, false },
	{ "u64", { NULL }, 8, false },
	{ "s8", { NULL }, 1, true },
	{ "s16", { NULL }, 2, true },
	{ "s32", { NULL }, 4, true },
	{ "s64", { NULL }, 8, true },
};

static const struct xr_builtin_type *find_builtin(const char *name)
{
	for (const struct xr_builtin_type *builtin = builtins; builtin < builtins + XR_COUNT(builtins); builtin++) {
		if (xr_equal(builtin->name, name))
			return builtin;
		for (const char *const *spelling = builtin->spellings; *spelling; spelling++)
			if (xr_equal(*spelling, name))
				return builtin;
	}
	return NULL;
}

const char *xr_usual_integer_name(const char *name)
{
	const struct xr_builtin_type *builtin = find_builtin(name);

	return builtin ? builtin->name : name;
}

bool xr_builtin_type(struct xr_arch arch, const char *name, struct xr_type *out)
{
	*out = (struct xr_type){ .arch = arch, .builtin = find_builtin(name) };
	return out->builtin || xr_equal(name, "void");
}

struct xr_type xr_pointer_to(struct xr_type type)
{
	type.pointers++;
	return type;
}

struct xr_type_info xr_type_describe(struct xr_type type)
{
	struct xr_type_info info = { .self = type, .name = "", .target = { .arch = type.arch } };

	if (type.pointers) {
		info.kind = XR_TYPE_POINTER;
		info.size = type.arch.abi->word_size;
		info.target = type;
		info.target.pointers--;
	} else if (type.builtin) {
		info.kind = XR_TYPE_INTEGER;
		info.name = type.builtin->name;
		info.size = type.builtin->size == WORD_SIZED ? type.arch.abi->word_size : type.builtin->size;
		info.is_signed = type.builtin->is_signed;
	} else if (type.btf) {
		xr_btf_describe_type(&info);
	} else if (type.die.addr) {
		xr_dwarf_describe_type(&info);
	} else {
		info.kind = XR_TYPE_VOID;
	}
	return info;
}

struct xr_type_info xr_type_resolve(struct xr_type type)
{
	struct xr_type_info info = xr_type_describe(type);

	for (int depth = 0; info.kind == XR_TYPE_TYPEDEF || info.kind == XR_TYPE_QUALIFIER; depth++) {
		if (depth == XR_MAX_TYPE_DEPTH)
			info.kind = XR_TYPE_UNKNOWN;
		else
			info = xr_type_describe(info.target);
	}
	return info;
}

uint64_t xr_type_size(struct xr_type type)
{
	uint64_t elements = 1;

	for (int depth = 0; depth < XR_MAX_TYPE_DEPTH; depth++) {
		struct xr_type_info info = xr_type_resolve(type);

		if (info.kind != XR_TYPE_ARRAY)
			return info.kind == XR_TYPE_UNKNOWN ? 0 : elements * info.size;
		elements *= info.count;
		type = info.target;
	}
	return 0;
}

struct xr_prototype xr_type_prototype(struct xr_arena *arena, struct xr_type function)
{
	struct xr_type_info info = xr_type_resolve(function);
	struct xr_prototype prototype = { .result = info.target };

	if (info.kind == XR_TYPE_FUNCTION)
		(info.self.btf ? xr_btf_parameters : xr_dwarf_parameters)(arena, info.self, &prototype);
	if (prototype.parameters.count > MAX_PARAMETERS) {
		prototype.parameters.count = MAX_PARAMETERS;
		prototype.variadic = true;
	}
	return prototype;
}

xr_fields xr_type_members(struct xr_arena *arena, struct xr_type type)
{
	struct xr_type_info info = xr_type_resolve(type);

	if (!xr_kind_has_members(info.kind) || info.incomplete)
		return (xr_fields){ 0 };
	return (info.self.btf ? xr_btf_members : xr_dwarf_members)(arena, info.self);
}

struct member_walk {
	struct xr_arena *arena;
	xr_fields named;
	size_t visited;
};

static void add_named_members(struct member_walk *walk, struct xr_type type, uint64_t bit_offset, int depth)
{
	xr_fields members = xr_type_members(walk->arena, type);

	walk->visited += members.count;
	/* A class's own members come first, since they hide those of its bases. */
	XR_EACH (member, &members) {
		member->bit_offset += bit_offset;
		if (*member->name)
			XR_PUSH(walk->arena, &walk->named, *member);
	}
	XR_EACH (member, &members)
		if (!*member->name && depth < XR_MAX_TYPE_DEPTH && walk->visited < MAX_MEMBERS_VISITED)
			add_named_members(walk, member->type, member->bit_offset, depth + 1);
}

xr_fields xr_type_named_members(struct xr_arena *arena, struct xr_type type)
{
	struct member_walk walk = { .arena = arena };

	add_named_members(&walk, type, 0, 0);
	return walk.named;
}

bool xr_type_reverses_members(struct xr_type type)
{
	XR_SCRATCH(scratch);
	xr_fields members = type.btf ? (xr_fields){ 0 } : xr_type_members(scratch, type);

	XR_EACH (member, &members) {
		struct xr_type_info info = xr_type_resolve(member->type);

		for (int depth = 0; depth < XR_MAX_TYPE_DEPTH && info.kind == XR_TYPE_ARRAY; depth++)
			info = xr_type_resolve(info.target);
		if (info.is_reversed)
			return true;
	}
	return false;
}

bool xr_type_may_be_shuffled(struct xr_type type, bool counts_size, const char *producer)
{
	struct xr_type_info info = xr_type_resolve(type);
	Dwarf_Die unit;

	if (!xr_kind_has_members(info.kind) || !info.self.die.addr || !dwarf_diecu(&info.self.die, &unit, NULL, NULL) ||
	    !(xr_options_shuffle_structs(producer) || xr_options_shuffle_structs(xr_dw_string(&unit, DW_AT_producer))))
		return false;
	XR_SCRATCH(scratch);
	const char *path = dwarf_decl_file(&info.self.die);

	const xr_fields members = xr_type_members(scratch, info.self);

	/* The plugin refuses to touch what user space shares. */
	if (path && strstr(path, "/uapi/"))
		return false;
	XR_EACH (member, &members)
		if (counts_size && !xr_kind_is_integral(xr_type_resolve(member->type).kind))
			return true;
	return info.kind == XR_TYPE_STRUCT && members.count > 1;
}

/* What pointers lead to is compared by name alone, since each source file knows the members of only some structs. */
static bool same_outline(struct xr_type a, struct xr_type b)
{
	struct xr_type_info ours = xr_type_resolve(a);
	struct xr_type_info theirs = xr_type_resolve(b);

	for (int depth = 0; depth < XR_MAX_TYPE_DEPTH && ours.kind == theirs.kind &&
			    (ours.kind == XR_TYPE_POINTER || ours.kind == XR_TYPE_ARRAY);
	     depth++) {
		ours = xr_type_resolve(ours.target);
		theirs = xr_type_resolve(theirs.target);
	}
	if (ours.is_reversed != theirs.is_reversed)
		return false;
	if (ours.kind != theirs.kind || (xr_kind_has_members(ours.kind) && !xr_equal(ours.name, theirs.name)))
		return false;
	return ours.incomplete || theirs.incomplete || ours.size == theirs.size;
}

bool xr_types_agree(struct xr_type a, struct xr_type b)
{
	XR_SCRATCH(scratch);

	if (!same_outline(a, b))
		return false;
	if (xr_type_resolve(a).incomplete || xr_type_resolve(b).incomplete)
		return true;
	xr_fields ours = xr_type_named_members(scratch, a);
	xr_fields theirs = xr_type_named_members(scratch, b);

	if (ours.count != theirs.count)
		return false;
	for (size_t i = 0; i < ours.count; i++) {
		const struct xr_field *our = &ours.items[i];
		const struct xr_field *their = &theirs.items[i];

		if (our->bit_offset != their->bit_offset || our->bit_size != their->bit_size ||
		    !xr_equal(our->name, their->name) || !same_outline(our->type, their->type))
			return false;
	}
	return true;
}
