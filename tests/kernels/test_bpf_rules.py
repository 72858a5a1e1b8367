"""`check` on small BPF objects that Debian's tools have no like of, against what libbpf and the booted kernel do."""

import json
from collections.abc import Callable
from pathlib import Path

import pytest
from harness import ROOT, TOOLS, Kernel, tool, xresolve

pytestmark = pytest.mark.kernels("x86_64-5.10", "x86_64", "x86_64-6.12", "x86_64-7.3")

PRELUDE = """
#include "program.h"
char terms[] SEC("license") = "GPL";
long out;
struct task_struct { int gone; } RELOCATED;
struct trace_event_raw_sys_enter { long id, args[6]; } RELOCATED;
#define TASK (((struct task_struct *(*)(void))35)())
#define COPY(member) ((long (*)(void *, int, const void *))113)(&out, sizeof(member), &(member))
#define BODY(...) PROGRAM("fentry/vfs_fsync", body) { __VA_ARGS__; return 0; }
#define EVENT(name, type, value) SEC("tp/" name) int event(type *record) { out = value; return 0; }
"""
HOOKS = [
    "fmod_ret/vfs_fsync", "fmod_ret/security_file_open", "fmod_ret/__x64_sys_fsync", "fmod_ret/bpf_modify_return_test",
    "fentry.s/vfs_fsync", "fentry.s/security_file_open", "fentry.s/__x64_sys_fsync", "lsm/file_open",
    "lsm/inode_getsecurity", "lsm.s/file_open", "lsm.s/task_kill", "kprobe.multi/vfs_fsyn?",
    "kprobe.multi/rcu_is_watching", "kprobe.session/vfs_fsync", "ksyscall/fsync", "ksyscall/__x64_sys_fsync",
    "kprobe/xfs:xfs_file_open", "fentry/xfs:xfs_file_open", "tp/ftrace/print", "raw_tp/sys_enter_fsync",
    "tp_btf/xfs_file_fsync",
]
GONE = "COPY(TASK->gone)"
SOURCES = {hook.replace("/", "-").replace(":", "-").rstrip("?"): f'HOOK("{hook}", hook)' for hook in HOOKS} | {
    "result": 'PROGRAM("fexit/vfs_fsync", hook) { out = context[2]; return 0; }',
    "result-on-entry": "BODY(out = context[2])",
    "override": 'PROGRAM("kprobe/__x64_sys_fsync", hook) { return ((long (*)(void *, long))58)(context, 0); }',
    "plain-function": "extern void msleep(unsigned) KSYM; BODY(msleep(1))",
    "kfunc": """extern void bpf_rcu_read_lock(void) KSYM WEAK, bpf_rcu_read_unlock(void) KSYM WEAK;
                BODY(if (bpf_rcu_read_lock) { bpf_rcu_read_lock(); bpf_rcu_read_unlock(); })""",
    "kfunc-address": """struct bpf_key { int has_ref; } key; extern void bpf_key_put(struct bpf_key *) KSYM WEAK;
                        BODY(out = !bpf_key_put)""",
    "uncalled-kfunc": "extern int gone(void) KSYM; int uncalled(void) { return gone(); } BODY()",
    "ksym": "extern const void jiffies KSYM; BODY(out = (long)&jiffies)",
    "ambiguous-ksym": "extern const void m_show KSYM WEAK; BODY(out = (long)&m_show)",
    "setting": "extern _Bool CONFIG_SMP KCONFIG; extern int CONFIG_HZ KCONFIG; BODY(out = CONFIG_SMP + CONFIG_HZ)",
    "mistyped-setting": "extern int CONFIG_SMP KCONFIG; BODY(out = CONFIG_SMP)",
    "narrow-setting": "extern unsigned char CONFIG_NR_CPUS KCONFIG; BODY(out = CONFIG_NR_CPUS)",
    "guard": f"BODY(if (FIELD_EXISTS(TASK->gone)) {GONE})",
    "guard-in-data": f"int is_there; BODY(if (is_there) {GONE})",
    "guard-on-global-function": f"""__attribute__((noinline)) int global(void) {{ return {GONE}; }}
                                    BODY(if (FIELD_EXISTS(TASK->gone)) out = global())""",
    "common-field": 'EVENT("sched/sched_process_fork", int, record[1])',
    "call-argument": 'EVENT("syscalls/sys_enter_fsync", struct trace_event_raw_sys_enter, *record->args + record->id)',
    "past-the-record": 'EVENT("syscalls/sys_enter_fsync", struct trace_event_raw_sys_enter, record->args[3])',
}


@pytest.fixture(scope="module")
def objects(tmp_path_factory: pytest.TempPathFactory) -> list[Path]:
    folder = tmp_path_factory.mktemp("objects")
    for name, source in SOURCES.items():
        tool("clang-19", "--target=bpfel", "-O2", "-g", f"-I{ROOT / 'fixtures/bpf'}", "-xc", "-c", "-", "-o",
             folder / f"{name}.o", stdin=PRELUDE + source)
    return sorted(folder.iterdir())


def test_an_object_passes_only_if_it_attaches(kernel: Kernel, objects: list[Path],
                                              figure: Callable[[str, object], None]) -> None:
    accounts = json.loads(tool(TOOLS / "run-tracers", kernel.folder, "files", *objects))
    run = xresolve("check", "-q", "--format=json", "-f", objects[0].parent, kernel.image, "--with", kernel.config,
                   "--with", kernel.module("xfs"), "--cmdline=lsm=bpf", status=1)
    failing = {Path(spec["tracer"]).name for spec in json.loads(run.stdout)["targets"][0]["specs"] if spec["failed"]}
    refused = {name for name, account in accounts.items() if not account["attached"]}

    figure("objects", f"{len(objects)}, of which {len(refused)} are refused")
    assert 0 < len(refused) < len(objects)
    assert failing == refused, {name: accounts[name] for name in failing ^ refused}
