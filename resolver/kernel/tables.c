#include "kernel/tables.h"

#include "base/search.h"

/* Entries change shape with the release and the configuration, so each table lists the shapes that it has had. */
struct layout {
	uint8_t bytes, words; /* an entry's size is the sum */
	bool relative;	      /* it starts with a self-relative s32, not a pointer */
};

enum {
	MAX_LAYOUTS = 7,
	SAMPLE = 32,		/* entries that choose among layouts */
	SCANS_BEFORE_SORT = 64, /* about what sorting costs */
	MAX_SITE_OFFSET = 16,	/* from an ftrace record to its site */
};

static const struct source {
	const char *start, *stop; /* in vmlinux */
	const char *section;	  /* in a module */
	struct layout layouts[MAX_LAYOUTS];
} sources[XR_TABLE_COUNT] = {
	[XR_TABLE_FTRACE] = { "__start_mcount_loc", "__stop_mcount_loc", "__mcount_loc", { { 0, 1, false } } },
	[XR_TABLE_BLACKLIST] = { "__start_kprobe_blacklist",
				 "__stop_kprobe_blacklist",
				 "_kprobe_blacklist",
				 { { 0, 1, false } } },
	[XR_TABLE_JUMP_LABELS] = { "__start___jump_table",
				   "__stop___jump_table",
				   "__jump_table",
				   { { 8, 1, true }, { 0, 3, false } } },
	[XR_TABLE_STATIC_CALLS] = { "__start_static_call_sites",
				    "__stop_static_call_sites",
				    ".static_call_sites",
				    { { 8, 0, true } } },
	[XR_TABLE_BUGS] = { "__start___bug_table",
			    "__stop___bug_table",
			    "__bug_table",
			    { { 12, 0, true },
			      { 8, 0, true },
			      { 16, 0, true },
			      { 6, 0, true },
			      { 0, 3, false },
			      { 0, 2, false } } },
	[XR_TABLE_EXCEPTIONS] = { "__start___ex_table",
				  "__stop___ex_table",
				  "__ex_table",
				  { { 12, 0, true }, { 8, 0, true } } },
	[XR_TABLE_CFI_TRAPS] = { "__start___kcfi_traps", "__stop___kcfi_traps", "__kcfi_traps", { { 4, 0, true } } },
};

static const struct source alternatives = {
	"__alt_instructions",
	"__alt_instructions_end",
	".altinstructions",
	{ { 12, 0, true }, { 14, 0, true }, { 13, 0, true } },
};

static const struct source paravirt_calls = {
	"__parainstructions",
	"__parainstructions_end",
	".parainstructions",
	{ { 0, 2, false } },
};

static void set_layout(struct xr_table_contents *contents, struct layout layout)
{
	contents->entry_size = layout.bytes + (size_t)layout.words * contents->object->arch.abi->word_size;
	contents->relative = layout.relative;
}

uint64_t xr_table_address_at(const struct xr_table_contents *contents, size_t offset)
{
	struct xr_arch arch = contents->object->arch;
	const uint8_t *field = contents->bytes.data + offset;

	if (!contents->relative)
		return arch.abi->word_size == 8 ? xr_load_uint(field, 8, arch.big_endian)
						: xr_load_uint(field, 4, arch.big_endian);

	uint64_t address =
		contents->address + offset + (uint64_t)xr_sign_extend(xr_load_uint(field, 4, arch.big_endian), 32);

	return arch.abi->word_size == 8 ? address : (uint32_t)address;
}

static bool is_code(const struct xr_object *object, uint64_t address)
{
	const struct xr_elf *layout = xr_object_layout(object);

	if (!layout)
		return xr_range_holds(object->tables->text, address) ||
		       xr_range_holds(object->tables->init_text, address);

	const struct xr_section *section = xr_elf_section_at(layout, address);

	return section && section->flags & SHF_EXECINSTR;
}

/* The share of the first entries that point at code, out of SAMPLE. */
static size_t fitness(const struct xr_table_contents *contents)
{
	if (!contents->entry_size || contents->bytes.size < contents->entry_size)
		return 0;

	size_t count = XR_MIN(contents->bytes.size / contents->entry_size, (size_t)SAMPLE), hits = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t address = xr_table_address_at(contents, i * contents->entry_size);

		/* A small number that is no address, read as a relative one, points back at the table. */
		hits += address - contents->address > contents->bytes.size && is_code(contents->object, address);
	}
	/* In a table of one entry, only its size tells layouts apart. */
	return hits * SAMPLE / XR_MAX(count, (size_t)1) / (contents->bytes.size % contents->entry_size ? 2 : 1);
}

static void choose_layout(struct xr_table_contents *contents, const struct layout *layouts)
{
	size_t best = 0, best_fitness = 0;

	for (size_t i = 0; i < MAX_LAYOUTS && best_fitness < SAMPLE; i++) {
		set_layout(contents, layouts[i]);

		size_t fit = fitness(contents);

		if (fit > best_fitness) {
			best = i;
			best_fitness = fit;
		}
	}
	set_layout(contents, layouts[best]);
}

static bool section_range(const struct xr_object *object, const char *name, struct xr_range *out)
{
	const struct xr_elf *layout = xr_object_layout(object);
	const struct xr_section *section = layout ? xr_elf_section(layout, name) : NULL;

	if (section)
		*out = (struct xr_range){ section->address, section->address + section->size };
	return section;
}

static bool locate(const struct xr_object *object, const struct source *source, struct xr_range *out)
{
	if (object->kind == XR_OBJECT_KERNEL && xr_object_range(object, source->start, source->stop, out))
		return true;
	return section_range(object, source->section, out) ||
	       (source == &sources[XR_TABLE_FTRACE] && object->kind == XR_OBJECT_MODULE &&
		object->arch.abi->kprobes.patchable_entries_are_sites &&
		section_range(object, "__patchable_function_entries", out));
}

/* A kallsyms that lists only text lacks the bounds of every table. */
static bool would_show_tables(const struct xr_object *object)
{
	if (object->kind == XR_OBJECT_MODULE)
		return xr_object_layout(object);
	return !object->symtab->from_kallsyms || xr_symtab_find(object->symtab, "__start_rodata");
}

/* Looking through a kernel's relocations is slow, and needed only for pointers that the linker left at zero. */
static bool is_filled_in(const struct xr_table_contents *contents)
{
	if (!fitness(contents))
		return false;
	for (size_t at = 0; !contents->relative && contents->bytes.size - at >= contents->entry_size;
	     at += contents->entry_size)
		if (!xr_table_address_at(contents, at))
			return false;
	return true;
}

static enum xr_code read_contents(struct xr_arena *arena, const struct xr_object *object, const struct source *source,
				  struct xr_table_contents *out, bool *unreadable, struct xr_error *err)
{
	struct xr_range range;
	bool found = locate(object, source, &range);

	*unreadable = !found && !would_show_tables(object);
	if (!found || range.start == range.end)
		return XR_OK;
	*out = (struct xr_table_contents){ .object = object, .address = range.start };
	if (object->kind == XR_OBJECT_KERNEL) {
		out->bytes = xr_slice(xr_object_bytes(object, range.start), 0, range.end - range.start);
		choose_layout(out, source->layouts);
		if (is_filled_in(out))
			return XR_OK;
	}
	XR_TRY(xr_object_table(arena, object, range.start, range.end - range.start, &out->bytes, err));
	*unreadable = !out->bytes.data;
	choose_layout(out, source->layouts);
	return XR_OK;
}

static enum xr_code load_table(struct xr_object *object, enum xr_table_kind kind, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const struct xr_abi *abi = object->arch.abi;
	struct xr_table *table = &object->tables->of[kind];
	struct xr_table_contents contents = { 0 };

	if ((kind == XR_TABLE_EXCEPTIONS && !abi->kprobes.refuses_exception_sites) ||
	    (kind == XR_TABLE_CFI_TRAPS && !abi->kprobes.refuses_cfi_checks))
		return XR_OK;
	XR_TRY(read_contents(scratch, object, &sources[kind], &contents, &table->unreadable, err));
	if (!contents.bytes.size)
		return XR_OK;

	size_t count = contents.bytes.size / contents.entry_size;
	/* Pointers to Thumb code have bit 0 set. ftrace clears it; the blacklist does not. */
	uint64_t mask = kind != XR_TABLE_BLACKLIST && abi->instruction_align > 1 ? ~UINT64_C(1) : UINT64_MAX;

	table->addresses.items = XR_NEW(object->arena, uint64_t, count);
	table->addresses.count = table->addresses.capacity = count;
	for (size_t i = 0; i < count; i++)
		table->addresses.items[i] = xr_table_address_at(&contents, i * contents.entry_size) & mask;
	return XR_OK;
}

/* Where a function pointer is a descriptor's address, the blacklist holds those. */
static enum xr_code follow_descriptors(struct xr_object *object, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_table *blacklist = &object->tables->of[XR_TABLE_BLACKLIST];
	size_t word = object->arch.abi->word_size;
	struct xr_range span = { UINT64_MAX, 0 };
	struct xr_bytes descriptors;

	XR_EACH (entry, &blacklist->addresses) {
		if (*entry && !is_code(object, *entry))
			span = (struct xr_range){ XR_MIN(span.start, *entry), XR_MAX(span.end, *entry + word) };
	}
	if (span.end <= span.start)
		return XR_OK;
	XR_TRY(xr_object_table(scratch, object, span.start, span.end - span.start, &descriptors, err));
	blacklist->unreadable = !descriptors.data;
	XR_EACH (entry, &blacklist->addresses) {
		struct xr_bytes descriptor = xr_slice(descriptors, *entry - span.start, word);

		if (descriptor.data)
			*entry = xr_load_uint(descriptor.data, word, object->arch.big_endian);
	}
	return XR_OK;
}

static void ban_symbol_ranges(struct xr_object *object, const struct xr_symbol_range *names)
{
	for (struct xr_range range; names->start; names++) {
		if (xr_object_range(object, names->start, names->end, &range))
			XR_PUSH(object->arena, &object->tables->banned, { range, names->start });
		else if (object->symtab->from_kallsyms && xr_symtab_find(object->symtab, names->start))
			object->tables->lacks_a_bound = true;
	}
}

static void load_ranges(struct xr_object *object)
{
	static const char *const banned_sections[] = { ".kprobes.text", ".noinstr.text" };
	static const struct xr_symbol_range banned_symbols[] = {
		{ "__kprobes_text_start", "__kprobes_text_end" },
		{ "__noinstr_text_start", "__noinstr_text_end" },
		{ NULL, NULL },
	};
	struct xr_range range;

	if (object->kind == XR_OBJECT_MODULE) {
		for (size_t i = 0; i < XR_COUNT(banned_sections); i++)
			if (section_range(object, banned_sections[i], &range))
				XR_PUSH(object->arena, &object->tables->banned, { range, banned_sections[i] });
		return;
	}
	xr_object_range(object, "_stext", "_etext", &object->tables->text);
	xr_object_range(object, "_sinittext", "_einittext", &object->tables->init_text);
	ban_symbol_ranges(object, banned_symbols);
	ban_symbol_ranges(object, object->arch.abi->kprobes.blacklisted);
}

static enum xr_code load(struct xr_object *object, struct xr_error *err)
{
	struct xr_kernel_tables *tables = object->tables;
	const struct xr_abi *abi = object->arch.abi;
	bool unreadable;

	load_ranges(object);
	for (enum xr_table_kind kind = 0; kind < XR_TABLE_COUNT; kind++)
		XR_TRY(load_table(object, kind, err));
	if (abi->kprobes.has_alternatives) {
		XR_TRY(read_contents(object->arena, object, &alternatives, &tables->alternatives, &unreadable, err));
		XR_TRY(read_contents(object->arena, object, &paravirt_calls, &tables->paravirt_calls, &unreadable,
				     err));
	}
	return abi->descriptor_section ? follow_descriptors(object, err) : XR_OK;
}

enum xr_code xr_load_kernel_tables(struct xr_object *object, struct xr_error *err)
{
	if (object->tables)
		return XR_OK;
	object->tables = XR_NEW(object->arena, struct xr_kernel_tables, 1);

	enum xr_code code = load(object, err);

	if (code != XR_OK)
		object->tables = NULL;
	return code;
}

static int compare_addresses(const void *a, const void *b)
{
	return XR_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Notices on the way if the build has sorted the table already. */
static uint64_t scan(struct xr_table *table, uint64_t from)
{
	uint64_t best = UINT64_MAX, previous = 0;
	bool sorted = true;

	XR_EACH (address, &table->addresses) {
		sorted &= previous <= *address;
		previous = *address;
		if (*address >= from && *address < best)
			best = *address;
	}
	table->sorted = sorted;
	return best;
}

uint64_t xr_table_next(struct xr_table *table, uint64_t from)
{
	if (!table->sorted && table->scans++ < SCANS_BEFORE_SORT)
		return scan(table, from);
	if (!table->sorted)
		XR_SORT(&table->addresses, compare_addresses);
	table->sorted = true;

	size_t index = xr_lower_bound(table->addresses.items, table->addresses.count, sizeof(from), 0, from);

	return index < table->addresses.count ? table->addresses.items[index] : UINT64_MAX;
}

static uint64_t site_of_record(const struct xr_object *object, uint64_t record)
{
	const struct xr_kprobe_rules *rules = &object->arch.abi->kprobes;
	const struct xr_symbol *ahead =
		rules->ftrace_record_lead ? xr_object_symbol_at(object, record + rules->ftrace_record_lead) : NULL;
	uint64_t site = ahead && ahead->address == record + rules->ftrace_record_lead ? ahead->address : record;

	if (rules->ftrace_site_offset)
		site += rules->ftrace_site_offset(xr_object_bytes(object, site), object->arch.big_endian);
	return site;
}

bool xr_ftrace_site_in(const struct xr_object *object, struct xr_range range, uint64_t *out)
{
	struct xr_table *records = &object->tables->of[XR_TABLE_FTRACE];

	if (!records->addresses.count)
		return false;

	const struct xr_kprobe_rules *rules = &object->arch.abi->kprobes;
	uint64_t reach = rules->ftrace_site_size + (rules->ftrace_site_offset ? MAX_SITE_OFFSET : 0);

	for (uint64_t record = xr_table_next(records, range.start > reach ? range.start - reach + 1 : 1);
	     record < range.end; record = xr_table_next(records, record + 1)) {
		uint64_t site = site_of_record(object, record);

		if (site < range.end && site + rules->ftrace_site_size > range.start) {
			*out = site;
			return true;
		}
	}
	return false;
}
