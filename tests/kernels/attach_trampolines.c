/* In a guest: for each line "fentry NAME" or "fexit NAME", attaches an empty program and says if the kernel took it. */
#include <linux/bpf.h>
#include <linux/btf.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static union {
	struct btf_header header;
	char bytes[32 << 20];
} btf;

static size_t tail_size(const struct btf_type *type)
{
	static const unsigned char fixed[32] = {
		[BTF_KIND_INT] = 4, [BTF_KIND_ARRAY] = 12, [BTF_KIND_VAR] = 4, [BTF_KIND_DECL_TAG] = 4
	};
	static const unsigned char each[32] = {
		[BTF_KIND_STRUCT] = 12,	   [BTF_KIND_UNION] = 12,   [BTF_KIND_ENUM] = 8,
		[BTF_KIND_FUNC_PROTO] = 8, [BTF_KIND_DATASEC] = 12, [BTF_KIND_ENUM64] = 12,
	};

	return fixed[BTF_INFO_KIND(type->info)] + (size_t)each[BTF_INFO_KIND(type->info)] * BTF_INFO_VLEN(type->info);
}

static unsigned function_id(const char *name)
{
	const char *start = btf.bytes + btf.header.hdr_len, *at = start + btf.header.type_off;

	for (unsigned id = 1; at < start + btf.header.type_off + btf.header.type_len; id++) {
		const struct btf_type *type = (const void *)at;

		if (BTF_INFO_KIND(type->info) == BTF_KIND_FUNC &&
		    strcmp(start + btf.header.str_off + type->name_off, name) == 0)
			return id;
		at += sizeof(*type) + tail_size(type);
	}
	return 0;
}

static int attach(enum bpf_attach_type kind, unsigned id)
{
	static const struct bpf_insn code[] = { { .code = BPF_ALU64 | BPF_MOV }, { .code = BPF_JMP | BPF_EXIT } };
	static union bpf_attr load, link;

	load.prog_type = BPF_PROG_TYPE_TRACING;
	load.expected_attach_type = kind;
	load.attach_btf_id = id;
	load.insns = (unsigned long)code;
	load.insn_cnt = 2;
	load.license = (unsigned long)"GPL";
	long program = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));

	link.raw_tracepoint.prog_fd = (unsigned)program;
	return program >= 0 && syscall(SYS_bpf, BPF_RAW_TRACEPOINT_OPEN, &link, sizeof(link)) >= 0;
}

int main(void)
{
	FILE *file = fopen("/sys/kernel/btf/vmlinux", "r");
	char kind[8], name[256];

	if (!file || !fread(&btf, 1, sizeof(btf), file))
		return 1;
	while (scanf("%7s %255s", kind, name) == 2)
		printf("%s:%s %s\n", kind, name,
		       attach(strcmp(kind, "fexit") == 0 ? BPF_TRACE_FEXIT : BPF_TRACE_FENTRY, function_id(name))
			       ? "taken"
			       : "refused");
	fflush(stdout);
	/* Detaching is slow under emulation, so a child holds the programs until the guest ends. */
	if (fork() == 0) {
		close(STDOUT_FILENO);
		close(STDERR_FILENO);
		pause();
	}
	return 0;
}
