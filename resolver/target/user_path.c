#include "target/user_path.h"

#include "input/sysroot.h"
#include "object/user_cache.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool is_stored_plain(const char *path)
{
	XR_SCRATCH(scratch);
	struct xr_error ignored;
	struct xr_file file;
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
	       xr_file_map(scratch, path, &file, &ignored) == XR_OK && xr_is_elf(file.bytes);
}

static const char *find_path(struct xr_arena *arena, const struct xr_target *target)
{
	const struct xr_file *file = &xr_object_layout(target->main)->file;
	const char *sysroot = target->opts.sysroot;
	char real[PATH_MAX];

	if (!file->path || !is_stored_plain(file->path) || !realpath(file->path, real))
		return NULL;
	const char *inside = sysroot ? xr_sysroot_target_path(arena, sysroot, real) : NULL;

	xr_user_cache_of(target->main)->is_outside_sysroot = sysroot && !inside;
	return inside ? inside : xr_strdup(arena, real);
}

const char *xr_user_target_path(struct xr_arena *arena, const struct xr_target *target)
{
	struct xr_user_cache *cache = xr_user_cache_of(target->main);

	if (target->opts.target_path)
		return target->opts.target_path;
	if (!cache->path)
		cache->path = find_path(target->main->arena, target);
	return xr_strdup(arena, cache->path);
}
