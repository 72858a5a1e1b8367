/* The `sh` format: a script that installs the probes, and only on the build that they were made for. */
#include "deploy/script.h"

#include "deploy/script_body.h"
#include "kprobe/parameter.h"
#include "target/user_path.h"
#include "tracefs/parse.h"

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
		xr_text_format(&script->kernel_checks, "\t\trequire_kernel '%s' %s || return\n",
			       xr_hex(arena, kernel->build_id),
			       quoted(arena, banner ? xr_strndup(arena, banner, strcspn(banner, "\n")) : NULL));
		return;
	}
	if (target->release)
		xr_text_format(&script->kernel_checks, "\t\trequire_release %s || return\n",
			       quoted(arena, target->release));
	script->text_start = text_start_of(kernel);
	if (script->text_start)
		add_symbol(script, xr_symtab_find(kernel->symtab, "_etext"));
}

/* Whatever --cmdline said, since this is the device's own word. */
static void guard_parameter(struct script *script)
{
	if (xr_needs_parameter(script->run->target))
		xr_text_add(&script->binary_checks,
			    "\t\t[ \"$(cat \"$root/sys/module/rcutree/parameters/use_softirq\")\" = N ] ||\n"
			    "\t\t\tfail 'a kprobe can oops this kernel unless it is booted with " XR_SAFE_PARAMETER
			    "=0; nothing was changed'\n");
}

static const char *module_check(struct xr_arena *arena, const struct xr_object *module)
{
	const char *source_version = module->elf ? xr_elf_modinfo(module->elf, "srcversion") : NULL;

	if (!module->build_id.size && !source_version)
		return "";
	return xr_format(arena, "\t\trequire_module %s '%s' %s || return\n", quoted(arena, module->name),
			 xr_hex(arena, module->build_id), quoted(arena, source_version));
}

static const char *binary_check(struct xr_arena *arena, struct xr_target *target)
{
	const struct xr_object *binary = target->main;
	const char *path = binary->elf ? xr_user_target_path(arena, target) : NULL;
	uint8_t sum[8];

	if (!path)
		return "";
	path = quoted(arena, path);

	struct xr_bytes file = binary->elf->file.bytes, id = binary->build_id;
	/* The note is loaded, so stripping does not move it. */
	struct xr_bytes note = id.size ? xr_bytes_find(file, id.data, id.size) : (struct xr_bytes){ 0 };

	if (note.data)
		return xr_format(arena, "\t\trequire_binary %s %s %td || return\n", path, xr_hex(arena, id),
				 note.data - file.data);
	xr_store_uint(sum, 4, false, crc32_z(0, file.data, file.size));
	xr_store_uint(sum + 4, 4, false, file.size);
	return xr_format(arena, "\t\trequire_checksum %s %s || return\n", path,
			 xr_hex(arena, (struct xr_bytes){ sum, sizeof(sum) }));
}

static void guard_site(struct script *script, const struct xr_site *site)
{
	struct xr_arena *arena = script->run->arena;
	const struct xr_object *object = site->object;

	if (object->kind == XR_OBJECT_KERNEL) {
		if (script->text_start)
			add_symbol(script, site->symbol);
	} else if (object->kind == XR_OBJECT_MODULE && xr_set_add(arena, &script->guarded, object->name)) {
		xr_text_add(&script->binary_checks, module_check(arena, object));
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

/* A kernel with BTF would list an unnamed $argN by its parameter's name, so the script writes that name itself. */
static enum xr_code text_as_listed(struct xr_run *run, const struct xr_definition *definition, const char **out)
{
	const char *text = xr_definition_text(run->arena, definition);
	struct xr_text listed = { .arena = run->arena };
	struct xr_verdict verdict;
	struct xr_parsed parsed;

	*out = text;
	if (!strstr(text, " $arg"))
		return XR_OK;
	XR_TRY(xr_parse_definition(run->arena, run->target, text, NULL, &parsed, &verdict, run->err));
	if (verdict.judgement == XR_REJECT || parsed.arguments.count != parsed.stored.count ||
	    parsed.tokens.count - 2 > parsed.arguments.count)
		return XR_OK;
	xr_text_format(&listed, "%s %s", parsed.tokens.items[0].text, parsed.tokens.items[1].text);
	for (size_t i = 0; i < parsed.arguments.count; i++) {
		const char *argument = parsed.arguments.items[i].text;

		if (xr_starts_with(argument, "$arg*"))
			return XR_OK;
		if (strchr(argument, '='))
			xr_text_format(&listed, " %s", argument);
		else
			xr_text_format(&listed, " %s=%s", parsed.stored.items[i].name, argument);
	}
	*out = xr_text_string(&listed);
	return XR_OK;
}

static enum xr_code add_definition(struct script *script, const struct xr_definition *definition)
{
	struct xr_arena *arena = script->run->arena;
	const char *event = quoted(arena, xr_format(arena, "%s/%s", definition->group, definition->event));
	const char *text;

	if (definition->place.kind == XR_EVENT_STATIC) {
		xr_text_format(&script->static_events, "\t\tsurvey_static %s\n", event);
	} else {
		XR_TRY(text_as_listed(script->run, definition, &text));
		xr_text_format(&script->definitions, "%s\n", text);
	}
	if (definition->filter)
		add_once(script, &script->filters,
			 xr_format(arena, "\t\t%s) filter=%s ;;\n", event, quoted(arena, definition->filter)));
	return XR_OK;
}

static const char *or_nothing(const char *commands)
{
	return *commands ? commands : "\t\t:\n";
}

static const char *part_text(struct xr_arena *arena, const struct script *script, const char *events_file)
{
	return xr_format(arena,
			 "\tevents_file=%s\n"
			 "\tdefinitions() {\n\t\tcat <<'EOF'\n%sEOF\n\t}\n"
			 "\tchoose_filter() {\n\t\tcase $1 in\n%s\t\t*) filter=none ;;\n\t\tesac\n\t}\n"
			 "\tsurvey_static_events() {\n%s\t}\n",
			 events_file, xr_text_string(&script->definitions), xr_text_string(&script->filters),
			 or_nothing(xr_text_string(&script->static_events)));
}

enum xr_code xr_script_target_of(struct xr_arena *arena, struct xr_run *run, const struct xr_cargo *cargo,
				 struct xr_script_target *out)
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

	if (is_user)
		xr_text_add(&script.binary_checks, binary_check(run->arena, target));
	else
		guard_kernel(&script);
	guard_parameter(&script);
	XR_EACH (site, &cargo->sites) {
		guard_site(&script, *site);
		XR_TRY(add_definition(&script, (*site)->definition));
	}
	if (script.symbols.chars.count)
		xr_text_format(&script.kernel_checks, "\t\trequire_symbols <<'EOF'\n%sEOF\n",
			       xr_text_string(&script.symbols));
	/* Static events alone need no kind of probe in the kernel. */
	const char *events_file = script.static_events.chars.count && !script.definitions.chars.count
					  ? xr_event_rules_of(XR_EVENT_STATIC)->events_file
					  : xr_events_file_of(target, cargo);

	*out = (struct xr_script_target){
		.label = xr_strdup(arena, target->opts.label),
		.title = xr_format(arena, "%s on %s", name ? xr_escaped(run->arena, name) : "one kernel",
				   xr_arch_name(target->arch)),
		.kernel_checks = xr_strdup(arena, xr_text_string(&script.kernel_checks)),
		.binary_checks = xr_strdup(arena, xr_text_string(&script.binary_checks)),
		.part = part_text(arena, &script, events_file),
	};
	return XR_OK;
}

void xr_write_script(struct xr_run *run, const xr_script_targets *targets, struct xr_text *out)
{
	XR_SCRATCH(scratch);
	struct xr_map numbers = { 0 }; /* of the parts, by their text */

	xr_text_format(
		out,
		"#!/bin/sh\n"
		"# Probes for %s, written by xresolve.\n"
		"# Usage: sh SCRIPT [install|remove|status]\n"
		"# Exit status: 0 done, 1 failed, 2 bad usage, 3 made for another build.\n"
		"# shellcheck disable=SC2016,SC2317,SC2329 # filters are text, and functions are called by name\n"
		"set -fu\n"
		"export LC_ALL=C\n\n"
		"instance=%s\n"
		"targets=%zu\n\n",
		targets->count == 1 ? targets->items->title : xr_format(scratch, "%zu builds", targets->count),
		quoted(scratch, run->opts->instance), targets->count);
	XR_EACH (target, targets) {
		const char *number = xr_map_get(&numbers, target->part);

		if (!number) {
			number = xr_format(scratch, "%zu", numbers.count + 1);
			xr_map_put(scratch, &numbers, target->part, (void *)number);
			xr_text_format(out, "part_%s() {\n%s}\n\n", number, target->part);
		}
		/* A lone target's label is a path, which would make the same build give other bytes elsewhere. */
		xr_text_format(out,
			       "# %s\n"
			       "target_%td() {\n"
			       "\tlabel=%s part=%s\n"
			       "\tcheck_kernel() {\n%s\t}\n"
			       "\tcheck_binaries() {\n%s\t}\n"
			       "}\n\n",
			       target->title, target - targets->items + 1,
			       quoted(scratch, targets->count > 1 ? xr_escaped(scratch, target->label) : NULL), number,
			       or_nothing(target->kernel_checks), or_nothing(target->binary_checks));
	}
	xr_write_script_body(out);
}

static enum xr_code write_script(struct xr_run *run, const struct xr_cargo *cargo, struct xr_text *out)
{
	xr_script_targets targets = { 0 };
	struct xr_script_target target;

	XR_TRY(xr_script_target_of(run->arena, run, cargo, &target));
	XR_PUSH(run->arena, &targets, target);
	xr_write_script(run, &targets, out);
	return XR_OK;
}

static const char *obstacle(struct xr_run *run, const struct xr_site *site)
{
	(void)site;
	if (!run->opts->instance || xr_kernel_has(run->target, XR_FEATURE_INSTANCES) != XR_NO)
		return NULL;
	return xr_format(run->arena, "a trace instance takes %s; leave out --instance",
			 xr_feature_requirement(run->arena, XR_FEATURE_INSTANCES));
}

const struct xr_output_format xr_format_sh = { .name = "sh",
					       .delivery = XR_BY_SCRIPT,
					       .kinds = XR_ALL_KINDS,
					       .carries_filters = true,
					       .carries_instance = true,
					       .yields_to_force = true,
					       .obstacle = obstacle,
					       .admit = admit,
					       .write = write_script };
