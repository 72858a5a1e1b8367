"""Random definition lines, good and bad, made from System.map and nm without asking xresolve."""

import random
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path

from harness import Kernel, tool

MODULES = ["loop", "overlay", "tun", "nf_conntrack"]
REGISTERS = {
    "x86_64": "di r8 sp flags", "i386": "ax dx sp flags", "arm": "r0 fp lr cpsr",
    "arm64": "x0 x30 lr pstate", "ppc64": "gpr3 r4 link nip", "ppc64le": "gpr3 r4 link nip",
    "s390x": "r2 r15", "mips64el": "r4 r29 hi", "riscv64": "a0 s11 ra epc",
    "ppc32": "gpr3 r4 link nip", "mips": "r4 r29 hi", "loongarch64": "r4 r22 csr_era",
}
FOREIGN_REGISTERS = "%rax %eax %r11 %r16 %x31 %gpr32 %a8 %zero %pc %ip %sp %$4 %"
SOURCES = r"""$stack $stack0 $stack3 $stack1024 $stack2048 $stack2049 $stack4097 $stack-1 $stackx $comm $COMM
    $retval $arg1 $arg2 $arg6 $arg0 $arg9999 $arg $arg* $argx $none @0 @0x1000 @089 @+8 @jiffies
    @jiffies+8 @jiffies-4 @jiffies+x @_stext+16 @no_such_data @vfs_read @ \1 \-1 \+7 \0x10 \x \ \"hi" \"
    \"" \"hi file count buf file->f_flags file->f_path.dentry file->f_path.dentry->d_iname
    file->nothing file.f_flags file-f count->x nothing &1 (1) 12"""
GOOD_TYPES = "u8 u16 u32 u64 s8 s16 s32 s64 x8 x16 x32 x64 string ustring symbol b4@2/32 u8[4]"
ODD_TYPES = """symstr char %pd %pD u128 int b0@0/8 b8@1/8 b1@63/64 b4@2/12 b4/32 b4@/32 b u32[64] u64[65]
    u8[0] u8[ u8[2]x u8[0x10] string[2] ustring[2] symbol[2] b4@0/8[2] [4] x64:u8"""
ODD_NAMES = ["", "1a", "a.b", "a-b", "common_pid", "__probe_ip", "a", "arg2", "n" * 32, "n" * 33]
ODD_HEADS = """p r r1 r10 r4096 r4097 r0 r0x10 r1x p5 px p: p:/ p:/{e} p:g/{e} p:g.{e} p:g-h/{e} p:-g/{e}
    p:1g/{e} p:g/1{e} p:g/{e}-x p:g/{e}.x p:g/h/{e} r5:{e} p5:{e} px:{e} q:{e} P:{e} p:g{e}/
    p:sched/sched_switch p:other/sched_switch"""
ODD_PLACES = """{f}+ {f}- {f}-0 {f}-4 {f}+0x0 {f}+00 {f}+08 {f}++0 {f}+0+0 {f}+4294967296 {f}+4294967295
    {f}%return {f}+0%return {f}%return+0 {f}%ret {f}% {f}x :{f} +4 0 {f}() {f}@file.c {f}#x"""


@dataclass(frozen=True)
class Function:
    name: str
    address: int
    size: int


def functions_of(kernel: Kernel) -> list[Function]:
    """Every text symbol of System.map, with the distance to the next as its size."""
    following = dict(pairwise(sorted({address for address, _, _ in kernel.symbols})))
    return [Function(name, address, following.get(address, address + 4) - address)
            for address, kind, name in kernel.symbols if kind in "tTwW"]


def modules_of(kernel: Kernel) -> list[str]:
    return [name for name in MODULES if any((kernel.folder / "modules").glob(f"{name}.ko*"))]


def module_functions(path: Path) -> list[Function]:
    """Without init text, which is gone by the time that the lines are defined."""
    rows = [[cell.strip() for cell in row.split("|")]
            for row in tool("llvm-nm-19", "--format=sysv", "--defined-only", path).splitlines()]
    names = [row[0] for row in rows if len(row) == 7 and row[6].startswith(".init")]
    return [Function(row[0], int(row[1], 16), int(row[4], 16)) for row in rows
            if len(row) == 7 and row[3] == "FUNC" and row[0] not in names and int(row[4], 16)]


class Lines:
    """Each method gives one random line. Events have names of their own unless a clash is wanted."""

    def __init__(self, kernel: Kernel, rng: random.Random) -> None:
        self.kernel, self.rng, self.numbers = kernel, rng, count()
        everything = functions_of(kernel)
        padding = [f for f in everything if f.name.startswith("__pfx_")]
        self.functions = [f for f in everything if not f.name.startswith("__pfx_")]
        self.functions += rng.sample(padding, len(padding) // 50)
        self.stext = kernel.text.start
        self.in_modules = [(name, function) for name in modules_of(kernel)
                           for function in module_functions(kernel.debug_module(name))]
        dotted = any(f.name == ".vfs_read" for f in everything)
        self.known = [("." if dotted else "") + name for name in ("vfs_read", "vfs_write", "kfree")]
        self.step = {"x86_64": 1, "i386": 1, "s390x": 2, "riscv64": 2}.get(kernel.arch, 4)
        if kernel.has("THUMB2_KERNEL"):
            self.step = 2

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def one_of(self, words: str) -> str:
        return self.rng.choice(words.split())

    def event(self) -> str:
        return f"e{next(self.numbers)}"

    def place(self, function: Function, offset: int) -> str:
        if function.address >= self.stext and self.chance(0.25):
            return f"_stext+{function.address + offset - self.stext}"
        name = function.name
        if self.chance(0.1):  # as the source spells it
            name = name.lstrip(".").partition(".llvm.")[0]
        return f"{name}+{offset}" if offset or self.chance(0.5) else name

    def offset_in(self, function: Function) -> int:
        offset = self.rng.randrange(min(function.size, 24) if self.chance(0.2) else function.size)
        return offset if self.chance(0.01) else offset - offset % self.step

    def entry(self) -> str:
        return f"p:{self.event()} {self.place(self.rng.choice(self.functions), 0)}"

    def return_(self) -> str:
        offset = self.rng.choice([0, 0, 0, 0, 4, 8, 12, 16, 20])
        place = self.place(self.rng.choice(self.functions), offset)
        value = " $retval" if self.chance(0.3) else ""
        if self.chance(0.5):
            return f"r:{self.event()} {place}{value}"
        return f"p:{self.event()} {place}%return{value}"

    def offset(self) -> str:
        function = self.rng.choice(self.functions)
        return f"p:{self.event()} {self.place(function, self.offset_in(function))}"

    def module(self) -> str:
        module, function = self.rng.choice(self.in_modules)
        offset = self.offset_in(function) if self.chance(0.25) else 0
        kind = "r" if self.chance(0.15) else "p"
        prefix = f"{module}:" if self.chance(0.9) else ""
        slip = "x" if self.chance(0.02) else ""
        return f"{kind}:{self.event()} {prefix}{function.name}{slip}+{offset}"

    def fetch(self) -> str:
        if self.chance(0.5):
            text = "%" + self.one_of(REGISTERS[self.kernel.arch])
        else:
            text = self.one_of(FOREIGN_REGISTERS if self.chance(0.15) else SOURCES)
        for _ in range(self.rng.choice([0, 0, 0, 1, 1, 1, 2, 3, self.rng.randrange(10, 15)])):
            good = self.chance(0.97)
            text = f"{self.one_of('+0 +0 +8 -8 +u0 -u4' if good else '0 + +x +08 +-1 ++1 +0x100000000')}({text})"
        if self.chance(0.6):
            text += ":" + self.one_of(GOOD_TYPES if self.chance(0.7) else ODD_TYPES)
        return text

    def argument(self, index: int) -> str:
        name = self.rng.choice(ODD_NAMES) if self.chance(0.05) else "abcd"[index]
        text = f"{name}={self.fetch()}" if self.chance(0.6) else self.fetch()
        if self.chance(0.08):  # a slip of the finger
            at = self.rng.randrange(len(text))
            text = text[:at] + self.rng.choice(["", "(", ")", ":", "=", "+", "0", " "]) + text[at + 1:]
        return text

    def known_place(self) -> str:
        """Mostly one that works: riscv64 6.12 refuses +0."""
        return self.rng.choice(self.known) + ("+8" if self.kernel.name == "riscv64" and self.chance(0.7) else "")

    def arguments(self) -> str:
        words = [self.argument(i) for i in range(self.rng.choice([1, 1, 1, 2, 3]))]
        return f"{self.one_of('p p r')}:{self.event()} {self.known_place()} {' '.join(words)}"

    def malformed(self) -> str:
        event = self.event()
        return self.rng.choice([
            f"{self.one_of(ODD_HEADS).format(e=event)} {self.known_place()}",
            f"{self.one_of(ODD_HEADS).format(e=event)} {self.known_place()}",
            f"p:{event} {self.one_of(ODD_PLACES).format(f=self.rng.choice(self.known))}",
            f"p:{event} {self.one_of(ODD_PLACES).format(f=self.rng.choice(self.known))}",
            f"p:{'g' * self.rng.randrange(62, 66)}/{event} {self.known_place()}",
            f"p:{event.ljust(self.rng.randrange(62, 66), '_')} {self.known_place()}",
            f"p:{event} {self.known_place()}" + " @0:u64[64]" * self.rng.randrange(5, 8),
            f"p:{event} {self.known_place()}" + " @0" * self.rng.randrange(127, 131),
        ])

    def shared(self) -> str:
        """One of a few names, so that lines append to and clash with those before them."""
        arguments = self.rng.choice(["", "", "a=@0", "a=@8", "a=@0:u8", "b=@0", "a=@0 b=@0"])
        return f"{self.one_of('p p p r')}:shared{self.rng.randrange(8)} {self.known_place()} {arguments}"

    def fprobe(self) -> str:
        name = self.rng.choice(self.functions).name
        place = self.rng.choice([name, name, f"{name}%return", f"{name}+4", "vfs_rea*", "vfs_read"])
        if self.chance(0.2):
            tracepoint = self.one_of("sched_switch kfree no-such")
            return f"t:{self.event()} {tracepoint} {self.one_of('$arg1 prev $retval @0')}"
        return f"{self.one_of('f f f f10')}:{self.event()} {place} {self.argument(0) if self.chance(0.4) else ''}"

    def sample(self) -> dict[str, list[str]]:
        shares = {self.entry: 1100, self.return_: 500, self.offset: 1300, self.module: 600,
                  self.arguments: 600, self.malformed: 200, self.shared: 60, self.fprobe: 40}
        return {make.__name__.rstrip("_"): [make().rstrip() for _ in range(lines)]
                for make, lines in shares.items()}
