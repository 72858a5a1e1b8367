#include "arch/operand.h"

/* Registers `prefix`FIRST to `prefix`LAST, or with no range the one named `prefix`. */
struct register_run {
	const char *prefix;
	uint8_t dwarf; /* of the first */
	uint8_t first, last;
};

struct syntax {
	const struct register_run *registers; /* ends with a NULL prefix */
	const char *constant_prefix;	      /* may be left out */
	bool brackets;			      /* memory is [base, offset], not offset(base) */
};

static bool parse_signed(const char *text, int64_t *out)
{
	bool negative = *text == '-';
	uint64_t magnitude;

	if (!xr_parse_uint(text + (negative || *text == '+'), 0, &magnitude))
		return false;
	*out = (int64_t)(negative ? 0 - magnitude : magnitude);
	return true;
}

static bool parse_register(const struct syntax *syntax, const char *name, unsigned *out)
{
	for (const struct register_run *run = syntax->registers; run->prefix; run++) {
		uint64_t number = 0;

		if (!xr_starts_with(name, run->prefix))
			continue;
		const char *rest = name + strlen(run->prefix);

		if (run->last ? xr_parse_uint(rest, 10, &number) && number >= run->first && number <= run->last
			      : !*rest) {
			*out = run->dwarf + (unsigned)number - run->first;
			return true;
		}
	}
	return false;
}

static bool parse_constant(const struct syntax *syntax, const char *text, int64_t *out)
{
	if (xr_starts_with(text, syntax->constant_prefix))
		text += strlen(syntax->constant_prefix);
	return parse_signed(text, out);
}

/* Splits a copy of a memory operand. The offset is "" if there is none. */
static bool split_memory(struct xr_arena *arena, const struct syntax *syntax, const char *text, const char **base,
			 const char **offset)
{
	char *copy = xr_strdup(arena, text);
	char *open = strchr(copy, syntax->brackets ? '[' : '(');

	if (!open || !xr_ends_with(open, syntax->brackets ? "]" : ")") || (syntax->brackets && open != copy))
		return false;
	copy[strlen(copy) - 1] = '\0';
	*open = '\0';
	*base = open + 1;
	*offset = copy;
	char *separator = syntax->brackets ? strpbrk(open + 1, ",+-") : NULL;

	if (separator) {
		*offset = xr_strdup(arena, separator + (*separator != '-'));
		*separator = '\0';
	}
	return true;
}

static bool parse_operand(struct xr_arena *arena, const struct syntax *syntax, const char *text, struct xr_operand *out)
{
	const char *base, *offset;

	*out = (struct xr_operand){ .kind = XR_OPERAND_REGISTER };
	if (parse_register(syntax, text, &out->reg))
		return true;
	out->kind = XR_OPERAND_CONSTANT;
	if (parse_constant(syntax, text, &out->number))
		return true;
	out->kind = XR_OPERAND_MEMORY;
	return split_memory(arena, syntax, text, &base, &offset) && parse_register(syntax, base, &out->reg) &&
	       (!*offset || parse_constant(syntax, offset, &out->number));
}

/* ---- x86: a register has a name for each width, and a global may be named ---- */

/* SYM, SYM+N or N+SYM. */
static bool parse_global(struct xr_arena *arena, const char *text, size_t length, struct xr_operand *out)
{
	char *left = xr_strndup(arena, text, length);
	char *sign = length ? strpbrk(left + 1, "+-") : NULL;
	const char *right = sign ? xr_strdup(arena, sign) : "0";

	if (sign)
		*sign = '\0';
	*out = (struct xr_operand){ .kind = XR_OPERAND_GLOBAL, .symbol = left };
	if (*right == '+' && parse_signed(left, &out->number))
		out->symbol = right + 1;
	else if (!parse_signed(right, &out->number))
		return false;
	return *out->symbol && !xr_is_digit(*out->symbol) && !strpbrk(out->symbol, "$%@(:+-");
}

/* %rax, %eax, %al and %ah become %ax; %r8d becomes %r8. */
static const char *x86_plain_register(struct xr_arena *arena, const char *name, unsigned *shift)
{
	size_t length = strlen(name);

	if (length < 3)
		return name;
	if (xr_is_digit(name[2]))
		return xr_strndup(arena, name, length - (strchr("bwd", name[length - 1]) != NULL));
	if (length == 3 && (name[2] == 'l' || name[2] == 'h')) {
		*shift = name[2] == 'h' ? 8 : 0;
		return xr_format(arena, "%%%cx", name[1]);
	}
	if (length == 4 && name[3] == 'l')
		return xr_strndup(arena, name, 3);
	return name[1] == 'r' || name[1] == 'e' ? xr_format(arena, "%%%s", name + 2) : name;
}

static bool parse_x86(struct xr_arena *arena, const struct syntax *syntax, const char *text, struct xr_operand *out)
{
	const char *base, *offset;

	*out = (struct xr_operand){ .kind = XR_OPERAND_CONSTANT };
	if (*text == '$')
		return parse_signed(text + 1, &out->number);
	out->kind = XR_OPERAND_REGISTER;
	if (*text == '%')
		return parse_register(syntax, x86_plain_register(arena, text, &out->shift), &out->reg);
	if (!split_memory(arena, syntax, text, &base, &offset))
		return parse_global(arena, text, strlen(text), out);
	if (xr_equal(base, "%rip"))
		return parse_global(arena, offset, strlen(offset), out);
	out->kind = XR_OPERAND_MEMORY;
	return parse_register(syntax, x86_plain_register(arena, base, &out->shift), &out->reg) &&
	       (!*offset || parse_signed(offset, &out->number));
}

bool xr_x86_64_operand(struct xr_arena *arena, const char *text, struct xr_operand *out)
{
	static const struct register_run registers[] = {
		{ "%ax", 0, 0, 0 }, { "%dx", 1, 0, 0 }, { "%cx", 2, 0, 0 }, { "%bx", 3, 0, 0 }, { "%si", 4, 0, 0 },
		{ "%di", 5, 0, 0 }, { "%bp", 6, 0, 0 }, { "%sp", 7, 0, 0 }, { "%r", 8, 8, 15 }, { 0 },
	};

	return parse_x86(arena, &(struct syntax){ .registers = registers }, text, out);
}

bool xr_i386_operand(struct xr_arena *arena, const char *text, struct xr_operand *out)
{
	static const struct register_run registers[] = {
		{ "%ax", 0, 0, 0 }, { "%cx", 1, 0, 0 }, { "%dx", 2, 0, 0 },
		{ "%bx", 3, 0, 0 }, { "%sp", 4, 0, 0 }, { "%bp", 5, 0, 0 },
		{ "%si", 6, 0, 0 }, { "%di", 7, 0, 0 }, { 0 },
	};

	return parse_x86(arena, &(struct syntax){ .registers = registers }, text, out);
}

/* ---- The others differ only in spelling ---- */

static bool parse_zero(const char *text, const char *zero_register, struct xr_operand *out)
{
	*out = (struct xr_operand){ .kind = XR_OPERAND_CONSTANT };
	return xr_equal(text, zero_register);
}

bool xr_arm64_operand(struct xr_arena *arena, const char *text, struct xr_operand *out)
{
	static const struct register_run registers[] = {
		{ "x", 0, 0, 30 }, { "w", 0, 0, 30 }, { "sp", 31, 0, 0 }, { 0 }
	};

	return parse_zero(text, "xzr", out) || parse_zero(text, "wzr", out) ||
	       parse_operand(arena, &(struct syntax){ registers, "#", true }, text, out);
}

bool xr_arm_operand(struct xr_arena *arena, const char *text, struct xr_operand *out)
{
	static const struct register_run registers[] = {
		{ "r", 0, 0, 14 },
		{ "sl", 10, 0, 0 },
		{ "fp", 11, 0, 0 },
		{ "ip", 12, 0, 0 },
		{ "sp", 13, 0, 0 },
		{ "lr", 14, 0, 0 },
		{ 0 },
	};

	return parse_operand(arena, &(struct syntax){ registers, "#", true }, text, out);
}

/* A plain number is a register here, so sdt.h has the compiler put an `i` before a constant. */
bool xr_powerpc_operand(struct xr_arena *arena, const char *text, struct xr_operand *out)
{
	static const struct register_run registers[] = {
		{ "", 0, 0, 31 }, { "r", 0, 0, 31 }, { "%r", 0, 0, 31 }, { 0 }
	};

	/* In an indexed operand, `3,4`, neither part parses. As a base, register 0 reads as zero. */
	return parse_operand(arena, &(struct syntax){ registers, "i", false }, text, out) &&
	       !(out->kind == XR_OPERAND_MEMORY && out->reg == 0);
}

bool xr_s390_operand(struct xr_arena *arena, const char *text, struct xr_operand *out)
{
	static const struct register_run registers[] = { { "%r", 0, 0, 15 }, { 0 } };

	return parse_operand(arena, &(struct syntax){ registers, "", false }, text, out);
}

bool xr_riscv_operand(struct xr_arena *arena, const char *text, struct xr_operand *out)
{
	static const struct register_run registers[] = {
		{ "ra", 1, 0, 0 },  { "sp", 2, 0, 0 }, { "gp", 3, 0, 0 }, { "tp", 4, 0, 0 },
		{ "t", 5, 0, 2 },   { "fp", 8, 0, 0 }, { "s", 8, 0, 1 },  { "a", 10, 0, 7 },
		{ "s", 18, 2, 11 }, { "t", 28, 3, 6 }, { "x", 1, 1, 31 }, { 0 },
	};

	return parse_zero(text, "zero", out) ||
	       parse_operand(arena, &(struct syntax){ registers, "", false }, text, out);
}

bool xr_mips_operand(struct xr_arena *arena, const char *text, struct xr_operand *out)
{
	static const struct register_run registers[] = {
		{ "$", 1, 1, 31 },   { "$gp", 28, 0, 0 }, { "$sp", 29, 0, 0 },
		{ "$fp", 30, 0, 0 }, { "$ra", 31, 0, 0 }, { 0 },
	};

	/* The kernel keeps a flag, not zero, in its copy of register 0. */
	return parse_zero(text, "$0", out) || parse_zero(text, "$zero", out) ||
	       parse_operand(arena, &(struct syntax){ registers, "", false }, text, out);
}

/* Memory is `base,offset`. */
bool xr_loongarch_operand(struct xr_arena *arena, const char *text, struct xr_operand *out)
{
	static const struct register_run registers[] = {
		{ "$r", 1, 1, 31 },  { "$ra", 1, 0, 0 }, { "$tp", 2, 0, 0 },
		{ "$sp", 3, 0, 0 },  { "$a", 4, 0, 7 },	 { "$t", 12, 0, 8 },
		{ "$fp", 22, 0, 0 }, { "$s", 23, 0, 8 }, { 0 },
	};

	if (strchr(text, ','))
		text = xr_format(arena, "[%s]", text);
	return parse_zero(text, "$r0", out) || parse_zero(text, "$zero", out) ||
	       parse_operand(arena, &(struct syntax){ registers, "", true }, text, out);
}

bool xr_sparc_operand(struct xr_arena *arena, const char *text, struct xr_operand *out)
{
	static const struct register_run registers[] = {
		{ "%g", 1, 1, 7 },
		{ "%o", 8, 0, 7 },
		{ "%l", 16, 0, 7 },
		{ "%i", 24, 0, 7 },
		{ "%sp", 14, 0, 0 },
		{ "%fp", 30, 0, 0 },
		{ 0 },
	};

	return parse_zero(text, "%g0", out) || parse_operand(arena, &(struct syntax){ registers, "", true }, text, out);
}
