#include "decode/stance.h"

/* The frame after one of these is the instruction that was interrupted. */
static bool enters_exception(const char *symbol)
{
	static const char *const families[] = { "asm_exc_", "asm_sysvec_" };
	static const char *const entries[] = {
		"asm_common_interrupt",
		"asm_spurious_interrupt", /* x86 */
		"el1h_64_sync",
		"el1h_64_irq",
		"el1h_64_fiq",
		"el1h_64_error",
		"el1_sync",
		"el1_irq",
		"el1_error", /* arm64 */
		"__dabt_svc",
		"__pabt_svc",
		"__irq_svc",
		"__fiq_svc",
		"__und_svc",
		"__und_svc_finish", /* Arm */
		"handle_exception",
		"ret_from_exception",
		"ret_from_irq", /* RISC-V, MIPS */
		"pgm_check_handler",
		"io_int_handler",
		"ext_int_handler", /* s390 */
	};

	for (size_t i = 0; i < XR_COUNT(families); i++)
		if (*symbol == *families[i] && xr_starts_with(symbol, families[i]))
			return true;
	for (size_t i = 0; i < XR_COUNT(entries); i++)
		if (*symbol == *entries[i] && xr_equal(symbol, entries[i]))
			return true;
	return false;
}

static uint64_t key_of(const struct xr_printed_place *place)
{
	return (place->symbol ? xr_hash(place->symbol, strlen(place->symbol)) : 1) + place->number;
}

static enum xr_stance stance_of_counter(struct xr_trace_state *state, const struct xr_printed_place *place,
					enum xr_stance stance)
{
	state->counter_keys[place->symbol != NULL] = key_of(place);
	state->counter_stance = stance;
	state->next_is_exact = state->status_word_is_past = false;
	return stance;
}

/* Most kernels begin a trace with the program counter again. */
static enum xr_stance stance_of_frame(struct xr_trace_state *state, const struct xr_printed_place *place)
{
	enum xr_stance stance = state->next_is_exact ? XR_ON_INSTRUCTION : XR_PAST_CALL;

	if (state->counter_keys[place->symbol != NULL] == key_of(place))
		stance = state->counter_stance;
	if (!place->is_unreliable)
		*state = (struct xr_trace_state){ .next_is_exact = place->symbol && enters_exception(place->symbol) };
	return stance;
}

enum xr_stance xr_stance_of(struct xr_trace_state *state, const struct xr_target *target,
			    const struct xr_printed_place *place)
{
	switch (place->role) {
	case XR_PLACE_FRAME:
		return stance_of_frame(state, place);
	case XR_PLACE_LINK:
		return XR_PAST_CALL;
	case XR_PLACE_COUNTER:
		return stance_of_counter(state, place, XR_ON_INSTRUCTION);
	case XR_PLACE_STATUS_WORD:
		return stance_of_counter(state, place,
					 state->status_word_is_past ? XR_PAST_INSTRUCTION : XR_ON_INSTRUCTION);
	case XR_PLACE_WARNER:
		/* Where WARN() is no trap, it calls this function, which prints its return address. */
		if (target->main && xr_symtab_find(target->main->symtab, "warn_slowpath_fmt"))
			return XR_PAST_CALL;
		state->status_word_is_past = true;
		return XR_ON_INSTRUCTION;
	default:
		return XR_ON_INSTRUCTION;
	}
}

void xr_notice_exception(struct xr_trace_state *state, const char *line)
{
	/* s390's faults of translation and protection stay on their instruction. Its other exceptions pass it. */
	static const char faults[] = "0004 0010 0011 0038 0039 003a 003b";
	const size_t code_length = strlen("0004");
	const char *length_code = strstr(line, " ilc:");

	if (length_code && (size_t)(length_code - line) >= code_length)
		state->status_word_is_past = !memmem(faults, sizeof(faults), length_code - code_length, code_length);
	else if (xr_ends_with(line, "Breaking-Event-Address:")) /* the last branch that was taken */
		state->next_is_exact = true;
}
