/* What the names in an argument mean at one site, and the steps from a request to the kernel's text. */
#pragma once

#include "args/names/marker.h"
#include "kernel/features.h"
#include "location/blocks.h"
#include "resolution/site.h"
#include "spec/argument.h"

/* A name that is in scope. */
struct xr_binding {
	const char *name;
	struct xr_type type;
	bool is_parameter;
	bool is_listed; /* $params, $vars and `vars` take it */
	bool user;	/* if it is a pointer, it points into a user program */
	bool untyped;
	bool hides_local;
	bool has_twin; /* the DWARF lists another of its name in its block */
	/* One of these says where it is. */
	xr_location location;
	const struct xr_variable *variable;
	const struct xr_marker_arg *marker;
};

typedef XR_VEC(struct xr_binding) xr_bindings;
typedef XR_VEC(struct xr_arg) xr_args;

enum xr_progress_in_source {
	XR_AT_UNKNOWN_LINE,
	XR_AT_FUNCTION_START,
	XR_AT_LINE,	/* where the site's line begins */
	XR_WITHIN_LINE, /* at some instruction of it, which the optimiser may have moved */
};

struct xr_arg_scope {
	struct xr_run *run;
	struct xr_arena *arena; /* for everything that is made here */
	const struct xr_site *site;
	bool is_return;
	bool names_clone; /* the spec names one copy of the function, by its symbol or address */
	struct xr_arch arch;
	struct xr_frame frame;
	enum xr_progress_in_source progress;
	enum xr_answer begins_line; /* of the statements of its line, the site is at the first; found on demand */
	size_t rivals_sought;
	struct xr_line_blocks *blocks; /* with XR_AT_LINE, in C and C++ */
	struct xr_type_scope types;
	bool has_types; /* the object has DWARF or BTF */
	bool has_prototype;
	bool may_have_namesakes_prototype;
	struct xr_prototype prototype; /* in the source; of a system call, the named parameters */
	xr_bindings bindings;
	struct xr_map binding_by_name;	      /* the last of a name wins */
	struct xr_surroundings *surroundings; /* or NULL, to take the DWARF's word */

	/* What went wrong with the last request. */
	enum xr_code code; /* a file cannot be read, and run->err says why */
	enum xr_failure failure;
	const char *why;
	xr_strings suggestions;
	const struct xr_missing_member *missing_member; /* NULL if the fault is another */

	XR_VEC(struct xr_message) notes;
};

/* An object, or part of one. */
struct xr_c_value {
	const char *text; /* how the user would write it */
	struct xr_type type;
	bool untyped; /* a word of which nothing is known */
	xr_location location;
	uint64_t bit_offset;
	unsigned bit_size; /* 0 unless it is a bitfield */
	bool is_reversed;  /* a member of a struct that has the other byte order */
	bool user;	   /* what it points to is in a user program */
	bool kernel;	   /* unless `user`, it is known not to be */
	bool is_per_cpu;   /* a pointer, or an array of them, that is an offset into each CPU's area */
	XR_VEC(struct xr_member_step) members;
};

static inline bool xr_arg_kernel_lacks(const struct xr_arg_scope *scope, enum xr_feature feature)
{
	return xr_kernel_has(scope->run->target, feature) == XR_NO;
}

/* ---- scope.c ---- */

/* A scope that knows no names, and costs nothing. */
struct xr_arg_scope xr_bare_scope(struct xr_arena *arena, struct xr_run *run, const struct xr_site *site,
				  bool is_return);
enum xr_code xr_arg_scope_open(struct xr_arena *arena, struct xr_run *run, const struct xr_site *site, bool is_return,
			       struct xr_arg_scope *out);
/* Each returns false, so that a caller can fail in one statement. */
XR_PRINTF(3, 4) bool xr_arg_fail(struct xr_arg_scope *scope, enum xr_failure failure, const char *format, ...);
bool xr_arg_unavailable(struct xr_arg_scope *scope, const char *subject, const char *why);
/* Lists the real names, and keeps the nearest as suggestions. */
bool xr_arg_fail_unknown(struct xr_arg_scope *scope, const char *what, const char *wanted, const char *plural,
			 const xr_strings *names);
/* Why no variable at all is known here. */
bool xr_arg_fail_undescribed(struct xr_arg_scope *scope);
XR_PRINTF(3, 4) void xr_arg_note(struct xr_arg_scope *scope, enum xr_level level, const char *format, ...);
void xr_note_use_of_prototype(struct xr_arg_scope *scope);
/* Keeps an error code in the scope; true for XR_OK. */
bool xr_arg_check(struct xr_arg_scope *scope, enum xr_code code);
const struct xr_binding *xr_find_binding(const struct xr_arg_scope *scope, const char *name);
struct xr_c_value xr_binding_value(struct xr_arg_scope *scope, const struct xr_binding *binding);

/* ---- names/order.c ---- */

/* Sets `progress` and `blocks`. */
void xr_find_progress(struct xr_arg_scope *scope);
/* For a local whose line lies below the site's. */
bool xr_may_be_declared_earlier(struct xr_arg_scope *scope, const struct xr_variable *local);
/* Call it for each in turn. It takes its name from the one that had it, unless it is declared further down. */
void xr_give_name(struct xr_arg_scope *scope, struct xr_binding *binding);
/* NULL, or why the place that the DWARF gives a local holds no value of it yet. */
const char *xr_why_undeclared(struct xr_arg_scope *scope, const struct xr_variable *variable,
			      const xr_location *location);

/* The statements in `spans` whose lines follow that of the local. */
xr_ranges xr_code_past_declaration(const struct xr_arg_scope *scope, const struct xr_variable *local,
				   const xr_ranges *spans);
/* NULL, or why the line may mean a variable of some block by the name, and not `meant`, which is NULL for a global. */
const char *xr_why_block_may_hide(struct xr_arg_scope *scope, const char *name, const struct xr_variable *meant);
/* NULL, or why the line may not mean this local, given that something further out has its name too. */
const char *xr_why_block_may_be_over(struct xr_arg_scope *scope, const struct xr_variable *local);

/* One who names only the function means its own variable, wherever that is declared. `binding` may be NULL. */
bool xr_binding_hides_globals(const struct xr_arg_scope *scope, const struct xr_binding *binding);

/* ---- names/names.c ---- */

/* False if nothing has the name; then scope->failure says whether something else is to be said. */
bool xr_named_value(struct xr_arg_scope *scope, const char *name, struct xr_c_value *out);
/* NULL, or why the line may mean something else by the name of this local. */
const char *xr_why_name_is_in_doubt(struct xr_arg_scope *scope, const struct xr_binding *binding);
/* What a lambda captures by reference is no reference in the source. */
void xr_see_through_capture(struct xr_arg_scope *scope, struct xr_c_value *value);

/* ---- members.c ---- */

bool xr_take_member(struct xr_arg_scope *scope, struct xr_c_value *value, const struct xr_path_step *step);
/* Moves from a struct to a field of it. `is_reversed` is xr_type_reverses_members of the field's own struct. */
void xr_enter_field(struct xr_c_value *value, const struct xr_field *field, bool is_reversed);
/* NULL, or why the DWARF may not give the places of this struct's members, or with `counts_size` its size. */
const char *xr_why_layout_is_unknown(const struct xr_arg_scope *scope, struct xr_type type, bool counts_size);
/* By how many bytes C++ moves a pointer that is cast between a class and its base. */
bool xr_cast_distance(struct xr_arg_scope *scope, const struct xr_c_value *value, struct xr_type to, int64_t *out);

/* ---- names/numbered.c ---- */

/* Makes a piece that starts from a register start from $argN; false spoils it. Its size counts if it is on the stack.
 */
bool xr_number_argument(const struct xr_arg_scope *scope, struct xr_value_piece *piece, uint64_t bytes);
/* With $argN or $stack for each register, if the site is already placed as a kind of event that has none. */
xr_location xr_location_by_number(struct xr_arg_scope *scope, xr_location location);

/* ---- names/syscall.c ---- */

/* Binds $arg1 to $arg6 of the system call whose entry this is, and its named parameters if the files have them. */
enum xr_code xr_bind_syscall(struct xr_arg_scope *scope);
/* Whether a system call in the site's source file has a pointer parameter of this name. */
bool xr_is_named_like_user_pointer(const struct xr_arg_scope *scope, const char *name);

/* ---- names/global.c ---- */

/* By its symbol. False if there is none; then scope->failure says whether something else is to be said. */
bool xr_foreign_global_value(struct xr_arg_scope *scope, const char *name, struct xr_c_value *out);
struct xr_c_value xr_unit_global_value(struct xr_arg_scope *scope, const struct xr_variable *global);
/* Adds the fetch that reads memory at this address. NULL, or why there is none. */
const char *xr_write_global_read(struct xr_arg_scope *scope, const struct xr_object *object, uint64_t address,
				 struct xr_text *out);

bool xr_is_per_cpu_symbol(const struct xr_arg_scope *scope, const char *name);
/*
 * Whether the kernel might take a raw @name for another symbol than the one that the site sees. That is `out`.
 * If there is no telling which, false with a failure.
 */
bool xr_disputed_symbol(struct xr_arg_scope *scope, const char *name, struct xr_word *out);
/* Adds "@SYMBOL+N" for the byte at `offset` from that address of a kernel or module. NULL, or why there is none. */
const char *xr_write_symbol_read(struct xr_arg_scope *scope, const struct xr_object *object, uint64_t address,
				 int64_t offset, struct xr_text *out);

/* ---- raw/raw.c ---- */

/* Whether these need more than a bare scope for this fetch. */
bool xr_raw_needs_scope(struct xr_target *target, const struct xr_site *site, const struct xr_request *request,
			bool is_return);
bool xr_raw_value(struct xr_arg_scope *scope, const char *fetch, struct xr_c_value *out);
/* The parameter that this $argN or register is, if the files show one; or NULL. */
const struct xr_field *xr_parameter_read_by(struct xr_arg_scope *scope, const char *fetch);
bool xr_add_raw(struct xr_arg_scope *scope, const struct xr_request *request, xr_args *out);
/* Whether the user named the system call, and not the function that it enters. */
bool xr_means_syscall(const struct xr_site *site);
/* Fails if the compiler may have moved the source's parameter from argument register `number`, which `text` reads. */
bool xr_check_changed_function(struct xr_arg_scope *scope, const char *text, size_t number);

/* ---- meaning.c ---- */

/* Of one of the site's arguments, in the run's arena; NULL if it has no C type. */
const struct xr_meaning *xr_meaning_of_arg(struct xr_arg_scope *scope, const struct xr_arg *arg);

/* ---- raw/registers.c ---- */

/* The argument register that the fetch starts from, counted from 1; or 0. */
size_t xr_argument_read_by(const struct xr_object *object, const char *fetch);
bool xr_register_needs_scope(const struct xr_site *site, const char *fetch, bool is_return);
/* Fails where a raw fetch's register or stack slot holds no argument of what was asked for. `type` may be NULL. */
bool xr_check_raw_register(struct xr_arg_scope *scope, const char *fetch, const char *type, bool is_pt_regs);

/* ---- result.c ---- */

bool xr_result_value(struct xr_arg_scope *scope, struct xr_c_value *out);

/* ---- spaces/spaces.c ---- */

/* NULL, or why what this pointer leads to cannot be read until the spec says whose memory that is. */
const char *xr_why_space_is_unknown(struct xr_arg_scope *scope, const struct xr_c_value *pointer);
/* Makes a per-CPU pointer one to the running CPU's copy, and leaves any other. NULL, or why it cannot. */
const char *xr_why_per_cpu_is_unreachable(struct xr_arg_scope *scope, struct xr_c_value *value);
/* Of a variable or $retval. */
bool xr_names_per_cpu_pointer(const struct xr_arg_scope *scope, const char *name);

/* ---- value.c ---- */

struct xr_c_value xr_untyped_value(struct xr_arg_scope *scope, const char *text, struct xr_word word);
/* Makes it a whole object of this type at this location. */
void xr_move_value(struct xr_c_value *value, struct xr_type type, xr_location location);
bool xr_evaluate_request(struct xr_arg_scope *scope, const struct xr_request *request, struct xr_c_value *out);
/* A C++ reference is recorded as what it refers to, unless that is a class, or `store` reads on from its address. */
bool xr_see_through_reference(struct xr_arg_scope *scope, struct xr_c_value *value, const struct xr_store *store);
bool xr_resolve_type_name(struct xr_arg_scope *scope, const struct xr_type_name *name, struct xr_type *out);
/* Gives a struct that is only declared its definition. */
bool xr_complete_type(struct xr_arg_scope *scope, struct xr_type *type);
/* Fails with the value's type, and advice. */
bool xr_value_misused(struct xr_arg_scope *scope, const struct xr_c_value *value, const char *advice);
/* Turns a pointer into the object `index` places on from where it points. */
bool xr_value_dereference(struct xr_arg_scope *scope, struct xr_c_value *value, int64_t index);

/* ---- fetch.c ---- */

/* "dentry" for the type %pd and "file" for %pD; else NULL, as for no type. */
const char *xr_struct_named_by(const char *format);
/* NULL, or why a value of this C type does not suit one of those. */
const char *xr_why_no_name(struct xr_arena *arena, const char *format, struct xr_type type);
/* Adds the argument that records the value, or several if no one fetch can. `name` may be NULL. */
bool xr_fetch_value(struct xr_arg_scope *scope, const struct xr_c_value *value, const struct xr_store *store,
		    const char *name, xr_args *out);

/* ---- stale/ ---- */

/* Keeps the code of the last function that was asked about, for the sites that follow in it. */
struct xr_surroundings *xr_new_surroundings(struct xr_arena *arena);
/* NULL, or why the variable need not be at the location that it has at the site. */
const char *xr_why_place_is_stale(struct xr_arg_scope *scope, const struct xr_variable *variable, struct xr_type type,
				  const xr_location *location);
/* The same for a variable that has no address, and is reached through a pointer that would point to it. */
const char *xr_why_target_is_stale(struct xr_arg_scope *scope, const struct xr_value_piece *implicit_pointer,
				   const xr_location *location);
/* NULL, or why the word's memory, of which it reads so many bytes last, is not as the source has it at the site. */
const char *xr_why_memory_is_stale(struct xr_arg_scope *scope, const struct xr_word *word, unsigned bytes);

/* ---- text.c ---- */

/* Fills in arg->fetch, and checks it with arg->type against the kernel's limits. NULL, or why it cannot be done. */
const char *xr_write_fetch(struct xr_arg_scope *scope, const struct xr_word *word, struct xr_arg *arg);

/* ---- places.c ---- */

/* "; the nearest place where it can be read is f+12", or "" if there is none. */
const char *xr_nearest_place_hint(struct xr_arg_scope *scope, const struct xr_request *request);
/* Whether it, or at least its start, can be recorded here. */
bool xr_value_is_readable(const struct xr_arg_scope *scope, const struct xr_c_value *value);
/* The stretches of code in which that is so, in order. */
xr_ranges xr_readable_spans(const struct xr_arg_scope *scope, const struct xr_binding *binding);
