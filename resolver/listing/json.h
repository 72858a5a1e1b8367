/* What the JSON of the commands that look something up has in common. docs/COMMAND.schema.json describes each. */
#pragma once

#include "base/json.h"
#include "base/messages.h"
#include "query/where.h"

struct xr_json_listing {
	struct xr_text *out;
	json_t *head; /* the document's keys, but for its one long array */
};

/* `messages` are the command's, and go in the head. */
struct xr_json_listing xr_json_listing_new(struct xr_arena *arena, const char *format, bool failed,
					   const struct xr_messages *messages, struct xr_text *out);

typedef void xr_json_filler(struct xr_arena *arena, const void *item, json_t *object);

/* Writes the document, with an object for each item under `key`. It holds only one of those as a tree at a time. */
void xr_json_listing_write(const struct xr_json_listing *listing, const char *key, const void *items, size_t count,
			   size_t item_size, xr_json_filler *fill);
#define XR_JSON_LIST(listing, key, vec, fill)                                                                          \
	xr_json_listing_write(listing, key, (vec)->items, (vec)->count, sizeof(*(vec)->items), fill)

/* The keys that `where` and `decode` share. */
void xr_json_set_place(struct xr_arena *arena, json_t *object, const struct xr_whereabouts *place);
/* As xr_json_text, but tabs stay. */
json_t *xr_json_line(struct xr_arena *arena, const char *line);
