#include "input/libarchive.h"

#ifdef XR_STATIC

#define FIND(name) archive_##name

static enum xr_code open_library(struct xr_arena *arena, const char *file, void **out, struct xr_error *err)
{
	(void)arena, (void)file, (void)out, (void)err;
	return XR_OK;
}

#else

#include <dlfcn.h>

#define FIND(name) (__typeof__(archive_##name) *)dlsym(library, "archive_" #name)

static void close_library(void *library)
{
	dlclose(library);
}

static enum xr_code open_library(struct xr_arena *arena, const char *file, void **out, struct xr_error *err)
{
	/* It stays mapped, since a package may be opened many times. */
	*out = dlopen("libarchive.so.13", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
	if (!*out)
		return xr_fail(err, XR_E_IO, file,
			       "reading a package needs libarchive (%s); install it, or unpack the file", dlerror());
	xr_arena_defer(arena, close_library, *out);
	return XR_OK;
}

#endif

enum xr_code xr_libarchive_load(struct xr_arena *arena, const char *file, struct xr_libarchive *out,
				struct xr_error *err)
{
	void *library;
	bool complete = true;

	XR_TRY(open_library(arena, file, &library, err));
#define BIND(name) complete &= (out->name = FIND(name)) != NULL;
	XR_LIBARCHIVE_FUNCTIONS(BIND)
	return complete ? XR_OK : xr_fail(err, XR_E_IO, file, "this machine's libarchive lacks functions of version 3");
}
