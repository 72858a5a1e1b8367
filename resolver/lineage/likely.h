/* What a function or member that the target lacks is most likely called there. All that is offered exists. */
#pragma once

#include "base/json.h"
#include "target/target.h"
#include "types/type.h"

/* A score is the likeness of the names, up to about 100, unless there is a better ground than that. */
enum {
	XR_SCORE_OF_SLIP = 90,
	XR_SCORE_OF_PATTERN = 150,
	XR_SCORE_OF_LINEAGE = 300,
};

struct xr_likely {
	const char *name;
	int score;
	const char *release; /* of its lineage, as "in Linux 5.10" or "by Linux 6.1"; NULL if it has none */
	bool is_older;	     /* it is what the missing one replaced */
	bool is_merger;	     /* it is another function, which does the work too */
	bool is_inlined;     /* it has no symbol */
	bool is_near;	     /* by base/suggest.h */
};

typedef XR_VEC(struct xr_likely) xr_likelies;

/* ---- likely.c ---- */

void xr_sort_likelies(xr_likelies *likelies);
/* Of sorted ones, keeps the first few that are nearly as likely as the best. */
void xr_keep_likeliest(xr_likelies *likelies);
xr_strings xr_likely_names(struct xr_arena *arena, const xr_likelies *likelies);
/* The `release` of the next in a chain, from that of the table's row which leads to it. */
const char *xr_release_after(struct xr_arena *arena, const struct xr_likely *from, const char *release);
/* "its successor in Linux 5.10", or NULL. */
const char *xr_likely_evidence(struct xr_arena *arena, const struct xr_likely *likely);
/* What follows "no function 'f'": "; in Linux 5.10 it became g, which this kernel has", "; near names: g" or "". */
const char *xr_likely_advice(struct xr_arena *arena, const xr_likelies *likelies);

/* ---- likeness.c ---- */

/* From 0 to 100, by the words and letters that two names share. */
int xr_name_likeness(const char *a, const char *b);
/* Whether the one could be the other renamed or mistyped, and is not just the like of it in another subsystem. */
bool xr_names_are_related(const char *a, const char *b);
bool xr_has_every_word(const char *name, const char *of);
/* One letter was added, dropped, changed or moved. */
bool xr_is_slip(const char *a, const char *b);
/* A bit for each word, to rule most names out at little cost. */
uint64_t xr_word_mask(const char *name, size_t length);

/* ---- patterns.c ---- */

/* What the kernel's habits of renaming make of this name, in either direction. */
xr_strings xr_name_variants(struct xr_arena *arena, const char *name);

/* ---- functions.c ---- */

struct xr_function_inquiry {
	struct xr_target *target;
	const char *wanted;
	struct xr_object *home; /* where to compare it with every function, word by word; NULL to spare that */
	bool reads_dwarf;	/* for functions that are only ever inlined */
};

/* Announces an inquiry, so that one pass over the DWARF serves many. */
enum xr_code xr_expect_kindred(struct xr_target *target, const char *wanted, struct xr_error *err);
/* By lineage, or else by pattern. Sorted. */
enum xr_code xr_kindred_functions(struct xr_arena *arena, const struct xr_function_inquiry *inquiry, xr_likelies *out,
				  struct xr_error *err);
/* By lineage alone, the later names that have a symbol: for a function that is left only as an inline wrapper. */
enum xr_code xr_successors(struct xr_arena *arena, struct xr_target *target, const char *name, xr_likelies *out,
			   struct xr_error *err);
/* Adds those of `near` and of the inquiry's home that are like it, and sorts. */
void xr_add_alike_functions(struct xr_arena *arena, const struct xr_function_inquiry *inquiry, const xr_strings *near,
			    xr_likelies *out);
/* Whether it would be worth offering on its own. */
bool xr_is_likely_enough(const struct xr_likely *likely);
/* A symbol that begins the function of this name in the source, or NULL. */
const struct xr_symbol *xr_function_symbol(const struct xr_object *object, const char *name);

/* ---- members.c ---- */

struct xr_missing_member {
	const char *owner; /* "struct sock" */
	const char *name;
	xr_strings suggestions;
};

typedef XR_VEC(struct xr_missing_member) xr_missing_members;

/* The few likeliest, as paths from `owner` such as "__sk_common.skc_daddr". `types` may be NULL. */
xr_likelies xr_likely_members(struct xr_arena *arena, const struct xr_type_scope *types, struct xr_type owner,
			      const char *name);
struct xr_missing_member xr_copy_missing_member(struct xr_arena *arena, const struct xr_missing_member *member);
/* Sets the key "missing_members". */
void xr_json_set_missing_members(struct xr_arena *arena, json_t *object, const xr_missing_members *members);
