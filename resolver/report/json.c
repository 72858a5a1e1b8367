/* `check` as JSON. docs/check.schema.json describes it, and saved_report.c reads it back. */
#include "base/json.h"
#include "report/report.h"
#include "report/saved_report.h"

static void add_findings(json_t *parent, const struct xr_spec_facts *spec, const xr_findings *findings)
{
	json_t *array = xr_json_set(parent, "findings", json_array());

	XR_EACH (finding, findings) {
		json_t *object =
			xr_json_append(array, json_pack("{ss sb ss}", "status", xr_status_word(finding->status),
							"failed", finding->fails, "detail", finding->detail));
		json_t *changes = xr_json_set(object, "changes", json_array());

		if (spec)
			xr_json_set(object, "line", json_integer(xr_finding_line(spec, finding)));
		XR_EACH (change, &finding->changes)
			xr_json_append(changes, json_pack("{ss ss ss}", "what", change->what, "old", change->old, "new",
							  change->new));
	}
}

static void add_signature(json_t *function, const struct xr_signature *signature)
{
	if (!signature->known) {
		xr_json_set(function, "signature", json_null());
		return;
	}
	json_t *object =
		xr_json_set(function, "signature",
			    json_pack("{ss sb}", "returns", signature->return_type, "variadic", signature->variadic));
	json_t *parameters = xr_json_set(object, "parameters", json_array());

	XR_EACH (parameter, &signature->parameters)
		xr_json_append(parameters, json_pack("{ss ss}", "name", parameter->name, "type", parameter->c_type));
}

static void add_function(json_t *array, const struct xr_function_facts *function)
{
	json_t *object = xr_json_append(array, json_pack("{ss ss? ss?}", "name", function->name, "module",
							 function->module, "file", function->file));

	add_signature(object, &function->signature);
	json_t *values = xr_json_set(object, "values", json_array());

	XR_EACH (value, &function->values) {
		json_t *added = xr_json_append(
			values, json_pack("{ss ss}", "expression", value->expression, "type", value->c_type));
		json_t *members = xr_json_set(added, "members", json_array());

		if (value->fetch)
			xr_json_set(added, "fetch", json_string(value->fetch));
		XR_EACH (step, &value->members)
			xr_json_append(members,
				       json_pack("{ss ss ss sI}", "owner", step->owner, "name", step->name, "type",
						 step->c_type, "bit_offset", (json_int_t)step->bit_offset));
	}
}

static void add_statement(json_t *spec, const struct xr_statement_facts *statement)
{
	if (!statement) {
		xr_json_set(spec, "statement", json_null());
		return;
	}
	json_t *object = xr_json_set(spec, "statement",
				     json_pack("{ss sI sI ss?}", "function", statement->function, "offset",
					       (json_int_t)statement->offset, "column", (json_int_t)statement->column,
					       "text", statement->text));
	json_t *landmarks = xr_json_set(object, "landmarks", json_array());

	XR_EACH (landmark, &statement->landmarks)
		xr_json_append(landmarks,
			       json_pack("{ss sI}", "name", landmark->name, "offset", (json_int_t)landmark->offset));
}

static void add_spec(json_t *array, const struct xr_assessment *target, size_t index)
{
	XR_SCRATCH(scratch);
	const struct xr_spec_assessment *spec = &target->specs.items[index];
	const struct xr_spec_facts *facts = spec->facts;
	json_t *object = xr_json_append(array, json_pack("{ss ss? sI sb ss? ss sb}", "spec", facts->text, "list",
							 facts->list, "line", (json_int_t)facts->line, "optional",
							 facts->optional, "chosen", facts->chosen, "status",
							 xr_matrix_cell(target, index).word, "failed", spec->fails));

	xr_json_set(object, "tracer", facts->tracer ? json_string(facts->tracer) : json_null());
	xr_json_set(object, "usable", json_boolean(facts->is_usable));
	add_findings(object, facts, &spec->findings);
	json_t *renames = xr_json_set(object, "renames", json_array());

	XR_EACH (rename, &facts->renames)
		xr_json_append(renames, json_pack("{ss ss?}", "name", rename->name, "evidence", rename->evidence));
	xr_json_set_missing_members(scratch, object, &facts->missing_members);
	xr_json_set_texts(scratch, object, "definitions", &facts->definitions);
	xr_json_set(object, "sites", json_integer((json_int_t)facts->site_count));
	xr_json_set(object, "refused_sites", json_integer((json_int_t)facts->refused_count));
	xr_json_set(object, "unverified", json_boolean(facts->doubts.count));
	xr_json_set(object, "only_inlined", json_boolean(facts->only_inlined));
	xr_json_set_texts(scratch, object, "inlined_in", &facts->inlined_in);
	xr_json_set_texts(scratch, object, "clones", &facts->clones);
	xr_json_set_texts(scratch, object, "namesakes", &facts->namesakes);
	json_t *functions = xr_json_set(object, "functions", json_array());

	XR_EACH (function, &facts->functions)
		add_function(functions, function);
	add_statement(object, facts->statement);
}

static json_t *identity_of(const struct xr_snapshot *snapshot)
{
	if (!snapshot)
		return json_null();
	return json_pack("{ss? ss? ss?}", "arch", snapshot->arch, "release", snapshot->release, "build_id",
			 snapshot->build_id);
}

static void add_target(json_t *array, const struct xr_assessment *target)
{
	XR_SCRATCH(scratch);
	json_t *object = xr_json_append(array, json_pack("{ss sb}", "label", target->label, "failed", target->fails));

	xr_json_set(object, "build", identity_of(target->snapshot));
	xr_json_set(object, "baseline", identity_of(target->baseline));
	add_findings(object, NULL, &target->findings);
	json_t *specs = xr_json_set(object, "specs", json_array());
	json_t *files = xr_json_set(object, "files", json_array());

	if (!target->snapshot)
		return;
	for (size_t i = 0; i < target->specs.count; i++)
		add_spec(specs, target, i);
	XR_EACH (file, &target->snapshot->files)
		xr_json_set_texts(scratch, xr_json_append(files, json_pack("{ss}", "path", file->path)), "functions",
				  &file->functions);
}

void xr_write_check_json(const struct xr_check_report *report, struct xr_text *out)
{
	XR_SCRATCH(scratch);
	json_t *document = xr_json_document(scratch, XR_CHECK_FORMAT, XR_CHECK_FORMAT_VERSION);

	xr_json_set(document, "failed", json_boolean(xr_check_fails(report)));
	json_t *targets = xr_json_set(document, "targets", json_array());

	XR_EACH (target, &report->targets)
		add_target(targets, target);
	xr_json_write(out, document);
}
