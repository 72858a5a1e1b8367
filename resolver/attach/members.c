/* Types by name, and the members that are read from them. BTF comes first, as it is what the tracers read. */
#include "attach/trial.h"
#include "spec/argument.h"

enum {
	MACRO_DEPTH = 3
};

struct query {
	enum xr_type_kind kind;
	const char *name, *member;
	struct xr_type type;
	bool found, saw_types;
};

static bool find_member(struct xr_type owner, const char *name, struct xr_field *out)
{
	XR_SCRATCH(scratch);
	xr_fields members = xr_type_named_members(scratch, xr_type_resolve(owner).self);

	XR_EACH (member, &members)
		if (xr_equal(member->name, name)) {
			*out = *member;
			return true;
		}
	return false;
}

static void offer(struct query *query, struct xr_type type)
{
	struct xr_field member;

	if (!query->found || (query->member && find_member(type, query->member, &member)))
		query->type = type;
	query->found = true;
}

static enum xr_code search_object(struct xr_trial *trial, struct xr_object *object, struct query *query)
{
	static const enum xr_btf_kind kinds[] = { [XR_TYPE_STRUCT] = XR_BTF_STRUCT,
						  [XR_TYPE_UNION] = XR_BTF_UNION,
						  [XR_TYPE_ENUM] = XR_BTF_ENUM,
						  [XR_TYPE_TYPEDEF] = XR_BTF_TYPEDEF };
	struct xr_run *run = trial->run;
	struct xr_type_definition definition;
	struct xr_dwarf *dwarf = NULL;
	struct xr_btf *btf;

	XR_TRY(xr_btf_of(run->target, object, &btf, run->err));
	for (uint32_t id = 0; btf && (id = xr_btf_find(btf, kinds[query->kind], query->name, id));)
		offer(query, (struct xr_type){ .arch = object->arch, .btf = btf, .id = id });
	if (!btf)
		XR_TRY(xr_dwarf_of(run->target, object, &dwarf, run->err));
	if (dwarf) {
		XR_TRY(xr_find_type(&(struct xr_type_scope){ .target = run->target, .object = object }, query->kind,
				    query->name, &definition, run->err));
		if (definition.search != XR_TYPE_ABSENT)
			offer(query, definition.type);
		if (definition.search == XR_TYPE_AMBIGUOUS)
			offer(query, definition.rival);
	}
	/* A module has only some of the kernel's types. */
	if (object == run->target->main || !run->target->main)
		query->saw_types |= btf || dwarf;
	return XR_OK;
}

/* No index says which module has a type, so each is opened until one does. The judge stands for none. */
static enum xr_code search_modules(struct xr_trial *trial, struct query *query)
{
	struct xr_need_judge *judge = trial->judge;
	const char *key = xr_format(trial->arena, "%d %s", query->kind, query->name);
	void *home = xr_map_get(&judge->homes, key);
	struct xr_object *module = NULL;

	if (home)
		return home == judge ? XR_OK : search_object(trial, home, query);
	XR_SCRATCH(scratch);
	xr_strings names = xr_target_module_names(scratch, trial->run->target);

	for (size_t i = 0; i < names.count && !query->found; i++) {
		XR_TRY(xr_target_module(trial->run->target, names.items[i], &module, trial->run->err));
		if (module)
			XR_TRY(search_object(trial, module, query));
	}
	xr_map_put(trial->arena, &judge->homes, key, query->found ? (void *)module : judge);
	return XR_OK;
}

static enum xr_code search(struct xr_trial *trial, struct query *query)
{
	struct xr_object *main = trial->run->target->main;

	if (trial->object)
		XR_TRY(search_object(trial, trial->object, query));
	if (!query->found && main != trial->object && main)
		XR_TRY(search_object(trial, main, query));
	return query->found ? XR_OK : search_modules(trial, query);
}

enum xr_code xr_trial_find_type(struct xr_trial *trial, const char *text, const char *member, struct xr_type *out,
				bool *found)
{
	struct xr_type_name name;

	*found = false;
	if (!xr_type_name_parse(trial->arena, text, strlen(text), &name))
		return XR_OK;
	struct query query = { .kind = name.kind, .name = name.name, .member = member };

	query.found = name.kind == XR_TYPE_TYPEDEF && xr_builtin_type(trial->run->target->arch, name.name, &query.type);
	if (!query.found)
		XR_TRY(search(trial, &query));
	*found = query.found;
	*out = query.type;
	for (unsigned i = 0; i < name.pointers; i++)
		*out = xr_pointer_to(*out);
	return XR_OK;
}

static void explain_no_type(struct xr_trial *trial, const struct query *query, const char *text)
{
	if (!query->saw_types)
		xr_trial_lacks_types(trial);
	else if (trial->need->has_headers)
		xr_trial_report(trial, XR_STATUS_UNVERIFIED, "these files do not have %s; it may come from a header",
				text);
	else
		xr_trial_fail(trial, XR_STATUS_MISSING, "there is no %s%s", text, xr_unless_in_module);
}

/* Headers name inner members by macros that keep the last word, as sk_family for __sk_common.skc_family. */
static bool may_be_macro(struct xr_type owner, const char *ending, unsigned depth)
{
	XR_SCRATCH(scratch);
	xr_fields members = xr_type_named_members(scratch, owner);

	XR_EACH (member, &members) {
		struct xr_type_info inner = xr_type_resolve(member->type);

		if ((depth && xr_ends_with(member->name, ending)) ||
		    (depth < MACRO_DEPTH && xr_kind_has_members(inner.kind) &&
		     may_be_macro(inner.self, ending, depth + 1)))
			return true;
	}
	return false;
}

static void explain_no_member(struct xr_trial *trial, struct xr_type owner, const char *name)
{
	XR_SCRATCH(scratch);
	const char *text = xr_type_text(trial->arena, owner), *ending = *name ? strchr(name + 1, '_') : NULL;
	xr_likelies likelies = xr_likely_members(scratch, NULL, owner, name);
	bool has_lineage = likelies.count && likelies.items->release;

	if (trial->need->has_headers && !has_lineage && ending && may_be_macro(owner, ending, 0)) {
		xr_trial_report(trial, XR_STATUS_UNVERIFIED,
				"%s has no member %s, but a header's macro may stand for one", text, name);
		return;
	}
	xr_trial_fail(trial, XR_STATUS_MISSING, "%s has no member %s%s", text, name,
		      xr_likely_advice(scratch, &likelies));
	XR_PUSH(trial->arena, &trial->out->search.missing_members,
		(struct xr_missing_member){ text, name, xr_likely_names(trial->arena, &likelies) });
}

static struct xr_type_info innermost(struct xr_type type)
{
	struct xr_type_info info = xr_type_resolve(type);

	for (unsigned i = 0; i < XR_MAX_TYPE_DEPTH && (info.kind == XR_TYPE_POINTER || info.kind == XR_TYPE_ARRAY); i++)
		info = xr_type_resolve(info.target);
	return info;
}

enum xr_code xr_try_path(struct xr_trial *trial, const char *subject, struct xr_type type, const xr_strings *path)
{
	struct xr_text source = { .arena = trial->arena };
	struct xr_arg value = { .c_type = xr_type_text(trial->arena, type) };

	xr_text_add(&source, subject);
	XR_EACH (name, path) {
		struct xr_type_info owner = innermost(type);
		struct query whole = { .kind = owner.kind, .name = owner.name, .member = *name, .type = owner.self };
		struct xr_field member;

		if (!xr_kind_has_members(owner.kind)) {
			xr_trial_fail(trial, XR_STATUS_TYPE_CHANGED, "%s is %s, which has no member %s",
				      xr_text_string(&source), value.c_type, *name);
			return XR_OK;
		}
		if (owner.incomplete)
			XR_TRY(search(trial, &whole));
		if (owner.incomplete && !whole.found) {
			explain_no_type(trial, &whole, xr_type_text(trial->arena, owner.self));
			return XR_OK;
		}
		if (!find_member(whole.type, *name, &member)) {
			explain_no_member(trial, whole.type, *name);
			return XR_OK;
		}
		type = member.type;
		value.c_type = xr_type_text(trial->arena, type);
		XR_PUSH(trial->arena, &value.members,
			(struct xr_member_step){ xr_type_text(trial->arena, whole.type), *name, value.c_type,
						 member.bit_offset });
		xr_text_format(&source, ".%s", *name);
	}
	value.source = xr_text_string(&source);
	XR_PUSH(trial->arena, &trial->out->values, value);
	return XR_OK;
}

enum xr_code xr_try_member(struct xr_trial *trial)
{
	const struct xr_need *need = trial->need;
	struct xr_type_name name;

	if (!xr_type_name_parse(trial->arena, need->name, strlen(need->name), &name)) {
		xr_trial_fail(trial, XR_STATUS_INVALID, "'%s' is not a type", need->name);
		return XR_OK;
	}
	struct query query = { .kind = name.kind,
			       .name = name.name,
			       .member = need->path.count ? *need->path.items : NULL };

	XR_TRY(search(trial, &query));
	if (query.found)
		XR_TRY(xr_try_path(trial, need->name, query.type, &need->path));
	else
		explain_no_type(trial, &query, need->name);
	if (trial->out->values.count)
		trial->out->hook = need->name;
	else if (trial->out->flaws.count && trial->out->flaws.items->is_fatal)
		trial->out->reach = XR_FINDS_NOTHING;
	return XR_OK;
}
