/* Errors are values: a function fills its caller's struct and returns the code. */
#pragma once

#include "xresolve.h"

#define XR_PRINTF(format_index, first_index) __attribute__((format(printf, format_index, first_index)))

XR_PRINTF(4, 5) void xr_set_error(struct xr_error *err, enum xr_code code, const char *file, const char *format, ...);

/* `file` may be NULL. A macro, so that compilers and analysers see that the result is not XR_OK. */
#define xr_fail(err, code, file, ...) (xr_set_error(err, code, file, __VA_ARGS__), (code))

#define XR_TRY(call)                                                                                                   \
	do {                                                                                                           \
		enum xr_code tried_ = (call);                                                                          \
		if (tried_ != XR_OK)                                                                                   \
			return tried_;                                                                                 \
	} while (0)

/*
 * Running out of memory is the one error that is not passed up by hand: it unwinds to the nearest
 * xr_guard on this thread, which returns XR_E_MEMORY. Every public function and worker thread has
 * one. Nothing leaks as long as an arena owns it, so hold no lock across an allocation.
 */
enum xr_code xr_guard(enum xr_code (*body)(void *context, struct xr_error *err), void *context, struct xr_error *err);
_Noreturn void xr_out_of_memory(void);
