/* Arguments that the kernel looks up in its own BTF: `file->f_path.dentry`, `$retval->flags`. */
#include "tracefs/parser.h"

static enum xr_answer search(struct xr_parser *parser, struct xr_object *object)
{
	struct xr_btf *btf;
	struct xr_type function;

	if (!object || !xr_parser_read(parser, xr_btf_of(parser->target, object, &btf, parser->err)) || !btf)
		return XR_CANNOT_TELL;
	if (!xr_btf_function(object->arch, btf, parser->btf_function, &function))
		return XR_NO;
	parser->prototype = xr_type_prototype(parser->arena, function);

	xr_fields *parameters = &parser->prototype.parameters;

	/* A tracepoint's stub takes private data first. */
	if (parser->definition->place.kind == XR_EVENT_TRACEPOINT && parameters->count) {
		parameters->items++;
		parameters->count--;
	}
	return XR_YES;
}

static enum xr_answer find_prototype(struct xr_parser *parser)
{
	enum xr_answer answer = xr_kernel_has(parser->target, XR_FEATURE_BTF_ARGS);

	/* The kernel looks the place up as written, so MOD:SYM finds nothing. */
	if (!parser->btf_function || strchr(parser->btf_function, ':'))
		return XR_NO;
	if (answer != XR_YES)
		return answer;
	answer = search(parser, xr_vmlinux(parser->target));
	if (answer == XR_NO && parser->object && parser->object->kind == XR_OBJECT_MODULE)
		answer = search(parser, parser->object);
	return answer;
}

enum xr_answer xr_parser_prototype(struct xr_parser *parser)
{
	if (!parser->prototype_sought)
		parser->has_prototype = find_prototype(parser);
	parser->prototype_sought = true;
	return parser->has_prototype;
}

static const struct xr_field *find_field(const xr_fields *fields, const char *name, size_t length)
{
	XR_EACH (field, fields)
		if (length && strlen(field->name) == length && strncmp(field->name, name, length) == 0)
			return field;
	return NULL;
}

static const char *names_of(struct xr_arena *arena, const xr_fields *fields)
{
	xr_strings names = { 0 };

	XR_EACH (field, fields)
		XR_PUSH(arena, &names, field->name);
	return names.count ? xr_join(arena, &names, 12) : "none";
}

/* `at` points at what follows the variable's name. */
static bool follow_members(struct xr_parser *parser, struct xr_token token, const char *at, struct xr_fetch *out)
{
	/* A kernel's structs have hundreds of members, too many to keep for each line of a list. */
	XR_SCRATCH(scratch);

	for (bool first = true; *at; first = false) {
		unsigned column = token.column + (unsigned)(at - token.text);
		struct xr_type_info owner = xr_type_resolve(out->typed.type);
		bool is_arrow = xr_starts_with(at, "->");

		if (!is_arrow && (*at != '.' || first))
			return xr_parser_malformed(parser, column, "a member of an argument is reached with ->");
		if (is_arrow && owner.kind == XR_TYPE_POINTER)
			owner = xr_type_resolve(owner.target);
		else if (is_arrow)
			owner.kind = XR_TYPE_UNKNOWN;
		if (!xr_kind_has_members(owner.kind))
			return xr_parser_malformed(parser, column, "%s does not suit %s", is_arrow ? "->" : "a dot",
						   xr_type_text(parser->arena, out->typed.type));
		at += is_arrow ? 2 : 1;

		size_t length = strcspn(at, ".-");
		xr_fields members = xr_type_named_members(scratch, owner.self);
		const struct xr_field *member = find_field(&members, at, length);

		if (!member)
			return xr_parser_rejects(parser, XR_REASON_NOT_FOUND,
						 token.column + (unsigned)(at - token.text), "%s has no member %.*s",
						 xr_type_text(parser->arena, owner.self), (int)length, at);
		out->typed = *member;
		out->last = XR_FETCH_MEMORY;
		out->slots += is_arrow;
		at += length;
	}
	return true;
}

static bool lacks_btf(struct xr_parser *parser, unsigned column, struct xr_fetch *out)
{
	out->is_opaque = true;
	out->has_type = false;
	return parser->code == XR_OK &&
	       xr_parser_says(parser, XR_UNKNOWN, XR_REASON_NEEDS_FILE, column,
			      "the kernel checks named arguments and $retval against its BTF, which these files "
			      "lack; add vmlinux with --with");
}

static enum xr_answer find_struct(struct xr_parser *parser, struct xr_object *object, const char *name,
				  struct xr_type *out)
{
	struct xr_btf *btf;

	if (!object || !xr_parser_read(parser, xr_btf_of(parser->target, object, &btf, parser->err)) || !btf)
		return XR_CANNOT_TELL;
	*out = (struct xr_type){ .arch = object->arch,
				 .btf = btf,
				 .id = *name ? xr_btf_find(btf, XR_BTF_STRUCT, name, 0) : 0 };
	return out->id ? XR_YES : XR_NO;
}

/* The member that a cast's value points at, when it stands for the struct around that. */
static bool check_container(struct xr_parser *parser, struct xr_type type, struct xr_token path)
{
	XR_SCRATCH(scratch);
	uint64_t bit_offset = 0;

	for (const char *at = path.text;; at++) {
		size_t length = strcspn(at, ".-");
		xr_fields members = xr_type_named_members(scratch, xr_type_resolve(type).self);
		const struct xr_field *member = find_field(&members, at, length);

		if (!member)
			return xr_parser_rejects(parser, XR_REASON_NOT_FOUND, path.column + (unsigned)(at - path.text),
						 "%s has no member %.*s", xr_type_text(parser->arena, type),
						 (int)length, at);
		type = member->type;
		bit_offset += member->bit_offset;
		at += length;
		if (*at == '-')
			return xr_parser_malformed(parser, path.column + (unsigned)(at - path.text),
						   "the member in a cast is reached with dots alone");
		if (!*at)
			return bit_offset % 8 == 0 ||
			       xr_parser_malformed(parser, path.column, "the member in a cast must begin on a byte");
	}
}

bool xr_parse_struct_members(struct xr_parser *parser, struct xr_token type, struct xr_token members,
			     struct xr_fetch *out)
{
	size_t length = strcspn(type.text, ",");
	const char *name = xr_strndup(parser->arena, type.text, length);
	struct xr_type found;
	enum xr_answer answer = find_struct(parser, xr_vmlinux(parser->target), name, &found);

	if (answer == XR_NO && parser->object && parser->object->kind == XR_OBJECT_MODULE)
		answer = find_struct(parser, parser->object, name, &found);
	if (answer == XR_CANNOT_TELL)
		return lacks_btf(parser, type.column, out);
	if (answer == XR_NO)
		return xr_parser_rejects(parser, XR_REASON_NOT_FOUND, type.column,
					 "the kernel's BTF has no struct %s, unless in another module", name);
	if (type.text[length] &&
	    !check_container(parser, found,
			     (struct xr_token){ type.text + length + 1, type.column + (unsigned)length + 1 }))
		return false;
	out->has_type = true;
	out->is_opaque = false;
	out->typed = (struct xr_field){ .name = "", .type = xr_pointer_to(found) };
	return follow_members(parser, members, members.text, out);
}

static bool lacks_prototype(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out)
{
	if (parser->has_prototype == XR_CANNOT_TELL)
		return lacks_btf(parser, token.column, out);
	return xr_equal(token.text, "$retval") ||
	       xr_parser_rejects(parser, XR_REASON_NOT_FOUND, token.column,
				 "the kernel's BTF has no function %s, so it cannot find %s; name a register instead",
				 parser->btf_function, token.text);
}

bool xr_parse_btf_fetch(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out)
{
	size_t length = strcspn(token.text, ".-");
	bool is_result = length == strlen("$retval") && xr_starts_with(token.text, "$retval");
	bool is_saved = parser->definition->is_return && !is_result;

	if (!xr_parser_needs(parser, XR_FEATURE_BTF_ARGS, token.column,
			     "arguments by name (xresolve turns them into fetches)") ||
	    (is_saved &&
	     !xr_parser_needs(parser, XR_FEATURE_ENTRY_ARGS_AT_RETURN, token.column, "arguments in return probes")))
		return false;
	if (!parser->at_entry)
		return xr_parser_rejects(
			parser, XR_REASON_NOT_ENTRY, token.column,
			"the kernel finds arguments by name only at a function's entry; xresolve turns them "
			"into fetches anywhere");
	out->last = is_saved ? XR_FETCH_SAVED : XR_FETCH_VALUE;
	out->slots++;
	if (xr_parser_prototype(parser) != XR_YES)
		return lacks_prototype(parser, token, out);

	const struct xr_field *parameter = find_field(&parser->prototype.parameters, token.text, length);

	if (is_result && xr_type_describe(parser->prototype.result).kind == XR_TYPE_VOID)
		return xr_parser_rejects(parser, XR_REASON_NOT_FOUND, token.column,
					 "%s returns void, so the kernel refuses $retval", parser->btf_function);
	if (!is_result && !parameter)
		return xr_parser_rejects(parser, XR_REASON_NOT_FOUND, token.column,
					 "%s has no parameter %.*s; it has %s", parser->btf_function, (int)length,
					 token.text, names_of(parser->arena, &parser->prototype.parameters));
	if (is_saved &&
	    !xr_parser_saves(parser, (uint64_t)(parameter - parser->prototype.parameters.items), token.column))
		return false;
	out->has_type = true;
	out->typed = is_result ? (struct xr_field){ .name = "", .type = parser->prototype.result } : *parameter;
	return follow_members(parser, token, token.text + length, out);
}

const char *xr_btf_stored_type(struct xr_arena *arena, const struct xr_field *field)
{
	struct xr_type_info type = xr_type_resolve(field->type);
	unsigned bits = 8;

	if (field->bit_size) {
		while (bits < 64 && bits < field->bit_size + field->bit_offset % 8)
			bits *= 2;
		return xr_format(arena, "u%u", bits);
	}
	if (type.kind == XR_TYPE_ENUM)
		return type.size == 8 ? "s64" : "s32";
	if (type.kind == XR_TYPE_INTEGER && type.size <= 8)
		return xr_format(arena, "%c%u", type.is_signed ? 's' : 'u', (unsigned)type.size * 8);
	return NULL;
}

bool xr_btf_as_string(struct xr_parser *parser, unsigned column, struct xr_fetch *fetch)
{
	struct xr_type_info outer = xr_type_resolve(fetch->typed.type), element = xr_type_resolve(outer.target);

	if ((outer.kind != XR_TYPE_POINTER && outer.kind != XR_TYPE_ARRAY) || element.kind != XR_TYPE_INTEGER ||
	    element.size != 1 || element.is_signed)
		return xr_parser_malformed(parser, column, "%s is no pointer to, or array of, unsigned characters",
					   xr_type_text(parser->arena, fetch->typed.type));
	if (outer.kind == XR_TYPE_POINTER) {
		fetch->last = XR_FETCH_MEMORY;
		fetch->slots++;
	}
	return true;
}
