#include "check/needs.h"

#include "check/drift.h"
#include "events/events.h"
#include "spec/argument.h"

#include <inttypes.h>

xr_findings xr_need_findings(struct xr_arena *arena, const struct xr_spec_facts *facts)
{
	xr_findings findings = { 0 };

	XR_EACH (flaw, &facts->flaws)
		XR_PUSH(arena, &findings,
			(struct xr_finding){ .status = flaw->status,
					     .fails = flaw->is_fatal,
					     .detail = flaw->detail,
					     .line = flaw->line });
	return findings;
}

/* ---- Drift ---- */

/* Whether code for the one reads the other rightly. Qualifiers and the widths of numbers do not matter. */
static bool reads_alike(struct xr_arena *arena, const char *a, const char *b)
{
	struct xr_type_name first, second;

	if (xr_same_c_type(arena, a, b))
		return true;
	if (!xr_type_name_parse(arena, a, strcspn(a, "["), &first) ||
	    !xr_type_name_parse(arena, b, strcspn(b, "["), &second))
		return false;
	if (first.pointers != second.pointers)
		return false;
	if (!xr_kind_has_members(first.kind) && !xr_kind_has_members(second.kind))
		return true;
	return xr_equal(first.name, second.name) || (first.pointers && xr_equal(second.name, "void"));
}

static size_t position_of(const struct xr_signature *signature, const char *name)
{
	XR_EACH (parameter, &signature->parameters)
		if (*name && xr_equal(parameter->name, name))
			return (size_t)(parameter - signature->parameters.items);
	return SIZE_MAX;
}

/* NULL if the position still holds what it did. A new name alone breaks nothing. */
static const char *change_at(struct xr_arena *arena, const struct xr_signature *old, const struct xr_signature *new,
			     size_t position)
{
	if (position >= new->parameters.count) /* which fails by itself, or is the result */
		return position < old->parameters.count && position == new->parameters.count ? "it is gone" : NULL;
	const struct xr_parameter *now = &new->parameters.items[position];

	if (position >= old->parameters.count)
		return position == old->parameters.count ? xr_format(arena, "the new parameter %s is there", now->name)
							 : NULL;
	const struct xr_parameter *was = &old->parameters.items[position];
	size_t went = position_of(new, was->name), came = position_of(old, now->name);

	if (went != SIZE_MAX && went != position)
		return xr_format(arena, "%s moved, and %s is there", was->name, now->name);
	if (went == SIZE_MAX &&
	    (came != SIZE_MAX || (*was->name && *now->name && !reads_alike(arena, was->c_type, now->c_type))))
		return xr_format(arena, "%s gave way to %s", was->name, now->name);
	return reads_alike(arena, was->c_type, now->c_type) ? NULL : "it has another type";
}

/* Among the baseline's parameters, or the event's own fields; SIZE_MAX if it does not depend on one. */
static size_t position_read(const struct xr_need *need, const struct xr_need_read *read, const struct xr_signature *old)
{
	if (read->kind == XR_READ_NAME && need->reads_names_by_position)
		return position_of(old, read->name);
	if (read->kind == XR_READ_FIELD_NUMBER && read->position >= XR_COUNT(xr_common_fields))
		return (size_t)XR_MIN(read->position - XR_COUNT(xr_common_fields), SIZE_MAX);
	return read->kind == XR_READ_POSITION ? (size_t)XR_MIN(read->position, SIZE_MAX) : SIZE_MAX;
}

static const char *change_under(struct xr_arena *arena, const struct xr_need *need, const struct xr_need_read *read,
				const struct xr_signature *old, const struct xr_signature *new)
{
	size_t position = position_read(need, read, old);
	const char *change = position == SIZE_MAX ? NULL : change_at(arena, old, new, position);

	if (read->kind == XR_READ_RESULT && !reads_alike(arena, old->return_type, new->return_type))
		return "the result is read, and it has another type";
	if (!change)
		return NULL;
	if (read->kind == XR_READ_NAME)
		return xr_format(arena, "%s is read by its position, but %s", read->name, change);
	return xr_format(arena, "%s%" PRIu64 " is read, but %s", read->kind == XR_READ_POSITION ? "arg" : "field ",
			 read->position, change);
}

static bool takes_same_values(const struct xr_function_facts *old, const struct xr_function_facts *new)
{
	for (size_t i = 0; i < old->values.count && i < new->values.count; i++)
		if (!xr_equal(old->values.items[i].expression, new->values.items[i].expression) ||
		    !xr_equal(old->values.items[i].c_type, new->values.items[i].c_type))
			return false;
	return old->values.count == new->values.count;
}

/* Other changes of a signature are reported as they are for a spec, but harm nothing. */
static void fail_moved_reads(struct xr_arena *arena, const struct xr_need *need, const struct xr_function_facts *old,
			     const struct xr_function_facts *new, xr_findings *out)
{
	struct xr_change change;

	/* A program that reads other arguments on each kernel was written for both. */
	if (!old->signature.known || !new->signature.known || (need->find_reads && !takes_same_values(old, new)))
		return;
	XR_EACH (read, &need->reads) {
		const char *detail = change_under(arena, need, read, &old->signature, &new->signature);
		struct xr_finding finding = {
			.status = XR_STATUS_SIGNATURE_CHANGED, .fails = true, .detail = detail, .line = read->line
		};

		if (!detail)
			continue;
		change = (struct xr_change){ new->name, xr_signature_text(arena, &old->signature, new->name),
					     xr_signature_text(arena, &new->signature, new->name) };
		finding.detail = xr_escaped(arena, detail);
		XR_PUSH(arena, &finding.changes, change);
		XR_PUSH(arena, out, finding);
		return;
	}
}

/* Bytes of a record must stay in their field. Members are found by name, so only their types count. */
static void fail_changed_values(struct xr_arena *arena, const struct xr_function_facts *old,
				const struct xr_function_facts *new, xr_findings *out)
{
	XR_SCRATCH(scratch);
	struct xr_map earlier = { 0 };

	XR_EACH (was, &old->values)
		xr_map_put(scratch, &earlier, was->expression, was);
	XR_EACH (now, &new->values) {
		const struct xr_value_facts *was = xr_map_get(&earlier, now->expression);
		struct xr_finding finding = { .status = XR_STATUS_TYPE_CHANGED,
					      .fails = true,
					      .detail = "a value that is read has another type" };
		struct xr_change change = { now->expression, was ? was->c_type : NULL, now->c_type };

		if (!was || !was->members.count || !now->members.count)
			continue;
		const char *old_name = was->members.items->name, *new_name = now->members.items->name;

		if (!xr_equal(old_name, new_name) && (position_of(&new->signature, old_name) != SIZE_MAX ||
						      position_of(&old->signature, new_name) != SIZE_MAX)) {
			finding.status = XR_STATUS_FIELD_MOVED;
			finding.detail = "another field is at the bytes that are read";
			change = (struct xr_change){ now->expression, old_name, new_name };
		} else if (reads_alike(scratch, was->c_type, now->c_type)) {
			continue;
		}
		XR_PUSH(arena, &finding.changes, change);
		XR_PUSH(arena, out, finding);
	}
}

void xr_find_need_drift(struct xr_arena *arena, const struct xr_spec_facts *old, const struct xr_spec_facts *new,
			xr_findings *out)
{
	const struct xr_listed_need *listed = new->need;
	bool is_plain_member = listed->is_plain && listed->need.kind == XR_NEED_MEMBER;
	size_t earlier = out->count;
	xr_findings general = { 0 };

	if (!old->functions.count || !new->functions.count)
		return;
	if (!is_plain_member) {
		fail_moved_reads(arena, &listed->need, old->functions.items, new->functions.items, out);
		fail_changed_values(arena, old->functions.items, new->functions.items, out);
	}
	if (out->count > earlier)
		return;
	xr_find_drift(arena, old, new, false, &general);
	XR_EACH (finding, &general) {
		finding->fails = is_plain_member && finding->status == XR_STATUS_TYPE_CHANGED;
		if (is_plain_member || finding->status == XR_STATUS_SIGNATURE_CHANGED)
			XR_PUSH(arena, out, *finding);
	}
}

/* ---- Alternatives ---- */

static const char *key_of(struct xr_arena *arena, const struct xr_spec_facts *facts, bool with_branch)
{
	const struct xr_listed_need *listed = facts->need;

	if (!listed || !listed->need.choice)
		return NULL;
	return xr_format(arena, "%s\n%s\n%s", listed->file ? listed->file : "", listed->need.choice,
			 with_branch ? listed->need.branch : "");
}

/* Loaders prefer the typed hooks, and no error would make them turn from one that only reads the wrong argument. */
static bool is_used_anyway(const struct xr_spec_facts *facts, const struct xr_finding *finding)
{
	const struct xr_need *need = &facts->need->need;
	bool is_typed =
		need->kind == XR_NEED_FENTRY || need->kind == XR_NEED_LSM || need->kind == XR_NEED_BTF_TRACEPOINT;

	return facts->reach == XR_ATTACHES &&
	       (need->takes_all || (is_typed && (finding->status == XR_STATUS_TYPE_CHANGED ||
						 finding->status == XR_STATUS_SIGNATURE_CHANGED)));
}

void xr_excuse_alternatives(struct xr_arena *arena, struct xr_assessment *target)
{
	XR_SCRATCH(scratch);
	struct xr_map broken = { 0 }, working = { 0 };

	XR_EACH (spec, &target->specs)
		XR_EACH (finding, &spec->findings)
			if (finding->fails && key_of(scratch, spec->facts, true))
				xr_set_add(scratch, &broken, key_of(scratch, spec->facts, true));
	XR_EACH (spec, &target->specs) {
		const char *branch = key_of(scratch, spec->facts, true);

		if (branch && (spec->facts->need->need.takes_all ? spec->facts->reach == XR_ATTACHES
								 : !xr_map_get(&broken, branch)))
			xr_map_put(scratch, &working, key_of(scratch, spec->facts, false), spec);
	}
	XR_EACH (spec, &target->specs) {
		const char *choice = key_of(scratch, spec->facts, false);
		const struct xr_spec_assessment *other = choice ? xr_map_get(&working, choice) : NULL;

		if (!other)
			continue;
		const char *branch = xr_escaped(scratch, other->facts->need->need.branch);

		XR_EACH (finding, &spec->findings)
			if (finding->fails && !is_used_anyway(spec->facts, finding))
				xr_excuse(arena, finding, xr_format(scratch, "%s works instead", branch));
	}
}
