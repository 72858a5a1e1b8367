/* A probe's definition as a value. parse.h reads one from text, and the functions here write it. */
#pragma once

#include "kernel/features.h"

/* Each kind of xresolve.h has a row in kinds.c. */
#define XR_EVENT_KIND_COUNT (XR_EVENT_STATIC + 1)

struct xr_place {
	enum xr_event_kind kind;
	const char *module; /* or NULL */
	const char *system; /* the group of the static event that `name` is */
	const char *name;   /* a symbol, a path, a tracepoint or an event; NULL if `offset` is a bare address */
	uint64_t offset;
	uint64_t semaphore; /* a uprobe's, as a file offset; 0 for none */
};

struct xr_event_field {
	const char *name; /* NULL leaves it to the kernel */
	const char *fetch;
	const char *type; /* NULL for the kernel's default */
};

struct xr_definition {
	struct xr_place place;
	bool is_return;
	unsigned maxactive; /* 0 for the kernel's default */
	const char *group, *event;
	XR_VEC(struct xr_event_field) fields;
	const char *source_filter; /* an e: line's `if`, on the event that it attaches to; or NULL */
	const char *filter;	   /* on what it records, or NULL. No line holds that, so a format must carry it */
};

struct xr_parser;

struct xr_event_rules {
	const char *title;  /* for messages */
	char letter;	    /* 0 if no line defines it */
	char return_letter; /* 0 where only %return after the place makes a return probe */
	const char *default_group;
	const char *events_file;
	enum xr_feature feature;
	bool has_registers;
	bool can_share; /* several lines may define one event */
	/* Tells the kinds of one letter apart by the place; NULL takes any. */
	bool (*claims)(const char *place);
	bool (*parse)(struct xr_parser *parser);
	void (*write_place)(struct xr_text *out, const struct xr_place *place);
};

const struct xr_event_rules *xr_event_rules_of(enum xr_event_kind kind);
/* "p, r, f" */
const char *xr_event_letters(struct xr_arena *arena);
/* The kind of a definition that begins with `letter`; false if there is none. `place` may be "". */
bool xr_event_kind_of(char letter, const char *place, enum xr_event_kind *out);

const char *xr_place_text(struct xr_arena *arena, const struct xr_place *place);
/* As tracefs takes it, but with `separator` for each space. */
const char *xr_definition_spelled(struct xr_arena *arena, const struct xr_definition *definition, char separator);
/* Without the kind and the name, as bootconfig takes it. */
const char *xr_definition_body(struct xr_arena *arena, const struct xr_definition *definition);

static inline const char *xr_definition_text(struct xr_arena *arena, const struct xr_definition *definition)
{
	return xr_definition_spelled(arena, definition, ' ');
}
