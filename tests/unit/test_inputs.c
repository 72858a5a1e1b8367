#include "unit.h"

#include "input/boot_image.h"
#include "input/config.h"
#include "input/stream.h"
#include "object/strip.h"
#include "target/file_names.h"

static struct xr_bytes bytes_of(const char *text)
{
	return (struct xr_bytes){ (const uint8_t *)text, strlen(text) + 1 };
}

static void test_peeking_and_consuming_lose_no_byte(void **state)
{
	enum {
		SIZE = 3000000
	};
	XR_SCRATCH(arena);
	uint8_t *data = xr_alloc(arena, SIZE, 1);
	uint32_t random = 1;
	struct xr_error err;

	(void)state;
	for (size_t i = 0; i < SIZE; i++)
		data[i] = (uint8_t)((random = random * 1664525 + 1013904223) >> 24);
	struct xr_stream *stream = xr_stream_of_bytes(arena, "data", (struct xr_bytes){ data, SIZE });

	for (size_t position = 0; position < SIZE;) {
		random = random * 1664525 + 1013904223;
		size_t wanted = 1 + (random >> (13 + position % 16));

		assert_int_equal(xr_stream_peek(stream, wanted, &err), XR_OK);
		assert_in_range(stream->pending.size, XR_MIN(wanted, SIZE - position), SIZE - position);
		assert_memory_equal(stream->pending.data, data + position, stream->pending.size);
		size_t taken = 1 + (random >> 4) % stream->pending.size;

		xr_stream_consume(stream, taken);
		position += taken;
	}
	assert_int_equal(xr_stream_skip(stream, 1, &err), XR_E_FORMAT);
}

static void test_names_in_a_tree(void **state)
{
	static const struct {
		const char *path;
		bool module, kernel_file;
		const char *release;
	} rows[] = {
		{ "/lib/modules/6.1.0-50-arm64/kernel/loop.ko", true, false, "6.1.0-50-arm64" },
		{ "/usr/lib/debug/lib/modules/5.14.0.el9/fs/xfs.ko.debug", true, false, "5.14.0.el9" },
		{ "modules/loop.ko.zst", true, false, NULL },
		{ "drivers/.loop.ko.cmd", false, false, NULL },
		{ "/boot/vmlinuz-6.12.1+deb13", false, true, "6.12.1+deb13" },
		{ "/boot/vmlinuz-linux", false, true, NULL },
		{ "/boot/config-6.1.0.gz", false, true, "6.1.0" },
		{ "/lib/modules/6.9.1/vmlinuz", false, true, "6.9.1" },
		{ "arch/arm64/boot/Image.gz", false, true, NULL },
		{ ".config", false, true, NULL },
		{ "vmlinux.o", false, false, NULL },
		{ "kernel/kallsyms.c", false, false, NULL },
		{ "configure", false, false, NULL },
	};
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++) {
		const char *path = rows[i].path;

		assert_row_int(path, xr_named_like_module(xr_base_name(path)), rows[i].module);
		assert_row_int(path, xr_named_like_kernel_file(xr_base_name(path)), rows[i].kernel_file);
		assert_row_string(path, xr_release_in_path(arena, path), rows[i].release);
	}
}

static void test_config_as_people_save_it(void **state)
{
	static const char text[] =
		"\xef\xbb\xbf$ zcat /proc/config.gz\r\n# Linux/arm64 6.1.0 Kernel Configuration\r\n\r\n"
		"  CONFIG_KPROBES=y \r\n# CONFIG_KALLSYMS_ALL is not set\r\nCONFIG_NAME=\"a b\"\r\n"
		"CONFIG_QUOTE=\"";
	struct xr_bytes config = { (const uint8_t *)text, strlen(text) };
	XR_SCRATCH(arena);
	const struct xr_map *settings = xr_config_settings(arena, config);

	(void)state;
	assert_true(xr_is_config(config));
	assert_string_equal(xr_config_arch(arena, config), "arm64");
	assert_string_equal(xr_map_get(settings, "KPROBES"), "y");
	assert_string_equal(xr_map_get(settings, "NAME"), "a b");
	assert_string_equal(xr_map_get(settings, "QUOTE"), "\"");
	assert_null(xr_map_get(settings, "KALLSYMS_ALL"));
}

static void test_banner_is_the_numbered_one(void **state)
{
	static const char text[] = "Linux version %s\0Linux version 6.1.0 (a@b) (cc) # SMP\n\0"
				   "Linux version 6.1.0 (a@b) (cc) #7 SMP\n";
	XR_SCRATCH(arena);
	const char *banner = xr_find_banner(arena, (struct xr_bytes){ (const uint8_t *)text, sizeof(text) });

	(void)state;
	assert_string_equal(banner, "Linux version 6.1.0 (a@b) (cc) #7 SMP");
	assert_string_equal(xr_banner_release(arena, banner), "6.1.0");
	assert_null(xr_find_banner(arena, bytes_of("Linux version ")));
}

static void test_stripping_keeps_all_but_dwarf(void **state)
{
	static const char *const abis[] = { "x86_64", "arm", "mips", "s390x" };
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(abis); i++) {
		struct xr_elf *whole, *stripped;
		struct xr_error err;
		struct xr_file file;

		assert_int_equal(xr_file_load(arena, fixture_path("%s/demo.ko", abis[i]), &file, &err), XR_OK);
		assert_int_equal(xr_elf_open(arena, &file, &whole, &err), XR_OK);
		file.bytes = xr_strip_dwarf(arena, whole);
		assert_int_equal(xr_elf_open(arena, &file, &stripped, &err), XR_OK);
		assert_row_int(abis[i], xr_elf_has_dwarf(stripped), false);
		assert_row_int(abis[i], stripped->sections.count, whole->sections.count);
		XR_EACH (section, &whole->sections) {
			const struct xr_section *copy = &stripped->sections.items[section - whole->sections.items];

			if (!strstr(section->name, ".debug_"))
				assert_row_int(section->name, xr_bytes_equal(copy->bytes, section->bytes), true);
			assert_row_int(section->name, copy->address, section->address);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_peeking_and_consuming_lose_no_byte),
		cmocka_unit_test(test_names_in_a_tree),
		cmocka_unit_test(test_config_as_people_save_it),
		cmocka_unit_test(test_banner_is_the_numbered_one),
		cmocka_unit_test(test_stripping_keeps_all_but_dwarf),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
