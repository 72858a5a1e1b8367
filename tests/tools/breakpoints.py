"""Runs an x86-64 program under ptrace, and records what uprobes with these fetches would."""

import ctypes
import os
import re
import signal
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

TRACEME, CONT, SINGLESTEP, GETREGS, SETREGS = 0, 7, 9, 12, 13
# As struct user_regs_struct has them.
REGISTERS = ["r15", "r14", "r13", "r12", "bp", "bx", "r11", "r10", "r9", "r8", "ax", "cx", "dx", "si", "di", "orig_ax",
             "ip", "cs", "flags", "sp", "ss", "fs_base", "gs_base", "ds", "es", "fs", "gs"]
IP = REGISTERS.index("ip")
BREAKPOINT = b"\xcc"
libc = ctypes.CDLL(None, use_errno=True)


@dataclass
class Probe:
    spec: str
    address: int
    fetch: str
    type: str


def ptrace(request: int, pid: int, data: object = None) -> None:
    if libc.ptrace(request, pid, None, data):
        raise OSError(ctypes.get_errno(), "ptrace")


def evaluate(fetch: str, size: int, registers: list[int], memory: BinaryIO) -> int:
    if fetch[0] == "\\":
        return int(fetch[1:], 0)
    if fetch[0] == "%":
        return registers[REGISTERS.index(fetch[1:])]
    offset, _, base = fetch.lstrip("@").removesuffix(")").partition("(")
    address = int(offset, 0) + (evaluate(base, 8, registers, memory) if base else 0)
    return int.from_bytes(os.pread(memory.fileno(), size, address % 2**64), "little")


def value_of(probe: Probe, registers: list[int], memory: BinaryIO) -> int | None:
    """None stands for a fault."""
    width, *bitfield = map(int, re.findall(r"\d+", probe.type))
    shift, container = bitfield or (0, width)
    try:
        return evaluate(probe.fetch, container // 8, registers, memory) >> shift & (1 << width) - 1
    except (OSError, OverflowError):
        return None


def record(command: list[str], folder: Path, environment: dict[str, str], probes: list[Probe],
           most: int) -> dict[str, list[int | None]]:
    """The first `most` values of each spec."""
    values: dict[str, list[int | None]] = defaultdict(list)
    probes_at = defaultdict(list)
    for probe in probes:
        probes_at[probe.address].append(probe)
    child = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL,
                             preexec_fn=lambda: ptrace(TRACEME, 0))
    os.waitpid(child.pid, 0)
    registers = (ctypes.c_uint64 * len(REGISTERS))()
    with open(f"/proc/{child.pid}/mem", "r+b", buffering=0) as memory:
        originals = {address: os.pread(memory.fileno(), 1, address) for address in probes_at}
        for address in originals:
            os.pwrite(memory.fileno(), BREAKPOINT, address)
        while True:
            ptrace(CONT, child.pid)
            status = os.waitpid(child.pid, 0)[1]
            if not os.WIFSTOPPED(status):
                return values
            if os.WSTOPSIG(status) != signal.SIGTRAP:
                child.kill()
                raise RuntimeError(f"{command[0]} got signal {os.WSTOPSIG(status)}")
            ptrace(GETREGS, child.pid, registers)
            registers[IP] = address = registers[IP] - len(BREAKPOINT)
            wanted = [probe for probe in probes_at[address] if len(values[probe.spec]) < most]
            for probe in wanted:
                values[probe.spec].append(value_of(probe, list(registers), memory))
            ptrace(SETREGS, child.pid, registers)
            os.pwrite(memory.fileno(), originals[address], address)
            if wanted:
                step_past(child.pid, address)
                os.pwrite(memory.fileno(), BREAKPOINT, address)


def step_past(pid: int, address: int) -> None:
    """A `rep` stays where it is until it is done."""
    registers = (ctypes.c_uint64 * len(REGISTERS))()
    registers[IP] = address
    while registers[IP] == address:
        ptrace(SINGLESTEP, pid)
        os.waitpid(pid, 0)
        ptrace(GETREGS, pid, registers)
