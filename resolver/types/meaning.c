#include "types/meaning.h"

#include "raw_dwarf/libdw_die.h"

#include <dwarf.h>

/* ---- Enumerators ---- */

static void add_dwarf_enumerators(struct xr_arena *arena, const Dwarf_Die *type, xr_enumerators *out)
{
	Dwarf_Die child;
	Dwarf_Word value;

	XR_EACH_CHILD (child, type)
		if (xr_dw_tag(&child) == DW_TAG_enumerator && xr_dw_number(&child, DW_AT_const_value, &value))
			XR_PUSH(arena, out, { xr_strdup(arena, xr_dw_name(&child)), value });
}

static void add_btf_enumerators(struct xr_arena *arena, struct xr_type type, xr_enumerators *out)
{
	struct xr_btf_record record = xr_btf_record(type.btf, type.id);

	while (xr_reader_has_more(&record.items)) {
		const char *name = xr_btf_string(type.btf, (uint32_t)xr_read_uint(&record.items, 4));
		uint64_t value = xr_read_uint(&record.items, 4);

		if (record.kind == XR_BTF_ENUM64)
			value |= xr_read_uint(&record.items, 4) << 32;
		XR_PUSH(arena, out, { xr_strdup(arena, name), value });
	}
}

/* ---- Names ---- */

/* Whether one of the parts of the last name, between its underscores, is in the list. */
static bool has_name_part(const char *expression, const char *const *parts)
{
	const char *name = expression + strlen(expression);

	while (name > expression && xr_is_name_char(name[-1]))
		name--;
	for (size_t length; *name; name += length + (name[length] == '_')) {
		length = strcspn(name, "_");
		for (const char *const *part = parts; *part; part++)
			if (strlen(*part) == length && !memcmp(name, *part, length))
				return true;
	}
	return false;
}

/* The kernel has no type for an IPv4 address, nor for an errno: `cpu` is -1 without meaning EPERM. */
static const char *const address_names[] = { "addr",	"saddr", "daddr",   "address", "ip",	    "sip", "dip",
					     "tip",	"ip4",	 "src",	    "dst",     "gw",	    "gw4", "gateway",
					     "nexthop", "mask",	 "netmask", "local",   "broadcast", NULL };
static const char *const result_names[] = { "retval", "ret", "err", "error", "errno", "rc", "res", "result", NULL };

static enum xr_meaning_kind kind_of_typedef(const char *name, const char *expression)
{
	if (xr_equal(name, "in_addr_t") || (xr_equal(name, "__be32") && has_name_part(expression, address_names)))
		return XR_MEANS_IPV4_ADDRESS;
	if (xr_equal(name, "in_port_t") || xr_equal(name, "__be16") || xr_equal(name, "__be32") ||
	    xr_equal(name, "__be64"))
		return XR_MEANS_BIG_ENDIAN;
	if (xr_equal(name, "__le16") || xr_equal(name, "__le32") || xr_equal(name, "__le64"))
		return XR_MEANS_LITTLE_ENDIAN;
	return XR_MEANS_NUMBER;
}

static enum xr_meaning_kind kind_of(struct xr_type type, const char *expression)
{
	struct xr_type_info info = xr_type_describe(type);

	for (int depth = 0;
	     depth < XR_MAX_TYPE_DEPTH && (info.kind == XR_TYPE_TYPEDEF || info.kind == XR_TYPE_QUALIFIER); depth++) {
		if (kind_of_typedef(info.name, expression))
			return kind_of_typedef(info.name, expression);
		info = xr_type_describe(info.target);
	}
	if (info.is_reversed && info.kind != XR_TYPE_FLOAT)
		return type.arch.big_endian ? XR_MEANS_LITTLE_ENDIAN : XR_MEANS_BIG_ENDIAN;
	switch (info.kind) {
	case XR_TYPE_ENUM:
		return XR_MEANS_ENUMERATOR;
	case XR_TYPE_POINTER:
		return xr_type_resolve(info.target).kind == XR_TYPE_FUNCTION ? XR_MEANS_FUNCTION : XR_MEANS_POINTER;
	case XR_TYPE_INTEGER:
		/* mmap returns an address or an errno as an unsigned long. */
		return has_name_part(expression, result_names) && info.size >= 4 &&
				       (info.is_signed || info.size == type.arch.abi->word_size)
			       ? XR_MEANS_RESULT
			       : XR_MEANS_NUMBER;
	case XR_TYPE_STRUCT:
		if (xr_equal(info.name, "in6_addr"))
			return XR_MEANS_IPV6_ADDRESS;
		return xr_equal(info.name, "in_addr") ? XR_MEANS_IPV4_ADDRESS : XR_MEANS_NUMBER;
	default:
		return info.kind == XR_TYPE_ARRAY && strstr(expression, "6_addr") ? XR_MEANS_IPV6_ADDRESS
										  : XR_MEANS_NUMBER;
	}
}

static bool is_swapped(struct xr_arch arch, enum xr_meaning_kind kind)
{
	return arch.big_endian ? kind == XR_MEANS_LITTLE_ENDIAN
			       : kind == XR_MEANS_BIG_ENDIAN || kind == XR_MEANS_IPV4_ADDRESS;
}

bool xr_type_is_swapped(struct xr_type type)
{
	return is_swapped(type.arch, kind_of(type, ""));
}

bool xr_spelling_is_swapped(struct xr_arch arch, const char *c_type)
{
	const char *space = strrchr(c_type, ' ');

	return is_swapped(arch, kind_of_typedef(space ? space + 1 : c_type, ""));
}

const struct xr_meaning *xr_meaning_of(struct xr_arena *arena, struct xr_type type, const char *expression)
{
	struct xr_meaning meaning = { .kind = kind_of(type, expression), .size = xr_type_size(type) };
	struct xr_type resolved = xr_type_resolve(type).self;

	if (meaning.kind == XR_MEANS_ENUMERATOR && resolved.btf)
		add_btf_enumerators(arena, resolved, &meaning.enumerators);
	else if (meaning.kind == XR_MEANS_ENUMERATOR)
		add_dwarf_enumerators(arena, &resolved.die, &meaning.enumerators);
	return xr_memdup(arena, &meaning, sizeof(meaning));
}
