/* A kernel without a symbol table: what its boot image, or a stripped vmlinux, gives away. */
#pragma once

#include "object/object.h"

struct xr_image {
	const char *name;
	const char *format;    /* its wrappers, or NULL */
	struct xr_bytes bytes; /* unwrapped */
	struct xr_elf *elf;    /* of `bytes`, if they are an ELF file */
	const char *banner;
	struct xr_arch arch;   /* where an ELF header shows it, or once xr_image_recover has found it */
	const char *arch_name; /* as a wrapper spells it, or NULL */

	/* Set by xr_image_recover. */
	xr_symbol_list symbols; /* in the order of /proc/kallsyms; none if there is no such table */
	bool lacks_relocations; /* so its pointers cannot be trusted */
};

/* `elf` is the file's own ELF header, if it has one. */
enum xr_code xr_image_open(struct xr_arena *arena, const struct xr_file *file, const struct xr_elf *elf,
			   struct xr_image **out, struct xr_error *err);
/* A stripped vmlinux. */
struct xr_image *xr_image_of_elf(struct xr_arena *arena, struct xr_elf *elf);
/* Reads the kernel's own symbol table. `arch_name` may be NULL; it serves for an image that does not say. */
enum xr_code xr_image_recover(struct xr_arena *arena, struct xr_image *image, const char *arch_name,
			      struct xr_error *err);
/*
 * Gives `kernel`, which has its symbols, the image's bytes at their link addresses, and its build id and BTF, as far as
 * they can be found. False if the symbols do not fit the bytes.
 */
bool xr_image_place(struct xr_arena *arena, const struct xr_image *image, struct xr_object *kernel);

/* As the pointers in a copy of memory show it; 0 if they do not. */
uint8_t xr_image_word_size(struct xr_bytes bytes, bool big_endian);
/* Where the first byte of a copy of memory is linked, if its pointers show that. */
bool xr_image_link_address(const struct xr_image *image, struct xr_arch arch, uint64_t *out);
