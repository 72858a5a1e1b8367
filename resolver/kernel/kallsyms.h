/* Names as the running kernel sees them, which is less than the files list. */
#pragma once

#include "kernel/verdict.h"

struct xr_name_match {
	struct xr_object *object; /* of the symbol that the kernel finds first; NULL if it finds none */
	const struct xr_symbol *symbol;
	size_t count;
	bool doubtful;			  /* the files cannot show that kallsyms lists it so */
	const struct xr_symbol *unlisted; /* the files have the name, but kallsyms leaves it out */
};

/* Within one object. A module's init symbols are found, though they vanish once it has loaded. */
struct xr_name_match xr_kallsyms_find_in(struct xr_target *target, struct xr_object *object, const char *name);
/* In vmlinux and every module given, as if all were loaded. */
enum xr_code xr_kallsyms_find(struct xr_arena *arena, struct xr_target *target, const char *name,
			      struct xr_name_match *out, struct xr_error *err);
/* The same, but it counts the modules' namesakes even if the kernel seeks a name in vmlinux first. */
enum xr_code xr_kallsyms_find_all(struct xr_arena *arena, struct xr_target *target, const char *name,
				  struct xr_name_match *out, struct xr_error *err);
/* What follows "kallsyms has no NAME". */
const char *xr_kallsyms_why_absent(const struct xr_name_match *match);
bool xr_is_module_init(const struct xr_object *object, uint64_t address);
