/* Weighs the evidence for each row of rules.c. */
#include "flow/flow.h"
#include "kernel/rules.h"

struct xr_kernel {
	unsigned version; /* which may take a search of the .config */
	struct xr_bytes readme;
	bool readme_sought;
	bool asked[XR_FEATURE_COUNT];
	enum xr_answer answers[XR_FEATURE_COUNT];
};

enum {
	MAX_RODATA_SEARCH = 32 << 20,
	MAX_README = 64 << 10,
};

static enum xr_answer answer_of(bool yes)
{
	return yes ? XR_YES : XR_NO;
}

static bool has_function(const struct xr_object *vmlinux, const char *name)
{
	return vmlinux && xr_symtab_family(vmlinux->symtab, name);
}

static bool lists_whole_kernel(const struct xr_object *vmlinux)
{
	return vmlinux && xr_symtab_is_whole_kernel(vmlinux->symtab);
}

static bool lists_kprobes(const struct xr_object *vmlinux)
{
	/* Some BTF has only the functions that ftrace can trace. */
	return has_function(vmlinux, "start_kernel") && has_function(vmlinux, "register_kprobe") &&
	       (!vmlinux->symtab->from_btf || has_function(vmlinux, "ring_buffer_lock_reserve"));
}

static struct xr_bytes read_only_data(const struct xr_object *vmlinux)
{
	const struct xr_section *section = vmlinux->elf ? xr_elf_section(vmlinux->elf, ".rodata") : NULL;
	uint64_t start;

	if (section)
		return xr_slice_head(section->bytes, MAX_RODATA_SEARCH);
	if (xr_object_address_of(vmlinux, "__start_rodata", &start) || xr_object_address_of(vmlinux, "_etext", &start))
		return xr_slice_head(xr_object_bytes(vmlinux, start), MAX_RODATA_SEARCH);
	return (struct xr_bytes){ 0 };
}

static struct xr_bytes find_readme(const struct xr_object *vmlinux)
{
	static const char title[] = "tracing mini-HOWTO:";
	struct xr_bytes text = { 0 };

	for (const struct xr_symbol *symbol = xr_symtab_family(vmlinux->symtab, "readme_msg"); symbol && !text.data;
	     symbol = xr_symtab_family_next(vmlinux->symtab, symbol))
		text = xr_bytes_find(xr_slice_head(xr_object_bytes(vmlinux, symbol->address), MAX_README), title,
				     sizeof(title) - 1);
	if (!text.data)
		text = xr_bytes_find(read_only_data(vmlinux), title, sizeof(title) - 1);

	const char *string = xr_string_at(xr_slice_head(text, MAX_README), 0);

	/* Before 4.8 it said nothing of probes, and so rules nothing out. */
	return string && strstr(string, "fetcharg") ? xr_slice_head(text, strlen(string)) : (struct xr_bytes){ 0 };
}

static enum xr_answer text_holds(struct xr_bytes text, const char *phrase, const struct xr_evidence *signs)
{
	if (text.data && xr_bytes_find(text, phrase, strlen(phrase)).data)
		return XR_YES;
	return text.data && !signs->one_way ? XR_NO : XR_CANNOT_TELL;
}

static enum xr_answer from_image(struct xr_kernel *kernel, const struct xr_object *vmlinux,
				 const struct xr_evidence *signs)
{
	if (signs->readme && !kernel->readme_sought) {
		kernel->readme = find_readme(vmlinux);
		kernel->readme_sought = true;
	}

	enum xr_answer answer = signs->readme ? text_holds(kernel->readme, signs->readme, signs) : XR_CANNOT_TELL;

	if (answer != XR_CANNOT_TELL)
		return answer;
	if (signs->witness && has_function(vmlinux, signs->witness))
		return XR_YES;
	if ((signs->decisive && lists_whole_kernel(vmlinux)) ||
	    (signs->retired && has_function(vmlinux, signs->retired)))
		return XR_NO;
	return signs->message ? text_holds(read_only_data(vmlinux), signs->message, signs) : XR_CANNOT_TELL;
}

enum xr_answer xr_function_calls(struct xr_object *object, const struct xr_symbol *caller,
				 const struct xr_symbol *callee)
{
	XR_SCRATCH(scratch);
	struct xr_flow flow = xr_flow_of(scratch, object, caller);
	struct xr_range extent = { callee->address, xr_object_symbol_end(object, callee) }; /* for a local entry */

	XR_EACH (step, &flow.steps)
		if (xr_range_holds(extent, step->target))
			return XR_YES;
	/* With long calls, as on MIPS, the code does not show whom it calls. */
	XR_EACH (step, &flow.steps)
		if (step->instruction.transfer == XR_CALLS)
			return XR_NO;
	return XR_CANNOT_TELL;
}

static enum xr_answer from_calls(struct xr_object *vmlinux, const struct xr_evidence *signs)
{
	const struct xr_symbol *callee = signs->callee ? xr_symtab_family(vmlinux->symtab, signs->callee) : NULL;

	for (size_t i = 0; callee && i < XR_COUNT(signs->callers) && signs->callers[i]; i++) {
		const struct xr_symbol *caller = xr_symtab_family(vmlinux->symtab, signs->callers[i]);

		/* Other files use a name as plain as can_probe too. */
		if (caller && !xr_symtab_family_next(vmlinux->symtab, caller))
			return xr_function_calls(vmlinux, caller, callee);
	}
	return XR_CANNOT_TELL;
}

/* Only the narrow scan's mask can be an operand of `and`; the wide one's has to be moved into a register. */
static enum xr_answer scans_narrowly(const struct xr_object *vmlinux)
{
	const uint32_t and_narrow_mask = 0x120a1c00, move_wide_mask = 0x52a7e800;
	const struct xr_symbol *symbol = xr_symtab_family(vmlinux->symtab, "arm_kprobe_decode_insn");
	struct xr_bytes code = symbol ? xr_slice_head(xr_object_bytes(vmlinux, symbol->address),
						      xr_object_symbol_end(vmlinux, symbol) - symbol->address)
				      : (struct xr_bytes){ 0 };

	for (size_t at = 0; at < code.size; at += 4) {
		uint64_t word = xr_uint_at(code, at, 4, false);

		if (word >> 10 == and_narrow_mask >> 10 || word >> 5 == move_wide_mask >> 5)
			return answer_of(word >> 10 == and_narrow_mask >> 10);
	}
	return XR_CANNOT_TELL;
}

static enum xr_answer from_config(struct xr_target *target, const char *option)
{
	const char *value = option ? xr_target_config(target, option) : NULL;

	return value ? answer_of(!xr_equal(value, "n")) : XR_CANNOT_TELL;
}

static size_t symbols_between(const struct xr_object *vmlinux, const char *start_name, const char *end_name)
{
	struct xr_range range;

	if (!xr_object_range(vmlinux, start_name, end_name, &range))
		return 0;
	return xr_symtab_lower_bound(vmlinux->symtab, range.end) - xr_symtab_lower_bound(vmlinux->symtab, range.start);
}

/* The length of kallsyms' own array of addresses shows in a map too, and says whether data is in it. */
static enum xr_answer lists_data_symbols(const struct xr_object *vmlinux)
{
	const struct xr_symtab *tab = vmlinux->symtab;

	if (tab->from_kallsyms)
		return lists_whole_kernel(vmlinux) ? answer_of(xr_symtab_find(tab, "init_task")) : XR_CANNOT_TELL;

	const struct xr_symbol *offsets = xr_symtab_find(tab, "kallsyms_offsets");
	const struct xr_symbol *array = offsets ? offsets : xr_symtab_find(tab, "kallsyms_addresses");
	size_t text =
		symbols_between(vmlinux, "_stext", "_etext") + symbols_between(vmlinux, "_sinittext", "_einittext");

	if (!array || !text || xr_symtab_end(tab, array) == UINT64_MAX)
		return XR_CANNOT_TELL;

	uint64_t listed = (xr_symtab_end(tab, array) - array->address) / (offsets ? 4 : vmlinux->arch.abi->word_size);

	return answer_of(listed > text + text / 16);
}

static enum xr_answer has_notrace_rule(struct xr_target *target)
{
	const struct xr_object *vmlinux = xr_vmlinux(target);

	if (lists_whole_kernel(vmlinux) && !has_function(vmlinux, "ftrace_set_filter_ip"))
		return XR_NO;
	if (has_function(vmlinux, "__within_notrace_func"))
		return XR_YES;
	if (from_config(target, "DYNAMIC_FTRACE") == XR_NO || from_config(target, "KPROBE_EVENTS_ON_NOTRACE") == XR_YES)
		return XR_NO;
	if (from_config(target, "DYNAMIC_FTRACE") == XR_YES && xr_kernel_follows(target, XR_FEATURE_NOTRACE_OPTION))
		return XR_YES;
	return XR_CANNOT_TELL;
}

/* Features that take more than a row of the table. */
static enum xr_answer from_reasoning(struct xr_target *target, enum xr_feature feature)
{
	const struct xr_object *vmlinux = xr_vmlinux(target);
	const struct xr_abi *abi = target->arch.abi;

	switch (feature) {
	case XR_FEATURE_KALLSYMS_ALL:
		return vmlinux ? lists_data_symbols(vmlinux) : XR_CANNOT_TELL;
	case XR_FEATURE_NOTRACE_RULE:
		return has_notrace_rule(target);
	case XR_FEATURE_KPROBES_ON_FTRACE:
		if (lists_kprobes(vmlinux))
			return XR_NO; /* its handler would be beside them */
		if (abi->kprobes.lost_probes_on_ftrace && xr_version_of(target) >= XR_RELEASE(6, 12))
			return XR_NO;
		return abi->kprobes.always_probes_ftrace_sites ? XR_YES : XR_CANNOT_TELL;
	case XR_FEATURE_SITE_IS_SECOND_WORD:
		return lists_kprobes(vmlinux) ? XR_NO : XR_CANNOT_TELL;
	case XR_FEATURE_RECORDS_IN_NMI: /* where there is no release: the ftrace site moved before it came */
		return !target->config.size && !xr_version_of(target) &&
				       xr_kernel_has(target, XR_FEATURE_SITE_IS_SECOND_WORD) == XR_NO
			       ? XR_NO
			       : XR_CANNOT_TELL;
	case XR_FEATURE_FLUSHES_IN_SOFTIRQ:
		return has_function(vmlinux, "register_kprobe") && !has_function(vmlinux, "kprobe_flush_task")
			       ? XR_NO
			       : XR_CANNOT_TELL;
	case XR_FEATURE_NARROW_EXCLUSIVE_SCAN:
		return vmlinux ? scans_narrowly(vmlinux) : XR_CANNOT_TELL;
	case XR_FEATURE_BTF_ARGS:
		return lists_whole_kernel(vmlinux) && !has_function(vmlinux, "print_type_char") ? XR_NO
												: XR_CANNOT_TELL;
	case XR_FEATURE_ARG_N:
		if (abi->kprobes.lacks_arg_access && !xr_target_is_user(target))
			return from_config(target, xr_evidence[feature].option) == XR_YES ? XR_YES : XR_NO;
		return abi->kprobes.has_arg_access && xr_kernel_has(target, XR_FEATURE_ARG_N_WHERE_POSSIBLE) == XR_YES
			       ? XR_YES
			       : XR_CANNOT_TELL;
	case XR_FEATURE_KEEPS_LLVM_SUFFIX: /* the code that drops it holds it as a string of its own */
		return vmlinux && xr_bytes_find(read_only_data(vmlinux), "\0.llvm.", sizeof("\0.llvm.")).data
			       ? XR_NO
			       : XR_CANNOT_TELL;
	case XR_FEATURE_KPROBE_EVENTS: /* spelled so until 4.11 */
		return from_config(target, "KPROBE_EVENT") == XR_YES ? XR_YES : XR_CANNOT_TELL;
	case XR_FEATURE_UPROBE_EVENTS:
		return from_config(target, "UPROBE_EVENT") == XR_YES ? XR_YES : XR_CANNOT_TELL;
	default:
		return XR_CANNOT_TELL;
	}
}

static enum xr_answer from_release(const struct xr_target *target, const struct xr_evidence *signs)
{
	unsigned version = xr_version_of(target);

	if (!version)
		return XR_CANNOT_TELL;
	if (version >= signs->since)
		return signs->optional ? XR_CANNOT_TELL : XR_YES;
	/* Stable trees take the others. A vendor's backport of these shows in vmlinux or a map. */
	return signs->by_release || signs->decisive ? XR_NO : XR_CANNOT_TELL;
}

static enum xr_answer detect(struct xr_target *target, enum xr_feature feature)
{
	const struct xr_evidence *signs = &xr_evidence[feature];
	const struct xr_object *vmlinux = xr_vmlinux(target);

	/* The README promises these even where there is no $argN. */
	if (feature == XR_FEATURE_ENTRY_ARGS_AT_RETURN && xr_kernel_has(target, XR_FEATURE_ARG_N) == XR_NO)
		return XR_NO;

	enum xr_answer answer = vmlinux ? from_image(target->kernel, vmlinux, signs) : XR_CANNOT_TELL;

	if (answer == XR_CANNOT_TELL && vmlinux)
		answer = from_calls(target->main, signs);
	if (answer == XR_CANNOT_TELL)
		answer = from_reasoning(target, feature);
	if (answer == XR_CANNOT_TELL)
		answer = from_config(target, signs->option);
	return answer == XR_CANNOT_TELL ? from_release(target, signs) : answer;
}

static struct xr_kernel *kernel_of(struct xr_target *target)
{
	if (!target->kernel)
		target->kernel = XR_NEW(target->arena, struct xr_kernel, 1);
	return target->kernel;
}

enum xr_answer xr_kernel_has(struct xr_target *target, enum xr_feature feature)
{
	if (xr_target_is_user(target))
		return XR_CANNOT_TELL;
	if (!kernel_of(target)->asked[feature]) {
		target->kernel->answers[feature] = detect(target, feature);
		target->kernel->asked[feature] = true;
	}
	return target->kernel->answers[feature];
}

/* One that is not known may yet come with an embedded .config, which is loaded on demand. */
static unsigned remembered_version(struct xr_target *target)
{
	struct xr_kernel *kernel = kernel_of(target);

	if (!kernel->version)
		kernel->version = xr_version_of(target);
	return kernel->version;
}

bool xr_kernel_follows(struct xr_target *target, enum xr_feature feature)
{
	enum xr_answer answer = xr_kernel_has(target, feature);
	unsigned version = remembered_version(target);

	return answer == XR_CANNOT_TELL ? !version || version >= xr_evidence[feature].since : answer == XR_YES;
}

bool xr_feature_is_assumed(const struct xr_target *target, enum xr_feature feature)
{
	unsigned since = xr_evidence[feature].since;

	return !since || (since <= XR_RELEASE(5, 10) && !xr_evidence[feature].optional && !xr_version_of(target));
}

const char *xr_feature_requirement(struct xr_arena *arena, enum xr_feature feature)
{
	const struct xr_evidence *signs = &xr_evidence[feature];
	struct xr_text text = { .arena = arena };

	if (signs->since)
		xr_text_format(&text, "Linux %u.%u", signs->since >> 8, signs->since & 0xff);
	if (signs->option)
		xr_text_format(&text, "%sCONFIG_%s", signs->since ? " and " : "", signs->option);
	return xr_text_string(&text);
}
