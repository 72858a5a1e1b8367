/* BTF, walked in place. A module's is split: its type numbers and strings continue those of vmlinux. */
#pragma once

#include "object/btf_file.h"
#include "target/target.h"

struct xr_btf;

struct xr_btf_record {
	enum xr_btf_kind kind; /* XR_BTF_INVALID for void, and for a number that is out of range */
	const char *name;      /* "" if it has none */
	uint32_t size_or_type;
	uint32_t item_count;
	bool flag;
	struct xr_reader items; /* what follows the fixed part */
};

/* Indexes the object's BTF, once. `*out` is NULL if it has none, or if its base is not among the files. */
enum xr_code xr_btf_of(struct xr_target *target, struct xr_object *object, struct xr_btf **out, struct xr_error *err);
/* The same for the module of this name. Both are NULL if it is not among the files. */
enum xr_code xr_btf_of_module(struct xr_target *target, const char *name, struct xr_object **module,
			      struct xr_btf **out, struct xr_error *err);
/* BTF that is no part of a target. `name` is its file's, for messages. */
enum xr_code xr_btf_open(struct xr_arena *arena, struct xr_bytes bytes, const char *name, struct xr_btf **out,
			 struct xr_error *err);
struct xr_btf_record xr_btf_record(const struct xr_btf *btf, uint32_t id);
/* Of its first own record. The others follow it, up to one of the kind XR_BTF_INVALID. */
uint32_t xr_btf_first_id(const struct xr_btf *btf);
/* "" if the offset is bad. */
const char *xr_btf_string(const struct xr_btf *btf, uint32_t offset);
/* A record of this kind and name, not counting the base's; 0 if there is none. `after` is 0 or the previous result. */
uint32_t xr_btf_find(const struct xr_btf *btf, enum xr_btf_kind kind, const char *name, uint32_t after);
