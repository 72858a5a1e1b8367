"""Member offsets and bitfields of random structs agree with gdb, in both byte orders."""

import json
import random
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import pytest
from harness import Kernel, tool
from list_dwarf import list_dwarf


def bits_read(line: str, big_endian: bool) -> tuple[int, int]:
    """The first bit, in memory order, and the width that the kernel would record."""
    found = re.search(r"=\+(\d+)\(%\w+\):(?:[sux](\d+)|b(\d+)@(\d+)/(\d+))$", line)
    assert found, line
    start = 8 * int(found[1])
    if found[2]:
        return start, int(found[2])
    width, shift, container = map(int, found.groups()[2:])
    return start + (container - shift - width if big_endian else shift), width


@pytest.mark.kernels("ppc64", "arm64-clang")
def test_layouts_agree_with_gdb(kernel: Kernel, rng: random.Random,
                                figure: Callable[[str, object], None]) -> None:
    meanings = Counter(name for name, _, _ in set(map(tuple, list_dwarf("structs", kernel.vmlinux))))
    chosen = ",".join(f"struct {name}" for name in rng.sample(sorted(n for n in meanings if meanings[n] == 1), 500))
    script = Path(__file__).with_name("gdb_layouts.py")
    structs = json.loads(tool("env", f"STRUCTS={chosen}", "gdb-multiarch", "-nx", "-batch", "-x", script,
                              kernel.vmlinux).splitlines()[-1])
    specs, want = [], []
    for struct, members in structs.items():
        for name, start, width, is_scalar in members:
            whole = is_scalar and width <= 64
            if whole or not is_scalar:  # an aggregate is found by its first byte
                specs.append(f"vfs_write (({struct} *)file)->{name}{'' if whole else ':u8'}")
                want.append((start, width if whole else 8))
    lines = kernel.resolve(specs).lines
    got = [bits_read(line, kernel.arch == "ppc64") for line in lines]
    assert [row for row in zip(specs, got, want, strict=True) if row[1] != row[2]] == []
    figure("structs, members, bitfields", (len(structs), len(specs), sum(":b" in line for line in lines)))
