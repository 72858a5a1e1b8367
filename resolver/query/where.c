#include "query/where.h"

#include "copies/symbols.h"
#include "dwarf/module_search.h"
#include "dwarf/search.h"
#include "input/text_file.h"
#include "object/user_layout.h"
#include "target/user_path.h"

#include <inttypes.h>

enum {
	/* Of all modules, only to say why a name has no symbol. A trace from another kernel has thousands of those. */
	MOST_SEARCHES = 20
};

/* All the places of one command. */
struct job {
	struct xr_run *run;
	struct xr_log log;
	struct xr_call_memo calls;
	struct xr_spot callee;
	xr_frame_requests requests; /* one for each place that was found, without its `out` */
	struct xr_where_result *out;
};

/* One place. */
struct query {
	struct xr_run *run;
	const struct xr_log_line *line;
	const struct xr_printed_place *printed;
	XR_VEC(struct xr_spot) spots;
	const char *problem;
	enum xr_place_problem cause; /* if it is not just that the symbol or address is unknown */
	xr_strings suggestions;
};

static void give_up(struct query *query, enum xr_place_problem cause, const char *problem)
{
	query->cause = cause;
	query->problem = problem;
}

/* ---- From a name to addresses ---- */

static void add_spot(struct query *query, struct xr_object *object, const struct xr_symbol *symbol)
{
	const struct xr_spot spot = { object, symbol, symbol->address + query->printed->number };

	if (!object->symtab->has_addresses)
		query->problem = xr_why_no_addresses(query->run, object);
	else if (query->printed->size && !xr_size_fits(query->run->target, &spot, query->printed->size))
		give_up(query, XR_PLACE_OTHER_BUILD,
			xr_format(query->run->arena, "%s is 0x%" PRIx64 " bytes long here, so this is of another build",
				  symbol->name, xr_spot_symbol_size(&spot)));
	else
		XR_PUSH(query->run->arena, &query->spots, spot);
}

/* A trace prints symbols as they are. Only a name that is no code symbol means what it would in a spec. */
static void find_symbol(struct query *query, struct xr_object *object)
{
	const struct xr_symbol *symbol = xr_symtab_find(object->symtab, query->printed->symbol);
	xr_sites entries = { 0 };

	if (!symbol || !xr_symbol_is_code(symbol))
		entries = xr_symbol_entries(query->run, object, query->printed->symbol);
	XR_EACH (entry, &entries)
		add_spot(query, object, entry->symbol);
	for (; symbol && !entries.count; symbol = xr_symtab_find_next(object->symtab, symbol))
		add_spot(query, object, symbol);
}

static enum xr_code find_objects(struct query *query, xr_objects *out)
{
	struct xr_run *run = query->run;
	struct xr_object *module;

	if (!query->printed->module)
		return xr_target_objects(run->arena, run->target, query->printed->symbol, out, run->err);
	XR_TRY(xr_target_module(run->target, query->printed->module, &module, run->err));
	if (module)
		XR_PUSH(run->arena, out, module);
	else
		give_up(query, XR_PLACE_UNKNOWN_MODULE,
			xr_format(run->arena, "the module %s was not given; add its .ko with --with",
				  query->printed->module));
	return XR_OK;
}

static enum xr_code explain_if_inlined(struct query *query, struct xr_object *object)
{
	struct xr_run *run = query->run;
	struct xr_dwarf *dwarf;
	xr_scopes copies = { 0 };

	XR_TRY(xr_dwarf_of(run->target, object, &dwarf, run->err));
	if (dwarf)
		XR_TRY(xr_dwarf_find_functions(dwarf, query->printed->symbol, &copies, run->err));
	if (copies.count && copies.items[0]->kind == XR_SCOPE_INLINED)
		query->problem = xr_format(run->arena,
					   "%s is inlined everywhere, so it has no symbol; give it as a spec to get "
					   "the places of its copies",
					   query->printed->symbol);
	return XR_OK;
}

static enum xr_code find_name(struct query *query)
{
	const struct xr_printed_place *place = query->printed;
	struct xr_run *run = query->run;
	struct xr_resolution resolution = { 0 };
	xr_objects objects = { 0 };

	XR_TRY(find_objects(query, &objects));
	XR_EACH (object, &objects)
		find_symbol(query, *object);
	if (query->spots.count || query->problem)
		return XR_OK;
	if (!place->module && run->unknown_functions < MOST_SEARCHES)
		XR_TRY(xr_objects_to_search(run->arena, run->target, place->symbol, NULL, &objects, run->err));
	XR_EACH (object, &objects)
		if (!query->problem)
			XR_TRY(explain_if_inlined(query, *object));
	if (query->problem)
		return XR_OK;
	XR_TRY(xr_fail_unknown_name(run, place->module ? place->module : run->target->opts.module, place->symbol,
				    &resolution));
	query->problem = resolution.why;
	query->suggestions = resolution.suggestions;
	return XR_OK;
}

/* ---- From a number to an address ---- */

static const char *why_no_symbol(struct xr_run *run, uint64_t address, struct xr_shift shift)
{
	const struct xr_object *kernel = run->target->main;

	if (kernel && !kernel->symtab->has_addresses)
		return xr_why_no_addresses(run, kernel);
	return xr_format(run->arena, "no symbol of %s holds the address 0x%" PRIx64 "%s", run->target->opts.label,
			 address,
			 shift.bytes ? xr_format(run->arena, ", less the KASLR offset 0x%" PRIx64, shift.bytes)
				     : "; if it is shifted, give --kaslr-offset, or that boot's kallsyms with --with");
}

static const char line_advice[] =
	"this is a source line, and where goes the other way; for its places, give it as a spec, with no command";

static bool is_source_file(const char *path)
{
	static const char *const endings[] = { ".c",   ".h",  ".S",   ".s",  ".cc", ".cpp",
					       ".cxx", ".hh", ".hpp", ".go", ".rs" };

	for (size_t i = 0; i < XR_COUNT(endings); i++)
		if (xr_ends_with(path, endings[i]))
			return true;
	return false;
}

/* Up to the first punctuation mark, as a link or a copy has it: libc.so.6 and libc-2.36.so. */
static bool share_stem(const char *one, const char *other)
{
	for (one = xr_base_name(one), other = xr_base_name(other); xr_is_name_char(*one) && *one == *other;)
		one++, other++;
	return !xr_is_name_char(*one) && !xr_is_name_char(*other);
}

/* Any offset lies somewhere in the target, so only the name can show that it is another file's. */
static const char *why_other_file(struct xr_run *run, const char *file)
{
	const struct xr_target *target = run->target;

	if (!xr_target_is_user(target))
		return is_source_file(file) ? line_advice : "this is a uprobe's place; give that binary as the target";
	const char *path = xr_user_target_path(run->arena, target);

	if (is_source_file(file) && !(path && xr_equal(xr_base_name(path), xr_base_name(file))))
		return line_advice;
	bool is_named = path && share_stem(file, path);

	for (const char *const *given = target->opts.paths; *given; given++)
		is_named |= xr_equal(*given, "-") || share_stem(file, *given);
	return is_named ? NULL
			: xr_format(run->arena, "the target is %s; if it is a copy of this file, add --target-path %s",
				    target->opts.label, file);
}

static enum xr_code find_number(struct job *job, struct query *query)
{
	static const struct xr_shift as_linked = { .is_known = true };
	const struct xr_printed_place *place = query->printed;
	const struct xr_address_space *space = &job->log.space;
	const struct xr_object *main = job->run->target->main;
	struct xr_shift shift = place->file ? as_linked : query->line->shift;
	uint64_t address = place->number;
	struct xr_spot spot = { 0 };

	if (place->file && (query->problem = why_other_file(job->run, place->file)))
		return XR_OK;
	if (place->file) {
		const struct xr_segment *segment = main && main->elf ? xr_segment_at_offset(main->elf, address) : NULL;

		address = segment ? address + segment->address - segment->offset : UINT64_MAX;
	}
	if (shift.is_known)
		XR_TRY(xr_spot_of_running(space, shift, address, &spot, job->run->err));
	/* What a person types is as linked, unless a shift was asked for. What a kernel printed is never guessed at. */
	if (!spot.object && query->line->is_typed && !job->run->opts->kaslr_offset && !job->log.has_shown_shift)
		XR_TRY(xr_spot_of_running(space, as_linked, address, &spot, job->run->err));
	if (spot.object)
		XR_PUSH(job->run->arena, &query->spots, spot);
	else if (!query->line->is_typed && !shift.is_known && xr_may_be_kernel_address(space, address))
		give_up(query, XR_PLACE_UNKNOWN_SHIFT,
			"nothing shows how far KASLR moved the kernel; give that boot's kallsyms with --with, "
			"or --kaslr-offset (0 if it is off)");
	else if (query->line->is_typed) /* a trace has the addresses of programs too */
		query->problem = why_no_symbol(job->run, place->number, shift);
	return XR_OK;
}

/* ---- From addresses to the source ---- */

static bool is_relocatable(const struct xr_object *object)
{
	const struct xr_elf *layout = xr_object_layout(object);

	return layout && layout->type == ET_REL;
}

static struct xr_whereabouts whereabouts_at(const struct xr_printed_place *printed, struct xr_spot spot,
					    struct xr_spot meant)
{
	return (struct xr_whereabouts){ .text = printed->text,
					.is_unreliable = printed->is_unreliable,
					.module = spot.object->kind == XR_OBJECT_MODULE ? spot.object->name : NULL,
					.symbol = spot.symbol->name,
					.offset = spot.address - spot.symbol->address,
					.has_address = !is_relocatable(spot.object),
					.is_return = meant.address < xr_without_thumb_bit(spot).address,
					.address = spot.address };
}

static struct xr_whereabouts nowhere(const struct xr_printed_place *printed, enum xr_place_problem problem)
{
	return (struct xr_whereabouts){ .text = printed->text,
					.is_unreliable = printed->is_unreliable,
					.problem = problem };
}

struct xr_whereabouts xr_whereabouts_of(const struct xr_log_place *place)
{
	if (place->problem)
		return nowhere(&place->printed, place->problem);
	struct xr_whereabouts found = whereabouts_at(&place->printed, place->spot, place->meant);

	found.frames = place->frames;
	return found;
}

const char *xr_place_problem_word(enum xr_place_problem problem)
{
	static const char *const words[] = {
		[XR_PLACE_NOT_CODE] = "not-code",
		[XR_PLACE_UNKNOWN_SYMBOL] = "unknown-symbol",
		[XR_PLACE_UNKNOWN_MODULE] = "unknown-module",
		[XR_PLACE_UNKNOWN_SHIFT] = "unknown-shift",
		[XR_PLACE_AMBIGUOUS] = "ambiguous",
		[XR_PLACE_DAMAGED] = "damaged",
		[XR_PLACE_OTHER_BUILD] = "other-build",
	};

	return words[problem];
}

static void add_whereabouts(struct job *job, struct query *query, struct xr_spot spot, enum xr_stance stance)
{
	struct xr_arena *arena = job->run->arena;
	struct xr_object *object = spot.object;
	const struct xr_printed_place *printed = query->printed;
	/* A call that never returns may be a function's last instruction, and a trace then prints SIZE/SIZE. */
	struct xr_spot holder =
		printed->size && printed->number <= printed->size ? spot : xr_spot_at(object, spot.address);

	if (!holder.object || spot.address < spot.symbol->address) {
		give_up(query, XR_PLACE_NOT_CODE, xr_format(arena, "that is past the end of %s", object->name));
		return;
	}
	if (spot.symbol->address == holder.symbol->address)
		holder.symbol = spot.symbol;
	job->callee = xr_instruction_meant(&job->calls, holder, stance, &job->callee);
	XR_PUSH(arena, &job->requests,
		{ .object = object, .symbol = job->callee.symbol, .address = job->callee.address });
	XR_PUSH(arena, &job->out->places, whereabouts_at(printed, holder, job->callee));
}

static void add_failure(struct job *job, const struct query *query)
{
	enum xr_place_problem unknown = query->printed->symbol ? XR_PLACE_UNKNOWN_SYMBOL : XR_PLACE_NOT_CODE;
	struct xr_whereabouts failure = nowhere(query->printed, query->cause ? query->cause : unknown);

	failure.why = query->problem;
	failure.suggestions = query->suggestions;
	XR_PUSH(job->run->arena, &job->out->places, failure);
	if (query->problem) {
		xr_say(job->run->messages, XR_ERROR, "%s: %s", query->printed->text, query->problem);
		job->out->failed = true;
	}
}

static enum xr_code answer(struct job *job, const struct xr_log_line *line, const struct xr_log_place *place)
{
	struct query query = { .run = job->run, .line = line, .printed = &place->printed };
	size_t before = job->requests.count;

	if (place->problem == XR_PLACE_OTHER_BUILD || (line->is_foreign && place->printed.role != XR_PLACE_UNSAID))
		give_up(&query, XR_PLACE_OTHER_BUILD, NULL); /* that was said once, for them all */
	else if (place->problem == XR_PLACE_DAMAGED && (!line->is_typed || place->printed.size))
		give_up(&query, XR_PLACE_DAMAGED, "this is cut short or garbled");
	else if (!place->printed.symbol)
		XR_TRY(find_number(job, &query));
	else if (place->printed.size && !place->problem)
		XR_PUSH(job->run->arena, &query.spots, place->spot);
	else
		XR_TRY(find_name(&query));
	XR_EACH (spot, &query.spots)
		add_whereabouts(job, &query, *spot, place->stance);
	if (job->requests.count == before)
		add_failure(job, &query);
	return XR_OK;
}

static enum xr_code find_frames(struct job *job)
{
	struct xr_whereabouts *place = job->out->places.items;
	size_t kept = 0;

	for (size_t i = 0; i < job->requests.count; i++, place++) {
		while (place->problem)
			place++;
		job->requests.items[i].out = &place->frames;
		if (xr_symbol_is_code(job->requests.items[i].symbol))
			job->requests.items[kept++] = job->requests.items[i];
	}
	job->requests.count = kept;
	return xr_find_source_frames(job->run, job->run->arena, &job->requests);
}

/* ---- The command ---- */

static const char *why_no_place(struct xr_arena *arena, const char *text, bool is_input)
{
	struct xr_spec spec;

	if (!xr_spec_parse(arena, text, &spec) && spec.point.kind == XR_POINT_LINE && !spec.args.count)
		return line_advice;
	return xr_format(arena, "this %s no place; give an address, SYMBOL+OFFSET or MODULE:SYMBOL+OFFSET",
			 is_input ? "has" : "is");
}

static enum xr_code read_argument(struct job *job, const char *argument)
{
	struct xr_run *run = job->run;
	struct xr_file file = { .name = argument, .bytes = { (const uint8_t *)argument, strlen(argument) } };
	bool is_input = xr_equal(argument, "-"), has_place = false;
	struct xr_line line;

	if (is_input) {
		XR_TRY(xr_file_load(run->arena, argument, &file, run->err));
		XR_TRY(xr_require_text(file.bytes, file.name, "a list of places", run->err));
	} else if (strchr(argument, '\n')) {
		file.name = xr_strndup(run->arena, argument, strcspn(argument, "\r\n"));
	}
	for (struct xr_lines lines = xr_lines_of(file.bytes); xr_next_line(&lines, &line);) {
		XR_TRY(xr_log_add(&job->log, run->arena, (struct xr_bytes){ (const uint8_t *)line.text, line.length },
				  is_input || strchr(argument, '\n') ? XR_SCAN_LIST : XR_SCAN_ARGUMENT));
		has_place |= job->log.last->places.count || job->log.last->shows_shift;
	}
	if (!has_place) {
		xr_say(run->messages, XR_ERROR, "%s: %s", file.name, why_no_place(run->arena, argument, is_input));
		job->out->failed = true;
	}
	return XR_OK;
}

enum xr_code xr_query_where(struct xr_run *run, const char *const *places, struct xr_where_result *out)
{
	struct job job = { .run = run, .calls.arena = run->arena, .out = out };

	*out = (struct xr_where_result){ 0 };
	XR_TRY(xr_log_open(run, &job.log));
	for (const char *const *text = places; *text; text++)
		XR_TRY(read_argument(&job, *text));
	XR_RESERVE(run->arena, &job.requests, (size_t)job.log.line_count);
	XR_RESERVE(run->arena, &out->places, (size_t)job.log.line_count);
	for (const struct xr_log_line *line; (line = xr_log_take(&job.log));)
		XR_EACH (place, &line->places)
			XR_TRY(answer(&job, line, place));
	if (!job.requests.count && !out->failed && !job.log.failed)
		xr_say(run->messages, XR_ERROR, "none of the places is in %s", run->target->opts.label);
	out->failed |= job.log.failed || !job.requests.count;
	return find_frames(&job);
}
