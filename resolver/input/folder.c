#include "input/folder.h"

#include "input/limits.h"
#include "input/sysroot.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

struct walk {
	struct xr_arena *arena, *scratch;
	const char *root;
	bool (*wanted)(const char *name, unsigned depth);
	xr_folder_entries folders, files;
	size_t entries;
};

bool xr_is_folder(const char *path)
{
	struct stat status;

	return !xr_equal(path, "-") && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool xr_set_add_file(struct xr_arena *arena, struct xr_map *set, const char *path)
{
	struct stat status;

	return stat(path, &status) != 0 ||
	       xr_set_add(arena, set, xr_format(arena, "%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino));
}

/* An absolute link in a copy of a root file system would otherwise lead to the host's files of the same name. */
static bool leads_to_a_file(const char *link)
{
	static const char *const host_kernel[] = {
		"/boot/", "/proc/", "/sys/", "/lib/modules/", "/usr/lib/modules/", "/usr/lib/debug/",
	};
	char path[PATH_MAX];
	struct stat status;

	if (!realpath(link, path) || stat(path, &status) != 0)
		return false;
	for (size_t i = 0; i < XR_COUNT(host_kernel); i++)
		if (xr_starts_with(path, host_kernel[i]))
			return false;
	return S_ISREG(status.st_mode);
}

/* weak-updates/ holds absolute links to the modules of other releases. The root is where lib/modules begins. */
static const char *follow_in_own_root(struct xr_arena *arena, const char *link)
{
	const char *tree = strstr(link, "usr/lib/modules/");
	struct stat status;

	tree = tree ? tree : strstr(link, "lib/modules/");
	if (!tree || (tree != link && tree[-1] != '/'))
		return NULL;
	const char *root = tree == link ? "." : xr_strndup(arena, link, (size_t)(tree - link));
	const char *file = xr_sysroot_resolve(arena, root, xr_format(arena, "/%s", tree));

	return file && stat(file, &status) == 0 && S_ISREG(status.st_mode) ? file : NULL;
}

static bool is_worth_entering(const char *name, unsigned depth)
{
	return name[0] != '.' && (depth || !(xr_equal(name, "proc") || xr_equal(name, "sys") || xr_equal(name, "dev")));
}

static unsigned type_of(DIR *folder, const struct dirent *entry)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN || fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return entry->d_type;
	return IFTODT(status.st_mode);
}

static void take_entry(struct walk *walk, struct xr_folder_entry parent, const char *name, unsigned type)
{
	const char *slash = xr_ends_with(parent.path, "/") ? "" : "/";

	if (type == DT_DIR && is_worth_entering(name, parent.depth)) {
		const char *path = xr_format(walk->scratch, "%s%s%s", parent.path, slash, name);

		XR_PUSH(walk->scratch, &walk->folders, { path, parent.depth + 1, path });
	} else if ((type == DT_REG || type == DT_LNK) && walk->wanted(name, parent.depth)) {
		const char *path = xr_format(walk->arena, "%s%s%s", parent.path, slash, name);
		const char *file =
			type == DT_REG || leads_to_a_file(path) ? path : follow_in_own_root(walk->arena, path);

		if (file)
			XR_PUSH(walk->arena, &walk->files, { path, parent.depth, file });
	}
}

static void close_folder(void *folder)
{
	closedir(folder);
}

static enum xr_code read_folder(struct walk *walk, struct xr_folder_entry parent, struct xr_error *err)
{
	if (parent.depth > XR_MAX_FOLDER_DEPTH)
		return xr_fail(err, XR_E_LIMIT, walk->root, "its folders nest more than %d deep", XR_MAX_FOLDER_DEPTH);
	XR_SCRATCH(open);
	DIR *folder = opendir(parent.path);

	/* A root file system has private folders, and no kernel is kept in those. */
	if (!folder && parent.depth && errno == EACCES && !strstr(parent.path, "lib/modules/"))
		return XR_OK;
	if (!folder)
		return xr_fail(err, XR_E_IO, parent.path, "cannot open: %s", strerror(errno));
	xr_arena_defer(open, close_folder, folder);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (++walk->entries > XR_MAX_ENTRIES)
			return xr_fail(err, XR_E_LIMIT, walk->root,
				       "it holds over %d files; name a folder further down", XR_MAX_ENTRIES);
		take_entry(walk, parent, entry->d_name, type_of(folder, entry));
	}
	return XR_OK;
}

static int by_depth_and_path(const void *left, const void *right)
{
	const struct xr_folder_entry *a = left, *b = right;

	return a->depth != b->depth ? XR_ORDER(a->depth, b->depth) : strcmp(a->path, b->path);
}

enum xr_code xr_folder_list(struct xr_arena *arena, const char *folder,
			    bool (*wanted)(const char *name, unsigned depth), xr_folder_entries *out,
			    struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct walk walk = { .arena = arena, .scratch = scratch, .root = folder, .wanted = wanted };

	XR_PUSH(scratch, &walk.folders, { folder, 0, folder });
	for (size_t i = 0; i < walk.folders.count; i++)
		XR_TRY(read_folder(&walk, walk.folders.items[i], err));
	XR_SORT(&walk.files, by_depth_and_path);
	*out = walk.files;
	return XR_OK;
}
