/* The edges that only tables show. The fixtures' own symbols say where they lead. */
#include "unit.h"

#include "body/body.h"
#include "target/target.h"

/* clang makes no tables for sparc64. */
static const char *const abis[] = { "x86_64", "i386",	  "arm",	 "armeb",   "arm-thumb2", "arm64", "arm64be",
				    "ppc32",  "ppc64",	  "ppc64-elfv2", "ppc64le", "s390x",	  "mips",  "mipsel",
				    "mips64", "mips64el", "riscv32",	 "riscv64", "loongarch64" };

static struct xr_object *open_object(const char *path, struct xr_target **target)
{
	const char *paths[] = { path, NULL };
	const struct xr_target_opts opts = { .size = sizeof(opts), .paths = paths };
	struct xr_error err = { 0 };

	xr_target_open(&opts, target, &err);
	assert_row_string(path, err.message, "");
	struct xr_object *object = (*target)->main;

	if (!object)
		xr_target_module(*target, *xr_target_module_names((*target)->arena, *target).items, &object, &err);
	return object;
}

static const struct xr_symbol *symbol_of(struct xr_arena *arena, const struct xr_object *object, const char *name)
{
	const struct xr_symbol *dotted = xr_symtab_find(object->symtab, xr_format(arena, ".%s", name));
	const struct xr_symbol *symbol = dotted ? dotted : xr_symtab_find(object->symtab, name);

	assert_row_int(name, symbol != NULL, true);
	return symbol;
}

static void read_body(struct xr_arena *arena, struct xr_object *object, const char *name, struct xr_function_body *out)
{
	struct xr_error err;

	assert_int_equal(xr_read_body(arena, object, symbol_of(arena, object, name), NULL, out, &err), XR_OK);
	assert_row_int(name, out->lacks_cases, false);
}

/* Whether the way from `step` passes the label before any branch: the compiler may schedule code ahead of it. */
static bool begins_with(struct xr_function_body *body, const struct xr_step *step, const char *label)
{
	uint64_t address = symbol_of(body->arena, body->object, label)->address;

	while (step && step->address != address)
		step = step->next.count == 1 && !step->instruction.transfer ? *step->next.items : NULL;
	return step != NULL;
}

/* `cases` are consecutive, from `first` to 10. The jump that leads to the last must lead to each, and nowhere else. */
static void check_switch(struct xr_function_body *body, const char *row, const char *name, int first)
{
	const struct xr_step *fork = NULL;

	XR_EACH (step, &body->flow.steps)
		XR_EACH (next, &xr_fork_of(step)->next)
			if (step->instruction.transfer == XR_JUMPS_INDIRECTLY &&
			    begins_with(body, *next, xr_format(body->arena, "%s_case_10", name)))
				fork = xr_fork_of(step);
	assert_row_int(row, fork ? fork->next.count : 0, 11 - first);
	for (int i = first; fork && i <= 10; i++)
		assert_row_int(
			row,
			begins_with(body, fork->next.items[i - first], xr_format(body->arena, "%s_case_%d", name, i)),
			true);
}

static void check_file(const char *path)
{
	static const struct {
		const char *function, *name;
		int first;
	} switches[] = { { "plain", "plain", 3 },
			 { "looping", "looping", 3 },
			 { "nested", "nested", 2 },
			 { "nested", "nested_inner", 3 } };
	XR_SCRATCH(arena);
	struct xr_target *target;
	struct xr_object *object = open_object(path, &target);
	struct xr_function_body body;

	for (size_t i = 0; i < XR_COUNT(switches); i++) {
		read_body(arena, object, switches[i].function, &body);
		check_switch(&body, xr_format(arena, "%s in %s", switches[i].name, path), switches[i].name,
			     switches[i].first);
	}
	xr_target_close(target);
}

static void test_a_table_leads_to_each_case(void **state)
{
	(void)state;
	for (size_t i = 0; i < XR_COUNT(abis); i++) {
		check_file(fixture_path("flow/%s/vmlinux", abis[i]));
		/* That fixture's dot symbols have no size, so the first label ends its function. */
		if (!xr_equal(abis[i], "ppc64"))
			check_file(fixture_path("flow/%s/switches.ko", abis[i]));
		check_file(fixture_path("flow/%s/switches.so", abis[i]));
	}
}

static void test_the_kernels_tables_give_both_ways(void **state)
{
	static const char *const functions[] = { "key_off", "key_on", "jump_added", "jump_removed", "fault" };
	XR_SCRATCH(arena);
	struct xr_target *target;
	struct xr_object *object = open_object(fixture_path("flow/x86_64/patched.ko"), &target);
	struct xr_function_body body;

	(void)state;
	for (size_t i = 0; i < XR_COUNT(functions); i++) {
		read_body(arena, object, functions[i], &body);
		const struct xr_step *site = xr_end_of_block(&body, body.flow.entry);
		size_t taken = 0;

		assert_row_int(functions[i], site->next.count, 2);
		XR_EACH (next, &site->next)
			taken += begins_with(&body, *next, xr_format(arena, "taken_by_%s", functions[i]));
		assert_row_int(functions[i], taken, 1);
	}
	xr_target_close(target);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_table_leads_to_each_case),
		cmocka_unit_test(test_the_kernels_tables_give_both_ways),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
