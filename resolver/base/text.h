/* Strings in an arena, and the pieces that every parser and report needs. */
#pragma once

#include "base/arena.h"
#include "base/bytes.h"
#include "base/error.h"

#include <stdarg.h>
#include <string.h>

/* NULL stays NULL. */
char *xr_strdup(struct xr_arena *arena, const char *string);
/* Copies exactly `length` bytes and adds a NUL. */
__attribute__((returns_nonnull)) char *xr_strndup(struct xr_arena *arena, const char *string, size_t length);
__attribute__((returns_nonnull)) XR_PRINTF(2, 3) char *xr_format(struct xr_arena *arena, const char *format, ...);
__attribute__((returns_nonnull))
XR_PRINTF(2, 0) char *xr_vformat(struct xr_arena *arena, const char *format, va_list args);
const char *xr_hex(struct xr_arena *arena, struct xr_bytes bytes);
/* "a, b, c and 4 more", naming at most `most`. */
const char *xr_join(struct xr_arena *arena, const xr_strings *words, size_t most);
/* Control characters and invalid UTF-8 become \xNN, so that text from a file stays text on a terminal. */
const char *xr_escaped(struct xr_arena *arena, const char *string);
/* Sorts by byte value and drops repeats. */
void xr_sort_unique(xr_strings *words);
/* With one space for each run of white space, and none at the ends. */
const char *xr_single_spaced(struct xr_arena *arena, const char *text);
/* "" for one, "s" for any other count. */
const char *xr_plural(size_t count);

static inline bool xr_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool xr_starts_with(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool xr_ends_with(const char *string, const char *suffix);
/* Whether it is one of `words`, which spaces separate. */
bool xr_is_word_of(const char *word, const char *words);
/* What follows the last slash. */
const char *xr_base_name(const char *path);

/* ASCII alone, whatever the caller's locale. */
static inline bool xr_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool xr_is_name_char(char c)
{
	return xr_is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool xr_is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline size_t xr_name_length(const char *text)
{
	size_t length = 0;

	while (xr_is_name_char(text[length]))
		length++;
	return length;
}

bool xr_is_identifier(const char *string);
/* The whole string as an unsigned number. Base 0 follows C: 0x is hex and a leading 0 is octal. */
bool xr_parse_uint(const char *string, int base, uint64_t *out);

bool xr_is_glob(const char *pattern);
bool xr_glob_matches(const char *pattern, const char *string);

/* A growing string. Start with `struct xr_text text = { .arena = arena };`. */
struct xr_text {
	struct xr_arena *arena;
	XR_VEC(char) chars;
};

void xr_text_append(struct xr_text *text, const char *chars, size_t length);
void xr_text_add(struct xr_text *text, const char *string);
XR_PRINTF(2, 3) void xr_text_format(struct xr_text *text, const char *format, ...);
__attribute__((returns_nonnull)) const char *xr_text_string(const struct xr_text *text);
