#include "uprobe/go.h"

#include "object/go_symbols.h"
#include "uprobe/verdict.h"

enum {
	LONGEST_CHECK = 16,   /* in instructions */
	LONGEST_RESTART = 96, /* it saves and reloads every register that holds an argument */
};

bool xr_is_go_code(const struct xr_object *object, uint64_t address)
{
	struct xr_range text;

	/* With cgo, C functions run on a stack that stays where it is. */
	if (xr_object_range(object, "runtime.text", "runtime.etext", &text))
		return xr_range_holds(text, address);
	return xr_is_go_binary(object->elf);
}

bool xr_is_compiled_go(const struct xr_object *object, const struct xr_symbol *function)
{
	return function && xr_is_go_code(object, function->address) && !function->go_assembly &&
	       !xr_ends_with(function->name, ".abi0");
}

/* Then the runtime's assembly calls schedinit through a wrapper. */
bool xr_go_uses_registers(const struct xr_object *object, const struct xr_symbol *function)
{
	return xr_is_compiled_go(object, function) && xr_symtab_find(object->symtab, "runtime.schedinit.abi0");
}

/* Whether the code from here on asks for more stack, before it does anything else. */
static bool grows_stack(const struct xr_object *object, const struct xr_step *step)
{
	for (int i = 0; i < LONGEST_RESTART && !step->instruction.transfer && step->next.count; i++)
		step = step->next.items[0];
	const struct xr_symbol *callee =
		step->instruction.transfer == XR_CALLS ? xr_user_function_at(object, step->target) : NULL;

	return callee && xr_starts_with(callee->name, "runtime.morestack");
}

bool xr_go_checked_entry(struct xr_object *object, const struct xr_symbol *function, uint64_t *out)
{
	if (!xr_is_go_code(object, function->address))
		return false;
	XR_SCRATCH(scratch);
	struct xr_flow flow = xr_flow_of(scratch, object, function);
	const struct xr_step *step = flow.entry, *checked = NULL;

	/* A large frame takes two checks. */
	for (int i = 0; step && step->next.count && i < LONGEST_CHECK; i++) {
		if (step->next.count == 1) {
			step = step->next.items[0];
			continue;
		}
		bool first_grows = grows_stack(object, step->next.items[0]);

		if (!first_grows && !grows_stack(object, step->next.items[1]))
			break;
		checked = step = step->next.items[first_grows];
	}
	/* On Arm, Go's nop has a condition. */
	checked = !checked && flow.entry && flow.entry->instruction.is_predicated ? flow.entry : checked;
	if (!checked)
		return false;
	/* On ppc64 the prologue begins by copying the link register to r31, which uprobes cannot do. */
	while ((checked->instruction.refusal || checked->instruction.is_predicated) && !checked->instruction.transfer &&
	       checked->next.count && checked[1].previous.count == 1)
		checked++;
	*out = checked->address;
	return true;
}
