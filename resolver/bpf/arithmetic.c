#include "bpf/arithmetic.h"

static bool compute_in(const struct xr_bpf_instruction *instruction, unsigned bits, uint64_t a, uint64_t b,
		       uint64_t *out)
{
	unsigned operation = instruction->code >> 4, shift = b & (bits - 1);
	bool extends_sign = operation == XR_BPF_MOVE &&
			    (instruction->offset == 8 || instruction->offset == 16 || instruction->offset == 32);
	const uint64_t results[] = {
		[XR_BPF_ADD] = a + b,
		[XR_BPF_SUBTRACT] = a - b,
		[XR_BPF_MULTIPLY] = a * b,
		[XR_BPF_DIVIDE] = b ? a / b : 0,
		[XR_BPF_OR] = a | b,
		[XR_BPF_AND] = a & b,
		[XR_BPF_SHIFT_LEFT] = a << shift,
		[XR_BPF_SHIFT_RIGHT] = a >> shift,
		[XR_BPF_NEGATE] = -a,
		[XR_BPF_REMAINDER] = b ? a % b : a,
		[XR_BPF_XOR] = a ^ b,
		[XR_BPF_MOVE] = extends_sign ? (uint64_t)xr_sign_extend(b, (unsigned)instruction->offset) : b,
		[XR_BPF_SHIFT_SIGNED] = (uint64_t)(xr_sign_extend(a, bits) >> shift),
	};

	/* Any other offset makes a division signed, or a move a cast between address spaces. */
	if (operation >= XR_COUNT(results) || (instruction->offset && !extends_sign))
		return false;
	*out = results[operation];
	return true;
}

bool xr_bpf_compute(const struct xr_bpf_instruction *instruction, uint64_t a, uint64_t b, uint64_t *out)
{
	if (xr_bpf_class_of(instruction) == XR_BPF_COMPUTE)
		return compute_in(instruction, 64, a, b, out);
	if (!compute_in(instruction, 32, (uint32_t)a, (uint32_t)b, out))
		return false;
	*out = (uint32_t)*out;
	return true;
}

bool xr_bpf_compare(const struct xr_bpf_instruction *instruction, uint64_t a, uint64_t b, bool *is_taken)
{
	unsigned bits = xr_bpf_class_of(instruction) == XR_BPF_JUMP ? 64 : 32, condition = instruction->code >> 4;
	int64_t signed_a = xr_sign_extend(a, bits), signed_b = xr_sign_extend(b, bits);

	a = (uint64_t)signed_a; /* extending both keeps their unsigned order too */
	b = (uint64_t)signed_b;
	const bool results[] = {
		[0x0] = true,
		[0x1] = a == b,
		[0x2] = a > b,
		[0x3] = a >= b,
		[0x4] = (a & b) != 0,
		[0x5] = a != b,
		[0x6] = signed_a > signed_b,
		[0x7] = signed_a >= signed_b,
		[0xa] = a < b,
		[0xb] = a <= b,
		[0xc] = signed_a < signed_b,
		[0xd] = signed_a <= signed_b,
	};

	*is_taken = condition < XR_COUNT(results) && results[condition];
	return condition < XR_COUNT(results);
}
