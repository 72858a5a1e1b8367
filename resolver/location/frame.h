/* A function stopped at one address: its variables, and where each of them is. */
#pragma once

#include "base/range.h"
#include "location/location.h"

struct xr_frame {
	struct xr_arena *arena;
	struct xr_object *object;
	struct xr_dwarf *dwarf;
	Dwarf_Die function; /* the out-of-line one, which owns the stack frame */
	Dwarf_Die scope;    /* `function`, or a copy inlined in it */
	uint64_t address;
	bool at_entry;	       /* of `function`: its arguments and the stack pointer are as the caller left them */
	bool at_inlined_entry; /* of `scope` */
	bool at_any_byte;      /* the address is not known to begin a statement, so it may lie in the prologue */
	bool is_clone;	       /* so the parameters in the source are not those that are passed */
};

struct xr_variable {
	const char *name;
	Dwarf_Die die;
	bool is_parameter;
	size_t position; /* among the parameters */
};

typedef XR_VEC(struct xr_variable) xr_variables;

/* variables.c: the parameters in the source's order, then the locals. A name that is hidden comes before its hider. */
xr_variables xr_frame_variables(const struct xr_frame *frame);
/* variables.c: whether any block of the function declares this name. */
bool xr_frame_has_inner_variable(const struct xr_frame *frame, const char *name);
/* variables.c: the variables that the function's unit defines or declares. */
xr_variables xr_frame_globals(const struct xr_frame *frame);
/* variables.c: NULL if there is none. The last of a name wins. */
const struct xr_variable *xr_find_variable(const xr_variables *variables, const char *name);

/* locate.c */
xr_location xr_locate(const struct xr_frame *frame, const struct xr_variable *variable);

/* locate.c: whether nothing but nops and landing pads lies between the two. */
bool xr_is_inert_run(const struct xr_object *object, uint64_t from, uint64_t to);

/* locate.c: the stretches of code for which the variable has a location of some kind. */
xr_ranges xr_variable_spans(const struct xr_frame *frame, const struct xr_variable *variable);

/* locate.c: where the function's prologue ends; 0 if the line table does not show it. */
uint64_t xr_frame_prologue_end(const struct xr_frame *frame);

/* One DWARF expression, with the attribute that holds it. */
struct xr_expression {
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;
};

/* expression.c: where it puts an object of `size` bytes. */
xr_location xr_evaluate_location(const struct xr_frame *frame, const struct xr_expression *expression, uint64_t size);

/* frame_base.c: NULL, or why there is no such address here. */
const char *xr_frame_cfa(const struct xr_frame *frame, struct xr_word *out);
const char *xr_frame_base(const struct xr_frame *frame, struct xr_word *out);
