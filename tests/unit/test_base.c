#include "unit.h"

#include "base/filter.h"
#include "base/map.h"
#include "base/parallel.h"
#include "base/suggest.h"

static void test_reader_stays_inside(void **state)
{
	/* The LEB128 examples are the DWARF standard's. */
	static const uint8_t data[] = { 0x12, 0x34, 0xb9, 0x64, 0x81, 0x7f, 'a', 0, 'b' };
	struct xr_reader reader = { .bytes = { data, sizeof(data) }, .big_endian = true };

	(void)state;
	assert_int_equal(xr_read_uint(&reader, 2), 0x1234);
	assert_int_equal(xr_read_uleb(&reader), 12857);
	assert_int_equal(xr_read_sleb(&reader), -127);
	assert_string_equal(xr_read_string(&reader), "a");
	assert_false(reader.overrun);
	assert_string_equal(xr_read_string(&reader), "");
	assert_true(reader.overrun);
	assert_null(xr_slice(reader.bytes, 2, UINT64_MAX - 1).data);
	assert_null(xr_slice_from(reader.bytes, sizeof(data) + 1).data);
}

static void test_text_stays_text(void **state)
{
	static const struct {
		const char *name, *text, *want;
	} rows[] = {
		{ "escape sequence", "a\033[2Jb\n", "a\\x1b[2Jb\\x0a" },
		{ "UTF-8", "caf\xc3\xa9 \xf0\x9f\x99\x82", "caf\xc3\xa9 \xf0\x9f\x99\x82" },
		{ "C1 control", "\xc2\x9b", "\\xc2\\x9b" },
		{ "right-to-left override", "\xe2\x80\xae", "\\xe2\\x80\\xae" },
		{ "overlong", "\xc0\xaf", "\\xc0\\xaf" },
		{ "surrogate", "\xed\xa0\x80", "\\xed\\xa0\\x80" },
		{ "cut short", "\xe2\x82", "\\xe2\\x82" },
	};
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++)
		assert_row_string(rows[i].name, xr_escaped(arena, rows[i].text), rows[i].want);
}

static void test_filters(void **state)
{
	static const struct {
		const char *filter, *name;
		bool want;
	} rows[] = {
		{ "!_* & !*@plt", "malloc", true },
		{ "!_* & !*@plt", "_init", false },
		{ "a* | b* & *z", "ax", true },
		{ "(a* | b*) & *z", "ax", false },
		{ "!!a", "a", true },
		{ "v[!f]*", "vfs_read", false },
		{ "*aab", "aaab", true },
		{ "*read", "vfs_rea", false },
		{ "*read", "vfs_readv", false },
		{ "vfs*re?d*", "vfs_rename_read", true },
	};
	static const char *const malformed[] = { "", "a &", "(a", "a)", "a b", "!" };
	const struct xr_filter *filter;
	struct xr_error err;
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		assert_row_int(rows[i].filter, xr_filter_parse(arena, rows[i].filter, &filter, &err), XR_OK);
		assert_row_int(rows[i].filter, xr_filter_takes(filter, rows[i].name), rows[i].want);
	}
	for (size_t i = 0; i < XR_COUNT(malformed); i++)
		assert_row_int(malformed[i], xr_filter_parse(arena, malformed[i], &filter, &err), XR_E_USAGE);
}

static void test_suggestions(void **state)
{
	static const char *const names[] = {
		"schedule", "vfs_readv", "vfs_read", "vfs_read", "kmem_cache_alloc_noprof", "security_bpf_map_create"
	};
	static const struct {
		const char *wanted, *want;
	} rows[] = {
		{ "vfs_raed", "vfs_read, vfs_readv" },
		{ "__vfs_read", "vfs_read, vfs_readv" },
		{ "kmem_cache_alloc", "kmem_cache_alloc_noprof" },
		{ "security_bpf_map_alloc", "security_bpf_map_create" },
		{ "tcp_sendmsg", "" },
	};
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		struct xr_suggester near = { .wanted = rows[i].wanted };

		for (size_t j = 0; j < XR_COUNT(names); j++)
			xr_suggest_offer(&near, names[j]);
		xr_strings found = xr_suggestions(arena, &near);

		assert_row_string(rows[i].wanted, xr_join(arena, &found, SIZE_MAX), rows[i].want);
	}
}

static void test_map_keeps_every_key(void **state)
{
	static char values[3000];
	struct xr_map map = { 0 };
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < sizeof(values); i++)
		xr_map_put(arena, &map, xr_format(arena, "%0*zu", (int)(i % 20), i), &values[i]);
	for (size_t i = 0; i < sizeof(values); i++)
		assert_ptr_equal(xr_map_get(&map, xr_format(arena, "%0*zu", (int)(i % 20), i)), &values[i]);
	assert_null(xr_map_get(&map, "absent"));
}

static enum xr_code fail_from_forty(void *context, size_t index, size_t worker, struct xr_error *err)
{
	(void)context;
	(void)worker;
	return index < 40 ? XR_OK : xr_fail(err, XR_E_FORMAT, NULL, "task %zu", index);
}

static enum xr_code ask_for_too_much(void *arena, size_t index, size_t worker, struct xr_error *err)
{
	(void)index;
	(void)worker;
	(void)err;
	xr_alloc(arena, SIZE_MAX / 2, 4);
	return XR_OK;
}

static void test_workers_report_one_error(void **state)
{
	struct xr_error err;
	XR_SCRATCH(arena);

	(void)state;
	assert_int_equal(xr_parallel(4, 1000, fail_from_forty, NULL, &err), XR_E_FORMAT);
	assert_string_equal(err.message, "task 40");
	assert_int_equal(xr_parallel(4, 8, ask_for_too_much, arena, &err), XR_E_MEMORY);
}

static void count_release(void *count)
{
	++*(int *)count;
}

static enum xr_code run_out_with_scratch(void *released, struct xr_error *err)
{
	XR_SCRATCH(outer);
	XR_SCRATCH(inner);

	xr_arena_defer(outer, count_release, released);
	xr_arena_defer(inner, count_release, released);
	return ask_for_too_much(inner, 0, 0, err);
}

static void test_running_out_of_memory_drops_the_scopes_it_leaves(void **state)
{
	struct xr_error err;
	int released = 0;

	(void)state;
	{
		XR_SCRATCH(callers);

		xr_arena_defer(callers, count_release, &released);
		assert_int_equal(xr_guard(run_out_with_scratch, &released, &err), XR_E_MEMORY);
		assert_int_equal(released, 2);
	}
	assert_int_equal(released, 3);
}

static void test_signs_of_a_name_make_no_glob(void **state)
{
	static const char *const names[] = {
		"A::operator*",		"operator*=",
		"A::operator[]",	"A::operator->*",
		"A::operator new[]",	"f(char*)",
		"f(char const **)",	"f(void (*)(int))",
		"f<int [3]>",		"f<A<int>*>",
		"main.(*T).m",		"main.f[...]",
		"A::operator char*",	"main.f[go.shape.*uint8]",
		"A::f[abi:cxx11]",	"f[abi:cxx11](char*)",
		"f(int) [clone .cold]",
	};
	static const char *const globs[] = {
		"*",	       "f*",	       "f?", "A::*", "f<*", "f<*>", "f(*)", "A::*(char*)", "A::operator?*",
		"cooperator*", "main.(*T*).m",
	};

	(void)state;
	for (size_t i = 0; i < XR_COUNT(names); i++) {
		assert_row_int(names[i], xr_is_glob(names[i]), false);
		assert_row_int(names[i], xr_glob_matches(names[i], names[i]), true);
	}
	for (size_t i = 0; i < XR_COUNT(globs); i++)
		assert_row_int(globs[i], xr_is_glob(globs[i]), true);
	assert_false(xr_glob_matches("operator*", "operator+"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_reader_stays_inside),
		cmocka_unit_test(test_text_stays_text),
		cmocka_unit_test(test_filters),
		cmocka_unit_test(test_signs_of_a_name_make_no_glob),
		cmocka_unit_test(test_suggestions),
		cmocka_unit_test(test_map_keeps_every_key),
		cmocka_unit_test(test_workers_report_one_error),
		cmocka_unit_test(test_running_out_of_memory_drops_the_scopes_it_leaves),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
