/*
 * MIPS: o32 and n64, each in both byte orders.
 *
 * The instruction after a branch runs before the branch takes effect, and cannot be probed. The kernel names
 * registers r0 to r31, not $4 or a0. _text lies below _stext and is missing from kallsyms. o32 has REL
 * relocations. n64 has RELA with an r_info of its own, which packs three types into one record. `uname -m` does
 * not show the byte order, and Debian's 32-bit ports often run 64-bit kernels, so most names leave something open.
 */
#include "arch/tables.h"

static const struct xr_spelling o32_spellings[] = {
	{ "mips", XR_EITHER_ORDER },	  { "mips32", XR_EITHER_ORDER },
	{ "mipsel", XR_LITTLE_ENDIAN },	  { "mipsle", XR_LITTLE_ENDIAN },
	{ "mips32el", XR_LITTLE_ENDIAN }, { "mipsr6el", XR_LITTLE_ENDIAN },
	{ "mipseb", XR_BIG_ENDIAN },	  { "mips32eb", XR_BIG_ENDIAN },
	{ "mipsr6", XR_BIG_ENDIAN },	  { 0 },
};
static const struct xr_spelling n64_spellings[] = {
	{ "mips64", XR_EITHER_ORDER },	    { "mips", XR_EITHER_ORDER },
	{ "mips64el", XR_LITTLE_ENDIAN },   { "mips64le", XR_LITTLE_ENDIAN },
	{ "mips64r6el", XR_LITTLE_ENDIAN }, { "mipsel", XR_LITTLE_ENDIAN },
	{ "mips64eb", XR_BIG_ENDIAN },	    { "mips64r6", XR_BIG_ENDIAN },
	{ "mipseb", XR_BIG_ENDIAN },	    { 0 },
};

static const char *const registers[] = { "r0",	"r1",  "r2",  "r3",  "r4",  "r5",	 "r6",	"r7",  "r8",
					 "r9",	"r10", "r11", "r12", "r13", "r14",	 "r15", "r16", "r17",
					 "r18", "r19", "r20", "r21", "r22", "r23",	 "r24", "r25", "r26",
					 "r27", "r28", "r29", "r30", "r31", [64] = "hi", "lo" };
static const char *const other_registers[] = { "c0_status", "c0_badvaddr", "c0_cause", "c0_epc", NULL };

static const uint8_t o32_argument_registers[] = { 4, 5, 6, 7 };
static const uint8_t n64_argument_registers[] = { 4, 5, 6, 7, 8, 9, 10, 11 };
/* The caller's frame has a slot for each of the four registers. */
static const struct xr_calling_convention o32_calls = {
	.argument_registers = o32_argument_registers,
	.argument_register_count = XR_COUNT(o32_argument_registers),
	.has_stack_arguments = true,
	.stack_arguments_offset = 16,
	.even_pairs = true,
};
static const struct xr_calling_convention n64_calls = {
	.argument_registers = n64_argument_registers,
	.argument_register_count = XR_COUNT(n64_argument_registers),
	.has_stack_arguments = true,
	.even_pairs = true,
	.max_result_aggregate = 16,
};

static const char *const syscall_prefixes[] = { "", "__se_", NULL };

enum {
	MIPS_PC32 = 248
};

static const struct xr_reloc_rule relocations[] = {
	{ R_MIPS_32, XR_RELOC_SET, 32 },
	{ R_MIPS_64, XR_RELOC_SET, 64 },
	{ MIPS_PC32, XR_RELOC_PC_RELATIVE, 32 },
	{ R_MIPS_TLS_DTPREL32, XR_RELOC_IGNORE, 32 },
	{ R_MIPS_TLS_DTPREL64, XR_RELOC_IGNORE, 64 },
};

/* n32 has 64-bit registers in a 32-bit file, and no kernel is built for it. */
static bool is_o32(uint32_t flags, bool big_endian)
{
	(void)big_endian;
	return !(flags & EF_MIPS_ABI2);
}

/* A 32-bit symbol number, then single bytes: a special symbol and the third, second and first types. */
static void split_n64_info(const uint8_t *info, bool big_endian, uint32_t *symbol, uint32_t *type)
{
	*symbol = (uint32_t)xr_load_uint(info, 4, big_endian);
	*type = info[7];
}

/* vmlinux's jal becomes a nop. A module's long call starts with lui, which becomes a branch over the rest. */
static void disable_ftrace_site(uint8_t *site, size_t room, bool big_endian)
{
	const uint32_t lui_opcode = 0x0f, branch = 0x10000005, nop = 0;

	if (room >= 4)
		xr_store_uint(site, 4, big_endian,
			      xr_load_uint(site, 4, big_endian) >> 26 == lui_opcode ? branch : nop);
}

/* What both share. */
/* clang-format off */
#define MIPS_FIELDS \
	.kernel_arch = "mips", \
	.kernel_witness = "except_vec3_generic", \
	.machine = EM_MIPS, \
	.big_endian = true, \
	.has_delay_slots = true, \
	.gcc_misplaces_spills = XR_WITH_FRAME_POINTER, \
	.instruction_align = 4, \
	.syscall_prefixes = syscall_prefixes, \
	.registers = registers, \
	.register_count = XR_COUNT(registers), \
	.other_registers = other_registers, \
	.stack_pointer = 29, \
	.program_counter = "c0_epc", \
	.result_register = 2, \
	.second_result_register = 3, \
	.retval_may_be_negated = true, \
	.left_justifies_aggregates = true, \
	.relocations = relocations, \
	.relocation_count = XR_COUNT(relocations), \
	.decode = xr_mips_decode, \
	.decode_operations = xr_mips_operations, \
	.addressing = { .frame_pointer = 30, .entry_register = 25 }, \
	.kprobes.lacks_arg_access = true, \
	.kprobes.blacklisted = xr_no_ranges, \
	.kprobes.ignores_alignment = true, \
	.kprobes.steps_with_interrupts_on = true, \
	.kprobes.ftrace_site_size = 4, \
	.kprobes.disable_ftrace_site = disable_ftrace_site, \
	.first_got_symbol_tag = DT_MIPS_GOTSYM, \
	.local_got_slots_tag = DT_MIPS_LOCAL_GOTNO, \
	.uprobe_align = 4, \
	.idioms = &xr_mips_idioms, \
	.parse_operand = xr_mips_operand
/* clang-format on */

const struct xr_abi xr_abi_mips32 = {
	MIPS_FIELDS,
	.name = "mips",
	.swapped_name = "mipsel",
	.spellings = o32_spellings,
	.fits_elf = is_o32,
	.word_size = 4,
	.narrow_names = { "mips32el", "mips32" },
	.sign_extends_addresses = true,
	.kernel_calls = &o32_calls,
	.user_calls = &o32_calls,
	.syscalls = &xr_syscalls_mips32,
};

const struct xr_abi xr_abi_mips64 = {
	MIPS_FIELDS,
	.name = "mips64",
	.wide_witness = "handle_sys64",
	.swapped_name = "mips64el",
	.spellings = n64_spellings,
	.word_size = 8,
	.kernel_calls = &n64_calls,
	.user_calls = &n64_calls,
	.split_reloc_info = split_n64_info,
	.syscalls = &xr_syscalls_mips64,
};
