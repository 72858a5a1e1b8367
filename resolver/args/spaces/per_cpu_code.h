/* The __percpu pointers that no list has, by the code of the site's module, or in vmlinux of its source file. */
#pragma once

#include "args/scope.h"

bool xr_code_shows_per_cpu_member(struct xr_arg_scope *scope, struct xr_type structure, const struct xr_field *member);
bool xr_code_shows_per_cpu_global(struct xr_arg_scope *scope, const struct xr_value_piece *pointer);
/* Whether that code allocates per-CPU memory, and does not show where it keeps it. */
bool xr_code_hides_per_cpu_pointer(struct xr_arg_scope *scope);
