#include "target/debug_file.h"

#include "input/sysroot.h"
#include "target/user_path.h"

#include <libdeflate.h>
#include <sys/stat.h>

static const char debug_root[] = "/usr/lib/debug";

/* ---- Where to look ---- */

struct places {
	struct xr_arena *arena;
	const struct xr_target *target;
	xr_strings files; /* that exist, best first */
	struct xr_map seen;
};

static bool has_mode(const char *path, mode_t type)
{
	struct stat status;

	return path && stat(path, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

/* Only regular files: a name from the DWARF must not lead to a pipe or a device. */
static void try_file(struct places *places, const char *path)
{
	if (has_mode(path, S_IFREG) && xr_set_add(places->arena, &places->seen, path))
		XR_PUSH(places->arena, &places->files, path);
}

static const char *below(struct xr_arena *arena, const char *folder, const char *path)
{
	return xr_format(arena, "%s%s%s", folder, *path == '/' ? "" : "/", path);
}

static void try_in_sysroot(struct places *places, const char *path)
{
	if (places->target->opts.sysroot)
		try_file(places, xr_sysroot_resolve(places->arena, places->target->opts.sysroot, path));
}

static void try_in_debug_dirs(struct places *places, const char *path)
{
	for (const char *const *folder = places->target->opts.debug_dirs; folder && *folder; folder++)
		try_file(places, below(places->arena, *folder, path));
}

/* A --debug-dir may be /usr/lib/debug itself, or an unpacked package that holds it. */
static void try_in_debug_roots(struct places *places, const char *path)
{
	const char *full = below(places->arena, debug_root, path);

	try_in_debug_dirs(places, path);
	try_in_debug_dirs(places, full);
	try_in_sysroot(places, full);
}

static const char *folder_of(struct xr_arena *arena, const char *path)
{
	const char *base = xr_base_name(path);

	return base == path ? "." : xr_strndup(arena, path, (size_t)(base - path - 1));
}

static void try_beside(struct places *places, const char *neighbour, const char *path)
{
	if (neighbour)
		try_file(places, xr_sysroot_locate(places->arena, places->target->opts.sysroot,
						   below(places->arena, folder_of(places->arena, neighbour), path)));
}

/* In or beside what the user gave. */
static void try_among_inputs(struct places *places, const char *path)
{
	for (const char *const *given = places->target->opts.paths; given && *given; given++) {
		if (has_mode(*given, S_IFDIR))
			try_file(places, below(places->arena, *given, path));
		else if (xr_equal(xr_base_name(*given), xr_base_name(path)))
			try_file(places, *given);
	}
}

static void try_build_id(struct places *places, struct xr_bytes id)
{
	static const char *const in_perf_cache[] = { "/debug", "/elf", "" };

	if (id.size < 2)
		return;
	const char *hex = xr_hex(places->arena, id);
	const char *stem = xr_format(places->arena, ".build-id/%.2s/%s", hex, hex + 2);

	try_in_debug_roots(places, xr_format(places->arena, "%s.debug", stem));
	for (size_t i = 0; i < XR_COUNT(in_perf_cache); i++)
		try_in_debug_dirs(places, xr_format(places->arena, "%s%s", stem, in_perf_cache[i]));
	try_in_debug_dirs(places, xr_format(places->arena, "%s/debuginfo", hex));
}

/* Where the binary lies on the target, or NULL. */
static const char *path_on_target(const struct places *places, const struct xr_object *object)
{
	const char *path = object->elf ? object->elf->file.path : NULL, *sysroot = places->target->opts.sysroot;

	if (object->kind == XR_OBJECT_USER)
		return xr_user_target_path(places->arena, places->target);
	if (path && sysroot && xr_sysroot_target_path(places->arena, sysroot, path))
		return xr_sysroot_target_path(places->arena, sysroot, path);
	return path ? strstr(path, "/lib/modules/") : NULL;
}

static void try_debuglink(struct places *places, const struct xr_object *object, const char *name)
{
	const char *on_target = path_on_target(places, object);

	try_beside(places, object->elf->file.path, name);
	try_beside(places, object->elf->file.path, below(places->arena, ".debug", name));
	if (on_target)
		try_in_debug_roots(places, below(places->arena, folder_of(places->arena, on_target), name));
	try_in_debug_dirs(places, name);
}

/* Debian keeps the file's own name below /usr/lib/debug, and Fedora adds .debug. Neither compresses it. */
static void try_same_name(struct places *places, const char *path)
{
	const char *suffix = strstr(xr_base_name(path), ".ko.");

	if (suffix)
		path = xr_strndup(places->arena, path, (size_t)(suffix - path) + strlen(".ko"));
	const char *with_debug = xr_format(places->arena, "%s.debug", path);

	try_in_debug_roots(places, path);
	try_in_debug_roots(places, with_debug);
	/* /lib is a link into /usr on the target, but not always below /usr/lib/debug. */
	if (xr_starts_with(path, "/usr/")) {
		try_in_debug_roots(places, path + strlen("/usr"));
		try_in_debug_roots(places, with_debug + strlen("/usr"));
	}
}

static void try_usual_names(struct places *places, const struct xr_object *object)
{
	const char *release = places->target->release, *on_target = path_on_target(places, object);

	if (on_target)
		try_same_name(places, on_target);
	if (object->kind == XR_OBJECT_KERNEL && release) {
		try_same_name(places, xr_format(places->arena, "/boot/vmlinux-%s", release));
		try_same_name(places, xr_format(places->arena, "/usr/lib/modules/%s/vmlinux", release));
	}
	try_same_name(places, object->kind == XR_OBJECT_KERNEL ? "vmlinux" : xr_base_name(object->file_name));
}

/* ---- Whether it is the right file ---- */

struct identity {
	struct xr_bytes build_id;
	const char *link; /* the name in .gnu_debuglink, or NULL */
	uint32_t checksum;
};

static struct identity identity_of(const struct xr_object *object)
{
	const struct xr_section *section = object->elf ? xr_elf_section(object->elf, ".gnu_debuglink") : NULL;
	struct identity identity = { .build_id = object->build_id };

	if (!section)
		return identity;
	struct xr_reader reader = { section->bytes, object->arch.big_endian, false, 0 };
	const char *name = xr_base_name(xr_read_string(&reader));

	reader.position = (reader.position + 3) / 4 * 4;
	identity.checksum = (uint32_t)xr_read_uint(&reader, 4);
	identity.link = reader.overrun || !*name ? NULL : name;
	return identity;
}

static bool is_stale(const struct identity *wanted, const struct xr_elf *elf, uint32_t checksum)
{
	return wanted->build_id.size ? !xr_bytes_equal(wanted->build_id, elf->build_id) : checksum != wanted->checksum;
}

void xr_note_debug_input(struct xr_target *target, const char *path)
{
	XR_PUSH(target->arena, &target->inputs, xr_strdup(target->arena, path));
}

/* `*out` stays NULL for a file without DWARF, such as the stripped binary itself. */
static enum xr_code open_candidate(struct xr_arena *arena, const char *path, const struct identity *wanted,
				   const char *owner, struct xr_elf **out, struct xr_error *err)
{
	struct xr_file file;
	struct xr_elf *elf;

	XR_TRY(xr_file_load(arena, path, &file, err));
	/* Before libelf patches the bytes. */
	uint32_t checksum = wanted->build_id.size ? 0 : libdeflate_crc32(0, file.bytes.data, file.bytes.size);

	XR_TRY(xr_elf_open(arena, &file, &elf, err));
	if (!xr_elf_has_dwarf(elf) && !xr_elf_section(elf, ".debug_str"))
		return XR_OK;
	if (is_stale(wanted, elf, checksum))
		return xr_fail(err, XR_E_MISMATCH, path,
			       "this debug file is from another build than %s, as its %s differs; replace or remove it",
			       owner, wanted->build_id.size ? "build id" : "checksum");
	*out = elf;
	return XR_OK;
}

enum xr_code xr_verify_debug_file(struct xr_target *target, const struct xr_object *object, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const struct xr_elf *debug = object->debug;
	struct xr_elf *checked = NULL;

	if (!object->elf || !debug || debug == object->elf || (object->elf->build_id.size && debug->build_id.size))
		return XR_OK;
	struct identity identity = identity_of(object);

	identity.build_id.size = 0;
	/* A copy that still has its code was never split off, so no checksum is its. */
	if (identity.link && debug->file.path && !xr_elf_has_code(debug))
		XR_TRY(open_candidate(scratch, debug->file.path, &identity, object->file_name, &checked, err));
	if (!checked)
		xr_say(&target->messages, XR_NOTE,
		       "no build id shows that %s is from the same build as %s; link with --build-id", debug->file.name,
		       object->file_name);
	return XR_OK;
}

/* A file that is stale or damaged is an error only if no other serves. */
static enum xr_code open_first(struct xr_arena *arena, struct xr_target *target, const struct places *places,
			       const struct identity *wanted, const char *owner, struct xr_elf **out,
			       struct xr_error *err)
{
	enum xr_code first = XR_OK;
	struct xr_error later;

	XR_EACH (path, &places->files) {
		enum xr_code code = open_candidate(arena, *path, wanted, owner, out, first == XR_OK ? err : &later);

		if (*out) {
			xr_note_debug_input(target, *path);
			return XR_OK;
		}
		first = first == XR_OK ? code : first;
	}
	return first;
}

/* ---- The searches ---- */

/* A mistyped folder would otherwise just lose the inlined copies. */
static enum xr_code require_folders(const struct xr_target *target, struct xr_error *err)
{
	for (const char *const *folder = target->opts.debug_dirs; folder && *folder; folder++)
		if (!has_mode(*folder, S_IFDIR))
			return xr_fail(err, XR_E_USAGE, NULL, "--debug-dir %s is not a folder%s", *folder,
				       has_mode(*folder, S_IFREG) ? "; give a debug file itself with --with" : "");
	return XR_OK;
}

enum xr_code xr_find_debug_file(struct xr_target *target, struct xr_object *object, struct xr_error *err)
{
	XR_TRY(xr_object_unpack_debug(object, err));
	if (object->debug)
		return XR_OK;
	XR_SCRATCH(scratch);
	struct places places = { .arena = scratch, .target = target };
	struct identity identity = identity_of(object);

	try_build_id(&places, identity.build_id);
	if (identity.link)
		try_debuglink(&places, object, identity.link);
	if (identity.build_id.size)
		try_usual_names(&places, object);
	XR_TRY(open_first(object->arena, target, &places, &identity, object->file_name, &object->debug, err));
	if (!object->debug)
		return require_folders(target, err);
	if (object->elf)
		xr_elf_adopt_layout(scratch, object->debug, object->elf);
	return XR_OK;
}

/* A relative name counts from where the debug file really is, which a .build-id link hides. */
static void try_dwz_name(struct places *places, const struct xr_elf *debug, const char *name)
{
	const char *base = xr_base_name(name), *usual = strstr(name, "/.dwz/");

	if (*name == '/') {
		try_in_sysroot(places, name);
		try_in_debug_dirs(places, name);
	} else {
		try_beside(places, debug->file.path, name);
	}
	if (usual)
		try_in_debug_roots(places, usual);
	try_beside(places, debug->file.path, base);
	try_in_debug_dirs(places, base);
	try_among_inputs(places, base);
	/* The id guards against this machine's own file of that name. */
	if (*name == '/' && !places->target->opts.sysroot)
		try_file(places, name);
}

enum xr_code xr_find_dwz_file(struct xr_arena *arena, struct xr_target *target, const struct xr_elf *debug,
			      struct xr_elf **out, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct places places = { .arena = scratch, .target = target };
	struct xr_dwarf_link link = xr_elf_dwarf_link(debug);
	struct identity identity = { .build_id = link.id };
	const char *name = link.name;

	*out = NULL;
	if (!name && xr_elf_section(debug, ".debug_sup"))
		return xr_fail(err, XR_E_FORMAT, debug->file.name, "its .debug_sup section is damaged or compressed");
	if (!name)
		return XR_OK;
	try_build_id(&places, identity.build_id);
	try_dwz_name(&places, debug, name);
	if (identity.build_id.size)
		XR_TRY(open_first(arena, target, &places, &identity, debug->file.name, out, err));
	if (*out)
		return XR_OK;
	return xr_fail(err, places.files.count ? XR_E_MISMATCH : XR_E_IO, debug->file.name,
		       "dwz moved part of its DWARF to %s, which %s; give --sysroot, or its folder with --debug-dir",
		       name, places.files.count ? "was found only from another build" : "was not found");
}

xr_strings xr_dwo_candidates(struct xr_arena *arena, const struct xr_target *target, const struct xr_elf *debug,
			     const char *comp_dir, const char *name)
{
	struct places places = { .arena = arena, .target = target };
	const char *built_at = *name != '/' && comp_dir ? below(arena, comp_dir, name) : name;
	const char *const names[] = { name, xr_base_name(name) };

	for (size_t i = 0; i < XR_COUNT(names); i++) {
		try_beside(&places, debug->file.path, names[i]);
		try_in_debug_dirs(&places, names[i]);
		try_among_inputs(&places, names[i]);
	}
	try_in_sysroot(&places, built_at);
	if (*built_at == '/')
		try_file(&places, built_at);
	return places.files;
}

xr_strings xr_dwp_candidates(struct xr_arena *arena, const struct xr_target *target, const struct xr_elf *debug)
{
	const char *name = xr_format(arena, "%s.dwp", xr_base_name(debug->file.name));
	struct places places = { .arena = arena, .target = target };

	for (const char *const *given = target->opts.paths; given && *given; given++)
		if (xr_ends_with(*given, ".dwp"))
			try_file(&places, *given);
	try_beside(&places, debug->file.path, name);
	try_in_debug_dirs(&places, name);
	try_among_inputs(&places, name);
	return places.files;
}
