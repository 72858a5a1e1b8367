"""Real kernels for the tests: fetching them, running xresolve on them and booting them."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / "tests/tools"
BUILD = Path(os.environ.get("XR_BUILD", ROOT / "build"))
FIXTURES = Path(os.environ.get("XR_FIXTURES", ROOT / "build/fixtures"))
XRESOLVE = Path(os.environ.get("XRESOLVE", BUILD / "xresolve"))
# How many functions gdb and perf are asked about, since each takes them a second or more.
PEER_SAMPLE = int(os.environ.get("XR_PEER_SAMPLE", "12"))
MIPS_CMDLINE = "rcutree.use_softirq=0"  # as boot-probes passes it
COMMANDS = ("check", "decode", "funcs", "events", "info", "lines", "lint", "vars", "where")

Word = str | Path
Report = dict[str, Any]  # the JSON of boot-probes


def tool(*command: Word, stdin: str | None = None) -> str:
    """The standard output of a program that must succeed."""
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True,
                          errors="replace", check=True).stdout


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str

    @property
    def lines(self) -> list[str]:
        return self.stdout.splitlines()


def xresolve(*args: Word, stdin: str = "", status: int | tuple[int, ...] = 0, allows_unrecorded: bool = True) -> Run:
    """Runs the command, which must exit with `status`, or with one of them."""
    if allows_unrecorded and any("riscv64" in str(word) for word in args) and args[0] not in COMMANDS[1:]:
        at = int(args[0] == "check")  # riscv64 6.12 counts hits but records none
        args = (*args[:at], "--allow", "unrecorded", *args[at:])
    if any("mips" in str(word) for word in [*args, os.environ.get("PYTEST_CURRENT_TEST")]) and "--cmdline" not in args:
        at = 1 if args[0] in COMMANDS else 0  # ahead of any --target, so that it holds for all
        args = (*args[:at], "--cmdline", MIPS_CMDLINE, *args[at:])
    done = subprocess.run([XRESOLVE, *args], input=stdin, capture_output=True, text=True,
                          errors="replace", check=False)
    allowed = (status,) if isinstance(status, int) else status
    assert done.returncode in allowed, f"{done.args}: exit {done.returncode}\n{done.stderr[-4000:]}"
    return Run(done.returncode, done.stdout, done.stderr)


@cache
def kernel_names() -> list[str]:
    return tool(TOOLS / "get-kernel", "--list").split()


class Kernel:
    """One of get-kernel's kernels, fetched when first needed."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.arch = name.partition("-")[0]  # as --arch takes it
        self.folder = Path(tool(TOOLS / "get-kernel", name).strip())
        self.vmlinux = self.folder / "vmlinux"
        self.system_map = self.folder / "System.map"
        self.image = self.folder / "image"
        self.config = self.folder / "config"
        self.release = (self.folder / "release").read_text().strip()

    def module(self, name: str) -> Path:
        """A module as the target has it: without DWARF, and maybe compressed."""
        return next((self.folder / "modules").glob(f"{name}.ko*"))

    def debug_module(self, name: str) -> Path:
        return next((self.folder / "debug").glob(f"{name}.ko*"))

    def package(self, suffix: str) -> Path:
        """The .deb that it came from: "-unsigned" for the image, or "-dbg"."""
        folder = Path(os.environ.get("XR_DEBS", self.folder.parent / ".debs"))
        name = f"linux-image-{self.release}{suffix}_*.deb"
        if not any(folder.glob(name)):  # get-kernel keeps the packages only if it is told where
            with tempfile.TemporaryDirectory() as scratch:
                tool("env", f"XR_CORPUS={scratch}", f"XR_DEBS={folder}", TOOLS / "get-kernel", self.name)
        return next(folder.glob(name))

    @property
    def series(self) -> tuple[int, ...]:
        """As (6, 1)."""
        return tuple(int(number) for number in self.release.split(".")[:2])

    @property
    def true_stepping(self) -> list[str]:
        """Options for `boot`. Debian 12's QEMU sends an s390x guest astray after a probe on a branch or a larl."""
        return ["--recent-qemu"] * (self.arch == "s390x")

    def has(self, option: str) -> bool:
        """Whether CONFIG_`option` is built in."""
        return f"\nCONFIG_{option}=y\n" in self.config.read_text()

    @cached_property
    def symbols(self) -> list[tuple[int, str, str]]:
        """The address, type and name in each row of System.map."""
        rows = map(str.split, self.system_map.read_text().splitlines())
        digits = 8 if self.arch == "mips" else 16  # whose addresses are sign-extended there
        return [(int(row[0][-digits:], 16), row[1], row[2]) for row in rows if len(row) == 3]

    @cached_property
    def text(self) -> range:
        """From _stext to _etext."""
        bounds = {name: address for address, _, name in self.symbols if name in ("_stext", "_etext")}
        return range(bounds["_stext"], bounds["_etext"])

    def resolve(self, specs: Iterable[str], *options: Word, target: Word | None = None,
                status: int | tuple[int, ...] = 0) -> Run:
        """The main job, on vmlinux unless `target` is given."""
        return xresolve(*options, "-f", "-", target or self.vmlinux, stdin="\n".join(specs) + "\n",
                        status=status)

    def boot(self, lines: Iterable[str] = (), *options: Word, enable: bool = True,
             run: str | None = None, modules: Iterable[Word] = (),
             files: Mapping[str, Word] | None = None) -> Report:
        """Boots, defines the lines and runs the workload. Refusals are results; a crash fails.

        `files` maps paths in the guest to paths here; `options` go to boot-probes as they are.
        """
        command = [TOOLS / "boot-probes", "--json", self.folder, "-", *options]
        command += [] if enable else ["--no-enable"]
        command += [] if run is None else [f"--run={run}"]
        command += [f"--module={module}" for module in modules]
        command += [f"--file={host}:{guest}" for guest, host in (files or {}).items()]
        done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True,
                              errors="surrogateescape", check=False)
        assert done.returncode in (0, 1), f"{self.name}: {done.stderr}"
        report: Report = json.loads(done.stdout)
        return report
