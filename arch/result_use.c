#include "arch/result_use.h"

#include "arch/encoding.h"

/* The first row that matches decides. */
struct row {
	enum xr_result_use use;
	const char *pattern;
};

#define READ XR_RESULT_READ
#define KEPT XR_RESULT_KEPT
#define STOP XR_RESULT_UNKNOWN

/* clang-format off */
/* A REX prefix, 0x40 if there is none, and then the next three bytes. */
static const struct row x86[] = {
	{ READ, "0100 .0.0  1000 010.  1100 0000" },		 /* test %eax, %eax */
	{ READ, "0100 .0..  1000 100.  ..00 0..." },		 /* mov %eax, X */
	{ READ, "0100 .0..  0000 .0.1  ..00 0..." },		 /* add, or */
	{ READ, "0100 .0..  0011 10.1  ..00 0..." },		 /* cmp */
	{ READ, "0100 ...0  1000 00.1  11.. .000" },		 /* arithmetic with a constant */
	{ READ, "0100 ....  00.. .10." },			 /* the same, in its short form */
	{ READ, "0100 ....  1010 100." },			 /* test with a constant */
	{ READ, "0100 1000  1001 1000" },			 /* cltq */
	{ READ, "0100 1..0  0110 0011  11.. .000" },		 /* movslq */
	{ READ, "0100 ...0  0000 1111  1011 .11.  11.. .000" },	 /* movzx, movsx */
	{ READ, "0100 0000  1010 0011" },			 /* mov %eax, ADDRESS */
	{ STOP, "0100 ...0  1000 1001  11.. .000" },
	{ STOP, "0100 .0..  1000 1.11  ..00 0..." },
	{ STOP, "0100 ...0  0101 1000" },
	{ KEPT, "0100 ....  1000 10.1" },			 /* mov */
	{ KEPT, "0100 ....  1000 00.1  11.. ...." },		 /* arithmetic with a constant */
	{ KEPT, "0100 ....  0101 1..." },			 /* pop */
	{ KEPT, "0100 0000  1100 1001" },			 /* leave */
	{ STOP, NULL },
};

static const struct row arm64[] = {
	{ READ, ".011 01.. .... .... .... .... ...0 0000" }, /* cbz, tbz */
	{ READ, "...1 0001 0... .... .... ..00 000. ...." }, /* add, cmp with a constant */
	{ READ, "...1 001. 0... .... .... ..00 000. ...." }, /* and, tst, sxtw */
	{ READ, "...0 101. .... .... .... ..00 000. ...." }, /* the same with a register */
	{ READ, "...0 101. ...0 0000" },		     /* mov */
	{ READ, "..11 1001 00.. .... .... .... ...0 0000" }, /* str */
	{ READ, "..11 1001 .... .... .... ..00 000. ...." }, /* as an address */
	{ KEPT, "1101 0101 0000 0011 0010 .... ...1 1111" }, /* hints */
	{ STOP, ".... .... .... .... .... .... ...0 0000" },
	{ STOP, "..10 100. .1.. .... .000 00.. .... ...." },
	{ KEPT, "..10 100. .1.. .... .... ..11 111. ...." }, /* ldp from the stack */
	{ KEPT, "...1 00.." }, { KEPT, "...0 101." }, { KEPT, "..11 1001" },
	{ STOP, NULL },
};

static const struct row arm[] = {
	{ READ, "1110 00.1 0..1 0000" },		     /* cmp, tst */
	{ READ, "1110 00.0 010. 0000" },		     /* sub */
	{ READ, "1110 00.0 100. 0000" },		     /* add */
	{ READ, "1110 0000 100. .... .... 0000 0000 0000" },
	{ READ, "1110 0001 101. 0000 .... 0000 0000 0000" }, /* mov */
	{ READ, "1110 0101 .000 .... 0000" },		     /* str */
	{ STOP, ".... .... .... .... 0000" },
	{ KEPT, "1110 0101 .001" }, { KEPT, "1110 00.1 101. 0000" }, { KEPT, "1110 0010 100." },
	{ STOP, NULL },
};

static const struct row thumb16[] = {
	{ READ, "1011 .0.1 .... .000" }, /* cbz */
	{ READ, "0010 1000" },		 /* cmp */
	{ READ, "0100 01.0 .000 0..." }, /* mov, add */
	{ READ, "0001 1... ..00 0..." }, /* adds, subs */
	{ READ, "0110 0... .... .000" }, /* str */
	{ READ, "1001 0000" },
	{ STOP, NULL },
};

static const struct row powerpc[] = {
	{ READ, "011111 00011 ..... ..... 0110111100" }, /* mr */
	{ READ, "011111 00011 ..... ..... 1111011010" }, /* extsw */
	{ READ, "011111 ..... 00011 ..... 0100001010" }, /* add */
	{ READ, "011111 ..... ..... 00011 0100001010" },
	{ READ, "00101. ..... 00011" },			 /* cmpi */
	{ READ, "001110 ..... 00011" },			 /* addi */
	{ READ, "010101 00011" }, { READ, "0111.0 00011" }, /* rotates, andi. */
	{ READ, "100100 00011" }, { READ, "111110 00011" }, /* stw, std */
	{ STOP, "...... 00011" }, { STOP, "...... ..... 00011" },
	{ KEPT, "111010" }, { KEPT, "100000" }, { KEPT, "00111." }, { KEPT, "011000" },
	{ KEPT, "011111 ..... ..... ..... 0110111100" }, { KEPT, "011111 ..... ..... ..... 0111010011" },
	{ STOP, NULL },
};

/* The first three bytes, and the last. */
static const struct row s390[] = {
	{ READ, "0001 0010 .... 0010" }, { READ, "0001 10.0 .... 0010" }, /* ltr, lr, ar */
	{ READ, "1011 1001 000. 0..0 0000 0000 .... 0010" },		  /* lgr, ltgr, lgfr */
	{ READ, "1011 1001 0000 1000 0000 0000 .... 0010" },		  /* agr */
	{ READ, "1010 0111 0010 1.1." },				  /* chi, ahi */
	{ READ, "1100 0010 0010 11.." },				  /* cfi */
	{ READ, "1110 1100 0010 .... .... .... 0111 11.." },		  /* cij */
	{ READ, "0101 0000 0010" },					  /* st */
	{ READ, "1110 0011 0010 .... .... .... 0010 0100" },		  /* stg */
	{ READ, "1100 0100 0010 1.11" },				  /* strl */
	{ STOP, "1011 1001 .... .... .... .... 0010" }, { STOP, "1110 0011 0010" }, { STOP, "1100 0.00 0010" },
	{ KEPT, "1100 0000 .... 0000" }, { KEPT, "1100 0100 .... 1.0." },	  /* larl, lrl */
	{ KEPT, "1011 1001 0000 0100" }, { KEPT, "1110 0011 .... .... .... .... 0000 0100" },
	{ STOP, NULL },
};

static const struct row mips[] = {
	{ READ, "0001.. 00010" }, { READ, "000001 00010" },	/* branches */
	{ READ, "001... 00010" }, { READ, "011001 00010" },	/* arithmetic with a constant */
	{ READ, "000000 00010 ..... ..... 00000 1....." },	/* and with a register */
	{ READ, "000000 ..... 00010 ..... 00000 1....." },
	{ READ, "000000 00000 00010 ..... ..... 000000" },	/* sll */
	{ READ, "1.1.11 ..... 00010" },				/* sw, sd */
	{ STOP, "...... ..... 00010" },
	{ KEPT, "1.0.11" }, { KEPT, "001..." }, { KEPT, "011001" },
	{ STOP, NULL },
};

/* A compressed instruction is the low half. */
static const struct row riscv[] = {
	{ READ, "................ 100. ..... 01010 10" },	/* c.mv, c.add */
	{ READ, "................ 11.. ..010 ..... 01" },	/* c.beqz */
	{ READ, "................ 11.. ..... 01010 10" },	/* c.sdsp */
	{ READ, "....... ..... 01010 ... ..... 1100011" },	/* branches */
	{ READ, "....... 01010 ..... ... ..... .100011" },	/* and stores */
	{ READ, "....... ..... 01010 ... ..... 0.1.011" },	/* arithmetic */
	{ READ, "....... 01010 ..... ... ..... 011.011" },
	{ STOP, "....... ..... ..... ... 01010 ......." },
	{ KEPT, "................ 01.. ..... ..... 10" },	/* c.ldsp */
	{ KEPT, "................ 0... ..... ..... 01" },	/* c.li, c.addi */
	{ KEPT, "....... ..... ..... ... ..... 0.10111" },	/* lui */
	{ KEPT, "....... ..... ..... ... ..... 00.0011" },	/* loads, addi */
	{ STOP, NULL },
};

static const struct row loongarch[] = {
	{ READ, "0000 0000 0001 0... ...... 00100 ....." },	/* move, add */
	{ READ, "0000 0000 0100 0000 1..... 00100 ....." },	/* slli.w */
	{ READ, "0100 0... .... .... ...... 00100 ....." },	/* beqz */
	{ READ, "0110 .... .... .... ...... 00100 ....." },	/* blt */
	{ READ, "0101 1... .... .... ...... 00100 ....." },	/* beq */
	{ READ, "0010 1001 .... .... ...... ..... 00100" },	/* st */
	{ STOP, ".... .... .... .... ...... ..... 00100" },
	{ KEPT, "0010 1000" }, { KEPT, "0000 001." },
	{ STOP, NULL },
};
/* clang-format on */

static enum xr_result_use use_in(const struct row *rows, uint32_t word)
{
	while (rows->pattern && !xr_matches(word, rows->pattern))
		rows++;
	return rows->use;
}

/* The first bytes from bit 31 down, with zeros after the last. */
static uint32_t leading_bytes(struct xr_bytes code)
{
	size_t size = XR_MIN(code.size, sizeof(uint32_t));

	return (uint32_t)(xr_load_uint(code.data, size, true) << 8 * (sizeof(uint32_t) - size));
}

enum xr_result_use xr_result_use_of(struct xr_arch arch, struct xr_bytes code, bool thumb)
{
	const struct xr_abi *abi = arch.abi;
	uint32_t word = xr_code_word(code, 0, arch.big_endian);
	/* Whatever the order of their data; a BE32 Arm's instructions merely go unrecognised. */
	uint32_t little = (uint32_t)xr_load_uint(code.data, XR_MIN(code.size, sizeof(word)), false);

	switch (abi->machine) {
	case EM_X86_64:
		return use_in(x86,
			      code.data[0] >> 4 == 4 ? leading_bytes(code) : 0x40U << 24 | leading_bytes(code) >> 8);
	case EM_386:
		return use_in(x86, 0x40U << 24 | leading_bytes(code) >> 8);
	case EM_AARCH64:
		return use_in(arm64, little);
	case EM_ARM:
		return !thumb ? use_in(arm, little) : code.size == 2 ? use_in(thumb16, little << 16) : STOP;
	case EM_PPC:
	case EM_PPC64:
		return use_in(powerpc, word);
	case EM_S390:
		return use_in(s390, code.size == 6 ? (word & ~0xffU) | code.data[5] : leading_bytes(code));
	case EM_MIPS:
		return use_in(mips, word);
	case EM_RISCV:
		return use_in(riscv, little);
	default:
		return abi == &xr_abi_loongarch64 ? use_in(loongarch, little) : STOP;
	}
}
