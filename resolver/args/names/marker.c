#include "args/names/marker.h"

#include "args/names/user_global.h"

#include <inttypes.h>

/* What comes before the @: `-4` is a signed 32-bit integer and `8f` a double. */
struct width {
	unsigned bytes;
	bool is_signed, is_float;
};

/* Operands are separated by spaces, but `[sp, 8]` and `0(%r1, %r2)` hold some too. NULL at the end. */
static const char *next_operand(struct xr_arena *arena, const char **rest)
{
	struct xr_text word = { .arena = arena };
	const char *at = *rest;

	for (unsigned depth = 0; *at && (!xr_is_space(*at) || depth || !word.chars.count || at[-1] == ','); at++) {
		depth += *at == '[' || *at == '(';
		depth -= depth && (*at == ']' || *at == ')');
		if (!xr_is_space(*at))
			xr_text_append(&word, at, 1);
	}
	*rest = at;
	return *xr_text_string(&word) ? xr_text_string(&word) : NULL;
}

/* Cuts the width off `*text`. Notes written by assembly code may have none, which means a word. */
static bool take_width(const struct xr_abi *abi, const char **text, struct width *out)
{
	const char *at = *text;

	*out = (struct width){ .bytes = abi->word_size };
	if (!strchr(at, '@'))
		return true;
	out->is_signed = *at == '-';
	at += out->is_signed;
	if (!*at || !strchr("1248", *at))
		return false;
	out->bytes = (unsigned)(*at++ - '0');
	out->is_float = *at == 'f';
	at += out->is_float;
	*text = at + 1;
	return *at == '@';
}

static const char *fetch_global(struct xr_arena *arena, const struct xr_site *site, const struct xr_operand *operand)
{
	const struct xr_symtab *symtab = site->object->symtab;
	const struct xr_symbol *symbol = xr_symtab_find(symtab, operand->symbol);

	if (!symbol || xr_symtab_find_next(symtab, symbol))
		return NULL;
	/* The operand is what the code itself would read, so the GOT has no part in it. */
	return xr_fetch_address(arena, site->object, site->address, false, symbol->address + (uint64_t)operand->number);
}

/* Sets `fetch`, or returns why the operand cannot be read. */
static const char *translate(struct xr_arena *arena, const struct xr_site *site, const char *text,
			     struct xr_marker_arg *arg)
{
	const struct xr_abi *abi = site->object->arch.abi;
	struct xr_operand operand;
	struct width width;

	if (!take_width(abi, &text, &width))
		return "it is not 1, 2, 4 or 8 bytes wide";
	if (!abi->parse_operand || !abi->parse_operand(arena, text, &operand))
		return "a probe reads only a constant, a general register, or memory at one register plus a constant";
	if (width.bytes > abi->word_size &&
	    (operand.kind == XR_OPERAND_REGISTER || operand.kind == XR_OPERAND_CONSTANT))
		return "it is wider than a register";
	arg->type = xr_format(arena, "%c%u", width.is_float ? 'x' : width.is_signed ? 's' : 'u', 8 * width.bytes);
	if (operand.shift)
		arg->type = xr_format(arena, "b8@%u/16", operand.shift);

	if (operand.kind == XR_OPERAND_CONSTANT) {
		arg->fetch = xr_format(arena, "\\%" PRId64, operand.number);
		return NULL;
	}
	if (operand.kind == XR_OPERAND_GLOBAL) {
		arg->fetch = fetch_global(arena, site, &operand);
		return arg->fetch ? NULL : "the symbol tables do not hold exactly one symbol of that name";
	}
	const char *name = operand.reg < abi->register_count ? abi->registers[operand.reg] : NULL;

	if (!name)
		return "the kernel has no name for that register";
	arg->fetch = operand.kind == XR_OPERAND_MEMORY ? xr_format(arena, "%+" PRId64 "(%%%s)", operand.number, name)
						       : xr_format(arena, "%%%s", name);
	return NULL;
}

xr_marker_args xr_marker_args_of(struct xr_arena *arena, const struct xr_site *site)
{
	xr_marker_args args = { 0 };
	/* Early versions of sdt.h write a lone colon for no arguments. */
	const char *rest = site->marker_args && !xr_equal(site->marker_args, ":") ? site->marker_args : "";

	for (const char *text; (text = next_operand(arena, &rest));) {
		struct xr_marker_arg arg = { .name = xr_format(arena, "arg%zu", args.count + 1) };
		const char *why = translate(arena, site, text, &arg);

		if (why)
			arg.problem = xr_format(arena, "the marker's %s is '%s', and %s", arg.name, text, why);
		XR_PUSH(arena, &args, arg);
	}
	return args;
}
