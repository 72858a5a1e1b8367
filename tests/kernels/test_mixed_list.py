"""One list with every kind of point, filter and alternative, as a script on kernels of each era."""

import json
import re
from pathlib import Path

import pytest
from harness import Kernel, xresolve
from test_deploy import run_steps

EVERYWHERE = """
writes=kprobe:vfs_write count if (count == 7 || count == 9) && comm != "a #b || $(reboot) 'c'"
written=kretprobe:vfs_write%return(32) bytes=$retval if bytes == 7
woken=wake_up_new_task state=p->nothing|p->__state|p->state ?p->gone pid=p->pid
tracepoint:signal:signal_generate sig pid if sig == 10
sched:sched_process_exec if filename ~ "/tmp/true*"
tracepoint:task:task_rename newcomm
"""
WITH_FPROBES = """
fwrite=fprobe:vfs_write count name=file->f_path.dentry->d_name.name:string if count == 9
fwritten=fprobe:vfs_write%return count bytes=$retval if bytes == 9
forked=tracepoint:sched:sched_process_fork parent->pid child_pid=child->pid
"""
WORKLOAD = """
echo "== pids"; echo $$; trap : USR1 USR2
echo 123456 >/tmp/seven; echo 1234567 >/tmp/eight; echo 12345678 >/tmp/nine
kill -USR2 $$; kill -USR1 $$
ln -s /bin/busybox /tmp/true; /tmp/true & echo $!; wait
echo 0 >$T/tracing_on; echo "exit 0"
"""


@pytest.mark.kernels("x86_64-5.10", "x86_64", "x86_64-6.12", "x86_64-7.3", "arm64-7.3", "ppc64le-7.2")
def test_it_installs_records_filters_and_removes(kernel: Kernel, tmp_path: Path) -> None:
    specs = (EVERYWHERE + (WITH_FPROBES if kernel.has("FPROBE_EVENTS") else "")).splitlines()
    kernel.resolve(specs, "--no-inlines", "--format", "sh", "-o", tmp_path / "script")
    steps = run_steps(kernel, f"""
        step install sh /script
        step again sh /script
        {WORKLOAD}
        step trace cat $T/trace
        step status sh /script status
        echo 'pid == 1' >$T/events/sched/sched_process_exec/filter
        step taken sh /script
        echo 'filename ~ "/tmp/true*"' >$T/events/sched/sched_process_exec/filter
        step remove sh /script remove
        step left cat $T/dynamic_events $T/set_event $T/events/sched/sched_process_exec/filter
        echo >$T/trace
    """, {"/script": tmp_path / "script"})
    assert steps["install"] == steps["again"] == steps["remove"] == (0, "")
    assert steps["status"][0] == 0 and len(steps["status"][1].splitlines()) == len(list(filter(None, specs)))
    assert steps["taken"][0] == 1 and "sched_process_exec" in steps["taken"][1]
    assert steps["left"] == (0, "none\n")

    def records(event: str) -> list[str]:
        return re.findall(rf"(?m)\d: {event}: (?:\(.*?\) )?(.*)$", steps["trace"][1])

    shell, child = map(int, steps["pids"][1].split())
    assert set(records("writes")) == {"count=0x7", "count=0x9"}
    assert set(records("written__return")) == {"bytes=7"}
    assert any(re.fullmatch(rf"state=\w+ pid={child}", record) for record in records("woken"))
    [signal] = records("signal_generate")
    assert "sig=10 " in signal and f"pid={shell}" in signal
    [program] = records("sched_process_exec")
    assert program.startswith(f"filename=/tmp/true pid={child} ")
    assert any(re.search(r'newcomm="?true', record) for record in records("task_rename"))
    if kernel.has("FPROBE_EVENTS"):
        assert 'count=0x9 name="nine"' in records("fwrite")
        assert set(records("fwritten__return")) == {"count=0x9 bytes=9"}
        assert f"pid={shell} child_pid={child}" in records("forked")


@pytest.mark.kernels("x86_64-5.10", "x86_64", "x86_64-7.3")
def test_a_tracepoint_takes_what_the_kernel_has(kernel: Kernel) -> None:
    has_e, has_t = kernel.name != "x86_64-5.10", kernel.has("FPROBE_EVENTS")
    fields = kernel.resolve(["sched:sched_switch prev_pid next_comm"], status=0 if has_e else 1)
    assert fields.lines == ["e:probe/sched_switch sched.sched_switch prev_pid=$prev_pid:s32 "
                            "next_comm=$next_comm:string"][:has_e]
    assert has_e or "--format sh" in fields.stderr
    members = kernel.resolve(["tracepoint:sched:sched_switch prev->pid"], status=0 if has_t else 1)
    assert bool(re.fullmatch(r"t:probe/sched_switch sched_switch pid=\+\d+\(\$arg2\):s32\n", members.stdout)) == has_t
    assert has_t or "prev_pid" in members.stderr
    assert "tracepoint:sched:sched_switch" in kernel.resolve(["trace_sched_switch%return"], status=1).stderr
    assert "sched:sched_switch" in kernel.resolve(["tracepoint:sched:sched_swich"], status=1).stderr


@pytest.mark.kernels("x86_64")
def test_a_modules_events_and_functions(kernel: Kernel) -> None:
    module = ("--with", kernel.module("xfs"))
    both = kernel.resolve(["xfs:xfs_create"], *module, status=1).stderr
    assert "tracepoint:xfs:xfs_create" in both and "kprobe:xfs:xfs_create" in both
    assert "no function" in kernel.resolve(["xfs:vfs_read"], *module, status=1).stderr
    lines = kernel.resolve(["kprobe:xfs:xfs_create", "tracepoint:xfs:xfs_create dp_ino name"], *module).lines
    assert [line[0] for line in lines] == ["p", "e"]
    report = kernel.boot([], modules=["libcrc32c", "xfs"], run="; ".join(
        f"echo '{line}' >>/sys/kernel/tracing/dynamic_events; echo $?" for line in lines))
    assert report["run_output"].split() == ["0", "0"]


@pytest.mark.kernels("x86_64-6.12")
def test_check_sees_a_field_that_is_gone_or_moved(kernel: Kernel) -> None:
    specs = "kmem:kmalloc bytes_req\nsched:sched_stat_runtime vruntime\nblock:block_rq_issue rwbs\n"
    report = xresolve("check", "--format", "json", "--baseline", Kernel("x86_64").vmlinux, kernel.vmlinux, "-f", "-",
                      stdin=specs, status=1)
    [target] = json.loads(report.stdout)["targets"]
    found = [[finding["status"] for finding in spec["findings"]] for spec in target["specs"]]
    assert found == [[], ["missing"], ["field-moved"]]
