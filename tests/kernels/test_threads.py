"""Threads change no byte of the output. `make test-races` runs this under ThreadSanitizer."""

import pytest
from harness import tool, xresolve

pytestmark = pytest.mark.kernels("x86_64", "arm64-clang", "ppc64")

JOBS = [
    ["vfs_read file->f_flags count", "file_start_write", "fs/read_write.c:461", "vfs_get*"],
    ["*_readv $params", "lo_ioctl $params"],
]


@pytest.mark.parametrize("specs", JOBS, ids=["searched", "scanned"])
def test_resolving(kernel, specs):
    one, many = (xresolve("-j", jobs, kernel.vmlinux, "--with", kernel.folder / "debug", *specs, status=(0, 1))
                 for jobs in "14")
    assert len(one.lines) >= len(specs)
    assert many == one


def test_checking_several_targets(kernel):
    targets = [kernel.vmlinux, kernel.image, kernel.folder / "modules"]
    one, many = (xresolve("check", "-j", jobs, "--format=json", "-f", "-", *targets,
                          stdin="vfs_read\nlo_ioctl\n", status=1) for jobs in "14")
    assert '"ok"' in one.stdout
    assert many == one


def test_many_addresses(kernel, rng):
    rows = [row.split() for row in (kernel.folder / "System.map").read_text().splitlines()]
    addresses = "\n".join(f"0x{address}" for address, kind, _ in rng.sample(rows, 2000) if kind in "tT")
    one, many = (xresolve("where", "-j", jobs, kernel.vmlinux, "-", stdin=addresses, status=(0, 1)) for jobs in "14")
    assert len(one.lines) > 500
    assert many == one


def test_modules_in_a_tree_a_package_and_by_name(kernel, tmp_path):
    tree, package = kernel.folder / "debug", tmp_path / "package"
    tool("sh", "-c", 'tar -C "$0" -c . | xz -0 --block-size=1MiB >"$1"', tree, package)
    named = [word for module in sorted(tree.glob("*.ko")) for word in ("--with", module)]
    results = [xresolve("-j", jobs, *target, "kmalloc size", "list_add", "lo_* $params", status=(0, 1)).lines
               for jobs in "14" for target in ([tree], [package], [*named[2:], named[1]])]
    assert len(results[0]) > 10
    assert all(lines == results[0] for lines in results)
