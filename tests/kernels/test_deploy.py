"""The deployment formats, in booted kernels. The scripts run only inside the guest."""

import re
from pathlib import Path

import pytest
from harness import Kernel, kernel_names, tool, xresolve

PROBES = Path(__file__).with_name("deploy-probes.txt")
WORKLOAD = """
mkdir /tmp/known-dir; cd /tmp/known-dir; echo hello >a; cat a | cat; ln a b; ln -s a c; readlink c; mv b d
chmod 600 a; chown 1:1 a; ls; rm a c d; cd /; rmdir /tmp/known-dir
"""
PRELUDE = """
T=/sys/kernel/tracing
step() { name=$1; shift; echo "== $name"; "$@" 2>&1; echo "exit $?"; }
"""


def script(folder, name, *args):
    path = folder / name
    xresolve("--format", "sh", "-o", path, *args)
    return path


def run_steps(kernel, commands, files, **options):
    """Each step's exit status and output, by name."""
    report = kernel.boot([], "--timeout=1200", run=PRELUDE + commands, files=files, **options)
    found = re.findall(r"(?ms)^== (\S+)\n(.*?)^exit (\d+)$", report["run_output"])
    return {name: (int(status), output) for name, output, status in found}


def other_kernel(kernel):
    names = kernel_names()
    return Kernel(names[names.index(kernel.name) ^ 1])


def define_foreign_probe(kernel):
    place = kernel.resolve(["vfs_fsync"], "--no-inlines").lines[0].split()[1]
    return f"""
        echo 'p:probe/foreign {place}' >>$T/kprobe_events; echo 1 >$T/events/probe/foreign/enable
        step before cat $T/kprobe_events"""


def emulator_steps_wrongly(kernel):
    """Before 9.1, QEMU loses the condition code and the branch of an s390x instruction that is single-stepped."""
    if kernel.arch != "s390x":
        return False
    version = re.search(r"version (\d+)\.(\d+)", tool("qemu-system-s390x", "--version"))
    return (int(version[1]), int(version[2])) < (9, 1)


def test_fifty_specs_install_fire_and_remove(kernel, tmp_path, figure):
    wanted = {row.split()[0] for row in PROBES.read_text().splitlines() if row[0] != "#"}
    # Entries are ftrace sites there, which are not stepped.
    options = ["--no-inlines"] if emulator_steps_wrongly(kernel) else []
    fifty = script(tmp_path, "fifty", *options, "--allow", "partly-refused,missed-hits", "-f", PROBES, kernel.vmlinux)
    other = script(tmp_path, "other", other_kernel(kernel).vmlinux, "vfs_read")
    steps = run_steps(kernel, f"""{define_foreign_probe(kernel)}
        step other sh /other
        step install sh /fifty
        ({WORKLOAD}) >/dev/null
        echo 0 >$T/tracing_on
        step profile cat $T/kprobe_profile
        step trace grep -e vfs_mkdir: -e do_renameat2: $T/trace
        step remove sh /fifty remove
        step after cat $T/kprobe_events
        step foreign cat $T/events/probe/foreign/enable
        echo >$T/trace
    """, {"/fifty": fifty, "/other": other})
    assert steps["other"][0] == 3 and "build id" in steps["other"][1]
    assert steps["install"] == (0, "")
    profile = [row.split() for row in steps["profile"][1].splitlines()]
    assert len(profile) == len(re.findall("(?m)^p:", fifty.read_text())) + 1
    fired = {row[0] for row in profile if int(row[1])}
    figure("specs fired", f"{len(fired & wanted)} of {len(wanted)}, in {len(profile) - 1} lines")
    assert len(wanted) == 50 and wanted - fired == set()
    if kernel.name != "riscv64":  # it counts hits but records no event
        assert 'name="known-dir"' in steps["trace"][1]
        assert re.search(r'do_renameat2: .*="b" .*="d"', steps["trace"][1])
    assert steps["remove"] == (0, "")
    assert steps["after"] == steps["before"]
    assert steps["foreign"] == (0, "1\n")


@pytest.mark.kernels("x86_64-6.12", "arm64-clang", "ppc64")
def test_guards_undoing_and_running_twice(kernel, tmp_path):
    other, names = other_kernel(kernel), ("vfs_read", "vfs_write")
    files = {
        "/ours": script(tmp_path, "ours", kernel.vmlinux, "vfs_read count", "vfs_write count"),
        "/clash": script(tmp_path, "clash", kernel.vmlinux, "vfs_read pos"),
        "/other": script(tmp_path, "other", other.vmlinux, *names),
        "/map": script(tmp_path, "map", "--arch", kernel.arch, kernel.system_map, *names),
        "/other-map": script(tmp_path, "other-map", "--arch", other.arch, other.system_map, *names),
    }
    steps = run_steps(kernel, f"""{define_foreign_probe(kernel)}
        step map sh /map status
        step other-map sh /other-map
        mkdir -p /bare/sys/kernel; ln -s /proc /bare/proc; ln -s $T /bare$T
        step version env XRESOLVE_ROOT=/bare sh /ours status
        step other-version env XRESOLVE_ROOT=/bare sh /other status
        sed 's|^\\(p:probe/vfs_write [^ ]*\\).*|\\1 count=%nonesuch|' /ours >/broken
        step broken sh /broken
        step after-refusals cat $T/kprobe_events
        step install sh /ours
        step defined cat $T/kprobe_events
        step again sh /ours install
        step clash sh /clash
        step clash-remove sh /clash remove
        step still-defined cat $T/kprobe_events
        step status sh /ours status
        step remove sh /ours remove
        step remove-again sh /ours remove
        step after cat $T/kprobe_events
        echo >$T/trace
    """, files)
    assert steps["map"] == steps["version"] == (1, "absent probe/vfs_read\nabsent probe/vfs_write\n")
    assert steps["other-map"][0] == 3 and "another kernel" in steps["other-map"][1]
    assert steps["other-version"][0] == 3 and "Linux version" in steps["other-version"][1]
    assert steps["broken"][0] == 1 and "Invalid register name" in steps["broken"][1]
    assert steps["install"] == steps["again"] == steps["remove"] == steps["remove-again"] == (0, "")
    assert steps["clash"][0] == 1 and "another definition" in steps["clash"][1]
    assert "left probe/vfs_read alone" in steps["clash-remove"][1]
    assert steps["still-defined"] == steps["defined"] != steps["before"]
    assert steps["status"] == (0, "enabled probe/vfs_read\nenabled probe/vfs_write\n")
    assert steps["after"] == steps["after-refusals"] == steps["before"]


@pytest.mark.kernels("x86_64-6.12", "ppc64")
def test_modules_and_the_kernels_own_spelling(kernel, tmp_path):
    """The kernel lists these lines otherwise than they were written, and the last is very long."""
    raw = "vfs_read%return $retval", "vfs_write $stack1 $comm", "vfs_open" + " $stack2" * 128
    raw += ("vfs_unlink name=%dx:%pd",) if kernel.name == "x86_64-6.12" else ()
    loop = script(tmp_path, "loop", "--no-inlines", "--with", kernel.debug_module("loop"), kernel.vmlinux,
                  "loop_add i", *raw)
    stale = tmp_path / "stale"
    stale.write_text(re.sub(r"(require_module 'loop' ')", r"\g<1>00", loop.read_text()))
    steps = run_steps(kernel, """
        step early sh /loop
        insmod /modules/loop.ko max_loop=1
        step profile grep loop_add $T/kprobe_profile
        step again sh /loop
        step remove sh /loop remove
        step stale sh /stale
        step after cat $T/kprobe_events
        echo >$T/trace
    """, {"/loop": loop, "/stale": stale})
    assert steps["early"][0] == 0 and "not loaded" in steps["early"][1]
    assert int(steps["profile"][1].split()[1]) == 1
    assert steps["again"] == steps["remove"] == steps["after"] == (0, "")
    assert steps["stale"][0] == 3 and "module loop" in steps["stale"][1]


@pytest.mark.kernels("mips64el")
def test_a_probe_outlives_tasks_being_freed(kernel):
    """This oopses the kernel within seconds, unless it boots with the parameter that xresolve names."""
    run = kernel.resolve(["vfs_read"], "--cmdline", "quiet", status=1)
    report = kernel.boot(kernel.resolve(["vfs_read"]).lines, run="""
        echo 0 >/sys/kernel/tracing/tracing_on; cat /proc/cmdline
        dd if=/dev/zero of=/dev/null bs=1 & for i in $(seq 40); do (usleep 50000); /bin/busybox true; done; kill $!""")
    assert re.search(r"boot it with (\S+)", run.stderr)[1] in report["run_output"].split()
    assert report["probes"][0]["hits"] > 1000


BOOT_SPECS = ["vfs_write count buf:ustring", "vfs_read%return $retval:x32", "do_sys_openat2 filename:ustring",
              "vfs_fsync_range"]


def check_boot_probes(kernel, group, *options):
    report = kernel.boot([], *options, run="""
        echo >/sys/kernel/tracing/trace; echo hello >/tmp/known-file; read -r word </tmp/known-file
        cat /sys/kernel/tracing/kprobe_events /sys/kernel/tracing/trace""")
    output = report["run_output"]
    listed = re.findall(rf"(?m)^([pr])\d*:{group}/(\w+) ", output.partition("# tracer")[0])
    assert listed == [(line[0], re.split("[/ ]", line)[1]) for line in kernel.resolve(BOOT_SPECS).lines]
    assert re.search(r'vfs_write: .* count=0x6 buf_ustring="hello', output)
    assert re.search(r"vfs_read__return: .* arg1=0x1", output)
    assert 'filename_ustring="/tmp/known-file"' in output


@pytest.mark.kernels("x86_64-6.12", "ppc64")
def test_cmdline_defines_probes_at_boot(kernel):
    (parameter,) = kernel.resolve(BOOT_SPECS, "--format", "cmdline").lines
    check_boot_probes(kernel, "probe", f"--append={parameter}")


@pytest.mark.kernels("ppc64")
def test_bootconfig_defines_probes_at_boot(kernel, tmp_path):
    kernel.resolve(BOOT_SPECS, "--format", "bootconfig", "-o", tmp_path / "bootconfig")
    check_boot_probes(kernel, "kprobes", "--bootconfig", tmp_path / "bootconfig")


def recorded_at_boot(kernel, instance, *options, more=""):
    folder = "/sys/kernel/tracing" + (f"/instances/{instance}" if instance else "")
    return kernel.boot([], *options, run=f"""
        cd {folder}; echo >trace; trap : TERM HUP; kill -HUP $$; kill $$; echo 123456 >/tmp/seven; {more}
        cat set_event trace""")["run_output"]


@pytest.mark.kernels("ppc64")
@pytest.mark.parametrize("instance", [None, "my-own"])
def test_bootconfig_carries_static_events_filters_and_instances(kernel, tmp_path, instance):
    specs = ["signal:signal_generate sig if sig == 15", "vfs_write count if count == 7", "task:task_rename"]
    kernel.resolve(specs, "--format", "bootconfig", "--no-inlines", "-o", tmp_path / "bootconfig",
                   *(["--instance", instance] if instance else []))
    output = recorded_at_boot(kernel, instance, "--bootconfig", tmp_path / "bootconfig")
    assert set(re.findall(r"signal_generate: sig=(\d+)", output)) == {"15"}
    assert set(re.findall(r"vfs_write: .* count=(\w+)", output)) == {"0x7"}
    assert "newcomm=cat" in output


@pytest.mark.kernels("x86_64-5.10", "x86_64-7.3")
def test_cmdline_carries_static_events(kernel):
    specs, module = ["signal:signal_generate sig", "vfs_write count"], ("--with", kernel.module("xfs"))
    (parameters,) = kernel.resolve(specs, "--format", "cmdline").lines
    output = recorded_at_boot(kernel, None, f"--append={parameters}")
    assert "signal_generate: sig=15" in output and "count=0x7" in output
    for spec in ("signal:signal_generate if sig == 1", "fprobe:vfs_read")[:1 + kernel.has("FPROBE_EVENTS")]:
        assert "--format sh" in kernel.resolve([spec], "--format", "cmdline", status=1).stderr

    specs = [specs[0], "tracepoint:xfs:xfs_create"]
    if kernel.name == "x86_64-5.10":
        for options in (("--instance", "mine"), module):
            assert "would ignore" in kernel.resolve(specs, "--format", "cmdline", *options, status=1).stderr
        return
    call = kernel.resolve(["syscalls:sys_enter_openat"], "--format", "cmdline", "--instance", "mine", status=1)
    assert "records no system call" in call.stderr
    (parameters,) = kernel.resolve(specs, "--format", "cmdline", "--instance", "mine", *module).lines
    output = recorded_at_boot(kernel, "mine", f"--append={parameters}", more="insmod /modules/xfs.ko")
    assert "signal_generate: sig=15" in output and "xfs:xfs_create\n" in output


@pytest.mark.kernels("ppc32")
def test_init_code_fires_if_it_runs_after_the_probe_is_defined(kernel):
    """One initcall of a device, one of a subsystem, and a function that start_kernel calls."""
    specs = ["serial8250_init", "init_bio", "vfs_caches_init"]
    assert re.findall(r"probe/(\w+)", kernel.resolve(specs, "--format", "cmdline", status=1).stdout) == specs[:1]
    (parameter,) = kernel.resolve(specs, "--format", "cmdline", "--force", status=(0, 1)).lines
    profile = kernel.boot([], f"--append={parameter}", run="cat /sys/kernel/tracing/kprobe_profile")["run_output"]
    assert [row.split()[:2] for row in profile.splitlines()] == [[spec, hits] for spec, hits in zip(specs, "100")]


@pytest.mark.kernels("x86_64", "x86_64-6.12", "x86_64-7.3")
def test_arguments_that_the_kernel_rewrites_still_tell_whose_event_it_is(kernel, tmp_path):
    pairs = [("vfs_read $arg1 $arg3:u32", "vfs_read $arg1 $arg2:u32")]
    if kernel.series > (6, 10):
        pairs += [("vfs_write file:%pD n=count", "vfs_write file->f_path.dentry:%pd n=pos"),
                  ("vfs_rmdir name=%dx:%pd v=+0x10(%si):u32", "vfs_rmdir name=%dx:%pd v=+0x30(%si):u32"),
                  ("vfs_open $arg*", "vfs_open $arg1"), ("vfs_link $arg1:%pd", "vfs_link $arg4:%pd")]
    files = {f"/{name}": script(tmp_path, name, "--no-inlines", kernel.vmlinux, *specs)
             for name, specs in zip(("ours", "theirs"), zip(*pairs, strict=True), strict=True)}
    steps = run_steps(kernel, """
        step install sh /ours
        step again sh /ours
        step theirs sh /theirs status
        step remove sh /ours remove
        step after cat $T/kprobe_events
    """, files)
    assert steps["install"] == steps["again"] == steps["remove"] == steps["after"] == (0, "")
    assert steps["theirs"][1].count("foreign") == len(pairs)
