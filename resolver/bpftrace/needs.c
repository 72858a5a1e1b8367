#include "bpftrace/bpftrace.h"
#include "bpftrace/script.h"
#include "input/text_file.h"

enum {
	MAX_SIZE = 16 << 20,
	MAX_HOOK_READS = 1 << 20, /* each point of a probe is held against each of its reads */
};

static const struct provider {
	const char *names[3];
	enum xr_provider_class class;
	enum xr_need_kind kind;
	bool is_return;
	const char *why_unread;
} providers[] = {
	{ { "kprobe", "k" }, XR_PROVIDER_KERNEL, .kind = XR_NEED_KPROBE },
	{ { "kretprobe", "kr" }, XR_PROVIDER_KERNEL, .kind = XR_NEED_KPROBE, .is_return = true },
	{ { "fentry", "f", "kfunc" }, XR_PROVIDER_KERNEL, .kind = XR_NEED_FENTRY },
	{ { "fexit", "fr", "kretfunc" }, XR_PROVIDER_KERNEL, .kind = XR_NEED_FENTRY, .is_return = true },
	{ { "tracepoint", "t" }, XR_PROVIDER_KERNEL, .kind = XR_NEED_TRACEPOINT },
	{ { "rawtracepoint", "rt" }, XR_PROVIDER_KERNEL, .kind = XR_NEED_RAW_TRACEPOINT },
	{ { "uprobe", "u" }, XR_PROVIDER_USER, .why_unread = "probes in user programs are not checked" },
	{ { "uretprobe", "ur" }, XR_PROVIDER_USER, .why_unread = "probes in user programs are not checked" },
	{ { "usdt", "U" }, XR_PROVIDER_USER, .why_unread = "probes in user programs are not checked" },
	{ { "iter", "it" }, XR_PROVIDER_OTHER, .kind = XR_NEED_ITERATOR },
	{ { "watchpoint", "w" }, XR_PROVIDER_OTHER, .why_unread = "watchpoints are not checked" },
	{ { "asyncwatchpoint", "aw" }, XR_PROVIDER_OTHER, .why_unread = "watchpoints are not checked" },
	{ { "hardware", "h" }, XR_PROVIDER_OTHER, .why_unread = "the processor decides which counters there are" },
	/* These need nothing by name. */
	{ { "profile", "p" }, .class = XR_PROVIDER_OTHER },
	{ { "interval", "i" }, .class = XR_PROVIDER_OTHER },
	{ { "software", "s" }, .class = XR_PROVIDER_OTHER },
	{ { "begin", "end" }, .class = XR_PROVIDER_OTHER },
	{ { "self", "test", "bench" }, .class = XR_PROVIDER_OTHER },
};

static const struct provider *provider_of(const char *point)
{
	static const struct provider unknown = { .why_unread = "this kind of probe is not known" };
	size_t length = strcspn(point, ":");

	for (size_t i = 0; i < XR_COUNT(providers); i++)
		for (const char *const *name = providers[i].names; name < providers[i].names + 3 && *name; name++)
			/* Case matters only between u and U. */
			if (strlen(*name) == length && !(length == 1 ? strncmp : strncasecmp)(point, *name, length))
				return &providers[i];
	return &unknown;
}

enum xr_provider_class xr_provider_class_of(const char *point)
{
	return provider_of(point)->class;
}

const char *xr_iterated_by(struct xr_arena *arena, const char *point)
{
	const char *colon = strchr(point, ':');

	return colon && provider_of(point)->kind == XR_NEED_ITERATOR
		       ? xr_strndup(arena, colon + 1, strcspn(colon + 1, ":"))
		       : NULL;
}

void xr_script_need(struct xr_script *script, struct xr_need need)
{
	need.has_headers = script->scanner.has_headers;
	if (xr_set_add(script->scanner.arena, &script->has_need,
		       xr_format(script->scanner.arena, "%d %s", need.optional, need.text)))
		XR_PUSH(script->arena, &script->needs, need);
}

void xr_script_cannot_read(struct xr_script *script, const char *text, unsigned line, const char *why)
{
	xr_script_need(script, (struct xr_need){ .kind = XR_NEED_UNREAD,
						 .text = xr_strdup(script->arena, text),
						 .line = line,
						 .name = why });
}

static struct xr_need unjudged(struct xr_need need, enum xr_need_kind kind, const char *why)
{
	return (struct xr_need){ .kind = kind, .text = need.text, .line = need.line, .name = why };
}

/* PROVIDER[:SCOPE]:NAME[+OFFSET] */
static struct xr_need hook_of(struct xr_script *script, const struct xr_attach_point *point,
			      const struct provider *provider)
{
	char *rest = xr_strdup(script->arena, point->text);
	struct xr_need need = { .kind = provider->kind, .line = point->line, .is_return = provider->is_return };

	strsep(&rest, ":");
	need.text = xr_format(script->arena, "%s:%s", provider->names[0], rest ? rest : "");
	if (rest && strchr(rest, ':'))
		need.scope = strsep(&rest, ":");
	need.name = strsep(&rest, "+");
	if (strchr(need.text, '$'))
		return unjudged(need, XR_NEED_UNREAD, "a parameter of the script completes it at run time");
	if (need.name && (xr_starts_with(need.name, "0x") ||
			  (need.scope && need.kind == XR_NEED_FENTRY && xr_equal(need.scope, "bpf"))))
		return unjudged(need, XR_NEED_UNREAD, "it names what only the running kernel has");
	if (!need.name || !*need.name || strchr(need.name, ':') ||
	    (need.kind == XR_NEED_TRACEPOINT && !need.scope && !xr_is_glob(need.name)) ||
	    (rest && (need.kind != XR_NEED_KPROBE || !xr_parse_uint(rest, 0, &need.offset))))
		return unjudged(need, XR_NEED_INVALID, "bpftrace takes no such attach point");
	if (need.scope && need.kind != XR_NEED_TRACEPOINT && xr_equal(need.scope, "*"))
		need.scope = NULL;
	return need;
}

/* NULL if bpftrace has this value at this kind of hook. */
static const char *why_not_offered(const struct xr_need *hook, const struct xr_need_read *read)
{
	bool is_kprobe = hook->kind == XR_NEED_KPROBE;

	if (read->kind == XR_READ_RESULT && !hook->is_return)
		return hook->kind == XR_NEED_TRACEPOINT ? "a tracepoint has no retval; args.ret may serve"
							: "only a kretprobe or fexit has a retval";
	if (read->kind != XR_READ_RESULT && is_kprobe && hook->is_return)
		return "a kretprobe has no arguments; keep them in a map on entry, or use fexit";
	if (read->kind == XR_READ_NAME && is_kprobe)
		return "a kprobe has argN, and no args.NAME; fentry has";
	if (read->kind == XR_READ_NAME && hook->kind == XR_NEED_TRACEPOINT && xr_starts_with(read->name, "common_"))
		return "BPF programs do not get the common fields; pid and tid may serve";
	if (read->kind == XR_READ_POSITION && !is_kprobe && hook->kind != XR_NEED_RAW_TRACEPOINT)
		return "this kind of probe has args.NAME, and no argN";
	return NULL;
}

static void add_reads(struct xr_script *script, const struct xr_script_probe *probe, struct xr_need *hook)
{
	XR_EACH (read, &probe->reads) {
		const char *why = why_not_offered(hook, read);

		if (why) {
			hook->line = read->line;
			*hook = unjudged(*hook, XR_NEED_INVALID, why);
			return;
		}
		XR_PUSH(script->arena, &hook->reads, *read);
	}
}

static void add_iterator(struct xr_script *script, const struct xr_attach_point *point)
{
	const char *iterated = xr_iterated_by(script->scanner.arena, point->text);

	if (iterated)
		xr_script_need(script, (struct xr_need){ .kind = XR_NEED_ITERATOR,
							 .text = xr_format(script->arena, "iter:%s", iterated),
							 .line = point->line,
							 .name = xr_format(script->arena, "bpf_iter_%s", iterated) });
}

static bool is_judged(const struct xr_need *need)
{
	return need->kind != XR_NEED_UNREAD && need->kind != XR_NEED_INVALID;
}

/* Before 0.24, bpftrace only warned of a list's points that it could not attach. Since then a script must ask. */
static void add_hooks(struct xr_script *script, const struct xr_script_probe *probe)
{
	const char *setting = script->missing_probes;
	bool is_lenient = setting ? strcasecmp(setting, "error") != 0 : !script->is_recent;
	const char *choice = xr_format(script->arena, "%td", probe - script->probes.items);

	XR_EACH (point, &probe->points) {
		const struct provider *provider = provider_of(point->text);

		if (provider->why_unread)
			xr_script_cannot_read(script, point->text, point->line, provider->why_unread);
		add_iterator(script, point);
		if (provider->class != XR_PROVIDER_KERNEL)
			continue;
		struct xr_need need = hook_of(script, point, provider);

		if (is_judged(&need))
			add_reads(script, probe, &need);
		if (is_judged(&need)) {
			need.has_headers = script->scanner.has_headers;
			need.changes_result = probe->overrides && need.kind == XR_NEED_KPROBE;
			/* With nothing else to attach, bpftrace gives up whatever the setting. */
			need.optional = setting && is_lenient && probe->points.count == 1 && script->probes.count > 1;
			/* It has no code for an absent tracepoint whose fields are read, and then stops. */
			need.takes_all = is_lenient && probe->points.count > 1 &&
					 (setting || need.kind != XR_NEED_TRACEPOINT || !need.reads.count ||
					  xr_is_glob(need.text));
			need.choice = need.takes_all ? choice : NULL;
			need.branch = need.takes_all ? need.text : NULL;
		}
		XR_PUSH(script->arena, &script->needs, need);
	}
}

static int by_line(const void *a, const void *b)
{
	const struct xr_need *first = a, *second = b;

	return first->line != second->line ? XR_ORDER(first->line, second->line) : strcmp(first->text, second->text);
}

static enum xr_code read_script(struct xr_arena *arena, const struct xr_file *file, xr_needs *out, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	struct xr_script script = { .scanner = xr_scanner_of(scratch, file->bytes), .arena = arena };
	uint64_t hook_reads = 0;

	if (file->bytes.size > MAX_SIZE)
		return xr_fail(err, XR_E_LIMIT, file->name, "a bpftrace script may have at most %d MiB",
			       MAX_SIZE >> 20);
	XR_TRY(xr_require_text(file->bytes, file->name, "a bpftrace script", err));
	xr_parse_script(&script, false);
	if (!script.scanner.problem)
		xr_follow_bodies(&script);
	XR_EACH (probe, &script.probes)
		if ((hook_reads += (uint64_t)probe->points.count * probe->reads.count) > MAX_HOOK_READS)
			xr_scanner_fail(&script.scanner, probe->body.items->line,
					"its probes read more than %d values in all", MAX_HOOK_READS);
	if (script.scanner.problem)
		return xr_fail(err, XR_E_FORMAT, file->name, "cannot read this bpftrace script: line %u: %s",
			       script.scanner.problem_line, script.scanner.problem);
	XR_EACH (probe, &script.probes)
		add_hooks(&script, probe);
	XR_SORT(&script.needs, by_line);
	*out = script.needs;
	return XR_OK;
}

static bool recognises(struct xr_bytes bytes)
{
	XR_SCRATCH(scratch);
	struct xr_bytes head = xr_slice_head(bytes, MAX_SIZE);
	struct xr_script script = { .scanner = xr_scanner_of(scratch, head), .arena = scratch };
	struct xr_lines lines = xr_lines_of(head);
	struct xr_line first;

	/* awk too has BEGIN and END. */
	if (xr_next_line(&lines, &first) && first.length > 2 && xr_starts_with(first.text, "#!"))
		return memmem(first.text, first.length, "bpftrace", strlen("bpftrace"));
	return xr_parse_script(&script, true);
}

const struct xr_tracer_format xr_bpftrace_scripts = { "a bpftrace script", recognises, read_script };
