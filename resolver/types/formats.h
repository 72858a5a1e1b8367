/* What type.c asks of each format. `info` arrives as an unknown type whose target is void. */
#pragma once

#include "types/type.h"

void xr_dwarf_describe_type(struct xr_type_info *info);
xr_fields xr_dwarf_members(struct xr_arena *arena, struct xr_type type);
/* Sets the offset and width of a field that has its type. False if it has no fixed place. */
bool xr_dwarf_place_member(Dwarf_Die *member, struct xr_field *field);
void xr_dwarf_parameters(struct xr_arena *arena, struct xr_type function, struct xr_prototype *out);

void xr_btf_describe_type(struct xr_type_info *info);
xr_fields xr_btf_members(struct xr_arena *arena, struct xr_type type);
void xr_btf_parameters(struct xr_arena *arena, struct xr_type function, struct xr_prototype *out);

/* gcc's "long unsigned int" as "unsigned long", and so on. Other names are returned as they are. */
const char *xr_usual_integer_name(const char *name);
