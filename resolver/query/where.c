#include "query/where.h"

#include "dwarf/module_search.h"
#include "dwarf/search.h"
#include "object/user_layout.h"
#include "sites/place.h"
#include "sites/symbols.h"
#include "spec/printed_place.h"

#include <inttypes.h>

enum {
	/* Of all modules, only to say why a name has no symbol. A trace from another kernel has thousands of those. */
	MOST_SEARCHES = 20
};

struct spot {
	struct xr_object *object;
	const struct xr_symbol *base; /* the symbol that was named, or NULL */
	uint64_t address;
};

struct query {
	struct xr_run *run;
	xr_whereabouts_list *out;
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

static const char *why_no_symbol(struct xr_run *run, uint64_t address)
{
	const struct xr_object *kernel = run->target->main;

	if (kernel && !kernel->symtab->has_addresses)
		return xr_why_no_addresses(run, kernel);
	return xr_format(run->arena,
			 "no symbol of %s holds the address 0x%" PRIx64
			 "; give it as linked, without a KASLR or load shift, or as SYMBOL+OFFSET",
			 run->target->opts.label, address);
}

static enum xr_code find_spots(struct query *query)
{
	const struct xr_printed_place *place = &query->place;
	struct xr_resolution resolution = { 0 };
	xr_objects objects = { 0 };

	XR_TRY(find_objects(query, &objects));
	XR_EACH (object, &objects)
		(place->symbol ? find_symbol : find_address)(query, *object);
	if (place->size)
		check_size(query);
	if (place->symbol && !place->module && !query->spots.count && query->run->unknown_functions < MOST_SEARCHES)
		XR_TRY(xr_objects_to_search(query->run->arena, query->run->target, place->symbol, NULL, &objects,
					    query->run->err));
	XR_EACH (object, &objects)
		if (place->symbol && !query->spots.count && !query->problem)
			XR_TRY(explain_if_inlined(query, *object));
	if (query->spots.count || query->problem)
		return XR_OK;
	if (!place->symbol) {
		query->problem = why_no_symbol(query->run, place->number);
		return XR_OK;
	}
	XR_TRY(xr_fail_unknown_name(query->run, place->module ? place->module : query->run->target->opts.module,
				    place->symbol, &resolution));
	query->problem = resolution.why;
	return XR_OK;
}

/* ---- From addresses to the source ---- */

static enum xr_code describe_spot(struct query *query, const struct spot *spot)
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
	struct xr_whereabouts found = { .module = object->kind == XR_OBJECT_MODULE ? object->name : NULL,
					.symbol = holder->name,
					.offset = spot->address - holder->address,
					.has_address = !is_relocatable(object),
					.address = spot->address };

	if (xr_symbol_is_code(holder))
		XR_TRY(xr_source_frames_at(query->run, arena, object, holder, inside, &found.frames));
	XR_PUSH(arena, query->out, found);
	return XR_OK;
}

static enum xr_code answer(struct query *query)
{
	if (!xr_parse_printed_place(query->run->arena, query->text, &query->place)) {
		query->problem = "this is no place; give an address, SYMBOL+OFFSET or MODULE:SYMBOL+OFFSET";
		return XR_OK;
	}
	XR_TRY(find_spots(query));
	XR_EACH (spot, &query->spots)
		XR_TRY(describe_spot(query, spot));
	return XR_OK;
}

enum xr_code xr_query_where(struct xr_run *run, const char *const *places, struct xr_where_result *out)
{
	*out = (struct xr_where_result){ 0 };
	for (const char *const *text = places; *text; text++) {
		struct query query = { .run = run, .out = &out->found, .text = *text };
		size_t before = out->found.count;

		XR_TRY(answer(&query));
		if (out->found.count == before) {
			xr_say(run->messages, XR_ERROR, "%s: %s", *text, query.problem);
			out->failed = true;
		}
	}
	return XR_OK;
}
