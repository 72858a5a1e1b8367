/* Where Go, Rust and C++ keep values otherwise than C does. */
#pragma once

#include "args/scope.h"

/* Why it cannot be read as a string, if it is text that has a length and no NUL at its end; else NULL. */
const char *xr_why_counted_text(struct xr_arg_scope *scope, const struct xr_c_value *value);
/* Gives `$retval`, untyped so far, the type of a Go function's first result. Go's DWARF lists those as variables. */
bool xr_type_go_result(struct xr_arg_scope *scope, struct xr_word word, struct xr_c_value *value);
