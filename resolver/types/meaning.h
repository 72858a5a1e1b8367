/* What a recorded number stands for, as far as its type and its name tell. It outlives the DWARF. */
#pragma once

#include "types/type.h"

enum xr_meaning_kind {
	XR_MEANS_NUMBER,
	XR_MEANS_BIG_ENDIAN,
	XR_MEANS_LITTLE_ENDIAN,
	XR_MEANS_IPV4_ADDRESS,
	XR_MEANS_IPV6_ADDRESS,
	XR_MEANS_ENUMERATOR,
	XR_MEANS_RESULT, /* a negative one is an errno */
	XR_MEANS_POINTER,
	XR_MEANS_FUNCTION,
};

struct xr_enumerator {
	const char *name;
	uint64_t value;
};

typedef XR_VEC(struct xr_enumerator) xr_enumerators;

struct xr_meaning {
	enum xr_meaning_kind kind;
	uint64_t size; /* of the type, in bytes */
	xr_enumerators enumerators;
};

/* Whether a number of this type lies in the other byte order than the target's. */
bool xr_type_is_swapped(struct xr_type type);
/* The same where there is only its spelling, as "const __be16". */
bool xr_spelling_is_swapped(struct xr_arch arch, const char *c_type);
/* `expression` is the C that gave the value; its last name counts. */
const struct xr_meaning *xr_meaning_of(struct xr_arena *arena, struct xr_type type, const char *expression);
