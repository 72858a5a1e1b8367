"""Verdicts against the booted kernels, the kernel's own list of bad lines, and perf."""

import json
import mmap
import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import pytest
from harness import TOOLS, Kernel, Word, tool, xresolve
from verdict_lines import Lines, functions_of, modules_of

Figure = Callable[[str, object], None]

INLINED = ["list_del", "spin_unlock", "atomic_inc", "kzalloc", "copy_from_user", "static_key_false",
           "rcu_read_lock", "put_page"]
SITES_OF_A_KIND = 300
PERF_FUNCTIONS = 15
# Removing a probe costs more than defining it, so the lines stay defined: one sequence, as lint sees it.
DEFINE_ALL = """cd /sys/kernel/tracing; while read -r line; do
    case $line in [fte]*) file=dynamic_events;; *) file=kprobe_events;; esac
    echo "$line" >>$file; echo $?
done </lines 2>/dev/null"""


@dataclass
class Row:
    verdict: str
    reason: str
    text: str

    @property
    def column(self) -> int | None:
        found = re.match(r"column (\d+):", self.text)
        return int(found[1]) if found else None


@dataclass
class Trial:
    kind: str
    line: str
    accepted: bool  # by the kernel

    def agrees_with(self, row: Row) -> bool:
        return row.verdict != "unknown" and (row.verdict != "reject") == self.accepted


@dataclass
class Sample:
    trials: list[Trial]
    printed: set[str]  # the places that the main job prints for the sampled specs, unforced


def lint(target: Word, lines: Iterable[str], *options: Word) -> list[Row]:
    run = xresolve("lint", *options, target, "-", stdin="\n".join(lines) + "\n", status=(0, 1))
    return [Row(*[*row.split(" ", 3), ""][1:4]) for row in run.lines]


def with_modules(kernel: Kernel) -> list[Word]:
    return [word for name in modules_of(kernel) for word in ("--with", kernel.module(name))]


def judge(kernel: Kernel, trials: list[Trial], target: Word, *options: Word) -> list[tuple[Trial, Row]]:
    rows = lint(target, [trial.line for trial in trials], *with_modules(kernel), *options)
    return list(zip(trials, rows, strict=True))


def boot(kernel: Kernel, lines: dict[str, list[str]]) -> list[Trial]:
    flat = [(kind, line) for kind, some in lines.items() for line in some]
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(f"{line}\n" for _, line in flat)
        file.flush()
        report = kernel.boot([], "--timeout", str(900 + len(flat) // 2), run=DEFINE_ALL,
                             modules=modules_of(kernel), files={"/lines": file.name})
    return [Trial(kind, line, status == "0")
            for (kind, line), status in zip(flat, report["run_output"].split(), strict=True)]


def listing(pairs: list[tuple[Trial, Row]]) -> str:
    return "\n".join(f"{trial.line}: the kernel says {trial.accepted}, lint {row}" for trial, row in pairs[:30])


def places(kernel: Kernel, specs: list[str], *options: Word) -> list[str]:
    run = kernel.resolve(specs, "--max-probes", "100000", *options, status=(0, 1))
    return [line.split()[1] for line in run.lines]


def printable_places(kernel: Kernel, specs: list[str]) -> set[str]:
    """Those that are printed, or would be in a list that s390x has room for."""
    run = kernel.resolve(specs, "--format=json", "--max-probes", "100000", status=(0, 1))
    return {site["place"] for spec in json.loads(run.stdout)["specs"] for site in spec["sites"]
            if site["definition"] or site["reason"] == "limit"}


def source_names(kernel: Kernel) -> list[str]:
    names = {function.name.lstrip(".") for function in functions_of(kernel)}
    return sorted(name for name in names if name.isidentifier() and not name.startswith("__pfx_"))


def perf_lines(kernel: Kernel, names: list[str]) -> list[str]:
    perf = tool(TOOLS / "get-perf").strip()
    runs = [subprocess.run([perf, "probe", "-k", kernel.vmlinux, "-D", name], capture_output=True,
                           text=True, check=False) for name in names]
    return [line for run in runs for line in run.stdout.splitlines() if line.startswith("p:")]


@pytest.fixture(scope="module")
def sample(kernel: Kernel, seed: str) -> Sample:
    """One boot for all of a kernel's tests."""
    rng = random.Random(f"{seed} {kernel.name}")
    maker, names = Lines(kernel, rng), source_names(kernel)
    lines, printed = maker.sample(), set()

    def source_lines(count: int) -> list[str]:
        return [f"{name}:{rng.randrange(2, 12)}" for name in rng.sample(names, count)]

    for kind, specs in (("inlined", INLINED), ("line", source_lines(900))):
        if kernel.arch == "s390x":  # it has room for few probes at a time
            lines[f"before {kind}"] = ["-:kprobes/"]
        forced = sorted(set(places(kernel, specs, "--force")))
        while len(forced) < SITES_OF_A_KIND:  # some kernels have code on few of those lines
            specs = specs + source_lines(300)
            forced = sorted(set(places(kernel, specs, "--force")))
        lines[kind] = [f"p:{maker.event()} {place}" for place in rng.sample(forced, SITES_OF_A_KIND)]
        printed |= printable_places(kernel, specs)
    return Sample(boot(kernel, lines), printed)


def check_agreement(pairs: list[tuple[Trial, Row]], figure: Figure, label: str) -> None:
    # The emulated processor is one that takes all that depends on the processor.
    by_processor = [(trial, row) for trial, row in pairs if row.reason == "processor" and trial.accepted]
    unknown = [(trial, row) for trial, row in pairs if row.verdict == "unknown" and (trial, row) not in by_processor]
    wrong = [(trial, row) for trial, row in pairs if row.verdict != "unknown" and not trial.agrees_with(row)]
    let_through = [(trial, row) for trial, row in wrong if not trial.accepted]
    figure(label, {"lines": len(pairs), "refused": sum(not trial.accepted for trial, _ in pairs),
                   "unsafe": sum(row.verdict == "unsafe" for _, row in pairs),
                   "wrongly accepted": len(let_through), "wrongly rejected": len(wrong) - len(let_through),
                   "unknown": len(unknown), "left to the processor": len(by_processor)})
    print(listing(wrong + unknown))
    assert not let_through, listing(let_through)
    assert len(wrong) <= len(pairs) / 1000, listing(wrong)
    assert len(unknown) < len(pairs) / 1000, listing(unknown)


@pytest.mark.quick
def test_verdicts_agree_with_the_kernel(kernel: Kernel, sample: Sample, figure: Figure) -> None:
    assert len(sample.trials) >= 5000
    for kind in ("entry", "return", "offset", "module", "arguments", "malformed", "shared"):
        outcomes = Counter(trial.accepted for trial in sample.trials if trial.kind == kind)
        assert outcomes[False], f"the kernel refuses no line of the kind {kind}"
        assert outcomes[True] or (kernel.name == "riscv64" and kind in ("entry", "return"))  # all at +0
    check_agreement(judge(kernel, sample.trials, kernel.vmlinux), figure, "vmlinux")


@pytest.mark.parametrize("file", ["System.map", "image"])
def test_lesser_files_say_unknown_and_never_guess(kernel: Kernel, sample: Sample, figure: Figure,
                                                  file: str) -> None:
    pairs = judge(kernel, sample.trials, kernel.folder / file, "--arch", kernel.arch)
    decided = [(trial, row) for trial, row in pairs if row.verdict != "unknown"]
    # What is unsafe stays so if a table that these files lack has it refused as well.
    wrong = [(trial, row) for trial, row in decided if row.verdict != "unsafe" and not trial.agrees_with(row)]
    # A line that even vmlinux rejects wrongly is counted there, and is no guess of these files.
    known = {trial.line for trial, row in judge(kernel, sample.trials, kernel.vmlinux) if row.verdict == "reject"}
    guessed = [(trial, row) for trial, row in wrong if not (row.verdict == "reject" and trial.line in known)]
    figure(file, {"unknown": len(pairs) - len(decided), "wrong": len(wrong)})
    assert len(decided) > len(pairs) / 10
    assert not guessed, listing(guessed)


@pytest.mark.quick
def test_printed_lines_are_accepted(sample: Sample, figure: Figure) -> None:
    ours = [trial for trial in sample.trials
            if trial.kind in ("inlined", "line") and trial.line.split()[1] in sample.printed]
    assert len(ours) > SITES_OF_A_KIND
    assert [trial.line for trial in ours if not trial.accepted] == []
    figure("printed", len(ours))


def test_beside_perf(kernel: Kernel, rng: random.Random, figure: Figure) -> None:
    """Each line gets an event of its own, so that only its place can be refused."""
    names = rng.sample(source_names(kernel), PERF_FUNCTIONS)
    found = {"perf": [line.split()[1] for line in perf_lines(kernel, names)], "ours": places(kernel, names)}
    trials = boot(kernel, {kind: [f"p:{kind}{number} {place}" for number, place in enumerate(some)]
                           for kind, some in found.items()})
    for kind, some in found.items():
        assert some
        figure(kind, {"lines": len(some), "refused": sum(t.kind == kind and not t.accepted for t in trials)})
    assert [trial.line for trial in trials if trial.kind == "ours" and not trial.accepted] == []


@pytest.mark.kernels("arm-thumb2")
def test_every_function(kernel: Kernel, figure: Figure) -> None:
    stext = kernel.text.start
    functions = [function for function in functions_of(kernel) if function.address >= stext]
    trials = boot(kernel, {"entry": [f"p:e{number} _stext+{function.address - stext}"
                                     for number, function in enumerate(functions)]})
    check_agreement(judge(kernel, trials, kernel.vmlinux), figure, "every function")

    listed = set(xresolve("funcs", "--filter", "*", kernel.vmlinux).lines)
    working = {name for function, trial in zip(functions, trials, strict=True) if trial.accepted
               for name in (function.name, function.name.partition(".")[0])}
    assert len(listed) > len(functions) / 2
    assert listed - working == set()


@pytest.mark.kernels("x86_64")
def test_module_init_text_fires_if_defined_before_loading(kernel: Kernel) -> None:
    line = "p:early loop:loop_init+0"
    [row] = lint(kernel.vmlinux, [line], "--with", kernel.module("loop"))
    assert row.verdict == "accept" and "before loading" in row.text
    assert kernel.boot([line], run="insmod /modules/loop.ko")["probes"][0]["hits"] == 1


def must_fail_lines(kernel: Kernel, script: Path, folder: Path) -> list[tuple[str, str]]:
    """Runs a selftest with its checker replaced, for each bad line and what was defined before it."""
    with kernel.vmlinux.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as image:
        start = image.find(b"tracing mini-HOWTO")
        (folder / "tracing").mkdir(parents=True)
        (folder / "tracing/README").write_bytes(image[start:image.find(b"\0", start)])
    (folder / "kprobes").mkdir()
    (folder / "kprobes/list").write_text("FTRACE" if kernel.has("KPROBES_ON_FTRACE") else "")
    checker = f"""
        ftrace_errlog_check() {{ printf '%s\\t%s\\n' "$(cat "$3" 2>/dev/null)" "$2"; }}
        uname() {{ echo {kernel.arch}; }}
        exit_unsupported() {{ exit; }}
        FUNCTION_FORK=kernel_clone
        cd "$1" && . "$2"
    """
    rows = tool("sh", "-c", checker, "sh", folder / "tracing", script).splitlines()
    return [(row.partition("\t")[0], row.partition("\t")[2]) for row in rows]


def afresh(earlier: str, case: str) -> list[str]:
    """The case between what the selftest defined before it, and the removal of that."""
    name = re.match(r"\w:(\S+)", earlier)
    return [earlier or "-:nothing", case.replace("^", ""), f"-:{name[1] if name else 'p_vfs_read_0'}"]


@pytest.mark.parametrize("script", ["kprobe/kprobe", "kprobe/uprobe", "dynevent/fprobe", "dynevent/tprobe",
                                    "dynevent/eprobes"])
def test_the_kernels_own_bad_lines_are_rejected(kernel: Kernel, script: str, tmp_path: Path, figure: Figure) -> None:
    major, minor = kernel.release.split(".")[:2]
    if (major, minor) == ("7", "2"):
        pytest.skip("Debian no longer has the source of 7.2")
    if script.startswith("dynevent") and not kernel.has("FPROBE_EVENTS"):
        pytest.skip("it has no f: and t: events")
    tests = Path(tool(TOOLS / "get-selftests", f"{major}.{minor}").strip())
    cases = must_fail_lines(kernel, tests / f"{script}_syntax_errors.tc", tmp_path)
    # Only the device shows what its paths name.
    cases = [(earlier, case) for earlier, case in cases if not case.startswith("p ^/")]
    assert len(cases) > (5 if script.endswith(("uprobe", "eprobes")) else 30)

    rows = lint(kernel.vmlinux, [line for earlier, case in cases for line in afresh(earlier, case)])[1::3]
    assert [case for (_, case), row in zip(cases, rows, strict=True) if row.verdict != "reject"] == []
    figure(f"selftest lines rejected, {script.partition('/')[2]}", len(cases))

    # Elsewhere vfs_read itself may be refused first.
    if kernel.arch == "x86_64":
        for (_, case), row in zip(cases, rows, strict=True):
            assert row.column is not None
            word = case.replace("^", "")[:row.column - 1].count(" ")
            # An offset that the selftest means as "not the entry" may be inside an instruction too.
            before = case.removesuffix(" ^").partition("^")[0]  # what is missing at the end has no word
            assert word == before.count(" ") or row.reason == "mid-instruction", f"{case}: {row}"


@pytest.mark.kernels("x86_64")
@pytest.mark.parametrize(("spec", "words"), [
    ("do_trap", ["blacklisted"]),
    ("_copy_from_iter", ["CONFIG_KPROBE_EVENTS_ON_NOTRACE"]),
    ("vfs_caches_init", ["init code"]),
    ("vfs_read+1", ["inside an instruction", "vfs_read+0", "vfs_read+5"]),
    ("__switch_to%return", ["__switch_to"]),
    ("blk_account_io_start%return", ["inlined"]),
])
def test_refusals_say_why(kernel: Kernel, spec: str, words: list[str]) -> None:
    run = kernel.resolve([spec], status=1)
    assert run.stdout == ""
    assert [word for word in words if word not in run.stderr] == [], run.stderr


@pytest.mark.kernels("x86_64")
def test_a_glob_drops_init_text(kernel: Kernel) -> None:
    run = kernel.resolve(["vfs_*"], "--no-inlines", "--max-probes", "1000")
    assert " vfs_read+0" in run.stdout
    assert "vfs_caches_init" not in run.stdout
    assert sum("vfs_caches_init" in message for message in run.stderr.splitlines()) == 1


@pytest.mark.kernels("ppc64le")
def test_the_global_entry_is_unsafe_because_it_misses_calls(kernel: Kernel) -> None:
    address = {name: address for address, _, name in kernel.symbols}
    at_global = f"p:at_global _stext+{address['do_sys_openat2'] - address['_stext']}"
    [row] = lint(kernel.vmlinux, [at_global])
    assert (row.verdict, row.reason) == ("unsafe", "global-entry")

    ours = [*kernel.resolve(["named=do_sys_openat2 dfd", "named=do_sys_openat2%return"]).lines,
            *kernel.resolve(["anchored=do_sys_openat2 dfd", "anchored=do_sys_openat2%return"],
                            "--anchor", "_stext").lines]
    missing, *firing = kernel.boot([at_global, *ours])["probes"]
    assert missing["accepted"] and missing["hits"] == 0
    assert [probe["hits"] > 0 for probe in firing] == [True] * 4


@pytest.mark.kernels("riscv64")
def test_an_entry_steps_past_a_refused_ftrace_site(kernel: Kernel) -> None:
    [line] = kernel.resolve(["vfs_write"]).lines
    assert kernel.boot([line])["probes"][0]["hits"] > 0
    assert "CONFIG_KPROBES_ON_FTRACE" in kernel.resolve(["close_fd%return"], status=1).stderr
    from_map = kernel.resolve(["close_fd"], "--arch", "riscv64", target=kernel.system_map, status=1)
    assert from_map.stdout == "" and "vmlinux" in from_map.stderr


@pytest.mark.kernels("arm-thumb2")
def test_an_entry_steps_past_a_push_that_would_oops(kernel: Kernel) -> None:
    [row] = lint(kernel.vmlinux, ["p vfs_open+0"])
    assert (row.verdict, row.reason) == ("unsafe", "bad-instruction")
    lines = kernel.resolve(["vfs_open path->dentry->d_name.name:string"], "--no-inlines").lines
    [probe] = kernel.boot(lines)["probes"]
    assert probe["trace"][0].endswith('name="busybox"')  # the workload first opens its shell


@pytest.mark.kernels("arm", "arm-thumb2")
def test_data_inside_functions_is_never_accepted(kernel: Kernel, rng: random.Random) -> None:
    listed = tool("llvm-objdump-19", "-d", "--no-show-raw-insn", f"--start-address={kernel.text.start}",
                  f"--stop-address={kernel.text.stop}", kernel.vmlinux)
    words = [int(address, 16) for address in re.findall(r"^([0-9a-f]+):.*\t\.word\t", listed, re.MULTILINE)]
    lines = [f"p:e{address:x} _stext+{address - kernel.text.start}" for address in rng.sample(words, 500)]
    pairs = judge(kernel, boot(kernel, {"data": lines}), kernel.vmlinux)
    assert any(trial.accepted for trial, _ in pairs)
    assert [trial.line for trial, row in pairs if row.verdict == "accept" or not trial.agrees_with(row)] == []


@pytest.mark.kernels("arm", "arm-thumb2")
def test_a_boot_image_shows_data_inside_functions(kernel: Kernel, rng: random.Random, figure: Figure) -> None:
    """The mapping symbols of vmlinux are the judge."""
    rows = (row.split() for row in tool("llvm-nm-19", "--special-syms", kernel.vmlinux).splitlines())
    marks = sorted((int(row[0], 16), row[2][1] != "d") for row in rows if len(row) == 3 and row[2].startswith("$"))
    found = {}
    for is_code in (False, True):
        words = [address for (start, kind), (stop, _) in pairwise(marks) if kind == is_code and start in kernel.text
                 for address in range(start, stop, 4)]
        found[is_code] = lint(kernel.image, [f"p:e{address:x} _stext+{address - kernel.text.start}"
                                             for address in rng.sample(words, 5000)], "--with", kernel.system_map)
    missed = sum(row.verdict in ("accept", "unknown") for row in found[False])
    figure("data in the image", {"words": len(found[False]), "missed": missed})
    assert missed <= 5  # padding, and the tables of assembly code
    assert [row.text for row in found[True] if "is data" in row.text] == []


@pytest.mark.kernels("x86_64-6.12")
def test_a_tracepoint_takes_one_probe(kernel: Kernel) -> None:
    lines = ["t:a kfree", "t:b kfree @0", "t:c sched_switch", "t:c kfree", "f:d kfree", "t:e absent", "t:f absent"]
    pairs = judge(kernel, boot(kernel, {"tracepoint": lines}), kernel.vmlinux)
    assert [trial.line for trial, _ in pairs if not trial.accepted] == ["t:b kfree @0", "t:c kfree"]
    assert [trial.line for trial, row in pairs if not trial.agrees_with(row)] == []


@pytest.mark.kernels("s390x")
def test_a_sequence_runs_out_of_instruction_slots(kernel: Kernel) -> None:
    lines = [f"p:e{number} {name}+6" for number, name in enumerate(source_names(kernel)[5000:6100])]
    pairs = judge(kernel, boot(kernel, {"offset": lines}), kernel.vmlinux)
    assert any(row.reason == "limit" for _, row in pairs)
    assert [trial.line for trial, row in pairs if not trial.agrees_with(row)] == []
