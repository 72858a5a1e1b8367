/*
 * 32-bit x86.
 *
 * The kernel is built with -mregparm=3 and passes its first three words in ax, dx and cx, except to asmlinkage
 * and variadic functions. User programs pass everything on the stack. DWARF numbers the registers in another
 * order than on x86-64. Relocations are REL: the addend is in the relocated bytes. Instructions are as in x86_64.c.
 */
#include "arch/tables.h"
#include "arch/x86_kprobes.h"

static const struct xr_spelling spellings[] = {
	{ "i386", XR_LITTLE_ENDIAN }, { "i486", XR_LITTLE_ENDIAN },
	{ "i586", XR_LITTLE_ENDIAN }, { "i686", XR_LITTLE_ENDIAN },
	{ "ia32", XR_LITTLE_ENDIAN }, { "x86_32", XR_LITTLE_ENDIAN },
	{ "x86", XR_LITTLE_ENDIAN },  { 0 },
};

static const char *const registers[] = { "ax", "cx", "dx", "bx", "sp", "bp", "si", "di", "ip" };
static const char *const other_registers[] = { "ds", "es", "fs", "gs", "orig_ax", "cs", "flags", "ss", NULL };

static const uint8_t argument_registers[] = { 0, 2, 1 };
static const struct xr_calling_convention kernel_calls = {
	.argument_registers = argument_registers,
	.argument_register_count = XR_COUNT(argument_registers),
	.has_stack_arguments = true,
	.stack_arguments_offset = 4,
	.stack_only_variants = true,
	.max_result_aggregate = 8,
};
static const struct xr_calling_convention user_calls = {
	.has_stack_arguments = true,
	.stack_arguments_offset = 4,
};

static const char *const syscall_prefixes[] = { "__ia32_", "", NULL };
static const uint16_t syscall_argument_offsets[] = { 0, 4, 8, 12, 16, 20 }; /* bx cx dx si di bp */

static const struct xr_reloc_rule relocations[] = {
	{ R_386_32, XR_RELOC_SET, 32 },
	{ R_386_PC32, XR_RELOC_PC_RELATIVE, 32 },
	{ R_386_PLT32, XR_RELOC_PC_RELATIVE, 32 },
	{ R_386_RELATIVE, XR_RELOC_LOAD_BASE, 32 },
	{ R_386_TLS_LDO_32, XR_RELOC_IGNORE, 32 },
};

const struct xr_abi xr_abi_i386 = {
	.name = "i386",
	.kernel_arch = "x86",
	.kernel_witness = "x86_init_noop",
	.spellings = spellings,
	.machine = EM_386,
	.word_size = 4,
	.narrow_names = { "i386" },
	.instruction_align = 1,
	.syscall_prefixes = syscall_prefixes,
	.syscalls = &xr_syscalls_i386,
	.registers = registers,
	.register_count = XR_COUNT(registers),
	.other_registers = other_registers,
	.stack_pointer = 4,
	.program_counter = "ip",
	.result_register = 0,
	.second_result_register = 2,
	.stack_pointer_as_stack = true,
	.kernel_calls = &kernel_calls,
	.user_calls = &user_calls,
	.syscall_argument_offsets = syscall_argument_offsets,
	.syscall_only_registers = 1 << 3 | 1 << 6 | 1 << 7,
	.entry_cfa_offset = 4,
	.relocations = relocations,
	.relocation_count = XR_COUNT(relocations),
	.decode = xr_i386_decode,
	.decode_operations = xr_i386_operations,
	.addressing = { .frame_pointer = 5 },
	XR_X86_KPROBE_FIELDS,
	.uprobe_align = 1,
	.idioms = &xr_i386_idioms,
	.parse_operand = xr_i386_operand,
};
