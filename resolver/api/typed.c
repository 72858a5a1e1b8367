#include "api/command.h"

#define ITEM(vec, index) ((index) < (vec).count ? (vec).items[index] : NULL)

const char *const *xr_copy_strings(struct xr_arena *arena, const xr_strings *strings)
{
	const char **copies = XR_POINTERS(arena, strings);

	XR_EACH (string, strings)
		copies[string - strings->items] = xr_strdup(arena, *string);
	return copies;
}

const struct xr_spec_info *xr_result_spec(const struct xr_result *result, size_t index)
{
	return ITEM(result->typed.specs, index);
}

const struct xr_definition_info *xr_result_definition(const struct xr_result *result, size_t index)
{
	return ITEM(result->typed.definitions, index);
}

const struct xr_lint_info *xr_result_lint(const struct xr_result *result, size_t index)
{
	return ITEM(result->typed.lints, index);
}

const struct xr_finding_info *xr_result_finding(const struct xr_result *result, size_t index)
{
	return ITEM(result->typed.findings, index);
}

const struct xr_place_info *xr_result_place(const struct xr_result *result, size_t index)
{
	return ITEM(result->typed.places, index);
}

const struct xr_log_line_info *xr_result_log_line(const struct xr_result *result, size_t index)
{
	return ITEM(result->typed.log_lines, index);
}

const struct xr_event_info *xr_result_event(const struct xr_result *result, size_t index)
{
	return ITEM(result->typed.events, index);
}
