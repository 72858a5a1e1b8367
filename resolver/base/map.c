#include "base/map.h"

#include "base/bytes.h"

#include <string.h>

struct xr_map_slot {
	const void *key; /* NULL: free */
	size_t size;
	uint64_t hash;
	void *value;
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

uint64_t xr_hash(const void *key, size_t size)
{
	const uint8_t *bytes = key;
	uint64_t hash = size, word = 0;

	if (size < sizeof(word)) {
		for (size_t i = 0; i < size; i++)
			word = word << 8 | bytes[i];
		return mix(mix(hash, word), 0);
	}
	for (size_t i = 0; i + sizeof(word) < size; i += sizeof(word)) {
		word = xr_load_uint(bytes + i, sizeof(word), false);
		hash = mix(hash, word);
	}
	word = xr_load_uint(bytes + size - sizeof(word), sizeof(word), false);
	return mix(mix(hash, word), 0);
}

static struct xr_map_slot *probe(const struct xr_map *map, const void *key, size_t size, uint64_t hash)
{
	for (size_t i = (size_t)hash;; i++) {
		struct xr_map_slot *slot = &map->slots[i & (map->capacity - 1)];

		if (!slot->key || (slot->hash == hash && slot->size == size && memcmp(slot->key, key, size) == 0))
			return slot;
	}
}

static void enlarge(struct xr_arena *arena, struct xr_map *map)
{
	struct xr_map larger = { .count = map->count, .capacity = map->capacity ? map->capacity * 2 : 16 };

	larger.slots = XR_NEW(arena, struct xr_map_slot, larger.capacity);
	for (size_t i = 0; i < map->capacity; i++) {
		const struct xr_map_slot *slot = &map->slots[i];

		if (slot->key)
			*probe(&larger, slot->key, slot->size, slot->hash) = *slot;
	}
	*map = larger;
}

void **xr_map_slot(struct xr_arena *arena, struct xr_map *map, const void *key, size_t size)
{
	uint64_t hash = xr_hash(key, size);

	if (map->count >= map->capacity / 4 * 3)
		enlarge(arena, map);
	struct xr_map_slot *slot = probe(map, key, size, hash);

	if (!slot->key) {
		*slot = (struct xr_map_slot){ xr_memdup(arena, key, size), size, hash, NULL };
		map->count++;
	}
	return &slot->value;
}

void *xr_map_find(const struct xr_map *map, const void *key, size_t size)
{
	return map->count ? probe(map, key, size, xr_hash(key, size))->value : NULL;
}

void xr_map_put(struct xr_arena *arena, struct xr_map *map, const char *key, void *value)
{
	*xr_map_slot(arena, map, key, strlen(key)) = value;
}

void *xr_map_get(const struct xr_map *map, const char *key)
{
	return xr_map_find(map, key, strlen(key));
}

bool xr_set_add(struct xr_arena *arena, struct xr_map *set, const char *key)
{
	void **slot = xr_map_slot(arena, set, key, strlen(key));
	bool is_new = !*slot;

	*slot = set;
	return is_new;
}
