#include "kernel/verdict.h"

struct xr_verdict xr_verdict_of(struct xr_arena *arena, enum xr_judgement judgement, enum xr_reason reason,
				const char *format, ...)
{
	va_list args;

	va_start(args, format);

	const char *text = xr_vformat(arena, format, args);

	va_end(args);
	return (struct xr_verdict){ .judgement = judgement, .reason = reason, .text = text };
}

struct xr_verdict xr_verdict_needs_code(struct xr_arena *arena, const struct xr_object *object)
{
	if (object->kind == XR_OBJECT_MODULE)
		return xr_verdict_of(arena, XR_UNKNOWN, XR_REASON_NEEDS_FILE,
				     "%s does not hold the code of module %s, so it cannot show whether the kernel "
				     "takes a probe there; add %s.ko with --with",
				     object->file_name, object->name, object->name);
	if (object->symtab->from_btf)
		return xr_verdict_of(
			arena, XR_UNKNOWN, XR_REASON_NEEDS_FILE,
			"%s is BTF alone, so it cannot show whether the kernel takes a probe, nor whether a "
			"function is renamed, inlined or defined twice; add vmlinux or the boot image with --with",
			object->file_name);
	if (xr_object_has_code(object))
		return xr_verdict_of(arena, XR_UNKNOWN, XR_REASON_NEEDS_FILE,
				     "%s does not show where the kernel's tables are, which decide whether it takes a "
				     "probe; add System.map or vmlinux with --with",
				     object->file_name);
	return xr_verdict_of(arena, XR_UNKNOWN, XR_REASON_NEEDS_FILE,
			     "%s does not hold the kernel's code and tables, so it cannot show whether the kernel "
			     "takes a probe; add vmlinux or the boot image with --with",
			     object->file_name);
}

struct xr_verdict xr_verdict_needs_kernel(void)
{
	return (struct xr_verdict){
		.judgement = XR_UNKNOWN,
		.reason = XR_REASON_NEEDS_FILE,
		.text = "these files do not show how the kernel was built, which decides this; add vmlinux or its "
			".config with --with",
	};
}
