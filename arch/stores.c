/* Only the common stores are known: one that is missing is taken for arithmetic, which costs evidence and no more. */
#include "arch/stores.h"

#include "arch/x86_full.h"

#include <elf.h>

enum shape {
	SINGLE,
	RELATIVE, /* its low 32 bits count halfwords from the instruction */
	MULTIPLE,
};

struct form {
	uint8_t length;
	uint64_t mask, value;
	uint64_t source;     /* the bits that say what is stored */
	uint64_t base;	     /* the bits of the base register */
	uint64_t stack_base; /* those bits for the stack pointer; 0 if it cannot be the base */
	enum shape shape;
};

#define ARM64_BASE 0x3e0, 0x3e0
static const struct form arm64[] = {
	{ 4, 0x3bc00000, 0x39000000, 0x1f, ARM64_BASE, SINGLE },     /* str with an offset */
	{ 4, 0x3bc00000, 0x38000000, 0x1f, ARM64_BASE, SINGLE },     /* stur, and indexed str */
	{ 4, 0x3ec00000, 0x3c800000, 0x1f, ARM64_BASE, SINGLE },     /* str of 128 bits */
	{ 4, 0x3a400000, 0x28000000, 0x7c1f, ARM64_BASE, MULTIPLE }, /* stp */
	{ 4, 0x3f400000, 0x08000000, 0x1f, ARM64_BASE, SINGLE },     /* stxr, stlr */
	{ 0 },
};

static const struct form arm[] = {
	{ 4, 0xfc100000, 0xe4000000, 0xf000, 0xf0000, 0xd0000, SINGLE }, /* str, strb */
	{ 4, 0xfe1000b0, 0xe00000b0, 0xf000, 0xf0000, 0xd0000, SINGLE }, /* strh, strd */
	{ 0 },
};

#define POWERPC_FIELDS 0x03e00000, 0x1f0000, 0x10000, SINGLE
static const struct form powerpc[] = {
	{ 4, 0xb0000000, 0x90000000, POWERPC_FIELDS }, /* stw, stb, stfs, stfd */
	{ 4, 0xf8000000, 0xb0000000, POWERPC_FIELDS }, /* sth */
	{ 4, 0xfc000000, 0xf8000000, POWERPC_FIELDS }, /* std */
	{ 4, 0xfc00053a, 0x7c00012a, POWERPC_FIELDS }, /* their indexed forms */
	{ 0 },
};

static const struct form s390[] = {
	{ 4, 0xef000000, 0x40000000, 0xf00000, 0xf000, 0xf000, SINGLE },		     /* sth, st */
	{ 4, 0xff000000, 0x42000000, 0xf00000, 0xf000, 0xf000, SINGLE },		     /* stc */
	{ 4, 0xff000000, 0x92000000, 0xff0000, 0xf000, 0xf000, SINGLE },		     /* mvi */
	{ 6, 0xff00000000ff, 0xe30000000024, 0xf000000000, 0xf0000000, 0xf0000000, SINGLE }, /* stg */
	{ 6, 0xff00000000df, 0xe30000000050, 0xf000000000, 0xf0000000, 0xf0000000, SINGLE }, /* sty, sthy */
	{ 6, 0xff00000000eb, 0xeb000000006a, 0xff00000000, 0xf0000000, 0xf0000000,
	  SINGLE },									 /* asi, agsi and the like */
	{ 6, 0xfff000000000, 0xe54000000000, 0xffff, 0xf0000000, 0xf0000000, SINGLE },	 /* mvhi, mvghi */
	{ 6, 0xff0000000000, 0xd20000000000, 0xffff, 0xf0000000, 0xf0000000, MULTIPLE }, /* mvc */
	{ 6, 0xff0000000000, 0xd70000000000, 0xffff, 0xf0000000, 0xf0000000, MULTIPLE }, /* xc */
	{ 6, 0xff0300000000, 0xc40300000000, 0xf000000000, 0, 0, RELATIVE },		 /* strl, stgrl, sthrl */
	{ 0 },
};

static const struct form mips[] = {
	{ 4, 0xe0000000, 0xa0000000, 0x1f0000, 0x03e00000, 0x03a00000, SINGLE }, /* sb, sh, sw */
	{ 4, 0xfc000000, 0xfc000000, 0x1f0000, 0x03e00000, 0x03a00000, SINGLE }, /* sd */
	{ 0 },
};

static const struct form riscv[] = {
	{ 4, 0x7b, 0x23, 0x01f00000, 0xf8000, 0x10000, SINGLE }, /* sb to sd, fsw, fsd */
	{ 2, 0xc003, 0xc000, 0x1c, 0, 0, SINGLE },		 /* c.sw, c.sd */
	{ 0 },
};

static const struct form loongarch[] = {
	{ 4, 0xff000000, 0x29000000, 0x1f, 0x3e0, 0x60, SINGLE },   /* st */
	{ 4, 0xfd000000, 0x25000000, 0x1f, 0x3e0, 0x60, MULTIPLE }, /* stptr */
	{ 4, 0xfff00000, 0x38100000, 0x1f, 0x3e0, 0x60, SINGLE },   /* stx */
	{ 0 },
};

static const struct form sparc[] = {
	{ 4, 0xc1e00000, 0xc0200000, 0x3e000000, 0x7c000, 0x78000, SINGLE }, /* stw, stb, sth, std */
	{ 4, 0xc1f80000, 0xc0700000, 0x3e000000, 0x7c000, 0x78000, SINGLE }, /* stx */
	{ 0 },
};

static const struct machine {
	const struct form *forms;
	uint16_t number;
	bool is_little_endian; /* its instructions are, whatever its data is */
} machines[] = {
	{ arm64, EM_AARCH64, true },  { arm, EM_ARM, false },
	{ powerpc, EM_PPC, false },   { powerpc, EM_PPC64, false },
	{ s390, EM_S390, false },     { mips, EM_MIPS, false },
	{ riscv, EM_RISCV, true },    { loongarch, EM_LOONGARCH, true },
	{ sparc, EM_SPARCV9, false },
};

static bool match_forms(const struct machine *machine, const struct xr_function_code *code, size_t length,
			struct xr_store *out)
{
	uint64_t word = xr_uint_at(code->bytes, 0, length, code->big_endian && !machine->is_little_endian);

	for (const struct form *form = machine->forms; form->length; form++) {
		if (form->length != length || (word & form->mask) != form->value)
			continue;
		out->operation = (uint32_t)(form - machine->forms);
		out->destination =
			form->shape == RELATIVE ? code->address + 2 * (uint64_t)(int32_t)word : word & ~form->source;
		out->is_multiple = form->shape == MULTIPLE;
		return !form->stack_base || (word & form->base) != form->stack_base;
	}
	return false;
}

static bool decode_x86(unsigned word_size, const struct xr_function_code *code, struct xr_store *out)
{
	struct xr_x86_instruction full;
	const ZydisDecodedInstruction *decoded = &full.instruction;
	const ZydisDecodedOperand *operands = full.operands;

	if (!xr_x86_decode_full(code->bytes, word_size, &full) ||
	    (!decoded->operand_count_visible && decoded->meta.category != ZYDIS_CATEGORY_STRINGOP) ||
	    operands->type != ZYDIS_OPERAND_TYPE_MEMORY || !(operands->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
		return false;
	/* From the bytes, since Zydis 4.0 reads it in the host's byte order. */
	uint64_t offset = xr_uint_at(code->bytes, decoded->raw.disp.offset, decoded->raw.disp.size / 8, false);
	ZydisRegister base = operands->mem.base;

	out->operation = decoded->mnemonic;
	out->is_multiple = decoded->attributes & ZYDIS_ATTRIB_HAS_REP;
	out->destination = base == ZYDIS_REGISTER_RIP
				   ? code->address + decoded->length + (uint64_t)(int32_t)offset
				   : offset ^ (uint64_t)base << 32 ^ (uint64_t)operands->mem.index << 48;
	return base != ZYDIS_REGISTER_RSP && base != ZYDIS_REGISTER_ESP;
}

bool xr_decode_store(const struct xr_abi *abi, const struct xr_function_code *code, size_t length, struct xr_store *out)
{
	if (abi->machine == EM_X86_64 || abi->machine == EM_386)
		return decode_x86(abi->word_size, code, out);
	for (size_t i = 0; i < sizeof(machines) / sizeof(*machines) && !code->thumb; i++)
		if (machines[i].number == abi->machine)
			return match_forms(&machines[i], code, length, out);
	return false;
}
