#include "unit.h"

#include "location/convention.h"
#include "spec/argument.h"

#include <inttypes.h>

static struct xr_arch arch_named(const char *name)
{
	struct xr_arch arch;
	/* The name alone leaves the size of mipsel open. */
	struct xr_arch_hints hints = { .word_size = xr_equal(name, "mipsel") ? 4 : 0 };

	assert_true(xr_arch_from_name(name, hints, &arch));
	return arch;
}

static const char *steps_text(struct xr_arena *arena, const struct xr_request *request)
{
	static const char *const signs[] = { ".", "->", "[]", "*", "&", "cast " };
	struct xr_text text = { .arena = arena };

	xr_text_add(&text, request->root ? request->root : request->expression);
	XR_EACH (step, &request->steps) {
		xr_text_format(&text, " %s%s", signs[step->kind], step->member ? step->member : "");
		if (step->kind == XR_STEP_INDEX)
			xr_text_format(&text, "%" PRId64, step->index);
		if (step->kind == XR_STEP_CAST)
			xr_text_format(&text, "%s/%u", step->type.name, step->type.pointers);
	}
	return xr_text_string(&text);
}

/* The names are those that perf gives, where perf takes the text. */
static void test_syntax(void **state)
{
	static const struct {
		const char *text, *steps, *name;
	} rows[] = {
		{ "count", "count", "count" },
		{ "count:u32", "count", "count_u32" },
		{ "buf:ustring@user", "buf", "buf_ustring" },
		{ "buf:u8[4]", "buf", "buf_u8" },
		{ "n=a->b.c[0x10]:x", "a ->b .c []16", "n" },
		{ "a->b[-1]", "a ->b []-1", "b" },
		{ "*a->b", "a ->b *", "b" },
		{ "(*a).b", "a * .b", "b" },
		{ "&a->b[1]", "a ->b []1 &", "b" },
		{ "((const struct foo *) p)->x", "p cast foo/1 ->x", "x" },
		{ "*(unsigned long **)$retval", "$retval cast unsigned long/2 *", "retval" },
		{ "(p)->x", "p ->x", "x" },
		{ "$retval:s32", "$retval", NULL },
		{ "+8(%di):u32", "+8(%di)", NULL },
		{ "\\\"a=b\"", "\\\"a=b\"", NULL },
		{ "@user", "@user", NULL },
	};
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		struct xr_request request;

		assert_row_string(rows[i].text, xr_request_parse(arena, rows[i].text, &request), NULL);
		assert_row_string(rows[i].text, steps_text(arena, &request), rows[i].steps);
		assert_row_string(rows[i].text, xr_request_name(arena, &request), rows[i].name);
	}
}

static void test_bad_syntax(void **state)
{
	static const char *const rows[][2] = {
		{ "a+1", "arithmetic" },
		{ "a->", "member's name" },
		{ "a[i]", "constant index" },
		{ "a[1", "']'" },
		{ "(a", "')'" },
		{ "1a=b", "its name" },
		{ "a=", "nothing follows" },
		{ "a:", "no type" },
		{ "a:u24", "no type" },
		{ "a:u8[", "TYPE[N]" },
		{ "a:u8[65]", "1 to 64" },
		{ "all=$params", "takes no name" },
		{ "$vars:u8", "takes no name" },
		{ "a_name_that_has_thirty_three_char=a", "longer than 32" },
		{ "*********************************a", "too deeply" },
	};
	XR_SCRATCH(arena);
	struct xr_request request;

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++)
		assert_row_contains(rows[i][0], xr_request_parse(arena, rows[i][0], &request), rows[i][1]);
}

static const char *location_text(struct xr_arena *arena, const struct xr_abi *abi, const xr_location *location)
{
	struct xr_text text = { .arena = arena };

	XR_EACH (piece, location) {
		const struct xr_word *word = &piece->word;

		if (piece->kind == XR_PIECE_MISSING)
			return "uncertain";
		xr_text_format(&text, "%s%s", text.chars.count ? " " : "", abi->registers[word->number]);
		if (word->read_count || piece->kind == XR_PIECE_MEMORY)
			xr_text_format(&text, "+%" PRId64, word->read_count ? word->reads[0].offset : word->addend);
	}
	return xr_text_string(&text);
}

/* Where the last parameter is, by each ABI's specification. In `parameters`, i is an int and l a long long. */
static void test_conventions(void **state)
{
	static const struct {
		const char *arch, *parameters, *want;
	} rows[] = {
		{ "x86_64", "iiil", "cx" },	  { "x86_64", "iiiiiii", "sp+8" },
		{ "i386", "il", "dx cx" },	  { "i386", "iil", "uncertain" },
		{ "i386", "iiii", "sp+4" },	  { "arm", "il", "r2 r3" },
		{ "arm", "ili", "sp+0" },	  { "arm", "iiiiil", "sp+8" },
		{ "arm64", "iiiiiiiii", "sp+0" }, { "ppc32", "il", "gpr5 gpr6" },
		{ "ppc32", "lllli", "gpr1+8" },	  { "ppc64le", "iiiiiiiii", "gpr1+96" },
		{ "s390x", "iiiiii", "r15+160" }, { "mipsel", "iiiii", "r29+16" },
		{ "riscv32", "il", "a1 a2" },
	};
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		struct xr_arch arch = arch_named(rows[i].arch);
		struct xr_prototype prototype = { .result.arch = arch };

		for (const char *letter = rows[i].parameters; *letter; letter++) {
			struct xr_field parameter = { .name = "" };

			xr_builtin_type(arch, *letter == 'i' ? "int" : "long long", &parameter.type);
			XR_PUSH(arena, &prototype.parameters, parameter);
		}
		xr_location location = xr_parameter_location(arena, arch.abi->kernel_calls, &prototype,
							     prototype.parameters.count - 1);

		assert_row_string(xr_format(arena, "%s %s", rows[i].arch, rows[i].parameters),
				  location_text(arena, arch.abi, &location), rows[i].want);
	}
}

/* The second int of a struct that fills a 64-bit register. */
static void test_member_of_register(void **state)
{
	XR_SCRATCH(arena);
	xr_location location = xr_location_of_value(arena, xr_register_word(2), 8);

	(void)state;
	assert_int_equal(xr_location_slice(&location, arch_named("x86_64"), 32, 32).piece.word.shift, 32);
	assert_int_equal(xr_location_slice(&location, arch_named("s390x"), 32, 32).piece.word.shift, 0);
	assert_int_equal(xr_location_slice(&location, arch_named("arm"), 32, 32).piece.kind, XR_PIECE_MISSING);
}

/* `struct s { int a; int b:3; }` and `struct s *f(struct s *p, ...)`. */
#define RECORD(name, kind, items, size_or_type) name, (uint32_t)(kind) << 24 | (items), size_or_type
#define WORDS(...) __VA_ARGS__
static const uint32_t base_types[] = {
	WORDS(RECORD(1, XR_BTF_INT, 0, 4), 1 << 24 | 32),
	WORDS(RECORD(5, 0x80 | XR_BTF_STRUCT, 2, 8), 7, 1, 0, 9, 1, 3 << 24 | 32),
	RECORD(0, XR_BTF_POINTER, 0, 2),
	WORDS(RECORD(0, XR_BTF_PROTOTYPE, 2, 3), 11, 3, 0, 0),
	RECORD(13, XR_BTF_FUNCTION, 0, 4),
};
static const char base_strings[] = "\0int\0s\0a\0b\0p\0f";

static struct xr_object *object_with_btf(struct xr_arena *arena, bool big_endian, const uint32_t *types, size_t size,
					 struct xr_bytes strings)
{
	const uint32_t header[] = { 24, 0, (uint32_t)size, (uint32_t)size, (uint32_t)strings.size };
	struct xr_object *object = XR_NEW(arena, struct xr_object, 1);
	uint8_t *bytes = xr_alloc(arena, 24 + size + strings.size, 1);

	xr_store_uint(bytes, 2, big_endian, 0xeb9f);
	bytes[2] = 1;
	for (size_t i = 0; i < XR_COUNT(header) + size / 4; i++)
		xr_store_uint(bytes + 4 + 4 * i, 4, big_endian,
			      i < XR_COUNT(header) ? header[i] : types[i - XR_COUNT(header)]);
	memcpy(bytes + 24 + size, strings.data, strings.size);
	*object = (struct xr_object){ .arena = arena,
				      .file_name = "btf",
				      .arch = arch_named(big_endian ? "s390x" : "x86_64"),
				      .btf = { bytes, 24 + size + strings.size } };
	return object;
}

static struct xr_object *base_object(struct xr_arena *arena, bool big_endian)
{
	return object_with_btf(arena, big_endian, base_types, sizeof(base_types),
			       (struct xr_bytes){ (const uint8_t *)base_strings, sizeof(base_strings) });
}

static void test_split_btf(void **state)
{
	/* `const struct s *v`, whose struct and whose name's offset continue the base. */
	const uint32_t types[] = { RECORD(0, XR_BTF_CONST, 0, 2), RECORD(0, XR_BTF_POINTER, 0, 6),
				   RECORD(sizeof(base_strings), XR_BTF_VARIABLE, 0, 7), 0 };
	XR_SCRATCH(arena);
	struct xr_error err;

	(void)state;
	for (int big_endian = 0; big_endian <= 1; big_endian++) {
		struct xr_target target = { .main = base_object(arena, big_endian) };
		struct xr_object *module = object_with_btf(arena, big_endian, types, sizeof(types),
							   (struct xr_bytes){ (const uint8_t *)"v", 2 });
		struct xr_btf *btf;
		struct xr_type type;

		module->kind = XR_OBJECT_MODULE;
		assert_int_equal(xr_btf_of(&target, module, &btf, &err), XR_OK);
		assert_false(xr_btf_function(module->arch, btf, "f", &type));
		assert_true(xr_btf_variable(module->arch, btf, "v", &type));
		assert_string_equal(xr_type_text(arena, type), "const struct s *");
		xr_fields members = xr_type_named_members(arena, xr_type_resolve(type).target);

		assert_int_equal(members.count, 2);
		assert_string_equal(members.items[1].name, "b");
		assert_int_equal(members.items[1].bit_offset, 32);
		assert_int_equal(members.items[1].bit_size, 3);
		assert_true(xr_btf_function(module->arch, target.main->btf_types, "f", &type));
		assert_string_equal(xr_type_text(arena, xr_pointer_to(type)), "struct s *(*)(struct s *, ...)");
	}
}

/* As include/uapi/linux/btf.h has it in 7.3: a kind has 7 bits, a count 24, and a section gives each kind's size. */
static void test_btf_of_a_newer_kernel(void **state)
{
	enum {
		NEW_KIND = 40,
		ITEMS = 0x10001,
		TYPES = 12 + 4 + 4 * ITEMS + 16 + 16,
		LAYOUT = 4 * (NEW_KIND + 1),
		BODY = 32
	};
	static const char strings[] = "\0int\0v";
	const uint32_t head[] = { 0x01eb9f, BODY,	    0,
				  TYPES,    TYPES + LAYOUT, sizeof(strings),
				  TYPES,    LAYOUT,	    RECORD(0, NEW_KIND, ITEMS, 0) };
	const uint32_t tail[] = { RECORD(1, XR_BTF_INT, 0, 4), 32, RECORD(5, XR_BTF_VARIABLE, 0, 2), 0 };
	XR_SCRATCH(arena);
	uint8_t *bytes = xr_alloc(arena, BODY + TYPES + LAYOUT + sizeof(strings), 1);
	struct xr_target target = { .main = base_object(arena, false) };
	struct xr_error err;
	struct xr_btf *btf;
	struct xr_type type;

	(void)state;
	for (size_t i = 0; i < XR_COUNT(head); i++)
		xr_store_uint(bytes + 4 * i, 4, false, head[i]);
	for (size_t i = 0; i < XR_COUNT(tail); i++)
		xr_store_uint(bytes + BODY + TYPES - sizeof(tail) + 4 * i, 4, false, tail[i]);
	bytes[BODY + TYPES + 4 * NEW_KIND] = bytes[BODY + TYPES + 4 * NEW_KIND + 1] = 4;
	memcpy(bytes + BODY + TYPES + LAYOUT, strings, sizeof(strings));
	target.main->btf = (struct xr_bytes){ bytes, BODY + TYPES + LAYOUT + sizeof(strings) };
	assert_int_equal(xr_btf_of(&target, target.main, &btf, &err), XR_OK);
	assert_true(xr_btf_variable(target.main->arch, btf, "v", &type));
	assert_string_equal(xr_type_text(arena, type), "int");
	type.id = 1;
	assert_int_equal(xr_type_resolve(type).kind, XR_TYPE_UNKNOWN);
}

/* Small numbers in each byte make cycles, wrong kinds and references that lead nowhere. */
static void test_damaged_btf(void **state)
{
	size_t refused = 0;
	size_t walked = 0;

	(void)state;
	for (size_t at = 0; at < 24 + sizeof(base_types); at++) {
		for (unsigned byte = 0; byte <= XR_BTF_KIND_COUNT; byte++) {
			XR_SCRATCH(arena);
			struct xr_target target = { .main = base_object(arena, false) };
			struct xr_error err;
			struct xr_btf *btf;

			((uint8_t *)target.main->btf.data)[at] = (uint8_t)byte;
			if (xr_btf_of(&target, target.main, &btf, &err) != XR_OK) {
				assert_row_contains("damaged", err.message, "BTF");
				refused++;
				continue;
			}
			for (uint32_t id = 1; id <= 6; id++, walked++) {
				struct xr_type type = { .arch = target.main->arch, .btf = btf, .id = id };

				xr_type_size(type);
				xr_type_named_members(arena, type);
				assert_in_range(strlen(xr_type_text(arena, type)), 0, 100000);
			}
		}
	}
	assert_true(refused && walked);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_syntax),
		cmocka_unit_test(test_bad_syntax),
		cmocka_unit_test(test_conventions),
		cmocka_unit_test(test_member_of_register),
		cmocka_unit_test(test_split_btf),
		cmocka_unit_test(test_damaged_btf),
		cmocka_unit_test(test_btf_of_a_newer_kernel),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
