#include "kernel/tables.h"

#include "base/search.h"
#include "kernel/features.h"
#include "types/type.h"

/*
 * Entries change shape with the release and the configuration, so each table lists the shapes that it has had.
 * Trying those costs next to nothing; if none fits, the kernel's own types are asked.
 */
struct layout {
	uint8_t bytes, words; /* an entry's size is the sum */
	bool relative;	      /* it starts with a self-relative s32, not a pointer */
	uint8_t lengths_at;
};

enum {
	MAX_LAYOUTS = 7,
	FEWEST_TO_DOUBT = 16,	/* entries */
	SAMPLE = 32,		/* entries that choose among layouts */
	SCANS_BEFORE_SORT = 64, /* about what sorting costs */
};

static const struct source {
	const char *start, *stop; /* in vmlinux */
	const char *section;	  /* in a module */
	struct layout layouts[MAX_LAYOUTS];
	const char *structure; /* of an entry, if that is more than an address */
} sources[XR_TABLE_COUNT] = {
	[XR_TABLE_FTRACE] = { "__start_mcount_loc", "__stop_mcount_loc", "__mcount_loc", { { 0, 1, false, 0 } }, NULL },
	[XR_TABLE_BLACKLIST] = { "__start_kprobe_blacklist",
				 "__stop_kprobe_blacklist",
				 "_kprobe_blacklist",
				 { { 0, 1, false, 0 } },
				 NULL },
	[XR_TABLE_JUMP_LABELS] = { "__start___jump_table",
				   "__stop___jump_table",
				   "__jump_table",
				   { { 8, 1, true, 0 }, { 0, 3, false, 0 } },
				   "jump_entry" },
	[XR_TABLE_STATIC_CALLS] = { "__start_static_call_sites",
				    "__stop_static_call_sites",
				    ".static_call_sites",
				    { { 8, 0, true, 0 } },
				    "static_call_site" },
	[XR_TABLE_BUGS] = { "__start___bug_table",
			    "__stop___bug_table",
			    "__bug_table",
			    { { 12, 0, true, 0 },
			      { 8, 0, true, 0 },
			      { 16, 0, true, 0 },
			      { 6, 0, true, 0 },
			      { 10, 0, true, 0 },
			      { 0, 3, false, 0 },
			      { 0, 2, false, 0 } },
			    "bug_entry" },
	[XR_TABLE_EXCEPTIONS] = { "__start___ex_table",
				  "__stop___ex_table",
				  "__ex_table",
				  /* Both words of the shorter point at code, so it would pass for the longer. */
				  { { 8, 0, true, 0 }, { 12, 0, true, 0 }, { 0, 2, false, 0 } },
				  "exception_table_entry" },
	[XR_TABLE_CFI_TRAPS] = { "__start___kcfi_traps",
				 "__stop___kcfi_traps",
				 "__kcfi_traps",
				 { { 4, 0, true, 0 } },
				 NULL },
};

static const struct source alternatives = {
	"__alt_instructions", "__alt_instructions_end",
	".altinstructions",   { { 12, 0, true, 10 }, { 14, 0, true, 12 }, { 13, 0, true, 10 } },
	"alt_instr",
};

static const struct source riscv_alternatives = {
	"__alt_start", "__alt_end", ".alternative", { { 16, 0, true, 0 } }, "alt_entry",
};

static const struct source initcalls = {
	"__initcall_start", "__initcall_end", NULL, { { 0, 1, false, 0 }, { 4, 0, true, 0 } }, NULL,
};

static const struct source paravirt_calls = {
	"__parainstructions",	"__parainstructions_end", ".parainstructions",
	{ { 0, 2, false, 0 } }, "paravirt_patch_site",
};

static void set_layout(struct xr_table_contents *contents, struct layout layout)
{
	contents->entry_size = layout.bytes + (size_t)layout.words * contents->object->arch.abi->word_size;
	contents->relative = layout.relative;
	contents->lengths_at = layout.lengths_at;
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
		const uint8_t *lengths = contents->bytes.data + i * contents->entry_size + contents->lengths_at;

		if (contents->lengths_at && lengths[1] > lengths[0])
			continue;
		/* A small number that is no address, read as a relative one, points back at the table. */
		hits += address - contents->address > contents->bytes.size && is_code(contents->object, address);
	}
	/* In a short table only its size may tell layouts apart. That proves little: the last entry can lack padding.
	 */
	bool is_ragged = count < FEWEST_TO_DOUBT && contents->bytes.size % contents->entry_size;

	return hits * SAMPLE / XR_MAX(count, (size_t)1) / (is_ragged ? 2 : 1);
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

static bool fits(const struct xr_table_contents *contents)
{
	return contents->bytes.size < FEWEST_TO_DOUBT * contents->entry_size || fitness(contents) >= SAMPLE * 3 / 4;
}

/* Leaves the layout alone if the target has no such struct. */
static enum xr_code take_layout_from_types(struct xr_target *target, struct xr_object *object, const char *structure,
					   struct xr_table_contents *contents, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_type_scope scope = { .target = target, .object = object };
	struct xr_type_definition found;

	XR_TRY(xr_find_type(&scope, XR_TYPE_STRUCT, structure, &found, err));
	if (found.search != XR_TYPE_FOUND)
		return XR_OK;

	xr_fields members = xr_type_named_members(scratch, found.type);
	uint64_t size = xr_type_size(found.type), lengths_at = 0;

	XR_EACH (member, &members)
		if (xr_equal(member->name, "instrlen") || xr_equal(member->name, "orig_len"))
			lengths_at = member->bit_offset / 8;
	if (!members.count || size < 8 || size > UINT8_MAX || lengths_at + 2 > size ||
	    !lengths_at != !contents->lengths_at)
		return XR_OK;

	struct xr_type_info first = xr_type_resolve(members.items[0].type);

	set_layout(contents,
		   (struct layout){ (uint8_t)size, 0, first.size == 4 && first.is_signed, (uint8_t)lengths_at });
	return XR_OK;
}

/* Whatever the architecture, most ftrace sites lie early in their functions. */
static bool holds_sites(const struct xr_table_contents *contents)
{
	const struct xr_object *object = contents->object;
	size_t count = contents->bytes.size / contents->entry_size, early = 0;

	if (count < FEWEST_TO_DOUBT || !object->symtab->has_addresses)
		return true;
	for (size_t i = 0; i < SAMPLE; i++) {
		uint64_t record =
			xr_table_address_at(contents, (size_t)((uint64_t)count * i / SAMPLE) * contents->entry_size);
		uint64_t site = xr_skip_record_lead(object, record);
		const struct xr_symbol *symbol = xr_object_symbol_at(object, site);

		early += symbol && site - symbol->address < xr_object_symbol_end(object, symbol) - site;
	}
	return early >= SAMPLE / 4;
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
	return (source->section && section_range(object, source->section, out)) ||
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

/* A table of no known shape is as good as unread, since a verdict from it would be a guess. */
static enum xr_code read_checked(struct xr_arena *arena, struct xr_target *target, struct xr_object *object,
				 const struct source *source, struct xr_table_contents *out, bool *unreadable,
				 struct xr_error *err)
{
	XR_TRY(read_contents(arena, object, source, out, unreadable, err));
	if (!out->bytes.size)
		return XR_OK;
	if (source->structure && !fits(out))
		XR_TRY(take_layout_from_types(target, object, source->structure, out, err));
	if (source == &sources[XR_TABLE_FTRACE] ? holds_sites(out) : !source->structure || fits(out))
		return XR_OK;
	object->tables->unexpected = source->section;
	*out = (struct xr_table_contents){ 0 };
	*unreadable = true;
	return XR_OK;
}

static enum xr_code read_if_known(struct xr_arena *arena, const struct xr_object *object, const struct source *source,
				  struct xr_table_contents *out, struct xr_error *err)
{
	bool unreadable;

	*out = (struct xr_table_contents){ 0 };
	XR_TRY(read_contents(arena, object, source, out, &unreadable, err));
	if (out->bytes.size && !fits(out))
		*out = (struct xr_table_contents){ 0 };
	return XR_OK;
}

enum xr_code xr_read_table(struct xr_arena *arena, const struct xr_object *object, enum xr_table_kind kind,
			   struct xr_table_contents *out, struct xr_error *err)
{
	return read_if_known(arena, object, &sources[kind], out, err);
}

enum xr_code xr_read_alternatives(struct xr_arena *arena, const struct xr_object *object, struct xr_table_contents *out,
				  struct xr_error *err)
{
	XR_TRY(read_if_known(arena, object, &alternatives, out, err));
	return out->bytes.size ? XR_OK : read_if_known(arena, object, &riscv_alternatives, out, err);
}

static enum xr_code load_table(struct xr_target *target, struct xr_object *object, const struct source *source,
			       struct xr_table *table, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const struct xr_abi *abi = object->arch.abi;
	struct xr_table_contents contents = { 0 };

	XR_TRY(read_checked(scratch, target, object, source, &contents, &table->unreadable, err));
	if (!contents.bytes.size)
		return XR_OK;

	size_t count = contents.bytes.size / contents.entry_size;
	/* Pointers to Thumb code have bit 0 set. ftrace clears it; the blacklist does not. */
	uint64_t mask =
		source != &sources[XR_TABLE_BLACKLIST] && abi->instruction_align > 1 ? ~UINT64_C(1) : UINT64_MAX;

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

/*
 * In the kernel's build, a symbol without a name takes the next row's address for one, and that row is lost. A range
 * whose end was lost so reaches at least to the first such address.
 */
static uint64_t first_lost_address(const struct xr_object *object, uint64_t start)
{
	const xr_symbol_list *symbols = &object->symtab->symbols;
	uint64_t address;

	for (size_t i = xr_symtab_lower_bound(object->symtab, start); i + 1 < symbols->count; i++)
		if (strlen(symbols->items[i].name) == 2 * (size_t)object->arch.abi->word_size &&
		    xr_parse_uint(symbols->items[i].name, 16, &address) && address >= symbols->items[i].address &&
		    address <= symbols->items[i + 1].address)
			return address;
	return start;
}

static void ban_symbol_ranges(struct xr_object *object, const struct xr_symbol_range *names)
{
	for (struct xr_range range; names->start; names++) {
		if (!xr_object_range(object, names->start, names->end, &range)) {
			if (!object->symtab->from_kallsyms || !xr_symtab_find(object->symtab, names->start))
				continue;
			object->tables->lacks_a_bound = true;
			if (!xr_object_address_of(object, names->start, &range.start))
				continue;
			range.end = first_lost_address(object, range.start);
		}
		XR_PUSH(object->arena, &object->tables->banned, { range, names->start });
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

static bool is_consulted(struct xr_target *target, enum xr_table_kind kind)
{
	const struct xr_kprobe_rules *rules = &target->arch.abi->kprobes;

	if (kind == XR_TABLE_EXCEPTIONS)
		return rules->refuses_exception_sites && !(xr_older_rules(target) & XR_TAKES_EXCEPTION_SITES);
	return kind != XR_TABLE_CFI_TRAPS || rules->refuses_cfi_checks;
}

static enum xr_code load(struct xr_target *target, struct xr_object *object, struct xr_error *err)
{
	struct xr_kernel_tables *tables = object->tables;
	const struct xr_abi *abi = object->arch.abi;
	bool unreadable;

	load_ranges(object);
	for (enum xr_table_kind kind = 0; kind < XR_TABLE_COUNT; kind++)
		if (is_consulted(target, kind))
			XR_TRY(load_table(target, object, &sources[kind], &tables->of[kind], err));
	if (abi->kprobes.has_alternatives) {
		XR_TRY(read_checked(object->arena, target, object, &alternatives, &tables->alternatives, &unreadable,
				    err));
		XR_TRY(read_checked(object->arena, target, object, &paravirt_calls, &tables->paravirt_calls,
				    &unreadable, err));
	}
	return abi->descriptor_section ? follow_descriptors(object, err) : XR_OK;
}

enum xr_code xr_load_kernel_tables(struct xr_target *target, struct xr_object *object, struct xr_error *err)
{
	if (object->tables)
		return XR_OK;
	object->tables = XR_NEW(object->arena, struct xr_kernel_tables, 1);

	enum xr_code code = load(target, object, err);

	if (code != XR_OK)
		object->tables = NULL;
	return code;
}

enum xr_code xr_load_initcalls(struct xr_target *target, struct xr_error *err)
{
	struct xr_table *table = &target->main->tables->initcalls;

	return table->addresses.count ? XR_OK : load_table(target, target->main, &initcalls, table, err);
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

uint64_t xr_skip_record_lead(const struct xr_object *object, uint64_t record)
{
	unsigned lead = object->arch.abi->kprobes.ftrace_record_lead;
	const struct xr_symbol *ahead = lead ? xr_object_symbol_at(object, record + lead) : NULL;

	return ahead && ahead->address == record + lead ? ahead->address : record;
}
