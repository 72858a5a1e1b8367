#include "args/signature.h"

#include "args/scope.h"

enum xr_code xr_site_signature(struct xr_run *run, const struct xr_site *site, struct xr_signature *out)
{
	XR_SCRATCH(scratch);
	struct xr_arg_scope scope;

	*out = (struct xr_signature){ 0 };
	if (site->kind == XR_SITE_EVENT)
		return XR_OK;
	XR_TRY(xr_arg_scope_open(scratch, run, site, false, &scope));
	if (!scope.has_prototype)
		return XR_OK;
	out->known = true;
	out->return_type = xr_strdup(run->arena, xr_type_text(scratch, scope.prototype.result));
	out->variadic = scope.prototype.variadic;
	XR_EACH (parameter, &scope.prototype.parameters)
		XR_PUSH(run->arena, &out->parameters,
			(struct xr_parameter){ xr_strdup(run->arena, parameter->name),
					       xr_strdup(run->arena, xr_type_text(scratch, parameter->type)) });
	return XR_OK;
}

static void add_declaration(struct xr_text *text, const char *c_type, const char *name)
{
	xr_text_format(text, "%s%s%s", c_type, *name && !xr_ends_with(c_type, "*") ? " " : "", name);
}

const char *xr_signature_text(struct xr_arena *arena, const struct xr_signature *signature, const char *name)
{
	struct xr_text text = { .arena = arena };

	add_declaration(&text, signature->return_type, name);
	xr_text_add(&text, "(");
	XR_EACH (parameter, &signature->parameters) {
		if (parameter != signature->parameters.items)
			xr_text_add(&text, ", ");
		add_declaration(&text, parameter->c_type, parameter->name);
	}
	if (signature->variadic)
		xr_text_add(&text, signature->parameters.count ? ", ..." : "...");
	else if (!signature->parameters.count)
		xr_text_add(&text, "void");
	xr_text_add(&text, ")");
	return xr_text_string(&text);
}
