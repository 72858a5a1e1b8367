/* Relocation must give the bytes that a linker gives. */
#include "unit.h"

#include "object/relocate.h"

static const char *const abis[] = { "x86_64", "i386",	  "arm",	 "armeb",   "arm-thumb2",  "arm64",  "arm64be",
				    "ppc32",  "ppc64",	  "ppc64-elfv2", "ppc64le", "s390x",	   "mips",   "mipsel",
				    "mips64", "mips64el", "riscv32",	 "riscv64", "loongarch64", "sparc64" };

static struct xr_elf *open_elf(struct xr_arena *arena, const char *path)
{
	struct xr_error err;
	struct xr_file file;
	struct xr_elf *elf = NULL;

	assert_row_int(path, xr_file_load(arena, path, &file, &err), XR_OK);
	assert_row_int(path, xr_elf_open(arena, &file, &elf, &err), XR_OK);
	return elf;
}

static uint64_t symbol_value(const struct xr_elf *elf, const char *name)
{
	struct xr_elf_symbols symbols = xr_elf_symbols(elf, xr_elf_section_of_type(elf, SHT_SYMTAB));
	struct xr_elf_symbol symbol;

	for (size_t i = 0; xr_elf_symbol(&symbols, i, &symbol); i++)
		if (xr_equal(symbol.name, name))
			return symbol.value;
	fail_msg("%s has no %s", elf->file.name, name);
	return 0;
}

static struct xr_bytes loaded_bytes(struct xr_arena *arena, const struct xr_elf *elf, uint64_t address, uint64_t size)
{
	struct xr_error err;
	struct xr_bytes bytes;

	assert_row_int(elf->file.name, xr_relocated_bytes(arena, elf, address, size, &bytes, &err), XR_OK);
	return bytes;
}

static uint64_t loaded_word(struct xr_arena *arena, const struct xr_elf *elf, uint64_t address)
{
	struct xr_bytes bytes = loaded_bytes(arena, elf, address, elf->arch.abi->word_size);

	assert_non_null(bytes.data);
	return xr_load_uint(bytes.data, bytes.size, elf->arch.big_endian);
}

static enum xr_code relocate_copy(struct xr_arena *arena, const struct xr_elf *elf, const struct xr_section *section,
				  struct xr_bytes *out, struct xr_error *err)
{
	uint8_t *copy = xr_memdup(arena, section->bytes.data, section->bytes.size);

	*out = (struct xr_bytes){ copy, section->bytes.size };
	return xr_relocate_section(elf, section, copy, out->size, err);
}

static void place_as_linked(struct xr_elf *module, const struct xr_elf *linked)
{
	XR_EACH (section, &module->sections) {
		const struct xr_section *placed = xr_elf_section(linked, section->name);

		section->address = placed ? placed->address : 0;
	}
}

static void test_modules_match_the_linker(void **state)
{
	static const char *const names[] = { ".debug_info",	".debug_line",	   ".debug_frame",	 ".debug_addr",
					     ".debug_loclists", ".debug_rnglists", ".debug_str_offsets", "__jump_table",
					     "__bug_table",	"__ex_table",	   "_kprobe_blacklist" };

	(void)state;
	for (size_t i = 0; i < XR_COUNT(abis); i++) {
		XR_SCRATCH(arena);
		struct xr_elf *module = open_elf(arena, fixture_path("%s/demo.ko", abis[i]));
		const struct xr_elf *linked = open_elf(arena, fixture_path("relocate/%s.linked", abis[i]));
		size_t changed = 0;

		place_as_linked(module, linked);
		for (size_t n = 0; n < XR_COUNT(names); n++) {
			const struct xr_section *section = xr_elf_section(module, names[n]);
			const char *row = xr_format(arena, "%s of %s", names[n], abis[i]);
			struct xr_error err;
			struct xr_bytes got;

			if (!section)
				continue;
			assert_row_int(row, relocate_copy(arena, module, section, &got, &err), XR_OK);
			assert_row_int(row, xr_bytes_equal(got, xr_elf_section(linked, names[n])->bytes), true);
			changed += !xr_bytes_equal(got, section->bytes);
		}
		assert_row_int(abis[i], changed >= 5, true);
	}
}

/* arm64's slot is zero in the file, arm64be's is in RELR, and x86_64 keeps records that are already applied. */
static void test_pointers_in_tables(void **state)
{
	(void)state;
	for (size_t i = 0; i < XR_COUNT(abis); i++) {
		XR_SCRATCH(arena);
		const struct xr_elf *kernel = open_elf(arena, fixture_path("%s/vmlinux", abis[i]));
		const struct xr_elf *module = open_elf(arena, fixture_path("%s/demo.ko", abis[i]));

		assert_row_int(abis[i], loaded_word(arena, kernel, symbol_value(kernel, "__start_kprobe_blacklist")),
			       symbol_value(kernel, "do_trap"));
		assert_row_int(abis[i],
			       loaded_word(arena, module, xr_elf_section(module, "_kprobe_blacklist")->address),
			       symbol_value(module, "demo_fault"));
	}
}

static void test_descriptors(void **state)
{
	XR_SCRATCH(arena);
	const struct xr_elf *kernel = open_elf(arena, fixture_path("ppc64/vmlinux"));
	const struct xr_elf *module = open_elf(arena, fixture_path("ppc64/demo.ko"));

	(void)state;
	assert_int_equal(loaded_word(arena, kernel, symbol_value(kernel, "do_fork")), 0xc0000000000ab430);
	assert_int_equal(loaded_word(arena, module, symbol_value(module, "demo_ioctl")),
			 symbol_value(module, ".demo_ioctl"));
}

static void test_dynamic_symbols(void **state)
{
	static const char *const files[] = { "relocate/s390x.so", "relocate/i386.so" };
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(files); i++) {
		const struct xr_elf *elf = open_elf(arena, fixture_path("%s", files[i]));

		assert_row_int(files[i], loaded_word(arena, elf, symbol_value(elf, "pointer")),
			       symbol_value(elf, "target") + 5);
	}
}

static void test_any_part_of_a_table(void **state)
{
	XR_SCRATCH(arena);
	const struct xr_elf *elf = open_elf(arena, fixture_path("riscv64/demo.ko"));
	const struct xr_section *table = xr_elf_section(elf, "__jump_table");
	struct xr_bytes whole = loaded_bytes(arena, elf, table->address, table->size);

	(void)state;
	assert_false(xr_bytes_equal(whole, table->bytes));
	for (size_t at = 0; at < whole.size; at++)
		for (size_t size = 1; at + size <= whole.size; size++)
			assert_true(xr_bytes_equal(loaded_bytes(arena, elf, table->address + at, size),
						   xr_slice(whole, at, size)));
	assert_null(loaded_bytes(arena, elf, table->address, table->size + 1).data);
	assert_null(loaded_bytes(arena, elf, table->address + 1, UINT64_MAX).data);
	assert_null(loaded_bytes(arena, elf, xr_elf_section(elf, ".bss")->address, 1).data);
}

static void test_damage_is_named(void **state)
{
	static const struct {
		size_t at, width; /* in the first record */
		int64_t value;	  /* if negative, from the section's end */
		const char *want;
	} rows[] = {
		{ offsetof(Elf64_Rela, r_offset), 8, INT64_MAX, "lies outside the section" },
		{ offsetof(Elf64_Rela, r_offset), 8, -1, "runs past the end" },
		{ offsetof(Elf64_Rela, r_info), 4, 250, "type 250, which is not known for x86_64" },
		{ offsetof(Elf64_Rela, r_info) + 4, 4, 100000, "symbol that is missing" },
	};

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		XR_SCRATCH(arena);
		const struct xr_elf *elf = open_elf(arena, fixture_path("x86_64/demo.ko"));
		const struct xr_section *section = xr_elf_section(elf, ".debug_info");
		uint8_t *record = (uint8_t *)xr_elf_section(elf, ".rela.debug_info")->bytes.data;
		struct xr_error err;
		struct xr_bytes got;

		xr_store_uint(record + rows[i].at, rows[i].width, false,
			      (uint64_t)rows[i].value + (rows[i].value < 0 ? section->size : 0));
		assert_row_int(rows[i].want, relocate_copy(arena, elf, section, &got, &err), XR_E_FORMAT);
		assert_row_contains(rows[i].want, err.message, rows[i].want);
		assert_row_contains(rows[i].want, err.message, ".debug_info");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_modules_match_the_linker),
		cmocka_unit_test(test_pointers_in_tables),
		cmocka_unit_test(test_descriptors),
		cmocka_unit_test(test_dynamic_symbols),
		cmocka_unit_test(test_any_part_of_a_table),
		cmocka_unit_test(test_damage_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
