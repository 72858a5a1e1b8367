"""Inlined calls and lines in the kernel's own code, whose counts and arguments a small program decides."""

from pathlib import Path

import pytest
from harness import Kernel, tool
from recorded import values_in
from test_hits import compiler, event_of

HEADERS = ["fcntl.h", "signal.h", "sys/ioctl.h", "sys/msg.h", "sys/syscall.h", "unistd.h"]


def trace(kernel: Kernel, folder: Path, specs: list[str], body: str) -> dict[str, list[dict]]:
    """By event, all that the lines which xresolve prints record while a program runs."""
    source = folder / "program.c"
    source.write_text("".join(f"#include <{name}>\n" for name in HEADERS) + f"int main(void) {{ {body} return 0; }}")
    tool(*compiler(kernel.arch, "gcc", False), "-D_GNU_SOURCE", "-w", "-static", source, "-o", folder / "program")
    lines = kernel.resolve(specs, "--allow", "partly-refused", status=(0, 1)).lines
    report = kernel.boot(lines, *kernel.true_stepping, files={"/program": folder / "program"},
                         run="cd /sys/kernel/tracing; echo >trace; /program && echo 0 >tracing_on && cat trace")
    assert report["run_status"] == 0
    recorded = report["run_output"].splitlines()
    return {event: [values_in(row.partition(f" {event}: ")[2]) for row in recorded if f" {event}: " in row]
            for event in map(event_of, lines)}


@pytest.mark.kernels("x86_64", "ppc64le", "arm64", "s390x")
def test_a_call_that_one_way_decides_gives_one_hit_on_the_others(kernel: Kernel, tmp_path: Path) -> None:
    """Each msgrcv calls it once, whatever its type."""
    rows = trace(kernel, tmp_path, ["convert_mode@ipc/msg.c"], """long text[4]; int queue = msgget(0, 0600);
        for (long type = -1; type < 2; type++) msgrcv(queue, text, 8, type, IPC_NOWAIT);""")
    assert len(rows["convert_mode"]) == 3


@pytest.mark.kernels("x86_64", "x86_64-6.12")
def test_a_call_whose_first_half_was_decided_begins_with_its_second(kernel: Kernel, tmp_path: Path) -> None:
    rows = trace(kernel, tmp_path, ["__tty_hangup", "tty_vhangup"], """signal(SIGHUP, SIG_IGN);
        for (int i = 0; i < 3; i++) ioctl(open("/dev/tty2", O_RDWR | O_NOCTTY), TIOCVHANGUP);""")
    assert len(rows["__tty_hangup"]) == len(rows["tty_vhangup"]) == 3


@pytest.mark.kernels("arm", "arm64", "i386", "x86_64")
def test_a_parameter_on_the_stack_is_right_or_refused(kernel: Kernel, tmp_path: Path) -> None:
    rows = trace(kernel, tmp_path, ["owner=setattr_vfsuid value=kuid.val", "size=ksys_fallocate value=len",
                                    "entry=vfs_fallocate value=len"],
                 'int file = creat("/tmp/file", 0600); fchown(file, 12, 34); fallocate(file, 0, 100, 2000);')
    want = {"owner": 12, "size": 2000, "entry": 2000}
    assert rows and {(event, row.get("value", row.get("value_lo"))) for event in rows for row in rows[event]} == {
        (event, want[event]) for event in rows if rows[event]}


@pytest.mark.kernels("arm64-clang")
def test_no_parameter_is_read_before_its_register_is_filled(kernel: Kernel, tmp_path: Path) -> None:
    """Each is handed on as it is."""
    rows = trace(kernel, tmp_path, ["outer=signal_setup_done stepping", "inner=signal_delivered stepping",
                                    "caller=lookup_one_qstr_excl flags", "callee=lookup_dcache flags"],
                 'signal(SIGUSR1, (void *)getpid); raise(SIGUSR1); symlink("a", "/tmp/link");')
    assert rows["outer"] and rows["caller"]
    assert all(row in rows["outer"] for row in rows.get("inner", []))
    assert all(row in rows["caller"] for row in rows.get("callee", []))


@pytest.mark.kernels("x86_64", "arm64")
def test_a_call_is_not_lost_at_its_own_rest_nor_found_in_a_like_store(kernel: Kernel, tmp_path: Path) -> None:
    """Each read of a sysctl gives its table back, and no text here overflows."""
    reads = """char text[99]; int file = open("/proc/sys/kernel/ostype", O_RDONLY);
        for (int i = 0; i < %d; i++) pread(file, text, 99, 0);
        read(open("/proc/self/status", O_RDONLY), text, 99);"""
    few, many = (trace(kernel, tmp_path, ["sysctl_head_finish", "seq_set_overflow"], reads % count) for count in (1, 8))
    assert len(many["sysctl_head_finish"]) - len(few["sysctl_head_finish"]) == 7
    assert bool(many["seq_set_overflow"]) <= kernel.resolve(["seq_set_overflow"], status=(0, 1)).status


@pytest.mark.kernels("x86_64", "arm", "arm64")
def test_lines_that_pass_count_an_exec(kernel: Kernel, tmp_path: Path) -> None:
    """It counts its arguments and its environment, each by one loop, and is given no flags."""
    want = {"count@fs/exec.c": 2, "count@fs/exec.c:5": 2, "do_open_execat:16": 0}
    passing = {f"e{number}": spec for number, spec in enumerate(want)
               if not kernel.resolve([spec], status=(0, 1)).status}
    rows = trace(kernel, tmp_path, [f"{event}={spec}" for event, spec in passing.items()], "")
    # The guest's own programs make some too, all with an environment.
    execs = len(rows["e0"]) // 2
    assert execs and {spec: len(rows[event]) for event, spec in passing.items()} == {
        spec: want[spec] * execs for spec in passing.values()}


@pytest.mark.kernels("arm64-clang")
def test_a_local_that_is_only_a_copy_is_not_taken_for_zero(kernel: Kernel, tmp_path: Path) -> None:
    specs = ["entry=kernel_clone clone_flags=args->flags",
             *(f"at{line}=kernel_clone:{line} clone_flags" for line in range(3, 80))]
    rows = trace(kernel, tmp_path, specs, "if (!fork()) _exit(0);")
    assert rows["entry"] and all(row in rows["entry"] for some in rows.values() for row in some)


@pytest.mark.kernels("ppc64le", "mips64el", "x86_64")
def test_a_line_has_what_the_lines_above_it_assigned(kernel: Kernel, tmp_path: Path) -> None:
    """A fork's event is 1, a write of five bytes is one chunk, and a lock's bitset starts with every bit."""
    specs = {"kernel_clone:37 trace": 1, "do_tty_write:34 chunk": 5, "futex_lock_pi:12 q.bitset": 0xffffffff}
    rows = trace(kernel, tmp_path, ["vfs_write", *(f"e{value}={spec}" for spec, value in specs.items())],
                 """static int word; syscall(SYS_futex, &word, 6, 0, 0);
                 write(open("/dev/console", O_WRONLY), "    \\n", 5);
                 if (!fork()) _exit(0);""")
    assert rows.pop("vfs_write")
    assert all(list(row.values()) == [int(event[1:])] for event in rows for row in rows[event])


@pytest.mark.kernels("x86_64")
def test_a_second_half_in_a_folded_rest_begins_no_call(kernel: Kernel) -> None:
    """Each of these callers makes one call, and gcc folds their later parts."""
    callers = [line.split()[1].partition("+")[0] for line in kernel.resolve(["poll_state_synchronize_rcu"]).lines]
    assert callers.count("cond_synchronize_rcu") == callers.count("cond_synchronize_rcu_expedited") == 1
