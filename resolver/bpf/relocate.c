/* CO-RE relocations, by libbpf's rules: types and members are found by name, and must be of a like kind. */
#include "bpf/arithmetic.h"
#include "bpf/fit.h"

#include <inttypes.h>

enum {
	NAMES_SHOWN = 3,
	COST_OF_A_MATCH = 64,
};

/* An access held against one of the kernel's types. */
struct match {
	struct xr_bpf_outcome outcome;
	uint64_t bit_offset;
	struct xr_bpf_member member;
};

static bool is_met(const struct match *match)
{
	return match->outcome.verdict.answer == XR_NEED_MET;
}

static void set_value(struct match *match, uint64_t value)
{
	match->outcome.has_value = true;
	match->outcome.value = value;
}

static uint64_t kernel_size(const struct xr_bpf_fit *fit, struct xr_bpf_type type)
{
	return xr_bpf_size_of(type, fit->trial->target->arch.abi->word_size);
}

/* ---- Members ---- */

/* Offers `near` each name on the way, unless it is NULL. */
static bool find_member(struct xr_bpf_fit *fit, struct xr_bpf_type owner, const char *name, unsigned depth,
			struct xr_suggester *near, struct xr_bpf_member *out)
{
	if (!xr_bpf_has_members(owner) || depth > XR_BPF_MAX_DEPTH)
		return false;
	for (uint32_t i = 0; i < owner.record.item_count && xr_bpf_spend(&fit->budget, near ? COST_OF_A_MATCH : 1);
	     i++) {
		const char *own = xr_bpf_enumerator_name(owner, i);

		if (*own && near)
			xr_suggest_offer(near, own);
		if (*own && !xr_equal(own, name))
			continue;
		struct xr_bpf_member member = xr_bpf_member_at(owner, i);

		if (*own) {
			*out = member;
			return true;
		}
		if (find_member(fit, member.type, name, depth + 1, near, out)) {
			out->bit_offset += member.bit_offset;
			return true;
		}
	}
	return false;
}

static void explain_no_member(struct xr_bpf_fit *fit, struct xr_bpf_type owner, const char *name, struct match *match)
{
	XR_SCRATCH(scratch);
	struct xr_suggester near = { .wanted = name };
	struct xr_bpf_member none;

	find_member(fit, owner, name, 0, &near, &none);
	xr_strings names = xr_suggestions(scratch, &near);

	xr_bpf_flaw(fit, &match->outcome, XR_NEED_ABSENT, "%s has no member %s%s%s",
		    xr_bpf_type_name(scratch, &owner.record), name, names.count ? "; near names: " : "",
		    xr_join(scratch, &names, NAMES_SHOWN));
}

static void step_into(struct xr_bpf_fit *fit, const struct xr_bpf_step *step, struct xr_bpf_member *at,
		      struct match *match)
{
	const struct xr_btf *local = fit->object->btf;
	struct xr_bpf_type owner = at->type;

	if (!step->name) {
		uint32_t length = xr_bpf_array_length(owner); /* 0 for a flexible one */

		if (owner.record.kind != XR_BTF_ARRAY || (length && step->index >= length))
			xr_bpf_flaw(fit, &match->outcome, XR_NEED_MISTYPED, "%s is %s, which has no element %u",
				    at->name, xr_bpf_type_text(fit, owner.btf, owner.id), step->index);
		at->type = xr_bpf_inner_type(owner);
		match->bit_offset += step->index * kernel_size(fit, at->type) * 8;
	} else if (!find_member(fit, owner, step->name, 0, NULL, at)) {
		explain_no_member(fit, owner, step->name, match);
	} else if (!xr_bpf_members_are_alike(xr_bpf_type_of(local, step->type), at->type)) {
		xr_bpf_flaw(fit, &match->outcome, XR_NEED_MISTYPED, "%s is %s, but the object has it as %s", step->name,
			    xr_bpf_type_text(fit, at->type.btf, at->type.id), xr_bpf_type_text(fit, local, step->type));
	} else {
		match->bit_offset += at->bit_offset;
	}
}

static bool is_unsigned_or_pointer(struct xr_bpf_type type)
{
	return type.record.kind == XR_BTF_POINTER || (type.record.kind == XR_BTF_INT && !xr_bpf_is_signed(type));
}

/* libbpf gives a load or store the member's new size, unless that would lose a sign. */
static void check_direct_access(struct xr_bpf_fit *fit, const struct xr_bpf_access *access, struct xr_bpf_member member,
				struct match *match)
{
	enum xr_bpf_class class = xr_bpf_class_of(&fit->object->code.items[access->instruction]);
	bool is_load_or_store = class >= XR_BPF_LOAD && class <= XR_BPF_STORE;

	if (!is_load_or_store || !access->steps.count || member.bit_size || member.type.record.kind == XR_BTF_ARRAY)
		return;
	struct xr_bpf_type local = xr_bpf_type_of(fit->object->btf, access->steps.items[access->steps.count - 1].type);
	uint64_t before = xr_bpf_size_of(local, XR_BPF_WORD), now = kernel_size(fit, member.type);

	if (before != now && !(is_unsigned_or_pointer(local) && is_unsigned_or_pointer(member.type)))
		xr_bpf_flaw(fit, &match->outcome, XR_NEED_MISTYPED,
			    "%s has %" PRIu64 " bytes, but is accessed in place as %" PRIu64
			    ", and libbpf resizes only unsigned numbers and pointers",
			    member.name, now, before);
}

static void match_field(struct xr_bpf_fit *fit, const struct xr_bpf_access *access, struct xr_bpf_type root,
			struct match *match)
{
	struct xr_bpf_member at = { .name = root.record.name, .type = root };

	match->bit_offset = access->element * kernel_size(fit, root) * 8;
	for (size_t i = 0; i < access->steps.count && is_met(match); i++) {
		step_into(fit, &access->steps.items[i], &at, match);
		if (!i)
			match->outcome.start = match->bit_offset / 8;
	}
	if (!is_met(match))
		return;
	match->member = at;
	/* No test depends on how a bitfield is loaded and shifted, so those values are left open. */
	if (access->kind == XR_BPF_FIELD_OFFSET && !at.bit_size)
		set_value(match, match->bit_offset / 8);
	else if (access->kind == XR_BPF_FIELD_SIZE)
		set_value(match, kernel_size(fit, at.type));
	else if (access->kind == XR_BPF_FIELD_SIGNED)
		set_value(match, xr_bpf_is_signed(at.type));
	if (access->kind == XR_BPF_FIELD_OFFSET)
		check_direct_access(fit, access, at, match);
}

/* ---- Enumerators and whole types ---- */

static void match_enumerator(struct xr_bpf_fit *fit, const struct xr_bpf_access *access, struct xr_bpf_type type,
			     struct match *match)
{
	const char *name = access->steps.items->name;

	for (uint32_t i = 0; xr_bpf_is_enum(type) && i < type.record.item_count && xr_bpf_spend(&fit->budget, 1); i++) {
		if (!xr_bpf_same_name(name, xr_bpf_enumerator_name(type, i)))
			continue;
		uint64_t low = xr_bpf_item_word(&type.record, i, 1), high = xr_bpf_item_word(&type.record, i, 2);

		set_value(match,
			  type.record.kind == XR_BTF_ENUM64 ? high << 32 | low : (uint64_t)xr_sign_extend(low, 32));
		return;
	}
	xr_bpf_flaw(fit, &match->outcome, XR_NEED_ABSENT, "%s has no enumerator %s",
		    xr_bpf_type_name(fit->trial->arena, &type.record), xr_bpf_without_flavour(fit->trial->arena, name));
}

static void match_type(struct xr_bpf_fit *fit, const struct xr_bpf_access *access, struct xr_bpf_type type,
		       struct match *match)
{
	struct xr_bpf_type local = xr_bpf_type_of(fit->object->btf, access->type);

	if (!(access->kind == XR_BPF_TYPE_MATCHES ? xr_bpf_types_match : xr_bpf_types_are_alike)(local, type,
												 &fit->budget))
		xr_bpf_flaw(fit, &match->outcome, XR_NEED_MISTYPED, "the kernel's %s is of another kind", access->text);
	else if (access->kind == XR_BPF_TYPE_SIZE)
		set_value(match, kernel_size(fit, type));
}

/* ---- Choosing among the kernel's types of that name ---- */

static struct match match_candidate(struct xr_bpf_fit *fit, const struct xr_bpf_access *access,
				    const struct xr_bpf_candidate *candidate)
{
	struct xr_bpf_type type = xr_bpf_type_of(candidate->btf, candidate->id);
	struct match match = { 0 };

	if (xr_bpf_is_field_access(access))
		match_field(fit, access, type, &match);
	else if (xr_bpf_is_enumerator_access(access))
		match_enumerator(fit, access, type, &match);
	else
		match_type(fit, access, type, &match);
	if (is_met(&match) && xr_bpf_is_test(access))
		set_value(&match, 1);
	else if (is_met(&match) && access->kind == XR_BPF_TYPE_ID)
		set_value(&match, candidate->id);
	return match;
}

/* As libbpf does, this drops the candidates that do not match, for the later accesses to the type too. */
static struct match choose(struct xr_bpf_fit *fit, const struct xr_bpf_access *access, xr_bpf_candidates *candidates)
{
	struct match first = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < candidates->count && xr_bpf_spend(&fit->budget, COST_OF_A_MATCH); i++) {
		struct xr_bpf_candidate candidate = candidates->items[i];
		struct match match = match_candidate(fit, access, &candidate);

		if (!kept && (!i || is_met(&match)))
			first = match;
		if (!is_met(&match))
			continue;
		/* Two modules clash only if both are loaded, which no file says. */
		if (kept && candidate.btf == candidates->items->btf &&
		    (match.bit_offset != first.bit_offset || match.outcome.value != first.outcome.value)) {
			first.outcome.effect = XR_BPF_AT_ONCE;
			xr_bpf_flaw(
				fit, &first.outcome, XR_NEED_MISTYPED,
				"the kernel has two types of this name that disagree about it, so libbpf refuses it");
		}
		candidates->items[kept++] = candidate;
	}
	if (kept)
		candidates->count = kept;
	return first;
}

static enum xr_code fit_access(struct xr_bpf_fit *fit, const struct xr_bpf_access *access, struct xr_map *by_type,
			       struct xr_bpf_outcome *out)
{
	struct xr_arena *arena = fit->trial->arena;
	struct xr_btf_record root = xr_btf_record(fit->object->btf, access->type);
	void **slot = xr_map_slot(arena, by_type, &access->type, sizeof(access->type));

	root.name = xr_bpf_without_flavour(arena, root.name);
	if (!*slot) {
		*slot = XR_NEW(arena, xr_bpf_candidates, 1);
		XR_TRY(xr_bpf_find_candidates(fit, root.kind, root.name, *slot));
	}
	struct match match = choose(fit, access, *slot);

	*out = match.outcome;
	if (!((xr_bpf_candidates *)*slot)->count)
		xr_bpf_flaw(fit, out, XR_NEED_ABSENT, "there is no %s, unless in a module that was not given",
			    xr_bpf_type_name(arena, &root));
	if (out->effect == XR_BPF_AT_ONCE || !fit->budget)
		return XR_OK;
	if (out->verdict.answer == XR_NEED_MET) {
		xr_bpf_find_misread(fit, access, match.member, out);
		return XR_OK;
	}
	out->has_value = xr_bpf_is_test(access) || access->kind == XR_BPF_TYPE_ID || access->kind == XR_BPF_TYPE_SIZE;
	out->value = 0;
	if (xr_bpf_is_test(access))
		out->verdict = (struct xr_need_verdict){ .answer = XR_NEED_MET };
	else if (out->has_value)
		xr_bpf_flaw(fit, out, XR_NEED_UNDECIDED, "%s; libbpf gives 0 for its %s, which the program may expect",
			    out->verdict.why, access->kind == XR_BPF_TYPE_ID ? "number" : "size");
	return XR_OK;
}

enum xr_code xr_bpf_fit_accesses(struct xr_bpf_fit *fit)
{
	struct xr_map by_type = { 0 };

	XR_EACH (access, &fit->object->accesses) {
		struct xr_bpf_outcome *outcome = &fit->outcomes[access - fit->object->accesses.items];

		if (access->kind == XR_BPF_TYPE_LOCAL_ID)
			continue;
		if (access->kind == XR_BPF_UNKNOWN_ACCESS) {
			outcome->effect = XR_BPF_AT_ONCE;
			xr_bpf_flaw(fit, outcome, XR_NEED_UNDECIDED, "this kind of CO-RE relocation is not known");
		} else if (!*xr_btf_record(fit->object->btf, access->type).name) {
			outcome->effect = XR_BPF_AT_ONCE;
			xr_bpf_flaw(fit, outcome, XR_NEED_MISTYPED, "libbpf cannot look up a type that has no name");
		} else if (fit->kernel) {
			XR_TRY(fit_access(fit, access, &by_type, outcome));
		} else {
			xr_bpf_lacks_btf(fit, outcome);
		}
	}
	return XR_OK;
}
