/*
 * 64-bit SPARC.
 *
 * A probe sees the globals and the out registers alone, and the kernel names the outs i0 to i7, since that is
 * what they are to its trap handler. The locals and the real ins have no name. So arguments can be read at a
 * function's entry, but not once its `save` has turned the window. The stack pointer is 2047 bytes below the
 * frame that it stands for. Kernel and user memory are separate address spaces.
 */
#include "arch/tables.h"

static const struct xr_spelling spellings[] = {
	{ "sparc64", XR_BIG_ENDIAN }, { "sparcv9", XR_BIG_ENDIAN }, { "sparc", XR_BIG_ENDIAN },
	{ "sun4u", XR_BIG_ENDIAN },   { "sun4v", XR_BIG_ENDIAN },   { 0 },
};

static const char *const registers[] = { "g0", "g1", "g2", "g3", "g4", "g5", "g6", "g7",
					 "i0", "i1", "i2", "i3", "i4", "i5", "i6", "i7" };
static const char *const other_registers[] = { "tstate", "pc", "npc", "y", "lr", NULL };

static const uint8_t argument_registers[] = { 8, 9, 10, 11, 12, 13 };
/* After the bias come 16 slots for the window and 6 for the registers. */
static const struct xr_calling_convention calls = {
	.argument_registers = argument_registers,
	.argument_register_count = XR_COUNT(argument_registers),
	.has_stack_arguments = true,
	.stack_arguments_offset = 2223,
};

static const char *const syscall_prefixes[] = { "", "__se_", NULL };

static const struct xr_reloc_rule relocations[] = {
	{ R_SPARC_RELATIVE, XR_RELOC_LOAD_BASE, 64 },
	{ R_SPARC_32, XR_RELOC_SET, 32 },
	{ R_SPARC_UA32, XR_RELOC_SET, 32 },
	{ R_SPARC_64, XR_RELOC_SET, 64 },
	{ R_SPARC_UA64, XR_RELOC_SET, 64 },
	{ R_SPARC_DISP32, XR_RELOC_PC_RELATIVE, 32 },
	{ R_SPARC_DISP64, XR_RELOC_PC_RELATIVE, 64 },
	{ R_SPARC_TLS_DTPOFF32, XR_RELOC_IGNORE, 32 },
	{ R_SPARC_TLS_DTPOFF64, XR_RELOC_IGNORE, 64 },
};

const struct xr_abi xr_abi_sparc64 = {
	.name = "sparc64",
	.kernel_arch = "sparc",
	.kernel_witness = "sparc64_ttable_tl0",
	.spellings = spellings,
	.machine = EM_SPARCV9,
	.word_size = 8,
	.big_endian = true,
	.traces_show_calls = true,
	.instruction_align = 4,
	.syscall_prefixes = syscall_prefixes,
	.syscalls = &xr_syscalls_sparc64,
	.registers = registers,
	.register_count = XR_COUNT(registers),
	.other_registers = other_registers,
	.stack_pointer = 14,
	.program_counter = "pc",
	.result_register = 8,
	.second_result_register = 9,
	.left_justifies_aggregates = true,
	.kernel_calls = &calls,
	.user_calls = &calls,
	.separate_user_memory = true,
	.entry_cfa_offset = 2047,
	.relocations = relocations,
	.relocation_count = XR_COUNT(relocations),
	.decode = xr_sparc_decode,
	.decode_operations = xr_sparc_operations,
	.kprobes.lacks_arg_access = true,
	.kprobes.blacklisted = xr_no_ranges,
	.kprobes.ftrace_site_size = 4,
	.uprobe_align = 4,
	.idioms = &xr_sparc_idioms,
	.parse_operand = xr_sparc_operand,
};
