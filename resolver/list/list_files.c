/* What `-f` names: a plain list, another tracer's file, or a folder of those. */
#include "bpf/bpf.h"
#include "bpftrace/bpftrace.h"
#include "input/folder.h"
#include "input/text_file.h"
#include "list/list_format.h"
#include "object/elf.h"
#include "tetragon/tetragon.h"

static const struct xr_tracer_format *const tracers[] = { &xr_bpf_objects, &xr_tetragon_policies,
							  &xr_bpftrace_scripts };

static const struct xr_tracer_format *tracer_of(const struct xr_file *file)
{
	if (xr_ends_with(file->name, ".bt")) /* which tells even if it is damaged at its start */
		return &xr_bpftrace_scripts;
	for (size_t i = 0; i < XR_COUNT(tracers); i++)
		if (tracers[i]->recognises(file->bytes))
			return tracers[i];
	return NULL;
}

static enum xr_code add_tracer(struct xr_list *list, const struct xr_tracer_format *format, const struct xr_file *file,
			       struct xr_error *err)
{
	const char *name = xr_strdup(list->arena, file->name);
	xr_needs needs = { 0 };

	XR_TRY(format->read(list->arena, file, &needs, err));
	if (!needs.count)
		XR_PUSH(list->arena, &list->remarks,
			xr_format(list->arena, "%s needs nothing that can be checked", name));
	XR_TRY(xr_list_has_room(list, needs.count, name, err));
	XR_EACH (need, &needs)
		XR_PUSH(list->arena, &list->needs, (struct xr_listed_need){ *need, name, list->entries.count, false });
	if (!list->tracer_file) {
		list->tracer_file = name;
		list->tracer_noun = format->noun;
	}
	return XR_OK;
}

enum xr_code xr_list_add_file(struct xr_list *list, struct xr_arena *arena, const struct xr_file *file,
			      struct xr_error *err)
{
	const struct xr_tracer_format *format = tracer_of(file);

	if (file->path)
		XR_PUSH(list->arena, &list->inputs, xr_strdup(list->arena, file->path));
	if (!format && xr_is_elf(file->bytes))
		return xr_fail(err, XR_E_FORMAT, file->name,
			       "this ELF file is no probe list, and holds no BPF object; for a light skeleton or a "
			       "packed program, give the object that it was built from");
	if (!format)
		return xr_list_add_text(list, file->bytes, file->name, err);
	xr_arena_inherit(list->arena, arena);
	return add_tracer(list, format, file, err);
}

/* Any prose parses as specs, so in a folder a list must also be named like one, and hold no sentence. */
static bool seems_plain_list(const struct xr_file *file)
{
	struct xr_lines lines = xr_lines_of(file->bytes);
	struct xr_line line;

	if (xr_ends_with(file->name, ".probes") || xr_ends_with(file->name, ".list"))
		return true;
	if (!xr_ends_with(file->name, ".txt") || xr_ends_with(file->name, "CMakeLists.txt"))
		return false;
	while (xr_next_line(&lines, &line))
		if (line.length > 1 && line.text[0] >= 'A' && line.text[0] <= 'Z' && line.text[1] >= 'a' &&
		    memchr(line.text, ' ', line.length))
			return false;
	return true;
}

/* A manual or a program may hold a policy's text. A file that is named as YAML is a damaged one instead. */
static bool only_quotes_policy(const struct xr_file *file)
{
	XR_SCRATCH(scratch);
	struct xr_error ignored;
	xr_needs needs = { 0 };

	if (xr_ends_with(file->name, ".yaml") || xr_ends_with(file->name, ".yml") || xr_ends_with(file->name, ".json"))
		return false;
	return xr_tetragon_policies.read(scratch, file, &needs, &ignored) == XR_E_FORMAT;
}

static bool is_wanted(const struct xr_file *file)
{
	const struct xr_tracer_format *format = tracer_of(file);

	if (format)
		return format != &xr_tetragon_policies || !only_quotes_policy(file);
	return xr_list_format_of(file->bytes) != &xr_list_of_specs || seems_plain_list(file);
}

/* `is_taken` is NULL for a file that the user named, which is a plain list if it is nothing else. */
static enum xr_code add_file(struct xr_list *list, const char *path, bool *is_taken, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_file file;

	XR_TRY((is_taken ? xr_file_map : xr_file_load)(scratch, path, &file, err));
	if (is_taken && !(*is_taken = is_wanted(&file)))
		return XR_OK;
	return xr_list_add_file(list, scratch, &file, err);
}

static bool is_visible(const char *name, unsigned depth)
{
	(void)depth;
	return *name != '.';
}

enum xr_code xr_list_add_path(struct xr_list *list, const char *path, struct xr_error *err)
{
	enum {
		NAMES_SHOWN = 4
	};
	XR_SCRATCH(scratch);
	xr_folder_entries files;
	xr_strings others = { 0 };

	if (!xr_is_folder(path))
		return add_file(list, path, NULL, err);
	XR_TRY(xr_folder_list(scratch, path, is_visible, &files, err));
	XR_EACH (file, &files) {
		bool is_taken;

		XR_TRY(add_file(list, file->file, &is_taken, err));
		if (!is_taken)
			XR_PUSH(scratch, &others, xr_base_name(file->path));
	}
	if (others.count == files.count)
		return xr_fail(err, XR_E_FORMAT, path,
			       "this folder holds no BPF object, bpftrace script, Tetragon policy or probe list");
	if (others.count)
		XR_PUSH(list->arena, &list->remarks,
			xr_format(list->arena, "%s: left out what is neither a tracer's file nor a probe list: %s",
				  path, xr_join(scratch, &others, NAMES_SHOWN)));
	return XR_OK;
}
