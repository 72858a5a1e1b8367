/* What the JSON formats share. Like json_pack's "o", these take over the values that they are given. */
#pragma once

#include "base/text.h"

#include <jansson.h>

/* Ties a value to the arena. */
void xr_json_keep(struct xr_arena *arena, json_t *value);
/* A document's outermost object, with its `format` and `version`. The arena owns it. */
json_t *xr_json_document(struct xr_arena *arena, const char *format, int version);
void xr_json_write(struct xr_text *out, const json_t *document);
void xr_json_write_line(struct xr_text *out, const json_t *document);

/* Each returns `value`, now owned by its parent, so that a tree is built from the top and never leaks. */
json_t *xr_json_set(json_t *object, const char *key, json_t *value);
json_t *xr_json_append(json_t *array, json_t *value);

/* Escaped as for a terminal, since JSON cannot hold arbitrary bytes. NULL gives null. */
json_t *xr_json_text(struct xr_arena *arena, const char *string);
void xr_json_set_texts(struct xr_arena *arena, json_t *object, const char *key, const xr_strings *strings);
