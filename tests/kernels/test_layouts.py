"""Member offsets and bitfields of random structs agree with pahole, in both byte orders."""

import random
import re
from collections import Counter
from collections.abc import Callable

import pytest
from harness import Kernel, tool
from list_dwarf import list_dwarf

Member = tuple[str, int, int]  # its name, first bit and width; the width is 0 unless one number holds it


def member_in(row: str) -> Member | None:
    row = re.sub(r" ?__attribute__\(\(.*\)\)", "", row)
    place = re.search(r"; +/\* +(\d+)(?:: ?(\d+))? +(\d+) \*/$", row)
    name = re.search(r"\(\*+ ?(?:const )?(\w+)(\[.*?)?\)", row) or re.search(r"(\w+)(\[.*\])?(?::(\d+))?;", row)
    if not place or not name or "int128" in row:
        return None
    start, size = 8 * int(place[1]) + int(place[2] or 0), int(place[3])
    if place[2] is not None:
        return name[1], start, int(name[3])
    return name[1], start, 8 * size if size in (1, 2, 4, 8) and not name[2] else 0


def pahole_layouts(text: str) -> dict[str, list[Member]]:
    """Members of anonymous members count as the struct's own."""
    structs: dict[str, list[Member]] = {}
    open_blocks: list[list[Member]] = []
    for row in text.splitlines():
        if row.endswith("{"):
            open_blocks.append([])
            if len(open_blocks) == 1:
                structs[row.removesuffix(" {")] = open_blocks[0]
            continue
        member = member_in(row)
        inner = open_blocks.pop() if row.lstrip().startswith("}") else []
        if open_blocks:
            open_blocks[-1] += [member] if member else inner
    return structs


def bits_read(line: str, big_endian: bool) -> tuple[int, int]:
    """The first bit, in memory order, and the width that the kernel would record."""
    found = re.search(r"=\+(\d+)\(%\w+\):(?:[sux](\d+)|b(\d+)@(\d+)/(\d+))(?:\[(\d+)\])?$", line)
    assert found, line
    start = 8 * int(found[1])
    if found[2]:
        return start, int(found[2]) * int(found[6] or 1)
    width, shift, container = map(int, found.groups()[2:5])
    return start + (container - shift - width if big_endian else shift), width


@pytest.mark.kernels("ppc64", "arm-thumb2")
def test_layouts_agree_with_pahole(kernel: Kernel, rng: random.Random,
                                   figure: Callable[[str, object], None]) -> None:
    meanings = Counter(name for name, _, _ in set(map(tuple, list_dwarf("structs", kernel.vmlinux))))
    layouts = pahole_layouts(tool("pahole", "-F", "dwarf", kernel.vmlinux))
    pool = sorted(layouts.keys() & {f"struct {name}" for name in meanings if meanings[name] == 1})
    structs = {struct: layouts[struct] for struct in rng.sample(pool, 500)}
    specs, want = [], []
    for struct, members in structs.items():
        for name, start, width in members:  # what is no number is found by its first byte
            specs.append(f"vfs_write (({struct} *)file)->{name}{'' if width else ':u8'}")
            want.append((start, width or 8))
    lines = kernel.resolve(specs).lines
    got = [bits_read(line, kernel.arch == "ppc64") for line in lines]
    assert [row for row in zip(specs, got, want, strict=True) if row[1] != row[2]] == []
    figure("structs, members, bitfields", (len(structs), len(specs), sum(":b" in line for line in lines)))
