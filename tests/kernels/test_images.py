"""Boot images alone: the recovered symbols are the guest's, and lines made from them fire."""

import gzip
import json
import lzma
import random
import struct
import subprocess
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import BUILD, Kernel, Report, Run, Word, tool, xresolve

Row = tuple[int, bool, str]  # address, whether it is code, name
FUNCTIONS = ["vfs_write", "vfs_read", "do_sys_openat2", "kernel_clone"]
BTF_SPEC = "written=vfs_write count file->f_flags"
# Seven bytes, to a file opened O_WRONLY | O_APPEND.
WORKLOAD = "echo abcdef >>/tmp/file; cat /tmp/file >/dev/null"
O_ACCMODE, O_WRONLY, O_APPEND = 0o3, 0o1, 0o2000
RECORDS_NO_EVENTS = {"riscv64"}  # its kprobes count hits, but the ring buffer drops their records


def recovered(image: Path) -> Counter[Row]:
    rows = map(str.split, tool(BUILD / "tests/kernels/print_symbols", image).splitlines())
    return Counter((int(address, 16), kind == "code", name) for address, kind, name in rows)


@pytest.fixture(scope="module")
def image(kernel: Kernel, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The kernel's image, without the symbol table that those for PowerPC and 32-bit MIPS keep."""
    if not kernel.arch.startswith("ppc") and kernel.arch != "mips":
        return kernel.image
    stripped = tmp_path_factory.mktemp("image") / "image"
    tool("mips-linux-gnu-strip" if kernel.arch == "mips" else "eu-strip", "-o", stripped, kernel.image)
    return stripped


@dataclass
class Guest:
    report: Report
    kallsyms: Path
    run: Run


GUESTS: dict[str, Guest] = {}  # pytest leaves a kernel and returns to it, which would boot it again


@pytest.fixture
def guest(kernel: Kernel, image: Path, tmp_path: Path) -> Guest:
    if kernel.name not in GUESTS:
        run = kernel.resolve(FUNCTIONS + [BTF_SPEC] * kernel.has("DEBUG_INFO_BTF"), target=image)
        report = kernel.boot(run.lines, f"--save-kallsyms={tmp_path / 'kallsyms'}", run=WORKLOAD)
        GUESTS[kernel.name] = Guest(report, tmp_path / "kallsyms", run)
    return GUESTS[kernel.name]


def test_symbols_equal_the_guests(image: Path, guest: Guest, figure: Callable[[str, object], None]) -> None:
    shift = int(guest.report["kaslr_shift"], 16)
    rows = [row for row in map(str.split, guest.kallsyms.read_text().splitlines()) if len(row) == 3]
    # A weak function's descriptor has the same letter as its code, whose name has a dot in front.
    descriptors = {name[1:] for _, kind, name in rows if kind in "wW" and name.startswith(".")}
    listed = Counter((int(address, 16) - (0 if kind == "A" else shift),
                      kind in "tT" or (kind in "wW" and name not in descriptors), name)
                     for address, kind, name in rows)
    assert recovered(image) == listed
    figure("symbols equal to the guest's", listed.total())


def test_lines_are_accepted_and_fire(guest: Guest) -> None:
    probes = guest.report["probes"]
    assert len(probes) == len(guest.run.lines) > 0
    assert [probe["listed_as"] for probe in probes if not (probe["accepted"] and probe["hits"])] == []


@pytest.mark.kernels("x86_64", "x86_64-6.12", "arm64", "riscv64")
def test_btf_gives_arguments(kernel: Kernel, guest: Guest) -> None:
    probe = guest.report["probes"][-1]
    assert probe["event"] == "probe/written"
    if kernel.name in RECORDS_NO_EVENTS:
        assert probe["accepted"]
        assert guest.run.lines[-1:] == kernel.resolve([BTF_SPEC]).lines  # as DWARF has it
        return
    records = [dict(word.split("=") for word in row.split() if "=" in word) for row in probe["trace"]]
    flags = [int(record["f_flags"], 0) for record in records if int(record["count"], 0) == len("abcdef\n")]
    assert O_WRONLY | O_APPEND in [value & (O_ACCMODE | O_APPEND) for value in flags]


def test_saved_kallsyms_is_taken_with_its_image(kernel: Kernel, image: Path, guest: Guest) -> None:
    alone = kernel.resolve(["vfs_write"], target=image)
    assert kernel.resolve(["vfs_write"], "--with", guest.kallsyms, target=image).lines == alone.lines


def test_info_agrees_with_vmlinux(kernel: Kernel, image: Path) -> None:
    alone, vmlinux = (json.loads(xresolve("info", "--format=json", file).stdout)
                      for file in (image, kernel.vmlinux))
    assert alone["release"] == kernel.release
    assert alone["build-id"] in tool("readelf", "--notes", kernel.vmlinux).split()
    for key in ("arch", "banner", "btf-size"):
        assert alone[key] == vmlinux[key]
    assert alone["code"] == str(image)
    assert (alone["btf-size"] is not None) == kernel.has("DEBUG_INFO_BTF")
    assert (alone["config"] is not None) == kernel.has("IKCONFIG")


def test_relocated_tables_refuse_what_vmlinux_refuses(kernel: Kernel, image: Path, rng: random.Random) -> None:
    names = Counter(name for _, _, name in kernel.symbols)
    functions = [name for _, kind, name in kernel.symbols if kind in "tT" and names[name] == 1]
    lines = "".join(f"p:a/b{number} {name}+{rng.choice((0, 8))}\n"
                    for number, name in enumerate(rng.sample(functions, 2000)))

    def verdicts(*target: Word) -> list[str]:
        rows = xresolve("lint", *target, "-", stdin=lines, status=1).lines
        return [row.split()[1].replace("unsafe", "reject") for row in rows]  # either keeps the line out

    want = verdicts(kernel.vmlinux)
    assert {"accept", "reject"} <= set(want)
    assert verdicts("--with", kernel.system_map, image) == want
    # Without the bounds of its tables an image may be unable to tell, but it must not be wrong.
    assert all(got in (right, "unknown") for got, right in zip(verdicts(image), want, strict=True))


def test_places_equal_those_of_vmlinux(kernel: Kernel, image: Path, rng: random.Random,
                                       figure: Callable[[str, object], None]) -> None:
    # Only DWARF can tell whose clone `name.part.0` is.
    code = [(address, name) for address, kind, name in kernel.symbols if kind in "tT"]
    families = Counter(name.lstrip(".").partition(".")[0] for _, name in code)
    functions = [name for address, name in code if address in kernel.text and families[name.lstrip(".")] == 1]
    specs = [f"{name}+0" for name in rng.sample(functions, 1000)]

    def places(*options: Word, target: Path) -> set[str]:
        run = kernel.resolve(specs, "--max-probes=1000", "--no-inlines", *options, target=target, status=(0, 1))
        return {line.split()[1] for line in run.lines}

    want = places(target=kernel.vmlinux)
    assert len(want) > 100 or kernel.name == "riscv64"  # which refuses +0 of whatever is traced
    options: list[Word] = [] if kernel.has("KALLSYMS_ALL") else ["--with", kernel.system_map]
    assert places(*options, target=image) == want
    figure("places equal to vmlinux's", len(want))


def zboot(image: bytes) -> bytes:
    payload = gzip.compress(image, 1)
    header = b"MZ\0\0zimg" + struct.pack("<II8x32s", 4096, len(payload), b"gzip") + b"\xcd\x23\x82\x81"
    return header.ljust(4096, b"\0") + payload + struct.pack("<I", len(image))


def piped(*command: str) -> Callable[[bytes], bytes]:
    return lambda image: subprocess.run(command, input=image, stdout=subprocess.PIPE, check=True).stdout


PACKERS: dict[str, Callable[[bytes], bytes]] = {
    "gzip with a device tree appended": lambda image: gzip.compress(image, 1) + b"\xd0\x0d\xfe\xed" + bytes(99),
    "xz": lambda image: lzma.compress(image, preset=0),
    "lzma": lambda image: lzma.compress(image, lzma.FORMAT_ALONE, preset=0),
    "zstd": piped("zstd", "-1"),
    "lz4": piped("lz4"),
    "legacy lz4": piped("lz4", "-l"),
    "bzip2": piped("bzip2", "-1"),
    "lzo": piped("lzop"),
    "zboot": zboot,
}
WRAPPERS = {
    "uImage": "mkimage -A arm64 -O linux -T kernel -C gzip -d Image.gz out",
    "multi-file uImage": "mkimage -A arm64 -O linux -T multi -C gzip -d Image.gz:ramdisk out",
    "FIT": "mkimage -f auto -A arm64 -O linux -T kernel -C gzip -d Image.gz -i ramdisk out",
    "FIT with external data": "mkimage -E -f auto -A arm64 -O linux -T kernel -C gzip -d Image.gz out",
    **{f"Android version {version}": f"mkbootimg --header_version {version} --kernel Image.gz --ramdisk ramdisk -o out"
       for version in (0, 1, 3)},
}


@pytest.mark.kernels("arm64-clang")
@pytest.mark.parametrize("packer", PACKERS)
def test_compressed(kernel: Kernel, image: Path, packer: str, tmp_path: Path) -> None:
    (tmp_path / "out").write_bytes(PACKERS[packer](image.read_bytes()))
    assert recovered(tmp_path / "out") == recovered(image)


@pytest.mark.kernels("arm64-clang")
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_wrapped_by_the_vendors_tools(kernel: Kernel, image: Path, wrapper: str, tmp_path: Path) -> None:
    (tmp_path / "Image.gz").write_bytes(gzip.compress(image.read_bytes(), 1))
    (tmp_path / "ramdisk").write_bytes(gzip.compress(b"not a kernel"))
    subprocess.run(WRAPPERS[wrapper].split(), cwd=tmp_path, stdout=subprocess.DEVNULL, check=True)
    assert recovered(tmp_path / "out") == recovered(image)


@pytest.mark.kernels("arm64", "s390x")
def test_stripped_vmlinux(kernel: Kernel, image: Path, tmp_path: Path) -> None:
    strip = "aarch64-linux-gnu-strip" if kernel.name == "arm64" else "eu-strip"  # which keeps arm64's symbols
    tool(strip, "-o", tmp_path / "stripped", kernel.vmlinux)
    assert recovered(tmp_path / "stripped") == recovered(image)


@pytest.mark.kernels("ppc64", "arm-thumb2")
def test_copy_of_memory_without_a_header(kernel: Kernel, image: Path, tmp_path: Path) -> None:
    tool("llvm-objcopy-19", "-O", "binary", "-R", ".vectors*", "-R", ".stubs", kernel.vmlinux, tmp_path / "raw")
    assert recovered(tmp_path / "raw") == recovered(image)
