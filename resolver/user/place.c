#include "user/place.h"

#include "kernel/limits.h"
#include "object/user_cache.h"
#include "object/user_layout.h"
#include "target/user_path.h"
#include "uprobe/hazards.h"
#include "uprobe/verdict.h"
#include "user/returns.h"

#include <inttypes.h>
#include <stdlib.h>

/* The kernel's isspace() follows Latin-1, so it also splits words at this byte, which UTF-8 has in `à`. */
#define NO_BREAK_SPACE "\xa0"

/* Why no definition can name this path, or NULL. */
static const char *path_problem(struct xr_arena *arena, const struct xr_object *object, const char *path)
{
	if (!path)
		return xr_format(arena, "%s does not show where it lies on the target; say so with --target-path",
				 object->file_name);
	if (path[0] != '/')
		return xr_format(arena, "the path '%s' is not absolute; give --target-path the full path on the target",
				 path);
	for (const char *at = path; *at; at++)
		if ((unsigned char)*at <= ' ' || strchr("#\x7f" NO_BREAK_SPACE, *at))
			return xr_format(arena,
					 "the path '%s' holds %s, and the kernel's definitions have no quoting; make a "
					 "symlink with a plain name on the target, and give that as --target-path",
					 path,
					 *at == '#'		  ? "'#'"
					 : *at == *NO_BREAK_SPACE ? "the byte 0xa0, which counts as a space"
								  : "a space or a control character");
	return NULL;
}

static enum xr_code refuse(struct xr_site *site, enum xr_reason reason, const char *text)
{
	if (!xr_verdict_refuses(&site->verdict))
		site->verdict = (struct xr_verdict){ .judgement = XR_REJECT, .reason = reason, .text = text };
	return XR_OK;
}

/* Whether `@+N` reads the right bytes depends on the target's kernel, which is not among the files. */
static struct xr_verdict judge_file_offset(struct xr_run *run, const struct xr_arg *arg)
{
	const char *fetch = strstr(arg->fetch, "@+");

	if (!fetch)
		return (struct xr_verdict){ 0 };
	if (strstr(arg->source, "@+")) /* the user's own number */
		return (struct xr_verdict){ XR_UNKNOWN, XR_REASON_KERNEL_VERSION, .text = XR_FILE_OFFSET_CAUTION };
	long long offset = strtoll(fetch + strlen("@+"), NULL, 10);

	return xr_verdict_of(run->arena, XR_UNSAFE, XR_REASON_KERNEL_VERSION,
			     "only @+%lld can read %s here, but " XR_FILE_OFFSET_CAUTION
			     "; link with -no-pie, or give --force for a later kernel%s",
			     offset, arg->source,
			     offset % 2 ? ""
					: xr_format(run->arena, ", and for an earlier one write @+%lld for @+%lld",
						    offset / 2, offset));
}

enum xr_code xr_place_user_site(struct xr_run *run, struct xr_site *site)
{
	const struct xr_object *object = site->object;
	uint64_t offset, semaphore = 0;

	if (!object->elf)
		return refuse(site, XR_REASON_NO_BINARY, xr_binary_is_needed(run->arena, object));
	const char *path = xr_user_target_path(run->arena, run->target);
	const char *problem = path_problem(run->arena, object, path);

	if (problem)
		return refuse(site, XR_REASON_BAD_PATH, problem);
	if (!run->target->opts.target_path && xr_user_cache_of(site->object)->is_outside_sysroot)
		xr_say(run->messages, XR_WARNING,
		       "%s is not in the sysroot, so its path here is printed; --target-path gives another",
		       object->file_name);
	if (!xr_file_offset_of(object->elf, site->address, &offset))
		return refuse(site, XR_REASON_NOT_TEXT,
			      xr_format(run->arena, "no segment of %s holds the address 0x%" PRIx64, object->file_name,
					site->address));
	if (site->semaphore && !xr_file_offset_of(object->elf, site->semaphore, &semaphore))
		return refuse(
			site, XR_REASON_BAD_SEMAPHORE,
			"the marker's semaphore has no bytes in the file, so the kernel cannot set it; define it in "
			"the section .probes");
	if (site->semaphore)
		xr_verdict_merge(&site->verdict, xr_judge_semaphore_page(object->elf, semaphore));
	if (site->exit)
		xr_adapt_exit_args(run, site);
	XR_EACH (arg, &site->args)
		xr_verdict_merge(&site->verdict, judge_file_offset(run, arg));

	struct xr_place place = { .kind = XR_EVENT_UPROBE, .name = path, .offset = offset, .semaphore = semaphore };

	site->place = xr_memdup(run->arena, &place, sizeof(place));
	return XR_OK;
}

const char *xr_user_group(struct xr_run *run, const struct xr_site *site)
{
	const char *path = xr_user_target_path(run->arena, run->target);
	char *group = site->provider
			      ? xr_format(run->arena, "sdt_%s", site->provider)
			      : xr_format(run->arena, "probe_%s", path ? xr_base_name(path) : site->object->name);
	size_t length = 0;

	while (xr_is_name_char(group[length]) && length < XR_MAX_EVENT_NAME)
		length++;
	group[length] = '\0';
	return group;
}
