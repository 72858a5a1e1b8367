/* What programs that were built against another release of xresolve.h rely on. */
#include "unit.h"

#include "api/command.h"
#include "base/text.h"

/* No function's type names these two enums, so the record that abidiff reads lacks them. */
static void test_flags_keep_their_released_values(void **state)
{
	static const struct {
		const char *name;
		int value, released;
	} rows[] = {
		{ "XR_TARGET_USER", XR_TARGET_USER, 1 },
		{ "XR_TARGET_KERNEL", XR_TARGET_KERNEL, 2 },
		{ "XR_FORCE", XR_FORCE, 1 },
		{ "XR_STRICT", XR_STRICT, 2 },
		{ "XR_NO_INLINES", XR_NO_INLINES, 4 },
		{ "XR_EXTERNS", XR_EXTERNS, 8 },
		{ "XR_RANGES", XR_RANGES, 16 },
		{ "XR_TERMINAL", XR_TERMINAL, 32 },
		{ "XR_COLOR", XR_COLOR, 64 },
		{ "XR_FIELDS", XR_FIELDS, 128 },
		{ "XR_ONLY_NEW", XR_ONLY_NEW, 256 },
		{ "XR_BY_SYMBOL", XR_BY_SYMBOL, 512 },
		{ "XR_TYPED", XR_TYPED, 1024 },
		{ "XR_SHELL_WORDS", XR_SHELL_WORDS, 2048 },
	};

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++)
		assert_row_int(rows[i].name, rows[i].value, rows[i].released);
}

static void assert_refused(enum xr_code code, const struct xr_error *err, const char *cause)
{
	assert_int_equal(code, XR_E_USAGE);
	assert_non_null(strstr(err->message, cause));
}

static void test_later_flags_and_fields_are_refused(void **state)
{
	const char *const paths[] = { "absent", NULL };
	const struct xr_target_opts flagged = { .size = sizeof(flagged), .paths = paths, .flags = 1U << 31 };
	const struct xr_target_opts *const targets[] = { &flagged, NULL };
	const struct xr_opts opts = { .size = sizeof(opts), .flags = 1U << 31 };
	struct {
		struct xr_target_opts known;
		size_t later;
	} grown = { { .size = sizeof(grown), .paths = paths }, 1 };
	struct xr_target *target;
	struct xr_result *result;
	struct xr_list *list;
	struct xr_error err;

	(void)state;
	assert_int_equal(xr_list_new(&list, &err), XR_OK);
	assert_refused(xr_target_open(&flagged, &target, &err), &err, "set a flag");
	assert_refused(xr_check(targets, list, NULL, &result, &err), &err, "set a flag");
	assert_refused(xr_check(NULL, list, &opts, &result, &err), &err, "set a flag");
	assert_refused(xr_target_open(&grown.known, &target, &err), &err, "set a field");
	grown.later = 0;
	assert_int_equal(xr_target_open(&grown.known, &target, &err), XR_E_IO);
	xr_list_free(list);
}

static enum xr_code exhaust_memory(struct xr_run *run, const void *input, struct xr_result *result)
{
	(void)input;
	(void)result;
	return XR_NEW(run->target->arena, uint64_t, SIZE_MAX / 2)[0] ? XR_E_IO : XR_OK;
}

static void test_a_target_that_ran_out_of_memory_stays_failed(void **state)
{
	const char *const paths[] = { fixture_path("x86_64/vmlinux"), NULL };
	const struct xr_target_opts opts = { .size = sizeof(opts), .paths = paths };
	struct xr_target *target, *other;
	struct xr_result *result;
	struct xr_error err;

	(void)state;
	assert_int_equal(xr_target_open(&opts, &target, &err), XR_OK);
	assert_int_equal(xr_target_open(&opts, &other, &err), XR_OK);
	assert_int_equal(xr_run_command(exhaust_memory, NULL, target, NULL, &result, &err), XR_E_MEMORY);
	assert_int_equal(xr_funcs(target, NULL, &result, &err), XR_E_MEMORY);
	assert_int_equal(xr_info(target, NULL, &result, &err), XR_E_MEMORY);
	assert_null(result);
	assert_int_equal(xr_funcs(other, NULL, &result, &err), XR_OK);
	xr_result_free(result);
	xr_target_close(other);
	xr_target_close(target);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_flags_keep_their_released_values),
		cmocka_unit_test(test_later_flags_and_fields_are_refused),
		cmocka_unit_test(test_a_target_that_ran_out_of_memory_stays_failed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
