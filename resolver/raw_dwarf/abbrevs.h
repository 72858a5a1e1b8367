/* The tables that say which attributes a DIE has. Only die.c and views.c include this. */
#pragma once

#include "raw_dwarf/die.h"

#include <dwarf.h>

enum {
	XR_STANDARD_FORMS = DW_FORM_addrx4 + 1,
	XR_NO_ORIGIN = -1,
	XR_MUST_BE_READ = -2,
};

struct xr_attribute_spec {
	uint64_t constant; /* of DW_FORM_implicit_const */
	uint16_t form;
	uint8_t attribute; /* enum xr_attribute */
	int8_t size;
};

struct xr_abbrev {
	uint32_t first_spec, present;
	uint16_t tag;
	int16_t size; /* of all its attributes, or XR_VARIABLE_SIZE */
	/* If its size is fixed and it has no name: where among its attributes the origin lies, or XR_NO_ORIGIN. */
	int16_t origin_at;
	uint8_t spec_count;
	bool has_children;
	bool is_code;
	bool is_skippable; /* in C no code lies below it, and its last four bytes say where its sibling is */
};

/* Parsed only as far as the codes that were asked for. */
struct xr_abbrev_table {
	struct xr_reader unread;
	XR_VEC(struct xr_abbrev) in_order; /* compilers number them from 1 */
	struct xr_map out_of_order;
	XR_VEC(struct xr_attribute_spec) specs;
	int8_t form_sizes[XR_STANDARD_FORMS];
};

struct xr_die_reader {
	struct xr_arena *cache;
	struct xr_map views, tables;
};

static inline bool xr_is_local_reference(unsigned form)
{
	return form >= DW_FORM_ref1 && form <= DW_FORM_ref_udata;
}

/* NULL if the table has no such code. */
const struct xr_abbrev *xr_parse_abbrevs_up_to(const struct xr_unit_view *view, uint64_t wanted);
/* That of the DIE at which `root` stands, without those before it. */
bool xr_parse_root_abbrev(const struct xr_unit_view *view, struct xr_reader *root, struct xr_abbrev *out);
/* die.c: fills in view->root. */
bool xr_read_root(struct xr_unit_view *view);
