"""Requests that a kernel takes, and then answers falsely or not at all."""

import re
from pathlib import Path

import pytest
from harness import Kernel, tool, xresolve
from recorded import values_in

WRITES = "echo hello >/tmp/greeting"


def records(probe) -> list[dict]:
    assert probe["accepted"], probe
    return [values_in(row) for row in probe["trace"]]


@pytest.mark.kernels("riscv64", "riscv64-7.2")
def test_a_kprobe_fails_where_its_hits_are_not_recorded(kernel: Kernel) -> None:
    runs = [xresolve(*files, "vfs_write count", status=(0, 1), allows_unrecorded=False)
            for files in ([kernel.vmlinux], [kernel.vmlinux, "--with", kernel.config])]
    probe, = kernel.boot(runs[0].lines, run=WRITES)["probes"]
    assert probe["hits"]
    assert [run.status for run in runs] == [0 if probe["trace"] else 1] * 2


@pytest.mark.kernels("i386", "s390x", "ppc64le", "x86_64")
def test_a_socket_call_fails_where_the_c_library_goes_round_it(kernel: Kernel) -> None:
    run = kernel.resolve(["sys_socket"], status=(0, 1))
    probe, = kernel.boot(run.lines, run="ifconfig lo")["probes"]
    assert (run.status, "sys_socketcall" in run.stderr) == ((0, False) if probe["hits"] else (1, True))


@pytest.mark.kernels("x86_64-6.12", "x86_64-7.3", "arm64-7.3")
def test_a_per_cpu_pointer_leads_to_the_running_cpus_copy(kernel: Kernel) -> None:
    """The function is given the zone and that copy."""
    spec = "decay_pcp_high given=pcp->batch found=zone->per_cpu_pageset->batch"
    run = kernel.resolve([spec], "--no-inlines", status=int(kernel.series < (7, 3)))
    assert run.status == ("per-CPU pointer" in run.stderr)
    lines = run.lines or kernel.resolve([spec], "--no-inlines", "--force").lines
    found = records(kernel.boot(lines, run="cat /proc/sys/vm/stat_refresh; sleep 3")["probes"][0])
    assert found and all(row["given"] == row["found"] for row in found) == (run.status == 0)


@pytest.mark.kernels("x86_64-6.12", "x86_64-7.3")
def test_a_parameter_may_be_a_per_cpu_pointer(kernel: Kernel) -> None:
    spec = "gnet_stats_add_basic cpu->packets.v.a.a.counter"
    run = kernel.resolve([spec, "msrs_alloc%return $retval->q"], "--no-inlines", status=int(kernel.series < (7, 3)))
    assert run.stderr.count("per-CPU pointer") == 2 * run.status
    assert run.stdout.count("this_cpu_ptr(") == 2 * (1 - run.status)


@pytest.mark.kernels("x86_64-6.12", "arm64")
def test_a_register_is_refused_where_it_holds_no_argument(kernel: Kernel) -> None:
    first, second, saved = ("%x0", "%x1", "+0(%x0)") if kernel.arch == "arm64" else ("%di", "%si", "+112(%di)")
    inlined = kernel.resolve([f"path_put {first}"], status=1)
    assert inlined.lines == kernel.resolve([f"path_put {first}"], "--no-inlines").lines
    assert kernel.resolve([f"sys_openat {first}:s32", f"sys_openat +0({second}):string"], status=1).lines == []
    third, wrapper = ("%x2", "__arm64_sys_openat") if kernel.arch == "arm64" else ("%dx", "__x64_sys_openat")
    assert kernel.resolve([f"vfs_read%return {third}", f"{wrapper} {second}"], status=1).lines == []
    assert kernel.resolve([f"sys_close (int){first}", f"sys_chdir ((char *){first}):string"], status=1).lines == []
    member, frame = ("regs[1]", "%x29") if kernel.arch == "arm64" else ("si", "%bp")
    assert kernel.resolve([f"sys_openat ((struct pt_regs *){first})->{member} {frame}"]).lines
    forced = kernel.resolve([f"sys_openat raw={first}:s32 saved={saved}:s32 dfd"], "--force").lines
    assert kernel.resolve([f"sys_openat {saved}:s32"]).lines
    found = records(kernel.boot(forced, run=WRITES)["probes"][0])
    assert found and all(row["raw"] != row["dfd"] == row["saved"] for row in found)


@pytest.mark.kernels("i386")
def test_a_numbered_argument_is_refused_where_the_words_are_in_another_order(kernel: Kernel) -> None:
    assert kernel.resolve(["_printk $arg1", "vfs_fallocate $arg3", "current_time $arg1"], "--no-inlines",
                          status=1).lines == []
    assert kernel.resolve(["vfs_fallocate $arg2", "vfs_write $arg4"])
    forced = kernel.resolve(["current_time raw=$arg1 inode"], "--no-inlines", "--force").lines
    found = records(kernel.boot(forced, run=WRITES)["probes"][0])
    assert found and all(row["raw"] != row["inode"] for row in found)


@pytest.mark.kernels("x86_64-7.3")
def test_names_that_modules_have(kernel: Kernel) -> None:
    modules = ("--with", kernel.folder / "modules")
    assert "group_show" in tool("llvm-nm-19", kernel.debug_module("tun"))
    assert kernel.resolve(["fprobe:group_show", "fprobe:tun:group_show"], *modules, status=1).lines == []
    run = kernel.resolve(["vfs_write @max_loop:s32"], *modules)
    assert "until that has loaded" in run.stderr
    assert not kernel.boot(run.lines, enable=False)["probes"][0]["accepted"]
    assert "max_loop" not in kernel.resolve(["vfs_write @max_loop:s32"], *modules, "--format", "cmdline",
                                            status=1).stdout


@pytest.mark.kernels("x86_64-6.12")
def test_a_name_is_read_only_through_its_own_struct(kernel: Kernel) -> None:
    right = ["file:%pD", "$arg1:%pD", "%di:%pD", "file->f_path.dentry:%pd"]
    wrong = ["file:%pd", "$arg1:%pd", "%di:%pd", "%si:%pD", "file->f_path.dentry:%pD"]
    assert kernel.resolve([f"vfs_write {each}" for each in [*wrong, "(bool)file"]], status=1).lines == []
    lines = kernel.resolve([f"vfs_write name={each}" for each in right]).lines
    lines += [f"p:wrong{i} vfs_write name={fetch}" for i, fetch in enumerate(wrong[1:-1])]
    names = [{row["name"] for row in records(probe)} for probe in kernel.boot(lines, run=WRITES)["probes"]]
    assert ["greeting" in each for each in names] == [True] * len(right) + [False] * len(wrong[1:-1])


@pytest.mark.kernels("x86_64-6.12")
def test_a_filter_fails_if_nothing_can_match_it(kernel: Kernel) -> None:
    rows = [("n=file->f_op->write_iter:symstr", 'n == "shmem_file_write_iter"', 'n ~ "shmem_file_write_iter+*"'),
            ("n=buf:ustring", r'n ~ "hello\n*"', 'n ~ "hello?*"'),
            ("n=file:%pD", 'n == "/tmp/greeting"', 'n == "greeting"'),
            ("n=file->f_path.dentry->d_name.name:string", 'n ~ "*tmp/*"', 'n ~ "gree*"'),
            ("n=count", 'comm == "a-name-that-is-too-long"', 'comm == "a-name-that-is-"')]
    events, tests = [], []
    for argument, *filters in rows:
        for works, text in enumerate(filters):
            kernel.resolve([f"vfs_write {argument} if {text}"], "--format", "sh", status=1 - works)
            events.append(f"e{len(events)}=vfs_write {argument}")
            tests.append(f"echo '{text}' >/sys/kernel/tracing/events/probe/e{len(tests)}/filter")
    run = "\n".join([*tests, "echo >/sys/kernel/tracing/trace; printf a-name-that-is-too-long >/proc/$$/comm", WRITES])
    report = kernel.boot(kernel.resolve(events).lines, run=run)
    assert [bool(probe["trace"]) for probe in report["probes"]] == [False, True] * len(rows)


@pytest.mark.kernels("x86_64", "riscv64")
def test_lesser_files_fail_what_their_release_lacks(kernel: Kernel, tmp_path: Path) -> None:
    btf = tmp_path / "btf"
    tool("llvm-objcopy-19", f"--dump-section=.BTF={btf}", kernel.vmlinux, "/dev/null")
    alone, module = ("--arch", kernel.arch, btf), (kernel.debug_module("loop"),)
    requests = [(*alone, "vfs_read"), (*module, "lo_ioctl%return")] if kernel.arch == "riscv64" else [
        (*alone, "--with", kernel.config, "vfs_read file:%pD"), (*module, "fprobe:lo_ioctl"),
        (*module, "lo_ioctl bdev->bd_disk->disk_name:char[3]")]
    lines = []
    for request in requests:
        assert xresolve(*request, status=1).lines == []
        lines += xresolve("--force", *request, status=1).lines
    report = kernel.boot(lines, enable=False, modules=["loop"])
    assert [probe["accepted"] for probe in report["probes"]] == [False] * len(requests)


@pytest.mark.kernels("x86_64")
def test_check_sees_what_changes_meaning(kernel: Kernel) -> None:
    later = Kernel("x86_64-6.12")
    reasons = [re.search(r"(\w+) += 3,", tool("pahole", "-F", "btf", "-C", "skb_drop_reason", each.vmlinux))[1]
               for each in (kernel, later)]
    assert reasons[0] != reasons[1]
    address = next(hex(address) for address, _, name in kernel.symbols if name == "vfs_read")
    for spec, status, words in (("tracepoint:skb:kfree_skb reason if reason == 3", 1, ["type-changed", *reasons]),
                                ("kfree_skb_list_reason reason if reason != 3", 1, ["type-changed", *reasons]),
                                (address, 1, ["address-changed", "vfs_read+0"]),
                                ("vfs_read +68($arg1):u32", 0, ["unverified"])):
        check = ("check", "--allow", "partly-refused", "-f", "-", "--baseline", kernel.vmlinux)
        said = xresolve(*check, later.vmlinux, stdin=spec, status=status).stdout
        assert [word for word in words if word not in said] == [], said
        assert words[0] not in xresolve(*check, kernel.vmlinux, stdin=spec).stdout


@pytest.mark.kernels("x86_64-6.12", "x86_64-7.3")
def test_which_pointers_are_per_cpu_depends_on_the_release(kernel: Kernel) -> None:
    counter = "tcp_v4_connect sk->__sk_common.skc_net.net->mib.tcp_statistics->mibs[5]"
    if kernel.series < (7, 3):
        kernel.resolve([counter, "ip_rcv ip_rt_acct->i_bytes"], status=1)
        assert "cfs_rq * *" in tool("pahole", "-F", "btf", "-C", "task_group", kernel.vmlinux)
        kernel.resolve(["free_fair_sched_group tg->cfs_rq[0]"])
    else:
        assert "this_cpu_ptr(" in kernel.resolve([counter]).stdout


@pytest.mark.kernels("x86_64-6.12")
def test_a_return_probe_says_how_many_calls_it_follows(kernel: Kernel) -> None:
    plain, roomy = (kernel.resolve([spec], "--no-inlines")
                    for spec in ("plain=do_nanosleep%return", "roomy=do_nanosleep%return(64)"))
    assert ("%return(N)" in plain.stderr, "%return(N)" in roomy.stderr) == (True, False)
    report = kernel.boot(plain.lines + roomy.lines, run="for i in $(seq 30); do sleep 5 & done; wait")
    assert [probe["hits"] >= 30 for probe in report["probes"]] == [False, True]


@pytest.mark.kernels("i386", "x86_64")
def test_a_call_names_its_wider_successor(kernel: Kernel) -> None:
    said = kernel.resolve(["sys_mmap", "sys_lseek", "sys_fcntl", "sys_dup"]).stderr
    want = ["sys_mmap2", "sys__llseek", "sys_fcntl64"] * (kernel.arch == "i386")
    assert sorted(re.findall(r"may make the call (\w+)", said)) == sorted(want)


@pytest.mark.kernels("arm")
def test_a_system_calls_event_is_refused_from_a_parameter_of_two_words_on(kernel: Kernel) -> None:
    event = "tracepoint:syscalls:sys_enter_fallocate"
    for spec in (f"{event} len", f"{event} $len", f"{event} if offset == 0"):
        assert "64 bits" in kernel.resolve([spec], "--format", "sh", status=1).stderr
    lines = [*kernel.resolve([f"{event} mode"]).lines, "e:raw/length syscalls.sys_enter_fallocate len=$len:u32"]
    modes, lengths = kernel.boot(lines, run="fallocate -l 2000 /tmp/file")["probes"]
    assert records(modes) == [{"mode": 0}] and records(lengths) != [{"len": 2000}]


@pytest.mark.kernels("x86_64", "x86_64-7.3")
def test_the_tasks_name_is_told_from_a_field_named_comm(kernel: Kernel) -> None:
    event = "tracepoint:signal:signal_generate"
    assert "$COMM" in kernel.resolve([f"{event} $comm"], status=1).stderr
    probe, = kernel.boot(kernel.resolve([f"{event} sender=$COMM comm sig"]).lines,
                         run="sleep 9 & sleep 1; kill -USR1 $!; wait")["probes"]
    row, = (row for row in records(probe) if row["sig"] == 10)
    assert row["comm"] == "sleep" != row["sender"]


@pytest.mark.kernels("x86_64")
def test_text_without_a_nul_takes_only_the_tests_that_keep_to_its_length(kernel: Kernel) -> None:
    """xfs copies a name without its NUL; regex_match_full() and its kin in the kernel say which tests work."""
    tests = {'== "foo"': 1, '!= "foo"': 1, '~ "*.txt"': 1, '~ "f?o*"': 1, '~ "foo*"': 0, '~ "*foo*"': 0}
    for test, status in tests.items():
        run = kernel.resolve([f"tracepoint:xfs:xfs_lookup if name {test}"], "--format", "sh",
                             "--with", kernel.debug_module("xfs"), status=status)
        assert ("no NUL ends name" in run.stderr) == bool(status)


@pytest.mark.kernels("x86_64-6.12", "x86_64-7.3")
def test_a_return_fprobe_has_a_note_where_it_misses_sleepers(kernel: Kernel) -> None:
    run = kernel.resolve(["fprobe:sys_clock_nanosleep%return"])
    report = kernel.boot(run.lines, run="for i in $(seq 12); do sleep 2 & done; wait; cat /sys/kernel/tracing/trace")
    assert (report["run_output"].count("__return: ") < 12) == ("%return(N)" in run.stderr)


@pytest.mark.kernels("x86_64")
def test_what_the_files_cannot_show_of_inlined_calls_gets_a_note(kernel: Kernel) -> None:
    assert "inlined are missed" in kernel.resolve(["vfs_llseek%return"], target=kernel.image).stderr
    assert "a module may have" in kernel.resolve(["nf_conntrack_get"]).stderr
    assert "a module may have" not in kernel.resolve(["vfs_read"]).stderr
