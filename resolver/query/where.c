/* `where`: from a place back to its symbol, the chain of inlined calls, and their lines. */
#include "api/command.h"
#include "dwarf/calls.h"
#include "dwarf/search.h"
#include "dwarf/source.h"
#include "object/user_layout.h"
#include "sites/place.h"
#include "sites/symbols.h"
#include "spec/printed_place.h"
#include "user/sites.h"

#include <inttypes.h>

enum {
	MAX_ENTRY_PADDING = 16
};

struct spot {
	struct xr_object *object;
	const struct xr_symbol *base; /* the symbol that was named, or NULL */
	uint64_t address;
};

struct query {
	struct xr_run *run;
	struct xr_text *out;
	const char *text;
	struct xr_printed_place place;
	XR_VEC(struct spot) spots;
	const char *problem;
};

static bool is_relocatable(const struct xr_object *object)
{
	const struct xr_elf *layout = xr_object_layout(object);

	return layout && layout->type == ET_REL;
}

/* ---- From the text to addresses ---- */

static void add_spot(struct query *query, struct xr_object *object, const struct xr_symbol *symbol)
{
	if (!object->symtab->has_addresses)
		query->problem = xr_why_no_addresses(query->run, object);
	else
		XR_PUSH(query->run->arena, &query->spots,
			(struct spot){ object, symbol, symbol->address + query->place.number });
}

/* A trace prints symbols as they are. Only a name that is no code symbol means what it would in a spec. */
static void find_symbol(struct query *query, struct xr_object *object)
{
	const struct xr_symbol *symbol = xr_symtab_find(object->symtab, query->place.symbol);
	xr_sites entries = { 0 };

	if (!symbol || !xr_symbol_is_code(symbol))
		entries = xr_symbol_entries(query->run, object, query->place.symbol);
	XR_EACH (entry, &entries)
		add_spot(query, object, entry->symbol);
	for (; symbol && !entries.count; symbol = xr_symtab_find_next(object->symtab, symbol))
		add_spot(query, object, symbol);
}

static void find_address(struct query *query, struct xr_object *object)
{
	uint64_t address = query->place.number;
	xr_sites sites = { 0 };

	if (query->place.is_file_offset) {
		const struct xr_segment *segment = object->elf ? xr_segment_at_offset(object->elf, address) : NULL;

		if (!segment)
			return;
		address += segment->address - segment->offset;
	}
	xr_add_address_site(query->run, object, address, &sites);
	if (sites.count)
		XR_PUSH(query->run->arena, &query->spots, (struct spot){ object, NULL, sites.items[0].origin });
}

static uint64_t size_of(const struct spot *spot)
{
	return xr_object_symbol_end(spot->object, spot->base) - spot->base->address;
}

/* The size tells namesakes apart, and shows when a trace is from another build. */
static void check_size(struct query *query)
{
	size_t kept = 0;

	XR_EACH (spot, &query->spots)
		if (size_of(spot) == query->place.size)
			query->spots.items[kept++] = *spot;
	if (kept)
		query->spots.count = kept;
	else if (query->spots.count)
		xr_say(query->run->messages, XR_WARNING,
		       "%s: %s is 0x%" PRIx64 " bytes long here, not 0x%" PRIx64 ", so this may be another build",
		       query->text, query->place.symbol, size_of(query->spots.items), query->place.size);
}

static enum xr_code find_objects(struct query *query, xr_objects *out)
{
	struct xr_run *run = query->run;
	struct xr_object *module;

	if (!query->place.module)
		return xr_target_objects(run->arena, run->target, query->place.symbol, out, run->err);
	XR_TRY(xr_target_module(run->target, query->place.module, &module, run->err));
	if (module)
		XR_PUSH(run->arena, out, module);
	else
		query->problem = xr_format(run->arena, "the module %s was not given; add its .ko with --with",
					   query->place.module);
	return XR_OK;
}

static enum xr_code explain_if_inlined(struct query *query, struct xr_object *object)
{
	struct xr_run *run = query->run;
	struct xr_dwarf *dwarf;
	xr_scopes copies = { 0 };

	XR_TRY(xr_dwarf_of(run->target, object, &dwarf, run->err));
	if (dwarf)
		XR_TRY(xr_dwarf_find_functions(dwarf, query->place.symbol, &copies, run->err));
	if (copies.count && copies.items[0]->kind == XR_SCOPE_INLINED)
		query->problem = xr_format(run->arena,
					   "%s is inlined everywhere, so it has no symbol; give it as a spec to get "
					   "the places of its copies",
					   query->place.symbol);
	return XR_OK;
}

static enum xr_code find_spots(struct query *query)
{
	const struct xr_printed_place *place = &query->place;
	const struct xr_spec spec = { .point = { .function = place->symbol, .number = place->number } };
	struct xr_resolution resolution = { .spec = &spec };
	xr_objects objects = { 0 };

	XR_TRY(find_objects(query, &objects));
	XR_EACH (object, &objects)
		(place->symbol ? find_symbol : find_address)(query, *object);
	if (place->size)
		check_size(query);
	XR_EACH (object, &objects)
		if (place->symbol && !query->spots.count && !query->problem)
			XR_TRY(explain_if_inlined(query, *object));
	if (query->spots.count || query->problem)
		return XR_OK;
	const char *module = place->module ? place->module : query->run->target->opts.module;

	XR_TRY(xr_fail_unknown_function(query->run, module, &resolution));
	query->problem = resolution.why;
	return XR_OK;
}

/* ---- Printing ---- */

static void print_frame(struct query *query, struct xr_dwarf *dwarf, const char *name, struct xr_source_line source,
			bool is_inlined)
{
	struct xr_arena *arena = query->run->arena;

	xr_text_format(query->out, "  %s", xr_escaped(arena, name ? name : "??"));
	if (source.path)
		xr_text_format(query->out, " at %s:%u", xr_escaped(arena, xr_dwarf_short_path(dwarf, source.path)),
			       source.line);
	xr_text_add(query->out, is_inlined ? " (inlined)\n" : "\n");
}

static const char *name_of(struct xr_arena *arena, const struct xr_scope *function)
{
	const char *linked = function->linkage_name, *shown = linked ? xr_user_display_name(arena, linked) : NULL;

	/* Only a mangled name says more than the plain one. */
	return shown && (!function->name || !xr_equal(shown, linked)) ? shown : function->name;
}

/* The padding for ftrace may lie ahead of the DWARF's entry, and the line table gives it to the function before. */
static enum xr_code describe_padding(struct xr_run *run, struct xr_object *object, const struct xr_symbol *symbol,
				     uint64_t address, const struct xr_scope **scope, struct xr_source_line *source)
{
	uint64_t behind = XR_MIN(symbol->address + MAX_ENTRY_PADDING, xr_object_symbol_end(object, symbol) - 1);
	const struct xr_scope *function;

	XR_TRY(xr_dwarf_scope_at(object->dwarf, behind, &function, run->err));
	function = function ? xr_scope_outermost(function) : NULL;
	if (!function || address >= function->entry || function->entry > behind || !xr_scope_symbol(object, function))
		return XR_OK;
	*scope = function;
	return xr_dwarf_source_of(object->dwarf, function->declared, source, run->err);
}

static enum xr_code print_chain(struct query *query, struct xr_object *object, uint64_t address,
				const struct xr_symbol *symbol)
{
	struct xr_run *run = query->run;
	const struct xr_scope *scope;
	struct xr_source_line source;
	struct xr_dwarf *dwarf;

	XR_TRY(xr_dwarf_of(run->target, object, &dwarf, run->err));
	if (!dwarf) {
		xr_say(run->messages, XR_DETAIL, "%s has no DWARF, so it shows no lines", object->file_name);
		return XR_OK;
	}
	XR_TRY(xr_dwarf_scope_at(dwarf, address, &scope, run->err));
	XR_TRY(xr_dwarf_line_at(dwarf, address, &source, run->err));
	if (!scope)
		XR_TRY(describe_padding(run, object, symbol, address, &scope, &source));
	if (!scope && source.path)
		print_frame(query, dwarf, symbol->name, source, false);
	for (scope = xr_scope_function(scope); scope; scope = xr_scope_function(scope->parent)) {
		print_frame(query, dwarf, name_of(run->arena, scope), source, scope->kind == XR_SCOPE_INLINED);
		XR_TRY(xr_dwarf_source_of(dwarf, scope->called, &source, run->err));
	}
	return XR_OK;
}

static enum xr_code print_spot(struct query *query, const struct spot *spot)
{
	struct xr_arena *arena = query->run->arena;
	struct xr_object *object = spot->object;
	/* A call that never returns may be a function's last instruction, and a trace then prints SIZE/SIZE. */
	uint64_t inside = spot->address - (query->place.size && query->place.number == query->place.size);
	const struct xr_symbol *holder = xr_object_symbol_at(object, inside);

	if (!holder || (spot->base && inside < spot->base->address) ||
	    (inside != holder->address && xr_object_symbol_end(object, holder) == UINT64_MAX)) {
		query->problem = xr_format(arena, "that is past the end of %s", object->name);
		return XR_OK;
	}
	if (spot->base && spot->base->address == holder->address)
		holder = spot->base;
	if (object->kind == XR_OBJECT_MODULE)
		xr_text_format(query->out, "%s:", xr_escaped(arena, object->name));
	xr_text_format(query->out, "%s+%" PRIu64, xr_escaped(arena, holder->name), spot->address - holder->address);
	if (!is_relocatable(object))
		xr_text_format(query->out, " at 0x%" PRIx64, spot->address);
	xr_text_add(query->out, "\n");
	return xr_symbol_is_code(holder) ? print_chain(query, object, inside, holder) : XR_OK;
}

static enum xr_code answer(struct query *query)
{
	if (!xr_parse_printed_place(query->run->arena, query->text, &query->place)) {
		query->problem = "this is no place; give an address, SYMBOL+OFFSET or MODULE:SYMBOL+OFFSET";
		return XR_OK;
	}
	XR_TRY(find_spots(query));
	XR_EACH (spot, &query->spots)
		XR_TRY(print_spot(query, spot));
	return XR_OK;
}

static enum xr_code locate(struct xr_run *run, const void *input, struct xr_result *result)
{
	XR_TRY(xr_require_text_format(run, "where"));
	for (const char *const *text = input; *text; text++) {
		struct query query = { .run = run, .out = &result->text, .text = *text };
		size_t printed = result->text.chars.count;

		XR_TRY(answer(&query));
		if (result->text.chars.count == printed) {
			xr_say(run->messages, XR_ERROR, "%s: %s", *text, query.problem);
			result->status = XR_FAILED;
		}
	}
	return XR_OK;
}

enum xr_code xr_where(struct xr_target *target, const char *const *places, const struct xr_opts *opts,
		      struct xr_result **out, struct xr_error *err)
{
	return xr_run_command(locate, places, target, opts, out, err);
}
