#include "uprobe/stepping.h"

#include "arch/idioms.h"
#include "uprobe/verdict.h"

enum {
	STEPPING_PAGE = 4096
};

struct xr_verdict xr_judge_stepping(const struct xr_object *object, uint64_t address)
{
	const struct xr_abi *abi = object->arch.abi;

	if (!abi->idioms->shuns_branches || !object->elf)
		return (struct xr_verdict){ 0 };
	struct xr_function_code code = xr_user_code_at(object, address);
	struct xr_instruction instruction = abi->decode(&code, 0);
	bool is_near = (instruction.transfer == XR_JUMPS || instruction.transfer == XR_CALLS) &&
		       instruction.branch_offset > -STEPPING_PAGE && instruction.branch_offset < STEPPING_PAGE;

	if (!is_near && !(instruction.transfer && instruction.is_conditional))
		return (struct xr_verdict){ 0 };
	return (struct xr_verdict){
		.judgement = XR_UNSAFE,
		.reason = XR_REASON_BAD_INSTRUCTION,
		.text = "under QEMU's emulation, a uprobe on this branch kills the program; probe another place, or "
			"use --force for a real machine",
	};
}
