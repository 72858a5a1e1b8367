"""Static events, event probes and filters, against booted kernels."""

import json
import random
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import Kernel, Word, tool, xresolve
from test_grammar import nested_fetch
from test_verdicts import Figure, Row, Trial, boot, judge, lint, listing
from verdict_lines import Lines

WITH_EVENT_PROBES = ("x86_64", "x86_64-7.3", "i386", "s390x")
OPERATORS = "== == != ~ < <= > & = <>"
NUMBERS = "0 1 42 -1 -129 0x10 010 255 256 65536 0xffffffffffffffff 9223372036854775808 08 1x 0x - 1.5 " + "1" * 24
TEXTS = ['"a"', "'b c'", '"*sh"', '""', '"a', "a", '"a)"', '"a||b"', '"' + "x" * 255 + '"', '"' + "x" * 256 + '"']


@dataclass
class Field:
    name: str
    type: str
    size: int
    signed: bool

    @property
    def is_text(self) -> bool:
        return bool(re.search(r"char.*\[|^(const )?char \*$", self.type))


Formats = dict[str, list[Field]]  # by SYSTEM.EVENT


@pytest.fixture(scope="module")
def format_rows(kernel: Kernel) -> str:
    return kernel.boot([], "--timeout=900", run="cd /sys/kernel/tracing/events; grep field: */*/format")["run_output"]


@pytest.fixture(scope="module")
def formats(format_rows: str) -> Formats:
    found: Formats = {}
    row = r"(?m)^([\w-]+)/(\w+)/format:\tfield:(.*?) ?(\w+)(\[[^;]*\])?;\toffset:\d+;\tsize:(\d+);\tsigned:(\d)"
    for system, event, type_, name, bounds, size, signed in re.findall(row, format_rows):
        if system != "ftrace" and not name.startswith("common_"):
            found.setdefault(f"{system}.{event}", []).append(Field(name, type_ + bounds, int(size), signed == "1"))
    assert len(found) > 500
    return found


def layout_of(row: str) -> tuple[str, ...]:
    """A field's name, offset, size and sign."""
    found = re.fullmatch(r"field:.*? ?(\w+)(?:\[[^;]*\])?;\toffset:(\d+);\tsize:(\d+);\tsigned:(\d);", row.strip())
    assert found, row
    return found.groups()


def differences(format_rows: str, target: Word, compared: Callable[[str], object]) -> tuple[int, dict[str, object]]:
    """How many events there are, and those that `events` lists otherwise than their format files."""
    wanted, listed = defaultdict(list), defaultdict(list)
    for system, event, row in re.findall(r"(?m)^([\w-]+)/(\w+)/format:(.*)", format_rows):
        wanted[f"{system}:{event}"].append(compared(row))
    name = ""
    for row in xresolve("events", "--fields", target).lines:
        if row.startswith("\t"):
            listed[name].append(compared(row))
        else:
            name = row
    assert len(wanted) > 100
    return len(wanted), {name: (wanted.get(name), listed.get(name)) for name in sorted({*wanted, *listed})
                         if wanted.get(name) != listed.get(name)}


@pytest.mark.quick
@pytest.mark.parametrize("file", ["vmlinux", "image"])
def test_listed_events_equal_the_format_files(kernel: Kernel, format_rows: str, figure: Figure, file: str) -> None:
    count, wrong = differences(format_rows, kernel.folder / file, str)
    figure(file, {"events": count, "wrong": len(wrong)})
    assert wrong == {}


@pytest.mark.kernels("ppc64")
def test_the_types_stand_in_for_the_field_tables(kernel: Kernel, format_rows: str, tmp_path: Path) -> None:
    """With its tables emptied, the kernel is as one before Linux 5.6."""
    shutil.copy(kernel.vmlinux, tmp_path)
    segments = [[int(word, 16) for word in row.split()[1:5]]
                for row in tool("readelf", "-lW", kernel.vmlinux).splitlines() if row.split()[:1] == ["LOAD"]]
    tables = [address for address, _, name in kernel.symbols if name.startswith("trace_event_fields_")]
    assert len(tables) > 100
    with (tmp_path / "vmlinux").open("r+b") as file:
        for address in tables:
            file.seek(next(offset + address - start for offset, start, _, size in segments
                           if start <= address < start + size))
            file.write(bytes(8))
    assert differences(format_rows, tmp_path / "vmlinux", layout_of)[1] == {}


@pytest.mark.kernels(*WITH_EVENT_PROBES)
def test_every_field_is_known_with_its_sign(kernel: Kernel, formats: Formats, figure: Figure) -> None:
    """A filter takes text only for a string, and a negative number only for a signed field."""
    wanted = {}
    for event, fields in formats.items():
        wanted[f"{event} a=$nothing"] = "reject"
        for field in fields:
            wanted[f"{event} a=${field.name}"] = "accept"
            suffix = ".ustring" if event.startswith("syscalls.") and field.type.endswith("char *") else ""
            wanted[f'{event} if {field.name}{suffix} ~ "a*"'] = "accept" if field.is_text else "reject"
            if "[" not in field.type and "_loc" not in field.type and not field.is_text:
                wanted[f"{event} if {field.name} == -1"] = "accept" if field.signed else "reject"
    rows = lint(kernel.vmlinux, [f"e:e{number} {rest}" for number, rest in enumerate(wanted)])
    wrong = [(rest, row) for (rest, verdict), row in zip(wanted.items(), rows, strict=True) if row.verdict != verdict]
    figure("fields", {"events": len(formats), "fields": sum(map(len, formats.values())), "wrong": len(wrong)})
    assert wrong[:20] == []


def filter_of(fields: list[Field], rng: random.Random, depth: int = 0) -> str:
    if depth < 2 and rng.random() < 0.3:
        shape = rng.choice(["{} && {}", "{}||{}", "({} || {})", "!({} && {})"] * 4 + ["({} && {}", "{} {}", "{} & {})"])
        return shape.format(filter_of(fields, rng, depth + 1), filter_of(fields, rng, depth + 1))
    shared = [Field("comm", "char *", 0, False), Field("cpu", "int", 4, True), Field("common_pid", "int", 4, True)]
    field = rng.choice([*fields, *shared])
    if rng.random() < 0.6:
        return f'{field.name} ~ "a*"' if field.is_text else f"{field.name} {rng.choice(['==', '!=', '<', '>=', '&'])} 1"
    name = field.name + rng.choice([""] * 12 + ["x", ".ustring", ".function"])
    value = rng.choice(TEXTS if field.is_text != (rng.random() < 0.2) else [*NUMBERS.split(), "vfs_read"])
    return rng.choice(["{} {} {}", "{}{}{}"]).format(name, rng.choice(OPERATORS.split()), value)


def fetch_of(fields: list[Field], rng: random.Random) -> str:
    name = rng.choice(fields).name
    others = [name, "$comm", "$nothing", "$common_pid", "%di", "$arg1", "$retval", "$stack", "@0", r"\1", "$current"]
    text = f"${name}" if rng.random() < 0.7 else rng.choice(others)
    text = rng.choice(["{}"] * 5 + ["+8({})", "+u0({})", "(file){}->f_flags", "this_cpu_read({})"]).format(text)
    return text + rng.choice(["", "", ":u8", ":s64", ":string", ":ustring", ":symstr", ":u8[2]", ":b1@0/8", ":%pd"])


def check_sample(pairs: list[tuple[Trial, Row]], figure: Figure, label: str) -> None:
    wrong = [(trial, row) for trial, row in pairs if row.verdict != "unknown" and not trial.agrees_with(row)]
    let_through = [(trial, row) for trial, row in wrong if not trial.accepted]
    verdicts = Counter(row.verdict for _, row in pairs)
    figure(label, {**verdicts, "wrongly accepted": len(let_through), "wrongly rejected": len(wrong) - len(let_through)})
    print(listing(wrong))
    assert not let_through, listing(let_through)
    assert len(wrong) + verdicts["unknown"] <= len(pairs) / 100, listing(wrong)
    assert min(verdicts["accept"], verdicts["reject"]) > len(pairs) / 5


def tracepoint_line(usual: Lines, event: str, fields: list[Field], rng: random.Random) -> str:
    """A field often has the name of a parameter."""
    def fetch() -> str:
        plain = [f"$arg{rng.randrange(9)}", rng.choice(fields).name, f"+8($arg{rng.randrange(1, 4)}):u32", "$arg*"]
        return rng.choice([*plain, *plain, usual.argument(0), nested_fetch(rng)])

    name = event.partition(".")[2]
    place = rng.choice([name] * 12 + [event, f"{name}%return", f"{name}+4", f"{name}_x", f"{name[:-1]}*"])
    return f"t:{usual.event()} {place} {' '.join(fetch() for _ in range(rng.randrange(3)))}".rstrip()


@pytest.mark.kernels("x86_64", "x86_64-6.12", "x86_64-7.3")
def test_lint_agrees_on_f_t_and_e_lines(kernel: Kernel, formats: Formats, rng: random.Random, figure: Figure) -> None:
    usual, names = Lines(kernel, rng), sorted(formats)
    lines = {
        "fetch": [f"e:a{number} {event} a={fetch_of(formats[event], rng)}"
                  for number, event in enumerate(rng.choices(names, k=400))],
        "filter": [f"e:b{number} {event} if {filter_of(formats[event], rng)}"
                   for number, event in enumerate(rng.choices(names, k=287))],
        "named": ["e:c1 sched/sched_switch", "e:c1 sched.sched_switch", "e:c2 sched_switch", "e:c3 sched.", "e:c4 .a",
                  "e:c5 sched.nothing", "e:c6 ftrace.print", "e sched.sched_wakeup", "e:c7 sched.sched_switch if",
                  "p:k/p vfs_read", "e:c8 k.p", "e:k/p sched.sched_switch", "e:sched/sched_wakeup sched.sched_switch"],
    }
    if kernel.has("FPROBE_EVENTS"):
        tracepoints = [name for name in names if not name.startswith("syscalls.")]
        lines["tracepoint"] = [tracepoint_line(usual, event, formats[event], rng)
                               for event in rng.choices(tracepoints, k=650)]
        lines["fprobe"] = [usual.fprobe().rstrip() for _ in range(450)]
        lines["nested"] = [f"f:{usual.event()} vfs_read{rng.choice(['', '%return'])} a={nested_fetch(rng)}"
                           for _ in range(201)]
    check_sample(judge(kernel, boot(kernel, lines), kernel.vmlinux), figure, "lines")


@pytest.mark.kernels("x86_64-5.10", "x86_64-7.3", "s390x")
def test_a_specs_filter_is_judged_as_the_filter_file_does(kernel: Kernel, formats: Formats, rng: random.Random,
                                                          figure: Figure, tmp_path: Path) -> None:
    filters = {event.replace(".", ":"): f"({filter_of(formats[event], rng)})"
               for event in rng.sample(sorted(formats), 1000)}
    run = kernel.resolve([f"tracepoint:{event} if {text}" for event, text in filters.items()], "--format", "json",
                         status=1)
    rows = []
    for event, spec in zip(list(filters), json.loads(run.stdout)["specs"], strict=True):
        site = spec["sites"][0] if spec["sites"] else {"verdict": "reject", "reason": "", "filter": None}
        rows.append(Row(site["verdict"], site["reason"], spec["detail"] or ""))
        filters[event] = site["filter"] or filters[event]  # a stray bracket leaves a || between two specs
    (tmp_path / "filters").write_text("".join(f"{event.replace(':', '/')} {text}\n" for event, text in filters.items()))
    statuses = kernel.boot([], files={"/filters": tmp_path / "filters"}, run="""
        while read -r event text; do echo "$text" >/sys/kernel/tracing/events/$event/filter; echo $?; done \\
            </filters 2>/dev/null""")["run_output"].split()
    trials = [Trial("filter", f"{event} if {text}", status == "0")
              for (event, text), status in zip(filters.items(), statuses, strict=True)]
    check_sample(list(zip(trials, rows, strict=True)), figure, "filters")
