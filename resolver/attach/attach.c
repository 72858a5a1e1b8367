#include "attach/trial.h"

const char xr_unless_in_module[] = ", unless in a module that was not given";
const char xr_sleep_unchecked[] = "whether their programs may sleep at these hooks is not checked";

XR_PRINTF(4, 0)
static void add_flaw(struct xr_trial *trial, enum xr_check_status status, bool is_fatal, const char *format,
		     va_list args)
{
	XR_PUSH(trial->arena, &trial->out->flaws,
		(struct xr_flaw){ status, is_fatal, xr_vformat(trial->arena, format, args), trial->line });
}

void xr_trial_fail(struct xr_trial *trial, enum xr_check_status status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_flaw(trial, status, true, format, args);
	va_end(args);
}

void xr_trial_report(struct xr_trial *trial, enum xr_check_status status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_flaw(trial, status, false, format, args);
	va_end(args);
}

void xr_trial_stop(struct xr_trial *trial, enum xr_check_status status, const char *format, ...)
{
	va_list args;

	trial->out->reach = status == XR_STATUS_REFUSED ? XR_IS_REFUSED : XR_FINDS_NOTHING;
	va_start(args, format);
	add_flaw(trial, status, true, format, args);
	va_end(args);
}

void xr_trial_doubt(struct xr_trial *trial, const char *doubt)
{
	XR_PUSH(trial->arena, &trial->out->doubts, doubt);
}

void xr_trial_lacks_types(struct xr_trial *trial)
{
	xr_trial_doubt(trial, "these files have no types for what is read; add BTF or DWARF with --with");
}

enum xr_code xr_trial_find_btf(struct xr_trial *trial, enum xr_btf_kind kind, const char *name, struct xr_btf **btf,
			       uint32_t *id)
{
	XR_TRY(xr_btf_of(trial->run->target, trial->object, btf, trial->run->err));
	*id = *btf ? xr_btf_find(*btf, kind, name, 0) : 0;
	return XR_OK;
}

bool xr_trial_requires_btf(struct xr_trial *trial)
{
	struct xr_target *target = trial->run->target;
	const char *setting = xr_target_config(target, "DEBUG_INFO_BTF");

	if (target->main->btf.size)
		return true;
	if (setting ? !xr_equal(setting, "y") : xr_object_has_code(target->main))
		xr_trial_stop(trial, XR_STATUS_REFUSED, "this kernel has no BTF; build it with CONFIG_DEBUG_INFO_BTF");
	else
		xr_trial_doubt(trial, "these files lack the kernel's BTF; add it with --with");
	return false;
}

static enum xr_code try_own(struct xr_trial *trial)
{
	struct xr_need_trial own = { trial->arena, trial->run->target, &trial->judge->memo, trial->run->err };
	struct xr_need_verdict verdict = { .answer = XR_NEED_MET };

	XR_TRY(trial->need->judge(trial->need, &own, &verdict));
	if (verdict.answer == XR_NEED_ABSENT)
		xr_trial_stop(trial, XR_STATUS_MISSING, "%s", verdict.why);
	else if (verdict.answer == XR_NEED_MISTYPED)
		xr_trial_stop(trial, XR_STATUS_TYPE_CHANGED, "%s", verdict.why);
	else if (verdict.answer == XR_NEED_REFUSED)
		xr_trial_stop(trial, XR_STATUS_REFUSED, "%s", verdict.why);
	else if (verdict.answer == XR_NEED_UNDECIDED)
		xr_trial_report(trial, XR_STATUS_UNVERIFIED, "%s", verdict.why);
	return XR_OK;
}

static enum xr_code find_reads(struct xr_trial *trial)
{
	struct xr_need_trial own = { trial->arena, trial->run->target, &trial->judge->memo, trial->run->err };
	struct xr_need_verdict verdict = { .answer = XR_NEED_MET };
	struct xr_need *copy = xr_memdup(trial->arena, trial->need, sizeof(*copy));

	XR_TRY(copy->find_reads(copy, &own, &verdict));
	trial->need = trial->out->need = copy;
	if (verdict.answer == XR_NEED_UNDECIDED)
		xr_trial_doubt(trial, verdict.why);
	/* A later kernel is held against these, to see whether the program follows a parameter that moves. */
	XR_EACH (read, &copy->reads)
		if (read->kind == XR_READ_POSITION)
			XR_PUSH(trial->arena, &trial->out->values,
				(struct xr_arg){ .source = xr_format(trial->arena, "arg%ju", (uintmax_t)read->position),
						 .c_type = read->c_type ? read->c_type : "unsigned long" });
	return XR_OK;
}

static enum xr_code try_on_kernel(struct xr_trial *trial)
{
	if (trial->need->find_reads)
		XR_TRY(find_reads(trial));
	if (trial->need->may_sleep && trial->need->kind != XR_NEED_FENTRY && trial->need->kind != XR_NEED_LSM)
		xr_trial_doubt(trial, xr_sleep_unchecked);
	switch (trial->need->kind) {
	case XR_NEED_TRACEPOINT:
		return xr_try_tracepoint(trial);
	case XR_NEED_RAW_TRACEPOINT:
	case XR_NEED_BTF_TRACEPOINT:
		return xr_try_raw_tracepoint(trial);
	case XR_NEED_SYMBOL:
	case XR_NEED_ITERATOR:
		return xr_try_symbol(trial);
	case XR_NEED_OWN:
		return try_own(trial);
	default:
		return xr_try_function(trial);
	}
}

enum xr_code xr_judge_need(struct xr_need_judge *judge, const struct xr_need *need, struct xr_attachment *out)
{
	struct xr_run *run = judge->run;
	struct xr_trial trial = { judge, run, run->arena, need, out, run->target->main, need->line };

	*out = (struct xr_attachment){ .need = need };
	if (need->kind == XR_NEED_UNREAD)
		xr_trial_report(&trial, XR_STATUS_UNVERIFIED, "%s", need->name);
	else if (need->kind == XR_NEED_INVALID)
		xr_trial_fail(&trial, XR_STATUS_INVALID, "%s", need->name);
	else if (need->kind == XR_NEED_MEMBER)
		XR_TRY(xr_try_member(&trial));
	else if (need->kind == XR_NEED_ENUMERATOR)
		XR_TRY(xr_try_enumerator(&trial));
	else if (xr_vmlinux(run->target))
		XR_TRY(try_on_kernel(&trial));
	else
		xr_trial_fail(&trial, XR_STATUS_INVALID, "this needs a kernel: vmlinux, a boot image or its package");
	out->object = trial.object;
	return XR_OK;
}
