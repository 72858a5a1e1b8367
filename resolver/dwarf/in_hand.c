/* Keeps the memory of the modules' DWARF to that of the last few which were worked on. */
#include "dwarf/state.h"
#include "target/modules.h"

enum {
	/* Under the sanitizer nothing is kept, so that small tests put modules down too. */
	MOST_IN_HAND = XR_IS_SANITIZED ? 0 : 24 << 20,
	READER_SIZE = 64 << 10,
};

/* A queue, oldest first. */
struct xr_modules_in_hand {
	struct xr_dwarf *first, **end;
	const struct xr_object *current;
	size_t size;
};

void xr_dwarf_put_down(struct xr_dwarf *dwarf)
{
	xr_die_reader_forget(dwarf->reader);
	/* Joining other files to it has patched its sections. */
	if (dwarf->file->common || dwarf->has_split_units)
		return;
	dwarf->definitions = (struct xr_map){ 0 };
	xr_discard_drafts(dwarf->arena, dwarf->file);
}

static void count_in(struct xr_modules_in_hand *hand, struct xr_dwarf *dwarf)
{
	if (!dwarf->counted_size) {
		*(hand->first ? hand->end : &hand->first) = dwarf;
		hand->end = &dwarf->next_in_hand;
		dwarf->next_in_hand = NULL;
	}
	hand->size -= dwarf->counted_size;
	dwarf->counted_size = READER_SIZE + xr_drafts_size(dwarf->file);
	hand->size += dwarf->counted_size;
}

void xr_dwarf_turn_to(struct xr_target *target, const struct xr_object *object)
{
	if (object->kind != XR_OBJECT_MODULE)
		return;
	if (!target->modules->in_hand)
		target->modules->in_hand = XR_NEW(target->arena, struct xr_modules_in_hand, 1);
	struct xr_modules_in_hand *hand = target->modules->in_hand;
	const struct xr_object *previous = hand->current;

	hand->current = object;
	if (!previous || previous == object || !previous->dwarf || !previous->dwarf->file)
		return;
	count_in(hand, previous->dwarf);
	while (hand->first && hand->size > MOST_IN_HAND) {
		struct xr_dwarf *oldest = hand->first;

		hand->first = oldest->next_in_hand;
		hand->size -= oldest->counted_size;
		oldest->counted_size = 0;
		if (oldest != object->dwarf)
			xr_dwarf_put_down(oldest);
	}
}
