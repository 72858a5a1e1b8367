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


@pytest.mark.kernels("arm")
def test_a_kernel_without_argument_access_refuses_argn(kernel: Kernel) -> None:
    options = ["--arch", "arm", "--force"]
    lines = [kernel.resolve([spec], *options, target=kernel.system_map, status=status).lines[0]
             for spec, status in (("forced=vfs_write $arg3", 1), ("advised=vfs_write %r2", 0))]
    assert [probe["accepted"] for probe in kernel.boot(lines, enable=False)["probes"]] == [False, True]


@pytest.mark.kernels("loongarch64")
def test_the_neighbours_of_an_ftrace_site_fire_while_it_is_traced(kernel: Kernel) -> None:
    refusal = kernel.resolve(["vfs_read+4"], status=1)
    neighbours = re.findall(r"vfs_read\+\d+", refusal.stderr.partition("nearest")[2])
    lines = kernel.resolve([f"e{number}={place}" for number, place in enumerate(neighbours)]).lines
    report = kernel.boot(lines, run="cd /sys/kernel/tracing; echo vfs_read >set_ftrace_filter; "
                                    "echo function >current_tracer; dd if=/dev/zero of=/dev/null bs=1 count=100; "
                                    "echo nop >current_tracer")
    first, second = (probe["hits"] for probe in report["probes"])
    assert not refusal.lines and report["run_status"] == 0
    assert first >= 100 and abs(first - second) < 10  # the tool reads a file between enabling the two


def edited(module: Path, folder: Path, *options: str) -> Path:
    """objcopy drops the signature, which an edit would break."""
    tool("llvm-objcopy-19", *options, module, folder / module.name)
    return folder / module.name


@pytest.mark.kernels("x86_64")
def test_a_module_without_a_recorded_name_fires_under_the_one_it_loads_as(kernel: Kernel, tmp_path: Path) -> None:
    renamed = tmp_path / "other.ko"
    renamed.write_bytes(edited(kernel.module("dummy"), tmp_path).read_bytes().replace(b"\0name=dummy", b"\0nome=dummy"))
    [line] = kernel.resolve(["dummy_setup"], target=renamed).lines
    report = kernel.boot([line, "p:by_file other:dummy_setup"], files={"/other.ko": renamed}, run="insmod /other.ko")
    assert [probe["hits"] for probe in report["probes"]] == [1, 0]


@pytest.mark.kernels("x86_64")
def test_a_name_that_two_modules_define_is_read_in_the_probed_one(kernel: Kernel, tmp_path: Path) -> None:
    modules = [edited(kernel.module(module), tmp_path, f"--redefine-sym={name}=count")
               for module, name in (("dummy", "numdummies"), ("loop", "max_loop"))]
    options = [word for module in modules for word in ("--with", module)]
    [line] = kernel.resolve(["ours=lo_release n=@count:s32"], *options).lines
    plain = "p:probe/plain loop:lo_release n=@count:s32"
    script = "".join(f"echo '{text}' >>kprobe_events; " for text in (line, plain))
    report = kernel.boot(files={f"/{module.name}": module for module in modules},
                         run="insmod /loop.ko max_loop=5; insmod /dummy.ko numdummies=3; cd /sys/kernel/tracing; "
                             f"{script} echo 1 >events/probe/enable; mknod /tmp/loop b 7 4; "
                             "cat /tmp/loop; cat trace")
    assert dict(re.findall(r"(ours|plain): .* n=(\d+)", report["run_output"])) == {"ours": "5", "plain": "3"}


@pytest.mark.kernels("ppc64le-7.2", "x86_64-7.3")
def test_two_kinds_of_return_probe_are_refused_where_one_hides_the_other(kernel: Kernel) -> None:
    specs = ["f=fprobe:vfs_read%return", "k=vfs_read%return"]
    lines = [kernel.resolve([spec]).lines[0] for spec in specs]
    probes = kernel.boot(lines, run="dd if=/dev/zero of=/dev/null bs=7 count=5")["probes"]
    clash = not all(probe["hits"] for probe in probes)
    assert clash == kernel.name.startswith("ppc")
    for order in (specs, specs[::-1]):
        assert len(kernel.resolve(order, status=int(clash)).lines) == 2 - clash
    xresolve("lint", kernel.vmlinux, "-", stdin="\n".join(lines), status=int(clash))


@pytest.mark.kernels("ppc64le", "ppc32")
def test_disabling_an_optimised_probe_on_a_call_crashes_powerpc(kernel: Kernel) -> None:
    """The line begins with a call, which each exit makes."""
    refused = kernel.resolve(["__unhash_process:3"], status=1)
    assert not refused.lines and "optimised probe" in refused.stderr
    # It crashes only if it is hit before the optimiser has caught up.
    workload = """cd /sys/kernel/tracing/events/probe; for round in $(seq 10); do
        echo 1 >enable; sleep 1; (for n in $(seq 60); do (:); done) & echo 0 >enable; wait; done"""
    assert kernel.boot(kernel.resolve([refused.stderr.split()[-1]]).lines, run=workload)["run_status"] == 0
    done = subprocess.run([TOOLS / "boot-probes", "--json", kernel.folder, "-", f"--run={workload}"], text=True,
                          input=kernel.resolve(["__unhash_process:3"], "--force", status=1).stdout,
                          capture_output=True, check=False)
    assert done.returncode == 2 and json.loads(done.stdout)["failure"]


@pytest.mark.kernels("ppc32", "ppc64le")
def test_a_call_in_a_module_is_refused_where_modules_may_lie_beside_the_text(kernel: Kernel) -> None:
    """Book3S-32 loads them there, and crashes as above. The 32-bit test kernel is another platform's."""
    module = kernel.debug_module("loop")
    listing = tool("llvm-objdump-19", "-d", "--no-show-raw-insn", "--disassemble-symbols=lo_release", module)
    rows = re.findall(r"^ *([0-9a-f]+):\s+(\S+)", listing, re.MULTILINE)
    offset = [int(address, 16) for address, mnemonic in rows if mnemonic == "bl"][-1] - int(rows[0][0], 16)
    run = kernel.resolve([f"loop:lo_release+{offset}"], "--with", module, status=int(kernel.arch == "ppc32"))
    assert ("optimised probe" in run.stderr) == (kernel.arch == "ppc32")


def test_the_kernel_survives_probes_being_switched_off_and_on(kernel: Kernel, rng, figure) -> None:
    """A probe is optimised some time after it is enabled, and stays so for some time after it is disabled."""
    busy = ["vfs_read", "vfs_write", "seq_read_iter", "do_sys_openat2", "path_openat", "filp_close", "copy_process",
            "release_task", "do_exit", "do_mmap", "exit_mmap", "pipe_write", "pipe_read", "load_elf_binary", "do_wait",
            "dput", "kernel_clone"]
    specs = rng.sample([f"{function}:{line}" for function in busy for line in range(2, 90)], 500)
    lines = kernel.resolve(specs, "--allow", "partly-refused,missed-hits,extra-hits", status=1).lines[:200]
    if kernel.arch == "s390x":  # QEMU mis-steps branches
        lines = kernel.resolve(busy, "--no-inlines", status=(0, 1)).lines
    report = kernel.boot(lines, run="""cd /sys/kernel/tracing; echo 0 >tracing_on
        work() { for n in 1 2 3 4; do cat /proc/uptime | /bin/busybox wc >/dev/null; done; }
        for round in 1 2; do sleep 1; work; echo 0 >events/probe/enable; work; echo 1 >events/probe/enable; done""")
    figure("probes that were switched", len(lines))
    assert report["run_status"] == 0 and sum(probe["hits"] > 0 for probe in report["probes"]) > 10
