#include "dwarf/dwarf.h"

#include "base/parallel.h"
#include "dwarf/search.h"
#include "dwarf/state.h"
#include "object/user_layout.h"
#include "raw_dwarf/libdw_die.h"
#include "raw_dwarf/package.h"
#include "target/debug_file.h"

enum {
	/* Bytes of .debug_info for one task: enough to pay for a thread, and to keep threads off each other's pages. */
	BATCH_SIZE = 2 << 20,
	LOOKUPS_BEFORE_SORT = 16,
};

/* ---- Opening ---- */

static enum xr_code load_common_file(struct xr_target *target, struct xr_dwarf *dwarf, struct xr_error *err)
{
	struct xr_elf *elf;
	struct xr_dwarf_file *common;

	XR_TRY(xr_find_dwz_file(dwarf->arena, target, dwarf->file->elf, &elf, err));
	if (!elf)
		return XR_OK;
	XR_TRY(xr_dwarf_file_load(dwarf->arena, elf, dwarf->jobs, &common, err));
	dwarf->file->common = common;
	if (xr_elf_section(dwarf->file->elf, ".debug_sup"))
		XR_TRY(xr_respell_supplement_forms(dwarf->arena, dwarf->file, err));
	return xr_dwarf_file_begin(dwarf->arena, common, err);
}

static void list_code(struct xr_dwarf *dwarf)
{
	XR_EACH (section, &dwarf->file->elf->sections) {
		uint64_t start = section->address + dwarf->bias;

		if ((section->flags & SHF_ALLOC) && (section->flags & SHF_EXECINSTR) && section->size)
			XR_PUSH(dwarf->arena, &dwarf->code, (struct xr_range){ start, start + section->size });
	}
	XR_SORT(&dwarf->code, xr_compare_ranges);
}

static enum xr_code open_dwarf(struct xr_target *target, struct xr_object *object, struct xr_error *err)
{
	struct xr_dwarf *dwarf = XR_NEW(object->arena, struct xr_dwarf, 1);

	dwarf->arena = object->arena;
	dwarf->object = object;
	dwarf->jobs = target->opts.jobs;
	dwarf->is_kernel = object->kind != XR_OBJECT_USER;
	dwarf->names = xr_name_index_of(object);
	dwarf->reader = xr_die_reader_new(dwarf->arena);
	if (!dwarf->is_kernel && object->elf)
		dwarf->bias = xr_prelink_bias(object->elf, object->debug);
	XR_TRY(xr_dwarf_file_load(dwarf->arena, object->debug, dwarf->jobs, &dwarf->file, err));
	list_code(dwarf);
	XR_EACH (unit, &dwarf->file->units)
		XR_PUSH(dwarf->arena, &dwarf->units, unit);
	XR_TRY(load_common_file(target, dwarf, err));
	XR_TRY(xr_load_split_units(target, dwarf, err));
	XR_TRY(xr_dwarf_file_begin(dwarf->arena, dwarf->file, err));
	if (dwarf->file->common)
		dwarf_setalt(dwarf->file->handle, dwarf->file->common->handle);
	object->dwarf = dwarf;
	return XR_OK;
}

enum xr_code xr_dwarf_of(struct xr_target *target, struct xr_object *object, struct xr_dwarf **out,
			 struct xr_error *err)
{
	*out = NULL;
	if (!object->dwarf) {
		XR_TRY(xr_find_debug_file(target, object, err));
		if (object->debug && xr_elf_has_dwarf(object->debug))
			XR_TRY(open_dwarf(target, object, err));
		else /* one with no file, so that the search is not repeated */
			object->dwarf = XR_NEW(object->arena, struct xr_dwarf, 1);
	}
	*out = object->dwarf->file ? object->dwarf : NULL;
	return XR_OK;
}

Dwarf *xr_dwarf_handle(const struct xr_dwarf *dwarf)
{
	XR_EACH (unit, &dwarf->file->units)
		xr_restore_unit(unit);
	xr_restore_tables(dwarf->file, true);
	return dwarf->file->handle;
}

uint64_t xr_dwarf_bias(const struct xr_dwarf *dwarf)
{
	return dwarf->bias;
}

xr_strings xr_dwarf_lacking_files(const struct xr_dwarf *dwarf)
{
	return dwarf->lacking;
}

struct xr_bytes xr_dwarf_section(const struct xr_dwarf *dwarf, const char *name)
{
	return xr_dwarf_file_section(dwarf->file, name);
}

/* ---- Units ---- */

struct xr_unit_cache *xr_unit_cache(struct xr_dwarf *dwarf, const struct xr_unit *unit)
{
	uintptr_t key = (uintptr_t)unit;
	void **slot = xr_map_slot(dwarf->arena, &dwarf->unit_caches, &key, sizeof(key));

	if (!*slot)
		*slot = XR_NEW(dwarf->arena, struct xr_unit_cache, 1);
	return *slot;
}

struct batches {
	XR_VEC(size_t) ends;
	struct xr_unit_worker *workers;
	xr_unit_task *task;
	void *context;
};

static enum xr_code run_batch(void *context, size_t batch, size_t worker, struct xr_error *err)
{
	const struct batches *batches = context;

	for (size_t i = batch ? batches->ends.items[batch - 1] : 0; i < batches->ends.items[batch]; i++)
		XR_TRY(batches->task(batches->context, i, &batches->workers[worker], err));
	return XR_OK;
}

enum xr_code xr_for_units(struct xr_dwarf *dwarf, const xr_units *units, xr_unit_task *task, void *context,
			  struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct batches batches = { .task = task, .context = context };
	uint64_t size = 0;

	for (size_t i = 0; i < units->count; i++) {
		size += units->items[i]->end - units->items[i]->offset;
		if (size >= BATCH_SIZE || i + 1 == units->count) {
			XR_PUSH(scratch, &batches.ends, i + 1);
			size = 0;
		}
	}
	size_t count = batches.ends.count > 1 ? XR_MIN(xr_worker_count(dwarf->jobs), batches.ends.count) : 1;

	for (size_t i = 0; count > 1 && dwarf->file->drafts && i < units->count; i++)
		xr_restore_unit(units->items[i]);
	if (count > 1)
		xr_restore_tables(dwarf->file, false);
	batches.workers = XR_NEW(scratch, struct xr_unit_worker, count);
	for (size_t i = 0; i < count; i++)
		batches.workers[i] = (struct xr_unit_worker){ i ? xr_arena_child(dwarf->arena) : dwarf->arena,
							      xr_die_reader_new(scratch) };
	return xr_parallel(count, batches.ends.count, run_batch, &batches, err);
}

/* ---- Addresses ---- */

bool xr_dwarf_is_code(const struct xr_dwarf *dwarf, uint64_t address)
{
	return address && XR_FIND_RANGE(&dwarf->code, address);
}

static void add_unit_range(struct xr_dwarf *dwarf, xr_unit_ranges *ranges, struct xr_range range, size_t unit_index)
{
	range = (struct xr_range){ range.start + dwarf->bias, range.end + dwarf->bias };
	if (range.start < range.end && xr_dwarf_is_code(dwarf, range.start))
		XR_PUSH(dwarf->arena, ranges, (struct xr_unit_range){ range, dwarf->units.items[unit_index] });
}

/* .debug_aranges is only a short cut, so a damaged set is passed over. */
static void read_listed_ranges(struct xr_dwarf *dwarf)
{
	const struct xr_dwarf_file *file = dwarf->file;

	for (uint64_t start = 0; start < file->sections[XR_DEBUG_ARANGES].size;) {
		struct xr_reader set = xr_section_reader(file, XR_DEBUG_ARANGES, start);
		size_t offset_size = xr_read_initial_length(&set);
		uint64_t version = xr_read_uint(&set, 2);
		const struct xr_unit *unit = xr_unit_holding(file, xr_read_uint(&set, offset_size));

		if (version == 2 && unit && xr_read_uint(&set, 1) == unit->address_size && !xr_read_uint(&set, 1)) {
			uint64_t pair_size = unit->address_size == 8 ? 16 : 8;

			set.position = start + (set.position - start + pair_size - 1) / pair_size * pair_size;
			while (xr_reader_has_more(&set)) {
				struct xr_range range = { .start = xr_read_uint(&set, unit->address_size) };

				range.end = range.start + xr_read_uint(&set, unit->address_size);
				add_unit_range(dwarf, &dwarf->listed_ranges, range, (size_t)(unit - file->units.items));
			}
		}
		start = set.bytes.size;
	}
}

/* Most runs look up a few addresses, for which sorting thousands of ranges does not pay. */
static const struct xr_unit_range *find_listed_range(struct xr_dwarf *dwarf, uint64_t address)
{
	const struct xr_unit_range *below = NULL;

	if (!dwarf->lookups++)
		read_listed_ranges(dwarf);
	if (dwarf->lookups == LOOKUPS_BEFORE_SORT)
		XR_SORT(&dwarf->listed_ranges, xr_compare_ranges);
	if (dwarf->lookups >= LOOKUPS_BEFORE_SORT)
		return XR_FIND_RANGE(&dwarf->listed_ranges, address);
	XR_EACH (listed, &dwarf->listed_ranges)
		if (listed->range.start <= address &&
		    (!below || (listed->range.start >= below->range.start && xr_compare_ranges(listed, below) >= 0)))
			below = listed;
	return below && address < below->range.end ? below : NULL;
}

static enum xr_code read_root_ranges(struct xr_dwarf *dwarf, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	xr_ranges ranges = { 0 };

	for (size_t i = 0; i < dwarf->file->units.count; i++, ranges.count = 0) {
		const struct xr_unit_view *view;

		XR_TRY(xr_view_unit(dwarf->reader, &dwarf->file->units.items[i], &view, err));
		if (!xr_die_ranges(scratch, view, &view->root, &ranges))
			return xr_fail_damaged_dwarf(err, dwarf->file, XR_DEBUG_INFO, view->root.offset);
		XR_EACH (range, &ranges)
			add_unit_range(dwarf, &dwarf->root_ranges, *range, i);
	}
	XR_SORT(&dwarf->root_ranges, xr_compare_ranges);
	dwarf->has_root_ranges = true;
	return XR_OK;
}

enum xr_code xr_dwarf_unit_at(struct xr_dwarf *dwarf, uint64_t address, const struct xr_unit **out,
			      struct xr_error *err)
{
	const struct xr_unit_range *found = find_listed_range(dwarf, address);

	/* clang lists next to nothing there. */
	if (!found && !dwarf->has_root_ranges)
		XR_TRY(read_root_ranges(dwarf, err));
	if (!found)
		found = XR_FIND_RANGE(&dwarf->root_ranges, address);
	*out = found ? found->unit : NULL;
	return XR_OK;
}

/* ---- For libdw ---- */

static Dwarf *split_handle(struct xr_dwarf *dwarf, const struct xr_unit *unit)
{
	struct xr_unit_cache *cache = xr_unit_cache(dwarf, unit);
	const struct xr_unit_view *view;
	Dwarf_Die root, split_root;
	struct xr_error ignored;

	if (unit->file->is_packaged) {
		if (!cache->handle && xr_view_unit(dwarf->reader, unit, &view, &ignored) == XR_OK)
			cache->handle = xr_packaged_unit_begin(dwarf->arena, view);
		return cache->handle;
	}
	if (!xr_dw_worked(dwarf_offdie(dwarf->file->handle, unit->skeleton->root, &root) &&
			  dwarf_cu_info(root.cu, NULL, NULL, NULL, &split_root, NULL, NULL, NULL) == 0 &&
			  split_root.cu))
		return NULL;
	return dwarf_cu_getdwarf(split_root.cu);
}

bool xr_dwarf_die(struct xr_dwarf *dwarf, struct xr_die_place place, Dwarf_Die *out)
{
	if (!place.unit)
		return false;
	Dwarf *handle = place.unit->skeleton ? split_handle(dwarf, place.unit) : place.unit->file->handle;
	uintptr_t key = (uintptr_t)handle;

	if (!handle)
		return false;
	xr_restore_unit(place.unit);
	xr_restore_tables(place.unit->file, true);
	if (place.unit->skeleton)
		*xr_map_slot(dwarf->arena, &dwarf->split_units, &key, sizeof(key)) = (void *)place.unit;
	return xr_dw_worked(dwarf_offdie(handle, place.offset, out) != NULL);
}

static xr_dies dies_outwards(struct xr_arena *arena, struct xr_dwarf *dwarf, const struct xr_scope *innermost)
{
	xr_dies dies = { 0 };
	Dwarf_Die die;

	if (!innermost)
		return dies;
	for (const struct xr_scope *scope = innermost; scope; scope = scope->parent) {
		if (!xr_dwarf_die(dwarf, scope->die, &die))
			return (xr_dies){ 0 };
		XR_PUSH(arena, &dies, die);
	}
	if (xr_dwarf_die(dwarf, (struct xr_die_place){ innermost->die.unit, innermost->die.unit->root }, &die))
		XR_PUSH(arena, &dies, die);
	return dies;
}

xr_dies xr_dwarf_scopes_at(struct xr_arena *arena, struct xr_dwarf *dwarf, uint64_t address)
{
	const struct xr_scope *scope;
	struct xr_error ignored;

	if (xr_dwarf_scope_at(dwarf, address, &scope, &ignored) != XR_OK)
		return (xr_dies){ 0 };
	return dies_outwards(arena, dwarf, scope);
}

static const struct xr_unit *unit_of_die(const struct xr_dwarf *dwarf, Dwarf_Die *die)
{
	Dwarf *handle = dwarf_cu_getdwarf(die->cu);
	uintptr_t key = (uintptr_t)handle;

	return handle == dwarf->file->handle ? xr_unit_holding(dwarf->file, dwarf_dieoffset(die))
					     : xr_map_find(&dwarf->split_units, &key, sizeof(key));
}

xr_dies xr_dwarf_scopes_of(struct xr_arena *arena, struct xr_dwarf *dwarf, const Dwarf_Die *die)
{
	Dwarf_Die copy = *die;
	const struct xr_unit *unit = unit_of_die(dwarf, &copy);
	uint64_t offset = dwarf_dieoffset(&copy);

	return unit ? dies_outwards(arena, dwarf, xr_scope_of_die(dwarf, (struct xr_die_place){ unit, offset }))
		    : (xr_dies){ 0 };
}
