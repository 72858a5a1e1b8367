/* An assembler operand, as compilers write the arguments of SDT markers. Each function is one ABI's hook. */
#pragma once

#include "base/text.h"

enum xr_operand_kind {
	XR_OPERAND_CONSTANT, /* `number` */
	XR_OPERAND_REGISTER, /* `reg` */
	XR_OPERAND_MEMORY,   /* at `reg` + `number` */
	XR_OPERAND_GLOBAL,   /* at `symbol` + `number` */
};

struct xr_operand {
	enum xr_operand_kind kind;
	unsigned reg;	/* a DWARF number */
	unsigned shift; /* the value starts this many bits up in the register, as in %ah */
	int64_t number;
	const char *symbol;
};

/* False for what the kernel has no syntax for, such as an index register or a floating-point one. */
typedef bool xr_operand_parser(struct xr_arena *arena, const char *text, struct xr_operand *out);

xr_operand_parser xr_x86_64_operand, xr_i386_operand, xr_arm64_operand, xr_arm_operand, xr_powerpc_operand,
	xr_s390_operand, xr_riscv_operand, xr_mips_operand, xr_loongarch_operand, xr_sparc_operand;
