/*
 * 64-bit IBM Z.
 *
 * The first two bits of an instruction give its length, 2, 4 or 6 bytes, and the kernel walks from the start of
 * the symbol. Kernel and user memory are separate address spaces, so a user pointer read as a kernel one gives
 * wrong bytes with no fault. The caller keeps 160 bytes for its callee, and the CFA lies above them. Only the
 * general registers have names.
 */
#include "arch/tables.h"

static const struct xr_spelling spellings[] = {
	{ "s390x", XR_BIG_ENDIAN },
	{ "s390", XR_BIG_ENDIAN },
	{ 0 },
};

static const char *const registers[] = { "r0", "r1", "r2",  "r3",  "r4",  "r5",	 "r6",	"r7",
					 "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15" };

static const uint8_t argument_registers[] = { 2, 3, 4, 5, 6 };
static const struct xr_calling_convention calls = {
	.argument_registers = argument_registers,
	.argument_register_count = XR_COUNT(argument_registers),
	.has_stack_arguments = true,
	.stack_arguments_offset = 160,
};

static const char *const syscall_prefixes[] = { "__s390x_", "", NULL };
static const uint16_t syscall_argument_offsets[] = { 152, 48, 56, 64, 72, 80 }; /* orig_gpr2, r3 to r7 */

static const struct xr_reloc_rule relocations[] = {
	{ R_390_RELATIVE, XR_RELOC_LOAD_BASE, 64 }, { R_390_64, XR_RELOC_SET, 64 },
	{ R_390_GLOB_DAT, XR_RELOC_SET, 64 },	    { R_390_32, XR_RELOC_SET, 32 },
	{ R_390_PC64, XR_RELOC_PC_RELATIVE, 64 },   { R_390_PC32, XR_RELOC_PC_RELATIVE, 32 },
	{ R_390_TLS_LDO64, XR_RELOC_IGNORE, 64 },
};

static const struct xr_symbol_range blacklisted[] = {
	{ "__irqentry_text_start", "__irqentry_text_end" },
	{ 0 },
};

const struct xr_abi xr_abi_s390x = {
	.name = "s390x",
	.kernel_arch = "s390",
	.kernel_witness = "s390_handle_mcck",
	.spellings = spellings,
	.machine = EM_S390,
	.gcc_misplaces_spills = XR_WITH_FRAME_POINTER,
	.word_size = 8,
	.big_endian = true,
	.instruction_align = 2,
	.syscall_prefixes = syscall_prefixes,
	.syscalls = &xr_syscalls_s390x,
	.registers = registers,
	.register_count = XR_COUNT(registers),
	.other_registers = xr_no_names,
	.stack_pointer = 15,
	.result_register = 2,
	.second_result_register = 3,
	.kernel_calls = &calls,
	.user_calls = &calls,
	.syscall_argument_offsets = syscall_argument_offsets,
	.syscall_only_registers = 1 << 7,
	.separate_user_memory = true,
	.entry_cfa_offset = 160,
	.relocations = relocations,
	.relocation_count = XR_COUNT(relocations),
	.decode = xr_s390_decode,
	.decode_operations = xr_s390_operations,
	.addressing = { .link_register = 14 },
	.kprobes.blacklisted = blacklisted,
	.kprobes.older_rules = XR_TAKES_EXCEPTION_SITES,
	.kprobes.refuses_exception_sites = true,
	.kprobes.variable_length = true,
	.kprobes.slot_count = 4096 / 6,
	.kprobes.ftrace_site_size = 6,
	.kprobes.has_arg_access = true,
	.kprobes.numbers_stack_arguments = true,
	.kprobes.ftrace_site_at_entry = true,
	.kprobes.always_probes_ftrace_sites = true,
	.uprobe_align = 2,
	.idioms = &xr_s390_idioms,
	.parse_operand = xr_s390_operand,
};
