#include "base/error.h"

#include "base/arena.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct guard {
	jmp_buf start;
	const struct xr_arena *scratch; /* the newest that is older than the guard */
};

static _Thread_local struct guard *innermost_guard;

void xr_set_error(struct xr_error *err, enum xr_code code, const char *file, const char *format, ...)
{
	/* Built aside, since a caller may add context to the error that `err` holds. */
	struct xr_error fresh = { .code = code };
	va_list args;

	snprintf(fresh.file, sizeof(fresh.file), "%s", file ? file : "");
	va_start(args, format);
	vsnprintf(fresh.message, sizeof(fresh.message), format, args);
	va_end(args);
	*err = fresh;
}

enum xr_code xr_guard(enum xr_code (*body)(void *context, struct xr_error *err), void *context, struct xr_error *err)
{
	struct guard here = { .scratch = xr_scratch_newest() };
	struct guard *outer = innermost_guard;

	if (setjmp(here.start)) {
		innermost_guard = outer;
		return xr_fail(err, XR_E_MEMORY, NULL, "out of memory");
	}
	innermost_guard = &here;
	enum xr_code code = body(context, err);
	innermost_guard = outer;
	return code;
}

void xr_out_of_memory(void)
{
	if (!innermost_guard)
		abort(); /* a bug: some entry point lacks its guard */
	xr_scratch_unwind(innermost_guard->scratch);
	longjmp(innermost_guard->start, 1);
}
