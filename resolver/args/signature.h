/* A function's prototype, spelled the same whether DWARF or BTF gave it. */
#pragma once

#include "resolution/site.h"

struct xr_parameter {
	const char *name;   /* "" if it has none */
	const char *c_type; /* "const char *" */
};

struct xr_signature {
	bool known; /* false if the files have no types for this function */
	const char *return_type;
	XR_VEC(struct xr_parameter) parameters;
	bool variadic;
};

/*
 * The prototype in the source of the site's function: inlined copies and clones give that of the function they came
 * from, and a system call gives its named parameters.
 */
enum xr_code xr_site_signature(struct xr_run *run, const struct xr_site *site, struct xr_signature *out);
/* "int name(struct file *file, size_t count)" */
const char *xr_signature_text(struct xr_arena *arena, const struct xr_signature *signature, const char *name);
