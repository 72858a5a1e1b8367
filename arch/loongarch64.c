/*
 * 64-bit LoongArch.
 *
 * It has had kprobes since 6.3. As on RISC-V, a distance within code may be a pair of relocations that add one
 * label and subtract another. _text lies below _stext and is missing from kallsyms. The kernel names registers
 * r0 to r31, not a0 or sp.
 */
#include "arch/tables.h"

/* Newer than some C libraries' <elf.h>. */
enum {
	MACHINE_LOONGARCH = 258,
	LARCH_32 = 1,
	LARCH_64 = 2,
	LARCH_RELATIVE = 3,
	LARCH_TLS_DTPREL32 = 8,
	LARCH_TLS_DTPREL64 = 9,
	LARCH_ADD8 = 47,
	LARCH_ADD16 = 48,
	LARCH_ADD24 = 49,
	LARCH_ADD32 = 50,
	LARCH_ADD64 = 51,
	LARCH_SUB8 = 52,
	LARCH_SUB16 = 53,
	LARCH_SUB24 = 54,
	LARCH_SUB32 = 55,
	LARCH_SUB64 = 56,
	LARCH_32_PCREL = 99,
	LARCH_RELAX = 100,
	LARCH_ADD6 = 105,
	LARCH_SUB6 = 106,
	LARCH_ADD_ULEB128 = 107,
	LARCH_SUB_ULEB128 = 108,
	LARCH_64_PCREL = 109,
};

static const struct xr_spelling spellings[] = {
	{ "loongarch64", XR_LITTLE_ENDIAN },
	{ "loongarch", XR_LITTLE_ENDIAN },
	{ "loong64", XR_LITTLE_ENDIAN },
	{ "la64", XR_LITTLE_ENDIAN },
	{ 0 },
};

static const char *const registers[] = { "r0",	"r1",  "r2",  "r3",  "r4",  "r5",  "r6",  "r7",	 "r8",	"r9",  "r10",
					 "r11", "r12", "r13", "r14", "r15", "r16", "r17", "r18", "r19", "r20", "r21",
					 "r22", "r23", "r24", "r25", "r26", "r27", "r28", "r29", "r30", "r31" };
static const char *const other_registers[] = { "orig_a0",  "csr_era",  "csr_badvaddr", "csr_crmd", "csr_prmd",
					       "csr_euen", "csr_ecfg", "csr_estat",    NULL };

static const uint8_t argument_registers[] = { 4, 5, 6, 7, 8, 9, 10, 11 };
static const struct xr_calling_convention calls = {
	.argument_registers = argument_registers,
	.argument_register_count = XR_COUNT(argument_registers),
	.has_stack_arguments = true,
	.max_register_aggregate = 16,
	.max_result_aggregate = 16,
};

static const char *const syscall_prefixes[] = { "", "__se_", NULL };

static const struct xr_reloc_rule relocations[] = {
	{ LARCH_RELATIVE, XR_RELOC_LOAD_BASE, 64 },
	{ LARCH_32, XR_RELOC_SET, 32 },
	{ LARCH_64, XR_RELOC_SET, 64 },
	{ LARCH_ADD6, XR_RELOC_ADD, 6 },
	{ LARCH_ADD8, XR_RELOC_ADD, 8 },
	{ LARCH_ADD16, XR_RELOC_ADD, 16 },
	{ LARCH_ADD24, XR_RELOC_ADD, 24 },
	{ LARCH_ADD32, XR_RELOC_ADD, 32 },
	{ LARCH_ADD64, XR_RELOC_ADD, 64 },
	{ LARCH_SUB6, XR_RELOC_SUBTRACT, 6 },
	{ LARCH_SUB8, XR_RELOC_SUBTRACT, 8 },
	{ LARCH_SUB16, XR_RELOC_SUBTRACT, 16 },
	{ LARCH_SUB24, XR_RELOC_SUBTRACT, 24 },
	{ LARCH_SUB32, XR_RELOC_SUBTRACT, 32 },
	{ LARCH_SUB64, XR_RELOC_SUBTRACT, 64 },
	{ LARCH_ADD_ULEB128, XR_RELOC_ADD, XR_RELOC_ULEB128 },
	{ LARCH_SUB_ULEB128, XR_RELOC_SUBTRACT, XR_RELOC_ULEB128 },
	{ LARCH_32_PCREL, XR_RELOC_PC_RELATIVE, 32 },
	{ LARCH_64_PCREL, XR_RELOC_PC_RELATIVE, 64 },
	{ LARCH_RELAX, XR_RELOC_IGNORE, 8 },
	{ LARCH_TLS_DTPREL32, XR_RELOC_IGNORE, 32 },
	{ LARCH_TLS_DTPREL64, XR_RELOC_IGNORE, 64 },
};

static const struct xr_symbol_range blacklisted[] = {
	{ "__irqentry_text_start", "__irqentry_text_end" },
	{ 0 },
};

const struct xr_abi xr_abi_loongarch64 = {
	.name = "loongarch64",
	.kernel_arch = "loongarch",
	.kernel_witness = "except_vec_cex",
	.spellings = spellings,
	.machine = MACHINE_LOONGARCH,
	.word_size = 8,
	.instruction_align = 4,
	.syscall_prefixes = syscall_prefixes,
	.syscalls = &xr_syscalls_loongarch64,
	.registers = registers,
	.register_count = XR_COUNT(registers),
	.other_registers = other_registers,
	.stack_pointer = 3,
	.program_counter = "csr_era",
	.result_register = 4,
	.second_result_register = 5,
	.kernel_calls = &calls,
	.user_calls = &calls,
	.relocations = relocations,
	.relocation_count = XR_COUNT(relocations),
	.decode = xr_loongarch_decode,
	.decode_operations = xr_loongarch_operations,
	.kprobes.blacklisted = blacklisted,
	.kprobes.ftrace_site_size = 8, /* the call is written over the second nop */
	.kprobes.patchable_entries_are_sites = true,
	.kprobes.has_arg_access = true,
	.kprobes.numbers_stack_arguments = true,
	.kprobes.always_probes_ftrace_sites = true,
	.uprobe_align = 4,
	.idioms = &xr_loongarch_idioms,
	.parse_operand = xr_loongarch_operand,
};
