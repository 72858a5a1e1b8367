/* A function stopped at one address: its variables, and where each of them is. */
#pragma once

#include "base/range.h"
#include "dwarf/scope.h"
#include "location/location.h"
#include "location/views.h"

struct xr_frame {
	struct xr_arena *arena;
	struct xr_object *object;
	struct xr_dwarf *dwarf;
	Dwarf_Die function;		    /* the out-of-line one, which owns the stack frame */
	Dwarf_Die scope;		    /* `function`, or a copy inlined in it */
	struct xr_known_tracking *tracking; /* of `function`, so copies of the frame share it */
	uint64_t address;
	struct xr_view view;
	bool at_entry;	       /* of `function`: its arguments and the stack pointer are as the caller left them */
	bool past_stack_check; /* of a Go function, which leaves its arguments in place too */
	bool at_inlined_entry; /* of `scope` */
	bool at_any_byte;      /* the address is not known to begin a statement, so it may lie in the prologue */
	bool at_line;	       /* of the function's body, though that may have the entry's address */
	bool is_clone;	       /* so the parameters in the source are not those that are passed */
};

struct xr_variable {
	const char *name;
	const char *symbol; /* of one that `is_extern` */
	struct xr_type type;
	Dwarf_Die die;
	Dwarf_Die owner; /* the function or inlined copy whose variable it is; zeros for a global */
	Dwarf_Die block; /* `owner`, or its block that lists the variable */
	bool is_parameter;
	bool is_in_block;    /* and not at the top of its function */
	bool is_extern;	     /* only declared here */
	bool is_result;	     /* Go lists those among the parameters */
	bool is_capture;     /* of a lambda, as gcc lists it */
	bool is_placeholder; /* a using-declaration or a constant, which only takes the name */
	unsigned line;	     /* xr_declaring_line, in C and C++ */
	size_t position;     /* among the parameters */
};

typedef XR_VEC(struct xr_variable) xr_variables;
typedef XR_VEC(struct xr_frame) xr_frames;

enum xr_frame_choice {
	XR_FRAME_OUTERMOST,
	XR_FRAME_INNERMOST,
};

/*
 * function.c: sets `function` and `scope` from the DWARF, if that covers the address. The scope is `meant`, or else
 * as `choice` says. With `at_any_byte`, returns the frames of the other functions around the address, outer first.
 */
xr_frames xr_frame_enter(struct xr_frame *frame, struct xr_die_place meant, enum xr_frame_choice choice);

static inline bool xr_frame_is_described(const struct xr_frame *frame)
{
	return frame->scope.addr != NULL;
}

/* function.c: of `scope`, as in the source. */
struct xr_prototype xr_frame_prototype(const struct xr_frame *frame);
/* function.c: the unit of that source. Link-time optimisation puts the code in another. */
Dwarf_Die xr_frame_source_unit(const struct xr_frame *frame);
/* function.c: where the names of types mean what they do in that source. */
struct xr_type_scope xr_frame_types(const struct xr_frame *frame, struct xr_target *target);
/* function.c: of `function`. False if the DWARF gives none. */
bool xr_frame_entry(const struct xr_frame *frame, uint64_t *out);
/* function.c: whether the compiler says that it changed how `function` is called. clang does from version 15. */
bool xr_frame_is_marked_changed(const struct xr_frame *frame);
/* function.c: an assembler describes a function's code, but neither its parameters nor its result. */
bool xr_frame_is_assembly(const struct xr_frame *frame);
/* function.c: "GNU C11 12.2.0 -O2", or "". */
const char *xr_frame_producer(const struct xr_frame *frame);

/* rustc names itself so too. */
static inline bool xr_frame_is_by_clang(const struct xr_frame *frame)
{
	return strstr(xr_frame_producer(frame), "clang") != NULL;
}

static inline bool xr_frame_is_by_gcc(const struct xr_frame *frame)
{
	return xr_starts_with(xr_frame_producer(frame), "GNU ");
}

static inline bool xr_frame_is_by_go(const struct xr_frame *frame)
{
	return xr_starts_with(xr_frame_producer(frame), "Go ");
}

/* How well gcc's options let it follow a variable through optimised code. */
enum xr_tracking {
	XR_TRACKS_ASSIGNMENTS,	/* so do other compilers, and unoptimised code needs none */
	XR_TRACKING_PRESUMED,	/* its options and neighbours say so, but it is too small to show a pragma */
	XR_TRACKING_UNRECORDED, /* its options name no -O, yet a pragma may, and its locations do not tell */
	XR_TRACKS_REGISTERS,	/* -fno-var-tracking-assignments, as in Linux 3.16 to 5.9 */
	XR_TRACKS_NOTHING, /* -fno-var-tracking, as with CONFIG_DEBUG_INFO_REDUCED: it gives one place for all the code
			    */
};

struct xr_known_tracking {
	bool is_known;
	enum xr_tracking value;
};

/* tracking.c */
enum xr_tracking xr_frame_tracking(const struct xr_frame *frame);

enum xr_first_use {
	XR_USE_UNSEEN,
	XR_READ_FIRST,
	XR_WRITTEN_FIRST,
};

/* arrival.c: what the function does with a register before it makes a choice or a call. */
enum xr_first_use xr_first_use_of(const struct xr_frame *frame, uint64_t reg);
bool xr_may_arrive_in(const struct xr_frame *frame, uint64_t reg);
/* Whether the first place of some parameter is one of these registers, which have a bit each. */
bool xr_has_parameter_in(const struct xr_frame *frame, uint64_t registers);
/* gcc names the body's register for a struct's hidden pointer. This puts the caller's in `word`, if it is known. */
bool xr_find_hidden_pointer(const struct xr_frame *frame, const struct xr_variable *variable, struct xr_word *word);
/* Whether a word is worked out from a register, as none that a caller passes is. */
bool xr_is_computed_at_entry(const struct xr_frame *frame, const struct xr_type_info *type,
			     const struct xr_value_piece *piece);
/* Without views, a list keeps only the last place that begins at the entry, which a first statement may assign. */
bool xr_is_assigned_at_entry(const struct xr_frame *frame, const struct xr_variable *variable,
			     const struct xr_type_info *type, const xr_location *location);
bool xr_has_constant_piece(const xr_location *location);
/* A `float` of an old-style definition arrives as a `double`. */
bool xr_is_promoted_float(const struct xr_frame *frame, const struct xr_type_info *type);

/* parameter_order.c: whether its place at the entry is another's too, or lies on the wrong side of another's. */
bool xr_is_out_of_order(const struct xr_frame *frame, const struct xr_variable *parameter);

/* passed.c: of a parameter of `function`, at the entry. */
xr_location xr_locate_passed(const struct xr_frame *frame, const struct xr_variable *variable);

/* rival_convention.c: whether nothing shows that `function` follows the usual calling convention, where it has a rival.
 */
bool xr_frame_may_follow_rival(const struct xr_frame *frame);

enum xr_language {
	XR_LANGUAGE_OTHER,
	XR_LANGUAGE_C,
	XR_LANGUAGE_CXX,
	XR_LANGUAGE_RUST,
};

/* function.c: of the source of `scope`. */
enum xr_language xr_frame_language(const struct xr_frame *frame);

static inline bool xr_frame_is_c(const struct xr_frame *frame)
{
	return xr_frame_language(frame) == XR_LANGUAGE_C;
}

/* variables.c: `scope` and its blocks that hold the address, outer first, each behind its entry in the source. */
xr_dies xr_frame_blocks(const struct xr_frame *frame);
/* variables.c: the parameters in the source's order, then the locals. A name that is hidden comes before its hider. */
xr_variables xr_frame_variables(const struct xr_frame *frame);
/* variables.c: the same, with the placeholders. */
xr_variables xr_frame_names(const struct xr_frame *frame);
/* variables.c: 0 for a parameter, and where the line cannot be compared with the function's. */
unsigned xr_declaring_line(const struct xr_frame *frame, const Dwarf_Die *local);
/* variables.c: gcc may list a copy's variable in a block, though the source has it at the top. */
bool xr_are_one_variable(const struct xr_variable *a, const struct xr_variable *b);
/* variables.c: clang lists a static at the top of its function, whichever block declares it. */
bool xr_block_is_unrecorded(const struct xr_frame *frame, const struct xr_variable *variable);
/* variables.c: whether any block of the function declares this name. */
bool xr_frame_has_inner_variable(const struct xr_frame *frame, const char *name);

/* locate.c */
xr_location xr_locate(const struct xr_frame *frame, const struct xr_variable *variable);
/* locate.c: the same by the DWARF alone. */
xr_location xr_described_location(const struct xr_frame *frame, const struct xr_variable *variable);
/* locate.c: of the variable that an XR_PIECE_IMPLICIT_POINTER points into. */
xr_location xr_locate_target(const struct xr_frame *frame, const struct xr_value_piece *pointer);

/* locate.c: whether nothing but nops and landing pads lies between the two. */
bool xr_is_inert_run(const struct xr_object *object, uint64_t from, uint64_t to);

/* locate.c: the stretches of code for which the variable has a location of some kind. */
xr_ranges xr_variable_spans(const struct xr_frame *frame, const struct xr_variable *variable);

struct xr_span_value {
	struct xr_range code;
	bool is_constant;
	uint64_t constant;
	uint64_t reg; /* that holds it; UINT64_MAX if none does */
};

typedef XR_VEC(struct xr_span_value) xr_span_values;

static inline const struct xr_span_value *xr_span_value_at(const xr_span_values *values, uint64_t address)
{
	XR_EACH (value, values)
		if (xr_range_holds(value->code, address))
			return value;
	return NULL;
}

/* locate.c: the entries of the variable's location list; none if it has one location throughout. */
xr_span_values xr_variable_values(const struct xr_frame *frame, const struct xr_variable *variable);

/* locate.c: whether the DWARF gives it a value in place of a location. */
bool xr_variable_has_one_constant(const struct xr_variable *variable);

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
