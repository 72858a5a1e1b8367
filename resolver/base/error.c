#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static _Thread_local jmp_buf *innermost_guard;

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
	jmp_buf here;
	jmp_buf *outer = innermost_guard;

	if (setjmp(here)) {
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
	longjmp(*innermost_guard, 1);
}
