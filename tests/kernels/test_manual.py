"""The manual's examples on real kernels. tests/cli/manual.bats runs those on fixtures."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, TOOLS, XRESOLVE, Kernel, tool

RUN_EXAMPLES = ROOT / "tests/run-examples"


def files_for(kernel: Kernel) -> dict[str, Path]:
    """What the examples name."""
    files = {"vmlinux": kernel.vmlinux, "System.map": kernel.system_map, "modules": kernel.folder / "modules"}
    if kernel.name == "x86_64":
        files |= {"old": kernel.folder, "new": Kernel("x86_64-6.12").folder, "kernel.deb": kernel.package("-unsigned"),
                  "rootfs": Path(tool(TOOLS / "get-userland", "libc", "amd64").strip())}
    if kernel.name == "arm64":
        files["arm64-root"] = Path(tool(TOOLS / "get-userland", "libc", "arm64").strip())
    return files


@pytest.mark.kernels(*tool(RUN_EXAMPLES, "--places").split())
def test_examples(kernel: Kernel, tmp_path: Path) -> None:
    for name, path in files_for(kernel).items():
        (tmp_path / name).symlink_to(path)
    (tmp_path / "probes.txt").write_text("vfs_read count\n")
    for log in ("oops.txt", "trace.txt"):
        (tmp_path / log).write_text(" vfs_read+0x5\n")
    environment = os.environ | {"XRESOLVE": str(XRESOLVE), "XR_DEVICE": str(kernel.folder),
                                "PATH": f"{ROOT}/tests/kernels/device:{os.environ['PATH']}"}
    done = subprocess.run([RUN_EXAMPLES, kernel.name], cwd=tmp_path, env=environment, check=False)
    assert done.returncode == 0
