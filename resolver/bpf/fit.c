#include "bpf/fit.h"

#include "types/type.h"

enum {
	BUDGET = 1 << 27 /* about a second's work */
};

void xr_bpf_flaw(const struct xr_bpf_fit *fit, struct xr_bpf_outcome *outcome, enum xr_need_answer answer,
		 const char *format, ...)
{
	va_list args;

	va_start(args, format);
	outcome->verdict =
		(struct xr_need_verdict){ .answer = answer, .why = xr_vformat(fit->trial->arena, format, args) };
	va_end(args);
}

void xr_bpf_lacks_btf(const struct xr_bpf_fit *fit, struct xr_bpf_outcome *outcome)
{
	struct xr_target *target = fit->trial->target;
	const char *setting = xr_target_config(target, "DEBUG_INFO_BTF");

	outcome->effect = XR_BPF_AT_ONCE;
	if (setting ? !xr_equal(setting, "y") : xr_object_has_code(target->main))
		xr_bpf_flaw(fit, outcome, XR_NEED_ABSENT,
			    "this kernel has no BTF; if the loader brings a file of it, add that with --with");
	else
		xr_bpf_flaw(fit, outcome, XR_NEED_UNDECIDED, "these files lack the kernel's BTF; add it with --with");
}

const char *xr_bpf_type_text(const struct xr_bpf_fit *fit, const struct xr_btf *btf, uint32_t id)
{
	return xr_type_text(fit->trial->arena,
			    (struct xr_type){ .arch = fit->trial->target->arch, .btf = btf, .id = id });
}

static void add_candidates(struct xr_arena *arena, const struct xr_object *owner, const struct xr_btf *btf,
			   enum xr_btf_kind kind, const char *name, xr_bpf_candidates *out)
{
	for (uint32_t id = 0; (id = xr_btf_find(btf, kind, name, id));)
		XR_PUSH(arena, out, (struct xr_bpf_candidate){ owner, btf, id });
	if (kind == XR_BTF_ENUM)
		add_candidates(arena, owner, btf, XR_BTF_ENUM64, name, out);
}

enum xr_code xr_bpf_find_candidates(struct xr_bpf_fit *fit, enum xr_btf_kind kind, const char *name,
				    xr_bpf_candidates *out)
{
	const struct xr_need_trial *trial = fit->trial;

	if (kind == XR_BTF_ENUM64)
		kind = XR_BTF_ENUM;
	add_candidates(trial->arena, trial->target->main, fit->kernel, kind, name, out);
	if (out->count)
		return XR_OK;
	XR_SCRATCH(scratch);
	xr_strings modules = xr_target_module_names(scratch, trial->target);

	XR_EACH (module_name, &modules) {
		struct xr_object *module;
		struct xr_btf *btf;

		XR_TRY(xr_btf_of_module(trial->target, *module_name, &module, &btf, trial->err));
		if (btf)
			add_candidates(trial->arena, module, btf, kind, name, out);
	}
	return XR_OK;
}

enum xr_code xr_bpf_fit_of(const struct xr_bpf_object *object, const struct xr_need_trial *trial,
			   struct xr_bpf_fit **out)
{
	uintptr_t key = (uintptr_t)object;
	struct xr_bpf_fit *fit = *out = xr_map_find(trial->memo, &key, sizeof(key));

	if (fit) {
		fit->trial = trial;
		return XR_OK;
	}
	fit = *out = XR_NEW(trial->arena, struct xr_bpf_fit, 1);
	*fit = (struct xr_bpf_fit){
		.object = object,
		.trial = trial,
		.outcomes =
			XR_NEW(trial->arena, struct xr_bpf_outcome, object->accesses.count + object->variables.count),
		.budget = BUDGET,
	};
	XR_TRY(xr_btf_of(trial->target, trial->target->main, &fit->kernel, trial->err));
	XR_TRY(xr_bpf_fit_accesses(fit));
	XR_TRY(xr_bpf_fit_externs(fit));
	*xr_map_slot(trial->arena, trial->memo, &key, sizeof(key)) = fit;
	return XR_OK;
}
