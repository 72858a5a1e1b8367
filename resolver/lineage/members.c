#include "lineage/likely.h"
#include "lineage/table.h"

enum {
	MAX_NESTING = 4,
	MAX_VISITED = 20000, /* a damaged file's structs may nest without end */
	LONGEST_PREFIX = 5,

	/* By how the name of a member is like the one that was asked for; each level of nesting costs a little. */
	SAME_NAME = 200,
	SAME_BUT_FOR_UNDERSCORES = 190,
	SAME_BUT_FOR_PREFIX = 160,
	BEHIND_POINTER = 120,
	NEAR_NAME = 100,
	LOWEST_LIKENESS = 62,
	COST_OF_NESTING = 6,
};

struct search {
	struct xr_arena *arena;
	const struct xr_type_scope *types;
	const char *wanted;
	size_t visited;
	struct xr_map seen;
	xr_likelies found;
};

static void offer(struct search *search, struct xr_likely likely)
{
	if (xr_set_add(search->arena, &search->seen, likely.name))
		XR_PUSH(search->arena, &search->found, likely);
}

/* The definition of a struct that this unit only declares, if the files have one. */
static struct xr_type completed(const struct search *search, struct xr_type type)
{
	struct xr_type_info info = xr_type_resolve(type);
	struct xr_type_definition found;
	struct xr_error ignored; /* advice is not worth failing for */

	if (info.incomplete && search->types &&
	    xr_find_type(search->types, info.kind, info.name, &found, &ignored) == XR_OK &&
	    found.search == XR_TYPE_FOUND)
		return found.type;
	return type;
}

static bool has_path(const struct search *search, struct xr_type type, const char *path)
{
	size_t length = strcspn(path, ".-");
	xr_fields members = xr_type_named_members(search->arena, completed(search, type));

	XR_EACH (member, &members) {
		if (strncmp(member->name, path, length) != 0 || member->name[length])
			continue;
		struct xr_type_info info = xr_type_resolve(member->type);

		if (path[length] == '-')
			return info.kind == XR_TYPE_POINTER &&
			       has_path(search, info.target, path + length + strlen("->"));
		return !path[length] || has_path(search, member->type, path + length + 1);
	}
	return false;
}

static void follow_lineage(struct search *search, struct xr_type owner, const struct xr_likely *from)
{
	const char *tag = xr_type_resolve(owner).name;
	int score = from->score;

	for (const struct xr_member_lineage *row = xr_member_lineages; *row->old; row++) {
		if (!xr_equal(row->owner, tag) || !xr_equal(from->is_older ? row->new : row->old, from->name))
			continue;
		struct xr_likely next = {
			.name = from->is_older ? row->old : row->new,
			.score = --score,
			.release = xr_release_after(search->arena, from, row->release),
			.is_older = from->is_older,
		};

		if (has_path(search, owner, next.name))
			offer(search, next);
		else if (xr_set_add(search->arena, &search->seen, next.name))
			follow_lineage(search, owner, &next);
	}
}

/* "daddr" for sk_daddr and skc_daddr: the kernel prefixes members with their struct, and macros swap the prefix. */
static const char *stem_of(const char *name)
{
	const char *bare = name + strspn(name, "_");
	size_t prefix = strcspn(bare, "_");

	return prefix <= LONGEST_PREFIX && bare[prefix] && bare[prefix + 1] ? bare + prefix + 1 : bare;
}

/* 0 if it is not the same name in any way. */
static int sameness(const char *wanted, const char *name)
{
	if (xr_equal(wanted, name))
		return SAME_NAME;
	if (xr_equal(wanted + strspn(wanted, "_"), name + strspn(name, "_")))
		return SAME_BUT_FOR_UNDERSCORES;
	if (xr_equal(wanted, stem_of(name)) || xr_equal(stem_of(wanted), name) ||
	    xr_equal(stem_of(wanted), stem_of(name)))
		return SAME_BUT_FOR_PREFIX + (*wanted == *name);
	return 0;
}

static void offer_within(struct search *search, struct xr_type type, const char *path, int depth)
{
	xr_fields members = xr_type_named_members(search->arena, type);

	search->visited += members.count;
	XR_EACH (member, &members) {
		int score = sameness(search->wanted, member->name);
		struct xr_type_info info = xr_type_resolve(member->type);

		if (score)
			offer(search, (struct xr_likely){ .name = xr_format(search->arena, "%s%s", path, member->name),
							  .score = score - depth * COST_OF_NESTING });
		if (xr_kind_has_members(info.kind) && depth + 1 < MAX_NESTING && search->visited < MAX_VISITED)
			offer_within(search, member->type, xr_format(search->arena, "%s%s.", path, member->name),
				     depth + 1);
	}
}

/* As file->i_ino for file->f_inode->i_ino. */
static void offer_behind_pointers(struct search *search, const xr_fields *members)
{
	XR_EACH (member, members) {
		struct xr_type_info pointer = xr_type_resolve(member->type);

		if (pointer.kind != XR_TYPE_POINTER || search->visited >= MAX_VISITED ||
		    !xr_kind_has_members(xr_type_resolve(pointer.target).kind))
			continue;
		xr_fields inner = xr_type_named_members(search->arena, pointer.target);

		search->visited += inner.count;
		XR_EACH (field, &inner)
			if (xr_equal(field->name, search->wanted))
				offer(search, (struct xr_likely){ .name = xr_format(search->arena, "%s->%s",
										    member->name, field->name),
								  .score = BEHIND_POINTER });
	}
}

static void offer_alike(struct search *search, const xr_fields *members)
{
	struct xr_suggester suggester = { .wanted = search->wanted };

	XR_EACH (member, members)
		xr_suggest_offer(&suggester, member->name);
	for (size_t i = 0; i < suggester.count; i++) {
		const char *name = suggester.best[i].name;
		int score = xr_is_slip(search->wanted, name) ? SAME_BUT_FOR_PREFIX : NEAR_NAME - (int)i;

		offer(search, (struct xr_likely){ .name = name, .score = score });
	}
	XR_EACH (member, members) {
		int likeness = xr_name_likeness(search->wanted, member->name);

		if (likeness >= LOWEST_LIKENESS)
			offer(search, (struct xr_likely){ .name = member->name, .score = likeness });
	}
}

xr_likelies xr_likely_members(struct xr_arena *arena, const struct xr_type_scope *types, struct xr_type owner,
			      const char *name)
{
	struct search search = { .arena = arena, .types = types, .wanted = name };
	xr_fields members = xr_type_named_members(arena, owner);

	if (!types || !xr_target_is_user(types->target)) {
		follow_lineage(&search, owner, &(struct xr_likely){ .name = name, .score = XR_SCORE_OF_LINEAGE });
		follow_lineage(&search, owner,
			       &(struct xr_likely){ .name = name, .score = XR_SCORE_OF_LINEAGE, .is_older = true });
	}
	offer_within(&search, owner, "", 0);
	offer_behind_pointers(&search, &members);
	offer_alike(&search, &members);
	xr_sort_likelies(&search.found);
	xr_keep_likeliest(&search.found);
	return search.found;
}

struct xr_missing_member xr_copy_missing_member(struct xr_arena *arena, const struct xr_missing_member *member)
{
	struct xr_missing_member copy = { xr_strdup(arena, member->owner), xr_strdup(arena, member->name), { 0 } };

	XR_EACH (path, &member->suggestions)
		XR_PUSH(arena, &copy.suggestions, xr_strdup(arena, *path));
	return copy;
}

void xr_json_set_missing_members(struct xr_arena *arena, json_t *object, const xr_missing_members *members)
{
	json_t *array = xr_json_set(object, "missing_members", json_array());

	XR_EACH (member, members) {
		json_t *item = xr_json_append(array, json_object());

		xr_json_set(item, "owner", xr_json_text(arena, member->owner));
		xr_json_set(item, "name", xr_json_text(arena, member->name));
		xr_json_set_texts(arena, item, "suggestions", &member->suggestions);
	}
}
