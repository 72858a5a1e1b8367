/* `decode` is a filter, so unlike the other commands it writes as it goes. */
#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	CHUNK_SIZE = 1 << 20,
	/* How long lines wait for a `Kernel Offset:` on a silent input. A slow console prints an oops without a pause.
	 */
	PATIENCE_MS = 1000,
};

/* What -o will hold is kept in a file, since the whole of it may not fit in memory. */
struct destination {
	const struct request *request;
	FILE *spool; /* NULL for standard output */
	size_t size;
};

static void pass_on(struct destination *to, const struct xr_result *result)
{
	size_t size = xr_result_size(result);

	if (!to->spool)
		write_standard_output(xr_result_text(result), size);
	else if (fwrite(xr_result_text(result), 1, size, to->spool) != size || fflush(to->spool) != 0)
		give_up("cannot write to a temporary file: %s", strerror(errno));
	to->size += size;
	say_messages(to->request, result);
}

static void write_spool(const struct destination *to, const struct xr_result *result)
{
	const char *text = to->size ? mmap(NULL, to->size, PROT_READ, MAP_PRIVATE, fileno(to->spool), 0) : "";

	if (text == MAP_FAILED)
		give_up("cannot read a temporary file: %s", strerror(errno));
	write_output_files(to->request, result, text, to->size);
	fclose(to->spool);
}

int decode_log(const struct request *request, struct xr_target *target, const struct xr_list *list)
{
	const char *path = log_file_of(request);
	struct pollfd log = { .fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) : STDIN_FILENO,
			      .events = POLLIN };
	struct destination to = { .request = request };
	char *chunk = allocate(CHUNK_SIZE, 1);
	struct xr_decoder *decoder;
	struct xr_result *result;
	struct xr_error err;

	if (log.fd < 0)
		give_up("%s: cannot open: %s", path, strerror(errno));
	refuse_to_append_to(log.fd);
	if (request->output && !(to.spool = tmpfile()))
		give_up("cannot make a temporary file: %s", strerror(errno));
	require(xr_decoder_new(target, list, &request->opts, &decoder, &err), &err);
	for (bool is_silent = false;;) {
		is_silent = poll(&log, 1, is_silent ? -1 : PATIENCE_MS) == 0;
		ssize_t size = is_silent ? 0 : read(log.fd, chunk, CHUNK_SIZE);

		if (size < 0 && (errno == EINTR || errno == EAGAIN))
			continue;
		if (size < 0)
			give_up("%s: cannot read: %s", path ? path : "standard input", strerror(errno));
		if (!size && !is_silent)
			break;
		require(xr_decode(decoder, chunk, (size_t)size, &result, &err), &err);
		pass_on(&to, result);
		xr_result_free(result);
	}
	require(xr_decode_end(decoder, &result, &err), &err);
	pass_on(&to, result);
	if (to.spool)
		write_spool(&to, result);
	int status = (int)xr_result_status(result);

	xr_result_free(result);
	xr_decoder_free(decoder);
	return status;
}
