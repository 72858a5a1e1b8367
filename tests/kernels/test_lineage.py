"""The tables of lineages agree with the x86_64 kernels on both sides of each change, and xresolve follows them."""

import json
import random
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from harness import ROOT, Kernel, tool, xresolve

ERAS = ("x86_64-5.10", "x86_64", "x86_64-6.12", "x86_64-7.3")
# These kernels lack them, or have them in modules that the tests do not fetch.
UNBUILT = re.compile(r"\b_*(btrfs_|nfs|md_|dm_|scsi_|memcg1_|zswap_frontswap_)")
Figure = Callable[[str, object], None]
pytestmark = pytest.mark.kernels(*ERAS)


@dataclass(frozen=True)
class Row:
    old: str
    new: str
    series: tuple[int, ...]
    kind: str  # of a function, its succession; of a member, its struct


def rows_of(*tables: str) -> list[Row]:
    text = "".join((ROOT / f"resolver/lineage/table_{table}.c").read_text() for table in tables)
    rows = []
    for row in re.findall(r'\{ "[^}]*', text):
        words = re.findall(r'"(?:by )?([^"]*)"', row) + re.findall(r"XR_(\w+)", row)
        old, new, release, kind = [*words[1:], words[0]] if tables == ("members",) else words
        rows.append(Row(old, new, tuple(map(int, release.split("."))), kind))
    return rows


FUNCTIONS = rows_of("core", "memory", "io", "network")
MEMBERS = rows_of("members")


@cache
def symbols(name: str) -> set[str]:
    return {symbol.partition(".")[0] for _, kind, symbol in Kernel(name).symbols if kind in "tTW"}


@cache
def names(name: str) -> set[str]:
    """All that the kernel and its modules have names for, which takes in the functions that are only inlined."""
    kernel, found = Kernel(name), set(symbols(name))
    with tempfile.NamedTemporaryFile() as strings:
        for file in [kernel.vmlinux, *(kernel.folder / "debug").glob("*.ko")]:
            tool("llvm-objcopy-19", "--only-section=.debug_str", "--decompress-debug-sections", file, strings.name)
            found |= set(Path(strings.name).read_bytes().decode(errors="replace").split("\0"))
    # The linker stores a name only once if it is the end of another.
    ends = {name[at + skipped:] for name in found for at, char in enumerate(name) if char == "_" for skipped in (0, 1)}
    return found | ends


def kin(name: str, rows: list[Row], older: bool) -> set[str]:
    """The name, and those that its chains lead to in one direction."""
    found, pending = set(), [name]
    while pending:
        found.add(current := pending.pop())
        steps = ((row.new, row.old) if older else (row.old, row.new) for row in rows)
        pending += [end for start, end in steps if start == current and end not in found]
    return found


def changes_before(kernel: Kernel, rows: list[Row]) -> list[Row]:
    """Those since the kernel of the era before."""
    era = ERAS.index(kernel.name)
    return [row for row in rows if (Kernel(ERAS[era - 1]).series if era else ()) < row.series <= kernel.series]


def faults_of(row: Row, kernel: Kernel, earlier: str | None) -> list[str]:
    returns = any(other.new == row.old and row.series < other.series <= kernel.series for other in FUNCTIONS)
    faults = []
    if row.kind != "WRAPPED" and row.old in symbols(kernel.name) and not returns:
        faults.append("the old name is still there")
    if not kin(row.new, FUNCTIONS, older=False) & names(kernel.name):
        faults.append("the new name is not there")
    if earlier and row.kind == "RENAMED" and {row.old, row.new} <= symbols(earlier):
        faults.append("the new name was there before")
    # A stable kernel may have taken the change, or a later one, early.
    if earlier and not (kin(row.old, FUNCTIONS, older=True) | kin(row.new, FUNCTIONS, older=False)) & names(earlier):
        faults.append("the old name was not there before")
    return faults


def test_functions_changed_when_the_table_says(kernel: Kernel, figure: Figure) -> None:
    era = ERAS.index(kernel.name)
    earlier = ERAS[era - 1] if era else None
    rows = [row for row in changes_before(kernel, FUNCTIONS) if not UNBUILT.search(f"{row.old} {row.new}")]
    assert {f"{row.old} -> {row.new}": faults for row in rows if (faults := faults_of(row, kernel, earlier))} == {}
    figure("rows since the era before", len(rows))
    figure("with the old name before and the new one after",
           sum(bool(earlier) and row.old in names(earlier) and row.new in names(kernel.name) for row in rows))


@cache
def structs(name: str) -> dict[str, str]:
    text = tool("pahole", "-F", "btf", "-q", Kernel(name).vmlinux)
    bodies = dict(re.findall(r"(?ms)^(?:struct|union) (\w+) \{\n(.*?)^\}", text))
    unnamed = re.compile(r"(?:struct|union) (\w+) +;")  # its members are its owner's
    return {tag: unnamed.sub(lambda found: "\n" + bodies.get(found[1], ""), body) for tag, body in bodies.items()}


def has_member(kernel: str, owner: str, path: str) -> bool:
    """Goes by pahole's text, in which the members of a struct without a tag lie within their owner's."""
    body = structs(kernel).get(owner, "")
    for step in re.split(r"\.|->", path):
        declarator = rf"[ *]{step}(?:\[\d*\]|:\d+)*(?:;| __attribute__)|\(\*{step}\)"
        found = re.search(rf"(?m)^\s*(?:(?:const )?(?:struct|union) (\w+) )?.*?(?:{declarator})", body)
        if not found:
            return False
        body = structs(kernel).get(found[1], "") if found[1] else body
    return True


def test_members_changed_when_the_table_says(kernel: Kernel, figure: Figure) -> None:
    era = ERAS.index(kernel.name)
    rows, faults = changes_before(kernel, MEMBERS), []
    for row in rows:
        own = [other for other in MEMBERS if other.kind == row.kind]
        if not any(has_member(kernel.name, row.kind, path) for path in kin(row.new, own, older=False)):
            faults.append(f"{row.kind}: {row.new} is not there")
        earlier = kin(row.old, own, older=True) | {row.new}
        if era and not any(has_member(ERAS[era - 1], row.kind, path) for path in earlier):
            faults.append(f"{row.kind}: {row.old} was not there before")
    assert faults == []
    figure("member rows since the era before", len(rows))


def suggestions(kernel: Kernel, specs: list[str]) -> dict[str, list[str]]:
    """For those that are missing."""
    run = xresolve(kernel.vmlinux, "--format", "json", "-f", "-", stdin="\n".join(specs), status=1)
    missing = [spec for spec in json.loads(run.stdout)["specs"] if spec["status"] == "missing"]
    return {spec["spec"]: spec["suggestions"] for spec in missing}


def test_only_what_the_kernel_has_is_offered(kernel: Kernel, rng: random.Random) -> None:
    absent = sorted({name for row in FUNCTIONS for name in (row.old, row.new)} - names(kernel.name))
    offered = suggestions(kernel, rng.sample(absent, 30))
    assert len(offered) == 30
    assert {name for found in offered.values() for name in found} - names(kernel.name) == set()


# From the sources of the four kernels: what each of them calls one function.
EACH_ERA = [
    ("scheduler_tick", "scheduler_tick", "sched_tick", "sched_tick"),
    ("swap_readpage", "swap_readpage", "swap_read_folio", "swap_read_folio"),
    ("account_page_dirtied", "folio_account_dirtied", "folio_account_dirtied", "folio_account_dirtied"),
    ("kmem_cache_alloc_trace", "kmalloc_trace", "__kmalloc_cache_noprof", "__kmalloc_cache_noprof"),
    ("do_unlinkat", "do_unlinkat", "do_unlinkat", "filename_unlinkat"),
    # No table has these.
    ("vmalloc_32_user", "vmalloc_32_user", "vmalloc_32_user_noprof", "vmalloc_32_user_noprof"),
    ("aio_migratepage", "aio_migrate_folio", "aio_migrate_folio", "aio_migrate_folio"),
]


def test_the_name_of_another_era_leads_to_this_one(kernel: Kernel) -> None:
    era = ERAS.index(kernel.name)
    want = {name: row[era] for row in EACH_ERA for name in row if name not in names(kernel.name)}
    want["do_fork"] = "kernel_clone"
    assert {name: found[0] for name, found in suggestions(kernel, list(want)).items()} == want


def test_what_is_offered_for_a_member_can_be_recorded(kernel: Kernel) -> None:
    # As in the sources of each kernel; sk_daddr is a macro in all.
    absent, present = ("__state", "state") if kernel.series < (5, 14) else ("state", "__state")
    specs = [f"wake_up_new_task p->{absent}", "tcp_v4_connect sk->sk_daddr sk->sk_family"]
    report = json.loads(xresolve(kernel.vmlinux, "--format", "json", *specs, status=1).stdout)
    missing = [member for spec in report["specs"] for member in spec["missing_members"]]
    offered = {member["name"]: member["suggestions"][0] for member in missing}
    assert offered == {absent: present, "sk_daddr": "__sk_common.skc_daddr", "sk_family": "__sk_common.skc_family"}
    xresolve(kernel.vmlinux, *(re.sub(r"(?<=->)\w+", lambda name: offered[name[0]], spec) for spec in specs))
