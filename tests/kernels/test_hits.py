"""One call gives one hit: programs count their own calls, and the booted kernel counts what their probes see."""

import json
import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
from counting_programs import Function, generate
from harness import Kernel, tool

TRIPLES = {"x86_64": "x86_64-linux-gnu", "arm64": "aarch64-linux-gnu", "s390x": "s390x-linux-gnu"}
LOADERS = {"x86_64": "ld-linux-x86-64.so.2", "arm64": "ld-linux-aarch64.so.1", "s390x": "ld64.so.1"}
LIBRARIES = ["libc.so.6", "libm.so.6", "libgcc_s.so.1", "libstdc++.so.6"]
LEVELS = {"O2": ["-O2"], "O3": ["-O3"], "lto": ["-O2", "-flto"]}
SPECS_A_PROGRAM = 64


@dataclass
class Probe:
    program: str
    function: Function
    is_return: bool
    spec: str
    passes: bool  # alone, it would exit 0
    lines: list[str]


def compiler(arch: str, family: str, is_cxx: bool) -> list[str]:
    if family == "gcc":
        return [f"{TRIPLES[arch]}-{'g++' if is_cxx else 'gcc'}-12"]
    return ["clang++-19" if is_cxx else "clang-19", f"--target={TRIPLES[arch]}", "--ld-path=ld.lld-19",
            "-Wno-pass-failed", "-ffunction-sections", "-Wl,--icf=all"]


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


def expected(probe: Probe, output: list[str]) -> int:
    """A call that throws does not return."""
    calls, thrown = next(row.split()[2:] for row in output if row.split()[:2] == [probe.program, probe.function.name])
    return int(calls) - int(thrown) * probe.is_return


def is_on_relative_branch(binary: Path, line: str) -> bool:
    """Under QEMU, an s390x program dies of SIGILL when a relative branch that has a probe is taken."""
    at = int(line.split()[1].rpartition(":")[2])
    code = binary.read_bytes()[at:at + 6]
    return ((code[0], code[1] & 0xf) in {(0xa7, 4), (0xa7, 6), (0xa7, 7), (0xc0, 4)}
            or (code[0] == 0xec and code[5] in {0x64, 0x65, 0x76, 0x77, 0x7c, 0x7d, 0x7e, 0x7f}))


def event_of(line: str) -> str:
    return line.split()[0].partition(":")[2]


@pytest.mark.kernels(*TRIPLES)
def test_one_call_gives_one_hit(kernel: Kernel, seed: str, tmp_path: Path, figure) -> None:
    built = build_all(kernel.arch, seed, tmp_path)
    probes = [probe for binary, functions in built.items() for probe in resolve(kernel, binary, functions)]
    passed = [probe for probe in probes if probe.passes]
    passing = len(passed)
    figure("specs that exit 0", passing)
    if kernel.arch == "s390x":
        binaries = {binary.name: binary for binary in built}
        passed = [probe for probe in passed
                  if not any(is_on_relative_branch(binaries[probe.program], line) for line in probe.lines)]

    # The copies in /plain are other files, so no probe touches them.
    files = {f"{folder}/{binary.name}": binary for binary in built for folder in ("", "/plain")}
    for name, place in [(LOADERS[kernel.arch], "ld.so"), *zip(LIBRARIES, LIBRARIES)]:
        files[f"/lib/{place}"] = Path(tool(*compiler(kernel.arch, "gcc", True), f"-print-file-name={name}").strip())
    names = " ".join(binary.name for binary in built)
    # Debian 12's QEMU sends an s390x guest astray after a probe on a branch.
    options = ["--recent-qemu"] * (kernel.arch == "s390x")
    report = kernel.boot([line for probe in passed for line in probe.lines], *options, files=files,
                         run=f"export LD_LIBRARY_PATH=/lib; for p in {names}; do /$p >/probed && /plain/$p >/unprobed "
                             '&& cmp /probed /unprobed && sed "s/^/$p /" /unprobed || exit; done')
    assert report["run_status"] == 0, report["run_output"][-2000:]

    hits: Counter[str] = Counter()
    for line in report["probes"]:
        assert line["accepted"] and not line["enable_errno"], line
        hits[line["event"]] += line["hits"]
    output = report["run_output"].splitlines()
    counts = [(probe, sum(hits[event] for event in set(map(event_of, probe.lines))), expected(probe, output))
              for probe in passed]
    figure("specs", len(probes))
    figure("specs that were probed", len(passed))
    figure("calls and returns counted", sum(want for _, _, want in counts))
    assert [f"{probe.spec} ({probe.function.shape}): {got} hits for {want}"
            for probe, got, want in counts if got != want] == []
    assert len(probes) * len(TRIPLES) >= 2000
    assert 4 * passing >= 3 * len(probes)
    assert 20 * len(passed) >= 19 * passing
