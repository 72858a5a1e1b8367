/* The main job's `json` format: docs/definitions.schema.json describes it. */
#include "base/json.h"
#include "deploy/format.h"

#include <inttypes.h>

enum {
	FORMAT_VERSION = 1
};

static void add_args(struct xr_arena *arena, json_t *array, const struct xr_site *site)
{
	XR_EACH (arg, &site->args) {
		json_t *object = xr_json_append(array, json_object());

		xr_json_set(object, "expression", xr_json_text(arena, arg->source));
		xr_json_set(object, "name", xr_json_text(arena, arg->name));
		xr_json_set(object, "fetch", xr_json_text(arena, arg->fetch));
		xr_json_set(object, "type", xr_json_text(arena, arg->type));
		xr_json_set(object, "c_type", xr_json_text(arena, arg->c_type));
	}
}

static void add_site(struct xr_arena *arena, json_t *array, const struct xr_site *site)
{
	static const char *const kinds[] = {
		[XR_SITE_ENTRY] = "entry",   [XR_SITE_INLINED] = "inlined", [XR_SITE_LINE] = "line",
		[XR_SITE_OFFSET] = "offset", [XR_SITE_MARKER] = "marker",   [XR_SITE_EVENT] = "event",
	};
	json_t *object = xr_json_append(array, json_object());
	const struct xr_definition *definition = site->definition;
	/* A module's addresses are made up. They are strings, as many readers of JSON keep only 53 bits. */
	bool has_address = site->kind != XR_SITE_EVENT && site->object->kind != XR_OBJECT_MODULE &&
			   site->object->symtab->has_addresses;

	xr_json_set(object, "definition",
		    xr_json_text(arena, definition ? xr_definition_text(arena, definition) : NULL));
	xr_json_set(object, "group", xr_json_text(arena, definition ? definition->group : NULL));
	xr_json_set(object, "event", xr_json_text(arena, definition ? definition->event : NULL));
	xr_json_set(object, "place", xr_json_text(arena, site->place ? xr_place_text(arena, site->place) : NULL));
	xr_json_set(object, "events_file",
		    xr_json_text(arena, site->place ? xr_event_rules_of(site->place->kind)->events_file : NULL));
	xr_json_set(object, "filter", xr_json_text(arena, definition ? definition->filter : NULL));
	xr_json_set(object, "kind", json_string(kinds[site->kind]));
	xr_json_set(object, "object", xr_json_text(arena, site->object->name));
	xr_json_set(object, "symbol", xr_json_text(arena, site->symbol ? site->symbol->name : NULL));
	xr_json_set(object, "address", has_address ? json_sprintf("0x%" PRIx64, site->address) : json_null());
	xr_json_set(object, "file", xr_json_text(arena, site->file));
	xr_json_set(object, "line", site->file ? json_integer(site->line) : json_null());
	xr_json_set(object, "verdict", json_string(xr_judgement_word(site->verdict.judgement)));
	xr_json_set(object, "reason", xr_json_text(arena, xr_reason_word(site->verdict.reason)));
	xr_json_set(object, "detail", xr_json_text(arena, site->verdict.text));
	xr_json_set(object, "args_problem", xr_json_text(arena, site->args_problem));
	add_args(arena, xr_json_set(object, "args", json_array()), site);
}

static void add_outcome(struct xr_run *run, json_t *array, const struct xr_outcome *outcome)
{
	static const char *const statuses[] = {
		[XR_RESOLVED] = "ok",	  [XR_MISSING] = "missing",
		[XR_REFUSED] = "refused", [XR_ARG_UNAVAILABLE] = "arg-unavailable",
		[XR_INVALID] = "invalid",
	};
	struct xr_arena *arena = run->arena;
	const struct xr_resolution *chosen = outcome->chosen;
	json_t *object = xr_json_append(array, json_object());

	xr_json_set(object, "spec", xr_json_text(arena, outcome->entry->text));
	xr_json_set(object, "list", xr_json_text(arena, outcome->entry->list));
	xr_json_set(object, "line", json_integer(outcome->entry->line));
	xr_json_set(object, "optional", json_boolean(outcome->entry->optional));
	xr_json_set(object, "chosen", xr_json_text(arena, chosen->spec ? chosen->spec->text : NULL));
	xr_json_set(object, "status", json_string(statuses[chosen->failure]));
	xr_json_set(object, "failed", json_boolean(outcome->failed));
	xr_json_set(object, "detail", xr_json_text(arena, chosen->why));
	xr_json_set_texts(arena, object, "suggestions", &chosen->suggestions);
	xr_json_set_missing_members(arena, object, &chosen->missing_members);

	json_t *notes = xr_json_set(object, "notes", json_array());
	json_t *gaps = xr_json_set(object, "gaps", json_array());
	json_t *sites = xr_json_set(object, "sites", json_array());

	XR_EACH (gap, &chosen->gaps) {
		json_t *item = xr_json_append(gaps, json_object());

		xr_json_set(item, "status", json_string(xr_status_word(gap->status)));
		xr_json_set(item, "detail", xr_json_text(arena, gap->text));
	}
	XR_EACH (note, &chosen->notes)
		xr_json_append(notes, xr_json_text(arena, note->text));
	XR_EACH (site, &chosen->sites)
		add_site(arena, sites, site);
}

static enum xr_code write_json(struct xr_run *run, const struct xr_cargo *cargo, struct xr_text *out)
{
	struct xr_arena *arena = run->arena;
	const struct xr_target *target = run->target;
	json_t *document = xr_json_document(arena, "xresolve-definitions", FORMAT_VERSION);
	json_t *identity = xr_json_set(document, "target", json_object());
	json_t *specs = xr_json_set(document, "specs", json_array());
	bool has_id = target->main && target->main->build_id.size;

	xr_json_set(identity, "label", xr_json_text(arena, target->opts.label));
	xr_json_set(identity, "arch", xr_json_text(arena, xr_arch_name(target->arch)));
	xr_json_set(identity, "release", xr_json_text(arena, target->release));
	xr_json_set(identity, "build_id", xr_json_text(arena, has_id ? xr_hex(arena, target->main->build_id) : NULL));
	xr_json_set(identity, "events_file", json_string(xr_events_file_of(target, cargo)));
	XR_EACH (outcome, cargo->outcomes)
		add_outcome(run, specs, outcome);
	xr_json_write(out, document);
	return XR_OK;
}

const struct xr_output_format xr_format_json = {
	.name = "json", .kinds = XR_ALL_KINDS, .carries_filters = true, .write = write_json
};
