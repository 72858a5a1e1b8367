#include "input/text_file.h"
#include "tetragon/actions.h"
#include "tetragon/tetragon.h"
#include "tetragon/tree.h"

enum {
	MAX_WORK = 1 << 20, /* hooks and their reads: every use of a list repeats it */
	MAX_INDEX = 4,	    /* of a function's or LSM hook's parameters */
};

struct reader {
	struct xr_arena *arena;
	xr_needs *needs;
	/* Of the present policy. */
	struct xr_map lists;
	struct xr_map overriding_macros; /* the action in each */
	struct xr_map has_need;

	size_t work;
	bool saw_policy;
};

static const char *text_of(const struct xr_yaml *mapping, const char *key)
{
	return xr_yaml_get(mapping, key)->text;
}

static void add(struct reader *reader, struct xr_need need)
{
	reader->work += 1 + need.reads.count;
	XR_PUSH(reader->arena, reader->needs, need);
}

static void add_unjudged(struct reader *reader, enum xr_need_kind kind, const char *text, unsigned line,
			 const char *why)
{
	add(reader, (struct xr_need){ .kind = kind, .text = text, .line = line, .name = why });
}

static void add_once(struct reader *reader, struct xr_need need)
{
	if (xr_set_add(reader->arena, &reader->has_need, need.text))
		add(reader, need);
}

/* A misspelt key, or one of a later Tetragon, may hold what needs checking. */
static void add_unknown_keys(struct reader *reader, const struct xr_yaml *mapping, const char *known)
{
	XR_EACH (key, &mapping->keys)
		if (!xr_is_word_of(*key, known))
			add_unjudged(reader, XR_NEED_UNREAD, *key,
				     XR_MAX(xr_yaml_get(mapping, *key)->line, mapping->line),
				     "this part of a policy is not known");
}

/* A null node stands for an empty one. */
static const struct xr_yaml *sequence_of(struct reader *reader, const struct xr_yaml *mapping, const char *key)
{
	const struct xr_yaml *node = xr_yaml_get(mapping, key);

	if (node->kind != XR_YAML_NULL && node->kind != XR_YAML_SEQUENCE)
		add_unjudged(reader, XR_NEED_INVALID, key, node->line, "Tetragon takes a list here");
	return node;
}

/* ---- Arguments ---- */

/* What Tetragon takes an argument of each type for. False for an unknown type; `*out` is NULL if anything will do. */
static bool c_type_of(const char *type, const char **out)
{
	static const struct {
		const char *types, *c_type;
	} rows[] = {
		{ " auto nop const_buf ", NULL },
		{ " data_loc ", "__data_loc char[]" },
		{ " int8 sint8 uint8 ", "char" },
		{ " int16 sint16 uint16 ", "short" },
		{ " int int32 sint32 uint32 fd capability bpf_cmd ", "int" },
		{ " long ulong size_t int64 sint64 uint64 syscall64 ", "long long" },
		{ " char_buf kernel_cap_t cap_inheritable cap_permitted cap_effective ", "void *" },
		{ " string ", "char *" },
		{ " char_iovec ", "struct iovec *" },
		{ " skb ", "struct sk_buff *" },
		{ " bpf_attr ", "union bpf_attr *" },
		{ " sock ", "struct sock *" },
		{ " sockaddr ", "struct sockaddr *" },
		{ " sockaddr_un ", "struct sockaddr_un *" },
		{ " socket ", "struct socket *" },
		{ " file ", "struct file *" },
		{ " filename ", "struct filename *" },
		{ " path ", "struct path *" },
		{ " dentry ", "struct dentry *" },
		{ " perf_event ", "struct perf_event *" },
		{ " bpf_map ", "struct bpf_map *" },
		{ " bpf_prog ", "struct bpf_prog *" },
		{ " user_namespace ", "struct user_namespace *" },
		{ " kiocb ", "struct kiocb *" },
		{ " iov_iter ", "struct iov_iter *" },
		{ " cred ", "struct cred *" },
		{ " load_info ", "struct load_info *" },
		{ " module ", "struct module *" },
		{ " linux_binprm ", "struct linux_binprm *" },
		{ " net_device ", "struct net_device *" },
	};

	*out = NULL;
	for (size_t i = 0; i < XR_COUNT(rows); i++)
		if (xr_is_word_of(*type ? type : "auto", rows[i].types)) {
			*out = rows[i].c_type;
			return true;
		}
	return false;
}

/* "mm.owner.comm", or "fds[0].fd" */
static xr_strings path_of(struct xr_arena *arena, const char *text)
{
	char *rest = xr_strdup(arena, text);
	xr_strings path = { 0 };

	for (char *word; (word = strsep(&rest, "."));) {
		word[strcspn(word, "[")] = 0;
		if (*word)
			XR_PUSH(arena, &path, word);
	}
	return path;
}

/* `resolve` starts from the argument, unless the policy names another start. */
static bool add_other_start(struct reader *reader, const struct xr_yaml *arg)
{
	const char *source = text_of(arg, "source"),
		   *start = xr_equal(source, "current_task") ? "task_struct" : text_of(arg, "btfType");

	if (*start) {
		struct xr_need need = { .kind = XR_NEED_MEMBER,
					.line = arg->line,
					.name = xr_format(reader->arena, "struct %s", start),
					.path = path_of(reader->arena, text_of(arg, "resolve")) };

		need.text = xr_format(reader->arena, "%s.%s", need.name, text_of(arg, "resolve"));
		add(reader, need);
	} else if (*source) {
		add_unjudged(reader, XR_NEED_UNREAD, xr_format(reader->arena, "source: %s", source), arg->line,
			     "what it holds is not checked");
	}
	return *start || *source;
}

static void add_read(struct reader *reader, const struct xr_yaml *arg, enum xr_read_kind kind, struct xr_need *hook)
{
	const char *type = text_of(arg, "type"), *index = text_of(arg, "index");
	struct xr_need_read read = { .kind = kind, .line = arg->line };
	uint64_t size_index;

	if (arg->kind != XR_YAML_MAPPING || (*index && !xr_parse_uint(index, 0, &read.position))) {
		add_unjudged(reader, XR_NEED_INVALID, "index", arg->line,
			     "an argument has an index, which is a number from 0");
		return;
	}
	if (kind == XR_READ_POSITION && read.position > MAX_INDEX + (hook->kind == XR_NEED_RAW_TRACEPOINT)) {
		add_unjudged(reader, XR_NEED_INVALID, xr_format(reader->arena, "index: %s", index), arg->line,
			     "Tetragon does not read so late a parameter");
		return;
	}
	add_unknown_keys(reader, arg,
			 " index type resolve sizeArgIndex returnCopy maxData label source btfType btfTypeModule ");
	if (!c_type_of(type, &read.c_type))
		add_unjudged(reader, XR_NEED_UNREAD, xr_format(reader->arena, "type: %s", type), arg->line,
			     "this type is not known");
	if (!add_other_start(reader, arg))
		read.path = path_of(reader->arena, text_of(arg, "resolve"));
	else if (*text_of(arg, "source"))
		return;
	if (*text_of(arg, "resolve")) /* the type is then that of the path's end */
		read.c_type = NULL;
	/* Tetragon wants even a `nop` to exist. */
	XR_PUSH(reader->arena, &hook->reads, read);
	if (xr_parse_uint(text_of(arg, "sizeArgIndex"), 0, &size_index) && size_index)
		XR_PUSH(reader->arena, &hook->reads,
			(struct xr_need_read){
				.kind = kind, .position = size_index - 1, .c_type = "int", .line = arg->line });
}

static void add_reads(struct reader *reader, const struct xr_yaml *node, enum xr_read_kind kind, struct xr_need *hook)
{
	const struct xr_yaml *args = sequence_of(reader, node, "args"), *data = sequence_of(reader, node, "data");

	XR_EACH (arg, &args->items)
		add_read(reader, *arg, kind, hook);
	XR_EACH (item, &data->items)
		add_other_start(reader, *item);
}

/* ---- Actions ---- */

/* NULL if the selector has none. */
static const struct xr_yaml *override_in(const struct xr_yaml *selector)
{
	XR_EACH (action, &xr_yaml_get(selector, "matchActions")->items)
		if (!strcasecmp(text_of(*action, "action"), "Override"))
			return *action;
	return NULL;
}

static const struct xr_yaml *override_of(const struct reader *reader, const struct xr_yaml *hook)
{
	XR_EACH (selector, &xr_yaml_get(hook, "selectors")->items) {
		const struct xr_yaml *action = override_in(*selector);

		XR_EACH (macro, &xr_yaml_get(*selector, "macros")->items)
			action = action ? action : xr_map_get(&reader->overriding_macros, (*macro)->text);
		if (action)
			return action;
	}
	return NULL;
}

/* Tetragon overrides a system call by a helper, and a security_ function by a trampoline. */
static void add_override(struct reader *reader, const struct xr_need *hook, unsigned line)
{
	if (hook->kind == XR_NEED_SYSCALL)
		add_once(reader, xr_need_of_override(line));
	else if (xr_starts_with(hook->name, "security_"))
		add_once(reader, (struct xr_need){ .kind = XR_NEED_FENTRY,
						   .text = xr_format(reader->arena, "fmod_ret:%s", hook->name),
						   .line = line,
						   .name = hook->name,
						   .changes_result = true,
						   .optional = hook->optional });
	else
		add_unjudged(reader, XR_NEED_INVALID, xr_format(reader->arena, "override:%s", hook->name), line,
			     "Tetragon overrides only system calls and security_ functions");
}

/* ---- Hooks ---- */

/* One entry of a section, which may name many functions. */
struct hook {
	const char *word; /* begins the text of its rows */
	struct xr_need need;
	bool is_call, is_enforcer;
	const struct xr_yaml *override;
};

/* Tetragon puts the architecture's prefix before the name, unless it has one. In a list, ABI/ chooses the prefix. */
static void name_call(struct xr_arena *arena, const char *name, struct xr_need *need)
{
	static const char *const prefixes[][2] = {
		{ "x64/", "__x64_" }, { "i386/", "__ia32_" }, { "arm64/", "__arm64_" }, { "arm32/", "__arm64_" }
	};

	need->kind = XR_NEED_SYSCALL;
	for (size_t i = 0; i < XR_COUNT(prefixes); i++) {
		if (xr_starts_with(name, prefixes[i][0]))
			name = xr_format(arena, "%s%s", prefixes[i][1], name + strlen(prefixes[i][0]));
		need->name = name;
		if (xr_starts_with(name, prefixes[i][1]))
			return;
	}
	if (xr_starts_with(name, "sys_")) {
		need->name = name + strlen("sys_");
	} else {
		need->kind = XR_NEED_INVALID;
		need->name = "a system call's name begins with sys_; for another function say `syscall: false`, as "
			     "true is the default";
	}
}

static void add_function(struct reader *reader, struct hook hook, const struct xr_yaml *name)
{
	struct xr_need need = hook.need;

	need.text = xr_format(reader->arena, "%s:%s", hook.word, name->text);
	need.name = name->text;
	need.line = name->line ? name->line : need.line;
	if (!*name->text || xr_is_glob(name->text)) {
		add_unjudged(reader, XR_NEED_INVALID, need.text, need.line,
			     "Tetragon takes the name of one function here");
		return;
	}
	if (hook.is_call || (hook.is_enforcer && !xr_starts_with(name->text, "security_")))
		name_call(reader->arena, name->text, &need);
	add(reader, need);
	if (hook.is_enforcer && need.kind == XR_NEED_SYSCALL)
		add_once(reader, xr_need_of_error_injection(hook.need.line));
	if (hook.override && need.kind != XR_NEED_INVALID)
		add_override(reader, &need, hook.override->line);
}

/* `call` is a name, or list:NAME. */
static void add_calls(struct reader *reader, struct hook hook, const struct xr_yaml *call)
{
	if (!xr_starts_with(call->text, "list:")) {
		add_function(reader, hook, call);
		return;
	}
	const struct xr_yaml *list = xr_map_get(&reader->lists, call->text + strlen("list:"));
	const char *type = list ? text_of(list, "type") : "";
	const struct xr_yaml *values = list ? sequence_of(reader, list, "values") : NULL;

	hook.is_call = !strcasecmp(type, "syscalls");
	if (!list)
		add_unjudged(reader, XR_NEED_INVALID, call->text, call->line, "the policy has no such list");
	else if (!strncasecmp(type, "generated_", strlen("generated_")))
		add_unjudged(reader, XR_NEED_UNREAD, call->text, call->line,
			     "Tetragon fills this list from the running kernel");
	else
		XR_EACH (value, &values->items)
			if (reader->work <= MAX_WORK)
				add_function(reader, hook, *value);
}

static void add_function_hook(struct reader *reader, const struct xr_yaml *node, enum xr_need_kind kind,
			      const char *word)
{
	const struct xr_yaml *result = xr_yaml_get(node, "returnArg");
	struct hook hook = {
		.word = word,
		.need = { .kind = kind,
			  .line = node->line,
			  .is_return = xr_yaml_flag(xr_yaml_get(node, "return"), false),
			  .needs_btf = true,
			  .optional = xr_yaml_flag(xr_yaml_get(xr_yaml_get(node, "ignore"), "callNotFound"), false) },
		.is_call = xr_yaml_flag(xr_yaml_get(node, "syscall"), true),
		.override = override_of(reader, node),
	};

	add_unknown_keys(reader, node,
			 " call return syscall message args data returnArg returnArgAction selectors tags ignore ");
	add_reads(reader, node, XR_READ_POSITION, &hook.need);
	if (hook.need.is_return && result->kind == XR_YAML_NULL)
		add_unjudged(reader, XR_NEED_INVALID, "return", xr_yaml_get(node, "return")->line,
			     "Tetragon wants a returnArg with this");
	else if (hook.need.is_return)
		add_read(reader, result, XR_READ_RESULT, &hook.need);
	add_calls(reader, hook, xr_yaml_get(node, "call"));
}

static void add_kprobe(struct reader *reader, const struct xr_yaml *node)
{
	add_function_hook(reader, node, XR_NEED_KPROBE, "kprobe");
}

static void add_fentry(struct reader *reader, const struct xr_yaml *node)
{
	add_function_hook(reader, node, XR_NEED_FENTRY, "fentry");
}

static void add_enforcer(struct reader *reader, const struct xr_yaml *node)
{
	const struct xr_yaml *calls = sequence_of(reader, node, "calls");
	struct hook hook = { "enforcer", { .kind = XR_NEED_FENTRY, .line = node->line }, .is_enforcer = true };

	add_unknown_keys(reader, node, " calls ");
	XR_EACH (call, &calls->items)
		add_calls(reader, hook, *call);
}

static void add_lsm_hook(struct reader *reader, const struct xr_yaml *node)
{
	struct hook hook = { .word = "lsm", .need = { .kind = XR_NEED_LSM, .line = node->line } };

	add_unknown_keys(reader, node, " hook message args selectors tags ");
	add_reads(reader, node, XR_READ_POSITION, &hook.need);
	add_function(reader, hook, xr_yaml_get(node, "hook"));
}

static void add_tracepoint(struct reader *reader, const struct xr_yaml *node)
{
	bool is_raw = xr_yaml_flag(xr_yaml_get(node, "raw"), false);
	struct xr_need need = { .kind = is_raw ? XR_NEED_RAW_TRACEPOINT : XR_NEED_TRACEPOINT,
				.line = node->line,
				.name = text_of(node, "event"),
				.scope = text_of(node, "subsystem") };

	need.text = xr_format(reader->arena, "%stracepoint:%s:%s", is_raw ? "raw" : "", need.scope, need.name);
	add_unknown_keys(reader, node, " subsystem event message args selectors tags raw ");
	add_reads(reader, node, is_raw ? XR_READ_POSITION : XR_READ_FIELD_NUMBER, &need);
	if (!*need.name || !*need.scope || xr_is_glob(need.text))
		add_unjudged(reader, XR_NEED_INVALID, need.text, need.line,
			     "a tracepoint names one subsystem and one event");
	else
		add(reader, need);
}

static void add_user_probe(struct reader *reader, const struct xr_yaml *node)
{
	add_unjudged(reader, XR_NEED_UNREAD, xr_format(reader->arena, "uprobe:%s", text_of(node, "path")), node->line,
		     "probes in user programs are not checked");
}

/* ---- Policies ---- */

static void add_section(struct reader *reader, const struct xr_yaml *spec, const char *key)
{
	static const struct {
		const char *key;
		void (*add)(struct reader *reader, const struct xr_yaml *node);
	} sections[] = {
		{ "kprobes", add_kprobe },    { "fentries", add_fentry },    { "tracepoints", add_tracepoint },
		{ "lsmhooks", add_lsm_hook }, { "enforcers", add_enforcer }, { "uprobes", add_user_probe },
		{ "usdts", add_user_probe },
	};
	const struct xr_yaml *node = xr_yaml_get(spec, key);

	for (size_t i = 0; i < XR_COUNT(sections); i++) {
		if (!xr_equal(key, sections[i].key))
			continue;
		sequence_of(reader, spec, key);
		XR_EACH (item, &node->items)
			sections[i].add(reader, *item);
		return;
	}
	if (xr_equal(key, "loader") && xr_yaml_flag(node, false))
		add_unjudged(reader, XR_NEED_UNREAD, key, node->line,
			     "the hooks that Tetragon chooses for this are not checked");
	else if (!xr_equal(key, "loader") && !xr_equal(key, "lists") && !xr_equal(key, "options") &&
		 !xr_equal(key, "selectorsMacros") && !xr_ends_with(key, "Selector"))
		add_unjudged(reader, XR_NEED_UNREAD, key, node->line, "this part of a policy is not known");
}

/* Other Kubernetes objects may stand beside it, and `kubectl get` puts policies in a list. */
static void add_document(struct reader *reader, const struct xr_yaml *document, bool may_be_list)
{
	const char *kind = text_of(document, "kind");
	const struct xr_yaml *spec = xr_yaml_get(document, "spec");

	if (may_be_list && xr_ends_with(kind, "List"))
		XR_EACH (item, &xr_yaml_get(document, "items")->items)
			add_document(reader, *item, false);
	if (!xr_equal(kind, "TracingPolicy") && !xr_equal(kind, "TracingPolicyNamespaced"))
		return;
	reader->saw_policy = true;
	if (spec->kind != XR_YAML_MAPPING)
		add_unjudged(reader, XR_NEED_INVALID, kind, document->line, "a policy has a spec");
	const struct xr_yaml *lists = sequence_of(reader, spec, "lists"),
			     *macros = xr_yaml_get(spec, "selectorsMacros");

	reader->lists = reader->overriding_macros = reader->has_need = (struct xr_map){ 0 };
	XR_EACH (name, &macros->keys)
		xr_map_put(reader->arena, &reader->overriding_macros, *name,
			   (void *)override_in(xr_yaml_get(macros, *name)));
	XR_EACH (list, &lists->items)
		xr_map_put(reader->arena, &reader->lists, text_of(*list, "name"), (void *)*list);
	XR_EACH (key, &spec->keys)
		add_section(reader, spec, *key);
}

static enum xr_code read_policies(struct xr_arena *arena, const struct xr_file *file, xr_needs *out,
				  struct xr_error *err)
{
	struct reader reader = { .arena = arena, .needs = out };
	struct xr_yaml documents;

	XR_TRY(xr_yaml_read(arena, file, &documents, err));
	XR_EACH (document, &documents.items)
		add_document(&reader, *document, true);
	if (reader.work > MAX_WORK)
		return xr_fail(err, XR_E_LIMIT, file->name, "its hooks and their arguments number more than %d",
			       MAX_WORK);
	if (!reader.saw_policy)
		add_unjudged(&reader, XR_NEED_UNREAD, "TracingPolicy", 1,
			     "the file names this kind, but no document of it is one");
	return XR_OK;
}

/* PowerShell saves what kubectl prints as UTF-16, which libyaml reads. Its ASCII is enough to recognise it by. */
static struct xr_bytes narrowed(struct xr_arena *arena, struct xr_bytes bytes)
{
	uint64_t mark = xr_uint_at(bytes, 0, 2, true);
	XR_VEC(uint8_t) narrow = { 0 };

	if (mark != 0xfeff && mark != 0xfffe)
		return bytes;
	for (size_t i = 2; i < bytes.size; i++)
		if (bytes.data[i])
			XR_PUSH(arena, &narrow, bytes.data[i]);
	return (struct xr_bytes){ narrow.items, narrow.count };
}

/* `kind: TracingPolicy`, with any quotes, on a line that is no comment. */
static bool recognises(struct xr_bytes bytes)
{
	static const char kind[] = "TracingPolicy";
	XR_SCRATCH(scratch);
	struct xr_lines lines = xr_lines_of(narrowed(scratch, bytes));
	struct xr_line line;

	while (xr_next_line(&lines, &line) && !memchr(line.text, 0, line.length)) {
		const char *end = line.text + line.length;

		for (const char *at = line.text;
		     *line.text != '#' && (at = memmem(at, (size_t)(end - at), kind, strlen(kind))); at++) {
			const char *key_end = at;

			while (key_end > line.text && strchr(" \t\"':", key_end[-1]))
				key_end--;
			if (key_end - line.text >= 4 && !memcmp(key_end - 4, "kind", 4) &&
			    memchr(key_end, ':', (size_t)(at - key_end)))
				return true;
		}
	}
	return false;
}

const struct xr_tracer_format xr_tetragon_policies = { "a Tetragon policy", recognises, read_policies };
