/* Objects that share a lifetime share an arena. Allocation never returns NULL: see xr_guard. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define XR_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define XR_MIN(a, b) ((a) < (b) ? (a) : (b))
#define XR_MAX(a, b) ((a) > (b) ? (a) : (b))
#define XR_SCOPED(drop) __attribute__((cleanup(drop)))

/* Whether AddressSanitizer is built in. */
#if defined(__SANITIZE_ADDRESS__)
#define XR_IS_SANITIZED 1
#elif defined(__has_feature)
#define XR_IS_SANITIZED __has_feature(address_sanitizer)
#else
#define XR_IS_SANITIZED 0
#endif

/* One thread uses an arena at a time. */
struct xr_arena;

struct xr_arena *xr_arena_new(void);
/* Runs the deferred calls, newest first, then frees the memory. NULL is ignored. */
void xr_arena_free(struct xr_arena *arena);
/* An arena that goes when its parent goes: one for each worker thread, made before they start. */
struct xr_arena *xr_arena_child(struct xr_arena *parent);
/* Moves all that `arena` holds to `heir`, and leaves it empty. */
void xr_arena_inherit(struct xr_arena *heir, struct xr_arena *arena);
/* Frees all that it holds. */
void xr_arena_clear(struct xr_arena *arena);
/* For one of thousands: it and its children take no huge pages, of which a block would waste most. */
void xr_arena_be_frugal(struct xr_arena *arena);
/* Ties a mapping or a library's handle to the arena. Calls `release` at once if memory runs out. */
void xr_arena_defer(struct xr_arena *arena, void (*release)(void *), void *resource);

/* `XR_SCRATCH(name);` declares an arena that goes at the end of its scope, or when memory runs out. */
struct xr_arena *xr_scratch_new(void);
void xr_scratch_drop(struct xr_arena *const *arena);
#define XR_SCRATCH(name) XR_SCOPED(xr_scratch_drop) struct xr_arena *const name = xr_scratch_new()
/* For xr_guard, since longjmp ends no scope: this thread's newest one, and dropping all that came after one. */
struct xr_arena *xr_scratch_newest(void);
void xr_scratch_unwind(const struct xr_arena *kept);

/* Zeroed. Large blocks cost memory only where they are written. */
__attribute__((returns_nonnull, malloc)) void *xr_alloc(struct xr_arena *arena, size_t count, size_t size);
#define XR_NEW(arena, type, count) ((type *)xr_alloc(arena, count, sizeof(type)))
__attribute__((returns_nonnull)) void *xr_memdup(struct xr_arena *arena, const void *data, size_t size);

/* A growing array. All zeros is an empty one; pushing moves the items. */
#define XR_VEC(type)                                                                                                   \
	struct {                                                                                                       \
		type *items;                                                                                           \
		size_t count, capacity;                                                                                \
	}

__attribute__((returns_nonnull)) void *xr_grow(struct xr_arena *arena, void *items, size_t count, size_t *capacity,
					       size_t extra, size_t item_size);

#define XR_RESERVE(arena, vec, extra)                                                                                  \
	((vec)->items = xr_grow(arena, (vec)->items, (vec)->count, &(vec)->capacity, extra, sizeof(*(vec)->items)))

#define XR_PUSH(arena, vec, ...)                                                                                       \
	do {                                                                                                           \
		__typeof__(*(vec)->items) pushed_ = __VA_ARGS__;                                                       \
		if (!(vec)->items || (vec)->count == (vec)->capacity)                                                  \
			XR_RESERVE(arena, vec, 1);                                                                     \
		(vec)->items[(vec)->count++] = pushed_;                                                                \
	} while (0)

/* For one that grew in a scratch arena: only its final size is kept. */
#define XR_KEEP(arena, vec)                                                                                            \
	((vec)->items = xr_memdup(arena, (vec)->items, (vec)->count * sizeof(*(vec)->items)),                          \
	 (vec)->capacity = (vec)->count)

/* `item` points at each element in turn. */
#define XR_EACH(item, vec)                                                                                             \
	for (__typeof__(*(vec)->items) *item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)

void xr_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *));
#define XR_SORT(vec, compare) xr_sort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare)

/* -1, 0 or 1, for comparison functions. */
#define XR_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

typedef XR_VEC(const char *) xr_strings;
typedef XR_VEC(uint64_t) xr_addresses;
