"""The main job from symbols: the booted kernel must put each line at the entry of the function named."""

import json
import random
import re
import struct
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from harness import Kernel, Report, Run, Word, tool, xresolve
from test_verdicts import boot

SOURCES = ["vmlinux", "System.map"]
COPY = re.compile(r"\.?([A-Za-z_]\w*)((?:\.(?:isra|constprop|part|llvm)\.\d+)*)")
ELF_FUNCTION = re.compile(r"(?m)^ *\d+: (\w+) +\w+ FUNC .*?(?:<localentry>: (\d+)\].*)? (\S+)$")
TEXT_SECTION = re.compile(r"\] \.text +PROGBITS +(\w+) (\w+) (\w+)")
SYMBOL_ERROR = re.compile("not unique|Invalid probed address or symbol")


@dataclass
class Functions:
    """A kernel's functions, as System.map and readelf give them."""

    exact: dict[str, set[int]]  # the addresses that bear a name
    copies: dict[str, set[int]]  # those, and the compiler's copies of it
    local_entries: dict[int, int]


def code_address(kernel: Kernel, address: int) -> int:
    """Without the bit that marks Thumb code."""
    return address & ~1 if kernel.arch == "arm" else address


def needs_vmlinux(kernel: Kernel, source: str) -> bool:
    """System.map shows neither local entries nor ftrace sites, so xresolve may ask for vmlinux instead."""
    return source == "System.map" and kernel.arch in ("ppc64le", "riscv64")


@cache
def functions_of(kernel: Kernel) -> Functions:
    elf = ELF_FUNCTION.findall(tool("readelf", "-sW", kernel.vmlinux))
    typed = {name.lstrip(".") for _, _, name in elf}
    found = Functions(defaultdict(set), defaultdict(set), {int(at, 16): int(local) for at, local, _ in elf if local})
    for address, _, symbol in kernel.symbols:
        name = COPY.fullmatch(symbol)
        # __pfx_ and __cfi_ symbols are the padding before a function.
        if name and symbol.lstrip(".") in typed and not symbol.startswith(("__pfx_", "__cfi_")):
            found.copies[name[1]].add(code_address(kernel, address))
            if not name[2] and kernel.text.start <= address < kernel.text.stop:
                found.exact[name[1]].add(code_address(kernel, address))
    return found


def resolve(kernel: Kernel, source: str, specs: list[str], *options: Word) -> Run:
    arch = ["--arch", kernel.arch] if source == "System.map" else []
    return kernel.resolve(specs, "--no-inlines", *arch, *options, target=kernel.folder / source, status=(0, 1))


@cache
def text_of(kernel: Kernel) -> tuple[int, bytes]:
    """The address and contents of .text."""
    section = TEXT_SECTION.search(tool("readelf", "-SW", kernel.vmlinux))
    assert section
    address, offset, size = (int(field, 16) for field in section.groups())
    with kernel.vmlinux.open("rb") as file:
        file.seek(offset)
        return address, file.read(size)


def starts_with_thumb_mcount_call(kernel: Kernel, function: int) -> bool:
    """Whether it starts with `push {lr}; bl`. A probe on that push may oops, so the entry is past both."""
    start, text = text_of(kernel)
    if not start <= function <= start + len(text) - 6:
        return False
    push, high, low = struct.unpack_from("<3H", text, function - start)
    return bool(push == 0xB500 and high & 0xF800 == 0xF000 and low & 0xD000 == 0xD000)


def entry_offsets(kernel: Kernel, source: str, function: int, definition: str) -> set[int]:
    """How far past the symbol at `function` the kernel may place a probe on its entry."""
    if kernel.arch == "ppc64le":
        local = functions_of(kernel).local_entries.get(function, 0)
        # The kernel moves SYMBOL+0 on to the ftrace site, which is at most two instructions further.
        return {local, local + 4, local + 8} if definition.endswith("+0") else {local}
    if kernel.arch == "riscv64":
        return {0, 8}
    if source == "vmlinux" and kernel.has("THUMB2_KERNEL") and starts_with_thumb_mcount_call(kernel, function):
        return {6}
    return {0, 4} if kernel.has("X86_KERNEL_IBT") else {0}


def is_at_entry(kernel: Kernel, source: str, name: str, probe: Report) -> bool:
    address = code_address(kernel, int(probe["link_address"], 16))
    return any(address - function in entry_offsets(kernel, source, function, probe["definition"])
               for function in functions_of(kernel).copies[name])


def places_of(run: Run, names: list[str]) -> list[tuple[str, str]]:
    """The name that each line was asked for, and the line's place."""
    return [(names[int(index)], place) for index, place in re.findall(r"(?m)^p:probe/f(\d+)\w* (\S+)$", run.stdout)]


@pytest.mark.quick
def test_random_and_duplicated_names(kernel: Kernel, rng: random.Random,
                                     figure: Callable[[str, object], None]) -> None:
    # `sys_NAME` means a system call's entry, whatever has that name.
    exact = {name: found for name, found in functions_of(kernel).exact.items() if not name.startswith("sys_")}
    names = rng.sample(sorted(name for name in exact if len(exact[name]) == 1), 500)
    names += rng.sample(sorted(name for name in exact if len(exact[name]) > 1), 50)
    specs = [f"f{index}={name}" for index, name in enumerate(names)]
    printed = {source: places_of(resolve(kernel, source, specs), names) for source in SOURCES}
    # --force adds the lines that xresolve expects a refusal for. Even those must name their place well.
    forced = {source: places_of(resolve(kernel, source, specs, "--force"), names) for source in SOURCES}

    places = sorted({place for lines in [*printed.values(), *forced.values()] for _, place in lines})
    report = kernel.boot([f"p:probe/f{index} {place}" for index, place in enumerate(places)], enable=False)
    probes = dict(zip(places, report["probes"], strict=True))

    faults = [f"{place} is unknown or not unique" for place, probe in probes.items()
              if probe["pending"] or probe["errno"] in ("ENOENT", "EADDRNOTAVAIL")
              or SYMBOL_ERROR.search(" ".join(probe["error_log"]))]
    for source in SOURCES:
        accepted = [(name, place) for name, place in printed[source] if probes[place]["accepted"]]
        figure(f"from {source}", f"{len(printed[source])} lines printed, {len(accepted)} accepted")
        faults += [f"{source}: {name} gave {place}, which is at {probes[place]['place']}" for name, place in accepted
                   if not is_at_entry(kernel, source, name, probes[place])]
        counts = Counter(name for name, _ in forced[source])
        faults += [f"{source}: {name} has {len(exact[name])} symbols but {counts[name]} lines" for name in names
                   if counts[name] < len(exact[name])]
        if not needs_vmlinux(kernel, source) and len(accepted) < len(names) / 2:
            faults.append(f"{source}: only {len(accepted)} lines were accepted")
    assert not faults, "\n".join(faults)


@pytest.mark.kernels("ppc64le", "ppc64le-7.2")
def test_short_functions_keep_their_probes(kernel: Kernel, rng: random.Random) -> None:
    """From SYM+0 the kernel looks 16 bytes on for an ftrace site, and may find the next function's."""
    exact = functions_of(kernel).exact
    starts = {start for found in exact.values() for start in found}
    names = rng.sample(sorted(name for name, found in exact.items()
                              if len(found) == 1 and min(found) + 16 in starts and not name.startswith("sys_")), 60)
    lines = resolve(kernel, "vmlinux", [f"f{index}={name}{'%return' * (index % 2)}"
                                        for index, name in enumerate(names)]).lines
    plain = [f"p:plain/f{index} {name}+0" for index, name in enumerate(names)]
    verdicts = xresolve("lint", kernel.vmlinux, "--format=json", "-", stdin="\n".join(plain), status=(0, 1))
    probes = kernel.boot(lines + plain, enable=False)["probes"]
    assert len(lines) > 10
    for probe in probes[:len(lines)]:
        name = names[int(re.findall(r"/f(\d+)", probe["definition"])[0])]
        assert probe["accepted"] and is_at_entry(kernel, "vmlinux", name, probe), probe
    for name, probe, row in zip(names, probes[len(lines):], json.loads(verdicts.stdout)["lines"], strict=True):
        if probe["accepted"] and not is_at_entry(kernel, "vmlinux", name, probe):
            assert row["verdict"] == "unsafe", probe


def test_lines_fire(kernel: Kernel) -> None:
    cases: dict[str, tuple[str, list[Word]]] = {
        "plain": ("vfs_write", []),
        "anchored": ("vfs_write", ["--anchor", "_stext"]),
        "module": ("lo_ioctl", ["--with", kernel.module("loop")]),
    }
    runs = {}
    for source in SOURCES:
        for case, (function, options) in cases.items():
            event = f"{case}_{source.replace('.', '_')}"
            runs[source, f"probe/{event}"] = resolve(kernel, source, [f"{event}={function}"], *options)
    report = kernel.boot([line for run in runs.values() for line in run.lines], modules=["loop"],
                         run="echo hello >/tmp/file; losetup /dev/loop0 /tmp/file")
    fired = {probe["event"] for probe in report["probes"] if probe["hits"]}
    for (source, event), run in runs.items():
        if event not in fired:
            assert needs_vmlinux(kernel, source), (event, run, report["probes"])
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


@pytest.mark.kernels("s390x")
def test_more_lines_than_the_kernel_has_slots(kernel: Kernel) -> None:
    """arch/s390/kernel/kprobes.c keeps one page of instruction slots for probes in vmlinux."""
    many = xresolve(kernel.vmlinux, "_copy_*", status=1)
    assert "cannot hold all these lines at once" in many.stderr
    forced = xresolve("--force", kernel.vmlinux, "_copy_*", status=1)
    spare = [line for line in forced.lines if line not in set(many.lines)][-20:]
    accepted = [trial.accepted for trial in boot(kernel, {"printed": many.lines, "left out": spare})]
    assert len(many.lines) >= 4096 // 6
    assert accepted == [True] * len(many.lines) + [False] * 20
    assert "partly-refused" in xresolve("check", kernel.vmlinux, "-f", "-", stdin="_copy_*", status=1).stdout
    assert "cannot hold" not in xresolve(kernel.vmlinux, "--no-inlines", "tcp_*", "ip*").stderr
