/* The `sh` format: a script that installs the probes, and only on the build that they were made for. */
#include "deploy/format.h"
#include "deploy/script_body.h"
#include "kernel/parameter.h"

#include <inttypes.h>
#include <zlib.h>

struct script {
	struct xr_run *run;
	struct xr_text definitions, static_events, filters, kernel_checks, binary_checks, symbols;
	struct xr_map written;		    /* checks, filters and rows of `symbols` */
	struct xr_map guarded;		    /* names of objects */
	const struct xr_symbol *text_start; /* set if only the layout of its symbols identifies the kernel */
};

/* Control characters are spelled out, so that the script can be shown on a terminal. */
static const char *quoted(struct xr_arena *arena, const char *string)
{
	struct xr_text text = { .arena = arena };

	xr_text_add(&text, "'");
	for (; string && *string; string++) {
		unsigned char c = (unsigned char)*string;

		if (c == '\'')
			xr_text_add(&text, "'\\''");
		else if ((c < ' ' && c != '\n') || c == 0x7f)
			xr_text_format(&text, "'\"$(printf '\\%03o')\"'", c);
		else
			xr_text_append(&text, string, 1);
	}
	xr_text_add(&text, "'");
	return xr_text_string(&text);
}

static void add_once(struct script *script, struct xr_text *text, const char *line)
{
	if (xr_set_add(script->run->arena, &script->written, line))
		xr_text_add(text, line);
}

static void add_symbol(struct script *script, const struct xr_symbol *symbol)
{
	if (symbol)
		add_once(script, &script->symbols,
			 xr_format(script->run->arena, "%s %" PRIu32 "\n", xr_escaped(script->run->arena, symbol->name),
				   (uint32_t)(symbol->address - script->text_start->address)));
}

static bool has_kernel_identity(struct xr_target *target)
{
	return target->main && (target->main->build_id.size || xr_target_banner(target));
}

static const struct xr_symbol *text_start_of(const struct xr_object *kernel)
{
	return kernel && kernel->symtab->has_addresses ? xr_symtab_find(kernel->symtab, "_stext") : NULL;
}

static void guard_kernel(struct script *script)
{
	struct xr_arena *arena = script->run->arena;
	struct xr_target *target = script->run->target;
	const struct xr_object *kernel = target->main;
	const char *banner = kernel ? xr_target_banner(target) : NULL;

	if (has_kernel_identity(target)) {
		xr_text_format(&script->kernel_checks, "\trequire_kernel '%s' %s\n", xr_hex(arena, kernel->build_id),
			       quoted(arena, banner ? xr_strndup(arena, banner, strcspn(banner, "\n")) : NULL));
		return;
	}
	if (target->release)
		xr_text_format(&script->kernel_checks, "\trequire_release %s\n", quoted(arena, target->release));
	script->text_start = text_start_of(kernel);
	if (script->text_start)
		add_symbol(script, xr_symtab_find(kernel->symtab, "_etext"));
}

/* Whatever --cmdline said, since this is the device's own word. */
static void guard_parameter(struct script *script)
{
	if (xr_needs_parameter(script->run->target))
		xr_text_add(&script->binary_checks,
			    "\t[ \"$(cat \"$root/sys/module/rcutree/parameters/use_softirq\")\" = N ] ||\n"
			    "\t\tfail 'a kprobe can oops this kernel unless it is booted with " XR_SAFE_PARAMETER
			    "=0; nothing was changed'\n");
}

static const char *module_check(struct xr_arena *arena, const struct xr_object *module)
{
	const char *source_version = module->elf ? xr_elf_modinfo(module->elf, "srcversion") : NULL;

	if (!module->build_id.size && !source_version)
		return "";
	return xr_format(arena, "\trequire_module %s '%s' %s\n", quoted(arena, module->name),
			 xr_hex(arena, module->build_id), quoted(arena, source_version));
}

static const char *binary_check(struct xr_arena *arena, const struct xr_site *site)
{
	const struct xr_object *binary = site->object;
	const char *path = quoted(arena, site->place->name);
	uint8_t sum[8];

	if (!binary->elf)
		return "";
	struct xr_bytes file = binary->elf->file.bytes, id = binary->build_id;
	/* The note is loaded, so stripping does not move it. */
	struct xr_bytes note = id.size ? xr_bytes_find(file, id.data, id.size) : (struct xr_bytes){ 0 };

	if (note.data)
		return xr_format(arena, "\trequire_binary %s %s %td\n", path, xr_hex(arena, id), note.data - file.data);
	xr_store_uint(sum, 4, false, crc32_z(0, file.data, file.size));
	xr_store_uint(sum + 4, 4, false, file.size);
	return xr_format(arena, "\trequire_checksum %s %s\n", path,
			 xr_hex(arena, (struct xr_bytes){ sum, sizeof(sum) }));
}

static void guard_site(struct script *script, const struct xr_site *site)
{
	struct xr_arena *arena = script->run->arena;
	const struct xr_object *object = site->object;

	if (object->kind == XR_OBJECT_KERNEL) {
		if (script->text_start)
			add_symbol(script, site->symbol);
	} else if (xr_set_add(arena, &script->guarded, object->name)) {
		xr_text_add(&script->binary_checks,
			    object->kind == XR_OBJECT_USER ? binary_check(arena, site) : module_check(arena, object));
	}
}

static bool can_recognise(struct xr_run *run, const struct xr_object *object)
{
	if (object->kind == XR_OBJECT_KERNEL)
		return has_kernel_identity(run->target) || text_start_of(object);
	return object->kind == XR_OBJECT_USER ? object->elf != NULL : *module_check(run->arena, object) != '\0';
}

/* Such a line means the same on every build. */
static bool is_name_alone(const struct xr_definition *definition)
{
	return definition->place.kind != XR_EVENT_UPROBE && !definition->place.offset && !definition->fields.count;
}

static const char *admit(struct xr_run *run, struct xr_cargo *cargo, const xr_printed_sites *sites)
{
	(void)cargo;
	XR_EACH (site, sites) {
		const struct xr_object *object = (*site)->object;

		if (can_recognise(run, object))
			continue;
		if (!is_name_alone((*site)->definition))
			return xr_format(
				run->arena,
				"a script could not tell this %s from another build, where the line would be unsafe; "
				"add its ELF file with --with, or use --format text",
				object->name);
		xr_say(run->messages, XR_WARNING, "the script cannot check %s: these files hold no build id for it",
		       object->name);
	}
	return NULL;
}

static void add_definition(struct script *script, const struct xr_definition *definition)
{
	struct xr_arena *arena = script->run->arena;
	const char *event = quoted(arena, xr_format(arena, "%s/%s", definition->group, definition->event));

	if (definition->place.kind == XR_EVENT_STATIC)
		xr_text_format(&script->static_events, "\tsurvey_static %s\n", event);
	else
		xr_text_format(&script->definitions, "%s\n", xr_definition_text(arena, definition));
	if (definition->filter)
		add_once(script, &script->filters,
			 xr_format(arena, "\t%s) filter=%s ;;\n", event, quoted(arena, definition->filter)));
}

static void write_function(struct xr_text *out, const char *name, const struct xr_text *body)
{
	xr_text_format(out, "%s() {\n%s}\n\n", name, body->chars.count ? xr_text_string(body) : "\t:\n");
}

static void write_script(struct xr_run *run, const struct xr_cargo *cargo, struct xr_text *out)
{
	struct xr_text empty = { .arena = run->arena };
	struct script script = { .run = run,
				 .definitions = empty,
				 .static_events = empty,
				 .filters = empty,
				 .kernel_checks = empty,
				 .binary_checks = empty,
				 .symbols = empty };
	struct xr_target *target = run->target;
	bool is_user = xr_target_is_user(target);
	const char *name = is_user ? target->main->name : target->release;

	if (!is_user)
		guard_kernel(&script);
	guard_parameter(&script);
	XR_EACH (site, &cargo->sites) {
		guard_site(&script, *site);
		add_definition(&script, (*site)->definition);
	}
	if (script.symbols.chars.count)
		xr_text_format(&script.kernel_checks, "\trequire_symbols <<'EOF'\n%sEOF\n",
			       xr_text_string(&script.symbols));

	xr_text_format(
		out,
		"#!/bin/sh\n"
		"# Probes for %s on %s, written by xresolve.\n"
		"# Usage: sh SCRIPT [install|remove|status]\n"
		"# Exit status: 0 done, 1 failed, 2 bad usage, 3 made for another build.\n"
		"# shellcheck disable=SC2016,SC2317,SC2329 # filters are text, and each_row calls functions by name\n"
		"set -fu\n"
		"export LC_ALL=C\n\n"
		"events_file=%s\n\n"
		"definitions() {\n\tcat <<'EOF'\n%sEOF\n}\n\n",
		name ? xr_escaped(run->arena, name) : "one kernel", xr_arch_name(target->arch),
		xr_events_file_of(target, cargo), xr_text_string(&script.definitions));
	xr_text_format(out, "choose_filter() {\n\tcase $1 in\n%s\t*) filter=none ;;\n\tesac\n}\n\n",
		       xr_text_string(&script.filters));
	write_function(out, "survey_static_events", &script.static_events);
	write_function(out, "check_kernel", &script.kernel_checks);
	write_function(out, "check_binaries", &script.binary_checks);
	xr_write_script_body(out);
}

const struct xr_output_format xr_format_sh = { .name = "sh",
					       .delivery = XR_BY_SCRIPT,
					       .kinds = XR_ALL_KINDS,
					       .carries_filters = true,
					       .yields_to_force = true,
					       .admit = admit,
					       .write = write_script };
