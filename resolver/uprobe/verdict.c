#include "uprobe/verdict.h"

#include "input/sysroot.h"
#include "object/embedded_data.h"
#include "object/symbol_name.h"
#include "object/user_layout.h"
#include "object/user_markers.h"
#include "target/user_path.h"
#include "target/user_symtab.h"
#include "uprobe/hazards.h"
#include "uprobe/return_address.h"
#include "uprobe/stepping.h"

#include <inttypes.h>

struct uprobe {
	struct xr_arena *arena;
	struct xr_object *object;
	uint64_t address;
	const struct xr_symbol *function; /* NULL if no symbol covers the address */
	const struct xr_marker *marker;	  /* NULL unless it is one's address */
	const char *name;		  /* for messages */
	bool is_boundary;		  /* an instruction is known to start there */
};

const char *xr_binary_is_needed(struct xr_arena *arena, const struct xr_object *object)
{
	const char *id =
		object->build_id.size ? xr_format(arena, " (build id %s)", xr_hex(arena, object->build_id)) : "";

	return xr_format(arena,
			 "%s holds only debug information, and its file offsets are not those of the binary; give the "
			 "binary%s as the target, and this file with --with",
			 object->file_name, id);
}

const struct xr_symbol *xr_user_function_at(const struct xr_object *object, uint64_t address)
{
	const struct xr_section *section = xr_elf_section_at(xr_object_layout(object), address);
	const struct xr_symbol *label = NULL;

	if (!section)
		return NULL;
	for (size_t i = xr_symtab_lower_bound(object->symtab, address + 1); i--;) {
		const struct xr_symbol *symbol = &object->symtab->symbols.items[i];

		if (symbol->address < section->address)
			break;
		if (!xr_symbol_is_code(symbol))
			continue;
		if (symbol->label) {
			label = label ? label : symbol;
			continue;
		}
		const struct xr_symbol *alias = xr_symtab_containing(object->symtab, symbol->address);

		if (xr_symbol_is_code(alias) && !alias->label && alias->size >= symbol->size)
			symbol = alias;
		bool covers = symbol->size ? address - symbol->address < symbol->size
					   : address == symbol->address || !xr_user_is_stripped(object);

		return covers ? symbol : label;
	}
	return label;
}

struct xr_function_code xr_user_code_at(const struct xr_object *object, uint64_t address)
{
	return (struct xr_function_code){ .bytes = xr_object_bytes(object, address),
					  .big_endian = object->arch.big_endian,
					  .elf_flags = xr_object_layout(object)->flags,
					  .user = true };
}

static struct xr_verdict lacks_symbols(const struct uprobe *probe)
{
	return xr_verdict_of(
		probe->arena, XR_UNKNOWN, XR_REASON_NO_SYMBOL,
		"no symbol of %s covers some places, so instruction boundaries and function entries are not "
		"known there; its debug file would decide (--with, --sysroot or --debug-dir)",
		probe->object->file_name);
}

static struct xr_verdict judge_boundary(const struct uprobe *probe, const struct xr_function_code *code, uint64_t start)
{
	const struct xr_abi *abi = probe->object->arch.abi;
	uint64_t wanted = probe->address - start;

	for (uint64_t offset = 0; offset < wanted;) {
		uint8_t length = abi->decode(code, (size_t)offset).length;

		if (!length)
			return xr_verdict_of(
				probe->arena, XR_UNKNOWN, XR_REASON_UNDECODABLE,
				"some code of %s cannot be decoded, so its instruction boundaries are not known",
				probe->object->file_name);
		if (offset + length > wanted)
			return xr_verdict_of(
				probe->arena, XR_UNSAFE, XR_REASON_MID_INSTRUCTION,
				"%s is inside an instruction, which a uprobe would corrupt; the boundaries are "
				"+%" PRIu64 " and +%" PRIu64,
				probe->name, offset, offset + length);
		offset += length;
	}
	return (struct xr_verdict){ 0 };
}

static struct xr_verdict judge_instruction(const struct uprobe *probe)
{
	const struct xr_abi *abi = probe->object->arch.abi;
	uint64_t start = probe->function ? probe->function->address : probe->address;
	struct xr_function_code code = xr_user_code_at(probe->object, start);
	uint64_t offset = probe->address - start;
	uint64_t misalignment = probe->address % abi->uprobe_align;

	if (probe->function && xr_is_embedded_data(probe->object, start, probe->address))
		return xr_verdict_of(probe->arena, XR_UNSAFE, XR_REASON_NOT_TEXT,
				     "%s is data within the function, such as a constant or a jump table, which a "
				     "uprobe would corrupt",
				     probe->name);
	/* Without a symbol, a marker still shows Thumb code: its nop does not decode as one. */
	if (probe->function ? probe->function->thumb : probe->marker && !abi->decode(&code, 0).inert)
		return xr_verdict_of(
			probe->arena, XR_UNSAFE, XR_REASON_THUMB,
			"%s is Thumb code, and the kernel's uprobes know only Arm code: a breakpoint there "
			"corrupts the program; rebuild it with -marm",
			probe->name);
	if (misalignment && !abi->kprobes.variable_length)
		return xr_verdict_of(
			probe->arena, XR_UNSAFE, XR_REASON_MID_INSTRUCTION,
			"%s is inside an instruction, so the probe cannot be enabled; the boundaries are +%" PRIu64
			" and +%" PRIu64,
			probe->name, offset - misalignment, offset - misalignment + abi->uprobe_align);
	if (!probe->function && !probe->marker && !probe->is_boundary && abi->instruction_align < 4)
		return lacks_symbols(probe);
	if (abi->kprobes.variable_length && !probe->marker && !probe->is_boundary) {
		struct xr_verdict boundary = judge_boundary(probe, &code, start);

		if (boundary.judgement != XR_ACCEPT)
			return boundary;
	}
	struct xr_instruction instruction = abi->decode(&code, (size_t)offset);

	if (instruction.refusal)
		return xr_verdict_of(
			probe->arena, XR_UNSAFE, XR_REASON_BAD_INSTRUCTION,
			"a uprobe does not work on the instruction at %s (%s); the next one is at +%" PRIu64,
			probe->name, instruction.refusal, offset + instruction.length);
	if (instruction.caution)
		return xr_verdict_of(probe->arena, XR_UNKNOWN, XR_REASON_KERNEL_VERSION,
				     "%s: %s, and the binary does not show its kernel", probe->name,
				     instruction.caution);
	return (struct xr_verdict){ 0 };
}

/* Where a function's entry takes no return probe, its exits may. */
static bool is_probed_exit(const struct uprobe *probe)
{
	XR_SCRATCH(scratch);
	struct xr_body body;

	if ((probe->function && probe->address - probe->function->address <= probe->function->local_entry) ||
	    !xr_body_at(scratch, probe->object, probe->address, &body))
		return false;
	const struct xr_step *step = xr_flow_step_at(&body.flow, probe->address);

	return step && xr_exit_takes_return_probe(&body, step) && xr_entry_return_hazard(scratch, &body);
}

/* Nothing shows that code with no name is called, and not jumped to. */
static struct xr_verdict judge_unnamed_return(const struct uprobe *probe)
{
	XR_SCRATCH(scratch);
	struct xr_body body;

	if (!xr_body_at(scratch, probe->object, probe->address, &body))
		return lacks_symbols(probe);
	if (!xr_range_holds(body.entries, probe->address))
		return xr_verdict_of(probe->arena, XR_UNSAFE, XR_REASON_NOT_ENTRY,
				     "%s is not a function's entry, so a return probe would overwrite something other "
				     "than the return address; the entry is %s",
				     probe->name, body.name);
	struct xr_verdict verdict = xr_judge_return_by_code(probe->arena, probe->object, probe->address);

	return xr_verdict_refuses(&verdict) ? verdict : lacks_symbols(probe);
}

static struct xr_verdict judge_entry(const struct uprobe *probe, bool is_return)
{
	const struct xr_symbol *function = probe->function;

	if (is_return && is_probed_exit(probe))
		return (struct xr_verdict){ 0 };
	if (!function)
		return is_return ? judge_unnamed_return(probe) : (struct xr_verdict){ 0 };
	uint64_t offset = probe->address - function->address;

	if (offset < function->local_entry)
		return xr_verdict_of(
			probe->arena, XR_UNSAFE, XR_REASON_GLOBAL_ENTRY,
			"calls from within %s skip %s, so the probe would miss them; the local entry is %s+%u",
			probe->object->name, probe->name, function->name, function->local_entry);
	if (is_return && xr_symbol_role(function->name) == XR_ROLE_COLD)
		return xr_verdict_of(
			probe->arena, XR_UNSAFE, XR_REASON_NOT_ENTRY,
			"%s is jumped to and not called, so a return probe would corrupt the stack; probe %s",
			function->name, xr_source_name(probe->arena, function->name));
	if (is_return && offset != function->local_entry)
		return xr_verdict_of(
			probe->arena, XR_UNSAFE, XR_REASON_NOT_ENTRY,
			"%s is not a function's entry, so a return probe would overwrite something other than the "
			"return address; the entry is %s+%u",
			probe->name, function->name, function->local_entry);
	return offset == function->local_entry
		       ? xr_judge_entry_hazards(probe->arena, probe->object, function, is_return)
		       : (struct xr_verdict){ 0 };
}

static struct xr_verdict judge(struct xr_arena *arena, struct xr_object *object, uint64_t address, bool is_return,
			       bool is_boundary)
{
	const struct xr_section *section = xr_elf_section_at(xr_object_layout(object), address);
	const struct xr_segment *segment = object->elf ? xr_segment_at_address(object->elf, address) : NULL;
	struct uprobe probe = {
		arena, object,	   address, xr_user_function_at(object, address), xr_marker_at(object, address),
		NULL,  is_boundary
	};

	probe.name = probe.function
			     ? xr_format(arena, "%s+%" PRIu64, probe.function->name, address - probe.function->address)
			     : xr_format(arena, "0x%" PRIx64, address);
	if (!object->elf)
		return xr_verdict_of(arena, XR_UNKNOWN, XR_REASON_NO_BINARY, "%s", xr_binary_is_needed(arena, object));
	if (!segment || !(segment->flags & PF_X) || (section && !(section->flags & SHF_EXECINSTR)))
		return xr_verdict_of(arena, XR_UNSAFE, XR_REASON_NOT_TEXT,
				     "%s is not in the code of %s, so the probe would never fire, and may change data",
				     probe.name, object->file_name);
	if (segment->flags & PF_W)
		return xr_verdict_of(arena, XR_UNSAFE, XR_REASON_WRITABLE_TEXT,
				     "%s is in a writable segment, where the kernel sets no uprobes; link without -N",
				     probe.name);
	if (!section)
		return lacks_symbols(&probe);
	struct xr_verdict verdict = judge_instruction(&probe);

	xr_verdict_merge(&verdict, judge_entry(&probe, is_return));
	return verdict;
}

/* Where no symbol shows a function, .eh_frame may. */
static bool starts_unnamed_instruction(struct xr_object *object, uint64_t address)
{
	XR_SCRATCH(scratch);
	struct xr_body body;

	return !xr_user_function_at(object, address) && xr_body_at(scratch, object, address, &body) &&
	       !body.flow.has_undecoded && xr_flow_step_at(&body.flow, address);
}

struct xr_verdict xr_judge_user_address(struct xr_arena *arena, struct xr_object *object, uint64_t address,
					bool is_return)
{
	return judge(arena, object, address, is_return, starts_unnamed_instruction(object, address));
}

struct xr_verdict xr_judge_user_step(struct xr_arena *arena, const struct xr_body *body, const struct xr_step *step)
{
	return judge(arena, body->object, step->address, false, true);
}

static struct xr_verdict judge_semaphore(struct xr_arena *arena, struct xr_object *object, uint64_t address,
					 uint64_t semaphore)
{
	const struct xr_marker *marker = xr_marker_at(object, address);
	const struct xr_segment *segment = xr_segment_at_offset(object->elf, semaphore);
	uint64_t own = 0;

	if (marker && marker->semaphore)
		xr_file_offset_of(object->elf, marker->semaphore, &own);
	if (!semaphore)
		return own ? xr_verdict_of(
				     arena, XR_UNSAFE, XR_REASON_NO_SEMAPHORE,
				     "the program skips the marker %s:%s unless its semaphore is set; append (%" PRIu64
				     ")",
				     marker->provider, marker->name, own)
			   : (struct xr_verdict){ 0 };
	if (!segment || !(segment->flags & PF_W) || semaphore % 2)
		return xr_verdict_of(arena, XR_UNSAFE, XR_REASON_BAD_SEMAPHORE,
				     "the semaphore's offset is not that of an aligned, writable 16-bit counter in %s",
				     object->file_name);
	if (marker && semaphore != own)
		return xr_verdict_of(
			arena, XR_UNSAFE, XR_REASON_BAD_SEMAPHORE,
			"this is not the semaphore of the marker %s:%s, so the kernel would change other data; %s",
			marker->provider, marker->name,
			own ? xr_format(arena, "it is at %" PRIu64, own) : "it has none");
	return xr_judge_semaphore_page(object->elf, semaphore);
}

static bool names_the_binary(struct xr_arena *arena, const struct xr_target *target, const char *path)
{
	const char *own = xr_user_target_path(arena, target);
	const char *sysroot = target->opts.sysroot;

	if (own && xr_equal(own, path))
		return true;
	const char *found = sysroot && own ? xr_sysroot_resolve(arena, sysroot, path) : NULL;
	const char *own_found = found ? xr_sysroot_resolve(arena, sysroot, own) : NULL;

	if (own_found)
		return xr_equal(found, own_found);
	/* Nothing says where the binary lies on the target, so its name has to do. */
	return !target->opts.target_path && xr_equal(xr_base_name(path), target->main->name);
}

struct xr_verdict xr_judge_uprobe_place(struct xr_arena *arena, struct xr_target *target,
					const struct xr_uprobe_place *place)
{
	struct xr_object *object = target->main;

	if (!xr_target_is_user(target))
		return xr_verdict_of(arena, XR_UNKNOWN, XR_REASON_OTHER_FILE,
				     "a uprobe's place is decided by its binary; give that as the target");
	if (!names_the_binary(arena, target, place->path))
		return xr_verdict_of(
			arena, XR_UNKNOWN, XR_REASON_OTHER_FILE,
			"%s does not seem to be %s; give that file as the target, or say with --target-path that it is",
			place->path, object->file_name);
	if (!object->elf)
		return xr_verdict_of(arena, XR_UNKNOWN, XR_REASON_NO_BINARY, "%s", xr_binary_is_needed(arena, object));
	const struct xr_segment *segment = xr_segment_at_offset(object->elf, place->offset);

	if (!segment) {
		uint64_t offset;
		bool is_address = xr_file_offset_of(object->elf, place->offset, &offset);

		return xr_verdict_of(
			arena, XR_UNSAFE, XR_REASON_NOT_TEXT,
			"no segment of %s holds this file offset, so the probe would never fire%s", object->file_name,
			is_address ? xr_format(arena, "; if it is an address, its file offset is %" PRIu64, offset)
				   : "");
	}
	uint64_t address = place->offset - segment->offset + segment->address;
	struct xr_verdict verdict = xr_judge_user_address(arena, object, address, place->is_return);

	if (!xr_verdict_refuses(&verdict))
		xr_verdict_merge(&verdict, xr_judge_stepping(object, address));
	xr_verdict_merge(&verdict, judge_semaphore(arena, object, address, place->semaphore));
	return verdict;
}
