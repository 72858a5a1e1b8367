/* Values of DW_AT_language. The numbers are those that older elfutils has no name for. */
#pragma once

#include <dwarf.h>
#include <stdbool.h>
#include <stdint.h>

static inline bool xr_language_is_c(uint64_t language)
{
	const uint64_t c17 = 0x2c, c23 = 0x3e;

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 || language == DW_LANG_C11 ||
	       language == c17 || language == c23;
}

static inline bool xr_language_is_cxx(uint64_t language)
{
	const uint64_t cxx17 = 0x2a, cxx20 = 0x2b, cxx23 = 0x3a;

	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
	       language == DW_LANG_C_plus_plus_14 || language == cxx17 || language == cxx20 || language == cxx23;
}
