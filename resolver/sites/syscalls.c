#include "sites/syscalls.h"

#include "kernel/features.h"
#include "kernel/syscall_table.h"
#include "object/symbol_name.h"

enum {
	CALLS_SHOWN = 4
};

struct vetting {
	struct xr_run *run;
	struct xr_resolution *resolution;
	struct xr_object *kernel;
	const struct xr_syscall_table *table;
	const char *name; /* without the stem */
};

/* The calls that enter there, but for one. */
static xr_strings calls_entering(const struct vetting *vetting, const struct xr_symbol *entry,
				 const struct xr_syscall *except)
{
	struct xr_arena *arena = vetting->run->arena;
	xr_strings names = { 0 };

	XR_EACH (call, &vetting->table->calls) {
		if (!entry || !call->entry || call == except)
			continue;
		if (call->entry == entry ||
		    (vetting->kernel->symtab->has_addresses && call->entry->address == entry->address))
			XR_PUSH(arena, &names,
				call->name ? call->name
					   : xr_format(arena, "number %td", call - vetting->table->calls.items));
	}
	return names;
}

static const char *some(const struct vetting *vetting, const xr_strings *names)
{
	return xr_join(vetting->run->arena, names, CALLS_SHOWN);
}

static void check_dispatcher(const struct vetting *vetting, const struct xr_symbol *entry)
{
	const char *stem = xr_syscall_stem_of(vetting->kernel, entry->name);

	if (xr_dispatcher_inlines(vetting->kernel, entry))
		xr_resolution_gap(vetting->run, vetting->resolution, XR_STATUS_MISSED_HITS,
				  "%s is inlined into %s, so no call reaches the symbol; ask for __do_sys_%s, which "
				  "needs DWARF",
				  entry->name, vetting->kernel->arch.abi->syscalls->dispatcher,
				  stem ? stem : vetting->name);
}

static void check_multiplexer(const struct vetting *vetting)
{
	const struct xr_syscall_abi *abi = vetting->kernel->arch.abi->syscalls;

	for (size_t i = 0; i < XR_COUNT(abi->multiplexers) && abi->multiplexers[i]; i++) {
		const struct xr_multiplexer *multiplexer = abi->multiplexers[i];
		const struct xr_syscall *call = xr_syscall_named(vetting->kernel, multiplexer->name);

		if (call && call->entry && xr_symtab_family(vetting->kernel->symtab, multiplexer->witness) &&
		    xr_is_word_of(vetting->name, multiplexer->calls))
			xr_resolution_gap(vetting->run, vetting->resolution, XR_STATUS_MISSED_HITS,
					  "on %s the C library may make this call through %s, which does not pass this "
					  "entry; probe that too, or the function that both call",
					  xr_arch_name(vetting->kernel->arch), multiplexer->name);
	}
}

/* On a 32-bit ABI the C library's function of this name mostly makes a later call, which has wider numbers. */
static void note_successor(const struct vetting *vetting)
{
	static const struct {
		const char *prefix, *suffix;
		const char *only_of; /* NULL for any call */
	} forms[] = {
		{ "", "64", NULL },    { "", "32", NULL }, { "", "_time64", NULL },
		{ "", "64_64", NULL }, { "_l", "", NULL }, { "", "2", "mmap" },
	};

	for (size_t i = 0; i < XR_COUNT(forms) && vetting->kernel->arch.abi->word_size == 4; i++) {
		if (forms[i].only_of && !xr_equal(forms[i].only_of, vetting->name))
			continue;
		const char *name = xr_format(vetting->run->arena, XR_SYSCALL_STEM "%s%s%s", forms[i].prefix,
					     vetting->name, forms[i].suffix);
		const struct xr_syscall *call = xr_syscall_named(vetting->kernel, name);

		if (call && call->entry)
			xr_resolution_note(vetting->run, vetting->resolution, XR_NOTE,
					   "on %s the C library's %s() may make the call %s instead",
					   xr_arch_name(vetting->kernel->arch), vetting->name, name);
	}
}

/* `namesake` is the kernel's function that is called as the spec is, or NULL. */
static void vet_call(const struct vetting *vetting, const struct xr_syscall *call, const struct xr_symbol *namesake)
{
	struct xr_run *run = vetting->run;
	xr_strings sharers = calls_entering(vetting, call->entry, call);

	if (sharers.count)
		xr_resolution_gap(run, vetting->resolution, XR_STATUS_EXTRA_HITS,
				  "%s is also the entry of the system call%s %s, whose calls are counted too",
				  call->function, xr_plural(sharers.count), some(vetting, &sharers));
	check_dispatcher(vetting, call->entry);
	check_multiplexer(vetting);
	note_successor(vetting);
	if (call->entry == namesake)
		return;
	xr_strings others = calls_entering(vetting, namesake, call);

	if (!vetting->table->was_read)
		xr_resolution_note(run, vetting->resolution, XR_NOTE,
				   "the system call %s enters %s in mainline kernels; vmlinux would show this one's "
				   "own table",
				   vetting->name, call->function);
	if (others.count)
		xr_resolution_note(run, vetting->resolution, XR_NOTE,
				   "the system call %s enters %s; for the kernel's function sys_%s, ask for sys_%s",
				   vetting->name, call->function, vetting->name, others.items[0]);
}

static bool fail_absent(const struct vetting *vetting, const struct xr_syscall *call, const struct xr_symbol *namesake)
{
	struct xr_run *run = vetting->run;
	const struct xr_symbol *own = call && call->stub ? call->stub : namesake && !namesake->weak ? namesake : NULL;
	const char *name = own ? xr_source_name(run->arena, own->name) : NULL;
	const char *advice = "";

	if (name && !xr_starts_with(name, XR_SYSCALL_STEM))
		advice = xr_format(run->arena,
				   own->weak || (call && call->stub)
					   ? "; to see the attempts, which get ENOSYS, ask for %s"
					   : "; for the function, which serves 32-bit programs if any, ask for %s",
				   name);
	if (call)
		xr_resolution_fail(run, vetting->resolution, XR_MISSING, "this kernel lacks the system call %s%s",
				   vetting->name, advice);
	else
		xr_resolution_fail(run, vetting->resolution, XR_MISSING, "no system call of %s enters sys_%s%s",
				   xr_arch_name(vetting->kernel->arch), vetting->name, advice);
	return false;
}

bool xr_vet_syscall(struct xr_run *run, struct xr_resolution *resolution)
{
	const char *spelling = resolution->spec->point.function;
	struct xr_object *kernel = xr_vmlinux(run->target);

	if (!kernel || run->target->opts.module || !spelling || !xr_starts_with(spelling, XR_SYSCALL_STEM) ||
	    !xr_is_identifier(spelling) || resolution->spec->point.kind == XR_POINT_OFFSET)
		return true;
	struct vetting vetting = { run, resolution, kernel, xr_syscall_table_of(kernel),
				   spelling + strlen(XR_SYSCALL_STEM) };
	const struct xr_syscall *call = xr_syscall_named(kernel, spelling);
	const struct xr_symbol *namesake = xr_syscall_function(kernel, spelling);

	if (call && call->entry) {
		vet_call(&vetting, call, namesake);
		return true;
	}
	/* The kernel's name for an entry means that function, whichever calls it serves. */
	xr_strings served = calls_entering(&vetting, namesake, NULL);

	if (!served.count)
		return call || (namesake && xr_is_syscall_somewhere(vetting.name))
			       ? fail_absent(&vetting, call, namesake)
			       : true;
	if (call)
		xr_resolution_note(run, resolution, XR_NOTE,
				   "this kernel lacks the system call %s, so this is the entry of %s", vetting.name,
				   some(&vetting, &served));
	check_dispatcher(&vetting, namesake);
	return true;
}
