/* A word in the kernel's fetch syntax, within that kernel's features and limits. */
#include "args/scope.h"
#include "tracefs/parse.h"

#include <inttypes.h>

static int64_t as_signed_word(const struct xr_arg_scope *scope, uint64_t number)
{
	return xr_sign_extend(number, scope->arch.abi->word_size * 8U);
}

static uint64_t as_unsigned_word(const struct xr_arg_scope *scope, uint64_t number)
{
	return scope->arch.abi->word_size == 4 ? (uint32_t)number : number;
}

static const char *write_register(const struct xr_arg_scope *scope, uint64_t number, struct xr_text *out)
{
	const struct xr_abi *abi = scope->arch.abi;

	if (number == abi->stack_pointer && abi->stack_pointer_as_stack)
		xr_text_add(out, "$stack");
	else if (number < abi->register_count && abi->registers[number])
		xr_text_format(out, "%%%s", abi->registers[number]);
	else
		return "is in a register that probes cannot read, such as a floating-point one";
	return NULL;
}

static const char *write_constant(const struct xr_arg_scope *scope, uint64_t number, const char *type,
				  struct xr_text *out)
{
	uint64_t bits;

	if (xr_arg_kernel_lacks(scope, XR_FEATURE_IMMEDIATES))
		return xr_format(scope->arena, "is always %" PRIu64 " here, and this kernel cannot record constants",
				 number);
	if (number != as_unsigned_word(scope, number))
		return "is a constant that does not fit in a word";
	if (type && *type == 's' && xr_parse_uint(type + 1, 10, &bits) && bits <= scope->arch.abi->word_size * 8ULL)
		xr_text_format(out, "\\%" PRId64, xr_sign_extend(number, (unsigned)bits));
	else
		xr_text_format(out, "\\%" PRIu64, number);
	return NULL;
}

/* `@` includes a read, so it sets `*reads_done`. */
static const char *write_base(struct xr_arg_scope *scope, const struct xr_word *word, const char *type,
			      struct xr_text *out, size_t *reads_done)
{
	uint64_t address = as_unsigned_word(scope, word->number + (uint64_t)word->reads[0].offset);

	switch (word->base) {
	case XR_WORD_REGISTER:
		return write_register(scope, word->number, out);
	case XR_WORD_RESULT:
		xr_text_add(out, "$retval");
		return NULL;
	case XR_WORD_ARGUMENT:
		xr_text_format(out, "$arg%" PRIu64, word->number);
		return NULL;
	case XR_WORD_TEXT:
		xr_text_add(out, word->text);
		return NULL;
	case XR_WORD_ADDRESS:
		*reads_done = 1;
		if (word->read_count)
			return xr_write_global_read(scope, word->object, address, out);
		if (word->object->kind == XR_OBJECT_USER && word->object->elf && word->object->elf->type == ET_EXEC)
			return write_constant(scope, word->number, NULL, out);
		return "is the address of a global, which changes with loading; probes can only read what is there";
	default:
		if (!word->read_count || word->reads[0].user)
			return write_constant(scope, word->number, word->read_count ? NULL : type, out);
		*reads_done = 1;
		xr_text_format(out, "@0x%" PRIx64, address);
		return NULL;
	}
}

static const char *wrap_in_read(struct xr_arg_scope *scope, const struct xr_read *read, const char **fetch)
{
	int64_t offset = as_signed_word(scope, (uint64_t)read->offset);
	/* A uprobe reads nothing but user memory. */
	bool user = read->user && scope->site->object->kind != XR_OBJECT_USER;

	if (offset < INT32_MIN || offset > INT32_MAX)
		return "lies at an offset that does not fit in the kernel's 32 bits";
	if (user && !xr_kernel_follows(scope->run->target, XR_FEATURE_USER_ACCESS)) {
		if (scope->arch.abi->separate_user_memory)
			return "is in user memory, which this kernel's probes cannot read";
		user = false;
	}
	*fetch = xr_format(scope->arena, "%c%s%" PRId64 "(%s)", offset < 0 ? '-' : '+', user ? "u" : "",
			   offset < 0 ? -offset : offset, *fetch);
	return NULL;
}

static const char *check_limits(struct xr_arg_scope *scope, const struct xr_arg *arg)
{
	size_t length = strlen(arg->fetch) + (arg->type ? 1 + strlen(arg->type) : 0);

	if (length > xr_longest_fetch(scope->run->target))
		return xr_format(scope->arena,
				 "takes %zu characters to write (%s), and the kernel allows %zu; start from a variable "
				 "that is fewer pointers away",
				 length, arg->fetch, xr_longest_fetch(scope->run->target));
	if (xr_fetch_is_too_deep(scope->run->target, arg->fetch, arg->type))
		return "is more memory reads away than the kernel allows";
	return NULL;
}

const char *xr_write_fetch(struct xr_arg_scope *scope, const struct xr_word *word, struct xr_arg *arg)
{
	struct xr_text base = { .arena = scope->arena };
	size_t done = 0;
	const char *why = write_base(scope, word, arg->type, &base, &done);

	arg->fetch = xr_text_string(&base);
	for (; !why && done < word->read_count; done++)
		why = wrap_in_read(scope, &word->reads[done], &arg->fetch);
	if (why)
		return why;
	if (as_signed_word(scope, (uint64_t)word->addend))
		return xr_format(scope->arena, "is %s %+" PRId64 ", and probes cannot do arithmetic", arg->fetch,
				 as_signed_word(scope, (uint64_t)word->addend));
	return check_limits(scope, arg);
}
