/* The externs that libbpf fills in: the kernel's symbols and kfuncs, its configuration and its version. */
#include "bpf/fit.h"
#include "input/config.h"
#include "kernel/bpf_lists.h"
#include "kernel/kallsyms.h"
#include "kernel/syscall_table.h"

#include <stdlib.h>

static void set_value(struct xr_bpf_outcome *outcome, uint64_t value)
{
	outcome->has_value = true;
	outcome->value = value;
}

/* ---- Symbols. The value of one is 1 if it is there. ---- */

static enum xr_code fit_untyped(struct xr_bpf_fit *fit, const struct xr_bpf_variable *variable,
				struct xr_bpf_outcome *out)
{
	const struct xr_need_trial *trial = fit->trial;
	struct xr_name_match match;

	XR_TRY(xr_kallsyms_find(trial->arena, trial->target, variable->name, &match, trial->err));
	bool is_known = match.symbol || !trial->target->main->symtab->from_btf;

	out->effect = XR_BPF_AT_ONCE;
	if (is_known)
		set_value(out, match.symbol != NULL);
	if (match.count > 1)
		xr_bpf_flaw(fit, out, XR_NEED_REFUSED, "%zu symbols are called %s, and libbpf refuses such a name",
			    match.count, variable->name);
	else if (!variable->is_weak && (!is_known || match.doubtful))
		xr_bpf_flaw(fit, out, XR_NEED_UNDECIDED,
			    "these files do not show what kallsyms lists; add the boot image or .config with --with");
	else if (!variable->is_weak && !match.symbol)
		xr_bpf_flaw(fit, out, XR_NEED_ABSENT, "kallsyms has no %s%s", variable->name,
			    xr_kallsyms_why_absent(&match));
	return XR_OK;
}

/* libbpf takes any function of the BTF, and leaves the rest to the kernel. */
static void fit_kfunc(struct xr_bpf_fit *fit, const struct xr_bpf_variable *variable, const struct xr_object *owner,
		      const char *name, struct xr_bpf_outcome *out)
{
	const struct xr_need_trial *trial = fit->trial;
	enum xr_answer is_kfunc = xr_bpf_list_has(trial->arena, trial->memo, owner, XR_BPF_KFUNCS, name);

	out->effect = XR_BPF_IF_REACHED;
	if (variable->has_address_taken && !xr_kernel_follows(trial->target, XR_FEATURE_KFUNC_ADDRESSES)) {
		out->effect = XR_BPF_AT_ONCE;
		xr_bpf_flaw(fit, out, XR_NEED_ABSENT,
			    "%s exists, but a test for a kfunc that does takes Linux 6.4; test for a type instead",
			    name);
	} else if (is_kfunc == XR_NO) {
		xr_bpf_flaw(fit, out, XR_NEED_ABSENT, "%s is a function, but no kfunc, so programs may not call it",
			    name);
	} else if (is_kfunc == XR_CANNOT_TELL) {
		xr_bpf_flaw(fit, out, XR_NEED_UNDECIDED,
			    "these files do not show whether %s is a kfunc; add System.map or vmlinux with --with",
			    name);
	}
}

static enum xr_code fit_typed(struct xr_bpf_fit *fit, const struct xr_bpf_variable *variable,
			      struct xr_bpf_outcome *out)
{
	const struct xr_btf *local = fit->object->btf;
	bool is_function = variable->kind == XR_BPF_KFUNC;
	const char *name = is_function ? xr_bpf_without_flavour(fit->trial->arena, variable->name) : variable->name;
	xr_bpf_candidates candidates = { 0 };

	XR_TRY(xr_bpf_find_candidates(fit, is_function ? XR_BTF_FUNCTION : XR_BTF_VARIABLE, name, &candidates));
	out->effect = variable->is_weak ? XR_BPF_IF_REACHED : XR_BPF_AT_ONCE;
	set_value(out, 0);
	if (!candidates.count) {
		xr_bpf_flaw(fit, out, XR_NEED_ABSENT, "the BTF has no %s %s, unless in a module that was not given",
			    is_function ? "function" : "variable", name);
		return XR_OK;
	}
	const struct xr_btf *btf = candidates.items->btf;
	uint32_t type = xr_btf_record(btf, candidates.items->id).size_or_type;

	if (xr_bpf_types_are_alike(xr_bpf_type_of(local, variable->type), xr_bpf_type_of(btf, type), &fit->budget)) {
		set_value(out, 1);
		if (is_function)
			fit_kfunc(fit, variable, candidates.items->owner, name, out);
		return XR_OK;
	}
	/* A weak kfunc of another shape counts as absent, so that an object can declare each shape as a flavour. */
	if (!is_function)
		out->effect = XR_BPF_AT_ONCE;
	xr_bpf_flaw(fit, out, XR_NEED_MISTYPED, "%s is %s, but the object has it as %s", name,
		    xr_bpf_type_text(fit, btf, type), xr_bpf_type_text(fit, local, variable->type));
	return XR_OK;
}

/* ---- The configuration ---- */

/* Debian and Ubuntu keep `uname -r` at N.N.0, and libbpf takes the version that they give elsewhere. */
static void fit_version(struct xr_target *target, struct xr_bpf_outcome *out)
{
	const char *banner = xr_target_banner(target);

	if (!target->release)
		return;
	struct xr_release release = xr_parse_release(target->release);

	for (const char *word = banner && !release.sublevel ? banner : ""; (word = strchr(word, ' ')); word++) {
		struct xr_release other = xr_parse_release(word + 1);

		if (other.major == release.major && other.minor == release.minor)
			release.sublevel = XR_MAX(release.sublevel, other.sublevel);
	}
	set_value(out, (release.major << 16) + (release.minor << 8) + XR_MIN(release.sublevel, 255U));
}

bool xr_bpf_has_syscall_wrappers(const struct xr_target *target)
{
	const struct xr_symbol *entry = xr_syscall_function(target->main, "sys_bpf");

	return target->arch.abi->syscall_argument_offsets && (!entry || xr_starts_with(entry->name, "__"));
}

/* Whether libbpf puts y, m, a number or a string into a variable of this type. */
static bool can_hold(struct xr_bpf_type type, const char *setting)
{
	bool is_int = type.record.kind == XR_BTF_INT, is_bool = is_int && xr_equal(type.record.name, "_Bool");
	unsigned bits = (unsigned)XR_MIN(type.record.size_or_type, 8U) * 8;
	char *end;
	uint64_t number = strtoull(setting, &end, 0);

	if (xr_equal(setting, "y") || xr_equal(setting, "m"))
		return xr_bpf_is_enum(type) || (is_int && bits == 8 && (!is_bool || *setting == 'y'));
	/* Quotes are gone by now, so a number may have been a string. */
	if (type.record.kind == XR_BTF_ARRAY || *end || !*setting)
		return type.record.kind == XR_BTF_ARRAY;
	if (!is_int || !bits || bits == 64)
		return is_int;
	return xr_bpf_is_signed(type) ? xr_sign_extend(number, bits) == (int64_t)number
				      : !(number >> (is_bool ? 1 : bits));
}

static void fit_setting(struct xr_bpf_fit *fit, const struct xr_bpf_variable *variable, struct xr_bpf_outcome *out)
{
	const char *setting = xr_target_config(fit->trial->target, variable->name + strlen("CONFIG_"));
	struct xr_bpf_type type = xr_bpf_type_of(fit->object->btf, variable->type);
	bool is_char = type.record.kind == XR_BTF_INT && xr_equal(type.record.name, "char");

	if (!setting) {
		if (!variable->is_weak)
			xr_bpf_flaw(fit, out, XR_NEED_UNDECIDED, "these files lack the .config; add it with --with");
	} else if (xr_equal(setting, "n")) {
		set_value(out, 0);
		if (!variable->is_weak)
			xr_bpf_flaw(fit, out, XR_NEED_ABSENT, "%s is not set, and its extern is not __weak",
				    variable->name);
	} else if (!can_hold(type, setting)) {
		xr_bpf_flaw(fit, out, XR_NEED_MISTYPED, "%s is %s, which libbpf does not put into %s", variable->name,
			    setting, xr_bpf_type_text(fit, fit->object->btf, variable->type));
	} else if (xr_equal(setting, "y") || xr_equal(setting, "m")) {
		set_value(out, is_char ? (uint8_t)*setting : 1U + (*setting == 'm'));
	} else if (type.record.kind == XR_BTF_INT) {
		set_value(out, strtoull(setting, NULL, 0));
	}
}

static void fit_kconfig(struct xr_bpf_fit *fit, const struct xr_bpf_variable *variable, struct xr_bpf_outcome *out)
{
	struct xr_target *target = fit->trial->target;

	out->effect = XR_BPF_AT_ONCE;
	if (xr_starts_with(variable->name, "CONFIG_"))
		fit_setting(fit, variable, out);
	else if (xr_equal(variable->name, "LINUX_KERNEL_VERSION"))
		fit_version(target, out);
	else if (xr_equal(variable->name, "LINUX_HAS_SYSCALL_WRAPPER"))
		set_value(out, xr_bpf_has_syscall_wrappers(target));
	else if (xr_equal(variable->name, "LINUX_HAS_BPF_COOKIE"))
		set_value(out, xr_symtab_find(target->main->symtab, "bpf_get_attach_cookie_trace") != NULL);
	else if (!variable->is_weak)
		xr_bpf_flaw(fit, out, XR_NEED_UNDECIDED, "%s is not known as a value that libbpf gives",
			    variable->name);
}

enum xr_code xr_bpf_fit_externs(struct xr_bpf_fit *fit)
{
	const struct xr_bpf_object *object = fit->object;

	for (uint32_t i = 0; i < object->variables.count; i++) {
		const struct xr_bpf_variable *variable = &object->variables.items[i];
		struct xr_bpf_outcome *outcome = &fit->outcomes[xr_bpf_variable_point(object, i)];

		if (variable->kind == XR_BPF_KCONFIG)
			fit_kconfig(fit, variable, outcome);
		else if (variable->kind != XR_BPF_KSYM && variable->kind != XR_BPF_KFUNC)
			continue;
		else if (!xr_bpf_type_of(object->btf, variable->type).id)
			XR_TRY(fit_untyped(fit, variable, outcome));
		else if (fit->kernel)
			XR_TRY(fit_typed(fit, variable, outcome));
		else
			xr_bpf_lacks_btf(fit, outcome);
	}
	return XR_OK;
}
