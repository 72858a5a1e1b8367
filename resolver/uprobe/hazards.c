#include "uprobe/hazards.h"

#include "object/symbol_name.h"
#include "object/user_layout.h"
#include "target/user_symtab.h"
#include "uprobe/go.h"
#include "uprobe/return_address.h"

enum {
	MAX_NAMED_IMPLEMENTATIONS = 24,
	MAX_IFUNC_ALIASES = 16,	       /* each costs a pass over the symbols */
	MAX_IMPLEMENTATION_NAME = 256, /* each of its words costs a lookup */
	LARGEST_PAGE = 65536,
};

static struct xr_verdict unsafe(enum xr_reason reason, const char *text)
{
	return (struct xr_verdict){ .judgement = XR_UNSAFE, .reason = reason, .text = text };
}

/* The symbols at the same address, `symbol` included. */
static xr_symbol_list aliases_of(const struct xr_symtab *symtab, const struct xr_symbol *symbol)
{
	size_t first = xr_symtab_lower_bound(symtab, symbol->address);

	return (xr_symbol_list){ .items = symtab->symbols.items + first,
				 .count = xr_symtab_lower_bound(symtab, symbol->address + 1) - first };
}

/* `memcmp` for `.__memcmp@GLIBC_2.2.5`. */
static const char *stem_of(struct xr_arena *arena, const char *name)
{
	name += strspn(name, "._");
	return xr_strndup(arena, name, strcspn(name, "@"));
}

/* ---- ifuncs ---- */

static bool is_ifunc(struct xr_arena *arena, const struct xr_symtab *symtab, const char *stem)
{
	const char *const spellings[] = { stem, xr_format(arena, "__%s", stem) };

	for (size_t i = 0; i < XR_COUNT(spellings); i++)
		for (const struct xr_symbol *symbol = xr_symtab_family(symtab, spellings[i]); symbol;
		     symbol = xr_symtab_family_next(symtab, symbol))
			if (symbol->kind == XR_SYMBOL_IFUNC)
				return true;
	return false;
}

/* `__memcmp_avx2` and `sum.avx2` are, but `__memcpy_chk_avx2` belongs to another ifunc than memcpy. */
static bool is_named_after(struct xr_arena *arena, const struct xr_symtab *symtab, const char *name, const char *stem)
{
	size_t length = strlen(stem);

	name += strspn(name, "._");
	if (strncmp(name, stem, length) != 0 || (name[length] != '_' && name[length] != '.') ||
	    strlen(name) > MAX_IMPLEMENTATION_NAME)
		return false;
	for (const char *end = strchr(name + length + 1, '_'); end; end = strchr(end + 1, '_'))
		if (is_ifunc(arena, symtab, xr_strndup(arena, name, (size_t)(end - name))))
			return false;
	return true;
}

/* Only running the resolver would tell for certain. Compilers and C libraries name them after the ifunc. */
static xr_strings implementations_of(struct xr_arena *arena, const struct xr_symtab *symtab,
				     const xr_symbol_list *aliases)
{
	xr_strings names = { 0 };
	size_t passes = 0;

	XR_EACH (alias, aliases) {
		if (alias->kind != XR_SYMBOL_IFUNC || passes++ >= MAX_IFUNC_ALIASES)
			continue;
		const char *stem = stem_of(arena, alias->name);

		XR_EACH (symbol, &symtab->symbols)
			if (symbol->kind == XR_SYMBOL_CODE && !symbol->label && symbol->address != alias->address &&
			    is_named_after(arena, symtab, symbol->name, stem) &&
			    xr_symbol_role(symbol->name) < XR_ROLE_PART)
				XR_PUSH(arena, &names, symbol->name + (*symbol->name == '.'));
	}
	xr_sort_unique(&names);
	return names;
}

static struct xr_verdict refuse_ifunc(struct xr_arena *arena, const struct xr_object *object,
				      const xr_symbol_list *aliases)
{
	xr_strings found = implementations_of(arena, object->symtab, aliases);
	const char *remedy = "probe the functions that the resolver chooses from";

	if (found.count)
		remedy = xr_format(arena, "probe its implementations, which going by their names are %s",
				   xr_join(arena, &found, MAX_NAMED_IMPLEMENTATIONS));
	else if (xr_user_is_stripped(object))
		remedy = "its implementations have names only in the debug file (--with, --sysroot or --debug-dir)";
	return unsafe(XR_REASON_IFUNC,
		      xr_format(arena,
				"this is an ifunc: a probe would sit on its resolver, which runs once at load "
				"and not at each call; %s",
				remedy));
}

/* ---- Return probes, which replace the return address ---- */

static bool is_one_of(const char *name, const char *const *names)
{
	while (*names && !xr_equal(name, *names))
		names++;
	return *names != NULL;
}

/* What the C library's conventions say of a function with this name. */
static struct xr_verdict judge_return_by_name(struct xr_arena *arena, const char *name)
{
	static const char *const never_called[] = { "_start",	    "__start",	       "__restore",
						    "__restore_rt", "__start_context", NULL };
	static const char *const saving[] = { "setjmp", "sigsetjmp", "getcontext", "swapcontext", NULL };
	static const char *const asking[] = { "dlopen", "dlmopen", "dlsym", "dlvsym", NULL };
	const char *stem = stem_of(arena, name);

	if (is_one_of(name + (*name == '.'), never_called))
		return unsafe(XR_REASON_NOT_ENTRY,
			      "this code is entered without a call, so a return probe would overwrite something other "
			      "than a return address; probe its entry");
	if (is_one_of(stem, saving))
		return unsafe(XR_REASON_RETURNS_TWICE,
			      "this function saves its return address for later, when a return "
			      "probe's is no longer valid and kills the program; probe its entry");
	if (is_one_of(stem, asking))
		return unsafe(XR_REASON_RETURN_ADDRESS,
			      "this function finds its caller by the return address, which a return "
			      "probe replaces: RTLD_NEXT and the caller's RUNPATH would stop working");
	return (struct xr_verdict){ 0 };
}

struct xr_verdict xr_judge_return_by_code(struct xr_arena *arena, struct xr_object *object, uint64_t entry)
{
	XR_SCRATCH(scratch);
	struct xr_body body;
	const char *hazard = xr_body_at(scratch, object, entry, &body) ? xr_entry_return_hazard(scratch, &body)
								       : "it only leads to another file";

	if (!hazard)
		return (struct xr_verdict){ 0 };
	return xr_verdict_of(arena, XR_UNSAFE, XR_REASON_RETURN_ADDRESS,
			     "a return probe replaces the return address, which breaks exceptions and whatever else "
			     "looks at it, and is not known to be harmless here: %s",
			     hazard);
}

struct xr_verdict xr_judge_entry_hazards(struct xr_arena *arena, struct xr_object *object,
					 const struct xr_symbol *function, bool is_return)
{
	xr_symbol_list aliases = aliases_of(object->symtab, function);

	XR_EACH (alias, &aliases)
		if (alias->kind == XR_SYMBOL_IFUNC)
			return refuse_ifunc(arena, object, &aliases);
	if (!is_return)
		return (struct xr_verdict){ 0 };
	if (xr_is_go_code(object, function->address))
		return unsafe(XR_REASON_GO_RETURN,
			      "a return probe crashes a Go program as soon as the runtime walks or moves that stack");
	struct xr_verdict verdict = { 0 };

	XR_EACH (alias, &aliases)
		xr_verdict_merge(&verdict, judge_return_by_name(arena, alias->name));
	return xr_verdict_refuses(&verdict) ? verdict : xr_judge_return_by_code(arena, object, function->address);
}

/* ---- Semaphores ---- */

/* Linkers move each segment on by the largest page that they allow for. */
static bool may_share_page(const struct xr_segment *earlier, const struct xr_segment *own, uint64_t offset)
{
	uint64_t shift = (own->address - own->offset) - (earlier->address - earlier->offset);
	uint64_t page = XR_MIN(shift & -shift, (uint64_t)LARGEST_PAGE);

	return page && (earlier->offset + earlier->file_size - 1) / page == offset / page;
}

/* The kernel raises the counter in the first writable mapping of its page, which at load time may be the RELRO one. */
struct xr_verdict xr_judge_semaphore_page(const struct xr_elf *elf, uint64_t semaphore)
{
	const struct xr_segment *own = xr_segment_at_offset(elf, semaphore);

	XR_EACH (segment, &elf->segments)
		if (segment < own && segment->type == PT_LOAD && (segment->flags & PF_W) && segment->file_size &&
		    may_share_page(segment, own, semaphore))
			return unsafe(XR_REASON_BAD_SEMAPHORE,
				      "two writable segments share the semaphore's page, so the kernel sets it only "
				      "in processes that are already running when the probe is enabled; with lld, "
				      "link with -z separate-loadable-segments");
	return (struct xr_verdict){ 0 };
}
