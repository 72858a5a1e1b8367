"""What the library reads in a real kernel's code: its stores beside llvm-objdump's, and its jump tables."""

import re
from collections import defaultdict

from harness import BUILD, Kernel, tool

# A register and a constant, as llvm-objdump writes an address on each ABI.
NUMBER = r"(-?(?:0x[0-9a-f]+|\d+))"
ADDRESSES = {
    "arm": rf"\[\w+(?:, #{NUMBER})?\]",
    "arm64": rf"\[\w+(?:, #{NUMBER})?\]",
    "loongarch64": rf", \$\w+, {NUMBER}$",
    "s390x": rf"{NUMBER}\((?:\d+,)?%r\d+\)",
}
BRACKETED = rf"{NUMBER}?\([%$]?\w+\)"


def rows_of(kernel: Kernel) -> dict[str, list[list[str]]]:
    rows = defaultdict(list)
    for kind, *fields in map(str.split, tool(BUILD / "tests/kernels/print_flow", kernel.vmlinux).splitlines()):
        rows[kind].append(fields)
    return rows


def test_stores_and_tables_are_read(kernel: Kernel, rng, figure) -> None:
    rows = rows_of(kernel)
    stores = {int(address, 16): (function, int(offset)) for function, address, offset, _ in rows["store"]}
    functions = rng.sample(sorted({function for function, _ in stores.values()}), 400)
    listing = tool("llvm-objdump-19", "-d", "--no-show-raw-insn", f"--disassemble-symbols={','.join(functions)}",
                   *["--mcpu=z13"] * (kernel.arch == "s390x"), kernel.vmlinux)
    compared = []
    for address, text in re.findall(r"^ *([0-9a-f]+):\s+(.*?)(?:\s+(?:<|[#@] |//).*)?$", listing, re.MULTILINE):
        operands = re.findall(ADDRESSES.get(kernel.arch, BRACKETED), text)
        if int(address, 16) in stores and operands:
            compared.append((text, int(operands[0] or "0", 0), stores[int(address, 16)][1]))
    figure("stores compared", len(compared))
    assert len(compared) > 1000
    assert [row for row in compared if row[1] != row[2]] == []

    # A compiler leaves no code that nothing leads to, so that shows a table that was not read, or not to its end.
    with_table = {function for function, _, *cases in rows["jump"] if len(cases) > 1}
    incomplete = with_table & {function for function, _ in rows["orphan"]}
    figure("functions with a jump table", len(with_table))
    figure("of those, with code that nothing leads to", len(incomplete))
    assert 10 * len(incomplete) <= len(with_table)
