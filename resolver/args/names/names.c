/* From a name in an argument to the value that the source means by it. */
#include "args/scope.h"
#include "location/lookup.h"
#include "types/declarations.h"
#include "types/members.h"

enum {
	MAX_NESTED_LAMBDAS = 16,
	MAX_RIVALS_SOUGHT = 32, /* at one site, since each costs a walk through the unit */
};

static bool step_to(struct xr_arg_scope *scope, struct xr_c_value *value, const char *member)
{
	bool is_pointer = xr_type_resolve(value->type).kind == XR_TYPE_POINTER;

	return xr_take_member(
		scope, value,
		&(struct xr_path_step){ .kind = is_pointer ? XR_STEP_ARROW : XR_STEP_DOT, .member = member });
}

static struct xr_type class_of(const struct xr_c_value *object)
{
	struct xr_type_info info = xr_type_resolve(object->type);

	return info.kind == XR_TYPE_POINTER ? info.target : object->type;
}

/* clang calls a lambda's closure `this`, and makes the source's `this` a member of it. */
static bool leave_closure(struct xr_arg_scope *scope, struct xr_c_value *object)
{
	struct xr_member captured;

	return xr_arg_check(scope,
			    xr_find_member(&scope->types, class_of(object), "this", &captured, scope->run->err)) &&
	       captured.kind == XR_MEMBER_FIELD && step_to(scope, object, "this");
}

static bool member_of_this(struct xr_arg_scope *scope, struct xr_type class, const char *name, struct xr_c_value *out)
{
	const struct xr_binding *self = xr_find_binding(scope, "this");

	if (self)
		*out = xr_binding_value(scope, self);
	for (int depth = 0; self && depth < MAX_NESTED_LAMBDAS; depth++) {
		if (xr_is_same_class(class_of(out), class)) {
			if (!step_to(scope, out, name))
				return false;
			out->text = name;
			if (!*xr_type_resolve(class).name)
				xr_see_through_capture(scope, out);
			return true;
		}
		if (!leave_closure(scope, out))
			break;
	}
	return scope->code == XR_OK &&
	       xr_arg_fail(scope, XR_ARG_UNAVAILABLE,
			   "'%s' is a member of '%s', and there is no `this` of that class here; go through a pointer "
			   "to one, or for a global write ::%s",
			   name, xr_type_text(scope->arena, class), name);
}

void xr_see_through_capture(struct xr_arg_scope *scope, struct xr_c_value *value)
{
	if (xr_type_resolve(value->type).is_reference)
		xr_value_dereference(scope, value, 0);
}

static bool take_meaning(struct xr_arg_scope *scope, const char *name, const struct xr_name *meaning,
			 struct xr_c_value *out)
{
	if (meaning->kind == XR_NAME_MEMBER)
		return member_of_this(scope, meaning->type, name, out);
	if (meaning->kind != XR_NAME_VARIABLE)
		return xr_arg_unavailable(scope, name, meaning->why ? meaning->why : "names nothing that has a value");
	*out = xr_unit_global_value(scope, &meaning->variable);
	out->text = name;
	return scope->code == XR_OK;
}

static bool may_hide_global(struct xr_arg_scope *scope, const char *name)
{
	struct xr_name outer;

	return scope->rivals_sought++ >= MAX_RIVALS_SOUGHT ||
	       !xr_arg_check(scope, xr_look_up_value(&scope->frame, &scope->types, name, &outer, scope->run->err)) ||
	       outer.kind != XR_NAME_ABSENT;
}

const char *xr_why_name_is_in_doubt(struct xr_arg_scope *scope, const struct xr_binding *binding)
{
	const struct xr_variable *variable = binding->variable;
	uint64_t address;

	if (!variable || xr_run_has(scope->run, XR_FORCE))
		return NULL;
	if (binding->has_twin)
		return "is the name of several variables here, which the DWARF does not tell apart; $params records "
		       "each parameter, and --force takes one of them";
	if (!xr_binding_hides_globals(scope, binding) && xr_entry_address(&variable->die, &address) &&
	    may_hide_global(scope, binding->name))
		return "is a static that is declared further down, and here the name may mean a global; probe a later "
		       "line";
	const char *why = xr_why_block_may_be_over(scope, variable);

	if (why && (binding->hides_local || may_hide_global(scope, binding->name)))
		return why;
	return xr_why_block_may_hide(scope, binding->name, variable);
}

static bool local_value(struct xr_arg_scope *scope, const struct xr_binding *binding, struct xr_c_value *out)
{
	const struct xr_variable *variable = binding->variable;
	const char *why = xr_why_name_is_in_doubt(scope, binding);
	struct xr_name meaning;

	if (why)
		return xr_arg_unavailable(scope, binding->name, why);
	if (variable && variable->is_placeholder)
		return xr_arg_check(scope,
				    xr_look_up_placeholder(&scope->frame, variable, &meaning, scope->run->err)) &&
		       take_meaning(scope, binding->name, &meaning, out);
	*out = variable && variable->is_extern ? xr_unit_global_value(scope, variable)
					       : xr_binding_value(scope, binding);
	for (int depth = 0; depth < MAX_NESTED_LAMBDAS && xr_equal(binding->name, "this"); depth++)
		if (!leave_closure(scope, out))
			break;
	return scope->code == XR_OK;
}

bool xr_named_value(struct xr_arg_scope *scope, const char *name, struct xr_c_value *out)
{
	const struct xr_binding *binding = xr_find_binding(scope, name);
	struct xr_name meaning = { 0 };

	scope->failure = XR_RESOLVED;
	if (xr_binding_hides_globals(scope, binding))
		return local_value(scope, binding, out);
	if (xr_frame_is_described(&scope->frame)) {
		if (!xr_arg_check(scope,
				  xr_look_up_value(&scope->frame, &scope->types, name, &meaning, scope->run->err)))
			return false;
		if (meaning.kind != XR_NAME_ABSENT && !meaning.is_foreign) {
			const char *why = xr_why_block_may_hide(scope, name, NULL);

			if (!why && binding && xr_may_be_declared_earlier(scope, binding->variable))
				why = xr_format(
					scope->arena,
					"may mean the local that line %u declares, whose number is out of order; "
					"write ::%s for the global",
					binding->variable->line, name);
			return why ? xr_arg_unavailable(scope, name, why) : take_meaning(scope, name, &meaning, out);
		}
		/* The function's own variable is meant, not one that another file happens to call the same. */
		if (binding)
			return local_value(scope, binding, out);
		if (xr_frame_has_inner_variable(&scope->frame, name))
			return xr_arg_unavailable(scope, name,
						  "belongs to a block of the function that this place is outside; "
						  "probe a line of that block");
		if (meaning.kind != XR_NAME_ABSENT)
			return take_meaning(scope, name, &meaning, out);
	}
	if (meaning.why && !xr_starts_with(name, "::"))
		return xr_arg_fail(scope, XR_MISSING, "'%s' %s", name, meaning.why);
	return xr_foreign_global_value(scope, name + (xr_starts_with(name, "::") ? strlen("::") : 0), out);
}
