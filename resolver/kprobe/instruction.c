#include "kprobe/instruction.h"

#include "kernel/features.h"
#include "kprobe/boot_patches.h"
#include "object/embedded_data.h"
#include "object/relocate.h"

enum {
	HALFWORD = 2,
	WORD = 4,	 /* an instruction, where all have one length */
	LOOK_BACK = 128, /* how far back an instruction can make another one refused */
	LOOK_AHEAD = 96, /* how far to seek an offset that works */
	MAX_LENGTH = 16,
};

/* A function's first instructions as they are once the kernel has booted. */
struct listing {
	const struct xr_function *function;
	struct xr_function_code code;
	uint64_t base;		  /* the address of code.bytes */
	bool walks;		  /* boundaries are found by decoding from the start */
	struct xr_range ops_slot; /* ftrace's pointer for the next function, which lies just before that */
};

static void find_ops_slot(struct listing *listing, uint64_t address)
{
	const struct xr_function *function = listing->function;
	uint64_t end = function->extent.end, lead = function->rules->ftrace_record_lead;

	if (lead && end - address <= LOOK_AHEAD + lead && end - listing->base >= lead &&
	    xr_table_has(function->object, XR_TABLE_FTRACE, end - lead))
		listing->ops_slot = (struct xr_range){ end - lead, end };
}

/* The kernel decodes the pointer as it would code, to find where instructions start. */
static void fill_ops_slot(const struct listing *listing, uint8_t *copy, size_t size)
{
	const struct xr_object *vmlinux = xr_vmlinux(listing->function->target);
	struct xr_range slot = listing->ops_slot;
	uint64_t idle_ops = UINT64_MAX << 32;

	if (vmlinux)
		xr_object_address_of(vmlinux, "ftrace_nop_ops", &idle_ops);
	if (slot.end - listing->base <= size)
		xr_store_uint(copy + (slot.start - listing->base), (size_t)(slot.end - slot.start),
			      listing->code.big_endian, idle_ops);
}

static struct listing list_up_to(struct xr_arena *scratch, const struct xr_function *function, uint64_t address)
{
	const struct xr_object *object = function->object;
	struct listing listing = {
		.function = function,
		.code = { .bytes = function->code,
			  .big_endian = object->arch.big_endian,
			  .thumb = function->thumb,
			  .elf_flags = object->elf ? object->elf->flags : 0,
			  .older = function->older },
		.base = function->extent.start,
		.walks = function->rules->variable_length || function->thumb,
	};

	bool rewrites_sites = function->rules->disable_ftrace_site && function->has_ftrace_site &&
			      (!function->rules->thumb_witness || function->thumb);

	find_ops_slot(&listing, address);
	if (!rewrites_sites && !listing.ops_slot.end)
		return listing;

	size_t size = (size_t)XR_MIN(function->code.size, address - listing.base + LOOK_AHEAD + MAX_LENGTH);
	uint8_t *copy = xr_memdup(scratch, function->code.data, size);
	struct xr_range rest = { listing.base, listing.base + size };

	if (listing.ops_slot.end)
		fill_ops_slot(&listing, copy, size);
	for (uint64_t site; rewrites_sites && xr_ftrace_site_in(function, rest, &site);
	     rest.start = site + function->rules->ftrace_site_size)
		if (site >= listing.base)
			function->rules->disable_ftrace_site(copy + (site - listing.base), (size_t)(rest.end - site),
							     object->arch.big_endian);
	listing.code.bytes = (struct xr_bytes){ copy, size };
	return listing;
}

static struct xr_instruction decode(const struct listing *listing, uint64_t address)
{
	if (address - listing->base >= listing->code.bytes.size)
		return (struct xr_instruction){ 0 };
	return listing->function->object->arch.abi->decode(&listing->code, (size_t)(address - listing->base));
}

static bool is_data(const struct listing *listing, uint64_t address)
{
	return xr_is_embedded_data(listing->function->object, listing->function->extent.start, address);
}

/* 0 if what is there cannot be decoded. */
static unsigned step(const struct listing *listing, uint64_t address)
{
	if (!listing->walks)
		return WORD;
	return is_data(listing, address) ? HALFWORD : decode(listing, address).length;
}

/* The start of the instruction that holds `address`; false if something before it cannot be decoded. */
static bool find_start(const struct listing *listing, uint64_t address, uint64_t *out)
{
	struct xr_range *decoded = &listing->function->object->tables->decoded;

	*out = listing->walks ? listing->base : address & ~(uint64_t)(WORD - 1);
	if (listing->walks && decoded->start == listing->base && decoded->end <= address)
		*out = XR_MAX(*out, decoded->end);
	while (*out < address) {
		unsigned length = step(listing, *out);

		/* It stays behind, since a refusal looks back for a place that works. */
		if (address - *out >= LOOK_AHEAD)
			*decoded = (struct xr_range){ listing->base, *out };
		if (!length)
			return false;
		if (length > address - *out)
			break;
		*out += length;
	}
	return true;
}

static struct xr_verdict refusal(enum xr_judgement judgement, enum xr_reason reason, const char *text)
{
	return (struct xr_verdict){ .judgement = judgement, .reason = reason, .text = text };
}

static struct xr_verdict judge_ftrace_site(const struct xr_function *function, uint64_t address)
{
	uint64_t site;

	if (!function->has_ftrace_site ||
	    !xr_ftrace_site_in(function, (struct xr_range){ address, address + 1 }, &site) ||
	    address < xr_ftrace_location(function, site))
		return (struct xr_verdict){ 0 };
	if (address != xr_ftrace_location(function, site))
		return refusal(
			XR_UNSAFE, XR_REASON_FTRACE_SITE,
			"is part of the function's ftrace site, which the kernel overwrites when tracing starts");
	switch (xr_kernel_has(function->target, XR_FEATURE_KPROBES_ON_FTRACE)) {
	case XR_NO:
		return refusal(XR_REJECT, XR_REASON_FTRACE_SITE,
			       "is the function's ftrace site, and this kernel lacks CONFIG_KPROBES_ON_FTRACE");
	case XR_CANNOT_TELL:
		return xr_verdict_needs_kernel();
	default:
		return (struct xr_verdict){ 0 };
	}
}

/* The kernel finds an indirect call's type check from its trap, a fixed way past each of its two loads. */
static bool is_cfi_check(const struct xr_object *object, uint64_t address, unsigned length)
{
	return (length == 6 && xr_table_has(object, XR_TABLE_CFI_TRAPS, address + 12)) ||
	       (length == 4 && xr_table_has(object, XR_TABLE_CFI_TRAPS, address + 6));
}

static struct xr_verdict judge_tables(const struct xr_object *object, uint64_t address)
{
	static const struct {
		enum xr_table_kind table;
		enum xr_reason reason;
		const char *text;
	} rules[] = {
		{ XR_TABLE_JUMP_LABELS, XR_REASON_PATCHED_SITE,
		  "is a static key's jump, which the kernel rewrites as it runs" },
		{ XR_TABLE_STATIC_CALLS, XR_REASON_PATCHED_SITE,
		  "is a static call, which the kernel rewrites as it runs" },
		{ XR_TABLE_BUGS, XR_REASON_BAD_INSTRUCTION, "is the trap of a BUG or WARN" },
		{ XR_TABLE_EXCEPTIONS, XR_REASON_BAD_INSTRUCTION,
		  "may fault on purpose, and has an exception table entry" },
	};

	for (size_t i = 0; i < XR_COUNT(rules); i++)
		if (xr_table_has(object, rules[i].table, address))
			return refusal(XR_REJECT, rules[i].reason, rules[i].text);
	return (struct xr_verdict){ 0 };
}

/* The instruction at `address` as it is on a processor that takes every replacement near it. */
static struct xr_instruction decode_patched(const struct listing *listing, uint64_t address,
					    const xr_boot_patches *patches)
{
	uint8_t bytes[LOOK_BACK + MAX_LENGTH];
	struct listing patched = *listing;

	patched.base = address - XR_MIN(address - listing->base, (uint64_t)LOOK_BACK);

	struct xr_bytes built = xr_slice_from(listing->code.bytes, patched.base - listing->base);

	patched.code.bytes = (struct xr_bytes){ bytes, XR_MIN(built.size, sizeof(bytes)) };
	if (!built.size)
		return (struct xr_instruction){ 0 };
	memcpy(bytes, built.data, patched.code.bytes.size);
	XR_EACH (patch, patches) {
		struct xr_bytes replacement = xr_object_bytes(listing->function->object, patch->replacement);

		for (size_t i = 0; i < XR_MIN(replacement.size, patch->replacement_length); i++)
			if (patch->address + i - patched.base < patched.code.bytes.size)
				bytes[patch->address + i - patched.base] = replacement.data[i];
	}
	return decode(&patched, address);
}

static struct xr_verdict judge_kind(const struct listing *listing, uint64_t address, struct xr_instruction built)
{
	XR_SCRATCH(scratch);
	const struct xr_function *function = listing->function;
	struct xr_range near = { listing->walks ? address
						: address - XR_MIN(address - listing->base, (uint64_t)LOOK_BACK),
				 address + 1 };
	/* Nothing is patched up to the ftrace site, which spares most probes the search. */
	bool in_prologue = function->has_ftrace_site && address <= function->ftrace_site &&
			   function->ftrace_site - listing->base <= MAX_LENGTH;
	xr_boot_patches patches =
		in_prologue ? (xr_boot_patches){ 0 } : xr_boot_patches_in(scratch, function->object, near);
	bool is_paravirt = false, all_single = true;

	XR_EACH (patch, &patches) {
		if (listing->walks && patch->address != address)
			return refusal(XR_REJECT, XR_REASON_PATCHED_SITE,
				       "lies within code that the kernel rewrites at boot to suit the processor");
		all_single &= patch->length == WORD;
		is_paravirt |= listing->walks && built.is_replaceable;
	}
	if (is_paravirt) /* always made a direct call, or inlined */
		return (struct xr_verdict){ 0 };

	struct xr_instruction patched = patches.count ? decode_patched(listing, address, &patches) : built;

	if (built.refusal && built.is_replaceable && !patched.refusal)
		return refusal(
			XR_UNKNOWN, XR_REASON_PROCESSOR,
			"the processor decides: an exclusive or acquiring load, and the 128 bytes after it, can be "
			"probed only where the kernel patches in newer instructions at boot, as on Armv8.3");
	if (built.refusal)
		return xr_verdict_of(function->arena, XR_REJECT, XR_REASON_BAD_INSTRUCTION,
				     "is an instruction that kprobes will not take (%s)", built.refusal);
	/* A lone load that becomes an acquiring one works round an erratum, which few processors have. */
	if (patched.refusal && patched.is_replaceable && all_single)
		return refusal(XR_UNKNOWN, XR_REASON_PROCESSOR,
			       "the processor decides: the 128 bytes after a read of a device are refused where an "
			       "erratum makes the kernel patch that at boot");
	if (patched.refusal)
		return xr_verdict_of(
			function->arena, XR_REJECT, XR_REASON_PATCHED_SITE,
			"is rewritten at boot, on most processors, to an instruction that kprobes will not "
			"take (%s)",
			patched.refusal);
	return (struct xr_verdict){ 0 };
}

/* Whether loading a module changes the word that holds `address`. It reads all of the section's relocations. */
static bool is_relocated(const struct xr_object *object, uint64_t address)
{
	return object->kind == XR_OBJECT_MODULE && object->elf &&
	       xr_is_relocated(object->elf, address & ~(uint64_t)(WORD - 1));
}

/* The kernel decodes data as it would code, so its answer for a module's pointer depends on the load address. */
static struct xr_verdict judge_data(const struct listing *listing, uint64_t address, const char *text)
{
	struct xr_instruction as_code = decode(listing, address);
	bool refused = as_code.refusal || !as_code.length || is_relocated(listing->function->object, address);

	return refusal(refused ? XR_REJECT : XR_UNSAFE, XR_REASON_NOT_TEXT, text);
}

static struct xr_verdict judge_emulator(const struct xr_function *function, const char *name)
{
	const struct xr_object *vmlinux = xr_vmlinux(function->target);

	if (!vmlinux || !xr_object_has_code(vmlinux))
		return xr_verdict_needs_kernel();

	const struct xr_symbol *symbol = xr_symtab_family(vmlinux->symtab, name);

	if (!symbol || !function->rules->emulator_is_broken(
			       xr_slice_head(xr_object_bytes(vmlinux, symbol->address),
					     xr_object_symbol_end(vmlinux, symbol) - symbol->address)))
		return (struct xr_verdict){ 0 };
	return xr_verdict_of(function->arena, XR_UNSAFE, XR_REASON_BAD_INSTRUCTION,
			     "is not safe to probe: this kernel's %s overwrites r7 while it needs it, and oopses; "
			     "building the kernel with -ffixed-r7 mends that",
			     name);
}

/*
 * A 64-bit kernel's modules are too far from the detours to be optimised, but many 32-bit ones load them beside their
 * text. ftrace handles a probe on its own call.
 */
static bool is_misoptimised(const struct xr_function *function, uint64_t address, struct xr_instruction instruction)
{
	const struct xr_object *vmlinux = xr_vmlinux(function->target);
	uint64_t site;

	return function->rules->optimises_calls_wrongly && instruction.transfer == XR_CALLS &&
	       (function->object == vmlinux || function->object->arch.abi->word_size == 4) &&
	       (!vmlinux || xr_symtab_family(vmlinux->symtab, "optimized_callback")) &&
	       !xr_ftrace_site_in(function, (struct xr_range){ address, address + 1 }, &site);
}

/* At a boundary. The text of a refusal lacks its subject. */
static struct xr_verdict judge_start(const struct listing *listing, uint64_t address)
{
	const struct xr_function *function = listing->function;
	struct xr_verdict verdict = judge_ftrace_site(function, address);

	xr_verdict_merge(&verdict, judge_tables(function->object, address));
	if (verdict.judgement == XR_REJECT)
		return verdict;
	if (is_data(listing, address))
		return judge_data(
			listing, address,
			"is data within the function, such as a constant or a jump table, which a probe would corrupt");
	if (xr_range_holds(listing->ops_slot, address))
		return judge_data(listing, address,
				  "is where ftrace keeps a pointer for the next function, which a probe would corrupt");

	struct xr_instruction instruction = decode(listing, address);

	xr_verdict_merge(&verdict, judge_kind(listing, address, instruction));
	if (verdict.judgement == XR_REJECT)
		return verdict;
	if (!instruction.length)
		return refusal(XR_REJECT, XR_REASON_BAD_INSTRUCTION, "holds no valid instruction");
	if (is_cfi_check(function->object, address, instruction.length))
		return refusal(XR_REJECT, XR_REASON_BAD_INSTRUCTION,
			       "is part of the CFI check before an indirect call");
	if (instruction.harm)
		return xr_verdict_of(function->arena, XR_UNSAFE, XR_REASON_BAD_INSTRUCTION, "is not safe to probe: %s",
				     instruction.harm);
	if (is_misoptimised(function, address, instruction))
		return refusal(XR_UNSAFE, XR_REASON_BAD_INSTRUCTION,
			       "is a call, on which an optimised probe can crash this kernel when it is disabled");
	if (instruction.emulator)
		xr_verdict_merge(&verdict, judge_emulator(function, instruction.emulator));
	return verdict;
}

/* Whether a byte of a fixed-length instruction may be another in the running kernel. */
static bool is_unsettled(const struct listing *listing, uint64_t address)
{
	const struct xr_object *object = listing->function->object;
	uint64_t start = address & ~(uint64_t)(WORD - 1);
	unsigned index = (unsigned)(address - start), shift = 8 * (object->arch.big_endian ? WORD - 1 - index : index);
	uint32_t bits = decode(listing, start).address_bits;

	if (xr_table_has(object, XR_TABLE_JUMP_LABELS, start))
		return true;
	if (object->kind == XR_OBJECT_MODULE)
		return (shift < 16 || bits >> shift) && is_relocated(object, start);
	return (bits >> shift & 0xff) && xr_kernel_has(listing->function->target, XR_FEATURE_KASLR) != XR_NO;
}

/* The kernel reads other instructions' operands as the opcodes of this word and the one before. */
static bool takes_misaligned(const struct listing *listing, uint64_t start, uint64_t address)
{
	uint64_t opcode = address + (listing->code.big_endian ? 0 : WORD - 1);
	struct listing shifted = *listing;
	struct xr_bytes from_before = xr_object_bytes(listing->function->object, address - WORD);

	if (address - listing->base < WORD && from_before.data) {
		shifted.base = address - WORD;
		shifted.code.bytes = from_before;
	}
	return !decode(&shifted, address).refusal &&
	       !xr_table_has(listing->function->object, XR_TABLE_JUMP_LABELS, start) &&
	       !is_unsettled(listing, opcode) && !is_unsettled(listing, opcode - WORD);
}

/* Thumb ignores bit 0 and decodes from any halfword, and MIPS from any byte. The others refuse. */
static struct xr_verdict judge_inside(const struct listing *listing, uint64_t start, uint64_t address)
{
	const struct xr_function *function = listing->function;
	uint64_t halfword = address & ~UINT64_C(1);

	if (function->thumb && halfword == start) {
		struct xr_verdict verdict = judge_start(listing, start);

		/* The odd address escapes the kernel's test for the site. */
		if (verdict.judgement == XR_REJECT && verdict.reason == XR_REASON_FTRACE_SITE)
			return judge_ftrace_site(function, address);
		return verdict;
	}

	bool taken = function->thumb ? !decode(listing, halfword).refusal &&
					       !xr_table_has(function->object, XR_TABLE_JUMP_LABELS, start)
				     : function->rules->ignores_alignment && takes_misaligned(listing, start, address);

	return refusal(taken ? XR_UNSAFE : XR_REJECT, XR_REASON_MID_INSTRUCTION,
		       taken ? "is inside an instruction, which a probe would corrupt" : "is inside an instruction");
}

static bool works(const struct listing *listing, uint64_t address)
{
	struct xr_verdict verdict = judge_start(listing, address);
	uint8_t local_entry;

	xr_function_local_entry(listing->function, &local_entry);
	return address - listing->base >= local_entry && (verdict.reason == XR_REASON_NEEDS_FILE || !verdict.text);
}

static const char *describe(const struct xr_function *function, uint64_t address)
{
	return xr_object_describe(function->arena, function->object, address);
}

static const char *nearest_that_work(const struct listing *listing, uint64_t address)
{
	const struct xr_function *function = listing->function;
	uint64_t near[LOOK_AHEAD + MAX_LENGTH], at, end = XR_MIN(function->extent.end, address + LOOK_AHEAD);
	const char *before = NULL, *after = NULL;
	size_t count = 0;

	if (!find_start(listing, address - XR_MIN(address - listing->base, (uint64_t)LOOK_AHEAD), &at))
		return "";
	for (unsigned length = 1; length && at < end && !after; at += length) {
		if (at < address && count < XR_COUNT(near))
			near[count++] = at;
		else if (at > address && works(listing, at))
			after = describe(function, at);
		length = step(listing, at);
	}
	while (count && !before)
		if (works(listing, near[--count]))
			before = describe(function, near[count]);
	if (before && after)
		return xr_format(function->arena, "; the nearest places that work are %s and %s", before, after);
	if (before || after)
		return xr_format(function->arena, "; the nearest place that works is %s", before ? before : after);
	return "";
}

struct xr_verdict xr_judge_instruction(const struct xr_function *function, uint64_t address)
{
	XR_SCRATCH(scratch);
	struct listing listing = list_up_to(scratch, function, address);
	struct xr_verdict verdict;
	uint64_t start;

	if (!find_start(&listing, address, &start))
		verdict = refusal(XR_REJECT, XR_REASON_MID_INSTRUCTION, "lies past bytes that are no instruction");
	else if (start != address)
		verdict = judge_inside(&listing, start, address);
	else
		verdict = judge_start(&listing, address);
	if (verdict.text && verdict.judgement != XR_UNKNOWN)
		verdict.text = xr_format(function->arena, "%s %s%s", describe(function, address), verdict.text,
					 xr_verdict_refuses(&verdict) ? nearest_that_work(&listing, address) : "");
	return verdict;
}
