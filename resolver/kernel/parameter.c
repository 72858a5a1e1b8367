/*
 * MIPS steps a probed instruction with interrupts on. If a softirq frees a task just then, kprobe_flush_task()
 * clears the record of the running probe, and the step ends in a break that nothing owns.
 */
#include "kernel/parameter.h"

#include "kernel/features.h"

/* Either keeps RCU callbacks out of interrupts. Tiny RCU lacks the first, which costs less. */
static const struct xr_parameter rcu_in_threads = { "rcutree.use_softirq", "0", false };
static const struct xr_parameter all_in_threads = { "threadirqs", NULL, true };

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

static bool is_set(const char *line, const struct xr_parameter *parameter)
{
	XR_SCRATCH(scratch);
	bool set = false;

	while (*line) {
		const char *word = take_word(scratch, &line);
		size_t length = strcspn(word, "=");

		if (xr_equal(word, "__")) /* what follows -- is for init */
			break;
		if (length == strlen(parameter->name) && xr_starts_with(word, parameter->name))
			set = !parameter->value || (word[length] && is_off(word + length + 1));
	}
	return set;
}

const struct xr_parameter *xr_needed_parameter(struct xr_target *target)
{
	if (xr_target_is_user(target) || !target->arch.abi->kprobes.steps_with_interrupts_on ||
	    !xr_kernel_follows(target, XR_FEATURE_FLUSHES_IN_SOFTIRQ) || is_built_with(target, "PREEMPT_RT"))
		return NULL;
	return xr_kernel_follows(target, XR_FEATURE_TREE_RCU) ? &rcu_in_threads : &all_in_threads;
}

const struct xr_parameter *xr_missing_parameter(struct xr_target *target)
{
	const struct xr_parameter *needed = xr_needed_parameter(target);

	if (!needed)
		return NULL;

	XR_SCRATCH(scratch);
	const char *line = command_line(scratch, target);

	return is_set(line, needed) || is_set(line, &all_in_threads) ? NULL : needed;
}

const char *xr_parameter_text(struct xr_arena *arena, const struct xr_parameter *parameter)
{
	return parameter->value ? xr_format(arena, "%s=%s", parameter->name, parameter->value) : parameter->name;
}

struct xr_verdict xr_judge_parameters(struct xr_arena *arena, struct xr_target *target)
{
	const struct xr_parameter *missing = xr_missing_parameter(target);

	if (!missing ||
	    (target->delivery != XR_AS_LINES && !(target->delivery == XR_IN_BOOTCONFIG && missing->is_early)))
		return (struct xr_verdict){ 0 };
	return xr_verdict_of(
		arena, XR_UNSAFE, XR_REASON_BOOT_PARAMETER,
		"this kernel oopses if an RCU callback interrupts a kprobe; boot it with %s and say so with "
		"--cmdline, or use --format sh, which checks that",
		xr_parameter_text(arena, missing));
}
