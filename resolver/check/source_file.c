#include "check/source_file.h"

const char *xr_path_tail(const char *path)
{
	const char *tail = xr_base_name(path);

	if (tail > path)
		tail--;
	while (tail > path && tail[-1] != '/')
		tail--;
	return tail;
}
