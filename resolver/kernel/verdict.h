/* Would the target accept a probe here, or this line? */
#pragma once

#include "kernel/reason.h"
#include "target/target.h"

struct xr_verdict {
	enum xr_judgement judgement;
	enum xr_reason reason;
	/*
	 * Why, and what would work. For XR_UNKNOWN it names the file that would decide and not the place, so that
	 * it is said once for a target. For XR_ACCEPT it is a caution, or NULL.
	 */
	const char *text;
	unsigned column; /* in a definition line, from 1; 0 for none */
};

static inline bool xr_verdict_refuses(const struct xr_verdict *verdict)
{
	return verdict->judgement >= XR_UNSAFE;
}

/* The word that scripts match. */
static inline const char *xr_judgement_word(enum xr_judgement judgement)
{
	static const char *const words[] = {
		[XR_ACCEPT] = "accept",
		[XR_UNKNOWN] = "unknown",
		[XR_UNSAFE] = "unsafe",
		[XR_REJECT] = "reject",
	};

	return words[judgement];
}

/* What --strict fails: the files lack the evidence, or the answer depends on the processor that boots them. */
static inline bool xr_verdict_is_undecided(const struct xr_verdict *verdict)
{
	return verdict->judgement == XR_UNKNOWN;
}

/* Keeps the worse of the two; of two equally bad ones, the first that has something to say. */
static inline void xr_verdict_merge(struct xr_verdict *verdict, struct xr_verdict other)
{
	if (other.judgement > verdict->judgement || (other.judgement == verdict->judgement && !verdict->text))
		*verdict = other;
}

/* The verdict for what the object's files lack. It names no place, so that it is said once. */
struct xr_verdict xr_verdict_needs_code(struct xr_arena *arena, const struct xr_object *object);
struct xr_verdict xr_verdict_needs_kernel(void);
XR_PRINTF(4, 5)
struct xr_verdict xr_verdict_of(struct xr_arena *arena, enum xr_judgement judgement, enum xr_reason reason,
				const char *format, ...);

/* A kprobe that lands exactly on `address`. */
enum xr_code xr_judge_address(struct xr_arena *arena, struct xr_target *target, struct xr_object *object,
			      uint64_t address, bool is_return, struct xr_verdict *out, struct xr_error *err);

/* Where a probe on a function has to go so that every call passes it. */
struct xr_function_entry {
	uint64_t address;
	bool needs_own_name; /* only the kernel can find it, from SYM+0 */
	struct xr_verdict verdict;
	/* If only a push makes the entry unsafe: a safe place past it, where just the stack pointer differs. Else 0. */
	uint64_t past_push;
};

enum xr_code xr_judge_entry(struct xr_arena *arena, struct xr_target *target, struct xr_object *object,
			    const struct xr_symbol *symbol, bool is_return, struct xr_function_entry *out,
			    struct xr_error *err);
/* Whether the running kernel's kallsyms lists this symbol of vmlinux: XR_ACCEPT, XR_REJECT or XR_UNKNOWN. */
enum xr_judgement xr_kallsyms_lists(struct xr_target *target, const struct xr_symbol *symbol);
