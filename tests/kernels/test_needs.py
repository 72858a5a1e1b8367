"""What `check` says of a tracer's hooks, against booted kernels. test_tracers.py runs the tracers themselves."""

import json
import random
import re
from pathlib import Path

import pytest
from harness import Kernel, Word, xresolve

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

    script = "".join(f"t:{system}:{event} {{ {''.join(f'@ = args->{name}; ' for name in names)}}}\n"
                     f"t:{system}:{event}_gone {{ }}\n" for (system, event), names in events.items())
    assert [spec["failed"] for spec in specs_of(tmp_path, script, kernel.image)] == [False, True] * len(events)
    assert specs_of(tmp_path, "t:sched:sched_switch { @ = args.gone; }", kernel.image)[0]["failed"]

    hooks = [{"subsystem": system, "event": event, "args": [{"index": len(names) - 1 + excess}]}
             for (system, event), names in events.items() for excess in (0, 1)]
    policy = json.dumps({"kind": "TracingPolicy", "spec": {"tracepoints": hooks}})
    specs = specs_of(tmp_path, policy, kernel.image, "--with", kernel.system_map)
    assert [spec["failed"] for spec in specs] == [False, True] * len(events)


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
