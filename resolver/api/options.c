#include "api/options.h"

#include <string.h>

enum {
	MAX_OPTIONS_SIZE = 4096
};

enum xr_code xr_accept_options(void *ours, size_t size, const void *theirs, struct xr_error *err)
{
	memset(ours, 0, size);
	if (theirs) {
		size_t their_size = *(const size_t *)theirs;

		if (their_size < sizeof(size_t) || their_size > MAX_OPTIONS_SIZE)
			return xr_fail(err, XR_E_USAGE, NULL,
				       "the options' size field must be the size of their struct");
		for (size_t i = size; i < their_size; i++)
			if (((const char *)theirs)[i])
				return xr_fail(err, XR_E_USAGE, NULL,
					       "the options set a field that libxresolve %s does not have",
					       xr_version());
		memcpy(ours, theirs, XR_MIN(size, their_size));
	}
	*(size_t *)ours = size;
	return XR_OK;
}
