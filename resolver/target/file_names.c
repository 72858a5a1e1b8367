#include "target/file_names.h"

static const char *const compression_suffixes[] = { ".gz", ".xz", ".zst", ".lz4", ".lzma", ".bz2", ".lzo" };

static size_t without_suffix(const char *name, size_t length, const char *suffix)
{
	size_t size = strlen(suffix);

	return length > size && memcmp(name + length - size, suffix, size) == 0 ? length - size : length;
}

/* The length of `name` without what compressing and splitting off DWARF append to it. */
static size_t stem_length(const char *name)
{
	size_t length = without_suffix(name, strlen(name), ".debug");

	for (size_t i = 0; i < XR_COUNT(compression_suffixes); i++)
		length = without_suffix(name, length, compression_suffixes[i]);
	return without_suffix(name, length, ".debug");
}

static bool stem_ends_with(const char *name, const char *suffix)
{
	size_t length = stem_length(name);

	return without_suffix(name, length, suffix) != length;
}

bool xr_named_like_module(const char *name)
{
	return name[0] != '.' && stem_ends_with(name, ".ko");
}

bool xr_named_like_package(const char *name)
{
	return xr_ends_with(name, ".deb") || xr_ends_with(name, ".ddeb") || xr_ends_with(name, ".rpm");
}

/* What follows a well-known name: nothing, a suffix, or a dash and the release. NULL for any other name. */
static const char *after_known_name(const char *name)
{
	static const char *const known[] = {
		"vmlinux", "vmlinuz", "System.map", "kallsyms", "config", ".config",  "bzImage",
		"zImage",  "uImage",  "Image",	    "image",	"kernel", "fitImage", "boot.img",
	};

	for (size_t i = 0; i < XR_COUNT(known); i++)
		if (xr_starts_with(name, known[i]))
			return name + strlen(known[i]);
	return NULL;
}

bool xr_named_like_kernel_file(const char *name)
{
	const char *rest = after_known_name(name);

	if (stem_ends_with(name, ".btf") || stem_ends_with(name, ".itb") || stem_ends_with(name, ".kallsyms"))
		return name[0] != '.';
	if (!rest || xr_named_like_package(name) || stem_ends_with(name, ".tar") || xr_ends_with(name, ".tgz") ||
	    xr_ends_with(name, ".tar.bz2"))
		return false;
	if (rest[0] == '-')
		return xr_is_digit(rest[1]) || xr_starts_with(name, "vmlinu");
	return (size_t)(rest - name) == stem_length(name) || xr_equal(rest, ".efi");
}

const char *xr_release_in_path(struct xr_arena *arena, const char *path)
{
	const char *name = xr_base_name(path), *rest = after_known_name(name), *release = NULL;

	if (rest && rest[0] == '-' && xr_is_digit(rest[1]))
		return xr_strndup(arena, rest + 1, stem_length(rest + 1));
	if (xr_is_digit(name[0]) && strchr(name, '-') && stem_ends_with(name, ".btf")) /* as btfhub names them */
		return xr_strndup(arena, name, stem_length(name) - strlen(".btf"));
	for (const char *folder = path; (folder = strstr(folder, "modules/"));) {
		folder += strlen("modules/");
		size_t length = strcspn(folder, "/");

		if (xr_is_digit(folder[0]) && folder[length] && memchr(folder, '.', length))
			release = xr_strndup(arena, folder, length);
	}
	return release;
}

const char *xr_series_in_name(struct xr_arena *arena, const char *name)
{
	for (const char *word = name; *word; word += strcspn(word, "-"), word += *word == '-')
		if (word[0] >= '2' && word[0] <= '9' && word[1] == '.' && xr_is_digit(word[2]))
			return xr_strndup(arena, word, 2 + strspn(word + 2, "0123456789"));
	return NULL;
}
