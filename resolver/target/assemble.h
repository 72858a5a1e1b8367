/* Putting the files of one binary together, and refusing those that disagree. */
#pragma once

#include "object/symbol_map.h"
#include "target/piece.h"
#include "target/target.h"

typedef XR_VEC(struct xr_symbol_map) xr_symbol_maps;

struct xr_object *xr_object_new(struct xr_arena *arena, enum xr_object_kind kind, const char *name);

/* The first file sets the target's architecture, if --arch agrees, and later ones must have the same. */
enum xr_code xr_agree_on_arch(struct xr_target *target, struct xr_arch arch, const char *file, struct xr_error *err);
/* The same once it is set. Any thread may ask. */
enum xr_code xr_require_same_arch(const struct xr_target *target, struct xr_arch arch, const char *file,
				  struct xr_error *err);
/* XR_E_MISMATCH, naming both files, unless they are of one build. */
enum xr_code xr_require_same_build(const struct xr_elf *known, const struct xr_elf *other, struct xr_error *err);
/* Makes `elf` the object's code, its debug file or both, unless a better file is that already. */
enum xr_code xr_object_add_elf(struct xr_target *target, struct xr_object *object, struct xr_elf *elf,
			       struct xr_error *err);
/*
 * Once all its files are added: sets a kernel's or module's `symtab` from the one that has .symtab, looking for a
 * debug file if none has. It stays NULL if that fails. `*file` is the file's name.
 */
enum xr_code xr_object_load_symbols(struct xr_target *target, struct xr_object *object, const char **file,
				    struct xr_error *err);

/* For symbols that came without an ELF header: nothing but a few names shows what they are for. */
enum xr_code xr_require_symbols_of_arch(const struct xr_target *target, struct xr_error *err);
/* Sets target->main and the architecture from vmlinux, images and maps. `main` stays NULL if there are none. */
enum xr_code xr_assemble_kernel(struct xr_target *target, xr_pieces *pieces, const xr_symbol_maps *maps,
				struct xr_error *err);
