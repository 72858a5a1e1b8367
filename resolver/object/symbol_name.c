#include "object/symbol_name.h"

/* What may follow a dot. Other dots are part of the name, as in Go's `main.main`. */
static const struct {
	const char *word;
	enum xr_symbol_role role;
} suffixes[] = {
	{ "isra", XR_ROLE_CLONE },	   { "constprop", XR_ROLE_CLONE }, { "llvm", XR_ROLE_CLONE },
	{ "lto_priv", XR_ROLE_CLONE },	   { "__uniq", XR_ROLE_CLONE },	   { "clone", XR_ROLE_CLONE },
	{ "specialized", XR_ROLE_CLONE },  { "cfi", XR_ROLE_CLONE },	   { "part", XR_ROLE_PART },
	{ "cold", XR_ROLE_COLD },	   { "__part", XR_ROLE_COLD },	   { "eh", XR_ROLE_COLD },
	{ "localalias", XR_ROLE_PADDING }, { "cfi_jt", XR_ROLE_PADDING },
};

/* The role that the suffix at `dot` gives; XR_ROLE_WHOLE if it is no suffix. */
static enum xr_symbol_role suffix_role(const char *dot)
{
	size_t length = strcspn(dot + 1, ".");

	if (length && strspn(dot + 1, "0123456789") == length)
		return XR_ROLE_CLONE;
	for (size_t i = 0; i < XR_COUNT(suffixes); i++)
		if (strlen(suffixes[i].word) == length && memcmp(dot + 1, suffixes[i].word, length) == 0)
			return suffixes[i].role;
	return XR_ROLE_WHOLE;
}

bool xr_is_cold_suffix(const char *dot)
{
	return suffix_role(dot) == XR_ROLE_COLD;
}

/* The first dot that begins a suffix, or the end of the name. */
static const char *first_dotted_suffix(const char *name)
{
	const char *dot = strchrnul(name, '.');

	if (*dot && strchr(name, '@')) /* the dots of memcpy@GLIBC_2.2.5 belong to its version */
		return dot + strlen(dot);
	while (*dot && suffix_role(dot) == XR_ROLE_WHOLE)
		dot = strchrnul(dot + 1, '.');
	return dot;
}

enum xr_symbol_role xr_symbol_role(const char *name)
{
	name += *name == '.';
	if (xr_starts_with(name, "__pfx_") || xr_starts_with(name, "__cfi_"))
		return XR_ROLE_PADDING;
	const char *dot = first_dotted_suffix(name);
	enum xr_symbol_role role = xr_ends_with_hash(name, dot) ? XR_ROLE_CLONE : XR_ROLE_WHOLE;

	for (; *dot; dot = strchrnul(dot + 1, '.')) {
		enum xr_symbol_role given = suffix_role(dot);

		role = XR_MAX(role, given);
	}
	return role;
}

const char *xr_source_name_span(const char *name, size_t *length)
{
	name += *name == '.';
	const char *end = first_dotted_suffix(name);

	*length = (size_t)(end - name) - (xr_ends_with_hash(name, end) ? XR_NAME_HASH_LENGTH : 0);
	return name;
}

const char *xr_source_name(struct xr_arena *arena, const char *name)
{
	size_t length;
	const char *start = xr_source_name_span(name, &length);

	return start[length] ? xr_strndup(arena, start, length) : start;
}

static bool is_local_label(const char *name)
{
	return name[0] == '$' || (name[0] == '.' && name[1] == 'L') ||
	       (name[0] == 'L' && name[1] == '0' && (unsigned char)name[2] < ' ');
}

/* The rest is asked of every symbol of a kernel, and most names differ at once, so a call would cost more than
 * comparing. */

static bool has_prefix(const char *name, const char *prefix)
{
	while (*prefix && *name == *prefix)
		name++, prefix++;
	return !*prefix;
}

/* `stem` follows two underscores. */
static bool is_build_record(const char *stem)
{
	return has_prefix(stem, "crc_") || has_prefix(stem, "kstrtab_") || has_prefix(stem, "kstrtabns_") ||
	       has_prefix(stem, "efistub_") || has_prefix(stem, "kcfi_typeid_") ||
	       (stem[0] >= 'A' && stem[0] <= 'Z' && strstr(stem, "Thunk_"));
}

static bool has_suffix(const char *name, size_t length, const char *suffix)
{
	return length >= strlen(suffix) && memcmp(name + length - strlen(suffix), suffix, strlen(suffix)) == 0;
}

static bool is_linker_stub(const char *name)
{
	size_t length = strlen(name);

	if (xr_is_digit(name[0]))
		return strstr(name, ".long_branch.") || strstr(name, ".plt_branch.") || strstr(name, ".plt_call.");
	return has_suffix(name, length, "_veneer") || has_suffix(name, length, "_from_arm") ||
	       has_suffix(name, length, "_from_thumb");
}

bool xr_kallsyms_omits(const char *name)
{
	if (name[0] == '_' && name[1] == '_') {
		/* arm64 links two more copies of some code under these prefixes. */
		if (has_prefix(name + 2, "pi_"))
			name += strlen("__pi_");
		else if (has_prefix(name + 2, "kvm_nvhe_"))
			name += strlen("__kvm_nvhe_");
		if (name[0] == '_' && name[1] == '_' && is_build_record(name + 2))
			return true;
	}
	return !*name || is_local_label(name) || is_linker_stub(name);
}

bool xr_is_linker_mark(const char *name)
{
	static const char *const bounds[] = { "_text", "_stext", "_etext", "_sinittext", "_einittext" };

	if (name[0] != '_')
		return false;
	for (size_t i = 0; name[1] != '_' && i < XR_COUNT(bounds); i++)
		if (xr_equal(name, bounds[i]))
			return true;
	return name[1] == '_' && (xr_ends_with(name, "_text_start") || xr_ends_with(name, "_text_end") ||
				  xr_equal(name, "__init_begin") || xr_equal(name, "__head_end"));
}
