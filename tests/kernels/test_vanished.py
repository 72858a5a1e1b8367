"""How often the successor of a vanished function is offered first, on a sample that the tables were not made from."""

import json
from pathlib import Path

import pytest
from harness import Kernel, xresolve

SAMPLE = [row.split() for row in Path(__file__).with_name("vanished-functions.txt").read_text().splitlines()
          if not row.startswith("#")]


def functions(kernel: Kernel) -> set[str]:
    return {name for _, kind, name in kernel.symbols if kind in "tTW"}


def first_offers(kernel: Kernel, names: list[str]) -> dict[str, str]:
    run = xresolve(kernel.vmlinux, "--no-inlines", "--format", "json", *names, status=1)
    return {spec["spec"]: spec["suggestions"][0] for spec in json.loads(run.stdout)["specs"] if spec["suggestions"]}


@pytest.mark.kernels("x86_64-7.3")
def test_four_in_five_get_their_successor_first(kernel: Kernel, figure) -> None:
    missed = {}
    for earlier, later in sorted({(row[0], row[1]) for row in SAMPLE}):
        successors = {old: new for before, _, old, new in SAMPLE if before == earlier}
        assert successors.keys() <= functions(Kernel(earlier)) - functions(Kernel(later))
        offers = first_offers(Kernel(later), list(successors))
        missed |= {old: offers.get(old) for old, new in successors.items() if offers.get(old) != new}
    figure("right first", f"{len(SAMPLE) - len(missed)} of {len(SAMPLE)}")
    figure("offered instead", missed)
    assert len(missed) <= len(SAMPLE) // 5, missed
