#include "input/boot_image.h"

#include "input/decompress.h"
#include "input/fit.h"
#include "input/limits.h"

enum {
	MAX_CANDIDATES = 64, /* places in a self-extracting image that look like compressed data */
	BZIMAGE_WITH_PAYLOAD_FIELDS = 0x208,
	UIMAGE_HEADER_SIZE = 64,
	UIMAGE_MULTI_FILE = 4,
};

/* Each of these returns no bytes if the header points outside the file. */

static struct xr_bytes bzimage_payload(struct xr_bytes bytes)
{
	uint64_t setup_sectors = xr_uint_at(bytes, 0x1f1, 1, false);
	uint64_t code = ((setup_sectors ? setup_sectors : 4) + 1) * 512;

	/* Before 2.6.26 the header does not say, and the code has to be searched. */
	if (xr_uint_at(bytes, 0x206, 2, false) < BZIMAGE_WITH_PAYLOAD_FIELDS)
		return xr_slice_from(bytes, code);
	return xr_slice(bytes, code + xr_uint_at(bytes, 0x248, 4, false), xr_uint_at(bytes, 0x24c, 4, false));
}

static struct xr_bytes zboot_payload(struct xr_bytes bytes)
{
	return xr_slice(bytes, xr_uint_at(bytes, 8, 4, false), xr_uint_at(bytes, 12, 4, false));
}

static struct xr_bytes android_payload(struct xr_bytes bytes)
{
	uint64_t version = xr_uint_at(bytes, 40, 4, false);
	/* Before headers had versions, vendors kept the size of a device tree in that field. */
	bool has_fixed_pages = version >= 3 && version < 64;

	return xr_slice(bytes, has_fixed_pages ? 4096 : xr_uint_at(bytes, 36, 4, false),
			xr_uint_at(bytes, 8, 4, false));
}

static struct xr_bytes uimage_payload(struct xr_bytes bytes)
{
	struct xr_bytes data = xr_slice(bytes, UIMAGE_HEADER_SIZE, xr_uint_at(bytes, 12, 4, true));
	struct xr_reader sizes = { .bytes = data, .big_endian = true };

	if (xr_uint_at(bytes, 30, 1, true) != UIMAGE_MULTI_FILE)
		return data;
	uint64_t first = xr_read_uint(&sizes, 4);

	while (xr_read_uint(&sizes, 4))
		continue;
	return xr_read_bytes(&sizes, first);
}

static const char *uimage_arch(struct xr_bytes bytes)
{
	static const char *const names[] = {
		[2] = "arm",  [3] = "i386",	[5] = "mips",	[6] = "mips64",	 [7] = "powerpc",
		[8] = "s390", [11] = "sparc64", [22] = "arm64", [24] = "x86_64", [26] = "riscv",
	};
	uint64_t number = xr_uint_at(bytes, 29, 1, true);

	return number < XR_COUNT(names) ? names[number] : NULL;
}

static const struct wrapper {
	const char *name;
	size_t magic_offset;
	const char *magic;
	const char *arch;
	struct xr_bytes (*payload)(struct xr_bytes bytes); /* NULL: the kernel itself, or one that extracts itself */
	const char *(*read_arch)(struct xr_bytes bytes);
} wrappers[] = {
	{ "uImage", 0, "\x27\x05\x19\x56", NULL, uimage_payload, uimage_arch },
	{ "FIT", 0, "\xd0\x0d\xfe\xed", NULL, xr_fit_kernel, NULL },
	{ "Android boot image", 0, "ANDROID!", NULL, android_payload, NULL },
	{ "EFI zboot", 4, "zimg", NULL, zboot_payload, NULL },
	{ "bzImage", 0x1fe, "\x55\xaa\xeb", "x86", bzimage_payload, NULL },
	{ "zImage", 0x24, "\x18\x28\x6f\x01", "arm", NULL, NULL },
	{ "zImage", 0x24, "\x01\x6f\x28\x18", "arm", NULL, NULL },
	{ "Image", 0x38, "ARM\x64", "arm64", NULL, NULL },
	{ "Image", 0x38, "RSC\x05", "riscv", NULL, NULL },
	{ "s390 image", 0x10008, "S390EP", "s390x", NULL, NULL },
	{ "EFI image", 0x38, "\xcd\x23\x82\x81", NULL, NULL, NULL },
};

static const struct wrapper *wrapper_of(struct xr_bytes bytes)
{
	for (const struct wrapper *wrapper = wrappers; wrapper < wrappers + XR_COUNT(wrappers); wrapper++) {
		struct xr_bytes magic = xr_slice_from(bytes, wrapper->magic_offset);

		if (!xr_bytes_start_with(magic, wrapper->magic, strlen(wrapper->magic)))
			continue;
		/* Disk images share the boot sector's mark, and device trees share FIT's. */
		if (wrapper->payload == bzimage_payload && !xr_bytes_start_with(xr_slice_from(magic, 4), "HdrS", 4))
			continue;
		if (wrapper->payload != xr_fit_kernel || xr_is_fit(bytes))
			return wrapper;
	}
	return NULL;
}

bool xr_has_boot_header(struct xr_bytes bytes)
{
	return wrapper_of(bytes);
}

static const char banner_start[] = "Linux version ";

/* The length of the banner that `bytes` start with, or 0. */
static size_t banner_length(struct xr_bytes bytes)
{
	const char *text = (const char *)bytes.data;
	size_t most = XR_MIN(bytes.size, XR_MAX_BANNER), length = strnlen(text, most);

	if (length == most || !xr_is_digit(text[strlen(banner_start)]) || !strstr(text, " ("))
		return 0;
	return strcspn(text, "\n");
}

const char *xr_find_banner(struct xr_arena *arena, struct xr_bytes bytes)
{
	const char *banner = NULL;

	for (unsigned i = 0; i < MAX_CANDIDATES; i++, bytes = xr_slice_from(bytes, 1)) {
		bytes = xr_bytes_find(bytes, banner_start, strlen(banner_start));
		size_t length = bytes.data ? banner_length(bytes) : 0;

		if (!length)
			continue;
		banner = xr_strndup(arena, (const char *)bytes.data, length);
		/* Since 6.1 a kernel also holds a draft, made before the build had its number. */
		if (!strstr(banner, ") # "))
			break;
	}
	return banner;
}

bool xr_has_banner(struct xr_bytes bytes)
{
	XR_SCRATCH(scratch);

	return xr_find_banner(scratch, bytes);
}

const char *xr_banner_release(struct xr_arena *arena, const char *banner)
{
	if (!banner)
		return NULL;
	banner += strlen(banner_start);
	return xr_strndup(arena, banner, strcspn(banner, " "));
}

struct unwrapping {
	struct xr_arena *arena;
	const char *name;
	struct xr_boot_image image;
};

static void note_layer(struct unwrapping *state, const char *layer)
{
	const char *outer = state->image.format;

	state->image.format = outer ? xr_format(state->arena, "%s, %s", outer, layer) : layer;
}

/* A decompressor may quote the banner, but only the kernel has the format of /proc/version too. */
static bool is_kernel(struct xr_bytes bytes)
{
	static const char format[] = "%s version %s";

	return xr_has_banner(bytes) &&
	       (xr_bytes_find(bytes, format, strlen(format)).data || !xr_find_compressed(bytes).data);
}

/* Adds what it unpacks to `*work`, even if it then fails. */
static enum xr_code unpack_candidate(struct xr_arena *arena, const char *name, struct xr_bytes bytes, uint64_t *work,
				     struct xr_bytes *out, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_stream *stream;

	XR_TRY(xr_stream_decompress(xr_stream_of_bytes(scratch, name, bytes), 1, &stream, err));
	enum xr_code code = xr_stream_read_all(arena, stream, out, err);

	*work += stream->produced;
	return code;
}

/* No header says where a self-extracting image keeps its kernel, so try each place that looks compressed. */
static enum xr_code search_payload(struct unwrapping *state, struct xr_error *err)
{
	struct xr_bytes rest = state->image.kernel;
	uint64_t work = 0, most_work = XR_EXPANSION_ALLOWANCE + XR_MAX_EXPANSION_RATIO * (uint64_t)rest.size;
	enum xr_code code = XR_OK;

	for (unsigned i = 0; i < MAX_CANDIDATES && (rest = xr_find_compressed(rest)).data; i++) {
		XR_SCRATCH(trial);
		struct xr_bytes unpacked;
		struct xr_error failure;
		uint64_t earlier_work = work;
		enum xr_code tried = unpack_candidate(trial, state->name, rest, &work, &unpacked, &failure);

		if (tried == XR_OK && xr_has_banner(unpacked)) {
			xr_arena_inherit(state->arena, trial);
			note_layer(state, xr_compression_of(rest));
			state->image.kernel = unpacked;
			return XR_OK;
		}
		/* The last failure is the likeliest to be the payload's: the decompressor's constants come first. */
		if (tried != XR_OK) {
			*err = failure;
			code = tried;
		}
		/* A magic number among those constants may seem to ask for any window, but yields nothing. */
		if ((tried == XR_E_LIMIT || tried == XR_E_MEMORY) && work > earlier_work)
			return tried;
		if (work > most_work)
			return xr_fail_expansion(state->name, err);
		rest = xr_slice_from(rest, 1);
	}
	if (xr_has_banner(state->image.kernel))
		return XR_OK;
	return xr_fail(err, XR_E_FORMAT, state->name, "no Linux kernel was found in this %s%s%s",
		       state->image.format ? state->image.format : "file", code != XR_OK ? "; " : "",
		       code != XR_OK ? err->message : "");
}

enum xr_code xr_boot_image_unwrap(struct xr_arena *arena, const struct xr_file *file, struct xr_boot_image *out,
				  struct xr_error *err)
{
	struct unwrapping state = { arena, file->name, { .kernel = file->bytes } };
	struct xr_boot_image *image = &state.image;

	for (unsigned depth = 0;; depth++) {
		if (xr_compression_of(image->kernel))
			note_layer(&state, xr_compression_of(image->kernel));
		XR_TRY(xr_decompress(arena, file->name, image->kernel, 1, &image->kernel, err));
		const struct wrapper *wrapper = wrapper_of(image->kernel);

		if (!wrapper)
			break;
		const char *arch = wrapper->read_arch ? wrapper->read_arch(image->kernel) : wrapper->arch;

		note_layer(&state, wrapper->name);
		image->arch = arch ? arch : image->arch;
		if (!wrapper->payload)
			break;
		if (depth == XR_MAX_NESTING)
			return xr_fail(err, XR_E_LIMIT, file->name, "its wrappers nest more than %d deep",
				       XR_MAX_NESTING);
		image->kernel = wrapper->payload(image->kernel);
		if (!image->kernel.size)
			return xr_fail(err, XR_E_FORMAT, file->name,
				       "this %s is truncated, or does not hold exactly one kernel%s", wrapper->name,
				       wrapper->payload == xr_fit_kernel
					       ? xr_format(arena, " in at most %d copies", XR_MAX_FIT_KERNELS)
					       : "");
	}
	if (!is_kernel(image->kernel))
		XR_TRY(search_payload(&state, err));
	*out = *image;
	return XR_OK;
}
