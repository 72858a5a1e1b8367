/* The files below a folder. */
#pragma once

#include "base/map.h"
#include "base/text.h"

struct xr_folder_entry {
	const char *path;
	unsigned depth;	  /* 0 for a file of the folder itself */
	const char *file; /* to open: `path`, unless that is an absolute link in a tree of modules */
};

typedef XR_VEC(struct xr_folder_entry) xr_folder_entries;

bool xr_is_folder(const char *path);
/* False if the set has this very file already, by whatever path. */
bool xr_set_add_file(struct xr_arena *arena, struct xr_map *set, const char *path);
/*
 * The regular files whose name `wanted` takes, shallowest first and then by path. Hidden folders and links to
 * folders are not entered, and links to this machine's own kernel are not followed.
 */
enum xr_code xr_folder_list(struct xr_arena *arena, const char *folder,
			    bool (*wanted)(const char *name, unsigned depth), xr_folder_entries *out,
			    struct xr_error *err);
