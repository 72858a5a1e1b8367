#include "copies/source_text.h"

#include "input/sysroot.h"
#include "target/debug_file.h"

#include <fnmatch.h>
#include <sys/stat.h>

enum {
	MAX_SOURCE_MIB = 64, /* the DWARF may name any file */
	MAX_MOVE = 500,	     /* lines, for a function to be recognised in another version of its file */
};

static bool is_file(const char *path)
{
	struct stat status;

	return path && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool is_top_of_kernel_tree(struct xr_arena *arena, const char *folder)
{
	return is_file(xr_format(arena, "%s/include/linux/kernel.h", folder));
}

/*
 * The build's own folders are cut from the front, one by one, until the rest is there. A kernel's tree repeats its own
 * layout, so at its top kernel/signal.c must not stand in for a missing arch/x86/kernel/signal.c.
 */
static const char *find_below(const struct xr_sources *sources, const char *path, const char *short_path)
{
	const char *folder = sources->run->opts->source_dir;
	bool needs_short_path = !xr_target_is_user(sources->run->target) && *short_path != '/' &&
				!xr_starts_with(short_path, "../") && is_top_of_kernel_tree(sources->arena, folder);

	for (const char *rest = path; rest; rest = strchr(rest, '/')) {
		rest += strspn(rest, "/");
		const char *candidate = xr_format(sources->arena, "%s/%s", folder, rest);

		if (xr_starts_with(rest, "../") || !is_file(candidate))
			continue;
		if (!needs_short_path || strlen(rest) >= strlen(short_path) || !strchr(rest, '/'))
			return candidate;
	}
	return NULL;
}

static const char *find_source(const struct xr_sources *sources, const char *path, const char *short_path)
{
	const char *sysroot = sources->run->target->opts.sysroot;

	if (sources->run->opts->source_dir)
		return find_below(sources, path, short_path);
	const char *in_sysroot = sysroot ? xr_sysroot_resolve(sources->arena, sysroot, path) : NULL;

	if (is_file(in_sysroot))
		return in_sysroot;
	return is_file(path) && !xr_starts_with(path, "/proc/") && !xr_starts_with(path, "/sys/") ? path : NULL;
}

/* Compilers end a line at LF, CRLF or a lone CR. */
static void split_lines(struct xr_arena *arena, struct xr_bytes bytes, xr_strings *out)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";

	if (xr_bytes_start_with(bytes, byte_order_mark, strlen(byte_order_mark)))
		bytes = xr_slice_from(bytes, strlen(byte_order_mark));
	if (!bytes.size)
		return;
	char *text = xr_strndup(arena, (const char *)bytes.data, bytes.size), *end = text + bytes.size;

	for (char *line = text, *at = text; line < end; line = ++at) {
		while (at < end && *at != '\n' && *at != '\r')
			at++;
		bool is_pair = at[0] == '\r' && at[1] == '\n';

		*at = '\0';
		at += is_pair;
		XR_PUSH(arena, out, line);
	}
}

enum xr_code xr_source_text_of(struct xr_sources *sources, const char *path, const char *short_path,
			       const struct xr_source_text **out)
{
	XR_SCRATCH(scratch);
	struct xr_file file;

	*out = xr_map_get(&sources->by_path, path);
	if (*out)
		return XR_OK;
	struct xr_source_text *text = XR_NEW(sources->arena, struct xr_source_text, 1);

	text->found_at = find_source(sources, path, short_path);
	if (text->found_at) {
		XR_TRY(xr_file_map(scratch, text->found_at, &file, sources->run->err));
		if (file.bytes.size > (size_t)MAX_SOURCE_MIB << 20)
			return xr_fail(sources->run->err, XR_E_LIMIT, text->found_at,
				       "this is larger than the limit of %d MiB for a source file", MAX_SOURCE_MIB);
		split_lines(sources->arena, file.bytes, &text->lines);
		xr_note_debug_input(sources->run->target, text->found_at);
	}
	xr_map_put(sources->arena, &sources->by_path, path, text);
	*out = text;
	return XR_OK;
}

const char *xr_source_line(const struct xr_source_text *text, uint64_t number)
{
	return number && number <= text->lines.count ? text->lines.items[number - 1] : NULL;
}

static const char *find_word(const char *line, const char *word)
{
	for (const char *at = line; (at = strstr(at, word)); at++)
		if ((at == line || !xr_is_name_char(at[-1])) && !xr_is_name_char(at[strlen(word)]))
			return at;
	return NULL;
}

/* A name that a macro made up is on no line, which shows nothing. */
bool xr_source_has_moved(const struct xr_source_text *text, const char *function, unsigned line)
{
	const char *declaration = xr_source_line(text, line);

	if (!*function || (declaration && find_word(declaration, function)))
		return false;
	for (uint64_t number = line > MAX_MOVE ? line - MAX_MOVE : 1; number <= (uint64_t)line + MAX_MOVE; number++) {
		const char *other = xr_source_line(text, number);
		const char *name = other && xr_is_name_char(*other) ? find_word(other, function) : NULL;

		if (name && name[strlen(function)] == '(' && !strchr(other, ';'))
			return true;
	}
	return false;
}

static const char *without_space(struct xr_arena *arena, const char *string)
{
	char *copy = xr_alloc(arena, strlen(string) + 1, 1), *out = copy;

	for (; *string; string++)
		if (!xr_is_space(*string))
			*out++ = *string;
	return copy;
}

bool xr_line_matches(const char *pattern, const char *line)
{
	XR_SCRATCH(scratch);

	return fnmatch(without_space(scratch, pattern), without_space(scratch, line), 0) == 0;
}
