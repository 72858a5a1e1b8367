/* What the parts of the parser share. A part returns false once the text is rejected or a file is unreadable. */
#pragma once

#include "events/events.h"
#include "tracefs/parse.h"
#include "types/type.h"

struct xr_parser {
	struct xr_arena *arena;
	struct xr_target *target;
	struct xr_error *err;
	enum xr_code code;
	struct xr_parsed *parsed;
	struct xr_definition *definition; /* that of `parsed` */
	struct xr_verdict verdict;
	size_t *searches_left;

	/* What the place means for the arguments. */
	bool at_entry;
	bool has_retval;
	const char *not_called;	  /* the .cold part whose start the kernel takes for an entry, or NULL */
	const char *btf_function; /* the name under which the kernel seeks a prototype, or NULL */
	struct xr_object *object; /* that holds the place, or NULL */

	struct xr_static_event *source; /* that an event probe attaches to, or NULL */

	/* What the fields so far have used up. */
	bool is_too_deep;	  /* the last one is */
	size_t name_types_length; /* of those with %pd and %pD, once expanded */
	XR_VEC(uint64_t) saved_arguments;

	bool prototype_sought;
	enum xr_answer has_prototype;
	struct xr_prototype prototype;
};

/* Adds to the verdict; false if it is now XR_REJECT. */
XR_PRINTF(5, 6)
bool xr_parser_says(struct xr_parser *parser, enum xr_judgement judgement, enum xr_reason reason, unsigned column,
		    const char *format, ...);
bool xr_parser_takes(struct xr_parser *parser, struct xr_verdict verdict, unsigned column);
#define xr_parser_rejects(parser, reason, ...) (xr_parser_says(parser, XR_REJECT, reason, __VA_ARGS__), false)
#define xr_parser_malformed(parser, ...) xr_parser_rejects(parser, XR_REASON_SYNTAX, __VA_ARGS__)
/* `what` is the thing that was written, such as "the type char". */
bool xr_parser_needs(struct xr_parser *parser, enum xr_feature feature, unsigned column, const char *what);

static inline bool xr_parser_read(struct xr_parser *parser, enum xr_code code)
{
	parser->code = code;
	return code == XR_OK;
}

/* The kernel's kstrtoul and kstrtol, for the target's word. */
bool xr_parser_unsigned(const struct xr_parser *parser, const char *text, int base, uint64_t *out);
bool xr_parser_signed(const struct xr_parser *parser, const char *text, int64_t *out);
/* Cuts SYM+OFF or SYM-OFF in two. */
bool xr_parser_symbol_offset(const struct xr_parser *parser, const char *text, const char **symbol, int64_t *offset);

/* parse_head.c: the first token. `fallback` names the event if the line does not. */
bool xr_parse_maxactive(struct xr_parser *parser);
bool xr_parse_event_name(struct xr_parser *parser, const char *fallback);
bool xr_parse_removal(struct xr_parser *parser);

/* Whole definitions of each kind, whose kernel feature has been checked. */
bool xr_parse_kprobe(struct xr_parser *parser);
bool xr_parse_uprobe(struct xr_parser *parser);
bool xr_parse_fprobe(struct xr_parser *parser);
bool xr_parse_eprobe(struct xr_parser *parser);
/* Rejects a name that no symbol has, with the likely cause. `object` is NULL for any. */
bool xr_parser_lacks_symbol(struct xr_parser *parser, struct xr_object *object, const char *name,
			    const struct xr_symbol *unlisted, unsigned column);

/* parse_arguments.c: every word after the place. */
bool xr_parse_arguments(struct xr_parser *parser);

/* The last step of a fetch decides which types it can have. */
enum xr_fetch_step {
	XR_FETCH_VALUE, /* a register, a stack slot, an argument or the result */
	XR_FETCH_SAVED, /* an address that the kernel works out, or an argument that was kept for the return */
	XR_FETCH_FIELD, /* of the event that is attached to */
	XR_FETCH_CONSTANT,
	XR_FETCH_TEXT,
	XR_FETCH_MEMORY,
	XR_FETCH_USER_MEMORY,
};

struct xr_fetch {
	enum xr_fetch_step last;
	unsigned slots, levels;
	bool is_opaque; /* it names a BTF variable that these files cannot describe */
	bool has_type;	/* from BTF */
	struct xr_field typed;
};

static inline bool xr_fetch_ends_with(struct xr_fetch *fetch, enum xr_fetch_step last, unsigned slots)
{
	fetch->last = last;
	fetch->slots += slots;
	return true;
}

/* parse_fetch.c: an argument without its name and type. */
bool xr_parse_fetch(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out);
/* Notes that a return probe has the kernel keep this argument, counted from 0, from the entry. */
bool xr_parser_saves(struct xr_parser *parser, uint64_t index, unsigned column);

/* parse_eprobe.c: $FIELD, or FIELD. */
bool xr_parse_event_field(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out);

/* parse_nested.c */
bool xr_fetch_is_nested(const char *text);
bool xr_parse_nested_fetch(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out);

/* parse_btf.c: whether the kernel finds parser->prototype. */
enum xr_answer xr_parser_prototype(struct xr_parser *parser);
/* A parameter's name or $retval, with any members. */
bool xr_parse_btf_fetch(struct xr_parser *parser, struct xr_token token, struct xr_fetch *out);
/* `members` begins with ->, and is read from a pointer to `type`, which is STRUCT or STRUCT,MEMBER. */
bool xr_parse_struct_members(struct xr_parser *parser, struct xr_token type, struct xr_token members,
			     struct xr_fetch *out);
/* The type that the kernel stores a BTF value as, or NULL for its default. */
const char *xr_btf_stored_type(struct xr_arena *arena, const struct xr_field *field);
/* Whether the value can be read as a string; a pointer takes one more step. */
bool xr_btf_as_string(struct xr_parser *parser, unsigned column, struct xr_fetch *fetch);
