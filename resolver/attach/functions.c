/* Hooks on functions. A tracer hands the kernel a name, so only the symbol of just that name counts. */
#include "args/scope.h"
#include "attach/trial.h"
#include "kernel/kallsyms.h"
#include "kernel/syscall_table.h"
#include "kprobe/function.h"
#include "object/symbol_name.h"
#include "sites/searches.h"

enum {
	NAMES_SHOWN = 4
};

static bool uses_trampoline(const struct xr_need *need)
{
	return need->kind == XR_NEED_FENTRY || need->kind == XR_NEED_LSM;
}

/* A return probe takes no inlined copies, so the search only names them. */
static struct xr_point point_of(const char *function)
{
	return (struct xr_point){ .function = function, .is_return = true };
}

void xr_expect_need(struct xr_arena *arena, const struct xr_need *need, xr_points *points)
{
	if ((need->kind != XR_NEED_KPROBE && need->kind != XR_NEED_KPROBE_MULTI && need->kind != XR_NEED_FENTRY) ||
	    xr_is_glob(need->name))
		return;
	struct xr_point point = point_of(need->name);

	XR_PUSH(arena, points, xr_memdup(arena, &point, sizeof(point)));
}

/* ---- What the kernel must have for this kind of hook ---- */

/* The last `lsm=` of its command line, or else its configuration; NULL if neither is known. */
static const char *active_security_modules(struct xr_trial *trial)
{
	struct xr_target *target = trial->run->target;
	const char *modules = xr_target_config(target, "LSM");
	char *rest = xr_strdup(trial->arena, target->opts.cmdline);

	for (const char *word; (word = strsep(&rest, " \t"));)
		if (xr_starts_with(word, "lsm="))
			modules = word + strlen("lsm=");
	return modules;
}

static void require_bpf_lsm(struct xr_trial *trial)
{
	char *rest = xr_strdup(trial->arena, active_security_modules(trial));

	if (!rest) {
		xr_trial_doubt(trial, "LSM programs run only if CONFIG_LSM names bpf; add the .config with --with");
		return;
	}
	for (const char *word; (word = strsep(&rest, ",\""));)
		if (xr_equal(word, "bpf"))
			return;
	xr_trial_stop(trial, XR_STATUS_REFUSED,
		      "bpf is not among this kernel's security modules, so the hook never runs; if it boots with "
		      "lsm=...,bpf, say so with --cmdline");
}

static void require_support(struct xr_trial *trial)
{
	const struct xr_symtab *symbols = trial->run->target->main->symtab;

	if (!xr_symtab_is_whole_kernel(symbols) || symbols->from_btf)
		return;
	if (trial->need->kind == XR_NEED_KPROBE_MULTI && !xr_symtab_find(symbols, "register_fprobe_ips"))
		xr_trial_stop(trial, XR_STATUS_REFUSED, "kprobe.multi takes Linux 5.18 and CONFIG_FPROBE");
	else if (trial->need->witness && !xr_symtab_find(symbols, trial->need->witness))
		xr_trial_stop(trial, XR_STATUS_REFUSED, "this kernel does not have this kind of hook");
	/* The weak one only says that the architecture has none. */
	const struct xr_symbol *builder = xr_symtab_find(symbols, "arch_prepare_bpf_trampoline");

	if (uses_trampoline(trial->need) && (!builder || builder->weak))
		xr_trial_stop(trial, XR_STATUS_REFUSED, "this kernel has no BPF trampolines; a kprobe may serve");
}

/* ---- Finding the symbol ---- */

static enum xr_code find_symbol(struct xr_trial *trial, const char *name, struct xr_name_match *out)
{
	struct xr_target *target = trial->run->target;
	const char *scope = trial->need->scope;
	struct xr_object *object = target->main;

	if (!scope)
		return xr_kallsyms_find(trial->arena, target, name, out, trial->run->err);
	if (!xr_equal(scope, "vmlinux"))
		XR_TRY(xr_target_module(target, scope, &object, trial->run->err));
	*out = object ? xr_kallsyms_find_in(target, object, name) : (struct xr_name_match){ 0 };
	return XR_OK;
}

/* Without the dot of ppc64's code symbols. */
static const char *plain_name(const struct xr_symbol *symbol)
{
	return symbol->name + (symbol->name[0] == '.');
}

static enum xr_code search_source(struct xr_trial *trial, const char *name)
{
	struct xr_spec spec = { .text = name, .point = point_of(name), .may_be_missing = true };

	trial->out->search.spec = xr_memdup(trial->arena, &spec, sizeof(spec));
	return xr_search_sites(trial->run, &trial->out->search);
}

static void explain_absence(struct xr_trial *trial, const char *name)
{
	const struct xr_resolution *search = &trial->out->search;
	const struct xr_site *other = search->sites.count ? search->sites.items : NULL;
	const char *callers = xr_join(trial->arena, &search->inlined_in, NAMES_SHOWN);

	if (search->clones.count)
		xr_trial_stop(trial, XR_STATUS_CLONED, "there is no symbol %s, only %s, whose parameters may differ",
			      name, xr_join(trial->arena, &search->clones, NAMES_SHOWN));
	else if (search->only_inlined)
		xr_trial_stop(trial, XR_STATUS_INLINED, "there is no symbol %s: only inlined copies remain%s%s", name,
			      *callers ? ", in " : "", callers);
	else if (other && other->symbol)
		xr_trial_stop(trial, XR_STATUS_MISSING, "there is no symbol %s%s%s; %s has %s", name,
			      trial->need->scope ? " in " : "", trial->need->scope ? trial->need->scope : "",
			      other->object->name, other->symbol->name);
	else
		xr_trial_stop(trial, XR_STATUS_MISSING, "there is no function %s%s", name, xr_unless_in_module);
}

/* ---- The kernel's verdict ---- */

static enum xr_code judge_symbol(struct xr_trial *trial, struct xr_object *object, const struct xr_symbol *symbol,
				 struct xr_verdict *out)
{
	const struct xr_need *need = trial->need;
	struct xr_target *target = trial->run->target;
	bool is_kprobe = need->kind == XR_NEED_KPROBE || need->kind == XR_NEED_SYSCALL;
	struct xr_function function;

	XR_TRY(xr_load_kernel_tables(target, object, trial->run->err));
	bool is_known = xr_function_at(trial->arena, target, object, symbol->address, &function);
	uint64_t entry =
		is_known && !need->offset ? xr_function_named_entry(&function) : symbol->address + need->offset;

	*out = (struct xr_verdict){ .judgement = XR_ACCEPT };
	if (is_known && need->offset >= function.extent.end - function.extent.start)
		*out = xr_verdict_of(trial->arena, XR_UNSAFE, XR_REASON_PAST_END, "the offset lies past the end of %s",
				     symbol->name);
	else if (is_kprobe && is_known && !need->offset && xr_function_name_strays(&function))
		*out = xr_verdict_name_strays(&function);
	else if (is_kprobe)
		return xr_judge_address(trial->arena, target, object, entry, need->is_return, out, trial->run->err);
	else if (!is_known || object->tables->of[XR_TABLE_FTRACE].unreadable || !function.code.data)
		*out = xr_verdict_needs_code(trial->arena, object);
	else if (xr_range_holds(object->tables->init_text, entry))
		*out = xr_verdict_of(trial->arena, XR_REJECT, XR_REASON_NOT_TEXT,
				     "%s is init code, which is freed after boot", symbol->name);
	else if (!function.has_ftrace_site)
		*out = xr_verdict_of(trial->arena, XR_REJECT, XR_REASON_NOTRACE,
				     "%s has no ftrace site, which this kind of hook needs", symbol->name);
	return XR_OK;
}

static enum xr_code require_described(struct xr_trial *trial, const char *name)
{
	struct xr_btf *btf;
	struct xr_type function;

	if (!xr_trial_requires_btf(trial))
		return XR_OK;
	XR_TRY(xr_btf_of(trial->run->target, trial->object, &btf, trial->run->err));
	if (!btf)
		xr_trial_stop(trial, XR_STATUS_REFUSED, "the module %s has no BTF, where the tracer looks %s up",
			      trial->object->name, name);
	else if (!xr_btf_function(trial->object->arch, btf, name, &function))
		xr_trial_stop(trial, XR_STATUS_MISSING,
			      "%s has a symbol, but is not in the BTF, where the tracer looks", name);
	else if (uses_trampoline(trial->need))
		xr_try_trampoline(trial, name, function);
	return XR_OK;
}

static void judge_namesakes(struct xr_trial *trial, const struct xr_name_match *match)
{
	enum xr_feature rule = trial->need->scope ? XR_FEATURE_UNIQUE_MODULE_NAMES : XR_FEATURE_UNIQUE_NAMES;

	if (match->count < 2)
		return;
	if (trial->need->kind == XR_NEED_KPROBE && xr_kernel_follows(trial->run->target, rule))
		xr_trial_stop(trial, XR_STATUS_REFUSED,
			      "%zu symbols are called %s, and this kernel refuses such a name", match->count,
			      match->symbol->name);
	else
		xr_trial_report(trial, XR_STATUS_AMBIGUOUS, "%zu symbols have this name, and the tracer gets the first",
				match->count);
}

/* ---- What is read ---- */

static bool reads_parameters(const struct xr_need *need)
{
	XR_EACH (read, &need->reads)
		if (read->kind != XR_READ_RESULT)
			return true;
	return false;
}

static bool takes_saved_registers(const struct xr_prototype *prototype)
{
	return prototype->parameters.count == 1 &&
	       xr_equal(xr_type_resolve(xr_type_resolve(prototype->parameters.items->type).target).name, "pt_regs");
}

static enum xr_code try_reads(struct xr_trial *trial, const struct xr_symbol *symbol)
{
	struct xr_site site = { .kind = XR_SITE_ENTRY,
				.object = trial->object,
				.origin = symbol->address,
				.address = symbol->address,
				.symbol = symbol };
	struct xr_arg_scope scope;

	trial->out->hook = symbol->name;
	if (reads_parameters(trial->need) && (trial->need->offset || xr_symbol_role(symbol->name) != XR_ROLE_WHOLE)) {
		xr_trial_report(trial, XR_STATUS_UNVERIFIED,
				"%s%s need not have the arguments where the source has them",
				trial->need->offset ? "a place inside " : "the clone ", symbol->name);
		return XR_OK;
	}
	XR_TRY(xr_describe_offset_site(trial->run, &site, false));
	if (trial->need->kind == XR_NEED_SYSCALL)
		site.syscall = xr_syscall_stem_of(trial->object, plain_name(symbol));
	/* Another ABI's entry takes the saved registers, and does not say what they hold. */
	if (trial->need->kind == XR_NEED_SYSCALL && !site.syscall) {
		if (reads_parameters(trial->need))
			xr_trial_report(trial, XR_STATUS_UNVERIFIED, "the parameters of %s are not known",
					symbol->name);
		return XR_OK;
	}
	XR_TRY(xr_arg_scope_open(trial->arena, trial->run, &site, false, &scope));
	if (site.syscall && scope.has_prototype && takes_saved_registers(&scope.prototype)) {
		if (reads_parameters(trial->need))
			xr_trial_doubt(trial, "these files do not show the parameters of system calls; add System.map "
					      "or vmlinux with --with");
		return XR_OK;
	}
	if (scope.has_prototype)
		return xr_try_parameters(trial, &scope.prototype);
	if (trial->need->reads.count && scope.has_types)
		xr_trial_report(trial, XR_STATUS_UNVERIFIED, "these files do not describe the parameters of %s",
				symbol->name);
	else if (trial->need->reads.count)
		xr_trial_lacks_types(trial);
	return XR_OK;
}

static enum xr_code try_found(struct xr_trial *trial, const struct xr_name_match *match)
{
	const struct xr_symbol *symbol = match->symbol;
	const xr_strings *callers = &trial->out->search.inlined_in;
	struct xr_verdict verdict;

	trial->object = match->object;
	if (uses_trampoline(trial->need) || trial->need->needs_btf)
		XR_TRY(require_described(trial, plain_name(symbol)));
	if (trial->out->reach == XR_ATTACHES)
		judge_namesakes(trial, match);
	if (trial->out->reach == XR_ATTACHES)
		xr_try_permits(trial, plain_name(symbol));
	if (trial->out->reach != XR_ATTACHES)
		return XR_OK;
	XR_TRY(judge_symbol(trial, match->object, symbol, &verdict));
	if (xr_verdict_refuses(&verdict)) {
		xr_trial_stop(trial, XR_STATUS_REFUSED, "%s", verdict.text);
		return XR_OK;
	}
	if (xr_verdict_is_undecided(&verdict))
		xr_trial_doubt(trial, verdict.text ? verdict.text : "these files cannot tell");
	if (xr_syscall_stem_of(match->object, symbol->name) && xr_dispatcher_inlines(match->object, symbol) &&
	    trial->need->kind == XR_NEED_SYSCALL)
		xr_trial_fail(
			trial, XR_STATUS_MISSED_HITS,
			"%s is inlined into the dispatcher, so no call reaches the symbol; its tracepoint may serve",
			symbol->name);
	else if (callers->count)
		xr_trial_report(trial, XR_STATUS_PARTLY_INLINED, "this misses the calls from %s, which inlined it",
				xr_join(trial->arena, callers, NAMES_SHOWN));
	if (trial->out->search.clones.count)
		xr_trial_report(trial, XR_STATUS_CLONED, "this misses the calls that go to %s",
				xr_join(trial->arena, &trial->out->search.clones, NAMES_SHOWN));
	return try_reads(trial, symbol);
}

/* Tracers match a glob against ftrace's list of functions. */
static enum xr_code try_glob(struct xr_trial *trial)
{
	const struct xr_need *need = trial->need;
	const char *family = xr_strndup(trial->arena, need->name, strcspn(need->name, "."));
	struct xr_name_match match = { 0 };
	xr_objects objects = { 0 };

	XR_TRY(xr_target_objects(trial->arena, trial->run->target, family, &objects, trial->run->err));
	XR_EACH (object, &objects) {
		if (need->scope && !xr_glob_matches(need->scope, (*object)->name))
			continue;
		XR_EACH (symbol, &(*object)->symtab->symbols) {
			struct xr_verdict verdict;

			if (match.count > 1 || !xr_symbol_is_code(symbol) ||
			    !xr_glob_matches(need->name, symbol->name) || xr_symbol_role(symbol->name) >= XR_ROLE_COLD)
				continue;
			XR_TRY(judge_symbol(trial, *object, symbol, &verdict));
			if (!xr_verdict_refuses(&verdict))
				match = (struct xr_name_match){ .object = *object,
								.symbol = symbol,
								.count = match.count + 1 };
		}
	}
	if (match.count == 1)
		return try_found(trial, &match);
	if (!match.count)
		xr_trial_stop(trial, XR_STATUS_MISSING, "no function that can be traced matches %s%s", need->name,
			      xr_unless_in_module);
	else if (reads_parameters(need))
		xr_trial_report(trial, XR_STATUS_UNVERIFIED,
				"several functions match, and the arguments that are read were not held against each");
	return XR_OK;
}

static const char *symbol_name(const struct xr_trial *trial)
{
	const struct xr_need *need = trial->need;

	if (need->kind == XR_NEED_LSM)
		return xr_format(trial->arena, "bpf_lsm_%s", need->name);
	if (need->kind != XR_NEED_SYSCALL || xr_starts_with(need->name, "__"))
		return need->name;
	const char *name = xr_format(trial->arena, XR_SYSCALL_STEM "%s", need->name);
	const struct xr_symbol *entry = xr_syscall_function(trial->object, name);

	return entry ? entry->name : xr_format(trial->arena, "%s%s", *trial->object->arch.abi->syscall_prefixes, name);
}

enum xr_code xr_try_function(struct xr_trial *trial)
{
	enum xr_need_kind kind = trial->need->kind;
	bool is_in_source = kind != XR_NEED_LSM && kind != XR_NEED_SYSCALL;
	const char *name = symbol_name(trial);
	struct xr_name_match match;

	require_support(trial);
	if (trial->out->reach != XR_ATTACHES)
		return XR_OK;
	if (is_in_source && (xr_is_glob(name) || (trial->need->scope && xr_is_glob(trial->need->scope))))
		return try_glob(trial);
	XR_TRY(find_symbol(trial, name, &match));
	if (is_in_source)
		XR_TRY(search_source(trial, name));
	if (match.symbol && xr_symbol_is_code(match.symbol)) {
		if (kind == XR_NEED_LSM)
			require_bpf_lsm(trial);
		return trial->out->reach == XR_ATTACHES ? try_found(trial, &match) : XR_OK;
	}
	if (is_in_source)
		explain_absence(trial, name);
	else
		xr_trial_stop(trial, XR_STATUS_MISSING, "this kernel has no %s %s: there is no function %s",
			      kind == XR_NEED_LSM ? "BPF hook" : "system call", trial->need->name, name);
	return XR_OK;
}

enum xr_code xr_try_symbol(struct xr_trial *trial)
{
	const char *name = trial->need->name;
	struct xr_name_match match;

	XR_TRY(find_symbol(trial, name, &match));
	if (!match.symbol && trial->object->symtab->from_btf) {
		xr_trial_doubt(trial, "BTF alone does not list the kernel's symbols; add its image with --with");
		return XR_OK;
	}
	if (!match.symbol) {
		xr_trial_stop(trial, XR_STATUS_MISSING, "kallsyms has no %s%s", name, xr_kallsyms_why_absent(&match));
		return XR_OK;
	}
	if (match.doubtful)
		xr_trial_doubt(trial, "these files do not show what kallsyms lists; add the .config with --with");
	trial->object = match.object;
	return trial->need->kind == XR_NEED_ITERATOR ? require_described(trial, name) : XR_OK;
}
