/* What user space knows of an ABI's system calls, and how its kernels dispatch them. */
#pragma once

#include "base/text.h"

enum {
	XR_MAX_SYSCALLS = 1024
};

/* A call through which glibc sends others, unless it is built for a recent kernel alone. */
struct xr_multiplexer {
	const char *name;
	const char *witness; /* a function of the kernels, from 4.17, in which it no longer calls their entries */
	const char *calls;   /* which spaces separate */
};

struct xr_syscall_abi {
	const char *lists[4]; /* of calls; syscalls.c has the notation */
	/* Globs for assembly code in the table that only leads to the call's function, which is the better place. */
	const char *stubs[3];
	bool stubs_have_events; /* the kernel sees through their names; elsewhere such a call gets no event */
	const char *table;	/* its symbol; NULL for sys_call_table */
	/* Of other ABIs, with lower and higher numbers. Their calls get events too, each tied to its highest number. */
	const char *lower_table, *higher_table;
	/* A function that may stand in for the table. It reaches each entry by a 32-bit distance. */
	const char *dispatcher;
	/* Where the entry's name does not tell: a function that all kernels have which pass it a struct pt_regs. */
	const char *saved_registers_witness;
	const struct xr_multiplexer *multiplexers[2];
};

extern const struct xr_syscall_abi xr_syscalls_x86_64, xr_syscalls_i386, xr_syscalls_arm, xr_syscalls_arm64,
	xr_syscalls_riscv32, xr_syscalls_riscv64, xr_syscalls_loongarch64, xr_syscalls_ppc32, xr_syscalls_ppc64,
	xr_syscalls_s390x, xr_syscalls_mips32, xr_syscalls_mips64, xr_syscalls_sparc64;

struct xr_known_syscall {
	const char *name;  /* NULL if no call has this number */
	const char *entry; /* mainline's function, less "sys_"; "" if there is none */
};

/* XR_MAX_SYSCALLS of them, each at its place in the kernel's table. */
const struct xr_known_syscall *xr_known_syscalls(struct xr_arena *arena, const struct xr_syscall_abi *abi);
/* Whether any ABI has a call or an entry of this name. */
bool xr_is_syscall_somewhere(const char *name);
