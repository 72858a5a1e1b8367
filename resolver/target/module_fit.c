#include "target/module_fit.h"

#include "input/config.h"
#include "object/btf_file.h"
#include "target/btf.h"
#include "target/config.h"
#include "target/modules.h"

#include <inttypes.h>

enum {
	VERSION_ROW_SIZE = 64, /* a `long` and a name */
	LONGEST_VERMAGIC = 256,
};

struct export
{
	uint32_t version;  /* 0 if it is not known */
	uint32_t indirect; /* the same, if the table holds offsets, as relocatable ppc kernels' did */
};

struct xr_module_terms {
	const char *vermagic; /* or NULL */
	struct xr_map exports;
	bool has_versions;
	struct xr_btf_file btf;
};

/* ---- The kernel's side ---- */

/* The table of versions runs parallel to that of the exports, each of whose rows has a symbol. */
static void add_exports(struct xr_arena *arena, struct xr_module_terms *terms, const struct xr_object *kernel,
			const char *suffix)
{
	static const char prefix[] = "__ksymtab_";
	XR_SCRATCH(scratch);
	const struct xr_symtab *symtab = kernel->symtab;
	struct xr_range rows, versions = { 0 };
	xr_strings names = { 0 };

	if (!xr_object_range(kernel, xr_format(scratch, "__start___ksymtab%s", suffix),
			     xr_format(scratch, "__stop___ksymtab%s", suffix), &rows))
		return;
	for (size_t i = xr_symtab_lower_bound(symtab, rows.start);
	     i < symtab->symbols.count && symtab->symbols.items[i].address < rows.end; i++)
		if (xr_starts_with(symtab->symbols.items[i].name, prefix))
			XR_PUSH(scratch, &names, symtab->symbols.items[i].name + strlen(prefix));
	xr_object_range(kernel, xr_format(scratch, "__start___kcrctab%s", suffix),
			xr_format(scratch, "__stop___kcrctab%s", suffix), &versions);
	uint64_t size = versions.end - versions.start;
	size_t width = size == names.count * 8ULL ? 8 : 4; /* a `long` before 4.10 */
	struct xr_bytes table = size == (uint64_t)names.count * width ? xr_object_bytes(kernel, versions.start)
								      : (struct xr_bytes){ 0 };
	struct export *exports = XR_NEW(arena, struct export, names.count);
	bool big_endian = kernel->arch.big_endian;

	for (size_t i = 0; i < names.count; i++) {
		uint32_t version = exports[i].version = (uint32_t)xr_uint_at(table, i * width, width, big_endian);
		uint64_t pointed_at = versions.start + i * width + (uint64_t)xr_sign_extend(version, 32);

		if (version)
			exports[i].indirect =
				(uint32_t)xr_uint_at(xr_object_bytes(kernel, pointed_at), 0, 4, big_endian);
		terms->has_versions |= version != 0;
		xr_map_put(arena, &terms->exports, names.items[i], &exports[i]);
	}
}

static const char *vermagic_of(const struct xr_target *target)
{
	const struct xr_symtab *symtab = target->main->symtab;

	/* kernel/module.c has it as a static array, so there may be namesakes. */
	for (const struct xr_symbol *symbol = xr_symtab_find(symtab, "vermagic"); symbol && target->release;
	     symbol = xr_symtab_find_next(symtab, symbol)) {
		const char *text = xr_string_at(
			xr_slice_head(xr_object_bytes(target->main, symbol->address), LONGEST_VERMAGIC), 0);

		if (text && xr_starts_with(text, target->release))
			return text;
	}
	return NULL;
}

const struct xr_module_terms *xr_module_terms_of(struct xr_target *target)
{
	struct xr_module_terms *terms = XR_NEW(target->arena, struct xr_module_terms, 1);
	struct xr_error ignored; /* it is reported when types are needed */

	if (!target->main)
		return terms;
	terms->vermagic = vermagic_of(target);
	add_exports(target->arena, terms, target->main, "");
	add_exports(target->arena, terms, target->main, "_gpl");
	if (xr_btf_file_open(target->main->btf, NULL, &terms->btf, &ignored) != XR_OK)
		terms->btf = (struct xr_btf_file){ 0 };
	return terms;
}

/* ---- Versions of symbols ---- */

static bool has_versions(const struct xr_elf *module)
{
	return xr_elf_section(module, "__versions") || xr_elf_section(module, "__version_ext_crcs");
}

static struct xr_reader reader_of(const struct xr_elf *module, const char *name)
{
	const struct xr_section *section = xr_elf_section(module, name);

	return (struct xr_reader){ .bytes = section ? section->bytes : (struct xr_bytes){ 0 },
				   .big_endian = module->arch.big_endian };
}

static enum xr_code check_version(const struct xr_target *target, const struct xr_elf *module, const char *name,
				  uint64_t version, struct xr_error *err)
{
	const struct export *export = xr_map_get(&target->modules->terms->exports, name + (*name == '.'));

	if (!export || !export->version || version == export->version || version == export->indirect)
		return XR_OK;
	return xr_fail(err, XR_E_MISMATCH, module->file.name,
		       "this was built for another kernel than %s, which would refuse it: it wants version 0x%08" PRIx64
		       " of %s, not 0x%08" PRIx32,
		       target->main->file_name, version, name, export->version);
}

static enum xr_code check_versions(const struct xr_target *target, const struct xr_elf *module, struct xr_error *err)
{
	struct xr_reader versions = reader_of(module, "__version_ext_crcs"),
			 names = reader_of(module, "__version_ext_names");
	struct xr_reader rows = reader_of(module, "__versions");
	size_t word = module->arch.abi->word_size;

	while (xr_reader_has_more(&versions) && xr_reader_has_more(&names))
		XR_TRY(check_version(target, module, xr_read_string(&names), xr_read_uint(&versions, 4), err));
	while (!versions.bytes.size && xr_reader_has_more(&rows)) {
		uint64_t version = xr_read_uint(&rows, word);
		const char *name = xr_string_at(xr_read_bytes(&rows, VERSION_ROW_SIZE - word), 0);

		/* Some of Ubuntu's kernels have rows of their own, which begin with their length. */
		if (!name || !(xr_is_name_char(*name) || *name == '.') || version > UINT32_MAX ||
		    (word == 4 && version < VERSION_ROW_SIZE * 4))
			break;
		XR_TRY(check_version(target, module, name, version, err));
	}
	return XR_OK;
}

/* ---- The other signs ---- */

static bool is_of_other_release(const struct xr_target *target, const struct xr_elf *module)
{
	XR_SCRATCH(scratch);
	const char *release = xr_module_release(scratch, module);

	return release && target->release_file && !xr_equal(release, target->release);
}

/* With versions of symbols, the kernel overlooks the release. Only a vendor keeps those stable, within one series. */
static enum xr_code check_vermagic(const struct xr_target *target, const struct xr_elf *module, struct xr_error *err)
{
	const char *built = xr_elf_modinfo(module, "vermagic"), *wanted = target->modules->terms->vermagic;

	if (!built || !target->release_file)
		return XR_OK;
	struct xr_release ours = xr_parse_release(built), theirs = xr_parse_release(target->release);
	bool may_load = has_versions(module) && ours.major == theirs.major && ours.minor == theirs.minor;

	if (is_of_other_release(target, module) && !may_load)
		return xr_fail(err, XR_E_MISMATCH, module->file.name, "this was built for %.*s, but %s is of %s",
			       (int)strcspn(built, " "), built, target->release_file, target->release);
	if (wanted && !xr_equal(built + strcspn(built, " "), wanted + strcspn(wanted, " ")))
		return xr_fail(err, XR_E_MISMATCH, module->file.name,
			       "this was built for \"%s\", but %s is \"%s\", and would refuse it", built,
			       target->main->file_name, wanted);
	return XR_OK;
}

/* A map states no release, but its symbols may date it. */
static enum xr_code check_era(const struct xr_target *target, const struct xr_elf *module, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	const char *built = xr_module_release(scratch, module);
	const char *why = target->main ? xr_why_kernel_predates(scratch, target, built) : NULL;

	return why ? xr_fail(err, XR_E_MISMATCH, module->file.name, "this was built for %s, but %s", built, why)
		   : XR_OK;
}

static bool says_yes(const struct xr_elf *module, const char *key)
{
	const char *value = xr_elf_modinfo(module, key);

	return value && xr_equal(value, "Y");
}

/* All that a map can show: a module of the kernel's own tree that needs no other imports only what the kernel has. */
static enum xr_code check_imports(const struct xr_target *target, const struct xr_elf *module, struct xr_error *err)
{
	struct xr_elf_symbols symbols = xr_elf_symbols(module, xr_elf_section_of_type(module, SHT_SYMTAB));
	const char *needs = xr_elf_modinfo(module, "depends");
	const struct xr_map *exports = &target->modules->terms->exports;
	struct xr_elf_symbol symbol;

	if (!exports->count || xr_object_has_code(target->main) || !needs || *needs || !says_yes(module, "intree") ||
	    says_yes(module, "livepatch"))
		return XR_OK;
	/* The loader supplies some names itself, and they begin with an underscore or a dot. */
	for (size_t i = 1; xr_elf_symbol(&symbols, i, &symbol); i++)
		if (!symbol.section && !symbol.absolute && symbol.binding == STB_GLOBAL && *symbol.name != '_' &&
		    xr_is_identifier(symbol.name) && !xr_map_get(exports, symbol.name))
			return xr_fail(err, XR_E_MISMATCH, module->file.name,
				       "this was built for another kernel than that of %s, which does not export %s",
				       target->symbols_file, symbol.name);
	return XR_OK;
}

/* One that was built outside the kernel's tree may bring a base of its own. */
static bool btf_is_strange(const struct xr_target *target, const struct xr_elf *module, struct xr_bytes btf)
{
	const struct xr_btf_file *base = &target->modules->terms->btf;
	struct xr_btf_file split;
	struct xr_error ignored;

	return base->types.data && xr_is_split_btf(btf) && !(module && xr_elf_section(module, ".BTF.base")) &&
	       xr_btf_file_open(btf, NULL, &split, &ignored) == XR_OK && !xr_btf_continues(&split, base);
}

static enum xr_code fail_btf(const struct xr_target *target, const char *file, struct xr_error *err)
{
	return xr_fail(err, XR_E_MISMATCH, file, "its BTF continues that of another build than %s", target->btf_file);
}

enum xr_code xr_require_module_fits(const struct xr_target *target, const struct xr_elf *module, struct xr_error *err)
{
	const struct xr_section *btf = xr_elf_section(module, ".BTF");

	XR_TRY(xr_require_same_arch(target, module->arch, module->file.name, err));
	XR_TRY(check_vermagic(target, module, err));
	if (target->modules->terms->has_versions)
		XR_TRY(check_versions(target, module, err));
	XR_TRY(check_imports(target, module, err));
	XR_TRY(check_era(target, module, err));
	if (btf && !is_of_other_release(target, module) && btf_is_strange(target, module, btf->bytes))
		return fail_btf(target, module->file.name, err);
	return XR_OK;
}

enum xr_code xr_settle_module_fit(struct xr_target *target, struct xr_object *module, const struct xr_file *btf,
				  struct xr_error *err)
{
	const struct xr_module_terms *terms = target->modules->terms;

	if (module->elf && is_of_other_release(target, module->elf) && !terms->has_versions)
		xr_say(&target->messages, XR_NOTE,
		       "%s is of another release than %s, and only vmlinux can show whether the versions of its "
		       "symbols "
		       "let it load",
		       module->file_name, target->release_file);
	if (btf && btf_is_strange(target, NULL, btf->bytes))
		return fail_btf(target, btf->name, err);
	if (btf && terms->btf.types.data) {
		XR_TRY(xr_require_btf_fits(btf, &terms->btf, module, err));
		module->btf = btf->bytes;
	} else if (btf_is_strange(target, xr_object_layout(module), module->btf)) {
		xr_say(&target->messages, XR_NOTE,
		       "the BTF of %s is not used: it continues that of another build than %s", module->file_name,
		       target->btf_file);
		module->btf = (struct xr_bytes){ 0 };
	}
	return XR_OK;
}
