/* All the lines of a function or a file that have code, for line points and `lines` to choose from. */
#pragma once

#include "copies/source_text.h"
#include "dwarf/lines/statements.h"
#include "resolution/site.h"

struct xr_code_line {
	struct xr_object *object;
	struct xr_dwarf *dwarf;
	const struct xr_statement *statement;
	const char *function; /* the name that was asked for, or NULL */
	unsigned base;	      /* the function's declaration, from which its lines count; 0 for a file */
};

typedef XR_VEC(struct xr_code_line) xr_code_lines;

static inline unsigned xr_code_line_number(const struct xr_code_line *line)
{
	return line->statement->line - line->base;
}

/* For the function or file of resolution->spec, object by object. Fails the resolution if there are none. */
enum xr_code xr_find_code_lines(struct xr_run *run, struct xr_arena *arena, struct xr_resolution *resolution,
				const xr_objects *objects, xr_code_lines *out);
/* Adds those of the function with this symbol, if it has any. */
enum xr_code xr_add_symbol_lines(struct xr_run *run, struct xr_object *object, const struct xr_symbol *symbol,
				 xr_code_lines *out);
/* Why `text` cannot be the file that this line was compiled from, or NULL if the line does not show it. */
const char *xr_why_source_differs(struct xr_arena *arena, const struct xr_code_line *line,
				  const struct xr_source_text *text);
/* False if it is no place for a probe: it would repeat another, or --no-inlines skips it. */
bool xr_code_line_site(struct xr_run *run, const struct xr_code_line *line, struct xr_site *out);
