/* Prints the definitions for one spec: example TARGET SPEC */
#include <stdio.h>
#include <xresolve.h>

int main(int argc, char **argv)
{
	if (argc != 3) {
		fputs("usage: example TARGET SPEC\n", stderr);
		return 2;
	}
	const char *paths[] = { argv[1], NULL };
	struct xr_target_opts files = { .size = sizeof(files), .paths = paths };
	struct xr_opts opts = { .size = sizeof(opts), .group = "example" };
	struct xr_target *target = NULL;
	struct xr_list *list = NULL;
	struct xr_result *result = NULL;
	struct xr_error err;
	int status = 2;

	if (xr_target_open(&files, &target, &err) || xr_list_new(&list, &err) || xr_list_add(list, argv[2], &err) ||
	    xr_resolve(target, list, &opts, &result, &err)) {
		fprintf(stderr, "%s: %s\n", err.file, err.message);
	} else {
		fputs(xr_result_text(result), stdout);
		for (size_t i = 0; xr_result_message(result, i, NULL); i++)
			fprintf(stderr, "%s\n", xr_result_message(result, i, NULL));
		status = xr_result_status(result);
	}
	xr_result_free(result);
	xr_list_free(list);
	xr_target_close(target);
	return status;
}
