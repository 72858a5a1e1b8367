/* The lines of a plain list that stand for needs: members always, and with --by-symbol functions and tracepoints. */
#pragma once

#include "list/list.h"

/* `struct NAME.MEMBER` */
bool xr_entry_names_member(const struct xr_entry *entry);
/* Adds a need for each of its alternatives. */
void xr_list_add_entry_needs(struct xr_list *list, const struct xr_entry *entry);
/* The same list as a tracer would attach it. Lines and addresses have no symbol, and stay specs. */
const struct xr_list *xr_list_by_symbol(struct xr_arena *arena, const struct xr_list *list);
