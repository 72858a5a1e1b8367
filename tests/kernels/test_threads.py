"""Threads change no byte of the output. `make test-races` runs this under ThreadSanitizer."""

import pytest
from harness import xresolve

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
