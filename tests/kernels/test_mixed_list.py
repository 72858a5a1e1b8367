"""One list with every kind of point, filter and alternative, as one script for all the kernels."""

import json
import re
from pathlib import Path

import pytest
from harness import MIPS_CMDLINE, Kernel, Word, kernel_names, xresolve
from test_deploy import run_steps
from test_verdicts import Figure

PROBES = Path(__file__).with_name("mixed-probes.txt")
INSTANCE = "it's \"$(>oops)\" `>oops`; *"
OPTIONS = ("--cmdline", MIPS_CMDLINE, "--no-inlines", "-f", PROBES)
WORKLOAD = """#!/bin/sh
trap : TERM HUP
echo 123456 >/tmp/seven; echo 1234567 >/tmp/eight; echo 12345678 >/tmp/nine
kill -HUP $$; kill -TERM $$
echo -17 >/proc/self/oom_score_adj; echo 0 >/proc/self/oom_score_adj
ln -s /bin/busybox /tmp/true; /tmp/true 1 2 3 4 5 & wait; echo $$ $!
(exit 42); (exit 1)
dd if=/tmp/nine of=/dev/null bs=77 2>/dev/null
cat /tmp/nine/no-folder 2>/dev/null
mkdir /tmp/1st-dir /tmp/other-dir; cd /tmp/1st-dir
chmod 644 /tmp/nine; chmod 751 /tmp/nine; chown 11:34 /tmp/nine; chown 12:34 /tmp/nine
mv /tmp/nine /tmp/ten; rm /tmp/seven /tmp/eight
"""


def files_of(kernel: Kernel) -> list[Word]:
    return [f"--target={kernel.name} $(>/oops)={kernel.vmlinux}", "--with", kernel.debug_module("loop")]


@pytest.fixture(scope="session")
def fleet_script(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("fleet") / "script"
    targets = [word for name in request.config.option.kernel or kernel_names() for word in files_of(Kernel(name))]
    xresolve("-q", "--format", "sh", "--instance", INSTANCE, "-o", path, *OPTIONS, *targets)
    return path


def test_it_installs_records_filters_and_removes(kernel: Kernel, fleet_script: Path, tmp_path: Path,
                                                 figure: Figure) -> None:
    (tmp_path / "work").write_text(WORKLOAD)
    steps = run_steps(kernel, """
        cp /workload /tmp/work; chmod +x /tmp/work
        step install sh /script
        I=$(echo $T/instances/*)
        step instances ls $T/instances
        step top cat $T/set_event
        echo >"$I/trace"
        step pids /tmp/work
        insmod /modules/loop.ko max_loop=1
        echo 0 >"$I/tracing_on"
        step trace cat "$I/trace"
        step status sh /script status
        step remove sh /script remove
        step left sh -c "cat $T/dynamic_events; ls $T/instances; ls / | grep oops"
    """, {"/script": fleet_script, "/workload": tmp_path / "work"})
    assert steps["install"][0] == 0 and "loop is not loaded" in steps["install"][1], steps["install"]
    assert steps["instances"][1] == INSTANCE + "\n" and steps["top"][1] == ""
    assert steps["status"][0] == 0, steps["status"]
    assert steps["remove"] == (0, "") and steps["left"][1] == ""

    shell, child = steps["pids"][1].split()
    rows = [row for row in PROBES.read_text().splitlines() if row and row[0] != "#"]
    specs = json.loads(xresolve("--format", "json", *OPTIONS, *files_of(kernel)).stdout)["specs"]
    kinds, wrong = "", []
    for row, spec in zip(rows, specs, strict=True):
        if spec["optional"]:
            continue
        site = next(site for site in spec["sites"] if site["definition"])
        kinds += "s" if site["events_file"] == "set_event" else site["definition"][0]
        if kernel.name == "riscv64" and kinds[-1] in "pr":  # it counts hits but records no kprobe
            continue
        some, _, every = row.rpartition("  # ")[2].format(shell=shell, child=child).partition(" all ")
        head = site["event"].replace("sys_enter_", "sys_(?:enter_)?") + r"(?:: (?:\(.*?\) )?|\()"
        records = re.findall(rf"(?m)\d: {head}(.*)$", steps["trace"][1])
        if not any(re.search(some, record) for record in records) or not all(re.search(every, r) for r in records):
            wrong.append((site["definition"], some, records[:5]))
    figure("specs", {"all": len(rows), **{kind: kinds.count(kind) for kind in "prftes"}, "wrong": len(wrong)})
    assert len(rows) == 40 and not wrong, "\n".join(map(str, wrong))
    assert (kinds.count("f"), kinds.count("t")) == ((6, 5) if kernel.has("FPROBE_EVENTS") else (0, 0))


@pytest.mark.kernels("x86_64-5.10", "x86_64-7.3")
def test_it_shares_static_events_and_instances(kernel: Kernel, tmp_path: Path) -> None:
    specs = ["vfs_fsync", 'sched:sched_process_exec if filename ~ "/tmp/true*"']
    kernel.resolve(specs, "--format", "sh", "-o", tmp_path / "top")
    kernel.resolve(specs, "--format", "sh", "--instance", "theirs", "-o", tmp_path / "inside")
    steps = run_steps(kernel, """
        F=$T/events/sched/sched_process_exec/filter
        step install sh /top
        step again sh /top
        echo 'pid == 1' >$F
        step taken sh /top
        echo 'filename ~ "/tmp/true*"' >$F
        step remove sh /top remove
        mkdir $T/instances/theirs
        step inside sh /inside
        step remove-inside sh /inside remove
        step left cat $T/dynamic_events $T/set_event $F $T/instances/theirs/set_event
    """, {"/top": tmp_path / "top", "/inside": tmp_path / "inside"})
    assert {steps[name] for name in ("install", "again", "remove", "inside", "remove-inside")} == {(0, "")}
    assert steps["taken"][0] == 1 and "sched_process_exec" in steps["taken"][1]
    assert steps["left"] == (0, "none\n")


@pytest.mark.kernels("x86_64-5.10", "x86_64-6.12", "x86_64-7.3")
def test_it_leaves_what_another_user_has_set(kernel: Kernel, tmp_path: Path) -> None:
    scripts = {"static": "sched:sched_process_exit if pid == 1", "few": "vfs_fsync%return(2)",
               "many": "vfs_fsync%return(64)"}
    for name, spec in scripts.items():
        kernel.resolve([spec], "--format", "sh", "--no-inlines", "-o", tmp_path / name)
    steps = run_steps(kernel, """
        E=$T/events/sched/sched_process_exit
        sh /static; sh /static remove
        echo 'pid == 2' >$E/filter
        step paused sh /static
        step paused-left cat $E/enable $E/filter
        echo 'pid == 1' >$E/filter; echo 1 >$E/enable
        step shared sh /static
        step shared-remove sh /static remove
        step shared-left cat $E/enable $E/filter
        step few sh /few
        step many sh /many
        step few-remove sh /few remove
        step left cat $T/kprobe_events
    """, {f"/{name}": tmp_path / name for name in scripts})
    assert steps["paused"][0] == 1 and steps["paused-left"][1] == "0\npid == 2\n"
    assert steps["shared"] == (0, "") and steps["shared-remove"][0] == 0 and steps["shared-left"][1] == "1\npid == 1\n"
    assert steps["many"][0] == 1 and steps["few"] == steps["few-remove"] == steps["left"] == (0, "")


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
    lines = kernel.resolve(["kprobe:xfs:xfs_create", "tracepoint:xfs:xfs_create dp_ino namelen"], *module).lines
    assert [line[0] for line in lines] == ["p", "e"]
    report = kernel.boot([], modules=["libcrc32c", "xfs"], run="; ".join(
        f"echo '{line}' >>/sys/kernel/tracing/dynamic_events; echo $?" for line in lines))
    assert report["run_output"].split() == ["0", "0"]


@pytest.mark.kernels("x86_64-6.12")
def test_check_sees_an_event_or_field_that_is_gone_retyped_or_moved(kernel: Kernel) -> None:
    """As the format files of 6.1 and 6.12 differ."""
    wanted = {
        "kmem:kmalloc bytes_req": [],
        "tracepoint:thp:hugepage_update": ["missing"],
        "sched:sched_stat_runtime vruntime": ["missing"],
        "sched:sched_stat_runtime if vruntime > 1": ["refused", "signature-changed"],
        "block:block_rq_issue rwbs": ["field-moved"],
        "block:block_rq_insert if bytes > 0": ["field-moved"],
        "filelock:break_lease_block fl": ["type-changed"],
        "io_uring:io_uring_queue_async_work if flags & 1": ["type-changed", "field-moved"],
    }
    report = xresolve("check", "--format", "json", "--baseline", Kernel("x86_64").vmlinux, kernel.vmlinux, "-f", "-",
                      stdin="\n".join(wanted), status=1)
    assert "signatures" not in report.stderr
    [target] = json.loads(report.stdout)["targets"]
    assert {text: [finding["status"] for finding in spec["findings"]]
            for text, spec in zip(wanted, target["specs"], strict=True)} == wanted
    # A static event records the fields that its filter does not name, too.
    for spec, change in (("sched:sched_stat_runtime if pid > 1", "vruntime is gone"),
                         ("io_uring:io_uring_queue_async_work if opcode == 1", "type-changed")):
        assert change in xresolve("check", "--baseline", Kernel("x86_64").vmlinux, kernel.vmlinux, "-f", "-",
                                  stdin=spec, status=1).stdout
