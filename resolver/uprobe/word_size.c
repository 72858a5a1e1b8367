#include "uprobe/word_size.h"

bool xr_kernel_may_be_wider(const struct xr_target *target)
{
	struct xr_arch wide;

	/* `x86` or `mips` would fit a 64-bit machine too. */
	return xr_target_is_user(target) && target->arch.abi->narrow_names[target->arch.big_endian] &&
	       (!target->opts.arch ||
		(xr_arch_from_name(target->opts.arch, (struct xr_arch_hints){ .word_size = 8 }, &wide) &&
		 wide.abi->word_size == 8));
}

/* Each read but the last is of a word, and so is each element of an array of strings. */
static bool reads_whole_word(const char *fetch, const char *type)
{
	const char *stack = strstr(fetch, "$stack");
	size_t reads = strchr(fetch, '@') != NULL;

	for (const char *at = fetch; *at; at++)
		reads += *at == '(';
	return reads > 1 || (stack && xr_is_digit(stack[strlen("$stack")])) || (type && strstr(type, "string["));
}

const char *xr_why_word_size_matters(struct xr_arena *arena, const struct xr_target *target, const char *fetch,
				     const char *type)
{
	if (!xr_kernel_may_be_wider(target) || xr_starts_with(fetch, "\\") || !reads_whole_word(fetch, type))
		return NULL;
	return xr_format(arena,
			 "needs a 32-bit word from memory, where a 64-bit kernel would read 64 bits; if the kernel is "
			 "32-bit too, say so with --arch %s",
			 target->arch.abi->narrow_names[target->arch.big_endian]);
}
