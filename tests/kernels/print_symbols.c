/* Prints the kernel symbols that the library finds in a file, as rows of `ADDRESS code|other NAME`. */
#include "target/target.h"

#include <inttypes.h>
#include <stdio.h>

int main(int argc, const char **argv)
{
	struct xr_target_opts opts = { .size = sizeof(opts), .paths = argv + 1 };
	struct xr_target *target;
	struct xr_error err;

	if (argc < 2 || xr_target_open(&opts, &target, &err) != XR_OK) {
		fprintf(stderr, "print_symbols: %s\n", argc < 2 ? "name a file" : err.message);
		return 2;
	}
	XR_EACH (symbol, &target->main->symtab->symbols)
		printf("%" PRIx64 " %s %s\n", symbol->address | symbol->thumb,
		       xr_symbol_is_code(symbol) ? "code" : "other", symbol->name);
	xr_target_close(target);
	return 0;
}
