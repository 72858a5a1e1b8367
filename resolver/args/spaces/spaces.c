/* Whose memory a pointer leads to: the kernel's, a program's, or each CPU's own. */
#include "args/spaces/per_cpu_code.h"
#include "kernel/per_cpu_pointers.h"

/* gcc does not record __user. Buffers and strings are as often the user's as the kernel's, and structs seldom are. */
const char *xr_why_space_is_unknown(struct xr_arg_scope *scope, const struct xr_c_value *pointer)
{
	struct xr_type_info info = xr_type_resolve(pointer->type);
	struct xr_type_info target = xr_type_resolve(info.target);

	if (!scope->arch.abi->separate_user_memory || scope->site->object->kind == XR_OBJECT_USER || pointer->user ||
	    pointer->kernel || info.points_to_user || xr_run_has(scope->run, XR_FORCE))
		return NULL;
	if (pointer->untyped || target.kind == XR_TYPE_VOID || (target.kind == XR_TYPE_INTEGER && target.size == 1) ||
	    (!xr_kind_has_members(target.kind) && xr_is_named_like_user_pointer(scope, pointer->text)))
		return xr_format(
			scope->arena,
			"may point into user or kernel memory, which %s reads in different ways, and the files "
			"do not say which; write :ustring or @user for the one, or @kernel for the other",
			xr_arch_name(scope->arch));
	xr_say(scope->run->messages, XR_NOTE,
	       "the files do not mark user pointers, so pointers to structs and numbers are taken for the kernel's; on "
	       "%s any other needs @user",
	       xr_arch_name(scope->arch));
	return NULL;
}

/* Makes a per-CPU pointer one to the running CPU's copy; or says why not. */
static const char *localise(struct xr_arg_scope *scope, struct xr_c_value *value, struct xr_value_piece pointer)
{
	struct xr_arg inner = { 0 };

	if (xr_kernel_has(scope->run->target, XR_FEATURE_PER_CPU_READS) != XR_YES)
		return xr_format(scope->arena, "is a per-CPU pointer, which probes cannot follow before %s",
				 xr_feature_requirement(scope->arena, XR_FEATURE_PER_CPU_READS));
	if (pointer.kind == XR_PIECE_MISSING)
		return pointer.why;
	/* The kernel takes a symbol in there for its address. */
	if (pointer.kind == XR_PIECE_IMPLICIT_POINTER || pointer.word.base == XR_WORD_ADDRESS ||
	    (pointer.kind == XR_PIECE_MEMORY && !xr_word_read(&pointer.word, pointer.user)))
		return "is a per-CPU pointer that probes cannot follow from where it is kept";
	const char *why = xr_write_fetch(scope, &pointer.word, &inner);

	if (!why)
		xr_move_value(value, value->type,
			      xr_location_of_value(scope->arena,
						   (struct xr_word){ .base = XR_WORD_TEXT,
								     .text = xr_format(scope->arena, "this_cpu_ptr(%s)",
										       inner.fetch) },
						   scope->arch.abi->word_size));
	return why;
}

const char *xr_why_per_cpu_is_unreachable(struct xr_arg_scope *scope, struct xr_c_value *value)
{
	const char *name = value->members.count ? value->members.items[value->members.count - 1].name : value->text;

	if (scope->site->object->kind == XR_OBJECT_USER)
		return NULL;
	const struct xr_value_piece pointer =
		xr_location_slice(&value->location, scope->arch, value->bit_offset, scope->arch.abi->word_size * 8ULL)
			.piece;

	if (value->is_per_cpu || xr_type_resolve(value->type).points_per_cpu ||
	    xr_code_shows_per_cpu_global(scope, &pointer))
		return xr_run_has(scope->run, XR_FORCE) &&
				       xr_kernel_has(scope->run->target, XR_FEATURE_PER_CPU_READS) != XR_YES
			       ? NULL
			       : localise(scope, value, pointer);
	if (strstr(name, "pcpu") || strstr(name, "percpu") || strstr(name, "per_cpu") ||
	    (!xr_are_per_cpu_pointers_listed(scope->run->target, scope->site->object) &&
	     xr_code_hides_per_cpu_pointer(scope)))
		xr_arg_note(scope, XR_NOTE,
			    "if '%s' is a __percpu pointer, what is read through it is meaningless; gcc does not "
			    "record that",
			    value->text);
	return NULL;
}

bool xr_names_per_cpu_pointer(const struct xr_arg_scope *scope, const char *name)
{
	const struct xr_target *target = scope->run->target;

	if (xr_equal(name, "$retval"))
		return xr_is_per_cpu_variable(target, scope->site->function, "");
	const struct xr_binding *binding = xr_find_binding(scope, name);

	if (binding && xr_binding_hides_globals(scope, binding))
		return xr_is_per_cpu_variable(target, scope->site->function, name);
	return xr_is_per_cpu_member(target, "", name + strspn(name, ":"));
}
