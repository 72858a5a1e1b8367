/*
 * x86-64.
 *
 * Instructions are 1 to 15 bytes long, so the kernel decodes from the start of the symbol to see whether an
 * offset is a boundary. Register names carry no size prefix: %rax and %eax are both refused. A call pushes
 * its return address, which puts the CFA 8 bytes above the stack pointer. With IBT a function may start with
 * endbr64, which the kernel steps over. Since 4.17 a syscall enters through a wrapper that takes only pt_regs.
 */
#include "arch/tables.h"
#include "arch/x86_kprobes.h"

static const struct xr_spelling spellings[] = {
	{ "x86_64", XR_LITTLE_ENDIAN }, { "x86-64", XR_LITTLE_ENDIAN }, { "amd64", XR_LITTLE_ENDIAN },
	{ "x64", XR_LITTLE_ENDIAN },	{ "x86", XR_LITTLE_ENDIAN },	{ 0 },
};

static const char *const registers[] = { "ax", "dx",  "cx",  "bx",  "si",  "di",  "bp",	 "sp", "r8",
					 "r9", "r10", "r11", "r12", "r13", "r14", "r15", "ip" };
static const char *const other_registers[] = { "orig_ax", "cs", "flags", "ss", NULL };

static const uint8_t argument_registers[] = { 5, 4, 1, 2, 8, 9 };
static const struct xr_calling_convention calls = {
	.argument_registers = argument_registers,
	.argument_register_count = XR_COUNT(argument_registers),
	.has_stack_arguments = true,
	.stack_arguments_offset = 8,
	.max_register_aggregate = 16,
	.max_result_aggregate = 16,
	.rival = { 1 << 5 | 1 << 4, 40 }, /* ms_abi, which has a slot for each of its four registers */
};

static const uint8_t go_registers[] = { 0, 3, 2, 5, 4, 8, 9, 10, 11 };
static const struct xr_calling_convention go_calls = { .argument_registers = go_registers,
						       .argument_register_count = XR_COUNT(go_registers) };

static const char *const syscall_prefixes[] = { "__x64_", "", NULL };
static const uint16_t syscall_argument_offsets[] = { 112, 104, 96, 56, 72, 64 }; /* di si dx r10 r8 r9 */

static const struct xr_reloc_rule relocations[] = {
	{ R_X86_64_64, XR_RELOC_SET, 64 },
	{ R_X86_64_32, XR_RELOC_SET, 32 },
	{ R_X86_64_32S, XR_RELOC_SET, 32 },
	{ R_X86_64_PC32, XR_RELOC_PC_RELATIVE, 32 },
	{ R_X86_64_PLT32, XR_RELOC_PC_RELATIVE, 32 },
	{ R_X86_64_PC64, XR_RELOC_PC_RELATIVE, 64 },
	{ R_X86_64_RELATIVE, XR_RELOC_LOAD_BASE, 64 },
	{ R_X86_64_DTPOFF32, XR_RELOC_IGNORE, 32 },
	{ R_X86_64_DTPOFF64, XR_RELOC_IGNORE, 64 },
};

/* endbr64, endbr32, or the nop that the kernel puts over one that nothing needs. */
static uint8_t landing_pad(struct xr_bytes function_start)
{
	uint32_t word = xr_code_word(function_start, 0, false);

	return word == 0xfa1e0ff3 || word == 0xfb1e0ff3 || word == 0x001f0f66 || word == 0xd6401f0f ? 4 : 0;
}

const struct xr_abi xr_abi_x86_64 = {
	.name = "x86_64",
	.kernel_arch = "x86",
	.kernel_witness = "x86_init_noop",
	.spellings = spellings,
	.machine = EM_X86_64,
	.word_size = 8,
	.instruction_align = 1,
	.syscall_prefixes = syscall_prefixes,
	.syscalls = &xr_syscalls_x86_64,
	.registers = registers,
	.register_count = XR_COUNT(registers),
	.other_registers = other_registers,
	.stack_pointer = 7,
	.program_counter = "ip",
	.result_register = 0,
	.second_result_register = 1,
	.kernel_calls = &calls,
	.user_calls = &calls,
	.go_calls = &go_calls,
	.syscall_argument_offsets = syscall_argument_offsets,
	.syscall_only_registers = 1 << 10,
	.entry_cfa_offset = 8,
	.relocations = relocations,
	.relocation_count = XR_COUNT(relocations),
	.decode = xr_x86_64_decode,
	.decode_operations = xr_x86_64_operations,
	.addressing = { .frame_pointer = 6 },
	XR_X86_KPROBE_FIELDS,
	.kprobes.landing_pad = landing_pad,
	.uprobe_align = 1,
	.idioms = &xr_x86_64_idioms,
	.parse_operand = xr_x86_64_operand,
};
