#include "base/suggest.h"

#include "base/text.h"

enum {
	MAX_COMPARED_LENGTH = 127,
	MOST_EDITS = 4,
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

/* Each letter of `b` that `a` lacks takes an edit, which rules most names out at little cost. */
static bool letters_are_close(const char *a, const char *b, size_t most)
{
	int8_t surplus[64] = { 0 };
	size_t unmatched = 0;

	for (; *a; a++)
		surplus[*a & 63]++;
	for (; *b; b++)
		if (surplus[*b & 63]-- <= 0 && ++unmatched > most)
			return false;
	return true;
}

/* Whether they differ in the last word alone, as security_bpf_map_alloc and security_bpf_map_create do. */
static bool shares_long_stem(const char *wanted, const char *name)
{
	size_t same = 0;

	while (wanted[same] && wanted[same] == name[same])
		same++;
	return same >= 3 * SHORTEST_STEM && !strchr(wanted + same, '_') && !strchr(name + same, '_');
}

/* Lower is nearer; 0 means too far. */
static unsigned distance(const char *wanted, const char *name, size_t worst_kept)
{
	size_t wanted_length = strlen(wanted), length = strlen(name);
	size_t gap = XR_MAX(wanted_length, length) - XR_MIN(wanted_length, length);
	size_t most = XR_MIN(XR_MAX(wanted_length / 3, (size_t)1), XR_MIN(worst_kept, (size_t)MOST_EDITS));

	if (XR_MAX(wanted_length, length) > MAX_COMPARED_LENGTH)
		return 0;
	/* A rename often adds or drops a word: foo becomes __foo or foo_noprof. */
	if (gap > 2 && XR_MIN(wanted_length, length) >= XR_MAX((size_t)SHORTEST_STEM, gap) &&
	    (length > wanted_length ? strstr(name, wanted) : strstr(wanted, name)))
		return (unsigned)(2 + gap / 4);
	if (gap <= most && letters_are_close(wanted, name, most)) {
		size_t edits = edit_distance(wanted, wanted_length, name, length, most);

		if (edits <= most)
			return (unsigned)edits;
	}
	return shares_long_stem(wanted, name) ? MOST_EDITS : 0;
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
