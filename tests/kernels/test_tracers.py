"""`check` on a boot image, against what Debian's libbpf-tools and bpftrace's scripts do when it is booted."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path

import pytest
from harness import TOOLS, Kernel, tool, xresolve

pytestmark = pytest.mark.kernels("x86_64-5.10", "x86_64", "x86_64-6.12", "x86_64-7.3")

# What stops a tool although the kernel has all that it needs. Any other end counts as a hook's or a member's.
OTHER_CAUSES = re.compile("|".join([
    r"\A\Z|failed to find readline|uprobe target file",  # a user program; javagc ends without a word
    "failed to init freqs|failed to init perf sampling",  # hardware
    "invalid mem access|dereference of modified ctx ptr",  # the verifier
    r"Include headers with missing type definitions|\.h' file not found",  # the kernel's headers
    r"Error attaching probe: '\S+\*'",  # bpftrace 0.17 cannot attach a glob that shares a list with plain names
]))
# How the tracers name the hook or member that stopped them.
BLAMES = re.compile("|".join([
    r"BTF type ID of '(\w+)'", r"create k(?:ret)?probe '(\w+)", r"attach target for (\w+)",
    r"prog '(\w+)': failed to attach", r"address of function (\w+) cannot",
    r"failed to resolve CO-RE relocation .* struct \w+\.(\w+)", r"Error attaching probe: '(k[\w:]+)'",
    r"does not contain a field named '(\w+)'",
]))


def accounts_of(kernel: Kernel, kind: str) -> dict[str, dict]:
    if not (folder := os.environ.get("XR_ACCOUNTS")):
        return json.loads(tool(TOOLS / "run-tracers", kernel.folder, kind))
    path = Path(folder) / f"{kernel.name}-{kind}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(tool(TOOLS / "run-tracers", kernel.folder, kind))
    return json.loads(path.read_text())


def unattached_probes(script: Path, said: str) -> list[str]:
    """The first of each comma list whose probes bpftrace skipped, every one. It runs on without them."""
    skipped = set(re.findall(r"could not attach probe (\S+), skipping", said))
    lists = re.findall(r"(?m)^(?:k(?:ret)?probe:\S+,\n)*k(?:ret)?probe:[^\s,]+$", script.read_text())
    return [probes.split(",")[0] for probes in lists if set(probes.split(",\n")) <= skipped]


@pytest.mark.parametrize("kind", ["objects", "scripts"])
def test_check_agrees_with_the_tracers(kernel: Kernel, kind: str, figure: Callable[[str, object], None]) -> None:
    folder = Path(tool(TOOLS / "get-tracers").strip()) / "usr/sbin"
    accounts = accounts_of(kernel, kind)
    run = xresolve("check", "-q", "--format=json", *(f"-f{folder / name}" for name in accounts), kernel.image,
                   "--with", kernel.module("xfs"), status=(0, 1))
    failures: dict[str, list[str]] = {name: [] for name in accounts}
    for spec in json.loads(run.stdout)["targets"][0]["specs"]:
        if spec["failed"]:
            failures[Path(spec["tracer"]).name].append(spec["spec"])

    working, broken, unnamed = [], [], []
    for name, account in accounts.items():
        said = "\n".join(account["output"])
        blamed = [word for words in BLAMES.findall(said) for word in words if word]
        if kind == "scripts":
            blamed += unattached_probes(folder / name, said)
        if account["attached"] and not blamed:
            working.append(name)
        elif blamed or not OTHER_CAUSES.search(said):
            broken.append(name)
            unnamed += [f"{name}: {word}" for word in blamed if word not in " ".join(failures[name])]
    missed = [name for name in broken if not failures[name]]
    false_alarms = [name for name in working if failures[name]]
    figure(kind, f"{len(working)} work, of which {len(false_alarms)} fail here {false_alarms}; "
                 f"{len(broken)} fail for a hook or member, of which {len(missed)} pass here; "
                 f"{len(accounts) - len(working) - len(broken)} fail otherwise")
    assert len(working) > len(accounts) / 2 and broken
    assert missed == []
    assert unnamed == []
    assert len(false_alarms) <= 0.02 * len(working), {name: failures[name] for name in false_alarms}
