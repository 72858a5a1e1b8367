"""A user %return fires once for each return, with its value, and the program cannot tell."""

import re
import signal
from pathlib import Path

import pytest
from harness import FIXTURES, ROOT, Kernel, Report, tool, xresolve
from test_uprobes import LOADERS

SOURCES = ROOT / "fixtures/user"

# The results of each function of fixtures/user/exits.c, in the order of its returns.
RESULTS = {
    "leaf": [2],
    "closed": [13],
    "calls_back": [17],
    "switches": [11, 12, 21, 20, 23, 26, -1],
    "recursive": list(range(1, 101)),
    "hands_over": [3, 20],
    "shared": [11, 9],
}
SHOW_TRACE = "cat /sys/kernel/tracing/trace"


def recorded(report: Report) -> dict[str, list[str]]:
    """The arguments of every hit, by event, if the workload ended with SHOW_TRACE."""
    assert all(probe["accepted"] and not probe["enable_errno"] for probe in report["probes"])
    found: dict[str, list[str]] = {}
    for event, arguments in re.findall(r"\d: (\w+): \([^)]*\) ?(.*)", report["run_output"]):
        found.setdefault(event, []).append(arguments.strip())
    return found


def values(hits: list[str]) -> list[int]:
    return [int(hit.partition("=")[2], 0) for hit in hits]


@pytest.mark.quick
def test_every_way_out(kernel: Kernel, tmp_path: Path) -> None:
    programs = {"clang": FIXTURES / "user" / kernel.arch / "exits"}
    if kernel.arch == "x86_64":
        programs["gcc"] = FIXTURES / "user/x86_64-gnu/exits"
    lines, want = [], {}
    for compiler, program in programs.items():
        for function, results in RESULTS.items():
            run = xresolve("--target-path", f"/{compiler}", program, f"{compiler}_{function}={function}%return $retval",
                           status=(0, 1))
            if run.status == 0:
                lines += run.lines
                want[f"{compiler}_{function}__return"] = results
        lines += xresolve("--target-path", f"/{compiler}", program, f"{compiler}_asks=calls_and_asks%return").lines
    # hands_over needs a return probe on its exits: on Arm that is a pop, and on s390x a near branch.
    assert len(want) >= len(programs) * len(RESULTS) - (kernel.arch in ("arm", "s390x"))
    report = kernel.boot(lines, *kernel.true_stepping, files={f"/{name}": path for name, path in programs.items()},
                         run=" && ".join(f"/{name}" for name in programs) + f" && {SHOW_TRACE}")
    assert report["run_status"] == 0
    found = recorded(report)
    assert all(len(found.pop(f"{compiler}_asks__return")) == 1 for compiler in programs)
    assert {event: sorted(values(hits)) for event, hits in found.items()} == {
        event: sorted(results) for event, results in want.items()}


@pytest.mark.kernels("x86_64", "arm64", "s390x")
def test_unwinding_is_undisturbed(kernel: Kernel, tmp_path: Path) -> None:
    """With Debian's stripped C library."""
    triple = {"arm64": "aarch64"}.get(kernel.arch, kernel.arch) + "-linux-gnu"
    compiler, program = f"{triple}-g++-12", tmp_path / "unwinds"
    tool(compiler, "-O2", "-g", "-Wl,--dynamic-linker=/lib/ld.so", SOURCES / "unwinds.cc", "-o", program)
    files = {f"/lib/{name}": Path(tool(compiler, f"-print-file-name={name}").strip()).resolve()
             for name in ("libc.so.6", "libm.so.6", "libstdc++.so.6", "libgcc_s.so.1")}
    libc = ("--target-path", "/lib/libc.so.6", files["/lib/libc.so.6"])
    loader = next(Path(files["/lib/libc.so.6"]).parent.glob(Path(LOADERS[kernel.arch]).name))
    # No probe on s390x can find a global of a position-independent program.
    total = " total" * (kernel.arch != "s390x")
    lines = xresolve("--target-path", "/unwinds", program, f"f%return result=$retval{total}").lines
    lines += xresolve(*libc, "read%return size=$retval:s64", "malloc%return at=$retval").lines
    # qsort only hands over to qsort_r, and dlsym does so to a hook in a static program.
    lines += xresolve("--allow", "extra-hits,missed-hits", *libc, "qsort%return", "dlsym%return found=$retval").lines
    report = kernel.boot(lines, *kernel.true_stepping, files=files | {"/lib/ld.so": loader, "/unwinds": program},
                         run=f"LD_LIBRARY_PATH=/lib /unwinds && {SHOW_TRACE}")
    printed = re.search(r"caught=3 sorted=1 cleaned=1 next=(0x\w+) memory=(0x\w+)", report["run_output"])
    assert report["run_status"] == 0 and printed, report["run_output"]
    found = recorded(report)
    assert found["f__return"] == [f"result={7000 + value}" + " total=1234567" * bool(total) for value in (0, 2, 4)]
    assert found["read__return"] == ["size=11"]
    assert found["dlsym__return"] == [f"found={printed[1]}"]
    assert f"at={printed[2]}" in found["malloc__return"]
    assert len(found["qsort__return"]) == 1


GO_ARCHES = {"x86_64": "amd64", "arm64": "arm64", "ppc64": "ppc64", "ppc64le": "ppc64le", "s390x": "s390x",
             "i386": "386", "arm": "arm", "mips64el": "mips64le"}


@pytest.mark.kernels(*GO_ARCHES)
def test_go(kernel: Kernel, tmp_path: Path) -> None:
    lines, files = [], {}
    has_results = kernel.arch in ("x86_64", "arm64", "ppc64", "ppc64le")
    for form, flags in (("whole", ""), ("bare", "-s -w")):
        program = files[f"/{form}"] = tmp_path / form
        tool("env", f"GOARCH={GO_ARCHES[kernel.arch]}", "go", "build", f"-ldflags={flags}", "-o", program,
             SOURCES / "program.go")
        result = " result=$retval:s64" * has_results
        lines += xresolve("--target-path", f"/{form}", program, f"{form}_deep=main.deep",
                          f"{form}_out=main.deep%return", f"{form}_size=main.(*box).size",
                          f"{form}_gen=main.gen%return{result}").lines
    if has_results:
        lines += xresolve("--target-path", "/whole", files["/whole"], "greet=main.greet size=s.len id=b->id").lines
    # An s390x kernel repeats a hit if a signal arrives while it steps, and Go preempts by signals.
    quiet = "export GODEBUG=asyncpreemptoff=1; " * (kernel.arch == "s390x")
    report = kernel.boot(lines, *kernel.true_stepping, files=files,
                         run=f"{quiet}/whole && /bare && {SHOW_TRACE} | grep -e gen_ -e greet")
    assert report["run_status"] == 0 and report["run_output"].count("1006 8 3") == 2, report["run_output"]
    counts: dict[str, int] = {}
    for probe in report["probes"]:
        event = probe["event"].partition("/")[2]
        counts[event] = counts.get(event, 0) + probe["hits"]
    found = recorded(report)
    for form in ("whole", "bare"):
        hits = [counts[f"{form}_{event}"] for event in ("deep", "out__return", "size", "gen__return")]
        assert hits == [1000, 1000, 1, 3]
        assert not has_results or sorted(values(found[f"{form}_gen__return"])) == [11, 21, 31]
    assert not has_results or found["greet"] == ["size=5 id=3"]


HANDLED = """volatile int done;
    int notes(int number) { return done = number; }
    int waits(int result) { while (!done); return result; }"""


@pytest.mark.kernels("x86_64")
@pytest.mark.parametrize("probed", ["stacks", "libhandled.so"])
def test_a_handler_on_another_stack_survives_return_probes(kernel: Kernel, tmp_path: Path, probed: str) -> None:
    source, program, library = tmp_path / "stacks.c", tmp_path / "stacks", tmp_path / "libhandled.so"
    (tmp_path / "handled.c").write_text(HANDLED)
    source.write_text("""#include <signal.h>
        #include <unistd.h>
        int notes(int), waits(int);
        void handles(int number) { notes(number); }
        int main(void) {
            char stack[65536];
            sigaltstack(&(stack_t){ stack, 0, sizeof(stack) }, 0);
            sigaction(SIGALRM, &(struct sigaction){ .sa_handler = handles, .sa_flags = SA_ONSTACK }, 0);
            alarm(1);
            return waits(0);
        }""")
    gcc = ("x86_64-linux-gnu-gcc", "-g", f"-Wl,--dynamic-linker={LOADERS[kernel.arch]}")
    tool(*gcc, "-shared", "-fPIC", tmp_path / "handled.c", "-o", library)
    tool(*gcc, source, *([tmp_path / "handled.c"] if probed == "stacks" else [f"-L{tmp_path}", "-lhandled"]),
         "-o", program)
    files = {"/lib/stacks": program, "/lib/libhandled.so": library,
             **{guest: Path(tool(gcc[0], f"-print-file-name={Path(guest).name}").strip()).resolve()
                for guest in ("/lib/libc.so.6", LOADERS[kernel.arch])}}
    target = ("--target-path", f"/lib/{probed}", tmp_path / probed)
    run = "LD_LIBRARY_PATH=/lib /lib/stacks"
    report = kernel.boot(xresolve(*target, "waits%return", "notes%return").lines, files=files, run=run)
    assert (report["run_status"], [probe["hits"] for probe in report["probes"]]) == (0, [1, 1])
    on_entries = ["r" + line[1:] for line in xresolve(*target, "waits", "notes").lines]
    assert kernel.boot(on_entries, files=files, run=run)["run_status"] == 128 + signal.SIGILL
