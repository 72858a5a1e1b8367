/* A kernel with one static event. pahole can show the layout of its record. */
struct record {
	unsigned short common_type;
	unsigned char common_flags, common_preempt_count;
	int common_pid;
	char comm[5];
	long state;
	unsigned short prio;
} record;

#define FIELD(type, name, is_signed)                                                                                   \
	{                                                                                                              \
#type, #name, sizeof(type), __alignof__(type), is_signed, 0                                            \
	}

static const struct {
	const char *type, *name;
	int size, align, is_signed, filter_type;
} fields[] = { FIELD(char[5], comm, 1), FIELD(long, state, 1), FIELD(unsigned short, prio, 0), { 0 } };

static const void *const class[5] = { "sched", [4] = fields };
static const void *const tracepoint[] = { "sched_nap" };
static const void *const call[] = { [2] = class, [3] = tracepoint };
__attribute__((section("ftrace_events"))) const void *slot = call;

extern const char __start_ftrace_events[], __stop_ftrace_events[];
const char *bounds[] = { __start_ftrace_events, __stop_ftrace_events };
const char linux_banner[] = "Linux version 6.1.0 (a@b) (gcc) #1\n";

/* This shows that the kernel takes e: lines. */
void eprobe_dyn_event_create(void)
{
}

void _stext(void)
{
}
