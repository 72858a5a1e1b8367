/* Follows a request from its variable through each step, keeping the C type and the location together. */
#include "args/scope.h"
#include "location/lookup.h"

#include <inttypes.h>

static const char *type_text(struct xr_arg_scope *scope, struct xr_type type)
{
	return xr_type_text(scope->arena, type);
}

bool xr_value_misused(struct xr_arg_scope *scope, const struct xr_c_value *value, const char *advice)
{
	return xr_arg_fail(scope, XR_ARG_UNAVAILABLE, "'%s' has the type '%s', %s", value->text,
			   type_text(scope, value->type), advice);
}

static bool find_type(struct xr_arg_scope *scope, enum xr_type_kind kind, const char *name, struct xr_type *out)
{
	static const char *const keywords[] = { [XR_TYPE_STRUCT] = "struct ",
						[XR_TYPE_UNION] = "union ",
						[XR_TYPE_ENUM] = "enum ",
						[XR_TYPE_TYPEDEF] = "" };
	struct xr_type_definition found;

	if (!xr_arg_check(scope, xr_find_type(&scope->types, kind, name, &found, scope->run->err)))
		return false;
	*out = found.type;
	if (found.search == XR_TYPE_AMBIGUOUS && found.type.btf)
		return xr_arg_fail(scope, XR_ARG_UNAVAILABLE,
				   "several different types are called '%s%s'; give the DWARF with --with",
				   keywords[kind], name);
	if (found.search == XR_TYPE_AMBIGUOUS)
		return xr_arg_fail(
			scope, XR_ARG_UNAVAILABLE,
			"'%s%s' is not defined here, and %s and %s define it differently; probe a function of the "
			"file that you mean, or fetch by offset",
			keywords[kind], name, xr_type_unit_name(found.type), xr_type_unit_name(found.rival));
	return found.search == XR_TYPE_FOUND ||
	       xr_arg_fail(scope, XR_MISSING, "the files do not define the type '%s%s'", keywords[kind], name);
}

/* A block, class or namespace may have a type of its own by that name. */
static bool find_type_in_scope(struct xr_arg_scope *scope, const struct xr_type_name *name, struct xr_type *out)
{
	struct xr_name meaning = { 0 };

	if (xr_frame_is_described(&scope->frame) &&
	    !xr_arg_check(scope, xr_look_up_type(&scope->frame, &scope->types, name->kind, name->name, &meaning,
						 scope->run->err)))
		return false;
	*out = meaning.type;
	if (meaning.kind == XR_NAME_REFUSED)
		return xr_arg_unavailable(scope, name->name, meaning.why);
	return meaning.kind == XR_NAME_TYPE ||
	       find_type(scope, name->kind, name->name + (xr_starts_with(name->name, "::") ? strlen("::") : 0), out);
}

bool xr_resolve_type_name(struct xr_arg_scope *scope, const struct xr_type_name *name, struct xr_type *out)
{
	if (!(name->kind == XR_TYPE_TYPEDEF && xr_builtin_type(scope->arch, name->name, out)) &&
	    !find_type_in_scope(scope, name, out))
		return false;
	for (unsigned i = 0; i < name->pointers; i++)
		*out = xr_pointer_to(*out);
	return true;
}

/* A unit that only passes a pointer on may never have seen the struct's members. */
bool xr_complete_type(struct xr_arg_scope *scope, struct xr_type *type)
{
	struct xr_type_info info = xr_type_resolve(*type);

	if (info.incomplete && xr_type_is_nested(info.self))
		return xr_arg_fail(
			scope, XR_ARG_UNAVAILABLE,
			"'%s' is only declared here, inside a class or namespace; probe a function of the file "
			"that defines it",
			info.name);
	return !info.incomplete || find_type(scope, info.kind, info.name, type);
}

struct xr_c_value xr_untyped_value(struct xr_arg_scope *scope, const char *text, struct xr_word word)
{
	struct xr_c_value value = { .text = text, .untyped = true };

	xr_builtin_type(scope->arch, "unsigned long", &value.type);
	value.location = xr_location_of_value(scope->arena, word, scope->arch.abi->word_size);
	return value;
}

/* For the names that other tracers use. */
static const char *spelling_here(struct xr_arena *arena, const char *name)
{
	if (xr_equal(name, "retval"))
		return "the result is $retval, at %return";
	if (xr_starts_with(name, "arg") && xr_is_digit(name[3]) && !name[4])
		return xr_format(arena, "parameters by number are $arg1, $arg2 and so on, so bpftrace's %s is $arg%d",
				 name, name[3] - '0' + 1);
	if (xr_equal(name, "args") || xr_equal(name, "params"))
		return "$params records every parameter";
	return xr_equal(name, "comm") ? "the task's name is $comm" : NULL;
}

static bool fail_unknown_variable(struct xr_arg_scope *scope, const char *name)
{
	const struct xr_site *site = scope->site;
	const char *spelling = spelling_here(scope->arena, name);
	xr_strings names = { 0 };

	if (!scope->has_prototype && site->kind != XR_SITE_MARKER)
		return xr_arg_fail_undescribed(scope);
	XR_EACH (binding, &scope->bindings)
		if (binding->is_listed && xr_find_binding(scope, binding->name) == binding)
			XR_PUSH(scope->arena, &names, binding->name);
	const char *function = site->function ? site->function : "the function";
	bool has_locals = xr_frame_is_described(&scope->frame);

	xr_arg_fail_unknown(scope,
			    xr_format(scope->arena, "%s has no %s", function, has_locals ? "variable" : "parameter"),
			    name, has_locals ? "variables here" : "parameters", &names);
	if (spelling)
		scope->why = xr_format(scope->arena, "%s; %s", scope->why, spelling);
	return false;
}

/* In the source it is a macro, so no file has a variable of this name. */
static bool current_task(struct xr_arg_scope *scope, struct xr_c_value *out)
{
	struct xr_type task;

	if (xr_kernel_has(scope->run->target, XR_FEATURE_CURRENT) != XR_YES)
		return xr_arg_fail(scope, XR_ARG_UNAVAILABLE,
				   "'current' needs %s; before that there are only $comm and each event's common_pid",
				   xr_feature_requirement(scope->arena, XR_FEATURE_CURRENT));
	*out = xr_untyped_value(scope, "current", (struct xr_word){ .base = XR_WORD_TEXT, .text = "$current" });
	if (!scope->has_types)
		return true;
	if (!find_type(scope, XR_TYPE_STRUCT, "task_struct", &task))
		return false;
	out->type = xr_pointer_to(task);
	out->untyped = false;
	return true;
}

/* Go names a variable that has moved to the heap `&x`, and gives it the type of a pointer. */
static const struct xr_binding *escaped_binding(struct xr_arg_scope *scope, const char *name)
{
	if (scope->progress != XR_AT_LINE || !xr_frame_is_described(&scope->frame) || !xr_frame_is_by_go(&scope->frame))
		return NULL;
	const struct xr_binding *plain = xr_find_binding(scope, name),
				*escaped = xr_find_binding(scope, xr_format(scope->arena, "&%s", name));

	if (!xr_binding_hides_globals(scope, escaped) || !escaped->variable)
		return NULL;
	return plain && plain->variable && plain->variable->line > escaped->variable->line &&
			       xr_binding_hides_globals(scope, plain)
		       ? NULL
		       : escaped;
}

static bool root_value(struct xr_arg_scope *scope, const char *name, struct xr_c_value *out)
{
	const bool is_result = xr_equal(name, "$retval");

	if (!is_result && !xr_is_name_char(*name) && *name != ':') {
		const struct xr_field *parameter = xr_parameter_read_by(scope, name);

		if (!xr_raw_value(scope, name, out))
			return false;
		out->is_per_cpu = parameter && xr_names_per_cpu_pointer(scope, parameter->name);
		return true;
	}
	const struct xr_binding *escaped = escaped_binding(scope, name);

	if (escaped) {
		*out = xr_binding_value(scope, escaped);
		return xr_value_dereference(scope, out, 0);
	}
	if (is_result ? xr_result_value(scope, out) : xr_named_value(scope, name, out)) {
		out->is_per_cpu = xr_names_per_cpu_pointer(scope, name);
		return true;
	}
	if (xr_equal(name, "current") && scope->failure == XR_RESOLVED && !xr_target_is_user(scope->run->target))
		return current_task(scope, out);
	return !is_result && scope->failure == XR_RESOLVED && fail_unknown_variable(scope, name);
}

void xr_move_value(struct xr_c_value *value, struct xr_type type, xr_location location)
{
	value->type = type;
	value->untyped = value->is_reversed = value->is_per_cpu = false;
	value->location = location;
	value->bit_offset = 0;
	value->bit_size = 0;
}

/* The reason names the operand that it is about, since later steps change value->text. */
static xr_location lost(struct xr_arg_scope *scope, const struct xr_c_value *value, const char *why)
{
	if (xr_starts_with(why, "needs "))
		return xr_location_missing(scope->arena, why);
	return xr_location_missing(scope->arena, xr_format(scope->arena, "needs '%s', which %s", value->text, why));
}

/* An unreadable pointer leads to an unreadable object, so that a misspelt member further on is still found out. */
static void follow_pointer(struct xr_arg_scope *scope, struct xr_c_value *value, struct xr_type target, int64_t offset)
{
	struct xr_value_piece pointer =
		xr_location_slice(&value->location, scope->arch, value->bit_offset, scope->arch.abi->word_size * 8ULL)
			.piece;

	if (value->is_reversed) {
		xr_move_value(value, target,
			      lost(scope, value, "is stored in the other byte order, and probes cannot swap bytes"));
	} else if (pointer.kind == XR_PIECE_IMPLICIT_POINTER) {
		const xr_location location = xr_locate_target(&scope->frame, &pointer);
		const char *why = xr_why_target_is_stale(scope, &pointer, &location);

		xr_move_value(value, target, why ? xr_location_missing(scope->arena, why) : location);
		value->bit_offset = ((uint64_t)pointer.word.addend + (uint64_t)offset) * 8;
	} else if (pointer.kind == XR_PIECE_MISSING) {
		xr_move_value(value, target, lost(scope, value, pointer.why));
	} else if (pointer.kind == XR_PIECE_MEMORY && !xr_word_read(&pointer.word, pointer.user)) {
		xr_move_value(value, target, lost(scope, value, "is more memory reads away than the kernel allows"));
	} else if (xr_word_is_constant(&pointer.word) && !pointer.word.number) {
		xr_move_value(value, target, lost(scope, value, "is always NULL here"));
	} else {
		xr_word_add(&pointer.word, offset);
		xr_move_value(value, target, xr_location_in_memory(scope->arena, pointer.word, value->user));
	}
}

static bool element_of_array(struct xr_arg_scope *scope, struct xr_c_value *value, const struct xr_type_info *array,
			     int64_t index)
{
	/* A bound of 0 or 1 is the old way to write a flexible array. */
	if (index < 0 || (array->count > 1 && (uint64_t)index >= array->count))
		return xr_value_misused(scope, value, xr_format(scope->arena, "which has no element %" PRId64, index));
	const char *why = index ? xr_why_layout_is_unknown(scope, array->target, true) : NULL;

	if (why)
		value->location = xr_location_missing(scope->arena, why);
	value->type = array->target;
	value->bit_offset += (uint64_t)index * xr_type_size(array->target) * 8;
	return true;
}

bool xr_value_dereference(struct xr_arg_scope *scope, struct xr_c_value *value, int64_t index)
{
	struct xr_type_info info = xr_type_resolve(value->type);

	if (info.kind == XR_TYPE_ARRAY)
		return element_of_array(scope, value, &info, index);
	if (info.kind != XR_TYPE_POINTER)
		return xr_value_misused(scope, value,
					"which is neither a pointer nor an array; cast it if it holds an address");
	if (!xr_complete_type(scope, &info.target))
		return false;
	uint64_t size = xr_type_size(info.target);

	if (index && !size)
		return xr_value_misused(scope, value, "whose elements have no size; cast it");
	const char *why = xr_why_space_is_unknown(scope, value);

	why = why ? why : xr_why_per_cpu_is_unreachable(scope, value);
	const char *why_size = index ? xr_why_layout_is_unknown(scope, info.target, true) : NULL;

	value->user |= info.points_to_user;
	if (why || why_size)
		xr_move_value(value, info.target,
			      why ? lost(scope, value, why) : xr_location_missing(scope->arena, why_size));
	else
		follow_pointer(scope, value, info.target, (int64_t)((uint64_t)index * size));
	return true;
}

static bool take_address(struct xr_arg_scope *scope, struct xr_c_value *value, struct xr_type pointer_type)
{
	if (value->bit_size)
		return xr_arg_unavailable(scope, value->text, "is a bitfield, which has no address");
	struct xr_value_piece object = xr_location_slice(&value->location, scope->arch, value->bit_offset, 0).piece;

	if (object.kind == XR_PIECE_MEMORY)
		xr_move_value(value, pointer_type,
			      xr_location_of_value(scope->arena, object.word, scope->arch.abi->word_size));
	else
		xr_move_value(
			value, pointer_type,
			lost(scope, value, object.kind == XR_PIECE_MISSING ? object.why : "is not in memory here"));
	return true;
}

static bool is_boolean(const struct xr_type_info *type)
{
	return xr_equal(type->name, "bool") || xr_equal(type->name, "_Bool");
}

static bool cast(struct xr_arg_scope *scope, struct xr_c_value *value, const struct xr_type_name *name)
{
	struct xr_type_info from = xr_type_resolve(value->type);
	struct xr_type type;
	int64_t distance;

	if (!xr_resolve_type_name(scope, name, &type))
		return false;
	struct xr_type_info to = xr_type_resolve(type);
	uint64_t from_bits = value->bit_size ? value->bit_size : from.size * 8;

	value->user |= name->user || from.points_to_user;
	if (from.kind == XR_TYPE_ARRAY && to.kind == XR_TYPE_POINTER)
		return take_address(scope, value, type);
	if (!xr_kind_is_integral(from.kind) || !xr_kind_is_integral(to.kind))
		return xr_value_misused(scope, value, "and casts work only between integers and pointers");
	if (value->is_reversed || (from.is_reversed && from.size > 1))
		return xr_value_misused(scope, value, "in the other byte order, so probes cannot convert it");
	if (!xr_cast_distance(scope, value, type, &distance))
		return false;
	if (distance) {
		follow_pointer(scope, value, to.target, distance);
		return take_address(scope, value, type);
	}
	if (is_boolean(&to) && !is_boolean(&from) && from_bits > 1)
		return xr_value_misused(
			scope, value,
			"and probes cannot compare it with 0, as a cast to bool does; record it as it is");
	if (to.size * 8 > from_bits)
		return xr_value_misused(
			scope, value,
			xr_format(scope->arena, "and probes cannot widen it to '%s'", type_text(scope, type)));
	value->type = type;
	value->untyped = false;
	value->bit_offset += scope->arch.big_endian ? from_bits - to.size * 8 : 0;
	value->bit_size = 0;
	return true;
}

/* Whether the step means in C++ what a reference refers to. Other steps take it for a pointer. */
static bool is_on_referent(const struct xr_type_info *referent, const struct xr_path_step *step)
{
	switch (step->kind) {
	case XR_STEP_DOT:
	case XR_STEP_ADDRESS:
		return true;
	case XR_STEP_INDEX:
		return step->index || referent->kind == XR_TYPE_POINTER || !xr_kind_is_integral(referent->kind);
	case XR_STEP_CAST:
		return referent->kind == XR_TYPE_POINTER ||
		       (xr_kind_is_integral(referent->kind) && !step->type.pointers);
	default:
		return referent->kind == XR_TYPE_POINTER;
	}
}

bool xr_see_through_reference(struct xr_arg_scope *scope, struct xr_c_value *value, const struct xr_store *store)
{
	const struct xr_type_info info = xr_type_resolve(value->type);

	if (!info.is_reference)
		return true;
	const enum xr_type_kind referent = xr_type_resolve(info.target).kind;
	const bool is_number = xr_kind_is_integral(referent) || referent == XR_TYPE_FLOAT;

	if (referent == XR_TYPE_POINTER || referent == XR_TYPE_ARRAY ||
	    (is_number && !store->count && !store->is_string))
		return xr_value_dereference(scope, value, 0);
	return true;
}

static bool take_step(struct xr_arg_scope *scope, struct xr_c_value *value, const struct xr_path_step *step)
{
	const struct xr_type_info info = xr_type_resolve(value->type);

	if (info.is_reference) {
		const struct xr_type_info referent = xr_type_resolve(info.target);

		if (is_on_referent(&referent, step) && !xr_value_dereference(scope, value, 0))
			return false;
	}
	switch (step->kind) {
	case XR_STEP_DOT:
	case XR_STEP_ARROW:
		return xr_take_member(scope, value, step);
	case XR_STEP_INDEX:
	case XR_STEP_STAR:
		return xr_value_dereference(scope, value, step->index);
	case XR_STEP_ADDRESS:
		return take_address(scope, value, xr_pointer_to(value->type));
	default:
		return cast(scope, value, &step->type);
	}
}

bool xr_evaluate_request(struct xr_arg_scope *scope, const struct xr_request *request, struct xr_c_value *out)
{
	const struct xr_path_step *first = request->steps.count ? request->steps.items : NULL;
	const bool is_pt_regs = first && first->kind == XR_STEP_CAST && xr_equal(first->type.name, "pt_regs");

	if (!xr_check_raw_register(scope, request->root, NULL, is_pt_regs) || !root_value(scope, request->root, out))
		return false;
	out->user |= request->user;
	out->kernel = request->kernel;
	XR_EACH (step, &request->steps) {
		out->text = step->operand;
		if (!take_step(scope, out, step))
			return false;
	}
	out->text = request->expression;
	return xr_see_through_reference(scope, out, &request->store);
}
