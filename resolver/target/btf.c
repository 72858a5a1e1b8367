#include "target/btf.h"

#include "target/assemble.h"

enum {
	/* One function in so many may lack a symbol: kallsyms omits exit code, and pahole keeps a few declarations. */
	TOLERATED = 100,
	NAMES_SHOWN = 3,
};

/* ---- Beside other files ---- */

enum xr_code xr_require_btf_fits(const struct xr_file *btf, const struct xr_btf_file *base,
				 const struct xr_object *object, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_btf_outline outline;
	struct xr_btf_file file;
	xr_strings missing = { 0 };

	XR_TRY(xr_btf_file_open(btf->bytes, btf->name, &file, err));
	XR_TRY(xr_btf_outline_of(scratch, &file, base, btf->name, &outline, err));
	if (file.big_endian != object->arch.big_endian ||
	    (outline.word_size && outline.word_size != object->arch.abi->word_size))
		return xr_fail(err, XR_E_MISMATCH, btf->name,
			       "this BTF has another word size or byte order than %s, which is for %s",
			       object->file_name, xr_arch_name(object->arch));
	XR_EACH (name, &outline.functions)
		if (!xr_symtab_family(object->symtab, *name))
			XR_PUSH(scratch, &missing, *name);
	/* A module has few functions, and a saved kallsyms lacks those of its init code. */
	if (missing.count <= outline.functions.count / (object->kind == XR_OBJECT_MODULE ? 2 : TOLERATED))
		return XR_OK;
	return xr_fail(err, XR_E_MISMATCH, btf->name,
		       "this BTF is from another build than %s, which lacks %zu of its %zu functions: %s",
		       object->file_name, missing.count, outline.functions.count,
		       xr_join(scratch, &missing, NAMES_SHOWN));
}

static enum xr_code require_same_btf(const struct xr_target *target, const struct xr_file *other, struct xr_error *err)
{
	struct xr_btf_file known, given;

	XR_TRY(xr_btf_file_open(target->main->btf, target->btf_file, &known, err));
	XR_TRY(xr_btf_file_open(other->bytes, other->name, &given, err));
	if (xr_bytes_equal(known.types, given.types) && xr_bytes_equal(known.strings, given.strings))
		return XR_OK;
	return xr_fail(err, XR_E_MISMATCH, other->name, "this BTF differs from that in %s; leave one of them out",
		       target->btf_file);
}

/* ---- Alone ---- */

static enum xr_code settle_arch(struct xr_target *target, const struct xr_file *btf, bool big_endian, uint8_t word_size,
				struct xr_error *err)
{
	struct xr_arch_hints hints = { .word_size = word_size };
	struct xr_arch arch;

	if (target->arch.abi)
		return XR_OK;
	if (!target->opts.arch)
		return xr_fail(err, XR_E_USAGE, btf->name,
			       "BTF does not say its architecture; add --arch with one of %s",
			       xr_arch_names(target->arena));
	if (!xr_arch_in_order(target->opts.arch, hints, big_endian, &arch))
		return xr_fail(err, XR_E_MISMATCH, btf->name, "this BTF is %s-endian%s, but --arch says %s",
			       big_endian ? "big" : "little",
			       word_size ? xr_format(target->arena, " and %u-bit", 8U * word_size) : "",
			       target->opts.arch);
	return xr_agree_on_arch(target, arch, "--arch", err);
}

/* Its functions serve as symbols without addresses. */
static enum xr_code make_kernel(struct xr_target *target, const struct xr_file *btf, struct xr_error *err)
{
	struct xr_btf_outline outline;
	struct xr_btf_file file;
	xr_symbol_list rows = { 0 };

	XR_TRY(xr_btf_file_open(btf->bytes, btf->name, &file, err));
	XR_TRY(xr_btf_outline_of(target->arena, &file, NULL, btf->name, &outline, err));
	if (!outline.functions.count)
		return xr_fail(err, XR_E_FORMAT, btf->name,
			       "this BTF has no functions; give it with --with, beside a vmlinux, a boot image or a "
			       "System.map");
	XR_TRY(settle_arch(target, btf, file.big_endian, outline.word_size, err));
	const char *prefix = target->arch.abi->descriptor_section ? target->arch.abi->code_prefix : "";

	XR_EACH (name, &outline.functions)
		XR_PUSH(target->arena, &rows,
			{ .name = *prefix ? xr_format(target->arena, "%s%s", prefix, *name) : *name,
			  .kind = XR_SYMBOL_CODE });
	struct xr_symtab *symtab = xr_symtab_new(target->arena, rows, 1);

	symtab->from_btf = true;
	target->main = xr_object_new(target->arena, XR_OBJECT_KERNEL, "vmlinux");
	target->main->file_name = target->symbols_file = btf->name;
	target->main->arch = target->arch;
	target->main->symtab = symtab;
	return xr_require_symbols_of_arch(target, err);
}

enum xr_code xr_take_kernel_btf(struct xr_target *target, const xr_pieces *pieces, struct xr_error *err)
{
	if (target->main && target->main->btf.size)
		target->btf_file = target->main->file_name;
	XR_EACH (piece, pieces) {
		if (piece->kind != XR_PIECE_BTF || xr_is_split_btf(piece->file.bytes))
			continue;
		if (!target->main)
			XR_TRY(make_kernel(target, &piece->file, err));
		if (target->btf_file) {
			XR_TRY(require_same_btf(target, &piece->file, err));
			continue;
		}
		XR_TRY(xr_require_btf_fits(&piece->file, NULL, target->main, err));
		target->main->btf = piece->file.bytes;
		target->btf_file = piece->file.name;
	}
	return XR_OK;
}
