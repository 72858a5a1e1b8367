/*
 * A tar has no index. But dpkg sorts its members and lists them in md5sums, so the first header in each xz block
 * tells on which side of it a member lies.
 */
#include "base/map.h"
#include "input/package.h"
#include "input/text_file.h"

enum {
	TAR_RECORD = 512,
	TAR_NAME_SIZE = 100,
	TAR_TYPE_OFFSET = 156,
	LONGEST_NAME = 4096,
	MD5_DIGITS = 32,
	/* Reading on through so many members costs less than a search. */
	NEAR = 48,
};

/* ---- The listing ---- */

static int rank_in_path(char c)
{
	return c == '/' ? 1 : c ? (uint8_t)c + 1 : 0;
}

/* Folder by folder. */
static int in_order_of_tar(const void *a, const void *b)
{
	const char *left = *(const char *const *)a, *right = *(const char *const *)b;

	while (*left && *left == *right)
		left++, right++;
	return XR_ORDER(rank_in_path(*left), rank_in_path(*right));
}

static const char *from_root(struct xr_arena *arena, const char *path, size_t most)
{
	const char *name = xr_strndup(arena, path, strnlen(path, most));

	name += xr_starts_with(name, "./");
	return xr_format(arena, "/%s", name + strspn(name, "/"));
}

struct control {
	struct xr_arena *arena;
	xr_strings *paths;
};

static enum xr_code read_sums(void *context, const struct xr_member *member, struct xr_stream *contents,
			      struct xr_error *err)
{
	static const char sum_of_nothing[] = "d41d8cd98f00b204e9800998ecf8427e";
	const size_t path_at = MD5_DIGITS + 2;
	const struct control *control = context;
	struct xr_bytes text;
	struct xr_line line;

	if (!xr_equal(member->path, "/md5sums"))
		return XR_OK;
	XR_TRY(xr_stream_read_all(contents->arena, contents, &text, err));
	for (struct xr_lines lines = xr_lines_of(text); xr_next_line(&lines, &line);)
		if (line.length > path_at && memcmp(line.text, sum_of_nothing, MD5_DIGITS) != 0)
			XR_PUSH(control->arena, control->paths,
				from_root(control->arena, line.text + path_at, line.length - path_at));
	return XR_OK;
}

enum xr_code xr_package_listing(struct xr_arena *arena, const struct xr_package *package, xr_strings *out,
				struct xr_error *err)
{
	const struct xr_package control = { .name = package->name, .payload = package->deb_control, .jobs = 1 };

	*out = (xr_strings){ 0 };
	if (package->xz && control.payload.size)
		XR_TRY(xr_package_walk(&control, 0, read_sums, &(struct control){ arena, out }, NULL, err));
	XR_SORT(out, in_order_of_tar);
	return XR_OK;
}

/* ---- Finding a member ---- */

struct search {
	const struct xr_package *package;
	const xr_strings *listing;
	struct xr_map places; /* by path, to its item of the listing */
	bool *is_missing;     /* wanted, and not visited so far */
	size_t goal;	      /* the member that is sought; the count of all if none is left */
	uint64_t start;	      /* a header that lies no further than the goal's */
	bool is_done;
	bool met_unlisted, is_last_walk;
	xr_member_visitor *visit;
	void *context;
};

/* SIZE_MAX if it is not listed. */
static size_t number_of(const struct search *search, const char *path)
{
	const char *const *item = xr_map_get(&search->places, path);

	return item ? (size_t)(item - search->listing->items) : SIZE_MAX;
}

/* GNU tar puts a long name in an entry of its own, ahead of the member's. */
static size_t number_in_header(const struct search *search, struct xr_bytes bytes)
{
	XR_SCRATCH(scratch);
	const char *header = (const char *)bytes.data;

	if (header[TAR_TYPE_OFFSET] == 'L')
		return number_of(
			search, from_root(scratch, header + TAR_RECORD, XR_MIN(bytes.size - TAR_RECORD, LONGEST_NAME)));
	return number_of(search, from_root(scratch, header, TAR_NAME_SIZE));
}

/* The first listed member that begins in the block. `*number` is SIZE_MAX if there is none. */
static enum xr_code first_in_block(const struct search *search, struct xr_range block, uint64_t *offset, size_t *number,
				   struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_stream *stream;

	*number = SIZE_MAX;
	*offset = block.start + -block.start % TAR_RECORD;
	if (*offset < block.end)
		XR_TRY(xr_xz_open(scratch, search->package->xz, *offset, 1, &stream, err));
	for (; *offset < block.end; *offset += TAR_RECORD) {
		XR_TRY(xr_stream_peek(stream, TAR_RECORD, err));
		if (stream->pending.size < TAR_RECORD)
			break;
		if (xr_is_package(xr_slice_head(stream->pending, TAR_RECORD))) {
			XR_TRY(xr_stream_peek(stream, TAR_RECORD + LONGEST_NAME, err));
			if ((*number = number_in_header(search, stream->pending)) != SIZE_MAX)
				break;
		}
		xr_stream_consume(stream, TAR_RECORD);
	}
	return XR_OK;
}

static enum xr_code approach_goal(struct search *search, struct xr_error *err)
{
	const struct xr_xz *xz = search->package->xz;
	const struct xr_xz_block *current = XR_FIND_RANGE(&xz->blocks, search->start);

	for (size_t low = current ? (size_t)(current - xz->blocks.items) + 1 : 1, high = xz->blocks.count;
	     low < high;) {
		size_t middle = low + (high - low) / 2, number;
		uint64_t offset;

		XR_TRY(first_in_block(search, xz->blocks.items[middle].range, &offset, &number, err));
		if (number <= search->goal) {
			search->start = offset;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return XR_OK;
}

static void set_goal(struct search *search, size_t first)
{
	for (search->goal = first; search->goal < search->listing->count && !search->is_missing[search->goal];)
		search->goal++;
}

static enum xr_code visit_if_missing(void *context, const struct xr_member *member, struct xr_stream *contents,
				     struct xr_error *err)
{
	struct search *search = context;
	size_t number = number_of(search, member->path);

	if (number == SIZE_MAX) {
		search->met_unlisted = true;
		return search->is_last_walk ? search->visit(search->context, member, contents, err) : XR_OK;
	}
	if (number >= search->goal) {
		set_goal(search, number + 1);
		search->start = member->body.end + -member->body.end % TAR_RECORD;
		search->is_done = search->goal == search->listing->count || search->goal > number + NEAR;
	}
	if (!search->is_missing[number])
		return XR_OK;
	search->is_missing[number] = false;
	return search->visit(search->context, member, contents, err);
}

enum xr_code xr_package_visit(const struct xr_package *package, const xr_strings *listing, const bool *wanted,
			      xr_member_visitor *visit, void *context, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct search search = { package,
				 listing,
				 .is_missing = xr_memdup(scratch, wanted, listing->count * sizeof(bool)),
				 .is_done = true,
				 .visit = visit,
				 .context = context };

	XR_EACH (path, listing)
		xr_map_put(scratch, &search.places, *path, (void *)path);
	for (set_goal(&search, 0); search.is_done && search.goal < listing->count;) {
		if (search.start || search.goal > NEAR)
			XR_TRY(approach_goal(&search, err));
		search.is_done = false;
		XR_TRY(xr_package_walk(package, search.start, visit_if_missing, &search, &search.is_done, err));
	}
	/* Some other program may have made it, in another order or with a listing that leaves files out. */
	set_goal(&search, 0);
	search.is_last_walk = true;
	if (search.goal < listing->count || search.met_unlisted)
		XR_TRY(xr_package_walk(package, 0, visit_if_missing, &search, NULL, err));
	return XR_OK;
}
