/*
 * What an instruction does with addresses, in terms that all ABIs share. That is enough to follow a pointer from one
 * register to another, and a `switch` to its table. Rarer instructions only spoil the register that they write.
 */
#pragma once

#include "base/bytes.h"

/* Registers have their DWARF numbers, which for the general ones lie below these. */
enum {
	XR_LINK_REGISTER = 58, /* where those two are no general registers */
	XR_COUNT_REGISTER,
	XR_TEMPORARY,	/* holds a value between the operations of one instruction */
	XR_JUMP_TARGET, /* what an indirect jump or call assigns */
	XR_UNTRACKED,	/* a register of another kind, whose value is never known */
	XR_NO_REGISTER, /* counts as 0 */
};

/* base + (index << shift) + offset */
struct xr_sum {
	uint8_t base, index;
	int8_t shift;	  /* below 0: to the right */
	bool is_relative; /* the instruction's own address went into the offset */
	int64_t offset;
};

enum xr_operation_kind {
	XR_ASSIGNS, /* the sum to the register; cutting or extending a value counts as copying it */
	XR_LOADS,   /* the register, from the address that the sum gives */
	XR_STORES,
	XR_COMPARES, /* the register with the sum, or else holds it to that at most */
};

struct xr_operation {
	enum xr_operation_kind kind;
	uint8_t reg;
	struct xr_sum sum;
	uint16_t size;	  /* in bytes, of a load or store; 0 if the operands do not say */
	bool is_signed;	  /* it extends the sign of what it loads, or of the index */
	bool is_multiple; /* it stores a pair of registers, or a block */
	uint16_t form;	  /* tells stores apart that differ in more than their operands */
};

struct xr_operations {
	struct xr_operation items[3]; /* in the order in which they happen */
	size_t count;
	uint64_t spoiled; /* a bit for each register that gets some other value, before those */
	/* Of a push, the items have only the change to the stack pointer, and a load of its operand to XR_TEMPORARY. */
	bool pushes;
	uint8_t pushed; /* the register; XR_UNTRACKED for a constant */
};

struct xr_function_code;

/* For the instruction of `length` bytes at `offset`. `out` starts empty. */
typedef void xr_operation_decoder(const struct xr_function_code *code, size_t offset, size_t length,
				  struct xr_operations *out);

xr_operation_decoder xr_x86_64_operations, xr_i386_operations, xr_arm_operations, xr_thumb_operations,
	xr_arm64_operations, xr_powerpc_operations, xr_s390_operations, xr_mips_operations, xr_riscv_operations,
	xr_loongarch_operations, xr_sparc_operations;
