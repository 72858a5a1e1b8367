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
