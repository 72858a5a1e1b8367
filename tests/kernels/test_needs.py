"""What `check` says of a tracer's hooks, against booted kernels. test_tracers.py runs the tracers themselves."""

import json
import random
import re
from collections.abc import Callable
from pathlib import Path

import pytest
from harness import Kernel, Word, tool, xresolve

KERNELS = ("x86_64", "x86_64-7.3", "arm64", "ppc64")


def specs_of(tmp_path: Path, text: str, *options: Word) -> list[dict]:
    (tmp_path / "file").write_text(text)
    run = xresolve("check", "-q", "--format=json", "-f", tmp_path / "file", *options, status=(0, 1))
    return json.loads(run.stdout)["targets"][0]["specs"]


@pytest.mark.kernels(*KERNELS)
def test_a_name_passes_if_the_kernel_takes_it(kernel: Kernel, tmp_path: Path) -> None:
    """Without their suffixes, the names of clones and parts are what a tracer would ask for."""
    names = {re.sub(r"(?<=.)\..*", "", name) for address, kind, name in kernel.symbols
             if kind in "tT" and address in kernel.text and re.match(r"\.?[a-z]\w*(\.|$)", name)}
    names = random.Random(18).sample(sorted(names), 300)
    script = "".join(f"kprobe:{name} {{ }}\n" for name in names)
    passes = [not spec["failed"] for spec in specs_of(tmp_path, script, kernel.image, "--with", kernel.system_map)]
    report = kernel.boot([f"p:g/e{number} {name}" for number, name in enumerate(names)], enable=False)
    # The kernel keeps an unknown name for a module to bring, which a tracer cannot wait for.
    taken = [probe["accepted"] and not probe.get("pending") for probe in report["probes"]]
    assert 10 < sum(taken) < len(taken)
    assert [name for name, ours, theirs in zip(names, passes, taken, strict=True) if ours != theirs] == []


@pytest.mark.kernels("x86_64", "x86_64-7.3", "arm64")
def test_fields_are_those_of_the_format_files(kernel: Kernel, tmp_path: Path) -> None:
    rows = kernel.boot([], run="cd /sys/kernel/tracing/events; grep field: sched/*/format block/*/format")["run_output"]
    events: dict[tuple[str, str], list[str]] = {}
    for system, event, name in re.findall(r"(?m)^(\w+)/(\w+)/format:\tfield:.*?(\w+)(?:\[[^;]*\])?;\toffset", rows):
        events.setdefault((system, event), []).append(name)
    assert len(events) > 30

    common = 4  # the kernel refuses a program that reads these fields
    script = "".join(f"t:{system}:{event} {{ {''.join(f'@ = args->{name}; ' for name in names[common:])}}}\n"
                     f"t:{system}:{event}_gone {{ }}\n" for (system, event), names in events.items())
    assert [spec["failed"] for spec in specs_of(tmp_path, script, kernel.image)] == [False, True] * len(events)
    assert specs_of(tmp_path, "t:sched:sched_switch { @ = args.gone; }", kernel.image)[0]["failed"]

    hooks = [{"subsystem": system, "event": event, "args": [{"index": len(names) - 1 + excess}]}
             for (system, event), names in events.items() for excess in (0, 1)]
    policy = json.dumps({"kind": "TracingPolicy", "spec": {"tracepoints": hooks}})
    specs = specs_of(tmp_path, policy, kernel.image, "--with", kernel.system_map)
    assert [spec["failed"] for spec in specs] == [False, True] * len(events)


@pytest.mark.kernels("x86_64", "x86_64-5.10", "x86_64-6.12", "x86_64-7.3")
def test_a_trampoline_passes_if_the_kernel_takes_it(kernel: Kernel, tmp_path: Path, rng: random.Random,
                                                    figure: Callable[[str, object], None]) -> None:
    """Most functions are plain, so the sample takes some of each shape that a trampoline may not suit."""
    symbols = {name for address, kind, name in kernel.symbols if kind == "T" and address in kernel.text}
    prototypes = {match[1]: match[0] for match in re.finditer(r"(?m)^.*?(\w+)\(.*\);$", tool(
        "pfunct", "-F", "btf", "-P", kernel.vmlinux)) if match[1] in symbols}
    shapes = [r".", r"^[^,]*(,[^,]*){6,7}$", r"(,[^,]*){12}", r"\.\.\.\)", r"^(struct \w+|pte_t|kuid_t) \w+\(",
              r"[(,] ?(struct \w+|kuid_t|sockptr_t) \w+[,)]", r"[(,] ?(union \w+|release_pages_arg) \w+[,)]"]
    names = []
    for shape in shapes:
        fitting = sorted(name for name, text in prototypes.items() if re.search(shape, text))
        names += rng.sample(fitting, min(len(fitting), 8))
    names += sorted({"migrate_disable", "do_exit", "do_group_exit"} & set(prototypes))
    names += ["__rcu_read_lock"] if kernel.series >= (6, 4) else []  # 6.1 takes it, and hangs
    hooks = sorted({f"{'fexit' if 'exit' in name else rng.choice(('fentry', 'fexit'))}:{name}" for name in names})

    tool("x86_64-linux-gnu-gcc-12", "-O2", "-static", "-o", tmp_path / "attach",
         Path(__file__).with_name("attach_trampolines.c"))
    (tmp_path / "hooks").write_text("\n".join(hooks).replace(":", " "))
    said = kernel.boot([], "--timeout=120", run="ulimit -l unlimited; /attach </hooks",
                       files={f"/{name}": tmp_path / name for name in ("attach", "hooks")})
    theirs = dict(map(str.split, said["run_output"].splitlines()))
    specs = specs_of(tmp_path, "".join(f"{hook} {{ }}\n" for hook in hooks), kernel.image)
    figure("trampolines", f"{list(theirs.values()).count('refused')} of {len(theirs)} refused")
    assert set(theirs.values()) == {"taken", "refused"}
    assert {spec["spec"]: "refused" if spec["failed"] else "taken" for spec in specs} == theirs


@pytest.mark.kernels("x86_64", "x86_64-7.3")
def test_a_policy_needs_its_actions_and_the_widths_of_its_fields(kernel: Kernel, tmp_path: Path) -> None:
    deny = [{"matchActions": [{"action": "Override"}]}]
    fields = [("sched_switch", 5, "int32", True), ("sched_switch", 5, "uint64", False),  # pid_t prev_pid
              ("sched_switch", 4, "string", False),  # char prev_comm[16]
              ("sched_process_exec", 4, "data_loc", True), ("sched_process_exec", 4, "string", False),
              ("sched_process_exec", 5, "data_loc", False)]
    spec = {"kprobes": [{"call": "sys_write", "selectors": deny},
                        {"call": "security_file_open", "syscall": False, "selectors": deny}],
            "enforcers": [{"calls": ["sys_dup"]}],
            "tracepoints": [{"subsystem": "sched", "event": event, "args": [{"index": index, "type": kind}]}
                            for event, index, kind, _ in fields]}
    specs = specs_of(tmp_path, json.dumps({"kind": "TracingPolicy", "spec": spec}), kernel.image,
                     "--with", kernel.system_map)
    assert [not spec["failed"] for spec in specs] == [True, kernel.has("BPF_KPROBE_OVERRIDE"), True, True, True,
                                                      kernel.has("FUNCTION_ERROR_INJECTION"),
                                                      *(works for *_, works in fields)]


@pytest.mark.kernels("x86_64", "x86_64-5.10", "arm64", "arm64-5.10")
def test_typed_hooks_follow_the_kernels_source(kernel: Kernel, tmp_path: Path) -> None:
    has_trampolines = kernel.name != "arm64-5.10"  # arm64 got them in 6.0
    rows = [
        ("fexit:vfs_read { @ = args.file.f_flags + retval; }", has_trampolines),
        ("fentry:vfs_read { @ = args.gone; }", False),
        ("fentry:panic { }", False),  # variadic
        ("kretprobe:kfree { @ = retval; }", False),
        ("rawtracepoint:sched_switch { @ = ((struct task_struct *)arg2)->pid; }", True),
        ("rawtracepoint:sched_switch { @ = arg3; }", kernel.series >= (5, 18)),  # prev_state
        ("rawtracepoint:gone { }", False),
        ("rawtracepoint:sched_wak* { @ = arg0; }", True),
        ("rawtracepoint:sched_wak* { @ = arg1; }", False),
        ("rawtracepoint:gone* { }", False),
        ("kprobe:do_sys_openat2 { @ = str(arg1); }", True),
        ("kprobe:do_filp_open { @ = str(arg1); }", False),  # a struct filename
        ("iter:task { @ = ctx->task->pid; }", True),
    ]
    specs = specs_of(tmp_path, "\n".join(text for text, _ in rows), kernel.image)
    assert [not spec["failed"] for spec in specs if ":" in spec["spec"]] == [works for _, works in rows]

    spec = {"lsmhooks": [{"hook": "file_open", "args": [{"index": 0, "type": kind}]} for kind in ("file", "sock")],
            "kprobes": [{"call": "sys_write", "args": [{"index": 2, "type": "size_t"}]}]}
    policy = json.dumps({"kind": "TracingPolicy", "spec": spec})
    runs_lsm = has_trampolines and bool(re.search(r'\nCONFIG_LSM=".*\bbpf', kernel.config.read_text()))
    for options, works in ([], runs_lsm), (["--cmdline", "lsm=yama,bpf"], has_trampolines):
        specs = specs_of(tmp_path, policy, kernel.image, "--with", kernel.config, *options)
        assert [not spec["failed"] for spec in specs] == [works, False, True]
