#include "bpf/hooks.h"

static const struct {
	const char *prefix; /* each may have .s behind it, for a program that can sleep */
	enum xr_need_kind kind;
	bool is_return;
	const char *witness;
} kinds[] = {
	{ "kprobe", .kind = XR_NEED_KPROBE },
	{ "kretprobe", XR_NEED_KPROBE, .is_return = true },
	{ "kprobe.multi", .kind = XR_NEED_KPROBE_MULTI },
	{ "kretprobe.multi", XR_NEED_KPROBE_MULTI, .is_return = true },
	{ "kprobe.session", XR_NEED_KPROBE_MULTI, .witness = "bpf_session_is_return" },
	{ "ksyscall", .kind = XR_NEED_SYSCALL },
	{ "kretsyscall", XR_NEED_SYSCALL, .is_return = true },
	{ "fentry", .kind = XR_NEED_FENTRY },
	{ "fexit", XR_NEED_FENTRY, .is_return = true },
	{ "fmod_ret", .kind = XR_NEED_FENTRY },
	{ "fsession", XR_NEED_FENTRY, .is_return = true, .witness = "bpf_jit_supports_fsession" },
	{ "lsm", .kind = XR_NEED_LSM },
	{ "lsm_cgroup", XR_NEED_LSM, .witness = "bpf_trampoline_link_cgroup_shim" },
	{ "tracepoint", .kind = XR_NEED_TRACEPOINT },
	{ "tp", .kind = XR_NEED_TRACEPOINT },
	{ "raw_tracepoint", .kind = XR_NEED_RAW_TRACEPOINT },
	{ "raw_tracepoint.w", .kind = XR_NEED_RAW_TRACEPOINT },
	{ "raw_tp", .kind = XR_NEED_RAW_TRACEPOINT },
	{ "raw_tp.w", .kind = XR_NEED_RAW_TRACEPOINT },
	{ "tp_btf", .kind = XR_NEED_BTF_TRACEPOINT },
	{ "iter", .kind = XR_NEED_ITERATOR },
};

/* Programs that are attached to a device, a socket, a cgroup or a counter. */
static const char *const hookless[] = { "action",     "cgroup", "classifier", "flow_dissector",
					"lirc_mode2", "lwt",	"netfilter",  "netkit",
					"perf_event", "sk",	"socket",     "sockops",
					"syscall",    "tc",	"tcx",	      "xdp" };
static const char *const in_user_space[] = { "uprobe", "uretprobe", "usdt" };
/* What people call a hook that the loader replaces, since old libbpf demands a name. */
static const char *const placeholders[] = { "dummy", "foo", "placeholder" };

const char xr_bpf_set_at_run_time[] = "the loader sets the target at run time";

/* As "socket1" and "xdp.frags" do. */
static bool begins_with_word(const char *text, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (xr_starts_with(text, words[i]) && (text[strlen(words[i])] < 'a' || text[strlen(words[i])] > 'z'))
			return true;
	return false;
}

static void set_aside(struct xr_need *need, enum xr_need_kind kind, const char *why)
{
	need->kind = kind;
	need->name = why;
}

/* Cuts `need->name` in two at `separator`, and returns the second part; NULL if it has none. */
static const char *split_name(struct xr_arena *arena, struct xr_need *need, char separator)
{
	const char *second = strchr(need->name, separator);

	if (second)
		need->name = xr_strndup(arena, need->name, (size_t)(second++ - need->name));
	return second;
}

static void read_target(struct xr_arena *arena, struct xr_need *need)
{
	const char *rest = NULL;

	if (need->kind == XR_NEED_TRACEPOINT || need->kind == XR_NEED_FENTRY)
		rest = split_name(arena, need, need->kind == XR_NEED_TRACEPOINT ? '/' : ':');
	if (rest) {
		need->scope = need->name;
		need->name = rest;
	}
	if (!*need->name || (begins_with_word(need->name, placeholders, XR_COUNT(placeholders)) && !need->scope))
		set_aside(need, XR_NEED_UNREAD, xr_bpf_set_at_run_time);
	else if (need->kind == XR_NEED_TRACEPOINT && !rest)
		set_aside(need, XR_NEED_UNREAD, "this does not name both a system and an event, so the loader must");
	else if (need->kind == XR_NEED_KPROBE && (rest = split_name(arena, need, '+')) &&
		 (!xr_parse_uint(rest, 0, &need->offset) || (need->offset && need->is_return)))
		set_aside(need, XR_NEED_INVALID, "libbpf takes a number for an offset, and none on a return");
	else if (need->kind != XR_NEED_KPROBE_MULTI && xr_is_glob(need->name))
		set_aside(need, XR_NEED_INVALID, "libbpf takes a pattern in kprobe.multi alone");
	else if (need->kind == XR_NEED_SYSCALL && xr_starts_with(need->name, "__"))
		set_aside(need, XR_NEED_INVALID, "libbpf puts the prefix before a system call's name itself");
	else if (need->kind == XR_NEED_ITERATOR)
		need->name = xr_format(arena, "bpf_iter_%s", need->name);
}

bool xr_bpf_hook_of(struct xr_arena *arena, const char *section, struct xr_need *out)
{
	/* libbpf loads such a program only if the loader asks. */
	out->optional = *section == '?';
	section += out->optional;
	size_t length = strcspn(section, "/");
	const char *prefix = xr_strndup(arena, section, length);

	out->may_sleep = xr_ends_with(prefix, ".s");
	if (out->may_sleep)
		prefix = xr_strndup(arena, prefix, length - strlen(".s"));
	for (size_t i = 0; i < XR_COUNT(kinds); i++) {
		if (!xr_equal(prefix, kinds[i].prefix))
			continue;
		out->kind = kinds[i].kind;
		out->is_return = kinds[i].is_return;
		out->witness = kinds[i].witness;
		out->changes_result = xr_equal(prefix, "fmod_ret");
		out->name = section + length + (section[length] == '/');
		read_target(arena, out);
		return true;
	}
	set_aside(out, XR_NEED_UNREAD,
		  begins_with_word(prefix, in_user_space, XR_COUNT(in_user_space))
			  ? "it attaches to a user program, which is not checked"
			  : xr_format(arena, "where a program of the kind %s attaches is not checked", prefix));
	return !begins_with_word(prefix, hookless, XR_COUNT(hookless));
}

/* NULL unless its name is STEM_entry at an entry, or STEM_return at a return. */
static const char *stem_of(struct xr_arena *arena, const struct xr_need *hook)
{
	const char *ending = hook->is_return ? "_return" : "_entry";

	if (hook->kind != XR_NEED_KPROBE || !xr_ends_with(hook->name, ending))
		return NULL;
	return xr_strndup(arena, hook->name, strlen(hook->name) - strlen(ending));
}

/* Uprobes were written so before libbpf had sections for them. Linux's few such pairs are not traceable. */
void xr_bpf_open_named_pairs(const xr_needs *hooks)
{
	XR_SCRATCH(scratch);
	struct xr_map entries = { 0 }, returns = { 0 };

	XR_EACH (hook, hooks)
		if (stem_of(scratch, hook))
			xr_set_add(scratch, hook->is_return ? &returns : &entries, stem_of(scratch, hook));
	XR_EACH (hook, hooks) {
		const char *stem = stem_of(scratch, hook);

		if (stem && xr_map_get(&entries, stem) && xr_map_get(&returns, stem))
			set_aside(hook, XR_NEED_UNREAD, xr_bpf_set_at_run_time);
	}
}
