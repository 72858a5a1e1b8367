/* Steps to the members and bases of a struct or class. */
#include "types/members.h"

#include "args/spaces/per_cpu_code.h"
#include "kernel/per_cpu_pointers.h"
#include "location/lookup.h"

static bool fail_unknown_member(struct xr_arg_scope *scope, const struct xr_c_value *value,
				const struct xr_path_step *step, const char *owner)
{
	struct xr_arena *arena = scope->arena;
	xr_fields members = xr_type_named_members(arena, value->type);
	xr_strings names = { 0 };
	xr_likelies likelies = xr_likely_members(arena, &scope->types, value->type, step->member);
	struct xr_missing_member missing = { owner, step->member, xr_likely_names(arena, &likelies) };

	XR_EACH (member, &members)
		XR_PUSH(arena, &names, member->name);
	XR_EACH (likely, &likelies)
		likely->name =
			xr_format(arena, "%s%s%s", value->text, step->kind == XR_STEP_DOT ? "." : "->", likely->name);
	if (likelies.count)
		xr_arg_fail(scope, XR_MISSING, "%s has no member '%s'%s", owner, step->member,
			    xr_likely_advice(arena, &likelies));
	else
		xr_arg_fail_unknown(scope, xr_format(arena, "%s has no member", owner), step->member, "members",
				    &names);
	scope->suggestions = missing.suggestions;
	scope->missing_member = xr_memdup(arena, &missing, sizeof(missing));
	return false;
}

const char *xr_why_layout_is_unknown(const struct xr_arg_scope *scope, struct xr_type type, bool counts_size)
{
	if (!xr_type_may_be_shuffled(type, counts_size, xr_frame_producer(&scope->frame)) ||
	    xr_run_has(scope->run, XR_FORCE))
		return NULL;
	return xr_format(scope->arena,
			 "needs the layout of %s, which gcc's RANDSTRUCT plugin may have shuffled without changing the "
			 "DWARF; give --force if it is neither marked __randomize_layout nor all function pointers, or "
			 "build with clang",
			 xr_type_text(scope->arena, type));
}

void xr_enter_field(struct xr_c_value *value, const struct xr_field *field, bool is_reversed)
{
	unsigned first_bit = (unsigned)(field->bit_offset % 8);
	bool is_within_byte = field->bit_size ? first_bit + field->bit_size <= 8 : xr_type_size(field->type) == 1;

	value->type = field->type;
	value->bit_offset += field->bit_offset;
	value->bit_size = field->bit_size;
	value->is_reversed = is_reversed && !is_within_byte;
	/* Such a struct fills a byte from the other end. */
	if (is_reversed && is_within_byte && field->bit_size)
		value->bit_offset = value->bit_offset - first_bit + (8 - first_bit - field->bit_size);
}

static bool take_static_member(struct xr_arg_scope *scope, struct xr_c_value *value, const struct xr_member *member)
{
	struct xr_name meaning;
	const struct xr_variable declared = { .name = member->field.name, .die = member->die };
	const char *text = value->text;

	if (!xr_frame_is_described(&scope->frame))
		return xr_arg_fail_undescribed(scope);
	if (!xr_arg_check(scope, xr_look_up_placeholder(&scope->frame, &declared, &meaning, scope->run->err)))
		return false;
	if (meaning.kind != XR_NAME_VARIABLE)
		return xr_arg_unavailable(scope, declared.name, meaning.why);
	*value = xr_unit_global_value(scope, &meaning.variable);
	value->text = text;
	return scope->code == XR_OK;
}

static bool fail_unreachable(struct xr_arg_scope *scope, const struct xr_member *member, const char *name,
			     const char *owner)
{
	const char *base = xr_type_describe(member->owner).name;

	switch (member->kind) {
	case XR_MEMBER_CONSTANT:
		return xr_arg_fail(scope, XR_ARG_UNAVAILABLE, "'%s' is a constant of %s, and no variable", name, owner);
	case XR_MEMBER_VIRTUAL:
		return xr_arg_fail(scope, XR_ARG_UNAVAILABLE,
				   "'%s' is in a virtual base of %s, whose place only the running program knows; probe "
				   "a function that has a pointer to '%s'",
				   name, owner, base);
	case XR_MEMBER_AMBIGUOUS:
		return xr_arg_fail(scope, XR_ARG_UNAVAILABLE,
				   "%s inherits '%s' twice, from '%s' and from '%s'; cast the pointer to the base that "
				   "is meant, as in ((BASE *)p)->%s",
				   owner, name, base, xr_type_describe(member->rival).name, name);
	default:
		return xr_arg_fail(scope, XR_MISSING,
				   "%s has no member '%s', unless in '%s', which the files only declare; probe a "
				   "function of the file that defines it",
				   owner, name, base);
	}
}

static bool select_member(struct xr_arg_scope *scope, struct xr_c_value *value, const struct xr_path_step *step)
{
	struct xr_member member;

	if (!xr_complete_type(scope, &value->type) ||
	    !xr_arg_check(scope, xr_find_member(&scope->types, value->type, step->member, &member, scope->run->err)))
		return false;
	struct xr_type_info info = xr_type_resolve(value->type);
	const char *owner = xr_type_text(scope->arena, *info.name ? info.self : value->type);

	member.field.name = step->member;
	if (member.kind == XR_MEMBER_ABSENT)
		return fail_unknown_member(scope, value, step, owner);
	if (member.kind == XR_MEMBER_STATIC)
		return take_static_member(scope, value, &member);
	if (member.kind != XR_MEMBER_FIELD)
		return fail_unreachable(scope, &member, step->member, owner);
	const char *why = xr_why_layout_is_unknown(scope, value->type, false);

	why = why ? why : xr_why_layout_is_unknown(scope, member.owner, false);
	if (why && !xr_location_why_missing(&value->location))
		value->location = xr_location_missing(scope->arena, why);
	XR_PUSH(scope->arena, &value->members,
		(struct xr_member_step){ owner, step->member, xr_type_text(scope->arena, member.field.type),
					 member.field.bit_offset });
	xr_enter_field(value, &member.field, xr_type_reverses_members(member.owner));
	value->is_per_cpu = (*info.name && xr_is_per_cpu_member(scope->run->target, info.name, step->member)) ||
			    xr_code_shows_per_cpu_member(scope, member.owner, &member.field);
	return true;
}

bool xr_take_member(struct xr_arg_scope *scope, struct xr_c_value *value, const struct xr_path_step *step)
{
	struct xr_type_info info = xr_type_resolve(value->type);
	bool is_struct = xr_kind_has_members(info.kind);
	bool leads_to_struct = (info.kind == XR_TYPE_POINTER || info.kind == XR_TYPE_ARRAY) &&
			       xr_kind_has_members(xr_type_resolve(info.target).kind);

	if (!is_struct && !leads_to_struct)
		return xr_value_misused(scope, value,
					xr_format(scope->arena,
						  "which has no members; cast it, as in ((struct NAME *)%s)->%s",
						  value->text, step->member));
	if (is_struct != (step->kind == XR_STEP_DOT))
		return xr_value_misused(
			scope, value,
			xr_format(scope->arena, "so write %s%s%s", value->text, is_struct ? "." : "->", step->member));
	return (is_struct || xr_value_dereference(scope, value, 0)) && select_member(scope, value, step);
}

bool xr_cast_distance(struct xr_arg_scope *scope, const struct xr_c_value *value, struct xr_type to, int64_t *out)
{
	struct xr_type_info source = xr_type_resolve(value->type), target = xr_type_resolve(to);
	const struct xr_type classes[] = { source.target, target.target };

	*out = 0;
	if (source.kind != XR_TYPE_POINTER || target.kind != XR_TYPE_POINTER ||
	    xr_frame_language(&scope->frame) != XR_LANGUAGE_CXX)
		return true;
	for (int is_down = 0; is_down <= 1; is_down++) {
		struct xr_member base;

		if (!xr_arg_check(scope, xr_find_base(&scope->types, classes[is_down], classes[!is_down], &base,
						      scope->run->err)))
			return false;
		if (base.kind == XR_MEMBER_VIRTUAL || base.kind == XR_MEMBER_AMBIGUOUS)
			return xr_value_misused(
				scope, value,
				"and the base has no one fixed place in the class; cast to void * first "
				"to keep the address as it is");
		if (base.kind == XR_MEMBER_UNKNOWN && xr_kind_has_members(xr_type_resolve(classes[!is_down]).kind) &&
		    xr_type_is_nested(base.owner))
			return xr_value_misused(scope, value,
						"and the files lack the bases by which C++ may move it; cast to void * "
						"first to keep the address as it is");
		if (base.kind == XR_MEMBER_FIELD) {
			*out = (is_down ? -1 : 1) * (int64_t)(base.field.bit_offset / 8);
			break;
		}
	}
	return true;
}
