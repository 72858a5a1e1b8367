"""What LLVM's tools say of a binary's functions and lines, as a second opinion."""

import bisect
import os
import random
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harness import tool

LLVM = os.environ.get("LLVM_SUFFIX", "-19")
DIE = re.compile(r"(0x[0-9a-f]+):( +)DW_TAG_(\w+)")
ATTRIBUTE = re.compile(r" +DW_AT_(\w+)\t\((.*)")
RANGE = re.compile(r"\[(0x[0-9a-f]+), (0x[0-9a-f]+)\)")
Line = tuple[str, int]


def stream(*command: str | Path) -> Iterator[str]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace") as process:
        assert process.stdout
        yield from process.stdout
    assert process.returncode == 0, command


def source_name(symbol: str) -> str:
    return symbol.lstrip(".").partition(".")[0]


@dataclass
class Die:
    offset: str
    tag: str
    depth: int
    parent: "Die | None"
    values: dict[str, str] = field(default_factory=dict)
    listed_ranges: list[tuple[int, int]] = field(default_factory=list)

    def number(self, attribute: str) -> int | None:
        found = re.match(r"\w+", self.values.get(attribute, ""))
        return int(found[0], 0) if found else None

    def text(self, attribute: str) -> str:
        found = re.search(r'"(.*)"', self.values.get(attribute, ""))
        return found[1] if found else ""

    @property
    def name(self) -> str:
        return self.text("name") or self.text("abstract_origin")

    @property
    def ranges(self) -> list[tuple[int, int]]:
        low = self.number("low_pc") if "dead code" not in self.values.get("low_pc", "") else 0
        return self.listed_ranges if low is None else [(low, self.number("high_pc") or low)]

    @property
    def entry(self) -> int | None:
        entry = self.number("entry_pc")
        return entry if entry is not None or not self.ranges else self.ranges[0][0]

    @property
    def caller(self) -> "Die | None":
        die = self.parent
        while die and die.tag not in ("subprogram", "inlined_subroutine"):
            die = die.parent
        return die

    @property
    def holder(self) -> "Die":
        return self.caller.holder if self.caller and self.tag != "subprogram" else self

    def holds(self, address: int) -> bool:
        return any(start <= address < end for start, end in self.ranges)


def dump_dies(binary: Path, *options: str) -> list[Die]:
    """The functions and inlined copies that llvm-dwarfdump prints."""
    dies: list[Die] = []
    stack: list[Die] = []
    for row in stream(f"llvm-dwarfdump{LLVM}", *options, binary):
        if found := DIE.match(row):
            while stack and stack[-1].depth >= len(found[2]):
                stack.pop()
            stack.append(Die(found[1], found[3], len(found[2]), stack[-1] if stack else None))
            if found[3] in ("subprogram", "inlined_subroutine"):
                dies.append(stack[-1])
        elif stack and (found := ATTRIBUTE.match(row)):
            stack[-1].values[found[1]] = found[2]
        elif stack and (found := RANGE.search(row)) and list(stack[-1].values)[-1] == "ranges":
            stack[-1].listed_ranges.append((int(found[1], 16), int(found[2], 16)))
    return dies


class Symbols:
    """The code symbols. In a module, an address is an offset in some section."""

    def __init__(self, rows: Iterable[tuple[int, str, str]]) -> None:
        code = [(address, name) for address, kind, name in rows if kind in "tTwW" and not name.startswith(("$", ".L"))]
        self.at: dict[int, list[str]] = defaultdict(list)
        self.named: dict[str, list[int]] = defaultdict(list)
        for address, name in code:
            self.at[address].append(name)
            self.named[name].append(address)
        self.starts = sorted(self.at)
        self.source_names = {source_name(name) for name in self.named}

    def start_of(self, address: int) -> int:
        return self.starts[max(0, bisect.bisect(self.starts, address) - 1)]

    def names_near(self, address: int) -> list[str]:
        """A DWARF entry may lie behind the padding for ftrace."""
        start = self.start_of(address)
        return self.at[start] if 0 <= address - start <= 8 else []


def symbols_of_module(module: Path) -> Symbols:
    rows = map(str.split, tool(f"llvm-nm{LLVM}", module).splitlines())
    return Symbols((int(row[0], 16), row[1], row[2]) for row in rows if len(row) == 3)


def inline_chains(binary: Path, addresses: Iterable[int]) -> set[str]:
    """The functions that hold these addresses, inlined or not."""
    chains = tool(f"llvm-symbolizer{LLVM}", "--inlines", "--functions=short", f"--obj={binary}",
                  stdin="".join(f"{address:#x}\n" for address in sorted(addresses)))
    return set(re.findall(r"^\w+$", chains, re.MULTILINE))


def only_inlined_names(binary: Path, symbols: Symbols, rng: random.Random) -> list[str]:
    """Functions that have no symbol, from the inline chains of random addresses."""
    # llvm-dwarfdump does not find a Rust function's copies by its plain name.
    starts = [start for start in symbols.starts if not symbols.at[start][0].startswith("_R")]
    addresses = [rng.choice(starts) + rng.randrange(0, 256, 4) for _ in range(800)]
    return sorted(inline_chains(binary, addresses) - symbols.source_names)


# Python takes too long over the millions of rows.
STATEMENT_FILTER = r"""
/^0x/ { if ($2 && $2 % one_in == remainder && /is_stmt/ && !/end_sequence/) print $1, $2, path[$4]; next }
/^ +name:/ { name = substr($2, 2, length($2) - 2); next }
/^ +dir_index:/ { path[file] = name ~ /^\// || !($2 in folder) ? name : folder[$2] "/" name; next }
/^file_names/ { split($0, word, /[][]/); file = word[2] + 0; next }
/^include_directories/ { split($0, word, /[]["]/); folder[word[2] + 0] = word[4]; next }
/^debug_line/ { split("", folder) }
"""


def statements(binary: Path, rng: random.Random, one_in: int) -> dict[Line, set[int]]:
    """The addresses of the statement rows, for one line in `one_in`. Paths end as the real ones do."""
    found: dict[Line, set[int]] = defaultdict(set)
    with subprocess.Popen([f"llvm-dwarfdump{LLVM}", "--debug-line", binary], stdout=subprocess.PIPE) as dump:
        rows = subprocess.check_output(["awk", "-v", f"one_in={one_in}", "-v", f"remainder={rng.randrange(one_in)}",
                                        STATEMENT_FILTER], stdin=dump.stdout, text=True)
    assert dump.returncode == 0
    for address, line, path in map(str.split, rows.splitlines()):
        found[os.path.normpath(path), int(line)].add(int(address, 16))
    return found
