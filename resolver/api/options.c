#include "api/options.h"

#include "base/arena.h"
#include "input/folder.h"

#include <string.h>

enum {
	MAX_OPTIONS_SIZE = 4096,
	KNOWN_FLAGS = XR_FORCE | XR_STRICT | XR_NO_INLINES | XR_EXTERNS | XR_RANGES | XR_TERMINAL | XR_COLOR |
		      XR_FIELDS | XR_ONLY_NEW | XR_BY_SYMBOL | XR_TYPED | XR_SHELL_WORDS,
	KNOWN_TARGET_FLAGS = XR_TARGET_USER | XR_TARGET_KERNEL,
};

static enum xr_code copy_options(void *ours, size_t size, const void *theirs, struct xr_error *err)
{
	memset(ours, 0, size);
	if (theirs) {
		size_t their_size = *(const size_t *)theirs;

		if (their_size < sizeof(size_t) || their_size > MAX_OPTIONS_SIZE)
			return xr_fail(err, XR_E_USAGE, NULL,
				       "the options' size field must be the size of their struct");
		for (size_t i = size; i < their_size; i++)
			if (((const char *)theirs)[i])
				return xr_fail(err, XR_E_USAGE, NULL,
					       "the options set a field that libxresolve %s does not have",
					       xr_version());
		memcpy(ours, theirs, XR_MIN(size, their_size));
	}
	*(size_t *)ours = size;
	return XR_OK;
}

static enum xr_code check_flags(size_t flags, size_t known, struct xr_error *err)
{
	if (flags & ~known)
		return xr_fail(err, XR_E_USAGE, NULL, "the options set a flag that libxresolve %s does not have",
			       xr_version());
	return XR_OK;
}

enum xr_code xr_accept_options(struct xr_opts *ours, const struct xr_opts *theirs, struct xr_error *err)
{
	XR_TRY(copy_options(ours, sizeof(*ours), theirs, err));
	return check_flags(ours->flags, KNOWN_FLAGS, err);
}

enum xr_code xr_accept_target_options(struct xr_target_opts *ours, const struct xr_target_opts *theirs,
				      struct xr_error *err)
{
	XR_TRY(copy_options(ours, sizeof(*ours), theirs, err));
	/* Nothing need be found in it, so a mistyped one would lose its modules in silence. */
	if (ours->sysroot && !xr_is_folder(ours->sysroot))
		return xr_fail(err, XR_E_IO, ours->sysroot, "there is no such folder for --sysroot");
	return check_flags(ours->flags, KNOWN_TARGET_FLAGS, err);
}
