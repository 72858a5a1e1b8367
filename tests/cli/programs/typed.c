/*
 * Prints typed results, one struct a line, after freeing all else. Standard input is given to the library from memory.
 *
 *     typed resolve|lint|events TARGET [FORMAT]
 *     typed check TARGET BASELINE
 *     typed where TARGET PLACE...
 *     typed decode TARGET SPEC
 */
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xresolve.h>

#define WHOLE(info) ((info) && ((info)->size == sizeof(*(info)) || (abort(), false)))
#define XR_EACH(item, array) for (__typeof__(*(array)) *item = (array); WHOLE(*(item)); (item)++)

enum {
	MAX_INPUT = 1 << 22
};

static const char *const verdicts[] = { "accept", "unknown", "unsafe", "reject" };
static const char *const kinds[] = { "kprobe", "uprobe", "fprobe", "tracepoint", "eprobe", "static" };
static struct xr_error err;

static const char *text(const char *string)
{
	return string ? string : "-";
}

static void print_suggestions(const char *const *names)
{
	for (; *names; names++)
		printf("suggestion|%s\n", *names);
}

static void print_members(const struct xr_member_info *const *members)
{
	XR_EACH (member, members) {
		printf("member|%s|%s\n", (*member)->owner, (*member)->name);
		for (const char *const *path = (*member)->suggestions; *path; path++)
			printf("path|%s\n", *path);
	}
}

static void print_definition(const struct xr_definition_info *site)
{
	printf("definition|%s|%s|%s/%s|%s|%d|%s\n", site->text, site->events_file, site->group, site->event,
	       kinds[site->kind], site->is_return, text(site->filter));
	printf("probed|%s|%s|%s|%" PRIu64 "|%" PRIu64 "|%s\n", site->place, text(site->module), text(site->name),
	       site->offset, site->semaphore, text(site->system));
	XR_EACH (arg, site->args)
		printf("arg|%s|%s|%s|%s|%s\n", text((*arg)->name), text((*arg)->expression), (*arg)->fetch,
		       text((*arg)->type), text((*arg)->c_type));
}

static void print_spec(const struct xr_spec_info *spec)
{
	printf("spec|%s|%s:%u|%d|%s|%s|%d|%s\n", spec->text, text(spec->list), spec->line, spec->is_optional,
	       text(spec->chosen), spec->status, spec->failed, text(spec->detail));
	print_suggestions(spec->suggestions);
	print_members(spec->missing_members);
	for (const char *const *note = spec->notes; *note; note++)
		printf("note|%s\n", *note);
	XR_EACH (gap, spec->gaps)
		printf("gap|%s|%s\n", (*gap)->status, (*gap)->detail);
	XR_EACH (item, spec->sites) {
		const struct xr_definition_info *site = *item;

		assert(site->spec == spec);
		printf("site|%s|%s|%s:%u|%d|%s|%s|%s|%s\n", text(site->text), text(site->symbol), text(site->file),
		       site->line, site->is_inlined, verdicts[site->verdict], text(site->reason), text(site->detail),
		       text(site->args_problem));
	}
}

static void print_lint(const struct xr_lint_info *line)
{
	printf("lint|%u|%zu|%s|%d|%s|%s|%s\n", line->line, line->column, line->text, line->failed,
	       verdicts[line->verdict], text(line->reason), text(line->detail));
}

static void print_finding(const struct xr_finding_info *finding)
{
	printf("finding|%s|%s|%s:%u|%s|%d|%s\n", finding->target, text(finding->spec), text(finding->list),
	       finding->line, finding->status, finding->failed, finding->detail);
	XR_EACH (change, finding->changes)
		printf("change|%s|%s|%s\n", (*change)->what, (*change)->before, (*change)->after);
	print_suggestions(finding->suggestions);
	print_members(finding->missing_members);
}

static void print_place(const struct xr_place_info *place)
{
	printf("place|%s|%s|%s|%s+%" PRIu64 "|%d|0x%" PRIx64 "|%d|%d|%s\n", place->text, text(place->problem),
	       text(place->module), text(place->symbol), place->offset, place->has_address, place->address,
	       place->is_reliable, place->is_return, text(place->detail));
	print_suggestions(place->suggestions);
	XR_EACH (frame, place->frames)
		printf("frame|%s|%s|%u|%d\n", text((*frame)->function), text((*frame)->file), (*frame)->line,
		       (*frame)->is_inlined);
}

static void print_log_line(const struct xr_log_line_info *line)
{
	printf("line|%" PRIu64 "|%s|%zu|%s", line->number, text(line->event), line->length, line->text);
	XR_EACH (place, line->places)
		printf("holds|%s\n", (*place)->text);
	XR_EACH (value, line->values)
		printf("value|%s|%s|%s|%d\n", (*value)->name, (*value)->recorded, text((*value)->meaning),
		       (*value)->is_stale);
}

static void print_event(const struct xr_event_info *event)
{
	printf("event|%s|%s|%s|%d\n", event->group, event->event, text(event->module), event->has_all_fields);
	XR_EACH (field, event->fields)
		printf("field|%s|%zu|%zu|%s|%d\n", (*field)->name, (*field)->offset, (*field)->length, (*field)->type,
		       (*field)->is_signed);
}

static void print_result(const struct xr_result *result)
{
	fputs(xr_result_text(result), stdout);
	for (size_t i = 0; WHOLE(xr_result_spec(result, i)); i++)
		print_spec(xr_result_spec(result, i));
	for (size_t i = 0; WHOLE(xr_result_definition(result, i)); i++)
		print_definition(xr_result_definition(result, i));
	for (size_t i = 0; WHOLE(xr_result_lint(result, i)); i++)
		print_lint(xr_result_lint(result, i));
	for (size_t i = 0; WHOLE(xr_result_finding(result, i)); i++)
		print_finding(xr_result_finding(result, i));
	for (size_t i = 0; WHOLE(xr_result_log_line(result, i)); i++)
		print_log_line(xr_result_log_line(result, i));
	for (size_t i = 0; WHOLE(xr_result_place(result, i)); i++)
		print_place(xr_result_place(result, i));
	for (size_t i = 0; WHOLE(xr_result_event(result, i)); i++)
		print_event(xr_result_event(result, i));
}

static void require(enum xr_code code)
{
	if (code == XR_OK)
		return;
	fprintf(stderr, "%s: %s\n", err.file, err.message);
	_Exit(2);
}

/* With no byte to spare, so that a sanitizer sees any read past the end. */
static char *read_input(size_t *size)
{
	static char buffer[MAX_INPUT];

	*size = fread(buffer, 1, sizeof(buffer), stdin);
	return *size ? memcpy(malloc(*size), buffer, *size) : NULL;
}

int main(int argc, char **argv)
{
	assert(argc >= 3);
	const char *command = argv[1], *paths[] = { argv[2], NULL };
	struct xr_target_opts files = { .size = sizeof(files), .paths = paths, .target_path = getenv("TARGET_PATH") };
	struct xr_opts opts = { .size = sizeof(opts), .flags = XR_TYPED | XR_FIELDS };
	struct xr_result *results[2] = { NULL };
	struct xr_decoder *decoder = NULL;
	struct xr_target *target;
	struct xr_list *list;
	size_t size;
	char *input = read_input(&size);
	int status = 0;

	require(xr_target_open(&files, &target, &err));
	require(xr_list_new(&list, &err));
	if (!strcmp(command, "resolve") || !strcmp(command, "check")) {
		require(xr_list_read_memory(list, input, size, "memory", &err));
		free(input);
		input = NULL;
	}
	if (!strcmp(command, "check")) {
		files.baseline = argv[3];
		require(xr_check((const struct xr_target_opts *[]){ &files, NULL }, list, &opts, results, &err));
	} else if (!strcmp(command, "where")) {
		require(xr_where(target, (const char *const *)argv + 3, &opts, results, &err));
	} else if (!strcmp(command, "decode")) {
		require(xr_list_add(list, argv[3], &err));
		require(xr_decoder_new(target, list, &opts, &decoder, &err));
		require(xr_decode(decoder, input, size, &results[0], &err));
		require(xr_decode_end(decoder, &results[1], &err));
	} else {
		opts.format = argv[3];
		require(!strcmp(command, "resolve") ? xr_resolve(target, list, &opts, results, &err)
			: !strcmp(command, "lint")  ? xr_lint_memory(target, input, size, NULL, &opts, results, &err)
						    : xr_events(target, &opts, results, &err));
	}
	xr_decoder_free(decoder);
	xr_list_free(list);
	xr_target_close(target);
	free(input);
	for (int i = 2; i < argc; i++)
		memset(argv[i], '#', strlen(argv[i]));
	for (int i = 0; i < 2 && results[i]; i++) {
		print_result(results[i]);
		status = (int)xr_result_status(results[i]);
		xr_result_free(results[i]);
	}
	return status;
}
