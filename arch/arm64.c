/*
 * 64-bit Arm.
 *
 * Instructions are little-endian whatever the order of data. A relocatable kernel is ET_DYN and its pointer
 * tables hold zeros: the values are the addends in .rela.dyn. _text lies below _stext and is missing from
 * kallsyms. The ftrace site is a function's second instruction, and a kprobe cannot share it.
 */
#include "arch/tables.h"

static const struct xr_spelling spellings[] = {
	{ "arm64", XR_EITHER_ORDER },
	{ "armv8", XR_EITHER_ORDER },
	{ "armv8a", XR_EITHER_ORDER },
	{ "aarch64", XR_LITTLE_ENDIAN },
	{ "arm64be", XR_BIG_ENDIAN },
	{ "aarch64_be", XR_BIG_ENDIAN },
	{ 0 },
};

static const char *const registers[] = { "x0",	"x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",	 "x8",	"x9",  "x10",
					 "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
					 "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp" };
static const char *const other_registers[] = { "lr", "pc", "pstate", NULL };

static const uint8_t argument_registers[] = { 0, 1, 2, 3, 4, 5, 6, 7 };
static const struct xr_calling_convention calls = {
	.argument_registers = argument_registers,
	.argument_register_count = XR_COUNT(argument_registers),
	.has_stack_arguments = true,
	.even_pairs = true,
	.max_register_aggregate = 16,
	.max_result_aggregate = 16,
};

static const char *const syscall_prefixes[] = { "__arm64_", "", NULL };
static const uint16_t syscall_argument_offsets[] = { 0, 8, 16, 24, 32, 40 }; /* x0 to x5 */

static const struct xr_reloc_rule relocations[] = {
	{ R_AARCH64_RELATIVE, XR_RELOC_LOAD_BASE, 64 }, { R_AARCH64_ABS64, XR_RELOC_SET, 64 },
	{ R_AARCH64_ABS32, XR_RELOC_SET, 32 },		{ R_AARCH64_PREL64, XR_RELOC_PC_RELATIVE, 64 },
	{ R_AARCH64_PREL32, XR_RELOC_PC_RELATIVE, 32 }, { R_AARCH64_TLS_DTPREL, XR_RELOC_IGNORE, 64 },
};

static const struct xr_symbol_range blacklisted[] = {
	{ "__entry_text_start", "__entry_text_end" }, { "__irqentry_text_start", "__irqentry_text_end" },
	{ "__hyp_text_start", "__hyp_text_end" },     { "__hyp_idmap_text_start", "__hyp_idmap_text_end" },
	{ "__idmap_text_start", "__idmap_text_end" }, { 0 },
};

static bool are_two_nops(struct xr_bytes code, size_t offset)
{
	const uint32_t nop = 0xd503201f;

	return xr_code_word(code, offset, false) == nop && xr_code_word(code, offset + 4, false) == nop;
}

/* The table records a call to _mcount, or else two nops of which the second is the site. A bti may come first. */
static uint8_t ftrace_site_offset(const struct xr_function_code *at_record)
{
	const uint32_t bti_c = 0xd503245f;
	struct xr_bytes code = at_record->bytes;

	if (are_two_nops(code, 0))
		return 4;
	return xr_code_word(code, 0, false) == bti_c && are_two_nops(code, 4) ? 8 : 0;
}

const struct xr_abi xr_abi_arm64 = {
	.name = "arm64",
	.swapped_name = "arm64be",
	.kernel_arch = "arm64",
	.kernel_witness = "arm64_memblock_init",
	.spellings = spellings,
	.machine = EM_AARCH64,
	.gcc_misplaces_spills = XR_WITH_FRAME_POINTER,
	.word_size = 8,
	.instruction_align = 4,
	.syscall_prefixes = syscall_prefixes,
	.syscalls = &xr_syscalls_arm64,
	.registers = registers,
	.register_count = XR_COUNT(registers),
	.other_registers = other_registers,
	.stack_pointer = 31,
	.program_counter = "pc",
	.result_register = 0,
	.second_result_register = 1,
	.left_justifies_aggregates = true,
	.kernel_calls = &calls,
	.user_calls = &calls,
	.syscall_argument_offsets = syscall_argument_offsets,
	.relocations = relocations,
	.relocation_count = XR_COUNT(relocations),
	.decode = xr_arm64_decode,
	.decode_operations = xr_arm64_operations,
	.addressing = { .frame_pointer = 29 },
	.kprobes.blacklisted = blacklisted,
	.kprobes.older_rules = XR_WIDE_EXCLUSIVE_SCAN,
	.kprobes.has_alternatives = true,
	.kprobes.ftrace_site_size = 4,
	.kprobes.ftrace_record_lead = 8, /* with CALL_OPS */
	.kprobes.ftrace_site_offset = ftrace_site_offset,
	.kprobes.patchable_entries_are_sites = true,
	.kprobes.refuses_exception_sites = true,
	.kprobes.has_arg_access = true,
	.uprobe_align = 4,
	.idioms = &xr_arm64_idioms,
	.parse_operand = xr_arm64_operand,
};
