/* What one BPF object holds. The instructions of all its sections form one array, and indexes count in that. */
#pragma once

#include "base/map.h"
#include "object/elf.h"
#include "types/btf.h"

enum {
	XR_BPF_INSTRUCTION_SIZE = 8,
	XR_BPF_LOAD_WIDE = 0x18, /* takes two rows */
	XR_BPF_CALL = 0x85,
};

enum xr_bpf_link {
	XR_BPF_UNLINKED,
	XR_BPF_TO_FUNCTION,
	XR_BPF_TO_VARIABLE, /* `immediate` is the offset in it */
	XR_BPF_TO_DATA,	    /* a map, or memory that changes */
};

struct xr_bpf_instruction {
	uint8_t code, destination, source;
	bool is_jumped_to;
	int16_t offset;
	int32_t immediate;
	enum xr_bpf_link link;
	uint32_t linked;
	uint32_t access; /* the index of the CO-RE relocation that patches it, plus 1; or 0 */
	uint32_t line;	 /* 0 if unknown */
	const char *file;
};

struct xr_bpf_function {
	const char *name;
	const char *section; /* NULL unless it is a program */
	bool is_global;
	uint32_t start, end;
};

enum xr_bpf_variable_kind {
	XR_BPF_CONSTANT, /* read-only data, which a loader may set before it loads */
	XR_BPF_KCONFIG,
	XR_BPF_KSYM,
	XR_BPF_KFUNC,
	XR_BPF_UNDEFINED, /* another object has it */
};

struct xr_bpf_variable {
	enum xr_bpf_variable_kind kind;
	const char *name;
	bool is_weak;
	bool has_address_taken;
	uint32_t type;	       /* of an extern */
	struct xr_bytes value; /* of a constant, as compiled */
	uint64_t address;      /* likewise */
};

enum xr_bpf_access_kind { /* as in the file */
	XR_BPF_FIELD_OFFSET,
	XR_BPF_FIELD_SIZE,
	XR_BPF_FIELD_EXISTS,
	XR_BPF_FIELD_SIGNED,
	XR_BPF_FIELD_LEFT_SHIFT,
	XR_BPF_FIELD_RIGHT_SHIFT,
	XR_BPF_TYPE_LOCAL_ID,
	XR_BPF_TYPE_ID,
	XR_BPF_TYPE_EXISTS,
	XR_BPF_TYPE_SIZE,
	XR_BPF_ENUMERATOR_EXISTS,
	XR_BPF_ENUMERATOR_VALUE,
	XR_BPF_TYPE_MATCHES,
	XR_BPF_UNKNOWN_ACCESS,
};

/* A member or an enumerator by its name, or else an element by its index. */
struct xr_bpf_step {
	const char *name;
	uint32_t index;
	uint32_t type;		       /* of the member or element */
	uint32_t bit_offset, bit_size; /* of a bitfield */
};

/* A CO-RE relocation. */
struct xr_bpf_access {
	enum xr_bpf_access_kind kind;
	uint32_t type;
	uint32_t element; /* as in p[2].member */
	XR_VEC(struct xr_bpf_step) steps;
	uint32_t instruction;
	bool is_shifted;  /* the object relocates this member's shifts too, as it does to read any bitfield rightly */
	const char *text; /* "struct file.f_path.dentry" */
};

struct xr_bpf_object {
	const char *file_name;
	bool big_endian;
	struct xr_btf *btf; /* NULL if it has none */
	XR_VEC(struct xr_bpf_instruction) code;
	XR_VEC(struct xr_bpf_function) functions; /* by `start` */
	XR_VEC(struct xr_bpf_variable) variables;
	XR_VEC(struct xr_bpf_access) accesses;
};

/* Where a section's instructions lie. */
struct xr_bpf_code_section {
	uint32_t start, count;
};

/* ---- object.c ---- */

/* From the header of the first object to the end of `bytes`; empty if there is none. */
struct xr_bytes xr_bpf_find_object(struct xr_bytes bytes);
/* The object with which `file` begins. `*size` is how far it reaches. */
enum xr_code xr_bpf_open(struct xr_arena *arena, const struct xr_file *file, struct xr_bpf_object **out, size_t *size,
			 struct xr_error *err);
/* Where a jump leads, which may be outside the code; false for any other instruction. */
bool xr_bpf_jump_target(const struct xr_bpf_object *object, uint32_t at, int64_t *out);

/* ---- annotations.c ---- */

/* Reads the lines and CO-RE relocations of .BTF.ext. `sections` holds each struct xr_bpf_code_section by name. */
enum xr_code xr_bpf_annotate(struct xr_arena *arena, struct xr_bpf_object *object, struct xr_bytes annotations,
			     const struct xr_map *sections, struct xr_error *err);

static inline bool xr_bpf_is_field_access(const struct xr_bpf_access *access)
{
	return access->kind <= XR_BPF_FIELD_RIGHT_SHIFT;
}

static inline bool xr_bpf_is_enumerator_access(const struct xr_bpf_access *access)
{
	return access->kind == XR_BPF_ENUMERATOR_EXISTS || access->kind == XR_BPF_ENUMERATOR_VALUE;
}

static inline bool xr_bpf_is_test(const struct xr_bpf_access *access)
{
	return access->kind == XR_BPF_FIELD_EXISTS || access->kind == XR_BPF_TYPE_EXISTS ||
	       access->kind == XR_BPF_TYPE_MATCHES || access->kind == XR_BPF_ENUMERATOR_EXISTS;
}
