/* One binary's symbols, whichever file they came from, by name and by address. */
#pragma once

#include "object/elf.h"

enum xr_symbol_kind {
	XR_SYMBOL_CODE,
	XR_SYMBOL_IFUNC,
	XR_SYMBOL_DATA,	    /* ppc64 ELFv1's descriptors too */
	XR_SYMBOL_ABSOLUTE, /* has a name and a value, but holds no address */
};

struct xr_symbol {
	const char *name; /* as the kernel lists it: `.foo` for ppc64 ELFv1's code */
	uint64_t address; /* of the code, with no Thumb bit */
	uint32_t size;	  /* from ELF, else 0. The kernel ignores it: see xr_symtab_end */
	uint8_t kind;	  /* enum xr_symbol_kind */
	uint8_t local_entry;
	bool global : 1;
	bool weak : 1;
	bool thumb : 1;
	bool go_assembly : 1; /* known only from Go's own table */
	bool label : 1;	      /* ELF does not call it a function or an object */
};

typedef XR_VEC(struct xr_symbol) xr_symbol_list;

enum {
	XR_SYMBOLS_FOR_A_THREAD = 8192 /* fewer are not worth starting one */
};

/* Hash chains in order of address. A link is a symbol's index plus one. */
struct xr_symbol_chains {
	uint32_t *buckets, *next;
};

struct xr_symtab {
	xr_symbol_list symbols; /* by address, then in the order given */
	bool has_addresses;	/* false for kallsyms saved without root */
	bool from_elf;		/* so `size`, `local_entry`, `thumb` and `label` are known */
	bool from_kallsyms;	/* exactly what the running kernel lists */
	bool from_btf;		/* functions alone, by their source names, and not all of them */
	struct xr_symbol_chains by_name, by_family;
	size_t bucket_count;
};

/* Takes over `symbols`, sorts and indexes them. The caller sets the `from_` fields. */
struct xr_symtab *xr_symtab_new(struct xr_arena *arena, xr_symbol_list symbols, size_t jobs);

/* The lowest symbol of exactly this name, and the next one after a given one; NULL if there is none. */
const struct xr_symbol *xr_symtab_find(const struct xr_symtab *tab, const char *name);
const struct xr_symbol *xr_symtab_find_next(const struct xr_symtab *tab, const struct xr_symbol *previous);
size_t xr_symtab_count(const struct xr_symtab *tab, const char *name);
bool xr_symtab_is_unique(const struct xr_symtab *tab, const char *name);
/* The same over `foo` and every `foo.llvm.HASH`, which some kernels take for `foo`. */
const struct xr_symbol *xr_symtab_namesake(const struct xr_symtab *tab, const char *name);
const struct xr_symbol *xr_symtab_namesake_next(const struct xr_symtab *tab, const struct xr_symbol *previous);
/* The same over every symbol with this source name: `foo`, `.foo`, `foo.isra.0`, `foo.cold`. */
const struct xr_symbol *xr_symtab_family(const struct xr_symtab *tab, const char *source_name);
const struct xr_symbol *xr_symtab_family_next(const struct xr_symtab *tab, const struct xr_symbol *previous);

/* Whether a kernel lacks the functions that this lacks. A few rows cut from a map prove nothing. */
bool xr_symtab_is_whole_kernel(const struct xr_symtab *tab);

/* The symbol that the kernel would say holds `address`: the nearest at or below it, and its preferred alias. */
const struct xr_symbol *xr_symtab_containing(const struct xr_symtab *tab, uint64_t address);
/* The next higher symbol's address, or UINT64_MAX. */
uint64_t xr_symtab_end(const struct xr_symtab *tab, const struct xr_symbol *symbol);
/* The index of the first symbol at or above `address`. */
size_t xr_symtab_lower_bound(const struct xr_symtab *tab, uint64_t address);

static inline bool xr_symbol_is_code(const struct xr_symbol *symbol)
{
	return symbol->kind == XR_SYMBOL_CODE || symbol->kind == XR_SYMBOL_IFUNC;
}
