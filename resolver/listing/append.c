#include "listing/append.h"

void xr_text_add_escaped(struct xr_text *text, const char *string)
{
	size_t length = strlen(string);
	bool is_plain = true;

	for (size_t i = 0; i < length; i++)
		is_plain &= string[i] >= ' ' && string[i] <= '~';
	if (is_plain) {
		xr_text_append(text, string, length);
		return;
	}
	XR_SCRATCH(scratch);

	xr_text_add(text, xr_escaped(scratch, string));
}

void xr_text_add_number(struct xr_text *text, uint64_t number, unsigned base)
{
	char digits[sizeof(number) * 8];
	size_t first = sizeof(digits);

	do
		digits[--first] = "0123456789abcdef"[number % base];
	while (number /= base);
	xr_text_append(text, digits + first, sizeof(digits) - first);
}

/* A NUL ends a string, so what lies between them is escaped on its own. */
void xr_text_add_keeping_tabs(struct xr_arena *scratch, struct xr_text *text, struct xr_bytes bytes)
{
	for (char *at = xr_strndup(scratch, (const char *)bytes.data, bytes.size), *end = at + bytes.size; at < end;
	     at++) {
		size_t run = strcspn(at, "\t");
		bool is_tab = at[run] == '\t';

		at[run] = '\0';
		xr_text_add_escaped(text, at);
		at += run;
		if (at < end)
			xr_text_add(text, is_tab ? "\t" : "\\x00");
	}
}
