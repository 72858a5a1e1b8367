#include "unit.h"

#include "object/symbol_name.h"

static void test_source_names_and_roles(void **state)
{
	static const struct {
		const char *symbol, *source;
		enum xr_symbol_role role;
	} rows[] = {
		{ "vfs_read", "vfs_read", XR_ROLE_WHOLE },
		{ ".vfs_read", "vfs_read", XR_ROLE_WHOLE },
		{ ".f.constprop.0.isra.0", "f", XR_ROLE_CLONE },
		{ "f.llvm.8412", "f", XR_ROLE_CLONE },
		{ "f$011dbae6b0ab133d983b63fc24e9e710", "f", XR_ROLE_CLONE },
		{ "f$011dbae6b0ab133d983b63fc24e9e710.cfi_jt", "f", XR_ROLE_PADDING },
		{ "f$011d", "f$011d", XR_ROLE_WHOLE },
		{ "f.part.0.isra.0", "f", XR_ROLE_PART },
		{ "f.part.0.cold", "f", XR_ROLE_COLD },
		{ "__pfx_f.isra.0", "__pfx_f", XR_ROLE_PADDING },
		{ "main.partition", "main.partition", XR_ROLE_WHOLE },
		{ "memcpy@GLIBC_2.2.5", "memcpy@GLIBC_2.2.5", XR_ROLE_WHOLE },
	};
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		assert_row_string(rows[i].symbol, xr_source_name(arena, rows[i].symbol), rows[i].source);
		assert_row_int(rows[i].symbol, xr_symbol_role(rows[i].symbol), rows[i].role);
	}
}

static void test_names_that_kallsyms_omits(void **state)
{
	static const char *const omitted[] = { "$a",
					       ".L12",
					       "L0\001",
					       "__crc_f",
					       "__kvm_nvhe_$x",
					       "__pi___kcfi_typeid_f",
					       "__AArch64ADRPThunk_f",
					       "__f_veneer",
					       "00000012.long_branch.f" };
	static const char *const kept[] = { ".f", "L0_cache", "__crc32c_le", "__kvm_nvhe_f", "__pi_memcpy", "veneer" };

	(void)state;
	for (size_t i = 0; i < XR_COUNT(omitted); i++)
		assert_row_int(omitted[i], xr_kallsyms_omits(omitted[i]), true);
	for (size_t i = 0; i < XR_COUNT(kept); i++)
		assert_row_int(kept[i], xr_kallsyms_omits(kept[i]), false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_source_names_and_roles),
		cmocka_unit_test(test_names_that_kallsyms_omits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
