/* What compilers and the kernel's build do to names. */
#pragma once

#include "base/text.h"

enum xr_symbol_role {
	XR_ROLE_WHOLE,	 /* foo */
	XR_ROLE_CLONE,	 /* foo.isra.0, foo.constprop.0, foo.llvm.123: a whole copy, maybe with other parameters */
	XR_ROLE_PART,	 /* foo.part.0: the body that foo and its inlined heads call */
	XR_ROLE_COLD,	 /* foo.cold, foo.__part.1, foo.eh: jumped to, never called */
	XR_ROLE_PADDING, /* __pfx_foo, __cfi_foo, foo.cfi_jt: ahead of a function or beside it, not part of it */
};

enum xr_symbol_role xr_symbol_role(const char *name);

/* Whether the text at this dot makes a part of the very function whose name comes before it. */
bool xr_is_cold_suffix(const char *dot);

/* The name in the source, without a leading dot or any suffix: `length` bytes from the result. */
const char *xr_source_name_span(const char *name, size_t *length);
const char *xr_source_name(struct xr_arena *arena, const char *name);

/* Mapping symbols, local labels and the like, which are never in kallsyms. */
bool xr_kallsyms_omits(const char *name);
/* A name such as _stext or __sched_text_start, which marks a bound and is no function. */
bool xr_is_linker_mark(const char *name);

enum {
	XR_NAME_HASH_LENGTH = 33
};

/* Android's clang makes a static function's name unique with `$` and an MD5 sum, before any other suffix. */
static inline bool xr_ends_with_hash(const char *name, const char *end)
{
	return end - name > XR_NAME_HASH_LENGTH && end[-XR_NAME_HASH_LENGTH] == '$' &&
	       strspn(end - XR_NAME_HASH_LENGTH + 1, "0123456789abcdef") == XR_NAME_HASH_LENGTH - 1;
}
