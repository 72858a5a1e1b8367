/* BTF types as libbpf sees them, and when it takes an object's type and a kernel's for the same. */
#pragma once

#include "types/btf.h"

enum {
	XR_BPF_MAX_DEPTH = 32,
	XR_BPF_MAX_NAME = 512, /* as in the kernel */
	XR_BPF_WORD = 8,
};

/* A type behind its typedefs and qualifiers. */
struct xr_bpf_type {
	const struct xr_btf *btf;
	uint32_t id;
	struct xr_btf_record record;
};

struct xr_bpf_member {
	const char *name;
	struct xr_bpf_type type;
	uint32_t bit_offset, bit_size; /* the size is 0 unless it is a bitfield */
};

/* One 32-bit word of a record's member, enumerator or parameter; 0 past the end. */
uint32_t xr_bpf_item_word(const struct xr_btf_record *record, uint32_t item, unsigned word);
struct xr_bpf_type xr_bpf_type_of(const struct xr_btf *btf, uint32_t id);
/* What a pointer points to, an array holds or a prototype returns. */
struct xr_bpf_type xr_bpf_inner_type(struct xr_bpf_type type);
uint32_t xr_bpf_array_length(struct xr_bpf_type array);
uint64_t xr_bpf_size_of(struct xr_bpf_type type, unsigned pointer_size);
bool xr_bpf_is_signed(struct xr_bpf_type type);
struct xr_bpf_member xr_bpf_member_at(struct xr_bpf_type owner, uint32_t index);
const char *xr_bpf_enumerator_name(struct xr_bpf_type type, uint32_t index);
/* "struct file", or a typedef's name. */
const char *xr_bpf_type_name(struct xr_arena *arena, const struct xr_btf_record *record);

/* The name less its flavour, as ___old in task_struct___old. */
const char *xr_bpf_without_flavour(struct xr_arena *arena, const char *name);
bool xr_bpf_same_name(const char *a, const char *b);

/* Comparisons spend `*budget`, since types can be nested so that comparing them never ends. */

/* For a member that is accessed. */
bool xr_bpf_members_are_alike(struct xr_bpf_type local, struct xr_bpf_type kernel);
/* For a test of existence, a variable or a kfunc. */
bool xr_bpf_types_are_alike(struct xr_bpf_type local, struct xr_bpf_type kernel, size_t *budget);
/* For bpf_core_type_matches: the kernel's has every member, alike in size and sign. */
bool xr_bpf_types_match(struct xr_bpf_type local, struct xr_bpf_type kernel, size_t *budget);

static inline bool xr_bpf_is_too_long(const char *name)
{
	return strnlen(name, XR_BPF_MAX_NAME + 1) > XR_BPF_MAX_NAME;
}

static inline bool xr_bpf_has_members(struct xr_bpf_type type)
{
	return type.record.kind == XR_BTF_STRUCT || type.record.kind == XR_BTF_UNION;
}

static inline bool xr_bpf_is_enum(struct xr_bpf_type type)
{
	return type.record.kind == XR_BTF_ENUM || type.record.kind == XR_BTF_ENUM64;
}

/* False once it is used up. */
static inline bool xr_bpf_spend(size_t *budget, size_t cost)
{
	*budget -= XR_MIN(*budget, cost);
	return *budget != 0;
}
