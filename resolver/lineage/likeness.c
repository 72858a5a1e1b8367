#include "lineage/likely.h"

enum {
	MAX_COMPARED_LENGTH = 128,
	MAX_WORDS = 16,
};

struct words {
	uint64_t hashes[MAX_WORDS];
	size_t count;
};

/* Functions on pages become ones on folios, and their words often change places then: lock_page, folio_lock. */
static uint64_t hash_of_word(const char *word, size_t length)
{
	bool is_folio = length >= strlen("folio") && xr_starts_with(word, "folio");

	if (is_folio && length == strlen("folio"))
		return xr_hash("page", strlen("page"));
	if (is_folio && length == strlen("folios") && word[length - 1] == 's')
		return xr_hash("pages", strlen("pages"));
	return xr_hash(word, length);
}

static struct words words_of(const char *name, size_t length)
{
	struct words words = { 0 };

	for (size_t start = 0, end = 0; start < length && words.count < MAX_WORDS; start = ++end) {
		while (end < length && name[end] != '_')
			end++;
		if (end > start)
			words.hashes[words.count++] = hash_of_word(name + start, end - start);
	}
	return words;
}

static size_t shared_words(const struct words *a, struct words b)
{
	size_t shared = 0;

	for (size_t i = 0; i < a->count; i++)
		for (size_t j = 0; j < b.count; j++)
			if (a->hashes[i] == b.hashes[j]) {
				b.hashes[j] = b.hashes[--b.count];
				shared++;
				break;
			}
	return shared;
}

/* The length of the longest common subsequence. */
static size_t shared_letters(const char *a, size_t a_length, const char *b, size_t b_length)
{
	uint8_t row[MAX_COMPARED_LENGTH + 1] = { 0 };

	for (size_t i = 0; i < a_length; i++) {
		uint8_t diagonal = 0;

		for (size_t j = 0; j < b_length; j++) {
			uint8_t above = row[j + 1];

			row[j + 1] = (uint8_t)(a[i] == b[j] ? diagonal + 1 : XR_MAX(above, row[j]));
			diagonal = above;
		}
	}
	return row[b_length];
}

int xr_name_likeness(const char *a, const char *b)
{
	size_t a_length = strnlen(a, MAX_COMPARED_LENGTH), b_length = strnlen(b, MAX_COMPARED_LENGTH), prefix = 0;
	struct words a_words = words_of(a, a_length), b_words = words_of(b, b_length);

	if (!a_words.count || !b_words.count)
		return 0;
	/* The first words name the subsystem and the object, which a rename seldom changes. */
	while (prefix < XR_MIN(a_words.count, b_words.count) && a_words.hashes[prefix] == b_words.hashes[prefix])
		prefix++;
	return (int)((100 * shared_words(&a_words, b_words) + 20 * prefix) / (a_words.count + b_words.count) +
		     80 * shared_letters(a, a_length, b, b_length) / (a_length + b_length));
}

bool xr_has_every_word(const char *name, const char *of)
{
	struct words words = words_of(name, strnlen(name, MAX_COMPARED_LENGTH));
	struct words wanted = words_of(of, strnlen(of, MAX_COMPARED_LENGTH));

	return shared_words(&wanted, words) == wanted.count;
}

bool xr_is_slip(const char *a, const char *b)
{
	size_t a_length = strnlen(a, MAX_COMPARED_LENGTH), b_length = strnlen(b, MAX_COMPARED_LENGTH);

	return shared_letters(a, a_length, b, b_length) + 1 >= XR_MAX(a_length, b_length);
}

/*
 * A name with another first word is most often another subsystem's: xfs_file_open did not become ext4_file_open.
 * It counts only if words were just added or dropped, or a key slipped.
 */
bool xr_names_are_related(const char *a, const char *b)
{
	size_t a_length = strnlen(a, MAX_COMPARED_LENGTH), b_length = strnlen(b, MAX_COMPARED_LENGTH);
	struct words a_words = words_of(a, a_length), b_words = words_of(b, b_length);

	return a_words.hashes[0] == b_words.hashes[0] ||
	       shared_words(&a_words, b_words) == XR_MIN(a_words.count, b_words.count) || xr_is_slip(a, b);
}

uint64_t xr_word_mask(const char *name, size_t length)
{
	struct words words = words_of(name, length);
	uint64_t mask = 0;

	for (size_t i = 0; i < words.count; i++)
		mask |= 1ULL << (words.hashes[i] >> 32 & 63);
	return mask;
}
