#include "input/config.h"

#include "input/decompress.h"
#include "input/text_file.h"

enum {
	HEAD_SIZE = 4096,
	MAX_MARKERS = 8, /* a kernel holds the marker once or twice */
};

static const char prefix[] = "CONFIG_";

static struct xr_bytes bytes_of(struct xr_line line)
{
	return (struct xr_bytes){ (const uint8_t *)line.text, line.length };
}

static struct xr_lines head_of(struct xr_bytes bytes)
{
	return xr_lines_of(xr_slice_head(bytes, HEAD_SIZE));
}

/* The length of NAME in CONFIG_NAME=VALUE, or 0. */
static size_t setting_name_length(struct xr_line line)
{
	size_t end = strlen(prefix);

	if (!xr_bytes_start_with(bytes_of(line), prefix, end))
		return 0;
	while (end < line.length && xr_is_name_char(line.text[end]))
		end++;
	return end < line.length && line.text[end] == '=' ? end - strlen(prefix) : 0;
}

bool xr_is_config(struct xr_bytes bytes)
{
	struct xr_lines lines = head_of(bytes);
	struct xr_line line;

	if (!lines.rest.size || memchr(lines.rest.data, 0, lines.rest.size))
		return false;
	while (xr_next_line(&lines, &line))
		if (setting_name_length(line))
			return true;
	return false;
}

/* "# Linux/x86 6.1.176 Kernel Configuration". `*rest` is what follows the word that is returned. */
static char *first_word_of_heading(struct xr_arena *arena, struct xr_bytes config, char **rest)
{
	static const char heading[] = "# Linux/";
	struct xr_lines lines = head_of(config);
	struct xr_line line;

	while (xr_next_line(&lines, &line))
		if (xr_bytes_start_with(bytes_of(line), heading, strlen(heading)))
			return strtok_r(xr_strndup(arena, line.text + strlen(heading), line.length - strlen(heading)),
					" \t", rest);
	return NULL;
}

const char *xr_config_arch(struct xr_arena *arena, struct xr_bytes config)
{
	char *rest;

	return first_word_of_heading(arena, config, &rest);
}

const char *xr_config_release(struct xr_arena *arena, struct xr_bytes config)
{
	char *rest;

	return first_word_of_heading(arena, config, &rest) ? strtok_r(NULL, " \t", &rest) : NULL;
}

struct xr_release xr_parse_release(const char *text)
{
	unsigned numbers[3] = { 0 };

	for (size_t i = 0; i < XR_COUNT(numbers); i++, text++) {
		for (; xr_is_digit(*text); text++)
			numbers[i] = XR_MIN(numbers[i] * 10 + (unsigned)(*text - '0'), (unsigned)UINT16_MAX);
		if (*text != '.')
			break;
	}
	return (struct xr_release){ numbers[0], numbers[1], numbers[2] };
}

xr_strings xr_config_names(struct xr_arena *arena, struct xr_bytes config)
{
	struct xr_lines lines = xr_lines_of(config);
	xr_strings names = { 0 };
	struct xr_line line;

	while (xr_next_line(&lines, &line))
		if (setting_name_length(line))
			XR_PUSH(arena, &names,
				xr_strndup(arena, line.text + strlen(prefix), setting_name_length(line)));
	return names;
}

struct xr_map *xr_config_settings(struct xr_arena *arena, struct xr_bytes config)
{
	struct xr_map *settings = XR_NEW(arena, struct xr_map, 1);
	struct xr_lines lines = xr_lines_of(config);
	struct xr_line line;

	while (xr_next_line(&lines, &line)) {
		size_t name_length = setting_name_length(line);

		if (!name_length)
			continue;
		char *name = xr_strndup(arena, line.text, line.length) + strlen(prefix);
		char *value = name + name_length + 1;

		name[name_length] = '\0';
		if (value[0] == '"' && xr_ends_with(value + 1, "\"")) {
			value++;
			value[strlen(value) - 1] = '\0';
		}
		xr_map_put(arena, settings, name, value);
	}
	return settings;
}

struct xr_bytes xr_embedded_config(struct xr_arena *arena, struct xr_bytes bytes)
{
	static const char marker[] = "IKCFG_ST\x1f\x8b";
	struct xr_bytes config;
	struct xr_error ignored;

	for (unsigned i = 0; i < MAX_MARKERS && (bytes = xr_bytes_find(bytes, marker, strlen(marker))).data; i++) {
		bytes = xr_slice_from(bytes, strlen("IKCFG_ST"));
		if (xr_decompress(arena, NULL, bytes, 1, &config, &ignored) == XR_OK && xr_is_config(config))
			return config;
	}
	return (struct xr_bytes){ 0 };
}
