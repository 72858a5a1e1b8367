/* The code round a site, against which the places of its values are checked. */
#pragma once

#include "args/scope.h"
#include "args/stale/lists.h"
#include "body/moved_stores.h"

struct xr_surroundings {
	struct xr_arena *arena; /* of the body */
	const struct xr_object *object;
	struct xr_die_place holder;
	struct xr_function_body body;
	xr_known_stores stores;
};

/* False if the files lack the code. */
bool xr_read_surroundings(struct xr_arg_scope *scope, const struct xr_scope *copy, uint32_t line,
			  struct xr_moment *out);
/* NULL if the site is none that the source has, or nothing is to be checked. */
const struct xr_scope *xr_copy_at_site(const struct xr_arg_scope *scope);
/* False at a function's entry, before which nothing can have moved. */
bool xr_find_moment(struct xr_arg_scope *scope, struct xr_moment *out);
/* The bytes of the fetch's first read, of which it has at least one; `bytes` is the size of its last. */
struct xr_fetched xr_first_read_of(const struct xr_abi *abi, const struct xr_word *word, unsigned bytes);
/* The rules on the frame know it by the stack pointer, though the DWARF may reach it through any pointer. */
struct xr_fetched xr_seen_from_stack(struct xr_function_body *body, struct xr_moment moment, struct xr_held pointer,
				     struct xr_fetched read);

/* memory.c: NULL for XR_SLOT_IN_USE. */
const char *xr_why_slot_is_stale(enum xr_slot_state state);
/* unstored.c: at a function's entry, for memory that a parameter points to; or NULL. */
const char *xr_why_member_is_unstored(struct xr_arg_scope *scope, const struct xr_word *word, unsigned bytes);
/* slots.c: or NULL. */
const char *xr_why_slot_misleads(struct xr_function_body *body, struct xr_moment moment,
				 const struct xr_listed_place *place, const xr_location *location);
/* unpassed.c */
bool xr_is_left_out_by_callers(struct xr_arg_scope *scope, const struct xr_variable *parameter,
			       const xr_location *location);
/* spills.c */
const char *xr_why_spill_is_misplaced(struct xr_arg_scope *scope, const struct xr_variable *variable,
				      struct xr_type type, const xr_location *location);
const char *xr_why_spill_is_misread(struct xr_arg_scope *scope, const struct xr_variable *variable, struct xr_type type,
				    const xr_location *location);
bool xr_is_spill_overwritten(struct xr_function_body *body, struct xr_moment moment, struct xr_type type,
			     const struct xr_value_piece *piece, const xr_span_values *values);
/* registers.c: `values` are the variable's places. */
const char *xr_why_register_misleads(struct xr_arg_scope *scope, struct xr_moment moment,
				     const struct xr_variable *variable, const xr_location *location,
				     const xr_span_values *values);
