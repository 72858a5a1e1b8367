/* Only the common stores are known: one that is missing is taken for arithmetic, which costs evidence and no more. */
#include "arch/stores.h"

#include <Zydis/Zydis.h>
#include <elf.h>

struct form {
	uint8_t length;
	uint64_t mask, value;
	uint64_t source;     /* the bits that say what is stored */
	uint64_t base;	     /* the bits of the base register */
	uint64_t stack_base; /* those bits for the stack pointer; 0 if it cannot be the base */
	bool is_relative;    /* its low 32 bits count halfwords from the instruction */
};

#define ARM64_BASE 0x3e0, 0x3e0
static const struct form arm64[] = {
	{ 4, 0x3bc00000, 0x39000000, 0x1f, ARM64_BASE, false },	  /* str with an offset */
	{ 4, 0x3bc00000, 0x38000000, 0x1f, ARM64_BASE, false },	  /* stur, and indexed str */
	{ 4, 0x3ec00000, 0x3c800000, 0x1f, ARM64_BASE, false },	  /* str of 128 bits */
	{ 4, 0x3a400000, 0x28000000, 0x7c1f, ARM64_BASE, false }, /* stp */
	{ 4, 0x3f400000, 0x08000000, 0x1f, ARM64_BASE, false },	  /* stxr, stlr */
	{ 0 },
};

static const struct form arm[] = {
	{ 4, 0xfc100000, 0xe4000000, 0xf000, 0xf0000, 0xd0000, false }, /* str, strb */
	{ 4, 0xfe1000b0, 0xe00000b0, 0xf000, 0xf0000, 0xd0000, false }, /* strh, strd */
	{ 0 },
};

#define POWERPC_FIELDS 0x03e00000, 0x1f0000, 0x10000, false
static const struct form powerpc[] = {
	{ 4, 0xb0000000, 0x90000000, POWERPC_FIELDS }, /* stw, stb, stfs, stfd */
	{ 4, 0xf8000000, 0xb0000000, POWERPC_FIELDS }, /* sth */
	{ 4, 0xfc000000, 0xf8000000, POWERPC_FIELDS }, /* std */
	{ 4, 0xfc00053a, 0x7c00012a, POWERPC_FIELDS }, /* their indexed forms */
	{ 0 },
};

static const struct form s390[] = {
	{ 4, 0xef000000, 0x40000000, 0xf00000, 0xf000, 0xf000, false },			    /* sth, st */
	{ 4, 0xff000000, 0x42000000, 0xf00000, 0xf000, 0xf000, false },			    /* stc */
	{ 4, 0xff000000, 0x92000000, 0xff0000, 0xf000, 0xf000, false },			    /* mvi */
	{ 6, 0xff00000000ff, 0xe30000000024, 0xf000000000, 0xf0000000, 0xf0000000, false }, /* stg */
	{ 6, 0xff00000000df, 0xe30000000050, 0xf000000000, 0xf0000000, 0xf0000000, false }, /* sty, sthy */
	{ 6, 0xff00000000eb, 0xeb000000006a, 0xff00000000, 0xf0000000, 0xf0000000, false }, /* asi, agsi and the like */
	{ 6, 0xfff000000000, 0xe54000000000, 0xffff, 0xf0000000, 0xf0000000, false },	    /* mvhi, mvghi */
	{ 6, 0xff0000000000, 0xd20000000000, 0xffff, 0xf0000000, 0xf0000000, false },	    /* mvc */
	{ 6, 0xff0300000000, 0xc40300000000, 0xf000000000, 0, 0, true },		    /* strl, stgrl, sthrl */
	{ 0 },
};

static const struct form mips[] = {
	{ 4, 0xe0000000, 0xa0000000, 0x1f0000, 0x03e00000, 0x03a00000, false }, /* sb, sh, sw */
	{ 4, 0xfc000000, 0xfc000000, 0x1f0000, 0x03e00000, 0x03a00000, false }, /* sd */
	{ 0 },
};

static const struct form riscv[] = {
	{ 4, 0x7b, 0x23, 0x01f00000, 0xf8000, 0x10000, false }, /* sb to sd, fsw, fsd */
	{ 2, 0xc003, 0xc000, 0x1c, 0, 0, false },		/* c.sw, c.sd */
	{ 0 },
};

static const struct form loongarch[] = {
	{ 4, 0xff000000, 0x29000000, 0x1f, 0x3e0, 0x60, false }, /* st */
	{ 4, 0xfd000000, 0x25000000, 0x1f, 0x3e0, 0x60, false }, /* stptr */
	{ 4, 0xfff00000, 0x38100000, 0x1f, 0x3e0, 0x60, false }, /* stx */
	{ 0 },
};

static const struct form sparc[] = {
	{ 4, 0xc1e00000, 0xc0200000, 0x3e000000, 0x7c000, 0x78000, false }, /* stw, stb, sth, std */
	{ 4, 0xc1f80000, 0xc0700000, 0x3e000000, 0x7c000, 0x78000, false }, /* stx */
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
			form->is_relative ? code->address + 2 * (uint64_t)(int32_t)word : word & ~form->source;
		return !form->stack_base || (word & form->base) != form->stack_base;
	}
	return false;
}

static bool decode_x86(bool is_64, const struct xr_function_code *code, struct xr_store *out)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, is_64 ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 is_64 ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code->bytes.data, code->bytes.size, &decoded, operands)) ||
	    !decoded.operand_count_visible || operands->type != ZYDIS_OPERAND_TYPE_MEMORY ||
	    !(operands->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
		return false;
	/* From the bytes, since Zydis 4.0 reads it in the host's byte order. */
	uint64_t offset = xr_uint_at(code->bytes, decoded.raw.disp.offset, decoded.raw.disp.size / 8, false);
	ZydisRegister base = operands->mem.base;

	out->operation = decoded.mnemonic;
	out->destination = base == ZYDIS_REGISTER_RIP
				   ? code->address + decoded.length + (uint64_t)(int32_t)offset
				   : offset ^ (uint64_t)base << 32 ^ (uint64_t)operands->mem.index << 48;
	return base != ZYDIS_REGISTER_RSP && base != ZYDIS_REGISTER_ESP;
}

bool xr_decode_store(const struct xr_abi *abi, const struct xr_function_code *code, size_t length, struct xr_store *out)
{
	if (abi->machine == EM_X86_64 || abi->machine == EM_386)
		return decode_x86(abi->machine == EM_X86_64, code, out);
	for (size_t i = 0; i < sizeof(machines) / sizeof(*machines) && !code->thumb; i++)
		if (machines[i].number == abi->machine)
			return match_forms(&machines[i], code, length, out);
	return false;
}
