/* The compressed symbol table that CONFIG_KALLSYMS builds into a kernel, in the layouts of 2.6.10 to 7.3. */
#pragma once

#include "object/symtab.h"

/* Where the parts of one table lie in `bytes`, before anything is known of its addresses. */
struct xr_packed_kallsyms {
	struct xr_bytes bytes;
	bool big_endian;
	size_t count, alignment;
	size_t count_at, names_at;
	size_t tokens_at, token_index_at; /* 0 if the names are spelled out */
	size_t end;			  /* of the token index, or else of the markers */

	/* For the caller to set: where `bytes` are linked, which a table no longer says since 7.0. */
	bool has_address;
	uint64_t address;
};

/* True only if the tokens, their index, the markers, the names and their count all agree. */
bool xr_packed_kallsyms_find(struct xr_bytes bytes, struct xr_packed_kallsyms *out);
/* The symbols in their order, without addresses. */
bool xr_packed_kallsyms_names(struct xr_arena *arena, const struct xr_packed_kallsyms *table, xr_symbol_list *out);
/*
 * Gives them their link addresses; the bytes must be relocated by now. hints->word_size is 0 if it is not known, and is
 * set. False unless exactly one word size gives sorted addresses around the kernel's text.
 */
bool xr_packed_kallsyms_addresses(const struct xr_packed_kallsyms *table, struct xr_arch_hints *hints,
				  xr_symbol_list *symbols);
