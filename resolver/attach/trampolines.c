/* The functions that take no BPF trampoline, and so no fentry, fexit or LSM program, though ftrace can reach them. */
#include "attach/trial.h"
#include "kernel/features.h"

enum {
	MAX_WORDS = 12,
	MAX_AGGREGATE = 16,
	X86_REGISTERS = 6,
};

/* The kernel lists both kinds by name. An older one takes some of the first kind, and then hangs. */
static const char *why_denied(const struct xr_trial *trial, const char *name)
{
	static const char helpers[] = " migrate_disable migrate_enable ___migrate_enable rcu_read_unlock_strict "
				      "preempt_count_add preempt_count_sub __rcu_read_lock __rcu_read_unlock ";
	static const char endless[] = " do_exit do_group_exit kthread_exit kthread_complete_and_exit make_task_dead "
				      "__module_put_and_kthread_exit __kunit_abort kunit_try_catch_throw "
				      "__x64_sys_exit __x64_sys_exit_group __ia32_sys_exit __ia32_sys_exit_group ";
	struct xr_target *target = trial->run->target;

	if (xr_is_word_of(name, helpers))
		return "is called by trampolines themselves";
	if ((trial->need->is_return || trial->need->changes_result) && xr_is_word_of(name, endless) &&
	    xr_kernel_follows(target, XR_FEATURE_DENIES_NORETURN_EXITS))
		return "never returns";
	return NULL;
}

static bool can_pass(struct xr_target *target, struct xr_type type)
{
	enum xr_type_kind kind = xr_type_resolve(type).kind;

	if (!xr_kind_has_members(kind))
		return kind != XR_TYPE_FLOAT;
	return xr_type_size(type) && xr_type_size(type) <= MAX_AGGREGATE &&
	       xr_kernel_follows(target,
				 kind == XR_TYPE_UNION ? XR_FEATURE_TRAMPOLINE_UNIONS : XR_FEATURE_TRAMPOLINE_STRUCTS);
}

static const char *why_unfit(struct xr_trial *trial, const struct xr_prototype *prototype)
{
	struct xr_target *target = trial->run->target;
	const struct xr_abi *abi = trial->object->arch.abi;
	size_t registers = abi->kernel_calls->argument_register_count;
	uint64_t words = 0;

	if (prototype->variadic)
		return "is variadic";
	if (xr_kind_has_members(xr_type_resolve(prototype->result).kind))
		return xr_format(trial->arena, "returns %s by value", xr_type_text(trial->arena, prototype->result));
	XR_EACH (parameter, &prototype->parameters) {
		if (!can_pass(target, parameter->type))
			return xr_format(trial->arena, "takes %s by value",
					 xr_type_text(trial->arena, parameter->type));
		words += xr_type_size(parameter->type) > abi->word_size ? 2 : 1;
	}
	if (words > MAX_WORDS || (words > registers && !xr_kernel_follows(target, XR_FEATURE_TRAMPOLINE_STACK_ARGS)))
		return "has too many parameters";
	if (words > registers && registers > X86_REGISTERS)
		xr_trial_report(trial, XR_STATUS_UNVERIFIED,
				"it has parameters on the stack, which not every architecture's trampolines take");
	return NULL;
}

void xr_try_trampoline(struct xr_trial *trial, const char *name, struct xr_type function)
{
	struct xr_prototype prototype = xr_type_prototype(trial->arena, function);
	const char *why = why_denied(trial, name);

	if (!why)
		why = why_unfit(trial, &prototype);
	if (why)
		xr_trial_stop(trial, XR_STATUS_REFUSED,
			      "%s %s, so it can have no such trampoline on this kernel; a kprobe may serve", name, why);
}
