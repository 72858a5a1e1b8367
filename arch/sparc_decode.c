/* SPARC V9. The kernel takes a probe on any instruction. */
#include "arch/encoding.h"

static const struct xr_transfer_encoding transfers[] = {
	{ "10 00000 111000 .1111 1", XR_RETURNS }, /* ret, retl */
	{ "10 ..... 111001", XR_RETURNS },
	{ "10 01111 111000", XR_CALLS_INDIRECTLY },
	{ "10 ..... 111000", XR_JUMPS_INDIRECTLY },
	{ "10 01000 111010 00000 1 ..... 0000 0101", XR_TRAPS }, /* ta 5 */
	{ "10 01000 111010", XR_CALLS_KERNEL },
	{ "00 ..... 000", XR_TRAPS },
	{ NULL, XR_FALLS_THROUGH },
};

static void find_transfer(struct xr_instruction *instruction, uint32_t word, uint32_t slot)
{
	bool on_register = xr_matches(word, "00 .0... 011"), annuls = xr_matches(word, "00 1");
	/* A call whose delay slot gives up the window, or puts the return address back, is a tail call. */
	bool leaves = xr_matches(slot, "10 ..... 111101") || xr_matches(slot, "10 01111 000010");

	if (xr_matches(word, "00 ..... .10")) /* on condition codes */
		xr_set_branch(instruction, XR_JUMPS, word, 22, 4, 0);
	else if (xr_matches(word, "00 ..... .01")) /* the same, with a prediction */
		xr_set_branch(instruction, XR_JUMPS, word, 19, 4, 0);
	else if (on_register)
		xr_set_branch(instruction, XR_JUMPS, xr_field(word, 21, 20) << 14 | xr_field(word, 13, 0), 16, 4, 0);
	else if (xr_matches(word, "01"))
		xr_set_branch(instruction, leaves ? XR_JUMPS : XR_CALLS, word, 30, 4, 0);
	else
		instruction->transfer = xr_transfer_in(transfers, word);
	if (!instruction->transfer || instruction->transfer == XR_TRAPS || instruction->transfer == XR_CALLS_KERNEL)
		return;
	instruction->is_conditional = xr_matches(word, "00") && !xr_matches(word, "00 .1000");
	instruction->has_delay_slot = !annuls || instruction->is_conditional;
	instruction->annuls_delay_slot = annuls && instruction->is_conditional;
}

struct xr_instruction xr_sparc_decode(const struct xr_function_code *code, size_t offset)
{
	if (!xr_code_has(code, offset, 4))
		return (struct xr_instruction){ 0 };

	const uint32_t nop = 0x01000000;
	uint32_t word = xr_code_word(code->bytes, offset, true);
	struct xr_instruction instruction = { .length = 4, .inert = word == nop };

	find_transfer(&instruction, word, xr_code_word(code->bytes, offset + 4, true));
	return instruction;
}
