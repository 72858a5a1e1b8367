/*
 * The raw DWARF reader and its short cuts, against a plain walk through libdw.
 * With no arguments it checks the fixtures; `test_dwarf FILE...` checks those files.
 */
#include "unit.h"

#include "dwarf/lines/source.h"
#include "dwarf/lines/statements.h"
#include "dwarf/search.h"
#include "dwarf/state.h"
#include "raw_dwarf/byte_search.h"
#include "raw_dwarf/line_table.h"

#include <dwarf.h>
#include <glob.h>

enum {
	GLOBS_ALONE = 12,
	NAMES_ALONE = 48,
	NAMES_TOGETHER = 300,
	FILES_SOUGHT = 48,
	UNITS_DECODED = 64,
};

static const char *const *given_files;

struct instance {
	const char *name, *file;
	uint64_t offset, entry;
	int line;
};

typedef XR_VEC(struct instance) instances;

struct subject {
	const char *path;
	struct xr_arena *arena;
	struct xr_object *object;
	struct xr_dwarf *dwarf;
	xr_dies units; /* the skeleton of a split one */
	instances all;
	struct xr_map by_name;
	xr_strings names;
};

/* ---- The reference ---- */

static bool entry_of(Dwarf_Die *die, Dwarf_Addr *entry)
{
	Dwarf_Addr base, end;

	return dwarf_entrypc(die, entry) == 0 || dwarf_ranges(die, 0, &base, entry, &end) > 0;
}

static bool is_code(const struct subject *subject, uint64_t address)
{
	const struct xr_section *section = xr_elf_section_at(subject->object->debug, address);

	return address && section && (section->flags & SHF_EXECINSTR);
}

static void record(struct subject *subject, Dwarf_Die *die, uint64_t entry)
{
	/* libdw 0.188 aborts if asked for the file of a split unit's DIE. */
	bool is_split = dwarf_cu_getdwarf(die->cu) != xr_dwarf_handle(subject->dwarf);
	struct instance found = { dwarf_diename(die), is_split ? NULL : dwarf_decl_file(die), dwarf_dieoffset(die),
				  entry, 0 };

	if (!found.name)
		return;
	dwarf_decl_line(die, &found.line);
	instances *namesakes = xr_map_get(&subject->by_name, found.name);

	if (!namesakes) {
		namesakes = XR_NEW(subject->arena, instances, 1);
		xr_map_put(subject->arena, &subject->by_name, found.name, namesakes);
		XR_PUSH(subject->arena, &subject->names, found.name);
	}
	XR_PUSH(subject->arena, namesakes, found);
	XR_PUSH(subject->arena, &subject->all, found);
}

static void walk(struct subject *subject, Dwarf_Die *parent, Dwarf_Die *function) /* NOLINT(misc-no-recursion) */
{
	Dwarf_Die die;
	Dwarf_Addr entry;

	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		Dwarf_Die *holder = function;
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			holder = entry_of(&die, &entry) && is_code(subject, entry) ? &die : NULL;
		if (holder && (tag == DW_TAG_subprogram || (tag == DW_TAG_inlined_subroutine &&
							    entry_of(&die, &entry) && dwarf_haspc(holder, entry) > 0)))
			record(subject, &die, entry);
		walk(subject, &die, holder);
	}
}

static void open_subject(struct subject *subject)
{
	const char *const paths[] = { subject->path, NULL };
	const struct xr_target_opts opts = { .size = sizeof(opts), .paths = paths };
	struct xr_target *target;
	xr_objects objects = { 0 };
	struct xr_error err;
	Dwarf_Die root, split;
	uint8_t type;

	if (xr_target_load(subject->arena, &opts, &target, &err) ||
	    xr_target_objects(subject->arena, target, "*", &objects, &err))
		fail_msg("%s: %s", subject->path, err.message);
	XR_EACH (object, &objects)
		subject->object = *object;
	assert_row_int(subject->path, xr_dwarf_of(target, subject->object, &subject->dwarf, &err), XR_OK);
	assert_non_null(subject->dwarf);
	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(xr_dwarf_handle(subject->dwarf), unit, &unit, NULL, &type, &root, &split) == 0;) {
		XR_PUSH(subject->arena, &subject->units, root);
		walk(subject, type == DW_UT_skeleton ? &split : &root, NULL);
	}
	assert_true(subject->all.count > 0);
}

/* ---- Comparing ---- */

static void compare(struct subject *subject, const char *pattern, const instances *want)
{
	XR_SCRATCH(scratch);
	const char *row = xr_format(scratch, "%s in %s", pattern, subject->path);
	struct xr_error err;
	xr_scopes found;
	size_t count = 0;

	assert_row_int(row, xr_dwarf_find_functions(subject->dwarf, pattern, &found, &err), XR_OK);
	XR_EACH (scope, &found) {
		struct xr_source_line declared;

		if (!xr_is_glob(pattern) && (!(*scope)->name || !xr_equal((*scope)->name, pattern)))
			continue; /* found by its linkage name */
		if (count++ >= want->count)
			continue;
		const struct instance *instance = &want->items[count - 1];

		assert_row_string(row, (*scope)->name, instance->name);
		assert_row_int(row, (*scope)->die.offset, instance->offset);
		assert_row_int(row, (*scope)->entry, instance->entry);
		assert_row_int(row, xr_dwarf_source_of(subject->dwarf, (*scope)->declared, &declared, &err), XR_OK);
		assert_row_int(row, declared.line, instance->line);
		if (instance->file)
			assert_row_string(row, xr_base_name(declared.path), xr_base_name(instance->file));
	}
	assert_row_int(row, count, want->count);
}

static size_t stride(size_t count, size_t most)
{
	return count / most + 1;
}

static void compare_name(struct subject *subject, const char *name)
{
	compare(subject, name, xr_map_get(&subject->by_name, name));
}

/* A glob is sought through the strings that it matches: few for a long prefix, many for a short one. */
static void compare_prefix(struct subject *subject, const char *name, size_t length)
{
	const char *prefix = xr_strndup(subject->arena, name, XR_MIN(length, strlen(name)));
	instances want = { 0 };

	if (!xr_is_identifier(prefix))
		return;
	XR_EACH (instance, &subject->all)
		if (xr_starts_with(instance->name, prefix))
			XR_PUSH(subject->arena, &want, *instance);
	compare(subject, xr_format(subject->arena, "%s*", prefix), &want);
}

/* Answers are remembered, so each name takes the first of these paths that asks for it. */
static void check_names(struct subject *subject)
{
	const xr_strings *names = &subject->names;
	const size_t alone = stride(names->count, NAMES_ALONE), together = stride(names->count, NAMES_TOGETHER);

	XR_EACH (name, names)
		if (strlen(*name) <= 2)
			compare_name(subject, *name);
	for (size_t i = 0; i < names->count; i += alone)
		compare_name(subject, names->items[i]);
	for (size_t i = 0, turn = 0; i < names->count; i += stride(names->count, GLOBS_ALONE))
		compare_prefix(subject, names->items[i], 4 + turn++ % 6);
	for (size_t i = 1; i < names->count; i += together)
		xr_dwarf_expect_function(subject->object, names->items[i]);
	for (size_t i = 1; i < names->count; i += together)
		compare_name(subject, names->items[i]);
	compare(subject, "*", &subject->all);
	compare(subject, "no_function_has_this_name", &(instances){ 0 });
}

static bool names_file(Dwarf_Die *unit, const char *base_name)
{
	Dwarf_Files *files;
	size_t count = 0;

	dwarf_getsrcfiles(unit, &files, &count);
	for (size_t i = 0; i < count; i++)
		if (xr_equal(xr_base_name(dwarf_filesrc(files, i, NULL, NULL)), base_name))
			return true;
	return false;
}

static void check_units_naming(struct subject *subject, const char *base_name)
{
	struct xr_error err;
	xr_units found;
	size_t next = 0;

	assert_row_int(base_name, xr_dwarf_units_naming(subject->dwarf, base_name, &found, &err), XR_OK);
	XR_EACH (root, &subject->units) {
		const struct xr_unit *unit = next < found.count ? found.items[next] : NULL;
		bool is_found = unit && (unit->skeleton ? unit->skeleton : unit)->root == dwarf_dieoffset(root);

		next += is_found;
		if (!is_found)
			assert_row_int(base_name, names_file(root, base_name), false);
	}
}

/*
 * Of several rows at one address, libdw too answers with the last. Where one sequence ends and the next begins, it
 * mixes their rows, so only a row that has the address to itself counts.
 */
static void check_lines(struct subject *subject, Dwarf_Die *unit)
{
	Dwarf_Lines *lines;
	size_t count = 0, end_row = 0;
	Dwarf_Addr sequence_end = 0;

	dwarf_getsrclines(unit, &lines, &count);
	for (size_t i = 0; i + 1 < count; i++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, i);
		struct xr_source_line got;
		struct xr_error err;
		Dwarf_Addr address, next;
		bool ends;
		int number;

		dwarf_lineaddr(line, &address);
		dwarf_lineaddr(dwarf_onesrcline(lines, i + 1), &next);
		dwarf_lineendsequence(line, &ends);
		dwarf_lineno(line, &number);
		if (ends) {
			sequence_end = address;
			end_row = i;
		}
		if (address == sequence_end && i > end_row + 1)
			continue;
		if (ends || !number || next == address || !is_code(subject, address) || dwarf_haspc(unit, address) <= 0)
			continue;
		assert_row_int(subject->path, xr_dwarf_line_at(subject->dwarf, address, &got, &err), XR_OK);
		assert_row_int(subject->path, got.line, number);
		assert_row_string(subject->path, xr_base_name(got.path), xr_base_name(dwarf_linesrc(line, NULL, NULL)));
	}
}

/* What a module reads as after it was put down must be what it was loaded as, unit by unit from the last. */
static void check_restoring(struct subject *subject)
{
	const struct xr_dwarf_file *file = subject->dwarf->file;
	struct xr_bytes loaded[XR_DEBUG_SECTION_COUNT], info = file->sections[XR_DEBUG_INFO];

	for (size_t i = 0; i < XR_DEBUG_SECTION_COUNT; i++)
		loaded[i] =
			(struct xr_bytes){ xr_memdup(subject->arena, file->sections[i].data, file->sections[i].size),
					   file->sections[i].size };
	assert_true(xr_drafts_size(file) >= info.size);
	for (int round = 0; round < 2; round++) {
		xr_dwarf_put_down(subject->dwarf);
		assert_row_int(subject->path, xr_drafts_size(file), 0);
		assert_true(xr_bytes_equal(info, xr_elf_section(file->elf, ".debug_info")->bytes));
		for (const struct xr_unit *unit = file->units.items + file->units.count; unit-- > file->units.items;) {
			xr_restore_unit(unit);
			assert_memory_equal(info.data + unit->offset, loaded[XR_DEBUG_INFO].data + unit->offset,
					    (size_t)(unit->end - unit->offset));
		}
		for (size_t i = 0; i < XR_DEBUG_SECTION_COUNT; i++)
			assert_true(xr_bytes_equal(xr_section_reader(file, i, 0).bytes, loaded[i]));
	}
}

static void check_file(const char *path)
{
	XR_SCRATCH(arena);
	struct subject subject = { .path = path, .arena = arena };
	struct xr_map sought = { 0 };

	open_subject(&subject);
	check_names(&subject);
	for (size_t i = 0; i < subject.all.count; i += stride(subject.all.count, FILES_SOUGHT)) {
		const char *file = subject.all.items[i].file;

		if (file && xr_set_add(arena, &sought, xr_base_name(file)))
			check_units_naming(&subject, xr_base_name(file));
	}
	for (size_t i = 0; i < subject.units.count; i += stride(subject.units.count, UNITS_DECODED))
		check_lines(&subject, &subject.units.items[i]);
	if (subject.object->kind == XR_OBJECT_MODULE &&
	    !(xr_elf_section(subject.object->debug, ".debug_info")->flags & SHF_COMPRESSED))
		check_restoring(&subject);
	if (given_files)
		print_message("instances: %zu\n", subject.all.count);
}

static void test_fixtures_agree_with_libdw(void **state)
{
	static const char *const patterns[] = { "source/*/vmlinux", "*/vmlinux", "*/demo.ko" };

	(void)state;
	for (size_t i = 0; i < XR_COUNT(patterns); i++) {
		glob_t found;

		assert_row_int(patterns[i], glob(fixture_path("%s", patterns[i]), 0, NULL, &found), 0);
		for (size_t j = 0; j < found.gl_pathc; j++)
			check_file(found.gl_pathv[j]);
		globfree(&found);
	}
}

static void test_given_files_agree_with_libdw(void **state)
{
	(void)state;
	for (const char *const *path = given_files; *path; path++)
		check_file(*path);
}

/* ---- Pieces ---- */

static uint32_t next_random(uint32_t *state)
{
	*state = *state * 1664525 + 1013904223;
	return *state >> 16;
}

static size_t search_plainly(struct xr_bytes haystack, size_t from, const xr_needles *needles)
{
	for (size_t at = from; at < haystack.size; at++)
		XR_EACH (needle, needles)
			if (at >= needle->anchor &&
			    xr_bytes_equal(xr_slice(haystack, at - needle->anchor, needle->bytes.size), needle->bytes))
				return at;
	return SIZE_MAX;
}

static struct xr_bytes random_bytes(struct xr_arena *arena, uint32_t *seed, size_t size)
{
	static const uint8_t alphabet[] = { 0x00, 0x01, 0x10, 0x7f, 0x80, 0xff };
	uint8_t *bytes = xr_alloc(arena, size, 1);

	for (size_t i = 0; i < size; i++)
		bytes[i] = alphabet[next_random(seed) % XR_COUNT(alphabet)];
	return (struct xr_bytes){ bytes, size };
}

static void test_both_searches_find_what_a_plain_one_does(void **state)
{
	uint32_t seed = 1;

	(void)state;
	for (size_t size = 0; size < 600; size++) {
		XR_SCRATCH(arena);
		struct xr_bytes haystack = random_bytes(arena, &seed, size);
		xr_needles needles = { 0 };

		for (size_t left = 1 + size % 12; left; left--) {
			struct xr_bytes bytes = random_bytes(arena, &seed, 2 + next_random(&seed) % 4);

			XR_PUSH(arena, &needles, (struct xr_needle){ bytes, next_random(&seed) % (bytes.size - 1) });
		}
		for (size_t from = 0, want = 0; want != SIZE_MAX; from = want + 1) {
			want = search_plainly(haystack, from, &needles);
			assert_row_int("fastest", xr_search_with(XR_SEARCH_FASTEST, haystack, from, &needles), want);
			assert_row_int("portable", xr_search_with(XR_SEARCH_PORTABLE, haystack, from, &needles), want);
		}
	}
}

static void test_paths_are_cleaned(void **state)
{
	static const struct {
		const char *folder, *path, *want;
	} rows[] = {
		{ "/build", "fs/a.c", "/build/fs/a.c" },
		{ "/build", "/usr/a.h", "/usr/a.h" },
		{ "/build/obj", "../linux/./fs//a.c", "/build/linux/fs/a.c" },
		{ NULL, "./a.c", "a.c" },
		{ ".", "../../a.c", "../../a.c" },
		{ "a", "../../b/../c.h", "../c.h" },
		{ "", "..a/.b", "..a/.b" },
	};
	XR_SCRATCH(arena);

	(void)state;
	for (size_t i = 0; i < XR_COUNT(rows); i++)
		assert_row_string(rows[i].path, xr_clean_path(arena, rows[i].folder, rows[i].path), rows[i].want);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest on_given_files[] = { cmocka_unit_test(test_given_files_agree_with_libdw) };
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_fixtures_agree_with_libdw),
		cmocka_unit_test(test_both_searches_find_what_a_plain_one_does),
		cmocka_unit_test(test_paths_are_cleaned),
	};

	if (argc == 1)
		return cmocka_run_group_tests(tests, NULL, NULL);
	given_files = (const char *const *)argv + 1;
	return cmocka_run_group_tests(on_given_files, NULL, NULL);
}
