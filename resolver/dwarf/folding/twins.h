/* Functions that the source defines, but that have no code of their own: they may have been folded into another. */
#pragma once

#include "dwarf/scope.h"

struct xr_twin {
	const char *name, *linkage_name; /* the second may be NULL */
	struct xr_coordinates declared;
	struct xr_die_place definition;
	bool was_inlined; /* which is reason enough to have no code */
	bool was_linked;  /* it had code until the linker dropped or shared that */
	uint64_t entry;	  /* where it claims to be, if so */
};

typedef XR_VEC(struct xr_twin) xr_twins;

/* Those of one unit, and all its functions that have code too. They live as long as the object. */
enum xr_code xr_dwarf_twins_in(struct xr_dwarf *dwarf, const struct xr_unit *unit, xr_twins *out, struct xr_error *err);
/* The units that may describe a function with one of these names. */
enum xr_code xr_dwarf_units_mentioning(struct xr_arena *arena, struct xr_dwarf *dwarf, const xr_strings *names,
				       xr_units *out, struct xr_error *err);

/* The functions that gcc compiled together: those of one unit, or all that link-time optimisation made. */
struct xr_compilation {
	/* Having folded a function whose symbol must stay, gcc gives that a jump to the other or a copy of it, and no
	 * DWARF. */
	XR_VEC(const struct xr_symbol *) stand_ins;
	xr_addresses entries; /* of the others, if there are any stand-ins */
	bool is_partitioned;  /* into several units */
};

/* That of the code at the address; empty if there is none. */
enum xr_code xr_dwarf_compilation_at(const struct xr_object *object, uint64_t address, struct xr_compilation *out,
				     struct xr_error *err);
