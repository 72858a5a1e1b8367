/* A static event's fields, from its class's array of struct trace_event_fields. */
#include "events/event_layout.h"
#include "kernel/syscall_types.h"
#include "types/meaning.h"

enum {
	COMMON_SIZE = 8, /* struct trace_entry */
	MAX_FIELDS = 256,
	MAX_TEXT = 256,
	MAX_FIELD_SIZE = 1 << 16,
	MAX_SYSCALL_ARGS = 7,
	MOST_EVENT_WORDS = 24,
	MAX_PRINT_FORMAT = 1 << 16,
	PROBE_WORD = 1, /* of a class */
	/* The words of a class at which its array may be: CONFIG_PERF_EVENTS adds one before it. */
	FIRST_CANDIDATE = 3,
	LAST_CANDIDATE = 4,
};

const struct xr_record_field xr_common_fields[] = {
	{ .type = "unsigned short", .name = "common_type", .offset = 0, .size = 2 },
	{ .type = "unsigned char", .name = "common_flags", .offset = 2, .size = 1 },
	{ .type = "unsigned char", .name = "common_preempt_count", .offset = 3, .size = 1 },
	{ .type = "int", .name = "common_pid", .offset = 4, .size = 4, .is_signed = true },
};

struct reading {
	struct xr_arena *arena;
	const struct xr_object *object;
	size_t word;
	struct xr_error *err;
};

struct layout {
	bool is_valid;
	bool ends_in_function; /* which defines the rest */
	unsigned size;
	xr_record_fields fields;
};

static enum xr_code read_up_to(const struct reading *reading, uint64_t address, size_t size, struct xr_reader *out)
{
	struct xr_bytes bytes;

	size = XR_MIN(size, xr_object_bytes(reading->object, address).size);
	XR_TRY(xr_object_table(reading->arena, reading->object, address, size, &bytes, reading->err));
	*out = (struct xr_reader){ .bytes = bytes, .big_endian = reading->object->arch.big_endian };
	return XR_OK;
}

static const char *text_at(const struct reading *reading, uint64_t address)
{
	const char *text = xr_string_at(xr_slice_head(xr_object_bytes(reading->object, address), MAX_TEXT), 0);

	for (const char *at = text; at && *at; at++)
		if (*at < ' ' || *at > '~')
			return NULL;
	return text && *text ? text : NULL;
}

/* An entry is two pointers and `numbers` ints: the size, alignment, sign, kind of filter and any length. */
static struct layout read_layout(const struct reading *reading, struct xr_reader entries, size_t numbers)
{
	size_t word = reading->word, padded = (numbers * 4 + word - 1) / word * word;
	struct layout layout = { .size = COMMON_SIZE };

	for (;;) {
		uint64_t type = xr_read_uint(&entries, word);

		layout.ends_in_function = type == UINT64_MAX >> (64 - 8 * word);
		layout.is_valid = !entries.overrun && (!type || layout.ends_in_function);
		if (layout.is_valid)
			return layout;

		struct xr_record_field field = { .type = text_at(reading, type) };

		field.name = text_at(reading, xr_read_uint(&entries, word));
		field.size = (unsigned)xr_read_uint(&entries, 4);

		unsigned alignment = (unsigned)xr_read_uint(&entries, 4);

		field.is_signed = xr_read_uint(&entries, 4);
		xr_read_bytes(&entries, 4);
		if (numbers > 4)
			field.length = (unsigned)xr_read_uint(&entries, 4);
		xr_read_bytes(&entries, padded - numbers * 4);
		if (entries.overrun || !field.type || !field.name || field.size > MAX_FIELD_SIZE || !alignment ||
		    alignment > MAX_FIELD_SIZE)
			return layout;
		field.is_swapped = xr_spelling_is_swapped(reading->object->arch, field.type);
		field.offset = (layout.size + alignment - 1) / alignment * alignment;
		layout.size = field.offset + field.size;
		XR_PUSH(reading->arena, &layout.fields, field);
	}
}

/* The only text in quotes that an event points at. NULL for a system call's event, which has none. */
static enum xr_code find_print_format(const struct reading *reading, const struct xr_static_event *event,
				      const char **out)
{
	struct xr_reader words;

	*out = NULL;
	XR_TRY(read_up_to(reading, event->address, MOST_EVENT_WORDS * reading->word, &words));
	xr_read_bytes(&words, (XR_EVENT_NAME_WORD + 1) * reading->word);
	while (!event->call && !*out && !words.overrun) {
		struct xr_bytes bytes = xr_object_bytes(reading->object, xr_read_uint(&words, reading->word));
		const char *text = xr_string_at(xr_slice_head(bytes, MAX_PRINT_FORMAT), 0);

		*out = text && *text == '"' && strchr(text + 1, '"') ? text : NULL;
	}
	return XR_OK;
}

/* The struct syscall_metadata, read past its name; else overrun. Where the event points at it varies by release. */
static enum xr_code find_metadata(const struct reading *reading, const struct xr_static_event *event,
				  struct xr_reader *out)
{
	const char *name = xr_format(reading->arena, "sys_%s", event->name + strlen("sys_enter_"));
	struct xr_reader words;

	XR_TRY(read_up_to(reading, event->address, MOST_EVENT_WORDS * reading->word, &words));
	while (!words.overrun) {
		XR_TRY(read_up_to(reading, xr_read_uint(&words, reading->word), 3 * reading->word + 8, out));
		const char *text = text_at(reading, xr_read_uint(out, reading->word));

		if (text && xr_equal(text, name))
			return XR_OK;
	}
	out->overrun = true;
	return XR_OK;
}

/* A system call's event has only the text of each type, and holds them all as unsigned words. */
static void find_sign(struct xr_record_field *field)
{
	const char *type = xr_plain_syscall_type(field->type ? field->type : "");

	field->is_widened_int = xr_equal(type, "int");
	field->has_lost_sign = field->is_widened_int || xr_equal(type, "long") || xr_equal(type, "s64");
}

/* The parameters of a system call follow its number. */
static enum xr_code add_parameters(const struct reading *reading, const struct xr_static_event *event,
				   struct layout *layout)
{
	unsigned word = (unsigned)reading->word, offset = (layout->size + word - 1) / word * word;
	struct xr_reader metadata = { 0 }, names, types;

	XR_TRY(find_metadata(reading, event, &metadata));
	xr_read_bytes(&metadata, 4);

	uint64_t count = xr_read_uint(&metadata, 4);

	/* From Linux 6.19 the count is the first 7 bits of these, and the others are set at boot. */
	if (metadata.big_endian && count > MAX_SYSCALL_ARGS)
		count >>= 32 - 7;
	if (metadata.overrun || count > MAX_SYSCALL_ARGS)
		return XR_OK;
	XR_TRY(read_up_to(reading, xr_read_uint(&metadata, word), (size_t)count * word, &types));
	XR_TRY(read_up_to(reading, xr_read_uint(&metadata, word), (size_t)count * word, &names));
	for (bool is_displaced = false; count; count--, offset += word) {
		struct xr_record_field field = { .type = text_at(reading, xr_read_uint(&types, word)),
						 .name = text_at(reading, xr_read_uint(&names, word)),
						 .offset = offset,
						 .size = word };

		if (!field.type || !field.name)
			return XR_OK;
		find_sign(&field);
		is_displaced |= word < 8 && xr_ends_with(xr_plain_syscall_type(field.type), "64");
		field.is_displaced = is_displaced;
		XR_PUSH(reading->arena, &layout->fields, field);
	}
	layout->ends_in_function = false;
	return XR_OK;
}

/* Before Linux 5.6 a function defines these too. */
static struct layout untabled_call_layout(const struct reading *reading, struct xr_target *target, bool is_entry)
{
	struct layout layout = { .is_valid = true, .ends_in_function = is_entry, .size = COMMON_SIZE + 4 };
	unsigned word = (unsigned)reading->word;

	XR_PUSH(reading->arena, &layout.fields,
		{ .type = "int",
		  .name = xr_kernel_follows(target, XR_FEATURE_SYSCALL_NR_FIELD) ? "__syscall_nr" : "nr",
		  .offset = COMMON_SIZE,
		  .size = 4,
		  .is_signed = true });
	if (!is_entry)
		XR_PUSH(reading->arena, &layout.fields,
			{ .type = "long",
			  .name = "ret",
			  .offset = COMMON_SIZE + word,
			  .size = word,
			  .is_signed = true });
	return layout;
}

enum xr_code xr_load_event_fields(struct xr_target *target, struct xr_static_event *event, struct xr_error *err)
{
	if (event->has_loaded_fields)
		return XR_OK;
	XR_SCRATCH(scratch);
	struct reading reading = { scratch, event->object, event->object->arch.abi->word_size, err };
	struct layout best = { 0 };
	struct xr_reader class, entries;

	XR_TRY(read_up_to(&reading, event->class, (LAST_CANDIDATE + 1) * reading.word, &class));
	uint64_t probe = xr_uint_at(class.bytes, PROBE_WORD * reading.word, reading.word, class.big_endian);

	xr_read_bytes(&class, FIRST_CANDIDATE * reading.word);
	for (int candidate = FIRST_CANDIDATE; candidate <= LAST_CANDIDATE; candidate++) {
		XR_TRY(read_up_to(&reading, xr_read_uint(&class, reading.word), (size_t)MAX_FIELDS * 40, &entries));
		/* Newer kernels have a fifth number. With the wrong count the walk soon ends. */
		for (size_t numbers = 4; numbers <= 5; numbers++) {
			struct layout layout = read_layout(&reading, entries, numbers);

			if (layout.is_valid &&
			    layout.fields.count + layout.ends_in_function > best.fields.count + best.ends_in_function)
				best = layout;
		}
	}

	bool is_call_entry = event->call && xr_starts_with(event->name, "sys_enter_");

	if (!best.is_valid && event->call)
		best = untabled_call_layout(&reading, target, is_call_entry);

	size_t tabled = best.fields.count;
	xr_record_fields fields = { 0 };
	const char *print_format;

	if (best.ends_in_function && is_call_entry)
		XR_TRY(add_parameters(&reading, event, &best));
	XR_EACH (field, &best.fields)
		XR_PUSH(target->arena, &fields, *field);
	if (is_call_entry && xr_kernel_follows(target, XR_FEATURE_SYSCALL_COPIES))
		xr_add_copied_fields(target->arena, event->call, fields.count - tabled, &fields);
	XR_TRY(find_print_format(&reading, event, &print_format));
	if (!best.is_valid)
		XR_TRY(xr_add_fields_of_struct(target, event->object, probe, print_format, &fields, &best.is_valid,
					       err));
	xr_mark_raw_bytes(print_format, &fields);
	event->fields = fields;
	event->has_all_fields = best.is_valid && !best.ends_in_function;
	event->has_loaded_fields = true;
	return XR_OK;
}

const struct xr_record_field *xr_record_field_named(const xr_record_fields *fields, const char *name)
{
	XR_EACH (field, fields)
		if (xr_equal(field->name, name))
			return field;
	return NULL;
}

bool xr_field_is_string_pointer(const struct xr_record_field *field)
{
	return xr_equal(field->type, "char *") || xr_equal(field->type, "const char *");
}

bool xr_field_is_array(const struct xr_record_field *field)
{
	return strchr(field->type, '[') || strstr(field->type, "_loc ");
}

bool xr_field_is_string(const struct xr_record_field *field)
{
	return (xr_field_is_array(field) && strstr(field->type, "char")) || xr_field_is_string_pointer(field);
}

const char *xr_field_bound(const struct xr_record_field *field)
{
	return strstr(field->type, "_loc ") ? NULL : strchr(field->type, '[');
}
