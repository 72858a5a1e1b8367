#include "decode/shift.h"

#include "base/search.h"
#include "object/symbol_map.h"

enum {
	PAGE = 1 << 12,
	/* What x86, arm64 and RISC-V align a moved kernel to. Its text begins within the first of these. */
	IMAGE_ALIGNMENT = 2 << 20,
};

struct xr_loaded_symbol {
	uint64_t address;
	const char *module, *name;
};

static int by_address(const void *a, const void *b)
{
	return XR_ORDER(((const struct xr_loaded_symbol *)a)->address, ((const struct xr_loaded_symbol *)b)->address);
}

/* Then the addresses in the files are those of one boot, and where it was linked is not known. */
static bool has_saved_symbols_alone(const struct xr_target *target)
{
	return target->saved_kallsyms && target->symbols_file == target->saved_kallsyms->name;
}

static uint64_t narrowed(struct xr_arch arch, uint64_t address)
{
	return arch.abi->word_size == 4 ? (uint32_t)address : address;
}

static enum xr_code take_option(struct xr_run *run, const char *offset, struct xr_shift *out)
{
	*out = (struct xr_shift){ .is_known = true };
	if (!xr_parse_uint(offset, 16, &out->bytes) || out->bytes % PAGE)
		return xr_fail(
			run->err, XR_E_USAGE, NULL,
			"--kaslr-offset takes a whole number of pages in hex, as `Kernel Offset:` shows it, not '%s'",
			offset);
	if (has_saved_symbols_alone(run->target))
		return xr_fail(run->err, XR_E_USAGE, run->target->symbols_file,
			       "a saved kallsyms has shifted addresses already; for --kaslr-offset, add vmlinux or "
			       "System.map");
	return XR_OK;
}

enum xr_code xr_address_space_open(struct xr_run *run, struct xr_address_space *out)
{
	const struct xr_symbol_map *saved = run->target->saved_kallsyms;

	*out = (struct xr_address_space){ .target = run->target, .given = { saved != NULL, run->target->saved_shift } };
	if (saved)
		XR_EACH (module, &saved->modules)
			XR_EACH (symbol, &module->symbols)
				XR_PUSH(run->arena, &out->module_symbols,
					{ symbol->address, module->name, symbol->name });
	XR_SORT(&out->module_symbols, by_address);
	return run->opts->kaslr_offset ? take_option(run, run->opts->kaslr_offset, &out->given) : XR_OK;
}

static bool may_move(struct xr_target *target)
{
	const struct xr_object *main = target->main;

	if (!main)
		return true;
	if (xr_target_is_user(target))
		return xr_object_layout(main) && xr_object_layout(main)->type != ET_EXEC;
	const char *setting = xr_target_config(target, "RANDOMIZE_BASE");

	if (setting)
		return xr_equal(setting, "y");
	XR_EACH (symbol, &main->symtab->symbols)
		if (strstr(symbol->name, "kaslr"))
			return true;
	/* On s390 and MIPS only data has such a name. */
	return main->symtab->from_kallsyms && !xr_symtab_find(main->symtab, "linux_banner");
}

struct xr_shift xr_initial_shift(struct xr_address_space *space)
{
	if (space->given.is_known)
		return space->given;
	if (!space->has_asked)
		space->may_move = may_move(space->target);
	space->has_asked = true;
	return (struct xr_shift){ .is_known = !space->may_move };
}

/* `*text` moves past it. A number that ends the line may have been cut short, so `more` must follow. */
static bool read_hex(const char **text, const char *more, uint64_t *out)
{
	char digits[sizeof("0x0123456789abcdef")] = "";
	size_t length = strspn(*text, "x0123456789abcdef");

	if (length >= sizeof(digits) || !xr_starts_with(*text + length, more))
		return false;
	memcpy(digits, *text, length);
	*text += length + strlen(more);
	return xr_parse_uint(digits, 16, out);
}

static struct xr_shift shift_from_saved_boot(const struct xr_target *target, uint64_t image_start)
{
	uint64_t text;

	if (image_start % IMAGE_ALIGNMENT || !xr_object_address_of(target->main, "_stext", &text))
		return (struct xr_shift){ 0 };
	return (struct xr_shift){ true, narrowed(target->arch, image_start - (text - text % IMAGE_ALIGNMENT)) };
}

/* x86 says so unless its memory is randomized too, which i386's never is, however far the kernel was moved. */
static bool means_disabled(const struct xr_target *target)
{
	const struct xr_symtab *tab = target->main ? target->main->symtab : NULL;

	return !tab || !xr_symtab_find(tab, "kaslr_get_random_long") || xr_symtab_find(tab, "kernel_randomize_memory");
}

bool xr_shift_of_panic(const struct xr_address_space *space, const char *line, struct xr_shift *out)
{
	static const char usual[] = "Kernel Offset: ", mips[] = "Kernel relocated by ";
	const struct xr_target *target = space->target;
	const char *at = strstr(line, "Kernel ");
	uint64_t offset = 0, base;

	*out = (struct xr_shift){ 0 };
	if (at && xr_starts_with(at, mips)) {
		at += strlen(mips);
		/* It prints a whole word, so a short one was cut. Some releases print it hashed. */
		out->is_known = strlen(at) >= strlen("0x") + 2U * target->arch.abi->word_size &&
				read_hex(&at, "", &out->bytes) && out->bytes % PAGE == 0 &&
				!has_saved_symbols_alone(target);
		return true;
	}
	if (!at || !xr_starts_with(at, usual))
		return false;
	at += strlen(usual);
	if (xr_starts_with(at, "disabled") ? !means_disabled(target) : !read_hex(&at, " from ", &offset))
		return true;
	if (!has_saved_symbols_alone(target))
		*out = (struct xr_shift){ true, offset };
	else if (strlen(at) >= strlen("0x") + 2U * target->arch.abi->word_size && read_hex(&at, "", &base))
		*out = shift_from_saved_boot(target, base + offset);
	return true;
}

struct xr_shift xr_shift_of_pair(const struct xr_spot *spot, uint64_t printed)
{
	uint64_t bytes = narrowed(spot->object->arch, printed - spot->address);

	/* Some addresses are printed hashed, and those are seldom a whole number of pages away. */
	return (struct xr_shift){
		spot->object->kind != XR_OBJECT_MODULE && xr_symbol_is_code(spot->symbol) && bytes % PAGE == 0, bytes
	};
}

bool xr_may_be_kernel_address(const struct xr_address_space *space, uint64_t address)
{
	const struct xr_object *main = space->target->main;
	uint64_t top_bit = (uint64_t)1 << (space->target->arch.abi->word_size * 8 - 1), text;

	if (!main || !xr_object_address_of(main, "_stext", &text))
		return address >= PAGE;
	return text & top_bit ? (address & top_bit) != 0 : address >= text;
}

/* A saved kallsyms shows where the modules were, in the boot that it was saved in. */
static enum xr_code spot_in_module(const struct xr_address_space *space, uint64_t address, struct xr_spot *out,
				   struct xr_error *err)
{
	size_t above = XR_LOWER_BOUND(&space->module_symbols, address, address + 1);
	const struct xr_loaded_symbol *loaded = above ? &space->module_symbols.items[above - 1] : NULL;
	struct xr_object *module = NULL;

	if (loaded)
		XR_TRY(xr_target_module(space->target, loaded->module, &module, err));
	const struct xr_symbol *symbol = module ? xr_symtab_find(module->symtab, loaded->name) : NULL;

	/* Namesakes keep their order within a section. */
	for (const struct xr_loaded_symbol *other = loaded;
	     symbol && xr_symtab_count(module->symtab, loaded->name) > 1 && other > space->module_symbols.items &&
	     other[-1].module == loaded->module;
	     other--)
		if (xr_equal(other[-1].name, loaded->name))
			symbol = xr_symtab_find_next(module->symtab, symbol);
	if (!symbol)
		return XR_OK;
	struct xr_spot spot = { module, symbol, symbol->address + (address - loaded->address) };

	if (address == loaded->address || (address - loaded->address < xr_spot_symbol_size(&spot) &&
					   xr_object_symbol_end(module, symbol) != UINT64_MAX))
		*out = spot;
	return XR_OK;
}

enum xr_code xr_spot_of_running(const struct xr_address_space *space, struct xr_shift shift, uint64_t address,
				struct xr_spot *out, struct xr_error *err)
{
	struct xr_target *target = space->target;

	*out = (struct xr_spot){ 0 };
	address = xr_arch_address(target->arch, address);
	if (address != narrowed(target->arch, address))
		return XR_OK;
	if (target->saved_kallsyms && shift.bytes == target->saved_shift)
		XR_TRY(spot_in_module(space, address, out, err));
	if (!out->object && target->main && target->main->symtab->has_addresses)
		*out = xr_spot_at(target->main, narrowed(target->arch, address - shift.bytes));
	return XR_OK;
}
