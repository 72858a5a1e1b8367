#include "base/suggest.h"

#include "base/text.h"

enum {
	MAX_COMPARED_LENGTH = 128,
	SHORTEST_STEM = 5,
};

/* Edits that turn `a` into `b`, a swap of neighbours being one; any value over `most` means "more". */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length, size_t most)
{
	uint8_t rows[3][MAX_COMPARED_LENGTH + 1];

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = (uint8_t)j;
	for (size_t i = 1; i <= a_length; i++) {
		uint8_t *row = rows[i % 3];
		const uint8_t *above = rows[(i - 1) % 3], *two_above = rows[(i + 1) % 3];
		size_t least = row[0] = (uint8_t)i;

		for (size_t j = 1; j <= b_length; j++) {
			int cost = XR_MIN(above[j - 1] + (a[i - 1] != b[j - 1]), XR_MIN(above[j], row[j - 1]) + 1);

			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				cost = XR_MIN(cost, two_above[j - 2] + 1);
			row[j] = (uint8_t)cost;
			least = XR_MIN(least, (size_t)cost);
		}
		if (least > most)
			return least;
	}
	return rows[a_length % 3][b_length];
}

/* Whether two names can be within `most` edits, judged by their letters alone. */
static bool letters_are_close(const char *a, const char *b, size_t most)
{
	uint64_t in_a = 0, in_b = 0;

	for (; *a; a++)
		in_a |= 1ULL << (*a & 63);
	for (; *b; b++)
		in_b |= 1ULL << (*b & 63);
	return (size_t)__builtin_popcountll(in_a & ~in_b) <= most && (size_t)__builtin_popcountll(in_b & ~in_a) <= most;
}

/* Lower is nearer; 0 means too far. */
static unsigned distance(const char *wanted, const char *name, size_t worst_kept)
{
	size_t wanted_length = strlen(wanted), length = strlen(name);
	size_t gap = XR_MAX(wanted_length, length) - XR_MIN(wanted_length, length);
	size_t most = XR_MIN(XR_MAX(wanted_length / 3, (size_t)1), worst_kept);

	if (XR_MAX(wanted_length, length) > MAX_COMPARED_LENGTH)
		return 0;
	/* A rename often adds or drops a word: foo becomes __foo or foo_noprof. */
	if (gap > 2 && XR_MIN(wanted_length, length) >= XR_MAX((size_t)SHORTEST_STEM, gap) &&
	    (length > wanted_length ? strstr(name, wanted) : strstr(wanted, name)))
		return (unsigned)(2 + gap / 4);
	if (gap > most || !letters_are_close(wanted, name, most))
		return 0;
	size_t edits = edit_distance(wanted, wanted_length, name, length, most);

	return edits <= most ? (unsigned)edits : 0;
}

void xr_suggest_offer(struct xr_suggester *near, const char *name)
{
	bool full = near->count == XR_MAX_SUGGESTIONS;
	unsigned found = distance(near->wanted, name, full ? near->best[near->count - 1].distance : SIZE_MAX);
	size_t rank = 0;

	if (!found)
		return;
	for (; rank < near->count && near->best[rank].distance <= found; rank++) {
		int order = near->best[rank].distance < found ? -1 : strcmp(near->best[rank].name, name);

		if (order == 0)
			return;
		if (order > 0)
			break;
	}
	if (rank == XR_MAX_SUGGESTIONS)
		return;
	near->count += !full;
	memmove(&near->best[rank + 1], &near->best[rank], (near->count - 1 - rank) * sizeof(near->best[0]));
	near->best[rank].name = name;
	near->best[rank].distance = found;
}

xr_strings xr_suggestions(struct xr_arena *arena, const struct xr_suggester *near)
{
	xr_strings names = { 0 };

	for (size_t i = 0; i < near->count; i++)
		XR_PUSH(arena, &names, xr_strdup(arena, near->best[i].name));
	return names;
}
