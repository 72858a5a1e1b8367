#include "copies/code_lines.h"

#include "copies/copies.h"
#include "dwarf/lines/source.h"
#include "object/demangle.h"
#include "object/symbol_name.h"

struct search {
	struct xr_run *run;
	struct xr_arena *arena;
	const struct xr_point *point;
	struct xr_search_trail trail;
	xr_code_lines *out;
};

/* ---- Of a function ---- */

/* The copies that one file declares. */
struct file_group {
	const char *path;
	xr_units units;
	struct xr_map known_units, copies;
};

static const void *key_of(uint64_t key[2], struct xr_die_place place)
{
	key[0] = (uintptr_t)place.unit;
	key[1] = place.offset;
	return key;
}

static void join_group(struct xr_arena *arena, struct file_group *group, struct xr_copy *copy)
{
	uint64_t key[2];
	void **known = xr_map_slot(arena, &group->known_units, key_of(key, copy->scope->die), sizeof(key[0]));

	if (!*known)
		XR_PUSH(arena, &group->units, copy->scope->die.unit);
	*known = group;
	*xr_map_slot(arena, &group->copies, key, sizeof(key)) = copy;
}

static enum xr_code add_group(struct search *search, struct xr_object *object, struct xr_dwarf *dwarf,
			      const struct file_group *group)
{
	xr_statements *lists = XR_NEW(search->arena, xr_statements, group->units.count);
	uint64_t key[2];

	XR_TRY(xr_dwarf_statements(object, &group->units, group->path, lists, search->run->err));
	for (size_t i = 0; i < group->units.count; i++) {
		XR_EACH (statement, &lists[i]) {
			const struct xr_copy *copy =
				xr_map_find(&group->copies, key_of(key, statement->call), sizeof(key));

			if (copy && statement->line >= copy->declared.line && xr_equal(statement->path, group->path))
				XR_PUSH(search->arena, search->out,
					(struct xr_code_line){ object, dwarf, statement, copy->site.function,
							       copy->declared.line });
		}
	}
	return XR_OK;
}

/* A system call's lines belong to the function that SYSCALL_DEFINE puts behind its entry. */
static enum xr_code find_bodies(struct search *search, struct xr_object *object, struct xr_copies *copies)
{
	struct xr_point body = *search->point;
	struct xr_copies bodies;

	XR_TRY(xr_find_copies(search->run, search->arena, object, search->point, copies));
	if (!copies->list.count || !copies->list.items[0].site.syscall || xr_is_glob(body.function))
		return XR_OK;
	body.function = xr_format(search->arena, "__do_sys_%s", copies->list.items[0].site.syscall);
	XR_TRY(xr_find_copies(search->run, search->arena, object, &body, &bodies));
	XR_EACH (copy, &bodies.list)
		copy->site.function = copies->list.items[0].site.function;
	if (bodies.list.count)
		*copies = bodies;
	return XR_OK;
}

/* Go before 1.21 gives a function no line, but its entry has that of its `func`. */
static enum xr_code find_missing_declaration(struct search *search, struct xr_copies *copies)
{
	XR_EACH (copy, &copies->list) {
		xr_source_rows rows = { 0 };

		if (!copy->scope || copy->scope->parent || copy->declared.line || !copy->declared.path)
			continue;
		const uint64_t entry = copy->scope->entry;

		XR_TRY(xr_dwarf_rows_in(search->arena, copies->dwarf, entry, (struct xr_range){ entry, entry + 1 },
					&rows, search->run->err));
		XR_EACH (other, &copies->list)
			if (rows.count && other->scope &&
			    xr_same_die(other->scope->definition, copy->scope->definition))
				other->declared.line = rows.items->place.line;
	}
	return XR_OK;
}

static enum xr_code add_function_lines(struct search *search, struct xr_object *object)
{
	XR_VEC(struct file_group *) groups = { 0 };
	struct xr_map by_path = { 0 };
	struct xr_copies copies;

	XR_TRY(find_bodies(search, object, &copies));
	xr_trail_add(search->run, &search->trail, object, &copies);
	XR_TRY(find_missing_declaration(search, &copies));
	XR_EACH (copy, &copies.list) {
		const bool is_described = copy->scope && copy->declared.path && copy->declared.line;

		if (copies.dwarf && !is_described)
			search->trail.undescribed = copy->site.function;
		if (!is_described)
			continue;
		struct file_group *group = xr_map_get(&by_path, copy->declared.path);

		if (!group) {
			group = XR_NEW(search->arena, struct file_group, 1);
			group->path = copy->declared.path;
			xr_map_put(search->arena, &by_path, group->path, group);
			XR_PUSH(search->arena, &groups, group);
		}
		join_group(search->arena, group, copy);
	}
	XR_EACH (group, &groups)
		XR_TRY(add_group(search, object, copies.dwarf, *group));
	return XR_OK;
}

enum xr_code xr_add_symbol_lines(struct xr_run *run, struct xr_object *object, const struct xr_symbol *symbol,
				 xr_code_lines *out)
{
	const struct xr_point point = { .kind = XR_POINT_LINE, .function = symbol->name };

	return add_function_lines(&(struct search){ .run = run, .arena = run->arena, .point = &point, .out = out },
				  object);
}

/* ---- Of a file ---- */

static enum xr_code add_file_lines(struct search *search, struct xr_object *object, const char *wanted)
{
	struct xr_copies none = { 0 };
	xr_units units;

	xr_dwarf_turn_to(search->run->target, object);
	XR_TRY(xr_dwarf_of(search->run->target, object, &none.dwarf, search->run->err));
	xr_trail_add(search->run, &search->trail, object, &none);
	if (!none.dwarf)
		return XR_OK;
	XR_TRY(xr_dwarf_units_naming(none.dwarf, wanted, &units, search->run->err));
	xr_statements *lists = XR_NEW(search->arena, xr_statements, units.count);

	XR_TRY(xr_dwarf_statements(object, &units, wanted, lists, search->run->err));
	for (size_t i = 0; i < units.count; i++)
		XR_EACH (statement, &lists[i])
			if (!statement->is_wrapped)
				XR_PUSH(search->arena, search->out,
					(struct xr_code_line){ object, none.dwarf, statement, NULL, 0 });
	return XR_OK;
}

static const char *function_of(struct xr_arena *arena, const struct xr_statement *statement)
{
	return xr_format(arena, "%s:%u", statement->function ? statement->function : statement->path,
			 statement->declared_line);
}

/*
 * kernel/signal.c is the end of arch/x86/kernel/signal.c too, and could not be named otherwise. But units whose folders
 * were remapped may give one header several paths, which then have one function on one line.
 */
static void prefer_whole_path(xr_code_lines *lines, const char *wanted)
{
	XR_SCRATCH(scratch);
	struct xr_map functions = { 0 };
	bool *is_whole = XR_NEW(scratch, bool, lines->count);
	size_t kept = 0, whole = 0;

	for (size_t i = 0; i < lines->count; i++)
		whole += is_whole[i] =
			xr_equal(xr_dwarf_short_path(lines->items[i].dwarf, lines->items[i].statement->path), wanted);
	if (!whole || whole == lines->count)
		return;
	for (size_t i = 0; i < lines->count; i++)
		if (is_whole[i])
			xr_set_add(scratch, &functions, function_of(scratch, lines->items[i].statement));
	for (size_t i = 0; i < lines->count; i++)
		if (xr_map_get(&functions, function_of(scratch, lines->items[i].statement)))
			lines->items[kept++] = lines->items[i];
	lines->count = kept;
}

static void fail_unknown_file(const struct search *search, struct xr_resolution *resolution)
{
	const struct xr_object *bare = search->trail.lacks_dwarf;
	struct xr_run *run = search->run;

	if (bare && (!search->trail.saw_dwarf || bare == run->target->main))
		xr_fail_without_dwarf(run, resolution, bare, "a line");
	else
		xr_resolution_fail(run, resolution, XR_MISSING, "no code of %s comes from a file whose path ends in %s",
				   run->target->opts.label, search->point->file);
}

enum xr_code xr_find_code_lines(struct xr_run *run, struct xr_arena *arena, struct xr_resolution *resolution,
				const xr_objects *objects, xr_code_lines *out)
{
	struct search search = { .run = run, .arena = arena, .point = &resolution->spec->point, .out = out };

	if (search.point->function) {
		XR_EACH (object, objects)
			XR_TRY(add_function_lines(&search, *object));
		return out->count ? XR_OK : xr_fail_no_copies(run, resolution, &search.trail);
	}
	const char *wanted = xr_wanted_path(arena, search.point->file);

	XR_EACH (object, objects)
		XR_TRY(add_file_lines(&search, *object, wanted));
	prefer_whole_path(out, wanted);
	if (!out->count)
		fail_unknown_file(&search, resolution);
	return XR_OK;
}

const char *xr_why_source_differs(struct xr_arena *arena, const struct xr_code_line *line,
				  const struct xr_source_text *text)
{
	const struct xr_statement *statement = line->statement;

	if (!statement->is_declaration || !statement->function ||
	    !xr_source_has_moved(text, statement->function, statement->line))
		return NULL;
	return xr_format(arena, "%s is another version than was compiled, which had %s on line %u", text->found_at,
			 statement->function, statement->line);
}

bool xr_code_line_site(struct xr_run *run, const struct xr_code_line *line, struct xr_site *out)
{
	const struct xr_statement *statement = line->statement;
	const struct xr_symbol *symbol = xr_object_symbol_at(line->object, statement->address);
	bool is_in_part = symbol && xr_symbol_role(symbol->name) == XR_ROLE_PART && !statement->is_inlined;

	/* A part that resumes a coroutine begins on the line that declares it. */
	if (statement->is_at_entry && symbol && xr_is_coroutine_part(symbol->name))
		return false;
	if ((statement->is_inlined && xr_run_has(run, XR_NO_INLINES)) || (statement->is_declaration && is_in_part) ||
	    (!symbol && line->object->kind != XR_OBJECT_USER))
		return false;
	*out = (struct xr_site){
		.kind = XR_SITE_LINE,
		.object = line->object,
		.origin = statement->address,
		.symbol = symbol,
		.function = line->function ? line->function : statement->function,
	};
	if (statement->is_at_entry && !is_in_part && symbol && symbol->address == statement->address)
		out->kind = XR_SITE_ENTRY;
	else if (statement->is_declaration && statement->is_inlined)
		out->kind = XR_SITE_INLINED;
	if (!out->function)
		out->function = symbol ? xr_source_name(run->arena, symbol->name) : xr_base_name(statement->path);
	xr_describe_site(line->dwarf, out, statement->scope,
			 (struct xr_source_line){ statement->path, statement->line });
	return true;
}
