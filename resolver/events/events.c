#include "events/events.h"

#include "events/event_layout.h"
#include "kernel/kallsyms.h"
#include "kernel/limits.h"
#include "kernel/syscall_table.h"
#include "kernel/tables.h"

enum {
	MAX_WINDOWS = 64,
};

struct walk {
	struct xr_arena *scratch;
	const struct xr_object *object;
	struct xr_error *err;
	size_t count;
};

/* The `index`th word at each address; 0 where the files lack it. Relocating is slow, so it is done once a section. */
static enum xr_code words_at(const struct walk *walk, const uint64_t *addresses, size_t index, uint64_t **out)
{
	size_t word = walk->object->arch.abi->word_size, span = (index + 1) * word;
	bool *done = XR_NEW(walk->scratch, bool, walk->count);

	*out = XR_NEW(walk->scratch, uint64_t, walk->count);
	for (size_t i = 0; i < walk->count; i++)
		done[i] = xr_object_bytes(walk->object, addresses[i]).size < span;
	for (size_t windows = 0; windows < MAX_WINDOWS; windows++) {
		uint64_t start = UINT64_MAX, size = 0;
		struct xr_bytes bytes;

		for (size_t i = 0; i < walk->count; i++)
			if (!done[i])
				start = XR_MIN(start, addresses[i]);
		if (start == UINT64_MAX)
			break;

		uint64_t room = xr_object_bytes(walk->object, start).size - span;

		for (size_t i = 0; i < walk->count; i++)
			if (!done[i] && addresses[i] - start <= room)
				size = XR_MAX(size, addresses[i] - start + span);
		XR_TRY(xr_object_table(walk->scratch, walk->object, start, size, &bytes, walk->err));
		for (size_t i = 0; i < walk->count; i++) {
			if (done[i] || addresses[i] - start > room)
				continue;
			done[i] = true;
			if (bytes.data)
				(*out)[i] = xr_load_uint(bytes.data + (addresses[i] - start) + index * word, word,
							 walk->object->arch.big_endian);
		}
	}
	return XR_OK;
}

static const char *name_at(const struct walk *walk, uint64_t address)
{
	return xr_string_at(xr_slice_head(xr_object_bytes(walk->object, address), XR_MAX_SYMBOL_NAME), 0);
}

/* From the NAME of each sys_NAME among the calls to the call's own name, or "". */
static struct xr_map stems_of(struct xr_arena *arena, struct xr_object *object, xr_syscalls calls,
			      const struct xr_map *with_events)
{
	const char *prefix = xr_format(arena, "%s_", object->arch.abi->kernel_arch);
	struct xr_map stems = { 0 };

	XR_EACH (call, &calls) {
		const char *stem = call->function ? xr_syscall_stem_of(object, call->function) : NULL;
		void *name = (void *)(call->name ? call->name : "");

		if (!stem || (call->is_behind_assembly && !object->arch.abi->syscalls->stubs_have_events))
			continue;
		xr_map_put(arena, &stems, stem, name);
		/* An architecture's wrapper that has no event of its own gets that of the call which it wraps. */
		if (xr_starts_with(stem, prefix) && !xr_map_get(with_events, stem))
			xr_map_put(arena, &stems, stem + strlen(prefix), name);
	}
	return stems;
}

/* The NAME of sys_enter_NAME or sys_exit_NAME; NULL for any other event. */
static const char *call_stem(const struct xr_static_event *event)
{
	if (!xr_equal(event->group, "syscalls") || !xr_starts_with(event->name, XR_SYSCALL_STEM))
		return NULL;
	const char *separator = strchr(event->name + strlen(XR_SYSCALL_STEM), '_');

	return separator ? separator + 1 : NULL;
}

/* The events of the other calls are in the table, but are dropped at boot. */
static void keep_numbered_calls(struct xr_object *object, struct xr_static_events *events)
{
	XR_SCRATCH(scratch);
	struct xr_map with_events = { 0 };
	size_t kept = 0;

	XR_EACH (event, &events->list)
		if (call_stem(event))
			xr_set_add(scratch, &with_events, call_stem(event));

	const struct xr_syscall_abi *abi = object->arch.abi->syscalls;
	struct xr_map own = stems_of(scratch, object, xr_syscall_table_of(object)->calls, &with_events);
	struct xr_map lower =
		stems_of(scratch, object, xr_syscalls_in(scratch, object, abi->lower_table), &with_events);
	struct xr_map higher =
		stems_of(scratch, object, xr_syscalls_in(scratch, object, abi->higher_table), &with_events);

	XR_EACH (event, &events->list) {
		const char *stem = call_stem(event);

		if (stem) {
			event->call = xr_map_get(&own, stem);
			event->misses_own_abi = event->call && xr_map_get(&higher, stem);
			if (!event->call && (xr_map_get(&lower, stem) || xr_map_get(&higher, stem)))
				event->call = "";
		}
		if (event->call || !stem)
			events->list.items[kept++] = *event;
	}
	events->list.count = kept;
}

static enum xr_code read_events(struct xr_arena *arena, struct xr_object *object, struct xr_static_events *out,
				struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct walk walk = { scratch, object, err, 0 };
	size_t word = object->arch.abi->word_size;
	uint64_t *events, *classes, *groups, *names, *tracepoint_names;
	struct xr_range table;
	bool found;

	XR_TRY(xr_find_event_table(object, &table, &found, err));
	out->unreadable = !found;
	if (out->unreadable)
		return XR_OK;
	walk.count = (size_t)((table.end - table.start) / word);

	uint64_t *slots = XR_NEW(scratch, uint64_t, walk.count);

	for (size_t i = 0; i < walk.count; i++)
		slots[i] = table.start + i * word;
	XR_TRY(words_at(&walk, slots, 0, &events));
	XR_TRY(words_at(&walk, events, XR_EVENT_CLASS_WORD, &classes));
	XR_TRY(words_at(&walk, classes, 0, &groups));
	XR_TRY(words_at(&walk, events, XR_EVENT_NAME_WORD, &names));
	XR_TRY(words_at(&walk, names, 0, &tracepoint_names));
	for (size_t i = 0; i < walk.count; i++) {
		/* The flag that tells the two apart moves between releases, but a name's letters are no address. */
		const char *group = name_at(&walk, groups[i]), *name = name_at(&walk, tracepoint_names[i]);
		struct xr_static_event event = { .group = group,
						 .name = name ? name : name_at(&walk, names[i]),
						 .object = object,
						 .address = events[i],
						 .class = classes[i],
						 .has_tracepoint = name != NULL };

		if (event.group && event.name)
			XR_PUSH(arena, &out->list, event);
		else
			out->unreadable = true;
	}
	if (object->kind == XR_OBJECT_KERNEL)
		keep_numbered_calls(object, out);
	for (size_t i = out->list.count; i--;) {
		struct xr_static_event *event = &out->list.items[i];

		xr_map_put(arena, &out->by_name, xr_format(scratch, "%s/%s", event->group, event->name), event);
		xr_map_put(arena, &out->by_name, xr_format(scratch, "/%s", event->name), event);
	}
	return XR_OK;
}

static bool has_event_symbol(struct xr_arena *arena, const struct xr_object *vmlinux, const char *name)
{
	const char *call = xr_starts_with(name, "sys_") ? strchr(name + strlen("sys_"), '_') : NULL;
	const struct xr_symbol *symbol = xr_symtab_find(vmlinux->symtab, call ? xr_format(arena, "event_enter_%s", call)
									      : xr_format(arena, "event_%s", name));

	return symbol && !xr_symbol_is_code(symbol);
}

enum xr_code xr_events_of(struct xr_target *target, struct xr_object *object, struct xr_static_events **out,
			  struct xr_error *err)
{
	XR_TRY(xr_load_kernel_tables(target, object, err));
	if (!object->tables->events) {
		struct xr_static_events *events = XR_NEW(target->arena, struct xr_static_events, 1);

		XR_TRY(read_events(target->arena, object, events, err));
		object->tables->events = events;
	}
	*out = object->tables->events;
	return XR_OK;
}

enum xr_code xr_find_event(struct xr_target *target, const char *group, const char *name, struct xr_static_event **out,
			   enum xr_answer *answer, struct xr_error *err)
{
	/* A module that has the event has a symbol for its tracepoint, and the index of symbols finds it. */
	static const char *const stems[] = { NULL, "__tracepoint_", "__traceiter_" };
	XR_SCRATCH(scratch);
	const char *key = xr_format(scratch, "%s/%s", group ? group : "", name);

	*out = NULL;
	*answer = xr_vmlinux(target) ? XR_NO : XR_CANNOT_TELL;
	for (size_t i = 0; i < XR_COUNT(stems) && !*out && !xr_target_is_user(target); i++) {
		struct xr_name_match match = { .object = xr_vmlinux(target) };
		struct xr_static_events *events;

		if (stems[i])
			XR_TRY(xr_kallsyms_find(scratch, target, xr_format(scratch, "%s%s", stems[i], name), &match,
						err));
		if (!match.object)
			continue;
		XR_TRY(xr_events_of(target, match.object, &events, err));
		*out = xr_map_get(&events->by_name, key);
		if (*out || events->unreadable)
			*answer = *out ? XR_YES : XR_CANNOT_TELL;
	}
	return XR_OK;
}

enum xr_code xr_kernel_has_event(struct xr_target *target, const char *group, const char *name, enum xr_answer *out,
				 struct xr_error *err)
{
	struct xr_object *vmlinux = xr_vmlinux(target);

	*out = XR_NO;
	/* The default groups are never the kernel's, so most runs read nothing. */
	if (!vmlinux || xr_starts_with(group, "probe") || xr_equal(group, "kprobes"))
		return XR_OK;
	XR_SCRATCH(scratch);
	struct xr_static_event *event;

	XR_TRY(xr_find_event(target, group, name, &event, out, err));
	if (*out == XR_CANNOT_TELL && !has_event_symbol(scratch, vmlinux, name))
		*out = XR_NO;
	return XR_OK;
}
