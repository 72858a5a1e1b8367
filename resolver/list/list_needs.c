#include "list/list_needs.h"

#include "spec/choice.h"

static bool names_member(const struct xr_spec *spec)
{
	const char *word = spec->point.function;

	return word && (xr_equal(word, "struct") || xr_equal(word, "union"));
}

bool xr_entry_names_member(const struct xr_entry *entry)
{
	XR_EACH (spec, &entry->alternatives)
		if (names_member(spec))
			return true;
	return false;
}

static struct xr_need member_need(struct xr_arena *arena, const struct xr_spec *spec)
{
	static const struct xr_need malformed = {
		.kind = XR_NEED_INVALID, .name = "a member is written struct NAME.MEMBER, and so are its alternatives"
	};
	struct xr_need need = { .kind = XR_NEED_MEMBER };

	if (!names_member(spec) || spec->args.count != 1 || spec->filter ||
	    !xr_starts_with(spec->text, spec->point.function) || !xr_is_space(spec->text[strlen(spec->point.function)]))
		return malformed;
	char *rest = xr_strdup(arena, *spec->args.items);

	for (const char *word; (word = strsep(&rest, "."));) {
		if (!xr_is_identifier(word))
			return malformed;
		if (need.name)
			XR_PUSH(arena, &need.path, word);
		else
			need.name = xr_format(arena, "%s %s", spec->point.function, word);
	}
	return need;
}

/* False for what names no parameter, such as a register or a cast. */
static bool read_of(struct xr_arena *arena, const struct xr_request *request, struct xr_need_read *out)
{
	const char *root = request->form == XR_ARG_RAW ? request->expression : request->root;

	*out = (struct xr_need_read){ .kind = XR_READ_NAME, .name = root };
	if (!root)
		return false;
	XR_EACH (step, &request->steps) {
		if (step->kind == XR_STEP_CAST)
			return false;
		if (step->member)
			XR_PUSH(arena, &out->path, step->member);
	}
	if (xr_equal(root, "$retval")) {
		out->kind = XR_READ_RESULT;
	} else if (xr_starts_with(root, "$arg") && xr_parse_uint(root + strlen("$arg"), 10, &out->position) &&
		   out->position) {
		out->kind = XR_READ_POSITION;
		out->position--;
	}
	return out->kind != XR_READ_NAME || xr_is_identifier(root);
}

static enum xr_need_kind hook_of(enum xr_point_style style)
{
	switch (style) {
	case XR_STYLE_FPROBE:
		return XR_NEED_KPROBE_MULTI;
	case XR_STYLE_TRACEPOINT:
		return XR_NEED_TRACEPOINT;
	case XR_STYLE_PLAIN:
	case XR_STYLE_KPROBE:
		break;
	}
	return XR_NEED_KPROBE;
}

static struct xr_need hook_need(struct xr_arena *arena, const struct xr_spec *spec)
{
	const struct xr_point *point = &spec->point;
	struct xr_need need = { .kind = hook_of(point->style),
				.name = point->function,
				.scope = point->scope,
				.offset = point->number,
				.is_return = point->is_return,
				.reads_names_by_position = point->style != XR_STYLE_TRACEPOINT };

	if (need.kind == XR_NEED_KPROBE && !need.offset && xr_starts_with(need.name, "sys_") &&
	    !xr_is_glob(need.name)) {
		need.kind = XR_NEED_SYSCALL;
		need.name += strlen("sys_");
	}
	XR_EACH (text, &spec->args) {
		struct xr_need_read read;
		struct xr_choice choice;

		if (xr_choice_parse(arena, *text, &choice) || choice.optional || choice.requests.count != 1 ||
		    !read_of(arena, choice.requests.items, &read))
			return (struct xr_need){ .kind = XR_NEED_INVALID,
						 .name = xr_format(arena,
								   "--by-symbol cannot follow '%s'; it takes a "
								   "parameter or field, $argN or $retval, and members",
								   *text) };
		XR_PUSH(arena, &need.reads, read);
	}
	return need;
}

void xr_list_add_entry_needs(struct xr_list *list, const struct xr_entry *entry)
{
	struct xr_arena *arena = list->arena;
	bool is_member = xr_entry_names_member(entry);
	const char *choice = entry->alternatives.count > 1 ? xr_format(arena, "%u", entry->line) : NULL;

	XR_EACH (spec, &entry->alternatives) {
		struct xr_need need = is_member ? member_need(arena, spec) : hook_need(arena, spec);

		need.text = spec->text;
		need.line = entry->line;
		need.optional = entry->optional;
		if (choice && need.kind != XR_NEED_INVALID) {
			need.choice = choice;
			need.branch = need.text;
		}
		XR_PUSH(arena, &list->needs, (struct xr_listed_need){ need, entry->list, list->entries.count, true });
	}
}

static bool has_symbols(const struct xr_entry *entry)
{
	XR_EACH (spec, &entry->alternatives)
		if (spec->point.kind != XR_POINT_ENTRY && spec->point.kind != XR_POINT_OFFSET)
			return false;
	return !entry->problem;
}

const struct xr_list *xr_list_by_symbol(struct xr_arena *arena, const struct xr_list *list)
{
	struct xr_list *copy = xr_memdup(arena, list, sizeof(*list));
	size_t next_need = 0;

	copy->arena = arena;
	memset(&copy->entries, 0, sizeof(copy->entries));
	memset(&copy->needs, 0, sizeof(copy->needs));
	for (size_t i = 0; i <= list->entries.count; i++) {
		for (; next_need < list->needs.count && list->needs.items[next_need].after == i; next_need++) {
			XR_PUSH(arena, &copy->needs, list->needs.items[next_need]);
			copy->needs.items[copy->needs.count - 1].after = copy->entries.count;
		}
		if (i < list->entries.count && has_symbols(&list->entries.items[i]))
			xr_list_add_entry_needs(copy, &list->entries.items[i]);
		else if (i < list->entries.count)
			XR_PUSH(arena, &copy->entries, list->entries.items[i]);
	}
	return copy;
}
