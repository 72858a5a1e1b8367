#include "decode/log.h"

#include "decode/build.h"

#include <inttypes.h>

enum {
	MAX_MESSAGES = 100,
	BPF_TAG_DIGITS = 16,
	MAX_PREFIX = 96,	/* ahead of the kernel's time, as syslog writes one */
	MAX_SECONDS_BEHIND = 2, /* processors' lines are not quite in order */
};

void xr_log_say(struct xr_log *log, enum xr_level level, const char *format, ...)
{
	struct xr_messages *messages = log->run->messages;
	va_list args;

	if (messages->list.count >= MAX_MESSAGES + (level == XR_ERROR ? MAX_MESSAGES : 0)) {
		if (messages->list.count == MAX_MESSAGES)
			xr_say(messages, XR_WARNING, "after %d messages about the log, no more warnings are shown",
			       MAX_MESSAGES);
		return;
	}
	XR_SCRATCH(scratch);

	va_start(args, format);
	xr_say(messages, level, "%s", xr_vformat(scratch, format, args));
	va_end(args);
}

enum xr_code xr_log_open(struct xr_run *run, struct xr_log *out)
{
	*out = (struct xr_log){ .run = run };
	return xr_address_space_open(run, &out->space);
}

/* ---- The shift ---- */

static struct xr_shift best_shift(struct xr_log *log)
{
	return log->boot.shift.is_known ? log->boot.shift : xr_initial_shift(&log->space);
}

static void shift_waiting_lines(struct xr_log *log, const struct xr_shift *shift)
{
	for (struct xr_log_line *line = log->first_unshifted; line; line = line->next) {
		if (line->has_numbers)
			line->shift = shift ? *shift : best_shift(log);
		line->has_own_shift = true;
	}
	log->first_unshifted = NULL;
}

/* A panic's last lines speak for all that came before. Between two frames that disagree, nothing is known. */
static void learn_shift(struct xr_log *log, struct xr_shift shift, bool is_from_panic)
{
	struct xr_boot *boot = &log->boot;
	bool disagrees = boot->shift.is_known && !boot->has_ended && boot->shift.bytes != shift.bytes;

	if (log->space.given.is_known && log->space.given.bytes != shift.bytes)
		xr_log_say(log, XR_WARNING,
			   "the log shows a KASLR offset of 0x%" PRIx64 ", which is used in place of the 0x%" PRIx64
			   " of %s",
			   shift.bytes, log->space.given.bytes,
			   log->run->opts->kaslr_offset ? "--kaslr-offset"
							: "the saved kallsyms; that is of another boot");
	shift_waiting_lines(log, disagrees && !is_from_panic ? &(struct xr_shift){ 0 } : &shift);
	log->has_shown_shift = true;
	boot->shift = shift;
	boot->has_ended = is_from_panic;
}

/* ---- Boots and builds ---- */

static void start_boot(struct xr_log *log, bool keeps_build)
{
	struct xr_boot *boot = &log->boot;

	shift_waiting_lines(log, NULL);
	*boot = (struct xr_boot){ .is_foreign = keeps_build && boot->is_foreign,
				  .is_foreign_by_name = keeps_build && boot->is_foreign_by_name,
				  .foreign_modules = boot->foreign_modules };
	if (!keeps_build)
		boot->foreign_modules.count = 0;
	log->first_of_boot = NULL;
}

/* `[   12.345678]` */
static bool read_seconds(const char *text, uint64_t *out)
{
	const char *end = text + strnlen(text, MAX_PREFIX);

	for (const char *at = text; (at = memchr(at, '[', (size_t)(end - at))); at++) {
		const char *digits = at + 1 + strspn(at + 1, " "), *point = digits + strspn(digits, "0123456789");

		if (point > digits && point - digits < 10 && *point == '.' &&
		    point[1 + strspn(point + 1, "0123456789")] == ']') {
			for (*out = 0; digits < point; digits++)
				*out = *out * 10 + (uint64_t)(*digits - '0');
			return true;
		}
	}
	return false;
}

static bool shows_reboot(struct xr_log *log, const char *text)
{
	uint64_t seconds;

	if (xr_starts_with(text, "-- Boot ") || xr_starts_with(text, "-- Reboot --")) /* journalctl */
		return true;
	if (log->boot.has_ended && (strstr(text, "Rebooting in ") || strstr(text, "---[ end Kernel panic")))
		return true;
	if (!read_seconds(text, &seconds))
		return false;
	bool went_back = seconds + MAX_SECONDS_BEHIND < log->boot.seconds;

	log->boot.seconds = seconds;
	return went_back;
}

static void disown_kernel(struct xr_log *log, const char *why)
{
	if (log->boot.is_foreign)
		return;
	log->failed = log->boot.is_foreign = true;
	xr_log_say(log, XR_ERROR, "line %" PRIu64 " is of another build than %s: %s; nothing of that boot is decoded",
		   log->line_count, log->run->target->opts.label, why);
	for (struct xr_log_line *line = log->first_of_boot; line; line = line->next)
		line->is_foreign = true;
}

bool xr_log_disowns(const struct xr_log *log, const struct xr_object *object)
{
	XR_EACH (module, &log->boot.foreign_modules)
		if (*module == object)
			return true;
	return false;
}

static void disown_object(struct xr_log *log, struct xr_object *object, const char *why)
{
	if (object->kind != XR_OBJECT_MODULE)
		disown_kernel(log, why);
	if (log->boot.is_foreign || xr_log_disowns(log, object))
		return;
	log->failed = true;
	XR_PUSH(log->run->arena, &log->boot.foreign_modules, object);
	xr_log_say(log, XR_ERROR, "line %" PRIu64 " is of another build than %s: %s; nothing in that module is decoded",
		   log->line_count, object->file_name, why);
	for (struct xr_log_line *line = log->first_of_boot; line; line = line->next)
		XR_EACH (place, &line->places)
			if (place->spot.object == object)
				place->problem = XR_PLACE_OTHER_BUILD;
}

/* Ahead of queueing the line, since a new boot begins with it. */
static void read_build(struct xr_log *log, struct xr_arena *arena, const char *text)
{
	struct xr_build_evidence build = xr_build_shown_by(arena, log->run->target, text);
	bool changes = build.sign == XR_SAME_BUILD && log->boot.is_foreign_by_name;

	if (shows_reboot(log, text) || build.is_banner || changes)
		start_boot(log, !build.is_banner && !changes);
	if (build.sign == XR_OTHER_BUILD && !log->boot.is_foreign) {
		disown_kernel(log, build.why);
		log->boot.is_foreign_by_name = !build.is_banner;
	}
}

/* ---- Symbols ---- */

static enum xr_code find_object(struct xr_log *log, const struct xr_printed_place *printed, struct xr_object **out)
{
	struct xr_target *target = log->run->target;

	*out = NULL;
	if (printed->module && !xr_target_is_user(target))
		XR_TRY(xr_target_module(target, printed->module, out, log->run->err));
	if (!*out && (!printed->module || (printed->module_is_prefix && printed->size)))
		*out = target->main;
	return XR_OK;
}

/* `vfs_write+0xcf/0x4`, where the line ended before `0x450` did. */
static bool is_start_of(uint64_t part, uint64_t whole)
{
	while (whole > part)
		whole >>= 4;
	return whole == part;
}

/* The size tells namesakes apart, and shows when a log is of another build. */
static void choose_symbol(struct xr_log *log, struct xr_arena *arena, struct xr_object *object,
			  struct xr_log_place *place)
{
	const struct xr_printed_place *printed = &place->printed;
	const struct xr_symtab *tab = object->symtab;
	bool is_exact = xr_symtab_find(tab, printed->symbol), is_cut = false;
	struct xr_spot spot = { .object = object };

	place->problem = XR_PLACE_UNKNOWN_SYMBOL;
	for (const struct xr_symbol *symbol = (is_exact ? xr_symtab_find : xr_symtab_namesake)(tab, printed->symbol);
	     symbol; symbol = (is_exact ? xr_symtab_find_next : xr_symtab_namesake_next)(tab, symbol)) {
		spot = (struct xr_spot){ object, symbol, symbol->address + printed->number };
		if (printed->size && !xr_size_fits(log->run->target, &spot, printed->size)) {
			is_cut |= printed->ends_line && is_start_of(printed->size, xr_spot_symbol_size(&spot));
			continue;
		}
		struct xr_shift shift = xr_shift_of_pair(&spot, printed->address);

		place->problem =
			place->spot.object && place->spot.address != spot.address ? XR_PLACE_AMBIGUOUS : XR_PLACE_FOUND;
		place->spot = spot;
		if (shift.is_known && log->boot.shift.is_known && shift.bytes == log->boot.shift.bytes) {
			place->problem = XR_PLACE_FOUND;
			return;
		}
	}
	if (place->spot.object || !spot.symbol)
		return;
	/* A line that ends here may also have lost its module, whose function only has a namesake. */
	place->problem = is_cut || !xr_symbol_is_code(spot.symbol) ? XR_PLACE_DAMAGED : XR_PLACE_OTHER_BUILD;
	if (place->problem == XR_PLACE_OTHER_BUILD)
		disown_object(log, object,
			      xr_format(arena, "%s is 0x%" PRIx64 " bytes long there, and 0x%" PRIx64 " here",
					printed->symbol, printed->size, xr_spot_symbol_size(&spot)));
}

/* The kernel makes this code as it runs, so no file has it. */
static bool is_generated(const struct xr_printed_place *printed)
{
	if (printed->module)
		return xr_equal(printed->module, "bpf") || xr_starts_with(printed->module, "__builtin__");
	return (xr_starts_with(printed->symbol, "bpf_prog_") &&
		strspn(printed->symbol + strlen("bpf_prog_"), "0123456789abcdef") == BPF_TAG_DIGITS) ||
	       (xr_starts_with(printed->symbol, "bpf_trampoline_") &&
		xr_is_digit(printed->symbol[strlen("bpf_trampoline_")]));
}

static enum xr_code find_symbol(struct xr_log *log, struct xr_arena *arena, struct xr_log_place *place)
{
	const struct xr_printed_place *printed = &place->printed;
	struct xr_object *object;

	XR_TRY(find_object(log, printed, &object));
	/* A kernel that prints sizes prints them all, and no offset lies past one. */
	if (printed->size ? printed->number > printed->size
			  : printed->ends_line && log->boot.prints_sizes && strstr(printed->text, "+0"))
		place->problem = XR_PLACE_DAMAGED;
	else if (is_generated(printed) || (object && !object->symtab->has_addresses))
		place->problem = XR_PLACE_NOT_CODE;
	else if (!object)
		place->problem = XR_PLACE_UNKNOWN_MODULE;
	else
		choose_symbol(log, arena, object, place);
	if (object && printed->build_id && xr_build_id_differs(object, printed->build_id))
		disown_object(log, object,
			      xr_format(arena, "its build id is %s there, and %s here", printed->build_id,
					xr_hex(arena, object->build_id)));
	if (xr_log_disowns(log, object))
		place->problem = XR_PLACE_OTHER_BUILD;
	log->boot.prints_sizes |= printed->size != 0;
	if (place->problem || !printed->address)
		return XR_OK;
	struct xr_shift shift = xr_shift_of_pair(&place->spot, printed->address);

	if (shift.is_known && !log->boot.is_foreign)
		learn_shift(log, shift, false);
	return XR_OK;
}

/* ---- Lines ---- */

/* Without its ending, NULs and colours, which would hide its words. */
static const char *plain_text(struct xr_arena *arena, struct xr_bytes bytes)
{
	while (bytes.size && xr_is_space((char)bytes.data[bytes.size - 1]))
		bytes.size--;
	char *text = xr_strndup(arena, (const char *)bytes.data, bytes.size), *out = text;

	if (memchr(text, '\0', bytes.size) || memchr(text, '\033', bytes.size)) {
		for (const char *at = text, *end = text + bytes.size; at < end; at++)
			if (at[0] == '\033' && at[1] == '[')
				at += 2 + strspn(at + 2, "0123456789;");
			else if (*at)
				*out++ = *at;
		*out = '\0';
	}
	return text + (xr_starts_with(text, "\xef\xbb\xbf") ? strlen("\xef\xbb\xbf") : 0);
}

/* `Call Trace:`, `Call trace:`, `Backtrace:` */
static bool heads_trace(const char *text)
{
	return xr_ends_with(text, "race:") || xr_ends_with(text, "<stack trace>");
}

static void notice_program(struct xr_boot *boot, const char *text)
{
	if (strstr(text, "User PSW") || xr_ends_with(text, "<user stack trace>"))
		boot->shows_program = true;
	else if (boot->shows_program)
		boot->shows_program = !heads_trace(text) && !strstr(text, "Krnl PSW");
}

/* A program may have a kernel function's name, and on s390 its address too. */
static bool is_in_program(struct xr_log *log, const struct xr_printed_line *line, const struct xr_printed_place *place)
{
	const struct xr_target *target = log->run->target;
	bool is_low = !(place->number >> (target->arch.abi->word_size * 8 - 1));

	if (xr_target_is_user(target))
		return false;
	if (place->symbol)
		return place->is_in_other_file;
	/* A uprobe's record has its address so, where a kprobe's has a symbol. */
	if (line->event)
		return xr_starts_with(place->text, "0x") && is_low;
	return log->boot.shows_program && is_low;
}

static struct xr_log_line *queue(struct xr_log *log, struct xr_arena *arena, struct xr_bytes bytes)
{
	struct xr_log_line *line = XR_NEW(arena, struct xr_log_line, 1);

	line->number = log->line_count;
	line->bytes = (struct xr_bytes){ xr_memdup(arena, bytes.data, bytes.size), bytes.size };
	line->is_foreign = log->boot.is_foreign;
	*(log->first ? &log->last->next : &log->first) = line;
	log->last = line;
	if (!log->first_of_boot)
		log->first_of_boot = line;
	if (!log->first_unshifted)
		log->first_unshifted = line;
	return line;
}

void xr_log_add_piece(struct xr_log *log, struct xr_arena *arena, struct xr_bytes bytes, bool is_first)
{
	log->line_count += is_first;
	queue(log, arena, bytes)->is_piece = true;
}

enum xr_code xr_log_add(struct xr_log *log, struct xr_arena *arena, struct xr_bytes bytes, enum xr_scan_mode mode)
{
	const char *text = plain_text(arena, bytes);
	struct xr_printed_line printed;
	struct xr_shift shift;

	log->line_count++;
	xr_scan_printed_line(arena, text, mode, &printed);
	/* An event's strings are whatever some program chose. */
	if (!printed.event)
		read_build(log, arena, text);
	struct xr_log_line *line = queue(log, arena, bytes);

	if (!printed.event && xr_shift_of_panic(&log->space, text, &shift)) {
		line->shows_shift = shift.is_known;
		if (shift.is_known)
			learn_shift(log, shift, true);
		return XR_OK;
	}
	if (heads_trace(text))
		log->boot.trace = line->number;
	notice_program(&log->boot, text);
	line->trace = log->boot.trace;
	line->is_typed = printed.is_typed;
	line->event = printed.event;
	line->fields = printed.fields;
	line->has_numbers = printed.event;
	line->has_frame_without_offset = printed.has_frame_without_offset;
	XR_EACH (item, &printed.places) {
		if (mode == XR_SCAN_LOG && is_in_program(log, &printed, item))
			continue;
		XR_PUSH(arena, &line->places,
			{ .printed = *item, .stance = xr_stance_of(&log->trace, log->run->target, item) });
		line->has_numbers |= !item->symbol;
		if (item->symbol)
			XR_TRY(find_symbol(log, arena, &line->places.items[line->places.count - 1]));
	}
	xr_notice_exception(&log->trace, text);
	return XR_OK;
}

bool xr_log_is_waiting(struct xr_log *log)
{
	const struct xr_log_line *line = log->first;

	if (line->has_own_shift || line->is_foreign)
		return false;
	XR_EACH (place, &line->places)
		if (!place->printed.symbol && xr_may_be_kernel_address(&log->space, place->printed.number))
			return log->boot.has_ended || !best_shift(log).is_known;
	return false;
}

struct xr_log_line *xr_log_take(struct xr_log *log)
{
	struct xr_log_line *line = log->first;

	if (!line)
		return NULL;
	if (line->has_numbers && !line->has_own_shift)
		line->shift = best_shift(log);
	log->first = line->next;
	if (log->first_of_boot == line)
		log->first_of_boot = line->next;
	if (log->first_unshifted == line)
		log->first_unshifted = line->next;
	return line;
}
