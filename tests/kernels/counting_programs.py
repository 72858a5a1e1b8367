"""Seeded C and C++ programs that count their own calls, in the shapes that optimisers like to rearrange.

A program prints a row for each function: its name, how often it was called and how often it threw. A counter
keeps an optimiser from merging or hoisting what it counts, so lines, and functions without COUNT, are counted only by
the program's reference text, which is built unoptimised.
"""

import random
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

# Each takes `x` and `n`, which lies between 1 and 9. COUNT is where it counts a call, and K a number of its own. A line
# that may be probed has an @.
BODIES = {
    "straight": "COUNT\n@return x * K + n;",
    "counts_last": "unsigned long mixed = (x ^ K) * seed + n;\n@sink = mixed;\nCOUNT\nreturn mixed >> 3;",
    "invariant": "@unsigned long fixed = seed * K / 7;\nCOUNT\nreturn x + fixed;",
    "branches": "COUNT\n@if (x & 1)\n\t@return opaque(x + K);\n@if (n > 4)\n\t@sink = x;\n@return x ^ K;",
    "rare_part": "COUNT\nif (__builtin_expect(x % 5 != 0, 1))\n\treturn x;\n" + "x = opaque(x + K) * n;\n" * 5
                 + "@x = opaque(x + K) * n;\nreturn x;",
    # Its rare part is like every other's, so gcc folds those.
    "common_part": "COUNT\nif (__builtin_expect(x % 5 != 0, 1))\n\t@return x + K;\n" + "opaque(n);\n" * 5
                   + "@opaque(x);\nreturn 0;",
    "switches": "COUNT\n@switch (x % 6) {\n"
                + "".join(f"case {i}:\n\t{'@' * (i < 2)}sink = x {op} K;\n\tbreak;\n" for i, op in enumerate("+-*^|"))
                + "}\nreturn x + n;",
    "for_loop": "COUNT\nfor (unsigned i = 0; i < n; i++)\n\t@x = x * K + sink;\n@return x;",
    "stores_in_loop": "COUNT\nfor (unsigned i = 0; i < n; i++)\n\t@sink = x = x * K + 1;\nreturn x;",
    "do_while": "do {\n\t@sink = x;\n\tx = x * K + 1;\n} while (--n);\nCOUNT\nreturn x;",
    "while_loop": "while (n--)\n\t@sink = x += K;\nCOUNT\nreturn x;",
    "tail_recursive": "COUNT\n@if (n < 2)\n\treturn x;\nreturn SELF(x * K + 1, n - 1);",
    "recursive": "COUNT\nif (n < 2)\n\treturn x;\nx = SELF(x + K, n / 2);\n@sink = x;\nreturn x + 1;",
    "nests": "COUNT\n@return INNER(x + K, n) + 1;",
    "throws": "COUNT\nif (x % 4 == 0) {\n\tTHROWN\n\tthrow K;\n}\n@return x + K;",
    "endless_loop": "for (;;) {\n\t@sink = x += K;\n\tif (!--n)\n\t\tbreak;\n\tx ^= sink >> 3;\n}\nCOUNT\nreturn x;",
    "looping_macro": "COUNT\n@REPEAT(n, sink = x += K);\n@return x;",
    "without_code": "COUNT\n@unsigned long copy = x;\ndo {\n\tsink = copy += K;\n} while (--n);\nif (copy & 2) {\n"
                    "\tsink = 1;\n\t@x = copy;\n}\nsink = 2;\nreturn copy;",
    "same_ends": "COUNT\nif (x % 3 == 0) {\n\t@sink = K;\n\treturn 1;\n}\nsink = x;\nif (n > 4) {\n\t@sink = K;\n"
                 "\treturn 1;\n}\nreturn x;",
    "same_cases": "COUNT\nswitch (x % 4) {\ncase 0:\n\t@sink = K;\n\tbreak;\ncase 1:\n\tsink = x;\n\t@sink = K;\n"
                  "\tbreak;\ncase 2:\n\tsink = n;\n}\nreturn x + 1;",
    "barriers": "COUNT\nBARRIER();\n@if (x & 1) {\n\tBARRIER();\n\t@sink = x + K;\n}\n@sink = opaque(x) + opaque(n);\n"
                "return x;",
    "macro_in_loop": "COUNT\nfor (unsigned i = 0; i < 2; i++) {\n\tunsigned m = n;\n\t@REPEAT(m, sink = x += K);\n}\n"
                     "return x;",
    "calls": "COUNT\n@fill(x + K);\n@spin(x, n);\n@opaque(x);\nreturn x;",
    "calls_in_loop": "COUNT\nfor (unsigned i = 0; i < 2; i++) {\n\t@fill(x + K);\n\t@opaque(x + i);\n}\nreturn x;",
    "continues": "COUNT\nfor (unsigned i = 0; i < n; i++) {\n\t@if (opaque(x + i) & 2)\n\t\t@continue;\n"
                 "\t@x += opaque(K + i);\n}\n@return x;",
    "breaks": "COUNT\nwhile (n--) {\n\tif (opaque(x += K) % 4 == 0)\n\t\t@break;\n\t@sink = x;\n}\n"
              "@sink = 1;\nreturn x;",
    "goto_loop": "COUNT\nunsigned i = 0;\nagain:\n@opaque(x + K);\n@fill(x);\nif (++i < 2)\n\tgoto again;\nreturn x;",
    "goto_out": "COUNT\nif (opaque(x) & 2)\n\t@goto out;\n@x = opaque(x + K);\nif (x & 4)\n\t@goto out;\nsink = x;\n"
                "out:\n@sink = n;\nreturn x;",
    "returns_early": "COUNT\nif (opaque(x) & 2)\n\treturn 0;\n@x = opaque(x + K);\nif (x & 4)\n\treturn 0;\n"
                     "@sink = x;\nreturn x;",
    "selects": "COUNT\nif (opaque(x) & 2)\n\t@x += K;\nelse\n\t@x ^= n;\nsink = x;\nreturn x;",
    "short_circuit": "COUNT\n@if (x & 2 || opaque(x) & 4)\n\t@sink = K;\n@sink = x;\nreturn x;",
    "else_if": "COUNT\nif (x % 3 == 0)\n\t@opaque(K);\nelse if (x % 3 == 1)\n\t@opaque(n);\n"
               "else\n\t@sink = x;\nreturn x;",
    "nested_loops": "COUNT\nfor (unsigned i = 0; i < n; i++) {\n\t@sink = i;\n\tfor (unsigned j = 0; j < i; j++)\n"
                    "\t\t@x += opaque(j + K);\n}\nreturn x;",
    "adds": "COUNT\nfor (unsigned i = 0; i < n; i++)\n\t@plain[i] += x + K;\nreturn x + plain[1];",
    "sums": "COUNT\nfor (unsigned i = 0; i < n + 5; i++)\n\t@x += plain[i];\nreturn x + K;",
    "clears": "COUNT\nfor (unsigned i = 0; i < n; i++)\n\t@plain[i] = 0;\nplain[2] = x;\nreturn x + K;",
    "clears_by_pointer": "COUNT\nunsigned long *at = plain;\nwhile (n--)\n\t@*at++ = 0;\nplain[2] = x;\nreturn x + K;",
    "only_calls": "return opaque(x + K) + n;",
    # These read `sink`, since a call without any effect need not be made.
    "recursive_gcd": "@if (n == 0)\n\t@return x + sink + K;\n@return SELF(n, x % n);",
    "recursive_product": "@if (n < 2)\n\treturn sink;\nreturn (x | K) * SELF(x + 1, n - 1);",
    "recursive_choice": "return n ? SELF(x * K + sink, n - 1) : x;",
    "recursive_one_line": "if (!n) return x; sink = x; return SELF(x + K, n - 1);",
    "recursive_block": "@if (n > 1) {\n\tsink = x;\n\treturn SELF(opaque(x + K), n - 1);\n}\nreturn x + (sink & 0);",
    "recursive_cases": "@switch (n) {\n"
                       + "".join(f"case {i}:\n\tsink = x {op} K;\n\treturn SELF(x + {i}, n - 1);\n"
                                 for i, op in enumerate("+-*^|", 2)) + "}\nreturn x + (sink & 0);",
    "recursive_twice": "@if (n < 3)\n\t@return x + (sink & 0);\n@return SELF(x + K, n - 2) + SELF(x, n - 3);",
}
BODY_WEIGHTS = ({"straight": 3, "branches": 3, "nests": 2, "throws": 3, "common_part": 2}
                | {shape: 0.4 for shape in BODIES if shape.startswith("recursive_")})

# CALL(a) calls the function.
CALLERS = {
    "once": "x += CALL(x);",
    "twice": "x += CALL(x);\nx ^= CALL(x + 1);",
    "in_branch": "if (x & 2)\n\tx += CALL(x);",
    "in_both_branches": "if (x & 4)\n\tx += CALL(x);\nelse\n\tx -= CALL(x >> 1);",
    "used_in_branch": "unsigned long got = CALL(x);\nif (opaque(x) & 8)\n\tx += got;",
    "between_branches": "if (n & 1)\n\tsink = 1;\nx += CALL(x);\nif (n & 1)\n\tsink = 2;",
    "four_passes": "for (unsigned i = 0; i < 4; i++)\n\tx += CALL(x + i);",
    "in_loop": "for (unsigned i = 0; i < n; i++)\n\tx += CALL(x + i);",
    "unrolled": "UNROLL\nfor (unsigned i = 0; i < 2 * n; i++)\n\tx += CALL(i);",
    "unswitched": "for (unsigned i = 0; i < n; i++) {\n\tif (seed & 1)\n\t\tsink = i;\n\tx += CALL(x);\n}",
    "as_condition": "for (unsigned i = 0; CALL(x + i) % 3 && i < n; i++)\n\tsink = i;",
    "after_break": "for (unsigned i = 0; i < n; i++) {\n\tif (opaque(x += 5) % 4 == 0)\n\t\tbreak;\n\tx += CALL(x);\n}",
    "after_continue": "for (unsigned i = 0; i < n; i++) {\n\tif (opaque(x + i) & 2)\n\t\tcontinue;\n\tx += CALL(x);\n}",
    "in_case": "switch (opaque(x) % 6) {\ncase 1:\n\tx += CALL(x);\n\tbreak;\n"
               + "".join(f"case {i}:\n\tx {op}= opaque(x + {i});\n\tbreak;\n" for i, op in enumerate("-*^|", 2)) + "}",
    "after_like_test": "if (opaque(x) & 2 || !(x & 1))\n\tx += CALL(x);",
    "after_goto": "if (opaque(x) & 2)\n\tgoto out;\nx += CALL(x);\nout:\nsink = n;",
}
CALLER_WEIGHTS = {"once": 4, "in_branch": 2, "in_loop": 2}

NEVER_INLINED = "__attribute__((noinline))"
# How a function is declared, and how often.
LINKAGES = {
    "inlined": ("static inline __attribute__((always_inline))", 4),
    "static": ("static", 3),
    "global": ("", 2),
    "apart": (NEVER_INLINED, 5),
    "cloned": (f"static {NEVER_INLINED}", 4),
    # Its K is an argument, so gcc clones it before it inlines it. Link-time optimisation leaves a clone no marks.
    "specialised": ("", 2),
    "aliased": ("", 1),
    "folded": ("", 1),
}

PRELUDE = """int printf(const char *, ...);
#ifdef __clang__
#define UNROLL _Pragma("unroll 4")
#else
#define UNROLL _Pragma("GCC unroll 4")
#endif
#define REPEAT(times, what) do { what; } while (--times)
#define BARRIER() __asm__ __volatile__("" ::: "memory")
volatile unsigned long sink, calls[256], thrown[256];
unsigned long seed, plain[16];
static unsigned long scramble(unsigned long x)
{
\treturn x * 2654435761u >> 7;
}
unsigned long (*volatile opaque)(unsigned long) = scramble;
static inline void fill(unsigned long x) { for (int i = 0; i < 3; i++) sink = x + i; }
static inline void spin(unsigned long x, unsigned n)
{
\twhile (n--)
\t\tsink = x;
}
"""


@dataclass
class Function:
    name: str  # as a spec has it
    slot: int  # in `calls`
    shape: str
    asks_return: bool = False

    @property
    def is_line(self) -> bool:
        return re.search(r":\d+$", self.name) is not None


@dataclass
class Program:
    rng: random.Random
    is_cxx: bool
    functions: list[Function] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)
    drivers: list[str] = field(default_factory=list)
    leaves: list[str] = field(default_factory=list)

    def pick(self, names: list[str], weights: Mapping[str, float]) -> str:
        return self.rng.choices(names, [weights.get(name, 1) for name in names])[0]

    def define(self, head: str, body: str) -> None:
        self.parts.append(head.strip() + "\n{\n" + "".join(f"\t{row}\n" for row in body.splitlines()) + "}\n")

    def enrol(self, name: str, shape: str, asks_return: bool = False) -> int:
        self.functions.append(Function(name, len(self.functions), shape, asks_return))
        return len(self.functions) - 1

    def drive(self, call: str, caller: str | None = None) -> str:
        """Adds a function that makes `call`, in which {} stands for an argument."""
        caller = caller or self.pick(list(CALLERS), CALLER_WEIGHTS)
        before, after = call.split("{}")
        body = CALLERS[caller]
        while "CALL(" in body:
            head, _, rest = body.partition("CALL(")
            argument, _, tail = rest.partition(")")
            body = head + before + argument + after + tail
        self.drivers.append(f"drive{len(self.drivers)}")
        self.define(f"{NEVER_INLINED} unsigned long {self.drivers[-1]}(unsigned long x, unsigned n)",
                    body + "\nreturn x;")
        return caller

    def add_folded_pair(self, name: str) -> None:
        """The callers say where to count, or the code would differ."""
        factor = self.rng.randrange(3, 9999)
        linkage = self.rng.choice(["static", ""]) + self.rng.choice([f" {NEVER_INLINED}", ""])
        for twin in (name, f"{name}_twin"):
            slot = self.enrol(twin, f"folded {linkage}")
            self.define(f"{linkage} unsigned long {twin}"
                        "(unsigned long x, volatile unsigned long *count)",
                        f"++*count;\nsink = x;\nreturn x * {factor};")
            self.drive(f"{twin}({{}}, calls + opaque(0) + {slot})")

    def enrol_lines(self, name: str, shape: str, body: str) -> str:
        """Keeps one @ or two, each with its slot. The body begins two lines below the name."""
        rows = body.splitlines()
        marked = [number for number, row in enumerate(rows) if "@" in row]
        chosen = self.rng.sample(marked, min(len(marked), self.rng.choice([1, 2])))
        for number in marked:
            slot = f"@{self.enrol(f'{name}:{number + 2}', shape)}@" if number in chosen else ""
            rows[number] = rows[number].replace("@", slot)
        return "\n".join(rows)

    def add_function(self, name: str) -> None:
        kind = self.pick(list(LINKAGES), {kind: share for kind, (_, share) in LINKAGES.items()})
        if kind == "folded":
            self.add_folded_pair(name)
            return
        shapes = [shape for shape in BODIES if (self.is_cxx or shape != "throws") and (self.leaves or shape != "nests")
                  and not (kind in ("inlined", "specialised") and "recursive" in shape)]
        shape = self.pick(shapes, BODY_WEIGHTS)
        slot = self.enrol(f"{name}_alias" if kind == "aliased" else name, f"{kind} {shape}",
                          asks_return=NEVER_INLINED in LINKAGES[kind][0])
        body = self.enrol_lines(name, f"{kind} {shape}", BODIES[shape])
        body = body if "COUNT" in body else f"@{slot}@{body}"
        body = body.replace("COUNT", f"calls[{slot}]++;").replace("THROWN", f"thrown[{slot}]++;")
        number, takes_number = str(self.rng.randrange(3, 9999)), kind == "specialised"
        body = re.sub(r"\bK\b", "k" if takes_number else number, body).replace("SELF", name)
        if shape == "nests":
            body = body.replace("INNER", self.rng.choice(self.leaves))
        elif shape != "throws" and not takes_number:
            self.leaves.append(name)
        signature = "unsigned long {}(unsigned long x, unsigned n" + ", int k" * takes_number + ")"
        prefix = 'extern "C"' if kind == "aliased" and self.is_cxx else LINKAGES[kind][0]
        self.define(f"{prefix} {signature.format(name)}", body)
        if shape == "recursive_one_line":
            self.parts[-1] = " ".join(self.parts[-1].split()) + "\n"
        callees = [name] * self.rng.choice([1, 1, 2])
        if kind == "aliased":
            self.parts.append(f'{prefix} {signature.format(name + "_alias")} __attribute__((alias("{name}")));\n')
            callees = [name, f"{name}_alias"]
        for callee in callees:
            caller = self.drive(f"{callee}({{}}, {3 if kind == 'cloned' else 'n'}{f', {number}' * takes_number})")
            for function in self.functions[slot:]:
                function.shape += f" {caller}"

    def add_class(self, name: str) -> None:
        """Its virtual destructor has a variant that deletes, and that calls or inlines the plain one."""
        apart = self.rng.choice(["", NEVER_INLINED])
        self.parts.append(f"struct {name} {{\n\tunsigned long value;\n\t{name}(unsigned long x);\n"
                          f"\tvirtual ~{name}();\n\tvirtual unsigned long get(unsigned n);\n}};\n")
        for member, head, body in ((name, f"{name}::{name}(unsigned long x)", "value = x;"),
                                   (f"~{name}", f"{name}::~{name}()", "sink = value;"),
                                   ("get", f"unsigned long {name}::get(unsigned n)", "return value + n;")):
            slot = self.enrol(f"{name}::{member}", f"member {apart}", asks_return=bool(apart))
            self.define(f"{apart} {head}", f"calls[{slot}]++;\n{body}")
        self.define(f"static unsigned long use_{name}(unsigned long x)",
                    f"{name} local(x);\n{name} *volatile far = new {name}(x + 1);\n"
                    "x = local.get(1) + far->get(2);\ndelete far;\nreturn x;")
        self.drive(f"use_{name}({{}})", "once")

    def text(self, is_reference: bool = False) -> str:
        parts = re.sub(r"@(\d+)@", r"if (calls[\1]++, 0) {} else " * is_reference, "\n".join(self.parts))
        parts = parts.replace("{} else unsigned", "{} unsigned")
        guarded = "try {{ x += {0}; }} catch (int k) {{ x += k; }}" if self.is_cxx else "x += {0};"
        table = ", ".join(self.drivers)
        rows = "".join(f'\tprintf("{function.name} %lu %lu\\n", calls[{function.slot}], thrown[{function.slot}]);\n'
                       for function in self.functions)
        return ('extern "C" ' * self.is_cxx + PRELUDE + parts
                + f"unsigned long (*volatile drivers[])(unsigned long, unsigned) = {{ {table} }};\n"
                "int main(void)\n{\n\tunsigned long x = 1;\n\tfor (unsigned n = 1; n < 8; n++)\n"
                f"\t\tfor (unsigned i = 0; i < {len(self.drivers)}; i++) {{\n\t\t\tseed = opaque(x + n);\n"
                f"\t\t\t{guarded.format('drivers[i](opaque(x + i), n)')}\n\t\t}}\n"
                f'{rows}\tprintf("result %lu 0\\n", x);\n\treturn 0;\n}}\n')

    def spec_count(self) -> int:
        return sum(1 + function.asks_return for function in self.functions if not function.is_line)


def generate(rng: random.Random, is_cxx: bool, specs: int) -> Program:
    """A program with enough functions for that many specs: each one's entry, and its return if it is never inlined.

    Its lines come on top.
    """
    program = Program(rng, is_cxx)
    for name in ("Left", "Right") * is_cxx:
        program.add_class(name)
    while program.spec_count() < specs:
        program.add_function(f"f{len(program.functions)}")
    return program
