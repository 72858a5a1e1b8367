/* Comparing snapshots, without any target. */
#include "unit.h"

#include "check/drift.h"
#include "check/source_file.h"
#include "lineage/likely.h"

#include <stdlib.h>

/* From "RESULT,TYPE=NAME,...", where a last "..." makes it variadic. */
static struct xr_spec_facts spec_with(struct xr_arena *arena, const char *prototype)
{
	char *rest = xr_strdup(arena, prototype);
	struct xr_function_facts function = { .name = "f",
					      .signature = { .known = true, .return_type = strsep(&rest, ",") } };
	struct xr_spec_facts spec = { 0 };

	for (char *name; (name = strsep(&rest, ","));) {
		const char *type = strsep(&name, "=");

		if (name)
			XR_PUSH(arena, &function.signature.parameters, (struct xr_parameter){ name, type });
		else
			function.signature.variadic = true;
	}
	XR_PUSH(arena, &spec.functions, function);
	return spec;
}

static void test_signatures(void **state)
{
	static const struct {
		const char *name, *old, *new, *want;
	} rows[] = {
		{ "the same", "int,int=a", "int,int=a", NULL },
		{ "renamed", "int,int=a", "int,int=b", NULL },
		{ "gcc and clang", "long int,long unsigned int *=a,long long int=b",
		  "long,unsigned long *=a,long long=b", NULL },
		{ "wider", "int,long int=a", "int,long long int=a", "a has another type" },
		{ "swapped", "int,int=a,int=b", "int,int=b,int=a", "a moved from position 1 to 2" },
		{ "one put first", "int,int=a", "int,long=n,int=a", "a moved from position 1 to 2" },
		{ "one put last", "int,int=a", "int,int=a,int=b", "1 parameter became 2" },
		{ "dropped", "int,int=a,int=b", "int,int=a", "b is gone" },
		{ "replaced", "int,int=a", "int,long=b", "a gave way to b" },
		{ "unnamed", "int,int=", "int,long=", "parameter 1 has another type" },
		{ "result", "int", "void", "returns another type" },
		{ "variadic", "int,int=a", "int,int=a,...", "became variadic" },
	};
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		struct xr_spec_facts old = spec_with(arena, rows[i].old), new = spec_with(arena, rows[i].new);
		xr_findings findings = { 0 };

		xr_find_drift(arena, &old, &new, true, &findings);
		assert_row_int(rows[i].name, findings.count, rows[i].want != NULL);
		XR_EACH (finding, &findings)
			assert_row_contains(rows[i].name, finding->detail, rows[i].want);
	}
}

static void test_namesakes_are_paired_by_file(void **state)
{
	XR_SCRATCH(arena);
	struct xr_spec_facts old = spec_with(arena, "int"), new = spec_with(arena, "long");
	xr_findings findings = { 0 };

	(void)state;
	old.functions.items[0].file = "/old/fs/a.c";
	new.functions.items[0].file = "/new/mm/a.c";
	xr_find_drift(arena, &old, &new, true, &findings);
	assert_int_equal(findings.count, 1); /* the only one of its name has moved */

	XR_PUSH(arena, &new.functions, old.functions.items[0]);
	new.functions.items[1].file = "/new/fs/a.c";
	findings.count = 0;
	xr_find_drift(arena, &old, &new, true, &findings);
	assert_int_equal(findings.count, 0);
}

/* Each letter of `body` is a line that calls the function of that name; a dot calls nothing. */
static struct xr_statement_facts statement_in(struct xr_arena *arena, const char *body, unsigned offset,
					      unsigned column)
{
	struct xr_statement_facts statement = { .function = "f", .offset = offset, .column = column };

	for (unsigned i = 0; body[i]; i++)
		if (body[i] != '.')
			XR_PUSH(arena, &statement.landmarks, (struct xr_landmark){ xr_strndup(arena, body + i, 1), i });
	xr_sort_landmarks(&statement);
	return statement;
}

static void test_statements(void **state)
{
	static const struct {
		const char *name, *old, *new;
		unsigned offset, old_column, new_column;
		bool differs;
		int moved_to; /* -1 if nothing shows it */
	} rows[] = {
		{ "unchanged", "a.b", "a.b", 1, 2, 2, false, 1 },
		{ "a line added below", "a.b", "a.cb", 1, 2, 2, false, -1 },
		{ "a call pushed down", "ab", "acb", 1, 2, 2, true, 2 },
		{ "a plain line pushed down", "a.b", ".a.b", 1, 0, 0, true, 2 },
		{ "a repeated call pushed down", "axxb", ".axxb", 2, 2, 2, true, 3 },
		{ "another call", "abc", "adc", 1, 2, 2, true, 1 },
		{ "another column", "...", "...", 1, 2, 3, true, -1 },
		{ "only indented further", "abc", "abc", 1, 2, 3, false, 1 },
		{ "a call optimised away", "abc", "a.c", 1, 2, 2, false, 1 },
		{ "nothing known", "...", "...", 1, 0, 3, false, -1 },
	};
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		struct xr_statement_facts old = statement_in(arena, rows[i].old, rows[i].offset, rows[i].old_column);
		struct xr_statement_facts new = statement_in(arena, rows[i].new, rows[i].offset, rows[i].new_column);
		unsigned offset;

		assert_row_int(rows[i].name, xr_statement_differs(&old, &new), rows[i].differs);
		assert_row_int(rows[i].name, xr_statement_follow(&old, &new, &offset) ? (int)offset : -1,
			       rows[i].moved_to);
	}
}

static void test_name_likeness(void **state)
{
	static const struct {
		const char *wanted, *nearer, *further;
	} rows[] = {
		{ "vfs_read", "__vfs_read", "vfs_readv" },
		{ "vfs_raed", "vfs_read", "vfs_open" },
		{ "tcp_sock_alloc", "tcp_sock_create", "udp_sock_create" },
		{ "kmem_cache_alloc", "kmem_cache_alloc_noprof", "kmem_cache_free" },
	};

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		assert_row_int(rows[i].wanted, xr_name_likeness(rows[i].wanted, rows[i].wanted), 100);
		assert_row_int(rows[i].wanted,
			       xr_name_likeness(rows[i].wanted, rows[i].nearer) >
				       xr_name_likeness(rows[i].wanted, rows[i].further),
			       true);
	}
	assert_int_equal(xr_name_likeness("_", ""), 0);
}

static void test_path_tails(void **state)
{
	static const char *const rows[][2] = {
		{ "/a/b/c.c", "b/c.c" }, { "b/c.c", "b/c.c" }, { "/c.c", "/c.c" }, { "c.c", "c.c" }, { "", "" }
	};

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++)
		assert_row_string(rows[i][0], xr_path_tail(rows[i][0]), rows[i][1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_signatures), cmocka_unit_test(test_namesakes_are_paired_by_file),
		cmocka_unit_test(test_statements), cmocka_unit_test(test_name_likeness),
		cmocka_unit_test(test_path_tails),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
