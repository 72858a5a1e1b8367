#include "object/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

enum {
	/* A short name can stand for an exponentially long one. */
	MAX_DEMANGLED = 16384,
};

/* libiberty writes through a callback that cannot ask it to stop. In this form it holds no memory meanwhile. */
struct buffer {
	char text[MAX_DEMANGLED];
	size_t length;
	jmp_buf too_long;
};

static void append(const char *piece, size_t length, void *context)
{
	struct buffer *buffer = context;

	if (length > sizeof(buffer->text) - buffer->length)
		longjmp(buffer->too_long, 1);
	memcpy(buffer->text + buffer->length, piece, length);
	buffer->length += length;
}

static bool demangle_into(struct buffer *buffer, const char *name, int options)
{
	if (setjmp(buffer->too_long))
		return false;
	/* Rust's older scheme is valid C++ too, so it is tried first. */
	buffer->length = 0;
	if (rust_demangle_callback(name, DMGL_NO_OPTS, append, buffer))
		return true;
	buffer->length = 0;
	return cplus_demangle_v3_callback(name, options, append, buffer);
}

bool xr_is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

bool xr_is_coroutine_part(const char *name)
{
	return xr_is_mangled(name) && (strstr(name, ".actor") || strstr(name, ".resume") || strstr(name, ".destroy") ||
				       strstr(name, ".cleanup") || strstr(name, ".__await_suspend_wrapper"));
}

/* Past one adjustment of `this` or of the result: h16_, or v0_n24_. */
static const char *past_call_offset(const char *text)
{
	const char *end = text && (*text == 'h' || *text == 'v') ? strchr(text, '_') : NULL;

	end = end && *text == 'v' ? strchr(end + 1, '_') : end;
	return end ? end + 1 : NULL;
}

const char *xr_thunk_encoding(const char *name)
{
	if (!xr_starts_with(name, "_ZT"))
		return NULL;
	name += strlen("_ZT");
	return *name == 'c' ? past_call_offset(past_call_offset(name + 1)) : past_call_offset(name);
}

/* `[abi:cxx11]` is not in the source, and its colon would start a line number. */
static char *without_abi_tags(char *name)
{
	char *to = name;

	for (const char *from = name; *from; from++) {
		const char *end = xr_starts_with(from, "[abi:") ? strchr(from, ']') : NULL;

		if (end)
			from = end;
		else
			*to++ = *from;
	}
	*to = '\0';
	return name;
}

const char *xr_demangle(struct xr_arena *arena, const char *name, bool parameters)
{
	struct buffer buffer;

	if (!xr_is_mangled(name) ||
	    !demangle_into(&buffer, name, DMGL_ANSI | (parameters ? DMGL_PARAMS | DMGL_RET_DROP : 0)))
		return NULL;
	return without_abi_tags(xr_strndup(arena, buffer.text, buffer.length));
}

/* The length of `operator` and its signs, whose brackets pair with nothing; 0 for any other name. */
static size_t operator_length(const char *text)
{
	static const char *const signs[] = { "()", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">" };
	size_t length = strlen("operator");

	if (!xr_starts_with(text, "operator"))
		return 0;
	length += text[length] == ' ';
	for (size_t i = 0; i < XR_COUNT(signs); i++)
		if (xr_starts_with(text + length, signs[i]))
			return length + strlen(signs[i]);
	return 0;
}

/* Where the part at `text` ends: at `::`, or at the parameters, outside any brackets. */
static const char *end_of_part(const char *text)
{
	const char *at = text + operator_length(text);

	for (size_t depth = 0; *at; at++) {
		if (!depth && (xr_starts_with(at, "::") || (*at == '(' && at > text)))
			break;
		if (strchr("<({[", *at))
			depth++;
		else if (depth && strchr(">)}]", *at) && !(*at == '>' && at[-1] == '-'))
			depth--;
	}
	return at;
}

/* Past the parenthesis that closes the one at `text`, and the qualifiers that follow. */
static const char *end_of_parameters(const char *text)
{
	size_t depth = 0;

	do {
		depth += *text == '(';
		depth -= *text == ')';
	} while (*++text && (depth || !xr_starts_with(text, "::")));
	return text;
}

/* `a::T::m` for Rust's `<a::T>::m` and `<a::T as Trait>::m`; NULL for any other name. */
static const char *rust_method_path(struct xr_arena *arena, const char *name)
{
	if (name[0] != '<' || !xr_is_name_char(name[1]))
		return NULL;
	const char *rest = end_of_part(name), *end = name + 1;

	for (size_t depth = 0; end < rest - 1 && (depth || !xr_starts_with(end, " as ")); end++) {
		depth += *end == '<';
		depth -= depth && *end == '>' && end[-1] != '-';
	}
	return *rest ? xr_format(arena, "%.*s%s", (int)(end - name - 1), name + 1, rest) : NULL;
}

static const char *plain_copy(struct xr_arena *arena, const char *from, const char *to)
{
	char *copy = xr_alloc(arena, (size_t)(to - from) + 1, 1);

	for (size_t length = 0; from < to; from++)
		if (!xr_is_space(*from))
			copy[length++] = *from;
	return without_abi_tags(copy);
}

struct xr_qualified_name xr_split_name(struct xr_arena *arena, const char *text)
{
	struct xr_qualified_name name = { .is_absolute = xr_starts_with(text, "::") };

	for (text += name.is_absolute ? 2 : 0;; text += strlen("::")) {
		const char *end = end_of_part(text);

		XR_PUSH(arena, &name.parts, plain_copy(arena, text, end));
		/* A function can be a scope, as in `f(int)::Local::g()`; its parameters are then dropped. */
		text = *end == '(' ? end_of_parameters(end) : end;
		if (*text)
			continue;
		name.parameters = *end ? plain_copy(arena, end, text) : NULL;
		return name;
	}
}

/* Rust's `<T as Trait>` has no name ahead of its brackets, and stays whole. */
static size_t length_without_arguments(const char *part)
{
	size_t start = XR_MAX(operator_length(part), (size_t)(*part == '<' ? strlen(part) : 0));

	return start + strcspn(part + start, "<");
}

/* Rust's newer scheme writes `f::<T>`, which gives a part that holds the arguments alone. */
static size_t count_named_parts(const struct xr_qualified_name *name)
{
	size_t count = name->parts.count;

	return count > 1 && name->parts.items[count - 1][0] == '<' ? count - 1 : count;
}

const char *xr_unqualified_name(struct xr_arena *arena, const struct xr_qualified_name *name)
{
	const char *last = name->parts.items[count_named_parts(name) - 1];

	return xr_strndup(arena, last, length_without_arguments(last));
}

static bool part_fits(const char *wanted, const char *part)
{
	size_t length = strlen(wanted);

	return xr_equal(wanted, part) ||
	       (length == length_without_arguments(part) && memcmp(wanted, part, length) == 0);
}

static bool parameters_fit(const char *wanted, const char *parameters)
{
	if (!wanted || !parameters)
		return !wanted;
	if (xr_starts_with(wanted, "(void)"))
		return xr_starts_with(parameters, "()") && (!wanted[6] || xr_equal(wanted + 6, parameters + 2));
	return xr_ends_with(wanted, ")") ? xr_starts_with(parameters, wanted) : xr_equal(parameters, wanted);
}

static enum xr_name_fit fit_of_parts(const struct xr_qualified_name *wanted, const struct xr_qualified_name *name)
{
	size_t left = wanted->parts.count;
	size_t i = count_named_parts(wanted) == left ? count_named_parts(name) : name->parts.count;

	if (!parameters_fit(wanted->parameters, name->parameters))
		return XR_FIT_NONE;
	bool omits_qualifiers =
		wanted->parameters && xr_ends_with(wanted->parameters, ")") && !xr_ends_with(name->parameters, ")");
	enum xr_name_fit tail = omits_qualifiers ? XR_FIT_TAIL_BUT_QUALIFIERS : XR_FIT_TAIL;

	while (i--) {
		const char *part = name->parts.items[i];

		if (left && part_fits(wanted->parts.items[left - 1], part))
			left--;
		else if (!xr_equal(part, "(anonymousnamespace)"))
			return left || wanted->is_absolute ? XR_FIT_NONE : tail;
	}
	return left ? XR_FIT_NONE : omits_qualifiers ? XR_FIT_BUT_QUALIFIERS : XR_FIT_WHOLE;
}

enum xr_name_fit xr_fit_of_name(const struct xr_qualified_name *wanted, const char *text)
{
	XR_SCRATCH(scratch);
	struct xr_qualified_name name = xr_split_name(scratch, text);
	enum xr_name_fit fit = fit_of_parts(wanted, &name);
	const char *method = rust_method_path(scratch, text);

	if (!method)
		return fit;
	/* As in Rust, a type's own method comes before a trait's. */
	enum xr_name_fit most = strstr(text, " as ") ? XR_FIT_TAIL : XR_FIT_WHOLE;

	name = xr_split_name(scratch, method);
	enum xr_name_fit method_fit = fit_of_parts(wanted, &name);

	method_fit = XR_MIN(method_fit, most);
	return XR_MAX(fit, method_fit);
}

enum xr_variant xr_variant_of(const char *mangled)
{
	if (!xr_starts_with(mangled, "_Z"))
		return XR_VARIANT_UNIFIED;
	enum gnu_v3_dtor_kinds destructor = is_gnu_v3_mangled_dtor(mangled);
	enum gnu_v3_ctor_kinds constructor = is_gnu_v3_mangled_ctor(mangled);

	if (destructor == gnu_v3_deleting_dtor)
		return XR_VARIANT_DELETING;
	if (destructor == gnu_v3_complete_object_dtor || constructor == gnu_v3_complete_object_ctor)
		return XR_VARIANT_COMPLETE;
	return destructor == gnu_v3_base_object_dtor || constructor == gnu_v3_base_object_ctor ? XR_VARIANT_BASE
											       : XR_VARIANT_UNIFIED;
}
