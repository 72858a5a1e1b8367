/* The hooks at which a kernel lets a program sleep or change the result, and the LSM hooks that it keeps from BPF. */
#include "attach/trial.h"
#include "kernel/bpf_lists.h"
#include "kernel/syscall_table.h"

/* What the files do not show is taken in the program's favour, with a doubt. */
static bool is_listed(struct xr_trial *trial, enum xr_bpf_list list, const char *name, bool in_doubt)
{
	enum xr_answer answer = xr_bpf_list_has(trial->arena, &trial->judge->memo, trial->object, list, name);

	if (answer != XR_CANNOT_TELL)
		return answer == XR_YES;
	xr_trial_doubt(trial, "these files do not show where BPF is permitted; add System.map or vmlinux with --with");
	return in_doubt;
}

static bool is_injectable(struct xr_trial *trial, const char *name)
{
	return (xr_syscall_stem_of(trial->object, name) &&
		xr_kernel_follows(trial->run->target, XR_FEATURE_OPEN_SYSCALLS)) ||
	       is_listed(trial, XR_BPF_INJECTABLE, name, true);
}

static bool lets_sleep(struct xr_trial *trial, const char *name)
{
	if (trial->need->kind == XR_NEED_LSM)
		return is_listed(trial, XR_BPF_SLEEPING_HOOKS, name, true);
	if (!is_listed(trial, XR_BPF_MODIFIABLE, name, false))
		return is_injectable(trial, name) && !is_listed(trial, XR_BPF_NEVER_SLEEPING, name, false);
	xr_trial_doubt(trial, xr_sleep_unchecked);
	return true;
}

static const char *why_no_override(struct xr_trial *trial, const char *name)
{
	const struct xr_symtab *symbols = trial->run->target->main->symtab;

	if (xr_symtab_is_whole_kernel(symbols) && !xr_symtab_family(symbols, "bpf_override_return"))
		return "cannot be overridden, as this kernel lacks CONFIG_BPF_KPROBE_OVERRIDE";
	return is_listed(trial, XR_BPF_INJECTABLE, name, true)
		       ? NULL
		       : "is not listed for error injection, so it cannot be overridden";
}

static const char *why_not_permitted(struct xr_trial *trial, const char *name)
{
	const struct xr_need *need = trial->need;

	if (need->kind == XR_NEED_LSM && is_listed(trial, XR_BPF_DISABLED_HOOKS, name, false))
		return "is a hook that is closed to BPF";
	if (need->may_sleep && (need->kind == XR_NEED_FENTRY || need->kind == XR_NEED_LSM) && !lets_sleep(trial, name))
		return "is not listed for programs that sleep";
	if (need->changes_result && need->kind != XR_NEED_FENTRY)
		return why_no_override(trial, name);
	if (need->changes_result && !xr_starts_with(name, "security_") && !is_injectable(trial, name) &&
	    !is_listed(trial, XR_BPF_MODIFIABLE, name, true))
		return "is no security_ function, and is not listed for error injection, so its result cannot be "
		       "changed";
	return NULL;
}

void xr_try_permits(struct xr_trial *trial, const char *name)
{
	const char *why = why_not_permitted(trial, name);

	if (why)
		xr_trial_stop(trial, XR_STATUS_REFUSED, "%s %s", name, why);
}
