/* What compilers mean by some instructions, as far as that decides how a function's returns can be probed. */
#pragma once

#include "base/bytes.h"

struct xr_function_code;

/* An instruction, and those that run straight before it. */
struct xr_instruction_trail {
	size_t offsets[8]; /* the last to run comes first */
	size_t count;
};

/* The canonical frame address at an instruction: a register, by its DWARF number, plus an offset. */
struct xr_frame_address {
	bool known;
	uint64_t reg;
	int64_t offset;
};

struct xr_idioms {
	/*
	 * Whether an indirect jump picks a case of a switch. If a call through a table of functions would look the
	 * same, it sets `*table` to the table's address. NULL: never known.
	 */
	bool (*is_switch)(const struct xr_function_code *code, const struct xr_instruction_trail *jump,
			  uint64_t *table);
	/* Whether it takes the return address as a value, as __builtin_return_address does. */
	bool (*reads_return_address)(const struct xr_function_code *code, size_t offset, struct xr_frame_address frame);
	/* Whether it only touches the stack or reloads saved registers, so that the result is in place. NULL: never. */
	bool (*only_restores)(const struct xr_function_code *code, size_t offset);
	/* At a return instruction, the return address is where it was at the entry. */
	bool returns_as_entered;
	/* QEMU loses its way after some stepped branches, and before 9.1 after a return too. */
	bool shuns_branches;
	/* Where it does: whether the branch that `code` begins with also changes a register. */
	bool (*branch_counts)(const struct xr_function_code *code);
};

extern const struct xr_idioms xr_x86_64_idioms, xr_i386_idioms, xr_arm_idioms, xr_arm64_idioms, xr_powerpc_idioms,
	xr_s390_idioms, xr_mips_idioms, xr_riscv_idioms, xr_loongarch_idioms, xr_sparc_idioms;
