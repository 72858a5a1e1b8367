#include "tetragon/tree.h"

#include <yaml.h>

enum {
	MAX_NESTING = 64,
	MAX_WEIGHT = 16 << 20,
	NODE_WEIGHT = 16,
};

struct loader {
	struct xr_arena *arena;
	const char *name;
	struct xr_error *err;
	yaml_parser_t parser;
	yaml_event_t event;
	struct xr_map anchors;
	size_t weight;
};

static const struct xr_yaml null_node = { .text = "" };

static void close_loader(void *resource)
{
	struct loader *loader = resource;

	yaml_event_delete(&loader->event);
	yaml_parser_delete(&loader->parser);
}

static enum xr_code fail(const struct loader *loader, enum xr_code code, size_t line, const char *why)
{
	return xr_fail(loader->err, code, loader->name, "cannot read this YAML: line %zu: %s", line, why);
}

static enum xr_code next_event(struct loader *loader)
{
	yaml_event_delete(&loader->event);
	if (yaml_parser_parse(&loader->parser, &loader->event))
		return XR_OK;
	if (loader->parser.error == YAML_MEMORY_ERROR || !loader->parser.problem)
		xr_out_of_memory();
	if (loader->parser.error == YAML_READER_ERROR)
		return xr_fail(loader->err, XR_E_FORMAT, loader->name, "cannot read this YAML: byte %zu: %s",
			       loader->parser.problem_offset, loader->parser.problem);
	return fail(loader, XR_E_FORMAT, loader->parser.problem_mark.line + 1, loader->parser.problem);
}

static enum xr_code weigh(struct loader *loader, size_t weight)
{
	loader->weight += weight;
	if (loader->weight <= MAX_WEIGHT)
		return XR_OK;
	return fail(loader, XR_E_LIMIT, loader->event.start_mark.line + 1,
		    "with its aliases written out, it passes the limit of 16 MiB");
}

static void put(struct loader *loader, struct xr_yaml *mapping, const char *key, const struct xr_yaml *value,
		bool overrides)
{
	bool is_new = !xr_map_get(&mapping->values, key);

	if (is_new)
		XR_PUSH(loader->arena, &mapping->keys, key);
	if (is_new || overrides)
		xr_map_put(loader->arena, &mapping->values, key, (void *)value);
}

static void merge(struct loader *loader, struct xr_yaml *mapping, const struct xr_yaml *from)
{
	XR_EACH (key, &from->keys)
		put(loader, mapping, *key, xr_yaml_get(from, *key), false);
}

static enum xr_code load_node(struct loader *loader, unsigned depth, const struct xr_yaml **out);

static enum xr_code load_children(struct loader *loader, unsigned depth, struct xr_yaml *parent)
{
	const struct xr_yaml *key = NULL, *child;

	if (depth == MAX_NESTING)
		return fail(loader, XR_E_LIMIT, parent->line, "it nests more than 64 deep");
	for (;;) {
		XR_TRY(next_event(loader));
		if (loader->event.type == YAML_SEQUENCE_END_EVENT || loader->event.type == YAML_MAPPING_END_EVENT)
			return XR_OK;
		XR_TRY(load_node(loader, depth + 1, &child));
		if (parent->kind == XR_YAML_SEQUENCE) {
			XR_PUSH(loader->arena, &parent->items, child);
		} else if (key && xr_equal(key->text, "<<")) {
			merge(loader, parent, child);
			XR_EACH (item, &child->items)
				merge(loader, parent, *item);
		} else if (key) {
			put(loader, parent, key->text, child, true);
		}
		key = key ? NULL : child;
	}
}

static void load_scalar(struct loader *loader, struct xr_yaml *node)
{
	const char *text = xr_strndup(loader->arena, (const char *)loader->event.data.scalar.value,
				      loader->event.data.scalar.length);

	if (loader->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE ||
	    (*text && !xr_equal(text, "~") && !xr_equal(text, "null"))) {
		node->kind = XR_YAML_SCALAR;
		node->text = text;
	}
}

/* The one that the current event begins. An anchor counts only once its node is whole, so there are no cycles. */
static enum xr_code load_node(struct loader *loader, unsigned depth, const struct xr_yaml **out)
{
	const yaml_event_t *event = &loader->event;
	size_t weight_before = loader->weight;

	if (event->type == YAML_ALIAS_EVENT) {
		*out = xr_map_get(&loader->anchors, (const char *)event->data.alias.anchor);
		return *out ? weigh(loader, (*out)->weight)
			    : fail(loader, XR_E_FORMAT, event->start_mark.line + 1, "this alias has no anchor");
	}
	bool is_scalar = event->type == YAML_SCALAR_EVENT, is_mapping = event->type == YAML_MAPPING_START_EVENT;
	const char *anchor = xr_strdup(loader->arena, (const char *)(is_scalar	  ? event->data.scalar.anchor
								     : is_mapping ? event->data.mapping_start.anchor
										  : event->data.sequence_start.anchor));
	struct xr_yaml *node = xr_memdup(loader->arena, &null_node, sizeof(null_node));

	node->line = (unsigned)event->start_mark.line + 1;
	XR_TRY(weigh(loader, NODE_WEIGHT + (is_scalar ? event->data.scalar.length : 0)));
	if (is_scalar) {
		load_scalar(loader, node);
	} else {
		node->kind = is_mapping ? XR_YAML_MAPPING : XR_YAML_SEQUENCE;
		XR_TRY(load_children(loader, depth, node));
	}
	node->weight = loader->weight - weight_before;
	if (anchor)
		xr_map_put(loader->arena, &loader->anchors, anchor, node);
	*out = node;
	return XR_OK;
}

enum xr_code xr_yaml_read(struct xr_arena *arena, const struct xr_file *file, struct xr_yaml *out, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct loader *loader = XR_NEW(scratch, struct loader, 1);

	*loader = (struct loader){ .arena = arena, .name = file->name, .err = err };
	*out = (struct xr_yaml){ .kind = XR_YAML_SEQUENCE, .text = "" };
	if (!yaml_parser_initialize(&loader->parser))
		xr_out_of_memory();
	xr_arena_defer(scratch, close_loader, loader);
	yaml_parser_set_input_string(&loader->parser, file->bytes.data, file->bytes.size);
	do {
		const struct xr_yaml *document;

		XR_TRY(next_event(loader));
		if (loader->event.type != YAML_DOCUMENT_START_EVENT)
			continue;
		XR_TRY(next_event(loader));
		XR_TRY(load_node(loader, 0, &document));
		XR_PUSH(arena, &out->items, document);
	} while (loader->event.type != YAML_STREAM_END_EVENT);
	return XR_OK;
}

const struct xr_yaml *xr_yaml_get(const struct xr_yaml *mapping, const char *key)
{
	const struct xr_yaml *value = xr_map_get(&mapping->values, key);

	return value ? value : &null_node;
}

bool xr_yaml_flag(const struct xr_yaml *node, bool otherwise)
{
	if (node->kind == XR_YAML_NULL)
		return otherwise;
	return !strcasecmp(node->text, "true") || !strcasecmp(node->text, "yes") || !strcasecmp(node->text, "on") ||
	       !strcasecmp(node->text, "y");
}
