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

const char *xr_single_spaced(struct xr_arena *arena, const char *text)
{
	char *spaced = xr_alloc(arena, strlen(text) + 1, 1), *end = spaced;

	for (; *text; text++)
		if (!xr_is_space(*text))
			*end++ = *text;
		else if (end > spaced && text[1] && !xr_is_space(text[1]))
			*end++ = ' ';
	return spaced;
}
