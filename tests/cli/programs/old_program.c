/* Calls every function of release 0.1, and prints what it gets: old_program VMLINUX LIST DEFINITIONS */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xresolve.h>

static struct xr_error err;
static struct xr_result *result;

static void require(enum xr_code code)
{
	char shown[256];

	if (code == XR_OK)
		return;
	xr_printable(shown, sizeof(shown), err.message);
	fprintf(stderr, "%s: %s\n", xr_version(), shown);
	exit(2);
}

static void show(enum xr_code code)
{
	enum xr_level level;

	require(code);
	printf("%sstatus %d, from %s\n", xr_result_text(result), xr_result_status(result), xr_result_input(result, 0));
	for (size_t i = 0; xr_result_message(result, i, &level); i++)
		if (level == XR_ERROR)
			printf("error: %s\n", xr_result_message(result, i, NULL));
	xr_result_free(result);
}

int main(int argc, char **argv)
{
	/* Where later releases have more fields, these have bytes that are no valid value. */
	struct {
		struct xr_target_opts files;
		char after_files[256];
		struct xr_opts opts;
		char after_opts[256];
	} memory;
	const char *paths[] = { argv[1], NULL }, *places[] = { "vfs_read+0", NULL };
	const struct xr_target_opts *targets[] = { &memory.files, NULL };
	const struct xr_opts *opts = &memory.opts;
	struct xr_target *target;
	struct xr_list *list;

	if (argc != 4)
		return 2;
	memset(&memory, 0xff, sizeof(memory));
	memory.files =
		(struct xr_target_opts){ .size = sizeof(memory.files), .paths = paths, .label = "board", .jobs = 1 };
	memory.opts = (struct xr_opts){ .size = sizeof(memory.opts), .group = "old", .filter = "vfs_w* | count" };
	require(xr_target_open(&memory.files, &target, &err));
	require(xr_list_new(&list, &err));
	require(xr_list_add(list, "nonesuch", &err));
	require(xr_list_read(list, argv[2], &err));
	show(xr_resolve(target, list, opts, &result, &err));
	show(xr_check(targets, list, opts, &result, &err));
	show(xr_lint(target, argv[3], opts, &result, &err));
	show(xr_funcs(target, opts, &result, &err));
	show(xr_lines(target, "vfs_read", opts, &result, &err));
	show(xr_vars(target, "vfs_read", opts, &result, &err));
	show(xr_where(target, places, opts, &result, &err));
	show(xr_info(target, opts, &result, &err));
	xr_list_free(list);
	xr_target_close(target);
	return 0;
}
