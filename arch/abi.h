/*
 * What differs between architectures: one const table for each ABI, with a few pure hooks.
 * The target chooses the table, never the host. docs/architecture.md says how to add one.
 */
#pragma once

#include "arch/idioms.h"
#include "arch/operand.h"
#include "arch/operations/operations.h"
#include "arch/syscalls.h"
#include "base/text.h"

/* ---- Symbols ---- */

/* Where a function symbol's code starts. */
struct xr_code_address {
	uint64_t address;
	uint8_t local_entry; /* callers in the same binary enter this many bytes in */
	bool thumb;
};

/* ---- Relocations ---- */

enum xr_reloc_action {
	XR_RELOC_SET,	      /* symbol + addend */
	XR_RELOC_PC_RELATIVE, /* symbol + addend - place */
	XR_RELOC_ADD,	      /* old value + (symbol + addend) */
	XR_RELOC_SUBTRACT,    /* old value - (symbol + addend) */
	XR_RELOC_LOAD_BASE,   /* the addend alone, as in R_*_RELATIVE */
	XR_RELOC_IGNORE,      /* a hint to the linker, or a value that nothing here reads */
};

/* Fields whose width is not a fixed number of bits. */
enum {
	XR_RELOC_ULEB128 = 0,
	XR_RELOC_WORD = 1,
};

struct xr_reloc_rule {
	uint32_t type;
	enum xr_reloc_action action;
	uint8_t bits; /* of the field: 6, 8, 16, 24, 32, 64 or one of the above */
};

/* ---- Instructions ---- */

/* How older kernels differ from the newest. An ABI lists those that it has had; kernel/features.c tells which hold. */
enum xr_older_rule {
	XR_TAKES_SOME_TRAPS = 1 << 0,	      /* x86: only int3 is refused */
	XR_STEPS_BRANCHES = 1 << 1,	      /* x86: none is emulated, so none is refused or mistaken */
	XR_REFUSES_COMPRESSED_JUMPS = 1 << 2, /* riscv */
	XR_SITE_IS_FIRST_WORD = 1 << 3,	      /* riscv: see ftrace_location */
	XR_WIDE_EXCLUSIVE_SCAN = 1 << 4,      /* arm64: ldar and cas count as exclusives */
	XR_TAKES_EXCEPTION_SITES = 1 << 5,    /* s390 */
	XR_FIXED_ENTRY_WINDOW = 1 << 6,	      /* powerpc: see entry_window */
	XR_SITES_IN_LINE = 1 << 7,	      /* powerpc: the call to ftrace is in the function, not in a stub */
};

/* A function's bytes, from the start of the symbol that holds the instruction. */
struct xr_function_code {
	struct xr_bytes bytes;
	uint64_t address; /* needed only for the target of a call from Thumb code to Arm code */
	bool big_endian;
	bool thumb;
	bool user;	    /* judge by the rules of uprobes, not kprobes */
	uint32_t elf_flags; /* e_flags, which tell one MIPS processor from another; 0 if unknown */
	unsigned older;	    /* enum xr_older_rule */
};

/* Where control goes from an instruction. */
enum xr_transfer {
	XR_FALLS_THROUGH,
	XR_JUMPS,
	XR_JUMPS_INDIRECTLY, /* a switch, or a tail call through a pointer */
	XR_CALLS,
	XR_CALLS_INDIRECTLY,
	XR_CALLS_KERNEL,
	XR_RETURNS,
	XR_TRAPS,
};

struct xr_instruction {
	uint8_t length;	     /* 0 if it cannot be decoded */
	bool inert;	     /* a nop or landing pad: changes no argument, memory or control flow */
	bool is_replaceable; /* refused only for something that patching at boot may remove */
	enum xr_transfer transfer;
	bool is_conditional;	/* it may fall through instead */
	bool is_predicated;	/* Arm: it runs, and a probe on it fires, only if the flags say so */
	bool has_delay_slot;	/* a branch whose next instruction runs before it takes effect */
	bool annuls_delay_slot; /* but only if the branch is taken */
	uint8_t predicates;	/* how many of the next instructions it makes conditional, as Thumb's `it` does */
	uint8_t region_bits;	/* if not 0, `branch_offset` replaces this many low bits of the address */
	int8_t branch_bias;	/* what `branch_offset` is before a relocation has filled its field */
	uint32_t address_bits;	/* those that KASLR may rewrite; told only where ignores_alignment is set */
	int32_t branch_offset;	/* of a direct jump's or call's target, from the instruction */
	const char *refusal;	/* what it is, if the kernel will not probe that: "a trap"; else NULL */
	const char *harm;	/* what goes wrong, if the kernel takes a kprobe on it that it cannot run; else NULL */
	const char *emulator;	/* the kernel's function that runs it, if some builds break that; else NULL */
	const char *caution;	/* for a uprobe, whose kernel is not given: which kernels refuse it; else NULL */
};

/* ---- The kernel's rules ---- */

struct xr_symbol_range {
	const char *start, *end;
};

struct xr_kprobe_rules {
	const struct xr_symbol_range *blacklisted; /* beyond the generic ranges; ends with NULLs */
	const char *no_return_probe;		   /* a function on which return probes are refused, or NULL */

	/* A return kprobe is lost, and the kernel may crash, if an fprobe waits for the same return. */
	bool return_hooks_clash;

	/* An optimised probe may emulate a direct call from a stale address, and the callee then returns astray. */
	bool optimises_calls_wrongly;

	unsigned older_rules; /* enum xr_older_rule */

	/* Only decoding from the symbol's start finds the boundaries. Thumb code is like this too. */
	bool variable_length;
	bool ignores_alignment; /* the kernel takes a probe between two instructions' addresses */
	bool has_alternatives;	/* code is patched at boot to suit the processor */

	uint8_t ftrace_site_size;
	/* The kernel knows a site by the instruction this far into it, and takes a probe on any before that. */
	uint8_t ftrace_location;
	/* A record that lies this far before a function stands for that function's start. */
	uint8_t ftrace_record_lead;
	/* How far the site lies past the address that the ftrace table records. NULL: 0. */
	uint8_t (*ftrace_site_offset)(const struct xr_function_code *at_record);
	/* Writes what a running kernel has at a site that is not being traced. NULL: no change that matters. */
	void (*disable_ftrace_site)(uint8_t *site, size_t room, bool big_endian);
	bool ftrace_site_at_entry;
	bool always_probes_ftrace_sites;  /* every recent kernel has KPROBES_ON_FTRACE */
	bool patchable_entries_are_sites; /* a module may list its sites in __patchable_function_entries */

	/* The length of a first instruction that the kernel moves an entry probe past. NULL: 0. */
	uint8_t (*landing_pad)(struct xr_bytes function_start);
	/* The local entry's offset, as the kernel tells it from the code. NULL: 0. */
	uint8_t (*local_entry)(struct xr_bytes function_start, bool big_endian);
	/* With XR_FIXED_ENTRY_WINDOW, offsets up to this count as the entry; half of it without KPROBES_ON_FTRACE. */
	uint8_t entry_window;

	/* Older kernels step vmlinux's instructions in one page, which has this many slots. */
	uint16_t slot_count;

	bool steps_with_interrupts_on; /* see kprobe/parameter.c */
	bool trap_may_be_nmi;	       /* see probe/unrecorded.h */
	bool lost_probes_on_ftrace;    /* by 6.12, no kernel has KPROBES_ON_FTRACE */
	/* Whether the code of an instruction's `emulator` would crash. */
	bool (*emulator_is_broken)(struct xr_bytes code);
	bool refuses_exception_sites;
	bool refuses_cfi_checks;      /* the instructions that test a kCFI type before an indirect call */
	const char *thumb_witness;    /* a symbol that only a Thumb-2 kernel has, or NULL */
	bool has_arg_access;	      /* every recent kernel has $argN */
	bool numbers_stack_arguments; /* $argN goes on from the registers to the stack */
	bool lacks_arg_access;	      /* no mainline kernel has it */
};

/* ---- Calls ---- */

/* Where integer and pointer arguments are on entry, counted in word-sized slots. */
struct xr_calling_convention {
	const uint8_t *argument_registers; /* DWARF numbers */
	size_t argument_register_count;
	bool has_stack_arguments;	/* further words lie one to a slot, narrow ones extended to fill it */
	int16_t stack_arguments_offset; /* of the first such slot, from the stack pointer at entry */
	bool even_pairs;		/* a two-word integer starts at an even slot */
	bool stack_only_variants;	/* asmlinkage and variadic functions take everything on the stack */
	uint8_t max_register_aggregate; /* the largest struct that is passed as plain words; 0 if none is certain */
	uint8_t max_result_aggregate;	/* likewise for a result that needs no hidden pointer argument */
	/* Another convention, which an attribute can choose for one function. */
	struct {
		uint64_t kept_registers; /* a bit for each argument register that it preserves; 0 if there is none */
		int16_t stack_arguments_offset;
	} rival;
};

/* Registers that hold an address by convention; 0 for none. */
struct xr_addressing {
	uint8_t frame_pointer;	/* where code spills through it */
	uint8_t entry_register; /* at a function's entry, it holds that address */
	uint8_t toc_register;	/* it always points `toc_bias` bytes into .got */
	uint16_t toc_bias;
	uint8_t link_register; /* where a function may return through another register, loaded from the same slot */
};

/* ---- Names ---- */

enum xr_name_order {
	XR_EITHER_ORDER,
	XR_LITTLE_ENDIAN,
	XR_BIG_ENDIAN,
};

struct xr_spelling {
	const char *name;
	enum xr_name_order order;
};

struct xr_abi {
	const char *name;		     /* as `info` prints it, in the usual byte order */
	const char *swapped_name;	     /* in the other byte order; NULL if there is none */
	const char *kernel_arch;	     /* the folder in the kernel's arch/ */
	const char *kernel_witness;	     /* a symbol that kernels from that folder have, and no others */
	const char *wide_witness;	     /* one that only its 64-bit kernels have, if 16 digits do not show that */
	const struct xr_spelling *spellings; /* all that --arch takes, those above too; ends with NULL */
	uint16_t machine;
	/* Tells ABIs of one machine and word size apart. NULL: any header will do. */
	bool (*fits_elf)(uint32_t flags, bool big_endian);
	uint8_t word_size;
	bool sign_extends_addresses; /* so that a 32-bit kernel's System.map may have 16 digits */
	bool big_endian;	     /* the usual order */
	bool has_delay_slots;
	bool has_predicates;
	enum {
		XR_IN_NO_FRAME,
		XR_WITH_FRAME_POINTER,
		XR_WITHOUT_FRAME_POINTER
	} gcc_misplaces_spills;	   /* see args/stale/spills.c */
	bool traces_show_calls;	   /* a frame holds the address of the call, not the one to return to */
	uint8_t instruction_align; /* the smallest that the ABI has */

	/* ppc64 ELFv1: `foo` is a descriptor in this section, and its code is named code_prefix + `foo`. */
	const char *descriptor_section;
	const char *code_prefix;
	/* A function may have a local entry, which only its ELF symbol shows. */
	bool has_local_entries;
	/*
	 * Set where compilers put data inside functions. The mapping symbol $d marks that; for a file without those,
	 * this flags each byte of one function that its code shows to be data.
	 */
	void (*find_data)(const struct xr_function_code *code, bool *is_data);
	/* NULL: a function symbol's value is its code address. */
	struct xr_code_address (*code_address)(uint64_t value, uint8_t st_other);
	/* `sys_read` is the first of PREFIX + `sys_read` that exists. Ends with NULL; "" is a prefix too. */
	const char *const *syscall_prefixes;
	const struct xr_syscall_abi *syscalls;

	const char *const *registers; /* tracefs names without %, by DWARF number; NULL where there is none */
	size_t register_count;
	const char *const *other_registers; /* further names that the kernel takes; ends with NULL */
	uint8_t stack_pointer;		    /* DWARF numbers, as are the next two */
	uint8_t result_register;
	uint8_t second_result_register; /* the word of a two-word result that follows in memory */
	const char *program_counter;	/* its tracefs name; NULL if the kernel has none */
	bool stack_pointer_as_stack;	/* write $stack: older kernels give a wrong value for the register */
	bool retval_may_be_negated; /* $retval is not always the result register: the kernel treats it as a syscall's */
	bool left_justifies_aggregates; /* if big-endian, a struct narrower than its register is in the high bytes */
	const struct xr_calling_convention *kernel_calls, *user_calls;
	const struct xr_calling_convention *go_calls; /* only its registers; NULL if they begin with those of C */
	/* Where in struct pt_regs a syscall wrapper finds its six arguments; NULL if there are never wrappers. */
	const uint16_t *syscall_argument_offsets;
	uint16_t syscall_only_registers; /* a bit for each that carries arguments of system calls, but of no function */
	bool separate_user_memory; /* the kernel cannot tell a user pointer by its value: it needs ustring or +u */
	int16_t entry_cfa_offset;  /* at a function's entry, the CFA is the stack pointer plus this */

	const struct xr_reloc_rule *relocations;
	size_t relocation_count;
	/* NULL: ELF's usual layout of r_info. `info` is the field's raw bytes. */
	void (*split_reloc_info)(const uint8_t *info, bool big_endian, uint32_t *symbol, uint32_t *type);

	/* The instruction `offset` bytes into the function. */
	struct xr_instruction (*decode)(const struct xr_function_code *code, size_t offset);
	xr_operation_decoder *decode_operations;
	struct xr_addressing addressing;
	struct xr_kprobe_rules kprobes;

	/* Dynamic tags that lay out a GOT with no relocations; 0 where it has them. */
	uint32_t first_got_symbol_tag, local_got_slots_tag;
	uint8_t uprobe_align;
	/* Set if 64-bit kernels probe its programs too: names for a 32-bit machine, little-endian and big-endian. */
	const char *narrow_names[2];
	const struct xr_idioms *idioms;
	xr_operand_parser *parse_operand; /* for the arguments of SDT notes */
};

/* An ABI in one byte order. */
struct xr_arch {
	const struct xr_abi *abi; /* NULL: not known yet */
	bool big_endian;
};

/* What a file without an ELF header shows of its architecture. */
struct xr_arch_hints {
	uint8_t word_size;    /* 0 if unknown */
	bool has_dot_symbols; /* functions named `.foo`; ELFv2's `.TOC.` is not one */
};

const char *xr_arch_name(struct xr_arch arch);
bool xr_arch_equal(struct xr_arch a, struct xr_arch b);
/* Drops the upper half that tools give a 32-bit address where the ABI sign-extends them. */
uint64_t xr_arch_address(struct xr_arch arch, uint64_t written);
bool xr_arch_from_elf(uint16_t machine, uint8_t word_size, bool big_endian, uint32_t flags, struct xr_arch *out);
/*
 * Takes kernel, Debian and `uname -m` spellings. The hints settle what the name leaves open
 * ("powerpc", "mips"). False if the name is unknown or the hints contradict it.
 */
bool xr_arch_from_name(const char *name, struct xr_arch_hints hints, struct xr_arch *out);
/* The same, where something else has shown the byte order. */
bool xr_arch_in_order(const char *name, struct xr_arch_hints hints, bool big_endian, struct xr_arch *out);
bool xr_arch_name_is_known(const char *name);
/* Whether a user may call this architecture by that name. */
bool xr_arch_has_name(struct xr_arch arch, const char *name);
/* The main names, joined for a message. */
const char *xr_arch_names(struct xr_arena *arena);
/* The kernel_arch that a list of a kernel's symbols gives away, or NULL. */
const char *xr_kernel_arch_shown_by(bool (*has_symbol)(const void *context, const char *name), const void *context);
/* Whether they are those of a 32-bit kernel whose addresses tools print sign-extended. */
bool xr_symbols_show_narrow_kernel(bool (*has_symbol)(const void *context, const char *name), const void *context);
