#include "decode/spot.h"

#include "kernel/kallsyms.h"

enum {
	MEMO_SLOTS = 1 << 14,
	/* Where instructions vary in length, the one before an address is found by decoding up to it. */
	MAX_BYTES_DECODED = 1 << 16,
};

/* ---- Sizes ---- */

uint64_t xr_spot_symbol_size(const struct xr_spot *spot)
{
	return xr_object_symbol_end(spot->object, spot->symbol) - spot->symbol->address;
}

/* The kernel measures up to the next symbol that it lists. */
bool xr_size_fits(struct xr_target *target, const struct xr_spot *spot, uint64_t size)
{
	const struct xr_symtab *tab = spot->object->symtab;
	uint64_t start = spot->symbol->address, own = xr_spot_symbol_size(spot);

	if (size == own)
		return true;
	if (spot->object->kind != XR_OBJECT_KERNEL) {
		/* What follows the last function of a module's section is settled as it loads. */
		bool is_last = xr_symtab_end(tab, spot->symbol) - start > own || start + own == UINT64_MAX;

		return is_last && (size > own || start + own == UINT64_MAX);
	}
	for (size_t i = xr_symtab_lower_bound(tab, start + 1); i < tab->symbols.count; i++) {
		const struct xr_symbol *next = &tab->symbols.items[i];

		if (next->address - start >= size || xr_kallsyms_lists(target, next) == XR_ACCEPT)
			return next->address - start == size;
	}
	return true;
}

/* Nothing bounds a map's last symbol, nor the last of the per-CPU offsets that lie far below a 64-bit kernel. */
static bool is_unbounded(const struct xr_object *object, const struct xr_symbol *symbol)
{
	uint64_t end = xr_object_symbol_end(object, symbol);

	return end == UINT64_MAX || (end - symbol->address > UINT32_MAX && !xr_object_layout(object));
}

struct xr_spot xr_spot_at(struct xr_object *object, uint64_t address)
{
	const struct xr_symbol *symbol = xr_object_symbol_at(object, address);

	if (!symbol || (address != symbol->address && is_unbounded(object, symbol)))
		return (struct xr_spot){ 0 };
	return (struct xr_spot){ object, symbol, address };
}

struct xr_spot xr_without_thumb_bit(struct xr_spot spot)
{
	if (spot.object->arch.abi->instruction_align > 1)
		spot.address -= spot.address % 2;
	return spot;
}

/* ---- Return addresses ---- */

struct xr_remembered_call {
	const struct xr_object *object;
	uint64_t address, meant;
};

struct placed_instruction {
	uint64_t address;
	struct xr_instruction instruction; /* its length is 0 if the files do not show it */
};

static struct placed_instruction instruction_holding(const struct xr_spot *spot)
{
	struct xr_arch arch = spot->object->arch;
	const struct xr_symbol *symbol = spot->symbol;
	const struct xr_function_code code = { .bytes = xr_object_bytes(spot->object, symbol->address),
					       .address = symbol->address,
					       .big_endian = arch.big_endian,
					       .thumb = symbol->thumb };
	uint64_t wanted = spot->address - symbol->address;
	bool varies = arch.abi->kprobes.variable_length || code.thumb;
	struct placed_instruction found = { 0 };

	if (wanted >= code.bytes.size || (varies && wanted > MAX_BYTES_DECODED))
		return found;
	for (uint64_t offset = varies ? 0 : wanted & ~(uint64_t)3; offset <= wanted;
	     offset += found.instruction.length) {
		found = (struct placed_instruction){ symbol->address + offset,
						     arch.abi->decode(&code, (size_t)offset) };
		if (!found.instruction.length)
			break;
	}
	return found;
}

static bool is_call(const struct xr_instruction *instruction)
{
	return instruction->transfer == XR_CALLS || instruction->transfer == XR_CALLS_INDIRECTLY;
}

/* The call, or the instruction that would be one; a delay slot may lie between. */
static struct placed_instruction instruction_before(struct xr_spot spot)
{
	const uint64_t slot_size = 4;
	struct placed_instruction last;

	spot.address--;
	last = instruction_holding(&spot);
	if (!spot.object->arch.abi->has_delay_slots || is_call(&last.instruction) ||
	    spot.address - spot.symbol->address < slot_size)
		return last;
	spot.address -= slot_size;
	return instruction_holding(&spot);
}

static uint64_t find_call(const struct xr_spot *spot)
{
	struct placed_instruction before = instruction_before(*spot);
	bool has_slot = spot->object->arch.abi->has_delay_slots;

	if (!before.instruction.length)
		return spot->address - XR_MIN(has_slot ? 8U : 1U, spot->address - spot->symbol->address);
	/* Booting turns some no-ops into calls, and some calls into shorter ones. */
	if (is_call(&before.instruction) || before.instruction.inert)
		return has_slot ? before.address : spot->address - 1;
	return spot->address;
}

/*
 * A call that never returns may be a function's last instruction, and most kernels then name the next function. But
 * a function's start is also where probes fire and threads begin, so only a call to `callee` shows which it is.
 */
static struct xr_spot call_ahead_of_function(struct xr_spot spot, const struct xr_spot *callee)
{
	struct xr_spot ahead = xr_spot_at(spot.object, spot.address - 1);

	if (!ahead.object || callee->object != spot.object)
		return spot;
	struct placed_instruction call =
		instruction_before((struct xr_spot){ ahead.object, ahead.symbol, spot.address });
	uint64_t target = call.address + (uint64_t)call.instruction.branch_offset;

	if (call.instruction.transfer != XR_CALLS || target - callee->symbol->address > callee->symbol->local_entry)
		return spot;
	ahead.address = call.address;
	return ahead;
}

struct xr_spot xr_instruction_meant(struct xr_call_memo *memo, struct xr_spot spot, enum xr_stance stance,
				    const struct xr_spot *callee)
{
	spot = xr_without_thumb_bit(spot);
	if (stance == XR_ON_INSTRUCTION || !xr_symbol_is_code(spot.symbol) || spot.object->arch.abi->traces_show_calls)
		return spot;
	if (spot.address <= spot.symbol->address)
		return call_ahead_of_function(spot, callee);
	if (stance == XR_PAST_INSTRUCTION) {
		spot.address--;
		return spot;
	}
	if (!memo->slots)
		memo->slots = XR_NEW(memo->arena, struct xr_remembered_call, MEMO_SLOTS);
	struct xr_remembered_call *slot = &memo->slots[xr_hash(&spot.address, sizeof(spot.address)) % MEMO_SLOTS];

	if (slot->object != spot.object || slot->address != spot.address)
		*slot = (struct xr_remembered_call){ spot.object, spot.address, find_call(&spot) };
	spot.address = slot->meant;
	/* x86 prints a pointer to a function, found on the stack, as the end of the function before. */
	struct xr_spot holder = spot.address - spot.symbol->address == xr_spot_symbol_size(&spot)
					? xr_spot_at(spot.object, spot.address)
					: spot;

	return holder.object ? holder : spot;
}
