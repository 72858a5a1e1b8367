#include "base/arena.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
	/* Under the sanitizer every allocation gets a block of its own, so that overruns show. */
	SHARED_BLOCK_SIZE = XR_IS_SANITIZED ? 0 : 16384,
	FIRST_BLOCK_SIZE = 960, /* most scratch arenas need no more, and each block is cleared */
	GROWTH = 4,
	HUGE_PAGE = 2 << 20,
};

struct block {
	struct block *next;
	void *mapping; /* NULL if it came from calloc */
	size_t mapping_size;
	max_align_t data[];
};

struct deferred {
	struct deferred *next;
	void (*release)(void *);
	void *resource;
};

struct xr_arena {
	struct block *blocks;
	struct deferred *deferred;
	char *spare;
	size_t spare_size, room; /* of the newest shared block: what is left, and what it had */
	struct xr_arena *older_scratch;
	bool is_frugal;
};

static _Thread_local struct xr_arena *newest_scratch;

struct xr_arena *xr_arena_new(void)
{
	struct xr_arena *arena = calloc(1, sizeof(*arena));

	if (!arena)
		xr_out_of_memory();
	return arena;
}

void xr_arena_be_frugal(struct xr_arena *arena)
{
	arena->is_frugal = true;
}

static void forget_contents(struct xr_arena *arena)
{
	*arena = (struct xr_arena){ .older_scratch = arena->older_scratch, .is_frugal = arena->is_frugal };
}

void xr_arena_clear(struct xr_arena *arena)
{
	for (struct deferred *call = arena->deferred, *next; call; call = next) {
		next = call->next;
		call->release(call->resource);
		free(call);
	}
	for (struct block *block = arena->blocks, *next; block; block = next) {
		next = block->next;
		if (block->mapping)
			munmap(block->mapping, block->mapping_size);
		else
			free(block);
	}
	forget_contents(arena);
}

void xr_arena_free(struct xr_arena *arena)
{
	if (arena)
		xr_arena_clear(arena);
	free(arena);
}

struct xr_arena *xr_scratch_new(void)
{
	struct xr_arena *arena = xr_arena_new();

	arena->older_scratch = newest_scratch;
	return newest_scratch = arena;
}

struct xr_arena *xr_scratch_newest(void)
{
	return newest_scratch;
}

void xr_scratch_unwind(const struct xr_arena *kept)
{
	while (newest_scratch != kept) {
		struct xr_arena *arena = newest_scratch;

		newest_scratch = arena->older_scratch;
		xr_arena_free(arena);
	}
}

void xr_scratch_drop(struct xr_arena *const *arena)
{
	xr_scratch_unwind((*arena)->older_scratch);
}

static void release_arena(void *arena)
{
	xr_arena_free(arena);
}

struct xr_arena *xr_arena_child(struct xr_arena *parent)
{
	struct xr_arena *child = xr_arena_new();

	child->is_frugal = parent->is_frugal;
	xr_arena_defer(parent, release_arena, child);
	return child;
}

void xr_arena_inherit(struct xr_arena *heir, struct xr_arena *arena)
{
	*xr_arena_child(heir) = *arena;
	forget_contents(arena);
}

void xr_arena_defer(struct xr_arena *arena, void (*release)(void *), void *resource)
{
	struct deferred *call = malloc(sizeof(*call));

	if (!call) {
		release(resource);
		xr_out_of_memory();
	}
	*call = (struct deferred){ arena->deferred, release, resource };
	arena->deferred = call;
}

/* Faulting a kernel's tables in 4 KiB at a time would cost more than filling them. */
static struct block *map_huge_block(size_t size)
{
	size_t mapping_size = size + 2 * (size_t)HUGE_PAGE;
	char *mapping = mmap(NULL, mapping_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (mapping == MAP_FAILED)
		return NULL;
	madvise(mapping, mapping_size, MADV_HUGEPAGE);
	struct block *block = (void *)(mapping + (-(uintptr_t)mapping & (HUGE_PAGE - 1)));

	block->mapping = mapping;
	block->mapping_size = mapping_size;
	return block;
}

static void *add_block(struct xr_arena *arena, size_t size)
{
	bool is_huge = !XR_IS_SANITIZED && size >= HUGE_PAGE / 4 && !arena->is_frugal;
	struct block *block = is_huge ? map_huge_block(sizeof(*block) + size) : calloc(1, sizeof(*block) + size);

	if (!block)
		xr_out_of_memory();
	block->next = arena->blocks;
	arena->blocks = block;
	return block->data;
}

void *xr_alloc(struct xr_arena *arena, size_t count, size_t size)
{
	const size_t alignment = _Alignof(max_align_t);
	size_t total;

	if (__builtin_mul_overflow(count, size, &total) || total > SIZE_MAX / 2)
		xr_out_of_memory();
	if (total + 1 > SHARED_BLOCK_SIZE / 4)
		return add_block(arena, total);
	total = XR_MAX(alignment, (total + alignment - 1) & ~(alignment - 1));
	if (total > arena->spare_size) {
		size_t room = XR_MAX(arena->room * GROWTH, (size_t)FIRST_BLOCK_SIZE);

		room = arena->room = XR_MIN(total > room ? room * GROWTH * GROWTH : room, (size_t)SHARED_BLOCK_SIZE);
		arena->spare = add_block(arena, room);
		arena->spare_size = room;
	}
	void *memory = arena->spare;
	arena->spare += total;
	arena->spare_size -= total;
	return memory;
}

void *xr_memdup(struct xr_arena *arena, const void *data, size_t size)
{
	void *copy = xr_alloc(arena, size, 1);

	return size ? memcpy(copy, data, size) : copy;
}

void *xr_grow(struct xr_arena *arena, void *items, size_t count, size_t *capacity, size_t extra, size_t item_size)
{
	if (items && extra <= *capacity - count)
		return items;
	if (extra > SIZE_MAX / 2 - count)
		xr_out_of_memory();
	size_t wanted = XR_MAX(count + extra, count * 2);
	void *larger = xr_alloc(arena, wanted, item_size);

	*capacity = wanted;
	return items ? memcpy(larger, items, count * item_size) : larger;
}

void xr_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *))
{
	if (count > 1) /* qsort may not be given NULL */
		qsort(items, count, item_size, compare);
}
