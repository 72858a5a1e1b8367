/*
 * MIPS steps a probed instruction with interrupts on. If a softirq frees a task just then, kprobe_flush_task()
 * clears the record of the running probe, and the step ends in a break that nothing owns.
 * `threadirqs` is no cure: MIPS reads it before static keys work.
 */
#include "kprobe/parameter.h"

#include "kernel/features.h"

static bool is_built_with(struct xr_target *target, const char *option)
{
	const char *value = xr_target_config(target, option);

	return value && xr_equal(value, "y");
}

/* In the order in which MIPS joins its parts, since the last setting counts. */
static const char *command_line(struct xr_arena *arena, struct xr_target *target)
{
	const char *given = target->opts.cmdline ? target->opts.cmdline : "";
	const char *built_in = is_built_with(target, "CMDLINE_BOOL") ? xr_target_config(target, "CMDLINE") : "";

	if (is_built_with(target, "CMDLINE_OVERRIDE"))
		return built_in;
	return is_built_with(target, "MIPS_CMDLINE_BUILTIN_EXTEND") ? xr_format(arena, "%s %s", built_in, given)
								    : xr_format(arena, "%s %s", given, built_in);
}

/* The next word, without its quotes, and with underscores for the dashes that the kernel takes as such. */
static const char *take_word(struct xr_arena *arena, const char **rest)
{
	static const char blanks[] = " \t\r\n";
	struct xr_text word = { .arena = arena };
	bool in_quotes = false;

	for (*rest += strspn(*rest, blanks); **rest && (in_quotes || !strchr(blanks, **rest)); ++*rest) {
		in_quotes ^= **rest == '"';
		if (**rest != '"')
			xr_text_append(&word, **rest == '-' ? "_" : *rest, 1);
	}
	return xr_text_string(&word);
}

/* As the kernel reads a boolean. */
static bool is_off(const char *value)
{
	return *value && (strchr("0nNfF", *value) || (strchr("oO", *value) && value[1] && strchr("fF", value[1])));
}

static bool is_set(const char *line)
{
	XR_SCRATCH(scratch);
	bool set = false;

	while (*line) {
		const char *word = take_word(scratch, &line);
		size_t length = strcspn(word, "=");

		if (xr_equal(word, "__")) /* what follows -- is for init */
			break;
		if (length == strlen(XR_SAFE_PARAMETER) && xr_starts_with(word, XR_SAFE_PARAMETER))
			set = word[length] && is_off(word + length + 1);
	}
	return set;
}

static bool has_fault(struct xr_target *target)
{
	if (xr_target_is_user(target) || !target->arch.abi->kprobes.steps_with_interrupts_on ||
	    !xr_kernel_follows(target, XR_FEATURE_FLUSHES_IN_SOFTIRQ) || is_built_with(target, "PREEMPT_RT"))
		return false;
	/* Within the kernel, tiny RCU wakes ksoftirqd for its callbacks. Older kernels then leave them to it. */
	return xr_kernel_follows(target, XR_FEATURE_TREE_RCU) || xr_kernel_follows(target, XR_FEATURE_EAGER_SOFTIRQS);
}

bool xr_needs_parameter(struct xr_target *target)
{
	return has_fault(target) && xr_kernel_follows(target, XR_FEATURE_TREE_RCU);
}

bool xr_lacks_parameter(struct xr_target *target)
{
	if (!xr_needs_parameter(target))
		return false;

	XR_SCRATCH(scratch);

	return !is_set(command_line(scratch, target));
}

#define FAULT "this kernel oopses if an RCU callback interrupts a kprobe; "

struct xr_verdict xr_judge_parameters(struct xr_target *target)
{
	struct xr_verdict unsafe = { .judgement = XR_UNSAFE, .reason = XR_REASON_BOOT_PARAMETER };

	if (has_fault(target) && !xr_needs_parameter(target))
		unsafe.text =
			FAULT "tiny RCU has no parameter against that, so build it with CONFIG_PREEMPT or CONFIG_SMP";
	else if (target->delivery == XR_AS_LINES && xr_lacks_parameter(target))
		unsafe.text = FAULT "boot it with " XR_SAFE_PARAMETER
				    "=0 and say so with --cmdline, or use --format sh, which checks that";
	return unsafe.text ? unsafe : (struct xr_verdict){ 0 };
}
