"""Each form of instruction in a real kernel gets the verdict that the booted kernel gives it."""

import random
import re
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Literal

from harness import Kernel, tool, xresolve

FORMS_TO_BOOT = 1500
TRIES_FOR_A_FORM = 4  # some of its places are in functions that cannot be probed at all
DECIDED_BY_THE_INSTRUCTION = {"-", "bad-instruction", "mid-instruction"}

ROW = re.compile(r" *([0-9a-f]+): +\t(\S+)([^<@;]*)")
# Ordinary registers and numbers. The stack pointer, pc and system registers stay as they are.
DETAIL = re.compile(r"\b0x\w+|\d+|%[re]?(?:[a-d][xlh]|[sd]il?|bpl?)\b|%r\d+[dwb]?|\b[ast]\d+\b|\{.*\}")


def disassemble(kernel: Kernel, start: int, stop: int) -> Iterator[tuple[int, str, str]]:
    """The address, mnemonic and operands of each instruction."""
    command = ["llvm-objdump-19", "-d", "--no-show-raw-insn", f"--start-address={start:#x}",
               f"--stop-address={stop:#x}", str(kernel.vmlinux)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as objdump:
        for row in objdump.stdout or ():
            if (found := ROW.match(row)) and found[2][0].isalpha():
                yield int(found[1], 16), found[2], found[3].partition(" # ")[0]
    assert objdump.returncode == 0


def places_by_form(kernel: Kernel, start: int, stop: int) -> dict[str, list[int]]:
    """Following a given mnemonic is a form too, for the sake of delay slots and atomic sequences."""
    places = defaultdict(list)
    previous = ""
    for address, mnemonic, operands in disassemble(kernel, start, stop):
        places[f"{mnemonic} {DETAIL.sub('_', operands).strip()}"].append(address)
        places[f"after {previous}"].append(address)
        previous = mnemonic
    return places


def rewritten_at_boot(kernel: Kernel) -> set[int]:
    """The addresses that .altinstructions points at. Its layout varies, so every halfword is tried."""
    headers = tool("llvm-readelf-19", "-SW", kernel.vmlinux)
    if not (found := re.search(r" \.altinstructions +\w+ +(\w+) (\w+) (\w+)", headers)):
        return set()
    address, offset, size = (int(field, 16) for field in found.groups())
    with kernel.vmlinux.open("rb") as file:
        order: Literal["big", "little"] = "big" if file.read(6)[5] == 2 else "little"
        file.seek(offset)
        table = file.read(size)
    return {address + at + int.from_bytes(table[at:at + 4], order, signed=True)
            for at in range(0, size - 3, 2)}


def lint(kernel: Kernel, lines: list[str]) -> list[list[str]]:
    """Each line is removed before the next, since s390x has room for few probes at a time."""
    run = xresolve("lint", kernel.vmlinux, "-", stdin="".join(f"{line}\n-:forms/\n" for line in lines), status=(0, 1))
    assert len(run.lines) == 2 * len(lines)
    return [row.split(maxsplit=3) for row in run.lines[::2]]


def test_every_form(kernel: Kernel, rng: random.Random, figure: Callable[[str, object], None]) -> None:
    tries = [(form, address)
             for form, places in places_by_form(kernel, kernel.text.start, kernel.text.stop).items()
             for address in rng.sample(places, min(len(places), TRIES_FOR_A_FORM))]
    lines = [f"p:forms/e{n} _stext+{address - kernel.text.start}" for n, (_, address) in enumerate(tries)]
    by_form = {form: (form, address, line, row)
               for (form, address), line, row in zip(tries, lines, lint(kernel, lines))
               if row[2] in DECIDED_BY_THE_INSTRUCTION}
    chosen = rng.sample(list(by_form.values()), min(len(by_form), FORMS_TO_BOOT))

    probes = kernel.boot([line for _, _, line, _ in chosen], enable=False)["probes"]
    rewritten = rewritten_at_boot(kernel)
    wrong, cautious = [], 0
    for (form, address, line, row), probe in zip(chosen, probes, strict=True):
        if probe["accepted"] == (row[1] != "reject"):
            continue
        if probe["accepted"] and address in rewritten:
            cautious += 1  # another processor would keep the instruction, and refuse it
        else:
            wrong.append(f"{form}: {line}: kernel {probe['errno'] or 'accepts'}, xresolve {' '.join(row[1:])}")
    refused = sum(not probe["accepted"] for probe in probes)
    figure("forms", f"{len(chosen)} of {len(by_form)} booted, {refused} refused, {len(wrong)} judged wrongly, "
                    f"{cautious} refused for other processors' sake")
    assert len(chosen) > 100
    assert refused
    assert not wrong, "\n".join(wrong)
