"""The deployment formats, in booted kernels. The scripts run only inside the guest."""

import re
from pathlib import Path

import pytest
from harness import Kernel, kernel_names, xresolve

PROBES = Path(__file__).with_name("deploy-probes.txt")
WORKLOAD = """
mkdir /tmp/known-dir; cd /tmp/known-dir; echo hello >a; cat a | cat; ln a b; ln -s a c; mv b d
chmod 600 a; chown 1:1 a; ls; rm a c d; cd /; rmdir /tmp/known-dir
"""
PRELUDE = """
T=/sys/kernel/tracing
step() { name=$1; shift; echo "== $name"; "$@" 2>&1; echo "exit $?"; }
"""
FOREIGN = "p:probe/foreign {place}"


def script(folder, name, *args):
    path = folder / name
    xresolve("--format", "sh", "-o", path, *args)
    return path


def run_steps(kernel, commands, files, **options):
    """Each step's exit status and output, by name."""
    report = kernel.boot(run=PRELUDE + commands, files=files, **options)
    found = re.findall(r"(?ms)^== (\S+)\n(.*?)^exit (\d+)$", report["run_output"])
    return {name: (int(status), output) for name, output, status in found}


@pytest.fixture(scope="module")
def steps(kernel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deploy")
    names = kernel_names()
    other = Kernel(names[names.index(kernel.name) ^ 1])
    place = kernel.resolve(["vfs_fsync_range"]).lines[0].split()[1]
    few = ("vfs_read", "vfs_write")
    files = {
        "/fifty": script(folder, "fifty", "-f", PROBES, kernel.vmlinux),
        "/few": script(folder, "few", kernel.vmlinux, "vfs_read count", "vfs_write count"),
        "/other": script(folder, "other", other.vmlinux, *few),
        "/map": script(folder, "map", "--arch", kernel.arch, kernel.system_map, *few),
        "/other-map": script(folder, "other-map", "--arch", other.arch, other.system_map, *few),
    }
    return run_steps(kernel, f"""
        echo '{FOREIGN.format(place=place)}' >>$T/kprobe_events; echo 1 >$T/events/probe/foreign/enable
        step before cat $T/kprobe_events
        step other sh /other
        step other-map sh /other-map
        step map sh /map status
        mkdir -p /bare/sys/kernel; ln -s /proc /bare/proc; ln -s $T /bare$T
        step version env XRESOLVE_ROOT=/bare sh /few status
        step other-version env XRESOLVE_ROOT=/bare sh /other status
        sed 's|^\\(p:probe/vfs_write [^ ]*\\).*|\\1 count=%nonesuch|' /few >/broken
        step broken sh /broken
        step after-refusals cat $T/kprobe_events

        step install sh /fifty
        step defined cat $T/kprobe_events
        echo 0 >$T/tracing_on
        step again sh /fifty install
        step defined-again cat $T/kprobe_events
        step status sh /fifty status
        step clash sh /few
        step clash-remove sh /few remove
        step defined-after-clash cat $T/kprobe_events
        echo >$T/trace; echo 1 >$T/tracing_on
        ({WORKLOAD}) >/dev/null
        echo 0 >$T/tracing_on
        step profile cat $T/kprobe_profile
        step trace grep -e vfs_mkdir: -e vfs_symlink: $T/trace
        step remove sh /fifty remove
        step remove-again sh /fifty remove
        step after cat $T/kprobe_events
        step foreign cat $T/events/probe/foreign/enable
        echo >$T/trace
    """, files)


def test_fifty_specs_install_fire_and_remove(kernel, steps, figure):
    wanted = [row.split()[0] for row in PROBES.read_text().splitlines() if row[0] != "#"]
    lines = xresolve("-f", PROBES, kernel.vmlinux).lines
    assert len(wanted) == 50
    assert steps["install"] == (0, "")
    assert len(steps["defined"][1].splitlines()) == len(lines) + 1
    assert steps["status"][0] == 0
    fired = {row.split()[0] for row in steps["profile"][1].splitlines() if int(row.split()[1])}
    figure("specs fired", f"{len(fired & set(wanted))} of {len(wanted)}, in {len(lines)} lines")
    assert set(wanted) <= fired
    if kernel.name != "riscv64":  # it counts hits but records no event
        assert 'name="known-dir"' in steps["trace"][1]
        assert 'oldname_string="a"' in steps["trace"][1]
    assert steps["remove"] == (0, "")
    assert steps["after"] == steps["before"]
    assert steps["foreign"] == (0, "1\n")


def test_running_twice_changes_nothing(steps):
    assert steps["again"][0] == 0
    assert steps["defined-again"] == steps["defined"]
    assert steps["remove-again"] == (0, "")


def test_another_kernel_is_refused(steps):
    assert steps["other"][0] == 3 and "build id" in steps["other"][1]
    assert steps["other-map"][0] == 3 and "another kernel" in steps["other-map"][1]
    assert steps["other-version"][0] == 3 and "Linux version" in steps["other-version"][1]
    assert steps["after-refusals"] == steps["before"]


def test_its_own_kernel_is_known_without_a_build_id(steps):
    for name in ("map", "version"):
        assert steps[name] == (1, "absent probe/vfs_read\nabsent probe/vfs_write\n")


def test_a_partial_install_is_undone(steps):
    status, output = steps["broken"]
    assert status == 1 and "Invalid register name" in output and "undid" in output
    assert steps["after-refusals"] == steps["before"]


def test_an_event_with_another_definition_is_left_alone(steps):
    assert steps["clash"][0] == 1 and "another definition" in steps["clash"][1]
    assert "left probe/vfs_read alone" in steps["clash-remove"][1]
    assert steps["defined-after-clash"] == steps["defined"]


@pytest.mark.kernels("x86_64-6.12", "ppc64")
def test_modules_and_the_kernels_own_spelling(kernel, tmp_path):
    """The kernel lists these lines otherwise than they were written, and the last is very long."""
    raw = "vfs_read%return $retval", "vfs_write $stack1 $comm", "vfs_open" + " $stack2" * 128
    raw += ("vfs_unlink name=%dx:%pd",) if kernel.name == "x86_64-6.12" else ()
    loop = script(tmp_path, "loop", "--with", kernel.debug_module("loop"), kernel.vmlinux, "loop_add i", *raw)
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


BOOT_SPECS = ["vfs_write count buf:ustring", "vfs_read%return $retval:x32", "do_sys_openat2 filename:ustring",
              "vfs_fsync_range"]


def check_boot_probes(kernel, group, *options):
    report = kernel.boot([], *options, run="""
        echo >/sys/kernel/tracing/trace; echo hello >/tmp/known-file; read -r word </tmp/known-file
        cat /sys/kernel/tracing/kprobe_events /sys/kernel/tracing/trace""")
    output = report["run_output"]
    listed = re.findall(rf"(?m)^([pr])\d*:{group}/(\w+) ", output)
    assert listed == [(line[0], re.split("[/ ]", line)[1]) for line in kernel.resolve(BOOT_SPECS).lines]
    assert re.search(r'vfs_write: .* count=0x6 buf_ustring="hello', output)
    assert re.search(r"vfs_read__return: .* arg1=0x1", output)
    assert 'filename_ustring="/tmp/known-file"' in output


@pytest.mark.kernels("x86_64", "x86_64-6.12", "arm-thumb2", "ppc64")
def test_cmdline_defines_probes_at_boot(kernel):
    (parameter,) = kernel.resolve(BOOT_SPECS, "--format", "cmdline").lines
    check_boot_probes(kernel, "probe", f"--append={parameter}")


@pytest.mark.kernels("ppc64", "arm-thumb2")
def test_bootconfig_defines_probes_at_boot(kernel, tmp_path):
    kernel.resolve(BOOT_SPECS, "--format", "bootconfig", "-o", tmp_path / "bootconfig")
    check_boot_probes(kernel, "kprobes", "--bootconfig", tmp_path / "bootconfig")
