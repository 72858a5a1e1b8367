"""A C or C++ program that is built in several ways and probed, for the tools that compare the builds."""

import argparse
import json
import os
import re
import shlex
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

XRESOLVE = os.environ.get("XRESOLVE", str(Path(__file__).resolve().parents[2] / "build/xresolve"))
LEVELS = [("gcc", "-O2"), ("gcc", "-Os"), ("gcc", "-O2 -flto"), ("clang", "-O2")]
BUILDS = [*(("x86_64", *level) for level in LEVELS), ("aarch64", "gcc", "-O2"), ("aarch64", "clang", "-O2")]
# By the names that qemu-user has.
TRIPLES = {"x86_64": "x86_64-linux-gnu", "aarch64": "aarch64-linux-gnu", "arm": "arm-linux-gnueabihf",
           "i386": "i686-linux-gnu", "mips": "mips-linux-gnu", "mips64el": "mips64el-linux-gnuabi64",
           "ppc64le": "powerpc64le-linux-gnu", "riscv64": "riscv64-linux-gnu", "s390x": "s390x-linux-gnu"}
NEAR = 3  # lines
NOTES = re.compile("no hit|all the passes|hits too")


@dataclass
class Result:
    passes: bool
    has_note: bool
    hits: int | None  # None if it has no site


def output(*command: str | Path, stdin: str | None = None) -> str:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True,
                          errors="replace", check=False).stdout


def resolve(specs: list[str], binary: Path) -> dict[str, Any]:
    report = json.loads(output(XRESOLVE, "--format", "json", "-f", "-", binary,
                               stdin="".join(f"e{number}={spec}\n" for number, spec in enumerate(specs))))
    return dict(zip(specs, report["specs"], strict=True))


def code_segment(binary: Path) -> tuple[int, int, int]:
    """Its offset in the file, its address and its size."""
    row = next(row.split() for row in output("readelf", "-lW", binary).splitlines() if re.search("LOAD.*R E", row))
    return int(row[1], 16), int(row[2], 16), int(row[4], 16)


def has_condition(binary: Path, addresses: list[int]) -> bool:
    """Of Arm instructions. A probe on such a one does not fire each time that QEMU counts it."""
    (offset, start, _), data = code_segment(binary), binary.read_bytes()
    return any(data[address - start + offset + 3] < 0xe0 for address in addresses)


def is_whole_statement(text: str, above: str) -> bool:
    return bool(re.match(r"\s+[\w*(+]", text) and re.search(r";|\b(if|switch)\b", text)
                and text.count("(") == text.count(")")
                and not re.search(r"\b(for|while|do|case|default)\b|for_|\) *(const *)?{.*}", text)
                and re.search(r"([;{}:)]|else|\*/|^)\s*$|^\s*//", above))


@dataclass
class Program:
    sources: list[Path]
    flags: list[str]
    arguments: list[str]
    scratch: Path
    family_flags: dict[str, list[str]] = field(default_factory=dict)  # for a compiler's optimised builds
    builds: list[tuple[str, str, str]] = field(default_factory=lambda: BUILDS)
    texts: dict[str, list[str]] = field(default_factory=dict)  # the source's lines round each spec of gcov_counts

    def build(self, arch: str, family: str, level: str) -> Path:
        is_cxx = self.sources[0].suffix != ".c"
        triple = TRIPLES[arch]
        compiler = ([f"{triple}-{'g++' if is_cxx else 'gcc'}-12"] if family == "gcc" else
                    ["clang++-19" if is_cxx else "clang-19", f"--target={triple}", "--ld-path=ld.lld-19"])
        binary = Path(tempfile.mkdtemp(dir=self.scratch)) / "program"
        subprocess.run([*compiler, *level.split(), "-g", "-w", "-fPIE", "-no-pie", *self.sources, *self.flags,
                        *["-marm"] * (arch == "arm"), *self.family_flags.get(family, []) * ("-O0" not in level),
                        "-o", binary], check=True)
        return binary

    def run(self, binary: Path, *prefix: str) -> None:
        subprocess.run([*prefix, f"./{binary.name}", *self.arguments], cwd=binary.parent, stdout=subprocess.DEVNULL,
                       check=False)

    def instruction_counts(self, arch: str, binary: Path) -> Counter[int]:
        libraries = ["-L", f"/usr/{TRIPLES[arch]}"] * (arch != "x86_64")
        log = binary.with_name("log")
        _, start, size = code_segment(binary)
        self.run(binary, f"qemu-{arch}", *libraries, "-singlestep", "-d", "exec,nochain",
                 "-dfilter", f"{start:#x}+{size:#x}", "-D", str(log))
        counts: Counter[int] = Counter()
        previous = None
        with log.open() as rows:
            for row in rows:
                address = int(row.split("/")[1], 16)
                counts[address] += address != previous  # QEMU logs each turn of a `rep`
                previous = address
        log.unlink()
        return counts

    def probe(self, specs: list[str], arch: str, binary: Path) -> dict[str, Result]:
        counts = self.instruction_counts(arch, binary)
        results = {}
        for spec, result in resolve(specs, binary).items():
            addresses = [int(site["address"], 16) for site in result["sites"] if site["definition"]]
            hits = [-1] if arch == "arm" and has_condition(binary, addresses) else [counts[at] for at in addresses]
            results[spec] = Result(not result["failed"], bool(NOTES.search(str(result["notes"]))),
                                   sum(hits) if hits else None)
        return results

    def gcov_counts(self) -> Counter[str]:
        binary = self.build("x86_64", "gcc", "-O0 --coverage")
        self.run(binary)
        counts: Counter[str] = Counter()
        reports = output("gcov-12", "--json-format", "--stdout", *binary.parent.glob("*.gcda")).splitlines()
        for file in (file for report in reports for file in json.loads(report)["files"]):
            path = Path(file["file"])
            if not any(path.is_relative_to(source.parent) for source in self.sources):
                continue
            text = ["", *path.read_text(errors="replace").split("\n")]
            names = output("c++filt", "--no-params", stdin="\n".join(one["name"] for one in file["functions"]))
            for function, name in zip(file["functions"], names.splitlines(), strict=True):
                name = name.replace("(anonymous namespace)::", "")
                # A destructor's variants count one call several times, and a lambda has no name to type.
                if not re.search("[~{]", name):
                    spec = name if re.fullmatch(r"[\w:]+", name) else f'"{name}"'
                    counts[spec] += function["execution_count"]
                    self.texts[spec] = text[function["start_line"]:][:2 * NEAR]
            for line in file["lines"]:
                number = line["line_number"]
                if is_whole_statement(text[number], text[number - 1]):
                    counts[f"{path.name}:{number}"] += line["count"]
                    self.texts[f"{path.name}:{number}"] = text[max(number - NEAR, 0):number + NEAR]
        return counts

    def true_counts(self) -> dict[str, int]:
        """gcov's, where probes on builds at -O0 agree. Elsewhere the source has no one count."""
        truth = dict(self.gcov_counts())
        # With another word size, the program may take other paths.
        for arch, family in dict.fromkeys([("x86_64", "gcc"), ("x86_64", "clang"), (self.builds[0][0], "gcc")]):
            plain = self.probe(list(truth), arch, self.build(arch, family, "-O0"))
            truth = {spec: count for spec, count in truth.items() if plain[spec].passes and plain[spec].hits == count}
        return truth


@contextmanager
def program_from_command_line(description: str) -> Iterator[Program]:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--flags", type=shlex.split, default=[], help="for the compilers")
    for family in ("gcc", "clang"):
        parser.add_argument(f"--{family}-flags", type=shlex.split, default=[], help=f"for {family}'s optimised builds")
    parser.add_argument("--arguments", type=shlex.split, default=[], help="for the program; paths must be absolute")
    parser.add_argument("--arch", choices=TRIPLES, help="count-hits: build for this alone")
    parser.add_argument("sources", type=Path, nargs="+")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        yield Program([source.resolve() for source in options.sources], options.flags, options.arguments, Path(scratch),
                      {"gcc": options.gcc_flags, "clang": options.clang_flags},
                      [(options.arch, *level) for level in LEVELS] if options.arch else BUILDS)
