"""The grammar of definitions in each era: the same lines go to an old, a middling and a new kernel."""

import random
import re
from collections import Counter
from pathlib import Path

import pytest
from harness import Kernel
from test_verdicts import Figure, boot, judge, listing
from verdict_lines import Lines

ERAS = ("x86_64-5.10", "x86_64-6.12", "x86_64-7.3")
VALUES = r"""$current $current->pid $current->comm $current->mm->pgd $current->se.vruntime $current->nothing
    $current.pid $currentx $current- $arg1 $arg2 %di %ax $retval $stack $stack1 $comm \1 \"a" @jiffies @jiffies+8 @0
    @no_such_data file file->f_inode count"""
CASTS = """(file){}->f_flags (file){}->f_inode->i_ino (file)({})->f_path.dentry (task_struct){}->comm
    (task_struct,se){}->pid (task_struct,se.group_node){}->in_execve (task_struct,in_execve){}->pid
    (task_struct,mm->pgd){}->pid (task_struct,){}->pid (nothing){}->a (file){}->nothing (file){} (file){}.f_flags
    (file{}->f_flags (){}->a (atomic_t){}->counter (file)({}->f_flags"""
READS = "+0({}) +8({}) -u8({}) this_cpu_read({}) this_cpu_ptr({}) this_cpu_read({} this_cpu({})"
TYPES = "u8 s32 x64 string ustring symstr symbol char b4@2/32 u8[4] string[2] %pd %pD"
HEADS = "p:{e} p:{e} p:{e} r:{e} f:{e} f:{e}"
NAMED = """p:my-group/{e} vfs_read
    p:g.{e} vfs_read
    p:syscalls/sys_enter_read vfs_read
    p:syscalls/sys_exit_openat vfs_read
    p:syscalls/{e} vfs_read
    p:ftrace/print vfs_read
    p:raw_syscalls/sys_enter vfs_read
    p:irq/sched_switch vfs_read
    f:sched/sched_switch vfs_read
    fprobe:{e} vfs_read
    fprobe vfs_write
    f10:{e} vfs_read%return
    tp:{e} sched_switch
    tp sched_wakeup
    t:{e} kfree ptr
    t:{e} no_such_tracepoint
    t:{e} kmalloc $current->pid (file)ptr->f_flags
    f:{e} __x64_sys_getpid
    f:{e} __ia32_sys_getpid
    f:{e} __do_sys_getpid
    f:{e} __pfx_vfs_read
    f:{e} vfs_caches_init
    p:{e} vfs_read+5 $current->pid
    p:{e} vfs_read+5 (file)%di->f_flags
    p:{e} vfs_read+5 this_cpu_read(@jiffies)"""


def nested_fetch(rng: random.Random) -> str:
    text = rng.choice(VALUES.split())
    for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3])):
        text = rng.choice(rng.choice([CASTS, READS]).split()).format(text)
    return text + (":" + rng.choice(TYPES.split()) if rng.random() < 0.4 else "")


def limits() -> list[str]:
    """Lines on both sides of each limit, without their heads."""
    def names(count: int, fetch: str) -> str:
        return " ".join(f"a{number}={fetch.format(number + 1)}" for number in range(count))

    return [*(f"vfs_read {'+0(' * depth}{base}{')' * depth}" for depth in range(6, 16) for base in ("@0", "$arg1")),
            *(f"vfs_read {'(dentry)(' * depth}$arg1{')->d_parent' * depth}" for depth in (7, 8, 9)),
            *(f"vfs_read {'this_cpu_read(' * depth}@0{')' * depth}" for depth in (6, 7, 8, 9)),
            *(f"vfs_read $current{'->parent' * depth}" for depth in (13, 14, 15)),
            *(f'vfs_read a=\\"{"x" * (length - 3)}"' for length in (63, 64, 65, 255, 256)),
            *(f"vfs_read {names(count, '$arg1:' + kind)}" for count in range(5, 11) for kind in ("%pd", "%pD")),
            *(f"vfs_read%return {names(count, '$arg{}')}" for count in (15, 16)),
            *(f"vfs_read {names(count, '@0:u64[64]')}" for count in (6, 7)),
            *(f"vfs_read {names(count, '@0')}" for count in (128, 129))]


@pytest.mark.kernels(*ERAS)
def test_lint_agrees_with_the_kernel(kernel: Kernel, rng: random.Random, figure: Figure) -> None:
    usual = Lines(kernel, rng)
    lines = {
        "named": [line.strip().format(e=usual.event()) for line in NAMED.splitlines()],
        "limits": [f"{kind}:{usual.event()} {rest}" for rest in limits() for kind in "pf"],
        "nested": [f"{rng.choice(HEADS.split()).format(e=usual.event())} vfs_read a={nested_fetch(rng)}"
                   for _ in range(400)],
        "arguments": [usual.arguments() for _ in range(250)],
        "malformed": [usual.malformed() for _ in range(100)],
        "fprobe": [usual.fprobe().rstrip() for _ in range(30)],
    }
    pairs = judge(kernel, boot(kernel, lines), kernel.vmlinux)
    wrong = [(trial, row) for trial, row in pairs if row.verdict != "unknown" and not trial.agrees_with(row)]
    verdicts = Counter(row.verdict for _, row in pairs)
    figure("lines", {**verdicts, "wrong": len(wrong)})
    assert [trial.line for trial, _ in wrong if not trial.accepted] == [], listing(wrong)
    # Some builds take a few malformed lines by accident, such as one with a lone quote.
    assert all(trial.kind not in ("named", "limits") for trial, _ in wrong), listing(wrong)
    assert len(wrong) <= len(pairs) / 150, listing(wrong)
    assert verdicts["accept"] > 100 and verdicts["unknown"] < 10


@pytest.mark.kernels("x86_64-5.10", "x86_64-7.3")
def test_a_dash_in_a_group_is_printed_only_where_it_works(kernel: Kernel) -> None:
    forced = kernel.resolve(["vfs_read"], "--group", "my-group", "--force", status=(0, 1))
    [trial] = boot(kernel, {"forced": forced.lines})
    plain = kernel.resolve(["vfs_read"], "--group", "my-group", status=0 if trial.accepted else 1)
    assert plain.lines == (forced.lines if trial.accepted else [])
    assert trial.accepted == (kernel.name == "x86_64-7.3")


@pytest.mark.kernels("x86_64")
def test_no_printed_name_is_a_built_in_events(kernel: Kernel) -> None:
    refused = kernel.resolve(["sched:sched_switch=vfs_read", "syscalls:sys_enter_read=vfs_read"], status=1)
    assert refused.lines == [] and refused.stderr.count("of its own") == 2
    renamed = kernel.resolve(["kfree"], "--group", "kmem", "--no-inlines").lines
    trials = boot(kernel, {"renamed": renamed, "plain": ["p:kmem/kfree kfree"]})
    assert [trial.accepted for trial in trials] == [True, False]


@pytest.mark.kernels("x86_64-5.10")
def test_the_script_works_where_there_is_only_debugfs(kernel: Kernel, tmp_path: Path) -> None:
    """As before Linux 4.1: nothing is mounted, and `mount` knows no tracefs."""
    kernel.resolve(["vfs_write count"], "--format", "sh", "-o", tmp_path / "script")
    report = kernel.boot([], files={"/script": tmp_path / "script"}, run="""
        cat >/old <<'END'
umount -l /sys/kernel/tracing /sys/kernel/debug
mount() { [ "$2" != tracefs ] && busybox mount "$@"; }
(set -- install; . /script); echo "install $?"
echo hello >/tmp/known-file
grep -c 'vfs_write: .* count=0x6' /sys/kernel/debug/tracing/trace
(set -- remove; . /script); echo "remove $?"
busybox mount -t tracefs tracefs /sys/kernel/tracing
END
        sh /old""")
    assert re.fullmatch(r"install 0\n[1-9]\d*\nremove 0\n", report["run_output"])
