/* KASLR: how far the running kernel lies from the addresses in its files. */
#pragma once

#include "decode/spot.h"

struct xr_shift {
	bool is_known;
	uint64_t bytes;
};

/* What is known before any log is read. */
struct xr_address_space {
	struct xr_target *target;
	struct xr_shift given; /* by an option or a saved kallsyms */
	bool has_asked, may_move;
	XR_VEC(struct xr_loaded_symbol) module_symbols; /* from a saved kallsyms, by address */
};

enum xr_code xr_address_space_open(struct xr_run *run, struct xr_address_space *out);
/* `given`, or none for a kernel that is always loaded where it was linked. */
struct xr_shift xr_initial_shift(struct xr_address_space *space);
/* From a line such as `Kernel Offset: 0x1e00000 from 0xffffffff81000000`. False if it is no such line. */
bool xr_shift_of_panic(const struct xr_address_space *space, const char *line, struct xr_shift *out);
/* From an address that a log prints beside its symbol. */
struct xr_shift xr_shift_of_pair(const struct xr_spot *spot, uint64_t printed);
/* Whether the address is in the kernel's half of memory, wherever that was loaded. */
bool xr_may_be_kernel_address(const struct xr_address_space *space, uint64_t address);
/* For an address of the running kernel or of a module. `shift` is known. */
enum xr_code xr_spot_of_running(const struct xr_address_space *space, struct xr_shift shift, uint64_t address,
				struct xr_spot *out, struct xr_error *err);
