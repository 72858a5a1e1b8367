/* Named constants. A script without headers can have only those that BTF has, which are enumerators. */
#include "attach/trial.h"

static void collect(struct xr_trial *trial, const struct xr_btf *btf)
{
	struct xr_btf_record record;

	for (uint32_t id = xr_btf_first_id(btf); (record = xr_btf_record(btf, id)).kind != XR_BTF_INVALID; id++) {
		if (record.kind != XR_BTF_ENUM && record.kind != XR_BTF_ENUM64)
			continue;
		uint64_t item_size = record.kind == XR_BTF_ENUM ? 8 : 12;

		for (uint32_t i = 0; i < record.item_count; i++) {
			uint64_t name = xr_uint_at(record.items.bytes, i * item_size, 4, record.items.big_endian);

			xr_set_add(trial->arena, &trial->judge->enumerators, xr_btf_string(btf, (uint32_t)name));
		}
	}
}

static enum xr_code collect_from_modules(struct xr_trial *trial)
{
	struct xr_run *run = trial->run;
	XR_SCRATCH(scratch);
	xr_strings names = xr_target_module_names(scratch, run->target);

	XR_EACH (name, &names) {
		struct xr_object *module;
		struct xr_btf *btf;

		XR_TRY(xr_btf_of_module(run->target, *name, &module, &btf, run->err));
		if (btf)
			collect(trial, btf);
	}
	trial->judge->has_enumerators_of_modules = true;
	return XR_OK;
}

enum xr_code xr_try_enumerator(struct xr_trial *trial)
{
	struct xr_need_judge *judge = trial->judge;
	const char *name = trial->need->name;
	struct xr_btf *btf = NULL;

	if (trial->object)
		XR_TRY(xr_btf_of(trial->run->target, trial->object, &btf, trial->run->err));
	if (!btf) {
		xr_trial_doubt(trial, "these files lack the BTF that a script's constants come from");
		return XR_OK;
	}
	if (!judge->has_enumerators_of_vmlinux)
		collect(trial, btf);
	judge->has_enumerators_of_vmlinux = true;
	if (!xr_map_get(&judge->enumerators, name) && !judge->has_enumerators_of_modules)
		XR_TRY(collect_from_modules(trial));
	if (!xr_map_get(&judge->enumerators, name))
		xr_trial_stop(trial, XR_STATUS_MISSING, "no enum has %s%s; a macro needs an #include or a #define",
			      name, xr_unless_in_module);
	return XR_OK;
}
