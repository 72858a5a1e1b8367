#include "input/sysroot.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MAX_SYMLINKS = 40 /* as in the kernel */
};

/* Cuts the first component off `*path`. Empty at the end. */
static const char *take_component(struct xr_arena *arena, const char **path)
{
	const char *start = *path + strspn(*path, "/");
	size_t length = strcspn(start, "/");

	*path = start + length;
	return xr_strndup(arena, start, length);
}

static const char *parent_of(struct xr_arena *arena, const char *path)
{
	const char *slash = strrchr(path, '/');

	return xr_strndup(arena, path, slash ? (size_t)(slash - path) : 0);
}

static const char *without_final_slashes(struct xr_arena *arena, const char *path)
{
	size_t length = strlen(path);

	while (length && path[length - 1] == '/')
		length--;
	return xr_strndup(arena, path, length);
}

const char *xr_sysroot_resolve(struct xr_arena *arena, const char *sysroot, const char *path)
{
	XR_SCRATCH(scratch);
	const char *root = without_final_slashes(scratch, sysroot);
	const char *reached = "";
	unsigned symlinks = 0;

	for (const char *name; *(name = take_component(scratch, &path));) {
		if (xr_equal(name, "."))
			continue;
		if (xr_equal(name, "..")) {
			reached = parent_of(scratch, reached);
			continue;
		}
		char link[PATH_MAX];
		ssize_t length = readlink(xr_format(scratch, "%s%s/%s", root, reached, name), link, sizeof(link));

		if (length < 0 && errno == EINVAL) {
			reached = xr_format(scratch, "%s/%s", reached, name);
			continue;
		}
		if (length <= 0 || ++symlinks > MAX_SYMLINKS)
			return NULL;
		if (link[0] == '/')
			reached = "";
		path = xr_format(scratch, "%.*s%s", (int)length, link, path);
	}
	return xr_format(arena, "%s%s", root, *reached ? reached : "/");
}

const char *xr_sysroot_target_path(struct xr_arena *arena, const char *sysroot, const char *host_path)
{
	XR_SCRATCH(scratch);
	struct stat root, folder;
	char cwd[PATH_MAX];

	if (stat(sysroot, &root) != 0)
		return NULL;
	if (host_path[0] != '/') {
		if (!getcwd(cwd, sizeof(cwd)))
			return NULL;
		host_path = xr_format(scratch, "%s/%s", cwd, host_path);
	}
	/* Folders are compared by identity, since either path may reach the sysroot through a symlink. */
	const char *inside = NULL;

	for (const char *slash = host_path; slash; slash = strchr(slash + 1, '/')) {
		if (stat(xr_strndup(scratch, host_path, (size_t)(slash - host_path) + 1), &folder) != 0)
			break;
		if (folder.st_dev == root.st_dev && folder.st_ino == root.st_ino)
			inside = slash;
	}
	if (inside && xr_starts_with(inside, "/../"))
		return NULL;
	return xr_strdup(arena, inside);
}

const char *xr_sysroot_locate(struct xr_arena *arena, const char *sysroot, const char *typed)
{
	if (!sysroot || xr_equal(typed, "-"))
		return typed;
	const char *inside = xr_sysroot_target_path(arena, sysroot, typed);

	if (inside)
		return xr_sysroot_resolve(arena, sysroot, inside);
	const char *found = typed[0] == '/' ? xr_sysroot_resolve(arena, sysroot, typed) : NULL;

	return found ? found : typed;
}
