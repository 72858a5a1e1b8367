/* Where programs attach: what their sections' names say, and what their loader may do about that. */
#pragma once

#include "bpf/object.h"
#include "tracer/need.h"

/* ---- sections.c ---- */

/* Sets the kind and what goes with it. False for a kind of program that has no hook of a name, such as xdp. */
bool xr_bpf_hook_of(struct xr_arena *arena, const char *section, struct xr_need *out);
/* The `name` of a hook that its section leaves open. */
extern const char xr_bpf_set_at_run_time[];

/* Leaves to the loader a kprobe/NAME_entry and a kretprobe/NAME_return, which are named after their own jobs. */
void xr_bpf_open_named_pairs(const xr_needs *hooks);

/* ---- alternatives.c ---- */

/* Gives a `choice` and a `branch` to each hook that has a twin. `owner` tells one object's choices from another's. */
void xr_bpf_pair_twins(struct xr_arena *arena, const char *owner, const xr_needs *hooks);

/* The program in which objects are embedded. */
struct xr_bpf_loader {
	xr_strings names;  /* its strings that could name a function */
	struct xr_map own; /* what its objects call their programs and hooks */
};

void xr_bpf_read_loader(struct xr_arena *arena, struct xr_bpf_loader *loader, struct xr_bytes bytes);
void xr_bpf_note_own_name(struct xr_arena *arena, struct xr_bpf_loader *loader, const char *name);
/* Whether it has this name with other underscores in front, which shows that a kernel function is meant. */
bool xr_bpf_loader_respells(const struct xr_bpf_loader *loader, const char *function);
/* The functions that it names, and may attach to in place of this one. */
xr_strings xr_bpf_stand_ins(struct xr_arena *arena, const struct xr_bpf_loader *loader, const char *function);
