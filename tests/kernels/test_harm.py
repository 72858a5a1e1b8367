"""What is refused does harm or records a falsehood when it is forced, and what the refusal advises works."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from harness import FIXTURES, ROOT, TOOLS, Kernel, tool, xresolve
from test_returns import SHOW_TRACE, recorded
from test_uprobes import LOADERS


@pytest.mark.kernels("x86_64")
def test_a_go_string_is_read_only_to_its_length(kernel: Kernel) -> None:
    """The program passes the first five bytes of "hello world"."""
    program = FIXTURES / "user/go/amd64/whole"
    target = ("--target-path", "/whole", program)
    assert not xresolve(*target, "main.greet s.str:string", status=1).lines
    [exact] = xresolve(*target, "exact=main.greet text=s.str:u8[5]").lines
    as_string = exact.replace("/exact", "/as_string").replace(":u8[5]", ":string")
    found = recorded(kernel.boot([exact, as_string], files={"/whole": program}, run=f"/whole && {SHOW_TRACE}"))
    assert found["exact"] == ["text={" + ",".join(map(str, b"hello")) + "}"]
    # With no NUL before the next page that is not yet mapped, the read fails.
    assert found["as_string"][0].startswith(('text="hello world', "text=(fault)"))


@pytest.mark.kernels("x86_64")
def test_a_semaphore_that_lld_maps_twice_is_never_raised(kernel: Kernel) -> None:
    built = FIXTURES / "user/x86_64"
    libraries = {"shared": built / "shared-page.so", "apart": built / "whole/libknown.so"}
    lines = []
    for name, library in libraries.items():
        lines += xresolve("--force", "--target-path", f"/{name}/libknown.so", library, f"{name}=%sdt_known:request",
                          status=int(name == "shared")).lines
    files = {f"/{name}/libknown.so": library for name, library in libraries.items()}
    report = kernel.boot(lines, files=files | {"/lib/ld.so": LOADERS["x86_64"], "/pie": built / "whole/pie"},
                         run="LD_LIBRARY_PATH=/shared /pie && LD_LIBRARY_PATH=/apart /pie")
    assert report["run_status"] == 0, report["run_output"]
    assert [(probe["accepted"], probe["hits"]) for probe in report["probes"]] == [(True, 0), (True, 1)]


@pytest.mark.kernels("x86_64")
def test_a_c_function_and_its_overload_fire_alike_with_dwarf_and_without(kernel: Kernel, tmp_path: Path) -> None:
    source = tmp_path / "pick.cc"
    source.write_text('extern "C" int pick() { return 1; }\nint pick(int value) { return value + 2; }\n'
                      "int main() { return pick() + pick(1) + pick(2) - 8; }\n")
    want = {"plain": 1, "both": 3, "overload": 2}
    lines, files = [], {}
    for debug in ("g", "g0"):
        program = files[f"/{debug}"] = tmp_path / debug
        tool("x86_64-linux-gnu-g++-12", f"-{debug}", "-static", source, "-o", program)
        lines += xresolve("--target-path", f"/{debug}", program, f"{debug}_plain=pick", f"{debug}_both=::pick",
                          f"{debug}_overload=pick(int)").lines
    report = kernel.boot(lines, files=files, run=f"/g && /g0 && {SHOW_TRACE}")
    assert report["run_status"] == 0, report["run_output"]
    assert {event: len(hits) for event, hits in recorded(report).items()} == {
        f"{debug}_{name}": count for debug in ("g", "g0") for name, count in want.items()}


@pytest.mark.kernels("mips64el")
def test_a_kprobe_oopses_mips_without_the_parameter(kernel: Kernel) -> None:
    """test_deploy.py runs the same workload with it."""
    unsafe = "rcutree.use_softirq=1"
    assert not kernel.resolve(["vfs_read"], "--cmdline", unsafe, status=1).lines
    forced = kernel.resolve(["vfs_read"], "--cmdline", unsafe, "--force", status=1).stdout
    workload = """echo 0 >/sys/kernel/tracing/tracing_on
        dd if=/dev/zero of=/dev/null bs=1 & for i in $(seq 400); do (usleep 50000); /bin/busybox true; done; kill $!"""
    done = subprocess.run([TOOLS / "boot-probes", "--json", kernel.folder, "-", f"--append={unsafe}",
                           f"--run={workload}"], input=forced, capture_output=True, text=True, check=False)
    assert done.returncode == 2 and "Break instruction in kernel code" in json.loads(done.stdout)["failure"]


@pytest.mark.kernels("s390x")
def test_qemu_steps_past_an_s390x_branch(kernel: Kernel, tmp_path: Path) -> None:
    """It does so under ptrace too, which shows that the fault is the emulator's."""
    steps, program, source = tmp_path / "steps", tmp_path / "program", tmp_path / "program.c"
    # Built for z10, its first instruction compares and branches.
    source.write_text("__attribute__((noipa)) long half(long *at, long *end) { return at != end ? *at / 2 : 7; }\n"
                      "int main(void) { long ten = 10; return half(0, 0) + half(&ten, 0) - 12; }\n")
    for binary, text in ((steps, ROOT / "fixtures/user/steps.c"), (program, source)):
        tool("s390x-linux-gnu-gcc-12", "-march=z10", "-O2", "-g", "-static", text, "-o", binary)
    [address] = re.findall(r"(?m)^(\w+) T half$", tool("llvm-nm-19", program))
    forced = xresolve("--force", "--target-path", "/forced", program, f"forced=0x{address}", status=1)
    assert "QEMU" in forced.stderr
    moved = xresolve("--target-path", "/moved", program, "moved=half at", "moved=half%return $retval").lines
    report = kernel.boot(forced.lines + moved, "--recent-qemu",
                         files={"/steps": steps, "/forced": program, "/moved": program},
                         run=f"for p in steps forced moved; do /$p; echo $p=$?; done; {SHOW_TRACE}")
    statuses = dict(re.findall(r"(?m)^(\w+)=(\d+)$", report["run_output"]))
    assert statuses["steps"] == "1" and int(statuses["forced"]) > 128 and statuses["moved"] == "0"
    found = recorded(report)
    assert [hit == "at=0x0" for hit in found["moved"]] == [True, False]
    assert [int(hit.partition("=")[2], 0) for hit in found["moved__return"]] == [7, 5]


@pytest.mark.kernels("ppc64le-7.2")
def test_a_return_probe_past_the_local_entry_is_refused(kernel: Kernel) -> None:
    lines = ["r:entry vfs_read+8", "r:past vfs_read+12"]
    verdicts = xresolve("lint", kernel.vmlinux, "-", stdin="\n".join(lines), status=1).lines
    assert [verdict.split()[1] for verdict in verdicts] == ["accept", "reject"]
    assert [probe["accepted"] for probe in kernel.boot(lines, enable=False)["probes"]] == [True, False]
