"""$params on random functions: how often it is complete, and whether BTF and DWARF agree."""

import random
import re
import subprocess
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path

import pytest
from harness import PEER_SAMPLE, TOOLS, Kernel, tool
from list_dwarf import list_dwarf

Args = dict[str, str]  # name -> fetch:type


@cache
def functions(kernel: Kernel) -> dict[str, list[str]]:
    """The parameters of each function that has some, a name of its own and no clone."""
    at = {name: address for address, _, name in kernel.symbols}
    names = [name.removeprefix(".") for address, kind, name in kernel.symbols
             if kind in "tT" and at["_stext"] <= address < at["_etext"]]
    stems = Counter(name.partition(".")[0] for name in names if ".cold" not in name)
    plain = {name for name in names if stems[name] == 1 and "sys_" not in name}
    rows = list_dwarf("functions", kernel.vmlinux)
    bodies = Counter(row[0] for row in rows)
    return {name: rest for name, *rest in rows if rest and name in plain and bodies[name] == 1}


def sample(kernel: Kernel, rng: random.Random, count: int) -> list[str]:
    return rng.sample(sorted(functions(kernel)), count)


def entry_args(lines: list[str]) -> dict[str, Args]:
    """For each symbol, the arguments of the line that is nearest to its start."""
    found = (re.match(r"\S+ \.?(\w+)\+(\d+)(.*)", line) for line in lines)
    rows = sorted((int(m[2]), m[1], m[3]) for m in found if m)
    return {name: dict(arg.split("=", 1) for arg in args.split()) for _, name, args in reversed(rows)}


def our_args(kernel: Kernel, names: list[str], *options: str | Path,
             target: Path | None = None) -> tuple[dict[str, Args], str]:
    run = kernel.resolve([f"{name} $params" for name in names], "--force", "--no-inlines", *options,
                         target=target, status=(0, 1))
    # A function that shares its name with data is written as an offset from _stext.
    lines = [re.sub(r"/(\w+) _stext", r"/\1 \1", line) for line in run.lines]
    return entry_args(lines), run.stderr


def perf_args(kernel: Kernel, name: str) -> Args:
    run = subprocess.run([newest_perf(), "probe", "-k", kernel.vmlinux, "-D", f"{name} $params"],
                         capture_output=True, text=True, check=False)
    return entry_args(run.stdout.splitlines()).get(name, {})


@cache
def newest_perf() -> str:
    return tool(TOOLS / "get-perf").strip()


def has_all(parameters: list[str], args: Args) -> bool:
    """A value that takes several arguments has a suffix on each. perf marks a missing one with a constant."""
    real = [name for name, fetch in args.items() if "deade12d" not in fetch]
    return all(any(name == wanted[:32] or name.startswith(f"{wanted}_") for name in real)
               for wanted in parameters)


def test_share(kernel: Kernel, rng: random.Random, figure: Callable[[str, object], None]) -> None:
    names = sample(kernel, rng, 300)
    ours, said = our_args(kernel, names)
    short = [name for name in names if not has_all(functions(kernel)[name], ours.get(name, {}))]
    compared = names[:PEER_SAMPLE]
    figure("complete of 300, xresolve", len(names) - len(short))
    figure(f"complete of the first {len(compared)}", {
        "xresolve": len(set(compared) - set(short)),
        "perf": sum(has_all(functions(kernel)[name], perf_args(kernel, name)) for name in compared)})
    assert [name for name in short if f"{name} $params: left out" not in said] == []
    assert len(short) <= len(names) // (4 if kernel.has("LTO_CLANG") else 50)  # LTO drops unused parameters


def difference(dwarf: str, btf: str) -> str | None:
    """The known cause, if there is one."""
    (dwarf_fetch, dwarf_type), (btf_fetch, btf_type) = dwarf.split(":"), btf.split(":")
    if dwarf_fetch == btf_fetch and (dwarf_type, btf_type) in (("s8", "x8"), ("s32", "x32")):
        return "this pahole records no sign for char or enum"
    if dwarf_fetch.startswith("\\"):
        return "DWARF gives a constant"
    return None


@pytest.mark.kernels("x86_64", "x86_64-6.12", "arm64", "riscv64")
def test_btf_agrees_with_dwarf(kernel: Kernel, rng: random.Random, tmp_path: Path,
                               figure: Callable[[str, object], None]) -> None:
    section = re.search(r" \.BTF +\w+ +\w+ (\w+) (\w+)", tool("llvm-readelf-19", "-SW", kernel.vmlinux))
    assert section
    with kernel.vmlinux.open("rb") as file:
        file.seek(int(section[1], 16))
        (tmp_path / "btf").write_bytes(file.read(int(section[2], 16)))
    names = sample(kernel, rng, 1100)
    from_dwarf, _ = our_args(kernel, names)
    from_btf, said = our_args(kernel, names, "--arch", kernel.arch, "--with", tmp_path / "btf",
                              target=kernel.system_map)
    assert [name for name in names if name not in from_btf and f"{name} $params: " not in said] == []
    both = [name for name in names if name in from_btf][:1000]
    assert len(both) == 1000
    outcomes: Counter[str] = Counter()
    for name in both:
        dwarf, btf = from_dwarf[name], from_btf[name]
        if dwarf == btf:
            outcomes["identical"] += 1
        elif list(dwarf.values()) == list(btf.values()):
            outcomes["BTF has the parameter names of another declaration"] += 1
        elif btf.items() < dwarf.items() and f"{name} $params: left out" in said:
            outcomes["BTF alone leaves a place uncertain, and says so"] += 1
        else:
            causes = {difference(dwarf[arg], btf[arg]) for arg in dwarf.keys() & btf.keys()
                      if dwarf[arg] != btf[arg]}
            assert dwarf.keys() == btf.keys() and None not in causes, f"{name}: {dwarf} {btf}"
            outcomes[str(min(causes))] += 1
    figure("BTF against DWARF", dict(outcomes))


@pytest.mark.kernels("x86_64", "x86_64-6.12", "arm64", "riscv64")
def test_split_btf_agrees_with_dwarf(kernel: Kernel, tmp_path: Path) -> None:
    """The members are those of the module's own struct, and of one in vmlinux."""
    specs = ["lo_ioctl cmd bdev->bd_disk->disk_name:string",
             "lo_ioctl ((struct loop_device *)bdev->bd_disk->private_data)->lo_number", "lo_ioctl%return $retval"]
    stripped = tmp_path / "loop.ko"
    tool("llvm-objcopy-19", "--strip-debug", kernel.debug_module("loop"), stripped)
    assert ".BTF" in tool("llvm-readelf-19", "-S", stripped)
    from_dwarf = kernel.resolve(specs, "--force", "--with", kernel.debug_module("loop"), status=(0, 1)).lines
    from_btf = kernel.resolve(specs, "--force", "--with", stripped, status=(0, 1)).lines
    assert len(from_btf) == len(specs) and from_btf == from_dwarf
