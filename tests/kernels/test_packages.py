"""Debian's kernel packages, an .rpm and a whole module tree as targets. Times are recorded, never judged."""

import random
import resource
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import pytest
from harness import TOOLS, XRESOLVE, Kernel, Word, tool, xresolve

pytestmark = pytest.mark.kernels("x86_64")
Figure = Callable[[str, object], None]
SPECS = ["vfs_write count", "do_sys_openat2 filename:ustring", "loop_add i", "nf_conntrack_in skb->len"]
RPM_SPEC = """
Name: kernel
Version: 1
Release: 1
Summary: kernel
License: GPL-2.0
AutoReqProv: no
%global __os_install_post %nil
%global _build_id_links none
%description
%install
cp -al {root}/boot {root}/lib %buildroot
%files
/boot
/lib
"""


@pytest.fixture(scope="module")
def image_deb(kernel: Kernel) -> Path:
    return kernel.package("-unsigned")


@pytest.fixture(scope="module")
def debug_deb(kernel: Kernel) -> Path:
    return kernel.package("-dbg")


@pytest.fixture(scope="module")
def root(image_deb: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("root")
    tool("dpkg-deb", "--extract", image_deb, folder)
    return folder


@pytest.fixture
def probes(tmp_path: Path) -> Path:
    (tmp_path / "probes").write_text("\n".join(SPECS))
    return tmp_path / "probes"


def cost(*command: Word) -> tuple[float, float]:
    """The wall and CPU seconds of a command that must succeed."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.monotonic() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def check_against_dpkg(probes: Path, debs: list[Path], *target: Word) -> str:
    wall, cpu = cost(XRESOLVE, "check", "-f", probes, *target)
    their_wall, their_cpu = map(sum, zip(*(cost("dpkg-deb", "--fsys-tarfile", deb) for deb in debs), strict=True))
    return (f"{cpu:.2f} s of CPU, {cpu / their_cpu:.2f} times dpkg-deb's; "
            f"{wall:.2f} s in all, {wall / their_wall:.2f} times")


def lines_from_unpacked(kernel: Kernel, vmlinux: Path, module: Callable[[str], Path]) -> list[str]:
    return kernel.resolve(SPECS, "--with", module("loop"), "--with", module("nf_conntrack"), target=vmlinux).lines


def test_image_package(kernel: Kernel, image_deb: Path, probes: Path, figure: Figure) -> None:
    assert kernel.resolve(SPECS, target=image_deb).lines == lines_from_unpacked(kernel, kernel.image, kernel.module)
    figure("check on the image package", check_against_dpkg(probes, [image_deb], image_deb))


def test_with_debug_package(kernel: Kernel, image_deb: Path, debug_deb: Path, probes: Path, figure: Figure) -> None:
    want = lines_from_unpacked(kernel, kernel.vmlinux, kernel.debug_module)
    assert kernel.resolve(SPECS, "--with", debug_deb, target=image_deb).lines == want
    figure("check on both packages",
           check_against_dpkg(probes, [image_deb, debug_deb], "--with", debug_deb, image_deb))


def test_one_module_of_the_debug_package(kernel: Kernel, debug_deb: Path) -> None:
    specs = ["lo_ioctl $params", "lo_ioctl ((struct tcp_sock*)bdev)->snd_cwnd"]  # the second needs vmlinux's DWARF
    want = xresolve("-m", "loop", "--with", kernel.debug_module("loop"), kernel.vmlinux, *specs).lines
    assert xresolve("-m", "loop", debug_deb, *specs).lines == want and len(want) == len(specs)


def test_rpm(kernel: Kernel, root: Path, probes: Path, figure: Figure) -> None:
    work = probes.parent
    (work / "kernel.spec").write_text(RPM_SPEC.format(root=root))
    tool("rpmbuild", "--quiet", "-bb", f"--define=_topdir {work}", f"--define=_dbpath {work}/db",
         "--define=_binary_payload w1T2.xzdio", work / "kernel.spec")
    rpm = next(work.glob("RPMS/*/*.rpm"))
    assert kernel.resolve(SPECS, target=rpm).lines == lines_from_unpacked(kernel, kernel.image, kernel.module)
    # dpkg-deb cannot read an .rpm, so it gets the same files at the same level of xz.
    (root / "DEBIAN").mkdir()
    (root / "DEBIAN/control").write_text("Package: k\nVersion: 1\nArchitecture: all\nMaintainer: k\nDescription: k\n")
    tool("dpkg-deb", "-Zxz", "-z1", "--build", root, work / "same.deb")
    figure("check on an .rpm", check_against_dpkg(probes, [work / "same.deb"], rpm))


def test_lookup_across_the_module_tree(kernel: Kernel, root: Path, rng: random.Random, figure: Figure) -> None:
    tree = root / "lib/modules" / kernel.release
    modules = sorted(tree.rglob("*.ko"))
    compared = 0
    for module in rng.sample(modules, 25):
        functions = xresolve("funcs", module, status=(0, 1)).lines
        if not functions:
            continue
        function = rng.choice(functions)
        named = xresolve("-m", module, function, status=(0, 1)).lines
        across = xresolve("--max-probes=4096", tree, function, status=(0, 1)).lines
        prefix = module.name.removesuffix(".ko").replace("-", "_") + ":"
        assert [line.split()[1] for line in across if f" {prefix}" in line] == [line.split()[1] for line in named]
        compared += len(named)
    assert compared >= 10
    wall, cpu = cost(XRESOLVE, "-q", tree, "loop_add")
    figure(f"one lookup across {len(modules)} modules", f"{cpu:.2f} s of CPU, {wall:.2f} s in all")


def test_inlined_function_across_the_distribution(kernel: Kernel, figure: Figure) -> None:
    name, tree = "netif_tx_stop_queue", Path(tool(TOOLS / "get-distribution", kernel.name).strip())
    whole = xresolve(tree, name, "--allow", "partly-refused,missed-hits,extra-hits")
    places = [line.split()[1] for line in whole.lines]
    modules = tool("grep", "-rlF", "--include=*.ko", name, tree).split()
    named = xresolve(*(word for module in modules for word in ("--with", module)), kernel.vmlinux, name, status=(0, 1))
    assert places == [line.split()[1] for line in named.lines] and len(places) >= 44
    assert xresolve("-j1", tree, name, status=(0, 1)).lines == whole.lines
    # llvm-dwarfdump says which modules have the function at all.
    holders = {Path(module).stem.replace("-", "_") for module in modules
               if "DW_AT_inline" in tool("llvm-dwarfdump-19", f"--name={name}", module)}
    forced = xresolve("--force", tree, name, status=(0, 1)).lines
    assert {line.split()[1].partition(":")[0] for line in forced if ":" in line.split()[1]} == holders
    figure(f"{name} across the distribution", f"{len(places)} lines, in vmlinux and {len(holders)} modules")


def test_every_module_by_name_and_on_one_thread(kernel: Kernel) -> None:
    tree = Path(tool(TOOLS / "get-distribution", kernel.name).strip())
    named = [word for module in tree.rglob("*.ko") for word in ("--with", module)]
    whole = xresolve(tree, "kmalloc", status=(0, 1)).lines
    assert len(whole) > 4000
    assert xresolve("-j1", *named, kernel.vmlinux, "kmalloc", status=(0, 1)).lines == whole


def test_files_of_another_kernel(kernel: Kernel, tmp_path: Path) -> None:
    other = Path(tool(TOOLS / "get-kernel", "x86_64-6.12").strip())
    system_map, btf = kernel.folder / "System.map", tmp_path / "btf"
    tool("llvm-objcopy-19", f"--dump-section=.BTF={btf}", "--only-section=.BTF", other / "vmlinux", tmp_path / "rest")
    for target in (kernel.vmlinux, system_map):
        xresolve("info", "--with", kernel.config, "--with", kernel.folder / "debug", target)
        for stranger in (btf, other / "debug/loop.ko", other / "config"):
            said = xresolve("--arch", kernel.arch, "--with", stranger, target, "vfs_read", status=2).stderr
            assert f"{stranger}: " in said and str(target) in said


@pytest.mark.parametrize("packer", ["gzip", "xz -0", "zstd", "lz4", "zstd | gzip"])
def test_bomb_under_a_memory_cap(packer: str, tmp_path: Path, figure: Figure) -> None:
    """Frames may be concatenated, so 64 GiB take no longer to make than 64 MiB."""
    inner, _, outer = packer.partition(" | ")
    tool("sh", "-c", f"cd {tmp_path}; head -c 64M /dev/zero | {inner} >frame; "
                     f"yes frame | head -n 1024 | xargs cat | {outer or 'cat'} >bomb")
    start = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(["prlimit", f"--as={2 * 10**9}", XRESOLVE, "info", tmp_path / "bomb"],
                          capture_output=True, text=True, check=False)
    end = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert done.returncode == 2
    assert "unpacks to over 100 times its size" in done.stderr
    figure(f"bomb of {packer}", f"{end.ru_utime + end.ru_stime - start.ru_utime - start.ru_stime:.2f} s of CPU")
