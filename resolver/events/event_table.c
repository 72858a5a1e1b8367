/* Where an object's array of pointers to events lies. */
#include "base/search.h"
#include "events/event_layout.h"
#include "kernel/limits.h"

enum {
	MAX_EVENTS = 1 << 20,
	FEWEST_EVENTS = 16, /* the tracers' own records alone are about as many */
};

/* The writable data of a kernel, relocated. */
struct search {
	const struct xr_object *kernel;
	size_t word;
	XR_VEC(struct xr_region) data; /* by address */
};

static bool word_at(const struct search *search, uint64_t address, size_t index, uint64_t *out)
{
	size_t after = XR_LOWER_BOUND(&search->data, address, address + 1);

	if (!after)
		return false;
	const struct xr_region *region = &search->data.items[after - 1];
	struct xr_bytes bytes = xr_slice_from(region->bytes, address - region->address);

	*out = xr_uint_at(bytes, index * search->word, search->word, search->kernel->arch.big_endian);
	return bytes.size >= (index + 1) * search->word;
}

static bool is_name(const struct search *search, uint64_t address)
{
	const char *name = xr_string_at(xr_slice_head(xr_object_bytes(search->kernel, address), XR_MAX_SYMBOL_NAME), 0);
	const char *end = name;

	while (end && (xr_is_name_char(*end) || *end == '-'))
		end++;
	return end != name && !*end;
}

static bool begins_with_name(const struct search *search, uint64_t address)
{
	uint64_t name;

	return word_at(search, address, 0, &name) && is_name(search, name);
}

/* Its list head is still empty, which tells it from what the neighbouring tables point at. */
static bool is_event(const struct search *search, uint64_t address)
{
	uint64_t words[XR_EVENT_NAME_WORD + 1];

	for (size_t i = 0; i < XR_COUNT(words); i++)
		if (!word_at(search, address, i, &words[i]) || (i < XR_EVENT_CLASS_WORD && words[i]))
			return false;
	return begins_with_name(search, words[XR_EVENT_CLASS_WORD]) &&
	       (begins_with_name(search, words[XR_EVENT_NAME_WORD]) || is_name(search, words[XR_EVENT_NAME_WORD]));
}

static bool points_at_event(const struct search *search, uint64_t slot)
{
	uint64_t address;

	return word_at(search, slot, 0, &address) && is_event(search, address);
}

static void keep_longest_run(const struct search *search, const struct xr_region *region, struct xr_range *longest)
{
	size_t word = search->word;

	for (uint64_t at = 0; at < region->bytes.size; at += FEWEST_EVENTS * word) {
		uint64_t start = at, end = at;

		while (end < region->bytes.size && points_at_event(search, region->address + end))
			end += word;
		if (end == at)
			continue;
		while (start && points_at_event(search, region->address + start - word))
			start -= word;
		if (end - start >= FEWEST_EVENTS * word && end - start > longest->end - longest->start)
			*longest = (struct xr_range){ region->address + start, region->address + end };
		at = end;
	}
}

/* An image names no data without CONFIG_KALLSYMS_ALL. Nothing else in it has many such pointers in a row. */
static enum xr_code search_data(const struct xr_object *kernel, struct xr_range *out, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct search search = { .kernel = kernel, .word = kernel->arch.abi->word_size };

	for (size_t i = 0; kernel->elf && i < kernel->elf->loaded.count; i++) {
		const struct xr_section *section = kernel->elf->loaded.items[i];
		struct xr_region region = { .address = section->address };

		if (!(section->flags & SHF_WRITE))
			continue;
		XR_TRY(xr_object_table(scratch, kernel, section->address, section->bytes.size, &region.bytes, err));
		if (region.bytes.size)
			XR_PUSH(scratch, &search.data, region);
	}
	if (!kernel->elf)
		XR_EACH (region, &kernel->regions)
			XR_PUSH(scratch, &search.data, *region);
	XR_EACH (region, &search.data)
		keep_longest_run(&search, region, out);
	return XR_OK;
}

enum xr_code xr_find_event_table(const struct xr_object *object, struct xr_range *out, bool *found,
				 struct xr_error *err)
{
	*out = (struct xr_range){ 0 };
	if (object->kind == XR_OBJECT_MODULE) {
		const struct xr_section *section = object->elf ? xr_elf_section(object->elf, "_ftrace_events") : NULL;

		if (section)
			*out = (struct xr_range){ section->address, section->address + section->size };
		*found = object->elf != NULL;
	} else {
		*found = xr_object_range(object, "__start_ftrace_events", "__stop_ftrace_events", out);
		if (!*found && xr_symtab_family(object->symtab, "trace_event_raw_init")) {
			XR_TRY(search_data(object, out, err));
			*found = out->end != out->start;
		}
	}
	*found = *found && xr_object_bytes(object, out->start).size >= out->end - out->start &&
		 (out->end - out->start) / object->arch.abi->word_size <= MAX_EVENTS;
	return XR_OK;
}
