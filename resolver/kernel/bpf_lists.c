#include "kernel/bpf_lists.h"

/* A set's entries follow its label. The build sorts their values, but each symbol stays within its set. */
static const char mark[] = "__BTF_ID__", entry_mark[] = "__BTF_ID__func__", injection_mark[] = "_eil_addr_";

static const struct {
	const char *label;
	enum xr_bpf_list list;
} sets[] = {
	{ "set8__*", XR_BPF_KFUNCS },
	{ "set__*kfunc*", XR_BPF_KFUNCS }, /* before 6.0 */
	{ "set8__*fmodret*", XR_BPF_MODIFIABLE },
	{ "set8__*modify_return*", XR_BPF_MODIFIABLE },
	{ "set__btf_non_sleepable_error_inject", XR_BPF_NEVER_SLEEPING },
	{ "set__*sleepable_lsm_hooks", XR_BPF_SLEEPING_HOOKS },
	{ "set__bpf_lsm_disabled_hooks", XR_BPF_DISABLED_HOOKS },
};

struct lists {
	bool are_shown;
	struct xr_map of[XR_BPF_LIST_COUNT];
};

/* From __BTF_ID__func__NAME__NUMBER. */
static const char *function_of(struct xr_arena *arena, const struct xr_symbol *entry)
{
	const char *name = entry->name + strlen(entry_mark);
	size_t length = strlen(name);

	while (length && xr_is_digit(name[length - 1]))
		length--;
	return xr_strndup(arena, name, length - XR_MIN(length, strlen("__")));
}

/* A set ends at the next label, which may share its address with an entry of its own. */
static void read_set(struct xr_arena *arena, const xr_symbol_list *symbols, const struct xr_symbol *label,
		     struct xr_map *out)
{
	const struct xr_symbol *last = symbols->items + symbols->count, *end = label + 1;

	while (end < last && !xr_starts_with(end->name, "__BTF_ID__set") &&
	       (end->address == label->address || xr_starts_with(end->name, mark)))
		end++;
	for (const struct xr_symbol *entry = label + 1; entry < end; entry++)
		if (xr_starts_with(entry->name, entry_mark) && (end == last || entry->address < end->address))
			xr_set_add(arena, out, function_of(arena, entry));
}

static struct lists *read_lists(struct xr_arena *arena, const struct xr_object *object)
{
	const struct xr_symtab *symtab = object->symtab;
	struct lists *lists = XR_NEW(arena, struct lists, 1);

	XR_EACH (symbol, &symtab->symbols) {
		/* Most modules have no list, which shows if they have kept their local data. */
		lists->are_shown |= object->kind == XR_OBJECT_MODULE && xr_starts_with(symbol->name, "__UNIQUE_ID_");
		if (xr_starts_with(symbol->name, injection_mark))
			xr_set_add(arena, &lists->of[XR_BPF_INJECTABLE], symbol->name + strlen(injection_mark));
		if (!symtab->has_addresses || !xr_starts_with(symbol->name, mark))
			continue;
		lists->are_shown = true;
		for (size_t i = 0; i < XR_COUNT(sets); i++)
			if (xr_glob_matches(sets[i].label, symbol->name + strlen(mark)))
				read_set(arena, &symtab->symbols, symbol, &lists->of[sets[i].list]);
	}
	return lists;
}

enum xr_answer xr_bpf_list_has(struct xr_arena *arena, struct xr_map *memo, const struct xr_object *object,
			       enum xr_bpf_list list, const char *function)
{
	uintptr_t key = (uintptr_t)object->symtab;
	void **slot = xr_map_slot(arena, memo, &key, sizeof(key));

	if (!*slot)
		*slot = read_lists(arena, object);
	const struct lists *lists = *slot;

	if (xr_map_get(&lists->of[list], function))
		return XR_YES;
	return lists->are_shown ? XR_NO : XR_CANNOT_TELL;
}
