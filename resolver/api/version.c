#include "xresolve.h"

const char *xr_version(void)
{
	return XR_VERSION;
}
