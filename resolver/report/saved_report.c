#include "report/saved_report.h"

#include "base/json.h"
#include "input/text_file.h"

#include <errno.h>
#include <limits.h>

enum {
	/* Comparing either is quadratic, and no report that `check` wrote comes near. */
	MAX_PARAMETERS = 1024,
	MAX_VALUES = 1024,
};

/* A wrong field yields an empty value and is remembered, so that one check serves the whole report. */
struct reader {
	struct xr_arena *arena;
	const char *bad_key;
};

static void reject(struct reader *reader, const char *key)
{
	if (!reader->bad_key)
		reader->bad_key = key;
}

static const char *text_of(struct reader *reader, const json_t *value, const char *key)
{
	if (!json_is_string(value))
		reject(reader, key);
	return json_is_string(value) ? xr_escaped(reader->arena, json_string_value(value)) : "";
}

static const char *text(struct reader *reader, const json_t *object, const char *key)
{
	return text_of(reader, json_object_get(object, key), key);
}

static const char *text_or_null(struct reader *reader, const json_t *object, const char *key)
{
	return json_is_null(json_object_get(object, key)) ? NULL : text(reader, object, key);
}

static bool flag(struct reader *reader, const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	if (!json_is_boolean(value))
		reject(reader, key);
	return json_is_true(value);
}

static uint64_t number(struct reader *reader, const json_t *object, const char *key, uint64_t most)
{
	const json_t *value = json_object_get(object, key);

	if (!json_is_integer(value) || (uint64_t)json_integer_value(value) > most)
		reject(reader, key);
	return (uint64_t)json_integer_value(value);
}

typedef XR_VEC(const json_t *) json_values;

static json_values items(struct reader *reader, const json_t *object, const char *key, size_t most)
{
	const json_t *array = json_object_get(object, key);
	json_values values = { 0 };

	if (!json_is_array(array) || json_array_size(array) > most)
		reject(reader, key);
	for (size_t i = 0; i < json_array_size(array); i++)
		XR_PUSH(reader->arena, &values, json_array_get(array, i));
	return values;
}

static xr_strings texts(struct reader *reader, const json_t *object, const char *key)
{
	json_values values = items(reader, object, key, SIZE_MAX);
	xr_strings strings = { 0 };

	XR_EACH (value, &values)
		XR_PUSH(reader->arena, &strings, text_of(reader, *value, key));
	return strings;
}

/* NULL for null. */
static const json_t *object_or_null(struct reader *reader, const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	if (!json_is_object(value) && !json_is_null(value))
		reject(reader, key);
	return json_is_object(value) ? value : NULL;
}

static struct xr_signature read_signature(struct reader *reader, const json_t *object)
{
	if (!object)
		return (struct xr_signature){ 0 };
	struct xr_signature signature = { .known = true, .return_type = text(reader, object, "returns") };
	json_values parameters = items(reader, object, "parameters", MAX_PARAMETERS);

	signature.variadic = flag(reader, object, "variadic");
	XR_EACH (parameter, &parameters)
		XR_PUSH(reader->arena, &signature.parameters,
			(struct xr_parameter){ text(reader, *parameter, "name"), text(reader, *parameter, "type") });
	return signature;
}

static struct xr_value_facts read_value(struct reader *reader, const json_t *object)
{
	struct xr_value_facts value = { .expression = text(reader, object, "expression"),
					.c_type = text(reader, object, "type") };
	json_values members = items(reader, object, "members", SIZE_MAX);

	if (json_object_get(object, "fetch"))
		value.fetch = text(reader, object, "fetch");
	XR_EACH (member, &members)
		XR_PUSH(reader->arena, &value.members,
			(struct xr_member_step){ text(reader, *member, "owner"), text(reader, *member, "name"),
						 text(reader, *member, "type"),
						 number(reader, *member, "bit_offset", UINT64_MAX) });
	return value;
}

static struct xr_function_facts read_function(struct reader *reader, const json_t *object)
{
	struct xr_function_facts function = {
		.name = text(reader, object, "name"),
		.module = text_or_null(reader, object, "module"),
		.file = text_or_null(reader, object, "file"),
		.signature = read_signature(reader, object_or_null(reader, object, "signature")),
	};
	json_values values = items(reader, object, "values", MAX_VALUES);

	XR_EACH (value, &values)
		XR_PUSH(reader->arena, &function.values, read_value(reader, *value));
	return function;
}

static struct xr_statement_facts *read_statement(struct reader *reader, const json_t *object)
{
	if (!object)
		return NULL;
	struct xr_statement_facts *statement = XR_NEW(reader->arena, struct xr_statement_facts, 1);
	json_values landmarks = items(reader, object, "landmarks", SIZE_MAX);

	statement->function = text(reader, object, "function");
	statement->offset = (unsigned)number(reader, object, "offset", UINT_MAX);
	statement->column = (unsigned)number(reader, object, "column", UINT_MAX);
	statement->text = text_or_null(reader, object, "text");
	XR_EACH (landmark, &landmarks)
		XR_PUSH(reader->arena, &statement->landmarks,
			(struct xr_landmark){ text(reader, *landmark, "name"),
					      (unsigned)number(reader, *landmark, "offset", UINT_MAX) });
	xr_sort_landmarks(statement);
	return statement;
}

/* Without those that came of comparing it with a baseline of its own. */
static unsigned read_statuses(struct reader *reader, const json_t *spec)
{
	json_values findings = items(reader, spec, "findings", SIZE_MAX);
	unsigned statuses = 0;

	XR_EACH (finding, &findings) {
		const char *word = text(reader, *finding, "status");

		for (unsigned status = XR_STATUS_PARTLY_REFUSED; status < XR_STATUS_COUNT; status++)
			if (status != XR_STATUS_NO_BASELINE && xr_equal(word, xr_status_word(status)))
				statuses |= 1U << status;
	}
	return statuses;
}

/* Only what a comparison looks at. */
static struct xr_spec_facts read_spec(struct reader *reader, const json_t *object)
{
	struct xr_spec_facts spec = {
		.text = text(reader, object, "spec"),
		.chosen = text_or_null(reader, object, "chosen"),
		.tracer = json_object_get(object, "tracer") ? text_or_null(reader, object, "tracer") : NULL,
		/* Reports from before that key hold only specs, which are usable if they have a line. */
		.is_usable = json_object_get(object, "usable") ? flag(reader, object, "usable")
							       : texts(reader, object, "definitions").count,
		.saved_statuses = read_statuses(reader, object),
		.only_inlined = flag(reader, object, "only_inlined"),
		.inlined_in = texts(reader, object, "inlined_in"),
		.clones = texts(reader, object, "clones"),
		.statement = read_statement(reader, object_or_null(reader, object, "statement")),
	};
	json_values functions = items(reader, object, "functions", SIZE_MAX);

	XR_EACH (function, &functions)
		XR_PUSH(reader->arena, &spec.functions, read_function(reader, *function));
	return spec;
}

static struct xr_saved_target read_target(struct reader *reader, const json_t *object)
{
	struct xr_saved_target target = { .label = text(reader, object, "label") };
	struct xr_snapshot *snapshot = &target.snapshot;
	const json_t *build = object_or_null(reader, object, "build");
	json_values specs = items(reader, object, "specs", SIZE_MAX), files = items(reader, object, "files", SIZE_MAX);

	if (build) {
		snapshot->arch = text_or_null(reader, build, "arch");
		snapshot->release = text_or_null(reader, build, "release");
		snapshot->build_id = text_or_null(reader, build, "build_id");
	}
	XR_EACH (spec, &specs)
		XR_PUSH(reader->arena, &snapshot->specs, read_spec(reader, *spec));
	XR_EACH (file, &files)
		XR_PUSH(reader->arena, &snapshot->files,
			(struct xr_file_facts){ text(reader, *file, "path"), texts(reader, *file, "functions") });
	xr_snapshot_index(reader->arena, snapshot);
	return target;
}

/* From the opening brace, which may follow a byte-order mark; empty if the text starts otherwise. */
static struct xr_bytes json_of(struct xr_bytes bytes)
{
	struct xr_lines lines = xr_lines_of(bytes);
	struct xr_line first;

	if (!xr_next_line(&lines, &first) || first.text[0] != '{')
		return (struct xr_bytes){ 0 };
	return xr_slice_from(bytes, (uint64_t)((const uint8_t *)first.text - bytes.data));
}

bool xr_looks_like_json(struct xr_bytes bytes)
{
	return json_of(bytes).size != 0;
}

static enum xr_code check_version(const json_t *document, const char *name, struct xr_error *err)
{
	const char *format = json_string_value(json_object_get(document, "format"));
	json_int_t version = json_integer_value(json_object_get(document, "version"));

	if (!format || !xr_equal(format, XR_CHECK_FORMAT) || version < 1)
		return xr_fail(err, XR_E_FORMAT, name,
			       "this JSON is not a report of check; save one with `xresolve check --format json`");
	if (version > XR_CHECK_FORMAT_VERSION)
		return xr_fail(err, XR_E_FORMAT, name,
			       "this report has format version %" JSON_INTEGER_FORMAT
			       ", and this xresolve reads up to %d; use a newer xresolve",
			       version, XR_CHECK_FORMAT_VERSION);
	return XR_OK;
}

enum xr_code xr_read_saved_report(struct xr_arena *arena, const struct xr_file *file, xr_saved_targets *out,
				  struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct reader reader = { .arena = arena };
	struct xr_bytes json = json_of(file->bytes);
	json_error_t error;

	XR_TRY(xr_require_text(file->bytes, file->name, "a saved report", err));
	if (!json.size)
		return xr_fail(err, XR_E_FORMAT, file->name,
			       "not a saved report; save one with `xresolve check --format json`");
	errno = 0;
	json_t *document = json_loadb((const char *)json.data, json.size, 0, &error);

	if (!document && errno == ENOMEM) /* which jansson calls a syntax error */
		xr_out_of_memory();
	if (!document)
		return xr_fail(err, XR_E_FORMAT, file->name, "damaged JSON at line %d: %s", error.line, error.text);
	xr_json_keep(scratch, document);
	XR_TRY(check_version(document, file->name, err));
	json_values targets = items(&reader, document, "targets", SIZE_MAX);

	XR_EACH (target, &targets)
		XR_PUSH(arena, out, read_target(&reader, *target));
	if (reader.bad_key)
		return xr_fail(err, XR_E_FORMAT, file->name, "damaged report: a \"%s\" is absent or has the wrong form",
			       reader.bad_key);
	return XR_OK;
}
