#include "bpftrace/values.h"

struct xr_script_value xr_give_up(struct xr_script_walk *walk, const char *text, const char *why)
{
	if (!walk->is_rehearsal)
		xr_script_cannot_read(walk->script, text, walk->at[-1].line, why);
	return (struct xr_script_value){ .origin = XR_FROM_FOREIGN };
}

static xr_strings path_of(struct xr_arena *arena, const struct xr_path_step *last)
{
	xr_strings path = { 0 };

	if (last) {
		XR_RESERVE(arena, &path, last->length);
		path.count = last->length;
	}
	for (; last; last = last->before)
		path.items[last->length - 1] = xr_strdup(arena, last->member);
	return path;
}

static const char *dotted(struct xr_arena *arena, const char *head, const struct xr_path_step *last)
{
	return last ? xr_format(arena, "%s.%s", dotted(arena, head, last->before), last->member) : head;
}

void xr_add_read(struct xr_script_walk *walk, const struct xr_script_value *value, const char *c_type)
{
	struct xr_arena *kept = walk->script->arena;
	struct xr_need_read read = value->read;
	XR_SCRATCH(scratch);
	const char *key =
		xr_format(scratch, "%d %u %d %s %s", read.kind, (unsigned)read.position, read.has_fixed_offsets,
			  c_type ? c_type : "", dotted(scratch, read.name ? read.name : "", value->path));
	bool is_guarded = walk->is_guarded || value->is_guarded;

	if (is_guarded)
		xr_give_up(walk, "comptime", "the arguments that are read under such a test are not checked");
	if (is_guarded || walk->is_rehearsal || !xr_set_add(walk->arena, &value->probe->has_read, key))
		return;
	read.name = xr_strdup(kept, read.name);
	read.c_type = xr_strdup(kept, c_type);
	read.path = path_of(kept, value->path);
	read.line = walk->at[-1].line;
	XR_PUSH(walk->arena, &value->probe->reads, read);
}

void xr_add_typed_read(struct xr_script_walk *walk, const struct xr_script_value *value, const char *c_type)
{
	if (value->origin == XR_FROM_READ && !value->path && !value->is_derived)
		xr_add_read(walk, value, c_type);
}

void xr_add_member(struct xr_script_walk *walk, const struct xr_script_value *value)
{
	struct xr_arena *kept = walk->script->arena;
	XR_SCRATCH(scratch);

	if (walk->is_rehearsal)
		return;
	struct xr_need need = { .kind = XR_NEED_MEMBER,
				.text = xr_strdup(kept, dotted(scratch, value->type, value->path)),
				.line = walk->at[-1].line,
				.name = xr_strdup(kept, value->type),
				.path = path_of(kept, value->path),
				.optional = walk->is_guarded || value->is_guarded };

	if (value->path) {
		xr_set_add(walk->arena, &walk->read_types, value->type);
		xr_script_need(walk->script, need);
	} else {
		XR_PUSH(walk->arena, &walk->bare_types, need);
	}
}

void xr_add_name(struct xr_script_walk *walk, enum xr_need_kind kind, const char *text, const char *name, unsigned line)
{
	struct xr_arena *kept = walk->script->arena;

	if (!walk->is_rehearsal)
		xr_script_need(walk->script, (struct xr_need){ .kind = kind,
							       .text = xr_strdup(kept, text),
							       .line = line,
							       .name = xr_strdup(kept, name),
							       .optional = walk->is_guarded });
}

struct xr_script_value xr_typed_value(struct xr_script_walk *walk, const char *type)
{
	if (xr_map_get(&walk->script->own_types, type))
		return xr_give_up(walk, type,
				  "the script defines it, and that layout is not held against the kernel's");
	struct xr_script_value value = { .origin = XR_FROM_TYPED, .type = type };

	xr_add_member(walk, &value);
	return value;
}

struct xr_script_value xr_member_value(struct xr_script_walk *walk, struct xr_script_value value, const char *member)
{
	size_t length = value.path ? value.path->length + 1 : 1;

	if (value.origin == XR_FROM_FOREIGN)
		return value;
	if (value.origin == XR_FROM_ARGS)
		return (struct xr_script_value){ XR_FROM_READ, value.probe,
						 .read = { .kind = XR_READ_NAME, .name = member } };
	if (value.origin == XR_FROM_UNKNOWN)
		return xr_give_up(walk,
				  xr_format(walk->arena, "%s.%s", value.variable ? value.variable : "(...)", member),
				  "the type that has this member could not be told");
	if (length > XR_MAX_MEMBER_PATH || xr_map_get(&walk->script->scanner.defines, member))
		return xr_give_up(walk, member,
				  length > XR_MAX_MEMBER_PATH ? "the path to this member is too long"
							      : "a #define is not expanded");
	value.path = xr_memdup(walk->arena, &(struct xr_path_step){ member, value.path, length },
			       sizeof(struct xr_path_step));
	return value;
}
