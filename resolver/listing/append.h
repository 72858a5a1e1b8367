/* For long listings, these spare the cost of xr_escaped and of a format. */
#pragma once

#include "base/text.h"

void xr_text_add_escaped(struct xr_text *text, const char *string);
void xr_text_add_number(struct xr_text *text, uint64_t number, unsigned base);
/* Escapes all but tabs. */
void xr_text_add_keeping_tabs(struct xr_arena *scratch, struct xr_text *text, struct xr_bytes bytes);
