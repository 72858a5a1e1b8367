"""`check` between two real releases, judged by what pahole's tools read from their BTF."""

import json
import re

import jsonschema
import pytest
from harness import ROOT, Kernel, tool, xresolve

pytestmark = pytest.mark.kernels("x86_64-6.12")

DRIFT = {
    "security_bpf_map_alloc": "missing",
    "inet_csk_accept": "signature-changed",
    "ttwu_do_wakeup": "inlined",
    "check_helper_call": "cloned",
    "vfs_read file->f_flags file->f_inode->i_ino": "field-moved",
    "tcp_connect sk->sk_sndbuf sk->sk_mark": "field-moved",
    "vfs_unlink dentry": "signature-changed",
    "vfs_read:6": "ok",
    "vfs_mkdir:21": "line-changed",
    "security_bpf_map_alloc || security_bpf_map_create": "ok",
}


@pytest.fixture(scope="module")
def old(kernel):
    return Kernel("x86_64")


def check(specs, *args):
    run = xresolve("check", "--format", "json", "-f", "-", *args, stdin="\n".join(specs), status=(0, 1))
    return run.stdout


def findings(report):
    specs = json.loads(report)["targets"][0]["specs"]
    return {spec["spec"]: {found["status"]: found for found in spec["findings"]} for spec in specs}


@pytest.fixture(scope="module")
def report(kernel, old):
    return check(DRIFT, "--baseline", old.vmlinux, kernel.vmlinux)


def test_each_kind_of_drift(report):
    jsonschema.validate(json.loads(report), json.loads((ROOT / "docs/check.schema.json").read_text()))
    found = findings(report)
    for spec, status in DRIFT.items():
        assert status in (found[spec] or ["ok"]), spec
    assert "may now be security_bpf_map_create (its successor in Linux 6.9, new in" in (
        found["security_bpf_map_alloc"]["missing"]["detail"])
    (change,) = found["inet_csk_accept"]["signature-changed"]["changes"]
    assert (change["old"].count(","), change["new"].count(",")) == (3, 1)
    assert not found["inet_csk_accept"]["signature-changed"]["failed"]
    assert found["vfs_unlink dentry"]["signature-changed"]["failed"]


def test_a_rename_is_suggested_without_a_baseline(kernel):
    for target in ([kernel.vmlinux], ["--arch", kernel.arch, kernel.system_map]):
        found = findings(check(["security_bpf_map_alloc"], *target))
        assert "security_bpf_map_create" in found["security_bpf_map_alloc"]["missing"]["detail"]


def test_a_saved_report_stands_for_its_kernel(kernel, old, report, tmp_path):
    saved = tmp_path / "old.json"
    saved.write_text(check(DRIFT, old.vmlinux))
    assert check(DRIFT, "--baseline", saved, kernel.vmlinux) == report


def test_moved_members_are_where_pahole_has_them(kernel, old, report):
    changes = [change for found in findings(report).values()
               for change in found.get("field-moved", {}).get("changes", [])]
    assert len(changes) >= 3
    for change in changes:
        member, owner = re.fullmatch(r"(\w+) in struct (\w+)", change["what"]).groups()
        for side, build in (("old", old), ("new", kernel)):
            layout = tool("pahole", "-F", "btf", "-C", owner, build.vmlinux)
            offset = re.search(rf"\b{member};\s*/\*\s*(\d+)", layout)[1]
            assert change[side] == f"at byte {offset}"


def prototypes(kernel):
    """The result and the (type, name) of each parameter, for functions whose name is unique."""
    names = [name for _, _, name in kernel.symbols]
    seen, repeated = set(), set()
    for name in names:
        (repeated if name in seen else seen).add(name)
    found = {}
    for row in tool("pfunct", "-F", "btf", "--prototypes", kernel.vmlinux).splitlines():
        match = re.fullmatch(r"([^(]*?)(\w+)\(([^(]*)\);", row)
        if match and match[2] in seen and match[2] not in repeated:
            parameters = [re.fullmatch(r"(.*?)(\w*)", text).groups() for text in match[3].split(", ")]
            found[match[2]] = match[1].split(), [(kind.split(), name) for kind, name in parameters]
    return found


def differs(old, new):
    was, now = ([name for _, name in side[1]] for side in (old, new))
    moved = any(name in now and now.index(name) != position for position, name in enumerate(was))
    return moved or old[0] != new[0] or [kind for kind, _ in old[1]] != [kind for kind, _ in new[1]]


def test_signature_changes_agree_with_pfunct(kernel, old, rng, figure):
    was, now = prototypes(old), prototypes(kernel)
    # A system call is compared by its named parameters, which BTF lacks.
    shared = sorted(name for name in was.keys() & now.keys() if "_sys_" not in name)
    changed = [name for name in shared if differs(was[name], now[name])]
    sample = sorted({*rng.sample(changed, 150), *rng.sample(shared, 150)})
    found = findings(check(sample, "--baseline", old.vmlinux, kernel.vmlinux))
    wrong = [name for name in sample if ("signature-changed" in found[name]) != (name in changed)]
    figure("signatures that agree", f"{len(sample) - len(wrong)} of {len(sample)}")
    assert wrong == []
