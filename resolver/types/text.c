/* Spells a type as C declares it, from the inside out: the declarator grows around the missing name. */
#include "types/formats.h"

#include <inttypes.h>

enum {
	MAX_STEPS = 512, /* for the whole text, parameters of function pointers included */
	CONST = 1,
	VOLATILE = 2,
};

static const char *const qualifier_words[] = { "", "const", "volatile", "const volatile" };

struct speller {
	struct xr_arena *arena;
	size_t steps;
};

static const char *spell(struct speller *speller, struct xr_type type);

static const char *spaced(struct xr_arena *arena, const char *left, const char *right)
{
	return xr_format(arena, "%s%s%s", left, *left && *right && *right != '[' ? " " : "", right);
}

static const char *parenthesised(struct xr_arena *arena, const char *declarator)
{
	return *declarator == '*' ? xr_format(arena, "(%s)", declarator) : declarator;
}

static const char *parameter_list(struct speller *speller, struct xr_type function)
{
	struct xr_prototype prototype = xr_type_prototype(speller->arena, function);
	struct xr_text text = { .arena = speller->arena };

	speller->steps += prototype.parameters.count;
	XR_EACH (parameter, &prototype.parameters)
		xr_text_format(&text, "%s%s", text.chars.count ? ", " : "", spell(speller, parameter->type));
	if (prototype.variadic)
		xr_text_add(&text, text.chars.count ? ", ..." : "...");
	return text.chars.count ? xr_text_string(&text) : "void";
}

static const char *specifier(struct xr_arena *arena, const struct xr_type_info *info)
{
	const char *tag = *info->name ? info->name : "{...}";

	switch (info->kind) {
	case XR_TYPE_VOID:
		return "void";
	case XR_TYPE_STRUCT:
		return xr_format(arena, "struct %s", tag);
	case XR_TYPE_UNION:
		return xr_format(arena, "union %s", tag);
	case XR_TYPE_ENUM:
		return xr_format(arena, "enum %s", tag);
	case XR_TYPE_UNKNOWN:
		return "?";
	default:
		return xr_usual_integer_name(info->name);
	}
}

static const char *spell(struct speller *speller, struct xr_type type)
{
	struct xr_arena *arena = speller->arena;
	const char *declarator = "";
	unsigned qualifiers = 0;

	while (speller->steps++ < MAX_STEPS) {
		struct xr_type_info info = xr_type_describe(type);

		switch (info.kind) {
		case XR_TYPE_QUALIFIER:
			qualifiers |= (xr_equal(info.name, "const") ? CONST : 0) |
				      (xr_equal(info.name, "volatile") ? VOLATILE : 0);
			break;
		case XR_TYPE_POINTER:
			declarator = xr_format(arena, "*%s", spaced(arena, qualifier_words[qualifiers], declarator));
			qualifiers = 0;
			break;
		case XR_TYPE_ARRAY:
			declarator = parenthesised(arena, declarator);
			declarator = info.count ? xr_format(arena, "%s[%" PRIu64 "]", declarator, info.count)
						: xr_format(arena, "%s[]", declarator);
			break;
		case XR_TYPE_FUNCTION:
			declarator = xr_format(arena, "%s(%s)", parenthesised(arena, declarator),
					       parameter_list(speller, type));
			qualifiers = 0;
			break;
		default:
			return spaced(arena, spaced(arena, qualifier_words[qualifiers], specifier(arena, &info)),
				      declarator);
		}
		type = info.target;
	}
	return "?";
}

const char *xr_type_text(struct xr_arena *arena, struct xr_type type)
{
	struct speller speller = { .arena = arena };

	return spell(&speller, type);
}
