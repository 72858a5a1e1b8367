/* A script's text: comments and the preprocessor's lines, and the tokens of a body. */
#pragma once

#include "base/map.h"
#include "base/text.h"

enum xr_token_kind {
	XR_TOKEN_END,
	XR_TOKEN_WORD, /* a name, $variable or @map */
	XR_TOKEN_NUMBER,
	XR_TOKEN_STRING, /* without its quotes */
	XR_TOKEN_SIGN,
};

struct xr_script_token {
	enum xr_token_kind kind;
	const char *text;
	unsigned line;
};

/* Its brackets match, and it ends with XR_TOKEN_END. */
typedef XR_VEC(struct xr_script_token) xr_tokens;

enum xr_condition {
	XR_HOLDS,
	XR_FAILS,
	XR_MAY_HOLD,
};

struct xr_scanner {
	struct xr_arena *arena;
	const char *at, *end;
	unsigned line;
	const char *problem; /* the first; then the scanner is at the end */
	unsigned problem_line;

	/* Conditions bear only on the C before the probes, which bpftrace gives to clang. */
	XR_VEC(enum xr_condition) conditions;
	size_t failing;	       /* how many of those fail */
	bool has_headers;      /* of the kernel */
	bool has_includes;     /* of any kind, or imports: they may define any constant */
	struct xr_map defines; /* the text of each #define */
};

struct xr_scanner xr_scanner_of(struct xr_arena *arena, struct xr_bytes text);
XR_PRINTF(3, 4) void xr_scanner_fail(struct xr_scanner *scanner, unsigned line, const char *format, ...);
/* Skips to the next token, and gives its first character; 0 at the end. */
char xr_scanner_peek(struct xr_scanner *scanner);
struct xr_script_token xr_scan_token(struct xr_scanner *scanner);
/* Up to the end of the next block in braces. */
xr_tokens xr_scan_block(struct xr_scanner *scanner);

static inline bool xr_token_is(const struct xr_script_token *token, const char *text)
{
	return token->kind != XR_TOKEN_STRING && xr_equal(token->text, text);
}
