"""The judge itself: boot-probes must report what the kernel did."""

from pathlib import Path

import pytest
from harness import Kernel

pytestmark = pytest.mark.kernels("arm-thumb2", "s390x")


def test_removals_are_judged_in_sequence(kernel: Kernel) -> None:
    lines = ["-:a/x", "p:a/x vfs_write", "r:a/x vfs_write", "-:a/x", "r:a/x vfs_write"]
    report = kernel.boot(lines, enable=False)
    assert [probe["errno"] for probe in report["probes"]] == ["ENOENT", None, "EEXIST", None, None]


def test_probes_defined_at_boot(kernel: Kernel, tmp_path: Path) -> None:
    options = ["--append=kprobe_event=p:early/written,vfs_write"]
    want = ["p:early/written vfs_write"]
    if kernel.has("BOOT_CONFIG"):
        (tmp_path / "config").write_text('ftrace.event.kprobes.was_read.probes = "vfs_read"\n')
        options.append(f"--bootconfig={tmp_path / 'config'}")
        want.append("p:kprobes/was_read vfs_read")
    report = kernel.boot([], *options)
    assert sorted(report["boot_probes"]) == want
    assert any(row.startswith("written:") for row in report["trace"])
