/* A hash table from bytes to a pointer. All zeros is an empty one. It has no order: keep a vector for that. */
#pragma once

#include "base/arena.h"

struct xr_map {
	struct xr_map_slot *slots;
	size_t count, capacity;
};

/* The value's slot, which holds NULL if the key is new. It is valid until the next insertion. Keys are copied. */
void **xr_map_slot(struct xr_arena *arena, struct xr_map *map, const void *key, size_t size);
void *xr_map_find(const struct xr_map *map, const void *key, size_t size);

/* The same, keyed by a string. */
void xr_map_put(struct xr_arena *arena, struct xr_map *map, const char *key, void *value);
void *xr_map_get(const struct xr_map *map, const char *key);
/* For a map used as a set: true if the key was new. */
bool xr_set_add(struct xr_arena *arena, struct xr_map *set, const char *key);

/* The same on every host, since it narrows the search for renames. */
uint64_t xr_hash(const void *key, size_t size);
