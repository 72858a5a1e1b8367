/*
 * Preloaded, it makes allocation number $FAIL_AT fail, counting from 1, and with $FAIL_ONWARD all later ones too.
 * It says so by creating the file `failed`.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* dlsym may allocate, so these go by glibc's other names for them. */
void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *old, size_t size) __asm__("__libc_realloc");

static atomic_long calls_left;
static bool fails_onward;
static __typeof__(mmap) *libc_mmap;

__attribute__((constructor)) static void start_counting(void)
{
	const char *number = getenv("FAIL_AT");

	libc_mmap = dlsym(RTLD_NEXT, "mmap64");
	calls_left = number ? strtol(number, NULL, 10) : 0;
	fails_onward = calls_left && getenv("FAIL_ONWARD");
}

static bool fails(void)
{
	long left = --calls_left;

	if (left > 0 || (left < 0 && !fails_onward))
		return false;
	close(creat("failed", 0600));
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return fails() ? NULL : libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return fails() ? NULL : libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return fails() ? NULL : libc_realloc(ptr, size);
}

/* With 64-bit file offsets, which xresolve and elfutils are built for, the header renames this mmap64. */
void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
	return fails() ? MAP_FAILED : libc_mmap(addr, len, prot, flags, fd, offset);
}
