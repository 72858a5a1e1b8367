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
    if family == "gcc":
        return [f"{TRIPLES[arch]}-{'g++' if is_cxx else 'gcc'}-12"]
    return ["clang++-19" if is_cxx else "clang-19", f"--target={TRIPLES[arch]}", "--ld-path=ld.lld-19",
            "-Wno-pass-failed", "-ffunction-sections", "-Wl,--icf=all"]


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
    return line.split()[0].partition(":")[2]


@pytest.mark.kernels(*TRIPLES)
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

    hits: Counter[str] = Counter()
    for line in report["probes"]:
        assert line["accepted"] and not line["enable_errno"], line
        hits[line["event"]] += line["hits"]
    rows = [row.split() for row in report["run_output"].splitlines()]
    counts = {(program, name): (int(calls), int(thrown)) for program, name, calls, thrown in rows}
    results = [(probe, sum(hits[event] for event in set(map(event_of, probe.lines))), expected(probe, counts))
               for probe in passed]
    asked, passing = (Counter(probe.function.is_line for probe in some) for some in (probes, passed))
    for kind, is_line in (("functions", False), ("lines", True)):
        figure(f"specs of {kind}", asked[is_line])
        figure(f"specs of {kind} that exit 0", passing[is_line])
    figure("calls, returns and passes counted", sum(want for _, _, want in results))
    assert [f"{probe.spec} ({probe.function.shape}): {got} hits for {want}"
            for probe, got, want in results if got != want] == []
    assert asked[False] * len(TRIPLES) >= 2000
    assert 4 * passing[False] >= 3 * asked[False]
    assert 2 * passing[True] >= asked[True]
