/* The list of ABIs, and finding one by an ELF header or by name. */
#include "arch/tables.h"

const char *const xr_no_names[] = { NULL };
const struct xr_symbol_range xr_no_ranges[] = { { 0 } };

/* Of the ABIs that a name and a file both allow, the first is taken. */
static const struct xr_abi *const abis[] = {
	&xr_abi_x86_64,	     &xr_abi_i386,    &xr_abi_arm64,	   &xr_abi_arm,	    &xr_abi_ppc64_elfv2,
	&xr_abi_ppc64_elfv1, &xr_abi_ppc32,   &xr_abi_s390x,	   &xr_abi_mips64,  &xr_abi_mips32,
	&xr_abi_riscv64,     &xr_abi_riscv32, &xr_abi_loongarch64, &xr_abi_sparc64,
};

const char *xr_arch_name(struct xr_arch arch)
{
	if (!arch.abi)
		return "unknown";
	return arch.big_endian == arch.abi->big_endian ? arch.abi->name : arch.abi->swapped_name;
}

bool xr_arch_equal(struct xr_arch a, struct xr_arch b)
{
	return a.abi == b.abi && a.big_endian == b.big_endian;
}

uint64_t xr_arch_address(struct xr_arch arch, uint64_t written)
{
	bool is_extended = arch.abi->sign_extends_addresses && written == (uint64_t)xr_sign_extend(written, 32);

	return is_extended ? (uint32_t)written : written;
}

bool xr_arch_from_elf(uint16_t machine, uint8_t word_size, bool big_endian, uint32_t flags, struct xr_arch *out)
{
	for (size_t i = 0; i < XR_COUNT(abis); i++) {
		const struct xr_abi *abi = abis[i];

		if (abi->machine != machine || abi->word_size != word_size)
			continue;
		if (big_endian != abi->big_endian && !abi->swapped_name)
			continue;
		if (abi->fits_elf && !abi->fits_elf(flags, big_endian))
			continue;
		*out = (struct xr_arch){ abi, big_endian };
		return true;
	}
	return false;
}

/* ASCII alone, whatever the caller's locale. */
static bool equals_in_any_case(const char *typed, const char *lower)
{
	for (; *lower; typed++, lower++)
		if (*lower != (*typed >= 'A' && *typed <= 'Z' ? *typed - 'A' + 'a' : *typed))
			return false;
	return !*typed;
}

static const struct xr_spelling *find_spelling(const struct xr_abi *abi, const char *name)
{
	for (const struct xr_spelling *spelling = abi->spellings; spelling->name; spelling++)
		if (equals_in_any_case(name, spelling->name))
			return spelling;
	return NULL;
}

static struct xr_arch spelled_arch(const struct xr_abi *abi, const struct xr_spelling *spelling)
{
	bool big_endian = spelling->order == XR_EITHER_ORDER ? abi->big_endian : spelling->order == XR_BIG_ENDIAN;

	return (struct xr_arch){ abi, big_endian };
}

enum fit {
	CONTRADICTED,
	POSSIBLE,
	LIKELY,
};

static enum fit fit_of(const struct xr_abi *abi, struct xr_arch_hints hints)
{
	if (hints.has_dot_symbols && !abi->code_prefix)
		return CONTRADICTED;
	if (hints.word_size && hints.word_size != abi->word_size)
		return abi->sign_extends_addresses ? POSSIBLE : CONTRADICTED;
	return abi->code_prefix && !hints.has_dot_symbols ? POSSIBLE : LIKELY;
}

bool xr_arch_from_name(const char *name, struct xr_arch_hints hints, struct xr_arch *out)
{
	enum fit best = CONTRADICTED;

	for (size_t i = 0; i < XR_COUNT(abis); i++) {
		const struct xr_spelling *spelling = find_spelling(abis[i], name);
		enum fit fit = spelling ? fit_of(abis[i], hints) : CONTRADICTED;

		if (fit > best) {
			best = fit;
			*out = spelled_arch(abis[i], spelling);
		}
	}
	return best != CONTRADICTED;
}

bool xr_arch_in_order(const char *name, struct xr_arch_hints hints, bool big_endian, struct xr_arch *out)
{
	struct xr_arch arch;

	if (!xr_arch_from_name(name, hints, &arch) || (big_endian != arch.abi->big_endian && !arch.abi->swapped_name))
		return false;
	*out = (struct xr_arch){ arch.abi, big_endian };
	return true;
}

bool xr_arch_name_is_known(const char *name)
{
	struct xr_arch arch;

	return xr_arch_from_name(name, (struct xr_arch_hints){ 0 }, &arch);
}

bool xr_arch_has_name(struct xr_arch arch, const char *name)
{
	const struct xr_spelling *spelling = arch.abi ? find_spelling(arch.abi, name) : NULL;

	return spelling &&
	       (spelling->order == XR_EITHER_ORDER || xr_arch_equal(arch, spelled_arch(arch.abi, spelling)));
}

const char *xr_arch_names(struct xr_arena *arena)
{
	xr_strings names = { 0 };

	for (size_t i = 0; i < XR_COUNT(abis); i++) {
		XR_PUSH(arena, &names, abis[i]->name);
		if (abis[i]->swapped_name)
			XR_PUSH(arena, &names, abis[i]->swapped_name);
	}
	xr_sort_unique(&names);
	return xr_join(arena, &names, names.count);
}

const char *xr_kernel_arch_shown_by(bool (*has_symbol)(const void *context, const char *name), const void *context)
{
	for (size_t i = 0; i < XR_COUNT(abis); i++)
		if (has_symbol(context, abis[i]->kernel_witness))
			return abis[i]->kernel_arch;
	return NULL;
}

bool xr_symbols_show_narrow_kernel(bool (*has_symbol)(const void *context, const char *name), const void *context)
{
	for (size_t i = 0; i < XR_COUNT(abis); i++)
		if (abis[i]->wide_witness && has_symbol(context, abis[i]->kernel_witness))
			return !has_symbol(context, abis[i]->wide_witness);
	return false;
}
