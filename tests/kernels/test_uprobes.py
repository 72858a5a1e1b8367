"""Uprobes on our own program and library, and on Debian's, record the values that their sources say."""

import re
import subprocess
from pathlib import Path

import pytest
from harness import FIXTURES, ROOT, TOOLS, Kernel, Report, tool, xresolve

# From Debian's libc6-ARCH-cross packages.
LOADERS = {
    "x86_64": "/usr/x86_64-linux-gnu/lib/ld-linux-x86-64.so.2",
    "i386": "/usr/i686-linux-gnu/lib/ld-linux.so.2",
    "arm64": "/usr/aarch64-linux-gnu/lib/ld-linux-aarch64.so.1",
    "arm": "/usr/arm-linux-gnueabihf/lib/ld-linux-armhf.so.3",
    "ppc64le": "/usr/powerpc64le-linux-gnu/lib/ld64.so.2",
    "ppc64": "/usr/powerpc64-linux-gnu/lib/ld64.so.1",
    "s390x": "/usr/s390x-linux-gnu/lib/ld64.so.1",
    "mips64el": "/usr/mips64el-linux-gnuabi64/lib64/ld.so.1",
    "riscv64": "/usr/riscv64-linux-gnu/lib/ld-linux-riscv64-lp64d.so.1",
}

# Each spec, and what one run of fixtures/user/program.c must record for it, once.
LIBRARY = {
    "known_add left right known_counter secret": "left=40 right=2 known_counter=500 secret=1234",
    "known_add%return sum=$retval:s32 secret": "sum=542 secret=1234",
    "enqueue request->id request->priority name=request->name:string": 'id=4711 priority=-3 name="first"',
    "enqueue%return result=$retval:s32": "result=-3702",
    "weigh secret": "secret=1234",
    "known_version value": "value=20",
    "known_version@KNOWN_1 value": "value=10",
    "%sdt_known:request arg1 arg2 name=arg3:string arg4": 'arg1=4711 arg2=-3 name="first" arg4=-9',
}
PROGRAM = {
    "scale value factor program_total": "value=-6 factor=7 program_total=77",
    "scale%return program_total": "program_total=77",
    "unoptimised small large text=text:string": 'small=-5 large=100000 text="plain"',
    "unoptimised:4 sum": "sum=99995",
    "starts_with_loop turns": "turns=3",
    "%sdt_program:start": "arg1=77",
}
# The folders of the library and of the program that loads it, and that program.
RUNS = [("whole", "whole", "fixed"), ("whole", "whole", "pie"), ("split", "split", "fixed"),
        ("split", "split", "pie"), ("prelinked", "split", "pie")]
# The stable release, of each series that had the fault, from which @+N is read rightly. 5.10's may be earlier.
ADDS_FILE_OFFSET_ONCE = {(5, 10): 262, (6, 1): 178, (6, 12): 97}


def recorded(report: Report) -> dict[str, list[str]]:
    """The arguments of each hit, by event."""
    found: dict[str, list[str]] = {}
    for probe in report["probes"]:
        assert probe["accepted"] and not probe["enable_errno"], probe
        hits = [re.sub(r"^\w+: \([^)]*\) ?", "", row) for row in probe["trace"]]
        found.setdefault(probe["event"].partition("/")[2], []).extend(hits[:probe["hits"]])
    return found


def resolve(kernel: Kernel, binary: Path, path: str, specs: list[str]) -> list[str]:
    """The lines. Those that need @+N are refused, so they are forced, and changed as the message says."""
    run = kernel.resolve(specs, "--force", "--arch", kernel.arch, "--target-path", path, target=binary, status=(0, 1))
    assert run.status == any("@+" in line for line in run.lines)
    # Elsewhere a global is found from the program counter, unless a delay slot keeps a probe off the return.
    assert not run.status or kernel.arch in ("s390x", "mips64el", "ppc64", "riscv64")
    version = re.search(r"Linux/\w+ \d+\.\d+\.(\d+)", kernel.config.read_text())
    assert version
    if int(version[1]) >= ADDS_FILE_OFFSET_ONCE.get(kernel.series, 0):
        return run.lines
    remedies = {old: new for new, old in re.findall(r"write (@\+\d+) for (@\+\d+)", run.stderr)}
    return [re.sub(r"@\+\d+", lambda fetch: remedies[fetch[0]], line) for line in run.lines]


@pytest.mark.quick
def test_known_values(kernel: Kernel, figure) -> None:
    assert kernel.has("UPROBE_EVENTS")
    if kernel.arch not in LOADERS:
        pytest.skip("this ABI has static programs alone, which test_values.py probes")
    files: dict[str, str | Path] = {"/lib/ld.so": LOADERS[kernel.arch]}
    lines, commands = [], []
    want: dict[str, list[str]] = {}
    for toolchain in [kernel.arch, "x86_64-gnu"] if kernel.arch == "x86_64" else [kernel.arch]:
        built = FIXTURES / "user" / toolchain
        for library_kind, program_kind, program in RUNS:
            run = f"{toolchain}_{library_kind}_{program}".replace("-", "_")
            commands.append(f"LD_LIBRARY_PATH=/{run} /{run}/{program}")
            for binary, cases in ((built / library_kind / "libknown.so", LIBRARY),
                                  (built / program_kind / program, PROGRAM)):
                path = f"/{run}/{binary.name}"
                files[path] = binary
                specs = []
                for spec, values in cases.items():
                    event = f"{run}_{len(want)}"
                    specs.append(f"{event}={spec}")
                    want[event + "__return" * ("%return" in spec)] = [values]
                lines += resolve(kernel, binary, path, specs)
    report = kernel.boot(lines, files=files, run=" && ".join(commands))
    assert report["run_status"] == 0, report["run_output"]
    assert recorded(report) == want
    figure("uprobes with the known values", len(want))


@pytest.mark.kernels("i386", "x86_64")
def test_a_32_bit_programs_pointers_need_a_32_bit_kernel(kernel: Kernel, tmp_path: Path) -> None:
    source, program = tmp_path / "node.c", tmp_path / "node"
    source.write_text("""struct node { struct node *next; int v; } last = { 0, 22 }, first = { &last, 11 };
        __attribute__((noipa)) int reads(struct node *n, int k) { return n->next->v + k; }
        void _start(void) { reads(&first, 3); __asm__("int $0x80" : : "a"(1), "b"(0)); }""")
    tool("x86_64-linux-gnu-gcc", "-m32", "-g", "-O2", "-static", "-nostdlib", "-fno-pie", source, "-o", program)
    specs = ("--target-path", "/node", program, "plain=reads k", "deep=reads n->next->v")
    assert len(xresolve(*specs, status=1).lines) == 1
    found = recorded(kernel.boot(xresolve("--arch", "i386", *specs).lines, files={"/node": program}, run="/node"))
    assert found["plain"] == ["k=3"]
    assert (found["deep"] == ["v=22"]) == (kernel.arch == "i386")


@pytest.mark.kernels("x86_64", "ppc64le")
def test_refused_lines_do_not_work(kernel: Kernel) -> None:
    """A forced line is no better than its verdict said: each of these is armed, and never fires."""
    built = FIXTURES / "user" / kernel.arch / "whole"
    library = built / "libknown.so"
    options = ("--target-path", "/lib/libknown.so")
    marker = xresolve(*options, library, "%sdt_known:request").stdout
    lines = [re.sub(r"\(\d+\) .*", "", marker.strip())]
    if kernel.arch == "ppc64le":
        address = re.search(r"(\w+) t enqueue", tool("llvm-nm-19", library))
        assert address
        lines += xresolve(*options, "--force", library, f"0x{address[1]}", status=1).lines
    verdicts = xresolve("lint", *options, library, "-", stdin="\n".join(lines), status=1).lines
    assert [row.split()[1] for row in verdicts] == ["unsafe"] * len(lines)
    files = {"/lib/ld.so": LOADERS[kernel.arch], "/lib/libknown.so": library, "/pie": built / "pie"}
    report = kernel.boot(lines, files=files, run="LD_LIBRARY_PATH=/lib /pie")
    assert report["run_status"] == 0
    assert not any(recorded(report).values())


def debian_libc(arch: str) -> tuple[Path, str]:
    """A sysroot, and the C library's path in it."""
    root = Path(tool(TOOLS / "get-userland", "libc", arch).strip())
    return root, f"/{next(root.glob('lib/*/libc.so.6')).relative_to(root)}"


@pytest.mark.kernels("x86_64", "arm64", "ppc64le", "s390x")
def test_malloc_in_debians_libc(kernel: Kernel, tmp_path: Path) -> None:
    root, libc = debian_libc({"x86_64": "amd64", "ppc64le": "ppc64el"}.get(kernel.arch, kernel.arch))
    program = tmp_path / "allocate"
    triple = Path(libc).parent.name
    tool("clang-19", f"--target={triple}", "--ld-path=ld.lld-19", "-ffreestanding", "-nostdlib", "-O1",
         "-Wl,--dynamic-linker=/lib/ld.so", "-Wl,--allow-shlib-undefined", ROOT / "fixtures/guest/start.S",
         ROOT / "fixtures/user/allocate.c", f"{root}{libc}", "-o", program)
    lines = xresolve("--sysroot", root, libc, "malloc bytes").lines
    assert all(line.startswith(f"p:probe_libc/malloc {libc}:") for line in lines)
    files = {libc: f"{root}{libc}", "/lib/ld.so": next(root.glob("lib/*/ld*.so.*")), "/allocate": program}
    report = kernel.boot(lines, files=files, run="/allocate")
    assert report["run_status"] == 0, report["run_output"]
    assert sum(probe["hits"] for probe in report["probes"]) == 1
    assert recorded(report) == {"malloc": [f"bytes={123457:#x}"]}


def test_thumb_in_debians_libc() -> None:
    root, libc = debian_libc("armhf")
    run = xresolve("--sysroot", root, libc, "malloc", status=1)
    assert not run.stdout and "Thumb" in run.stderr


def test_ifunc_in_debians_libc() -> None:
    root, libc = debian_libc("amd64")
    run = xresolve("--sysroot", root, libc, "memcmp", status=1)
    assert not run.stdout and "ifunc" in run.stderr
    named = set(re.findall(r"__memcmp_\w+", run.stderr))
    assert {"__memcmp_sse2", "__memcmp_avx2_movbe", "__memcmp_evex_movbe"} <= named
    assert len(xresolve("--sysroot", root, libc, *named).lines) == len(named)


def test_every_version_in_debians_libc() -> None:
    """GNU ld gives this library's code the file offsets of its addresses."""
    root, libc = debian_libc("amd64")
    rows = [row.split() for row in tool("llvm-nm-19", "-D", "--defined-only", f"{root}{libc}").splitlines()]
    functions = {name: int(address, 16) for address, kind, name in rows if kind in "TW"}
    several = {name.partition("@")[0] for name in functions if "@@" not in name}
    want = {name: address for name, address in functions.items() if name.partition("@")[0] in several}
    want |= {name.partition("@")[0]: address for name, address in want.items() if "@@" in name}
    # It begins with a loop, so its probe is on the way out of that.
    want = {name: address for name, address in want.items() if not name.startswith("pthread_spin_lock")}
    assert len(want) > 500
    specs = "".join(f"e{i}={name}\n" for i, name in enumerate(want))
    run = xresolve("--sysroot", root, "--no-inlines", "-f", "-", libc, stdin=specs)
    assert run.lines == [f"p:probe_libc/e{i} {libc}:{address}" for i, address in enumerate(want.values())]


def test_every_listed_function_of_debians_libc_resolves() -> None:
    root, libc = debian_libc("amd64")
    names = xresolve("funcs", "--sysroot", root, libc).lines
    assert "realpath@GLIBC_2.2.5" in names
    run = xresolve("--sysroot", root, "--no-inlines", "--allow=extra-hits", "-f", "-", libc, stdin="\n".join(names))
    assert len(run.lines) >= len(names)
    assert run.stderr.count("as allowed") == run.stderr.count("begins with a loop") < len(names) / 1000


@pytest.mark.parametrize("form", ["whole", "split"])
def test_vars_in_libunwind(form: str, tmp_path: Path) -> None:
    library = Path(tool(TOOLS / "get-userland", "libunwind").strip())
    if form == "split":
        debug, stripped = tmp_path / "libunwind.debug", tmp_path / library.name
        subprocess.run(["objcopy", "--only-keep-debug", library, debug], check=True)
        subprocess.run(["objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", library, stripped], check=True)
        library = stripped
    for function, variables in {
        "unw_backtrace": [r"void ?\*\*\s+buffer", r"int\s+size"],
        "access_reg": [r"unw_addr_space_t\s+as", r"unw_regnum_t\s+reg", r"unw_word_t ?\*\s+val",
                       r"int\s+write", r"void ?\*\s+arg"],
    }.items():
        listed = xresolve("vars", library, function).stdout
        assert all(re.search(rf"{variable}\b", listed) for variable in variables), listed
