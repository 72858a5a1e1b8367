/* One file of a target, recognised by content. */
#pragma once

#include "image/image.h"
#include "input/package.h"

#include <stdatomic.h>

enum xr_piece_kind {
	XR_PIECE_UNKNOWN,
	XR_PIECE_KERNEL, /* ELF: whole, stripped or debug-only */
	XR_PIECE_IMAGE,
	XR_PIECE_MODULE,
	XR_PIECE_USER,
	XR_PIECE_MAP,
	XR_PIECE_CONFIG,
	XR_PIECE_BTF,
	XR_PIECE_SHARED_DWARF, /* of dwz or split DWARF, which the file that refers to it finds */
};

/* Of two builds of one module, the earlier rank wins. */
enum xr_piece_rank {
	XR_RANK_NAMED,	/* the user gave this very file */
	XR_RANK_UPDATE, /* in updates/, which modprobe prefers */
	XR_RANK_FOUND,	/* in a folder or package */
	XR_RANK_SYSROOT_UPDATE,
	XR_RANK_SYSROOT,
};

/* Each file is held to the limit on expansion, but a package or folder of many small bombs must be too. */
struct xr_allowance {
	atomic_size_t spent_kib;
	uint64_t size;
	unsigned free_ratio; /* what a file unpacks to within this many times its size costs nothing */
};

struct xr_piece {
	enum xr_piece_kind kind;
	enum xr_piece_rank rank;
	const char *origin;  /* the path that the user gave: one pointer for all that it holds */
	const char *place;   /* its path on disk or in its package; "" for standard input */
	const char *release; /* as its place suggests, or NULL */
	/* A module in a tree may be still compressed, or without bytes until file.path is read. */
	struct xr_file file;
	struct xr_elf *elf;
	struct xr_image *image;
	const struct xr_member *whole;	    /* where to read it again, if `file` lacks its DWARF or all its bytes */
	struct xr_passed_over *passed_over; /* for a module that -m left in its package: see xr_gather_passed_over */
	const char *build_id;		    /* in hex, for a program that is still in its package */
	struct xr_allowance *allowance;	    /* shared with the others of its package or folder; NULL for a named file */
};

typedef XR_VEC(struct xr_piece) xr_pieces;

/* Sets `kind`, and `elf` for an ELF file, from piece->file. An unknown kind is no error. */
enum xr_code xr_piece_recognise(struct xr_arena *arena, struct xr_piece *piece, struct xr_error *err);
/* Counts `unpacked` bytes, made from `packed` ones, against piece->allowance. Threads may share it. */
enum xr_code xr_piece_charge(const struct xr_piece *piece, uint64_t packed, uint64_t unpacked, struct xr_error *err);
/* Replaces piece->file.bytes with what they unpack to, and charges for that. */
enum xr_code xr_piece_decompress(struct xr_arena *arena, struct xr_piece *piece, size_t jobs, struct xr_error *err);
/* Says why a piece is of no use. */
enum xr_code xr_piece_refuse(const struct xr_piece *piece, struct xr_error *err);
/* Opens a module that was only listed, leaving the piece as it is. */
enum xr_code xr_piece_open_module(struct xr_arena *arena, const struct xr_piece *piece, struct xr_elf **out,
				  struct xr_error *err);
/* Sets piece->image, once. */
enum xr_code xr_piece_unpack_image(struct xr_arena *arena, struct xr_piece *piece, struct xr_error *err);

/* A kernel's banner, found without its symbols; NULL for a debug-only file. */
const char *xr_elf_banner(struct xr_arena *arena, const struct xr_elf *kernel);
/* The release in a module's vermagic, or NULL. */
const char *xr_module_release(struct xr_arena *arena, const struct xr_elf *module);
