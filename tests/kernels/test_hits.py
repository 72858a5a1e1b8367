"""One call gives one hit: programs count their own calls, and the booted kernel counts what their probes see."""

import json
import random
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
from counting_programs import Function, generate
from harness import ROOT, Kernel, Report, tool

TRIPLES = {"x86_64": "x86_64-linux-gnu", "i386": "i686-linux-gnu", "arm64": "aarch64-linux-gnu",
           "arm": "arm-linux-gnueabihf", "s390x": "s390x-linux-gnu", "ppc64le": "powerpc64le-linux-gnu",
           "ppc64": "powerpc64-linux-gnu", "ppc32": "powerpc-linux-gnu", "mips": "mips-linux-gnu",
           "mips64el": "mips64el-linux-gnuabi64", "riscv64": "riscv64-linux-gnu"}
LOADERS = {"x86_64": "ld-linux-x86-64.so.2", "i386": "ld-linux.so.2", "arm64": "ld-linux-aarch64.so.1",
           "arm": "ld-linux-armhf.so.3", "s390x": "ld64.so.1", "ppc64le": "ld64.so.2", "ppc64": "ld64.so.1",
           "ppc32": "ld.so.1", "mips": "ld.so.1", "mips64el": "../lib64/ld.so.1",
           "riscv64": "ld-linux-riscv64-lp64d.so.1"}
# The RISC-V kernel of 6.12 records no values.
KERNELS = [name + "-7.2" * (name == "riscv64") for name in TRIPLES]
LIBRARIES = ["libc.so.6", "libm.so.6", "libgcc_s.so.1", "libstdc++.so.6"]
LEVELS = {"O2": ["-O2"], "O3": ["-O3"], "Os": ["-Os"], "lto": ["-O2", "-flto"]}
SPECS_A_PROGRAM = 64

Counts = dict[tuple[str, str], tuple[int, int]]  # by program and name: the calls or passes, and those that threw


@dataclass
class Probe:
    program: str
    function: Function
    is_return: bool
    spec: str
    passes: bool  # alone, it would exit 0
    lines: list[str]


def compiler(arch: str, family: str, is_cxx: bool) -> list[str]:
    without_thumb = ["-marm"] * (arch == "arm")  # which uprobes do not know
    if family == "gcc":
        return [f"{TRIPLES[arch]}-{'g++' if is_cxx else 'gcc'}-12", *without_thumb]
    # lld has no ELFv1, and on ppc32 it takes the host's lib32 for the target's.
    linker = ["--ld-path=ld.lld-19", "-Wl,--icf=all"] * (arch not in ("ppc64", "ppc32"))
    return ["clang++-19" if is_cxx else "clang-19", f"--target={TRIPLES[arch]}", "-Wno-pass-failed",
            "-ffunction-sections", *linker, *without_thumb]


def runtime_of(arch: str) -> dict[str, Path]:
    """The loader and libraries, by their paths in the guest."""
    return {f"/lib/{place}": Path(tool(*compiler(arch, "gcc", True), f"-print-file-name={name}").strip())
            for name, place in [(LOADERS[arch], "ld.so"), *zip(LIBRARIES, LIBRARIES)]}


def build_all(arch: str, seed: str, folder: Path) -> dict[Path, list[Function]]:
    built = {}
    for family in ("gcc", "clang"):
        for level, flags in LEVELS.items():
            for language in ("c", "cc"):
                binary = folder / f"{family}_{level}_{language}"
                program = generate(random.Random(f"{seed} {arch} {binary.name}"), language == "cc", SPECS_A_PROGRAM)
                source = binary.with_suffix(f".{language}")
                source.write_text(program.text())
                tool(*compiler(arch, family, program.is_cxx), "-g", *flags, "-Wl,--dynamic-linker=/lib/ld.so", source,
                     "-o", binary)
                reference = folder / f"reference_{source.name}"
                reference.write_text(program.text(is_reference=True))
                tool(*compiler(arch, "gcc", program.is_cxx), "-w", "-Wl,--dynamic-linker=/lib/ld.so", reference,
                     "-o", reference.with_suffix(""))
                built[binary] = program.functions
    return built


def resolve(kernel: Kernel, binary: Path, functions: list[Function]) -> list[Probe]:
    asked = [(function, is_return) for function in functions for is_return in (False, True)[:1 + function.asks_return]]
    specs = [f"{binary.name}_{number}={function.name}{'%return' * is_return}"
             for number, (function, is_return) in enumerate(asked)]
    run = kernel.resolve(specs, "--format", "json", "--target-path", f"/{binary.name}", target=binary, status=(0, 1))
    return [Probe(binary.name, function, is_return, result["spec"], not result["failed"],
                  [site["definition"] for site in result["sites"] if site["definition"]])
            for (function, is_return), result in zip(asked, json.loads(run.stdout)["specs"], strict=True)]


def expected(probe: Probe, counts: Counts) -> int:
    """A call that throws does not return."""
    calls, thrown = counts[probe.program, probe.function.name]
    return calls - thrown * probe.is_return


def event_of(line: str) -> str:
    return line.split()[0].partition("/")[2]


def hits_by_event(report: Report) -> Counter[str]:
    hits: Counter[str] = Counter()
    for line in report["probes"]:
        assert line["accepted"] and not line["enable_errno"], line
        hits[line["event"].partition("/")[2]] += line["hits"]
    return hits


@pytest.mark.kernels(*KERNELS)
def test_one_call_gives_one_hit(kernel: Kernel, seed: str, tmp_path: Path, figure) -> None:
    built = build_all(kernel.arch, seed, tmp_path)
    probes = [probe for binary, functions in built.items() for probe in resolve(kernel, binary, functions)]
    passed = [probe for probe in probes if probe.passes]

    # The copies in /plain are other files, so no probe touches them.
    files = {f"{folder}/{binary.name}": binary for binary in built for folder in ("", "/plain")}
    files |= {f"/reference/{binary.name}": binary.with_name(f"reference_{binary.name}") for binary in built}
    files |= runtime_of(kernel.arch)
    names = " ".join(binary.name for binary in built)
    report = kernel.boot([line for probe in passed for line in probe.lines], *kernel.true_stepping, files=files,
                         run=f"export LD_LIBRARY_PATH=/lib; for p in {names}; do /$p >/probed && /plain/$p >/unprobed "
                             '&& cmp /probed /unprobed && /reference/$p >/counted '
                             '&& [ "$(tail -1 /probed)" = "$(tail -1 /counted)" ] '
                             '&& sed "s/^/$p /" /counted || exit; done')
    assert report["run_status"] == 0, report["run_output"][-2000:]

    hits = hits_by_event(report)
    rows = [row.split() for row in report["run_output"].splitlines()]
    counts = {(program, name): (int(calls), int(thrown)) for program, name, calls, thrown in rows}
    results = [(probe, sum(hits[event] for event in set(map(event_of, probe.lines))), expected(probe, counts))
               for probe in passed]
    asked, passing = (Counter(probe.function.is_line for probe in some) for some in (probes, passed))
    for kind, is_line in (("functions", False), ("lines", True)):
        figure(f"specs of {kind}", asked[is_line])
        figure(f"specs of {kind} that exit 0", passing[is_line])
    figure("calls, returns and passes counted", sum(want for _, _, want in results))
    wrong = [f"{probe.spec} ({probe.function.shape}): {got} hits for {want}"
             for probe, got, want in results if got != want]
    assert not wrong, "\n".join(wrong)
    assert asked[False] * 3 >= 2000
    assert 4 * passing[False] >= 3 * asked[False]
    assert 5 * passing[True] >= 2 * asked[True]


@pytest.mark.kernels("mips")
def test_a_line_past_the_copy_in_a_delay_slot_counts_each_pass(kernel: Kernel, tmp_path: Path) -> None:
    start = tmp_path / "start.c"
    start.write_text('int main(void);\nvoid __start(void) { main(); asm("li $2, 4001; li $4, 0; syscall"); }\n')
    program = tmp_path / "slots"
    tool("mips-linux-gnu-gcc-12", "-g", "-O2", "-mno-abicalls", "-fno-pic", "-G0", "-nostdlib", "-static",
         ROOT / "fixtures/hits/slots.c", start, "-o", program)
    moved = kernel.resolve(["moved=shifts:3"], "--target-path", "/slots", target=program).lines
    marked = kernel.resolve(["marked=shifts:3 bits"], "--target-path", "/slots", target=program, status=1).lines
    hits = hits_by_event(kernel.boot(moved + marked, run="/slots", files={"/slots": program}))

    # 15 is shifted four times. Only the first pass runs the instruction that has the mark.
    assert hits == {"moved": 4, "marked": 1}


@pytest.mark.kernels("x86_64", "ppc64le")
@pytest.mark.parametrize("is_on", [False, True])
def test_lines_round_a_static_key_count_each_pass(kernel: Kernel, is_on: bool) -> None:
    """The function has a tracepoint and no other branch, so each of its lines runs once in a call."""
    specs = ["entry=__set_task_comm", *(f"line{number}=__set_task_comm:{number}" for number in (2, 4, 5, 6))]
    report = kernel.boot(kernel.resolve(specs).lines,
                         run=f"cd /sys/kernel/tracing; echo {is_on:d} >events/task/task_rename/enable; "
                             "for n in 1 2 3; do /bin/busybox true; done; grep ' task_rename: ' trace | wc -l")
    hits = hits_by_event(report)

    assert (int(report["run_output"]) >= 3) == is_on
    assert len(hits) == len(specs) and hits["entry"] >= 3 and set(hits.values()) == {hits["entry"]}


CONDITION = re.compile(r"(b|bl|blx|bx|mov[wt]?|mvn|add|sub|and|orr|eor|bic|cmp|tst|pop|(ldr|str)[bhd]?)"
                       r"(eq|ne|hs|lo|mi|pl|hi|ls|ge|lt|gt|le)(\.w)?")


def conditional_offsets(kernel: Kernel, function: str) -> list[int]:
    listing = tool("llvm-objdump-19", "-d", "--no-show-raw-insn", f"--disassemble-symbols={function}", kernel.vmlinux)
    rows = re.findall(r"^([0-9a-f]+):\s+(\S+)", listing, re.MULTILINE)
    return [int(address, 16) - int(rows[0][0], 16) for address, mnemonic in rows if CONDITION.fullmatch(mnemonic)]


@pytest.mark.kernels("arm", "arm-thumb2")
def test_no_line_is_probed_on_an_instruction_with_a_condition(kernel: Kernel) -> None:
    """vfs_write's first conditional instruction is run through in each call, and tests for an error."""
    functions = ("vfs_write", "vfs_read", "do_sys_openat2", "do_filp_open", "filp_close", "copy_process")
    offsets = {function: conditional_offsets(kernel, function) for function in functions}
    run = kernel.resolve([f"{function}:{line}" for function in functions for line in range(2, 60)], "--format", "json",
                         status=1)
    places = {site["definition"].split()[1] for spec in json.loads(run.stdout)["specs"] if not spec["failed"]
              for site in spec["sites"]}
    assert len(places) > 40
    assert not places & {f"{function}+{offset}" for function in functions for offset in offsets[function]}

    run = kernel.resolve(["entry=vfs_write", f"test=vfs_write+{offsets['vfs_write'][0]}"], "--no-inlines")
    assert "fires only when that holds" in run.stderr
    hits = hits_by_event(kernel.boot(run.lines, run="echo a >/tmp/a; echo b >/tmp/b"))
    assert hits["entry"] >= 2 and hits["test"] == 0
