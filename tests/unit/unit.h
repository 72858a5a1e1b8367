/* What every unit test includes: cmocka, with the headers that it needs first, and a few helpers. */
#ifndef XR_TESTS_UNIT_H
#define XR_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Comparisons that name the table's row when they fail. */
#define assert_row_int(row, got, want) check_row_int(row, (uint64_t)(got), (uint64_t)(want), __FILE__, __LINE__)
#define assert_row_string(row, got, want) check_row_string(row, got, want, __FILE__, __LINE__)
#define assert_row_contains(row, text, part) check_row_contains(row, text, part, __FILE__, __LINE__)

void check_row_int(const char *row, uint64_t got, uint64_t want, const char *file, int line);
/* NULL equals only NULL. */
void check_row_string(const char *row, const char *got, const char *want, const char *file, int line);
void check_row_contains(const char *row, const char *text, const char *part, const char *file, int line);

/* The path of a file that `make fixtures` built. It lives until the program ends. */
const char *fixture_path(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The path of a new file with these bytes. Both live until the program ends. */
const char *temporary_file(const void *data, size_t size);

#endif
