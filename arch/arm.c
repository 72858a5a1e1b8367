/*
 * 32-bit Arm, with Thumb-2.
 *
 * A kernel is built wholly as Arm or wholly as Thumb-2, while a user program may mix them. A Thumb function's
 * symbol has bit 0 set; DWARF and System.map do not. Big-endian kernels with kprobes are BE8, whose instructions
 * stay little-endian. There is no hardware single step, so the kernel emulates the probed instruction and refuses
 * any that it has no emulation for. Uprobes know no Thumb. Relocations are REL.
 */
#include "arch/tables.h"

static const struct xr_spelling spellings[] = {
	{ "arm", XR_EITHER_ORDER },
	{ "arm32", XR_EITHER_ORDER },
	{ "aarch32", XR_EITHER_ORDER },
	{ "armv5", XR_EITHER_ORDER },
	{ "armv6", XR_EITHER_ORDER },
	{ "armv7", XR_EITHER_ORDER },
	{ "armv7a", XR_EITHER_ORDER },
	{ "thumb", XR_EITHER_ORDER },
	{ "thumb2", XR_EITHER_ORDER },
	{ "armel", XR_LITTLE_ENDIAN },
	{ "armhf", XR_LITTLE_ENDIAN },
	{ "armhfp", XR_LITTLE_ENDIAN },
	{ "armv4l", XR_LITTLE_ENDIAN },
	{ "armv4tl", XR_LITTLE_ENDIAN },
	{ "armv5l", XR_LITTLE_ENDIAN },
	{ "armv5tel", XR_LITTLE_ENDIAN },
	{ "armv5tejl", XR_LITTLE_ENDIAN },
	{ "armv6l", XR_LITTLE_ENDIAN },
	{ "armv6hl", XR_LITTLE_ENDIAN },
	{ "armv7l", XR_LITTLE_ENDIAN },
	{ "armv7hl", XR_LITTLE_ENDIAN },
	{ "armv8l", XR_LITTLE_ENDIAN },
	{ "armeb", XR_BIG_ENDIAN },
	{ "armv5teb", XR_BIG_ENDIAN },
	{ "armv5tejb", XR_BIG_ENDIAN },
	{ "armv6b", XR_BIG_ENDIAN },
	{ "armv7b", XR_BIG_ENDIAN },
	{ "armv8b", XR_BIG_ENDIAN },
	{ 0 },
};

/* The kernel has no r11 to r15 by those names. */
static const char *const registers[] = { "r0", "r1", "r2",  "r3", "r4", "r5", "r6", "r7",
					 "r8", "r9", "r10", "fp", "ip", "sp", "lr", "pc" };
static const char *const other_registers[] = { "cpsr", "ORIG_r0", NULL };

static const uint8_t argument_registers[] = { 0, 1, 2, 3 };
static const struct xr_calling_convention calls = {
	.argument_registers = argument_registers,
	.argument_register_count = XR_COUNT(argument_registers),
	.has_stack_arguments = true,
	.even_pairs = true,
	.max_result_aggregate = 4,
};

static const char *const syscall_prefixes[] = { "", "__se_", NULL };

static const struct xr_reloc_rule relocations[] = {
	{ R_ARM_ABS32, XR_RELOC_SET, 32 },	   { R_ARM_TARGET1, XR_RELOC_SET, 32 },
	{ R_ARM_REL32, XR_RELOC_PC_RELATIVE, 32 }, { R_ARM_RELATIVE, XR_RELOC_LOAD_BASE, 32 },
	{ R_ARM_TLS_LDO32, XR_RELOC_IGNORE, 32 },
};

static const struct xr_symbol_range blacklisted[] = {
	{ "__entry_text_start", "__entry_text_end" },
	{ "__irqentry_text_start", "__irqentry_text_end" },
	{ "__idmap_text_start", "__idmap_text_end" },
	{ 0 },
};

static struct xr_code_address code_address(uint64_t value, uint8_t st_other)
{
	(void)st_other;
	return (struct xr_code_address){ .address = value & ~UINT64_C(1), .thumb = value & 1 };
}

/* The bl becomes `add.w sp, sp, #4`, to undo the push before it. Here the first halfword is the low one. */
static void disable_thumb_ftrace_site(uint8_t *site, size_t room, bool big_endian)
{
	const uint32_t bl_mask = 0xd000f800, bl = 0xd000f000, add_sp_4 = 0x0d04f10d;

	(void)big_endian;
	if (room >= 4 && (xr_load_uint(site, 4, false) & bl_mask) == bl)
		xr_store_uint(site, 4, false, add_sp_4);
}

const struct xr_abi xr_abi_arm = {
	.name = "arm",
	.swapped_name = "armeb",
	.kernel_arch = "arm",
	.kernel_witness = "__lookup_processor_type",
	.spellings = spellings,
	.machine = EM_ARM,
	.word_size = 4,
	.instruction_align = 2,
	.has_predicates = true,
	.gcc_misplaces_spills = XR_WITHOUT_FRAME_POINTER,
	.find_data = xr_arm_find_data,
	.code_address = code_address,
	.syscall_prefixes = syscall_prefixes,
	.syscalls = &xr_syscalls_arm,
	.registers = registers,
	.register_count = XR_COUNT(registers),
	.other_registers = other_registers,
	.stack_pointer = 13,
	.program_counter = "pc",
	.result_register = 0,
	.second_result_register = 1,
	.left_justifies_aggregates = true,
	.kernel_calls = &calls,
	.user_calls = &calls,
	.relocations = relocations,
	.relocation_count = XR_COUNT(relocations),
	.decode = xr_arm_decode,
	.decode_operations = xr_arm_operations,
	.addressing = { .frame_pointer = 11 },
	.kprobes.lacks_arg_access = true,
	.kprobes.blacklisted = blacklisted,
	.kprobes.ftrace_site_size = 4,
	.kprobes.disable_ftrace_site = disable_thumb_ftrace_site,
	.kprobes.emulator_is_broken = xr_thumb_emulator_is_broken,
	.kprobes.thumb_witness = "thumb16_probes_decode_insn",
	.uprobe_align = 4,
	.idioms = &xr_arm_idioms,
	.parse_operand = xr_arm_operand,
};
