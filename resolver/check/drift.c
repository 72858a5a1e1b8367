#include "check/drift.h"

#include "args/enumerators.h"
#include "check/source_file.h"

#include <inttypes.h>

enum {
	MAX_NAMED = 4
};

struct drift {
	struct xr_arena *arena;
	struct xr_finding signature, type, field;
	bool has_one_abi;
	xr_strings signature_causes;
	struct xr_map said;
};

/* gcc writes "long unsigned int" where clang writes "unsigned long". */
static const char *canonical_type(struct xr_arena *arena, const char *type)
{
	static const char *const spellings[][2] = {
		{ "long long unsigned int", "unsigned long long" },
		{ "long unsigned int", "unsigned long" },
		{ "short unsigned int", "unsigned short" },
		{ "__int128 unsigned", "unsigned __int128" },
		{ "long int", "long" },
		{ "short int", "short" },
	};
	struct xr_text text = { .arena = arena };

	while (*type) {
		size_t i = 0;

		while (i < XR_COUNT(spellings) && !xr_starts_with(type, spellings[i][0]))
			i++;
		if (i < XR_COUNT(spellings)) {
			xr_text_add(&text, spellings[i][1]);
			type += strlen(spellings[i][0]);
		} else {
			xr_text_append(&text, type++, 1);
		}
	}
	return xr_text_string(&text);
}

bool xr_same_c_type(struct xr_arena *arena, const char *a, const char *b)
{
	return xr_equal(a, b) || xr_equal(canonical_type(arena, a), canonical_type(arena, b));
}

static void add_change(struct drift *drift, struct xr_finding *finding, const char *what, const char *old,
		       const char *new)
{
	if (xr_set_add(drift->arena, &drift->said, xr_format(drift->arena, "%s\n%s\n%s", what, old, new)))
		XR_PUSH(drift->arena, &finding->changes, (struct xr_change){ what, old, new });
}

static const struct xr_parameter *find_parameter(const struct xr_signature *signature, const char *name)
{
	XR_EACH (parameter, &signature->parameters)
		if (*name && xr_equal(parameter->name, name))
			return parameter;
	return NULL;
}

/* NULL if the parameter still has its type and position. A new name alone breaks no fetch from a register. */
static const char *parameter_change(struct xr_arena *arena, const struct xr_signature *old,
				    const struct xr_signature *new, size_t position)
{
	const struct xr_parameter *was = &old->parameters.items[position], *now = find_parameter(new, was->name);
	const char *name = *was->name ? was->name : xr_format(arena, "parameter %zu", position + 1);

	if (now && (size_t)(now - new->parameters.items) != position)
		return xr_format(arena, "%s moved from position %zu to %td", name, position + 1,
				 now - new->parameters.items + 1);
	if (position < new->parameters.count &&
	    xr_same_c_type(arena, was->c_type, new->parameters.items[position].c_type))
		return NULL;
	if (position >= new->parameters.count)
		return xr_format(arena, "%s is gone", name);
	if (now || !*was->name)
		return xr_format(arena, "%s has another type", name);
	const char *successor = new->parameters.items[position].name;

	if (!*successor || find_parameter(old, successor))
		return xr_format(arena, "%s is gone", name);
	return xr_format(arena, "%s gave way to %s", name, successor);
}

static void compare_signatures(struct drift *drift, const char *name, const struct xr_signature *old,
			       const struct xr_signature *new)
{
	struct xr_arena *arena = drift->arena;
	xr_strings *causes = &drift->signature_causes;
	size_t earlier = causes->count;

	if (!old->known || !new->known)
		return;
	for (size_t i = 0; i < old->parameters.count; i++) {
		const char *change = parameter_change(arena, old, new, i);

		if (change)
			XR_PUSH(arena, causes, change);
	}
	if (old->parameters.count != new->parameters.count)
		XR_PUSH(arena, causes,
			xr_format(arena, "%zu parameter%s became %zu", old->parameters.count,
				  xr_plural(old->parameters.count), new->parameters.count));
	if (old->variadic != new->variadic)
		XR_PUSH(arena, causes, new->variadic ? "it became variadic" : "it is no longer variadic");
	if (!xr_same_c_type(arena, old->return_type, new->return_type))
		XR_PUSH(arena, causes, "it returns another type");
	if (causes->count > earlier)
		add_change(drift, &drift->signature, name, xr_signature_text(arena, old, name),
			   xr_signature_text(arena, new, name));
}

static const char *offset_text(struct xr_arena *arena, uint64_t bits)
{
	if (bits % 8)
		return xr_format(arena, "at byte %" PRIu64 " bit %" PRIu64, bits / 8, bits % 8);
	return xr_format(arena, "at byte %" PRIu64, bits / 8);
}

static void compare_values(struct drift *drift, const struct xr_value_facts *old, const struct xr_value_facts *new)
{
	struct xr_arena *arena = drift->arena;
	bool member_has_type = false;

	for (size_t i = 0; i < XR_MIN(old->members.count, new->members.count); i++) {
		const struct xr_member_step *was = &old->members.items[i], *now = &new->members.items[i];
		const char *what = xr_format(arena, "%s in %s", now->name, now->owner);

		if (!xr_same_c_type(arena, was->owner, now->owner))
			add_change(drift, &drift->type, xr_format(arena, "the holder of %s", now->name), was->owner,
				   now->owner);
		if (!xr_same_c_type(arena, was->c_type, now->c_type))
			add_change(drift, &drift->type, what, was->c_type, now->c_type);
		if (was->bit_offset != now->bit_offset)
			add_change(drift, &drift->field, what, offset_text(arena, was->bit_offset),
				   offset_text(arena, now->bit_offset));
		member_has_type = xr_equal(was->c_type, old->c_type) && xr_equal(now->c_type, new->c_type);
	}
	if (!member_has_type && !xr_same_c_type(arena, old->c_type, new->c_type) &&
	    !xr_senses_agree(old->c_type, new->c_type))
		add_change(drift, &drift->type, new->expression, old->c_type, new->c_type);
}

/* The bits that the last fetch stores, and of how many elements: `32` of `%di:s32`, and `3` of `%di:b3@0/32`. */
static const char *extent_of(struct xr_arena *arena, const char *fetch)
{
	const char *type = strrchr(fetch, ':');

	return type && type[1] && xr_is_digit(type[2]) ? xr_strndup(arena, type + 2, strcspn(type + 2, "@")) : "";
}

/* The letter of a type is left aside, since signs differ between compilers, and between DWARF and BTF. */
static bool read_alike(const char *first, const char *second)
{
	for (size_t i = 0; first[i] || second[i]; i++)
		if (!first[i] || !second[i] || (first[i] != second[i] && !(i && first[i - 1] == ':')))
			return false;
	return true;
}

/* Those of its parts; "" if one is unknown. */
static const char *fetches_of(struct xr_arena *arena, const struct xr_function_facts *function, const char *expression)
{
	xr_strings fetches = { 0 };

	XR_EACH (value, &function->values)
		if (xr_equal(value->expression, expression)) {
			if (!value->fetch)
				return "";
			XR_PUSH(arena, &fetches, value->fetch);
		}
	return xr_join(arena, &fetches, fetches.count);
}

/* A type may keep its name and change, and so move what follows it. */
static void compare_fetches(struct drift *drift, const struct xr_function_facts *old,
			    const struct xr_function_facts *new)
{
	XR_EACH (value, &new->values) {
		const char *was = fetches_of(drift->arena, old, value->expression),
			   *now = fetches_of(drift->arena, new, value->expression);

		if (*was && *now && !read_alike(was, now))
			add_change(drift,
				   xr_equal(extent_of(drift->arena, was), extent_of(drift->arena, now)) ? &drift->field
													: &drift->type,
				   value->expression, was, now);
	}
}

static size_t count_changes(const struct drift *drift)
{
	return drift->signature.changes.count + drift->type.changes.count + drift->field.changes.count;
}

static void compare_functions(struct drift *drift, const struct xr_function_facts *old,
			      const struct xr_function_facts *new)
{
	const size_t earlier = count_changes(drift);

	compare_signatures(drift, new->name, &old->signature, &new->signature);
	XR_EACH (now, &new->values)
		XR_EACH (was, &old->values)
			if (xr_equal(was->expression, now->expression))
				compare_values(drift, was, now);
	if (drift->has_one_abi && count_changes(drift) == earlier)
		compare_fetches(drift, old, new);
}

/* No argument names these, so none fails for their loss. */
static void find_lost_fields(struct drift *drift, const struct xr_function_facts *old,
			     const struct xr_function_facts *new)
{
	XR_EACH (was, &old->values) {
		bool remains = false;

		XR_EACH (now, &new->values)
			remains |= xr_equal(was->expression, now->expression);
		if (remains)
			continue;
		XR_PUSH(drift->arena, &drift->signature_causes,
			xr_format(drift->arena, "the field %s is gone", was->expression));
		add_change(drift, &drift->signature, was->expression, was->c_type, "gone");
	}
}

static const char *file_key(struct xr_arena *arena, const struct xr_function_facts *function)
{
	return xr_format(arena, "%s\n%s", function->name, function->file ? xr_path_tail(function->file) : "");
}

/* Under a name that several functions have, the map holds itself. */
static void index_functions(struct xr_arena *arena, const struct xr_spec_facts *spec, struct xr_map *map)
{
	XR_EACH (function, &spec->functions) {
		xr_map_put(arena, map, function->name, xr_map_get(map, function->name) ? (void *)map : function);
		xr_map_put(arena, map, file_key(arena, function), function);
	}
}

/* A function may move to another file, but namesakes are told apart by theirs. */
static void pair_functions(struct drift *drift, const struct xr_spec_facts *old, const struct xr_spec_facts *new)
{
	XR_SCRATCH(scratch);
	struct xr_map old_index = { 0 }, new_index = { 0 };

	index_functions(scratch, old, &old_index);
	index_functions(scratch, new, &new_index);
	XR_EACH (now, &new->functions) {
		const void *was = xr_map_get(&old_index, file_key(scratch, now));

		if (!was && xr_map_get(&new_index, now->name) == now)
			was = xr_map_get(&old_index, now->name);
		if (was && was != &old_index)
			compare_functions(drift, was, now);
	}
}

static void compare_statements(struct xr_arena *arena, const struct xr_statement_facts *old,
			       const struct xr_statement_facts *new, xr_findings *out)
{
	struct xr_finding finding = { .status = XR_STATUS_LINE_CHANGED, .detail = "the line is another statement now" };
	unsigned offset;

	if (!old || !new || !xr_statement_differs(old, new))
		return;
	if (xr_statement_follow(old, new, &offset) && offset != new->offset)
		finding.detail =
			xr_format(arena, "%s; the old one seems to be at %s:%u", finding.detail, new->function, offset);
	XR_PUSH(arena, &finding.changes,
		(struct xr_change){ "line", xr_statement_summary(arena, old), xr_statement_summary(arena, new) });
	XR_PUSH(arena, out, finding);
}

/* "vfs_read+4" of a kprobe. A uprobe's has only the offset in its file. */
static const char *place_of(struct xr_arena *arena, const struct xr_spec_facts *spec)
{
	const char *place = spec->definitions.count ? strchr(spec->definitions.items[0], ' ') : NULL;

	return place && place[1] != '/' && !xr_starts_with(place + 1, "_stext+")
		       ? xr_strndup(arena, place + 1, strcspn(place + 1, " "))
		       : NULL;
}

/* An address means another place in every build. */
static void compare_addresses(struct xr_arena *arena, const struct xr_spec_facts *old, const struct xr_spec_facts *new,
			      xr_findings *out)
{
	struct xr_finding finding = { .status = XR_STATUS_ADDRESS_CHANGED,
				      .detail = "the address is another place now; name the function" };

	if (!new->is_address || !old->functions.count || !new->functions.count)
		return;
	const char *was = place_of(arena, old), *now = place_of(arena, new);

	if (!was || !now) {
		was = old->functions.items->name;
		now = new->functions.items->name;
	}
	XR_PUSH(arena, &finding.changes, (struct xr_change){ "place", was, now });
	if (!xr_equal(was, now))
		XR_PUSH(arena, out, finding);
}

void xr_find_drift(struct xr_arena *arena, const struct xr_spec_facts *old, const struct xr_spec_facts *new,
		   bool has_one_abi, xr_findings *out)
{
	struct drift drift = {
		.arena = arena,
		.has_one_abi = has_one_abi,
		.signature = { .status = XR_STATUS_SIGNATURE_CHANGED },
		.type = { .status = XR_STATUS_TYPE_CHANGED, .detail = "a fetched value has another type" },
		.field = { .status = XR_STATUS_FIELD_MOVED,
			   .detail = "a line made for the baseline would read the wrong bytes" },
	};
	const struct xr_finding *findings[] = { &drift.signature, &drift.type, &drift.field };

	pair_functions(&drift, old, new);
	if (new->records_every_field && old->functions.count &&new->functions.count)
		find_lost_fields(&drift, old->functions.items, new->functions.items);
	drift.signature.detail = xr_join(arena, &drift.signature_causes, MAX_NAMED);
	for (size_t i = 0; i < XR_COUNT(findings); i++)
		if (findings[i]->changes.count)
			XR_PUSH(arena, out, *findings[i]);
	compare_statements(arena, old->statement, new->statement, out);
	compare_addresses(arena, old, new, out);
}
