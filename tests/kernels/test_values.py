"""A program with known values records exactly those, through uprobes, as gcc and clang build it."""

import re
from collections.abc import Callable
from pathlib import Path

import pytest
from harness import FIXTURES, ROOT, Kernel, tool
from recorded import Values, values_in

SOURCE = ROOT / "fixtures/values/program.c"
GCC = {
    "x86_64": "gcc", "i386": "gcc -m32", "arm64": "aarch64-linux-gnu-gcc-12",
    "arm": "arm-linux-gnueabihf-gcc-12 -marm", "ppc64le": "powerpc64le-linux-gnu-gcc-12",
    "ppc64": "powerpc64-linux-gnu-gcc-12", "s390x": "s390x-linux-gnu-gcc-12",
    "mips64el": "mips64el-linux-gnuabi64-gcc-12", "riscv64": "riscv64-linux-gnu-gcc-12 -mno-relax",
    "ppc32": "powerpc-linux-gnu-gcc-12", "mips": "mips-linux-gnu-gcc-12",  # Debian 12 has none for loongarch64
}


def line(mark: str) -> str:
    rows = SOURCE.read_text().splitlines()
    return f"program.c:{next(i for i, row in enumerate(rows, 1) if f'line: {mark} ' in row)}"


INTEGERS: Values = {"s8": -8, "u8": 200, "s16": -1600, "u16": 60000, "s32": -320000, "u32": 4000000000,
                    "word": -123456789, "truth": 1, "far_s8": -9, "far_s16": -1700, "far_s32": -330000}
WIDE: Values = {"before": 11, "big": -6000000002, "after": 12, "far_big": 0x1122334455667788}
REQUIRED: dict[str, Values] = {
    "integers s8 u8 s16 u16 s32 u32 word truth far_s8 far_s16 far_s32": INTEGERS,
    "integers far_text:string far_text[1] a=s32:u8 b=far_s32:u16 c=far_s16:x d=(short)word e=far_s8:u64":
        {"far_text_string": "far", "far_text": 97, "a": -320000 & 0xff, "b": -330000 & 0xffff,
         "c": -1700 & 0xffff, "d": 13035, "e": -9 & 0xff},
    f"{line('integers')} s32 u32 word far_s16 far_s32":
        {name: INTEGERS[name] for name in ("s32", "u32", "word", "far_s16", "far_s32")},
    "wide $params": WIDE,
    f"{line('wide')} big far_big": {"big": WIDE["big"], "far_big": WIDE["far_big"]},
    "wide%return result=$retval": {"result": -6000000001},
    "pointers node->id node->number node->next->head node->next->tail node->colour node->offset":
        {"id": 1, "number": -77, "head": 0x12, "tail": 0x34, "colour": 7, "offset": -5000000001},
    "pointers node->name:string node->next->label:string node->grid[1][2] row=node->grid[0] node->rest[1]":
        {"name": "first", "label": "last one", "grid": -6, "row": [1, 2, 3], "rest": 42},
    "pointers node->flags.first node->flags.second node->flags.wide node->flags.negative:u node->flags.huge":
        {"first": 5, "second": 21, "wide": 0x54321, "negative": -3 & 0x3f, "huge": 0x9876543210},
    "pointers node->packed.straddling node->packed.last node->packed.whole:u":
        {"straddling": 0x2345678a, "last": 99, "whole": -300 & 0xffff},
    "pointers ((struct node *)erased)->id *number text:ustring list:string[2] tail=&node->name[2]:string":
        {"id": -2, "number": 1234567, "text_ustring": "text", "list_string": ["one", "two"], "tail": "rst"},
    "pointers counter table[1] all=table first.next->name:string words[1]:string (*node).id $comm":
        {"counter": 1234567, "table": -20, "all": [10, -20, 30, 40], "name": "second", "words": "two",
         "id": 1, "arg7": "PROGRAM"},
    "pointers%return $retval->id $retval->name:string counter": {"id": -2, "name": "second", "counter": 1234567},
    "aggregates id.value following": {"value": 1000, "following": 13},
    "aggregates%return $retval": {"arg1": -13},
    "addressed stored": {"stored": 555},
    f"{line('addressed')} stored": {"stored": 555},
    f"{line('locals')} kept constant on_stack buffer:string doubled counter":
        {"kept": 31337, "constant": -42, "on_stack": 4242, "buffer_string": "buffer", "doubled": 200,
         "counter": 17},
    "inlined inner->name:string amount fixed": {"name": "first", "amount": -77777, "fixed": 9},
    f"{line('inlined')} inner->id amount": {"id": 1, "amount": -77777},
    "floating beside": {"beside": 14},
}
LOST = "optimised out|no longer held|not be stored yet|which end|delay slot|taken for something else"
# Whichever parameters $params offers, on any line, must have these values.
PARAMETERS: Values = INTEGERS | WIDE | {
    "id": 1000, "id_value": 1000, "pair_left": -1, "pair_right": 2, "following": 13, "stored": 555, "seed": 100,
    "amount": -77777, "fixed": 9, "passed": -77777, "beside": 14, "real": 0x3fe0000000000000}


def body_lines() -> list[str]:
    rows = SOURCE.read_text().splitlines()
    first = next(i for i, row in enumerate(rows, 1) if "void integers(" in row)
    last = next(i for i, row in enumerate(rows, 1) if "int main(" in row)
    return [f"program.c:{number}" for number in range(first, last)]


def programs(kernel: Kernel, folder: Path) -> dict[str, Path]:
    """DWARF 4 has the older form of bitfields and of location lists."""
    built = {"clang": FIXTURES / "values" / kernel.arch / "program"}
    for name, flags in (("gcc", "-O2 -gdwarf-5"), ("gcc4", "-O2 -gdwarf-4 -fPIE"), ("gcc0", "-O0 -g")):
        if kernel.arch not in GCC:
            break
        built[name] = folder / name
        tool(*GCC[kernel.arch].split(), *flags.split(), "-ffreestanding", "-fno-stack-protector", "-nostdlib",
             "-static", "-Wno-packed-bitfield-compat", "-Wl,-z,noexecstack", SOURCE, ROOT / "fixtures/guest/start.S",
             ROOT / "fixtures/guest/memory.c", "-o", built[name])
    return built


def test_known_values(kernel: Kernel, tmp_path: Path, figure: Callable[[str, object], None]) -> None:
    built = programs(kernel, tmp_path)
    lines: list[str] = []
    undescribed: set[tuple[str, int]] = set()
    machine = ("--arch", "mips32" if kernel.arch == "mips" else kernel.arch)
    for name, path in built.items():
        options = (*machine, "--target-path", f"/{name}")
        required = [f"{name}_{i}={spec}" for i, spec in enumerate(REQUIRED)]
        # Compilers lose track of a few values. Any other refusal is a failure.
        run = kernel.resolve(required, *options, target=path, status=(0, 1))
        lost = re.findall(rf"error: .*? \w+_(\d+)=.*(?:{LOST})", run.stderr)
        assert len(lost) == run.stderr.count("error: ") <= len(REQUIRED) // 3, run.stderr
        undescribed |= {(name, int(i)) for i in lost}
        lines += run.lines
    for name in sorted(built.keys() & {"gcc", "clang"}):
        sweep = [f"{name}_L{point.partition(':')[2]}={point} $params" for point in body_lines()]
        swept = kernel.resolve(sweep, *machine, "--target-path", f"/{name}", target=built[name], status=(0, 1)).lines
        lines += {row.partition(" ")[2]: row for row in swept if "=" in row}.values()
    show = "cd /sys/kernel/tracing; echo 0 >tracing_on; cat trace"
    report = kernel.boot(lines, files={f"/{name}": path for name, path in built.items()},
                         run="; ".join([*(f"/{name}" for name in built), show]))
    assert [p["definition"] for p in report["probes"] if not p["accepted"]] == []

    wrong, seen, checked = [], set(), 0
    for name, key, row in re.findall(r": (gcc\d?|clang)_(L?\d+)\w*: (.*)", report["run_output"]):
        got = values_in(row)
        if key.startswith("L"):
            got = {arg: value for arg, value in got.items() if arg in PARAMETERS}
            want = {arg: PARAMETERS[arg] for arg in got}
        else:
            want = {arg: name if value == "PROGRAM" else value
                    for arg, value in list(REQUIRED.values())[int(key)].items()}
            seen.add((name, int(key)))
        checked += len(want)
        if got != want:
            wrong.append(f"{name}_{key} {row.split()[0]}: {[(k, got.get(k)) for k in want if got.get(k) != want[k]]}")
    assert not wrong, "\n".join(wrong)
    assert seen == {(name, i) for name in built for i in range(len(REQUIRED))} - undescribed
    figure("specs that the DWARF cannot answer", sorted(undescribed))
    figure("values recorded and right", checked)


@pytest.mark.kernels("x86_64", "arm64", "arm", "ppc64", "s390x", "mips64el", "i386", "riscv64")
def test_a_result_is_right_or_refused(kernel: Kernel, tmp_path: Path, figure: Callable[[str, object], None]) -> None:
    built = {"clang": FIXTURES / "values" / kernel.arch / "results"}
    for name, flags in (("gcc", "-O2"), ("lto", "-O2 -flto")):
        built[name] = tmp_path / name
        tool(*GCC[kernel.arch].split(), *flags.split(), "-g", "-fno-stack-protector", "-nostdlib", "-static",
             "-Wl,-z,noexecstack", ROOT / "fixtures/values/results.c", ROOT / "fixtures/guest/start.S",
             "-o", built[name])
    functions = ("dropped", "specialised", "plain", "compared", "stored", "passed_on", "pointed_to")
    lines = [line for name, path in built.items() for line in kernel.resolve(
        (f"{name}_{function}={function}%return result=$retval" for function in functions),
        "--target-path", f"/{name}", target=path, status=1).lines]
    report = kernel.boot(lines, files={f"/{name}": path for name, path in built.items()},
                         run="; ".join([*(f"/{name}" for name in built), "cat /sys/kernel/tracing/trace"]))
    results = dict(re.findall(r": (\w+?)(?:__return)?(?:_\d+)?: .* result=(\S+)", report["run_output"]))
    assert set(results.values()) == {"7007"}, results
    assert results.keys() >= {f"{name}_{function}" for name in built for function in ("plain", "pointed_to")}
    figure("kept results that are refused", sorted(
        {f"{name}_{function}" for name in built for function in functions[2:]} - results.keys()))
