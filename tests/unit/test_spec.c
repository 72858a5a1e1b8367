#include "unit.h"

#include "list/list.h"

static void test_points(void **state)
{
	static const struct {
		const char *text;
		enum xr_point_kind kind;
		const char *function, *file, *pattern;
		uint64_t number;
		bool is_return;
	} rows[] = {
		{ "vfs_read", XR_POINT_ENTRY, "vfs_read", NULL, NULL, 0, false },
		{ "vfs_read%return", XR_POINT_ENTRY, "vfs_read", NULL, NULL, 0, true },
		{ "vfs_read+0", XR_POINT_ENTRY, "vfs_read", NULL, NULL, 0, false },
		{ "vfs_read+0x10", XR_POINT_OFFSET, "vfs_read", NULL, NULL, 16, false },
		{ "vfs_read:012", XR_POINT_LINE, "vfs_read", NULL, NULL, 12, false },
		{ ".do_fork:3", XR_POINT_LINE, ".do_fork", NULL, NULL, 3, false },
		{ "t_show@kernel/trace.c", XR_POINT_ENTRY, "t_show", "kernel/trace.c", NULL, 0, false },
		{ "t_show@trace.c:3", XR_POINT_LINE, "t_show", "trace.c", NULL, 3, false },
		{ "t_show:3@trace.c", XR_POINT_LINE, "t_show", "trace.c", NULL, 3, false },
		{ "t_show@trace.c%return", XR_POINT_ENTRY, "t_show", "trace.c", NULL, 0, true },
		{ "fs/read_write.c:461", XR_POINT_LINE, NULL, "fs/read_write.c", NULL, 461, false },
		{ "a\\+b.c:7", XR_POINT_LINE, NULL, "a+b.c", NULL, 7, false },
		{ "foo.part.0+4", XR_POINT_OFFSET, "foo.part.0", NULL, NULL, 4, false },
		{ "schedule;update_rq_clock* cpu", XR_POINT_PATTERN, "schedule", NULL, "update_rq_clock*", 0, false },
		{ "core.c;a = b + 1;", XR_POINT_PATTERN, NULL, "core.c", "a = b + 1;", 0, false },
		{ "f;if (a || b)* x +8(%di)", XR_POINT_PATTERN, "f", NULL, "if (a || b)*", 0, false },
		{ "0xffffffff81000000", XR_POINT_ADDRESS, NULL, NULL, NULL, 0xffffffff81000000, false },
		{ "0x10%return", XR_POINT_ADDRESS, NULL, NULL, NULL, 16, true },
		{ "tcp_v[!6]_*", XR_POINT_ENTRY, "tcp_v[!6]_*", NULL, NULL, 0, false },
		{ "main.f%return", XR_POINT_ENTRY, "main.f", NULL, NULL, 0, true },
		{ "ns::f(int, char*) n", XR_POINT_ENTRY, "ns::f(int, char*)", NULL, NULL, 0, false },
		{ "<T as Trait>::m:2", XR_POINT_LINE, "<T as Trait>::m", NULL, NULL, 2, false },
		{ "A::operator<<%return", XR_POINT_ENTRY, "A::operator<<", NULL, NULL, 0, true },
		{ "A::operator= this", XR_POINT_ENTRY, "A::operator=", NULL, NULL, 0, false },
		{ "memcpy@@GLIBC_2.14", XR_POINT_ENTRY, "memcpy", "@GLIBC_2.14", NULL, 0, false },
		{ "%sdt_libc:setjmp", XR_POINT_MARKER, "setjmp", NULL, NULL, 0, false },
		{ "sdt_libc:setjmp", XR_POINT_MARKER, "setjmp", NULL, NULL, 0, false },
		{ "sdt_init:4", XR_POINT_LINE, "sdt_init", NULL, NULL, 4, false },
	};
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		const char *row = rows[i].text;
		struct xr_spec spec;

		assert_row_string(row, xr_spec_parse(arena, row, &spec), NULL);
		assert_row_int(row, spec.point.kind, rows[i].kind);
		assert_row_string(row, spec.point.function, rows[i].function);
		assert_row_string(row, spec.point.file, rows[i].file);
		assert_row_string(row, spec.point.pattern, rows[i].pattern);
		assert_row_int(row, spec.point.number, rows[i].number);
		assert_row_int(row, spec.point.is_return, rows[i].is_return);
	}
}

static void test_names_and_arguments(void **state)
{
	static const struct {
		const char *text, *group, *event, *args;
	} rows[] = {
		{ "open=do_sys_open", NULL, "open", "" },
		{ "my-fs:open=do_sys_open:3  a\tn=b->c", "my-fs", "open", "a, n=b->c" },
		{ "f n=%di", NULL, NULL, "n=%di" },
		{ "f;a=* b", NULL, NULL, "b" },
		{ "f ((struct foo *)p)->x y", NULL, NULL, "((struct foo *)p)->x, y" },
		{ "f s=\\\"a(\" t", NULL, NULL, "s=\\\"a(\", t" },
		{ "hit=%sdt_a:b", NULL, "hit", "" },
	};
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		const char *row = rows[i].text;
		struct xr_spec spec;

		assert_row_string(row, xr_spec_parse(arena, row, &spec), NULL);
		assert_row_string(row, spec.group, rows[i].group);
		assert_row_string(row, spec.event, rows[i].event);
		assert_row_string(row, xr_join(arena, &spec.args, SIZE_MAX), rows[i].args);
	}
}

static void test_malformed_specs_name_the_cause(void **state)
{
	static const struct {
		const char *text, *cause;
	} rows[] = {
		{ "", "names no function" },
		{ "name=", "names no function" },
		{ "f+", "not an offset" },
		{ "p:probe/f f+0", "xresolve lint" },
		{ "r16:back f $retval", "xresolve lint" },
		{ "f||g", "space before" },
		{ "f %return", "no space before" },
		{ "f+-4", "not an offset" },
		{ "f+4294967296", "not an offset" },
		{ "a.c:lo_open", "not a line number" },
		{ "tracepoint:sched_switch", "SYSTEM:EVENT" },
		{ "tracepoint:sched:sched_*", "no glob" },
		{ "fprobe:f+4", "take a function" },
		{ "f%return(0)", "from 1 to 4096" },
		{ "f%return(", "from 1 to 4096" },
		{ "f a if", "must follow if" },
		{ "f:3+4", "exclude one another" },
		{ "f+4%return", "exclude one another" },
		{ "f%ret", "only %return" },
		{ "f@", "source file must follow" },
		{ "f;", "pattern must follow" },
		{ "fs/open.c", "file alone" },
		{ "open.c:0", "counted from 1" },
		{ "0xzz", "not an address" },
		{ "0x10+4", "address takes no" },
		{ "%foo", "must be a marker" },
		{ "1st=f", "event name '1st'" },
		{ "a/b:c=f", "group name 'a/b'" },
		{ "a234567890123456789012345678901234567890123456789012345678901234=f", "limit of 63" },
		{ "f +8(%di", "parentheses" },
		{ "f \\\"\033[2J\"", "control character" },
		{ "f +0(\n%di)", "control character" },
	};
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		struct xr_spec spec;

		assert_row_contains(rows[i].text, xr_spec_parse(arena, rows[i].text, &spec), rows[i].cause);
	}
}

/* "LINE ?FIRST|SECOND" for each entry. */
static const char *summary(struct xr_arena *arena, const char *text)
{
	struct xr_list list = { .arena = arena };
	struct xr_text out = { .arena = arena };
	struct xr_error err;

	assert_int_equal(
		xr_list_add_text(&list, (struct xr_bytes){ (const uint8_t *)text, strlen(text) }, "list", &err), XR_OK);
	XR_EACH (entry, &list.entries) {
		xr_text_format(&out, "%u %s%s", entry->line, entry->problem ? "!" : "", entry->optional ? "?" : "");
		XR_EACH (spec, &entry->alternatives)
			xr_text_format(&out, "%s%s", spec == entry->alternatives.items ? "" : "|", spec->text);
		xr_text_add(&out, "\n");
	}
	return xr_text_string(&out);
}

static void test_lists(void **state)
{
	static const struct {
		const char *name, *text, *want;
	} rows[] = {
		{ "comments", "# all\n\na x # why\n  #b\nc#d\n", "3 a x\n5 c#d\n" },
		{ "alternatives", "? a x ||  b y\t|| c # d || e\n", "1 ?a x|b y|c\n" },
		{ "CRLF and a mark",
		  "\xef\xbb\xbf"
		  "a\r\n\r\nb\r\n",
		  "1 a\n3 b\n" },
		{ "joined files", "a\n\xef\xbb\xbf# b\n\xef\xbb\xbf\n\xef\xbb\xbf?c", "1 a\n4 ?c\n" },
		{ "bare CRs", "a\r\rb", "1 a\n3 b\n" },
		{ "no-break spaces", "\xc2\xa0\na\xc2\xa0# b\n", "2 a\n" },
		{ "# in a pattern", "f;* #x* n # why\n", "1 f;* #x* n\n" },
		{ "|| in a pattern", "f;if (a || b)* || g;x*\n", "1 f;if (a || b)*|g;x*\n" },
		{ "a bad line hides no other", "a+\nb\nc ||\n?\n", "1 !a+\n2 b\n3 !c|\n4 !?\n" },
	};
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++)
		assert_row_string(rows[i].name, summary(arena, rows[i].text), rows[i].want);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_points),
		cmocka_unit_test(test_names_and_arguments),
		cmocka_unit_test(test_malformed_specs_name_the_cause),
		cmocka_unit_test(test_lists),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
