/* Shows the definitions for one spec, with their arguments: example TARGET SPEC */
#include <stdio.h>
#include <xresolve.h>

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	const char *paths[] = { argv[1], NULL };
	struct xr_target_opts files = { .size = sizeof(files), .paths = paths };
	struct xr_opts opts = { .size = sizeof(opts), .flags = XR_TYPED };
	struct xr_target *target = NULL;
	struct xr_list *list = NULL;
	struct xr_result *result = NULL;
	struct xr_error err;
	const struct xr_definition_info *probe;
	int status = 2;

	if (xr_target_open(&files, &target, &err) || xr_list_new(&list, &err) || xr_list_add(list, argv[2], &err) ||
	    xr_resolve(target, list, &opts, &result, &err)) {
		fprintf(stderr, "%s: %s\n", err.file, err.message);
	} else {
		for (size_t i = 0; (probe = xr_result_definition(result, i)); i++) {
			printf("%s at %s, for %s\n", probe->event, probe->place, probe->events_file);
			for (const struct xr_arg_info *const *arg = probe->args; *arg; arg++)
				printf("  %s: %s\n", (*arg)->fetch, (*arg)->c_type ? (*arg)->c_type : "raw");
		}
		for (size_t i = 0; xr_result_message(result, i, NULL); i++)
			fprintf(stderr, "%s\n", xr_result_message(result, i, NULL));
		status = xr_result_status(result);
	}
	xr_result_free(result);
	xr_list_free(list);
	xr_target_close(target);
	return status;
}
