/* libbpf moves an access to its member's new place, but does not ask whether the program still reads it rightly. */
#include "bpf/fit.h"

#include <inttypes.h>

static uint64_t place_in_unit(struct xr_bpf_type type, uint32_t bit_offset)
{
	uint64_t bits = xr_bpf_size_of(type, XR_BPF_WORD) * 8;

	return bits ? bit_offset % bits : 0;
}

/* C lets a pointer to a struct stand for one to its first member. */
static bool begins_with(struct xr_bpf_type outer, const char *name, unsigned depth, size_t *budget)
{
	if (!xr_bpf_has_members(outer) || depth > XR_BPF_MAX_DEPTH)
		return false;
	if (xr_bpf_same_name(outer.record.name, name))
		return true;
	for (uint32_t i = 0; i < outer.record.item_count && xr_bpf_spend(budget, 1); i++) {
		struct xr_bpf_member member = xr_bpf_member_at(outer, i);

		if (!member.bit_offset && begins_with(member.type, name, depth + 1, budget))
			return true;
	}
	return false;
}

/* The object may declare only the members that it reads, so the kernel's struct of its name says what it begins with.
 */
static bool points_elsewhere(struct xr_bpf_fit *fit, struct xr_bpf_type local, struct xr_bpf_type kernel)
{
	struct xr_bpf_type meant = xr_bpf_inner_type(local), actual = xr_bpf_inner_type(kernel);

	if (!xr_bpf_has_members(meant) || !xr_bpf_has_members(actual) || !*meant.record.name || !*actual.record.name ||
	    begins_with(actual, meant.record.name, 0, &fit->budget))
		return false;
	uint32_t whole = xr_btf_find(fit->kernel, meant.record.kind,
				     xr_bpf_without_flavour(fit->trial->arena, meant.record.name), 0);

	return whole && !begins_with(xr_bpf_type_of(fit->kernel, whole), actual.record.name, 0, &fit->budget);
}

void xr_bpf_find_misread(struct xr_bpf_fit *fit, const struct xr_bpf_access *access, struct xr_bpf_member member,
			 struct xr_bpf_outcome *out)
{
	if (access->kind != XR_BPF_FIELD_OFFSET || !access->steps.count || access->is_shifted)
		return;
	const struct xr_bpf_step *step = &access->steps.items[access->steps.count - 1];
	struct xr_bpf_type local = xr_bpf_type_of(fit->object->btf, step->type);
	uint64_t size = xr_bpf_size_of(local, XR_BPF_WORD);

	out->size = xr_bpf_size_of(member.type, XR_BPF_WORD);
	if (step->bit_size != member.bit_size ||
	    (step->bit_size &&
	     place_in_unit(local, step->bit_offset) != place_in_unit(member.type, member.bit_offset))) {
		xr_bpf_flaw(
			fit, out, XR_NEED_MISTYPED,
			"%s has other bits than the object takes it to have; BPF_CORE_READ_BITFIELD follows a bitfield",
			member.name);
	} else if ((local.record.kind == XR_BTF_INT || xr_bpf_is_enum(local)) && size != out->size) {
		out->effect = XR_BPF_IF_COPIED;
		xr_bpf_flaw(fit, out, XR_NEED_MISTYPED, "%s has %" PRIu64 " bytes, but is copied as %" PRIu64,
			    member.name, out->size, size);
	} else if (local.record.kind == XR_BTF_POINTER && points_elsewhere(fit, local, member.type)) {
		out->effect = XR_BPF_IF_FOLLOWED;
		xr_bpf_flaw(fit, out, XR_NEED_MISTYPED, "%s is %s, but is followed as %s", member.name,
			    xr_bpf_type_text(fit, member.type.btf, member.type.id),
			    xr_bpf_type_text(fit, local.btf, local.id));
	}
}
