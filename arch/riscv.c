/*
 * RISC-V, 32 and 64 bits.
 *
 * Instructions are 2 or 4 bytes long, and the kernel walks from the start of the symbol. The linker may shorten
 * code, so the assembler cannot know any distance within it: every length in a module's debug sections is a pair
 * of relocations that add one label and subtract another. Without them line tables and CFI are wrong, with no
 * error. The ftrace site is a function's first 8 bytes; 6.12 refuses a kprobe on the first word, and 7.2 on the second.
 */
#include "arch/tables.h"

static const struct xr_spelling spellings_32[] = {
	{ "riscv32", XR_LITTLE_ENDIAN },
	{ "rv32", XR_LITTLE_ENDIAN },
	{ "riscv", XR_LITTLE_ENDIAN },
	{ 0 },
};
static const struct xr_spelling spellings_64[] = {
	{ "riscv64", XR_LITTLE_ENDIAN },
	{ "rv64", XR_LITTLE_ENDIAN },
	{ "riscv", XR_LITTLE_ENDIAN },
	{ 0 },
};

/* The zero register has no name. */
static const char *const registers[] = { NULL, "ra", "sp", "gp", "tp",	"t0",  "t1", "t2", "s0", "s1", "a0",
					 "a1", "a2", "a3", "a4", "a5",	"a6",  "a7", "s2", "s3", "s4", "s5",
					 "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6" };
static const char *const other_registers[] = { "epc", "status", "badaddr", "cause", "orig_a0", NULL };

static const uint8_t argument_registers[] = { 10, 11, 12, 13, 14, 15, 16, 17 };
static const struct xr_calling_convention calls_32 = {
	.argument_registers = argument_registers,
	.argument_register_count = XR_COUNT(argument_registers),
	.has_stack_arguments = true,
	.max_register_aggregate = 8,
	.max_result_aggregate = 8,
};
static const struct xr_calling_convention calls_64 = {
	.argument_registers = argument_registers,
	.argument_register_count = XR_COUNT(argument_registers),
	.has_stack_arguments = true,
	.max_register_aggregate = 16,
	.max_result_aggregate = 16,
};

static const char *const syscall_prefixes[] = { "__riscv_", "", "__se_", NULL };
static const uint16_t syscall_argument_offsets_32[] = { 140, 44, 48, 52, 56, 60 };    /* orig_a0, a1 to a5 */
static const uint16_t syscall_argument_offsets_64[] = { 280, 88, 96, 104, 112, 120 }; /* orig_a0, a1 to a5 */

/* Newer than some C libraries' <elf.h>. */
enum {
	RISCV_SET_ULEB128 = 60,
	RISCV_SUB_ULEB128 = 61
};

static const struct xr_reloc_rule relocations[] = {
	{ R_RISCV_RELATIVE, XR_RELOC_LOAD_BASE, XR_RELOC_WORD },
	{ R_RISCV_32, XR_RELOC_SET, 32 },
	{ R_RISCV_64, XR_RELOC_SET, 64 },
	{ R_RISCV_ADD8, XR_RELOC_ADD, 8 },
	{ R_RISCV_ADD16, XR_RELOC_ADD, 16 },
	{ R_RISCV_ADD32, XR_RELOC_ADD, 32 },
	{ R_RISCV_ADD64, XR_RELOC_ADD, 64 },
	{ R_RISCV_SUB6, XR_RELOC_SUBTRACT, 6 },
	{ R_RISCV_SUB8, XR_RELOC_SUBTRACT, 8 },
	{ R_RISCV_SUB16, XR_RELOC_SUBTRACT, 16 },
	{ R_RISCV_SUB32, XR_RELOC_SUBTRACT, 32 },
	{ R_RISCV_SUB64, XR_RELOC_SUBTRACT, 64 },
	{ R_RISCV_SET6, XR_RELOC_SET, 6 },
	{ R_RISCV_SET8, XR_RELOC_SET, 8 },
	{ R_RISCV_SET16, XR_RELOC_SET, 16 },
	{ R_RISCV_SET32, XR_RELOC_SET, 32 },
	{ RISCV_SET_ULEB128, XR_RELOC_SET, XR_RELOC_ULEB128 },
	{ RISCV_SUB_ULEB128, XR_RELOC_SUBTRACT, XR_RELOC_ULEB128 },
	{ R_RISCV_32_PCREL, XR_RELOC_PC_RELATIVE, 32 },
	{ R_RISCV_RELAX, XR_RELOC_IGNORE, 8 },
	{ R_RISCV_TLS_DTPREL32, XR_RELOC_IGNORE, 32 },
	{ R_RISCV_TLS_DTPREL64, XR_RELOC_IGNORE, 64 },
};

static const struct xr_symbol_range blacklisted[] = {
	{ "__irqentry_text_start", "__irqentry_text_end" },
	{ 0 },
};

/* The compiler may leave four short nops, but the kernel writes two long ones. */
static void disable_ftrace_site(uint8_t *site, size_t room, bool big_endian)
{
	const uint64_t two_nops = 0x0000001300000013;

	(void)big_endian;
	if (room >= sizeof(two_nops))
		xr_store_uint(site, sizeof(two_nops), false, two_nops);
}

/* What both share. */
/* clang-format off */
#define RISCV_FIELDS \
	.kernel_arch = "riscv", \
	.kernel_witness = "riscv_fill_hwcap", \
	.machine = EM_RISCV, \
	.instruction_align = 2, \
	.syscall_prefixes = syscall_prefixes, \
	.registers = registers, \
	.register_count = XR_COUNT(registers), \
	.other_registers = other_registers, \
	.stack_pointer = 2, \
	.program_counter = "epc", \
	.result_register = 10, \
	.second_result_register = 11, \
	.relocations = relocations, \
	.relocation_count = XR_COUNT(relocations), \
	.kprobes.blacklisted = blacklisted, \
	.kprobes.variable_length = true, \
	.kprobes.older_rules = XR_REFUSES_COMPRESSED_JUMPS | XR_SITE_IS_FIRST_WORD, \
	.kprobes.ftrace_site_size = 8, \
	.kprobes.ftrace_location = 4, /* after an auipc, which is simulated */ \
	.kprobes.ftrace_record_lead = 8, /* with CALL_OPS */ \
	.kprobes.patchable_entries_are_sites = true, \
	.kprobes.has_arg_access = true, \
	.kprobes.disable_ftrace_site = disable_ftrace_site, \
	.kprobes.ftrace_site_at_entry = true, \
	.kprobes.trap_may_be_nmi = true, \
	.kprobes.lost_probes_on_ftrace = true, \
	.uprobe_align = 2, \
	.idioms = &xr_riscv_idioms, \
	.parse_operand = xr_riscv_operand
/* clang-format on */

const struct xr_abi xr_abi_riscv32 = {
	RISCV_FIELDS,
	.name = "riscv32",
	.spellings = spellings_32,
	.word_size = 4,
	.narrow_names = { "riscv32" },
	.kernel_calls = &calls_32,
	.user_calls = &calls_32,
	.syscall_argument_offsets = syscall_argument_offsets_32,
	.decode = xr_riscv32_decode,
	.decode_operations = xr_riscv_operations,
	.addressing = { .frame_pointer = 8 },
	.syscalls = &xr_syscalls_riscv32,
};

const struct xr_abi xr_abi_riscv64 = {
	RISCV_FIELDS,
	.name = "riscv64",
	.spellings = spellings_64,
	.word_size = 8,
	.kernel_calls = &calls_64,
	.user_calls = &calls_64,
	.syscall_argument_offsets = syscall_argument_offsets_64,
	.decode = xr_riscv64_decode,
	.decode_operations = xr_riscv_operations,
	.addressing = { .frame_pointer = 8 },
	.syscalls = &xr_syscalls_riscv64,
};
