#include "tetragon/actions.h"

#include "target/target.h"

struct option {
	const char *witness; /* a function that is built only with it */
	const char *why;
};

static enum xr_code judge(const struct xr_need *need, const struct xr_need_trial *trial, struct xr_need_verdict *out)
{
	const struct option *option = need->details;
	const struct xr_symtab *symbols = trial->target->main->symtab;

	if (xr_symtab_family(symbols, option->witness))
		return XR_OK;
	if (xr_symtab_is_whole_kernel(symbols))
		*out = (struct xr_need_verdict){ XR_NEED_ABSENT, option->why };
	else
		*out = (struct xr_need_verdict){ XR_NEED_UNDECIDED, "these files do not list all of the kernel" };
	return XR_OK;
}

static struct xr_need need_of(const char *text, unsigned line, const struct option *option)
{
	return (struct xr_need){ .kind = XR_NEED_OWN, .text = text, .line = line, .judge = judge, .details = option };
}

struct xr_need xr_need_of_override(unsigned line)
{
	static const struct option option = {
		"bpf_override_return",
		"this kernel lacks CONFIG_BPF_KPROBE_OVERRIDE; Override on a security_ function or LSM hook may serve"
	};

	return need_of("action: Override", line, &option);
}

struct xr_need xr_need_of_error_injection(unsigned line)
{
	static const struct option option = {
		"within_error_injection_list",
		"this kernel lacks CONFIG_FUNCTION_ERROR_INJECTION, so only security_ functions can be enforced"
	};

	return need_of("enforcers", line, &option);
}
