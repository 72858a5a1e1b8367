#include "args/foreign.h"

/* Each type as a glob, with the members that lead to its bytes and count them. */
static const struct {
	const char *type, *pointer, *length;
} counted_types[] = {
	{ "string", "str", "len" },
	{ "\\[]uint8", "array", "len" },
	{ "*str", "data_ptr", "length" },
	{ "*\\[u8]", "data_ptr", "length" },
	{ "*Box<*", "data_ptr", "length" },
	{ "Vec<u8*", "buf", "len" },
	{ "basic_string_view<*", "_M_str", "_M_len" },
	{ "basic_string_view<*", "__data_", "__size_" },
};

static const char *length_member(const char *type, const char *pointer)
{
	type += xr_starts_with(type, "struct ") ? strlen("struct ") : 0;
	for (size_t i = 0; i < XR_COUNT(counted_types); i++)
		if (xr_equal(pointer, counted_types[i].pointer) && xr_glob_matches(counted_types[i].type, type))
			return counted_types[i].length;
	return NULL;
}

const char *xr_why_counted_text(struct xr_arg_scope *scope, const struct xr_c_value *value)
{
	const char *length = NULL;

	if (scope->site->object->kind != XR_OBJECT_USER || xr_frame_is_c(&scope->frame))
		return NULL;
	struct xr_type_info info = xr_type_resolve(value->type);
	xr_fields members =
		xr_kind_has_members(info.kind) ? xr_type_members(scope->arena, value->type) : (xr_fields){ 0 };

	XR_EACH (member, &members)
		length = length ? length : length_member(info.name, member->name);
	/* A Vec's pointer lies several members deep. */
	XR_EACH (step, &value->members)
		length = length ? length : length_member(step->owner, step->name);
	if (!length)
		return NULL;
	return xr_format(scope->arena,
			 "is text with a length and no NUL at its end, so the kernel would read on past it; record "
			 "its member %s, and a fixed number of bytes from its pointer, as in :u8[16]",
			 length);
}

bool xr_type_go_result(struct xr_arg_scope *scope, struct xr_word word, struct xr_c_value *value)
{
	XR_EACH (binding, &scope->bindings) {
		if (!binding->variable || !binding->variable->is_result)
			continue;
		if (!xr_kind_is_integral(xr_type_resolve(binding->type).kind))
			return xr_arg_unavailable(scope, "$retval",
						  xr_format(scope->arena,
							    "is a '%s', which is no single integer or pointer; fetch "
							    "its registers directly",
							    xr_type_text(scope->arena, binding->type)));
		value->untyped = false;
		value->type = binding->type;
		value->location = xr_location_of_value(scope->arena, word, xr_type_size(binding->type));
		return true;
	}
	return xr_arg_unavailable(scope, "$retval", "does not exist: the DWARF lists no result of the function");
}
