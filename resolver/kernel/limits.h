/* The limits of the kernel's definition grammar. */
#pragma once

enum {
	XR_MAX_EVENT_NAME = 63, /* groups too */
	XR_MAX_SYMBOL_NAME = 511,
	XR_MAX_ARG_NAME = 32,
	XR_MAX_ARG_TEXT = 63, /* after the `=`, with the type */
	XR_MAX_ARGS = 128,
	XR_MAX_LINE = 4093,
	XR_MAX_FETCH_SLOTS = 15,
	XR_MAX_ARRAY_LENGTH = 64,
	XR_MAX_ACTIVE = 4096,
};
