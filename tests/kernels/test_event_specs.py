"""Specs of fprobes and filters whose right spelling depends on the kernel. None needs a boot."""

import pytest
from harness import Kernel


@pytest.mark.kernels("x86_64-5.10", "x86_64-7.3")
def test_a_filter_reads_a_system_calls_text_from_the_program(kernel: Kernel) -> None:
    spec = 'tracepoint:syscalls:sys_enter_openat if comm == "sh" && {} ~ "/etc/*"'
    assert "write filename.ustring" in kernel.resolve([spec.format("filename")], "--format", "sh", status=1).stderr
    assert "filename.ustring" in kernel.resolve([spec.format("filename.ustring")], "--format", "sh").stdout


@pytest.mark.kernels("ppc64le-7.2")
def test_only_a_kprobe_needs_the_register_for_its_result(kernel: Kernel) -> None:
    """regs_return_value() may negate it, but powerpc's ftrace_regs_get_return_value() does not."""
    lines = kernel.resolve(["fprobe:vfs_read%return $retval", "vfs_write%return $retval"]).lines
    assert [line.split()[-1] for line in lines] == ["$retval:s64", "%gpr3:s64"]


@pytest.mark.kernels("x86_64", "s390x")
def test_a_port_is_compared_in_network_order(kernel: Kernel) -> None:
    spec = "tcp_connect port=sk->__sk_common.skc_dport if port {}"
    if kernel.arch == "s390x":
        kernel.resolve([spec.format("== 8080"), spec.format("> 1023")], "--format", "sh")
        return
    raw = hex(int.from_bytes((8080).to_bytes(2, "big"), "little"))
    assert f"write {raw}" in kernel.resolve([spec.format("== 8080")], "--format", "sh", status=1).stderr
    kernel.resolve([spec.format("> 1023")], "--format", "sh", status=1)
    kernel.resolve([spec.format(f"== {raw}"), spec.format("!= 0")], "--format", "sh")
