"""A line of Go that passes gives one hit each time that it begins, with the values that it begins with."""

import json
import re
from pathlib import Path

import pytest
from harness import Kernel, tool, xresolve
from test_returns import GO_ARCHES, SHOW_TRACE, SOURCES, recorded, values

SOURCE = SOURCES / "passes.go"


def annotations() -> dict[str, list[int] | int]:
    """The count that each spec must have, or its values."""
    wanted: dict[str, list[int] | int] = {}
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1):
        if comment := re.search(r"// (\d+)(?: (\w+)=(.*))?$", line):
            wanted[f"at{number}={SOURCE.name}:{number}"] = int(comment[1])
            if comment[2]:
                wanted[f"of{number}={SOURCE.name}:{number} {comment[2]}"] = [int(n) for n in comment[3].split(",")]
    return wanted


@pytest.mark.kernels(*GO_ARCHES)
@pytest.mark.parametrize(("flags", "least"), [pytest.param("-N -l", 0.75, marks=pytest.mark.quick), ("", 0.1)])
def test_lines_and_their_variables(kernel: Kernel, tmp_path: Path, flags: str, least: float) -> None:
    program, wanted = tmp_path / "passes", annotations()
    tool("env", f"GOARCH={GO_ARCHES[kernel.arch]}", "go", "build", f"-gcflags={flags}", "-o", program, SOURCE)
    run = xresolve("--format", "json", "--target-path", "/passes", program, *wanted, status=(0, 1))
    passing = [spec for spec in json.loads(run.stdout)["specs"] if not spec["failed"]]
    assert len(passing) >= least * len(wanted)
    report = kernel.boot([site["definition"] for spec in passing for site in spec["sites"]], *kernel.true_stepping,
                         files={"/passes": program}, run=f"GODEBUG=asyncpreemptoff=1 /passes && {SHOW_TRACE}")
    assert report["run_status"] == 0
    found = recorded(report)
    for spec in (each["spec"] for each in passing):
        hits = found.get(spec.partition("=")[0], [])
        assert (values(hits) if " " in spec else len(hits)) == wanted[spec], spec
