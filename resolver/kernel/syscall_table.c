#include "kernel/syscall_table.h"

#include "base/map.h"
#include "object/symbol_name.h"

enum {
	MOST_ALIASES = 16,
	MOST_CANDIDATES = 32,
	LONGEST_DISPATCHER = 1 << 20,
};

/* Bytes that may be the table. */
struct candidate {
	struct xr_bytes bytes;
	size_t width, stride;
	size_t agreeing; /* slots that hold what mainline has there */
	size_t count;
};

const char *xr_syscall_stem_of(const struct xr_object *object, const char *function)
{
	if (object->kind != XR_OBJECT_KERNEL)
		return NULL;
	for (const char *const *prefix = object->arch.abi->syscall_prefixes; *prefix; prefix++)
		if (xr_starts_with(function, *prefix) && xr_starts_with(function + strlen(*prefix), XR_SYSCALL_STEM))
			return function + strlen(*prefix) + strlen(XR_SYSCALL_STEM);
	return NULL;
}

static const struct xr_symbol *function_named(const struct xr_object *kernel, const char *name)
{
	const struct xr_symbol *kin = xr_symtab_family(kernel->symtab, name);

	while (kin && !(xr_symbol_is_code(kin) && xr_symbol_role(kin->name) <= XR_ROLE_CLONE))
		kin = xr_symtab_family_next(kernel->symtab, kin);
	return kin;
}

const struct xr_symbol *xr_syscall_function(const struct xr_object *kernel, const char *name)
{
	XR_SCRATCH(scratch);
	const struct xr_symbol *found = NULL;

	for (const char *const *prefix = kernel->arch.abi->syscall_prefixes; *prefix && !found; prefix++)
		found = function_named(kernel, xr_format(scratch, "%s%s", *prefix, name));
	return found;
}

/* ---- What mainline has ---- */

static const struct xr_symbol *mainline_entry(struct xr_arena *scratch, const struct xr_object *kernel,
					      const struct xr_known_syscall *known)
{
	if (!known->name || !*known->entry)
		return NULL;
	const struct xr_symbol *entry = xr_syscall_function(kernel, xr_format(scratch, "sys_%s", known->entry));

	if (entry || xr_equal(known->entry, known->name))
		return entry;
	/* A few lack the stem, and older kernels had fewer functions that differ from their call's name. */
	entry = function_named(kernel, known->entry);
	return entry ? entry : xr_syscall_function(kernel, xr_format(scratch, "sys_%s", known->name));
}

static bool is_refusal(const struct xr_symbol *symbol)
{
	return strstr(symbol->name, "sys_ni_") || strstr(symbol->name, "sys_nis_");
}

/* Link-time optimisation makes the weak stubs local. They still follow sys_ni_syscall, each as short as it is. */
static bool is_internalised_stub(const struct xr_object *kernel, const struct xr_symbol *entry)
{
	const struct xr_symtab *symtab = kernel->symtab;
	const struct xr_symbol *model = entry->global ? NULL : function_named(kernel, "sys_ni_syscall");

	if (!model || !symtab->has_addresses)
		return false;
	uint64_t size = xr_symtab_end(symtab, model) - model->address;
	const struct xr_symbol *at = entry;

	for (size_t i = 0; at && i < XR_MAX_SYSCALLS && xr_symtab_end(symtab, at) - at->address == size; i++) {
		if (at->address == model->address)
			return true;
		at = strstr(at->name, XR_SYSCALL_STEM) ? xr_symtab_containing(symtab, at->address - 1) : NULL;
	}
	return false;
}

/* A call that the build left out has a weak entry that returns ENOSYS: its own, or an alias of sys_ni_syscall. */
static void set_entry(const struct xr_object *kernel, struct xr_syscall *call, const struct xr_symbol *entry)
{
	const struct xr_symbol *refusal = xr_syscall_function(kernel, "sys_ni_syscall");
	bool is_shared =
		is_refusal(entry) || (refusal && kernel->symtab->has_addresses && refusal->address == entry->address);

	call->stub = !is_shared && (entry->weak || is_internalised_stub(kernel, entry)) ? entry : NULL;
	call->entry = is_shared || call->stub ? NULL : entry;
	call->function = call->entry ? xr_source_name(kernel->arena, entry->name) : NULL;
}

/* Before the calls for 64-bit time, sys_futex was the entry of futex, and there was no futex_time64. */
static void drop_later_twins(const struct xr_known_syscall *known, struct xr_syscall_table *table)
{
	XR_SCRATCH(scratch);
	struct xr_map owners = { 0 };

	XR_EACH (call, &table->calls)
		if (call->entry && xr_ends_with(call->function, xr_format(scratch, "sys_%s", call->name)))
			xr_map_put(scratch, &owners, call->name, call);
	XR_EACH (call, &table->calls) {
		const struct xr_syscall *owner =
			call->entry ? xr_map_get(&owners, known[call - table->calls.items].entry) : NULL;

		if (owner && owner != call)
			*call = (struct xr_syscall){ .name = call->name };
	}
}

/* ---- The kernel's own table ---- */

static uint64_t slot_at(const struct xr_object *kernel, const struct candidate *candidate, size_t number)
{
	const struct xr_abi *abi = kernel->arch.abi;
	uint64_t value =
		xr_uint_at(candidate->bytes, number * candidate->stride, candidate->width, kernel->arch.big_endian);

	return abi->code_address ? abi->code_address(value, 0).address : value;
}

/* A slot may also point at the function's descriptor, or at its row in the jump table of clang's CFI. */
static bool leads_to(const struct xr_object *kernel, uint64_t slot, const struct xr_symbol *entry)
{
	const struct xr_symbol *kin = xr_symtab_family(kernel->symtab, entry->name);

	for (size_t i = 0; kin && i < MOST_ALIASES; i++, kin = xr_symtab_family_next(kernel->symtab, kin))
		if (kin->address == slot)
			return true;
	return false;
}

static void weigh(const struct xr_object *kernel, const struct xr_symbol *const *expected, struct candidate candidate,
		  bool is_bounded, struct candidate *best)
{
	size_t number = 0;

	for (; number < XR_MAX_SYSCALLS && (number + 1) * candidate.stride <= candidate.bytes.size; number++) {
		if (expected[number] && leads_to(kernel, slot_at(kernel, &candidate, number), expected[number])) {
			candidate.agreeing++;
			candidate.count = number + 1;
		}
	}
	/* Where no symbol ends it, the table of 32-bit programs may follow. */
	if (is_bounded)
		candidate.count = number;
	if (candidate.agreeing > best->agreeing)
		*best = candidate;
}

static bool read_named(struct xr_arena *arena, const struct xr_object *kernel, const struct xr_symbol *symbol,
		       struct xr_bytes *out)
{
	uint64_t size = symbol->size ? symbol->size : xr_object_symbol_end(kernel, symbol) - symbol->address;
	struct xr_error ignored;

	size = XR_MIN(size, xr_slice_head(xr_object_bytes(kernel, symbol->address), XR_MAX_SYSCALLS * 8ULL).size);
	return xr_object_table(arena, kernel, symbol->address, size, out, &ignored) == XR_OK;
}

/* Slots have 32 bits on sparc64 and older s390, and older MIPS kernels put a count after each. */
static void weigh_named(struct xr_arena *scratch, const struct xr_object *kernel, const struct xr_symbol *symbol,
			const struct xr_symbol *const *expected, struct candidate *best)
{
	static const struct candidate shapes[] = { { .width = 8, .stride = 8 },
						   { .width = 4, .stride = 4 },
						   { .width = 4, .stride = 8 } };
	struct xr_bytes bytes;

	if (!read_named(scratch, kernel, symbol, &bytes))
		return;
	for (size_t i = 0; i < XR_COUNT(shapes); i++) {
		struct candidate candidate = shapes[i];

		candidate.bytes = bytes;
		weigh(kernel, expected, candidate, true, best);
	}
}

/* An image lists no data without CONFIG_KALLSYMS_ALL, so every pointer to one call's entry is tried. */
static void weigh_unnamed(const struct xr_object *kernel, struct xr_bytes data, const struct xr_symbol *const *expected,
			  size_t number, struct candidate *best)
{
	size_t width = kernel->arch.abi->word_size;
	uint8_t pointer[8];

	for (uint64_t thumb = 0; thumb <= (kernel->arch.abi->kprobes.thumb_witness != NULL); thumb++) {
		xr_store_uint(pointer, width, kernel->arch.big_endian, expected[number]->address | thumb);
		struct xr_bytes rest = xr_bytes_find(data, pointer, width);

		for (size_t tried = 0; rest.data && tried < MOST_CANDIDATES; tried++) {
			struct xr_bytes table = xr_slice_from(data, data.size - rest.size - number * width);

			weigh(kernel, expected, (struct candidate){ .bytes = table, .width = width, .stride = width },
			      false, best);
			rest = xr_bytes_find(xr_slice_from(rest, width), pointer, width);
		}
	}
}

static void search_image(const struct xr_object *kernel, const struct xr_symbol *const *expected,
			 struct candidate *best)
{
	const struct xr_symbol *write = xr_syscall_function(kernel, "sys_write");
	size_t number = 0;

	while (number < XR_MAX_SYSCALLS && expected[number] != write)
		number++;
	if (!write || number == XR_MAX_SYSCALLS)
		return;
	XR_EACH (region, &kernel->regions)
		weigh_unnamed(kernel, region->bytes, expected, number, best);
	const struct xr_section *rodata = kernel->elf ? xr_elf_section(kernel->elf, ".rodata") : NULL;

	if (rodata)
		weigh_unnamed(kernel, rodata->bytes, expected, number, best);
}

/* Of the names that the function in a slot has, that of a system call's entry. */
static const struct xr_symbol *entry_at(struct xr_arena *scratch, const struct xr_object *kernel, uint64_t slot)
{
	const xr_symbol_list *symbols = &kernel->symtab->symbols;
	size_t first = xr_symtab_lower_bound(kernel->symtab, slot);
	const struct xr_symbol *found = NULL;

	for (size_t i = first; i < symbols->count && i < first + MOST_ALIASES && symbols->items[i].address == slot;
	     i++) {
		const char *name = xr_source_name(scratch, symbols->items[i].name);
		const struct xr_symbol *function = function_named(kernel, name);

		if (!function || xr_is_linker_mark(name))
			continue;
		if (!found || (xr_syscall_stem_of(kernel, name) && function->global))
			found = function;
	}
	return found;
}

static bool is_assembly_stub(const struct xr_syscall_abi *abi, const struct xr_symbol *entry)
{
	for (size_t i = 0; entry && i < XR_COUNT(abi->stubs) && abi->stubs[i]; i++)
		if (xr_glob_matches(abi->stubs[i], entry->name + (*entry->name == '.')))
			return true;
	return false;
}

/* Leaves `entries` alone unless most of a table is as expected. */
static bool read_table(struct xr_arena *scratch, const struct xr_object *kernel, const struct xr_symbol **entries,
		       bool *behind_assembly)
{
	const struct xr_syscall_abi *abi = kernel->arch.abi->syscalls;
	const struct xr_symbol *symbol = xr_symtab_find(kernel->symtab, abi->table ? abi->table : "sys_call_table");
	struct candidate best = { 0 };
	size_t expected = 0;

	if (symbol)
		weigh_named(scratch, kernel, symbol, entries, &best);
	else
		search_image(kernel, entries, &best);
	for (size_t number = 0; number < XR_MAX_SYSCALLS; number++)
		expected += entries[number] != NULL;
	if (best.agreeing <= expected / 2)
		return false;
	for (size_t number = 0; number < XR_MAX_SYSCALLS; number++) {
		uint64_t slot = number < best.count ? slot_at(kernel, &best, number) : 0;

		if (entries[number] && leads_to(kernel, slot, entries[number]))
			continue;
		const struct xr_symbol *entry = slot ? entry_at(scratch, kernel, slot) : NULL;

		behind_assembly[number] = entries[number] && is_assembly_stub(abi, entry);
		if (!behind_assembly[number])
			entries[number] = entry;
	}
	return true;
}

const struct xr_syscall_table *xr_syscall_table_of(struct xr_object *kernel)
{
	if (kernel->syscalls)
		return kernel->syscalls;
	XR_SCRATCH(scratch);
	const struct xr_known_syscall *known = xr_known_syscalls(kernel->arena, kernel->arch.abi->syscalls);
	const struct xr_symbol **entries = XR_NEW(scratch, const struct xr_symbol *, XR_MAX_SYSCALLS);
	bool *behind_assembly = XR_NEW(scratch, bool, XR_MAX_SYSCALLS);
	struct xr_syscall_table *table = XR_NEW(kernel->arena, struct xr_syscall_table, 1);

	for (size_t number = 0; number < XR_MAX_SYSCALLS; number++)
		entries[number] = mainline_entry(scratch, kernel, &known[number]);
	table->was_read = kernel->symtab->has_addresses && read_table(scratch, kernel, entries, behind_assembly);
	for (size_t number = 0; number < XR_MAX_SYSCALLS; number++) {
		struct xr_syscall call = { .name = known[number].name, .is_behind_assembly = behind_assembly[number] };

		if (entries[number])
			set_entry(kernel, &call, entries[number]);
		XR_PUSH(kernel->arena, &table->calls, call);
	}
	if (!table->was_read)
		drop_later_twins(known, table);
	return kernel->syscalls = table;
}

xr_syscalls xr_syscalls_in(struct xr_arena *arena, const struct xr_object *kernel, const char *table_symbol)
{
	const struct xr_symbol *symbol = table_symbol ? xr_symtab_find(kernel->symtab, table_symbol) : NULL;
	size_t word = kernel->arch.abi->word_size;
	struct candidate table = { .width = word, .stride = word };
	xr_syscalls calls = { 0 };

	if (!symbol || !read_named(arena, kernel, symbol, &table.bytes))
		return calls;
	for (size_t number = 0; number < table.bytes.size / word; number++) {
		const struct xr_symbol *entry = entry_at(arena, kernel, slot_at(kernel, &table, number));

		if (entry)
			XR_PUSH(arena, &calls, { .function = xr_source_name(arena, entry->name), .entry = entry });
	}
	return calls;
}

const struct xr_syscall *xr_syscall_named(struct xr_object *object, const char *spelling)
{
	if (object->kind != XR_OBJECT_KERNEL || !xr_starts_with(spelling, XR_SYSCALL_STEM) ||
	    !xr_is_identifier(spelling))
		return NULL;
	const struct xr_syscall_table *table = xr_syscall_table_of(object);

	XR_EACH (call, &table->calls)
		if (call->name && xr_equal(call->name, spelling + strlen(XR_SYSCALL_STEM)))
			return call;
	return NULL;
}

bool xr_dispatcher_inlines(const struct xr_object *kernel, const struct xr_symbol *entry)
{
	const char *name = kernel->arch.abi->syscalls->dispatcher;
	const struct xr_symbol *dispatcher = name ? function_named(kernel, name) : NULL;

	if (!dispatcher)
		return false;
	uint64_t size = xr_object_symbol_end(kernel, dispatcher) - dispatcher->address;
	struct xr_bytes code =
		xr_slice_head(xr_object_bytes(kernel, dispatcher->address), XR_MIN(size, (uint64_t)LONGEST_DISPATCHER));

	for (size_t end = 4; end <= code.size; end++) {
		int64_t distance = xr_sign_extend(xr_load_uint(code.data + end - 4, 4, kernel->arch.big_endian), 32);

		if (dispatcher->address + end + (uint64_t)distance == entry->address)
			return false;
	}
	return code.size != 0;
}
