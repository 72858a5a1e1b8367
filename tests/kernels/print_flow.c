/*
 * Prints what the library makes of a file's functions:
 *   jump FUNCTION ADDRESS CASE...        an indirect jump, and where it leads
 *   orphan FUNCTION ADDRESS              code that nothing leads to
 *   store FUNCTION ADDRESS OFFSET SIZE   a store to a register plus a constant
 */
#include "body/effects.h"
#include "object/symbol_name.h"
#include "target/target.h"

#include <inttypes.h>
#include <stdio.h>

static void print_step(struct xr_function_body *body, const char *name, const struct xr_step *step)
{
	const struct xr_operation *store = xr_store_of(body, step);

	if (store && store->sum.index == XR_NO_REGISTER && store->sum.base != XR_NO_REGISTER)
		printf("store %s %" PRIx64 " %" PRId64 " %u\n", name, step->address, store->sum.offset, store->size);
	if (xr_is_orphan(body, step))
		printf("orphan %s %" PRIx64 "\n", name, step->address);
	if (step->instruction.transfer != XR_JUMPS_INDIRECTLY || step->target || step->import)
		return;
	printf("jump %s %" PRIx64, name, step->address);
	XR_EACH (next, &xr_fork_of(step)->next)
		printf(" %" PRIx64, (*next)->address);
	printf("\n");
}

static void print_function(struct xr_object *object, const struct xr_symbol *symbol)
{
	XR_SCRATCH(scratch);
	struct xr_function_body body;
	struct xr_error err;

	if (xr_read_body(scratch, object, symbol, NULL, &body, &err) == XR_OK && body.flow.entry)
		XR_EACH (step, &body.flow.steps)
			print_step(&body, symbol->name, step);
}

int main(int argc, const char **argv)
{
	struct xr_target_opts opts = { .size = sizeof(opts), .paths = argv + 1 };
	struct xr_target *target;
	struct xr_error err;

	if (argc < 2 || xr_target_open(&opts, &target, &err) != XR_OK) {
		fprintf(stderr, "print_flow: %s\n", argc < 2 ? "name a file" : err.message);
		return 2;
	}
	XR_SCRATCH(scratch);
	xr_strings modules = xr_target_module_names(scratch, target);
	struct xr_object *object = target->main;

	if (modules.count && xr_target_module(target, *modules.items, &object, &err) != XR_OK)
		return 2;
	XR_EACH (symbol, &object->symtab->symbols)
		if (xr_symbol_is_code(symbol) && symbol->size && xr_symbol_role(symbol->name) != XR_ROLE_COLD)
			print_function(object, symbol);
	xr_target_close(target);
	return 0;
}
