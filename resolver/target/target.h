/* A target: one kernel with its modules, or one user binary, put together from the files given. */
#pragma once

#include "base/messages.h"
#include "base/suggest.h"
#include "object/object.h"

typedef XR_VEC(struct xr_object *) xr_objects;

/* How the lines of the command that is running reach the kernel. */
enum xr_delivery {
	XR_AS_LINES,
	XR_BY_SCRIPT, /* which checks the device first */
	XR_ON_COMMAND_LINE,
	XR_IN_BOOTCONFIG,
};

static inline bool xr_delivers_at_boot(enum xr_delivery delivery)
{
	return delivery == XR_ON_COMMAND_LINE || delivery == XR_IN_BOOTCONFIG;
}

struct xr_target {
	struct xr_arena *arena;	     /* owns everything, the target included */
	struct xr_target_opts opts;  /* a deep copy; `label` is never NULL */
	struct xr_arch arch;	     /* always known once it has loaded, for its objects too */
	struct xr_object *main;	     /* vmlinux or the user binary; NULL if only modules were given */
	const char *release;	     /* `uname -r`, or NULL */
	struct xr_bytes config;	     /* a .config that was given or is embedded; see xr_target_config */
	xr_strings inputs;	     /* every file on disk that was read, for --depfile */
	struct xr_messages messages; /* notes from loading; every command passes them on */

	const char *symbols_file; /* the file that gave `main` its symbols */
	/* A kallsyms with addresses that was given, and how far they lie from those of `main`. */
	const struct xr_symbol_map *saved_kallsyms;
	uint64_t saved_shift;
	const char *arch_file;
	const char *release_file; /* NULL if `release` is only what a file's name suggests */
	const char *btf_file;
	const char *config_file;
	bool config_is_given;
	const char *image_file;
	const char *image_format; /* the wrappers of the boot image that was unpacked, or NULL */
	struct xr_modules *modules;
	struct xr_map *settings; /* `config` by name, once it was asked for */
	const char *banner;

	enum xr_delivery delivery;
	bool ran_out_of_memory; /* so what it loads on demand may be half filled */

	/* Higher layers keep what they load on demand here. */
	struct xr_kernel *kernel;
	struct xr_map word_masks; /* of the names of each object's functions */
};

/* `opts` has the current size. The target is built in `arena`, which the caller frees on failure too. */
enum xr_code xr_target_load(struct xr_arena *arena, const struct xr_target_opts *opts, struct xr_target **out,
			    struct xr_error *err);

static inline bool xr_target_is_user(const struct xr_target *target)
{
	return target->main && target->main->kind == XR_OBJECT_USER;
}

/*
 * `main`, and by name the modules that have a symbol for this source name or glob; with opts.module, that one alone.
 * If `function` is NULL, the modules are those with addresses, which a map gave. See also xr_objects_to_search.
 */
enum xr_code xr_target_objects(struct xr_arena *arena, struct xr_target *target, const char *function, xr_objects *out,
			       struct xr_error *err);
/* The modules that have a symbol for this source name, whatever opts.module says. */
enum xr_code xr_target_modules_with(struct xr_arena *arena, struct xr_target *target, const char *name, xr_objects *out,
				    struct xr_error *err);
/* A module by name, whatever opts.module says; NULL if the target has none such. */
enum xr_code xr_target_module(struct xr_target *target, const char *name, struct xr_object **out, struct xr_error *err);
/* How many symbols of this name, of any kind, vmlinux and all the modules given hold. */
enum xr_code xr_target_count_symbol(struct xr_target *target, const char *name, size_t *out, struct xr_error *err);
/* The value of CONFIG_`name`: "n" if it is not set, NULL if there is no config, given or embedded. */
const char *xr_target_config(struct xr_target *target, const char *name);
/* The text of /proc/version, or NULL. */
const char *xr_target_banner(struct xr_target *target);
/* Offers the functions of all modules, unless opts.module leaves them out. Opens none. */
enum xr_code xr_offer_module_functions(struct xr_arena *arena, struct xr_target *target, struct xr_suggester *near,
				       struct xr_error *err);
/* The files of a tree that are not searched, as they are damaged. */
xr_strings xr_target_modules_left_out(struct xr_arena *arena, const struct xr_target *target);
/* The names of all its modules, sorted. Opens none. */
xr_strings xr_target_module_names(struct xr_arena *arena, const struct xr_target *target);
