"""`decode` on what a booted kernel prints: a warning and a panic in a module, a stack trace and kprobe events."""

import json
import lzma
import re
import struct
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from harness import TOOLS, Kernel, tool, xresolve

PROBES = """\
?connect=tcp_connect port=sk->__sk_common.skc_dport to=sk->__sk_common.skc_daddr end=sk->sk_destruct \
own=sk->sk_destruct:symbol
?drop=sk_skb_reason_drop reason || drop=kfree_skb_reason reason
opened=do_sys_openat2%return $retval
?absent=security_task_kill cred user=cred->uid.val
sent={module.probed}
"""
# The panic comes last, and prints the KASLR offset where there is one.
WORKLOAD = """
cd /sys/kernel/tracing
ifconfig lo up; nc 127.0.0.1 8080; cat /no-such-file; kill -0 1
echo stacktrace:1 >events/probe/sent/trigger
{module.workload}
echo 0 >tracing_on; echo 1 >options/sym-offset; echo 1 >options/sym-addr
exec >/dev/console 2>&1
cat /proc/version; grep -v 'opened.*=[0-9]' trace; head -n 2000 /proc/kallsyms | grep -m 1 ' _stext$'
rmmod {module.name}; dmesg -n 8
insmod /vfree.ko; rmmod {module.name}; insmod /panic.ko
"""
FRAME = re.compile(r"(?<!['\w.])([\w.]+)\+0x(\w+)/0x(\w+)(?: \[(\w+)\])?")
# The kernel's own words for an address that is no return address.
COUNTER = re.compile(r"RIP:|EIP:|pc :|PC is at|NIP |epc *:|ERA:|\(P\)|: \w+: \((?!.*<-)")

SHF_EXECINSTR = 4

Chain = list[tuple[str, str, int]]  # function, file and line, innermost first
Line = dict[str, Any]


@dataclass
class Module:
    name: str
    probed: str
    workload: str  # reaches `probed`
    caller: str  # runs as the module loads
    callee: str


DUMMY = Module("dummy", "dummy_xmit", "ifconfig dummy0 10.1.0.1; ping -c 1 -w 1 10.1.0.2", "dummy_setup", "ether_setup")
LOOP = Module("loop", "lo_release", "cat /dev/loop0", "loop_init", "__register_blkdev")


def module_of(kernel: Kernel) -> Module:
    """The first loads faster, but the kernels that are built here lack it."""
    return DUMMY if any((kernel.folder / "modules").glob("dummy.ko*")) else LOOP


def miswired(kernel: Kernel, callee: str, folder: Path) -> Path:
    """The module, calling another function as it loads. Its code and DWARF stay as they are."""
    module = module_of(kernel)
    path = kernel.module(module.name)
    data = path.read_bytes() if path.suffix == ".ko" else lzma.decompress(path.read_bytes())
    data = data.removesuffix(b"~Module signature appended~\n").replace(b"__version", b"__unknown")  # loads it by force
    before, name, after = data.rpartition(f"{module.callee}\0".encode())
    (folder / f"{callee}.ko").write_bytes(before + callee.encode().ljust(len(name), b"\0") + after)
    return folder / f"{callee}.ko"


@dataclass
class Boot:
    files: list[str | Path]  # the target, as options
    text: str
    lines: list[Line]

    def decode(self, text: str, *options: str | Path, status: int = 0) -> list[Line]:
        run = xresolve("decode", "--format=json", *self.files, *options, stdin=text, status=status)
        return [json.loads(line) for line in run.lines]

    def values(self, event: str) -> list[dict[str, Any]]:
        return [{value["name"]: value for value in line["values"]} for line in self.lines if line.get("event") == event]


@pytest.fixture(scope="module")
def boot(kernel: Kernel, tmp_path_factory: pytest.TempPathFactory) -> Boot:
    module, folder = module_of(kernel), tmp_path_factory.mktemp("decode")
    probes, console = folder / "probes", folder / "console"
    files: list[str | Path] = [kernel.vmlinux, "--with", kernel.module(module.name),
                               "--with", kernel.debug_module(module.name)]
    probes.write_text(PROBES.format(module=module))
    definitions = xresolve(*files, "-f", probes, status=(0, 1)).stdout
    modules = [f"--file={miswired(kernel, callee, folder)}:/{callee}.ko" for callee in ("vfree", "panic")]
    done = subprocess.run([TOOLS / "boot-probes", kernel.folder, "-", f"--module={module.name}", *modules,
                           f"--run={WORKLOAD.format(module=module)}", f"--save-console={console}"],
                          input=definitions, capture_output=True, text=True, errors="replace", check=False)
    assert "the kernel crashed" in done.stderr, done.stderr
    booted = Boot(files, console.read_text(errors="replace"), [])
    booted.lines = booted.decode(booted.text, "-f", probes)
    return booted


def symbolized(file: Path, addresses: list[int]) -> list[Chain]:
    answers = tool("llvm-symbolizer-19", "--output-style=JSON", "--functions=short", "-e", file,
                   stdin="".join(f"{address:#x}\n" for address in addresses))
    return [[(frame["FunctionName"], Path(frame["FileName"]).name, frame["Line"]) for frame in answer["Symbol"]]
            for answer in map(json.loads, answers.splitlines())]


def narrowed(kernel: Kernel, address: int) -> int:
    """A 32-bit MIPS map has its addresses sign-extended."""
    return address & 0xffffffff if kernel.arch == "mips" else address


def chain(place: Line) -> Chain:
    return [(frame["function"], Path(frame["file"] or "").name, frame["line"] or 0) for frame in place["frames"]]


def laid_out(module: Path, folder: Path) -> Path:
    """With an address for each section of code: they all start at 0, and llvm-symbolizer would confuse them."""
    data = bytearray(module.read_bytes().replace(b".debug_aranges\0", b".debug_ignored\0"))  # read unrelocated
    order, word = "<>"[data[5] - 1], "IQ"[data[4] - 1]
    *_, table, _, _, _, _, size, count = struct.unpack_from(f"{order}16xHHI3{word}I5H", data)
    for index in range(count):
        name, kind, flags = struct.unpack_from(f"{order}II{word}", data, table + index * size)
        if flags & SHF_EXECINSTR:
            struct.pack_into(f"{order}II2{word}", data, table + index * size, name, kind, flags, index << 16)
    (folder / module.name).write_bytes(data)
    return folder / module.name


def printed_frames(boot: Boot) -> Iterator[tuple[Line, Line, re.Match[str]]]:
    for line in boot.lines:
        for found in FRAME.finditer(line["text"].partition(" own=")[0]):
            yield line, next(place for place in line["places"] if found[1] in place["text"]), found


def test_frames_agree_with_llvm_symbolizer(kernel: Kernel, boot: Boot, tmp_path: Path,
                                           figure: Callable[[str, object], None]) -> None:
    module = module_of(kernel)
    placed = laid_out(kernel.debug_module(module.name), tmp_path)
    module_rows = [row.split() for row in tool("llvm-nm-19", "--defined-only", placed).splitlines()]
    files = {None: (kernel.vmlinux, [(narrowed(kernel, address), name) for address, _, name in kernel.symbols]),
             module.name: (placed, [(int(row[0], 16), row[-1]) for row in module_rows])}
    step = 8 if kernel.arch.startswith("mips") else 1  # over the delay slot too
    compared = Counter[str | None]()
    for owner, (file, symbols) in files.items():
        uses, starts = Counter(name for _, name in symbols), {name: address for address, name in symbols}
        asked = []
        for line, place, found in printed_frames(boot):
            if found[4] == owner and uses[found[1]] == 1:
                assert "problem" not in place, line
                assert not (COUNTER.search(line["text"]) and place["return"]), line
                address = starts[found[1]] + int(found[2], 16)
                if kernel.name == "arm-thumb2":
                    address = (starts[found[1]] & ~1) + (int(found[2], 16) & ~1)
                asked.append((place, address - step * place["return"]))
        for (place, _), want in zip(asked, symbolized(file, [address for _, address in asked]), strict=True):
            # Assembly has no one name, and the padding ahead of an entry is no function to llvm-symbolizer.
            if want[0][0] and want[0][2] and not want[-1][1].endswith(".S"):
                assert chain(place) == want, place
                compared[owner] += 1
    figure("frames that agree", f"{compared.total()}, {compared[module.name]} of them in a module")
    assert compared[None] >= 8
    assert compared[module.name] >= 2


def test_a_return_address_is_put_on_its_call(kernel: Kernel, boot: Boot) -> None:
    """These functions are in the traces only as callers."""
    frames = [place for line in boot.lines for place in line["places"] if place["reliable"] and "problem" not in place]
    for name in ("dummy_setup", "alloc_netdev_mqs", "do_one_initcall", "do_init_module"):
        assert {place["return"] for place in frames if place["symbol"].lstrip(".") == name} <= {True}, name
    assert any(place["return"] and place["frames"][-1]["function"] == module_of(kernel).caller
               for place in frames if place["module"])


def test_a_warning_is_on_the_line_that_it_names(kernel: Kernel, boot: Boot) -> None:
    line = next(line for line in boot.lines if "WARNING:" in line["text"] and "vmalloc.c" in line["text"])
    named = re.search(r"mm/vmalloc\.c:(\d+)", line["text"])
    assert named
    if line["places"][0]["module"]:
        pytest.skip("vfree ends in a jump to the warning, which so names its caller")
    if line["places"][0]["return"] and kernel.has("CC_OPTIMIZE_FOR_SIZE"):
        pytest.skip("two warnings may share one call, which has the line of only one")
    counters = [line, *(other for other in boot.lines[line["line"]:line["line"] + 8] if "PSW" in other["text"])]
    # Of a macro's two lines, clang's __LINE__ is the second and its DWARF has the first.
    want = ("vmalloc.c", int(named[1]) - kernel.has("CC_IS_CLANG"))
    for counter in counters:
        assert want in [frame[1:] for frame in chain(counter["places"][0])], counter


def test_raw_addresses_follow_kaslr(kernel: Kernel, boot: Boot, figure: Callable[[str, object], None]) -> None:
    """The trace again, as a kernel without kallsyms would print it."""
    running = re.search(r"(?m)^(\w+) T _stext", boot.text)
    assert running
    shift = int(running[1], 16) - narrowed(kernel, kernel.text.start)
    figure("KASLR offset", hex(shift))
    pairs = [(found[1], line) for line in boot.lines
             if (found := re.search(r"\+\w+/\w+ <(\w+)>", line["text"])) and line["places"][0].get("return")
             and not line["places"][0]["module"]]
    if not pairs:
        pytest.skip("this kernel's tracer prints no frame of vmlinux")
    raw = "".join(f" [<{address}>]\n" for address, _ in pairs)
    want = [chain(line["places"][0]) for _, line in pairs]
    sources: dict[str, tuple[str, list[str]]] = {"option": ("", [f"--kaslr-offset={shift:#x}"]),
                                                 "frame": (pairs[0][1]["text"] + "\n", [])}
    panic = re.search(r".*Kernel (?:Offset:|relocated by) (\w+).*\n", boot.text)
    if panic and int(panic[1].replace("disabled", "0"), 16) == shift:
        sources["panic"] = (panic[0], [])
    elif panic:  # MIPS hashes it, and i386 denies it: these must count for nothing
        assert kernel.arch in ("mips64el", "mips", "i386")
        raw += panic[0]
    figure("sources of the offset", ", ".join(sources))
    for name, (after, options) in sources.items():
        assert [chain(line["places"][0]) for line in boot.decode(raw + after, *options)[:len(pairs)]] == want, name
    if shift:
        assert {line["places"][0].get("problem") for line in boot.decode(raw)[:len(pairs)]} == {"unknown-shift"}


def test_values_are_shown_by_their_types(kernel: Kernel, boot: Boot) -> None:
    if kernel.name == "riscv64":
        pytest.skip("this kernel records no values for kprobes")
    assert "-ENOENT" in [values["arg1"]["meaning"] for values in boot.values("opened__return")]
    if kernel.has("SECURITY"):
        (absent,) = boot.values("absent")
        assert (absent["cred"]["stale"], absent["user"]["stale"]) == (False, True)
    if not kernel.has("INET"):
        return
    (connect,) = boot.values("connect")
    assert [connect[name]["meaning"] for name in ("port", "to")] == ["8080", "127.0.0.1"]
    assert connect["end"]["meaning"] == connect["own"]["recorded"].partition("+")[0]  # as the kernel names it
    if not kernel.release.startswith("5.10"):
        assert "SKB_DROP_REASON_NO_SOCKET" in [values["reason"]["meaning"] for values in boot.values("drop")]


def test_a_log_of_another_build_fails(kernel: Kernel, boot: Boot) -> None:
    frames = next(f"{line}\n" for line in boot.text.splitlines() if "do_one_initcall+" in line)
    heading = next(line for line in boot.text.splitlines() if " Comm: " in line)
    banner = next(line for line in boot.text.splitlines() if "Linux version" in line)
    for text in (banner.replace(" #", " #9") + "\n" + frames,
                 heading.replace(kernel.release, kernel.release + "+") + "\n" + frames,
                 frames + re.sub(r"(do_one_initcall\+\w+/0x)", r"\g<1>1", frames)):
        places = [place for line in boot.decode(text, status=1) for place in line["places"]
                  if "do_one_initcall" in place["text"]]
        assert {place.get("problem") for place in places} == {"other-build"}, text
