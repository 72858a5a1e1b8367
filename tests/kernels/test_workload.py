"""One list of specs records a workload's file names, sizes, modes and pids on every kernel."""

import re
from collections.abc import Callable

import pytest
from harness import Kernel, kernel_names
from recorded import Values, values_in

WORKLOAD = """
cd /tmp; echo "shell=$$"; echo 31111 >/proc/sys/kernel/pid_max
umask 027
echo XR >greeting
dd if=/dev/zero of=known-file bs=1234 count=1 2>&-
dd if=known-file of=/dev/null bs=321 skip=2 count=1 2>&-
chmod 641 known-file
chown 1234:5678 known-file
mv known-file renamed-file
rm renamed-file
dd if=/dev/null of=sparse-file bs=1 seek=5000000001 2>&-
mkdir known-folder
ln -s link-target known-link
/bin/echo first second >/dev/null
trap : TERM; kill -TERM $$
(exit 42) & echo "child=$!"; wait
ip link set lo up 2>&- && ping -c 1 -s 77 127.0.0.1 >/dev/null
cd /sys/kernel/tracing; echo 0 >tracing_on; cat trace
"""
NAME = "d_name.name:string@kernel"


def expectations(kernel: Kernel, shell: int, child: int) -> dict[str, Values]:
    """A set holds the values that are right for one C library or another."""
    create = 0x301 if kernel.arch.startswith("mips") else 0x241  # O_WRONLY | O_CREAT | O_TRUNC
    large_file = {"i386": 0x8000, "arm": 0x20000, "mips": 0x2000, "ppc32": 0x10000}.get(kernel.arch, 0)
    is_late = kernel.series >= (7, 0)
    short_name = "d_shortname.string" if is_late else "d_iname"
    pid_max = "pid_max=init_pid_ns.pid_max" if is_late else "pid_max"
    renaming = "" if kernel.series < (5, 12) else "rd->"
    make_folder = "filename_mkdirat" if is_late else "do_mkdirat"
    folder_name = "name=pathname:ustring" if kernel.series < (5, 15) else "name->name:string@kernel"
    specs: dict[str, Values] = {
        "sys_openat filename:ustring flags":
            {"filename_ustring": "known-file", "flags": {create, create | large_file}},
        "sys_openat dfd filename:string mode": {"dfd": -100, "filename_string": "greeting", "mode": 0o666},
        "sys_write fd count buf[1]": {"fd": 1, "count": 3, "buf": ord("R")},
        "sys_umask $params": {"mask": 0o27},
        "sys_kill pid sig": {"pid": shell, "sig": 15},
        "sys_exit_group error_code": {"error_code": 42},
        "sys_execve filename:ustring argv:ustring[3]":
            {"filename_ustring": "/bin/echo", "argv_ustring": ["/bin/echo", "first", "second"]},
        "do_sys_openat2 filename:ustring how->mode": {"filename_ustring": "known-file", "mode": 0o666},
        f"vfs_write count file->f_path.dentry->{NAME}": {"count": 1234, "name": "known-file"},
        "vfs_write *buf@user next=buf[1]@user $comm": {"buf": ord("X"), "next": ord("R"), "arg3": "sh"},
        "vfs_read count *pos file->f_inode->i_size": {"count": 321, "pos": 642, "i_size": 1234},
        "vfs_read%return $retval": {"arg1": 321},
        f"chmod_common mode:u path->dentry->{NAME}": {"mode_u": {0o641, 0o100641}, "name": "known-file"},
        "chown_common user group": {"user": 1234, "group": 5678},
        f"vfs_rename old={renaming}old_dentry->{NAME} new={renaming}new_dentry->{NAME}":
            {"old": "known-file", "new": "renamed-file"},
        "vfs_unlink dentry->d_inode->i_mode dentry->d_inode->i_uid.val dentry->d_inode->i_gid dentry->d_name.len":
            {"i_mode": 0o100641, "val": 1234, "i_gid": 5678, "len": 12},
        f"vfs_unlink ((struct qstr *)&dentry->d_name)->name:string@kernel d_iname=dentry->{short_name}[1]":
            {"name": "renamed-file", "d_iname": ord("e")},
        f"vfs_mkdir dentry->{NAME} dir->i_sb->s_blocksize_bits:u":
            {"name": "known-folder", "s_blocksize_bits": {12, 14, 16}},
        f"{'do_file_open' if is_late else 'do_filp_open'}%return $retval->f_path.dentry->{NAME} "
        "$retval->f_inode->i_mode":
            {"name": "greeting", "i_mode": 0o100640},
        "wake_up_new_task p->pid parent=p->real_parent->tgid p->comm:string":
            {"pid": child, "parent": shell, "comm": "sh"},
        "kernel_clone%return pid=$retval": {"pid": child},
        "do_exit code": {"code": 42 << 8},
        "setup_new_exec bprm->filename:string@kernel bprm->argc bprm->point_of_no_return bprm->secureexec":
            {"filename": "/bin/echo", "argc": 3, "point_of_no_return": 1, "secureexec": 0},
        f"{make_folder} mode {folder_name}": {"mode": 0o777, "name": "known-folder"},
    }
    if not kernel.has("LTO_CLANG"):  # which inlines these where they cannot be probed or read
        specs |= {
            f"do_truncate length dentry->{NAME}": {"length": 5000000001, "name": "sparse-file"},
            f"vfs_symlink oldname:string@kernel dentry->{NAME}":
                {"oldname_string": "link-target", "name": "known-link"},
            f"vfs_symlink {pid_max} init_uts_ns.name.sysname:string init_task.real_parent->pid":
                {"pid_max": 31111, "sysname": "Linux", "pid": 0},
        }
    if kernel.arch != "s390x":
        specs["sys_write buf:u8[3]"] = {"buf_u8": list(b"XR\n")}
    if kernel.has("INET"):
        specs["icmp_rcv skb->len skb->pkt_type skb->ip_summed skb->dev->name:string"] = {
            "len": 85, "pkt_type": 0, "ip_summed": {0, 1}, "name": "lo"}
    if kernel.series >= (6, 9):
        specs[f"vfs_read%return count file->f_path.dentry->{NAME} $retval"] = {
            "count": 321, "name": "known-file", "arg3": 321}
    if kernel.has("THUMB2_KERNEL"):  # kprobes take neither of its first two instructions
        del specs["sys_umask $params"]
    return specs


def matches(got: Values, want: Values) -> bool:
    return got.keys() == want.keys() and all(
        got[name] in value if isinstance(value, set) else got[name] == value for name, value in want.items())


@pytest.mark.quick
@pytest.mark.kernels(*(name for name in kernel_names() if name != "riscv64"))  # which records no kprobe event
def test_workload(kernel: Kernel, figure: Callable[[str, object], None]) -> None:
    specs = list(expectations(kernel, 0, 0))
    report = kernel.boot(kernel.resolve(f"e{i}={spec}" for i, spec in enumerate(specs)).lines, run=WORKLOAD)
    assert [p["definition"] for p in report["probes"] if not p["accepted"]] == []
    output = report["run_output"]
    pids = dict(re.findall(r"(?m)^(shell|child)=(\d+)$", output))
    rows: dict[int, list[Values]] = {}
    for number, row in re.findall(r": e(\d+)\w*: (.*)", output):
        rows.setdefault(int(number), []).append(values_in(row))
    wanted = expectations(kernel, int(pids["shell"]), int(pids["child"]))
    unrecorded = [f"{spec}: {rows.get(i, [])[-6:]}" for i, (spec, want) in enumerate(wanted.items())
                  if not any(matches(got, want) for got in rows.get(i, []))]
    assert not unrecorded, "\n".join(unrecorded)
    figure("specs that recorded the known values", len(specs))


@pytest.mark.kernels("ppc64")  # which has CONFIG_KALLSYMS_ALL
def test_module_globals(kernel: Kernel) -> None:
    """The values are loop.c's initialisers and the parameters that it is loaded with."""
    spec = "lo_ioctl max_part max_loop hw_queue_depth loop_misc.minor loop_misc.name:string pid_max"
    lines = kernel.resolve([spec], "--with", kernel.debug_module("loop")).lines
    report = kernel.boot(lines, files={"/loop.ko": kernel.module("loop")}, run="""
        echo 31111 >/proc/sys/kernel/pid_max; insmod /loop.ko max_part=7 max_loop=3
        echo hello >/tmp/file; losetup /dev/loop0 /tmp/file; cat /sys/kernel/tracing/trace""")
    rows = re.findall(r": lo_ioctl: (.*)", report["run_output"])
    assert rows, report
    assert values_in(rows[0]) == {"max_part": 7, "max_loop": 3, "hw_queue_depth": 128, "minor": 237,
                                  "name": "loop-control", "pid_max": 31111}


@pytest.mark.kernels("x86_64-7.3", "arm64-7.3")
def test_the_current_task_and_per_cpu_variables(kernel: Kernel) -> None:
    """The guest has one CPU, so its run queue's task is the writer, and it has made every process that is alive."""
    lines = kernel.resolve(["vfs_write current->pid current->comm:string parent=current->real_parent->pid "
                            "running=runqueues.curr->pid runqueues.cpu process_counts"]).lines
    report = kernel.boot(lines, run="""echo "$$ $PPID"; set -- /proc/[0-9]*; echo $#; cat /sys/kernel/tracing/trace""")
    shell, parent, processes = map(int, report["run_output"].split()[:3])
    rows = [values_in(row) for row in re.findall(r": vfs_write: (.*)", report["run_output"])]
    assert {"pid": shell, "comm": "sh", "parent": parent, "running": shell, "cpu": 0,
            "process_counts": processes} in rows
