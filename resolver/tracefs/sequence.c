#include "tracefs/sequence.h"

#include "kernel/features.h"
#include "tracefs/definition.h"

#include <inttypes.h>

enum {
	MAX_NAME_SEARCHES = 20
};

struct probe {
	struct xr_definition definition;
	const char *listed_place;
	unsigned number;
	bool removed;
};

/* Removed probes stay in a list until it is next read. */
typedef XR_VEC(struct probe *) probe_list;

struct xr_sequence {
	struct xr_arena *arena;
	struct xr_target *target;
	size_t searches_left;
	struct xr_map slots; /* how many probes each stepped address has */
	size_t slots_used;
	struct xr_map lists; /* of probe_list, by the keys that file_probe makes */
};

struct xr_sequence *xr_sequence_new(struct xr_arena *arena, struct xr_target *target)
{
	struct xr_sequence *sequence = XR_NEW(arena, struct xr_sequence, 1);

	sequence->arena = arena;
	sequence->target = target;
	sequence->searches_left = MAX_NAME_SEARCHES;
	return sequence;
}

/* No word holds a space, so spaces keep the parts of a key apart. */
static const char *name_key(struct xr_arena *arena, const char *group, const char *event)
{
	return xr_format(arena, "name %s %s", group ? group : "#", event ? event : "#");
}

/* So that a removal that names a place need not read all of an event's probes. */
static const char *pick_key(struct xr_arena *arena, const char *group, const char *event, const char *listed_place)
{
	return xr_format(arena, "%s %s", name_key(arena, group, event), listed_place);
}

static const char *place_key(struct xr_arena *arena, const struct xr_definition *definition)
{
	return xr_format(arena, "place %d %s", definition->kind, definition->place);
}

static const char *probe_key(struct xr_arena *arena, const struct xr_definition *definition)
{
	struct xr_text key = { .arena = arena };

	xr_text_format(&key, "probe %s %s %s", definition->group, definition->event, definition->place);
	XR_EACH (field, &definition->fields)
		xr_text_format(&key, " %s", field->body);
	return xr_text_string(&key);
}

static struct probe *latest(struct xr_sequence *sequence, const char *key)
{
	probe_list *list = xr_map_get(&sequence->lists, key);

	while (list && list->count && list->items[list->count - 1]->removed)
		list->count--;
	return list && list->count ? list->items[list->count - 1] : NULL;
}

static void file_probe(struct xr_sequence *sequence, struct probe *probe)
{
	struct xr_arena *arena = sequence->arena;
	const struct xr_definition *definition = &probe->definition;
	const char *keys[] = {
		name_key(arena, definition->group, definition->event),
		name_key(arena, NULL, definition->event),
		name_key(arena, definition->group, NULL),
		pick_key(arena, definition->group, definition->event, probe->listed_place),
		pick_key(arena, NULL, definition->event, probe->listed_place),
		pick_key(arena, definition->group, NULL, probe->listed_place),
		place_key(arena, definition),
		probe_key(arena, definition),
	};

	for (size_t i = 0; i < XR_COUNT(keys); i++) {
		probe_list *list = xr_map_get(&sequence->lists, keys[i]);

		if (!list) {
			list = XR_NEW(arena, probe_list, 1);
			xr_map_put(arena, &sequence->lists, keys[i], list);
		}
		XR_PUSH(arena, list, probe);
	}
}

static size_t *slot_users(struct xr_sequence *sequence, const struct xr_definition *definition)
{
	void **slot = xr_map_slot(sequence->arena, &sequence->slots, &definition->stepped_address,
				  sizeof(definition->stepped_address));

	if (!*slot)
		*slot = XR_NEW(sequence->arena, size_t, 1);
	return *slot;
}

static struct xr_verdict at_column(struct xr_verdict verdict, unsigned column)
{
	verdict.column = column;
	return verdict;
}

/* The column of the first argument that differs, or 0. */
static unsigned first_difference(const struct xr_definition *new, const struct xr_definition *old)
{
	const struct xr_token *last = &new->tokens.items[new->tokens.count - 1];

	for (size_t i = 0; i < new->fields.count; i++) {
		const struct xr_event_field *a = &new->fields.items[i];
		const struct xr_event_field *b = i < old->fields.count ? &old->fields.items[i] : NULL;

		if (!b || !xr_equal(a->name, b->name) || !xr_equal(a->type, b->type) || a->count != b->count)
			return a->column;
	}
	return new->fields.count < old->fields.count ? last->column + (unsigned)strlen(last->text) : 0;
}

static struct xr_verdict judge_sharing(struct xr_sequence *sequence, const struct xr_definition *new)
{
	struct xr_arena *arena = sequence->arena;
	const struct probe *old = latest(sequence, name_key(arena, new->group, new->event));
	unsigned head = new->tokens.items[0].column;

	if (!old)
		return (struct xr_verdict){ 0 };

	const char *owner = xr_format(arena, "line %u has defined %s/%s", old->number, new->group, new->event);
	const struct probe *same = latest(sequence, probe_key(arena, new));
	unsigned difference = first_difference(new, &old->definition);

	if (xr_kernel_has(sequence->target, XR_FEATURE_SHARED_EVENTS) == XR_NO)
		return at_column(xr_verdict_of(arena, XR_UNSAFE, XR_REASON_NAME_CLASH,
					       "%s, and this kernel replaces that probe; choose another name", owner),
				 head);
	if (old->definition.kind != new->kind || old->definition.is_return != new->is_return)
		return at_column(xr_verdict_of(arena, XR_REJECT, XR_REASON_NAME_CLASH,
					       "%s as another kind of probe; choose another name", owner),
				 head);
	if (difference)
		return at_column(xr_verdict_of(arena, XR_REJECT, XR_REASON_NAME_CLASH,
					       "%s with other arguments; give both the same names and types, or choose "
					       "another name",
					       owner),
				 difference);
	if (same)
		return at_column(xr_verdict_of(arena, XR_REJECT, XR_REASON_DUPLICATE,
					       "line %u has defined the same probe", same->number),
				 head);
	return (struct xr_verdict){ 0 };
}

static struct xr_verdict judge_semaphore(struct xr_sequence *sequence, const struct xr_definition *new)
{
	const struct probe *old = latest(sequence, place_key(sequence->arena, new));

	if (!old || old->definition.semaphore == new->semaphore)
		return (struct xr_verdict){ 0 };
	return at_column(xr_verdict_of(sequence->arena, XR_REJECT, XR_REASON_SEMAPHORE_CLASH,
				       "line %u probes the same offset with another semaphore; they must agree",
				       old->number),
			 new->tokens.items[1].column);
}

static struct xr_verdict judge_tracepoint_use(struct xr_sequence *sequence, const struct xr_definition *new)
{
	const struct probe *old = latest(sequence, place_key(sequence->arena, new));

	if (!old || xr_kernel_has(sequence->target, XR_FEATURE_SHARED_TRACEPOINTS) != XR_NO)
		return (struct xr_verdict){ 0 };
	return at_column(xr_verdict_of(sequence->arena, XR_REJECT, XR_REASON_DUPLICATE,
				       "line %u probes the tracepoint %s, and this kernel allows one probe on each; "
				       "add the arguments to that line",
				       old->number, new->place),
			 new->tokens.items[1].column);
}

static struct xr_verdict judge_room(struct xr_sequence *sequence, const struct xr_definition *new)
{
	const struct xr_abi *abi = sequence->target->arch.abi;

	if (xr_kernel_version(sequence->target) >= abi->kprobes.slots_limited_before ||
	    sequence->slots_used < abi->kprobes.slot_count || *slot_users(sequence, new))
		return (struct xr_verdict){ 0 };
	return at_column(xr_verdict_of(sequence->arena, XR_REJECT, XR_REASON_LIMIT,
				       "earlier lines use all of the kernel's %u slots for probes in vmlinux; only a "
				       "function's ftrace site needs none",
				       abi->kprobes.slot_count),
			 new->tokens.items[1].column);
}

static const char *listed_place(struct xr_sequence *sequence, const struct xr_definition *definition)
{
	const struct xr_abi *abi = sequence->target->arch.abi;
	struct xr_text text = { .arena = sequence->arena };

	if (definition->kind != XR_DEFINES_UPROBE)
		return definition->place;

	const char *digits = strrchr(definition->place, 'x') + 1;

	xr_text_append(&text, definition->place, (size_t)(digits - definition->place));
	for (size_t i = strlen(digits); i < (size_t)abi->word_size * 2; i++)
		xr_text_add(&text, "0");
	xr_text_add(&text, digits);
	if (definition->semaphore)
		xr_text_format(&text, "(0x%" PRIx64 ")", definition->semaphore);
	return xr_text_string(&text);
}

/* A removal's arguments pick among the probes at its place, and must be spelled as the kernel lists them. */
static bool is_picked(const xr_tokens *tokens, const struct probe *probe)
{
	const struct xr_definition *definition = &probe->definition;

	for (size_t i = 2; i < tokens->count; i++) {
		const struct xr_event_field *field =
			i - 2 < definition->fields.count ? &definition->fields.items[i - 2] : NULL;
		const char *text = tokens->items[i].text;

		if (!field || !xr_starts_with(text, field->name) || text[strlen(field->name)] != '=' ||
		    !xr_equal(text + strlen(field->name) + 1, field->body))
			return false;
	}
	return true;
}

static struct xr_verdict remove_probes(struct xr_sequence *sequence, const struct xr_definition *removal)
{
	struct xr_arena *arena = sequence->arena;
	const char *name = name_key(arena, removal->group, removal->event);
	const char *place = removal->tokens.count > 1 ? removal->tokens.items[1].text : NULL;
	probe_list *list =
		xr_map_get(&sequence->lists, place ? pick_key(arena, removal->group, removal->event, place) : name);
	size_t kept = 0, removed = 0;

	for (size_t i = 0; list && i < list->count; i++) {
		struct probe *probe = list->items[i];

		if (probe->removed)
			continue;
		probe->removed = is_picked(&removal->tokens, probe);
		if (probe->removed && probe->definition.stepped_address)
			sequence->slots_used -= !--*slot_users(sequence, &probe->definition);
		if (probe->removed)
			removed++;
		else
			list->items[kept++] = probe;
	}
	if (list)
		list->count = kept;
	if (removed)
		return (struct xr_verdict){ 0 };

	const struct probe *other = place ? latest(sequence, name) : NULL;

	if (other)
		return at_column(
			xr_verdict_of(arena, XR_REJECT, XR_REASON_NOT_FOUND,
				      "no earlier line leaves such a probe; spell the place and arguments as the "
				      "kernel lists them, which for line %u begins %s",
				      other->number, other->listed_place),
			removal->tokens.items[1].column);
	return at_column(
		xr_verdict_of(arena, XR_REJECT, XR_REASON_NOT_FOUND,
			      "no earlier line leaves such a probe, so this fails unless the target has it already"),
		removal->tokens.items[0].column);
}

enum xr_code xr_sequence_add(struct xr_sequence *sequence, const char *line, unsigned number, struct xr_verdict *out,
			     struct xr_error *err)
{
	struct probe *probe = XR_NEW(sequence->arena, struct probe, 1);
	const struct xr_definition *definition = &probe->definition;

	probe->number = number;
	XR_TRY(xr_judge_definition(sequence->arena, sequence->target, line, &sequence->searches_left,
				   &probe->definition, out, err));
	if (out->judgement == XR_REJECT || definition->kind == XR_DEFINES_NOTHING)
		return XR_OK;
	if (definition->kind == XR_DEFINES_REMOVAL) {
		xr_verdict_merge(out, remove_probes(sequence, definition));
		return XR_OK;
	}
	xr_verdict_merge(out, judge_sharing(sequence, definition));
	if (definition->kind == XR_DEFINES_UPROBE)
		xr_verdict_merge(out, judge_semaphore(sequence, definition));
	if (definition->finds_tracepoint)
		xr_verdict_merge(out, judge_tracepoint_use(sequence, definition));
	if (definition->stepped_address)
		xr_verdict_merge(out, judge_room(sequence, definition));
	if (out->judgement == XR_REJECT)
		return XR_OK;
	if (definition->stepped_address)
		sequence->slots_used += !(*slot_users(sequence, definition))++;
	probe->listed_place = listed_place(sequence, definition);
	file_probe(sequence, probe);
	return XR_OK;
}
