/*
 * Reads DIEs straight from their bytes. libdw is several times slower and cannot be shared between threads, so
 * every search runs on this reader, and libdw sees only what was found.
 */
#pragma once

#include "base/map.h"
#include "raw_dwarf/form.h"

/* The attributes that searches need. All others are skipped. */
enum xr_attribute {
	XR_AT_OTHER,
	XR_AT_NAME,
	XR_AT_LINKAGE_NAME,
	XR_AT_ORIGIN, /* DW_AT_abstract_origin or DW_AT_specification */
	XR_AT_SIBLING,
	XR_AT_DECLARATION,
	XR_AT_INLINE,
	XR_AT_LOW_PC,
	XR_AT_HIGH_PC,
	XR_AT_ENTRY_PC,
	XR_AT_RANGES,
	XR_AT_DECL_FILE, /* these three and the next three keep their order */
	XR_AT_DECL_LINE,
	XR_AT_DECL_COLUMN,
	XR_AT_CALL_FILE,
	XR_AT_CALL_LINE,
	XR_AT_CALL_COLUMN,
	XR_AT_LANGUAGE,
	XR_AT_PRODUCER,
	XR_AT_COMP_DIR,
	XR_AT_STMT_LIST,
	XR_AT_STR_OFFSETS_BASE,
	XR_AT_ADDR_BASE,
	XR_AT_RNGLISTS_BASE,
	XR_AT_SPLIT_RANGES_BASE,
	XR_AT_DWO_NAME,
	XR_AT_DWO_ID,
	XR_AT_COUNT,
};

struct xr_die {
	uint64_t offset, end; /* `end` is where its first child or next sibling begins */
	unsigned tag;	      /* 0 for the entry that ends a list of siblings */
	bool has_children;
	uint32_t present; /* a bit for each enum xr_attribute; the other values are garbage */
	struct xr_value values[XR_AT_COUNT];
};

static inline bool xr_die_has(const struct xr_die *die, enum xr_attribute attribute)
{
	return (die->present >> attribute & 1) != 0;
}

/* 0 if it lacks the attribute. */
static inline uint64_t xr_die_number(const struct xr_die *die, enum xr_attribute attribute)
{
	return xr_die_has(die, attribute) ? die->values[attribute].number : 0;
}

/* A unit as one reader knows it. A split unit has what its skeleton says too. */
struct xr_unit_view {
	const struct xr_unit *unit;
	struct xr_die_reader *reader;
	struct xr_abbrev_table *abbrevs;
	struct xr_die root;
	const char *name, *comp_dir; /* or NULL */
	bool is_c;
	bool has_lines;
	uint64_t lines_offset;
	struct xr_value base_address; /* its form is 0 if there is none */
	uint64_t str_offsets_base, addr_base, rnglists_base, split_ranges_base;
};

/* The file with a unit's addresses and line table. */
static inline const struct xr_dwarf_file *xr_unit_linked_file(const struct xr_unit *unit)
{
	return unit->skeleton ? unit->skeleton->file : unit->file;
}

/* Remembers the abbreviations of the last few units. Each thread needs its own. */
struct xr_die_reader *xr_die_reader_new(struct xr_arena *arena);
/* Ends the life of every view. */
void xr_die_reader_forget(struct xr_die_reader *reader);
/* Starts work on a unit, which may end the life of every earlier view. */
enum xr_code xr_view_unit(struct xr_die_reader *reader, const struct xr_unit *unit, const struct xr_unit_view **out,
			  struct xr_error *err);

/* These return false for damaged DWARF. */
bool xr_read_die(const struct xr_unit_view *view, uint64_t offset, struct xr_die *out);
/* Replaces `die` and `view` by what its XR_AT_ORIGIN refers to, in whichever unit or file. */
bool xr_follow_origin(const struct xr_unit_view **view, struct xr_die *die);

/* `section` is where the value was read. NULL if it is not a sound string. */
const char *xr_value_string(const struct xr_unit_view *view, struct xr_bytes section, struct xr_value value);
const char *xr_die_string(const struct xr_unit_view *view, const struct xr_die *die, enum xr_attribute attribute);

/* Where in .debug_info the DIE at `offset` stores this attribute; UINT64_MAX if it does not. */
uint64_t xr_die_attribute_position(const struct xr_unit_view *view, uint64_t offset, enum xr_attribute attribute);

struct xr_die_walk {
	const struct xr_unit_view *view;
	uint64_t position; /* start at view->root.offset */
	size_t depth;	   /* of the DIE at `position`; the root's is 0 */
	uint64_t prefetched;
	bool wants_only_names;	/* and origins: xr_next_code_die may leave the other attributes out */
	bool enters_namespaces; /* for xr_next_top_die */
	bool damaged;
};

/* The next function, inlined copy or block that has addresses, its depth, and the least depth on the way to it. */
bool xr_next_code_die(struct xr_die_walk *walk, struct xr_die *out, size_t *depth, size_t *shallowest_passed);
/* The next DIE with this tag among the root's children. */
bool xr_next_top_die(struct xr_die_walk *walk, unsigned tag, struct xr_die *out);
