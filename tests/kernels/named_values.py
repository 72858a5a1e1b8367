"""Seeded C programs in which each variable's name says what it holds, wherever it is passed.

`v17` is 17. `w17` has 17 in its low half and 18 in its high one, and `s17` is a struct of those two. Nothing is
assigned twice, so any other value that a probe records has been read from the wrong place.
"""

import random
import re
from dataclasses import dataclass, field

NUMBER_TYPES = ["int", "long", "short", "signed char", "unsigned", "unsigned long"]
PRELUDE = """struct pair { int first, second; };
volatile long sink, one = 1;
static long same(long x) { return x; }
long (*volatile opaque)(long) = same;
"""


@dataclass(frozen=True)
class Variable:
    name: str
    type: str

    @property
    def made(self) -> str:
        number = int(self.name[1:])
        low, high = f"opaque({number})", f"opaque({number + 1})"
        return {"v": low, "w": f"{low} | (long long){high} << 32",
                "s": f"(struct pair){{ {low}, {high} }}"}[self.name[0]]

    @property
    def used(self) -> str:
        return {"v": "{0}", "w": "{0} >> 32 ^ {0}", "s": "{0}.first ^ {0}.second"}[self.name[0]].format(self.name)


@dataclass
class Program:
    rng: random.Random
    rows: list[str] = field(default_factory=PRELUDE.splitlines)
    functions: dict[str, list[Variable]] = field(default_factory=dict)
    lines: list[int] = field(default_factory=list)  # to be probed

    def __post_init__(self) -> None:
        kinds = self.rng.choices("vws", [8, 1, 1], k=30)
        types = {"w": "long long", "s": "struct pair"}
        self.variables = [Variable(f"{kind}{2 * number + 3}", types.get(kind) or self.rng.choice(NUMBER_TYPES))
                          for number, kind in enumerate(kinds)]

    def call(self, function: str, known: list[Variable]) -> str:
        return f"{function}({', '.join(one.name if one in known else one.made for one in self.functions[function])})"

    def add_statement(self, known: list[Variable], callees: list[str]) -> None:
        kind = self.rng.choice(["declare"] * 3 + ["call"] * 2 * bool(callees) + ["use", "opaque"])
        if kind == "declare":
            new = self.rng.choice([one for one in self.variables if one not in known])
            known.append(new)
            self.rows.append(f"\t{new.type} {new.name} = {new.made};")
            return
        head = self.rng.choice(["", "", "if (opaque(1))", "if (one)", "for (long i = 0; i <= one; i++)"])
        self.rows += [f"\t{head}"] * bool(head)
        text = (self.call(callees.pop(), known) if kind == "call" else
                f"sink = {self.rng.choice(known).used}" if kind == "use" else "opaque(0)")
        self.rows.append("\t" * (1 + bool(head)) + text + ";")
        self.lines.append(len(self.rows))

    def add_function(self, name: str) -> None:
        known = self.rng.sample(self.variables, self.rng.randint(1, 11))
        callees = self.rng.sample(list(self.functions), min(2, len(self.functions)))
        linkage = self.rng.choice(["static", "static inline", "", "__attribute__((noinline))",
                                   "static __attribute__((noinline))"])
        self.functions[name] = list(known)
        self.rows += [f"{linkage} void {name}({', '.join(f'{one.type} {one.name}' for one in known)})".strip(), "{"]
        for _ in range(self.rng.randint(2, 14)):
            self.add_statement(known, callees)
        self.rows += [f"\tsink = {one.used};" for one in known if self.rng.random() < 0.8] + ["}", ""]

    def text(self) -> str:
        calls = [f"\t{self.call(function, [])};" for function in self.functions]
        return "\n".join([*self.rows, "int main(void)", "{", *calls, "\treturn 0;", "}", ""])


def generate(rng: random.Random, functions: int) -> Program:
    program = Program(rng)
    for number in range(functions):
        program.add_function(f"f{number}")
    return program


def value_of(name: str, is_big_endian: bool) -> int:
    """Of a variable as a probe names it. A struct may be recorded as one word."""
    found = re.fullmatch(r"([vws])(\d+)(_first|_second)?", name)
    assert found, name
    number = int(found[2])
    if found[1] == "v" or found[3]:
        return number + (found[3] == "_second")
    return number << 32 | number + 1 if found[1] == "s" and is_big_endian else number + 1 << 32 | number
