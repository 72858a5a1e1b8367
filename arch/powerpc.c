/*
 * PowerPC: ppc32, and the two ABIs of ppc64.
 *
 * ELFv1 is big-endian. There `foo` is not code but a descriptor in .opd, whose first word is the address of the
 * code; kallsyms and System.map call the code `.foo`. The kernel's checks look a name up as it is written, so a
 * probe must say `.foo`.
 *
 * ELFv2 comes in both byte orders and has no descriptors. A function that needs the TOC pointer starts with a
 * global entry that computes it. Callers in the same binary skip that and come in at the local entry, which only
 * st_other shows. The kernel moves `foo+0` there itself, but takes any other way of naming the global entry at
 * its word, and such a probe misses nearly every call.
 *
 * In all three the link register is number 65 in CFI, and a syscall wrapper keeps the plain name.
 */
#include "arch/tables.h"

static const struct xr_spelling ppc32_spellings[] = {
	{ "ppc32", XR_BIG_ENDIAN },	{ "ppc", XR_BIG_ENDIAN },	 { "powerpc", XR_BIG_ENDIAN },
	{ "powerpc32", XR_BIG_ENDIAN }, { "powerpcspe", XR_BIG_ENDIAN }, { 0 },
};
static const struct xr_spelling elfv1_spellings[] = {
	{ "ppc64", XR_BIG_ENDIAN },
	{ "ppc64be", XR_BIG_ENDIAN },
	{ "ppc64-elfv1", XR_BIG_ENDIAN },
	{ "powerpc64", XR_BIG_ENDIAN },
	{ "powerpc", XR_BIG_ENDIAN },
	{ "ppc", XR_BIG_ENDIAN },
	{ 0 },
};
static const struct xr_spelling elfv2_spellings[] = {
	{ "powerpc", XR_EITHER_ORDER },	     { "ppc", XR_EITHER_ORDER },
	{ "ppc64le", XR_LITTLE_ENDIAN },     { "ppc64el", XR_LITTLE_ENDIAN },
	{ "powerpc64le", XR_LITTLE_ENDIAN }, { "ppc64-elfv2", XR_BIG_ENDIAN },
	{ "ppc64", XR_BIG_ENDIAN },	     { "ppc64be", XR_BIG_ENDIAN },
	{ "powerpc64", XR_BIG_ENDIAN },	     { 0 },
};

static const char *const registers[] = { "gpr0",  "gpr1",  "gpr2",  "gpr3",  "gpr4",	   "gpr5",  "gpr6",
					 "gpr7",  "gpr8",  "gpr9",  "gpr10", "gpr11",	   "gpr12", "gpr13",
					 "gpr14", "gpr15", "gpr16", "gpr17", "gpr18",	   "gpr19", "gpr20",
					 "gpr21", "gpr22", "gpr23", "gpr24", "gpr25",	   "gpr26", "gpr27",
					 "gpr28", "gpr29", "gpr30", "gpr31", [65] = "link" };

#define OTHER_REGISTERS                                                                                                \
	"r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "r16",   \
		"r17", "r18", "r19", "r20", "r21", "r22", "r23", "r24", "r25", "r26", "r27", "r28", "r29", "r30",      \
		"r31", "nip", "msr", "ctr", "xer", "ccr", "trap", "dar", "dsisr"
static const char *const other_registers_32[] = { OTHER_REGISTERS, "mq", NULL };
static const char *const other_registers_64[] = { OTHER_REGISTERS, "softe", NULL };

static const uint8_t argument_registers[] = { 3, 4, 5, 6, 7, 8, 9, 10 };
static const struct xr_calling_convention ppc32_calls = {
	.argument_registers = argument_registers,
	.argument_register_count = XR_COUNT(argument_registers),
	.has_stack_arguments = true,
	.stack_arguments_offset = 8,
	.even_pairs = true,
};
/* The caller's frame has a slot for each of the eight registers, after a header of 48 or 32 bytes. */
static const struct xr_calling_convention elfv1_calls = {
	.argument_registers = argument_registers,
	.argument_register_count = XR_COUNT(argument_registers),
	.has_stack_arguments = true,
	.stack_arguments_offset = 112,
};
static const struct xr_calling_convention elfv2_calls = {
	.argument_registers = argument_registers,
	.argument_register_count = XR_COUNT(argument_registers),
	.has_stack_arguments = true,
	.stack_arguments_offset = 96,
	.max_result_aggregate = 16,
};

static const char *const syscall_prefixes[] = { "", "__se_", NULL };
static const uint16_t syscall_argument_offsets_32[] = { 12, 16, 20, 24, 28, 32 }; /* gpr3 to gpr8 */
static const uint16_t syscall_argument_offsets_64[] = { 24, 32, 40, 48, 56, 64 }; /* gpr3 to gpr8 */

static const struct xr_reloc_rule relocations_32[] = {
	{ R_PPC_ADDR32, XR_RELOC_SET, 32 },	   { R_PPC_UADDR32, XR_RELOC_SET, 32 },
	{ R_PPC_REL32, XR_RELOC_PC_RELATIVE, 32 }, { R_PPC_RELATIVE, XR_RELOC_LOAD_BASE, 32 },
	{ R_PPC_DTPREL32, XR_RELOC_IGNORE, 32 },
};

static const struct xr_reloc_rule relocations_64[] = {
	{ R_PPC64_RELATIVE, XR_RELOC_LOAD_BASE, 64 }, { R_PPC64_ADDR64, XR_RELOC_SET, 64 },
	{ R_PPC64_UADDR64, XR_RELOC_SET, 64 },	      { R_PPC64_ADDR32, XR_RELOC_SET, 32 },
	{ R_PPC64_UADDR32, XR_RELOC_SET, 32 },	      { R_PPC64_REL64, XR_RELOC_PC_RELATIVE, 64 },
	{ R_PPC64_REL32, XR_RELOC_PC_RELATIVE, 32 },  { R_PPC64_DTPREL64, XR_RELOC_IGNORE, 64 },
};

static const struct xr_symbol_range blacklisted[] = {
	{ "_stext", "__head_end" },
	{ 0 },
};

/* Flags of 0 say nothing, but ELFv1 was never little-endian. */
static bool is_elfv2(uint32_t flags, bool big_endian)
{
	return (flags & EF_PPC64_ABI) == 2 || !big_endian;
}

static bool is_elfv1(uint32_t flags, bool big_endian)
{
	return !is_elfv2(flags, big_endian);
}

static struct xr_code_address elfv2_code_address(uint64_t value, uint8_t st_other)
{
	unsigned power = (st_other & STO_PPC64_LOCAL_MASK) >> STO_PPC64_LOCAL_BIT;

	return (struct xr_code_address){ .address = value, .local_entry = power >= 2 && power <= 6 ? 1U << power : 0 };
}

/* The global entry is `addis r2,r12,N` or `lis r2,N`, and then `addi r2,r2,N`. */
static uint8_t elfv2_local_entry(struct xr_bytes function_start, bool big_endian)
{
	uint32_t first = xr_code_word(function_start, 0, big_endian) >> 16;
	uint32_t second = xr_code_word(function_start, 4, big_endian) >> 16;

	return (first == 0x3c4c || first == 0x3c40) && second == 0x3842 ? 8 : 0;
}

/*
 * The table records a call to _mcount, a single nop, or two nops of which the second is the site. Where the calls are
 * out of line there is one nop, and clang may record the global entry for it.
 */
static uint8_t ftrace_site_offset(const struct xr_function_code *at_record)
{
	const uint32_t nop = 0x60000000;
	struct xr_bytes code = at_record->bytes;
	bool big_endian = at_record->big_endian;

	if (!(at_record->older & XR_SITES_IN_LINE))
		return elfv2_local_entry(code, big_endian);
	return xr_code_word(code, 0, big_endian) == nop && xr_code_word(code, 4, big_endian) == nop ? 4 : 0;
}

/* What all three share. */
/* clang-format off */
#define POWERPC_FIELDS \
	.kernel_arch = "powerpc", \
	.kernel_witness = "generic_calibrate_decr", \
	.instruction_align = 4, \
	.syscall_prefixes = syscall_prefixes, \
	.registers = registers, \
	.register_count = XR_COUNT(registers), \
	.stack_pointer = 1, \
	.program_counter = "nip", \
	.result_register = 3, \
	.second_result_register = 4, \
	.retval_may_be_negated = true, \
	.kprobes.blacklisted = blacklisted, \
	.kprobes.return_hooks_clash = true, \
	.kprobes.optimises_calls_wrongly = true, \
	.kprobes.older_rules = XR_FIXED_ENTRY_WINDOW | XR_SITES_IN_LINE, \
	.kprobes.ftrace_site_size = 4, \
	.kprobes.ftrace_record_lead = 4, /* with CALL_OPS */ \
	.kprobes.ftrace_site_offset = ftrace_site_offset, \
	.kprobes.patchable_entries_are_sites = true, \
	.decode = xr_powerpc_decode, \
	.decode_operations = xr_powerpc_operations, \
	.uprobe_align = 4, \
	.idioms = &xr_powerpc_idioms, \
	.parse_operand = xr_powerpc_operand
/* clang-format on */

const struct xr_abi xr_abi_ppc32 = {
	POWERPC_FIELDS,
	.name = "ppc32",
	.spellings = ppc32_spellings,
	.machine = EM_PPC,
	.gcc_misplaces_spills = XR_WITH_FRAME_POINTER,
	.word_size = 4,
	.narrow_names = { NULL, "ppc32" },
	.big_endian = true,
	.other_registers = other_registers_32,
	.kernel_calls = &ppc32_calls,
	.user_calls = &ppc32_calls,
	.syscall_argument_offsets = syscall_argument_offsets_32,
	.relocations = relocations_32,
	.relocation_count = XR_COUNT(relocations_32),
	.syscalls = &xr_syscalls_ppc32,
};

const struct xr_abi xr_abi_ppc64_elfv1 = {
	POWERPC_FIELDS,
	.name = "ppc64",
	.spellings = elfv1_spellings,
	.machine = EM_PPC64,
	.gcc_misplaces_spills = XR_WITH_FRAME_POINTER,
	.fits_elf = is_elfv1,
	.word_size = 8,
	.big_endian = true,
	.descriptor_section = ".opd",
	.code_prefix = ".",
	.addressing = { .toc_register = 2, .toc_bias = 0x8000 },
	.other_registers = other_registers_64,
	.kernel_calls = &elfv1_calls,
	.user_calls = &elfv1_calls,
	.syscall_argument_offsets = syscall_argument_offsets_64,
	.relocations = relocations_64,
	.relocation_count = XR_COUNT(relocations_64),
	.syscalls = &xr_syscalls_ppc64,
};

const struct xr_abi xr_abi_ppc64_elfv2 = {
	POWERPC_FIELDS,
	.name = "ppc64le",
	.swapped_name = "ppc64-elfv2",
	.spellings = elfv2_spellings,
	.machine = EM_PPC64,
	.gcc_misplaces_spills = XR_WITH_FRAME_POINTER,
	.fits_elf = is_elfv2,
	.word_size = 8,
	.has_local_entries = true,
	.addressing = { .toc_register = 2, .toc_bias = 0x8000 },
	.code_address = elfv2_code_address,
	.other_registers = other_registers_64,
	.kernel_calls = &elfv2_calls,
	.user_calls = &elfv2_calls,
	.syscall_argument_offsets = syscall_argument_offsets_64,
	.relocations = relocations_64,
	.relocation_count = XR_COUNT(relocations_64),
	.kprobes.entry_window = 16,
	.kprobes.local_entry = elfv2_local_entry,
	.syscalls = &xr_syscalls_ppc64,
};
