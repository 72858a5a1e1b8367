/* Split DWARF: the linked file has a skeleton of each unit, and the DIEs lie in a .dwo or .dwp file. */
#include "dwarf/state.h"
#include "raw_dwarf/package.h"
#include "target/debug_file.h"

#include <dwarf.h>
#include <stdlib.h>

struct splitting {
	struct xr_target *target;
	struct xr_dwarf *dwarf;
	struct xr_text strings; /* .debug_str, with the paths that were found */
	xr_strings missing, stale;
	bool has_sought_packages;
	xr_strings package_paths;
	XR_VEC(struct xr_dwp *) packages;
};

static uint64_t split_id(const struct xr_unit_view *view)
{
	return view->unit->version >= 5 ? view->unit->split_id : xr_die_number(&view->root, XR_AT_DWO_ID);
}

/* `*out` stays NULL if the file comes from another build. */
static enum xr_code load_unit(struct xr_dwarf *dwarf, const char *path, const struct xr_unit_view *skeleton,
			      struct xr_unit **out, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_die_reader *reader = xr_die_reader_new(scratch);
	struct xr_file bytes;
	struct xr_elf *elf;
	struct xr_dwarf_file *file;

	XR_TRY(xr_file_load(dwarf->arena, path, &bytes, err));
	XR_TRY(xr_elf_open(dwarf->arena, &bytes, &elf, err));
	XR_TRY(xr_dwarf_file_load(dwarf->arena, elf, 1, &file, err));
	XR_EACH (unit, &file->units) {
		const struct xr_unit_view *view;

		XR_TRY(xr_view_unit(reader, unit, &view, err));
		if (view->root.tag == DW_TAG_compile_unit && split_id(view) == split_id(skeleton)) {
			unit->skeleton = skeleton->unit;
			*out = unit;
			break;
		}
	}
	return XR_OK;
}

static void patch_offset(const struct xr_unit *unit, enum xr_debug_section section, uint64_t position, uint64_t value)
{
	struct xr_bytes field = xr_slice(unit->file->sections[section], position, unit->offset_size);

	if (field.data)
		xr_store_uint((uint8_t *)field.data, field.size, unit->file->big_endian, value);
}

/*
 * libdw opens .dwo files by itself, at the path in the skeleton, and cannot be told another. So the
 * skeleton's name for the file is pointed at the path where it was found.
 */
static void redirect(struct splitting *splitting, const struct xr_unit_view *view, const char *path)
{
	const struct xr_unit *unit = view->unit;
	struct xr_bytes old = unit->file->sections[XR_DEBUG_STR];
	struct xr_value name = view->root.values[XR_AT_DWO_NAME];

	if (!splitting->strings.chars.count)
		xr_text_append(&splitting->strings, (const char *)old.data, old.size);
	uint64_t offset = splitting->strings.chars.count;

	xr_text_append(&splitting->strings, path, strlen(path) + 1);
	if (name.form == DW_FORM_strp)
		patch_offset(unit, XR_DEBUG_INFO, xr_die_attribute_position(view, unit->root, XR_AT_DWO_NAME), offset);
	else if (name.form != DW_FORM_string && name.form != DW_FORM_line_strp)
		patch_offset(unit, XR_DEBUG_STR_OFFSETS, view->str_offsets_base + name.number * unit->offset_size,
			     offset);
}

static enum xr_code open_packages(struct splitting *splitting, struct xr_error *err)
{
	struct xr_dwarf *dwarf = splitting->dwarf;

	splitting->has_sought_packages = true;
	splitting->package_paths = xr_dwp_candidates(dwarf->arena, splitting->target, dwarf->file->elf);
	XR_EACH (path, &splitting->package_paths) {
		struct xr_dwp *package;
		struct xr_file bytes;
		struct xr_elf *elf;

		XR_TRY(xr_file_load(dwarf->arena, *path, &bytes, err));
		XR_TRY(xr_elf_open(dwarf->arena, &bytes, &elf, err));
		XR_TRY(xr_dwp_open(dwarf->arena, elf, &package, err));
		XR_PUSH(dwarf->arena, &splitting->packages, package);
	}
	return XR_OK;
}

static enum xr_code find_in_packages(struct splitting *splitting, const struct xr_unit_view *skeleton,
				     struct xr_unit **out, struct xr_error *err)
{
	if (!splitting->has_sought_packages)
		XR_TRY(open_packages(splitting, err));
	for (size_t i = 0; i < splitting->packages.count && !*out; i++) {
		XR_TRY(xr_dwp_unit(splitting->dwarf->arena, splitting->packages.items[i], split_id(skeleton), out,
				   err));
		if (*out) {
			(*out)->skeleton = skeleton->unit;
			xr_note_debug_input(splitting->target, splitting->package_paths.items[i]);
		}
	}
	return XR_OK;
}

static enum xr_code join(struct splitting *splitting, size_t index, const struct xr_unit_view *view, const char *name,
			 struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_dwarf *dwarf = splitting->dwarf;
	xr_strings paths = xr_dwo_candidates(scratch, splitting->target, dwarf->file->elf, view->comp_dir, name);

	XR_EACH (path, &paths) {
		struct xr_unit *unit = NULL;

		XR_TRY(load_unit(dwarf, *path, view, &unit, err));
		if (!unit)
			continue;
		char *absolute = realpath(*path, NULL);

		xr_arena_defer(scratch, free, absolute);
		redirect(splitting, view, absolute ? absolute : *path);
		xr_note_debug_input(splitting->target, *path);
		dwarf->units.items[index] = unit;
		return XR_OK;
	}
	struct xr_unit *packaged = NULL;

	XR_TRY(find_in_packages(splitting, view, &packaged, err));
	if (packaged) {
		dwarf->units.items[index] = packaged;
		return XR_OK;
	}
	XR_PUSH(dwarf->arena, paths.count || splitting->packages.count ? &splitting->stale : &splitting->missing, name);
	XR_PUSH(dwarf->arena, &dwarf->lacking, name);
	return XR_OK;
}

static void warn(const struct splitting *splitting, const xr_strings *names, const char *problem)
{
	if (names->count)
		xr_say(&splitting->target->messages, XR_WARNING,
		       "%s: %s: %s. Their inlined copies and variables cannot be seen; give the build folder with "
		       "--debug-dir, or the .dwp file with --with",
		       splitting->dwarf->file->elf->file.name, problem, xr_join(splitting->dwarf->arena, names, 3));
}

enum xr_code xr_load_split_units(struct xr_target *target, struct xr_dwarf *dwarf, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct splitting splitting = { target, dwarf, .strings = { .arena = dwarf->arena } };
	struct xr_die_reader *reader = xr_die_reader_new(scratch);
	struct xr_dwarf_file *file = dwarf->file;

	for (size_t i = 0; i < file->units.count; i++) {
		const struct xr_unit *unit = &file->units.items[i];
		const struct xr_unit_view *view;

		/* Before DWARF 5, only split DWARF has a table of addresses. */
		if (unit->version >= 5 ? unit->type != DW_UT_skeleton : !file->sections[XR_DEBUG_ADDR].size)
			continue;
		XR_TRY(xr_view_unit(reader, unit, &view, err));
		const char *name = xr_die_string(view, &view->root, XR_AT_DWO_NAME);

		dwarf->has_split_units |= name != NULL;
		if (name)
			XR_TRY(join(&splitting, i, view, name, err));
	}
	if (splitting.strings.chars.count)
		file->sections[XR_DEBUG_STR] = (struct xr_bytes){ (const uint8_t *)splitting.strings.chars.items,
								  splitting.strings.chars.count };
	warn(&splitting, &splitting.missing, "some of its split DWARF files were not found");
	warn(&splitting, &splitting.stale, "some of its split DWARF files are from another build");
	return XR_OK;
}
