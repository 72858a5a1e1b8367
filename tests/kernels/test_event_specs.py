"""Specs of fprobes and filters whose right spelling depends on the kernel."""

import json
import re
from pathlib import Path

import pytest
from harness import Kernel, xresolve
from recorded import values_in


@pytest.mark.kernels("x86_64-5.10", "x86_64-7.3")
def test_a_filter_reads_a_system_calls_text_from_the_program(kernel: Kernel) -> None:
    spec = 'tracepoint:syscalls:sys_enter_openat if comm == "sh" && {} ~ "/etc/*"'
    assert "write filename.ustring" in kernel.resolve([spec.format("filename")], "--format", "sh", status=1).stderr
    assert "filename.ustring" in kernel.resolve([spec.format("filename.ustring")], "--format", "sh").stdout


@pytest.mark.kernels("ppc64le-7.2")
def test_only_a_kprobe_needs_the_register_for_its_result(kernel: Kernel) -> None:
    """regs_return_value() may negate it, but powerpc's ftrace_regs_get_return_value() does not."""
    lines = kernel.resolve(["fprobe:vfs_read%return $retval", "vfs_write%return $retval"]).lines
    assert [line.split()[-1] for line in lines] == ["$retval:s64", "%gpr3:s64"]


@pytest.mark.kernels("x86_64", "s390x")
def test_a_port_is_compared_in_network_order(kernel: Kernel, tmp_path: Path) -> None:
    spec, script = "tcp_connect port=sk->__sk_common.skc_dport if port {}", tmp_path / "script"
    for test in ("> 1023", "== 0x1f90"):
        kernel.resolve([spec.format(test)], "--format", "sh", status=int(kernel.arch != "s390x"))
    kernel.resolve([spec.format("== 8080")], "--format", "sh", "--no-inlines", "-o", script)
    trace = kernel.boot([], files={"/script": script}, run="""
        sh /script; ifconfig lo up; for port in 8080 36895 8080 80; do nc 127.0.0.1 $port; done
        cat /sys/kernel/tracing/trace""")["run_output"]
    assert re.findall(r"port=(\w+)", trace) == ["0x1f90" if kernel.arch == "s390x" else "0x901f"] * 2


@pytest.mark.kernels("x86_64-6.12", "x86_64-7.3", "arm64-7.3", "ppc64le-7.2", "s390x-7.2", "riscv64-7.2", "loongarch64")
def test_parameters_on_the_stack(kernel: Kernel) -> None:
    """A packet of 60 bytes has 40 after its IP header. The last of ten parameters is on the stack in every ABI."""
    wanted = {"length": 40, "transhdrlen": 8, "flags": 0}
    arguments = "length transhdrlen ipc cork flags"
    specs = [f"by_kprobe=ip_make_skb {arguments}", f"by_fprobe=fprobe:ip_make_skb {arguments}",
             "allocated=tracepoint:kmem:kmalloc bytes_req node $arg1"]
    returns = [f"kept=ip_make_skb%return {arguments}", f"fkept=fprobe:ip_make_skb%return {arguments}"]
    if kernel.arch in ("x86_64", "s390x", "loongarch64"):
        specs += returns
    else:
        assert kernel.resolve(returns, status=1).stderr.count("not kept") == 2
    lines = kernel.resolve(specs, "--no-inlines").lines
    assert [line[0] for line in lines[:3]] == ["p", "f", "t"]
    report = kernel.boot(lines, run="ifconfig lo up; traceroute -n -m 1 -q 1 -w 1 127.0.0.1 60")
    first, second, allocated, *kept = (values_in(probe["trace"][0]) for probe in report["probes"])
    assert {name: first[name] for name in wanted} == wanted and first["cork"]
    assert [second, *kept] == [first] * (1 + len(kept))
    assert allocated["node"] in (-1, 0) and allocated["bytes_req"]


@pytest.mark.kernels("x86_64-7.3")
@pytest.mark.parametrize(("spec", "file", "event"), [
    ("__schedule", "vmlinux", "sched:sched_switch"),
    ("__schedule", "image", "sched:sched_switch"),
    ("ttwu_do_wakeup%return", "vmlinux", "sched:sched_wakeup"),
])
def test_what_a_refused_function_fires_is_suggested(kernel: Kernel, spec: str, file: str, event: str) -> None:
    assert f"tracepoint:{event} may serve" in kernel.resolve([spec], target=kernel.folder / file, status=1).stderr
    assert f"tracepoint:{event}" in xresolve("check", kernel.folder / file, "-f", "-", stdin=spec, status=1).stdout


@pytest.mark.kernels("x86_64-5.10", "x86_64")
def test_a_filters_name_means_the_same_on_every_kernel(kernel: Kernel) -> None:
    """Only one of these has event probes. The event has a `comm` of its own, which is the receiver's."""
    has_event_probes = kernel.name == "x86_64"
    kernel.resolve(['signal:signal_generate sig if comm == "a"'], "--format", "sh", status=int(has_event_probes))
    kernel.resolve(["signal:signal_generate n=sig:u8 if n == 1"], "--format", "sh", status=int(not has_event_probes))
    for spec in ("signal:signal_generate sig ?cpu if cpu == 1", "signal:signal_generate pid=sig pid if pid == 1"):
        kernel.resolve([spec], "--format", "sh", status=1)
    text = '!(pid == 1 || sig>2) && COMM != "&& pid"'
    run = kernel.resolve([f"signal:signal_generate pid=sig sig=pid if {text}"], "--format", "json")
    [site] = json.loads(run.stdout)["specs"][0]["sites"]
    assert site["filter"] == (text if has_event_probes else '!(sig == 1 || pid>2) && COMM != "&& pid"')


@pytest.mark.kernels("x86_64", "x86_64-7.3")
def test_only_an_array_that_holds_text_is_a_string(kernel: Kernel) -> None:
    """A MAC address and a UUID are arrays of char too, and a string would end at their first zero."""
    kinds = {"bridge:br_fdb_add dev": "e", "bridge:br_fdb_add addr": "b", "ras:non_standard_event fru_text": "e",
             "ras:non_standard_event fru_id": "r", "raw_syscalls:sys_enter second=+8($args)": "e"}
    specs = json.loads(kernel.resolve(kinds, "--format", "json").stdout)["specs"]
    assert [spec["sites"][0]["definition"][0] for spec in specs] == list(kinds.values())


@pytest.mark.kernels("x86_64-5.10", "x86_64")
def test_a_name_that_a_task_cannot_have_is_refused(kernel: Kernel) -> None:
    for spec in ("sched:sched_switch prev_comm if prev_comm", "wake_up_new_task name=p->comm:string if name"):
        assert "only" not in kernel.resolve([f'{spec} == "systemd-journal"'], "--format", "sh").stderr
        assert "only 15" in kernel.resolve([f'{spec} == "systemd-journald"'], "--format", "sh", status=1).stderr


@pytest.mark.kernels("x86_64-6.12", "x86_64-7.3")
def test_an_fprobe_has_a_maxactive_only_where_it_has_a_limit(kernel: Kernel) -> None:
    lines = kernel.resolve(["fprobe:vfs_read%return(8)"]).lines
    assert lines[0].startswith("f8:" if kernel.series < (6, 14) else "f:")
    assert kernel.boot(lines)["probes"][0]["trace"]


@pytest.mark.kernels("mips64el")
def test_a_calls_event_is_refused_where_it_would_not_fire(kernel: Kernel) -> None:
    """The shell makes all of these calls."""
    calls = ["close", "execve", "fcntl", "ioctl", "read", "wait4", "write"]
    trace = kernel.boot([], run="cd /sys/kernel/tracing; echo 1 >events/syscalls/enable; ls /; cat /proc/version; "
                                "echo 0 >tracing_on; cat trace")["run_output"]
    run = kernel.resolve([f"syscalls:sys_enter_{call}" for call in calls], status=1)
    assert re.findall(r"syscalls.sys_enter_(\w+)", run.stdout) == [call for call in calls if f" sys_{call}(" in trace]
    assert run.lines and "probe sys_read" in run.stderr


@pytest.mark.kernels("x86_64-7.3")
def test_a_tracepoint_built_without_ftrace_is_refused(kernel: Kernel) -> None:
    """This kernel takes the line, and fails to enable it."""
    run = kernel.resolve(["power:cpu_frequency $arg1", "sched:sched_waking $arg1"], "--force", status=1)
    assert "cpu_frequency has no ftrace site" in run.stderr and "sched_waking" not in run.stderr
    report = kernel.boot([], run="cd /sys/kernel/tracing; " + "".join(
        f"echo '{line}' >>dynamic_events; echo 1 >events/{line[2:].split()[0]}/enable; " for line in run.lines
    ) + "cat set_event")
    assert re.findall(r"probe:(\w+)", report["run_output"]) == ["sched_waking"]


@pytest.mark.kernels("x86_64-6.12")
def test_an_optional_name_may_be_a_parameter(kernel: Kernel) -> None:
    run = kernel.resolve(["sched:sched_switch ?preempt ?nothing"])
    assert run.lines == ["t:probe/sched_switch sched_switch preempt=$arg1:x8"] and "dynamic_events" in run.stderr


@pytest.mark.kernels("x86_64", "x86_64-7.3")
def test_an_event_probe_follows_a_pointer_only_where_the_kernel_can(kernel: Kernel) -> None:
    lines = kernel.resolve(["syscalls:sys_enter_chdir path=filename:string"], status=(0, 1)).lines
    report = kernel.boot(lines or ["e:probe/a syscalls.sys_enter_chdir path=$filename:ustring"], run="cd /tmp")
    assert any('path="/tmp"' in record for record in report["probes"][0]["trace"]) == bool(lines)
    assert report["probes"][0]["trace"]


@pytest.mark.kernels("x86_64-7.3")
def test_an_event_probes_values_are_recorded_and_decoded(kernel: Kernel) -> None:
    specs = ["syscalls:sys_exit_openat ret", "syscalls:sys_enter_openat path=__filename_val"]
    trace = kernel.boot(kernel.resolve(specs).lines, run="cat /nowhere; cat /sys/kernel/tracing/trace")["run_output"]
    assert 'path="/nowhere"' in trace
    listed = [word for spec in specs for word in ("-D", spec)]
    assert re.search(r"ret=-2\s+ret=-ENOENT", xresolve("decode", *listed, kernel.vmlinux, stdin=trace).stdout)
    # No NUL ends what write() copies, so only the kernel's own event knows its length.
    assert "static events" in kernel.resolve(["syscalls:sys_enter_write __buf_val"], status=1).stderr


@pytest.mark.kernels("x86_64-5.10", "x86_64-7.3")
def test_a_filter_is_refused_where_it_would_miss(kernel: Kernel) -> None:
    """/tmp/true runs, and the shell waits for it with a pid of -1."""
    filters = [("sched/sched_process_exit", 'comm ~ "*ue"'), ("sched/sched_process_exit", 'comm ~ "*u[e]"'),
               ("sched/sched_process_exit", 'COMM ~ "*ue"'), ("sched/sched_process_exec", 'filename ~ "*ue"'),
               ("syscalls/sys_enter_wait4", "upid < 0"), ("syscalls/sys_enter_wait4", "upid & 0x80000000")]
    counts = kernel.boot([], run="cd /sys/kernel/tracing; ln -s /bin/busybox /tmp/true; " + "".join(
        f"E=events/{event}; echo '{text}' >$E/filter; echo >trace; echo 1 >$E/enable; /tmp/true; echo 0 >$E/enable; "
        "grep -vc '^#' trace; " for event, text in filters) + ":")["run_output"].split()
    for (event, text), count in zip(filters, counts, strict=True):
        kernel.resolve([f"{event.replace('/', ':')} if {text}"], "--format", "sh", status=int(count == "0"))
    assert counts.count("0") == 3


@pytest.mark.kernels("x86_64-6.12")
def test_an_event_probe_records_what_its_field_means(kernel: Kernel) -> None:
    """AT_FDCWD is -100, and an int."""
    lines = kernel.resolve(["syscalls:sys_enter_openat dfd", "sched:sched_process_exit $pid name=$COMM",
                            "sched:sched_process_fork $child_comm", "kmem:kfree text=ptr:string@user"]).lines
    assert lines[3].endswith(":ustring")
    opened, exited, forked = kernel.boot(lines[:3], run="cat /proc/version; :")["probes"]
    assert "dfd=-100" in opened["trace"][0] and 'name="cat"' in "".join(exited["trace"])
    assert 'arg1="' in forked["trace"][0]
    for test in ("dfd > 2", "dfd == 0xffffff9c"):
        kernel.resolve([f"syscalls:sys_enter_openat if {test}"], "--format", "sh", status=1)
        kernel.resolve([f"syscalls:sys_enter_openat dfd if {test}"], "--format", "sh")


@pytest.mark.kernels("x86_64-6.12")
def test_a_parameter_and_a_field_do_not_hide_each_other(kernel: Kernel) -> None:
    lines = kernel.resolve(["sched:sched_switch s=prev->__state|prev_state", "sched:sched_switch s=prev->no|prev_state",
                            "sched:sched_switch prev_pid s=prev->__state|prev_state"]).lines
    assert [line[0] for line in lines] == ["t", "e", "e"] and "($arg2)" in lines[0]
    assert "a spec of its own" in kernel.resolve(["sched:sched_waking ?pid p->prio"], status=1).stderr
    assert "has a field comm" in kernel.resolve(['sched:sched_waking p->pid if comm == "a"'], status=1).stderr


@pytest.mark.kernels("x86_64")
def test_a_calls_signed_word_is_recorded_and_compared_with_its_sign(kernel: Kernel) -> None:
    """The kernel's own format file shows that the static event has lost it."""
    report = kernel.boot([], run="grep ' offset;' /sys/kernel/tracing/events/syscalls/sys_enter_lseek/format")
    assert "off_t" in report["run_output"] and "signed:0" in report["run_output"]
    kernel.resolve(["syscalls:sys_enter_lseek if offset > 1"], "--format", "sh", status=1)
    assert "$offset:s64" in kernel.resolve(["syscalls:sys_enter_lseek offset if offset > 1"], "--format", "sh").stdout


@pytest.mark.kernels("arm64-7.3", "ppc64le-7.2")
def test_a_tracepoint_is_not_doubted_for_its_empty_stub(kernel: Kernel) -> None:
    lines = kernel.resolve(["sched:sched_process_exit p->pid"]).lines
    [probe] = kernel.boot(lines, run="cat /proc/version; :")["probes"]
    assert lines[0].startswith("t:") and probe["hits"]
