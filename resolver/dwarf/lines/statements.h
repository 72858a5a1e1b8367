/* Where the code of each source line begins. Results are remembered, and live as long as the object. */
#pragma once

#include "dwarf/scope.h"

struct xr_statement {
	uint64_t address;
	const char *path;
	unsigned line, column;
	bool is_declaration; /* the line declares the function, and this is its entry */
	bool is_wrapped;     /* that line declares its caller too, as one macro made both */
	bool is_inlined;
	bool is_marked;	  /* its table says where statements begin, and not only where the line changes */
	bool is_sparse;	  /* its unit is C or C++, and lacks the columns, marks or functions that a plain -g gives */
	bool is_at_entry; /* of an out-of-line function */
	const char *function;	   /* NULL where the DWARF describes none, and then the next three are empty */
	unsigned declared_line;	   /* of the function */
	struct xr_die_place scope; /* the function or inlined copy whose line it is */
	struct xr_die_place call;  /* the same, unless that continues a call: then the copy that began it */
};

typedef XR_VEC(struct xr_statement) xr_statements;

/* The units whose line tables may name a file that `wanted` matches (see xr_dwarf_path_matches). */
enum xr_code xr_dwarf_units_naming(struct xr_dwarf *dwarf, const char *wanted, xr_units *out, struct xr_error *err);
/* `out` gets a list for each unit, of its statements in the files that `wanted` matches. The DWARF is open. */
enum xr_code xr_dwarf_statements(const struct xr_object *object, const xr_units *units, const char *wanted,
				 xr_statements *out, struct xr_error *err);

/* statement_choice.c: the same for one unit, on any thread. */
enum xr_code xr_choose_statements(struct xr_arena *arena, const struct xr_object *object, struct xr_die_reader *reader,
				  const struct xr_unit *unit, const char *wanted, xr_statements *out,
				  struct xr_error *err);
/* go_closures.c: for those from `first` on, which are of one unit. */
void xr_drop_closures_of_statements(xr_statements *all, size_t first);
