/* The framing of BTF: its header, its strings and the run of its records. types/btf.h gives them meaning. */
#pragma once

#include "base/text.h"

enum xr_btf_kind { /* as in the file */
	XR_BTF_INVALID,
	XR_BTF_INT,
	XR_BTF_POINTER,
	XR_BTF_ARRAY,
	XR_BTF_STRUCT,
	XR_BTF_UNION,
	XR_BTF_ENUM,
	XR_BTF_FORWARD,
	XR_BTF_TYPEDEF,
	XR_BTF_VOLATILE,
	XR_BTF_CONST,
	XR_BTF_RESTRICT,
	XR_BTF_FUNCTION,
	XR_BTF_PROTOTYPE,
	XR_BTF_VARIABLE,
	XR_BTF_SECTION,
	XR_BTF_FLOAT,
	XR_BTF_DECLARATION_TAG,
	XR_BTF_TYPE_TAG,
	XR_BTF_ENUM64,
	XR_BTF_KIND_COUNT, /* and any kind that is newer than these */
};

struct xr_btf_file {
	struct xr_bytes types, strings; /* the last string ends */
	struct xr_bytes layout; /* since Linux 7.3: the size of each kind, so that new ones can be stepped over */
	bool big_endian;
};

struct xr_btf_row {
	unsigned kind; /* enum xr_btf_kind, or newer */
	uint32_t name; /* an offset into the strings; a module's continue those of vmlinux */
	uint32_t size_or_type;
	uint32_t item_count;
	bool flag;
	struct xr_bytes items; /* what follows the fixed part */
	size_t end;	       /* where the next begins */
};

bool xr_is_btf(struct xr_bytes bytes);
/* `name` is the file's, for messages. */
enum xr_code xr_btf_file_open(struct xr_bytes bytes, const char *name, struct xr_btf_file *out, struct xr_error *err);
/* A module's BTF, which only extends the kernel's. */
bool xr_is_split_btf(struct xr_bytes bytes);
/* Split BTF may leave the layout to its base. */
void xr_btf_inherit_layout(struct xr_btf_file *split, const struct xr_btf_file *base);
/* The record at this offset in `types`. False if it is damaged or of a kind whose size is unknown. */
bool xr_btf_row_at(const struct xr_btf_file *file, size_t offset, struct xr_btf_row *out);
/* Says what xr_btf_row_at did not like about the record with this number. */
enum xr_code xr_fail_btf_row(const struct xr_btf_row *row, size_t number, const char *name, struct xr_error *err);

/* Whether a module's BTF was made against this one. False if it is damaged. */
bool xr_btf_continues(const struct xr_btf_file *split, const struct xr_btf_file *base);

struct xr_btf_outline {
	xr_strings functions; /* a module's, but for those whose names lie in the base */
	uint8_t word_size;    /* 0 if it has no `long` */
};

/* `base` is NULL unless it is a module's. */
enum xr_code xr_btf_outline_of(struct xr_arena *arena, const struct xr_btf_file *whole_or_split,
			       const struct xr_btf_file *base, const char *name, struct xr_btf_outline *out,
			       struct xr_error *err);
