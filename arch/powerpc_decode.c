/* PowerPC. Kprobes and uprobes refuse the same instructions: those that cannot be single-stepped. */
#include "arch/encoding.h"

enum primary_opcode {
	PREFIX = 1,
	TDI = 2,
	TWI = 3,
	BC = 16,
	SC = 17,
	B = 18,
	CONTROL_GROUP = 19,
	REGISTER_GROUP = 31,
};

#define TRAP "a trap"
#define RETURN "a return from an interrupt"
#define SLEEP "a power-saving instruction"
#define MSR_WRITE "a write to the machine state register"

static const struct {
	uint8_t primary;
	uint16_t extended;
	const char *refusal;
} extended_opcodes[] = {
	{ CONTROL_GROUP, 18, RETURN },	    /* rfid */
	{ CONTROL_GROUP, 38, RETURN },	    /* rfmci */
	{ CONTROL_GROUP, 39, RETURN },	    /* rfdi */
	{ CONTROL_GROUP, 50, RETURN },	    /* rfi */
	{ CONTROL_GROUP, 51, RETURN },	    /* rfci */
	{ CONTROL_GROUP, 82, RETURN },	    /* rfscv */
	{ CONTROL_GROUP, 274, RETURN },	    /* hrfid */
	{ CONTROL_GROUP, 306, RETURN },	    /* urfid */
	{ CONTROL_GROUP, 370, SLEEP },	    /* stop */
	{ CONTROL_GROUP, 402, SLEEP },	    /* doze */
	{ CONTROL_GROUP, 434, SLEEP },	    /* nap */
	{ CONTROL_GROUP, 466, SLEEP },	    /* sleep */
	{ CONTROL_GROUP, 498, SLEEP },	    /* rvwinkle */
	{ REGISTER_GROUP, 4, TRAP },	    /* tw */
	{ REGISTER_GROUP, 68, TRAP },	    /* td */
	{ REGISTER_GROUP, 146, MSR_WRITE }, /* mtmsr */
	{ REGISTER_GROUP, 178, MSR_WRITE }, /* mtmsrd */
};

/* lwarx and ldarx; stwcx. and stdcx. */
static const struct xr_atomic_sequence reservation = {
	.load = "011111 ..... ..... ..... 000.010100",
	.store = "011111 ..... ..... ..... 001.010110 1",
	.longest = 32,
	.step = 4,
};

static const char *refusal_of(uint32_t word)
{
	uint32_t primary = xr_field(word, 31, 26);

	if (primary == TDI || primary == TWI)
		return TRAP;
	if (primary == SC)
		return "a system or hypervisor call";
	for (size_t i = 0; i < XR_COUNT(extended_opcodes); i++)
		if (extended_opcodes[i].primary == primary && extended_opcodes[i].extended == xr_field(word, 10, 1))
			return extended_opcodes[i].refusal;
	return NULL;
}

static const struct xr_transfer_encoding transfers[] = {
	{ "010011 ..... ..... ..... 0000010000 0", XR_RETURNS },	  /* bclr */
	{ "010011 ..... ..... ..... .000010000 1", XR_CALLS_INDIRECTLY }, /* bclrl, bcctrl */
	{ "010011 ..... ..... ..... 1000010000 0", XR_JUMPS_INDIRECTLY }, /* bcctr */
	{ "0100.0 ..... ..... ..... ......... 10", XR_JUMPS_INDIRECTLY }, /* to an absolute address */
	{ "0100.0 ..... ..... ..... ......... 11", XR_CALLS_INDIRECTLY },
	{ "010001", XR_CALLS_KERNEL },
	{ "011111 11111 ..... ..... 0000000100", XR_TRAPS },
	{ "000000", XR_TRAPS }, /* never an instruction: a traceback table starts so */
	{ NULL, XR_FALLS_THROUGH },
};

static void find_transfer(struct xr_instruction *instruction, uint32_t word)
{
	uint32_t primary = xr_field(word, 31, 26);

	instruction->transfer = xr_transfer_in(transfers, word);
	if ((primary == B || primary == BC) && !instruction->transfer)
		xr_set_branch(instruction, word & 1 ? XR_CALLS : XR_JUMPS, word >> 2, primary == B ? 24 : 14, 4, 0);
	instruction->is_conditional =
		instruction->transfer && (primary == BC || primary == CONTROL_GROUP) && !xr_matches(word, "...... 1.1");
}

static struct xr_instruction decode(const struct xr_function_code *code, size_t offset)
{
	const uint32_t nop = 0x60000000;
	uint32_t word = xr_code_word(code->bytes, offset, code->big_endian), primary = xr_field(word, 31, 26);
	struct xr_instruction instruction = { .length = primary == PREFIX ? 8 : 4,
					      .inert = word == nop,
					      .refusal = refusal_of(word) };

	if (!xr_code_has(code, offset, instruction.length))
		return (struct xr_instruction){ 0 };
	if (offset >= 4 && xr_field(xr_code_word(code->bytes, offset - 4, code->big_endian), 31, 26) == PREFIX)
		instruction.refusal = "the second word of a prefixed instruction";
	xr_judge_atomic_sequence(&instruction, &reservation, code, offset, code->big_endian);
	find_transfer(&instruction, word);
	return instruction;
}

/* Of the integer instructions, those whose result goes to the register in the first field. */
static const char *const writes_first[] = {
	"000111",
	"001000",
	"0011..", /* mulli, subfic, addic, addi, addis */
	"1000..",
	"1010..",
	"101110",
	"111010",			       /* loads */
	"011111 ..... ..... ..... .....01111", /* isel */
	"011111 ..... ..... ..... .....010..", /* the arithmetic group */
	"011111 ..... ..... ..... 0.0..101..", /* indexed loads */
	"011111 ..... ..... ..... 1.00.101.0", /* byte-reversed loads */
	"011111 ..... ..... ..... 0.0.010011", /* mfcr, mfspr */
	NULL,
};

/* And those that write the second. */
static const char *const writes_second[] = {
	"0101..",
	"011.0.",
	"011010",
	"011011",
	"011110", /* rotates, and logic with an immediate */
	"10...1",
	"111.10 ..... ..... .............. 01", /* loads and stores with update */
	"011111 ..... ..... ..... 0...1101.1",	/* the same, indexed */
	"011111 ..... ..... ..... .....110..",	/* shifts, counts and sign extension */
	"011111 ..... ..... ..... 0....11100",	/* logic, and so mr */
	NULL,
};

static uint32_t written_by(uint32_t word, const char *const *patterns, unsigned field)
{
	while (*patterns && !xr_matches(word, *patterns))
		patterns++;
	return *patterns ? 1U << xr_field(word, field + 4, field) : 0;
}

uint32_t xr_powerpc_written_registers(uint32_t word)
{
	return written_by(word, writes_first, 21) | written_by(word, writes_second, 16);
}

/* The kernel emulates a probed instruction in its copy of the registers, but does not reload r14 to r31. */
struct xr_instruction xr_powerpc_decode(const struct xr_function_code *code, size_t offset)
{
	enum {
		FIRST_SAVED = 14
	};
	struct xr_instruction instruction = decode(code, offset);

	if (!code->user || !instruction.length || instruction.refusal)
		return instruction;

	uint32_t word = xr_code_word(code->bytes, offset + instruction.length - 4, code->big_endian);

	if (xr_powerpc_written_registers(word) >> FIRST_SAVED)
		instruction.refusal = "a write to r14 to r31, which the kernel emulates and then loses";
	return instruction;
}
