#include "object/symbol_name.h"

/* What may follow a dot. Other dots are part of the name, as in Go's `main.main`. */
static const struct {
	const char *word;
	enum xr_symbol_role role;
} suffixes[] = {
	{ "isra", XR_ROLE_CLONE },	  { "constprop", XR_ROLE_CLONE },    { "llvm", XR_ROLE_CLONE },
	{ "lto_priv", XR_ROLE_CLONE },	  { "__uniq", XR_ROLE_CLONE },	     { "clone", XR_ROLE_CLONE },
	{ "specialized", XR_ROLE_CLONE }, { "cfi", XR_ROLE_CLONE },	     { "part", XR_ROLE_PART },
	{ "cold", XR_ROLE_COLD },	  { "localalias", XR_ROLE_PADDING }, { "cfi_jt", XR_ROLE_PADDING },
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

enum xr_symbol_role xr_symbol_role(const char *name)
{
	enum xr_symbol_role role = XR_ROLE_WHOLE;

	name += *name == '.';
	if (xr_starts_with(name, "__pfx_") || xr_starts_with(name, "__cfi_"))
		return XR_ROLE_PADDING;
	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
		enum xr_symbol_role given = suffix_role(dot);

		role = XR_MAX(role, given);
	}
	return role;
}

const char *xr_source_name_span(const char *name, size_t *length)
{
	name += *name == '.';
	const char *end = strchrnul(name, '.');

	while (*end && suffix_role(end) == XR_ROLE_WHOLE)
		end = strchrnul(end + 1, '.');
	*length = (size_t)(end - name);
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

static bool is_build_record(const char *name)
{
	return name[0] == '_' && name[1] == '_' &&
	       (xr_starts_with(name, "__crc_") || xr_starts_with(name, "__kstrtab_") ||
		xr_starts_with(name, "__kstrtabns_") || xr_starts_with(name, "__efistub_") ||
		xr_starts_with(name, "__kcfi_typeid_"));
}

static bool is_linker_stub(const char *name)
{
	size_t length = strlen(name);
	char last = name[length - 1];

	/* These are checked for every symbol of a kernel, so one character decides most of them. */
	if (xr_is_digit(name[0]))
		return strstr(name, ".long_branch.") || strstr(name, ".plt_branch.") || strstr(name, ".plt_call.");
	if (name[0] == '_' && name[1] == '_' && name[2] >= 'A' && name[2] <= 'Z' && strstr(name, "Thunk_"))
		return true;
	return (last == 'r' && xr_ends_with(name, "_veneer")) || (last == 'm' && xr_ends_with(name, "_from_arm")) ||
	       (last == 'b' && xr_ends_with(name, "_from_thumb"));
}

bool xr_kallsyms_omits(const char *name)
{
	/* arm64 links two more copies of some code under these prefixes. */
	if (name[0] == '_' && xr_starts_with(name, "__pi_"))
		name += strlen("__pi_");
	else if (name[0] == '_' && xr_starts_with(name, "__kvm_nvhe_"))
		name += strlen("__kvm_nvhe_");
	return !*name || is_local_label(name) || is_build_record(name) || is_linker_stub(name);
}

bool xr_is_linker_mark(const char *name)
{
	static const char *const bounds[] = { "_text", "_stext", "_etext", "_sinittext", "_einittext" };

	if (name[0] != '_')
		return false;
	for (size_t i = 0; i < XR_COUNT(bounds); i++)
		if (xr_equal(name, bounds[i]))
			return true;
	return name[1] == '_' && (xr_ends_with(name, "_text_start") || xr_ends_with(name, "_text_end") ||
				  xr_equal(name, "__init_begin") || xr_equal(name, "__head_end"));
}
