#include "input/file.h"

#include "input/decompress.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	/* Only so large a file keeps its descriptor, since a target may have thousands of small ones. */
	WORTH_PEEKING = 32 << 20
};

struct xr_mapping {
	struct xr_bytes bytes;
	int descriptor; /* or -1 */
	dev_t device;
	ino_t inode;
};

static void close_descriptor(const int *descriptor)
{
	if (*descriptor >= 0)
		close(*descriptor);
}

static void unmap(void *resource)
{
	const struct xr_mapping *mapping = resource;

	munmap((void *)mapping->bytes.data, mapping->bytes.size);
	close_descriptor(&mapping->descriptor);
}

static bool map_whole(struct xr_arena *arena, int descriptor, const struct stat *status, struct xr_file *file)
{
	const off_t size = status->st_size;
	struct xr_mapping *mapping = XR_NEW(arena, struct xr_mapping, 1);

	if (!size || (uint64_t)size > SIZE_MAX / 2)
		return false;
	void *data = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);

	if (data == MAP_FAILED)
		return false;
	file->bytes = mapping->bytes = (struct xr_bytes){ data, (size_t)size };
	file->mapping = mapping;
	mapping->device = status->st_dev;
	mapping->inode = status->st_ino;
	mapping->descriptor = size >= WORTH_PEEKING ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0) : -1;
	xr_arena_defer(arena, unmap, mapping);
	return true;
}

static enum xr_code take_contents(struct xr_arena *arena, int descriptor, struct xr_file *file, struct xr_error *err)
{
	struct stat status;

	if (fstat(descriptor, &status) != 0)
		return xr_fail(err, XR_E_IO, file->name, "cannot read: %s", strerror(errno));
	if (S_ISDIR(status.st_mode))
		return xr_fail(err, XR_E_IO, file->name, "this is a folder, where a file is needed");
	if (!S_ISREG(status.st_mode))
		file->path = NULL; /* nothing can depend on a pipe, or lie beside it */
	else if (lseek(descriptor, 0, SEEK_CUR) == 0 && map_whole(arena, descriptor, &status, file))
		return XR_OK;
	/* Pipes, and the files of /proc and /sys, cannot be mapped. */
	XR_SCRATCH(scratch);
	return xr_stream_read_all(arena, xr_stream_of_descriptor(scratch, file->name, descriptor), &file->bytes, err);
}

enum xr_code xr_file_map(struct xr_arena *arena, const char *path, struct xr_file *out, struct xr_error *err)
{
	if (xr_equal(path, "-")) {
		*out = (struct xr_file){ .name = "standard input" };
		return take_contents(arena, STDIN_FILENO, out, err);
	}
	path = xr_strdup(arena, path);
	*out = (struct xr_file){ .name = path, .path = path };
	XR_SCOPED(close_descriptor) int descriptor = open(path, O_RDONLY | O_CLOEXEC);

	if (descriptor < 0)
		return xr_fail(err, XR_E_IO, path, "cannot open: %s", strerror(errno));
	return take_contents(arena, descriptor, out, err);
}

enum xr_code xr_file_load(struct xr_arena *arena, const char *path, struct xr_file *out, struct xr_error *err)
{
	XR_TRY(xr_file_map(arena, path, out, err));
	return xr_decompress(arena, out->name, out->bytes, 1, &out->bytes, err);
}

enum xr_code xr_file_copy(struct xr_arena *arena, struct xr_bytes bytes, const char *name, struct xr_file *out,
			  struct xr_error *err)
{
	*out = (struct xr_file){ .name = name ? xr_strdup(arena, name) : "(memory)" };
	bytes.data = xr_memdup(arena, bytes.data, bytes.size);
	return xr_decompress(arena, out->name, bytes, 1, &out->bytes, err);
}

void xr_file_peek(const struct xr_file *file, struct xr_bytes part, uint8_t *out)
{
	const struct xr_mapping *mapping = file->mapping;
	/* Bytes that were inflated lie outside the mapping. */
	uintptr_t offset = mapping ? (uintptr_t)part.data - (uintptr_t)mapping->bytes.data : 0;

	if (!mapping || mapping->descriptor < 0 || offset >= mapping->bytes.size ||
	    pread(mapping->descriptor, out, part.size, (off_t)offset) != (ssize_t)part.size)
		memcpy(out, part.data, part.size);
}

/* ---- Drafts ---- */

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static void advise(struct xr_bytes part, int advice)
{
	size_t slack = (uintptr_t)part.data % page_size();

	madvise((void *)(part.data - slack), part.size + slack, advice);
}

uint8_t *xr_draft_of(struct xr_arena *arena, const struct xr_file *file, struct xr_bytes part)
{
	const struct xr_mapping *whole = file->mapping;
	uintptr_t offset = whole ? (uintptr_t)part.data - (uintptr_t)whole->bytes.data : 0;
	struct stat status;

	if (!whole || !file->path || offset >= whole->bytes.size)
		return NULL;
	XR_SCOPED(close_descriptor) int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (descriptor < 0 || fstat(descriptor, &status) != 0 || status.st_dev != whole->device ||
	    status.st_ino != whole->inode || (uint64_t)status.st_size != whole->bytes.size)
		return NULL;
	struct xr_mapping *mapping = XR_NEW(arena, struct xr_mapping, 1);
	size_t slack = offset % page_size();
	uint8_t *data = mmap(NULL, slack + part.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor,
			     (off_t)(offset - slack));

	if (data == MAP_FAILED)
		return NULL;
	*mapping = (struct xr_mapping){ .bytes = { data, slack + part.size }, .descriptor = -1 };
	xr_arena_defer(arena, unmap, mapping);
	return data + slack;
}

void xr_draft_prepare(struct xr_bytes part)
{
#ifdef MADV_POPULATE_WRITE
	advise(part, MADV_POPULATE_WRITE);
#endif
	(void)part;
}

void xr_draft_discard(struct xr_bytes draft)
{
	advise(draft, MADV_DONTNEED);
}
