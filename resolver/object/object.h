/* One binary of a target, with all that its files say of it. */
#pragma once

#include "base/map.h"
#include "base/range.h"
#include "object/symtab.h"

enum xr_object_kind {
	XR_OBJECT_KERNEL,
	XR_OBJECT_MODULE,
	XR_OBJECT_USER,
};

/* Bytes of a boot image, at their link address. */
struct xr_region {
	uint64_t address;
	struct xr_bytes bytes;
};

struct xr_object {
	struct xr_arena *arena; /* for whatever is loaded on demand */
	enum xr_object_kind kind;
	const char *name;      /* "vmlinux", a module's name with underscores, or a user binary's base name */
	const char *file_name; /* its main file, for messages */
	struct xr_arch arch;
	struct xr_bytes build_id;

	struct xr_elf *elf;   /* the file with the code; NULL for a map, an image or a debug-only file */
	struct xr_elf *debug; /* a file with its DWARF, which may be `elf`; see xr_dwarf_of for the search */
	XR_VEC(struct xr_region) regions; /* used when there is no `elf`; already relocated */
	const struct xr_symtab *symtab;	  /* never NULL */
	struct xr_bytes btf;
	const struct xr_member *packed_debug; /* a file with its DWARF that is still in its package */

	struct xr_code_marks *code_marks; /* loaded on demand: see embedded_data.h */

	/* Higher layers keep what they load on demand here. */
	struct xr_dwarf *dwarf;
	struct xr_name_index *function_names;
	struct xr_btf *btf_types;
	struct xr_frames *frames;
	struct xr_code_relocations *code_relocations;
	struct xr_kernel_tables *tables;
	struct xr_hidden_jump_index *hidden_jumps;
	struct xr_map endings, call_outlines, per_cpu_members;
	struct xr_map *crowded_names;
	struct xr_syscall_table *syscalls;
	struct xr_user_cache *user;
};

/* The file whose section headers describe it: `elf`, else `debug`, else NULL. */
const struct xr_elf *xr_object_layout(const struct xr_object *object);
/* Takes from its package what `debug` lacks, or sets it from `packed_debug` if that is all there is. */
enum xr_code xr_object_unpack_debug(struct xr_object *object, struct xr_error *err);
bool xr_object_has_code(const struct xr_object *object);
/* From `address` to the end of its section or region, as in the file. Empty if the files lack it. */
struct xr_bytes xr_object_bytes(const struct xr_object *object, uint64_t address);
/* `size` bytes at `address` with relocations applied. Empty if the files lack any of them. */
enum xr_code xr_object_table(struct xr_arena *arena, const struct xr_object *object, uint64_t address, uint64_t size,
			     struct xr_bytes *out, struct xr_error *err);
/* The address of the lowest symbol of this name. */
bool xr_object_address_of(const struct xr_object *object, const char *name, uint64_t *out);
/* From one symbol to another. False, leaving `*out` alone, if either is missing or they are out of order. */
bool xr_object_range(const struct xr_object *object, const char *start, const char *end, struct xr_range *out);
/* As xr_symtab_containing, but never across the end of a section. */
const struct xr_symbol *xr_object_symbol_at(const struct xr_object *object, uint64_t address);
/* Where the symbol ends for the kernel: at the next symbol, or the end of its section. */
uint64_t xr_object_symbol_end(const struct xr_object *object, const struct xr_symbol *symbol);
/* "foo+12" or "mod:foo+12", for messages; not always a place that the kernel takes. */
const char *xr_object_describe(struct xr_arena *arena, const struct xr_object *object, uint64_t address);
