/* No object says which of its programs a loader chooses between, so that is read from their names. */
#include "bpf/hooks.h"

enum {
	MAX_NAME = 128,
	MAX_NAMES = 1 << 16,
	MAX_STAND_INS = 4,
};

/* ---- Twins: one event, by two means or under two spellings ---- */

static const char *without_underscores(const char *name)
{
	return name + strspn(name, "_");
}

/* NULL if the hook can have no twin. */
static const char *event_of(struct xr_arena *arena, const struct xr_need *hook)
{
	switch (hook->kind) {
	case XR_NEED_KPROBE:
	case XR_NEED_KPROBE_MULTI:
	case XR_NEED_FENTRY:
		return hook->offset ? NULL : xr_format(arena, "function %s", without_underscores(hook->name));
	case XR_NEED_LSM:
		return xr_format(arena, "function security_%s", hook->name);
	case XR_NEED_TRACEPOINT:
	case XR_NEED_RAW_TRACEPOINT:
	case XR_NEED_BTF_TRACEPOINT:
		return xr_format(arena, "event %s", hook->name);
	default:
		return NULL;
	}
}

/* An entry and a return probe stand or fall together. */
static const char *branch_of(struct xr_arena *arena, const struct xr_need *hook)
{
	static const char *const means[] = {
		[XR_NEED_KPROBE] = "kprobe",	     [XR_NEED_KPROBE_MULTI] = "kprobe.multi",
		[XR_NEED_FENTRY] = "fentry",	     [XR_NEED_LSM] = "lsm",
		[XR_NEED_TRACEPOINT] = "tracepoint", [XR_NEED_RAW_TRACEPOINT] = "raw_tp",
		[XR_NEED_BTF_TRACEPOINT] = "tp_btf"
	};

	return xr_format(arena, "%s/%s", means[hook->kind], hook->name);
}

/* The branches of one event. */
struct choice {
	struct xr_map with_entry, with_return;
	struct xr_map with_fexit; /* which sees the arguments too */
};

static struct choice *choice_for(struct xr_arena *arena, struct xr_map *choices, const struct xr_need *hook)
{
	const char *event = event_of(arena, hook);

	if (event && !xr_map_get(choices, event))
		xr_map_put(arena, choices, event, XR_NEW(arena, struct choice, 1));
	return event ? xr_map_get(choices, event) : NULL;
}

static bool has_other(const struct xr_map *branches, const char *own)
{
	return branches->count > (xr_map_get(branches, own) != NULL);
}

/* Another branch must do this hook's job: an entry and a lone return are two halves of one. */
static bool has_twin(const struct choice *choice, const struct xr_need *hook, const char *branch)
{
	if (hook->is_return)
		return has_other(&choice->with_return, branch);
	return has_other(&choice->with_entry, branch) ||
	       (xr_map_get(&choice->with_return, branch) && has_other(&choice->with_fexit, branch));
}

void xr_bpf_pair_twins(struct xr_arena *arena, const char *owner, const xr_needs *hooks)
{
	XR_SCRATCH(scratch);
	struct xr_map choices = { 0 };

	XR_EACH (hook, hooks) {
		struct choice *choice = choice_for(scratch, &choices, hook);

		if (choice)
			xr_set_add(scratch, hook->is_return ? &choice->with_return : &choice->with_entry,
				   branch_of(scratch, hook));
		if (choice && hook->is_return && hook->kind == XR_NEED_FENTRY)
			xr_set_add(scratch, &choice->with_fexit, branch_of(scratch, hook));
	}
	XR_EACH (hook, hooks) {
		const struct choice *choice = choice_for(scratch, &choices, hook);

		if (!choice || !has_twin(choice, hook, branch_of(scratch, hook)))
			continue;
		const char *branch = branch_of(arena, hook);
		/* A kretprobe without its kprobe does not see the arguments, so it stands in for no other. */
		bool is_half = hook->is_return && !xr_map_get(&choice->with_entry, branch) &&
			       hook->kind != XR_NEED_FENTRY && choice->with_entry.count;

		if (is_half)
			continue;
		hook->choice = xr_format(arena, "%s %s", owner, event_of(scratch, hook));
		hook->branch = branch;
		hook->optional = false; /* one of them is needed */
	}
}

/* ---- Stand-ins: other functions that the loader names ---- */

/* It goes from one underscore to the next, since those are rare in code. */
void xr_bpf_read_loader(struct xr_arena *arena, struct xr_bpf_loader *loader, struct xr_bytes bytes)
{
	const char *text = (const char *)bytes.data;

	for (struct xr_bytes rest = bytes;
	     loader->names.count < MAX_NAMES && (rest = xr_bytes_find(rest, "_", 1)).size;) {
		size_t start = bytes.size - rest.size, end = start;

		while (start && xr_is_name_char(text[start - 1]))
			start--;
		while (end < bytes.size && xr_is_name_char(text[end]))
			end++;
		/* The last word of a message is no name. */
		bool is_alone = !start || bytes.data[start - 1] < ' ' || bytes.data[start - 1] > '~';

		if (is_alone && end < bytes.size && !text[end] && end - start <= MAX_NAME)
			XR_PUSH(arena, &loader->names, text + start);
		rest = xr_slice_from(bytes, end);
	}
}

static size_t count_words(const char *name)
{
	size_t count = 0;

	for (; *(name = without_underscores(name)); name += strcspn(name, "_"))
		count++;
	return count;
}

static bool has_word(const char *name, const char *word, size_t length)
{
	for (; *(name = without_underscores(name)); name += strcspn(name, "_"))
		if (strcspn(name, "_") == length && memcmp(name, word, length) == 0)
			return true;
	return false;
}

static bool is_respelling(const char *function, const char *name)
{
	return xr_equal(without_underscores(function), without_underscores(name));
}

/* One word is changed, as account_page_dirtied became folio_account_dirtied, or one is added to a long name. */
static bool is_renaming(const char *function, const char *name)
{
	size_t shared = 0, before = count_words(function), after = count_words(name);

	for (const char *word = function; *(word = without_underscores(word)); word += strcspn(word, "_"))
		shared += has_word(name, word, strcspn(word, "_"));
	return shared + 1 >= XR_MAX(before, after) && shared >= (before == after ? 2 : 3);
}

void xr_bpf_note_own_name(struct xr_arena *arena, struct xr_bpf_loader *loader, const char *name)
{
	xr_set_add(arena, &loader->own, without_underscores(name));
}

bool xr_bpf_loader_respells(const struct xr_bpf_loader *loader, const char *function)
{
	XR_EACH (name, &loader->names)
		if (!xr_equal(*name, function) && is_respelling(function, *name))
			return true;
	return false;
}

xr_strings xr_bpf_stand_ins(struct xr_arena *arena, const struct xr_bpf_loader *loader, const char *function)
{
	xr_strings found = { 0 };

	XR_EACH (name, &loader->names)
		if (found.count < MAX_STAND_INS && !xr_equal(*name, function) &&
		    (is_respelling(function, *name) ||
		     (is_renaming(function, *name) && !xr_map_get(&loader->own, without_underscores(*name)))))
			XR_PUSH(arena, &found, *name);
	xr_sort_unique(&found);
	return found;
}
