"""The JSON of the commands that look something up, on real kernels."""

import json
import re
from pathlib import Path

import pytest
from harness import ROOT, Kernel, tool, xresolve

pytestmark = pytest.mark.kernels("x86_64", "ppc32", "s390x-7.2")


def test_fields_equal_the_format_files(kernel: Kernel) -> None:
    rows = kernel.boot([], run="cd /sys/kernel/tracing/events; grep field: sched/*/format")["run_output"]
    row = r"(?m)^sched/(\w+)/format:\tfield:(.*?) ?(\w+)(\[[^;]*\])?;\toffset:(\d+);\tsize:(\d+);\tsigned:(\d)"
    wanted = {(event, name): (type_ + bound, int(offset), int(size), signed == "1")
              for event, type_, name, bound, offset, size, signed in re.findall(row, rows)}
    events = json.loads(xresolve("events", "--fields", "--format=json", kernel.vmlinux, "sched:*").stdout)["events"]
    assert len(wanted) > 100
    assert {(event["event"], field["name"]): (field["type"], field["offset"], field["size"], field["signed"])
            for event in events for field in event["fields"]} == wanted


def test_each_passes_its_schema(kernel: Kernel, tmp_path: Path) -> None:
    commands = [("where", "vfs_read+0", "schedule", "jiffies"), ("vars", "--range", "--externs", "vfs_read"),
                ("lines", "vfs_read"), ("funcs", "vfs_*"), ("events", "--fields", "block:*"), ("info",), ("lint", "-")]
    for name, *words in commands:
        run = xresolve(name, "--format=json", kernel.vmlinux, *words, stdin="p:a vfs_read")
        (tmp_path / name).write_text(run.stdout)
    tool(ROOT / "tests/cli/valid_json.py", ROOT / "docs", *tmp_path.iterdir())
    address = re.search(r"(?m)^0*(\w+) T vfs_read$", kernel.system_map.read_text())
    assert address
    assert json.loads((tmp_path / "where").read_text())["places"][0]["address"] == f"0x{address[1]}"
