/* Finding an ABI by name and by ELF header, and what its table says. */
#include "unit.h"

#include "arch/abi.h"

#include <elf.h>

static const char *const main_names[] = { "x86_64",  "i386",	"arm",	       "armeb",	      "arm64",
					  "arm64be", "ppc32",	"ppc64-elfv1", "ppc64-elfv2", "ppc64le",
					  "s390x",   "mips32",	"mips32el",    "mips64",      "mips64el",
					  "riscv32", "riscv64", "loongarch64", "sparc64" };

static struct xr_arch arch_named(const char *name)
{
	struct xr_arch arch = { 0 };

	assert_row_int(name, xr_arch_from_name(name, (struct xr_arch_hints){ 0 }, &arch), true);
	return arch;
}

static void test_names_with_hints(void **state)
{
	static const struct {
		const char *typed;
		struct xr_arch_hints hints;
		const char *want;
	} rows[] = {
		{ "amd64", { 8, false }, "x86_64" },
		{ "AMD64", { 0, false }, "x86_64" },
		{ "x86", { 8, false }, "x86_64" },
		{ "x86", { 4, false }, "i386" },
		{ "i686", { 8, false }, NULL },
		{ "x86_64", { 4, false }, NULL },
		{ "armv7l", { 4, false }, "arm" },
		{ "armv7b", { 4, false }, "armeb" },
		{ "aarch64_be", { 8, false }, "arm64be" },
		{ "ppc64", { 8, true }, "ppc64" },
		{ "ppc64", { 8, false }, "ppc64-elfv2" },
		{ "ppc64-elfv1", { 8, false }, "ppc64" },
		{ "ppc64el", { 8, false }, "ppc64le" },
		{ "ppc64le", { 8, true }, NULL },
		{ "s390x", { 8, true }, NULL },
		{ "powerpc", { 4, false }, "ppc32" },
		{ "powerpc", { 8, true }, "ppc64" },
		{ "powerpc", { 8, false }, "ppc64le" },
		{ "mips", { 4, false }, "mips" },
		{ "mipsel", { 8, false }, "mips64el" },
		{ "mips32el", { 8, false }, "mipsel" }, /* nm prints ffffffff80100000 for a 32-bit kernel */
		{ "mips64", { 4, false }, NULL },
		{ "riscv", { 4, false }, "riscv32" },
		{ "loong64", { 8, false }, "loongarch64" },
		{ "sparc", { 8, false }, "sparc64" },
		{ "sparc", { 4, false }, NULL },
		{ "arm6", { 0, false }, NULL },
		{ "", { 0, false }, NULL },
	};

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		struct xr_arch arch;
		bool found = xr_arch_from_name(rows[i].typed, rows[i].hints, &arch);

		assert_row_string(rows[i].typed, found ? xr_arch_name(arch) : NULL, rows[i].want);
	}
}

static void test_which_names_fit_an_elf(void **state)
{
	static const struct {
		const char *arch, *typed;
		bool fits;
	} rows[] = {
		{ "mips64el", "mips", true },	  { "mips64el", "mips64", true },
		{ "mips64", "mips64el", false },  { "mips32", "mipsel", false },
		{ "ppc64le", "powerpc", true },	  { "ppc64le", "ppc64", false },
		{ "ppc64-elfv2", "ppc64", true }, { "ppc64-elfv1", "ppc64-elfv2", false },
		{ "armeb", "arm", true },	  { "armeb", "armhf", false },
		{ "arm64", "arm", false },	  { "i386", "amd64", false },
	};

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++)
		assert_row_int(rows[i].typed, xr_arch_has_name(arch_named(rows[i].arch), rows[i].typed), rows[i].fits);
}

static void test_elf_headers(void **state)
{
	static const struct {
		const char *name;
		uint16_t machine;
		uint8_t word_size;
		bool big_endian;
		uint32_t flags;
		const char *want;
	} rows[] = {
		{ "ELFv1", EM_PPC64, 8, true, 1, "ppc64" },
		{ "ELFv1 that does not say so", EM_PPC64, 8, true, 0, "ppc64" },
		{ "big-endian ELFv2", EM_PPC64, 8, true, 2, "ppc64-elfv2" },
		{ "ELFv2 that does not say so", EM_PPC64, 8, false, 0, "ppc64le" },
		{ "o32", EM_MIPS, 4, false, 0x70001001, "mipsel" },
		{ "n32", EM_MIPS, 4, false, 0x80000021, NULL },
		{ "x32", EM_X86_64, 4, false, 0, NULL },
		{ "31-bit s390", EM_S390, 4, true, 0, NULL },
		{ "big-endian x86", EM_X86_64, 8, true, 0, NULL },
		{ "m68k", EM_68K, 4, true, 0, NULL },
	};

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		struct xr_arch arch;
		bool found =
			xr_arch_from_elf(rows[i].machine, rows[i].word_size, rows[i].big_endian, rows[i].flags, &arch);

		assert_row_string(rows[i].name, found ? xr_arch_name(arch) : NULL, rows[i].want);
	}
}

static void check_convention(const char *name, const struct xr_abi *abi, const struct xr_calling_convention *calls)
{
	for (size_t i = 0; i < calls->argument_register_count; i++)
		assert_row_int(name,
			       calls->argument_registers[i] < abi->register_count &&
				       abi->registers[calls->argument_registers[i]],
			       true);
}

/* What the rest of the library takes for granted of any table. */
static void test_tables_are_whole(void **state)
{
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(main_names); i++) {
		struct xr_arch arch = arch_named(main_names[i]);
		const struct xr_abi *abi = arch.abi;
		const char *name = xr_arch_name(arch);

		assert_row_int(name, xr_arch_has_name(arch, name), true);
		assert_row_int(name, xr_arch_has_name(arch, abi->kernel_arch), true);
		assert_row_contains(name, xr_arch_names(arena), name);
		assert_row_int(name, abi->decode && abi->parse_operand && abi->kernel_witness, true);
		assert_row_int(name, abi->other_registers && abi->syscall_prefixes && abi->kprobes.blacklisted, true);
		assert_row_int(name, abi->instruction_align && abi->uprobe_align && abi->kprobes.ftrace_site_size,
			       true);
		check_convention(name, abi, abi->kernel_calls);
		check_convention(name, abi, abi->user_calls);
		for (const struct xr_spelling *spelling = abi->spellings; spelling->name; spelling++)
			if (spelling->order == (abi->big_endian ? XR_LITTLE_ENDIAN : XR_BIG_ENDIAN))
				assert_row_int(spelling->name, abi->swapped_name != NULL, true);
	}
}

/* The numbers are each psABI's, and the names those of the kernel's ptrace tables. */
static void test_registers_by_role(void **state)
{
	static const struct {
		const char *arch, *want; /* the stack pointer, the result, and the kernel's arguments */
	} rows[] = {
		{ "x86_64", "sp ax di si dx cx r8 r9" },
		{ "i386", "sp ax ax dx cx" },
		{ "arm", "sp r0 r0 r1 r2 r3" },
		{ "arm64", "sp x0 x0 x1 x2 x3 x4 x5 x6 x7" },
		{ "ppc32", "gpr1 gpr3 gpr3 gpr4 gpr5 gpr6 gpr7 gpr8 gpr9 gpr10" },
		{ "s390x", "r15 r2 r2 r3 r4 r5 r6" },
		{ "mips32", "r29 r2 r4 r5 r6 r7" },
		{ "mips64", "r29 r2 r4 r5 r6 r7 r8 r9 r10 r11" },
		{ "riscv64", "sp a0 a0 a1 a2 a3 a4 a5 a6 a7" },
		{ "loongarch64", "r3 r4 r4 r5 r6 r7 r8 r9 r10 r11" },
		{ "sparc64", "i6 i0 i0 i1 i2 i3 i4 i5" },
	};
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		const struct xr_abi *abi = arch_named(rows[i].arch).abi;
		struct xr_text text = { .arena = arena };

		xr_text_format(&text, "%s %s", abi->registers[abi->stack_pointer],
			       abi->registers[abi->result_register]);
		for (size_t n = 0; n < abi->kernel_calls->argument_register_count; n++)
			xr_text_format(&text, " %s", abi->registers[abi->kernel_calls->argument_registers[n]]);
		assert_row_string(rows[i].arch, xr_text_string(&text), rows[i].want);
	}
}

static void test_code_addresses(void **state)
{
	static const uint8_t local_entries[] = { 0, 0, 4, 8, 16, 32, 64, 0 };
	struct xr_code_address thumb = arch_named("arm").abi->code_address(0xc0009001, 0);

	(void)state;
	assert_int_equal(thumb.address, 0xc0009000);
	assert_true(thumb.thumb);
	assert_false(arch_named("arm").abi->code_address(0xc0009000, 0).thumb);
	for (size_t i = 0; i < XR_COUNT(local_entries); i++)
		assert_int_equal(arch_named("ppc64le").abi->code_address(0, (uint8_t)(i << 5 | STV_HIDDEN)).local_entry,
				 local_entries[i]);
}

static void test_ftrace_site_offsets(void **state)
{
	const uint32_t nop = 0xd503201f, bti = 0xd503245f, paciasp = 0xd503233f, bl = 0x94000010, ori = 0x60000000;
	const struct {
		const char *name, *arch;
		uint32_t words[4];
		unsigned older, want;
	} rows[] = {
		{ "mcount", "arm64", { bl }, 0, 0 },
		{ "patchable", "arm64", { nop, nop, paciasp }, 0, 4 },
		{ "patchable, then jump labels", "arm64", { nop, nop, nop, nop }, 0, 4 },
		{ "BTI", "arm64", { bti, nop, nop }, 0, 8 },
		{ "mcount", "ppc64le", { 0x48000011, ori }, XR_SITES_IN_LINE, 0 },
		{ "patchable", "ppc64le", { ori, ori }, XR_SITES_IN_LINE, 4 },
		{ "out of line, then a jump label", "ppc64le", { ori, ori }, 0, 0 },
		{ "clang's global entry", "ppc64le", { 0x3c4c0100, 0x38420100, ori }, 0, 8 },
	};

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		uint8_t bytes[sizeof(rows[i].words)];

		for (size_t n = 0; n < XR_COUNT(rows[i].words); n++)
			xr_store_uint(bytes + 4 * n, 4, false, rows[i].words[n]);
		assert_row_int(rows[i].name,
			       arch_named(rows[i].arch)
				       .abi->kprobes.ftrace_site_offset(&(struct xr_function_code){
					       .bytes = { bytes, sizeof(bytes) }, .older = rows[i].older }),
			       rows[i].want);
	}
}

static void test_disabled_ftrace_sites(void **state)
{
	static const struct {
		const char *name, *arch;
		uint8_t before[8], after[8];
	} rows[] = {
		{ "bl", "thumb2", { 0xff, 0xf7, 0xfe, 0xff }, { 0x0d, 0xf1, 0x04, 0x0d } },
		{ "nop.w", "thumb2", { 0xaf, 0xf3, 0x00, 0x80 }, { 0xaf, 0xf3, 0x00, 0x80 } },
		{ "jal", "mips64el", { 0x10, 0x00, 0x04, 0x0c }, { 0 } },
		{ "lui", "mips64", { 0x3c, 0x03, 0x00, 0x00 }, { 0x10, 0x00, 0x00, 0x05 } },
		{ "c.nop", "riscv64", { 1, 0, 1, 0, 1, 0, 1, 0 }, { 0x13, 0, 0, 0, 0x13, 0, 0, 0 } },
	};

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		struct xr_arch arch = arch_named(rows[i].arch);
		uint8_t site[sizeof(rows[i].before)];

		memcpy(site, rows[i].before, sizeof(site));
		arch.abi->kprobes.disable_ftrace_site(site, 3, arch.big_endian);
		assert_row_int(rows[i].name, memcmp(site, rows[i].before, sizeof(site)), 0);
		arch.abi->kprobes.disable_ftrace_site(site, sizeof(site), arch.big_endian);
		assert_row_int(rows[i].name, memcmp(site, rows[i].after, sizeof(site)), 0);
	}
}

static bool is_the_symbol(const void *context, const char *name)
{
	return xr_equal(context, name);
}

static void test_witnesses(void **state)
{
	(void)state;
	assert_string_equal(xr_kernel_arch_shown_by(is_the_symbol, "s390_handle_mcck"), "s390");
	assert_null(xr_kernel_arch_shown_by(is_the_symbol, "vfs_read"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_names_with_hints),    cmocka_unit_test(test_which_names_fit_an_elf),
		cmocka_unit_test(test_elf_headers),	    cmocka_unit_test(test_tables_are_whole),
		cmocka_unit_test(test_registers_by_role),   cmocka_unit_test(test_code_addresses),
		cmocka_unit_test(test_ftrace_site_offsets), cmocka_unit_test(test_disabled_ftrace_sites),
		cmocka_unit_test(test_witnesses),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
