#include "input/fit.h"

#include "base/text.h"
#include "input/limits.h"

enum token {
	BEGIN_NODE = 1,
	END_NODE = 2,
	PROPERTY = 3,
	NOP = 4,
};

enum {
	IMAGES_DEPTH = 2, /* the root is at 1 */
	IMAGE_DEPTH = 3,
};

struct image {
	bool is_kernel;
	struct xr_bytes data; /* inside the tree */
	uint64_t position, size;
};

struct tree {
	struct xr_bytes file, strings;
	uint64_t size;
	bool has_images, in_images, ambiguous;
	struct image image;
	struct xr_bytes kernel;
	size_t kernel_count;
};

/* `name` runs to the end of the file, and is not searched for its own end: many properties may share a long one. */
static bool is_named(struct xr_bytes name, const char *wanted)
{
	return xr_bytes_start_with(name, wanted, strlen(wanted) + 1);
}

static void take_property(struct tree *tree, struct xr_bytes name, struct xr_bytes value)
{
	uint64_t number = value.size == 4 ? xr_load_uint(value.data, 4, true) : 0;

	if (is_named(name, "type"))
		tree->image.is_kernel = xr_bytes_start_with(value, "kernel", 6);
	else if (is_named(name, "data"))
		tree->image.data = value;
	else if (is_named(name, "data-size"))
		tree->image.size = number;
	else if (is_named(name, "data-position"))
		tree->image.position = number;
	else if (is_named(name, "data-offset"))
		tree->image.position = tree->size + -tree->size % 4 + number;
}

static void finish_image(struct tree *tree)
{
	const struct image *image = &tree->image;
	struct xr_bytes data = image->data.size ? image->data : xr_slice(tree->file, image->position, image->size);

	if (image->is_kernel && !tree->ambiguous) {
		tree->ambiguous = ++tree->kernel_count > XR_MAX_FIT_KERNELS ||
				  (tree->kernel.size && !xr_bytes_equal(tree->kernel, data));
		tree->kernel = data;
	}
	tree->image = (struct image){ 0 };
}

static struct tree read_tree(struct xr_bytes bytes)
{
	struct xr_reader reader = { .bytes = bytes, .big_endian = true, .position = 4 };
	struct tree tree = { .file = bytes, .size = xr_read_uint(&reader, 4) };
	uint64_t structure = xr_read_uint(&reader, 4);
	size_t depth = 0;

	tree.strings = xr_slice_from(bytes, xr_read_uint(&reader, 4));
	for (reader.position = structure; xr_reader_has_more(&reader); reader.position += -reader.position % 4) {
		uint64_t token = xr_read_uint(&reader, 4);

		if (token == BEGIN_NODE) {
			const char *name = xr_read_string(&reader);

			if (++depth == IMAGES_DEPTH)
				tree.in_images = xr_equal(name, "images");
			tree.has_images |= tree.in_images;
		} else if (token == END_NODE && depth) {
			if (depth-- == IMAGE_DEPTH && tree.in_images)
				finish_image(&tree);
		} else if (token == PROPERTY) {
			uint64_t size = xr_read_uint(&reader, 4);
			struct xr_bytes name = xr_slice_from(tree.strings, xr_read_uint(&reader, 4));
			struct xr_bytes value = xr_read_bytes(&reader, size);

			if (depth == IMAGE_DEPTH && tree.in_images)
				take_property(&tree, name, value);
		} else if (token != NOP) {
			break;
		}
	}
	return tree;
}

bool xr_is_fit(struct xr_bytes bytes)
{
	return read_tree(bytes).has_images;
}

struct xr_bytes xr_fit_kernel(struct xr_bytes bytes)
{
	struct tree tree = read_tree(bytes);

	return tree.ambiguous ? (struct xr_bytes){ 0 } : tree.kernel;
}
