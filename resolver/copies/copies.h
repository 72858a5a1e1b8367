/* The copies of a function in one object: what its symbols and its DWARF say together. */
#pragma once

#include "dwarf/lines/source.h"
#include "resolution/site.h"

enum xr_copy_kind {
	XR_COPY_WHOLE,	 /* out of line, where calls arrive: the function or a clone of it */
	XR_COPY_PART,	 /* out of line, but entered only after a whole or inlined copy has begun the call */
	XR_COPY_INLINED, /* begins a call */
};

struct xr_copy {
	enum xr_copy_kind kind;
	struct xr_site site;	      /* its entry, not yet with a scope */
	const struct xr_scope *scope; /* NULL without DWARF */
	struct xr_source_line declared;
};

struct xr_copies {
	struct xr_dwarf *dwarf; /* NULL if the object has none */
	XR_VEC(struct xr_copy) list;
	xr_scopes rests;	/* inlined copies that only go on with a call */
	xr_strings other_files; /* where those that point->file ruled out are declared */
};

/* For point->function, narrowed by point->file if there is DWARF. For an offset, only copies with a symbol. */
enum xr_code xr_find_copies(struct xr_run *run, struct xr_arena *arena, struct xr_object *object,
			    const struct xr_point *point, struct xr_copies *out);
/* Whether xr_find_copies will search the DWARF for this point's name. */
bool xr_point_searches_dwarf(struct xr_run *run, struct xr_object *object, const struct xr_point *point);

/* Sets the site's scope and its place in the source. */
void xr_describe_site(struct xr_dwarf *dwarf, struct xr_site *site, struct xr_die_place scope,
		      struct xr_source_line source);

/* What searching a target's objects for one point met, so that finding no site can be explained. */
struct xr_search_trail {
	const struct xr_object *lacks_dwarf; /* the first that had the name, or might have had it, but no DWARF */
	bool lacks_dwarf_for_symbol;	     /* it had the name */
	bool saw_dwarf;
	const char *undescribed; /* a function that has a symbol, but is not in the DWARF */
	xr_strings other_files;
};

void xr_trail_add(struct xr_run *run, struct xr_search_trail *trail, const struct xr_object *object,
		  const struct xr_copies *copies);
/* Fails the resolution, for a point whose function has no copy. */
enum xr_code xr_fail_no_copies(struct xr_run *run, struct xr_resolution *resolution, struct xr_search_trail *trail);
/* Says, once for the object, that its lack of DWARF hides inlined copies, and which file has it. */
void xr_note_unseen_copies(struct xr_run *run, const struct xr_object *object);
/* `need` is "a line" or the like. */
void xr_fail_without_dwarf(struct xr_run *run, struct xr_resolution *resolution, const struct xr_object *object,
			   const char *need);
