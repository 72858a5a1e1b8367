/* What the files in arch/ share. Nothing outside names an ABI. */
#pragma once

#include "arch/abi.h"

#include <elf.h>

extern const struct xr_abi xr_abi_x86_64, xr_abi_i386, xr_abi_arm, xr_abi_arm64, xr_abi_ppc32, xr_abi_ppc64_elfv1,
	xr_abi_ppc64_elfv2, xr_abi_s390x, xr_abi_mips32, xr_abi_mips64, xr_abi_riscv32, xr_abi_riscv64,
	xr_abi_loongarch64, xr_abi_sparc64;

/* Empty lists, so that no reader has to test for NULL. */
extern const char *const xr_no_names[];
extern const struct xr_symbol_range xr_no_ranges[];

/* The four bytes at `offset`, or 0 if they are not all there. */
static inline uint32_t xr_code_word(struct xr_bytes code, size_t offset, bool big_endian)
{
	return (uint32_t)xr_uint_at(code, offset, 4, big_endian);
}

typedef struct xr_instruction xr_decoder(const struct xr_function_code *code, size_t offset);

xr_decoder xr_x86_64_decode, xr_i386_decode, xr_arm_decode, xr_thumb_decode, xr_arm64_decode, xr_powerpc_decode,
	xr_s390_decode, xr_mips_decode, xr_riscv32_decode, xr_riscv64_decode, xr_loongarch_decode, xr_sparc_decode;

void xr_arm_find_data(const struct xr_function_code *code, bool *is_data);
/* A bit for each general register that the instruction writes. */
uint32_t xr_powerpc_written_registers(uint32_t word);
bool xr_thumb_emulator_is_broken(struct xr_bytes code);
