#include "location/blocks.h"

#include "base/map.h"
#include "dwarf/lines/source.h"
#include "dwarf/search.h"
#include "raw_dwarf/libdw_die.h"

enum {
	MAX_BLOCK_DEPTH = 256,
	MAX_EFFORT = 1 << 22,
};

enum standing {
	IN_DOUBT,
	INSIDE,
	OUTSIDE,
};

/* A variable of an inner block. */
struct local {
	unsigned line;
	Dwarf_Off block; /* of the entry that has the block's code; 0 if there is none */
};

typedef XR_VEC(struct local) locals;

/* An instruction, with the function's own line: that of the call, if it was inlined. */
struct placed_line {
	unsigned line;
	const struct xr_scope *scope;
};

struct xr_line_blocks {
	struct xr_frame frame;
	const struct xr_scope *function;
	unsigned line;
	struct xr_map code_blocks; /* the address of a block or variable in the source -> Dwarf_Off */
	struct xr_map by_name;	   /* -> locals */
	unsigned last_outer_line;  /* the last up to `line` that declares a variable outside all blocks */
	XR_VEC(struct placed_line) code;
	struct placed_line here;
	bool has_code;
	size_t effort;
};

static void pair_with_source(struct xr_line_blocks *blocks, const Dwarf_Die *entry, Dwarf_Off block)
{
	Dwarf_Die source = xr_dw_source(entry);
	void *value = xr_memdup(blocks->frame.arena, &block, sizeof(block));

	*xr_map_slot(blocks->frame.arena, &blocks->code_blocks, &source.addr, sizeof(source.addr)) = value;
}

static void pair_blocks(struct xr_line_blocks *blocks, Dwarf_Die *scope, int depth)
{
	Dwarf_Die child;

	pair_with_source(blocks, scope, dwarf_dieoffset(scope));
	XR_EACH_CHILD (child, scope) {
		if (xr_dw_tag(&child) == DW_TAG_variable)
			pair_with_source(blocks, &child, dwarf_dieoffset(scope));
		else if (xr_dw_tag(&child) == DW_TAG_lexical_block && depth < MAX_BLOCK_DEPTH)
			pair_blocks(blocks, &child, depth + 1);
	}
}

/* clang's copies of a block do not name it, but their variables name its variables. */
static Dwarf_Off code_block_of(const struct xr_line_blocks *blocks, const Dwarf_Die *source)
{
	const Dwarf_Off *block = xr_map_find(&blocks->code_blocks, &source->addr, sizeof(source->addr));
	Dwarf_Die child;

	XR_EACH_CHILD (child, source)
		if (!block && xr_dw_tag(&child) == DW_TAG_variable)
			block = xr_map_find(&blocks->code_blocks, &child.addr, sizeof(child.addr));
	return block ? *block : 0;
}

static void list_locals(struct xr_line_blocks *blocks, const Dwarf_Die *source, int depth)
{
	struct xr_arena *arena = blocks->frame.arena;
	Dwarf_Off block = code_block_of(blocks, source);
	Dwarf_Die child;

	XR_EACH_CHILD (child, source) {
		if (xr_dw_tag(&child) == DW_TAG_lexical_block && depth < MAX_BLOCK_DEPTH)
			list_locals(blocks, &child, depth + 1);
		unsigned line = xr_dw_tag(&child) == DW_TAG_variable ? xr_declaring_line(&blocks->frame, &child) : 0;

		if (!line || line > blocks->line || dwarf_hasattr(&child, DW_AT_declaration))
			continue;
		if (!depth) {
			blocks->last_outer_line = XR_MAX(blocks->last_outer_line, line);
			continue;
		}
		if (!xr_map_get(&blocks->by_name, xr_dw_name(&child)))
			xr_map_put(arena, &blocks->by_name, xr_dw_name(&child), XR_NEW(arena, locals, 1));
		locals *namesakes = xr_map_get(&blocks->by_name, xr_dw_name(&child));

		XR_PUSH(arena, namesakes, { line, block });
	}
}

struct xr_line_blocks *xr_study_line_blocks(const struct xr_frame *frame, const struct xr_scope *function,
					    unsigned line)
{
	struct xr_line_blocks *blocks = XR_NEW(frame->arena, struct xr_line_blocks, 1);
	Dwarf_Die source = xr_dw_source(&frame->scope);

	*blocks = (struct xr_line_blocks){ .frame = *frame, .function = function, .line = line };
	pair_blocks(blocks, &blocks->frame.scope, 0);
	list_locals(blocks, &source, 0);
	return blocks;
}

/* Its line is 0 if the instruction is not the function's. */
static struct placed_line place_row(const struct xr_line_blocks *blocks, const struct xr_source_row *row)
{
	struct xr_coordinates place = row->place;
	const struct xr_scope *innermost = NULL, *scope;
	struct xr_error ignored;

	xr_dwarf_scope_at(blocks->frame.dwarf, row->code.start, &innermost, &ignored);
	for (scope = innermost; scope && !xr_same_die(scope->die, blocks->function->die); scope = scope->parent)
		if (scope->kind == XR_SCOPE_INLINED)
			place = scope->called;
	return (struct placed_line){ scope && xr_is_in_file_of_function(blocks->function, place) ? place.line : 0,
				     innermost };
}

static void read_code(struct xr_line_blocks *blocks)
{
	XR_SCRATCH(scratch);
	xr_source_rows rows = { 0 };
	struct xr_error ignored;

	blocks->has_code = true;
	XR_EACH (range, &blocks->function->ranges)
		if (rows.count < MAX_EFFORT)
			xr_dwarf_rows_in(scratch, blocks->frame.dwarf, range->start, *range, &rows, &ignored);
	XR_EACH (row, &rows) {
		struct placed_line placed =
			row->code.start < row->code.end ? place_row(blocks, row) : (struct placed_line){ 0 };

		if (placed.line)
			XR_PUSH(blocks->frame.arena, &blocks->code, placed);
		if (placed.line && row->code.start == blocks->frame.address)
			blocks->here = placed;
	}
}

static bool is_within(struct xr_line_blocks *blocks, const struct xr_scope *scope, Dwarf_Off block)
{
	for (; scope && scope->die.offset != block; scope = scope->parent)
		blocks->effort++;
	return scope != NULL;
}

/* A block's lines are one run. So code of a later line in it shows that it is open, and of an earlier one outside not.
 */
static enum standing standing_in(struct xr_line_blocks *blocks, const struct local *local)
{
	bool is_open = false, has_ended = false;

	if (local->line < blocks->last_outer_line)
		return OUTSIDE;
	/* clang drops a block whose variables are all gone, code or no code. */
	if (!local->block && !xr_frame_is_by_gcc(&blocks->frame))
		return IN_DOUBT;
	if (!blocks->has_code)
		read_code(blocks);
	if (blocks->here.line == blocks->line)
		return is_within(blocks, blocks->here.scope, local->block) ? INSIDE : OUTSIDE;
	XR_EACH (placed, &blocks->code) {
		if (++blocks->effort > MAX_EFFORT)
			return IN_DOUBT;
		if (is_within(blocks, placed->scope, local->block))
			is_open |= placed->line >= blocks->line;
		else
			has_ended |= local->line < placed->line && placed->line <= blocks->line;
	}
	if (is_open == has_ended)
		return IN_DOUBT;
	return is_open ? INSIDE : OUTSIDE;
}

unsigned xr_open_namesake_line(struct xr_line_blocks *blocks, const char *name, unsigned after)
{
	const locals *namesakes = xr_map_get(&blocks->by_name, name);

	if (namesakes)
		XR_EACH (local, namesakes)
			if (after < local->line && local->line < blocks->line && standing_in(blocks, local) != OUTSIDE)
				return local->line;
	return 0;
}

bool xr_block_may_have_ended(struct xr_line_blocks *blocks, const struct xr_variable *variable)
{
	const locals *namesakes = variable->is_in_block ? xr_map_get(&blocks->by_name, variable->name) : NULL;

	if (namesakes)
		XR_EACH (local, namesakes)
			if (local->line == variable->line && local->line < blocks->line &&
			    local->block == dwarf_dieoffset((Dwarf_Die *)&variable->block))
				return standing_in(blocks, local) != INSIDE;
	return false;
}
