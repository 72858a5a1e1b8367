/*
 * x86, through Zydis. The kernel judges an instruction by its first opcode byte, and for a VEX or EVEX
 * instruction that is the byte after the prefix: so it mistakes some vector instructions for others.
 */
#include "arch/encoding.h"
#include "arch/x86_common.h"

#include <Zydis/Zydis.h>

enum opcode {
	POP_ES = 0x07,
	TWO_BYTE_ESCAPE = 0x0f,
	POP_SS = 0x17,
	POP_DS = 0x1f,
	MOV_TO_SEGMENT = 0x8e,
	FAR_CALL = 0x9a,
	INT3 = 0xcc,
	INT = 0xcd,
	INTO = 0xce,
	IRET = 0xcf,
	CALL = 0xe8,
	JMP = 0xe9,
	FAR_JMP = 0xea,
	SHORT_JMP = 0xeb,
	INT1 = 0xf1,
	HLT = 0xf4,
	CLI = 0xfa,
	STI = 0xfb,
	INDIRECT_GROUP = 0xff,
};

#define INTERRUPT "an interrupt or trap"
#define MISTAKEN "a vector instruction that the kernel mistakes for another"

static bool is_vector(const ZydisDecodedInstruction *decoded)
{
	return decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX ||
	       decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
}

static uint8_t first_opcode_byte(const ZydisDecodedInstruction *decoded)
{
	return decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT || is_vector(decoded) ? decoded->opcode
										     : TWO_BYTE_ESCAPE;
}

/* The byte after 0f, or -1. */
static int second_opcode_byte(const ZydisDecodedInstruction *decoded)
{
	return decoded->opcode_map == ZYDIS_OPCODE_MAP_0F && !is_vector(decoded) ? decoded->opcode : -1;
}

static bool is_between(int opcode, int first, int last)
{
	return opcode >= first && opcode <= last;
}

static bool is_jump(const ZydisDecodedInstruction *decoded)
{
	uint8_t opcode = first_opcode_byte(decoded);

	return opcode == JMP || opcode == SHORT_JMP || is_between(opcode, 0x70, 0x7f) ||
	       is_between(second_opcode_byte(decoded), 0x80, 0x8f);
}

static bool is_loop(uint8_t opcode)
{
	return is_between(opcode, 0xe0, 0xe3);
}

/* A load of ss holds back the trap that would end the step. The kernel has pop ds down as pop ss. */
static bool is_taken_for_ss_load(const ZydisDecodedInstruction *decoded)
{
	uint8_t opcode = first_opcode_byte(decoded);

	return opcode == POP_DS || (opcode == MOV_TO_SEGMENT && decoded->raw.modrm.reg == 2);
}

static const char *indirect_refusal(const ZydisDecodedInstruction *decoded)
{
	uint8_t operation = decoded->raw.modrm.reg;

	if (operation == 3 || operation == 5)
		return "a far call or jump";
	if ((operation == 2 || operation == 4) &&
	    (decoded->raw.modrm.mod != 3 || decoded->address_width != decoded->stack_width))
		return "a call or jump through memory";
	return NULL;
}

static const char *kprobe_refusal(const ZydisDecodedInstruction *decoded, unsigned older)
{
	uint8_t opcode = first_opcode_byte(decoded);
	int second = second_opcode_byte(decoded);
	bool is_undefined = second == 0x0b || second == 0xb9 || second == 0xff; /* ud2, ud1, ud0 */
	bool refuses_all_traps = !(older & XR_TAKES_SOME_TRAPS);

	if (opcode == INT3 ||
	    (refuses_all_traps && (opcode == INT || opcode == INTO || opcode == INT1 || is_undefined)))
		return INTERRUPT;
	if (older & XR_STEPS_BRANCHES)
		return NULL;
	if (opcode == IRET)
		return "a return from an interrupt";
	if (opcode == FAR_CALL || opcode == FAR_JMP)
		return "a far call or jump";
	if (second == 0x01 && decoded->raw.modrm.mod == 3 && decoded->raw.modrm.reg == 0)
		return "a virtualisation call";
	return opcode == INDIRECT_GROUP ? indirect_refusal(decoded) : NULL;
}

static bool has_prefix(const ZydisDecodedInstruction *decoded, const char *prefixes)
{
	for (size_t i = 0; i < decoded->raw.prefix_count; i++)
		if (strchr(prefixes, decoded->raw.prefixes[i].value))
			return true;
	return false;
}

/* Only a vector instruction can have one of these opcodes in 64-bit code. */
static bool is_32_bit_only(uint8_t opcode)
{
	static const uint8_t opcodes[] = { 0x06, 0x0e, 0x16, 0x1e, 0x27, 0x2f, 0x37, 0x3f, 0x60,
					   0x61, 0x62, 0x82, 0x9a, 0xd4, 0xd5, 0xd6, 0xea };

	return memchr(opcodes, opcode, sizeof(opcodes)) != NULL;
}

static const char *uprobe_refusal(const ZydisDecodedInstruction *decoded)
{
	uint8_t opcode = first_opcode_byte(decoded);
	bool is_port_access =
		is_between(opcode, 0x6c, 0x6f) || is_between(opcode, 0xe4, 0xe7) || is_between(opcode, 0xec, 0xef);

	if (has_prefix(decoded, "\xf0\x26\x2e\x36\x3e"))
		return "one with a lock, es, cs, ss or ds prefix";
	if (is_between(opcode, INT3, IRET) || opcode == INT1)
		return INTERRUPT;
	if (is_port_access || opcode == HLT || opcode == CLI || opcode == STI)
		return "a privileged instruction";
	if (opcode == POP_ES || opcode == POP_SS)
		return "a load of a segment register";
	if (decoded->stack_width == 64 && is_32_bit_only(opcode))
		return MISTAKEN;
	/* The kernel takes a vector instruction with such an opcode, but then runs it as a jump. */
	if ((is_jump(decoded) || opcode == CALL) && (is_vector(decoded) || has_prefix(decoded, "\x66")))
		return "a call or jump with an operand size prefix";
	return NULL;
}

/* Those that kprobes emulate instead of stepping. */
static bool is_emulated(const ZydisDecodedInstruction *decoded)
{
	static const uint8_t opcodes[] = { 0x9c, 0x9d, 0xc2, 0xc3, 0xca, 0xcb, CALL, CLI, STI };
	uint8_t opcode = first_opcode_byte(decoded);

	return is_jump(decoded) || is_loop(opcode) || memchr(opcodes, opcode, sizeof(opcodes));
}

/* A call through a fixed address, which the kernel makes direct at boot if it is a paravirt operation. */
static bool may_be_paravirt_call(const ZydisDecodedInstruction *decoded)
{
	return first_opcode_byte(decoded) == INDIRECT_GROUP && decoded->raw.modrm.reg == 2 &&
	       decoded->raw.modrm.mod == 0 &&
	       (decoded->raw.modrm.rm == 5 ||
		(decoded->raw.modrm.rm == 4 && decoded->raw.sib.base == 5 && decoded->raw.sib.index == 4));
}

/* From the bytes, since Zydis 4.0 reads it in the host's byte order. */
static uint32_t immediate_of(const ZydisDecodedInstruction *decoded, const uint8_t *bytes)
{
	return (uint32_t)xr_load_uint(bytes + decoded->raw.imm[0].offset, decoded->raw.imm[0].size / 8U, false);
}

static enum xr_transfer transfer_of(const ZydisDecodedInstruction *decoded)
{
	bool is_direct = decoded->raw.imm[0].is_relative;

	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return is_direct ? XR_CALLS : XR_CALLS_INDIRECTLY;
	case ZYDIS_MNEMONIC_JMP:
		return is_direct ? XR_JUMPS : XR_JUMPS_INDIRECTLY;
	case ZYDIS_MNEMONIC_RET:
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
		return XR_RETURNS;
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_INT:
		return XR_CALLS_KERNEL;
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_HLT:
		return XR_TRAPS;
	default:
		return is_direct ? XR_JUMPS : XR_FALLS_THROUGH;
	}
}

static void find_transfer(struct xr_instruction *instruction, const ZydisDecodedInstruction *decoded,
			  const uint8_t *bytes)
{
	instruction->transfer = transfer_of(decoded);
	instruction->is_conditional = instruction->transfer == XR_JUMPS && decoded->mnemonic != ZYDIS_MNEMONIC_JMP;
	if (decoded->raw.imm[0].is_relative)
		xr_set_branch(instruction, instruction->transfer, immediate_of(decoded, bytes),
			      decoded->raw.imm[0].size, 1, decoded->length);
}

static struct xr_instruction judge(const ZydisDecodedInstruction *decoded, const uint8_t *bytes,
				   const struct xr_function_code *code)
{
	struct xr_instruction instruction = {
		.length = decoded->length,
		.inert = decoded->mnemonic == ZYDIS_MNEMONIC_NOP || decoded->mnemonic == ZYDIS_MNEMONIC_ENDBR64 ||
			 decoded->mnemonic == ZYDIS_MNEMONIC_ENDBR32,
		.is_replaceable = !code->user && may_be_paravirt_call(decoded),
	};

	if (is_taken_for_ss_load(decoded))
		instruction.refusal = "a load of a segment register";
	else
		instruction.refusal = code->user ? uprobe_refusal(decoded) : kprobe_refusal(decoded, code->older);

	if (!is_vector(decoded)) {
		find_transfer(&instruction, decoded, bytes);
	} else if (instruction.refusal) {
		instruction.refusal = MISTAKEN;
	} else if (!code->user && !(code->older & XR_STEPS_BRANCHES) && is_emulated(decoded)) {
		instruction.harm = "it is " MISTAKEN ", and emulates wrongly";
	}
	return instruction;
}

/* Xen and KVM mark an instruction for emulation with ud2 and their name. The kernel reads it all as one. */
static size_t emulation_prefix_length(struct xr_bytes bytes)
{
	enum {
		LENGTH = 5
	};

	return xr_bytes_start_with(bytes, "\x0f\x0bxen", LENGTH) || xr_bytes_start_with(bytes, "\x0f\x0bkvm", LENGTH)
		       ? LENGTH
		       : 0;
}

static struct xr_instruction decode(const struct xr_function_code *code, size_t offset, ZydisMachineMode mode,
				    ZydisStackWidth stack_width)
{
	struct xr_bytes bytes = xr_slice_from(code->bytes, offset);
	size_t prefix = emulation_prefix_length(bytes);
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, mode, stack_width);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	if (!bytes.size || ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes.data + prefix,
								     bytes.size - prefix, &decoded)))
		return (struct xr_instruction){ 0 };
	if (prefix)
		return (struct xr_instruction){ .length = (uint8_t)(prefix + decoded.length),
						.refusal = "one that the hypervisor emulates" };
	return judge(&decoded, bytes.data, code);
}

struct xr_instruction xr_x86_64_decode_any(const struct xr_function_code *code, size_t offset)
{
	return decode(code, offset, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
}

struct xr_instruction xr_x86_64_decode(const struct xr_function_code *code, size_t offset)
{
	struct xr_instruction common = xr_x86_64_decode_common(xr_slice_from(code->bytes, offset));

	return common.length ? common : xr_x86_64_decode_any(code, offset);
}

struct xr_instruction xr_i386_decode(const struct xr_function_code *code, size_t offset)
{
	return decode(code, offset, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
}
