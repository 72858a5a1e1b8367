/*
 * Each needle's anchor pair sets one bit in two tables, one for each of its bytes; a position is worth a
 * closer look only if both of its bytes have the same bit set. With AVX2 the tables are split by nibble, so that a
 * shuffle looks up 32 positions at once, at a cost that does not depend on the number of needles.
 */
#include "raw_dwarf/byte_search.h"

#include <string.h>

#if defined(__x86_64__) || defined(__i386__)
#define HOST_MAY_HAVE_AVX2
#include <immintrin.h>
#endif

enum {
	BLOCK = 64,
	FILTER_BITS = 12,
};

/* The caller has checked that a byte follows `position`. */
static bool matches_at(struct xr_bytes haystack, size_t position, const xr_needles *needles)
{
	XR_EACH (needle, needles)
		if (memcmp(haystack.data + position, needle->bytes.data + needle->anchor, 2) == 0 &&
		    position >= needle->anchor &&
		    xr_bytes_start_with(xr_slice_from(haystack, position - needle->anchor), needle->bytes.data,
					needle->bytes.size))
			return true;
	return false;
}

static size_t search_bytewise(struct xr_bytes haystack, size_t from, size_t to, const xr_needles *needles)
{
	for (size_t position = from; position < XR_MIN(to, haystack.size - 1); position++)
		if (matches_at(haystack, position, needles))
			return position;
	return SIZE_MAX;
}

/* The compiler makes SSE2, NEON or plain words of these. */
typedef uint8_t lanes __attribute__((vector_size(16)));

static bool block_has_pair(const uint8_t *block, const xr_needles *needles)
{
	lanes hits = { 0 }, first, second;
	uint64_t halves[2];

	XR_EACH (needle, needles) {
		const uint8_t *pair = needle->bytes.data + needle->anchor;

		for (size_t i = 0; i < BLOCK; i += sizeof(lanes)) {
			memcpy(&first, block + i, sizeof(first));
			memcpy(&second, block + i + 1, sizeof(second));
			hits |= (lanes)((first == pair[0]) & (second == pair[1]));
		}
	}
	memcpy(halves, &hits, sizeof(halves));
	return (halves[0] | halves[1]) != 0;
}

static size_t search_portably(struct xr_bytes haystack, size_t position, const xr_needles *needles)
{
	for (; position + BLOCK < haystack.size; position += BLOCK) {
		if (!block_has_pair(haystack.data + position, needles))
			continue;
		size_t found = search_bytewise(haystack, position, position + BLOCK, needles);

		if (found != SIZE_MAX)
			return found;
	}
	return search_bytewise(haystack, position, haystack.size, needles);
}

#ifdef HOST_MAY_HAVE_AVX2
#define AVX2 __attribute__((target("avx2")))

struct nibble_tables {
	__m256i low, high;
};

AVX2 static struct nibble_tables make_tables(const xr_needles *needles, size_t byte_of_pair)
{
	uint8_t low[16] = { 0 }, high[16] = { 0 };

	for (size_t i = 0; i < needles->count; i++) {
		uint8_t byte = needles->items[i].bytes.data[needles->items[i].anchor + byte_of_pair];
		uint8_t bit = (uint8_t)(1 << i * 8 / needles->count); /* neighbours share one */

		low[byte & 15] |= bit;
		high[byte >> 4] |= bit;
	}
	return (struct nibble_tables){ _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)low)),
				       _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)high)) };
}

AVX2 static inline __m256i look_up(const struct nibble_tables *tables, const uint8_t *at)
{
	__m256i bytes = _mm256_loadu_si256((const void *)at), nibble = _mm256_set1_epi8(15);

	return _mm256_shuffle_epi8(tables->low, bytes & nibble) &
	       _mm256_shuffle_epi8(tables->high, _mm256_srli_epi16(bytes, 4) & nibble);
}

/* A bit for each of 32 positions. */
AVX2 static inline uint64_t candidates(const struct nibble_tables pair[2], const uint8_t *at)
{
	__m256i shared = look_up(&pair[0], at) & look_up(&pair[1], at + 1);

	return ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(shared, _mm256_setzero_si256()));
}

AVX2 static inline uint64_t candidates_in_block(const struct nibble_tables pair[2], const uint8_t *block)
{
	return candidates(pair, block) | candidates(pair, block + 32) << 32;
}

/* Needles that share a bit let through pairs that none of them has. This has a bit for the hash of each one's pair. */
struct pair_filter {
	uint8_t bits[1 << (FILTER_BITS - 3)];
};

static unsigned hash_of_pair(const uint8_t *pair)
{
	return (pair[0] | (unsigned)pair[1] << 8) * 0x9e3779b1U >> (32 - FILTER_BITS);
}

static inline size_t first_match(struct xr_bytes haystack, size_t position, uint64_t hits, const xr_needles *needles,
				 const struct pair_filter *filter)
{
	for (; hits; hits &= hits - 1) {
		size_t at = position + (size_t)__builtin_ctzll(hits);
		unsigned hash = hash_of_pair(haystack.data + at);

		if (filter->bits[hash / 8] >> hash % 8 & 1 && matches_at(haystack, at, needles))
			return at;
	}
	return SIZE_MAX;
}

AVX2 static size_t search_with_avx2(struct xr_bytes haystack, size_t position, const xr_needles *needles)
{
	const struct nibble_tables pair[2] = { make_tables(needles, 0), make_tables(needles, 1) };
	const size_t ahead = 2048; /* the processor's own prefetching stops at each page */

	if (haystack.size <= BLOCK)
		return search_bytewise(haystack, position, haystack.size, needles);
	const size_t last = haystack.size - 1 - BLOCK;
	struct pair_filter filter = { 0 };

	XR_EACH (needle, needles) {
		unsigned hash = hash_of_pair(needle->bytes.data + needle->anchor);

		filter.bits[hash / 8] |= (uint8_t)(1 << hash % 8);
	}
	for (; position < last; position += BLOCK) {
		__builtin_prefetch((const void *)((uintptr_t)haystack.data + position + ahead));
		uint64_t hits = candidates_in_block(pair, haystack.data + position);
		size_t found = hits ? first_match(haystack, position, hits, needles, &filter) : SIZE_MAX;

		if (found != SIZE_MAX)
			return found;
	}
	/* The last block overlaps what was searched. */
	if (position - last >= BLOCK)
		return SIZE_MAX;
	return first_match(haystack, position, candidates_in_block(pair, haystack.data + last) >> (position - last),
			   needles, &filter);
}
#endif

size_t xr_search_with(enum xr_search_method method, struct xr_bytes haystack, size_t from, const xr_needles *needles)
{
	if (!needles->count || from >= haystack.size)
		return SIZE_MAX;
#ifdef HOST_MAY_HAVE_AVX2
	if (method == XR_SEARCH_FASTEST && __builtin_cpu_supports("avx2"))
		return search_with_avx2(haystack, from, needles);
#endif
	(void)method;
	return search_portably(haystack, from, needles);
}
