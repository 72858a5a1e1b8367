/* Whether what a program reads at a hook is there, and is what its file takes it for. */
#include "attach/trial.h"
#include "spec/argument.h"

#include <inttypes.h>

enum {
	NAMES_SHOWN = 24,
	WIDEST_LOAD = 8,
};

/* ---- Declared types ---- */

/* C lets a pointer to a struct stand for one to its first member, as sockets do. */
static bool begins_with(struct xr_type outer, const char *name)
{
	XR_SCRATCH(scratch);

	for (unsigned depth = 0; depth < XR_MAX_TYPE_DEPTH; depth++) {
		struct xr_type_info info = xr_type_resolve(outer);

		if (!xr_kind_has_members(info.kind))
			return false;
		if (xr_equal(info.name, name))
			return true;
		xr_fields members = xr_type_members(scratch, info.self);

		if (!members.count)
			return false;
		outer = members.items->type;
	}
	return false;
}

static bool begins_with_text(struct xr_type outer)
{
	XR_SCRATCH(scratch);
	struct xr_type_info info = xr_type_resolve(outer);

	for (unsigned depth = 0; depth < XR_MAX_TYPE_DEPTH && xr_kind_has_members(info.kind); depth++) {
		xr_fields members = xr_type_members(scratch, info.self);

		if (!members.count)
			return false;
		info = xr_type_resolve(members.items->type);
	}
	return info.kind == XR_TYPE_ARRAY && xr_type_size(info.target) == 1;
}

static enum xr_code pointee_fits(struct xr_trial *trial, const struct xr_type_name *declared, struct xr_type actual,
				 bool *out)
{
	struct xr_type_info pointee = xr_type_resolve(actual);
	/* A flavour, as in task_struct___old, stands for the type without it. */
	const char *flavour = strstr(declared->name, "___");
	const char *name =
		flavour ? xr_strndup(trial->arena, declared->name, (size_t)(flavour - declared->name)) : declared->name;
	struct xr_type whole;
	bool found;

	/* Pointers to void and to bytes are made to be cast, but not one to a string. */
	*out = pointee.kind == XR_TYPE_VOID || begins_with(actual, name) ||
	       (pointee.kind == XR_TYPE_INTEGER && pointee.size == 1 &&
		!xr_equal(xr_type_text(trial->arena, actual), "const char"));
	if (*out || !xr_kind_has_members(pointee.kind))
		return XR_OK;
	XR_TRY(xr_trial_find_type(
		trial, xr_format(trial->arena, "%s %s", declared->kind == XR_TYPE_UNION ? "union" : "struct", name),
		NULL, &whole, &found));
	/* An address is cast to that of its family; and 6.19 gave the general one a twin. */
	*out = (found && begins_with(whole, pointee.name)) ||
	       (xr_starts_with(name, "sockaddr") && xr_starts_with(pointee.name, "sockaddr"));
	return XR_OK;
}

static bool is_measure(const char *type)
{
	return xr_ends_with(type, "size_t") || xr_ends_with(type, "off_t") || xr_equal(type, "sector_t");
}

/* Only what would be misread fails: integers of any width pass for each other, and a word for a pointer. */
static enum xr_code type_fits(struct xr_trial *trial, const char *c_type, struct xr_type type, bool *out)
{
	struct xr_type_info actual = xr_type_resolve(type);
	unsigned word = type.arch.abi->word_size;
	struct xr_type_name declared;
	struct xr_type builtin;

	*out = true;
	if (actual.kind == XR_TYPE_UNKNOWN || !xr_type_name_parse(trial->arena, c_type, strlen(c_type), &declared))
		return XR_OK;
	bool is_builtin = declared.kind == XR_TYPE_TYPEDEF && xr_builtin_type(type.arch, declared.name, &builtin);

	if (!declared.pointers)
		*out = actual.kind != XR_TYPE_POINTER || !is_builtin || xr_type_size(builtin) >= word;
	else if (actual.kind != XR_TYPE_POINTER && actual.kind != XR_TYPE_ARRAY)
		*out = xr_type_size(type) >= word && !is_measure(xr_type_describe(type).name);
	else if (declared.pointers == 1 && xr_kind_has_members(declared.kind))
		return pointee_fits(trial, &declared, actual.target, out);
	else if (declared.pointers == 1 && xr_equal(declared.name, "char"))
		*out = !xr_kind_has_members(xr_type_resolve(actual.target).kind) || begins_with_text(actual.target);
	return XR_OK;
}

static enum xr_code try_value(struct xr_trial *trial, const struct xr_need_read *read, const char *subject,
			      struct xr_type type)
{
	struct xr_type_info pointer = xr_type_resolve(type);
	bool fits = true;

	/* The saved registers of a system call are the same in every release. */
	if (read->has_fixed_offsets && pointer.kind == XR_TYPE_POINTER &&
	    xr_kind_has_members(xr_type_resolve(pointer.target).kind) &&
	    !xr_equal(xr_type_resolve(pointer.target).name, "pt_regs"))
		xr_trial_report(trial, XR_STATUS_UNVERIFIED,
				"%s is %s, and what is read at fixed offsets from it is not checked", subject,
				xr_type_text(trial->arena, type));
	if (read->c_type)
		XR_TRY(type_fits(trial, read->c_type, type, &fits));
	if (!fits)
		xr_trial_fail(trial, XR_STATUS_TYPE_CHANGED, "%s is read as %s, but is %s", subject, read->c_type,
			      xr_type_text(trial->arena, type));
	return fits && read->path.count ? xr_try_path(trial, subject, type, &read->path) : XR_OK;
}

/* ---- Parameters ---- */

static const char *prototype_text(const struct xr_trial *trial)
{
	return xr_signature_text(trial->arena, &trial->out->signature, trial->out->hook);
}

static void keep_signature(struct xr_trial *trial, const struct xr_prototype *prototype)
{
	struct xr_signature *signature = &trial->out->signature;

	*signature = (struct xr_signature){ .known = true,
					    .return_type = xr_type_text(trial->arena, prototype->result),
					    .variadic = prototype->variadic };
	XR_EACH (parameter, &prototype->parameters)
		XR_PUSH(trial->arena, &signature->parameters,
			(struct xr_parameter){ parameter->name, xr_type_text(trial->arena, parameter->type) });
}

static enum xr_code try_result(struct xr_trial *trial, const struct xr_need_read *read,
			       const struct xr_prototype *prototype)
{
	if (xr_type_resolve(prototype->result).kind != XR_TYPE_VOID)
		return try_value(trial, read, "the result", prototype->result);
	xr_trial_fail(trial, XR_STATUS_ARG_UNAVAILABLE, "the result is read, but there is none: %s",
		      prototype_text(trial));
	return XR_OK;
}

static uint64_t position_of(const struct xr_need_read *read, const xr_fields *parameters)
{
	if (read->kind != XR_READ_NAME)
		return read->position;
	XR_EACH (parameter, parameters)
		if (xr_equal(parameter->name, read->name))
			return (uint64_t)(parameter - parameters->items);
	return UINT64_MAX;
}

static bool follows_wide_parameter(const struct xr_trial *trial, const xr_fields *parameters, size_t position)
{
	for (size_t i = 0; i < position; i++)
		if (xr_type_size(parameters->items[i].type) > trial->object->arch.abi->word_size)
			return true;
	return false;
}

/* A kprobe's program is given the registers alone. */
static bool is_past_registers(const struct xr_trial *trial, const struct xr_need_read *read)
{
	enum xr_need_kind kind = trial->need->kind;

	return read->kind == XR_READ_POSITION && (kind == XR_NEED_KPROBE || kind == XR_NEED_KPROBE_MULTI) &&
	       read->position >= trial->object->arch.abi->kernel_calls->argument_register_count;
}

static enum xr_code try_parameter(struct xr_trial *trial, const struct xr_need_read *read,
				  const struct xr_prototype *prototype)
{
	const struct xr_need *need = trial->need;
	const xr_fields *parameters = &prototype->parameters;
	uint64_t position = position_of(read, parameters);
	bool result_follows = need->kind == XR_NEED_LSM ||
			      (need->kind == XR_NEED_FENTRY && (need->is_return || need->changes_result));

	if (read->kind == XR_READ_RESULT || (result_follows && position == parameters->count))
		return try_result(trial, read, prototype);
	if (is_past_registers(trial, read) && (position < parameters->count || prototype->variadic)) {
		xr_trial_fail(trial, XR_STATUS_ARG_UNAVAILABLE, "arg%" PRIu64 " is read, but is passed on the stack",
			      position);
		return XR_OK;
	}
	if (position >= parameters->count) {
		if (read->kind == XR_READ_NAME)
			xr_trial_fail(trial, XR_STATUS_MISSING, "there is no parameter %s: %s", read->name,
				      prototype_text(trial));
		else if (!prototype->variadic)
			xr_trial_fail(trial, XR_STATUS_ARG_UNAVAILABLE, "arg%" PRIu64 " is read, but there is none: %s",
				      position, prototype_text(trial));
		return XR_OK;
	}
	const struct xr_field *parameter = &parameters->items[position];
	const char *subject =
		read->kind == XR_READ_NAME ? read->name : xr_format(trial->arena, "arg%" PRIu64, position);

	if (read->kind == XR_READ_NAME || !follows_wide_parameter(trial, parameters, (size_t)position))
		return try_value(trial, read, subject, parameter->type);
	xr_trial_report(trial, XR_STATUS_UNVERIFIED,
			"%s follows a parameter that is wider than a register, so it may not be %s", subject,
			*parameter->name ? parameter->name : "the parameter of that position");
	return XR_OK;
}

enum xr_code xr_try_parameters(struct xr_trial *trial, const struct xr_prototype *prototype)
{
	keep_signature(trial, prototype);
	XR_EACH (read, &trial->need->reads) {
		trial->line = read->line ? read->line : trial->need->line;
		XR_TRY(try_parameter(trial, read, prototype));
	}
	return XR_OK;
}

/* ---- The fields of a record ---- */

static const struct xr_record_field *field_read(const struct xr_need_read *read, const xr_record_fields *fields)
{
	if (read->kind == XR_READ_NAME)
		return xr_record_field_named(fields, read->name);
	if (read->kind != XR_READ_BYTES)
		return read->position < fields->count ? &fields->items[read->position] : NULL;
	XR_EACH (field, fields)
		if (read->position - field->offset < field->size || (!field->size && read->position >= field->offset))
			return field;
	return NULL;
}

static void fail_without_field(struct xr_trial *trial, const struct xr_need_read *read, const xr_record_fields *fields)
{
	xr_strings names = { 0 };

	for (size_t i = XR_COUNT(xr_common_fields); i < fields->count; i++)
		XR_PUSH(trial->arena, &names, fields->items[i].name);
	xr_trial_fail(trial, read->kind == XR_READ_NAME ? XR_STATUS_MISSING : XR_STATUS_ARG_UNAVAILABLE,
		      "%s has no field %s; it has %s", trial->out->hook,
		      read->kind == XR_READ_NAME
			      ? read->name
			      : xr_format(trial->arena, "%s %" PRIu64,
					  read->kind == XR_READ_BYTES ? "at byte" : "number", read->position),
		      names.count ? xr_join(trial->arena, &names, NAMES_SHOWN) : "only the common ones");
}

static bool is_among(const xr_strings *names, const char *name)
{
	XR_EACH (other, names)
		if (xr_equal(*other, name))
			return true;
	return false;
}

/*
 * People call fields what they like, so the file's name for the bytes counts only if the event has it too, or the file
 * has the event's name for other bytes. A relocated name is the kernel's own, but system calls have no struct each.
 */
static bool is_other_field(const struct xr_trial *trial, const struct xr_need_read *read,
			   const struct xr_record_field *field)
{
	if (!read->name || xr_equal(read->name, field->name))
		return false;
	return read->is_relocated ? !xr_starts_with(trial->out->hook, "syscalls:")
				  : is_among(&read->all_names, field->name);
}

static void try_bytes(struct xr_trial *trial, const struct xr_need_read *read, const struct xr_record_field *field,
		      const xr_record_fields *fields)
{
	const struct xr_record_field *meant = read->name ? xr_record_field_named(fields, read->name) : NULL;
	bool overruns = field->size && read->size > field->offset + field->size - read->position;
	/* A narrower read gets a number's low bytes only where those come first. */
	bool is_low_part =
		read->position - field->offset == (trial->object->arch.big_endian ? field->size - read->size : 0);

	if (overruns && read->size > WIDEST_LOAD)
		xr_trial_report(trial, XR_STATUS_UNVERIFIED,
				"%" PRIu64 " bytes are copied from byte %" PRIu64
				", and what is read of them is not checked",
				read->size, read->position);
	else if (field < fields->items + XR_COUNT(xr_common_fields))
		xr_trial_fail(trial, XR_STATUS_ARG_UNAVAILABLE,
			      "%s is read, but BPF programs do not get the common fields", field->name);
	else if (meant && meant != field)
		xr_trial_fail(trial, XR_STATUS_FIELD_MOVED,
			      "%s is read at byte %" PRIu64 ", which is in %s; it is at byte %u", meant->name,
			      read->position, field->name, meant->offset);
	else if (meant && xr_field_is_array(field) && read->start != field->offset)
		xr_trial_fail(trial, XR_STATUS_FIELD_MOVED, "%s is read from byte %" PRIu64 ", but is at byte %u",
			      field->name, read->start, field->offset);
	else if (is_other_field(trial, read, field))
		xr_trial_fail(trial, XR_STATUS_FIELD_MOVED,
			      "%s is read at byte %" PRIu64 ", which is in %s; the event has no such field", read->name,
			      read->position, field->name);
	else if (!read->is_relocated && field->size && (overruns || (!xr_field_is_array(field) && !is_low_part)))
		xr_trial_fail(trial, XR_STATUS_FIELD_MOVED,
			      "%" PRIu64 " bytes are read at byte %" PRIu64 ", but %s has %u at byte %u", read->size,
			      read->position, field->name, field->size, field->offset);
}

/* A tracer that numbers the fields takes as many bytes from the record as the type that it was told has. */
static bool bytes_fit(const struct xr_trial *trial, const char *c_type, const struct xr_record_field *field)
{
	struct xr_arch arch = trial->object->arch;
	struct xr_type number;

	if (strstr(c_type, "_loc ") || strstr(field->type, "_loc "))
		return xr_starts_with(c_type, "__data_loc ") && xr_starts_with(field->type, "__data_loc ");
	if (xr_builtin_type(arch, c_type, &number))
		return !field->size || xr_type_size(number) <= field->size;
	return !xr_field_is_array(field) && field->size >= arch.abi->word_size;
}

static enum xr_code try_field(struct xr_trial *trial, const struct xr_need_read *read,
			      const struct xr_record_field *field)
{
	struct xr_type type;
	bool found = false;

	if (read->kind == XR_READ_FIELD_NUMBER && read->c_type && !bytes_fit(trial, read->c_type, field)) {
		xr_trial_fail(trial, XR_STATUS_TYPE_CHANGED, "%s is read as %s, but is %s", field->name, read->c_type,
			      field->type);
		return XR_OK;
	}
	if ((read->c_type || read->path.count) && !xr_field_is_array(field))
		XR_TRY(xr_trial_find_type(trial, field->type, read->path.count ? *read->path.items : NULL, &type,
					  &found));
	if (found)
		return try_value(trial, read, field->name, type);
	if (read->path.count)
		xr_trial_report(trial, XR_STATUS_UNVERIFIED, "members of %s are read, but these files do not have %s",
				field->name, field->type);
	return XR_OK;
}

/* Where a read lands, for a later kernel to be held against. */
static void keep_field(struct xr_trial *trial, const struct xr_need_read *read, const struct xr_record_field *field)
{
	struct xr_arg value = { .source = xr_format(trial->arena, "byte %" PRIu64, read->position),
				.c_type = field->type };

	XR_PUSH(trial->arena, &value.members,
		(struct xr_member_step){ trial->out->hook, field->name, field->type, field->offset * UINT64_C(8) });
	XR_PUSH(trial->arena, &trial->out->values, value);
}

enum xr_code xr_try_fields(struct xr_trial *trial, struct xr_static_event *event)
{
	struct xr_signature *signature = &trial->out->signature;
	xr_record_fields fields = { 0 };

	XR_TRY(xr_load_event_fields(trial->run->target, event, trial->run->err));
	for (size_t i = 0; i < XR_COUNT(xr_common_fields); i++)
		XR_PUSH(trial->arena, &fields, xr_common_fields[i]);
	XR_EACH (field, &event->fields)
		XR_PUSH(trial->arena, &fields, *field);
	trial->out->hook = xr_format(trial->arena, "%s:%s", event->group, event->name);
	*signature = (struct xr_signature){ .known = event->has_all_fields, .return_type = "void" };
	XR_EACH (field, &event->fields)
		XR_PUSH(trial->arena, &signature->parameters, (struct xr_parameter){ field->name, field->type });
	XR_EACH (read, &trial->need->reads) {
		const struct xr_record_field *field = field_read(read, &fields);

		trial->line = read->line ? read->line : trial->need->line;
		if (!field && event->has_all_fields)
			fail_without_field(trial, read, &fields);
		else if (!field)
			xr_trial_doubt(trial, "these files do not show every field of an event");
		else if (read->kind != XR_READ_BYTES)
			XR_TRY(try_field(trial, read, field));
		if (field && read->kind == XR_READ_BYTES) {
			try_bytes(trial, read, field, &fields);
			if (!read->is_relocated)
				keep_field(trial, read, field);
		}
	}
	return XR_OK;
}
