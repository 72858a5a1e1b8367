#include "args/enumerators.h"

#include "args/scope.h"
#include "tracefs/filter.h"
#include "types/meaning.h"

static const char *enumerator_of(const struct xr_meaning *meaning, const char *number)
{
	uint64_t value;

	if (xr_parse_uint(number, 0, &value))
		XR_EACH (enumerator, &meaning->enumerators)
			if (enumerator->value == value)
				return enumerator->name;
	return "no enumerator";
}

enum xr_code xr_find_tested_enumerators(struct xr_run *run, const struct xr_site *site, xr_tested_enumerators *out)
{
	XR_SCRATCH(scratch);
	const char *filter = site->definition ? site->definition->filter : NULL;
	struct xr_arg_scope scope = xr_bare_scope(scratch, run, site, false);

	*out = (xr_tested_enumerators){ 0 };
	if (!filter)
		return XR_OK;
	if (site->kind != XR_SITE_EVENT)
		XR_TRY(xr_arg_scope_open(scratch, run, site, site->definition->is_return, &scope));
	for (size_t i = 0; i < site->args.count; i++) {
		const struct xr_arg *arg = &site->args.items[i];
		const char *field = arg->name ? arg->name : xr_format(run->arena, "arg%zu", i + 1);
		const xr_strings numbers = xr_filter_numbers(run->arena, filter, field);
		const struct xr_meaning *meaning = numbers.count ? xr_meaning_of_arg(&scope, arg) : NULL;

		if (meaning && meaning->kind == XR_MEANS_ENUMERATOR)
			XR_EACH (number, &numbers)
				XR_PUSH(run->arena, out, { field, *number, enumerator_of(meaning, *number) });
	}
	return scope.code;
}
