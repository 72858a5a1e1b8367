/* Finding the files that hold a binary's DWARF. Only files beside it and folders that the user named are searched. */
#pragma once

#include "target/target.h"

/*
 * Sets object->debug, if it is NULL and a file with the same build id (or, lacking one, the debuglink's checksum)
 * is found. Finding only a stale or damaged one is an error.
 */
enum xr_code xr_find_debug_file(struct xr_target *target, struct xr_object *object, struct xr_error *err);
/* Holds a debug file that was given to the same test. If the binary has neither, a note says so. */
enum xr_code xr_verify_debug_file(struct xr_target *target, const struct xr_object *object, struct xr_error *err);
/* The file that dwz moved part of `debug` to. `*out` is NULL if it names none; not finding it is an error. */
enum xr_code xr_find_dwz_file(struct xr_arena *arena, struct xr_target *target, const struct xr_elf *debug,
			      struct xr_elf **out, struct xr_error *err);
/* The existing files that may be the split DWARF that `debug` names. `comp_dir` may be NULL. */
xr_strings xr_dwo_candidates(struct xr_arena *arena, const struct xr_target *target, const struct xr_elf *debug,
			     const char *comp_dir, const char *name);
/* The same for .dwp files: any that was given, and those named after the binary. */
xr_strings xr_dwp_candidates(struct xr_arena *arena, const struct xr_target *target, const struct xr_elf *debug);
/* Adds a file that was found to target->inputs. */
void xr_note_debug_input(struct xr_target *target, const char *path);
