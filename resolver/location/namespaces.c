#include "location/namespaces.h"

#include "dwarf/lines/source.h"
#include "dwarf/search.h"
#include "raw_dwarf/libdw_die.h"

enum {
	MAX_NAMESPACES_TRACED = 64, /* in units that were not gathered, where each costs a walk */
	MAX_TIES_WEIGHED = 64,
};

struct sight {
	struct xr_arena *arena;
	const struct xr_declarations *declarations;
	struct xr_path own;	  /* around the function */
	struct xr_map directives; /* a path -> the xr_dies of those in it */
	struct xr_map nearness;	  /* a path -> the length of the part of `own` in which its names appear */
	size_t traced;
};

/* The length of the path that holds both. */
static size_t shared_length(const char *a, const char *b)
{
	size_t shared = 0;

	for (size_t i = 0; a[i] && a[i] == b[i]; i++)
		if (i && a[i] == ':' && a[i - 1] == ':')
			shared = i + 1;
	return shared;
}

static const char *nominated_path(struct sight *sight, const Dwarf_Die *directive)
{
	Dwarf_Die target;

	if (xr_dw_tag(directive) == DW_TAG_namespace) {
		const struct xr_path *path =
			xr_map_find(&sight->declarations->namespaces, &directive->addr, sizeof(directive->addr));

		return xr_format(sight->arena, "%s%.4096s::", path->written, xr_dw_name(directive));
	}
	if (!xr_follow_import(directive, &target))
		return NULL;
	const struct xr_path *known = xr_map_find(&sight->declarations->namespaces, &target.addr, sizeof(target.addr));

	if (known || sight->traced++ >= MAX_NAMESPACES_TRACED)
		return known ? known->written : NULL;
	return xr_path_inside(sight->arena, xr_path_of(sight->arena, &target), &target).written;
}

/* A using-directive puts the names in the nearest namespace that holds both it and them, and brings their own along. */
static void reveal(struct sight *sight, const char *first, size_t reach)
{
	xr_strings pending = { 0 };

	XR_PUSH(sight->arena, &pending, first);
	while (pending.count) {
		const char *path = pending.items[--pending.count];

		if (!path || xr_map_get(&sight->nearness, path))
			continue;
		size_t shared = shared_length(path, sight->own.written), nearness = XR_MIN(reach, shared);
		const xr_dies *directives = xr_map_get(&sight->directives, path);

		xr_map_put(sight->arena, &sight->nearness, path, xr_memdup(sight->arena, &nearness, sizeof(nearness)));
		if (directives)
			XR_EACH (directive, directives)
				XR_PUSH(sight->arena, &pending, nominated_path(sight, directive));
	}
}

static void reveal_from_blocks(struct sight *sight, const xr_dies *blocks)
{
	Dwarf_Die child;

	XR_EACH (block, blocks) {
		if (xr_dw_tag(block) == DW_TAG_namespace)
			continue;
		XR_EACH_CHILD (child, block)
			if (xr_dw_tag(&child) == DW_TAG_imported_module)
				reveal(sight, nominated_path(sight, &child), SIZE_MAX);
	}
}

/* From the inside out, so that each namespace is first met where it is nearest. */
static void see_as_cxx(struct sight *sight, const struct xr_frame *frame, const xr_dies *around)
{
	xr_dies blocks = xr_frame_blocks(frame);
	const char *own = sight->own.written;

	XR_EACH (directive, &sight->declarations->directives) {
		if (!xr_map_get(&sight->directives, directive->path))
			xr_map_put(sight->arena, &sight->directives, directive->path, XR_NEW(sight->arena, xr_dies, 1));
		xr_dies *in_path = xr_map_get(&sight->directives, directive->path);

		XR_PUSH(sight->arena, in_path, directive->die);
	}
	reveal_from_blocks(sight, &blocks);
	reveal_from_blocks(sight, around);
	for (size_t length = strlen(own); length >= 2; length--)
		if (own[length - 1] == ':' && own[length - 2] == ':')
			reveal(sight, xr_strndup(sight->arena, own, length), length);
	reveal(sight, "", 0);
}

/* A Rust module does not see its parent, and the DWARF has no `use`. A function's statics are under its name. */
static void see_as_rust(struct sight *sight, const struct xr_frame *frame, const xr_dies *around)
{
	const char *name = xr_dw_name(&frame->scope);
	size_t count = around->count;
	struct xr_path module = { "", "" };

	reveal(sight, xr_format(sight->arena, "%s%.*s::", sight->own.written, (int)strcspn(name, "<"), name), SIZE_MAX);
	for (size_t i = 0;
	     i < count && xr_dw_tag(&around->items[i]) == DW_TAG_namespace && *xr_dw_name(&around->items[i]) != '{';
	     i++)
		module = xr_path_inside(sight->arena, module, &around->items[i]);
	reveal(sight, module.written, 0);
}

/* False if the global cannot be reached with this qualifier. */
static bool nearness_by(const struct sight *sight, const char *path, const char *qualifier, size_t *out)
{
	*out = 0;
	if (xr_starts_with(qualifier, "::"))
		return xr_equal(path, qualifier + 2);
	if (!xr_ends_with(path, qualifier))
		return false;
	XR_SCRATCH(scratch);
	const char *start = xr_strndup(scratch, path, strlen(path) - strlen(qualifier));
	const size_t *known = xr_map_get(&sight->nearness, start);

	*out = known ? *known : 0;
	return known || (*qualifier && !*start);
}

/* 0 if it is out of sight. From inside an anonymous or inline namespace, that one is nearer than its parent. */
static uint64_t rank_of(const struct sight *sight, const struct xr_global *global, const char *qualifier)
{
	size_t nearness;

	if (!nearness_by(sight, global->path.written, qualifier, &nearness) &&
	    !(*qualifier && nearness_by(sight, global->path.exact, qualifier, &nearness)))
		return 0;
	size_t shared = shared_length(global->path.exact, sight->own.exact);
	size_t within = shared_length(global->path.written, sight->own.written) > nearness ? 0 : shared;

	/* A qualified name means the namespace's own, before those that an anonymous one lends it. */
	if (*qualifier)
		within = xr_equal(global->path.exact, global->path.written);
	return ((uint64_t)nearness + 1) << 32 | within;
}

/* The table in which the function's entry counts its files, or NULL. */
static const struct xr_unit *file_table_of(const struct xr_frame *frame)
{
	Dwarf_Die entry = frame->scope;
	const struct xr_scope *scope = NULL;
	struct xr_error ignored;

	xr_dwarf_scope_at(frame->dwarf, frame->address, &scope, &ignored);
	while (scope && scope->die.offset != dwarf_dieoffset(&entry))
		scope = scope->parent;
	return scope ? scope->declared.unit : NULL;
}

/* libdw's own way to a file's name aborts on a split unit. */
static const char *file_name(const struct xr_frame *frame, const struct xr_unit *table, Dwarf_Word file)
{
	struct xr_source_line source;
	struct xr_error ignored;

	return table && xr_dwarf_source_of(frame->dwarf, (struct xr_coordinates){ table, (uint32_t)file, 1, 0 },
					   &source, &ignored) == XR_OK
		       ? source.path
		       : NULL;
}

/* The function cannot mean what its file declares only further down, or perhaps not at all. */
static bool may_be_undeclared(const struct xr_frame *frame, const struct xr_global *global)
{
	Dwarf_Die function = frame->scope, declared = global->declared, unit = xr_frame_source_unit(frame);
	Dwarf_Attribute ours, theirs;
	Dwarf_Word our_file, their_file, our_line, their_line;

	if (global->is_foreign)
		return true;
	if (dwarf_formudata(dwarf_attr_integrate(&function, DW_AT_decl_file, &ours), &our_file) != 0 ||
	    dwarf_formudata(dwarf_attr_integrate(&declared, DW_AT_decl_file, &theirs), &their_file) != 0)
		return false;
	/* Each unit numbers its files in its own way. */
	if (ours.cu == theirs.cu && our_file != their_file) {
		const char *name = file_name(frame, file_table_of(frame), their_file);

		return !name || xr_equal(xr_base_name(name), xr_base_name(xr_dw_name(&unit)));
	}
	return xr_dw_number(&function, DW_AT_decl_line, &our_line) &&
	       xr_dw_number(&declared, DW_AT_decl_line, &their_line) && their_line > our_line;
}

static Dwarf_Die entity_of(const struct xr_global *global)
{
	Dwarf_Die entity = global->die;

	if (xr_dw_tag(&entity) == DW_TAG_imported_declaration && !xr_follow_import(&global->die, &entity))
		return global->die;
	return xr_first_declaration(&entity);
}

static bool are_one(const struct sight *sight, const struct xr_frame *frame, const struct xr_global *a,
		    const struct xr_global *b)
{
	Dwarf_Die ours = entity_of(a), theirs = entity_of(b);

	return ours.addr == theirs.addr ||
	       (sight->declarations->wants_types &&
		xr_type_resolve(xr_type_at_die(frame->object->arch, &ours)).self.die.addr ==
			xr_type_resolve(xr_type_at_die(frame->object->arch, &theirs)).self.die.addr);
}

/* rustc lists a method under its type, whichever module has the `impl`. */
static bool is_rust_method(const struct xr_frame *frame, const xr_dies *around)
{
	return xr_frame_language(frame) == XR_LANGUAGE_RUST && around->count &&
	       xr_dw_tag(&around->items[around->count - 1]) != DW_TAG_namespace;
}

struct xr_global_choice xr_choose_global(const struct xr_frame *frame, const xr_dies *around,
					 const struct xr_declarations *declarations, const xr_globals *globals,
					 const char *qualifier)
{
	struct sight sight = { .arena = frame->arena, .declarations = declarations, .own = { "", "" } };
	enum xr_language language = xr_frame_language(frame);
	struct xr_global_choice choice = { 0 };
	uint64_t best = 0;
	size_t ties = 0;

	XR_EACH (scope, around)
		sight.own = xr_path_inside(sight.arena, sight.own, scope);
	(language == XR_LANGUAGE_RUST ? see_as_rust : see_as_cxx)(&sight, frame, around);
	XR_EACH (global, globals) {
		uint64_t rank = rank_of(&sight, global, qualifier);

		if (rank > best) {
			best = rank;
			choice.chosen = global;
		}
	}
	if (!choice.chosen || globals->count == 1)
		return choice;
	/* rustc does not say which block of a function has its static. */
	bool is_shaky = !*qualifier && (language == XR_LANGUAGE_RUST ||
					(language == XR_LANGUAGE_CXX && may_be_undeclared(frame, choice.chosen)));
	bool any_will_do = !*qualifier && is_rust_method(frame, around);

	XR_EACH (global, globals) {
		uint64_t rank = rank_of(&sight, global, qualifier);
		/* This file's static hides another file's external. */
		bool is_tie = rank == best &&
			      (!global->is_foreign || choice.chosen->is_foreign ||
			       (*global->path.written && !xr_equal(global->path.written, choice.chosen->path.written)));

		if (global != choice.chosen && !choice.rival &&
		    (is_tie || (is_shaky && rank && rank < best) || any_will_do) &&
		    (ties++ >= MAX_TIES_WEIGHED || !are_one(&sight, frame, global, choice.chosen)))
			choice.rival = global;
	}
	return choice;
}
