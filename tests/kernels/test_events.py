"""Static events, event probes and filters, against booted kernels."""

import random
import re
from collections import Counter, defaultdict
from dataclasses import dataclass

import pytest
from harness import Kernel, xresolve
from test_verdicts import Figure, boot, judge, lint, listing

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
        # 7.3 adds copies of user memory to some system calls, which only its code shows.
        if system != "ftrace" and not re.fullmatch(r"__\w+_val|common_\w+", name):
            found.setdefault(f"{system}.{event}", []).append(Field(name, type_ + bounds, int(size), signed == "1"))
    assert len(found) > 500
    return found


def layout_of(row: str) -> tuple[str, ...]:
    """A field's name, offset, size and sign."""
    found = re.fullmatch(r"field:.*? ?(\w+)(?:\[[^;]*\])?;\toffset:(\d+);\tsize:(\d+);\tsigned:(\d);", row.strip())
    assert found, row
    return found.groups()


@pytest.mark.quick
@pytest.mark.parametrize("file", ["vmlinux", "image"])
def test_listed_events_equal_the_format_files(kernel: Kernel, format_rows: str, figure: Figure, file: str) -> None:
    wanted, listed = defaultdict(list), defaultdict(list)
    for system, event, row in re.findall(r"(?m)^([\w-]+)/(\w+)/format:(.*)", format_rows):
        if not re.search(r" __\w+_val;", row):  # 7.x adds these in its code, and a note says so
            wanted[f"{system}:{event}"].append(layout_of(row))
    name = ""
    for row in xresolve("events", "--fields", kernel.folder / file, "--with", kernel.system_map).lines:
        if row.startswith("\t"):
            listed[name].append(layout_of(row))
        else:
            name = row
    wrong = {name: (wanted.get(name), listed.get(name)) for name in sorted({*wanted, *listed})
             if wanted.get(name) != listed.get(name)}
    figure(file, {"events": len(wanted), "wrong": len(wrong)})
    assert len(wanted) > 100
    unlisted_calls = {name for name in wrong if name.startswith("syscalls:") and name not in listed}
    if kernel.arch == "mips64el" and wrong and unlisted_calls == set(wrong):
        pytest.xfail("the events of calls that only 32-bit programs make are not listed")
    assert wrong == {}


@pytest.mark.kernels(*WITH_EVENT_PROBES)
def test_every_field_is_known_with_its_sign(kernel: Kernel, formats: Formats, figure: Figure) -> None:
    """A filter takes text only for a string, and a negative number only for a signed field."""
    wanted = {}
    for event, fields in formats.items():
        wanted[f"{event} a=$nothing"] = "reject"
        for field in fields:
            wanted[f"{event} a=${field.name}"] = "accept"
            wanted[f'{event} if {field.name} == "a"'] = "accept" if field.is_text else "reject"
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


@pytest.mark.kernels("x86_64", "x86_64-7.3")
def test_lint_agrees_on_event_probes_and_filters(kernel: Kernel, formats: Formats, rng: random.Random,
                                                 figure: Figure) -> None:
    events = rng.choices(sorted(formats), k=800)
    lines = {
        "fetch": [f"e:a{number} {event} a={fetch_of(formats[event], rng)}"
                  for number, event in enumerate(events[:300])],
        "filter": [f"e:b{number} {event} if {filter_of(formats[event], rng)}"
                   for number, event in enumerate(events[300:])],
        "named": ["e:c1 sched/sched_switch", "e:c1 sched.sched_switch", "e:c2 sched_switch", "e:c3 sched.", "e:c4 .a",
                  "e:c5 sched.nothing", "e:c6 ftrace.print", "e sched.sched_wakeup", "e:c7 sched.sched_switch if",
                  "p:k/p vfs_read", "e:c8 k.p", "e:k/p sched.sched_switch", "e:sched/sched_wakeup sched.sched_switch"],
    }
    pairs = judge(kernel, boot(kernel, lines), kernel.vmlinux)
    wrong = [(trial, row) for trial, row in pairs if not trial.agrees_with(row)]
    verdicts = Counter(row.verdict for _, row in pairs)
    figure("event probes", {**verdicts, "wrong": len(wrong)})
    assert [trial.line for trial, _ in wrong if not trial.accepted] == [], listing(wrong)
    assert len(wrong) <= len(pairs) / 100, listing(wrong)
    assert verdicts["accept"] > 200 and verdicts["reject"] > 200
