/* SPARC V9. The kernel takes a probe on any instruction. */
#include "arch/encoding.h"

struct xr_instruction xr_sparc_decode(const struct xr_function_code *code, size_t offset)
{
	if (!xr_code_has(code, offset, 4))
		return (struct xr_instruction){ 0 };

	const uint32_t nop = 0x01000000;
	uint32_t word = xr_code_word(code->bytes, offset, true);
	struct xr_instruction instruction = { .length = 4, .inert = word == nop };

	if (xr_matches(word, "00 ..... .10")) /* on condition codes */
		xr_set_branch(&instruction, word, 22, 4, 0);
	else if (xr_matches(word, "00 ..... .01")) /* the same, with a prediction */
		xr_set_branch(&instruction, word, 19, 4, 0);
	else if (xr_matches(word, "00 .0... 011")) /* on a register */
		xr_set_branch(&instruction, xr_field(word, 21, 20) << 14 | xr_field(word, 13, 0), 16, 4, 0);
	return instruction;
}
