"""The main job from symbols: the booted kernel must put each line at the entry of the function named."""

import random
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from harness import Kernel, Report, Run, Word, tool, xresolve

SOURCES = ["vmlinux", "System.map"]
COPY = re.compile(r"\.?([A-Za-z_]\w*)((?:\.(?:isra|constprop|part|llvm)\.\d+)*)")
ELF_FUNCTION = re.compile(r"(?m)^ *\d+: (\w+) +\w+ FUNC .*?(?:<localentry>: (\d+)\].*)? (\S+)$")
SYMBOL_ERROR = re.compile("not unique|Invalid probed address or symbol")
# Where System.map cannot show the offset at which a probe fires.
NEEDS_VMLINUX = {"ppc64le", "riscv64"}


@dataclass
class Functions:
    """A kernel's functions, as System.map and readelf give them."""

    exact: dict[str, set[int]]  # the addresses that bear a name
    copies: dict[str, set[int]]  # those, and the compiler's copies of it
    local_entries: dict[int, int]


@cache
def functions_of(kernel: Kernel) -> Functions:
    elf = ELF_FUNCTION.findall(tool("readelf", "-sW", kernel.vmlinux))
    typed = {name.lstrip(".") for _, _, name in elf}
    bounds = {name: address for address, _, name in kernel.symbols if name in ("_stext", "_etext")}
    found = Functions(defaultdict(set), defaultdict(set), {int(at, 16): int(local) for at, local, _ in elf if local})
    for address, _, symbol in kernel.symbols:
        name = COPY.fullmatch(symbol)
        # __pfx_ and __cfi_ symbols are the padding before a function.
        if name and symbol.lstrip(".") in typed and not symbol.startswith(("__pfx_", "__cfi_")):
            found.copies[name[1]].add(address & ~1 if kernel.arch == "arm" else address)
            if not name[2] and bounds["_stext"] <= address < bounds["_etext"]:
                found.exact[name[1]].add(address & ~1 if kernel.arch == "arm" else address)
    return found


def resolve(kernel: Kernel, source: str, specs: list[str], *options: Word) -> Run:
    arch = ["--arch", kernel.arch] if source == "System.map" else []
    return kernel.resolve(specs, "--no-inlines", *arch, *options, target=kernel.folder / source, status=(0, 1))


def entry_offsets(kernel: Kernel, function: int, definition: str) -> set[int]:
    """How far past the symbol at `function` the kernel may place a probe on its entry."""
    if kernel.arch == "ppc64le":
        local = functions_of(kernel).local_entries.get(function, 0)
        # The kernel moves SYMBOL+0 on to the ftrace site, which is at most two instructions further.
        return {local, local + 4, local + 8} if definition.endswith("+0") else {local}
    if kernel.arch == "riscv64":
        return {0, 8}
    return {0, 4} if kernel.has("X86_KERNEL_IBT") else {0}


def is_at_entry(kernel: Kernel, name: str, probe: Report) -> bool:
    address = int(probe["link_address"], 16)
    address &= ~1 if kernel.arch == "arm" else ~0
    return any(address - function in entry_offsets(kernel, function, probe["definition"])
               for function in functions_of(kernel).copies[name] if 0 <= address - function <= 16)


@pytest.mark.parametrize("source", [pytest.param("vmlinux", marks=pytest.mark.quick), "System.map"])
def test_random_and_duplicated_names(kernel: Kernel, source: str, rng: random.Random,
                                     figure: Callable[[str, object], None]) -> None:
    exact = functions_of(kernel).exact
    unique = sorted(name for name in exact if len(exact[name]) == 1)
    duplicated = sorted(name for name in exact if len(exact[name]) > 1)
    names = rng.sample(unique, 500) + rng.sample(duplicated, min(50, len(duplicated)))
    specs = [f"f{index}={name}" for index, name in enumerate(names)]

    def name_of(line: str) -> str:
        return names[int(re.findall(r"/f(\d+)", line)[0])]

    # Forced lines are those that xresolve expects a refusal for; even they must name their place well.
    printed = resolve(kernel, source, specs, "--max-probes=1000").lines
    forced = resolve(kernel, source, specs, "--max-probes=1000", "--force")
    held_back = [line for line in forced.lines if line not in printed]
    probes = kernel.boot(printed + [line.replace(":probe/", ":forced/") for line in held_back], enable=False)["probes"]
    accepted = [probe for probe in probes[:len(printed)] if probe["accepted"]]
    figure(f"from {source}", f"{len(names)} names, {len(printed)} lines printed, {len(accepted)} accepted, "
                             f"{len(held_back)} held back")

    assert [probe["definition"] for probe in probes
            if probe["pending"] or probe["errno"] in ("ENOENT", "EADDRNOTAVAIL")
            or SYMBOL_ERROR.search(" ".join(probe["error_log"]))] == []
    assert [(name_of(probe["definition"]), probe["definition"], probe["place"]) for probe in accepted
            if not is_at_entry(kernel, name_of(probe["definition"]), probe)] == []

    lines_for = defaultdict(int)
    for line in forced.lines:
        lines_for[name_of(line)] += 1
    assert [name for name in names if lines_for[name] < len(exact[name])] == []
    if source == "System.map" and kernel.arch in NEEDS_VMLINUX:
        assert "vmlinux" in forced.stderr
    else:
        assert len(accepted) > len(names) / 2


@pytest.mark.parametrize("source", SOURCES)
def test_lines_fire(kernel: Kernel, source: str) -> None:
    runs = {
        "plain": resolve(kernel, source, ["plain=vfs_write"]),
        "anchored": resolve(kernel, source, ["anchored=vfs_write"], "--anchor", "_stext"),
        "module": resolve(kernel, source, ["module=lo_ioctl"], "--with", kernel.module("loop")),
    }
    report = kernel.boot([line for run in runs.values() for line in run.lines], modules=["loop"],
                         run="echo hello >/tmp/file; losetup /dev/loop0 /tmp/file")
    fired = {probe["event"] for probe in report["probes"] if probe["hits"]}
    for event, run in runs.items():
        if f"probe/{event}" not in fired:
            assert source == "System.map" and kernel.arch in NEEDS_VMLINUX, (run, report["probes"])
            assert "vmlinux" in run.stderr


def test_unusable_input_is_refused_with_its_cause(kernel: Kernel, tmp_path: Path) -> None:
    with kernel.vmlinux.open("rb") as whole:
        (tmp_path / "a").write_bytes(whole.read(1 << 20))
    (tmp_path / "b").touch()
    (tmp_path / "c").mkdir()
    (tmp_path / "c/notes.txt").write_text("no kernel here\n")
    (tmp_path / "d").write_text("ffffffffffffffff B The real System.map is in the linux-image-<version>-dbg package\n")
    for args, cause in [
        ([tmp_path / "a"], "truncated|cut short"),
        ([tmp_path / "b"], "empty"),
        ([tmp_path / "c"], "folder"),
        (["--arch", "sparc64", kernel.vmlinux], "sparc64"),
        (["--arch", kernel.arch, tmp_path / "d"], "placeholder.*-dbg"),
    ]:
        run = xresolve(*args, "vfs_write", status=2)
        assert run.stdout == ""
        assert str(args[-1]) in run.stderr
        assert re.search(cause, run.stderr.replace(str(args[-1]), ""))
