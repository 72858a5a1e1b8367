/* The top level of a script. An attach point may hold what elsewhere begins a comment, so it is read by characters. */
#include "bpftrace/script.h"

static void skip_statement(struct xr_scanner *scanner)
{
	for (char next; (next = xr_scanner_peek(scanner)) && next != ';';)
		if (next == '{')
			xr_scan_block(scanner);
		else
			xr_scan_token(scanner);
	xr_scan_token(scanner);
}

static void take_definition(struct xr_script *script)
{
	struct xr_scanner *scanner = &script->scanner;
	bool is_compiled = !scanner->failing;
	xr_tokens tokens = xr_scan_block(scanner);

	XR_EACH (token, &tokens)
		if (is_compiled)
			xr_set_add(scanner->arena, &script->own_words, token->text);
}

/* After `struct`, `union` or `enum`. False if no definition follows, as in a plain list's `struct file.f_pos`. */
static bool take_type(struct xr_script *script, const char *keyword)
{
	struct xr_scanner *scanner = &script->scanner;
	struct xr_script_token name = { .text = "" };

	while (xr_scanner_peek(scanner) != '{' && xr_scanner_peek(scanner) != ';') {
		struct xr_script_token token = xr_scan_token(scanner);

		if (token.kind == XR_TOKEN_END || xr_token_is(&token, "."))
			return false;
		if (token.kind == XR_TOKEN_WORD)
			name = token;
	}
	if (xr_scanner_peek(scanner) == ';')
		return true;
	if (!scanner->failing)
		xr_set_add(scanner->arena, &script->own_types, xr_format(scanner->arena, "%s %s", keyword, name.text));
	take_definition(script);
	/* The semicolon may be left out, so only attributes are skipped. */
	if (xr_scanner_peek(scanner) == '_')
		skip_statement(scanner);
	return true;
}

static void take_typedef(struct xr_script *script)
{
	struct xr_scanner *scanner = &script->scanner;
	const char *name = "";

	for (char next; (next = xr_scanner_peek(scanner)) && next != ';';) {
		if (next == '{')
			take_definition(script);
		else
			name = xr_scan_token(scanner).text;
	}
	if (!scanner->failing)
		xr_set_add(scanner->arena, &script->own_types, name);
}

static void take_config(struct xr_script *script)
{
	xr_tokens tokens = xr_scan_block(&script->scanner);

	for (size_t i = 0; i + 2 < tokens.count; i++)
		if (strcasestr(tokens.items[i].text, "missing_probes"))
			script->missing_probes = tokens.items[i + 2].text;
}

static void take_macro(struct xr_script *script)
{
	struct xr_scanner *scanner = &script->scanner;
	const char *name = xr_scan_token(scanner).text;
	struct xr_script_macro macro = { xr_scan_block(scanner), xr_map_get(&script->macros, name) };

	xr_map_put(scanner->arena, &script->macros, name, xr_memdup(scanner->arena, &macro, sizeof(macro)));
}

static struct xr_attach_point take_point(struct xr_scanner *scanner)
{
	struct xr_text text = { .arena = scanner->arena };
	bool quoted = false, knows_provider = false, has_path = false;

	xr_scanner_peek(scanner);
	for (; scanner->at < scanner->end; scanner->at++) {
		char c = *scanner->at;

		if ((unsigned char)c < ' ' || ((unsigned char)c > '~' && !has_path) ||
		    (!quoted && (c == ' ' || c == ',' || c == '{' || (c == '/' && !has_path))))
			break;
		quoted ^= c == '"';
		if (c == '=' && !knows_provider) /* what came before names the probe */
			text = (struct xr_text){ .arena = scanner->arena };
		else if (c != '"')
			xr_text_append(&text, &c, 1);
		if (c == ':' && !knows_provider) {
			knows_provider = true;
			has_path = xr_provider_class_of(xr_text_string(&text)) != XR_PROVIDER_KERNEL;
		}
	}
	return (struct xr_attach_point){ xr_text_string(&text), scanner->line };
}

/* False unless a predicate or a block follows its points. */
static bool take_points(struct xr_script *script, struct xr_script_probe *probe)
{
	struct xr_scanner *scanner = &script->scanner;

	for (;; scanner->at++) {
		struct xr_attach_point point = take_point(scanner);
		const char *iterated = xr_iterated_by(scanner->arena, point.text);

		if (iterated)
			probe->context = xr_format(scanner->arena, "struct bpf_iter__%s", iterated);
		script->is_recent |= xr_equal(point.text, "begin") || xr_equal(point.text, "end");
		if (*point.text)
			XR_PUSH(scanner->arena, &probe->points, point);
		probe->reads_kernel |= xr_provider_class_of(point.text) == XR_PROVIDER_KERNEL;
		probe->reads_user |= xr_provider_class_of(point.text) == XR_PROVIDER_USER;
		if (xr_scanner_peek(scanner) != ',')
			return probe->points.count &&
			       (xr_scanner_peek(scanner) == '{' || xr_scanner_peek(scanner) == '/');
	}
}

/* The word that the scanner is at, if it is a keyword here; it then steps past it. */
static const char *take_keyword(struct xr_scanner *scanner)
{
	static const char *const keywords[] = { "struct", "union", "enum",   "typedef", "config",
						"macro",  "fn",	   "import", "let" };

	for (size_t i = 0; i < XR_COUNT(keywords); i++) {
		size_t length = strlen(keywords[i]);

		if ((size_t)(scanner->end - scanner->at) > length && memcmp(scanner->at, keywords[i], length) == 0 &&
		    (xr_is_space(scanner->at[length]) || strchr("={", scanner->at[length]))) {
			scanner->at += length;
			return keywords[i];
		}
	}
	return NULL;
}

static void take_declaration(struct xr_script *script, const char *keyword)
{
	struct xr_scanner *scanner = &script->scanner;
	unsigned line = scanner->line;

	script->is_recent |= xr_equal(keyword, "macro") || xr_equal(keyword, "import") || xr_equal(keyword, "let");
	if (xr_equal(keyword, "typedef")) {
		take_typedef(script);
	} else if (xr_equal(keyword, "config")) {
		take_config(script);
	} else if (xr_equal(keyword, "macro")) {
		take_macro(script);
	} else if (xr_equal(keyword, "fn")) {
		XR_PUSH(scanner->arena, &script->probes, (struct xr_script_probe){ .body = xr_scan_block(scanner) });
	} else if (xr_equal(keyword, "import")) {
		scanner->has_includes = true;
		xr_script_cannot_read(script, xr_format(scanner->arena, "import %s", xr_scan_token(scanner).text), line,
				      "what a script imports is not read");
	} else if (xr_equal(keyword, "let")) {
		skip_statement(scanner);
	} else if (!take_type(script, keyword)) {
		xr_scanner_fail(scanner, line, "a definition must follow %s", keyword);
	}
}

bool xr_parse_script(struct xr_script *script, bool first_only)
{
	struct xr_scanner *scanner = &script->scanner;

	for (char next; (next = xr_scanner_peek(scanner));) {
		struct xr_script_probe probe = { 0 };
		unsigned line = scanner->line;
		const char *keyword = take_keyword(scanner);

		if (keyword) {
			take_declaration(script, keyword);
			if (first_only && !scanner->problem && (script->macros.count || xr_equal(keyword, "config")))
				return true;
		} else if (next == ';') {
			scanner->at++;
		} else if (!take_points(script, &probe)) {
			xr_scanner_fail(scanner, line, "expected probes and a block in braces");
		} else if (first_only) {
			return xr_provider_class_of(probe.points.items->text) != XR_PROVIDER_UNKNOWN;
		} else {
			probe.body = xr_scan_block(scanner);
			XR_PUSH(scanner->arena, &script->probes, probe);
		}
	}
	return false;
}
