/* The pure parts of user-space support: marker operands, and C++ and Rust names. */
#include "unit.h"

#include "args/names/marker.h"
#include "object/demangle.h"

/* The operands are spelt as gcc and clang write them; the registers as the kernel's ptrace tables have them. */
static void test_marker_arguments(void **state)
{
	static const struct {
		const char *arch, *note, *want;
	} rows[] = {
		{ "x86_64", "", "" },
		{ "x86_64", "-4@%edi 8@%rsi 1@%r9b -2@%r15w", "%di:s32 %si:u64 %r9:u8 %r15:s16" },
		{ "x86_64", "1@%al 1@%sil -1@%dl 2@%bx 1@%ah", "%ax:u8 %si:u8 %dx:s8 %bx:u16 %ax:b8@8/16" },
		{ "x86_64", "-4@-20(%rbp) 8@(%rax) -4@$-9 4@$0x10", "-20(%bp):s32 +0(%ax):u64 \\-9:s32 \\16:u32" },
		{ "x86_64", "8@8(%rax,%rdx,4) 8f@%xmm0 8f@-8(%rbp) 16@%rax 8@%fs:16", "? ? -8(%bp):x64 ? ?" },
		{ "x86_64", "%rdi  %rsi", "%di:u64 %si:u64" },
		{ "x86_64", "@ -@ 4@ 4@% 4@( 4@()", "? ? ? ? ?" },
		{ "i386", "-4@%eax 4@12(%esp) 8@16(%ebp) 8@%eax 4@%r8d", "%ax:s32 +12(%sp):u32 +16(%bp):u64 ? ?" },
		{ "arm64", "-4@x1 8@[sp, 24] 4@[x29, #-4] 8@[x3] 4@w30",
		  "%x1:s32 +24(%sp):u64 -4(%x29):u32 +0(%x3):u64 %x30:u32" },
		{ "arm64", "-4@5 8@xzr 8@[x0, x1] 8@x31 8@[x0, #:lo12:a]", "\\5:s32 \\0:u64 ? ? ?" },
		{ "arm", "4@r3 -4@[fp, #-8] 4@#7 4@ip 4@r11 4@[pc, #8]",
		  "%r3:u32 -8(%fp):s32 \\7:u32 %ip:u32 %fp:u32 ?" },
		{ "ppc64le", "-4@3 8@-16(31) -4@i5 8@r9 8@3,4 8@8(0)",
		  "%gpr3:s32 -16(%gpr31):u64 \\5:s32 %gpr9:u64 ? ?" },
		{ "s390x", "8@%r2 -4@164(%r15) -4@-1 8@0(%r1,%r2) 8@%f0", "%r2:u64 +164(%r15):s32 \\-1:s32 ? ?" },
		{ "riscv64", "8@a0 8@s1 8@s2 8@t2 8@t3 -4@-20(s0) 4@zero",
		  "%a0:u64 %s1:u64 %s2:u64 %t2:u64 %t3:u64 -20(%s0):s32 \\0:u32" },
		{ "mips64el", "8@$4 -4@20($sp) 4@$0 -4@12 8@0($fp)",
		  "%r4:u64 +20(%r29):s32 \\0:u32 \\12:s32 +0(%r30):u64" },
		{ "loongarch64", "8@$r4 -4@$r22,-20 8@$a1 4@3", "%r4:u64 -20(%r22):s32 %r5:u64 \\3:u32" },
		{ "sparc64", "8@%o1 8@[%g1+8] 8@[%o0-8] 8@%l0", "%i1:u64 +8(%g1):u64 -8(%i0):u64 ?" },
	};
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		struct xr_object object = { .symtab = xr_symtab_new(arena, (xr_symbol_list){ 0 }, 1) };
		struct xr_site site = { .object = &object, .marker_args = rows[i].note };
		struct xr_text got = { .arena = arena };

		assert_true(xr_arch_from_name(rows[i].arch, (struct xr_arch_hints){ 0 }, &object.arch));
		xr_marker_args args = xr_marker_args_of(arena, &site);

		XR_EACH (arg, &args)
			xr_text_format(&got, "%s%s", arg == args.items ? "" : " ",
				       arg->problem ? "?" : xr_format(arena, "%s:%s", arg->fetch, arg->type));
		assert_row_string(rows[i].note, xr_text_string(&got), rows[i].want);
	}
}

static void test_demangling(void **state)
{
	static const struct {
		const char *mangled, *name, *signature;
	} rows[] = {
		{ "_ZNK3geo6Circle4areaEv", "geo::Circle::area", "geo::Circle::area() const" },
		{ "_ZN3geo5twiceIiEET_S1_", "geo::twice<int>", "geo::twice<int>(int)" },
		{ "_ZN4shop4cart5total17h0123456789abcdefE", "shop::cart::total", "shop::cart::total" },
		{ "_RNvNtCs1234_4shop4cart5clear", "shop::cart::clear", "shop::cart::clear" },
		{ "malloc", NULL, NULL },
		{ "_Z", NULL, NULL },
		{ "_Reset", NULL, NULL },
	};
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		assert_row_string(rows[i].mangled, xr_demangle(arena, rows[i].mangled, false), rows[i].name);
		assert_row_string(rows[i].mangled, xr_demangle(arena, rows[i].mangled, true), rows[i].signature);
	}
}

/* Each template argument is a pair of the one before, so the name doubles 34 times. */
static void test_exponential_name_is_given_up(void **state)
{
	XR_SCRATCH(arena);
	struct xr_text name = { .arena = arena };

	(void)state;
	xr_text_add(&name, "_Z1fI1PIiiE");
	for (const char *last = "123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *last; last++) {
		xr_text_format(&name, "S0_IS%c_S%c_E", *last, *last);
		if (*last == '1')
			assert_string_equal(xr_demangle(arena, xr_format(arena, "%sEvv", xr_text_string(&name)), false),
					    "f<P<int, int>, P<P<int, int>, P<int, int> > >");
	}
	xr_text_add(&name, "Evv");
	assert_null(xr_demangle(arena, xr_text_string(&name), false));
}

static void test_names_fit(void **state)
{
	static const struct {
		const char *wanted, *name;
		enum xr_name_fit want;
	} rows[] = {
		{ "a::f", "a::f(int)", XR_FIT_WHOLE },
		{ "f", "a::f", XR_FIT_TAIL },
		{ "::f", "a::f", XR_FIT_NONE },
		{ "::f", "f", XR_FIT_WHOLE },
		{ "a::f", "ba::f", XR_FIT_NONE },
		{ "b::a::f", "a::f", XR_FIT_NONE },
		{ "a::f(int,char const *)", "a::f(int, char const*)", XR_FIT_WHOLE },
		{ "a::f(int)", "a::f(int, char const*)", XR_FIT_NONE },
		{ "a::f(void)", "a::f() const", XR_FIT_BUT_QUALIFIERS },
		{ "f()", "a::f() const", XR_FIT_TAIL_BUT_QUALIFIERS },
		{ "a::f() const", "a::f() const", XR_FIT_WHOLE },
		{ "a::f()const", "a::f()", XR_FIT_NONE },
		{ "std::vector::at", "std::vector<a::b, std::allocator<a::b> >::at(unsigned long)", XR_FIT_WHOLE },
		{ "f<int>", "f<long>", XR_FIT_NONE },
		{ "a::f", "a::(anonymous namespace)::f(int)", XR_FIT_WHOLE },
		{ "a::f", "a::f[abi:cxx11](int)", XR_FIT_WHOLE },
		{ "a::operator<", "a::operator<(a const&) const", XR_FIT_WHOLE },
		{ "a::operator<", "a::operator<<(int)", XR_FIT_NONE },
		{ "a::operator()", "a::operator()(int)", XR_FIT_WHOLE },
		{ "f::Local::g", "f(int)::Local::g()", XR_FIT_WHOLE },
		{ "<a::T as b::Trait>::m", "<a::T as b::Trait>::m", XR_FIT_WHOLE },
		{ "m", "<a::T as b::Trait>::m", XR_FIT_TAIL },
		{ "a::swap", "a::swap::<u8>", XR_FIT_WHOLE },
		{ "a::swap::<u16>", "a::swap::<u8>", XR_FIT_NONE },
		{ "a::", "a", XR_FIT_NONE },
		{ "f(((", "f[abi:", XR_FIT_NONE },
	};
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		struct xr_qualified_name wanted = xr_split_name(arena, rows[i].wanted);

		assert_row_int(rows[i].wanted, xr_fit_of_name(&wanted, rows[i].name), rows[i].want);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_marker_arguments),
		cmocka_unit_test(test_demangling),
		cmocka_unit_test(test_exponential_name_is_given_up),
		cmocka_unit_test(test_names_fit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
