"""Named functions of real kernels that other tools get wrong, where no other topic has them. Nothing is booted."""

import re
from pathlib import Path

import pytest
from harness import Kernel, tool

# The fourth argument of a system call, from each architecture's struct pt_regs and calling convention. It is an int,
# so on a big-endian machine it lies 4 bytes into its saved register. test_workload.py records such values.
ACCEPT4_FLAGS = {
    "x86_64": ("__x64_sys_accept4", "+56(%di)"),  # r10
    "i386": ("__ia32_sys_accept4", "+12(%ax)"),  # si
    "arm64": ("__arm64_sys_accept4", "+24(%x0)"),  # regs[3]
    "arm": ("sys_accept4", "%r3"),
    "ppc64le": ("sys_accept4", "+48(%gpr3)"),  # gpr[6]
    "ppc64": (".sys_accept4", "+52(%gpr3)"),
    "s390x": ("__s390x_sys_accept4", "+68(%r2)"),  # gprs[5]
    "mips64el": ("sys_accept4", "%r7"),
    "riscv64": ("__riscv_sys_accept4", "+104(%a0)"),  # a3
    "loongarch64": ("sys_accept4", "%r7"),
}


def test_one_spec_reads_a_system_calls_argument_everywhere(kernel: Kernel) -> None:
    if not kernel.has("NET"):
        pytest.skip("this kernel has no accept4")
    entry, fetch = ACCEPT4_FLAGS[kernel.arch]
    multiplexes = kernel.arch in ("i386", "s390x")  # see test_misreads.py
    [line] = kernel.resolve(["sys_accept4 flags"], status=int(multiplexes)).lines
    event, place, argument = line.split()
    assert (event, argument) == ("p:probe/sys_accept4", f"flags={fetch}:s32")
    # Of several names for one address, kallsyms may be asked for any.
    address = {name: address for address, _, name in kernel.symbols}
    assert address[place.partition("+")[0]] == address[entry]


@pytest.mark.kernels("riscv64")
def test_an_argument_is_read_past_the_ftrace_site(kernel: Kernel) -> None:
    code = tool("llvm-objdump-19", "--no-show-raw-insn", "--disassemble-symbols=close_fd", kernel.vmlinux)
    instructions = [(int(address, 16), name) for address, name in re.findall(r"(?m)^(\w+):\s+(\S+)", code)]
    padding = next(address for address, name in instructions if name != "nop") - instructions[0][0]
    assert padding
    assert kernel.resolve(["close_fd fd"]).lines == [f"p:probe/close_fd close_fd+{padding} fd=%a0:x32"]


@pytest.mark.kernels("s390x")
def test_a_pointer_into_either_memory_must_say_which(kernel: Kernel) -> None:
    assert "@kernel" in kernel.resolve(["getname_flags filename:string"], "--no-inlines", status=1).stderr
    lines = kernel.resolve(["getname_flags filename:ustring", "back=getname_flags%return $retval->name:string@kernel"],
                           "--no-inlines").lines
    trace = kernel.boot(lines, run="chmod 0 /known-name; cat /sys/kernel/tracing/trace")["run_output"]
    assert ' filename_ustring="/known-name"' in trace and ' name="/known-name"' in trace


@pytest.mark.kernels("x86_64-6.12")
def test_a_module_is_read_through_its_compression(kernel: Kernel, tmp_path: Path) -> None:
    packed, plain = kernel.module("nf_conntrack"), tmp_path / "nf_conntrack.ko"
    assert packed.suffix == ".xz"
    tool("sh", "-c", 'xz -dc "$1" >"$2"', "sh", packed, plain)
    lines = kernel.resolve(["nf_conntrack_*"], target=packed).lines
    assert "p:probe/nf_conntrack_in nf_conntrack:nf_conntrack_in+0" in lines
    assert lines == kernel.resolve(["nf_conntrack_*"], target=plain).lines


@pytest.mark.kernels("x86_64")
def test_a_spec_that_would_miss_calls_fails_unless_that_is_meant(kernel: Kernel) -> None:
    """fs/namei.c inlines path_put, and some callers of copy_from_user have no ftrace site."""
    assert kernel.resolve(["path_put%return"], status=1).lines == kernel.resolve(
        ["path_put%return"], "--no-inlines").lines
    assert kernel.resolve(["copy_from_user"], status=1).lines == kernel.resolve(
        ["copy_from_user"], "--allow", "partly-refused,missed-hits").lines
    assert "inlined are missed" in kernel.resolve(["path_put"], target=kernel.folder / "image").stderr


def test_the_body_of_a_system_call_is_probed_once_in_each_entry(kernel: Kernel) -> None:
    """SYSCALL_DEFINE declares the body and its wrappers in one place, so the marks of all look alike."""
    for name in ("sethostname", "setdomainname", "umask"):
        run = kernel.resolve([f"__do_sys_{name}"], "--force", status=(0, 1))
        holders = [line.split()[1].partition("+")[0] for line in run.lines]
        assert holders and len(holders) == len(set(holders)), run.lines


@pytest.mark.kernels("x86_64")
def test_a_call_whose_entry_mark_is_lost_or_doubled_has_one_site(kernel: Kernel) -> None:
    """The source has one call in each. Two begin with a loop, and the third was split and then inlined again."""
    callers = {"bdi_lookup_rb_node": "bdi_get_by_id", "path_count_init": "do_epoll_ctl",
               "css_next_descendant_post": "cgroup_restore_control"}
    for function, caller in callers.items():
        assert sum(f" {caller}+" in line for line in kernel.resolve([function]).lines) == 1


@pytest.mark.kernels("x86_64")
def test_the_folded_rest_of_another_function_is_no_call(kernel: Kernel) -> None:
    """The source has no such calls, but gcc's DWARF has a copy of the first function in the second."""
    for function, other in {"extfrag_open": "unusable_open", "sk_stop_timer": "sk_stop_timer_sync"}.items():
        lines = kernel.resolve([function], "--force", status=(0, 1)).lines
        assert lines and [line for line in lines if f" {other}+" in line] == []


@pytest.mark.kernels("x86_64")
def test_a_neighbour_that_shares_an_inlined_callee_is_no_way_in(kernel: Kernel) -> None:
    """msi_for_each_desc() calls msi_first_desc and msi_next_desc, which both end in msi_find_desc."""
    assert any("msi_device_destroy_sysfs+" in line for line in kernel.resolve(["msi_next_desc"]).lines)
