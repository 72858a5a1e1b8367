#include "tracefs/sequence.h"

#include "tracefs/parse.h"
#include "tracefs/return_hooks.h"
#include "tracefs/slots.h"

enum {
	MAX_NAME_SEARCHES = 20
};

struct probe {
	struct xr_parsed parsed;
	unsigned number;
	bool removed;
};

/* Removed probes stay in a list until it is next read. */
struct probe_list {
	XR_VEC(struct probe *) probes;
	struct xr_map by_argument; /* of probe_list, which hold the first `filed` probes */
	size_t filed;
};

struct xr_sequence {
	struct xr_arena *arena;
	struct xr_target *target;
	size_t searches_left;
	struct xr_slots slots;
	struct xr_map lists; /* of probe_list, by the keys that file_probe makes */
};

struct xr_sequence *xr_sequence_new(struct xr_arena *arena, struct xr_target *target)
{
	struct xr_sequence *sequence = XR_NEW(arena, struct xr_sequence, 1);

	sequence->arena = arena;
	sequence->target = target;
	sequence->slots = xr_slots_of(arena, target);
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

static const char *place_key(struct xr_arena *arena, const struct xr_parsed *parsed)
{
	return xr_format(arena, "place %d %s", parsed->definition.place.kind, parsed->identity);
}

static const char *probe_key(struct xr_arena *arena, const struct xr_parsed *parsed)
{
	struct xr_text key = { .arena = arena };

	xr_text_format(&key, "probe %s %s %s", parsed->definition.group, parsed->definition.event, parsed->identity);
	XR_EACH (field, &parsed->stored)
		xr_text_format(&key, " %s", field->body);
	return xr_text_string(&key);
}

static struct probe *last_of(struct probe_list *list)
{
	if (!list)
		return NULL;
	while (list->probes.count && list->probes.items[list->probes.count - 1]->removed)
		list->probes.count--;
	list->filed = XR_MIN(list->filed, list->probes.count);
	return list->probes.count ? list->probes.items[list->probes.count - 1] : NULL;
}

static struct probe *latest(struct xr_sequence *sequence, const char *key)
{
	return last_of(xr_map_get(&sequence->lists, key));
}

static void file_under(struct xr_arena *arena, struct xr_map *lists, const char *key, struct probe *probe)
{
	struct probe_list *list = xr_map_get(lists, key);

	if (!list) {
		list = XR_NEW(arena, struct probe_list, 1);
		xr_map_put(arena, lists, key, list);
	}
	XR_PUSH(arena, &list->probes, probe);
}

static void file_probe(struct xr_sequence *sequence, struct probe *probe)
{
	struct xr_arena *arena = sequence->arena;
	const struct xr_parsed *parsed = &probe->parsed;
	const char *keys[] = {
		name_key(arena, parsed->definition.group, parsed->definition.event),
		name_key(arena, NULL, parsed->definition.event),
		name_key(arena, parsed->definition.group, NULL),
		pick_key(arena, parsed->definition.group, parsed->definition.event, parsed->listed_place),
		pick_key(arena, NULL, parsed->definition.event, parsed->listed_place),
		pick_key(arena, parsed->definition.group, NULL, parsed->listed_place),
		place_key(arena, parsed),
		probe_key(arena, parsed),
	};

	for (size_t i = 0; i < XR_COUNT(keys); i++)
		file_under(arena, &sequence->lists, keys[i], probe);
}

static struct xr_verdict at_column(struct xr_verdict verdict, unsigned column)
{
	verdict.column = column;
	return verdict;
}

/* The column of the first argument that differs, or 0. */
static unsigned first_difference(const struct xr_parsed *new, const struct xr_parsed *old)
{
	const struct xr_token *last = &new->tokens.items[new->tokens.count - 1];

	for (size_t i = 0; i < new->stored.count; i++) {
		const struct xr_stored_field *a = &new->stored.items[i];
		const struct xr_stored_field *b = i < old->stored.count ? &old->stored.items[i] : NULL;

		if (!b || !xr_equal(a->name, b->name) || !xr_equal(a->type, b->type) || a->count != b->count)
			return a->column;
	}
	return new->stored.count < old->stored.count ? last->column + (unsigned)strlen(last->text) : 0;
}

static struct xr_verdict judge_sharing(struct xr_sequence *sequence, const struct xr_parsed *new)
{
	struct xr_arena *arena = sequence->arena;
	const struct probe *old = latest(sequence, name_key(arena, new->definition.group, new->definition.event));
	unsigned head = new->tokens.items[0].column;

	if (!old)
		return (struct xr_verdict){ 0 };

	const char *owner = xr_format(arena, "line %u has defined %s/%s", old->number, new->definition.group,
				      new->definition.event);
	const struct probe *same = latest(sequence, probe_key(arena, new));
	unsigned difference = first_difference(new, &old->parsed);

	if (!xr_event_rules_of(new->definition.place.kind)->can_share)
		return at_column(
			xr_verdict_of(arena, XR_REJECT, XR_REASON_NAME_CLASH, "%s; choose another name", owner), head);
	if (xr_kernel_has(sequence->target, XR_FEATURE_SHARED_EVENTS) == XR_NO)
		return at_column(xr_verdict_of(arena, XR_UNSAFE, XR_REASON_NAME_CLASH,
					       "%s, and this kernel replaces that probe; choose another name", owner),
				 head);
	if (old->parsed.definition.place.kind != new->definition.place.kind ||
	    old->parsed.definition.is_return != new->definition.is_return)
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

static struct xr_verdict judge_semaphore(struct xr_sequence *sequence, const struct xr_parsed *new)
{
	const struct probe *old = latest(sequence, place_key(sequence->arena, new));

	if (!old || old->parsed.definition.place.semaphore == new->definition.place.semaphore)
		return (struct xr_verdict){ 0 };
	return at_column(xr_verdict_of(sequence->arena, XR_REJECT, XR_REASON_SEMAPHORE_CLASH,
				       "line %u probes the same offset with another semaphore; they must agree",
				       old->number),
			 new->tokens.items[1].column);
}

static struct xr_verdict judge_tracepoint_use(struct xr_sequence *sequence, const struct xr_parsed *new)
{
	const struct probe *old = latest(sequence, place_key(sequence->arena, new));

	if (!old || xr_kernel_has(sequence->target, XR_FEATURE_SHARED_TRACEPOINTS) != XR_NO)
		return (struct xr_verdict){ 0 };
	return at_column(xr_verdict_of(sequence->arena, XR_REJECT, XR_REASON_DUPLICATE,
				       "line %u probes the tracepoint %s, and this kernel allows one probe on each; "
				       "add the arguments to that line",
				       old->number, new->identity),
			 new->tokens.items[1].column);
}

/* Files the probe too. */
static struct xr_verdict judge_return_hook(struct xr_sequence *sequence, struct probe *probe)
{
	struct xr_arena *arena = sequence->arena;
	const struct xr_place *place = &probe->parsed.definition.place;

	if (!probe->parsed.definition.is_return || !place->name || !xr_return_hooks_clash(sequence->target))
		return (struct xr_verdict){ 0 };
	const struct probe *rival = latest(sequence, xr_rival_hook_key(arena, place->name, place->kind));

	file_under(arena, &sequence->lists, xr_return_hook_key(arena, place->name, place->kind), probe);
	return rival ? at_column(xr_refuse_return_hook(arena, place->name, xr_format(arena, "line %u", rival->number)),
				 probe->parsed.tokens.items[1].column)
		     : (struct xr_verdict){ 0 };
}

/*
 * A removal's arguments pick among the probes at its place, and must be spelled as the kernel lists them. This gives
 * those of `list` whose argument at `index` is `text`, or NULL. Each probe is filed by it once, when first asked.
 */
static struct probe_list *narrow(struct xr_arena *arena, struct probe_list *list, size_t index, const char *text)
{
	for (; list->filed < list->probes.count; list->filed++) {
		struct probe *probe = list->probes.items[list->filed];

		if (probe->removed || index >= probe->parsed.stored.count)
			continue;
		const struct xr_stored_field *field = &probe->parsed.stored.items[index];

		file_under(arena, &list->by_argument, xr_format(arena, "%s=%s", field->name, field->body), probe);
	}
	return xr_map_get(&list->by_argument, text);
}

static struct xr_verdict remove_probes(struct xr_sequence *sequence, const struct xr_parsed *removal)
{
	struct xr_arena *arena = sequence->arena;
	const char *name = name_key(arena, removal->definition.group, removal->definition.event);
	const char *place = removal->tokens.count > 1 ? removal->tokens.items[1].text : NULL;
	struct probe_list *list =
		xr_map_get(&sequence->lists,
			   place ? pick_key(arena, removal->definition.group, removal->definition.event, place) : name);
	size_t removed = 0;

	for (size_t i = 2; list && i < removal->tokens.count; i++)
		list = narrow(arena, list, i - 2, removal->tokens.items[i].text);
	for (struct probe *probe; (probe = last_of(list)); removed++) {
		probe->removed = true;
		xr_slots_release(&sequence->slots, probe->parsed.stepped_address);
	}
	if (removed)
		return (struct xr_verdict){ 0 };

	const struct probe *other = place ? latest(sequence, name) : NULL;

	if (other)
		return at_column(
			xr_verdict_of(arena, XR_REJECT, XR_REASON_NOT_FOUND,
				      "no earlier line leaves such a probe; spell the place and arguments as the "
				      "kernel lists them, which for line %u begins %s",
				      other->number, other->parsed.listed_place),
			removal->tokens.items[1].column);
	return at_column(
		xr_verdict_of(arena, XR_REJECT, XR_REASON_NOT_FOUND,
			      "no earlier line leaves such a probe, so this fails unless the target has it already"),
		removal->tokens.items[0].column);
}

enum xr_code xr_sequence_add(struct xr_sequence *sequence, const char *text, unsigned number, struct xr_verdict *out,
			     struct xr_error *err)
{
	struct probe *probe = XR_NEW(sequence->arena, struct probe, 1);
	const struct xr_parsed *parsed = &probe->parsed;

	probe->number = number;
	XR_TRY(xr_parse_definition(sequence->arena, sequence->target, text, &sequence->searches_left, &probe->parsed,
				   out, err));
	if (out->judgement == XR_REJECT || parsed->effect == XR_DOES_NOTHING)
		return XR_OK;
	if (parsed->effect == XR_REMOVES) {
		xr_verdict_merge(out, remove_probes(sequence, parsed));
		return XR_OK;
	}
	xr_verdict_merge(out, judge_sharing(sequence, parsed));
	if (parsed->definition.place.kind == XR_EVENT_UPROBE)
		xr_verdict_merge(out, judge_semaphore(sequence, parsed));
	if (parsed->finds_tracepoint)
		xr_verdict_merge(out, judge_tracepoint_use(sequence, parsed));
	if (out->judgement == XR_REJECT)
		return XR_OK;

	struct xr_verdict room = xr_slots_take(&sequence->slots, parsed->stepped_address);

	if (room.judgement == XR_REJECT) {
		*out = at_column(room, parsed->tokens.items[1].column);
		return XR_OK;
	}
	xr_verdict_merge(out, judge_return_hook(sequence, probe));
	file_probe(sequence, probe);
	return XR_OK;
}
