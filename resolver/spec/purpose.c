#include "spec/purpose.h"

#include "spec/argument.h"

static bool reads_variables(const struct xr_spec *spec)
{
	XR_SCRATCH(scratch);
	struct xr_request request;

	XR_EACH (arg, &spec->args)
		if (!xr_request_parse(scratch, *arg, &request) && request.form != XR_ARG_RAW)
			return true;
	return false;
}

static bool reads_stack(const struct xr_spec *spec)
{
	XR_EACH (arg, &spec->args)
		if (strstr(*arg, "$stack") || strstr(*arg, "%sp"))
			return true;
	return false;
}

struct xr_purpose xr_purpose_of(const struct xr_spec *spec)
{
	bool is_offset = spec->point.kind == XR_POINT_OFFSET;

	return (struct xr_purpose){ .is_return = spec->point.is_return,
				    .reads_variables = spec->args.count && reads_variables(spec),
				    .reads_stack = reads_stack(spec),
				    .is_offset = is_offset,
				    .offset = is_offset ? spec->point.number : 0 };
}
