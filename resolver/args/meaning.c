/* What the numbers of an argument that was resolved stand for. */
#include "types/meaning.h"
#include "args/scope.h"

/* An event's field has only the spelling of its type. */
static const struct xr_meaning *meaning_of_field(struct xr_arg_scope *scope, const struct xr_arg *arg)
{
	struct xr_type_name name;
	struct xr_type type;

	if (!xr_type_name_parse(scope->arena, arg->c_type, strlen(arg->c_type), &name))
		return NULL;
	if (name.pointers) /* what it points to makes no difference, and is slow to find */
		name = (struct xr_type_name){ .kind = XR_TYPE_TYPEDEF, .name = "void", .pointers = 1 };
	return xr_resolve_type_name(scope, &name, &type) ? xr_meaning_of(scope->run->arena, type, arg->source) : NULL;
}

const struct xr_meaning *xr_meaning_of_arg(struct xr_arg_scope *scope, const struct xr_arg *arg)
{
	struct xr_request request;
	struct xr_c_value value;

	if (scope->site->kind == XR_SITE_EVENT)
		return arg->c_type ? meaning_of_field(scope, arg) : NULL;
	if (!arg->c_type || xr_request_parse(scope->arena, arg->source, &request) ||
	    !xr_evaluate_request(scope, &request, &value))
		return NULL;
	return xr_meaning_of(scope->run->arena, value.type, arg->source);
}
