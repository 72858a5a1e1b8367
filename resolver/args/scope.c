#include "args/scope.h"

#include "base/suggest.h"
#include "location/convention.h"
#include "object/symbol_name.h"
#include "types/btf_order.h"
#include "uprobe/go.h"

enum {
	MAX_NAMES_LISTED = 40
};

bool xr_arg_fail(struct xr_arg_scope *scope, enum xr_failure failure, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	scope->why = xr_vformat(scope->arena, format, args);
	va_end(args);
	scope->failure = failure;
	scope->suggestions = (xr_strings){ 0 };
	return false;
}

bool xr_arg_unavailable(struct xr_arg_scope *scope, const char *subject, const char *why)
{
	return xr_arg_fail(scope, XR_ARG_UNAVAILABLE, "'%s' %s", subject, why);
}

bool xr_arg_fail_unknown(struct xr_arg_scope *scope, const char *what, const char *wanted, const char *plural,
			 const xr_strings *names)
{
	struct xr_suggester near = { .wanted = wanted };

	XR_EACH (name, names)
		xr_suggest_offer(&near, *name);
	if (names->count)
		xr_arg_fail(scope, XR_MISSING, "%s '%s'; its %s are %s", what, wanted, plural,
			    xr_join(scope->arena, names, MAX_NAMES_LISTED));
	else
		xr_arg_fail(scope, XR_MISSING, "%s '%s', nor any other", what, wanted);
	scope->suggestions = xr_suggestions(scope->arena, &near);
	return false;
}

bool xr_arg_fail_undescribed(struct xr_arg_scope *scope)
{
	const struct xr_site *site = scope->site;
	const char *remedy = site->object->kind == XR_OBJECT_MODULE && site->object->btf.size
				     ? "give the vmlinux whose BTF the module's continues"
				     : "give its debug file";

	if (!scope->has_types)
		return xr_arg_fail(scope, XR_INVALID,
				   "variables need DWARF or BTF, and there is none to use for %s; %s with --with, or "
				   "fetch registers directly",
				   site->object->file_name, remedy);
	return xr_arg_fail(scope, XR_ARG_UNAVAILABLE, "the %s does not describe %s%s fetch registers directly",
			   scope->frame.dwarf ? "DWARF" : "BTF",
			   xr_object_describe(scope->arena, site->object, site->origin),
			   scope->frame.dwarf ? ";" : ", or may mean a namesake; give the DWARF with --with, or");
}

void xr_arg_note(struct xr_arg_scope *scope, enum xr_level level, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	XR_PUSH(scope->arena, &scope->notes, (struct xr_message){ level, xr_vformat(scope->arena, format, args) });
	va_end(args);
}

bool xr_arg_check(struct xr_arg_scope *scope, enum xr_code code)
{
	if (code == XR_OK)
		return true;
	scope->code = code;
	return xr_arg_fail(scope, XR_INVALID, "%s", scope->run->err->message);
}

static bool only_entry_code_between(const struct xr_site *site, uint64_t entry, uint64_t address)
{
	uint64_t local_entry = entry + (site->symbol ? site->symbol->local_entry : 0);

	return address >= entry && (address <= local_entry || xr_is_inert_run(site->object, local_entry, address));
}

/* A return's names are those of the entry, wherever its probe sits. */
static uint64_t frame_address(const struct xr_site *site)
{
	return site->exit ? site->entry : site->address;
}

static bool lands_at_entry(const struct xr_site *site)
{
	uint64_t entry = site->origin;

	if (site->is_past_push)
		return false;
	if (site->kind != XR_SITE_ENTRY) {
		if (!site->symbol || site->symbol->label || xr_symbol_role(site->symbol->name) == XR_ROLE_COLD)
			return false;
		entry = site->symbol->address;
	}
	/* A kernel's probe is moved only over code that leaves the arguments alone; a uprobe may skip a prologue. */
	return only_entry_code_between(site, entry,
				       site->object->kind == XR_OBJECT_USER ? frame_address(site) : site->origin);
}

static void bind_variables(struct xr_arg_scope *scope, const struct xr_frame *frame, bool is_listed)
{
	xr_variables variables = xr_frame_names(frame);

	XR_EACH (variable, &variables)
		XR_PUSH(scope->arena, &scope->bindings,
			(struct xr_binding){ .name = variable->name,
					     .type = variable->type,
					     .is_parameter = variable->is_parameter,
					     .is_listed =
						     is_listed && !variable->is_extern && !variable->is_placeholder,
					     .variable = variable });
}

/* gcc gives the first statements the address of the entry, and their results hold where the probe has moved on to. */
static void go_back_over_entry_code(struct xr_arg_scope *scope)
{
	struct xr_frame *frame = &scope->frame;
	const struct xr_site *site = scope->site;
	uint64_t entry;

	if (frame->at_entry && xr_frame_is_by_gcc(frame) && xr_frame_entry(frame, &entry) && entry < frame->address &&
	    (scope->is_return || site->kind == XR_SITE_ENTRY || site->kind == XR_SITE_OFFSET || site->origin == entry))
		frame->address = entry;
}

static void bind_dwarf(struct xr_arg_scope *scope)
{
	const struct xr_site *site = scope->site;
	struct xr_frame *frame = &scope->frame;

	frame->at_inlined_entry = site->kind == XR_SITE_INLINED;
	frame->past_stack_check = site->kind == XR_SITE_ENTRY && site->object->kind == XR_OBJECT_USER &&
				  xr_is_go_code(site->object, site->address);
	frame->at_any_byte = site->kind == XR_SITE_OFFSET;
	xr_frames others = xr_frame_enter(frame, site->scope,
					  site->kind == XR_SITE_ENTRY ? XR_FRAME_OUTERMOST : XR_FRAME_INNERMOST);

	if (!xr_frame_is_described(frame))
		return;
	go_back_over_entry_code(scope);
	if (site->kind != XR_SITE_OFFSET && site->kind != XR_SITE_MARKER && !scope->is_return)
		frame->view = xr_view_of_line(frame->dwarf, frame->address, site->scope,
					      (struct xr_source_line){ site->file, site->line });
	scope->types = xr_frame_types(frame, scope->run->target);
	xr_find_progress(scope);
	frame->at_line = scope->progress == XR_AT_LINE;
	scope->has_prototype = !xr_frame_is_assembly(frame);
	scope->prototype = xr_frame_prototype(frame);
	/* A byte offset names no function of the source, so the variables of every one around it can be named. */
	XR_EACH (other, &others)
		bind_variables(scope, other, false);
	bind_variables(scope, frame, true);
}

/* BTF has one prototype for a name, as in the source, and no word on what the compiler did to it. */
static const char *why_btf_cannot_place(const struct xr_arg_scope *scope)
{
	const struct xr_symbol *symbol = scope->site->symbol;

	if (!scope->frame.at_entry)
		return "can be found from BTF only at the function's entry; give the DWARF with --with";
	if (scope->frame.is_clone)
		return "may have moved in this clone of the function, and BTF cannot say; give the DWARF with --with";
	if (xr_convention_of(scope->site->object)->stack_only_variants)
		return "is on the stack if the function is asmlinkage, and BTF cannot say; give the DWARF with --with";
	const char *banner = symbol->global ? NULL : xr_target_banner(scope->run->target);

	if (banner && strstr(banner, "clang version"))
		return "may have been dropped from this static function by clang, and BTF cannot say; give the DWARF "
		       "with --with";
	return NULL;
}

static size_t count_functions_named(const struct xr_symtab *symtab, const char *name)
{
	size_t count = 0;

	for (const struct xr_symbol *symbol = xr_symtab_family(symtab, name); symbol;
	     symbol = xr_symtab_family_next(symtab, symbol)) {
		enum xr_symbol_role role = xr_symbol_role(symbol->name);

		count += xr_symbol_is_code(symbol) && (role == XR_ROLE_WHOLE || role == XR_ROLE_CLONE);
	}
	return count;
}

static void bind_btf(struct xr_arg_scope *scope, const struct xr_btf *btf)
{
	const struct xr_site *site = scope->site;
	const char *name = xr_source_name(scope->arena, site->symbol->name);
	const enum xr_prototype_owner owner = xr_run_has(scope->run, XR_FORCE)
						      ? XR_OWN_PROTOTYPE
						      : xr_btf_prototype_owner(btf, site->object->symtab, site->symbol);
	struct xr_type function;

	if (count_functions_named(site->object->symtab, name) > 1 || owner == XR_DOUBTFUL_PROTOTYPE ||
	    !xr_btf_function(scope->arch, btf, name, &function))
		return;
	const char *why = why_btf_cannot_place(scope);

	scope->has_prototype = true;
	scope->may_have_namesakes_prototype = owner == XR_LIKELY_OWN_PROTOTYPE;
	scope->prototype = xr_type_prototype(scope->arena, function);
	for (size_t i = 0; i < scope->prototype.parameters.count; i++) {
		const struct xr_field *parameter = &scope->prototype.parameters.items[i];
		struct xr_binding binding = {
			.name = parameter->name, .type = parameter->type, .is_parameter = true, .is_listed = true
		};

		binding.location =
			why ? xr_location_missing(scope->arena, why)
			    : xr_parameter_location(scope->arena, xr_convention_of(site->object), &scope->prototype, i);
		if (*binding.name)
			XR_PUSH(scope->arena, &scope->bindings, binding);
	}
}

static void bind_marker(struct xr_arg_scope *scope)
{
	xr_marker_args args = xr_marker_args_of(scope->arena, scope->site);

	XR_EACH (binding, &scope->bindings)
		binding->is_listed = false;
	XR_EACH (arg, &args) {
		struct xr_binding binding = {
			.name = arg->name, .is_parameter = true, .is_listed = true, .marker = arg
		};
		struct xr_word word = { .base = XR_WORD_TEXT, .text = arg->fetch };
		const char *why = arg->problem ? xr_format(scope->arena, "cannot be read: %s", arg->problem) : NULL;

		if (why || !xr_builtin_type(scope->arch, arg->type, &binding.type)) {
			xr_builtin_type(scope->arch, "unsigned long", &binding.type);
			why = why ? why : "is not a whole integer, so it can be recorded only as it is";
		}
		binding.location = why ? xr_location_missing(scope->arena, why)
				       : xr_location_of_value(scope->arena, word, xr_type_size(binding.type));
		XR_PUSH(scope->arena, &scope->bindings, binding);
	}
}

struct xr_arg_scope xr_bare_scope(struct xr_arena *arena, struct xr_run *run, const struct xr_site *site,
				  bool is_return)
{
	return (struct xr_arg_scope){
		.run = run,
		.arena = arena,
		.site = site,
		.is_return = is_return,
		.arch = site->object->arch,
		.frame = { .arena = arena,
			   .object = site->object,
			   .address = frame_address(site),
			   .is_clone = !site->symbol || xr_symbol_role(site->symbol->name) != XR_ROLE_WHOLE },
		.types = { .target = run->target, .object = site->object },
	};
}

enum xr_code xr_arg_scope_open(struct xr_arena *arena, struct xr_run *run, const struct xr_site *site, bool is_return,
			       struct xr_arg_scope *out)
{
	struct xr_object *object = site->object;
	struct xr_btf *btf = NULL;

	*out = xr_bare_scope(arena, run, site, is_return);
	out->frame.at_entry = lands_at_entry(site);
	XR_TRY(xr_dwarf_of(run->target, object, &out->frame.dwarf, run->err));
	if (out->frame.dwarf)
		bind_dwarf(out);
	if (!out->has_prototype)
		XR_TRY(xr_btf_of(run->target, object, &btf, run->err));
	if (btf && site->symbol)
		bind_btf(out, btf);
	out->has_types = out->frame.dwarf || btf;
	if (site->kind == XR_SITE_MARKER)
		bind_marker(out);
	if (site->syscall && out->frame.at_entry && site->kind != XR_SITE_INLINED)
		XR_TRY(xr_bind_syscall(out));
	XR_EACH (binding, &out->bindings)
		xr_give_name(out, binding);
	return XR_OK;
}

const struct xr_binding *xr_find_binding(const struct xr_arg_scope *scope, const char *name)
{
	return xr_map_get(&scope->binding_by_name, name);
}

/* Registers and the stack have changed by the return, but a kernel may keep the argument registers of the entry. */
static xr_location location_at_return(struct xr_arg_scope *scope, const struct xr_binding *binding, xr_location entry)
{
	const struct xr_object *object = scope->site->object;
	xr_location saved = { 0 };

	XR_EACH (piece, &entry) {
		XR_PUSH(scope->arena, &saved, *piece);
		struct xr_word *word = &saved.items[saved.count - 1].word;

		if (word->base == XR_WORD_ADDRESS)
			continue;
		if (!binding->is_parameter)
			return xr_location_missing(scope->arena, "is gone once the function has returned");
		if (piece->kind == XR_PIECE_IMPLICIT_POINTER)
			return xr_location_missing(scope->arena, "is not passed to this copy of the function");
		if (word->base != XR_WORD_REGISTER)
			continue;
		if (object->kind == XR_OBJECT_USER ||
		    xr_kernel_has(scope->run->target, XR_FEATURE_ENTRY_ARGS_AT_RETURN) != XR_YES)
			return xr_location_missing(
				scope->arena, "is gone once the function has returned, and only the kprobes of Linux "
					      "6.9 and later keep it; record it in a probe on the entry");
		if (!xr_number_argument(scope, &saved.items[saved.count - 1],
					entry.count == 1 ? xr_type_size(binding->type) : piece->bits / 8))
			return xr_location_missing(scope->arena, "is not passed in a register, so it is not kept until "
								 "the return; record it in a probe on the entry");
	}
	return saved;
}

void xr_note_use_of_prototype(struct xr_arg_scope *scope)
{
	if (scope->may_have_namesakes_prototype)
		xr_arg_note(scope, XR_NOTE,
			    "if another file has a static function of this name that was inlined everywhere, this BTF "
			    "may have that one's prototype; the DWARF would tell");
}

struct xr_c_value xr_binding_value(struct xr_arg_scope *scope, const struct xr_binding *binding)
{
	struct xr_c_value value = {
		.text = binding->name, .type = binding->type, .location = binding->location, .user = binding->user
	};

	xr_note_use_of_prototype(scope);
	/* A marker's note gives a size and a sign, so any word may be a pointer. */
	value.untyped = binding->untyped || (binding->marker && xr_type_size(value.type) == scope->arch.abi->word_size);
	if (binding->variable) {
		value.location = xr_locate(&scope->frame, binding->variable);
		const char *why = xr_why_undeclared(scope, binding->variable, &value.location);

		why = why ? why : xr_why_place_is_stale(scope, binding->variable, value.type, &value.location);
		value.location = why ? xr_location_missing(scope->arena, why) : value.location;
	}
	if (scope->is_return)
		value.location = location_at_return(scope, binding, value.location);
	value.location = xr_location_by_number(scope, value.location);
	if (binding->variable && binding->variable->is_capture)
		xr_see_through_capture(scope, &value);
	return value;
}
