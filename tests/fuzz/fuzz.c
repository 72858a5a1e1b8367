/* libFuzzer targets for every parser, through the public interface. XR_FUZZ names one; tests/fuzz/run runs them. */
#include "base/map.h"
#include "bpftrace/bpftrace.h"
#include "object/elf.h"
#include "tetragon/tetragon.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static const char *const specs[] = {
	"* $params",	  "*%return $retval", "vfs_write file->f_inode->i_ino file->f_name:string $vars jiffies",
	"vfs_read:3 ret", "fs.c:9",	      "t_show@fs.c",
	"sys_read count", "schedule+6",	      "demo_read:1 $vars",
	"%sdt_*:*",	  "vfs_raed",
};
static const char *const definition_formats[] = { "text", "json", "sh", "bootconfig", "cmdline" };
static const char *const check_formats[] = { "text", "json", "junit", "markdown", "github" };
static const char *const abis[] = { "x86_64", "ppc64", "arm", "riscv64", "ppc64le", "mips64el", "s390x" };

struct input {
	const char *path, *text;
	struct xr_bytes bytes;
	size_t variant; /* picks an ABI and a format */
};

static struct xr_error err;
static struct xr_result *result;

/* Whatever the input, what we print holds no control character, and a failure says why. */
static void settle(enum xr_code code)
{
	if (code != XR_OK) {
		if (!*err.message)
			abort();
		return;
	}
	for (const char *at = xr_result_text(result); *at; at++)
		if ((unsigned char)*at < ' ' && *at != '\n' && *at != '\t')
			abort();
	xr_result_free(result);
}

static struct xr_opts options(const char *format)
{
	return (struct xr_opts){
		.size = sizeof(struct xr_opts), .format = format, .flags = XR_FORCE | XR_RANGES | XR_TYPED, .jobs = 1
	};
}

static struct xr_target *open_target(const char *arch, const char *path, const char *with)
{
	const char *const paths[] = { path, with, NULL };
	struct xr_target_opts opts = {
		.size = sizeof(opts), .paths = paths, .arch = arch, .target_path = "/t", .jobs = 1
	};
	struct xr_target *target;

	return xr_target_open(&opts, &target, &err) == XR_OK ? target : NULL;
}

static const char *fixture(struct xr_arena *arena, const char *abi, const char *name)
{
	return xr_format(arena, "%s/%s/%s", getenv("XR_FIXTURES"), abi, name);
}

static struct xr_target *open_fixture(const struct input *input)
{
	XR_SCRATCH(scratch);
	const char *abi = abis[input->variant % XR_COUNT(abis)];
	struct xr_target *target =
		open_target(NULL, fixture(scratch, abi, "vmlinux"), fixture(scratch, abi, "demo.ko"));

	if (!target)
		abort();
	return target;
}

static struct xr_list *list_of(const char *const *texts, size_t count)
{
	struct xr_list *list;

	if (xr_list_new(&list, &err) != XR_OK)
		abort();
	for (size_t i = 0; i < count; i++)
		if (xr_list_add(list, texts[i], &err) != XR_OK)
			abort();
	return list;
}

static void resolve(struct xr_target *target, struct xr_list *list, const struct input *input)
{
	struct xr_opts opts = options(definition_formats[input->variant % XR_COUNT(definition_formats)]);

	settle(xr_resolve(target, list, &opts, &result, &err));
	xr_list_free(list);
}

static void check(const struct xr_list *list, const char *baseline, const struct input *input)
{
	XR_SCRATCH(scratch);
	const char *const paths[] = { fixture(scratch, "x86_64", "vmlinux"), NULL };
	struct xr_target_opts target = { .size = sizeof(target), .paths = paths, .baseline = baseline, .jobs = 1 };
	struct xr_opts opts = options(check_formats[input->variant % XR_COUNT(check_formats)]);

	settle(xr_check((const struct xr_target_opts *const[]){ &target, NULL }, list, &opts, &result, &err));
}

static void browse(struct xr_target *target, const char *point, const char *place, const char *filter,
		   const struct input *input)
{
	struct xr_opts opts = options(input->variant % 2 ? "json" : "text");

	settle(xr_lines(target, point, &opts, &result, &err));
	settle(xr_vars(target, point, &opts, &result, &err));
	if (!xr_equal(place, "-")) /* which is standard input */
		settle(xr_where(target, (const char *const[]){ place, NULL }, &opts, &result, &err));
	opts.filter = filter;
	settle(xr_funcs(target, &opts, &result, &err));
}

/* Runs every command, and closes the target. */
static void exercise(struct xr_target *target, const struct input *input)
{
	if (!target)
		return;
	resolve(target, list_of(specs, XR_COUNT(specs)), input);
	browse(target, "*_read", "vfs_read+20", NULL, input);
	settle(xr_info(target, NULL, &result, &err));
	xr_target_close(target);
}

static void fuzz_spec(const struct input *input)
{
	struct xr_target *target = open_fixture(input);

	resolve(target, list_of(&input->text, 1), input);
	browse(target, input->text, input->text, input->text, input);
	xr_target_close(target);
}

static void fuzz_list(const struct input *input)
{
	struct xr_list *list = list_of(NULL, 0);

	if (xr_list_read(list, input->path, &err) == XR_OK)
		check(list, NULL, input);
	xr_list_free(list);
}

/* With BTF, without which a policy gets no further than its hooks, and a baseline. A list is not worth the time. */
static void check_tracer(const struct xr_tracer_format *format, const struct input *input)
{
	XR_SCRATCH(scratch);
	const char *const paths[] = { fixture(scratch, "x86_64", "vmlinux"), getenv("XR_FUZZ_BTF"), NULL };
	struct xr_target_opts target = {
		.size = sizeof(target), .paths = paths, .baseline = input->variant % 4 ? NULL : paths[0], .jobs = 1
	};
	struct xr_opts opts = options(check_formats[input->variant % XR_COUNT(check_formats)]);
	struct xr_list *list = list_of(NULL, 0);

	if (format->recognises(input->bytes) && xr_list_read(list, input->path, &err) == XR_OK)
		settle(xr_check((const struct xr_target_opts *const[]){ &target, NULL }, list, &opts, &result, &err));
	xr_list_free(list);
}

static void fuzz_script(const struct input *input)
{
	check_tracer(&xr_bpftrace_scripts, input);
}

static void fuzz_policy(const struct input *input)
{
	check_tracer(&xr_tetragon_policies, input);
}

/* Against the later of two kernels of its own byte order, and at times with the earlier for a baseline. */
static void fuzz_object(const struct input *input)
{
	XR_SCRATCH(scratch);
	const char *folder = xr_uint_at(input->bytes, EI_DATA, 1, false) == ELFDATA2MSB ? "bpf/s390x" : "bpf/x86_64";
	const char *const paths[] = { fixture(scratch, folder, "new/vmlinux"), NULL };
	uint64_t variant = xr_hash(input->bytes.data, input->bytes.size); /* an ELF file keeps its size */
	struct xr_target_opts target = { .size = sizeof(target), .paths = paths, .jobs = 1 };
	struct xr_opts opts = options(check_formats[variant % XR_COUNT(check_formats)]);
	struct xr_list *list = list_of(NULL, 0);

	if (variant % 4 == 0)
		target.baseline = fixture(scratch, folder, "old/vmlinux");
	if (xr_list_read(list, input->path, &err) == XR_OK)
		settle(xr_check((const struct xr_target_opts *const[]){ &target, NULL }, list, &opts, &result, &err));
	xr_list_free(list);
}

static void fuzz_definitions(const struct input *input)
{
	struct xr_target *target = open_fixture(input);
	struct xr_opts opts = options(input->variant % 2 ? "json" : "text");

	settle(xr_lint_memory(target, input->bytes.data, input->bytes.size, NULL, &opts, &result, &err));
	xr_target_close(target);
}

/* The output, when the log arrives in pieces of this size. */
static struct xr_text decoded(struct xr_arena *arena, struct xr_target *target, struct xr_opts opts,
			      struct xr_bytes log, size_t piece)
{
	static const char *const probes[] = { "e=vfs_read file file->f_flags file->f_name:string",
					      "r=vfs_read%return $retval" };
	struct xr_list *list = list_of(probes, XR_COUNT(probes));
	struct xr_text text = { .arena = arena };
	struct xr_decoder *decoder;

	if (xr_decoder_new(target, list, &opts, &decoder, &err) != XR_OK)
		abort();
	for (size_t at = 0; at < log.size + piece; at += piece) {
		if (at < log.size ? xr_decode(decoder, log.data + at, XR_MIN(piece, log.size - at), &result, &err)
				  : xr_decode_end(decoder, &result, &err))
			abort();
		xr_text_append(&text, xr_result_text(result), xr_result_size(result));
		if (opts.format || (opts.flags & XR_TERMINAL))
			settle(XR_OK);
		else
			xr_result_free(result);
	}
	xr_decoder_free(decoder);
	xr_list_free(list);
	return text;
}

/* Off a terminal, the output holds every byte of the log, in order. */
static void fuzz_log(const struct input *input)
{
	XR_SCRATCH(scratch);
	struct xr_target *target = open_fixture(input);
	struct xr_opts opts = options(NULL), harmless = options(input->variant % 2 ? "json" : NULL);
	struct xr_text copy = decoded(scratch, target, opts, input->bytes, input->variant % 97 + 1);
	size_t kept = 0;

	XR_EACH (c, &copy.chars)
		kept += kept < input->bytes.size && (uint8_t)*c == input->bytes.data[kept];
	if (kept != input->bytes.size)
		abort();
	harmless.flags |= XR_TERMINAL;
	decoded(scratch, target, harmless, input->bytes, input->bytes.size + 1);
	if (!xr_equal(input->text, "-"))
		settle(xr_where(target, (const char *const[]){ input->text, NULL }, &opts, &result, &err));
	xr_target_close(target);
}

static void fuzz_report(const struct input *input)
{
	struct xr_list *list = list_of(specs + 2, XR_COUNT(specs) - 2);

	check(list, input->path, input);
	xr_list_free(list);
}

static void fuzz_map(const struct input *input)
{
	exercise(open_target(abis[input->variant % XR_COUNT(abis)], input->path, NULL), input);
}

static void fuzz_btf(const struct input *input)
{
	XR_SCRATCH(scratch);

	exercise(open_target("x86_64", fixture(scratch, "x86_64", "System.map"), input->path), input);
}

static void fuzz_image(const struct input *input)
{
	struct xr_target *target = open_target(NULL, input->path, NULL);

	exercise(target ? target : open_target("mips", input->path, NULL), input);
}

static void fuzz_file(const struct input *input)
{
	exercise(open_target(NULL, input->path, NULL), input);
}

static const struct target {
	const char *name;
	void (*run)(const struct input *input);
	const char *sections; /* if set, only ELF sections whose names begin so are changed */
} targets[] = {
	{ "specs", fuzz_spec, NULL },	    { "lists", fuzz_list, NULL },     { "definitions", fuzz_definitions, NULL },
	{ "reports", fuzz_report, NULL },   { "maps", fuzz_map, NULL },	      { "relocations", fuzz_file, ".rel" },
	{ "dwarf", fuzz_file, ".debug_" },  { "btf", fuzz_btf, NULL },	      { "kallsyms", fuzz_image, NULL },
	{ "containers", fuzz_image, NULL }, { "elf", fuzz_file, NULL },	      { "logs", fuzz_log, NULL },
	{ "objects", fuzz_object, NULL },   { "scripts", fuzz_script, NULL }, { "policies", fuzz_policy, NULL },
};

static const struct target *chosen_target(void)
{
	const char *name = getenv("XR_FUZZ");

	for (size_t i = 0; name && i < XR_COUNT(targets); i++)
		if (xr_equal(targets[i].name, name))
			return &targets[i];
	fputs("XR_FUZZ must name a target\n", stderr);
	exit(2);
}

/* Growing or shrinking an ELF file only breaks its headers, so it is changed in place. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
	XR_SCRATCH(scratch);
	const char *prefix = chosen_target()->sections;
	struct xr_file file = { .name = "input", .bytes = { xr_memdup(scratch, data, size), size } };
	XR_VEC(const struct xr_section *) candidates = { 0 };
	struct xr_elf *elf;

	if (!xr_is_elf(file.bytes))
		return LLVMFuzzerMutate(data, size, most);
	if ((prefix || seed % 4) && xr_elf_open(scratch, &file, &elf, &err) == XR_OK)
		XR_EACH (section, &elf->sections)
			if (section->bytes.size && (!prefix || xr_starts_with(section->name, prefix)))
				XR_PUSH(scratch, &candidates, section);
	const struct xr_section *section = candidates.count ? candidates.items[seed / 4 % candidates.count] : NULL;

	if (section)
		LLVMFuzzerMutate(data + section->offset, section->bytes.size, section->bytes.size);
	else
		LLVMFuzzerMutate(data, size, size);
	return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	XR_SCRATCH(scratch);
	int fd = memfd_create("input", 0);

	if (fd < 0 || write(fd, data, size) != (ssize_t)size)
		abort();
	chosen_target()->run(&(struct input){ .path = xr_format(scratch, "/dev/fd/%d", fd),
					      .text = xr_strndup(scratch, (const char *)data, size),
					      .bytes = { data, size },
					      .variant = size });
	close(fd);
	return 0;
}
