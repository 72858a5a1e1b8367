#include "arch/x86_common.h"

#include "arch/encoding.h"

enum {
	LONGEST = 15,
	REX = 0x40,
	REX_W = 0x08,
	TWO_BYTE_ESCAPE = 0x0f,
};

/* What follows an opcode, and what it does. */
enum form {
	IMMEDIATE_8 = 1, /* these two are sizes too */
	IMMEDIATE_32 = 4,
	KNOWN = 1 << 3,
	MODRM = 1 << 4,
	WIDENS = 1 << 5,      /* REX.W makes the immediate 64 bits */
	ONLY_MEMORY = 1 << 6, /* with a register it is undefined */
	ONLY_FIRST = 1 << 7,  /* the others of its group are other instructions */
	NOP = 1 << 8,
	CALL = 1 << 9,
	JUMP = 1 << 10,
	CONDITIONAL = 1 << 11,
};

#define FOUR(first, form) [first] = (form), [(first) + 1] = (form), [(first) + 2] = (form), [(first) + 3] = (form)
#define EIGHT(first, form) FOUR(first, form), FOUR((first) + 4, form)
#define SIXTEEN(first, form) EIGHT(first, form), EIGHT((first) + 8, form)
#define ARITHMETIC(first) FOUR(first, MODRM), [(first) + 4] = IMMEDIATE_8, [(first) + 5] = IMMEDIATE_32

static const uint16_t one_byte_forms[256] = {
	ARITHMETIC(0x00),				 /* add */
	ARITHMETIC(0x08),				 /* or */
	ARITHMETIC(0x20),				 /* and */
	ARITHMETIC(0x28),				 /* sub */
	ARITHMETIC(0x30),				 /* xor */
	ARITHMETIC(0x38),				 /* cmp */
	SIXTEEN(0x50, KNOWN),				 /* push, pop */
	[0x63] = MODRM,					 /* movsxd */
	SIXTEEN(0x70, JUMP | CONDITIONAL | IMMEDIATE_8), /* jcc */
	[0x80] = MODRM | IMMEDIATE_8,			 /* arithmetic */
	[0x81] = MODRM | IMMEDIATE_32,
	[0x83] = MODRM | IMMEDIATE_8,
	EIGHT(0x84, MODRM),	      /* test, xchg, mov */
	[0x8d] = MODRM | ONLY_MEMORY, /* lea */
	[0xa8] = IMMEDIATE_8,	      /* test */
	[0xa9] = IMMEDIATE_32,
	EIGHT(0xb8, IMMEDIATE_32 | WIDENS),	   /* mov */
	[0xc1] = MODRM | IMMEDIATE_8,		   /* shifts */
	[0xc6] = MODRM | ONLY_FIRST | IMMEDIATE_8, /* mov */
	[0xc7] = MODRM | ONLY_FIRST | IMMEDIATE_32,
	[0xe8] = CALL | IMMEDIATE_32,
	[0xe9] = JUMP | IMMEDIATE_32,
	[0xeb] = JUMP | IMMEDIATE_8,
	[0xf6] = MODRM | ONLY_FIRST | IMMEDIATE_8, /* test */
};

static const uint16_t two_byte_forms[256] = {
	[0x1f] = MODRM | ONLY_FIRST | NOP,
	SIXTEEN(0x40, MODRM),				  /* cmovcc */
	SIXTEEN(0x80, JUMP | CONDITIONAL | IMMEDIATE_32), /* jcc */
	SIXTEEN(0x90, MODRM),				  /* setcc */
	[0xb6] = MODRM,					  /* movzx */
	[0xb7] = MODRM,
};

/* Of the ModRM byte, with the SIB byte and the displacement that it calls for. */
static unsigned operand_length(const uint8_t *modrm)
{
	unsigned mode = *modrm >> 6, base = *modrm & 7;
	bool has_sib = mode != 3 && base == 4;

	base = has_sib ? modrm[1] & 7 : base;
	return 1U + has_sib + (mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
}

struct xr_instruction xr_x86_64_decode_common(struct xr_bytes bytes)
{
	struct xr_instruction instruction = { 0 };
	uint8_t padded[LONGEST] = { 0 };
	const uint8_t *start = bytes.data;

	if (!bytes.size)
		return instruction;
	if (bytes.size < LONGEST)
		start = memcpy(padded, bytes.data, bytes.size);
	const uint8_t *at = start;
	uint8_t rex = (*at & 0xf0) == REX ? *at++ : 0;
	bool is_escaped = *at == TWO_BYTE_ESCAPE;
	unsigned form = is_escaped ? two_byte_forms[at[1]] : one_byte_forms[*at];
	unsigned immediate = form & WIDENS && rex & REX_W ? 8 : form & (IMMEDIATE_8 | IMMEDIATE_32);

	at += 1 + is_escaped;
	if (!form || (form & ONLY_MEMORY && *at >> 6 == 3) || (form & ONLY_FIRST && *at >> 3 & 7))
		return instruction;
	at += form & MODRM ? operand_length(at) : 0;
	size_t length = (size_t)(at - start) + immediate;

	if (length > bytes.size)
		return instruction;
	instruction.length = (uint8_t)length;
	instruction.inert = form & NOP;
	instruction.is_conditional = form & CONDITIONAL;
	if (form & (CALL | JUMP))
		xr_set_branch(&instruction, form & CALL ? XR_CALLS : XR_JUMPS,
			      (uint32_t)xr_load_uint(at, immediate, false), immediate == 1 ? 8 : 32, 1, (int)length);
	return instruction;
}
